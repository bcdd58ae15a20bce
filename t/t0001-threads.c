/* The pool and the pipeline. */
#include <sched.h>
#include <stdatomic.h>

#include "lib/pipeline.h"
#include "lib/pool.h"
#include "t/tap.h"
#include "t/units/check.h"

#define THREADS 4
#define ITEMS 100
#define SLOTS 5

struct loop {
	struct gnn_pool *inner; /* for a loop within each task */
	atomic_uint runs[ITEMS];
	atomic_bool occupied[THREADS];
	atomic_bool wrong;
};

static bool runs_each_once(struct gnn_pool *pool, size_t count, struct gnn_pool *inner);

static void count_run(void *context, size_t index, unsigned worker)
{
	struct loop *loop = context;

	if (worker >= THREADS || atomic_exchange(&loop->occupied[worker], true) ||
	    (loop->inner && !runs_each_once(loop->inner, 3, NULL)))
		loop->wrong = true;
	if (index == 1)
		sched_yield();
	loop->runs[index]++;
	loop->occupied[worker % THREADS] = false;
}

static bool runs_each_once(struct gnn_pool *pool, size_t count, struct gnn_pool *inner)
{
	struct loop loop = { inner };
	bool once = true;

	gnn_pool_for(pool, count, count_run, &loop);
	for (size_t i = 0; i < ITEMS; i++)
		once &= loop.runs[i] == (i < count);
	return once && !loop.wrong;
}

/* The first to fail is slow to, so that a later one may get there before it. */
static int fail_from(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	size_t first = *(const size_t *)context;

	(void)worker;
	if (index == first)
		sched_yield();
	return index < first ? 0 : gnn_fail(err, "%zu", index);
}

static void check_pool(void)
{
	struct gnn_error err;
	struct gnn_pool *pool = gnn_pool_new(THREADS, &err);
	bool lowest = true;
	bool once = true;

	require(pool, &err);
	for (size_t count = 0; count <= ITEMS; count++)
		once &= runs_each_once(pool, count, NULL) && runs_each_once(NULL, count, NULL);
	tap_check(once, "each task runs once, on a worker of its own");
	tap_check(runs_each_once(pool, ITEMS, pool), "a task may start a loop");
	for (size_t first = 0; first < ITEMS; first++)
		lowest &= gnn_pool_try(pool, first, fail_from, &first, &err) == 0 &&
			  gnn_pool_try(pool, ITEMS, fail_from, &first, &err) < 0 &&
			  strtoul(err.message, NULL, 10) == first;
	tap_check(lowest, "the error is that of the lowest task that fails");
	gnn_pool_free(pool);
}

struct flow {
	bool threadless;
	size_t first_failure;
	uint64_t wanted;
	uint64_t slots[SLOTS];
	uint64_t in_order; /* how many the stage with one thread has seen */
	_Atomic uint64_t started;
	bool disordered;
};

static int square(void *context, uint64_t item, unsigned worker, struct gnn_error *err)
{
	struct flow *flow = context;

	flow->started++;
	if (item % 7 == 0)
		sched_yield();
	flow->slots[item % SLOTS] = item * item;
	return fail_from(&flow->first_failure, item, worker, err);
}

static int add_one(void *context, uint64_t item, unsigned worker, struct gnn_error *err)
{
	struct flow *flow = context;

	(void)err;
	flow->disordered |= item != flow->in_order++ || worker != 0;
	flow->slots[item % SLOTS]++;
	return 0;
}

/* How many items came out right, in order. */
static uint64_t drain(struct flow *flow, struct gnn_error *err)
{
	struct gnn_stage_time times[2] = { 0 };
	struct gnn_pipeline_spec spec = { { { 3, square, &times[0] }, { 1, add_one, &times[1] } },
					  2,
					  SLOTS,
					  ITEMS,
					  flow,
					  flow->threadless };
	struct gnn_pipeline *pipeline = gnn_pipeline_start(&spec, err);
	uint64_t item = 0;

	require(pipeline, err);
	while (item < flow->wanted && gnn_pipeline_take(pipeline, err) == 0 &&
	       flow->slots[item % SLOTS] == item * item + 1) {
		gnn_pipeline_release(pipeline);
		item++;
	}
	gnn_pipeline_stop(pipeline);
	return flow->disordered ? UINT64_MAX : item;
}

static void check_pipeline(bool threadless)
{
	const char *name = threadless ? "without threads" : "with threads";
	struct flow whole = { threadless, ITEMS, ITEMS + 1 };
	struct gnn_error err;
	bool fails = true;
	bool stops = true;

	tap_check(drain(&whole, &err) == ITEMS && says(&err, "no more"),
		  "%s, items pass every stage and arrive in order", name);
	for (size_t count = 0; count < 3 * SLOTS; count++) {
		struct flow failing = { threadless, count, ITEMS };
		struct flow stopped = { threadless, ITEMS, count };

		fails &= drain(&failing, &err) == count && strtoul(err.message, NULL, 10) == count;
		stops &= drain(&stopped, &err) == count && stopped.started <= count + SLOTS;
	}
	tap_check(fails, "%s, the first error follows all the items before it", name);
	tap_check(stops, "%s, it stops early, and no further ahead than its slots", name);
}

int main(void)
{
	check_pool();
	check_pipeline(false);
	check_pipeline(true);
	return tap_done();
}
