/* From a quantised model's chunks to any graph's nodes. */
#ifndef GNN_TRAINER_QUANT_MARKS_H
#define GNN_TRAINER_QUANT_MARKS_H

#include "trainer/data/corpus.h"
#include "trainer/engine.h"
#include "trainer/quant/roster.h"

/*
 * Gives the engine's layers the marks of a loaded corpus's nodes, if they need them. In any graph
 * but the one it was trained on, a node takes a chunk by its in-degree.
 */
int gnn_engine_mark_nodes(struct gnn_engine *engine, const struct gnn_roster *roster,
			  struct gnn_corpus *corpus, struct gnn_error *err);

#endif
