/*
 * An array of bytes of any size. It lies in memory while the budget has plenty to spare, and the
 * rest of it in a scratch file. Threads may read and write distinct ranges at once, but nothing
 * may run beside a call that changes the size.
 */
#ifndef GNN_LIB_BULK_SPILL_H
#define GNN_LIB_BULK_SPILL_H

#include <stddef.h>

#include "lib/env.h"

/* With `env` set and the rest zero, it is empty. */
struct gnn_spill {
	const struct gnn_env *env;
	uint64_t bytes;
	uint8_t *memory;
	uint64_t memory_bytes;
	struct gnn_scratch *scratch;
};

/* Frees its contents and leaves it empty. */
void gnn_spill_clear(struct gnn_spill *spill);

/* Adds bytes at the end, which must be written before they are read. */
int gnn_spill_extend(struct gnn_spill *spill, uint64_t bytes, struct gnn_error *err);
int gnn_spill_append(struct gnn_spill *spill, const void *data, size_t bytes,
		     struct gnn_error *err);

int gnn_spill_write(const struct gnn_spill *spill, uint64_t offset, const void *data, size_t bytes,
		    struct gnn_error *err);
int gnn_spill_read(const struct gnn_spill *spill, uint64_t offset, void *data, size_t bytes,
		   struct gnn_error *err);

/* Writes all of `from` over a range. */
int gnn_spill_copy(const struct gnn_spill *spill, uint64_t offset, const struct gnn_spill *from,
		   struct gnn_error *err);

/* Clears `spill` and gives it the contents of `from`, which is left empty. */
void gnn_spill_move(struct gnn_spill *spill, struct gnn_spill *from);

/* Where to build a range: in place if it is in memory, which makes writing it free, else `buffer`.
 */
void *gnn_spill_place(const struct gnn_spill *spill, uint64_t offset, size_t bytes, void *buffer);

/* Reads a range to its place, and returns that. */
void *gnn_spill_view(const struct gnn_spill *spill, uint64_t offset, size_t bytes, void *buffer,
		     struct gnn_error *err);

#endif
