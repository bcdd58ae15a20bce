/* A checkpoint holds what a run was started with, and all that it has come to since. */
#include "trainer/train/trainer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "lib/memory.h"
#include "lib/plural.h"
#include "lib/ranks/premises.h"
#include "lib/ranks/ranks.h"

#define IDENTITY_FIELDS (GNN_MODEL_FIELDS + GNN_SAMPLING_FIELDS + 20)
#define STATE_FIELDS 24
#define SAVED_ARRAYS GNN_GRADIENTS

static const char *const array_names[SAVED_ARRAYS] = { "values", "first_moments",
						       "second_moments" };

struct identity {
	uint64_t init_digest;
	struct gnn_model model;
	struct gnn_field fields[IDENTITY_FIELDS];
};

/* The data's digests come first, since much that follows would change with them. */
static void list_identity(struct gnn_trainer *trainer, struct identity *identity)
{
	struct gnn_training *options = &trainer->options;
	uint64_t *digests = trainer->corpus->summary.digests;
	const struct gnn_field own[] = {
		{ "dataset", GNN_U64, 1, &digests[0] },
		{ "split", GNN_U64, 1, &digests[1] },
		{ "seed", GNN_U64, 1, &options->seed },
		{ "full", GNN_U8, 1, &options->full },
		{ "optimizer", GNN_U32, 1, &options->fitting.optimizer },
		{ "lr", GNN_F64, 1, &options->fitting.learning_rate },
		{ "weight-decay", GNN_F64, 1, &options->fitting.weight_decay },
		{ "dropout", GNN_F64, 1, &options->fitting.dropout },
		{ "input-dropout", GNN_F64, 1, &options->fitting.input_dropout },
		{ "class-weight", GNN_U8, 1, &options->balanced },
		{ "eval-every", GNN_U32, 1, &options->eval_every },
		{ "patience", GNN_U32, 1, &options->patience },
		{ "repeat", GNN_U32, 1, &options->repeat },
		{ "no-test", GNN_U8, 1, &options->no_test },
		{ "precision", GNN_U32, 1, &options->backend.precision },
		{ "init", GNN_U64, 1, &identity->init_digest },
	};
	struct gnn_field *next = identity->fields + GNN_COUNT(own);
	size_t bytes = trainer->model.network->value_count * sizeof(float);

	identity->init_digest = trainer->initial ? XXH3_64bits(trainer->initial, bytes) : 0;
	memcpy(identity->fields, own, sizeof(own));
	identity->model = gnn_model_as_stored(&trainer->model);
	next += gnn_model_fields(&identity->model, next);
	gnn_sampling_fields(&options->sampling, next);
}

int gnn_trainer_compare(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_premise premises[IDENTITY_FIELDS];
	struct identity identity;
	size_t count = 0;

	list_identity(trainer, &identity);
	for (const struct gnn_field *field = identity.fields; field->name; field++)
		premises[count++] =
			(struct gnn_premise){ field->name, field->data,
					      field->count * gnn_type_size(field->type) };
	return gnn_ranks_compare(premises, count, err);
}

static void list_state(struct gnn_trainer *trainer, struct gnn_field *fields)
{
	struct gnn_position *at = &trainer->at;
	struct gnn_scorer *scorer = &trainer->train_scorer;
	uint64_t values = trainer->model.network->value_count;
	const struct gnn_field all[STATE_FIELDS] = {
		{ "run", GNN_U32, 1, &at->run },
		{ "epoch", GNN_U32, 1, &at->epoch },
		{ "finished", GNN_U32, 1, &at->finished },
		{ "stale", GNN_U32, 1, &at->stale },
		{ "step", GNN_U64, 1, &at->step },
		{ "best", GNN_U8, sizeof(at->best), &at->best },
		{ "loss", GNN_F64, 1, &at->loss },
		{ "seconds", GNN_F64, 1, &at->seconds },
		{ "timed_count", GNN_U64, 1, &at->timed_count },
		{ "runs", GNN_U8, trainer->options.repeat * sizeof(*trainer->runs), trainer->runs },
		{ "best_values", GNN_F32, values, trainer->best_values },
		{ "kept_values", GNN_F32, values, trainer->model.values },
		{ "scored_rows", GNN_U64, 1, &scorer->rows },
		{ "squares", GNN_F64, 1, &scorer->squares },
		{ "tallies", GNN_U64, 3 * (uint64_t)scorer->width, scorer->tallies },
		{ "ranked_count", GNN_U64, 1, &scorer->ranked_count },
		{ trainer->pinsage ? "top_tests" : NULL, GNN_F64, 2ULL * trainer->options.repeat,
		  trainer->top_tests },
	};

	memcpy(fields, all, sizeof(all));
}

