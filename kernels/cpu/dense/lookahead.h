/*
 * A list of the memory that the next tile needs. The multiplication prefetches it a piece at a
 * time, since a burst would stall it, and so hides the time that memory takes.
 */
#ifndef GNN_KERNELS_CPU_DENSE_LOOKAHEAD_H
#define GNN_KERNELS_CPU_DENSE_LOOKAHEAD_H

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector.h"
#include "lib/types.h"

#define PIECE_FLOATS ((size_t)2 * LINE_FLOATS)
#define MOST_PIECES 2048

struct gnn_lookahead {
	size_t count;
	const float *pieces[MOST_PIECES];
};

static inline void gnn_lookahead_add_floats(struct gnn_lookahead *ahead, const float *floats,
					    size_t count)
{
	size_t pieces = GNN_MIN(gnn_divide_up(count, PIECE_FLOATS), MOST_PIECES - ahead->count);

	for (size_t piece = 0; piece < pieces; piece++)
		ahead->pieces[ahead->count + piece] = floats + piece * PIECE_FLOATS;
	ahead->count += pieces;
}

/* Adds those rows from `first` to `end` that the matrix has. */
static inline void gnn_lookahead_add(struct gnn_lookahead *ahead, const struct gnn_matrix *matrix,
				     uint64_t first, uint64_t end)
{
	end = matrix->data ? GNN_MIN(end, matrix->rows) : 0;
	if (first < end && !matrix->index && matrix->stride == matrix->columns) {
		gnn_lookahead_add_floats(ahead, gnn_matrix_row(matrix, (uint32_t)first),
					 (end - first) * matrix->columns);
		return;
	}
	for (uint64_t row = first; row < end; row++)
		gnn_lookahead_add_floats(ahead, gnn_matrix_row(matrix, (uint32_t)row),
					 matrix->columns);
}

/* Into the second level, as the first is full of operands. */
GNN_FORCE_INLINE void gnn_prefetch_piece(const float *piece)
{
	__builtin_prefetch(piece, 0, 2);
	__builtin_prefetch(piece + LINE_FLOATS, 0, 2);
}

#endif
