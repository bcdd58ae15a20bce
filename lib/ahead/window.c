/*
 * A window is sampled, foreseen, planned, packed and queued. It is cut short when its packs would
 * fill the scratch space or its lists the memory; the samples left over open the next one.
 */
#include "lib/ahead/window.h"

#include <errno.h>
#include <string.h>

#include "lib/ahead/pack.h"
#include "lib/memory.h"
#include "lib/sample/hop.h"

struct entry {
	struct gnn_parked *batch;
	uint16_t *next_uses;
};

struct window {
	struct gnn_ahead *ahead;
	struct gnn_belady *belady;
	struct gnn_pool *writers;
	char *buffer;
	void *buffer_block;
	uint32_t *rows;
	struct gnn_cache_plan plan;

	uint64_t sampled; /* in all windows */
	uint32_t horizon;
	struct entry *entries;
	struct gnn_pack *packs;
	uint32_t count;
	uint32_t planned;
	uint64_t memory;  /* held by the entries and packs */
	uint64_t extents; /* likewise, counting those that the packs will fill */
};

static uint64_t extent_capacity(const struct gnn_ahead *ahead)
{
	return ahead->plan.scratch / ahead->plan.extent_bytes;
}

static int put(struct window *window, struct gnn_parked *batch, const void *data, uint64_t bytes,
	       struct gnn_error *err)
{
	window->extents += gnn_divide_up(bytes, window->ahead->plan.extent_bytes);
	return gnn_spool_put(window->ahead->spool, &batch->arrays, data, bytes, window->buffer,
			     err);
}

static int park(struct window *window, struct gnn_sample *sample, struct gnn_error *err)
{
	struct gnn_sample_array arrays[GNN_MAX_SAMPLE_ARRAYS];
	unsigned count = gnn_sample_arrays(sample, arrays);
	struct gnn_parked *batch = gnn_alloc(1, sizeof(*batch), err);

	if (!batch)
		return -1;
	batch->shape = sample->shape;
	batch->key = sample->key;
	window->entries[window->count++] = (struct entry){ batch, NULL };
	for (unsigned i = 0; i < count; i++)
		if (put(window, batch, *arrays[i].data,
			arrays[i].count * gnn_type_size(arrays[i].type), err) < 0)
			return -1;
	return 0;
}

static int park_all(struct window *window, struct gnn_sample *samples, size_t count,
		    struct gnn_error *err)
{
	const struct gnn_sample_source *source = &window->ahead->spec.samples;

	for (size_t i = 0; i < count; i++) {
		if ((source->begin &&
		     gnn_hopper_renumber(source->hopper, &samples[i], 0, err) < 0) ||
		    park(window, &samples[i], err) < 0)
			return -1;
		gnn_sample_clear(&samples[i]);
	}
	return 0;
}

static int finish_samples(struct window *window, struct gnn_sample *samples, size_t count,
			  struct gnn_error *err)
{
	const struct gnn_ahead *ahead = window->ahead;
	const struct gnn_sample_source *source = &ahead->spec.samples;

	while (count > 0) {
		size_t group = gnn_ahead_last_group(&ahead->spec, &ahead->plan, count);

		if (gnn_hopper_draw(source->hopper, samples, group, source->last_fanout, err) < 0 ||
		    park_all(window, samples, group, err) < 0)
			return -1;
		samples += group;
		count -= group;
	}
	return 0;
}

static int sample_group(struct window *window, size_t count, struct gnn_error *err)
{
	const struct gnn_ahead_spec *spec = &window->ahead->spec;
	gnn_sample_producer *produce =
		spec->samples.begin ? spec->samples.begin : spec->samples.produce;
	struct gnn_sample *samples = gnn_alloc(count, sizeof(*samples), err);
	int status;

	if (!samples)
		return -1;
	status = produce(spec->samples.context, spec->first + window->sampled, count, samples, 0,
			 err);
	if (status == 0)
		status = (spec->samples.begin ? finish_samples : park_all)(window, samples, count,
									   err);
	for (size_t i = 0; i < count; i++)
		gnn_sample_clear(&samples[i]);
	gnn_free(samples);
	window->sampled += count;
	return status;
}