/* What decides a run's rounding, and may change when it resumes. Older checkpoints lack it. */
struct arithmetic {
	char device[96];
	uint32_t ranks;
	uint32_t kernels;
};

/* A back end's name ends with its threads or its architecture, and neither matters here. */
static struct arithmetic arithmetic_of(const struct gnn_trainer *trainer)
{
	const struct gnn_backend *backend = trainer->engine.backend;
	const char *kind = strchr(backend->name, '(') + 1;
	struct arithmetic arithmetic = { .ranks = gnn_rank_count() };

	snprintf(arithmetic.device, sizeof(arithmetic.device), "%s (%.*s)",
		 backend->host_memory ? "a CPU" : "a GPU", (int)(strrchr(kind, ',') - kind), kind);
	arithmetic.kernels = trainer->kernels.blocks ? GNN_KERNELS_TILES : GNN_KERNELS_CSR;
	if (!backend->host_memory && trainer->options.backend.kernels == GNN_KERNELS_CUSPARSE)
		arithmetic.kernels = GNN_KERNELS_CUSPARSE;
	return arithmetic;
}

struct saving {
	struct gnn_trainer *trainer;
	struct arithmetic arithmetic;
	struct identity identity;
	float *arrays[SAVED_ARRAYS];
};

static void fill_frame(const void *context, struct gnn_frame_writer *writer)
{
	const struct saving *saving = context;
	struct gnn_trainer *trainer = saving->trainer;
	const struct gnn_scorer *scorer = &trainer->train_scorer;
	struct gnn_field state[STATE_FIELDS];

	list_state(trainer, state);
	gnn_frame_add_fields(writer, saving->identity.fields);
	gnn_frame_add_fields(writer, state);
	gnn_frame_add_text(writer, "device", saving->arithmetic.device);
	gnn_frame_add(writer, "ranks", GNN_U32, 1, &saving->arithmetic.ranks);
	gnn_frame_add(writer, "kernels", GNN_U32, 1, &saving->arithmetic.kernels);
	gnn_frame_add(writer, "epoch_seconds", GNN_F64, trainer->at.timed_count,
		      trainer->epoch_seconds);
	gnn_frame_add(writer, "ranked", GNN_U64, scorer->ranked_count, scorer->ranked);
	for (unsigned i = 0; i < SAVED_ARRAYS; i++)
		gnn_frame_add(writer, array_names[i], GNN_F32, trainer->model.network->value_count,
			      saving->arrays[i]);
}

static int write_checkpoint(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct saving saving = { trainer, arithmetic_of(trainer) };
	int status = 0;

	list_identity(trainer, &saving.identity);
	for (unsigned i = 0; status == 0 && i < SAVED_ARRAYS; i++) {
		status = GNN_GROW(saving.arrays[i], trainer->model.network->value_count, err);
		if (status == 0)
			status = gnn_engine_get(&trainer->engine, i, saving.arrays[i], err);
	}
	if (status == 0)
		status = gnn_frames_save(GNN_CHECKPOINT_FRAMES, trainer->checkpoint, fill_frame,
					 &saving, err);
	for (unsigned i = 0; i < SAVED_ARRAYS; i++)
		gnn_free(saving.arrays[i]);
	trainer->checkpointed_at = gnn_now();
	trainer->has_saved |= status == 0;
	return status;
}

bool gnn_checkpoint_is_due(const struct gnn_trainer *trainer)
{
	return trainer->checkpoint &&
	       gnn_now() - trainer->checkpointed_at >= trainer->options.checkpoint_seconds;
}

int gnn_checkpoint_save(struct gnn_trainer *trainer, struct gnn_error *err)
{
	if (gnn_trainer_gather_tallies(trainer, err) < 0)
		return -1;
	return gnn_rank() == 0 ? write_checkpoint(trainer, err) : 0;
}

static int check_identity(struct gnn_trainer *trainer, const struct gnn_frame_reader *reader,
			  struct gnn_error *err)
{
	struct identity identity;

