#include "kernels/cpu/dense/tile.h"

#include "lib/types.h"

void gnn_lookahead_add(struct gnn_lookahead *ahead, const struct gnn_matrix *matrix, uint64_t first,
		       uint64_t end)
{
	const size_t row_lines = gnn_divide_up(matrix->columns, LINE_FLOATS);
	size_t count = ahead->count;

	end = matrix->data ? GNN_MIN(end, matrix->rows) : 0;
	for (uint64_t r = first; r < end && count + row_lines <= LOOKAHEAD_LINES; r++) {
		const float *row = gnn_matrix_row(matrix, (uint32_t)r);

		for (size_t line = 0; line < row_lines; line++)
			ahead->lines[count++] = row + line * LINE_FLOATS;
	}
	ahead->count = count;
}

/* Into the second level, as the first is full of operands. */
GNN_FORCE_INLINE void look_ahead(struct gnn_lookahead *ahead, size_t lines)
{
	size_t end = GNN_MIN(ahead->done + lines, ahead->count);

	for (size_t line = ahead->done; line < end; line++)
		__builtin_prefetch(ahead->lines[line], 0, 2);
	ahead->done = end;
}

GNN_FORCE_INLINE void multiply_group(const struct gnn_tile *tile, const float *left,
				     const float *right, float *out, int vectors)
{
	const size_t row_step = tile->row_step;
	const size_t depth_step = tile->depth_step;
	const size_t sums_step = tile->sums_step;
	const float *right_end = right + tile->depth * PANEL;
	vec sums[GROUP_ROWS * PANEL_VECTORS] = { 0 };

	if (!tile->fresh) {
		GNN_UNROLL
		for (int s = 0; s < GROUP_ROWS * vectors; s++)
			sums[s] = vec_load(out + s / vectors * sums_step + s % vectors * GNN_LANES);
	}
#pragma GCC unroll 2
	for (; right < right_end; right += PANEL, left += depth_step) {
		GNN_UNROLL
		for (int s = 0; s < GROUP_ROWS * vectors; s++)
			sums[s] = vec_fma(vec_of(left[s / vectors * row_step]),
					  vec_load(right + s % vectors * GNN_LANES), sums[s]);
	}
	GNN_UNROLL
	for (int s = 0; s < GROUP_ROWS * vectors; s++)
		vec_store(out + s / vectors * sums_step + s % vectors * GNN_LANES, sums[s]);
}

GNN_FORCE_INLINE void multiply_panel(const struct gnn_tile *tile, size_t column, size_t lines,
				     int vectors)
{
	const float *right = tile->right + column / PANEL * tile->panel_step;

	for (size_t row = 0; row < tile->rows; row += GROUP_ROWS) {
		look_ahead(tile->ahead, lines);
		multiply_group(tile, tile->left + row * tile->row_step, right,
			       tile->sums + row * tile->sums_step + column, vectors);
	}
}

void gnn_tile_multiply(const struct gnn_tile *tile)
{
	size_t steps =
		gnn_divide_up(tile->rows, GROUP_ROWS) * gnn_divide_up(tile->vectors, PANEL_VECTORS);
	size_t lines = gnn_divide_up(tile->ahead_lines, steps);

	for (size_t first = 0; first < tile->vectors; first += PANEL_VECTORS) {
		size_t vectors = GNN_MIN(PANEL_VECTORS, tile->vectors - first);

		/* Unrolled, so that each count gets its own code. */
		GNN_UNROLL
		for (size_t count = 1; count <= PANEL_VECTORS; count++)
			if (vectors == count)
				multiply_panel(tile, first * GNN_LANES, lines, (int)count);
	}
}

/* One row's sums are in registers, and these columns of `right` stay in the first-level cache. */
GNN_FORCE_INLINE void multiply_masked_strip(const struct gnn_tile *tile, const uint64_t *masks,
					    size_t column, size_t lines, int vectors)
{
	const float *right = tile->right + column / PANEL * tile->panel_step;
	const size_t panel_step = tile->panel_step;
	const size_t depth_step = tile->depth_step;

	for (size_t row = 0; row < tile->rows; row++) {
		const float *left = tile->left + row * tile->row_step;
		float *out = tile->sums + row * tile->sums_step + column;
		vec sums[MASKED_VECTORS] = { 0 };

		look_ahead(tile->ahead, lines);
		if (!tile->fresh) {
			GNN_UNROLL
			for (int v = 0; v < vectors; v++)
				sums[v] = vec_load(out + v * GNN_LANES);
		}
		for (uint64_t mask = masks[row]; mask; mask &= mask - 1) {
			size_t depth = (size_t)__builtin_ctzll(mask);
			const float *terms = right + depth * PANEL;
			vec factor = vec_of(left[depth * depth_step]);

			GNN_UNROLL
			for (int v = 0; v < vectors; v++) {
				size_t offset = gnn_panel_offset(panel_step, 0, v * GNN_LANES);

				sums[v] = vec_fma(factor, vec_load(terms + offset), sums[v]);
			}
		}
		GNN_UNROLL
		for (int v = 0; v < vectors; v++)
			vec_store(out + v * GNN_LANES, sums[v]);
	}
}

void gnn_tile_multiply_masked(const struct gnn_tile *tile, const uint64_t *masks)
{
	size_t steps = tile->rows * gnn_divide_up(tile->vectors, MASKED_VECTORS);
	size_t lines = gnn_divide_up(tile->ahead_lines, steps);

	for (size_t first = 0; first < tile->vectors; first += MASKED_VECTORS) {
		size_t vectors = GNN_MIN(MASKED_VECTORS, tile->vectors - first);

		GNN_UNROLL
		for (size_t count = 1; count <= MASKED_VECTORS; count++)
			if (vectors == count)
				multiply_masked_strip(tile, masks, first * GNN_LANES, lines,
						      (int)count);
	}
}
