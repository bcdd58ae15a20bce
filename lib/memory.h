/*
 * The memory budget. Resident size belongs to the process, so there is one budget, and all that
 * grows with the data is allocated here. Work that can spill sizes itself by
 * gnn_memory_available(); work that cannot fails with a message that says what it needed.
 * All of it is safe to call from any thread.
 */
#ifndef GNN_LIB_MEMORY_H
#define GNN_LIB_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#include "lib/error.h"

#define GNN_KIB ((uint64_t)1 << 10)
#define GNN_MIB ((uint64_t)1 << 20)
#define GNN_GIB ((uint64_t)1 << 30)

/* Sets the ceiling on peak RSS, less an allowance for code and stacks. There is none at first. */
void gnn_memory_set_limit(uint64_t bytes, unsigned thread_count);
uint64_t gnn_memory_limit(void);
uint64_t gnn_memory_available(void);

/* Fails, naming `purpose` and the --memory that would do, unless `bytes` more would fit. */
int gnn_memory_require(uint64_t bytes, const char *purpose, struct gnn_error *err);

/* Accounts for memory that a library allocates. */
int gnn_memory_charge(uint64_t bytes, struct gnn_error *err);
void gnn_memory_refund(uint64_t bytes);

/* Zeroed, aligned to 64 bytes, and checked for overflow. A count of 0 is valid. */
void *gnn_alloc(uint64_t count, size_t size, struct gnn_error *err);
void gnn_free(void *memory);
char *gnn_strdup(const char *text, struct gnn_error *err);
char *gnn_format(struct gnn_error *err, const char *format, ...) GNN_PRINTF(2);

/*
 * Makes the array whose address is `pointer` hold at least `count` items, keeping its contents
 * and zeroing the rest. The array starts as NULL, grows geometrically and never shrinks, so a
 * reused one stops allocating. On failure it is unchanged.
 */
int gnn_grow(void *pointer, uint64_t count, size_t size, struct gnn_error *err);
#define GNN_GROW(array, count, err) gnn_grow(&(array), count, sizeof(*(array)), err)

/* A size as --memory takes it, rounded up: "512M", "1.5G". */
struct gnn_size_text {
	char text[16];
};
struct gnn_size_text gnn_size_text(uint64_t bytes);

#endif
