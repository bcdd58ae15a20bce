/*
 * SDDMM on CSR. A team of lanes takes a run of one row's entries. Nothing is summed across entries,
 * so without a work list the entries are simply cut into equal spans, wherever their rows begin.
 */
#include "kernels/cuda/search.cuh"
#include "kernels/cuda/sparse/sums.cuh"

constexpr unsigned SPAN = 64;
constexpr unsigned IN_FLIGHT = 4;
constexpr unsigned LINE_FLOATS = 32; /* a wider team would only add shuffles */

/* Those past `count` repeat the first. */
template <unsigned N>
GNN_DEVICE void multiply_entries(const gnn_sddmm &job, const float *left, uint64_t first,
				 uint64_t count)
{
	const float *rights[IN_FLIGHT];
	float sums[IN_FLIGHT] = {};

	GNN_EACH(i, IN_FLIGHT)
		rights[i] = gnn_row(job.right, job.sparse.indices[first + (i < count ? i : 0)]);
	for (size_t column = threadIdx.x * N; column < job.left.columns; column += blockDim.x * N) {
		gnn_cell<N> own = gnn_load<N>(left + column);
		gnn_cell<N> cells[IN_FLIGHT];

		GNN_EACH(i, IN_FLIGHT)
			cells[i] = gnn_load<N>(rights[i] + column);
		GNN_EACH(i, IN_FLIGHT) {
			GNN_EACH(k, N)
				sums[i] += own.at[k] * cells[i].at[k];
		}
	}
	for (unsigned step = blockDim.x / 2; step > 0; step /= 2)
		GNN_EACH(i, IN_FLIGHT)
			sums[i] += __shfl_xor_sync(gnn_lanes_mask(), sums[i], step);
	GNN_EACH(i, IN_FLIGHT)
		if (i < count && threadIdx.x == 0)
			job.out[first + i] = sums[i];
}

template <unsigned N>
GNN_DEVICE void multiply_run(const gnn_sddmm &job, uint32_t row, uint64_t first, uint64_t end)
{
	const float *left = gnn_row(job.left, row);

	for (uint64_t entry = first; entry < end; entry += IN_FLIGHT)
		multiply_entries<N>(job, left, entry, end - entry);
}

template <unsigned N>
GNN_GATHER_KERNEL void multiply_pieces(gnn_sddmm job, gnn_work_list list)
{
	if (gnn_thread_row() >= list.piece_count)
		return;
	gnn_piece piece = list.pieces[gnn_thread_row()];

	multiply_run<N>(job, piece.owner, piece.first, piece.first + piece.count);
}

template <unsigned N>
GNN_GATHER_KERNEL void multiply_spans(gnn_sddmm job)
{
	const uint64_t *offsets = job.sparse.offsets;
	uint64_t first = offsets[0] + gnn_thread_row() * SPAN;
	uint64_t last = offsets[job.sparse.rows];
	uint64_t end = first + SPAN < last ? first + SPAN : last;

	for (uint32_t row = gnn_row_of_entry(offsets, job.sparse.rows, first); first < end; row++) {
		uint64_t stop = offsets[row + 1] < end ? offsets[row + 1] : end;

		multiply_run<N>(job, row, first, stop);
		first = stop;
	}
}

template <unsigned N>
static void multiply(gnn_cuda *cuda, const gnn_sddmm &job)
{
	uint32_t width = job.left.columns;
	unsigned lanes = gnn_lanes_for((width < LINE_FLOATS ? width : LINE_FLOATS) / N);

	if (const gnn_sparse_plan *plan = gnn_plan_of(&job.sparse))
		gnn_launch(cuda, multiply_pieces<N>, gnn_shape_rows(plan->rows.piece_count, lanes),
			   job, plan->rows);
	else
		gnn_launch(cuda, multiply_spans<N>,
			   gnn_shape_rows(gnn_divide_up(job.sparse.entry_count, SPAN), lanes), job);
}

void gnn_cuda_csr_sddmm(gnn_cuda *cuda, const gnn_sddmm *job)
{
	if (gnn_all_quads(job->left, job->right))
		multiply<4>(cuda, *job);
	else
		multiply<1>(cuda, *job);
}
