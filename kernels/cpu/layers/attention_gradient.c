/*
 * Attention's backward pass. An edge's pull is the gradient of its weight, gradient_i · v_j, and
 * the gradient of its score is its weight times the excess of its pull over the row's mean.
 */
#include <string.h>

#include "kernels/cpu/layers/scores.h"

/*
 * Takes each edge's pull less the mean, and leaves in `pulls` the factor on the far end's values:
 * in the gradient of the source key or, for cosines, in that of the row's own values.
 * Returns the debt: the gradient of the row's own term or, for cosines, of the sharpness.
 */
static float settle(const struct head *head, struct edges *edges)
{
	vec sum = { 0 };

	EACH_EDGE_VECTOR(i, edges) {
		vec raw = vec_load(edges->raw + i);
		vec pull = load_edges(edges, edges->pulls, i, 0) * vec_load(edges->weights + i);

		if (is_cosine(head->job)) {
			sum += pull * raw;
			pull *= load_edges(edges, edges->terms, i, 0) *
				(head->own_term * *head->job->sharpness);
		} else {
			pull = vec_select(raw > 0, pull, pull * GNN_LEAKY_SLOPE);
			sum += pull;
		}
		vec_store(edges->pulls + i, pull);
	}
	return vec_sum(sum);
}

/* A length at its floor is a constant. */
static void add_length_gradient(const struct head *head, float debt, float *gradient)
{
	float inverse = head->own_term;

	if (inverse < 1 / GNN_LEAST_LENGTH)
		gnn_row_add(gradient, -debt * *head->job->sharpness * inverse * inverse, head->own,
			    head->job->width);
}

static void weigh_sources(const struct head *head, uint64_t first, float log_sum,
			  const float *gradient, struct edges *edges)
{
	score_sources(head, first, edges);
	exponentiate(edges, log_sum);
	gnn_bundle_dots(&edges->others, gradient, edges->pulls);
	EACH_EDGE_VECTOR(i, edges)
		vec_store(edges->pulls + i,
			  load_edges(edges, edges->pulls, i, 0) * head->job->gain);
}

/* Adds to `through_sources` the sources' values, each times its factor from settle. */
static float target_head(const struct head *head, struct gnn_softmax *softmax,
			 const float *gradient, float *through_sources)
{
	float debt = 0;
	struct edges edges;
	float mean = 0;

	edges.others.count = 0;
	for (uint64_t first = head->first; first < head->end; first += GNN_BUNDLE) {
		weigh_sources(head, first, softmax->log_sum, gradient, &edges);
		mean += gnn_row_dot(edges.weights, edges.pulls, vec_round_up(edges.others.count));
	}
	softmax->mean_pull = mean;
	for (uint64_t first = head->first; first < head->end; first += GNN_BUNDLE) {
		if (head->end - head->first > GNN_BUNDLE)
			weigh_sources(head, first, softmax->log_sum, gradient, &edges);
		EACH_EDGE_VECTOR(i, &edges)
			vec_store(edges.pulls + i, vec_load(edges.pulls + i) - mean);
		debt += settle(head, &edges);
		gnn_bundle_blend(&edges.others, edges.pulls, 1, through_sources);
	}
	return debt;
}

static size_t key_floats(const struct gnn_attention *job)
{
	return (size_t)job->heads * job->width;
}

static void additive_target(const struct head *head, struct gnn_softmax *softmax,
			    const float *gradient, float *key_sums)
{
	softmax->target_pull = target_head(head, softmax, gradient, key_sums);
	gnn_row_add(key_sums + key_floats(head->job), softmax->target_pull, head->own,
		    head->job->width);
}

/* Writes the gradient that a row gets as a target, and returns its share of the sharpness's. */
static float cosine_target(const struct head *head, struct gnn_softmax *softmax,
			   const float *gradient, float *values_gradient)
{
	memset(values_gradient, 0, head->job->width * sizeof(float));

	float debt = target_head(head, softmax, gradient, values_gradient);

	add_length_gradient(head, debt, values_gradient);
	return debt;
}

/* `sums` holds the gradients of both keys, or of the sharpness. */
static void target_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_attention_gradient *job = context;
	const struct gnn_attention *forward = &job->forward;

	for (uint32_t h = 0; h < forward->heads; h++) {
		struct head head = head_of(forward, &forward->edges, row, h);
		struct gnn_softmax *softmax = &forward->softmax[(size_t)row * forward->heads + h];
		struct gnn_matrix gradient = gnn_head_columns(job->gradient, h, forward->width);
		const float *own_gradient = gnn_matrix_row(&gradient, row);

		prefetch(&head, &forward->edges, row, &forward->values);
		head.own_term = softmax->target_term;
		if (is_cosine(forward))
			*sums += cosine_target(&head, softmax, own_gradient,
					       job->values_gradient.data
						       ? gnn_matrix_row(&job->values_gradient, row)
						       : scratch);
		else
			additive_target(&head, softmax, own_gradient,
					sums + (size_t)h * forward->width);
	}
}

