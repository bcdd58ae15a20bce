#include "lib/bulk/loop.h"

#include <pthread.h>
#include <stdatomic.h>

#include "lib/memory.h"
#include "lib/types.h"

#define FAIR_SHARE (8 * GNN_MIB)
#define LARGEST_SHARE GNN_GIB

struct crew {
	struct gnn_bulk_loop loop;
	struct gnn_error *err;
	pthread_mutex_t lock;
	_Atomic uint64_t next;
	_Atomic uint64_t end; /* falls to the first failure */
};

static uint64_t usable_memory(void)
{
	return gnn_memory_available() / 4 * 3;
}

size_t gnn_bulk_share(const struct gnn_env *env)
{
	uint64_t usable = usable_memory();
	uint64_t share = GNN_MAX(usable / gnn_pool_size(env->pool), GNN_MIN(usable, FAIR_SHARE));

	return GNN_MIN(share, LARGEST_SHARE);
}

static void record_failure(struct crew *crew, uint64_t index, const struct gnn_error *err)
{
	pthread_mutex_lock(&crew->lock);
	if (index < crew->end) {
		crew->end = index;
		*crew->err = *err;
	}
	pthread_mutex_unlock(&crew->lock);
}

static void run_lane(void *context, size_t lane, unsigned worker)
{
	struct crew *crew = context;
	struct gnn_error err;
	void *buffer = NULL;

	(void)lane;
	(void)worker;
	for (uint64_t index = crew->next++; index < crew->end; index = crew->next++) {
		if (!buffer)
			buffer = gnn_alloc(crew->loop.buffer_bytes, 1, &err);
		if (!buffer || crew->loop.task(crew->loop.context, index, buffer, &err) < 0)
			record_failure(crew, index, &err);
	}
	gnn_free(buffer);
}

int gnn_bulk_run(const struct gnn_env *env, struct gnn_bulk_loop loop, struct gnn_error *err)
{
	struct crew crew = { loop, err, PTHREAD_MUTEX_INITIALIZER, 0, loop.count };
	uint64_t lanes = usable_memory() / GNN_MAX(loop.buffer_bytes + loop.own_bytes, 1);

	lanes = GNN_MIN(GNN_MAX(lanes, 1), GNN_MIN(loop.count, gnn_pool_size(env->pool)));
	gnn_pool_for(env->pool, lanes, run_lane, &crew);
	return crew.end == loop.count ? 0 : -1;
}
