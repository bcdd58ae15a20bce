/*
 * Training on several ranks. All hold the same weights and position. Each tallies its own seeds,
 * and hands the tallies to rank 0 before that reports an epoch or writes a checkpoint.
 */
#include "trainer/train/trainer.h"

#include "kernels/collective.h"
#include "lib/memory.h"
#include "lib/plural.h"
#include "trainer/pinsage/batch.h"
#include "trainer/ranks/scores.h"

static int announce(const struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_env *env = trainer->corpus->env;
	uint64_t hosts = gnn_host_rank() == 0;

	if (gnn_ranks_reduce(&hosts, 1, GNN_U64, GNN_COMBINE_SUM, err) < 0)
		return -1;
	gnn_note(env,
		 "%u ranks on %llu host%s share each batch, and sum %llu bytes of gradients a "
		 "step%s; rank 0 has %u thread%s and %s",
		 gnn_rank_count(), (unsigned long long)hosts, gnn_plural(hosts),
		 (unsigned long long)trainer->model.network->learned_count * sizeof(float),
		 trainer->pinsage ? ", beside the batch's rows of the tables" : "",
		 gnn_pool_size(env->pool), gnn_plural(gnn_pool_size(env->pool)),
		 gnn_size_text(gnn_memory_limit()).text);
	return 0;
}

int gnn_trainer_join(struct gnn_trainer *trainer, struct gnn_error *err)
{
	if (gnn_rank_count() == 1)
		return 0;
	if (gnn_trainer_compare(trainer, err) < 0 ||
	    gnn_backend_join(trainer->engine.backend, trainer->corpus->env, err) < 0)
		return -1;
	return announce(trainer, err);
}

/* What the ranks add up before a step. */
enum term {
	SEEDS,
	WEIGHT, /* of the seeds, in the mean that is their loss */
	CHECKPOINT,
	TERMS,
};

static void weigh_seeds(const struct gnn_trainer *trainer, const struct gnn_batch *batch,
			double *terms)
{
	const int32_t *classes = (const void *)batch->labels;
	uint32_t count = batch->view.seed_count;

	if (gnn_schedule_is_idle(&trainer->supplies[GNN_TRAIN].schedule, trainer->at.step))
		return;
	terms[SEEDS] = count;
	terms[WEIGHT] = trainer->class_weights ? 0 : count;
	for (uint32_t i = 0; trainer->class_weights && i < count; i++)
		terms[WEIGHT] += trainer->class_weights[classes[i]];
}

/* PinSAGE weighs its own part of the loss, since every rank has all the triples. */
int gnn_trainer_plan_step(struct gnn_trainer *trainer, struct gnn_batch *batch,
			  struct gnn_step_plan *plan, struct gnn_error *err)
{
	double sums[TERMS] = { [CHECKPOINT] = gnn_rank() == 0 && gnn_checkpoint_is_due(trainer) };
	double own;

	batch->stands_for = 0;
	if (!trainer->pinsage)
		weigh_seeds(trainer, batch, sums);
	own = sums[WEIGHT];
	if (gnn_ranks_reduce(sums, TERMS, GNN_F64, GNN_COMBINE_SUM, err) < 0)
		return -1;
	plan->share = trainer->pinsage ? 1 : own / sums[WEIGHT];
	plan->checkpoint = sums[CHECKPOINT] > 0;
	batch->stands_for = trainer->pinsage ? batch->items->stands_for : plan->share * sums[SEEDS];
	return 0;
}

int gnn_trainer_gather_tallies(struct gnn_trainer *trainer, struct gnn_error *err)
{
	if (gnn_ranks_reduce(&trainer->at.loss, 1, GNN_F64, GNN_COMBINE_SUM, err) < 0)
		return -1;
	if (gnn_rank() != 0)
		trainer->at.loss = 0;
	return gnn_scorer_gather(&trainer->train_scorer, err);
}

static int spread_arrays(struct gnn_trainer *trainer, float *buffer, size_t bytes,
			 struct gnn_error *err)
{
	for (unsigned array = 0; array < GNN_GRADIENTS; array++) {
		if (gnn_engine_get(&trainer->engine, array, buffer, err) < 0 ||
		    gnn_ranks_broadcast(buffer, bytes, err) < 0)
			return -1;
		gnn_engine_set(&trainer->engine, array, buffer);
	}
	return 0;
}

/* The kept model, the epochs' times and the tallies so far matter only to rank 0. */
static int spread_state(struct gnn_trainer *trainer, struct gnn_error *err)
{
	size_t bytes = trainer->model.network->value_count * sizeof(float);
	float *buffer;
	int status;

	if (gnn_ranks_broadcast(&trainer->at, sizeof(trainer->at), err) < 0 ||
	    gnn_ranks_broadcast(trainer->runs, trainer->options.repeat * sizeof(*trainer->runs),
				err) < 0 ||
	    gnn_ranks_broadcast(trainer->best_values, bytes, err) < 0)
		return -1;
	if (gnn_rank() != 0)
		trainer->at.loss = 0;
	buffer = gnn_alloc(bytes, 1, err);
	status = buffer ? spread_arrays(trainer, buffer, bytes, err) : -1;
	gnn_free(buffer);
	return status;
}

int gnn_trainer_resume(struct gnn_trainer *trainer, struct gnn_error *err)
{
	int resumed = gnn_rank() == 0 ? gnn_checkpoint_load(trainer, err) : 0;

	if (resumed < 0 || gnn_ranks_broadcast(&resumed, sizeof(resumed), err) < 0)
		return -1;
	if (resumed && gnn_rank_count() > 1 && spread_state(trainer, err) < 0)
		return -1;
	return resumed;
}
