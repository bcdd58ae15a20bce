/*
 * CSR aggregation. A thread owns one cell of one piece of a row, so narrow rows share a warp, any
 * width fills its lanes, and no thread waits for another. A long row is cut into parts, whose sums
 * are then added in order.
 *
 * A matrix with a plan has a work list, after RoDe (Pang et al., 2024): a long row's parts are
 * equal and start first, and the rows that share a warp have like lengths.
 *
 * A sampled block is used too briefly to repay a list. Its rows are cut every SEGMENT entries from
 * their starts, and the later segments are found by position: if all the entries are cut into
 * windows of the same length, at most one later segment starts in each window, and it belongs to
 * the row that holds the window's first entry.
 */
#include "kernels/cuda/search.cuh"
#include "kernels/cuda/sparse/sums.cuh"

constexpr unsigned SEGMENT = 256;
constexpr unsigned IN_FLIGHT = 4;       /* rows that a thread loads before it needs the first */
constexpr unsigned VECTOR_ENTRIES = 16; /* from here on, aligning the entries repays its round */

struct entries {
	gnn_index_quad sources;
	gnn_cell<IN_FLIGHT> weights;
};

/* Those past `count` repeat the first, which costs less than a branch. */
GNN_DEVICE entries read_entries(const gnn_sparse &sparse, uint64_t first, unsigned count)
{
	entries read;

	GNN_EACH(i, IN_FLIGHT) {
		uint64_t entry = first + (i < count ? i : 0);

		read.sources.at[i] = sparse.indices[entry];
		read.weights.at[i] = sparse.values ? sparse.values[entry] : 1;
	}
	return read;
}

GNN_DEVICE entries read_aligned_entries(const gnn_sparse &sparse, uint64_t first)
{
	entries read = { gnn_load_indices(sparse.indices + first), { { 1, 1, 1, 1 } } };

	if (sparse.values)
		read.weights = gnn_load<IN_FLIGHT>(sparse.values + first);
	return read;
}

/* Each kind of load is issued for all the entries before any is awaited. */
template <unsigned N>
GNN_DEVICE void add_entries(gnn_cell<N> &sum, const gnn_matrix &in, entries read, unsigned count,
			    size_t column)
{
	gnn_cell<N> cells[IN_FLIGHT];

	if (in.index)
		GNN_EACH(i, IN_FLIGHT)
			read.sources.at[i] = in.index[read.sources.at[i]];
	GNN_EACH(i, IN_FLIGHT)
		cells[i] = gnn_load<N>(in.data + read.sources.at[i] * in.stride + column);
	GNN_EACH(i, IN_FLIGHT)
		if (i < count)
			gnn_add_scaled(sum, read.weights.at[i], cells[i]);
}

GNN_DEVICE bool has_aligned_entries(const gnn_sparse &sparse)
{
	uintptr_t addresses = reinterpret_cast<uintptr_t>(sparse.indices) |
			      reinterpret_cast<uintptr_t>(sparse.values);

	return addresses % sizeof(gnn_index_quad) == 0;
}

/*
 * Adds entries by 128-bit loads, each issued a round before it is needed, until fewer than four are
 * left. Returns how many it added. The last round loads its own again, since ptxas would move a
 * load under a branch to the round's end.
 */
template <unsigned N>
GNN_DEVICE unsigned add_long_run(gnn_cell<N> &sum, const gnn_aggregate &job, uint64_t first,
				 unsigned count, size_t column)
{
	unsigned done = -first % IN_FLIGHT;
	unsigned last = done + (count - done) / IN_FLIGHT * IN_FLIGHT - IN_FLIGHT;
	entries next = read_aligned_entries(job.sparse, first + done);

	if (done > 0)
		add_entries(sum, job.in, read_entries(job.sparse, first, done), done, column);
	GNN_NO_UNROLL
	while (done <= last) {
		entries now = next;

		done += IN_FLIGHT;
		next = read_aligned_entries(job.sparse, first + (done < last ? done : last));
		add_entries(sum, job.in, now, IN_FLIGHT, column);
	}
	return done;
}

/* The entries are added in their order, however they are loaded. */
template <unsigned N>
GNN_DEVICE gnn_cell<N> sum_entries(const gnn_aggregate &job, uint64_t first, unsigned count,
				   size_t column)
{
	gnn_cell<N> sum = {};
	unsigned done = 0;

	if (count >= VECTOR_ENTRIES && has_aligned_entries(job.sparse))
		done = add_long_run(sum, job, first, count, column);
	GNN_NO_UNROLL
	for (; done < count; done += IN_FLIGHT)
		add_entries(sum, job.in, read_entries(job.sparse, first + done, count - done),
			    count - done, column);
	return sum;
}

template <unsigned N>
GNN_GATHER_KERNEL void sum_pieces(gnn_aggregate job, gnn_work_list list, gnn_matrix partials)
{
	uint64_t number = gnn_thread_row();

	if (number >= list.piece_count)
		return;
	gnn_piece piece = list.pieces[number];

	GNN_EACH_COLUMN(column, job.out.columns, N) {
		gnn_cell<N> sum = sum_entries<N>(job, piece.first, piece.count, column);

		if (number < list.part_count)
			gnn_store(gnn_row(partials, number) + column, sum);
		else
			gnn_finish_sum(job, piece.owner, column, sum);
	}
}

