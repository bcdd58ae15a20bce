/* The reader's side: takes batches from the queue and loads their missing rows. */
#include "lib/ahead/window.h"

#include <errno.h>

#include "lib/memory.h"

void gnn_parked_free(struct gnn_ahead *ahead, struct gnn_parked *batch)
{
	gnn_spool_drop(ahead->spool, &batch->arrays);
	gnn_spool_drop(ahead->spool, &batch->pack);
	gnn_free(batch);
}

static void *prepare(void *argument)
{
	struct gnn_ahead *ahead = argument;
	struct gnn_error err = { "there are no more batches" };

	gnn_prepare_windows(ahead, &err);
	pthread_mutex_lock(&ahead->lock);
	ahead->ended = true;
	ahead->error = err;
	pthread_cond_broadcast(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

static int start(struct gnn_ahead *ahead, struct gnn_error *err)
{
	const struct gnn_ahead_plan *plan = &ahead->plan;
	const struct gnn_row_source *rows = ahead->spec.rows;

	ahead->spool = gnn_spool_open(ahead->env, plan->scratch, plan->extent_bytes, err);
	ahead->readers = ahead->spool ? gnn_pool_new(rows ? plan->threads : 1, err) : NULL;
	if (!ahead->readers)
		return -1;
	ahead->buffers = gnn_spool_buffers(ahead->spool, plan->threads, &ahead->buffer_block, err);
	if (!ahead->buffers)
		return -1;
	if (rows && GNN_GROW(ahead->cache, plan->slot_count * rows->ready_bytes, err) < 0)
		return -1;
	errno = pthread_create(&ahead->thread, NULL, prepare, ahead);
	ahead->started = errno == 0;
	return ahead->started ? 0 : gnn_fail_errno(err, "cannot start a thread");
}

struct gnn_ahead *gnn_ahead_open(const struct gnn_ahead_spec *spec, const struct gnn_env *env,
				 struct gnn_error *err)
{
	struct gnn_ahead *ahead = gnn_alloc(1, sizeof(*ahead), err);

	if (!ahead)
		return NULL;
	ahead->spec = *spec;
	ahead->plan = gnn_ahead_plan(spec, env);
	ahead->env = env;
	ahead->ready_end = &ahead->ready;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	if (start(ahead, err) < 0) {
		gnn_ahead_close(ahead);
		return NULL;
	}
	return ahead;
}

void gnn_ahead_cancel(struct gnn_ahead *ahead)
{
	if (!ahead || !ahead->started)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->stopping = true;
	pthread_cond_broadcast(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	gnn_spool_cancel(ahead->spool);
}

static struct gnn_parked *dequeue(struct gnn_ahead *ahead)
{
	struct gnn_parked *batch = ahead->ready;

	ahead->ready = batch->next;
	if (--ahead->ready_count == 0)
		ahead->ready_end = &ahead->ready;
	return batch;
}

void gnn_ahead_close(struct gnn_ahead *ahead)
{
	if (!ahead)
		return;
	gnn_ahead_cancel(ahead);
	if (ahead->started)
		pthread_join(ahead->thread, NULL);
	while (ahead->ready)
		gnn_parked_free(ahead, dequeue(ahead));
	gnn_pool_free(ahead->readers);
	gnn_spool_close(ahead->spool);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	gnn_free(ahead->buffer_block);
	gnn_free(ahead->cache);
	gnn_free(ahead->cold_slots);
	gnn_free(ahead);
}

static struct gnn_parked *wait_for_batch(struct gnn_ahead *ahead, struct gnn_error *err)
{
	struct gnn_parked *batch = NULL;

	pthread_mutex_lock(&ahead->lock);
	while (!ahead->ready && !ahead->ended)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	if (ahead->ready)
		batch = dequeue(ahead);
	else
		*err = ahead->error;
	pthread_cond_broadcast(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	return batch;
}

struct loading {
	struct gnn_ahead *ahead;
	const struct gnn_parked *batch;
	uint32_t next_extent;
};

static int get(struct loading *loading, void *pointer, uint64_t count, size_t size,
	       struct gnn_error *err)
{
	struct gnn_ahead *ahead = loading->ahead;

	if (gnn_grow(pointer, count, size, err) < 0)
		return -1;
	return gnn_spool_get(ahead->spool, &loading->batch->arrays, &loading->next_extent,
			     *(void **)pointer, count * size, ahead->buffers, err);
}

static int load_extent(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	const struct loading *loading = context;
	const struct gnn_ahead *ahead = loading->ahead;
	const struct gnn_row_source *rows = ahead->spec.rows;
	size_t extent_rows = ahead->plan.extent_bytes / rows->stored_bytes;
	size_t first = index * extent_rows;
	size_t count = GNN_MIN(extent_rows, loading->batch->cold_count - first);
	char *buffer = ahead->buffers + worker * ahead->plan.extent_bytes;

	if (gnn_spool_read(ahead->spool, loading->batch->pack.extents[index], buffer,
			   count * rows->stored_bytes, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		const uint32_t *slot = &ahead->cold_slots[first + i];

		if (i + GNN_ROWS_AHEAD < count)
			gnn_prefetch_row(ahead->cache + slot[GNN_ROWS_AHEAD] * rows->ready_bytes,
					 rows->ready_bytes);
		rows->expand(rows->context, buffer + i * rows->stored_bytes,
			     ahead->cache + *slot * rows->ready_bytes);
	}
	return 0;
}

static int load(struct gnn_ahead *ahead, const struct gnn_parked *batch, struct gnn_sample *sample,
		uint32_t **slots, struct gnn_error *err)
{
	struct loading loading = { ahead, batch };
	struct gnn_sample_array arrays[GNN_MAX_SAMPLE_ARRAYS];
	unsigned count;

	sample->shape = batch->shape;
	sample->key = batch->key;
	count = gnn_sample_arrays(sample, arrays);
	for (unsigned i = 0; i < count; i++)
		if (get(&loading, arrays[i].data, arrays[i].count, gnn_type_size(arrays[i].type),
			err))
			return -1;
	if (!ahead->spec.rows)
		return 0;
	if (get(&loading, slots, gnn_shape_nodes(&batch->shape), sizeof(**slots), err) < 0 ||
	    get(&loading, &ahead->cold_slots, batch->cold_count, sizeof(uint32_t), err) < 0)
		return -1;
	return gnn_pool_try(ahead->readers, batch->pack.count, load_extent, &loading, err);
}

int gnn_ahead_next(struct gnn_ahead *ahead, struct gnn_sample *sample, uint32_t **slots,
		   struct gnn_cache_counts *counts, struct gnn_error *err)
{
	struct gnn_parked *batch = wait_for_batch(ahead, err);
	int status;

	if (!batch)
		return -1;
	status = load(ahead, batch, sample, slots, err);
	if (ahead->spec.rows) {
		counts->rows += gnn_shape_nodes(&batch->shape);
		counts->cold_rows += batch->cold_count;
	}
	gnn_parked_free(ahead, batch);
	return status;
}

void *gnn_ahead_cache(const struct gnn_ahead *ahead)
{
	return ahead->cache;
}
