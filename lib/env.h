/* What a command lends to the libraries: threads, scratch space, and a way to reach the user. */
#ifndef GNN_LIB_ENV_H
#define GNN_LIB_ENV_H

#include <stdint.h>

#include "lib/error.h"
#include "lib/pool.h"

enum gnn_severity {
	GNN_NOTE, /* what was assumed or done; --quiet hides it */
	GNN_WARNING,
};

struct gnn_progress {
	const char *task; /* "reading edges.txt" */
	const char *unit; /* "batches"; NULL for bytes */
	uint64_t done;
	uint64_t total; /* 0 when unknown */
};

struct gnn_env {
	struct gnn_pool *pool;
	const char *scratch_dir;
	void (*say)(enum gnn_severity severity, const char *message); /* may be NULL */
	void (*show)(const struct gnn_progress *progress);            /* may be NULL */
	bool (*interrupted)(void);                                    /* may be NULL */
};

void gnn_note(const struct gnn_env *env, const char *format, ...) GNN_PRINTF(2);
void gnn_warn(const struct gnn_env *env, const char *format, ...) GNN_PRINTF(2);

/* Cheap enough to call for every chunk or batch, from any thread. */
void gnn_show_progress(const struct gnn_env *env, const char *task, const char *unit, uint64_t done,
		       uint64_t total);

/* Fails, with EINTR, once the user has asked a command that defers signals to stop. */
int gnn_check_interrupt(const struct gnn_env *env, struct gnn_error *err);

/* Monotonic seconds. */
double gnn_now(void);

#endif
