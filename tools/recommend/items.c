#include "tools/recommend/items.h"

#include "lib/memory.h"
#include "tools/train/shared.h"
#include "trainer/pinsage/rank.h"

int items_embed(struct items *items, struct gnn_model *model, const struct gnn_env *env,
		uint32_t top, struct gnn_error *err)
{
	items->backend = gnn_backend_open(&device, env, err);
	if (!items->backend)
		return -1;
	warn_of_inference_device(items->backend, env);
	if (gnn_memory_require(gnn_ranking_bytes(&model->settings, items->backend, top) + GNN_MIB,
			       "embedding the items", err) < 0 ||
	    gnn_engine_open(&items->engine, items->backend, model->network, NULL, GNN_LABELS_NONE,
			    err) < 0)
		return -1;
	gnn_engine_set(&items->engine, GNN_VALUES, model->values);
	gnn_free(model->values);
	model->values = NULL;
	items->embeddings = (struct gnn_embeddings){ &items->engine, &items->catalog, env };
	return gnn_embeddings_compute(&items->embeddings, err);
}

void items_close(struct items *items)
{
	gnn_embeddings_clear(&items->embeddings);
	gnn_engine_close(&items->engine);
	gnn_backend_close(items->backend);
	gnn_catalog_clear(&items->catalog);
}
