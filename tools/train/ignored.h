/*
 * Options that a training accepts and has no use for. They are no mistake, so that one command line
 * can serve a sweep over models and widths.
 */
#ifndef GNN_TOOLS_TRAIN_IGNORED_H
#define GNN_TOOLS_TRAIN_IGNORED_H

#include "trainer/data/corpus.h"

/* Call once the options are settled. The trainer speaks for --kernels. */
void warn_of_ignored(const struct gnn_corpus *corpus);

#endif
