/*
 * The importer turns the sink's tables into a dataset's arrays, a step at a time. Every step works
 * on spilled arrays, and frees the columns that it has used.
 */
#ifndef GNN_FORMATS_IMPORT_STEPS_IMPORTER_H
#define GNN_FORMATS_IMPORT_STEPS_IMPORTER_H

#include "formats/import/tables.h"
#include "lib/plural.h"

struct gnn_importer {
	const struct gnn_import_options *options;
	const struct gnn_env *env;
	struct gnn_sink *sink;
	struct gnn_contents contents;
	struct gnn_spill arrays[GNN_ARRAY_COUNT];
	struct gnn_spill roles; /* a byte for each node of each split */
	unsigned split_count;
};

/* The steps. After the first, each column of ids has its nodes as u32 values. */
int gnn_importer_number_nodes(struct gnn_importer *importer, struct gnn_error *err);
int gnn_importer_make_labels(struct gnn_importer *importer, struct gnn_error *err);
int gnn_importer_make_splits(struct gnn_importer *importer, struct gnn_error *err);
int gnn_importer_make_places(struct gnn_importer *importer, struct gnn_error *err); /* and times */
int gnn_importer_make_features(struct gnn_importer *importer, struct gnn_error *err);
int gnn_importer_make_edges(struct gnn_importer *importer, struct gnn_error *err);

/* The steps that only a log of interactions has. Its items are numbered as the nodes. */
int gnn_importer_check_log(struct gnn_importer *importer, struct gnn_error *err);
int gnn_importer_number_users(struct gnn_importer *importer, struct gnn_error *err);
int gnn_importer_make_titles(struct gnn_importer *importer, struct gnn_error *err);
int gnn_importer_make_events(struct gnn_importer *importer, struct gnn_error *err);

static inline void gnn_importer_declare(struct gnn_importer *importer, enum gnn_array array,
					enum gnn_type type, uint32_t width, uint64_t rows)
{
	importer->contents.arrays[array] = (struct gnn_shape){ type, width, rows };
}

#endif
