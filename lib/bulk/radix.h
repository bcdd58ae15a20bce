/* Stable radix sorting in memory, of records that begin with a uint64_t key. */
#ifndef GNN_LIB_BULK_RADIX_H
#define GNN_LIB_BULK_RADIX_H

#include <stddef.h>
#include <stdint.h>

struct gnn_records {
	void *data;
	size_t count;
	size_t size; /* a multiple of 8 */
};

/* The bits of a key from `shift` up. */
struct gnn_digit {
	unsigned shift;
	unsigned bits;
};

/* The bits needed for every number below `count`. */
static inline unsigned gnn_bits_below(uint64_t count)
{
	return count < 2 ? 0 : 64 - (unsigned)__builtin_clzll(count - 1);
}

/* Adds to the count of each digit. */
void gnn_radix_count(struct gnn_records records, struct gnn_digit digit, uint64_t *counts);

/* Turns counts into the place where each digit starts. */
void gnn_radix_starts(struct gnn_digit digit, uint64_t *counts);

/* Copies each record to its digit's place in `out`, and advances that place. */
void gnn_radix_scatter(struct gnn_records records, struct gnn_digit digit, uint64_t *places,
		       void *out);

/* Sorts by the low `key_bits`. Returns where the result lies: in place, or in `spare`. */
void *gnn_radix_sort(struct gnn_records records, unsigned key_bits, void *spare);

#endif
