/* Exact inference, a layer at a time, over only the nodes that the ones asked for depend on. */
#ifndef GNN_TRAINER_INFER_INFER_H
#define GNN_TRAINER_INFER_INFER_H

#include "trainer/data/corpus.h"
#include "trainer/engine.h"

/* Gets the rows of the nodes asked for, a range at a time, in ascending order of node. */
typedef int gnn_rows_receiver(void *context, const uint32_t *nodes, uint32_t count,
			      const float *rows, struct gnn_error *err);

struct gnn_inference {
	struct gnn_row_list nodes;
	gnn_rows_receiver *logits;
	gnn_rows_receiver
		*embeddings; /* the last unit's input, if it is not the first; may be NULL */
	void *context;
	bool int8;     /* gnn_predict then takes trainer/quant/int8 */
	bool cusparse; /* a GPU was asked for it, and gnn_predict warns if it has no use */
};

int gnn_infer(struct gnn_engine *engine, struct gnn_corpus *corpus,
	      const struct gnn_inference *inference, struct gnn_error *err);

#endif
