/* The runs of a training, and their result. */
#include "trainer/train/epochs.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/median.h"
#include "lib/memory.h"
#include "lib/ranks/ranks.h"
#include "trainer/network/weights.h"
#include "trainer/pinsage/train.h"
#include "trainer/quant/marks.h"

static void start_run(struct gnn_trainer *trainer, uint32_t run)
{
	float *values = trainer->initial ? trainer->initial : trainer->best_values;

	trainer->at = (struct gnn_position){ run, .best = { NAN, NAN },
					     .timed_count = trainer->at.timed_count };
	if (!trainer->initial)
		gnn_weights_start(trainer->model.network, trainer->options.seed + run, values);
	gnn_engine_set(&trainer->engine, GNN_VALUES, values);
	gnn_engine_set(&trainer->engine, GNN_FIRST_MOMENTS, NULL);
	gnn_engine_set(&trainer->engine, GNN_SECOND_MOMENTS, NULL);
}

/* The first of the best on validation, among the first `count`. */
static uint32_t best_run(const struct gnn_trainer *trainer, uint32_t count)
{
	uint32_t best = 0;

	for (uint32_t run = 1; run < count; run++)
		if (gnn_score_beats(trainer->model.judging.metric, trainer->runs[run].valid,
				    trainer->runs[best].valid))
			best = run;
	return best;
}

/* A stream that was read to its last batch must also prove that it is whole. */
static int finish_stream(const struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_frame_reader *stream = trainer->corpus->stream;

	if (!stream || trainer->at.epoch < trainer->options.sampling.epochs)
		return 0;
	return gnn_stream_finish(stream, err);
}

static int finish_run(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_position *at = &trainer->at;

	gnn_engine_set(&trainer->engine, GNN_VALUES, trainer->best_values);
	if (!trainer->options.no_test &&
	    gnn_trainer_evaluate(trainer, GNN_TEST, &at->best.test, err) < 0)
		return -1;
	if (finish_stream(trainer, err) < 0)
		return -1;
	trainer->runs[at->run] = at->best;
	if (best_run(trainer, at->run + 1) == at->run)
		memcpy(trainer->model.values, trainer->best_values,
		       trainer->model.network->value_count * sizeof(float));
	if (trainer->options.repeat == 1)
		return 0;
	return trainer->observer->run(trainer->observer->context, at->run, &at->best, err);
}

static int do_runs(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const char *output = gnn_rank() == 0 ? trainer->options.output : NULL;

	for (;;) {
		if (gnn_run_epochs(trainer, err) < 0 || finish_run(trainer, err) < 0)
			return -1;
		if (trainer->at.run + 1 == trainer->options.repeat)
			return output ? gnn_model_save(&trainer->model, output, err) : 0;
		start_run(trainer, trainer->at.run + 1);
	}
}

/* Returns false if it could not. */
static bool save_progress(struct gnn_trainer *trainer, struct gnn_error *err)
{
	if (!isfinite(trainer->at.loss) || gnn_checkpoint_save(trainer, err) < 0)
		return false;
	gnn_note(trainer->corpus->env, "stopped after %llu batches; --resume goes on from %s",
		 (unsigned long long)trainer->at.step, trainer->checkpoint);
	return true;
}

/*
 * An interruption may surface as another error, as when it also ends the stream's writer. A run
 * that is short of memory or scratch can go on once it has more, so it is saved too.
 */
static int do_runs_guarded(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_env *env = trainer->corpus->env;
	struct gnn_error other;
	int status;

	trainer->checkpointed_at = gnn_now();
	trainer->observer->guard(true);
	status = do_runs(trainer, err);
	if (status < 0)
		gnn_check_interrupt(env, err);
	if (gnn_ranks_agree(status, err) == 0)
		return 0;
	gnn_ranks_regroup();
	other = *err;
	if (err->code == EINTR && !save_progress(trainer, &other))
		gnn_warn(env, "%s", other.message);
	if ((err->code == ENOMEM || err->code == ENOSPC) && (trainer->at.step || trainer->at.run))
		save_progress(trainer, &other);
	return -1;
}

static void summarize(struct gnn_trainer *trainer)
{
	struct gnn_training_result *result = trainer->result;
	struct gnn_run_result *mean = &result->mean;
	uint32_t count = trainer->options.repeat;

	for (uint32_t run = 0; run < count; run++) {
		mean->valid += trainer->runs[run].valid / count;
		mean->test += trainer->runs[run].test / count;
	}
	for (uint32_t run = 0; trainer->pinsage && run < count; run++) {
		result->top.hits += trainer->top_tests[run].hits / count;
		result->top.ndcg += trainer->top_tests[run].ndcg / count;
	}
	for (uint32_t run = 0; run < count; run++) {
		result->valid_deviation += pow(trainer->runs[run].valid - mean->valid, 2);
		result->test_deviation += pow(trainer->runs[run].test - mean->test, 2);
	}
	result->valid_deviation = sqrt(result->valid_deviation / GNN_MAX(count - 1, 1));
	result->test_deviation = sqrt(result->test_deviation / GNN_MAX(count - 1, 1));
	mean->epoch = trainer->runs[best_run(trainer, count)].epoch;
	result->metric = trainer->model.judging.metric;
	result->settings = trainer->model.settings;
	result->runs = count;
	result->seconds = gnn_median(trainer->epoch_seconds, trainer->at.timed_count);
	result->decoded_bytes = trainer->corpus->graph.decoded_bytes;
}

