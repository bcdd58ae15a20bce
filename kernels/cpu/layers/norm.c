/* Layer and batch norm. Variances are taken about the mean, in a second pass, to stay accurate. */
#include "kernels/norm.h"

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/layers/loops.h"

/* How rows are standardised: by the same two numbers throughout, or by two for each column. */
struct scaling {
	float mean;
	float scale;
	const float *means;
	const float *scales;
};

struct forward {
	const struct gnn_norm *job;
	struct scaling scaling;
};

struct backward {
	const struct gnn_norm_gradient *job;
	const float *sums; /* by column: the gradient, then its product with standardised input */
};

static struct scaling scaling_of_row(const float *row, size_t width)
{
	vec sum = { 0 };
	vec squares = { 0 };

	GNN_EACH_VECTOR(column, left, width)
		sum += vec_load_part(row + column, left);

	float mean = vec_sum(sum) / (float)width;

	GNN_EACH_VECTOR(column, left, width) {
		vec offset = vec_keep(vec_lane_numbers() < (int32_t)left,
				      vec_load_part(row + column, left) - mean);

		squares = vec_fma(offset, offset, squares);
	}
	return (struct scaling){ .mean = mean,
				 .scale = gnn_norm_scale(vec_sum(squares) / (float)width) };
}

static struct scaling scaling_of_columns(const float *statistics, size_t width)
{
	return (struct scaling){ .means = statistics, .scales = statistics + width };
}

GNN_FORCE_INLINE vec scale_at(const struct scaling *scaling, size_t column, size_t left)
{
	return scaling->scales ? vec_load_part(scaling->scales + column, left)
			       : vec_of(scaling->scale);
}

GNN_FORCE_INLINE vec standardise(const struct scaling *scaling, const float *row, size_t column,
				 size_t left)
{
	vec mean = scaling->means ? vec_load_part(scaling->means + column, left)
				  : vec_of(scaling->mean);

	return (vec_load_part(row + column, left) - mean) * scale_at(scaling, column, left);
}

static struct gnn_row_loop loop_over(const struct gnn_matrix *in, gnn_row_task *task,
				     const void *job)
{
	return (struct gnn_row_loop){ task, job, 2ULL * in->rows * in->columns, 0 };
}

static void add_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_norm *job = context;

	(void)scratch;
	gnn_row_add(sums, 1, gnn_matrix_row(&job->in, row), job->in.columns);
}

static void add_squares(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_norm *job = context;
	const float *in = gnn_matrix_row(&job->in, row);

	(void)scratch;
	GNN_EACH_VECTOR(column, left, job->in.columns) {
		vec offset = vec_load_part(in + column, left) -
			     vec_load_part(job->statistics + column, left);

		vec_add_part(sums + column, offset * offset, left);
	}
}

static const float *measure_batch(struct gnn_backend *backend, const struct gnn_norm *job)
{
	uint32_t rows = job->in.rows;
	uint32_t width = job->in.columns;
	struct gnn_row_loop loop = loop_over(&job->in, add_row, job);
	const float *sums = gnn_sum_rows(backend, &loop, rows, width);

	if (!sums)
		return NULL;
	for (uint32_t c = 0; c < width; c++)
		job->statistics[c] = sums[c] / (float)rows;
	loop.task = add_squares;
	sums = gnn_sum_rows(backend, &loop, rows, width);
	if (!sums)
		return NULL;
	for (uint32_t c = 0; c < width; c++) {
		job->statistics[width + c] = gnn_norm_scale(sums[c] / (float)rows);
		gnn_norm_follow(&job->running_mean[c], job->statistics[c]);
		if (rows > 1)
			gnn_norm_follow(&job->running_variance[c], sums[c] / (float)(rows - 1));
	}
	if (job->batch_count)
		*job->batch_count += 1;
	return job->statistics;
}

static const float *recall_running(struct gnn_backend *backend, const struct gnn_norm *job)
{
	size_t width = job->in.columns;
	float *statistics = gnn_cpu_shared_scratch(backend, 2 * width);

	for (size_t c = 0; statistics && c < width; c++) {
		statistics[c] = job->running_mean[c];
		statistics[width + c] = gnn_norm_scale(job->running_variance[c]);
	}
	return statistics;
}

static void forward_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct forward *pass = context;
	const struct gnn_norm *job = pass->job;
	const float *in = gnn_matrix_row(&job->in, row);
	struct scaling scaling =
		job->over == GNN_NORM_ROWS ? scaling_of_row(in, job->in.columns) : pass->scaling;

	(void)scratch;
	GNN_EACH_VECTOR(column, left, job->in.columns)
		vec_store(sums + column, vec_fma(standardise(&scaling, in, column, left),
						 vec_load_part(job->weight + column, left),
						 vec_load_part(job->bias + column, left)));
}

