/* Rows of one size that lie on disk in chunks, where reading any of a chunk costs all of it. */
#ifndef GNN_LIB_AHEAD_ROWS_H
#define GNN_LIB_AHEAD_ROWS_H

#include <stddef.h>
#include <stdint.h>

#include "lib/error.h"

/* Any thread may call these. */
struct gnn_row_source {
	uint32_t row_count;
	size_t stored_bytes; /* of a row as it is read and packed */
	size_t ready_bytes;  /* of a row as it is used */
	void *context;
	int (*read)(void *context, uint32_t first, uint32_t count, void *stored,
		    struct gnn_error *err);
	void (*expand)(void *context, const void *stored, void *ready);
	uint32_t (*chunk_end)(void *context, uint32_t row);
};

/* Copies run a few rows behind this, since each row lies far from the last. */
#define GNN_ROWS_AHEAD 4

static inline void gnn_prefetch_row(const char *row, size_t bytes)
{
	for (size_t at = 0; at < bytes && at < 1024; at += 64)
		__builtin_prefetch(row + at);
}

/*
 * Shows the listed rows, ready, in the list's order, reading on the calling thread. The list
 * should mostly ascend. Without one, it shows `count` rows from `first`; with one, from there on.
 */
typedef int gnn_row_visitor(void *context, uint32_t place, const void *ready,
			    struct gnn_error *err);

struct gnn_row_list {
	const uint32_t *rows;
	uint32_t first;
	uint32_t count;
};

int gnn_row_source_visit(const struct gnn_row_source *source, struct gnn_row_list list,
			 gnn_row_visitor *visit, void *context, struct gnn_error *err);

/* What a visit allocates, at most, beside a row or two. */
#define GNN_VISIT_BYTES (2 << 20)

#endif
