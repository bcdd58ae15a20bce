/* Where batches come from, and what memory they may use. */
#include "trainer/train/trainer.h"

#include <errno.h>

#include "lib/memory.h"
#include "trainer/data/payload.h"
#include "trainer/infer/plan.h"
#include "trainer/ranks/relay.h"
#include "trainer/train/prune.h"

static int read_samples(void *context, uint64_t first, size_t count, struct gnn_sample *samples,
			unsigned worker, struct gnn_error *err)
{
	const struct gnn_supply *supply = context;
	struct gnn_corpus *corpus = supply->trainer->corpus;

	(void)worker;
	for (size_t i = 0; i < count; i++) {
		struct gnn_batch_id id = { supply->role, first + i };

		if (gnn_stream_read_sample(corpus->stream, &corpus->header, id, &samples[i], err) <
		    0)
			return -1;
	}
	return 0;
}

static int read_batch(void *context, uint64_t number, struct gnn_batch *batch,
		      struct gnn_error *err)
{
	const struct gnn_supply *supply = context;
	const struct gnn_corpus *corpus = supply->trainer->corpus;
	const struct gnn_model *model = &supply->trainer->model;

	if (read_samples(context, number, 1, &batch->sample, 0, err) < 0 ||
	    gnn_payload_read_batch(corpus->stream, &corpus->summary, &supply->spec.recipe, batch,
				   err))
		return -1;
	return gnn_rows_transform(&batch->rows, &model->transform,
				  gnn_network_takes_sparse(model->network), err);
}

static int open_supply(struct gnn_trainer *trainer, enum gnn_role role, struct gnn_error *err)
{
	struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_supply *supply = &trainer->supplies[role];
	struct gnn_feed_spec *spec = &supply->spec;
	struct gnn_sampling sampling = trainer->options.sampling;
	bool training = role == GNN_TRAIN;

	supply->trainer = trainer;
	supply->role = role;
	supply->batch_count =
		gnn_sampling_batches(&sampling, corpus->summary.counts[role], training);
	*spec = (struct gnn_feed_spec){ corpus->env, trainer->engine.backend, trainer->recipe };
	spec->recipe.training = training;
	spec->count = supply->batch_count;
	if (!corpus->dataset) {
		spec->read = read_batch;
		spec->read_context = supply;
		spec->largest = corpus->summary.typical[role];
		spec->table = &corpus->table;
		return 0;
	}
	if (trainer->recipe.hop_count == 0 && !(training && corpus->stream))
		sampling.fanout.hop_count = sampling.eval_fanout.hop_count = 0;
	if (gnn_corpus_schedule(corpus, &sampling, role, &supply->schedule, spec, err) < 0)
		return -1;
	if (training && corpus->stream)
		spec->samples = (struct gnn_sample_source){ supply, read_samples, 1 };
	return 0;
}

static bool evaluates(const struct gnn_trainer *trainer)
{
	const uint32_t *counts = trainer->corpus->summary.counts;

	return (counts[GNN_VALID] && trainer->options.eval_every) ||
	       ((counts[GNN_VALID] || counts[GNN_TEST]) && !trainer->options.no_test);
}

static uint64_t step_bytes(struct gnn_trainer *trainer, const struct gnn_supply *supply)
{
	if (supply->spec.largest.node_counts[0] == 0)
		return 0;
	return gnn_engine_measure(&trainer->engine, &supply->spec.largest, &trainer->corpus->table,
				  supply->role == GNN_TRAIN);
}

/* What the host needs beside a feed: a step, and room to write a checkpoint or a model. */
static uint64_t host_reserve(struct gnn_trainer *trainer, const struct gnn_supply *supply)
{
	struct gnn_engine *engine = &trainer->engine;
	uint64_t saving = 4 * engine->network->value_count * sizeof(float);
	uint64_t step = engine->backend->host_memory ? step_bytes(trainer, supply) : 0;

	return step + step / 16 + saving + gnn_engine_overhead(engine, trainer->corpus->env);
}

static unsigned sampled_roles(const struct gnn_trainer *trainer)
{
	return gnn_trainer_samples_evaluation(trainer) ? GNN_ROLE_COUNT : 1;
}

static struct gnn_needs needs_of(void *context)
{
	struct gnn_trainer *trainer = context;
	struct gnn_needs needs = { 0 };

	if (sampled_roles(trainer) == 1 && evaluates(trainer)) {
		needs = gnn_infer_needs(&trainer->engine, trainer->corpus);
		needs.purpose = "exact validation";
	}
	for (unsigned role = 0; role < sampled_roles(trainer); role++) {
		const struct gnn_supply *supply = &trainer->supplies[role];
		struct gnn_needs part =
			gnn_feed_needs(&supply->spec, host_reserve(trainer, supply));

		part.device += step_bytes(trainer, supply);
		gnn_needs_include(&needs, part);
	}
	return needs;
}

