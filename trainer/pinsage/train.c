#include "trainer/pinsage/train.h"

#include <math.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/ranks/ranks.h"
#include "trainer/pinsage/batch.h"
#include "trainer/pinsage/judge.h"
#include "trainer/pinsage/match.h"
#include "trainer/pinsage/rank.h"
#include "trainer/pinsage/step.h"

/* The engine's four arrays, a run's best and the model's; and three more for a checkpoint. */
#define HELD_COPIES 6
#define SAVING_COPIES 3

struct gnn_pinsage {
	struct gnn_catalog catalog;
	struct gnn_item_supply supply;
};

void gnn_pinsage_free(struct gnn_pinsage *pinsage)
{
	if (!pinsage)
		return;
	gnn_item_supply_close(&pinsage->supply);
	gnn_catalog_clear(&pinsage->catalog);
	gnn_free(pinsage);
}

void gnn_pinsage_reseed(struct gnn_pinsage *pinsage, uint64_t seed)
{
	pinsage->supply.source.sampling.seed = seed;
}

static int choose_model(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	const struct gnn_summary *summary = &trainer->corpus->summary;
	struct gnn_model *model = &trainer->model;
	struct gnn_item_settings *items = &model->settings.items;

	model->features.width = summary->schema.feature_width;
	model->judging = (struct gnn_judging){ options->metric, GNN_NO_CLASS };
	model->settings = options->settings;
	model->settings.in_width = model->features.width;
	model->settings.out_width = model->settings.hidden;
	items->count = summary->node_count;
	items->walking = options->sampling.triples.walking;
	items->history = options->sampling.triples.history;
	memcpy(items->neighbors, options->sampling.fanout.counts, sizeof(items->neighbors));
	if (gnn_schema_copy(&model->schema, &summary->schema, err) < 0)
		return -1;
	model->item_keys = gnn_item_keys(trainer->corpus->dataset, err);
	return model->item_keys ? 0 : -1;
}

/* The tables are most of what training holds, so a budget is first judged by them. */
static int build_model(struct gnn_trainer *trainer, const struct gnn_backend *backend,
		       struct gnn_error *err)
{
	struct gnn_model *model = &trainer->model;
	const struct gnn_settings *settings = &model->settings;
	double rows = (double)settings->items.count + settings->in_width;
	unsigned copies = SAVING_COPIES + (backend->host_memory ? HELD_COPIES : 2);
	double bytes = rows * (settings->hidden + 1.0) * sizeof(float) * copies;

	if (gnn_memory_require((uint64_t)fmin(bytes, 0x1p62), "the embedding tables", err) < 0)
		return gnn_fail_adding(err, ", or lower --hidden");
	if (gnn_model_build(model, err) < 0)
		return -1;
	return gnn_trainer_read_initial(trainer, err);
}

/* A step holds each query and its positive, and their gradients, at the least. */
static int check_step(const struct gnn_trainer *trainer, const struct gnn_backend *backend,
		      struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	double queries = (double)gnn_own_share(options->sampling.batch_size).count;
	double bytes = queries * 4 * options->settings.hidden * sizeof(float);

	if (backend->host_memory &&
	    gnn_memory_require((uint64_t)fmin(bytes, 0x1p62), "one step", err) < 0)
		return gnn_fail_adding(err, ", or lower --batch-size");
	return 0;
}

static int judge_popular(struct gnn_trainer *trainer, enum gnn_role role, double *score,
			 struct gnn_error *err)
{
	const struct gnn_catalog *catalog = &trainer->pinsage->catalog;
	struct gnn_top_scores scores;

	if (gnn_judge_popular(&catalog->interactions, &catalog->held_out[role], &scores, err) < 0)
		return -1;
	*score = gnn_top_score(scores, trainer->options.metric);
	return 0;
}

/* Some repeats only lower the figures. Where they are most of the events, those say little. */
static void report_repeats(const struct gnn_trainer *trainer)
{
	const struct gnn_catalog *catalog = &trainer->pinsage->catalog;
	enum gnn_role last = trainer->options.no_test ? GNN_VALID : GNN_TEST;
	uint32_t repeats = 0;
	uint32_t judged = 0;

	for (enum gnn_role role = GNN_VALID; role <= last; role++) {
		repeats += gnn_count_repeats(&catalog->interactions, &catalog->held_out[role]);
		judged += catalog->held_out[role].count;
	}
	if (repeats == 0)
		return;
	(repeats > judged / 2 ? gnn_warn : gnn_note)(
		trainer->corpus->env,
		"%u of %u held-out events repeat a training item of their user, and are misses, "
		"since such items are never ranked; to judge by new items alone, import only "
		"each user's first event with an item",
		repeats, judged);
}

