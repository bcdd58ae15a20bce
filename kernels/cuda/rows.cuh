/* Reading and writing the rows of a matrix, a cell of one or four floats at a time. */
#ifndef GNN_KERNELS_CUDA_ROWS_CUH
#define GNN_KERNELS_CUDA_ROWS_CUH

#include "kernels/cuda/launch.cuh"
#include "lib/random.h"

/* Its alignment makes a cell of four one 128-bit load. */
template <unsigned N>
struct alignas(N * sizeof(float)) gnn_cell {
	float at[N];
};

template <unsigned N>
GNN_DEVICE gnn_cell<N> gnn_load(const float *from)
{
	/* The reference is where the emulator checks alignment. */
	const gnn_cell<N> &cell = *reinterpret_cast<const gnn_cell<N> *>(from);

	return cell;
}

GNN_DEVICE void gnn_store(float *to, const gnn_cell<1> &cell)
{
	*to = cell.at[0];
}

/* To global memory only. nvcc splits an assignment, even of a float4, into four stores. */
GNN_DEVICE void gnn_store(float *to, const gnn_cell<4> &cell)
{
	__stwb(reinterpret_cast<float4 *>(to),
	       float4{ cell.at[0], cell.at[1], cell.at[2], cell.at[3] });
}

template <unsigned N>
GNN_DEVICE void gnn_add_scaled(gnn_cell<N> &sum, float scale, const gnn_cell<N> &cell)
{
	GNN_EACH(i, N)
		sum.at[i] += scale * cell.at[i];
}

GNN_DEVICE float *gnn_row(const gnn_matrix &matrix, uint64_t row)
{
	return matrix.data + (matrix.index ? matrix.index[row] : row) * matrix.stride;
}

/* Whether cells of four may be used. Absent operands allow them. */
static inline bool gnn_quads_fit(const float *data)
{
	return reinterpret_cast<uintptr_t>(data) % sizeof(gnn_cell<4>) == 0;
}

static inline bool gnn_quads_fit(const gnn_matrix &matrix)
{
	return gnn_quads_fit(matrix.data) && matrix.columns % 4 == 0 && matrix.stride % 4 == 0;
}

static inline bool gnn_quads_fit(const gnn_epilogue &epilogue)
{
	return gnn_quads_fit(epilogue.addend) && gnn_quads_fit(epilogue.bias) &&
	       gnn_quads_fit(epilogue.output);
}

template <typename... Operands>
static inline bool gnn_all_quads(const Operands &...operands)
{
	return (gnn_quads_fit(operands) && ...);
}

static inline bool gnn_quads_fit(const gnn_aggregate &job)
{
	return gnn_all_quads(job.in, job.out, job.epilogue);
}

/* One node's dropout. With a rate of 0 it keeps everything. */
struct gnn_row_dropout {
	uint32_t key;
	uint32_t threshold;
	float scale;
};

GNN_DEVICE gnn_row_dropout gnn_dropout_of_row(const gnn_dropout &dropout, uint32_t row)
{
	if (dropout.rate == 0)
		return { 0, 0, 1 };
	uint64_t key = dropout.stored_key ? *dropout.stored_key : dropout.key;

	return { gnn_dropout_row_key(key, dropout.nodes ? dropout.nodes[row] : row),
		 gnn_dropout_threshold(dropout.rate), 1 / (1 - dropout.rate) };
}

GNN_DEVICE float gnn_drop(const gnn_row_dropout &dropout, uint32_t column, float value)
{
	return gnn_dropout_keeps(dropout.key, column, dropout.threshold) ? value * dropout.scale
									 : 0;
}

/* A NaN passes through, so that a diverged run shows in its loss. */
GNN_DEVICE float gnn_activate(gnn_activation activation, float value)
{
	if (activation == GNN_IDENTITY || !(value < 0))
		return value;
	return activation == GNN_ELU ? expm1f(value) : 0;
}

GNN_DEVICE float gnn_activate_backward(gnn_activation activation, float activated, float gradient)
{
	if (activation == GNN_IDENTITY || activated > 0)
		return gradient;
	return activation == GNN_ELU ? gradient * (activated + 1) : 0;
}

/* Returns epilogue(cell), for the cell of a result that starts at `row` and `column`. */
template <unsigned N>
GNN_DEVICE gnn_cell<N> gnn_finish(const gnn_epilogue &epilogue, uint32_t row, uint32_t column,
				  gnn_cell<N> cell)
{
	gnn_row_dropout dropout = gnn_dropout_of_row(epilogue.dropout, row);
	gnn_cell<N> output = {};

	if (epilogue.addend.data && row < epilogue.addend.rows)
		gnn_add_scaled(cell, epilogue.addend_gain ? 1 + *epilogue.addend_gain : 1,
			       gnn_load<N>(gnn_row(epilogue.addend, row) + column));
	if (epilogue.bias)
		gnn_add_scaled(cell, 1, gnn_load<N>(epilogue.bias + column));
	if (epilogue.output.data)
		output = gnn_load<N>(gnn_row(epilogue.output, row) + column);
	GNN_EACH(i, N) {
		float activated = output.at[i] * (1 - epilogue.dropout.rate);

		if (epilogue.output.data)
			cell.at[i] =
				gnn_activate_backward(epilogue.activation, activated, cell.at[i]);
		else
			cell.at[i] = gnn_activate(epilogue.activation, cell.at[i]);
		if (epilogue.dropout.rate != 0)
			cell.at[i] = gnn_drop(dropout, column + i, cell.at[i]);
	}
	return cell;
}

GNN_DEVICE float gnn_finish(const gnn_epilogue &epilogue, uint32_t row, uint32_t column,
			    float value)
{
	return gnn_finish(epilogue, row, column, gnn_cell<1>{ { value } }).at[0];
}

#endif
