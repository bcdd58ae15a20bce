/*
 * Fused attention. A row is read from memory for its score, and again from the cache for its sum.
 * Where heads have columns of their own in a kernel's result, blockIdx.y is the head; where they
 * add to the same columns, one team takes them in turn.
 */
#include <float.h>

#include "kernels/cuda/layers/lengths.cuh"
#include "kernels/cuda/layers/teams.cuh"
#include "kernels/cuda/sparse/sparse.h"

#define EACH_HEAD(head, job) for (uint32_t head = blockIdx.y; head < (job).heads; head += gridDim.y)

/* An edge's score, and its derivatives. */
struct scored {
	float score;
	float own_slope; /* by the own row's term or, for cosines, by the sharpness */
	float far_slope; /* by the product of the far row with the key, or with the own row */
};

GNN_DEVICE bool is_cosine(const gnn_attention &job)
{
	return job.score == GNN_COSINE_SCORE;
}

GNN_DEVICE const float *head_row(const gnn_matrix &matrix, uint32_t row, uint32_t head,
				 uint32_t width)
{
	return gnn_row(matrix, row) + (matrix.columns == width ? 0 : head * width);
}

GNN_DEVICE gnn_softmax &softmax_of(const gnn_attention &job, uint32_t target, uint32_t head)
{
	return job.softmax[(size_t)target * job.heads + head];
}

template <unsigned N>
GNN_DEVICE float dot(const float *a, const float *b, uint32_t width)
{
	float sum = 0;

	for (uint32_t column = threadIdx.x * N; column < width; column += blockDim.x * N) {
		gnn_cell<N> x = gnn_load<N>(a + column);
		gnn_cell<N> y = gnn_load<N>(b + column);

		GNN_EACH(i, N)
			sum += x.at[i] * y.at[i];
	}
	return gnn_lanes_sum(sum);
}

/* A row's product with its key, or its inverse length. */
template <unsigned N>
GNN_DEVICE float term_of(const gnn_attention &job, const float *row, const float *keys,
			 uint32_t head)
{
	float product = dot<N>(row, is_cosine(job) ? row : keys + head * job.width, job.width);

	return is_cosine(job) ? gnn_inverse_length(product) : product;
}

template <unsigned N>
GNN_DEVICE scored score_of(const gnn_attention &job, const float *own, float own_term,
			   const float *far, float far_term)
{
	if (is_cosine(job)) {
		float cosine = dot<N>(own, far, job.width) * (own_term * far_term);

		return { cosine * *job.sharpness, cosine, own_term * far_term * *job.sharpness };
	}

	float slope = own_term + far_term > 0 ? 1 : GNN_LEAKY_SLOPE;

	return { (own_term + far_term) * slope, slope, slope };
}

/* Adds this share's part of one head's result. */
template <unsigned N>
GNN_DEVICE void attend(const gnn_attention &job, const gnn_share &share, gnn_place place,
		       uint32_t head, gnn_strip &result)
{
	const float *own = head_row(job.values, share.row, head, job.width);
	float own_term = term_of<N>(job, own, job.target_key, head);
	float top = -FLT_MAX;
	float total = 0;
	gnn_strip sums = {};

	GNN_EACH_EDGE(edge, share) {
		const float *far = head_row(job.values, job.edges.indices[edge], head, job.width);
		gnn_strip values = gnn_load_strip<N>(far, place);
		float far_term = term_of<N>(job, far, job.source_key, head);
		float score = score_of<N>(job, own, own_term, far, far_term).score;
		float keep = expf(top - fmaxf(top, score));

		top = fmaxf(top, score);

		float weight = expf(score - top);

		total = total * keep + weight;
		GNN_EACH_FLOAT(i)
			sums.at[i] = sums.at[i] * keep + weight * values.at[i];
	}

	float row_top = gnn_merged(share, top, gnn_larger{});
	float keep = expf(top - row_top);

	total = gnn_merged(share, total * keep);
	if (total != 0)
		gnn_add_scaled(result, keep * job.gain / total, sums);
	if (job.softmax && gnn_leads(share) && threadIdx.x == 0 && place.first == 0)
		softmax_of(job, share.row, head) = { own_term,
						     total == 0 ? 0 : row_top + logf(total), 0, 0 };
}

template <unsigned N>
GNN_TEAM_KERNEL void forward_kernel(gnn_attention job)
{
	GNN_EACH_STRIP(place, job.width)
		gnn_each_share(job.edges, [&](gnn_share share) {
			gnn_strip result = {};

			EACH_HEAD(head, job)
				attend<N>(job, share, place, head, result);
			gnn_finish_share<N>(share, result, place, job.out, blockIdx.y * job.width,
					    job.epilogue);
		});
}

/*
 * An edge's pull is the gradient of its weight, and the gradient of its score is its weight times
 * the excess of its pull over the row's mean. Sums with and without the pull give that in one pass.
 */
