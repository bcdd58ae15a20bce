/*
 * Unit rows, contrastive losses and the best items of a row. The lanes of a row each take every
 * blockDim.x-th column, so none reads what another writes.
 */
#include "kernels/cuda/rows.cuh"

extern "C" {
#include "kernels/ranking.h"
}

GNN_DEVICE float row_dot(const float *a, const float *b, uint32_t width)
{
	float sum = 0;

	GNN_EACH_OWN_COLUMN(column, width)
		sum += a[column] * b[column];
	return gnn_lanes_sum(sum);
}

GNN_KERNEL void normalize_rows(gnn_unit_rows job)
{
	uint64_t at = gnn_thread_row();

	if (at >= job.rows.rows)
		return;
	float *row = gnn_row(job.rows, at);
	float square = row_dot(row, row, job.rows.columns);
	float gain = square > 0 ? 1 / sqrtf(square) : 1;

	GNN_EACH_OWN_COLUMN(column, job.rows.columns)
		row[column] *= gain;
	if (threadIdx.x == 0)
		job.gains[at] = gain;
}

GNN_KERNEL void unnormalize_rows(gnn_unit_rows job, gnn_matrix gradient)
{
	uint64_t at = gnn_thread_row();

	if (at >= gradient.rows)
		return;
	const float *row = gnn_row(job.rows, at);
	float *slopes = gnn_row(gradient, at);
	float along = row_dot(row, slopes, gradient.columns);

	GNN_EACH_OWN_COLUMN(column, gradient.columns) {
		float across = slopes[column] - along * row[column];

		slopes[column] = row[column] > 0 ? across * job.gains[at] : 0;
	}
}

/* One query's scores, which each loss replaces with their slopes. An absent one is -INFINITY. */
struct contest {
	float positive;
	float negative;
	float *shared;
	const uint32_t *excluded;
	uint32_t count;
};

GNN_DEVICE float shared_score(const contest &scores, uint32_t column)
{
	return scores.excluded[column / 32] >> column % 32 & 1 ? -INFINITY : scores.shared[column];
}

GNN_DEVICE float softmax_loss(contest &scores, float weight)
{
	float top = fmaxf(scores.positive, scores.negative);
	float others = 0;

	GNN_EACH_OWN_COLUMN(column, scores.count)
		top = fmaxf(top, shared_score(scores, column));
	top = gnn_lanes_max(top);
	GNN_EACH_OWN_COLUMN(column, scores.count)
		others += expf(shared_score(scores, column) - top);
	others = gnn_lanes_sum(others) + expf(scores.negative - top);

	float positive = scores.positive - top;
	float total = others + expf(positive);
	float gain = weight / total;

	GNN_EACH_OWN_COLUMN(column, scores.count)
		scores.shared[column] = expf(shared_score(scores, column) - top) * gain;
	scores.positive = -others * gain;
	scores.negative = expf(scores.negative - top) * gain;
	return weight * (logf(total) - positive);
}

/* `weight` is that of one negative. A NaN counts as too close, so that it shows in the loss. */
GNN_DEVICE float margin_loss(contest &scores, float weight)
{
	float bar = scores.positive - 1;
	float own = scores.negative - bar;
	float sum = 0;
	float slopes = 0;

	GNN_EACH_OWN_COLUMN(column, scores.count) {
		float excess = shared_score(scores, column) - bar;
		float slope = excess <= 0 ? 0 : weight;

		scores.shared[column] = slope;
		sum += excess <= 0 ? 0 : excess;
		slopes += slope;
	}
	scores.negative = own <= 0 ? 0 : weight;
	scores.positive = -(gnn_lanes_sum(slopes) + scores.negative);
	return weight * (gnn_lanes_sum(sum) + (own <= 0 ? 0 : own));
}

GNN_DEVICE float own_score(const gnn_candidates &own, uint64_t at, const float *query)
{
	return row_dot(query, gnn_row(own.rows, at), own.rows.columns) + own.biases[at];
}

GNN_DEVICE void pass_to_own(const gnn_candidates &own, uint64_t at, const float *query, float slope)
{
	GNN_EACH_OWN_COLUMN(column, own.rows.columns)
		gnn_row(own.gradient, at)[column] = slope * query[column];
	if (threadIdx.x == 0)
		own.bias_gradient[at] = slope;
}

