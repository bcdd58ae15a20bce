/* A bundle is a few scattered rows, which are read together to keep sums in registers. */
#ifndef GNN_KERNELS_CPU_LAYERS_BUNDLE_H
#define GNN_KERNELS_CPU_LAYERS_BUNDLE_H

#include "kernels/cpu/layers/loops.h"
#include "lib/types.h"

#define gnn_bundle_dots GNN_ISA(gnn_bundle_dots)
#define gnn_bundle_squares GNN_ISA(gnn_bundle_squares)
#define gnn_bundle_blend GNN_ISA(gnn_bundle_blend)

#define GNN_BUNDLE 64

struct gnn_bundle {
	const float *rows[GNN_BUNDLE];
	uint32_t count; /* at least 1 */
	uint32_t width;
};

/* Takes the rows of `matrix` that the entries from `first` name, as many before `end` as fit. */
static inline void gnn_bundle_gather(struct gnn_bundle *bundle, const struct gnn_matrix *matrix,
				     const uint32_t *indices, uint64_t first, uint64_t end)
{
	bundle->count = (uint32_t)GNN_MIN(end - first, GNN_BUNDLE);
	bundle->width = matrix->columns;
	for (uint32_t i = 0; i < bundle->count; i++)
		bundle->rows[i] = gnn_matrix_row(matrix, indices[first + i]);
}

/*
 * Asks for `count` columns of the first rows that the row after `row` will gather. GCC drops calls
 * to a function that only prefetches, so this and its like must be inlined.
 */
GNN_FORCE_INLINE void gnn_prefetch_next(const struct gnn_sparse *sparse, uint32_t row,
					const struct gnn_matrix *matrix, size_t column,
					size_t count)
{
	if (row + 1 >= sparse->rows)
		return;

	uint64_t first = sparse->offsets[row + 1];
	uint64_t end = GNN_MIN(sparse->offsets[row + 2], first + GNN_BUNDLE / 2);

	for (uint64_t entry = first; entry < end; entry++)
		gnn_row_prefetch(gnn_matrix_row(matrix, sparse->indices[entry]) + column, count);
}

/* dots[i] = row i · with, or with itself. `dots` has room for a whole bundle. */
void gnn_bundle_dots(const struct gnn_bundle *bundle, const float *with, float *dots);
void gnn_bundle_squares(const struct gnn_bundle *bundle, float *dots);

/* sums = keep * sums + the sum of factors[i] * row i. If `keep` is 0, `sums` is not read. */
void gnn_bundle_blend(const struct gnn_bundle *bundle, const float *factors, float keep,
		      float *sums);

#endif
