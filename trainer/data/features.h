/* A graph's features as a source of float rows, whatever their stored form. */
#ifndef GNN_TRAINER_DATA_FEATURES_H
#define GNN_TRAINER_DATA_FEATURES_H

#include "trainer/data/graph.h"
#include "trainer/data/table.h"
#include "trainer/data/transform.h"

#define GNN_DEGREE_FEATURES 2

enum gnn_feature_origin {
	GNN_FEATURES_STORED,
	GNN_FEATURES_DEGREE, /* log(1 + in-degree) and 1, for a graph that has none */
	GNN_FEATURES_RANDOM,
};

struct gnn_feature_choice {
	enum gnn_feature_origin origin;
	uint32_t width;
	uint64_t seed; /* of random ones */
};

struct gnn_features {
	struct gnn_graph *graph;
	struct gnn_feature_choice choice;
	enum gnn_type type;
	float *scales;                  /* of int8 columns */
	uint64_t *offsets;              /* if they are stored sparse */
	uint32_t longest;               /* of those rows */
	struct gnn_transform transform; /* borrowed */
	bool sparse;                    /* ready rows are */
};

int gnn_features_open(struct gnn_features *features, struct gnn_graph *graph,
		      struct gnn_feature_choice choice, struct gnn_error *err);
void gnn_features_close(struct gnn_features *features);

/* Sets the form of ready rows, and returns a table of them that has nothing in memory yet. */
struct gnn_table gnn_features_table(struct gnn_features *features,
				    const struct gnn_transform *transform, bool may_be_sparse);
uint64_t gnn_features_bytes(const struct gnn_features *features);
int gnn_features_load(struct gnn_features *features, struct gnn_table *table,
		      struct gnn_error *err);

/* These read the stored values, and so come before gnn_features_table. */
int gnn_features_minimum(struct gnn_features *features, float *minimum, struct gnn_error *err);
int gnn_features_moments(struct gnn_features *features, const uint32_t *nodes, uint32_t count,
			 struct gnn_transform *moments, struct gnn_error *err);

/* The ratio of the largest column's scale to the median column's, in the first rows. */
int gnn_features_spread(struct gnn_features *features, float *spread, struct gnn_error *err);

#endif