static void forward(struct gnn_backend *backend, const struct gnn_norm *job)
{
	struct forward pass = { .job = job };
	struct gnn_row_loop loop = loop_over(&job->in, forward_row, &pass);

	if (job->in.rows == 0)
		return;
	if (job->over != GNN_NORM_ROWS) {
		const float *statistics = job->over == GNN_NORM_COLUMNS
						  ? measure_batch(backend, job)
						  : recall_running(backend, job);

		if (!statistics)
			return;
		pass.scaling = scaling_of_columns(statistics, job->in.columns);
	}
	gnn_make_rows(backend, &loop, &job->out, &job->epilogue);
}

/* The gradient of a standardised value, less its parts along the mean and the deviation. */
GNN_FORCE_INLINE vec project_out(vec gradient, vec standard, vec mean, vec covariance)
{
	return gradient - mean - standard * covariance;
}

static void unscale_row(const struct gnn_norm_gradient *job, const struct scaling *scaling,
			const float *in, float *gradient)
{
	size_t width = job->in.columns;
	vec sum = { 0 };
	vec products = { 0 };

	GNN_EACH_VECTOR(column, left, width) {
		vec weighted = vec_load_part(gradient + column, left) *
			       vec_load_part(job->weight + column, left);

		vec_store_part(gradient + column, weighted, left);
		sum += weighted;
		products = vec_fma(weighted, standardise(scaling, in, column, left), products);
	}

	vec mean = vec_of(vec_sum(sum) / (float)width);
	vec covariance = vec_of(vec_sum(products) / (float)width);

	GNN_EACH_VECTOR(column, left, width) {
		vec rest = project_out(vec_load_part(gradient + column, left),
				       standardise(scaling, in, column, left), mean, covariance);

		vec_store_part(gradient + column, rest * scaling->scale, left);
	}
}

/* Layer norm needs nothing from other rows, so it finishes each one in this pass. */
static void add_gradients(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_norm_gradient *job = context;
	size_t width = job->in.columns;
	const float *in = gnn_matrix_row(&job->in, row);
	float *gradient = gnn_matrix_row(&job->gradient, row);
	struct scaling scaling = job->over == GNN_NORM_ROWS
					 ? scaling_of_row(in, width)
					 : scaling_of_columns(job->statistics, width);

	(void)scratch;
	GNN_EACH_VECTOR(column, left, width) {
		vec value = vec_load_part(gradient + column, left);

		vec_add_part(sums + column, value, left);
		vec_add_part(sums + width + column, value * standardise(&scaling, in, column, left),
			     left);
	}
	if (job->over == GNN_NORM_ROWS)
		unscale_row(job, &scaling, in, gradient);
}

static void unscale_columns(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct backward *pass = context;
	const struct gnn_norm_gradient *job = pass->job;
	size_t width = job->in.columns;
	const float *in = gnn_matrix_row(&job->in, row);
	const float *gradient = gnn_matrix_row(&job->gradient, row);
	struct scaling scaling = scaling_of_columns(job->statistics, width);
	float share = 1 / (float)job->in.rows;

	(void)scratch;
	GNN_EACH_VECTOR(column, left, width) {
		vec rest = project_out(vec_load_part(gradient + column, left),
				       standardise(&scaling, in, column, left),
				       vec_load_part(pass->sums + column, left) * share,
				       vec_load_part(pass->sums + width + column, left) * share);

		vec_store(sums + column, rest * scale_at(&scaling, column, left) *
						 vec_load_part(job->weight + column, left));
	}
}

static void backward(struct gnn_backend *backend, const struct gnn_norm_gradient *job)
{
	size_t width = job->in.columns;
	struct gnn_row_loop loop = loop_over(&job->in, add_gradients, job);
	struct backward pass = { job, gnn_sum_rows(backend, &loop, job->in.rows, 2 * width) };

	if (!pass.sums)
		return;
	gnn_row_add(job->bias_gradient, 1, pass.sums, width);
	gnn_row_add(job->weight_gradient, 1, pass.sums + width, width);
	if (job->over == GNN_NORM_COLUMNS) {
		loop = loop_over(&job->in, unscale_columns, &pass);
		gnn_make_rows(backend, &loop, &job->gradient, &(struct gnn_epilogue){ 0 });
	}
}

const struct gnn_norm_ops GNN_ISA(gnn_cpu_norm_ops) = { forward, backward };
