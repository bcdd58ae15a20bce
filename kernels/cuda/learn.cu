/* The two ends of the backward pass: the losses and the optimizers. */
#include "kernels/cuda/core.h"
#include "kernels/cuda/rows.cuh"

extern "C" {
#include "kernels/adam.h"
}

/* The lanes of a row each take every blockDim.x-th column. `gradient` may be NULL. */
struct loss_row {
	const float *logits;
	float *gradient;
	uint32_t columns;
	float weight;
};

GNN_DEVICE float softmax_loss(const loss_row &row, uint32_t target)
{
	float top = -INFINITY;
	float total = 0;
	float chosen = 0;

	GNN_EACH_OWN_COLUMN(column, row.columns)
		top = fmaxf(top, row.logits[column]);
	top = gnn_lanes_max(top);
	GNN_EACH_OWN_COLUMN(column, row.columns) {
		total += expf(row.logits[column] - top);
		if (column == target)
			chosen = row.logits[column] - top;
	}
	total = gnn_lanes_sum(total);
	if (row.gradient)
		GNN_EACH_OWN_COLUMN(column, row.columns)
			row.gradient[column] =
				row.weight * (expf(row.logits[column] - top) / total -
					      (column == target ? 1.0F : 0.0F));
	return logf(total) - gnn_lanes_sum(chosen);
}

GNN_DEVICE float mean_loss(const loss_row &row, gnn_loss_kind kind, const float *targets)
{
	float total = 0;

	GNN_EACH_OWN_COLUMN(column, row.columns) {
		float logit = row.logits[column];
		float target = targets[column];
		float slope;

		if (kind == GNN_SIGMOID_LOSS) {
			float small = expf(-fabsf(logit));

			total += fmaxf(logit, 0) - logit * target + log1pf(small);
			slope = (logit >= 0 ? 1 : small) / (1 + small) - target;
		} else {
			total += (logit - target) * (logit - target);
			slope = 2 * (logit - target);
		}
		if (row.gradient)
			row.gradient[column] = row.weight * slope / (float)row.columns;
	}
	return gnn_lanes_sum(total) / (float)row.columns;
}

/* A row that does not count may have no valid target. */
GNN_DEVICE float no_loss(const loss_row &row)
{
	if (row.gradient)
		GNN_EACH_OWN_COLUMN(column, row.columns)
			row.gradient[column] = 0;
	return 0;
}

GNN_KERNEL void loss_rows(gnn_loss job)
{
	uint64_t at = gnn_thread_row();

	if (at >= job.logits.rows)
		return;
	loss_row row = { gnn_row(job.logits, at),
			 job.gradient.data ? gnn_row(job.gradient, at) : NULL, job.logits.columns,
			 job.weights ? job.weights[at] : 1 };
	float loss;

	if (row.weight == 0 || row.columns == 0)
		loss = no_loss(row);
	else if (job.kind == GNN_SOFTMAX_LOSS)
		loss = softmax_loss(row, static_cast<const uint32_t *>(job.targets)[at]);
	else
		loss = mean_loss(row, job.kind,
				 static_cast<const float *>(job.targets) + at * row.columns);
	if (threadIdx.x == 0)
		job.losses[at] = row.weight * loss;
}

void gnn_cuda_loss(gnn_backend *backend, const gnn_loss *job)
{
	gnn_launch(gnn_cuda_enter(backend), loss_rows,
		   gnn_shape_rows(job->logits.rows, gnn_lanes_for(job->logits.columns)), *job);
}

GNN_KERNEL void update_values(gnn_update job, gnn_step_gains gains)
{
	uint64_t at = gnn_thread_row();

	if (at >= job.count)
		return;
	float *gradient = job.gradients + at;

	if (job.rows)
		at = (uint64_t)job.rows[at / job.width] * job.width + at % job.width;
	float step = *gradient + job.weight_decay * job.values[at];

	if (job.optimizer == GNN_ADAM) {
		float first = job.moments[0][at];
		float second = job.moments[1][at];

		first += (float)(1 - GNN_ADAM_DECAY1) * (step - first);
		second = (float)GNN_ADAM_DECAY2 * second +
			 (float)(1 - GNN_ADAM_DECAY2) * step * step;
		job.moments[0][at] = first;
		job.moments[1][at] = second;
		step = first / (sqrtf(second) * gains.root + GNN_ADAM_EPSILON);
	}
	job.values[at] -= gains.step * step;
	*gradient = 0;
}

void gnn_cuda_update(gnn_backend *backend, const gnn_update *job)
{
	gnn_launch(gnn_cuda_enter(backend), update_values, gnn_shape_rows(job->count, 1), *job,
		   gnn_step_gains_of(job));
}

GNN_KERNEL void scale_values(float *values, size_t count, float factor)
{
	uint64_t at = gnn_thread_row();

	if (at < count)
		values[at] *= factor;
}

void gnn_cuda_scale(gnn_backend *backend, float *values, size_t count, float factor)
{
	gnn_launch(gnn_cuda_enter(backend), scale_values, gnn_shape_rows(count, 1), values, count,
		   factor);
}
