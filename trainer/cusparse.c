#include "trainer/cusparse.h"

#include "trainer/models.h"

/* cuSPARSE takes the sums over edges, PinSAGE's too, and the product with sparse features. */
static const char *obstacle_to_cusparse(const struct gnn_engine *engine,
					const struct gnn_corpus *corpus, bool full)
{
	const struct gnn_network *network = engine->network;

	if (engine->backend->host_memory)
		return "cuSPARSE needs a GPU";
	if (corpus->table.sparse || gnn_is_pinsage(&network->settings))
		return NULL;
	if (!gnn_network_sums_over_edges(network))
		return "this model has no kernels in cuSPARSE";
	if (!full && gnn_network_has_layer(network, &gnn_agnn_layer))
		return "agnn uses cuSPARSE only in training with --full";
	return NULL;
}

void gnn_warn_unless_cusparse(const struct gnn_engine *engine, const struct gnn_corpus *corpus,
			      bool full)
{
	const char *obstacle = obstacle_to_cusparse(engine, corpus, full);

	if (obstacle)
		gnn_warn(corpus->env, "kernels: csr, since %s", obstacle);
}
