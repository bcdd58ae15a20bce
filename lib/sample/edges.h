/* A graph's in-edges, in memory or on disk, as ranges of rows. The offsets are always at hand. */
#ifndef GNN_LIB_SAMPLE_EDGES_H
#define GNN_LIB_SAMPLE_EDGES_H

#include "lib/sample/sample.h"

/* The edges from number `first` on. */
struct gnn_edge_span {
	uint64_t first;
	uint32_t *sources;
	float *data[GNN_EDGE_DATA_COUNT];
};

struct gnn_edges {
	uint32_t node_count;
	uint64_t *offsets;
	uint32_t data_widths[GNN_EDGE_DATA_COUNT];
	struct gnn_edge_span resident; /* all of them; without sources while they stay on disk */
	uint64_t span_edges;           /* how many to read at a time */
	void *context;
	int (*read)(void *context, const struct gnn_edge_span *span, uint64_t count,
		    struct gnn_error *err);
};

static inline uint32_t gnn_edges_degree(const struct gnn_edges *edges, uint32_t node)
{
	return (uint32_t)(edges->offsets[node + 1] - edges->offsets[node]);
}

uint64_t gnn_edges_bytes(const struct gnn_edges *edges, uint64_t edge_count);

/* Reads the rows from `first` to before `end` into the span, which grows as needed. */
int gnn_edges_read(const struct gnn_edges *edges, uint32_t first, uint32_t end,
		   struct gnn_edge_span *span, struct gnn_error *err);
void gnn_edge_span_clear(struct gnn_edge_span *span);

/*
 * Visits, in order, ranges of rows that cover those in the set `wanted`, or all if it is NULL.
 * The span holds the edges of the rows from `first` to before `end`.
 */
typedef int gnn_edge_visitor(void *context, const struct gnn_edge_span *span, uint32_t first,
			     uint32_t end, struct gnn_error *err);
int gnn_edges_scan(const struct gnn_edges *edges, const uint64_t *wanted, gnn_edge_visitor *visit,
		   void *context, struct gnn_error *err);

#endif
