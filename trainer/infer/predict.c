#include "trainer/infer/predict.h"

#include "trainer/cusparse.h"
#include "trainer/infer/plan.h"
#include "trainer/quant/int8/infer.h"
#include "trainer/quant/marks.h"

struct prediction {
	struct gnn_engine *engine;
	struct gnn_corpus *corpus;
};

static struct gnn_needs needs_of(void *context)
{
	const struct prediction *prediction = context;

	return gnn_infer_needs(prediction->engine, prediction->corpus);
}

static struct gnn_needs int8_needs_of(void *context)
{
	const struct prediction *prediction = context;

	return gnn_int8_needs(prediction->engine, prediction->corpus);
}

static int load(const struct gnn_model *model, struct gnn_corpus *corpus, struct gnn_engine *engine,
		bool labels, bool int8, struct gnn_error *err)
{
	const struct gnn_network *network = model->network;
	struct gnn_demand demand = {
		.edges = network->hop_count > 0,
		.edge_data = gnn_block_edge_data(network),
		.facts = gnn_block_facts(network),
		.labels = labels,
		.features = model->features,
	};
	struct prediction prediction = { engine, corpus };
	struct gnn_work work = { engine->backend, &prediction, int8 ? int8_needs_of : needs_of };

	if (gnn_corpus_load(corpus, &demand, err) < 0 ||
	    gnn_engine_mark_nodes(engine, &model->roster, corpus, err) < 0)
		return -1;
	corpus->table = gnn_features_table(&corpus->features, &model->transform,
					   gnn_network_takes_sparse(network));
	return gnn_corpus_place(corpus, &work, err);
}

int gnn_predict(struct gnn_model *model, struct gnn_corpus *corpus, struct gnn_backend *backend,
		bool labels, const struct gnn_inference *inference, double *seconds,
		struct gnn_error *err)
{
	struct gnn_engine engine = { 0 };
	const bool int8 = inference->int8;
	int status = -1;

	if (int8 && gnn_int8_accepts(model->network, corpus->env, err) < 0)
		return -1;
	if (gnn_engine_open(&engine, backend, model->network, NULL, model->schema.label_type,
			    err) == 0 &&
	    load(model, corpus, &engine, labels, int8, err) == 0 &&
	    (int8 || gnn_infer_check_scratch(&engine, corpus, inference->nodes, err) == 0)) {
		double start = gnn_now();

		if (inference->cusparse)
			gnn_warn_unless_cusparse(&engine, corpus, false);
		gnn_engine_set(&engine, GNN_VALUES, model->values);
		status = (int8 ? gnn_int8_infer : gnn_infer)(&engine, corpus, inference, err);
		*seconds = gnn_now() - start;
	}
	gnn_engine_close(&engine);
	return status;
}
