/* Unit rows, contrastive losses and the best items of a row. */
#include "kernels/ranking.h"

#include <math.h>

#include "kernels/cpu/kernels.h"
#include "lib/types.h"

#define SCAN_VECTORS 4

static void scale_row(float *to, float factor, const float *row, size_t count)
{
	for (size_t at = 0; at < count; at += GNN_LANES)
		vec_store_part(to + at, vec_load_part(row + at, count - at) * factor, count - at);
}

static void run_rows(struct gnn_backend *backend, gnn_rows_task *task, const void *context,
		     uint32_t rows, uint64_t row_work)
{
	struct gnn_rows_loop loop = { task, context, rows, .work = rows * row_work };

	gnn_cpu_run(backend, &loop);
}

static void normalize_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct gnn_unit_rows *job = context;
	const size_t width = job->rows.columns;

	(void)scratch;
	for (uint32_t r = first; r < end; r++) {
		float *row = gnn_matrix_row(&job->rows, r);
		float square = gnn_row_dot(row, row, width);

		job->gains[r] = square > 0 ? 1 / sqrtf(square) : 1;
		scale_row(row, job->gains[r], row, width);
	}
}

static void normalize(struct gnn_backend *backend, const struct gnn_unit_rows *job)
{
	run_rows(backend, normalize_rows, job, job->rows.rows, job->rows.columns);
}

struct unit_gradient {
	const struct gnn_unit_rows *job;
	const struct gnn_matrix *gradient;
};

static void unnormalize_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct unit_gradient *both = context;
	const size_t width = both->gradient->columns;

	(void)scratch;
	for (uint32_t r = first; r < end; r++) {
		const float *row = gnn_matrix_row(&both->job->rows, r);
		float *slopes = gnn_matrix_row(both->gradient, r);
		const vec along = vec_of(-gnn_row_dot(row, slopes, width));
		const float gain = both->job->gains[r];

		for (size_t at = 0; at < width; at += GNN_LANES) {
			vec unit = vec_load_part(row + at, width - at);
			vec across = vec_fma(along, unit, vec_load_part(slopes + at, width - at));

			vec_store_part(slopes + at, vec_keep(unit > 0, across * gain), width - at);
		}
	}
}

static void normalize_backward(struct gnn_backend *backend, const struct gnn_unit_rows *job,
			       const struct gnn_matrix *gradient)
{
	run_rows(backend, unnormalize_rows, &(struct unit_gradient){ job, gradient },
		 gradient->rows, 2 * (uint64_t)gradient->columns);
}

/* One query's scores, which each loss replaces with their slopes. An absent one is -INFINITY. */
struct contest {
	float own[2];
	float *shared;
	size_t count;
};

static float softmax_loss(struct contest *contest, float weight)
{
	float *shared = contest->shared;
	const size_t count = contest->count;
	vec tops = vec_of(GNN_MAX(contest->own[0], contest->own[1]));
	vec sums = { 0 };

	for (size_t at = 0; at < count; at += GNN_LANES)
		tops = vec_max(tops, vec_load_scores(shared + at, count - at));

	const float top = vec_largest(tops);
	const float positive = contest->own[0] - top;
	const vec own = vec_exp((vec){ positive, contest->own[1] - top });

	for (size_t at = 0; at < count; at += GNN_LANES) {
		vec power = vec_exp(vec_load_scores(shared + at, count - at) - top);

		vec_store_part(shared + at, power, count - at);
		sums += power;
	}

	const float others = vec_sum(sums) + own[1];
	const float gain = weight / (others + own[0]);

	scale_row(shared, gain, shared, count);
	contest->own[0] = -others * gain;
	contest->own[1] = own[1] * gain;
	return weight * (logf(others + own[0]) - positive);
}

/* `weight` is that of one negative. A NaN counts as too close, so that it shows in the loss. */
static float margin_loss(struct contest *contest, float weight)
{
	const float bar = contest->own[0] - 1;
	const float own = contest->own[1] - bar;
	const bool own_is_close = !(own <= 0);
	vec sums = { own_is_close ? own : 0 };
	vec slopes = { own_is_close ? weight : 0 };

	for (size_t at = 0; at < contest->count; at += GNN_LANES) {
		vec excess = vec_load_scores(contest->shared + at, contest->count - at) - bar;
		vec_mask close = ~(excess <= 0);
		vec slope = vec_keep(close, vec_of(weight));

		vec_store_part(contest->shared + at, slope, contest->count - at);
		sums += vec_keep(close, excess);
		slopes += slope;
	}
	contest->own[0] = -vec_sum(slopes);
	contest->own[1] = own_is_close ? weight : 0;
	return weight * vec_sum(sums);
}