/* The groups are as even as may be, since each costs a scan of the edges. */
static int sample_window(struct window *window, struct gnn_error *err)
{
	const struct gnn_ahead *ahead = window->ahead;
	uint64_t room = extent_capacity(ahead) / (ahead->spec.rows ? 3 : 2);
	uint64_t arrays = 2 + 4 * (uint64_t)ahead->spec.largest.hop_count;
	uint64_t each = gnn_shape_bytes(&ahead->spec.typical) / ahead->plan.extent_bytes + arrays;

	while (window->count < window->horizon && window->sampled < ahead->spec.count) {
		uint64_t left = ahead->spec.count - window->sampled;
		uint64_t wanted = GNN_MIN(window->horizon - window->count, left);
		uint64_t fitting = window->extents < room ? (room - window->extents) / each : 0;
		uint64_t count = gnn_divide_up(wanted, gnn_divide_up(wanted, ahead->plan.group));

		if (fitting == 0 && window->count > 0)
			break;
		if (ahead->stopping)
			return gnn_fail(err, "stopped");
		if (gnn_check_interrupt(ahead->env, err) < 0 ||
		    sample_group(window, GNN_MIN(count, GNN_MAX(fitting, 1)), err) < 0)
			return -1;
	}
	return 0;
}

static int read_rows(struct window *window, const struct gnn_parked *batch, struct gnn_error *err)
{
	const uint32_t *row_of = window->ahead->spec.row_of;
	uint32_t count = gnn_shape_nodes(&batch->shape);
	uint32_t next = 0;

	if (GNN_GROW(window->rows, count, err) < 0 ||
	    gnn_spool_get(window->ahead->spool, &batch->arrays, &next, window->rows,
			  count * sizeof(*window->rows), window->buffer, err) < 0)
		return -1;
	for (uint32_t i = 0; row_of && i < count; i++)
		window->rows[i] = row_of[window->rows[i]];
	return 0;
}

/* Looks as far ahead as the memory allows, and returns how many batches that is. */
static int foresee(struct window *window, struct gnn_error *err)
{
	uint32_t count = 0;

	window->memory = 0;
	do {
		const struct gnn_parked *batch = window->entries[count++].batch;

		window->memory += gnn_shape_nodes(&batch->shape) * sizeof(uint16_t);
	} while (count < window->count && window->memory < window->ahead->plan.window_memory * 0.9);
	gnn_belady_start_window(window->belady);
	for (uint32_t i = count; i-- > 0;) {
		struct entry *entry = &window->entries[i];
		uint32_t rows = gnn_shape_nodes(&entry->batch->shape);

		if (read_rows(window, entry->batch, err) < 0 ||
		    GNN_GROW(entry->next_uses, rows, err) < 0)
			return -1;
		gnn_belady_foresee(window->belady, i, window->rows, rows, entry->next_uses);
	}
	return (int)count;
}

static uint64_t pack_extents(const struct gnn_ahead *ahead, uint64_t rows)
{
	return gnn_divide_up(rows, ahead->plan.extent_bytes / ahead->spec.rows->stored_bytes);
}

/* With room for a still larger batch. The cache gets most, but not all, of what is added. */
static int advise_budget(const struct gnn_ahead *ahead, uint64_t rows, struct gnn_error *err)
{
	uint64_t slots = gnn_less(2 * rows * ahead->spec.in_flight, ahead->plan.slot_count);
	uint64_t more = slots * (ahead->spec.rows->ready_bytes + GNN_BELADY_SLOT_BYTES) / 2 * 3;

	gnn_error_set(err,
		      "a batch of %llu rows needs more than the memory budget of %s; give "
		      "--memory %s or more, or a smaller --fanout",
		      (unsigned long long)rows, gnn_size_text(gnn_memory_limit()).text,
		      gnn_size_text(gnn_memory_limit() + more + GNN_MIB).text);
	err->code = ENOMEM;
	return -1;
}

static int plan_batch(struct window *window, struct gnn_error *err)
{
	struct entry *entry = &window->entries[window->planned];
	struct gnn_pack *pack = &window->packs[window->planned];
	struct gnn_cache_plan *plan = &window->plan;
	struct gnn_parked *batch = entry->batch;
	uint32_t count = gnn_shape_nodes(&batch->shape);

	if (read_rows(window, batch, err) < 0)
		return -1;
	if (gnn_belady_plan(window->belady, window->planned, window->rows, count, entry->next_uses,
			    plan, err) < 0)
		return err->code == ENOBUFS ? advise_budget(window->ahead, count, err) : -1;
	gnn_free(entry->next_uses);
	entry->next_uses = NULL;
	*pack = (struct gnn_pack){ plan->cold_rows, plan->cold_count, &batch->pack };
	plan->cold_rows = NULL;
	batch->cold_count = pack->count;
	window->planned++;
	window->memory += pack->count * sizeof(*pack->rows);
	window->memory -= count * sizeof(*entry->next_uses);
	window->extents += pack_extents(window->ahead, pack->count);
	if (put(window, batch, plan->slots, count * sizeof(*plan->slots), err) < 0)
		return -1;
	return put(window, batch, plan->cold_slots, pack->count * sizeof(*plan->cold_slots), err);
}

