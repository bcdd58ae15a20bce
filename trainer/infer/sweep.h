/*
 * A sweep takes ranges of nodes through one unit that reads edges (but the first sweep has none),
 * through any that follow it and read none, and through the next unit's projection.
 */
#ifndef GNN_TRAINER_INFER_SWEEP_H
#define GNN_TRAINER_INFER_SWEEP_H

#include "trainer/data/feed.h"
#include "trainer/engine.h"

struct gnn_sweep {
	const struct gnn_network *network;
	unsigned first_unit;
	unsigned end_unit;
	bool reads_edges;
	bool reads_messages;
	uint32_t message_width; /* for the unit at the end; 0 for none */
	bool reads_narrowed;    /* the sweep before kept only gnn_unit_own_width of its rows */
};

/* What a range yields. A matrix that is given beforehand is written in place. */
struct gnn_yield {
	struct gnn_matrix rows;
	struct gnn_matrix messages;
	struct gnn_matrix embeddings;
	uint32_t kept; /* given: how many of the rows the next unit has as targets */
};

/* Finds the end_unit of the sweep that starts at first_unit. */
void gnn_sweep_extend(struct gnn_sweep *sweep);

/* Starts the next sweep, if there is one. */
bool gnn_sweep_advance(struct gnn_sweep *sweep);

/* The unit that reads what a sweep yields, or NULL after the last. */
const struct gnn_unit *gnn_sweep_next_unit(const struct gnn_sweep *sweep);

/* How many hops out the rows that a sweep computes reach. */
unsigned gnn_sweep_depth(const struct gnn_sweep *sweep);

/* Of its last unit's rows, and of those that it yields, which may be narrower or absent. */
uint32_t gnn_sweep_full_width(const struct gnn_sweep *sweep);
uint32_t gnn_sweep_width(const struct gnn_sweep *sweep);

void gnn_sweep_range(const struct gnn_sweep *sweep, struct gnn_workspace *workspace,
		     const struct gnn_view *view, struct gnn_yield *yield);

/* The workspace for the largest range of this feed. */
uint64_t gnn_sweep_measure(const struct gnn_sweep *sweep, const struct gnn_feed_spec *spec);

#endif
