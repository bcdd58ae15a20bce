#include "lib/pipeline.h"

#include <errno.h>
#include <pthread.h>

#include "lib/env.h"
#include "lib/memory.h"

struct slot {
	uint64_t item;
	unsigned stages_done;
};

struct runner {
	struct gnn_pipeline *pipeline;
	pthread_t thread;
	unsigned stage;
	unsigned worker;
};

struct gnn_pipeline {
	struct gnn_pipeline_spec spec;
	struct slot *slots;
	struct runner *runners;
	unsigned runner_count;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t next[GNN_MAX_STAGES];
	uint64_t taken;
	uint64_t released;
	uint64_t end; /* the first item that will not be finished */
	struct gnn_error error;
};

static struct slot *slot_of(struct gnn_pipeline *pipeline, uint64_t item)
{
	return &pipeline->slots[item % pipeline->spec.slot_count];
}

/* The functions from here to run_items are called with the lock held. */
static bool wait_for(struct gnn_pipeline *pipeline, uint64_t item, unsigned stages_done)
{
	const struct slot *slot = slot_of(pipeline, item);

	while (item < pipeline->end && (slot->item != item || slot->stages_done != stages_done))
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	return item < pipeline->end;
}

static void run_stage(struct gnn_pipeline *pipeline, const struct gnn_stage *stage, uint64_t item,
		      unsigned worker)
{
	double start = gnn_now();
	struct gnn_error err;
	int status;

	pthread_mutex_unlock(&pipeline->lock);
	status = stage->run(pipeline->spec.context, item, worker, &err);
	pthread_mutex_lock(&pipeline->lock);
	stage->time->busy += gnn_now() - start;
	if (status == 0) {
		slot_of(pipeline, item)->stages_done++;
	} else if (item < pipeline->end) {
		pipeline->end = item;
		pipeline->error = err;
	}
	pthread_cond_broadcast(&pipeline->changed);
}

static void *run_items(void *argument)
{
	const struct runner *runner = argument;
	struct gnn_pipeline *pipeline = runner->pipeline;
	const struct gnn_stage *stage = &pipeline->spec.stages[runner->stage];

	pthread_mutex_lock(&pipeline->lock);
	for (;;) {
		uint64_t item = pipeline->next[runner->stage]++;
		double start = gnn_now();

		if (!wait_for(pipeline, item, runner->stage))
			break;
		stage->time->waiting += gnn_now() - start;
		run_stage(pipeline, stage, item, runner->worker);
	}
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}

static int start_runners(struct gnn_pipeline *pipeline, struct gnn_error *err)
{
	const struct gnn_pipeline_spec *spec = &pipeline->spec;
	unsigned total = 0;

	for (unsigned stage = 0; stage < spec->stage_count; stage++)
		total += spec->stages[stage].threads;
	pipeline->runners = gnn_alloc(total, sizeof(*pipeline->runners), err);
	if (!pipeline->runners)
		return -1;
	for (unsigned stage = 0; stage < spec->stage_count; stage++) {
		for (unsigned worker = 0; worker < spec->stages[stage].threads; worker++) {
			struct runner *runner = &pipeline->runners[pipeline->runner_count];

			*runner = (struct runner){ pipeline, .stage = stage, .worker = worker };
			errno = pthread_create(&runner->thread, NULL, run_items, runner);
			if (errno)
				return gnn_fail_errno(err, "cannot start a thread");
			pipeline->runner_count++;
		}
	}
	return 0;
}

struct gnn_pipeline *gnn_pipeline_start(const struct gnn_pipeline_spec *spec, struct gnn_error *err)
{
	struct gnn_pipeline *pipeline = gnn_alloc(1, sizeof(*pipeline), err);

	if (!pipeline)
		return NULL;
	pipeline->spec = *spec;
	pipeline->end = spec->item_count;
	gnn_error_set(&pipeline->error, "the pipeline has no more items");
	pthread_mutex_init(&pipeline->lock, NULL);
	pthread_cond_init(&pipeline->changed, NULL);
	pipeline->slots = gnn_alloc(spec->slot_count, sizeof(*pipeline->slots), err);
	for (unsigned i = 0; pipeline->slots && i < spec->slot_count; i++)
		pipeline->slots[i].item = i;
	if (!pipeline->slots || (!spec->threadless && start_runners(pipeline, err) < 0)) {
		gnn_pipeline_stop(pipeline);
		return NULL;
	}
	return pipeline;
}

void gnn_pipeline_stop(struct gnn_pipeline *pipeline)
{
	if (!pipeline)
		return;
	pthread_mutex_lock(&pipeline->lock);
	pipeline->end = 0;
	pthread_cond_broadcast(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
	for (unsigned i = 0; i < pipeline->runner_count; i++)
		pthread_join(pipeline->runners[i].thread, NULL);
	pthread_cond_destroy(&pipeline->changed);
	pthread_mutex_destroy(&pipeline->lock);
	gnn_free(pipeline->runners);
	gnn_free(pipeline->slots);
	gnn_free(pipeline);
}

int gnn_pipeline_take(struct gnn_pipeline *pipeline, struct gnn_error *err)
{
	const struct gnn_pipeline_spec *spec = &pipeline->spec;
	uint64_t item = pipeline->taken++;
	bool finished;

	pthread_mutex_lock(&pipeline->lock);
	for (unsigned stage = 0; spec->threadless && stage < spec->stage_count; stage++)
		if (item < pipeline->end)
			run_stage(pipeline, &spec->stages[stage], item, 0);
	finished = wait_for(pipeline, item, spec->stage_count);
	if (!finished)
		*err = pipeline->error;
	pthread_mutex_unlock(&pipeline->lock);
	return finished ? 0 : -1;
}

void gnn_pipeline_release(struct gnn_pipeline *pipeline)
{
	uint64_t item = pipeline->released++;

	pthread_mutex_lock(&pipeline->lock);
	*slot_of(pipeline, item) = (struct slot){ item + pipeline->spec.slot_count, 0 };
	pthread_cond_broadcast(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
}
