/* A small directed graph with loops, hubs and isolated nodes, a weight and two attributes an edge.
 */
#ifndef GNN_T_UNITS_GRAPH_H
#define GNN_T_UNITS_GRAPH_H

#include "lib/sample/schedule.h"

#define TOY_ATTRIBUTES 2

struct toy {
	struct gnn_edges resident;
	struct gnn_edges on_disk; /* the same edges, through `read` */
	uint32_t *nodes;          /* 0, 1, 2… */
	uint64_t reads;
	bool unreadable;
};

void toy_open(struct toy *toy, uint32_t node_count, uint32_t mean_degree);
void toy_close(struct toy *toy);

/* Training on all its nodes. The caller frees the hopper. */
struct gnn_schedule toy_schedule(const struct toy *toy, const struct gnn_edges *edges,
				 struct gnn_sampling sampling, struct gnn_pool *pool);

bool samples_equal(struct gnn_sample *a, struct gnn_sample *b);

#endif
