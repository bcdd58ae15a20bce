/* The nodes and edges that one batch reads. */
#ifndef GNN_LIB_SAMPLE_SAMPLE_H
#define GNN_LIB_SAMPLE_SAMPLE_H

#include "lib/error.h"
#include "lib/types.h"

#define GNN_MAX_HOPS 16

enum gnn_edge_data {
	GNN_WEIGHT_DATA,
	GNN_ATTRIBUTE_DATA,
	GNN_EDGE_DATA_COUNT,
};

/* Hop h has the first node_counts[h] nodes as destinations, and node_counts[h + 1] as sources. */
struct gnn_sample_shape {
	uint32_t hop_count;
	uint32_t node_counts[GNN_MAX_HOPS + 1];
	uint32_t data_widths[GNN_EDGE_DATA_COUNT]; /* floats an edge */
	uint64_t edge_counts[GNN_MAX_HOPS];
};

struct gnn_hop {
	uint64_t *offsets;
	uint32_t *sources; /* places in the sample's nodes */
	float *data[GNN_EDGE_DATA_COUNT];
};

/* A zeroed sample is valid and empty. Its arrays grow, and are reused by the next batch. */
struct gnn_sample {
	struct gnn_sample_shape shape;
	uint64_t key;    /* of its random draws */
	uint32_t *nodes; /* the seeds, and then the rest as they were reached */
	struct gnn_hop hops[GNN_MAX_HOPS];
};

void gnn_sample_clear(struct gnn_sample *sample);

/* Makes it `count` distinct seeds, for the caller to fill in, and no hops. */
int gnn_sample_start(struct gnn_sample *sample, uint32_t count, struct gnn_error *err);

static inline uint32_t gnn_shape_nodes(const struct gnn_sample_shape *shape)
{
	return shape->node_counts[shape->hop_count];
}

/* The arrays of a sample, for code that stores them all alike. The nodes come first. */
#define GNN_MAX_SAMPLE_ARRAYS (1 + GNN_MAX_HOPS * (2 + GNN_EDGE_DATA_COUNT))

struct gnn_sample_array {
	char name[24];
	enum gnn_type type;
	uint64_t count;
	void **data;
};

/* Lists the arrays that its shape calls for, and returns their number. */
unsigned gnn_sample_arrays(struct gnn_sample *sample, struct gnn_sample_array *arrays);
uint64_t gnn_shape_bytes(const struct gnn_sample_shape *shape);

typedef int gnn_sample_producer(void *context, uint64_t first, size_t count,
				struct gnn_sample *samples, unsigned worker, struct gnn_error *err);

/* Makes numbered samples. */
struct gnn_sample_source {
	void *context;
	gnn_sample_producer *produce;
	unsigned workers; /* how many may call at once; with one, calls come in order */
	bool in_groups;   /* a call scans the disk, so it should ask for many */

	/*
	 * Optionally, samples that lack their last hop, and how to draw that. They are far smaller,
	 * so many more of them can share the scans of the earlier hops.
	 */
	gnn_sample_producer *begin;
	struct gnn_hopper *hopper;
	uint32_t last_fanout;
};

#endif
