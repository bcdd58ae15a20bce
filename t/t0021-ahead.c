/* Sampling ahead through little memory and scratch space gives the batches that memory gives. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "lib/ahead/ahead.h"
#include "lib/ahead/belady.h"
#include "lib/ahead/spool.h"
#include "lib/file.h"
#include "t/store/fixture.h"
#include "t/tap.h"
#include "t/units/check.h"
#include "t/units/graph.h"

#define NODES 3000
#define WIDTH 250
#define CHUNK_ROWS 37
#define BATCHES 60

struct run {
	unsigned in_flight;
	uint64_t spare_memory;
	uint64_t scratch;
	bool edges_on_disk;
	bool without_rows;
	bool slow; /* the reader is, so that the next window has to wait for its space */
	const uint32_t *row_of;
	uint64_t bad_read; /* counting from 1; 0 for none */
	unsigned unread;   /* batches that are left when it is closed */

	_Atomic uint64_t reads;
	_Atomic unsigned scans; /* of the first chunk, which every window wants */
	unsigned delivered;
	bool wrong;
	struct gnn_cache_counts counts;
	struct gnn_error err;
};

struct taken {
	struct gnn_sample sample;
	uint32_t *slots;
};

static const struct gnn_sampling sampling = { { 2, { 3, 3 } }, .batch_size = 16, .seed = 3 };
static const struct gnn_env env = { .scratch_dir = "." };
static struct toy toy;

static uint16_t cell(uint32_t row, uint32_t column)
{
	return (uint16_t)(row * 7 + column);
}

static int read_rows(void *context, uint32_t first, uint32_t count, void *stored,
		     struct gnn_error *err)
{
	struct run *run = context;
	uint16_t *out = stored;

	if (++run->reads == run->bad_read)
		return gnn_fail(err, "the rows are unreadable");
	run->scans += first < CHUNK_ROWS;
	for (uint32_t row = first; row < first + count; row++)
		for (uint32_t column = 0; column < WIDTH; column++)
			*out++ = cell(row, column);
	return 0;
}

static void expand(void *context, const void *stored, void *ready)
{
	(void)context;
	gnn_to_floats(GNN_U16, stored, WIDTH, ready);
}

static uint32_t chunk_end(void *context, uint32_t row)
{
	(void)context;
	return GNN_MIN(row - row % CHUNK_ROWS + CHUNK_ROWS, NODES);
}

static bool rows_are_cached(const struct run *run, const float *cache, const struct taken *taken)
{
	bool right = true;

	for (uint32_t i = 0; i < gnn_shape_nodes(&taken->sample.shape); i++) {
		uint32_t node = taken->sample.nodes[i];
		uint32_t row = run->row_of ? run->row_of[node] : node;

		for (uint32_t column = 0; column < WIDTH; column += 83)
			right &= cache[taken->slots[i] * WIDTH + column] == cell(row, column);
	}
	return right;
}

static void take_batches(struct run *run, struct gnn_ahead *ahead, uint64_t first)
{
	struct gnn_schedule direct = toy_schedule(&toy, &toy.resident, sampling, NULL);
	struct taken taken[GNN_MAX_IN_FLIGHT] = { 0 };
	struct gnn_sample expected = { 0 };
	const unsigned in_flight = GNN_MAX(run->in_flight, 1);

	for (; run->delivered < BATCHES - run->unread; run->delivered++) {
		struct taken *next = &taken[run->delivered % in_flight];

		if (run->slow && run->delivered < 12)
			usleep(30000);
		if (gnn_ahead_next(ahead, &next->sample, &next->slots, &run->counts, &run->err) < 0)
			break;
		gnn_schedule_produce(&direct, first + run->delivered, 1, &expected, 0, &run->err);
		run->wrong |= !samples_equal(&next->sample, &expected);
		for (unsigned i = 0; !run->without_rows && i < in_flight; i++)
			run->wrong |= !rows_are_cached(run, gnn_ahead_cache(ahead), &taken[i]);
	}
	for (unsigned i = 0; i < in_flight; i++) {
		gnn_sample_clear(&taken[i].sample);
		gnn_free(taken[i].slots);
	}
	gnn_sample_clear(&expected);
	gnn_hopper_free(direct.hopper);
}

/* Whether all that was delivered was right, and all memory came back. */
static bool perform(struct run *run)
{
	uint64_t available = gnn_memory_available();
	const struct gnn_edges *edges = run->edges_on_disk ? &toy.on_disk : &toy.resident;
	struct gnn_schedule schedule = toy_schedule(&toy, edges, sampling, NULL);
	struct gnn_row_source rows = {
		NODES,    WIDTH * sizeof(uint16_t), WIDTH * sizeof(float), run, read_rows, expand,
		chunk_end
	};
	struct gnn_ahead_spec spec = {
		.samples = { &schedule, gnn_schedule_produce, 1, run->edges_on_disk },
		.first = 170,
		.count = BATCHES,
		.typical = gnn_schedule_bound(&schedule, edges),
		.largest = gnn_schedule_bound(&schedule, edges),
		.rows = run->without_rows ? NULL : &rows,
		.row_of = run->row_of,
		.in_flight = run->in_flight,
		.scratch = run->scratch,
	};
	struct gnn_ahead *ahead;

	spec.memory = gnn_ahead_plan(&spec, &env).least_memory + run->spare_memory;
	gnn_scratch_set_limit(run->scratch);
	ahead = gnn_ahead_open(&spec, &env, &run->err);
	require(ahead, &run->err);
	take_batches(run, ahead, spec.first);
	gnn_ahead_close(ahead);
	gnn_hopper_free(schedule.hopper);
	printf("# %u batches, %u scans, %llu of %llu rows cold\n", run->delivered, run->scans,
	       (unsigned long long)run->counts.cold_rows, (unsigned long long)run->counts.rows);
	return !run->wrong && gnn_memory_available() == available;
}

