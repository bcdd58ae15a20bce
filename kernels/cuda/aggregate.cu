/*
 * CSR aggregation. A thread owns one cell of one row, so narrow rows share a warp, any width fills
 * its lanes, and no thread waits for another.
 *
 * A row is summed in segments of SEGMENT entries, counted from its start, so its bits do not depend
 * on its place. A hub's later segments are summed first, by threads of their own. They need no work
 * list: if all the entries are cut into windows of the same length, at most one later segment
 * starts in each window, and it belongs to the row that holds the window's first entry.
 */
#include "kernels/cuda/core.h"
#include "kernels/cuda/rows.cuh"

constexpr unsigned SEGMENT = 256;
constexpr unsigned IN_FLIGHT = 4; /* rows that a thread loads before it needs the first */

#define EACH_IN_FLIGHT(i) GNN_UNROLL for (unsigned i = 0; i < IN_FLIGHT; i++)

/*
 * Adds the next entries, of which `left` remain. Each kind of load is issued for all of them before
 * any is awaited. Those past the end repeat the first, which costs less than a branch.
 */
template <unsigned N>
GNN_DEVICE void add_entries(gnn_cell<N> &sum, const gnn_aggregate &job, uint64_t first,
			    unsigned left, size_t column)
{
	const gnn_sparse &sparse = job.sparse;
	uint32_t sources[IN_FLIGHT];
	float weights[IN_FLIGHT];
	gnn_cell<N> cells[IN_FLIGHT];

	EACH_IN_FLIGHT(i) {
		uint64_t entry = first + (i < left ? i : 0);

		sources[i] = sparse.indices[entry];
		weights[i] = sparse.values ? sparse.values[entry] : 1;
	}
	if (job.in.index)
		EACH_IN_FLIGHT(i)
			sources[i] = job.in.index[sources[i]];
	EACH_IN_FLIGHT(i)
		cells[i] = gnn_load<N>(job.in.data + sources[i] * job.in.stride + column);
	EACH_IN_FLIGHT(i)
		if (i < left)
			gnn_add_scaled(sum, weights[i], cells[i]);
}

/* The segment that starts at `first`, in a row that ends at `row_end`. */
template <unsigned N>
GNN_DEVICE gnn_cell<N> sum_segment(const gnn_aggregate &job, uint64_t first, uint64_t row_end,
				   size_t column)
{
	unsigned count = row_end - first < SEGMENT ? row_end - first : SEGMENT;
	gnn_cell<N> sum = {};

	for (unsigned done = 0; done < count; done += IN_FLIGHT)
		add_entries(sum, job, first + done, count - done, column);
	return sum;
}

GNN_DEVICE uint32_t row_holding(const gnn_sparse &sparse, uint64_t entry)
{
	uint32_t low = 0;
	uint32_t high = sparse.rows;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (sparse.offsets[middle] <= entry)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* Row w of `partials` gets the later segment that starts in window w, if there is one. */
template <unsigned N>
GNN_KERNEL void sum_later_segments(gnn_aggregate job, gnn_matrix partials)
{
	uint64_t window = gnn_thread_row();

	if (window >= partials.rows)
		return;
	uint64_t first = job.sparse.offsets[0] + window * SEGMENT;
	uint32_t row = row_holding(job.sparse, first);
	uint64_t begin = job.sparse.offsets[row];
	uint64_t end = job.sparse.offsets[row + 1];
	uint64_t start = begin + gnn_divide_up(first - begin, SEGMENT) * SEGMENT;

	if (start == begin || start >= end)
		return;
	GNN_EACH_COLUMN(column, partials.columns, N)
		gnn_store(gnn_row(partials, window) + column,
			  sum_segment<N>(job, start, end, column));
}

template <unsigned N>
GNN_KERNEL void sum_rows(gnn_aggregate job, gnn_matrix partials)
{
	uint64_t row = gnn_thread_row();

	if (row >= job.sparse.rows)
		return;
	uint64_t begin = job.sparse.offsets[row];
	uint64_t end = job.sparse.offsets[row + 1];
	float scale = job.mean && end > begin ? 1.0F / (float)(end - begin) : 1;

	GNN_EACH_COLUMN(column, job.out.columns, N) {
		gnn_cell<N> sum = sum_segment<N>(job, begin, end, column);
		gnn_cell<N> result = {};

		for (uint64_t start = begin + SEGMENT; start < end; start += SEGMENT) {
			uint64_t window = (start - job.sparse.offsets[0]) / SEGMENT;

			gnn_add_scaled(sum, 1, gnn_load<N>(gnn_row(partials, window) + column));
		}
		gnn_add_scaled(result, scale, sum);
		gnn_store(gnn_row(job.out, row) + column,
			  gnn_finish(job.epilogue, row, column, result));
	}
}

template <unsigned N>
static void aggregate(gnn_cuda *cuda, const gnn_aggregate &job)
{
	uint32_t columns = job.out.columns;
	gnn_matrix partials = {};

	if (job.sparse.entry_count > SEGMENT) {
		uint64_t windows = gnn_divide_up(job.sparse.entry_count, SEGMENT);
		void *memory = gnn_cuda_scratch(cuda, GNN_SCRATCH_PARTIALS,
						windows * columns * sizeof(float));

		partials = gnn_matrix_of(static_cast<float *>(memory), windows, columns);
		gnn_launch(cuda, sum_later_segments<N>, gnn_shape_cells(windows, columns / N), job,
			   partials);
	}
	gnn_launch(cuda, sum_rows<N>, gnn_shape_cells(job.sparse.rows, columns / N), job, partials);
}

void gnn_cuda_aggregate(gnn_backend *backend, const gnn_aggregate *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);

	if (cuda->sparse && job->sparse.entry_count > 0 && job->out.columns > 0)
		gnn_cuda_sparse_aggregate(cuda, job);
	else if (gnn_quads_fit(job->in) && gnn_quads_fit(job->out) && gnn_quads_fit(job->epilogue))
		aggregate<4>(cuda, *job);
	else
		aggregate<1>(cuda, *job);
}