struct debts {
	float mean_pull;
	float own;     /* the scores' gradients times own_slope, for the whole row */
	gnn_strip far; /* those times far_slope and the far rows, for this share */
};

template <unsigned N>
GNN_DEVICE debts debts_of_target(const gnn_attention_gradient &job, const gnn_share &share,
				 gnn_place place, const float *own)
{
	const gnn_attention &forward = job.forward;
	uint32_t head = blockIdx.y;
	const float *gradient = head_row(job.gradient, share.row, head, forward.width);
	float own_term = softmax_of(forward, share.row, head).target_term;
	float log_sum = softmax_of(forward, share.row, head).log_sum;
	debts pulled = {};
	debts plain = {};

	GNN_EACH_EDGE(edge, share) {
		const float *far =
			head_row(forward.values, forward.edges.indices[edge], head, forward.width);
		gnn_strip values = gnn_load_strip<N>(far, place);
		scored edge_score = score_of<N>(forward, own, own_term, far,
						term_of<N>(forward, far, forward.source_key, head));
		float weight = expf(edge_score.score - log_sum);
		float pull = weight * forward.gain * dot<N>(gradient, far, forward.width);

		pulled.mean_pull += pull;
		pulled.own += pull * edge_score.own_slope;
		plain.own += weight * edge_score.own_slope;
		gnn_add_scaled(pulled.far, pull * edge_score.far_slope, values);
		gnn_add_scaled(plain.far, weight * edge_score.far_slope, values);
	}
	pulled.mean_pull = gnn_merged(share, pulled.mean_pull);
	pulled.own = gnn_merged(share, pulled.own - pulled.mean_pull * plain.own);
	gnn_add_scaled(pulled.far, -pulled.mean_pull, plain.far);
	return pulled;
}

/* A team's sums for the parameters. The sharpness takes the source key's first column. */
struct key_sums {
	gnn_strip source;
	gnn_strip target;
};

template <unsigned N>
GNN_DEVICE void settle_target(const gnn_attention_gradient &job, const gnn_share &share,
			      gnn_place place, key_sums &keys)
{
	const gnn_attention &forward = job.forward;
	const float *own = head_row(forward.values, share.row, blockIdx.y, forward.width);
	gnn_softmax &softmax = softmax_of(forward, share.row, blockIdx.y);
	debts debt = debts_of_target<N>(job, share, place, own);
	gnn_strip values = gnn_load_strip<N>(own, place);
	float once = gnn_leads(share) ? debt.own : 0;

	if (gnn_leads(share) && threadIdx.x == 0 && place.first == 0) {
		softmax.mean_pull = debt.mean_pull;
		softmax.target_pull = debt.own;
	}
	if (!is_cosine(forward)) {
		gnn_add_scaled(keys.source, 1, debt.far);
		gnn_add_scaled(keys.target, once, values);
		return;
	}
	keys.source.at[0] += once;
	gnn_add_scaled(debt.far, gnn_length_factor(forward, once, softmax.target_term), values);
	if (job.values_gradient.data)
		gnn_finish_share<N>(share, debt.far, place, job.values_gradient, 0, {});
}

/* Each block writes a row of `parts`: its sums for the source keys, and then the target keys. */
template <unsigned N>
GNN_TEAM_KERNEL void targets_kernel(gnn_attention_gradient job, gnn_matrix parts)
{
	uint32_t slice = blockIdx.y * job.forward.width;

	GNN_EACH_STRIP(place, job.forward.width) {
		key_sums keys = {};

		gnn_each_share(job.forward.edges,
			       [&](gnn_share share) { settle_target<N>(job, share, place, keys); });
		gnn_merge_teams(keys.source.at, gnn_plus{});
		gnn_merge_teams(keys.target.at, gnn_plus{});
		if (threadIdx.y != 0)
			continue;
		gnn_finish_strip<N>(keys.source, place, parts, blockIdx.x, slice, {});
		gnn_finish_strip<N>(keys.target, place, parts, blockIdx.x,
				    parts.columns / 2 + slice, {});
	}
}

/* What a source has from being a target too. */
template <unsigned N>
GNN_DEVICE void add_target_part(const gnn_attention_gradient &job, uint32_t row, gnn_place place,
				uint32_t head, gnn_strip &sums)
{
	const gnn_attention &forward = job.forward;

	if (is_cosine(forward))
		gnn_add_scaled(sums, 1,
			       gnn_load_strip<N>(gnn_row(job.values_gradient, row), place));
	else
		gnn_add_scaled(sums, softmax_of(forward, row, head).target_pull,
			       gnn_load_strip<N>(forward.target_key + head * forward.width, place));
}

