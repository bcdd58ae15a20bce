/* Applies a saved model to a dataset. */
#ifndef GNN_TRAINER_INFER_PREDICT_H
#define GNN_TRAINER_INFER_PREDICT_H

#include "trainer/infer/infer.h"
#include "trainer/model.h"

/* The model accepts the corpus's dataset. With `labels`, the receivers may read corpus->graph's. */
int gnn_predict(struct gnn_model *model, struct gnn_corpus *corpus, struct gnn_backend *backend,
		bool labels, const struct gnn_inference *inference, double *seconds,
		struct gnn_error *err);

#endif