/* Each part has `height` rows of `partials`: one, or a window's. */
template <unsigned N>
GNN_KERNEL void join_parts(gnn_aggregate job, gnn_work_list list, unsigned height,
			   gnn_matrix partials)
{
	uint64_t number = gnn_thread_row() / height;
	unsigned within = gnn_thread_row() % height;

	if (number >= list.join_count)
		return;
	gnn_piece join = list.joins[number];
	uint64_t row = (uint64_t)join.owner * height + within;
	const float *first = gnn_row(partials, join.first * height + within);

	if (row >= job.sparse.rows)
		return;
	GNN_EACH_COLUMN(column, job.out.columns, N) {
		gnn_cell<N> sum = {};

		for (size_t part = 0; part < join.count; part++)
			gnn_add_scaled(
				sum, 1,
				gnn_load<N>(first + part * height * partials.stride + column));
		if (height > 1)
			sum = gnn_unspoiled(job, row, column, sum);
		gnn_finish_sum(job, row, column, sum);
	}
}

gnn_matrix gnn_cuda_partials(gnn_cuda *cuda, const gnn_work_list *list, unsigned height,
			     uint32_t columns)
{
	size_t rows = (size_t)list->part_count * height;
	void *memory = gnn_cuda_scratch(cuda, GNN_SCRATCH_PARTIALS, rows * columns * sizeof(float));

	return gnn_matrix_of(static_cast<float *>(memory), rows, columns);
}

void gnn_cuda_join(gnn_cuda *cuda, const gnn_aggregate *job, const gnn_work_list *list,
		   unsigned height, const gnn_matrix *partials)
{
	bool quads = gnn_quads_fit(*job);
	uint32_t cells = job->out.columns / (quads ? 4 : 1);

	gnn_launch(cuda, quads ? join_parts<4> : join_parts<1>,
		   gnn_shape_cells((uint64_t)list->join_count * height, cells), *job, *list, height,
		   *partials);
}

template <unsigned N>
static void aggregate_listed(gnn_cuda *cuda, const gnn_aggregate &job, const gnn_work_list &list)
{
	gnn_matrix partials = gnn_cuda_partials(cuda, &list, 1, job.out.columns);

	gnn_launch(cuda, sum_pieces<N>, gnn_shape_cells(list.piece_count, job.out.columns / N), job,
		   list, partials);
	gnn_cuda_join(cuda, &job, &list, 1, &partials);
}

GNN_DEVICE unsigned segment_length(uint64_t first, uint64_t row_end)
{
	return row_end - first < SEGMENT ? row_end - first : SEGMENT;
}

/* Row w of `partials` gets the later segment that starts in window w, if there is one. */
template <unsigned N>
GNN_GATHER_KERNEL void sum_later_segments(gnn_aggregate job, gnn_matrix partials)
{
	uint64_t window = gnn_thread_row();

	if (window >= partials.rows)
		return;
	uint64_t first = job.sparse.offsets[0] + window * SEGMENT;
	uint32_t row = gnn_row_of_entry(job.sparse.offsets, job.sparse.rows, first);
	uint64_t begin = job.sparse.offsets[row];
	uint64_t end = job.sparse.offsets[row + 1];
	uint64_t start = begin + gnn_divide_up(first - begin, SEGMENT) * SEGMENT;

	if (start == begin || start >= end)
		return;
	GNN_EACH_COLUMN(column, partials.columns, N)
		gnn_store(gnn_row(partials, window) + column,
			  sum_entries<N>(job, start, segment_length(start, end), column));
}

template <unsigned N>
GNN_GATHER_KERNEL void sum_rows(gnn_aggregate job, gnn_matrix partials)
{
	uint64_t row = gnn_thread_row();

	if (row >= job.sparse.rows)
		return;
	uint64_t begin = job.sparse.offsets[row];
	uint64_t end = job.sparse.offsets[row + 1];

	GNN_EACH_COLUMN(column, job.out.columns, N) {
		gnn_cell<N> sum = sum_entries<N>(job, begin, segment_length(begin, end), column);

		for (uint64_t start = begin + SEGMENT; start < end; start += SEGMENT) {
			uint64_t window = (start - job.sparse.offsets[0]) / SEGMENT;

			gnn_add_scaled(sum, 1, gnn_load<N>(gnn_row(partials, window) + column));
		}
		gnn_finish_sum(job, row, column, sum);
	}
}

template <unsigned N>
static void aggregate_by_position(gnn_cuda *cuda, const gnn_aggregate &job)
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

template <unsigned N>
static void aggregate(gnn_cuda *cuda, const gnn_aggregate &job)
{
	if (const gnn_sparse_plan *plan = gnn_plan_of(&job.sparse))
		aggregate_listed<N>(cuda, job, plan->rows);
	else
		aggregate_by_position<N>(cuda, job);
}

void gnn_cuda_csr_aggregate(gnn_cuda *cuda, const gnn_aggregate *job)
{
	if (gnn_quads_fit(*job))
		aggregate<4>(cuda, *job);
	else
		aggregate<1>(cuda, *job);
}
