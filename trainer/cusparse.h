/* Whether --kernels cusparse has anything to run, in training or in inference. */
#ifndef GNN_TRAINER_CUSPARSE_H
#define GNN_TRAINER_CUSPARSE_H

#include "trainer/data/corpus.h"
#include "trainer/engine.h"

/* Warns if it has not. The corpus has its table, and `full` is for training with --full. */
void gnn_warn_unless_cusparse(const struct gnn_engine *engine, const struct gnn_corpus *corpus,
			      bool full);

#endif
