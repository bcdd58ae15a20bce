/* What the thread that prepares windows shares with the reader of their batches. */
#ifndef GNN_LIB_AHEAD_WINDOW_H
#define GNN_LIB_AHEAD_WINDOW_H

#include <pthread.h>

#include "lib/ahead/ahead.h"
#include "lib/ahead/belady.h"
#include "lib/ahead/spool.h"

/* A batch in scratch space. */
struct gnn_parked {
	struct gnn_parked *next;
	struct gnn_sample_shape shape;
	uint64_t key;
	struct gnn_spooled arrays; /* the sample's, then its slots, then those of its cold rows */
	struct gnn_spooled pack;
	uint32_t cold_count;
};

struct gnn_ahead {
	struct gnn_ahead_spec spec;
	struct gnn_ahead_plan plan;
	const struct gnn_env *env;
	struct gnn_spool *spool;
	pthread_t thread;
	bool started;
	_Atomic bool stopping;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct gnn_parked *ready; /* a queue */
	struct gnn_parked **ready_end;
	uint64_t ready_count;
	bool ended;
	struct gnn_error error; /* why it ended */

	struct gnn_pool *readers;
	char *buffers; /* an extent for each of the readers */
	void *buffer_block;
	char *cache;
	uint32_t *cold_slots;
};

void gnn_parked_free(struct gnn_ahead *ahead, struct gnn_parked *batch);

/* Prepares all the windows, and queues their batches. */
int gnn_prepare_windows(struct gnn_ahead *ahead, struct gnn_error *err);

#endif
