/* A dataset's features as floats, however they are stored. It is fastest in node order. */
#ifndef GNN_FORMATS_EXPORT_FEATURES_H
#define GNN_FORMATS_EXPORT_FEATURES_H

#include "formats/store/scan.h"

struct gnn_feature_reader {
	const struct gnn_contents *contents;
	struct gnn_window offsets;
	struct gnn_window columns;
	struct gnn_window values;
	float *scales; /* NULL unless the values are int8 */
	float *row;
};

/* It must be closed even if this fails. */
int gnn_feature_reader_open(struct gnn_feature_reader *reader, struct gnn_dataset *dataset,
			    struct gnn_error *err);
void gnn_feature_reader_close(struct gnn_feature_reader *reader);

/* A node's dense row, which lasts until the next call. */
const float *gnn_feature_reader_row(struct gnn_feature_reader *reader, uint32_t node,
				    struct gnn_error *err);

/* The values of some entries of sparse features, given their columns. */
int gnn_feature_reader_entries(struct gnn_feature_reader *reader, uint64_t first, uint64_t count,
			       const uint32_t *columns, float *values, struct gnn_error *err);

#endif
