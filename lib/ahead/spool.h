/*
 * Scratch space in extents of one size, written by one side and freed by the other as it reads
 * them, so that the next window takes over this one's space. It bypasses the page cache.
 */
#ifndef GNN_LIB_AHEAD_SPOOL_H
#define GNN_LIB_AHEAD_SPOOL_H

#include "lib/env.h"

/* A list of extents. Zeroed, it is empty. */
struct gnn_spooled {
	uint32_t *extents;
	uint32_t count;
	bool promised;
};

struct gnn_spool;

struct gnn_spool *gnn_spool_open(const struct gnn_env *env, uint64_t capacity, size_t extent_bytes,
				 struct gnn_error *err);
void gnn_spool_close(struct gnn_spool *spool);

/* Makes writes fail that would otherwise wait. */
void gnn_spool_cancel(struct gnn_spool *spool);

/* `count` buffers of an extent each, end to end and aligned, within *block, for gnn_free. */
char *gnn_spool_buffers(const struct gnn_spool *spool, size_t count, void **block,
			struct gnn_error *err);

/* Adds an extent. A full spool waits for promised extents, and fails if there are none. */
int gnn_spool_write(struct gnn_spool *spool, struct gnn_spooled *list, const char *buffer,
		    size_t bytes, struct gnn_error *err);
int gnn_spool_read(struct gnn_spool *spool, uint32_t extent, char *buffer, size_t bytes,
		   struct gnn_error *err);

/* Any array, through a buffer. It starts a new extent; *next is the list's next one to read. */
int gnn_spool_put(struct gnn_spool *spool, struct gnn_spooled *list, const void *data,
		  uint64_t bytes, char *buffer, struct gnn_error *err);
int gnn_spool_get(struct gnn_spool *spool, const struct gnn_spooled *list, uint32_t *next,
		  void *data, uint64_t bytes, char *buffer, struct gnn_error *err);

/* Says that the reader will drop the list without further help from the writer. */
void gnn_spool_promise(struct gnn_spool *spool, struct gnn_spooled *list);
void gnn_spool_drop(struct gnn_spool *spool, struct gnn_spooled *list);

#endif
