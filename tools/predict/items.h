/* gnn-predict with a PinSAGE model. */
#ifndef GNN_TOOLS_PREDICT_ITEMS_H
#define GNN_TOOLS_PREDICT_ITEMS_H

#include "tools/predict/request.h"

/* Writes the items' embeddings, and prints each one's id and bias in the same order. */
int predict_items(struct gnn_model *model, struct gnn_corpus *corpus, const struct cli *cli,
		  const struct request *request, struct gnn_error *err);

#endif
