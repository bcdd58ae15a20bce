/* The two loops of the layers' kernels: one makes rows, and the other sums over them. */
#ifndef GNN_KERNELS_CPU_LAYERS_LOOPS_H
#define GNN_KERNELS_CPU_LAYERS_LOOPS_H

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector.h"

#define gnn_make_rows GNN_ISA(gnn_make_rows)
#define gnn_sum_rows GNN_ISA(gnn_sum_rows)

typedef void gnn_row_task(const void *job, uint32_t row, float *sums, float *scratch);

struct gnn_row_loop {
	gnn_row_task *task;
	const void *job;
	uint64_t work; /* as in gnn_rows_loop */
	size_t scratch_floats;
};

/* Each task writes all of `sums`, which then passes through the epilogue to its row of `out`. */
void gnn_make_rows(struct gnn_backend *backend, const struct gnn_row_loop *loop,
		   const struct gnn_matrix *out, const struct gnn_epilogue *epilogue);

/*
 * Each task adds to `count` sums. Returns their totals, taken in an order that only `rows` decides,
 * in the shared scratch; or NULL if the back end has failed.
 */
float *gnn_sum_rows(struct gnn_backend *backend, const struct gnn_row_loop *loop, uint32_t rows,
		    size_t count);

/* A loop over a row's vectors. `left` counts the floats from `column` to the row's end. */
// NOLINTBEGIN(bugprone-macro-parentheses): the first two arguments are declared
#define GNN_EACH_VECTOR(column, left, width)                                                       \
	for (size_t left = (width), column = 0; column < (width);                                  \
	     column += GNN_LANES, left -= GNN_LANES)
// NOLINTEND(bugprone-macro-parentheses)

/* sums += value, in no more than `left` floats. */
GNN_FORCE_INLINE void vec_add_part(float *sums, vec value, size_t left)
{
	vec_store_part(sums, vec_load_part(sums, left) + value, left);
}

#endif
