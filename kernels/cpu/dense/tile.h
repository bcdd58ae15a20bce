/*
 * The arithmetic of both dense products: sums += left · right, on operands that are in cache.
 * Every sum takes its terms one at a time in order of depth, so it has the same bits wherever it
 * lies in a tile, and whether or not the terms that are zero are skipped.
 */
#ifndef GNN_KERNELS_CPU_DENSE_TILE_H
#define GNN_KERNELS_CPU_DENSE_TILE_H

#include <stdbool.h>

#include "kernels/cpu/vector.h"

#define gnn_tile_multiply GNN_ISA(gnn_tile_multiply)
#define gnn_tile_multiply_masked GNN_ISA(gnn_tile_multiply_masked)

/* A group of rows by a panel of columns fills the registers. */
#define GROUP_ROWS 6
#define PANEL_VECTORS (GNN_LANES == 16 ? 4 : 2)
#define PANEL ((size_t)PANEL_VECTORS * GNN_LANES)

/* A block has a depth for each bit of a mask. */
#define BLOCK_DEPTH 64
#define HALF_DEPTH (BLOCK_DEPTH / 2)
#define PANEL_STEP (BLOCK_DEPTH * PANEL + LINE_FLOATS) /* panels start in different cache sets */
#define MASKED_VECTORS 8

struct gnn_tile {
	size_t rows; /* `left` and `sums` have room for whole groups */
	size_t depth;
	size_t vectors; /* in a row of `right` and of `sums` */

	float *left;
	size_t row_step;
	size_t depth_step;

	/* In blocks of panels. Only gnn_tile_multiply takes other steps than those named. */
	float *right;
	size_t right_step; /* PANEL */
	size_t panel_step; /* PANEL_STEP */
	size_t block_step;
	bool paired; /* both operands are; see pairs.h */

	float *sums;
	size_t sums_step;
	bool fresh; /* the sums start from zero */

	const float *const *ahead; /* pieces to prefetch meanwhile; see lookahead.h */
	size_t ahead_count;
};

/* A block holds one panel after another. */
static inline size_t gnn_block_offset(size_t depth, size_t column)
{
	return column / PANEL * PANEL_STEP + depth * PANEL + column % PANEL;
}

/* Room for `floats` in an odd number of cache lines, so that rows do not evict each other. */
static inline size_t gnn_odd_lines(size_t floats)
{
	return ((floats + LINE_FLOATS - 1) / LINE_FLOATS | 1) * LINE_FLOATS;
}

/* Writes whole vectors, ending in zeros. */
GNN_FORCE_INLINE void gnn_row_copy(float *to, const float *from, size_t count)
{
	size_t at = 0;

	for (; at + GNN_LANES <= count; at += GNN_LANES)
		vec_store(to + at, vec_load(from + at));
	if (at < count)
		vec_store(to + at, vec_load_part(from + at, count % GNN_LANES));
}

/* In cycles, a masked strip takes some 30 a row and 6 a term; two multiplications take one. */
static inline bool gnn_worth_masking(const struct gnn_tile *tile, size_t nonzeros)
{
	size_t strips = (tile->vectors + MASKED_VECTORS - 1) / MASKED_VECTORS;

	return strips * (30 * tile->rows + 6 * nonzeros) <
	       tile->rows * tile->depth * tile->vectors / 2;
}

void gnn_tile_multiply(const struct gnn_tile *given);

/* Takes one block, and only the depths whose bits are set in each row's mask. */
void gnn_tile_multiply_masked(const struct gnn_tile *given, const uint64_t *masks);

#endif
