/* From a dataset to a quantised model's chunks and order. */
#ifndef GNN_TRAINER_QUANT_CHUNKS_H
#define GNN_TRAINER_QUANT_CHUNKS_H

#include "trainer/data/corpus.h"
#include "trainer/settings.h"

/* Completes the quantisation that the options asked for, if any. The widths of layers are set. */
int gnn_quantization_choose(struct gnn_settings *settings, struct gnn_corpus *corpus,
			    bool may_be_sparse, struct gnn_error *err);

/* Sets each chunk's widths from the model's and the chunks' degrees. */
void gnn_quantization_spread(struct gnn_quantization *quantization);

#endif
