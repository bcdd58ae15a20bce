/* What the cases' references share, in double precision: the epilogue, and aggregation. */
#include <math.h>

#include "kernels/cpu/cpu.h"
#include "lib/random.h"
#include "t/kernels/rig.h"

double rig_at(const struct gnn_matrix *matrix, uint32_t row, uint32_t column)
{
	return gnn_matrix_row(matrix, row)[column];
}

double *rig_doubles(struct rig *rig, const struct gnn_matrix *matrix)
{
	double *values = rig_alloc(rig, (size_t)matrix->rows * matrix->columns, sizeof(*values));

	for (uint32_t r = 0; r < matrix->rows; r++)
		for (uint32_t c = 0; c < matrix->columns; c++)
			values[(size_t)r * matrix->columns + c] = rig_at(matrix, r, c);
	return values;
}

double rig_dropout_factor(const struct gnn_dropout *dropout, uint32_t row, uint32_t column)
{
	uint32_t key =
		gnn_dropout_row_key(dropout->key, dropout->nodes ? dropout->nodes[row] : row);

	if (!gnn_dropout_keeps(key, column, gnn_dropout_threshold(dropout->rate)))
		return 0;
	return 1 / (1 - (double)dropout->rate);
}

static double activate(enum gnn_activation activation, double value)
{
	if (activation == GNN_IDENTITY || value > 0)
		return value;
	return activation == GNN_ELU ? expm1(value) : 0;
}

static double slope_at(enum gnn_activation activation, double activated)
{
	if (activation == GNN_IDENTITY || activated > 0)
		return 1;
	return activation == GNN_ELU ? activated + 1 : 0;
}

static double finish(const struct gnn_epilogue *epilogue, double value, uint32_t r, uint32_t c)
{
	double gain = 1 + (epilogue->addend_gain ? (double)*epilogue->addend_gain : 0);

	if (epilogue->addend.data && r < epilogue->addend.rows)
		value += gain * rig_at(&epilogue->addend, r, c);
	if (epilogue->bias)
		value += epilogue->bias[c];
	if (epilogue->output.data)
		value *= slope_at(epilogue->activation,
				  rig_at(&epilogue->output, r, c) * (1 - epilogue->dropout.rate));
	else
		value = activate(epilogue->activation, value);
	return value * rig_dropout_factor(&epilogue->dropout, r, c);
}

void rig_apply_epilogue(const struct gnn_epilogue *epilogue, double *values, uint32_t rows,
			uint32_t columns)
{
	for (uint32_t r = 0; r < rows; r++)
		for (uint32_t c = 0; c < columns; c++, values++)
			*values = finish(epilogue, *values, r, c);
}

double *rig_aggregate(struct rig *rig, const struct gnn_aggregate *job, const double *in)
{
	const struct gnn_sparse *sparse = &job->sparse;
	const size_t width = job->out.columns;
	double *want = rig_alloc(rig, sparse->rows * width, sizeof(*want));

	for (uint32_t r = 0; r < sparse->rows; r++) {
		uint64_t count = sparse->offsets[r + 1] - sparse->offsets[r];

		for (uint64_t e = sparse->offsets[r]; e < sparse->offsets[r + 1]; e++) {
			double value = sparse->values ? sparse->values[e] : 1;

			value /= job->mean ? (double)count : 1;
			for (size_t c = 0; c < width; c++)
				want[r * width + c] += value * in[sparse->indices[e] * width + c];
		}
	}
	rig_apply_epilogue(&job->epilogue, want, sparse->rows, job->out.columns);
	return want;
}
