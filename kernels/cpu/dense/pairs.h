/*
 * bfloat16 operands, for AVX512-BF16's product of pairs. Pairing rounds a block's two halves and
 * lays the second over the first, so that each float's place holds depths k and k + HALF_DEPTH.
 */
#ifndef GNN_KERNELS_CPU_DENSE_PAIRS_H
#define GNN_KERNELS_CPU_DENSE_PAIRS_H

#include "kernels/cpu/dense/tile.h"
#include "lib/types.h"

#ifdef GNN_AVX512
#define HAS_PAIRS true

GNN_FORCE_INLINE vec vec_pair(vec low, vec high)
{
	vec_bits lows = (vec_bits)_mm512_cvtepu16_epi32((__m256i)_mm512_cvtneps_pbh(low));
	vec_bits highs = (vec_bits)_mm512_cvtepu16_epi32((__m256i)_mm512_cvtneps_pbh(high));

	return (vec)(lows | highs << 16);
}

GNN_FORCE_INLINE vec vec_fma_pairs(vec a, vec b, vec c)
{
	return _mm512_dpbf16_ps(c, (__m512bh)a, (__m512bh)b);
}
#else
/* Nothing asks for pairs here; these only let the callers compile. */
#define HAS_PAIRS false
#define vec_pair(low, high) ((low) + (high))
#define vec_fma_pairs vec_fma
#endif

/* One vector's columns of a block, whose depths are `step` apart. */
static inline void gnn_pair_depths(float *to, const float *from, size_t step, size_t depth)
{
	for (size_t k = 0; k < GNN_MIN(depth, HALF_DEPTH); k++) {
		size_t other = k + HALF_DEPTH;
		vec high = other < depth ? vec_load(from + other * step) : vec_of(0);

		vec_store(to + k * step, vec_pair(vec_load(from + k * step), high));
	}
}

/* Consecutive depths of any number of blocks, in place, with room for whole vectors. */
static inline void gnn_pair_row(float *row, size_t depth)
{
	for (size_t k = 0; k < depth; k += GNN_LANES) {
		size_t other = k + HALF_DEPTH;

		if (k % BLOCK_DEPTH >= HALF_DEPTH)
			continue;

		vec high = other < depth ? vec_load_part(row + other, depth - other) : vec_of(0);

		vec_store(row + k, vec_pair(vec_load(row + k), high));
	}
}

#endif