/* A device or a pipe has no place beside it for a checkpoint. */
static bool is_special(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static int name_checkpoint(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const char *output = trainer->options.output;
	bool wanted = output && !is_special(output);

	if (gnn_ranks_broadcast(&wanted, sizeof(wanted), err) < 0)
		return -1;
	if (wanted)
		trainer->checkpoint = gnn_format(err, "%s" GNN_CHECKPOINT_SUFFIX, output);
	return wanted && !trainer->checkpoint ? -1 : 0;
}

static int open_scorers(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_model *model = &trainer->model;
	const uint32_t *counts = trainer->corpus->summary.counts;

	if (gnn_scorer_open(&trainer->train_scorer, model->judging, &model->schema, err) < 0 ||
	    gnn_scorer_open(&trainer->scorer, model->judging, &model->schema, err) < 0 ||
	    gnn_scorer_reserve(&trainer->train_scorer, counts[GNN_TRAIN], err) < 0)
		return -1;
	return gnn_scorer_reserve(&trainer->scorer, GNN_MAX(counts[GNN_VALID], counts[GNN_TEST]),
				  err);
}

static int open_trainer(struct gnn_trainer *trainer, struct gnn_backend *backend,
			struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	struct gnn_model *model = &trainer->model;
	bool items = gnn_is_pinsage(&options->settings);

	if ((items ? gnn_pinsage_set_up(trainer, backend, err) : gnn_trainer_set_up(trainer, err)) <
		    0 ||
	    gnn_engine_open(&trainer->engine, backend, model->network, &options->fitting,
			    model->schema.label_type, err) < 0 ||
	    gnn_engine_mark_nodes(&trainer->engine, &model->roster, trainer->corpus, err) < 0 ||
	    GNN_GROW(trainer->best_values, model->network->value_count, err) < 0 ||
	    GNN_GROW(trainer->runs, options->repeat, err) < 0 || open_scorers(trainer, err) < 0)
		return -1;
	if (gnn_trainer_join(trainer, err) < 0 || name_checkpoint(trainer, err) < 0)
		return -1;
	if (gnn_kernels_choose(&trainer->kernels, options, &trainer->engine, trainer->corpus, err))
		return -1;
	if (items && gnn_trainer_place_sampling(trainer, 0, 0, err) < 0)
		return -1;
	if (items)
		return gnn_pinsage_plan(trainer, err);
	return gnn_trainer_plan(trainer, err) < 0 ? -1 : gnn_trainer_plan_replay(trainer, err);
}

static int train(struct gnn_trainer *trainer, struct gnn_error *err)
{
	int resumed;

	start_run(trainer, 0);
	if (!trainer->checkpoint)
		return do_runs(trainer, err);
	resumed = trainer->options.resume ? gnn_trainer_resume(trainer, err) : 0;
	if (resumed > 0)
		gnn_note(trainer->corpus->env, "resuming from %s, after %llu batches",
			 trainer->checkpoint, (unsigned long long)trainer->at.step);
	if (resumed == 0 && trainer->options.resume && access(trainer->options.output, F_OK) == 0)
		gnn_note(trainer->corpus->env, "starting afresh: a finished run leaves no %s",
			 trainer->checkpoint);
	if (resumed < 0 || do_runs_guarded(trainer, err) < 0)
		return -1;
	if (gnn_rank() == 0)
		gnn_checkpoint_remove(trainer);
	return 0;
}

static void close_trainer(struct gnn_trainer *trainer)
{
	gnn_replayer_close(&trainer->replayer);
	gnn_resident_close(&trainer->resident);
	gnn_kernel_choice_clear(&trainer->kernels, trainer->engine.backend);
	gnn_batch_clear(&trainer->whole, trainer->engine.backend);
	gnn_free(trainer->pruned.row_of);
	gnn_engine_close(&trainer->engine);
	gnn_model_clear(&trainer->model);
	gnn_scorer_close(&trainer->train_scorer);
	gnn_scorer_close(&trainer->scorer);
	gnn_pinsage_free(trainer->pinsage);
	gnn_free(trainer->top_tests);
	gnn_free(trainer->class_weights);
	gnn_free(trainer->initial);
	gnn_free(trainer->best_values);
	gnn_free(trainer->runs);
	gnn_free(trainer->epoch_seconds);
	gnn_free(trainer->checkpoint);
}

int gnn_train(struct gnn_corpus *corpus, struct gnn_backend *backend,
	      const struct gnn_training *training, const struct gnn_observer *observer,
	      struct gnn_training_result *result, struct gnn_error *err)
{
	struct gnn_trainer trainer = { *training, corpus, observer, result };
	int status;

	*result = (struct gnn_training_result){ 0 };
	status = open_trainer(&trainer, backend, err);
	if (status == 0)
		status = train(&trainer, err);
	status = gnn_ranks_agree(status, err);
	if (status == 0 && gnn_rank() == 0)
		summarize(&trainer);
	close_trainer(&trainer);
	return status;
}
