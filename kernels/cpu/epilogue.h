/* The end of every kernel's rows, and dropout a vector at a time. */
#ifndef GNN_KERNELS_CPU_EPILOGUE_H
#define GNN_KERNELS_CPU_EPILOGUE_H

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector.h"
#include "lib/random.h"

#define gnn_finish_rows GNN_ISA(gnn_finish_rows)

/*
 * out[first + r] = epilogue(sums[r]) for each row of `sums`, which is as wide as `out`. `sums`
 * may be those very rows of `out`, unless the addend is too. A call for a few rows at once
 * is cheaper than a call for each.
 */
void gnn_finish_rows(const struct gnn_epilogue *epilogue, const struct gnn_matrix *sums,
		     const struct gnn_matrix *out, uint32_t first);

/* Whether whole vectors of sums can be stored straight into `out`, with nothing left to do. */
static inline bool gnn_needs_no_finish(const struct gnn_epilogue *epilogue,
				       const struct gnn_matrix *out)
{
	return !epilogue->addend.data && !epilogue->bias && epilogue->activation == GNN_IDENTITY &&
	       epilogue->dropout.rate == 0 && !out->index && out->columns % GNN_LANES == 0;
}

static inline uint32_t gnn_dropout_key_of(const struct gnn_dropout *dropout, uint32_t row)
{
	return gnn_dropout_row_key(dropout->key, dropout->nodes ? dropout->nodes[row] : row);
}

/* gnn_dropout_keeps, in each lane. */
GNN_FORCE_INLINE vec_mask vec_dropout_keeps(vec_bits row_keys, vec_bits columns, uint32_t threshold)
{
	vec_bits x = row_keys + columns * GNN_DROPOUT_STRIDE;

	x = (x ^ (x >> 16)) * 0x7feb352dU;
	x = (x ^ (x >> 15)) * 0x846ca68bU;
	return (x ^ (x >> 16)) >= threshold;
}

#endif