	list_identity(trainer, &identity);
	for (const struct gnn_field *field = identity.fields; field->name; field++) {
		const void *saved =
			gnn_frame_get(reader, field->name, field->type, field->count, err);

		if (!saved)
			return -1;
		if (memcmp(saved, field->data, field->count * gnn_type_size(field->type)) != 0)
			return gnn_fail(
				err,
				"%s is of a run that differs in its %s; give the same data and "
				"options, or drop --resume to start afresh",
				trainer->checkpoint, field->name);
	}
	return 0;
}

static void warn_of_rounding(const struct gnn_trainer *trainer,
			     const struct gnn_frame_reader *reader)
{
	struct arithmetic now = arithmetic_of(trainer);
	struct gnn_error change;
	uint64_t length = 0;
	const char *device = gnn_frame_find(reader, "device", GNN_U8, &length);
	const uint32_t *ranks = gnn_frame_get(reader, "ranks", GNN_U32, 1, &change);
	const uint32_t *kernels = gnn_frame_get(reader, "kernels", GNN_U32, 1, &change);

	if (!device || !ranks || !kernels)
		return;
	if (length != strlen(now.device) || memcmp(device, now.device, length) != 0)
		gnn_error_set(&change, "on %.*s, and this is %s",
			      (int)GNN_MIN(length, sizeof(now.device)), device, now.device);
	else if (*ranks != now.ranks)
		gnn_error_set(&change, "by %u rank%s, and this job has %u", *ranks,
			      gnn_plural(*ranks), now.ranks);
	else if (*kernels != now.kernels)
		gnn_error_set(&change, "with other --kernels");
	else
		return;
	gnn_warn(trainer->corpus->env,
		 "%s was written %s; sums round differently, so do not expect the model to have "
		 "the bytes of a run that never stopped",
		 trainer->checkpoint, change.message);
}

static bool is_possible(const struct gnn_trainer *trainer)
{
	const struct gnn_position *at = &trainer->at;
	const struct gnn_scorer *scorer = &trainer->train_scorer;
	uint64_t batches = trainer->supplies[GNN_TRAIN].batch_count;

	return at->run < trainer->options.repeat && at->epoch <= trainer->options.sampling.epochs &&
	       at->step >= at->epoch * batches && at->step <= (at->epoch + 1ULL) * batches &&
	       (scorer->ranked_count == 0 ||
		(scorer->rows && scorer->ranked_count % scorer->rows == 0));
}

static int restore(struct gnn_trainer *trainer, const struct gnn_frame_reader *reader,
		   struct gnn_error *err)
{
	struct gnn_scorer *scorer = &trainer->train_scorer;
	struct gnn_field state[STATE_FIELDS];

	list_state(trainer, state);
	if (check_identity(trainer, reader, err) < 0 ||
	    gnn_frame_copy_fields(reader, state, err) < 0 ||
	    gnn_frame_copy(reader, "ranked", GNN_U64, scorer->ranked_count, &scorer->ranked, err) <
		    0 ||
	    gnn_frame_copy(reader, "epoch_seconds", GNN_F64, trainer->at.timed_count,
			   &trainer->epoch_seconds, err) < 0)
		return -1;
	if (!is_possible(trainer))
		return gnn_frame_refuse(reader, "step", err);
	for (unsigned i = 0; i < SAVED_ARRAYS; i++) {
		const float *array = gnn_frame_get(reader, array_names[i], GNN_F32,
						   trainer->model.network->value_count, err);

		if (!array)
			return -1;
		gnn_engine_set(&trainer->engine, i, array);
	}
	warn_of_rounding(trainer, reader);
	return 1;
}

int gnn_checkpoint_load(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_frame_reader *reader;
	int status;

	if (access(trainer->checkpoint, F_OK) < 0 && errno == ENOENT)
		return 0;
	reader = gnn_frames_load(GNN_CHECKPOINT_FRAMES, trainer->checkpoint, trainer->corpus->env,
				 err);
	status = reader ? restore(trainer, reader, err) : -1;
	gnn_frame_reader_close(reader);
	return status;
}

void gnn_checkpoint_remove(const struct gnn_trainer *trainer)
{
	const char *path = trainer->checkpoint;
	struct gnn_error err;
	int status = trainer->has_saved ? 1 : gnn_frames_detect(GNN_CHECKPOINT_FRAMES, path, &err);

	if (status > 0 && unlink(path) < 0 && errno != ENOENT)
		status = gnn_fail_errno(&err, "cannot remove %s", path);
	if (status < 0)
		gnn_warn(trainer->corpus->env,
			 "%s; the model is written, but a checkpoint may remain", err.message);
}
