/* The parts of making features. Until they are narrowed, the values are f32. */
#ifndef GNN_FORMATS_IMPORT_STEPS_FEATURES_H
#define GNN_FORMATS_IMPORT_STEPS_FEATURES_H

#include "formats/import/steps/rows.h"

/* The values of a matrix. Without columns it is dense, and row-major. */
struct gnn_feature_values {
	struct gnn_spill *values;
	const struct gnn_spill *columns; /* u32 */
	uint64_t count;
	uint32_t width;
};

/* Applies --missing to the table's features, of which some are not finite. */
int gnn_features_fill(struct gnn_importer *importer, const struct gnn_sink_table *table,
		      const struct gnn_feature_values *features, struct gnn_error *err);

/* Converts the values to the type of --feature-type, and for int8 makes the scales. */
int gnn_features_narrow(struct gnn_importer *importer, const struct gnn_feature_values *features,
			enum gnn_type type, struct gnn_error *err);

#endif
