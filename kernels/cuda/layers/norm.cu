/*
 * Layer and batch norm. Sums down the columns are left to the core's fixed-order reduction, over a
 * standardised copy of the input where they need one.
 */
#include "kernels/cuda/core.h"
#include "kernels/cuda/rows.cuh"

extern "C" {
#include "kernels/norm.h"
}

struct scaling {
	float mean;
	float scale;
};

/* Two numbers for each column, and a matrix of the input's shape. */
struct workspace {
	float *sums;
	gnn_matrix copy;
};

GNN_DEVICE scaling scaling_of_row(const float *row, uint32_t width)
{
	float sum = 0;
	float squares = 0;

	GNN_EACH_OWN_COLUMN(column, width)
		sum += row[column];

	float mean = gnn_lanes_sum(sum) / (float)width;

	GNN_EACH_OWN_COLUMN(column, width)
		squares += (row[column] - mean) * (row[column] - mean);
	return { mean, gnn_norm_scale(gnn_lanes_sum(squares) / (float)width) };
}

GNN_KERNEL void centre_kernel(gnn_matrix in, workspace work)
{
	uint64_t row = gnn_thread_row();

	if (row >= in.rows)
		return;
	GNN_EACH_OWN_COLUMN(column, in.columns)
		gnn_row(work.copy, row)[column] =
			gnn_row(in, row)[column] - work.sums[column] / (float)in.rows;
}

GNN_KERNEL void statistics_kernel(gnn_norm job, const float *sums)
{
	uint64_t column = gnn_thread_row();
	uint32_t width = job.in.columns;
	float rows = (float)job.in.rows;

	if (column >= width)
		return;
	job.statistics[column] = sums[column] / rows;
	job.statistics[width + column] = gnn_norm_scale(sums[width + column] / rows);
	gnn_norm_follow(&job.running_mean[column], job.statistics[column]);
	if (rows > 1)
		gnn_norm_follow(&job.running_variance[column], sums[width + column] / (rows - 1));
	if (column == 0 && job.batch_count)
		*job.batch_count += 1;
}

/* Without a weight, it only standardises. */
GNN_KERNEL void forward_kernel(gnn_norm job)
{
	uint64_t row = gnn_thread_row();
	uint32_t width = job.in.columns;

	if (row >= job.in.rows)
		return;

	const float *in = gnn_row(job.in, row);
	scaling by = job.over == GNN_NORM_ROWS ? scaling_of_row(in, width) : scaling{};

	GNN_EACH_OWN_COLUMN(column, width) {
		if (job.over == GNN_NORM_COLUMNS)
			by = { job.statistics[column], job.statistics[width + column] };
		else if (job.over == GNN_NORM_RUNNING)
			by = { job.running_mean[column],
			       gnn_norm_scale(job.running_variance[column]) };

		float value = (in[column] - by.mean) * by.scale;

		if (job.weight)
			value = value * job.weight[column] + job.bias[column];
		gnn_row(job.out, row)[column] = gnn_finish(job.epilogue, row, column, value);
	}
}

GNN_KERNEL void unscale_rows_kernel(gnn_norm_gradient job, workspace work)
{
	uint64_t row = gnn_thread_row();
	uint32_t width = job.in.columns;
	float sum = 0;
	float products = 0;

	if (row >= job.in.rows)
		return;

	const float *standard = gnn_row(work.copy, row);
	float *gradient = gnn_row(job.gradient, row);
	float scale = scaling_of_row(gnn_row(job.in, row), width).scale;

	/* The product is stored: fused into the subtraction, it would not cancel its own mean. */
	GNN_EACH_OWN_COLUMN(column, width) {
		gradient[column] *= job.weight[column];
		sum += gradient[column];
		products += gradient[column] * standard[column];
	}
	sum = gnn_lanes_sum(sum);
	products = gnn_lanes_sum(products);
	GNN_EACH_OWN_COLUMN(column, width)
		gradient[column] = scale * (gradient[column] -
					    (sum + standard[column] * products) / (float)width);
}

GNN_KERNEL void unscale_columns_kernel(gnn_norm_gradient job, workspace work)
{
	uint64_t row = gnn_thread_row();
	uint32_t width = job.in.columns;

	if (row >= job.in.rows)
		return;
	GNN_EACH_OWN_COLUMN(column, width) {
		float &gradient = gnn_row(job.gradient, row)[column];
		float along = work.sums[column] +
			      gnn_row(work.copy, row)[column] * work.sums[width + column];

		gradient = (gradient - along / (float)job.in.rows) * job.weight[column] *
			   job.statistics[width + column];
	}
}

GNN_KERNEL void add_gradients_kernel(gnn_norm_gradient job, const float *sums)
{
	uint64_t column = gnn_thread_row();

	if (column >= job.in.columns)
		return;
	job.bias_gradient[column] += sums[column];
	job.weight_gradient[column] += sums[job.in.columns + column];
}

static gnn_shape shape_for(const gnn_matrix &in)
{
	return gnn_shape_rows(in.rows, gnn_lanes_for(in.columns));
}

/* Its sums are zero, or NULL if the back end has failed. */
static workspace workspace_for(gnn_cuda *cuda, const gnn_matrix &in)
{
	size_t cells = (size_t)in.rows * in.columns;
	size_t sum_bytes = 2 * sizeof(float) * in.columns;
	auto *floats = static_cast<float *>(
		gnn_cuda_scratch(cuda, GNN_SCRATCH_CALLER, cells * sizeof(float) + sum_bytes));

	if (!floats)
		return {};
	GNN_RUN(&cuda->backend, memory->zero, floats + cells, sum_bytes);
	return { floats + cells, gnn_matrix_of(floats, in.rows, in.columns) };
}

static void measure_batch(gnn_cuda *cuda, const gnn_norm &job)
{
	workspace work = workspace_for(cuda, job.in);

	if (!work.sums)
		return;
	gnn_cuda_add_column_sums(cuda, &job.in, nullptr, work.sums);
	gnn_launch(cuda, centre_kernel, shape_for(job.in), job.in, work);
	gnn_cuda_add_column_sums(cuda, &work.copy, &work.copy, work.sums + job.in.columns);
	gnn_launch(cuda, statistics_kernel, gnn_shape_rows(job.in.columns, 1), job, work.sums);
}

static void forward(gnn_backend *backend, const gnn_norm *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);

	if (job->over == GNN_NORM_COLUMNS && job->in.rows > 0)
		measure_batch(cuda, *job);
	gnn_launch(cuda, forward_kernel, shape_for(job->in), *job);
}

static void backward(gnn_backend *backend, const gnn_norm_gradient *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	workspace work = workspace_for(cuda, job->in);
	gnn_norm standardise = {};

	if (!work.sums)
		return;
	standardise.over = job->over;
	standardise.in = job->in;
	standardise.statistics = const_cast<float *>(job->statistics);
	standardise.out = work.copy;
	gnn_launch(cuda, forward_kernel, shape_for(job->in), standardise);
	gnn_cuda_add_column_sums(cuda, &job->gradient, nullptr, work.sums);
	gnn_cuda_add_column_sums(cuda, &job->gradient, &work.copy, work.sums + job->in.columns);
	gnn_launch(cuda, add_gradients_kernel, gnn_shape_rows(job->in.columns, 1), *job, work.sums);
	gnn_launch(cuda, job->over == GNN_NORM_ROWS ? unscale_rows_kernel : unscale_columns_kernel,
		   shape_for(job->in), *job, work);
}

extern "C" const gnn_norm_ops gnn_cuda_norm_ops = { forward, backward };
