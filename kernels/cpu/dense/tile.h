/*
 * The arithmetic of both dense products: sums += left · right, on operands that are in cache.
 * Every sum takes its terms one at a time in order of depth, so it has the same bits wherever it
 * lies in a tile, and whether or not the terms that are zero are skipped.
 */
#ifndef GNN_KERNELS_CPU_DENSE_TILE_H
#define GNN_KERNELS_CPU_DENSE_TILE_H

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector.h"

#define gnn_tile_multiply GNN_ISA(gnn_tile_multiply)
#define gnn_tile_multiply_masked GNN_ISA(gnn_tile_multiply_masked)
#define gnn_lookahead_add GNN_ISA(gnn_lookahead_add)

/* A group of rows by a panel of columns fills the registers. */
#define GROUP_ROWS 6
#define PANEL_VECTORS (GNN_LANES == 16 ? 4 : 2)
#define PANEL ((size_t)PANEL_VECTORS * GNN_LANES)

/* Zeros are skipped this many depths at a time, when enough columns share the cost. */
#define MASK_DEPTH 64
#define MASKED_VECTORS 8
#define LINE_FLOATS 16
#define LOOKAHEAD_LINES 4096

/* Memory that will be needed next, which is prefetched little by little under the arithmetic. */
struct gnn_lookahead {
	size_t count;
	size_t done;
	const float *lines[LOOKAHEAD_LINES];
};

/* Adds those rows from `first` to `end` that the matrix has. */
void gnn_lookahead_add(struct gnn_lookahead *ahead, const struct gnn_matrix *matrix, uint64_t first,
		       uint64_t end);

struct gnn_tile {
	size_t rows; /* `left` and `sums` have room for whole groups */
	size_t depth;
	size_t vectors; /* in a row of `right` and of `sums` */

	const float *left;
	size_t row_step;
	size_t depth_step;

	const float *right; /* in panels, each `panel_step` after the last; see gnn_panel_offset */
	size_t panel_step;

	float *sums;
	size_t sums_step;
	bool fresh; /* the sums start from zero */

	struct gnn_lookahead *ahead;
	size_t ahead_lines; /* how many of them this tile is to prefetch */
};

static inline size_t gnn_panel_offset(size_t panel_step, size_t depth, size_t column)
{
	return column / PANEL * panel_step + depth * PANEL + column % PANEL;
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

/* Skipping costs about twice as much a term, and more in a narrow tile. */
static inline bool gnn_worth_masking(size_t vectors, size_t nonzeros, size_t count)
{
	size_t charged = (vectors + MASKED_VECTORS - 1) / MASKED_VECTORS * MASKED_VECTORS;

	return 2 * nonzeros * charged < count * vectors;
}

void gnn_tile_multiply(const struct gnn_tile *tile);

/* Takes only the depths whose bits are set in each row's mask. */
void gnn_tile_multiply_masked(const struct gnn_tile *tile, const uint64_t *masks);

#endif
