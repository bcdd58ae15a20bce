/*
 * A thread pool for loops over independent tasks. Tasks are handed out in order to whichever
 * thread is free, so a repeatable result needs tasks whose bounds ignore the thread count.
 */
#ifndef GNN_LIB_POOL_H
#define GNN_LIB_POOL_H

#include <stddef.h>

#include "lib/error.h"

struct gnn_pool;

/* `worker` is below the pool's size, and no two running tasks of one loop share it. */
typedef void gnn_task(void *context, size_t index, unsigned worker);
typedef int gnn_fallible_task(void *context, size_t index, unsigned worker, struct gnn_error *err);

/* The caller counts as one of the threads. NULL serves as a pool of one. */
struct gnn_pool *gnn_pool_new(unsigned thread_count, struct gnn_error *err);
void gnn_pool_free(struct gnn_pool *pool);
unsigned gnn_pool_size(const struct gnn_pool *pool);

/* Runs `count` tasks and waits. A loop that finds the pool busy runs on its caller alone. */
void gnn_pool_for(struct gnn_pool *pool, size_t count, gnn_task *task, void *context);

/* Likewise, but stops early, with the error of the lowest index that fails. */
int gnn_pool_try(struct gnn_pool *pool, size_t count, gnn_fallible_task *task, void *context,
		 struct gnn_error *err);

#endif