static int check_scratch(struct gnn_trainer *trainer, enum gnn_role role, struct gnn_error *err)
{
	const struct gnn_split *split = trainer->corpus->split;
	struct gnn_row_list nodes = gnn_own_nodes(split->nodes[role], split->counts[role]);

	if ((role == GNN_TEST && trainer->options.no_test) ||
	    gnn_infer_check_scratch(&trainer->engine, trainer->corpus, nodes, err) == 0)
		return 0;
	return err->code == ENOSPC ? gnn_fail_adding(err, ", or give --eval-fanout") : -1;
}

static int place_data(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_work work = { trainer->engine.backend, trainer, needs_of };

	if (!trainer->corpus->dataset)
		return gnn_memory_require(needs_of(trainer).memory / 8 * 9, "one batch", err);
	if (gnn_corpus_place(trainer->corpus, &work, err) < 0)
		return -1;
	if (sampled_roles(trainer) > 1 || !evaluates(trainer))
		return 0;
	return check_scratch(trainer, GNN_VALID, err) < 0 ? -1
							  : check_scratch(trainer, GNN_TEST, err);
}

/* All is checked before the first step, so that a run does not fail hours later. */
static int plan_sampled(struct gnn_trainer *trainer, struct gnn_error *err)
{
	for (unsigned role = 0; role < sampled_roles(trainer); role++)
		if (open_supply(trainer, role, err) < 0)
			return -1;
	if (place_data(trainer, err) < 0)
		return -1;
	for (unsigned role = 0; role < sampled_roles(trainer); role++) {
		struct gnn_supply *supply = &trainer->supplies[role];

		if (gnn_feed_fit(&supply->spec, host_reserve(trainer, supply),
				 gnn_scratch_share(trainer->corpus->env), err) < 0)
			return -1;
	}
	return gnn_trainer_place_sampling(trainer, sampled_roles(trainer), needs_of(trainer).device,
					  err);
}

/* Sparse features are copied, transposed and dropped out; dense ones may be gathered once. */
static unsigned feature_copies(const struct gnn_trainer *trainer)
{
	const struct gnn_table *table = &trainer->corpus->table;

	return table->sparse ? 4 : 1 + gnn_engine_can_gather(&trainer->engine, table);
}

/* The edges may have been left on disk, which will not do here. */
static int make_room_for_whole(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_graph *graph = &corpus->graph;
	bool loads = trainer->recipe.hop_count && !graph->edges.resident.sources;
	uint32_t nodes = corpus->summary.node_count;
	uint64_t edges = trainer->recipe.hop_count ? graph->edges.offsets[nodes] + nodes : 0;
	struct gnn_sample_shape shape = { 1, { nodes, nodes }, .edge_counts = { edges } };
	uint64_t step = gnn_engine_measure(&trainer->engine, &shape, &corpus->table, true);
	uint64_t features = gnn_features_bytes(&corpus->features) * feature_copies(trainer);
	uint64_t blocks = (4 * edges + 8 * (uint64_t)nodes) * sizeof(float);
	uint64_t bytes = blocks + (loads ? gnn_graph_edge_bytes(graph) : 0);

	bytes += trainer->engine.backend->host_memory ? step + step / 8 + features : blocks;
	bytes += gnn_trainer_prunes(trainer) ? gnn_pruning_bytes(trainer) : 0;
	if (gnn_memory_require(bytes, "--full", err) < 0)
		return gnn_fail_adding(err, ", or drop --full to train on samples");
	return loads ? gnn_graph_load_edges(graph, err) : 0;
}

static int send_whole(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_backend *gpu = trainer->engine.backend;
	struct gnn_batch *whole = &trainer->whole;
	struct gnn_view host = whole->view;

	if (gnn_batch_transfer(whole, &trainer->recipe, &trainer->corpus->table, gpu, err) < 0)
		return -1;
	GNN_RUN(gpu, memory->fence_order, GNN_COMPUTE_QUEUE, whole->staging.uploaded);
	return gnn_kernels_plan(&trainer->kernels, gpu, &host, &whole->view, err);
}

static int plan_whole(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_backend *backend = trainer->engine.backend;
	struct gnn_row_list seeds = { corpus->split->nodes[GNN_TRAIN], 0,
				      corpus->split->counts[GNN_TRAIN] };

	trainer->supplies[GNN_TRAIN].batch_count = 1;
	if (make_room_for_whole(trainer, err) < 0 ||
	    gnn_corpus_load_table(corpus, backend, err) < 0)
		return -1;
	if (gnn_trainer_prunes(trainer))
		return gnn_trainer_prune(trainer, seeds, err);
	if (gnn_batch_of_graph(&trainer->whole, &trainer->recipe, &corpus->graph, &corpus->table,
			       seeds, err) < 0)
		return -1;
	if (!backend->host_memory && send_whole(trainer, err) < 0)
		return -1;
	if (!gnn_engine_can_gather(&trainer->engine, &corpus->table) ||
	    trainer->options.sampling.epochs == 0)
		return 0;
	return gnn_engine_gather(&trainer->engine, &trainer->whole.view, err);
}

int gnn_trainer_plan(struct gnn_trainer *trainer, struct gnn_error *err)
{
	return trainer->options.full ? plan_whole(trainer, err) : plan_sampled(trainer, err);
}
