/* What exact inference will need, of memory and of scratch space, and what each sweep reads. */
#ifndef GNN_TRAINER_INFER_PLAN_H
#define GNN_TRAINER_INFER_PLAN_H

#include "trainer/data/corpus.h"
#include "trainer/infer/order.h"
#include "trainer/infer/sweep.h"

/* What gnn_infer needs when all that it writes may go to disk. */
struct gnn_needs gnn_infer_needs(struct gnn_engine *engine, struct gnn_corpus *corpus);

/* Fails, with ENOSPC, if these nodes' rows might fit neither in memory nor in scratch space. */
int gnn_infer_check_scratch(struct gnn_engine *engine, struct gnn_corpus *corpus,
			    struct gnn_row_list nodes, struct gnn_error *err);

/* What a unit that reads edges is given. With messages, the rows are its destinations' alone. */
struct gnn_sweep_tables {
	struct gnn_table rows;
	struct gnn_table messages;
};

/* The sweep's message_width, for the nodes of this order. */
uint32_t gnn_sweep_choose_messages(const struct gnn_sweep *sweep, const struct gnn_corpus *corpus,
				   const struct gnn_order *order);

/* A feed of the features, or of the tables `in`, that still lacks its ranges. */
struct gnn_feed_spec gnn_sweep_feed(struct gnn_engine *engine, struct gnn_corpus *corpus,
				    const struct gnn_sweep *sweep,
				    const struct gnn_sweep_tables *in);

/* With the workspace, and the least that looking ahead can do with. */
struct gnn_needs gnn_sweep_needs(struct gnn_engine *engine, const struct gnn_sweep *sweep,
				 const struct gnn_feed_spec *spec, uint64_t *workspace);

#endif
