/* Sets of small numbers, as arrays of words. */
#ifndef GNN_LIB_BITSET_H
#define GNN_LIB_BITSET_H

#include "lib/memory.h"
#include "lib/types.h"

static inline uint64_t gnn_bitset_bytes(uint64_t bound)
{
	return (bound / 64 + 1) * sizeof(uint64_t);
}

static inline uint64_t *gnn_bitset_new(uint64_t bound, struct gnn_error *err)
{
	return gnn_alloc(gnn_bitset_bytes(bound), 1, err);
}

static inline void gnn_bitset_add(uint64_t *set, uint64_t member)
{
	set[member / 64] |= (uint64_t)1 << (member % 64);
}

static inline void gnn_bitset_remove(uint64_t *set, uint64_t member)
{
	set[member / 64] &= ~((uint64_t)1 << (member % 64));
}

static inline bool gnn_bitset_has(const uint64_t *set, uint64_t member)
{
	return (set[member / 64] >> (member % 64)) & 1;
}

/* The least member in [from, bound), or `bound`. */
static inline uint32_t gnn_bitset_next(const uint64_t *set, uint32_t from, uint32_t bound)
{
	for (uint64_t at = from; at < bound; at = (at | 63) + 1) {
		uint64_t rest = set[at / 64] >> (at % 64);

		if (rest)
			return (uint32_t)GNN_MIN(at + (unsigned)__builtin_ctzll(rest), bound);
	}
	return bound;
}

#endif