/* Supposing that all of the next batch's rows are missing. */
static bool has_room(const struct window *window)
{
	const struct gnn_ahead *ahead = window->ahead;
	uint64_t rows = gnn_shape_nodes(&window->entries[window->planned].batch->shape);
	uint64_t lists = gnn_divide_up(rows * sizeof(uint32_t), ahead->plan.extent_bytes);
	uint64_t buffers = (window->planned + 1) * ahead->plan.extent_bytes;

	return window->extents + 2 * lists + pack_extents(ahead, rows) <= extent_capacity(ahead) &&
	       window->memory + buffers + rows * sizeof(uint32_t) <= ahead->plan.window_memory;
}

static void forget_lists(struct window *window)
{
	for (uint32_t i = 0; i < window->count; i++) {
		gnn_free(window->entries[i].next_uses);
		gnn_free(window->packs[i].rows);
		window->entries[i].next_uses = NULL;
		window->packs[i].rows = NULL;
	}
}

static int plan_and_pack(struct window *window, struct gnn_error *err)
{
	struct gnn_ahead *ahead = window->ahead;
	struct gnn_packing packing = {
		.source = ahead->spec.rows,
		.spool = ahead->spool,
		.extent_bytes = ahead->plan.extent_bytes,
		.scan_bytes = ahead->plan.scan_bytes,
		.pool = window->writers,
		.env = ahead->env,
		.stopping = &ahead->stopping,
	};
	int foreseen = foresee(window, err);

	if (foreseen < 0)
		return -1;
	do {
		if (plan_batch(window, err) < 0)
			return -1;
	} while (window->planned < (uint32_t)foreseen && has_room(window));
	if (gnn_pack_rows(&packing, window->packs, window->planned, err) < 0)
		return -1;
	forget_lists(window);
	window->horizon = GNN_MIN(window->planned + window->planned / 4 + 1, GNN_MAX_WINDOW);
	return 0;
}

/* Queues the planned batches, and waits until the reader has started on them. */
static void publish(struct window *window)
{
	struct gnn_ahead *ahead = window->ahead;

	pthread_mutex_lock(&ahead->lock);
	for (uint32_t i = 0; i < window->planned; i++) {
		struct gnn_parked *batch = window->entries[i].batch;

		window->extents -= batch->arrays.count + batch->pack.count;
		gnn_spool_promise(ahead->spool, &batch->arrays);
		gnn_spool_promise(ahead->spool, &batch->pack);
		*ahead->ready_end = batch;
		ahead->ready_end = &batch->next;
	}
	ahead->ready_count += window->planned;
	pthread_cond_broadcast(&ahead->changed);
	while (ahead->ready_count > window->planned && !ahead->stopping)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	pthread_mutex_unlock(&ahead->lock);

	window->count -= window->planned;
	memmove(window->entries, window->entries + window->planned,
		window->count * sizeof(*window->entries));
	window->planned = 0;
}

static int prepare_all(struct window *window, struct gnn_error *err)
{
	const struct gnn_ahead_spec *spec = &window->ahead->spec;

	while (window->sampled < spec->count || window->count > 0) {
		uint32_t most = GNN_MAX(window->horizon, window->count);

		if (GNN_GROW(window->entries, most, err) < 0 ||
		    GNN_GROW(window->packs, most, err) < 0 || sample_window(window, err) < 0)
			return -1;
		if (!spec->rows)
			window->planned = window->count;
		else if (plan_and_pack(window, err) < 0)
			return -1;
		publish(window);
	}
	return 0;
}

static int set_up(struct window *window, struct gnn_error *err)
{
	const struct gnn_ahead *ahead = window->ahead;

	window->buffer = gnn_spool_buffers(ahead->spool, 1, &window->buffer_block, err);
	if (!window->buffer)
		return -1;
	if (!ahead->spec.rows)
		return 0;
	window->writers = gnn_pool_new(ahead->plan.threads, err);
	if (!window->writers)
		return -1;
	window->belady = gnn_belady_new(ahead->spec.rows->row_count, ahead->plan.slot_count,
					ahead->spec.in_flight, err);
	return window->belady ? 0 : -1;
}

int gnn_prepare_windows(struct gnn_ahead *ahead, struct gnn_error *err)
{
	struct window window = { ahead, .horizon = ahead->plan.window };
	int status = set_up(&window, err) < 0 ? -1 : prepare_all(&window, err);

	forget_lists(&window);
	for (uint32_t i = 0; i < window.count; i++)
		gnn_parked_free(ahead, window.entries[i].batch);
	gnn_cache_plan_clear(&window.plan);
	gnn_belady_free(window.belady);
	gnn_pool_free(window.writers);
	gnn_free(window.entries);
	gnn_free(window.packs);
	gnn_free(window.rows);
	gnn_free(window.buffer_block);
	return status;
}
