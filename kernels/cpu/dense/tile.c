#include "kernels/cpu/dense/tile.h"

#include "kernels/cpu/dense/lookahead.h"
#include "kernels/cpu/dense/pairs.h"

#define DEPTHS_A_PIECE 4 /* prefetching any faster would outrun memory */

/* The pieces that one group or row is to prefetch. */
struct share {
	const float *const *next;
	const float *const *end;
};

/* Constant in each compiled copy. */
struct variant {
	int vectors;
	bool paired;
};

struct cursor {
	const float *left;
	const float *right;
	size_t row_step;
	size_t depth_step;
	size_t right_step;
};

GNN_FORCE_INLINE struct share take_share(struct share *rest, size_t count)
{
	struct share share = { rest->next, rest->next };

	share.end += GNN_MIN(count, (size_t)(rest->end - rest->next));
	rest->next = share.end;
	return share;
}

GNN_FORCE_INLINE void add_depth(struct variant variant, struct cursor *at, vec *sums)
{
	GNN_UNROLL
	for (int s = 0; s < GROUP_ROWS * variant.vectors; s++) {
		vec factor = vec_of(at->left[s / variant.vectors * at->row_step]);
		vec terms = vec_load(at->right + s % variant.vectors * GNN_LANES);

		sums[s] = variant.paired ? vec_fma_pairs(factor, terms, sums[s])
					 : vec_fma(factor, terms, sums[s]);
	}
	at->left += at->depth_step;
	at->right += at->right_step;
}

GNN_FORCE_INLINE void add_block(struct variant variant, struct cursor at, size_t depth,
				struct share *share, vec *sums)
{
	for (; depth >= DEPTHS_A_PIECE; depth -= DEPTHS_A_PIECE) {
		if (share->next < share->end)
			gnn_prefetch_piece(*share->next++);
			/* Unrolled further, gcc runs out of registers. */
#pragma GCC unroll 2
		for (int k = 0; k < DEPTHS_A_PIECE; k++)
			add_depth(variant, &at, sums);
	}
#pragma GCC unroll 1
	for (; depth > 0; depth--)
		add_depth(variant, &at, sums);
}

GNN_FORCE_INLINE void multiply_group(struct variant variant, const struct gnn_tile *tile,
				     size_t row, size_t column, struct share share)
{
	const int vectors = variant.vectors;
	const size_t step = tile->sums_step;
	float *out = tile->sums + row * step + column;
	struct cursor at = { tile->left + row * tile->row_step,
			     tile->right + column / PANEL * tile->panel_step, tile->row_step,
			     tile->depth_step, tile->right_step };
	vec sums[GROUP_ROWS * PANEL_VECTORS] = { 0 };

	if (!tile->fresh) {
		GNN_UNROLL
		for (int s = 0; s < GROUP_ROWS * vectors; s++)
			sums[s] = vec_load(out + s / vectors * step + s % vectors * GNN_LANES);
	}
	for (size_t done = 0; done < tile->depth; done += BLOCK_DEPTH) {
		size_t most = variant.paired ? HALF_DEPTH : BLOCK_DEPTH;

		add_block(variant, at, GNN_MIN(most, tile->depth - done), &share, sums);
		at.left += BLOCK_DEPTH * at.depth_step;
		at.right += tile->block_step;
	}
	GNN_UNROLL
	for (int s = 0; s < GROUP_ROWS * vectors; s++)
		vec_store(out + s / vectors * step + s % vectors * GNN_LANES, sums[s]);
	while (share.next < share.end)
		gnn_prefetch_piece(*share.next++);
}

GNN_FORCE_INLINE void multiply_panel(struct variant variant, const struct gnn_tile *tile,
				     size_t column, struct share share)
{
	size_t each = gnn_divide_up((size_t)(share.end - share.next),
				    gnn_divide_up(tile->rows, GROUP_ROWS));

	for (size_t row = 0; row < tile->rows; row += GROUP_ROWS)
		multiply_group(variant, tile, row, column, take_share(&share, each));
}

void gnn_tile_multiply(const struct gnn_tile *given)
{
	const struct gnn_tile tile = *given;
	struct share rest = { tile.ahead, tile.ahead + tile.ahead_count };
	size_t each = gnn_divide_up(tile.ahead_count, tile.vectors);

	for (size_t first = 0; first < tile.vectors; first += PANEL_VECTORS) {
		int vectors = (int)GNN_MIN(PANEL_VECTORS, tile.vectors - first);
		struct share share = take_share(&rest, each * vectors);

		/* Unrolled, so that each count gets its own code. */
		GNN_UNROLL
		for (int count = 1; count <= PANEL_VECTORS; count++) {
			if (vectors == count && HAS_PAIRS && tile.paired)
				multiply_panel((struct variant){ count, true }, &tile,
					       first * GNN_LANES, share);
			else if (vectors == count)
				multiply_panel((struct variant){ count, false }, &tile,
					       first * GNN_LANES, share);
		}
	}
}

GNN_FORCE_INLINE void add_masked(int vectors, struct cursor at, uint64_t mask, vec *sums)
{
	for (; mask; mask &= mask - 1) {
		size_t depth = (unsigned)__builtin_ctzll(mask);
		const float *terms = at.right + depth * PANEL;
		vec factor = vec_of(at.left[depth * at.depth_step]);

		/* Keeps the loads on one base register; indexed ones cost twice as much on Intel's.
		 */
		__asm__("" : "+r"(terms));
		GNN_UNROLL
		for (int v = 0; v < vectors; v++)
			sums[v] = vec_fma(factor,
					  vec_load(terms + gnn_block_offset(0, v * GNN_LANES)),
					  sums[v]);
	}
}

/* One row's sums are in registers, and the strip of `right` stays in the first-level cache. */
GNN_FORCE_INLINE void multiply_strip(int vectors, const struct gnn_tile *tile,
				     const uint64_t *masks, size_t column, struct share share)
{
	struct cursor at = { tile->left, tile->right + gnn_block_offset(0, column),
			     .depth_step = tile->depth_step };
	size_t each = gnn_divide_up((size_t)(share.end - share.next), tile->rows);
	float *out = tile->sums + column;

	for (size_t row = 0; row < tile->rows; row++) {
		vec sums[MASKED_VECTORS] = { 0 };

		if (!tile->fresh) {
			GNN_UNROLL
			for (int v = 0; v < vectors; v++)
				sums[v] = vec_load(out + v * GNN_LANES);
		}
		for (size_t piece = 0; piece < each && share.next < share.end; piece++)
			gnn_prefetch_piece(*share.next++);
		add_masked(vectors, at, masks[row], sums);
		GNN_UNROLL
		for (int v = 0; v < vectors; v++)
			vec_store(out + v * GNN_LANES, sums[v]);
		at.left += tile->row_step;
		out += tile->sums_step;
	}
}

void gnn_tile_multiply_masked(const struct gnn_tile *given, const uint64_t *masks)
{
	const struct gnn_tile tile = *given;
	struct share rest = { tile.ahead, tile.ahead + tile.ahead_count };
	size_t each = gnn_divide_up(tile.ahead_count, gnn_divide_up(tile.vectors, MASKED_VECTORS));

	for (size_t first = 0; first < tile.vectors; first += MASKED_VECTORS) {
		int vectors = (int)GNN_MIN(MASKED_VECTORS, tile.vectors - first);
		struct share share = take_share(&rest, each);

		GNN_UNROLL
		for (int count = 1; count <= MASKED_VECTORS; count++)
			if (vectors == count)
				multiply_strip(count, &tile, masks, first * GNN_LANES, share);
	}
}
