#include "lib/ahead/spool.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "lib/file.h"
#include "lib/memory.h"
#include "lib/types.h"

struct gnn_spool {
	const struct gnn_env *env;
	struct gnn_scratch *file;
	size_t extent_bytes;
	uint32_t capacity;

	pthread_mutex_t lock;
	pthread_cond_t freed;
	uint32_t *vacant; /* a stack, with the start of the file on top */
	uint32_t vacant_count;
	uint32_t promised_count;
	bool cancelled;
};

struct gnn_spool *gnn_spool_open(const struct gnn_env *env, uint64_t capacity, size_t extent_bytes,
				 struct gnn_error *err)
{
	struct gnn_spool *spool = gnn_alloc(1, sizeof(*spool), err);

	if (!spool)
		return NULL;
	spool->env = env;
	spool->extent_bytes = extent_bytes;
	spool->capacity = (uint32_t)GNN_MIN(capacity / extent_bytes, UINT32_MAX);
	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->freed, NULL);
	spool->vacant = gnn_alloc(spool->capacity, sizeof(*spool->vacant), err);
	spool->file = spool->vacant ? gnn_scratch_open(env, err) : NULL;
	if (!spool->file) {
		gnn_spool_close(spool);
		return NULL;
	}
	gnn_scratch_bypass_cache(spool->file);
	for (uint32_t extent = spool->capacity; extent-- > 0;)
		spool->vacant[spool->vacant_count++] = extent;
	return spool;
}

void gnn_spool_close(struct gnn_spool *spool)
{
	if (!spool)
		return;
	gnn_scratch_close(spool->file);
	pthread_cond_destroy(&spool->freed);
	pthread_mutex_destroy(&spool->lock);
	gnn_free(spool->vacant);
	gnn_free(spool);
}

void gnn_spool_cancel(struct gnn_spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool->cancelled = true;
	pthread_cond_broadcast(&spool->freed);
	pthread_mutex_unlock(&spool->lock);
}

char *gnn_spool_buffers(const struct gnn_spool *spool, size_t count, void **block,
			struct gnn_error *err)
{
	char *memory = gnn_alloc(count * spool->extent_bytes + GNN_DIRECT_BYTES, 1, err);

	*block = memory;
	return memory ? memory + (-(uintptr_t)memory % GNN_DIRECT_BYTES) : NULL;
}

static int take_extent(struct gnn_spool *spool, uint32_t *extent, struct gnn_error *err)
{
	bool found;

	pthread_mutex_lock(&spool->lock);
	while (!spool->vacant_count && spool->promised_count && !spool->cancelled)
		pthread_cond_wait(&spool->freed, &spool->lock);
	found = spool->vacant_count && !spool->cancelled;
	if (found)
		*extent = spool->vacant[--spool->vacant_count];
	pthread_mutex_unlock(&spool->lock);
	if (found)
		return 0;
	gnn_error_set(err,
		      "%s of scratch space in %s cannot hold a batch; free some, or see --scratch "
		      "and --scratch-limit",
		      gnn_size_text((uint64_t)spool->capacity * spool->extent_bytes).text,
		      spool->env->scratch_dir);
	err->code = ENOSPC;
	return -1;
}

int gnn_spool_write(struct gnn_spool *spool, struct gnn_spooled *list, const char *buffer,
		    size_t bytes, struct gnn_error *err)
{
	uint32_t extent;

	if (GNN_GROW(list->extents, (uint64_t)list->count + 1, err) < 0 ||
	    take_extent(spool, &extent, err) < 0)
		return -1;
	list->extents[list->count++] = extent;
	return gnn_scratch_write(spool->file, buffer, gnn_round_up(bytes, GNN_DIRECT_BYTES),
				 (uint64_t)extent * spool->extent_bytes, err);
}

int gnn_spool_read(struct gnn_spool *spool, uint32_t extent, char *buffer, size_t bytes,
		   struct gnn_error *err)
{
	return gnn_scratch_read(spool->file, buffer, gnn_round_up(bytes, GNN_DIRECT_BYTES),
				(uint64_t)extent * spool->extent_bytes, err);
}

int gnn_spool_put(struct gnn_spool *spool, struct gnn_spooled *list, const void *data,
		  uint64_t bytes, char *buffer, struct gnn_error *err)
{
	for (uint64_t done = 0; done < bytes; done += spool->extent_bytes) {
		size_t piece = GNN_MIN(spool->extent_bytes, bytes - done);

		memcpy(buffer, (const char *)data + done, piece);
		if (gnn_spool_write(spool, list, buffer, piece, err) < 0)
			return -1;
	}
	return 0;
}

int gnn_spool_get(struct gnn_spool *spool, const struct gnn_spooled *list, uint32_t *next,
		  void *data, uint64_t bytes, char *buffer, struct gnn_error *err)
{
	for (uint64_t done = 0; done < bytes; done += spool->extent_bytes) {
		size_t piece = GNN_MIN(spool->extent_bytes, bytes - done);

		if (gnn_spool_read(spool, list->extents[(*next)++], buffer, piece, err) < 0)
			return -1;
		memcpy((char *)data + done, buffer, piece);
	}
	return 0;
}

void gnn_spool_promise(struct gnn_spool *spool, struct gnn_spooled *list)
{
	pthread_mutex_lock(&spool->lock);
	list->promised = true;
	spool->promised_count += list->count;
	pthread_mutex_unlock(&spool->lock);
}

void gnn_spool_drop(struct gnn_spool *spool, struct gnn_spooled *list)
{
	pthread_mutex_lock(&spool->lock);
	for (uint32_t i = list->count; i-- > 0;)
		spool->vacant[spool->vacant_count++] = list->extents[i];
	if (list->promised)
		spool->promised_count -= list->count;
	pthread_cond_broadcast(&spool->freed);
	pthread_mutex_unlock(&spool->lock);
	gnn_free(list->extents);
	*list = (struct gnn_spooled){ 0 };
}
