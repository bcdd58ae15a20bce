/*
 * Workers spin briefly between loops, since a training step is many short ones, and then sleep.
 * A loop waits only for the workers that joined it, so one that the system has set aside, or
 * that is still waking, delays nothing.
 */
#include "lib/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "lib/env.h"
#include "lib/memory.h"

#define SPIN_SECONDS 50e-6

struct worker {
	struct gnn_pool *pool;
	pthread_t thread;
	unsigned number;
};

struct gnn_pool {
	unsigned size;
	struct worker *workers; /* from 1 */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	atomic_uint sleepers;
	atomic_bool stopping;
	atomic_bool busy;

	_Alignas(64) atomic_uint generation;
	atomic_bool open; /* while true, the loop below is valid and may be joined */
	atomic_uint joined;
	gnn_task *task;
	void *context;
	size_t count;
	_Alignas(64) atomic_size_t next;
};

typedef bool condition(const struct gnn_pool *pool, unsigned seen);

static bool has_news(const struct gnn_pool *pool, unsigned seen)
{
	return pool->generation != seen;
}

static bool is_deserted(const struct gnn_pool *pool, unsigned seen)
{
	(void)seen;
	return pool->joined == 0;
}

static void relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#endif
}

static bool spin_until(const struct gnn_pool *pool, condition *holds, unsigned seen)
{
	double deadline = gnn_now() + SPIN_SECONDS;

	do {
		for (int i = 0; i < 32; i++) {
			if (holds(pool, seen))
				return true;
			relax();
		}
	} while (gnn_now() < deadline);
	return false;
}

static void wait_until(struct gnn_pool *pool, condition *holds, unsigned seen)
{
	if (holds(pool, seen) || spin_until(pool, holds, seen))
		return;
	pthread_mutex_lock(&pool->lock);
	pool->sleepers++;
	while (!holds(pool, seen))
		pthread_cond_wait(&pool->changed, &pool->lock);
	pool->sleepers--;
	pthread_mutex_unlock(&pool->lock);
}

static void wake(struct gnn_pool *pool)
{
	if (pool->sleepers == 0)
		return;
	pthread_mutex_lock(&pool->lock);
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
}

static void run_tasks(struct gnn_pool *pool, unsigned worker)
{
	for (size_t index = pool->next++; index < pool->count; index = pool->next++)
		pool->task(pool->context, index, worker);
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	struct gnn_pool *pool = worker->pool;
	unsigned seen = 0;

	for (;;) {
		wait_until(pool, has_news, seen);
		seen = pool->generation;
		if (pool->stopping)
			return NULL;
		pool->joined++;
		if (pool->open)
			run_tasks(pool, worker->number);
		if (--pool->joined == 0 && !pool->open)
			wake(pool);
	}
}

static int start_workers(struct gnn_pool *pool, unsigned thread_count, struct gnn_error *err)
{
	pool->workers = gnn_alloc(thread_count, sizeof(*pool->workers), err);
	if (!pool->workers)
		return -1;
	for (; pool->size < thread_count; pool->size++) {
		struct worker *worker = &pool->workers[pool->size];

		worker->pool = pool;
		worker->number = pool->size;
		errno = pthread_create(&worker->thread, NULL, work, worker);
		if (errno)
			return gnn_fail_errno(err, "cannot start %u threads; give fewer --threads",
					      thread_count);
	}
	return 0;
}

struct gnn_pool *gnn_pool_new(unsigned thread_count, struct gnn_error *err)
{
	struct gnn_pool *pool = gnn_alloc(1, sizeof(*pool), err);

	if (!pool)
		return NULL;
	pool->size = 1;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->changed, NULL);
	if (start_workers(pool, thread_count, err) < 0) {
		gnn_pool_free(pool);
		return NULL;
	}
	return pool;
}

void gnn_pool_free(struct gnn_pool *pool)
{
	if (!pool)
		return;
	pool->stopping = true;
	pool->generation++;
	wake(pool);
	for (unsigned i = 1; i < pool->size; i++)
		pthread_join(pool->workers[i].thread, NULL);
	pthread_cond_destroy(&pool->changed);
	pthread_mutex_destroy(&pool->lock);
	gnn_free(pool->workers);
	gnn_free(pool);
}

unsigned gnn_pool_size(const struct gnn_pool *pool)
{
	return pool ? pool->size : 1;
}

void gnn_pool_for(struct gnn_pool *pool, size_t count, gnn_task *task, void *context)
{
	if (count < 2 || gnn_pool_size(pool) == 1 || atomic_exchange(&pool->busy, true)) {
		for (size_t index = 0; index < count; index++)
			task(context, index, 0);
		return;
	}
	pool->task = task;
	pool->context = context;
	pool->count = count;
	pool->next = 0;
	pool->open = true;
	pool->generation++;
	wake(pool);
	run_tasks(pool, 0);
	pool->open = false;
	wait_until(pool, is_deserted, 0);
	pool->busy = false;
}

struct attempt {
	gnn_fallible_task *task;
	void *context;
	struct gnn_error *err;
	pthread_mutex_t lock;
	atomic_size_t first_failure;
};

static void attempt_task(void *context, size_t index, unsigned worker)
{
	struct attempt *attempt = context;
	struct gnn_error err;

	if (index > attempt->first_failure)
		return;
	if (attempt->task(attempt->context, index, worker, &err) == 0)
		return;
	pthread_mutex_lock(&attempt->lock);
	if (index < attempt->first_failure) {
		attempt->first_failure = index;
		*attempt->err = err;
	}
	pthread_mutex_unlock(&attempt->lock);
}

int gnn_pool_try(struct gnn_pool *pool, size_t count, gnn_fallible_task *task, void *context,
		 struct gnn_error *err)
{
	struct attempt attempt = { task, context, err, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX };

	gnn_pool_for(pool, count, attempt_task, &attempt);
	return attempt.first_failure == SIZE_MAX ? 0 : -1;
}
