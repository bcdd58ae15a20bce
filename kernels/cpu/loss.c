/* Each loss returns a row's value and writes its gradient, times a weight, over `slopes`. */
#include <math.h>
#include <string.h>

#include "kernels/cpu/kernels.h"

static float softmax_loss(const float *logits, size_t count, int32_t target, float weight,
			  float *slopes, float *powers)
{
	const float wanted = logits[target];
	vec tops = vec_of(-INFINITY);
	vec sums = { 0 };

	for (size_t at = 0; at < count; at += GNN_LANES)
		tops = vec_max(tops, vec_load_scores(logits + at, count - at));

	const float top = vec_largest(tops);

	for (size_t at = 0; at < count; at += GNN_LANES) {
		vec power = vec_exp(vec_load_scores(logits + at, count - at) - top);

		vec_store(powers + at, power);
		sums += power;
	}

	const float sum = vec_sum(sums);
	const float gain = weight / sum;

	for (size_t at = 0; at < count; at += GNN_LANES)
		vec_store_part(slopes + at, vec_load(powers + at) * gain, count - at);
	slopes[target] = powers[target] * gain - weight;
	return logf(sum) + (top - wanted);
}

static float sigmoid_loss(const float *logits, size_t count, const float *targets, float weight,
			  float *slopes)
{
	double sum = 0;

	for (size_t c = 0; c < count; c++) {
		float logit = logits[c];
		float power = expf(-fabsf(logit));
		float chance = (logit >= 0 ? 1 : power) / (1 + power);

		sum += (logit > 0 ? logit : 0) - logit * targets[c] + log1pf(power);
		slopes[c] = (chance - targets[c]) * (weight / (float)count);
	}
	return (float)(sum / (double)count);
}

static float squared_loss(const float *logits, size_t count, const float *targets, float weight,
			  float *slopes)
{
	double sum = 0;

	for (size_t c = 0; c < count; c++) {
		float error = logits[c] - targets[c];

		sum += error * error;
		slopes[c] = error * (2 * weight / (float)count);
	}
	return (float)(sum / (double)count);
}

static float row_loss(const struct gnn_loss *job, uint32_t row, float weight, float *scratch)
{
	const size_t count = job->logits.columns;
	const float *logits = gnn_matrix_row(&job->logits, row);
	const int32_t *classes = job->targets;
	const float *values = job->targets;
	float *slopes = job->gradient.data ? gnn_matrix_row(&job->gradient, row)
					   : scratch + vec_round_up(count);

	/* A row that does not count may have no valid target. */
	if (weight == 0 || count == 0) {
		memset(slopes, 0, count * sizeof(*slopes));
		return 0;
	}
	if (job->kind == GNN_SOFTMAX_LOSS)
		return softmax_loss(logits, count, classes[row], weight, slopes, scratch);
	if (job->kind == GNN_SIGMOID_LOSS)
		return sigmoid_loss(logits, count, values + row * count, weight, slopes);
	return squared_loss(logits, count, values + row * count, weight, slopes);
}

static void loss_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct gnn_loss *job = context;

	for (uint32_t row = first; row < end; row++) {
		float weight = job->weights ? job->weights[row] : 1;

		job->losses[row] = weight * row_loss(job, row, weight, scratch);
	}
}

void GNN_ISA(gnn_cpu_loss)(struct gnn_backend *backend, const struct gnn_loss *job)
{
	size_t width = vec_round_up(job->logits.columns);
	struct gnn_rows_loop loop = { .task = loss_rows,
				      .context = job,
				      .rows = job->logits.rows,
				      .work = (uint64_t)job->logits.rows * (4 * width + 64),
				      .scratch_floats = 2 * width };

	gnn_cpu_run(backend, &loop);
}
