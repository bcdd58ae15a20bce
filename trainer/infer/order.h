/*
 * The nodes that inference must compute: those asked for, then the ones a hop further out, and
 * so on, each lot ascending. Every layer's rows are thus a prefix of the rows of the layer before.
 */
#ifndef GNN_TRAINER_INFER_ORDER_H
#define GNN_TRAINER_INFER_ORDER_H

#include "lib/ahead/rows.h"
#include "lib/sample/hop.h"

struct gnn_order {
	uint32_t *nodes;
	uint32_t *place_of; /* by node */
	uint32_t *counts;   /* within each number of hops */
};

int gnn_order_build(struct gnn_order *order, const struct gnn_edges *edges,
		    struct gnn_row_list asked, unsigned hop_count, struct gnn_error *err);
void gnn_order_clear(struct gnn_order *order);

/* Adds to the set `to` the sources of the nodes in the set `from`. */
int gnn_reach_sources(const struct gnn_edges *edges, const uint64_t *from, uint64_t *to,
		      struct gnn_error *err);

/* A prefix of an order, cut into ranges. The cuts depend on the graph alone, never on a budget. */
struct gnn_ranges {
	const uint32_t *nodes;
	struct gnn_hopper *hopper; /* NULL if a range is its nodes without their edges */
	uint32_t *starts;          /* and the end of the last */
	uint32_t count;
	uint64_t edge_count;
	struct gnn_sample_shape typical;
	struct gnn_sample_shape largest;
};

int gnn_ranges_cut(struct gnn_ranges *ranges, const struct gnn_edges *edges, uint32_t row_count,
		   uint32_t source_count, struct gnn_error *err);

/* A bound on the shape of any range of this graph. */
struct gnn_sample_shape gnn_ranges_bound(const struct gnn_edges *edges, bool with_edges);

/* A gnn_sample_source's `produce`. */
int gnn_ranges_produce(void *ranges, uint64_t first, size_t count, struct gnn_sample *samples,
		       unsigned worker, struct gnn_error *err);

#endif