GNN_KERNEL void contrast_rows(gnn_contrast job)
{
	uint64_t at = gnn_thread_row();

	if (at >= job.queries.rows)
		return;
	const bool paired = job.own[1].rows.rows > 0;
	const float *query = gnn_row(job.queries, at);
	contest scores = { own_score(job.own[0], at, query), -INFINITY, NULL, NULL,
			   job.shared.columns };

	if (paired)
		scores.negative = own_score(job.own[1], at, query);
	if (scores.count) {
		scores.shared = gnn_row(job.shared, at);
		scores.excluded = job.excluded + at * gnn_excluded_words(scores.count);
	}
	float loss = job.kind == GNN_CONTRAST_SOFTMAX
			     ? softmax_loss(scores, job.weight)
			     : margin_loss(scores, job.weight / fmaxf(scores.count + paired, 1));

	if (threadIdx.x == 0)
		job.losses[at] = loss;
	GNN_EACH_OWN_COLUMN(column, job.queries.columns)
		gnn_row(job.query_gradient, at)[column] =
			scores.positive * gnn_row(job.own[0].rows, at)[column] +
			(paired ? scores.negative * gnn_row(job.own[1].rows, at)[column] : 0);
	pass_to_own(job.own[0], at, query, scores.positive);
	if (paired)
		pass_to_own(job.own[1], at, query, scores.negative);
}

/* An item may be barred twice, so each column has one lane that may write it. */
GNN_DEVICE void bar_items(const gnn_selection &job, uint64_t row, float *scores)
{
	for (uint64_t e = job.barred.offsets[row]; e < job.barred.offsets[row + 1]; e++) {
		uint32_t column = job.barred.indices[e] - job.first_item;

		if (column < job.scores.columns && column % blockDim.x == threadIdx.x)
			scores[column] = -INFINITY;
	}
}

/* A warp takes a row. Its lanes look for scores that beat the heap's top, which lane 0 keeps. */
GNN_KERNEL void select_rows(gnn_selection job)
{
	uint64_t at = gnn_thread_row();

	if (at >= job.scores.rows)
		return;
	gnn_choice *heap = job.best + at * job.count;
	float *scores = gnn_row(job.scores, at);
	const bool keeper = threadIdx.x == 0;

	for (uint32_t i = 0; keeper && job.first_item == 0 && i < job.count; i++)
		heap[i] = gnn_choice{ -INFINITY, GNN_NO_ITEM };
	bar_items(job, at, scores);
	__syncwarp();
	float bar = __shfl_sync(~0U, keeper ? heap->score : 0, 0);

	for (uint32_t first = 0; first < job.scores.columns; first += GNN_WARP) {
		uint32_t own = first + threadIdx.x;
		unsigned beats = __ballot_sync(~0U, own < job.scores.columns && scores[own] > bar);

		if (!beats)
			continue;
		for (uint32_t column = first; keeper && beats; column++, beats >>= 1)
			if ((beats & 1) && scores[column] > heap->score)
				gnn_choices_replace(heap, job.count,
						    { scores[column], job.first_item + column });
		bar = __shfl_sync(~0U, keeper ? heap->score : 0, 0);
	}
}

static void normalize(gnn_backend *backend, const gnn_unit_rows *job)
{
	gnn_launch(gnn_cuda_enter(backend), normalize_rows,
		   gnn_shape_rows(job->rows.rows, gnn_lanes_for(job->rows.columns)), *job);
}

static void normalize_backward(gnn_backend *backend, const gnn_unit_rows *job,
			       const gnn_matrix *gradient)
{
	gnn_launch(gnn_cuda_enter(backend), unnormalize_rows,
		   gnn_shape_rows(gradient->rows, gnn_lanes_for(gradient->columns)), *job,
		   *gradient);
}

static void contrast(gnn_backend *backend, const gnn_contrast *job)
{
	unsigned lanes = gnn_lanes_for((uint64_t)job->queries.columns + job->shared.columns);

	gnn_launch(gnn_cuda_enter(backend), contrast_rows, gnn_shape_rows(job->queries.rows, lanes),
		   *job);
}

static void select_best(gnn_backend *backend, const gnn_selection *job)
{
	gnn_launch(gnn_cuda_enter(backend), select_rows,
		   gnn_shape_rows(job->count ? job->scores.rows : 0, GNN_WARP), *job);
}

extern "C" const gnn_ranking_ops gnn_cuda_ranking_ops = { normalize, normalize_backward, contrast,
							  select_best };
