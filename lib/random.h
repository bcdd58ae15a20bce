/*
 * Counter-based random numbers: each is a function of a key and a counter, so none depends on
 * the order of the work or on who does it. The CUDA kernels include this file too.
 */
#ifndef GNN_LIB_RANDOM_H
#define GNN_LIB_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GNN_INLINE static inline __host__ __device__
#else
#define GNN_INLINE static inline
#endif

/* The first counter under a seed, which keeps its uses apart. Stored results fix these values. */
enum gnn_random_use {
	GNN_RANDOM_SPLIT = 1,
	GNN_RANDOM_GENERATE,
	GNN_RANDOM_SHUFFLE,
	GNN_RANDOM_SAMPLE,
	GNN_RANDOM_WEIGHTS,
	GNN_RANDOM_DROPOUT,
	GNN_RANDOM_FEATURES,
	GNN_RANDOM_LABELS,
};

/* SplitMix64's finaliser. */
GNN_INLINE uint64_t gnn_mix64(uint64_t x)
{
	x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
	x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
	return x ^ (x >> 31);
}

/* Wellons's lowbias32, which vectorises where 64-bit products do not. */
GNN_INLINE uint32_t gnn_mix32(uint32_t x)
{
	x = (x ^ (x >> 16)) * 0x7feb352dU;
	x = (x ^ (x >> 15)) * 0x846ca68bU;
	return x ^ (x >> 16);
}

/* 64 random bits, which also serve as the key of a further sequence. */
GNN_INLINE uint64_t gnn_random(uint64_t key, uint64_t counter)
{
	return gnn_mix64(key + (counter + 1) * 0x9e3779b97f4a7c15U);
}

GNN_INLINE uint64_t gnn_random_key(uint64_t seed, enum gnn_random_use use)
{
	return gnn_random(gnn_mix64(seed), use);
}

/* Uniform in [0, bound), from all 64 bits, so the bias is below 2^-32. */
GNN_INLINE uint32_t gnn_random_below(uint64_t bits, uint32_t bound)
{
	uint64_t low = (bits & 0xffffffffU) * bound;

	return (uint32_t)(((bits >> 32) * bound + (low >> 32)) >> 32);
}

/* Uniform in [0, 1). */
GNN_INLINE double gnn_random_unit(uint64_t bits)
{
	return (double)(bits >> 11) / 9007199254740992.0;
}

/* Dropout keeps a value by its node's row key and its column. */
#define GNN_DROPOUT_STRIDE 0x9e3779b9U

GNN_INLINE uint32_t gnn_dropout_threshold(float rate)
{
	return (uint32_t)((double)rate * 4294967296.0);
}

GNN_INLINE uint32_t gnn_dropout_row_key(uint64_t key, uint32_t node)
{
	return (uint32_t)gnn_random(key, node);
}

GNN_INLINE bool gnn_dropout_keeps(uint32_t row_key, uint32_t column, uint32_t threshold)
{
	return gnn_mix32(row_key + column * GNN_DROPOUT_STRIDE) >= threshold;
}

#endif
