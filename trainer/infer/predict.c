#include "trainer/infer/predict.h"

#include "lib/memory.h"

static int require_memory(struct gnn_engine *engine, struct gnn_corpus *corpus,
			  struct gnn_error *err)
{
	uint64_t bytes = gnn_infer_needs(engine, corpus).memory;

	return gnn_memory_require(bytes + bytes / 32, "exact inference", err);
}

static int load(const struct gnn_model *model, struct gnn_corpus *corpus, struct gnn_engine *engine,
		bool labels, struct gnn_error *err)
{
	const struct gnn_network *network = model->network;
	struct gnn_demand demand = {
		.edges = network->hop_count > 0,
		.edge_data = gnn_block_edge_data(network),
		.facts = gnn_block_facts(network),
		.labels = labels,
		.features = model->features,
	};
	struct gnn_needs needs;

	if (gnn_corpus_load(corpus, &demand, err) < 0)
		return -1;
	corpus->table = gnn_features_table(&corpus->features, &model->transform,
					   gnn_network_takes_sparse(network));
	needs = gnn_infer_needs(engine, corpus);
	if (gnn_corpus_place_table(corpus, engine->backend, needs.memory, needs.device, err) < 0)
		return -1;
	if (require_memory(engine, corpus, err) == 0)
		return 0;
	return gnn_corpus_evict_edges(corpus) ? require_memory(engine, corpus, err) : -1;
}

int gnn_predict(struct gnn_model *model, struct gnn_corpus *corpus, struct gnn_backend *backend,
		bool labels, const struct gnn_inference *inference, double *seconds,
		struct gnn_error *err)
{
	struct gnn_engine engine = { 0 };
	int status = -1;

	if (gnn_engine_open(&engine, backend, model->network, NULL, model->schema.label_type,
			    err) == 0 &&
	    load(model, corpus, &engine, labels, err) == 0) {
		double start = gnn_now();

		gnn_engine_set(&engine, GNN_VALUES, model->values);
		status = gnn_infer(&engine, corpus, inference, err);
		*seconds = gnn_now() - start;
	}
	gnn_engine_close(&engine);
	return status;
}
