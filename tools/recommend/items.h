/* A PinSAGE model applied to a dataset, for gnn-recommend and gnn-predict. */
#ifndef GNN_TOOLS_RECOMMEND_ITEMS_H
#define GNN_TOOLS_RECOMMEND_ITEMS_H

#include "trainer/pinsage/embed.h"

/* It starts zeroed, and may be closed after any failure. */
struct items {
	struct gnn_catalog catalog;
	struct gnn_backend *backend;
	struct gnn_engine engine;
	struct gnn_embeddings embeddings;
};

/* Embeds the loaded catalog, with room left to rank `top` items. The model's values are freed. */
int items_embed(struct items *items, struct gnn_model *model, const struct gnn_env *env,
		uint32_t top, struct gnn_error *err);
void items_close(struct items *items);

#endif