static void exclude(const struct gnn_contrast *job, uint32_t row, float *scores)
{
	const size_t words = gnn_excluded_words(job->shared.columns);

	for (size_t word = 0; word < words; word++)
		for (uint32_t bits = job->excluded[row * words + word]; bits; bits &= bits - 1)
			scores[32 * word + (size_t)__builtin_ctz(bits)] = -INFINITY;
}

static void contrast_row(const struct gnn_contrast *job, uint32_t r, unsigned own_count)
{
	const size_t width = job->queries.columns;
	const float *query = gnn_matrix_row(&job->queries, r);
	float *query_gradient = gnn_matrix_row(&job->query_gradient, r);
	struct contest contest = { { 0, -INFINITY }, NULL, job->shared.columns };
	const float negatives = (float)(own_count - 1 + contest.count);

	for (unsigned i = 0; i < own_count; i++)
		contest.own[i] = gnn_row_dot(query, gnn_matrix_row(&job->own[i].rows, r), width) +
				 job->own[i].biases[r];
	if (contest.count) {
		contest.shared = gnn_matrix_row(&job->shared, r);
		exclude(job, r, contest.shared);
	}
	job->losses[r] = job->kind == GNN_CONTRAST_SOFTMAX
				 ? softmax_loss(&contest, job->weight)
				 : margin_loss(&contest, job->weight / GNN_MAX(negatives, 1));
	scale_row(query_gradient, contest.own[0], gnn_matrix_row(&job->own[0].rows, r), width);
	if (own_count > 1)
		gnn_row_add(query_gradient, contest.own[1], gnn_matrix_row(&job->own[1].rows, r),
			    width);
	for (unsigned i = 0; i < own_count; i++) {
		scale_row(gnn_matrix_row(&job->own[i].gradient, r), contest.own[i], query, width);
		job->own[i].bias_gradient[r] = contest.own[i];
	}
}

static void contrast_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct gnn_contrast *job = context;

	(void)scratch;
	for (uint32_t r = first; r < end; r++)
		contrast_row(job, r, job->own[1].rows.rows ? 2 : 1);
}

static void contrast(struct gnn_backend *backend, const struct gnn_contrast *job)
{
	run_rows(backend, contrast_rows, job, job->queries.rows,
		 4 * ((uint64_t)job->queries.columns + job->shared.columns));
}

static void bar_items(const struct gnn_selection *job, uint32_t row, float *scores)
{
	for (uint64_t e = job->barred.offsets[row]; e < job->barred.offsets[row + 1]; e++) {
		uint32_t column = job->barred.indices[e] - job->first_item;

		if (column < job->scores.columns)
			scores[column] = -INFINITY;
	}
}

GNN_FORCE_INLINE bool any_beats(const float *scores, float bar)
{
	vec_mask beats = { 0 };

	GNN_UNROLL
	for (int v = 0; v < SCAN_VECTORS; v++)
		beats |= vec_load(scores + v * GNN_LANES) > bar;
	return vec_nonzero_bits(vec_keep(beats, vec_of(1))) != 0;
}

/* Once the heap is full, few stretches of scores hold any that beats its top. */
static void select_row(const struct gnn_selection *job, const float *scores,
		       struct gnn_choice *heap)
{
	const uint32_t stretch = SCAN_VECTORS * GNN_LANES;
	const uint32_t count = job->scores.columns;

	for (uint32_t first = 0; first < count; first += stretch) {
		if (count - first >= stretch && !any_beats(scores + first, heap->score))
			continue;
		for (uint32_t at = first; at < GNN_MIN(first + stretch, count); at++) {
			struct gnn_choice choice = { scores[at], job->first_item + at };

			if (choice.score > heap->score)
				gnn_choices_replace(heap, job->count, choice);
		}
	}
}

static void select_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct gnn_selection *job = context;

	(void)scratch;
	for (uint32_t r = first; r < end; r++) {
		struct gnn_choice *heap = job->best + (size_t)r * job->count;
		float *scores = gnn_matrix_row(&job->scores, r);

		for (uint32_t i = 0; job->first_item == 0 && i < job->count; i++)
			heap[i] = (struct gnn_choice){ -INFINITY, GNN_NO_ITEM };
		bar_items(job, r, scores);
		select_row(job, scores, heap);
	}
}

static void select_best(struct gnn_backend *backend, const struct gnn_selection *job)
{
	run_rows(backend, select_rows, job, job->count ? job->scores.rows : 0, job->scores.columns);
}

const struct gnn_ranking_ops GNN_ISA(gnn_cpu_ranking_ops) = { normalize, normalize_backward,
							      contrast, select_best };