static bool completes(struct run *run)
{
	bool right = perform(run);

	if (run->err.message[0])
		printf("# %s\n", run->err.message);
	return right && run->delivered == BATCHES - run->unread;
}

static void check_windows(void)
{
	struct run roomy = { 2, 64 * GNN_MIB, 64 * GNN_MIB };
	struct run least = { 1, 0, 64 * GNN_MIB };
	struct run tight = { 3, GNN_MIB, 448 * GNN_KIB, .slow = true };
	struct run backward = { 4, GNN_MIB / 4, 4 * GNN_MIB, .edges_on_disk = true };
	struct run bare = { 1, GNN_MIB, 2 * GNN_MIB, .edges_on_disk = true, .without_rows = true };
	uint32_t row_of[NODES];

	for (uint32_t node = 0; node < NODES; node++)
		row_of[node] = NODES - 1 - node;
	backward.row_of = row_of;
	tap_check(completes(&roomy) && roomy.counts.cold_rows <= NODES,
		  "with room for all, no row is loaded twice");
	tap_check(completes(&least) && least.scans > 10, "the least memory takes many windows");
	tap_check(completes(&tight) && tight.scans > 10, "so does little scratch space");
	tap_check(completes(&backward), "edges may be on disk, and rows in another order");
	tap_check(completes(&bare), "it can sample ahead without rows");
}

static void check_endings(void)
{
	struct run failing = { 2, GNN_MIB, GNN_MIB, .bad_read = 300 };
	struct run edgeless = { 2, GNN_MIB, GNN_MIB, .edges_on_disk = true };
	struct run cramped = { 2, GNN_MIB, 64 * GNN_KIB };
	bool closes = true;

	tap_check(perform(&failing) && failing.delivered > 0 && failing.delivered < BATCHES &&
			  says(&failing.err, "rows are unreadable"),
		  "a source that fails gives the batches before, and then its error");
	toy.unreadable = true;
	tap_check(perform(&edgeless) && says(&edgeless.err, "edges are unreadable"),
		  "so does a sampler");
	toy.unreadable = false;
	tap_check(perform(&cramped) && cramped.err.code == ENOSPC &&
			  says(&cramped.err, "--scratch"),
		  "scratch space too small for a batch is an error, not a wait");
	for (unsigned read = 0; read < 6; read++)
		closes &= completes(&(struct run){ 2, GNN_MIB, GNN_MIB, .unread = BATCHES - read });
	tap_check(closes, "it can be closed early");
}

struct writer {
	struct gnn_spool *spool;
	char *buffer;
	struct gnn_spooled list;
	int status;
};

static void *write_extent(void *argument)
{
	struct writer *writer = argument;
	struct gnn_error err;

	writer->status = gnn_spool_write(writer->spool, &writer->list, writer->buffer, 1, &err);
	return NULL;
}

/* The status of a write to a full spool, whose reader then frees the space or cancels. */
static int write_when_full(bool cancels)
{
	struct gnn_error err;
	struct writer first = { gnn_spool_open(&env, GNN_DIRECT_BYTES, GNN_DIRECT_BYTES, &err) };
	struct writer second;
	pthread_t thread;
	void *block;

	require(first.spool, &err);
	first.buffer = gnn_spool_buffers(first.spool, 1, &block, &err);
	second = first;
	write_extent(&first);
	gnn_spool_promise(first.spool, &first.list);
	require(first.status == 0, &(struct gnn_error){ "cannot write an extent" });
	require(pthread_create(&thread, NULL, write_extent, &second) == 0,
		&(struct gnn_error){ "cannot start a writer" });
	usleep(20000);
	if (cancels)
		gnn_spool_cancel(first.spool);
	else
		gnn_spool_drop(first.spool, &first.list);
	pthread_join(thread, NULL);
	gnn_spool_drop(first.spool, &first.list);
	gnn_spool_drop(first.spool, &second.list);
	gnn_spool_close(first.spool);
	gnn_free(block);
	return second.status;
}

int main(void)
{
	enter_temporary_directory();
	toy_open(&toy, NODES, 6);
	check_windows();
	check_endings();
	tap_check(write_when_full(false) == 0, "a write waits for space that is promised");
	tap_check(write_when_full(true) < 0, "until it is cancelled");
	toy_close(&toy);
	return tap_done();
}