void gnn_cpu_backward_targets(struct gnn_backend *backend, const struct gnn_attention_gradient *job)
{
	const struct gnn_attention *forward = &job->forward;
	struct gnn_row_loop loop = { target_row, job, work_of(forward), forward->values.columns };
	size_t count = key_floats(forward);
	float *sums = gnn_sum_rows(backend, &loop, forward->edges.rows,
				   is_cosine(forward) ? 1 : 2 * count);

	if (sums && is_cosine(forward)) {
		*job->sharpness_gradient += *sums;
	} else if (sums) {
		gnn_row_add(job->source_key_gradient, 1, sums, count);
		gnn_row_add(job->target_key_gradient, 1, sums + count, count);
	}
}

/* Gives the edges out of a source their weights, and their pulls less their targets' means. */
static void weigh_targets(const struct head *head, const uint32_t *targets,
			  const struct gnn_bundle *gradients, struct edges *edges)
{
	const struct gnn_attention *job = head->job;
	float log_sums[GNN_BUNDLE];
	float means[GNN_BUNDLE];

	for (uint32_t i = 0; i < gradients->count; i++) {
		struct gnn_softmax softmax =
			job->softmax[(size_t)targets[i] * job->heads + head->number];

		edges->terms[i] = softmax.target_term;
		log_sums[i] = softmax.log_sum;
		means[i] = softmax.mean_pull;
	}
	gnn_bundle_dots(gradients, head->own, edges->pulls);
	score(head, edges);
	EACH_EDGE_VECTOR(i, edges) {
		vec excess =
			vec_load(edges->weights + i) - load_edges(edges, log_sums, i, INFINITY);

		vec_store(edges->weights + i, vec_exp(excess));
		vec_store(edges->pulls + i, load_edges(edges, edges->pulls, i, 0) * job->gain -
						    load_edges(edges, means, i, 0));
	}
}

static void source_head(const struct gnn_attention_gradient *job, const struct head *head,
			float *sums)
{
	struct gnn_matrix gradient =
		gnn_head_columns(job->gradient, head->number, head->job->width);
	const uint32_t *targets = job->transposed.indices;
	struct gnn_bundle gradients;
	float debt = 0;
	struct edges edges;

	for (uint64_t first = head->first; first < head->end; first += GNN_BUNDLE) {
		gnn_bundle_gather(&gradients, &gradient, targets, first, head->end);
		edges.others.count = gradients.count;
		if (is_cosine(head->job))
			gnn_bundle_gather(&edges.others, &head->values, targets, first, head->end);
		weigh_targets(head, targets + first, &gradients, &edges);
		debt += settle(head, &edges);
		scale_edges(&edges, edges.weights, head->job->gain);
		gnn_bundle_blend(&gradients, edges.weights, 1, sums);
		if (is_cosine(head->job))
			gnn_bundle_blend(&edges.others, edges.pulls, 1, sums);
	}
	if (is_cosine(head->job))
		add_length_gradient(head, debt, sums);
	else
		gnn_row_add(sums, debt, key_of(head, head->job->source_key), head->job->width);
}

GNN_FORCE_INLINE void prefetch_targets(const struct gnn_attention_gradient *job, uint32_t row)
{
	const struct gnn_attention *forward = &job->forward;
	struct gnn_matrix softmax = gnn_matrix_of((float *)forward->softmax, forward->edges.rows,
						  forward->heads * GNN_SOFTMAX_FLOATS);

	gnn_prefetch_next(&job->transposed, row, &softmax, 0, softmax.columns);
	if (is_cosine(forward))
		gnn_prefetch_next(&job->transposed, row, &forward->values, 0, forward->width);
}

static void source_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_attention_gradient *job = context;
	const struct gnn_attention *forward = &job->forward;
	size_t bytes = forward->values.columns * sizeof(*sums);
	bool target = row < forward->edges.rows;

	(void)scratch;
	prefetch_targets(job, row);
	if (target && is_cosine(forward))
		memcpy(sums, gnn_matrix_row(&job->values_gradient, row), bytes);
	else
		memset(sums, 0, bytes);
	for (uint32_t h = 0; h < forward->heads; h++) {
		struct head head = head_of(forward, &job->transposed, row, h);
		float *slice = sums + head.column;

		prefetch(&head, &job->transposed, row, &job->gradient);
		head.own_term = own_term(&head, forward->source_key);
		source_head(job, &head, slice);
		if (target && !is_cosine(forward))
			gnn_row_add(slice,
				    forward->softmax[(size_t)row * forward->heads + h].target_pull,
				    key_of(&head, forward->target_key), forward->width);
	}
}

void gnn_cpu_backward_sources(struct gnn_backend *backend, const struct gnn_attention_gradient *job)
{
	struct gnn_row_loop loop = { source_row, job, work_of(&job->forward), 0 };

	gnn_make_rows(backend, &loop, &job->values_gradient, &job->epilogue);
}
