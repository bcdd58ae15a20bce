/* What the sparse kernels share: loading indices, and turning a row's sum into its result. */
#ifndef GNN_KERNELS_CUDA_SPARSE_SUMS_CUH
#define GNN_KERNELS_CUDA_SPARSE_SUMS_CUH

#include "kernels/cuda/rows.cuh"
#include "kernels/cuda/sparse/sparse.h"

/* Left alone, ptxas saves registers by waiting for two gathered rows before it loads the next two.
 */
#define GNN_GATHER_KERNEL GNN_KERNEL __launch_bounds__(GNN_BLOCK, 8)

struct alignas(16) gnn_index_quad {
	uint32_t at[4];
};

GNN_DEVICE gnn_index_quad gnn_load_indices(const uint32_t *from)
{
	const gnn_index_quad &quad = *reinterpret_cast<const gnn_index_quad *>(from);

	return quad;
}

template <unsigned N>
GNN_DEVICE void gnn_finish_sum(const gnn_aggregate &job, uint32_t row, uint32_t column,
			       const gnn_cell<N> &sum)
{
	uint64_t count = job.mean ? job.sparse.offsets[row + 1] - job.sparse.offsets[row] : 0;
	gnn_cell<N> result = {};

	gnn_add_scaled(result, count ? 1.0F / (float)count : 1, sum);
	gnn_store(gnn_row(job.out, row) + column, gnn_finish(job.epilogue, row, column, result));
}

/*
 * A tile multiplies a source by zero for the rows that lack its edge, and 0 × Inf is NaN. So a sum
 * from tiles that is not finite is taken again, from its own entries alone.
 */
template <unsigned N>
GNN_DEVICE gnn_cell<N> gnn_unspoiled(const gnn_aggregate &job, uint32_t row, uint32_t column,
				     gnn_cell<N> sum)
{
	const gnn_sparse &sparse = job.sparse;
	bool finite = true;

	GNN_EACH(i, N)
		finite = finite && isfinite(sum.at[i]);
	if (finite)
		return sum;
	sum = {};
	GNN_NO_UNROLL
	for (uint64_t entry = sparse.offsets[row]; entry < sparse.offsets[row + 1]; entry++)
		gnn_add_scaled(sum, sparse.values ? sparse.values[entry] : 1,
			       gnn_load<N>(gnn_row(job.in, sparse.indices[entry]) + column));
	return sum;
}

#endif
