/*
 * A synthetic graph that a GNN can learn: degrees follow a power law, neighbours tend to share a
 * class, and features hint at it. Every value is a function of the recipe and its own position,
 * so any range of any array can be made, on any thread, without the rest.
 */
#ifndef GNN_LIB_GENERATE_H
#define GNN_LIB_GENERATE_H

#include <stdint.h>

#include "lib/error.h"

struct gnn_recipe {
	uint64_t seed;
	uint32_t node_count;
	uint64_t edge_count; /* even, since it counts both directions; at most N (N - 1) */
	uint32_t feature_count;
	uint32_t class_count;   /* at most node_count; 0 for no labels */
	uint32_t part_sizes[3]; /* of training, validation and test; at most node_count in all */
	double homophily;       /* the chance that a neighbour is drawn from the node's own class */
	double signal;          /* the length of a class's centre, in deviations of the noise */
	double density;         /* if not 0, features are 0 or 1, and about this share are 1 */
};

enum gnn_generated {
	GNN_GENERATED_EDGES,    /* uint32_t: all the sources, then all the targets */
	GNN_GENERATED_FEATURES, /* float, by node */
	GNN_GENERATED_LABELS,   /* uint32_t */
	GNN_GENERATED_TRAIN,    /* uint32_t node numbers, in no order */
	GNN_GENERATED_VALID,
	GNN_GENERATED_TEST,
	GNN_GENERATED_COUNT,
};

struct gnn_generator;

struct gnn_generator *gnn_generator_new(const struct gnn_recipe *recipe, struct gnn_error *err);
void gnn_generator_free(struct gnn_generator *generator);

/* Makes an array's values from `first` to before `end`. */
int gnn_generate(const struct gnn_generator *generator, enum gnn_generated array, uint64_t first,
		 uint64_t end, void *values, struct gnn_error *err);

#endif
