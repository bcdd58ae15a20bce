/* Ties a model's rows to items by their ids, so that it serves a later log too. */
#ifndef GNN_TRAINER_PINSAGE_MATCH_H
#define GNN_TRAINER_PINSAGE_MATCH_H

#include "trainer/model.h"

/* A hash of each item's id, for the caller to free. */
uint64_t *gnn_item_keys(struct gnn_dataset *dataset, struct gnn_error *err);

/*
 * Rebuilds the model for the dataset's items, in their order. One that the model lacks gets an id
 * embedding of zeros and the mean bias, and is counted in `unknown`. A model that lacks them all is
 * of no use, and may only be cleared.
 */
int gnn_model_match_items(struct gnn_model *model, struct gnn_dataset *dataset, uint32_t *unknown,
			  struct gnn_error *err);

#endif