template <unsigned N>
GNN_DEVICE void settle_source(const gnn_attention_gradient &job, const gnn_share &share,
			      gnn_place place, uint32_t head, gnn_strip &sums)
{
	const gnn_attention &forward = job.forward;
	const float *own = head_row(forward.values, share.row, head, forward.width);
	float own_term = term_of<N>(forward, own, forward.source_key, head);
	float debt = 0;

	GNN_EACH_EDGE(edge, share) {
		uint32_t target = job.transposed.indices[edge];
		gnn_softmax softmax = softmax_of(forward, target, head);
		const float *gradient = head_row(job.gradient, target, head, forward.width);
		const float *far = head_row(forward.values, target, head, forward.width);
		scored edge_score = score_of<N>(forward, own, own_term, far, softmax.target_term);
		float weight = expf(edge_score.score - softmax.log_sum);
		float excess =
			forward.gain * dot<N>(gradient, own, forward.width) - softmax.mean_pull;

		debt += weight * excess * edge_score.own_slope;
		gnn_add_scaled(sums, weight * forward.gain, gnn_load_strip<N>(gradient, place));
		if (is_cosine(forward))
			gnn_add_scaled(sums, weight * excess * edge_score.far_slope,
				       gnn_load_strip<N>(far, place));
	}
	if (is_cosine(forward))
		gnn_add_scaled(sums, gnn_length_factor(forward, debt, own_term),
			       gnn_load_strip<N>(own, place));
	else
		gnn_add_scaled(sums, debt,
			       gnn_load_strip<N>(forward.source_key + head * forward.width, place));
	if (gnn_leads(share) && share.row < forward.edges.rows)
		add_target_part<N>(job, share.row, place, head, sums);
}

template <unsigned N>
GNN_TEAM_KERNEL void sources_kernel(gnn_attention_gradient job)
{
	GNN_EACH_STRIP(place, job.forward.width)
		gnn_each_share(job.transposed, [&](gnn_share share) {
			gnn_strip sums = {};

			EACH_HEAD(head, job.forward)
				settle_source<N>(job, share, place, head, sums);
			gnn_finish_share<N>(share, sums, place, job.values_gradient,
					    blockIdx.y * job.forward.width, job.epilogue);
		});
}

static bool quads_fit(const gnn_attention &job)
{
	return job.width % 4 == 0 && gnn_all_quads(job.values, job.source_key, job.target_key);
}

static bool quads_fit(const gnn_attention_gradient &job)
{
	return quads_fit(job.forward) &&
	       gnn_all_quads(job.gradient, job.values_gradient, job.epilogue);
}

static gnn_shape shape_for(const gnn_attention &job, const gnn_matrix &result)
{
	return gnn_shape_teams(result.rows, job.width, result.columns == job.width ? 1 : job.heads);
}

static void forward(gnn_backend *backend, const gnn_attention *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	bool quads = quads_fit(*job) && gnn_all_quads(job->out, job->epilogue);

	if (gnn_cuda_chains(cuda, job, &job->edges))
		return gnn_cuda_cosine_forward(cuda, job);
	gnn_launch(cuda, quads ? forward_kernel<4> : forward_kernel<1>, shape_for(*job, job->out),
		   *job);
}

static void add_parts(gnn_cuda *cuda, gnn_matrix parts, uint32_t first, uint32_t count, float *sums)
{
	parts = gnn_matrix_columns(parts, first, count);
	gnn_cuda_add_column_sums(cuda, &parts, nullptr, sums);
}

static void backward_targets(gnn_backend *backend, const gnn_attention_gradient *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	const gnn_attention &forward = job->forward;
	gnn_shape shape = gnn_shape_teams(forward.edges.rows, forward.width, forward.heads);
	uint32_t count = forward.heads * forward.width;

	if (forward.edges.rows == 0 || count == 0)
		return;
	if (gnn_cuda_chains(cuda, &forward, &forward.edges))
		return gnn_cuda_cosine_targets(cuda, job);

	void *scratch = gnn_cuda_scratch(cuda, GNN_SCRATCH_CALLER,
					 sizeof(float) * shape.grid.x * 2 * count);
	gnn_matrix parts = gnn_matrix_of(static_cast<float *>(scratch), shape.grid.x, 2 * count);

	gnn_launch(cuda, quads_fit(*job) ? targets_kernel<4> : targets_kernel<1>, shape, *job,
		   parts);
	if (forward.score == GNN_COSINE_SCORE) {
		add_parts(cuda, parts, 0, 1, job->sharpness_gradient);
	} else {
		add_parts(cuda, parts, 0, count, job->source_key_gradient);
		add_parts(cuda, parts, count, count, job->target_key_gradient);
	}
}

static void backward_sources(gnn_backend *backend, const gnn_attention_gradient *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);

	if (gnn_cuda_chains(cuda, &job->forward, &job->transposed))
		return gnn_cuda_cosine_sources(cuda, job);
	gnn_launch(cuda, quads_fit(*job) ? sources_kernel<4> : sources_kernel<1>,
		   shape_for(job->forward, job->values_gradient), *job);
}

extern "C" const gnn_attention_ops gnn_cuda_attention_ops = { forward, backward_targets,
							      backward_sources };
