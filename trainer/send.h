/* Writes a run's batches as a stream. */
#ifndef GNN_TRAINER_SEND_H
#define GNN_TRAINER_SEND_H

#include "trainer/data/corpus.h"

/* The corpus is a dataset with its split. With `complete`, the stream needs no dataset. */
int gnn_send_batches(struct gnn_corpus *corpus, const struct gnn_sampling *sampling, bool complete,
		     int fd, const char *name, struct gnn_error *err);

#endif
