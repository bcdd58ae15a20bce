/* Parallel loops whose tasks need a large buffer: the budget decides how many run at once. */
#ifndef GNN_LIB_BULK_LOOP_H
#define GNN_LIB_BULK_LOOP_H

#include "lib/env.h"

/* The buffer is aligned, and holds whatever an earlier task left. */
typedef int gnn_bulk_task(void *context, uint64_t index, void *buffer, struct gnn_error *err);

struct gnn_bulk_loop {
	gnn_bulk_task *task;
	void *context;
	uint64_t count;
	size_t buffer_bytes;
	size_t own_bytes; /* what a task may allocate besides */
};

/* Stops early, with the error of the lowest index that fails. */
int gnn_bulk_run(const struct gnn_env *env, struct gnn_bulk_loop loop, struct gnn_error *err);

/* The memory that a task may plan on. With little to go round, fewer threads get more each. */
size_t gnn_bulk_share(const struct gnn_env *env);

#endif
