#include "kernels/norm.h"

#include <math.h>

#include "t/kernels/layers/shapes.h"

/* Inputs lie around this, where a variance taken from the sum of squares would fail. */
#define OFFSET 40
#define TOLERANCE 1e-4

/* The values that are standardised together: a row or a column. */
struct group {
	size_t first;
	size_t step;
	uint32_t count;
	double mean;
	double variance;
};

struct wanted {
	double *in;
	double *out;
	double *gradient;
	double *weight_gradient;
	double *bias_gradient;
	double *running_mean;
	double *running_variance;
};

static struct group group_of(const struct gnn_norm *job, const double *in, uint32_t number)
{
	uint32_t width = job->in.columns;
	struct group group = { number, width, job->in.rows, 0, 0 };

	if (job->over == GNN_NORM_ROWS)
		group = (struct group){ (size_t)number * width, 1, width, 0, 0 };
	for (uint32_t i = 0; i < group.count; i++)
		group.mean += in[group.first + i * group.step] / group.count;
	for (uint32_t i = 0; i < group.count; i++)
		group.variance +=
			pow(in[group.first + i * group.step] - group.mean, 2) / group.count;
	if (job->over == GNN_NORM_RUNNING) {
		group.mean = job->running_mean[number];
		group.variance = job->running_variance[number];
	}
	return group;
}

static void group_reference(const struct gnn_norm *job, struct group group, struct wanted *want)
{
	double deviation = sqrt(group.variance + 1e-5);
	double sum = 0;
	double products = 0;

	for (size_t i = 0, at = group.first; i < group.count; i++, at += group.step) {
		size_t column = at % job->in.columns;
		double standard = (want->in[at] - group.mean) / deviation;

		want->out[at] = standard * job->weight[column] + job->bias[column];
		want->bias_gradient[column] += want->gradient[at];
		want->weight_gradient[column] += want->gradient[at] * standard;
		want->gradient[at] *= job->weight[column];
		sum += want->gradient[at];
		products += want->gradient[at] * standard;
	}
	for (size_t i = 0, at = group.first; i < group.count; i++, at += group.step) {
		double standard = (want->in[at] - group.mean) / deviation;

		want->gradient[at] -= (sum + standard * products) / group.count;
		want->gradient[at] /= deviation;
	}
}

static struct wanted reference(struct rig *rig, const struct gnn_norm *job,
			       const struct gnn_norm_gradient *back)
{
	uint32_t width = job->in.columns;
	struct wanted want = {
		rig_doubles(rig, &job->in),
		rig_doubles(rig, &job->out),
		rig_doubles(rig, &back->gradient),
		shape_doubles(rig, back->weight_gradient, width),
		shape_doubles(rig, back->bias_gradient, width),
		shape_doubles(rig, job->running_mean, width),
		shape_doubles(rig, job->running_variance, width),
	};

	for (uint32_t i = 0; i < (job->over == GNN_NORM_ROWS ? job->in.rows : width); i++) {
		struct group group = group_of(job, want.in, i);

		group_reference(job, group, &want);
		if (job->over == GNN_NORM_COLUMNS && group.count > 0)
			want.running_mean[i] = 0.9 * want.running_mean[i] + 0.1 * group.mean;
		if (job->over == GNN_NORM_COLUMNS && group.count > 1)
			want.running_variance[i] =
				0.9 * want.running_variance[i] +
				0.1 * group.variance * group.count / (group.count - 1);
	}
	rig_apply_epilogue(&job->epilogue, want.out, job->in.rows, width);
	return want;
}

static struct gnn_norm make_job(struct rig *rig, unsigned trial, enum gnn_norm_over over)
{
	struct shape shape = shape_begin(rig, trial);
	uint32_t rows = shape.targets == 2 ? 12 : shape.targets; /* two rows are ill-conditioned */
	struct gnn_norm job = { .over = over };

	job.in = rig_matrix(rig, rows, shape.width, shape.layout);
	job.weight = rig_floats(rig, shape.width);
	job.bias = rig_floats(rig, shape.width);
	job.statistics = rig_floats(rig, 2 * (size_t)shape.width);
	job.running_mean = rig_floats(rig, shape.width);
	job.running_variance = rig_floats(rig, shape.width);
	job.batch_count = rig_alloc(rig, 1, sizeof(float));
	job.out = over == GNN_NORM_RUNNING ? job.in
					   : rig_matrix(rig, rows, shape.width, shape.layout);
	for (uint32_t c = 0; c < shape.width; c++) {
		job.running_variance[c] += 1.1F;
		for (uint32_t r = 0; rows > 8 && shape.width > 8 && r < rows; r++)
			job.in.data[r * job.in.stride + c] += OFFSET;
	}
	job.epilogue = shape_epilogue(rig, trial, &job.out);
	return job;
}

static struct gnn_norm on_device(struct rig *rig, struct gnn_norm job)
{
	job.in = rig_device_matrix(rig, job.in);
	job.weight = rig_device(rig, job.weight);
	job.bias = rig_device(rig, job.bias);
	job.statistics = rig_device(rig, job.statistics);
	job.running_mean = rig_device(rig, job.running_mean);
	job.running_variance = rig_device(rig, job.running_variance);
	job.batch_count = rig_device(rig, job.batch_count);
	job.out = rig_device_matrix(rig, job.out);
	job.epilogue = rig_device_epilogue(rig, job.epilogue);
	return job;
}

static void check_norm(struct rig *rig, unsigned trial, enum gnn_norm_over over)
{
	struct gnn_norm job = make_job(rig, trial, over);
	uint32_t width = job.in.columns;
	struct gnn_norm_gradient back = { .gradient =
						  rig_matrix(rig, job.in.rows, width, trial % 2) };

	back.weight_gradient = rig_floats(rig, width);
	back.bias_gradient = rig_floats(rig, width);

	struct wanted want = reference(rig, &job, &back);
	struct gnn_norm device = on_device(rig, job);
	struct gnn_norm_gradient device_back = { over,
						 device.in,
						 device.weight,
						 device.statistics,
						 rig_device_matrix(rig, back.gradient),
						 rig_device(rig, back.weight_gradient),
						 rig_device(rig, back.bias_gradient) };
	double batches = over == GNN_NORM_COLUMNS && job.in.rows > 0;

	GNN_RUN(rig->backend, norm->forward, &device);
	rig_expect(rig, "out", &job.out, want.out, TOLERANCE);
	rig_expect_floats(rig, "mean", job.running_mean, width, want.running_mean, TOLERANCE);
	rig_expect_floats(rig, "variance", job.running_variance, width, want.running_variance,
			  TOLERANCE);
	rig_expect_floats(rig, "batches", job.batch_count, 1, &batches, 0);
	if (over == GNN_NORM_RUNNING)
		return;
	GNN_RUN(rig->backend, norm->backward, &device_back);
	rig_expect(rig, "gradient", &back.gradient, want.gradient, TOLERANCE);
	rig_expect_floats(rig, "weight", back.weight_gradient, width, want.weight_gradient,
			  TOLERANCE);
	rig_expect_floats(rig, "bias", back.bias_gradient, width, want.bias_gradient, TOLERANCE);
}

void case_layer_norm(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++)
		check_norm(rig, trial, GNN_NORM_ROWS);
}

void case_batch_norm(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++) {
		check_norm(rig, trial, GNN_NORM_COLUMNS);
		check_norm(rig, trial, GNN_NORM_RUNNING);
	}
}
