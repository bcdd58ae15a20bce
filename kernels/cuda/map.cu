/* Operations that visit each value once: the map, sparse dropout and column sums. */
#include "kernels/cuda/core.h"
#include "kernels/cuda/rows.cuh"

constexpr unsigned GROUP = 64;    /* rows that one thread sums */
constexpr unsigned IN_FLIGHT = 8; /* and that it loads before it needs the first */

/* An absent `in` stands for zeros. */
template <unsigned N>
GNN_KERNEL void map_rows(gnn_matrix in, gnn_matrix out, gnn_epilogue epilogue)
{
	uint64_t row = gnn_thread_row();

	if (row >= out.rows)
		return;
	GNN_EACH_COLUMN(column, out.columns, N) {
		gnn_cell<N> cell = {};

		if (in.data)
			cell = gnn_load<N>(gnn_row(in, row) + column);
		gnn_store(gnn_row(out, row) + column, gnn_finish(epilogue, row, column, cell));
	}
}

void gnn_cuda_map(gnn_backend *backend, const gnn_matrix *in, const gnn_matrix *out,
		  const gnn_epilogue *epilogue)
{
	bool quads = gnn_all_quads(*in, *out, *epilogue);

	gnn_launch(gnn_cuda_enter(backend), quads ? map_rows<4> : map_rows<1>,
		   gnn_shape_cells(out->rows, quads ? out->columns / 4 : out->columns), *in, *out,
		   *epilogue);
}

GNN_KERNEL void drop_entries(struct gnn_sparse_dropout job)
{
	const gnn_sparse &sparse = job.sparse;
	uint64_t row = gnn_thread_row();

	if (row >= sparse.rows)
		return;
	uint64_t end = sparse.offsets[row + 1];

	for (uint64_t entry = sparse.offsets[row] + threadIdx.x; entry < end; entry += blockDim.x) {
		uint32_t node = job.transposed ? sparse.indices[entry] : row;
		uint32_t feature = job.transposed ? row : sparse.indices[entry];

		job.out[entry] = gnn_drop(gnn_dropout_of_row(job.dropout, node), feature,
					  sparse.values ? sparse.values[entry] : 1);
	}
}

void gnn_cuda_sparse_dropout(gnn_backend *backend, const struct gnn_sparse_dropout *job)
{
	const gnn_sparse &sparse = job->sparse;

	if (sparse.entry_count > 0)
		gnn_launch(gnn_cuda_enter(backend), drop_entries,
			   gnn_shape_rows(sparse.rows,
					  gnn_lanes_for(sparse.entry_count / sparse.rows)),
			   *job);
}

GNN_DEVICE float sum_in_flight(const gnn_matrix &a, const gnn_matrix &b, uint64_t first,
			       uint64_t end, size_t column)
{
	float values[IN_FLIGHT];
	float factors[IN_FLIGHT];
	float sum = 0;

	GNN_EACH(i, IN_FLIGHT) {
		values[i] = first + i < end ? gnn_row(a, first + i)[column] : 0;
		factors[i] = first + i < end && b.data ? gnn_row(b, first + i)[column] : 1;
	}
	GNN_EACH(i, IN_FLIGHT)
		sum += values[i] * factors[i];
	return sum;
}

/* Row g of `sums` gets the sum of group g of the rows of a, or of a ∘ b. */
GNN_KERNEL void sum_groups(gnn_matrix a, gnn_matrix b, gnn_matrix sums, bool add)
{
	uint64_t group = gnn_thread_row();

	if (group >= sums.rows)
		return;
	uint64_t first = group * GROUP;
	uint64_t end = first + GROUP < a.rows ? first + GROUP : a.rows;

	GNN_EACH_COLUMN(column, a.columns, 1) {
		float *result = gnn_row(sums, group) + column;
		float sum = 0;

		for (uint64_t row = first; row < end; row += IN_FLIGHT)
			sum += sum_in_flight(a, b, row, end, column);
		*result = add ? *result + sum : sum;
	}
}

/* Each pass leaves a row for every GROUP rows, until one is left. */
void gnn_cuda_add_column_sums(gnn_cuda *cuda, const gnn_matrix *a, const gnn_matrix *b, float *sums)
{
	gnn_matrix rows = *a;
	gnn_matrix factors = b ? *b : gnn_matrix{};
	size_t bytes = 2 * gnn_divide_up(rows.rows, GROUP) * rows.columns * sizeof(float);

	if (rows.rows == 0 || rows.columns == 0)
		return;
	auto *unused = static_cast<float *>(gnn_cuda_scratch(cuda, GNN_SCRATCH_PARTIALS, bytes));

	while (unused && rows.rows > GROUP) {
		gnn_matrix partials =
			gnn_matrix_of(unused, gnn_divide_up(rows.rows, GROUP), rows.columns);

		gnn_launch(cuda, sum_groups, gnn_shape_cells(partials.rows, rows.columns), rows,
			   factors, partials, false);
		unused += (size_t)partials.rows * partials.columns;
		rows = partials;
		factors = {};
	}
	gnn_launch(cuda, sum_groups, gnn_shape_cells(1, rows.columns), rows, factors,
		   gnn_matrix_of(sums, 1, rows.columns), true);
}

void gnn_cuda_dot(gnn_backend *backend, const gnn_matrix *a, const gnn_matrix *b, float *sum)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	size_t bytes = a->columns * sizeof(float);
	auto *by_column = static_cast<float *>(gnn_cuda_scratch(cuda, GNN_SCRATCH_RESULT, bytes));
	gnn_matrix as_rows = gnn_matrix_of(by_column, a->columns, 1);

	GNN_RUN(backend, memory->zero, by_column, bytes);
	gnn_cuda_add_column_sums(cuda, a, b, by_column);
	gnn_cuda_add_column_sums(cuda, &as_rows, NULL, sum);
}