static int prepare_judging(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	struct gnn_run_result *baseline = &trainer->result->baseline;

	if (options->patience && trainer->corpus->summary.counts[GNN_VALID] == 0)
		return gnn_fail(err,
				"the split of %s has no validation events, which --patience needs",
				trainer->corpus->name);
	if (GNN_GROW(trainer->top_tests, options->repeat, err) < 0)
		return -1;
	for (uint32_t run = 0; run < options->repeat; run++)
		trainer->top_tests[run] = (struct gnn_top_scores){ NAN, NAN };
	trainer->top_valid = (struct gnn_top_scores){ NAN, NAN };
	baseline->test = NAN;
	report_repeats(trainer);
	if (judge_popular(trainer, GNN_VALID, &baseline->valid, err) < 0)
		return -1;
	return options->no_test ? 0 : judge_popular(trainer, GNN_TEST, &baseline->test, err);
}

int gnn_pinsage_set_up(struct gnn_trainer *trainer, struct gnn_backend *backend,
		       struct gnn_error *err)
{
	struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_model *model = &trainer->model;

	if (GNN_GROW(trainer->pinsage, 1, err) < 0)
		return -1;

	struct gnn_catalog *catalog = &trainer->pinsage->catalog;
	struct gnn_item_supply *supply = &trainer->pinsage->supply;

	supply->catalog = catalog;
	supply->corpus = corpus;
	if (gnn_catalog_load(catalog, corpus, trainer->options.split, err) < 0 ||
	    check_step(trainer, backend, err) < 0 ||
	    gnn_item_supply_open(supply, &trainer->options.sampling, err) < 0 ||
	    choose_model(trainer, err) < 0 ||
	    gnn_catalog_load_features(catalog, corpus->dataset, model, true, err) < 0 ||
	    prepare_judging(trainer, err) < 0 || build_model(trainer, backend, err) < 0)
		return -1;
	supply->network = model->network;
	return 0;
}

/* What the host needs beside a feed. A checkpoint may be written in the middle of an epoch. */
static uint64_t host_reserve(struct gnn_trainer *trainer, struct gnn_batch *typical)
{
	const struct gnn_engine *engine = &trainer->engine;
	const struct gnn_network *network = engine->network;
	uint64_t saving = SAVING_COPIES * network->value_count * sizeof(float);
	uint64_t step = engine->backend->host_memory ? gnn_pinsage_measure(engine, typical) : 0;
	uint64_t judging = gnn_ranking_bytes(&network->settings, engine->backend, GNN_JUDGED_TOP);

	return GNN_MAX(step + step / 4 + saving, judging) +
	       gnn_engine_overhead(engine, trainer->corpus->env);
}

int gnn_pinsage_plan(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_item_supply *items = &trainer->pinsage->supply;
	struct gnn_supply *supply = &trainer->supplies[GNN_TRAIN];
	struct gnn_batch typical = { 0 };
	int status = gnn_item_supply_draw(items, 0, &typical, err);

	supply->batch_count = gnn_sampling_batches(
		&trainer->options.sampling, trainer->corpus->summary.counts[GNN_TRAIN], true);
	supply->spec = (struct gnn_feed_spec){ trainer->corpus->env, trainer->engine.backend };
	if (status == 0)
		status = gnn_item_supply_fit(items, &typical, host_reserve(trainer, &typical),
					     &supply->spec, err);
	gnn_batch_clear(&typical, NULL);
	return status;
}

static struct gnn_top_scores *scores_of(struct gnn_trainer *trainer, enum gnn_role role)
{
	return role == GNN_TEST ? &trainer->top_tests[trainer->at.run] : &trainer->top_valid;
}

int gnn_pinsage_evaluate(struct gnn_trainer *trainer, enum gnn_role role, struct gnn_error *err)
{
	const struct gnn_catalog *catalog = &trainer->pinsage->catalog;
	struct gnn_embeddings embeddings = { &trainer->engine, catalog, trainer->corpus->env };
	int status = gnn_embeddings_compute(&embeddings, err);

	if (status == 0)
		status = gnn_judge_model(&embeddings, &catalog->held_out[role],
					 scores_of(trainer, role), err);
	gnn_embeddings_clear(&embeddings);
	return status;
}

double gnn_pinsage_score(struct gnn_trainer *trainer, enum gnn_role role)
{
	return gnn_top_score(*scores_of(trainer, role), trainer->options.metric);
}
