/* gnn-predict with a model that labels nodes. */
#ifndef GNN_TOOLS_PREDICT_NODES_H
#define GNN_TOOLS_PREDICT_NODES_H

#include "tools/predict/request.h"

/* All ranks call it. Rank 0 prints the labels or the scores, and writes the arrays. */
int predict_nodes(struct gnn_model *model, struct gnn_corpus *corpus, const struct cli *cli,
		  const struct request *request, struct gnn_error *err);

#endif
