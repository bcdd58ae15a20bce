/*
 * Attention's backward pass. An edge's pull is the gradient of its weight, gradient_i · v_j, and
 * the gradient of its score is its weight times the excess of its pull over the row's mean.
 */
#include <string.h>

#include "kernels/cpu/layers/scores.h"

/* What an edge's end owes to the scores, summed over its edges. */
struct debt {
	float own;       /* times its key or, for cosines, times its own values */
	float sharpness; /* the gradient of that parameter */
};

/*
 * Takes each edge's pull less the mean, and leaves in `pulls` the factor on the far end's values:
 * in the gradient of the source key or, for cosines, in that of the row's own values.
 */
static void settle(const struct head *head, struct edges *edges, struct debt *debt)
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
	if (is_cosine(head->job))
		debt->sharpness += vec_sum(sum);
	else
		debt->own += vec_sum(sum);
}

/* Adds the part of a row's gradient that comes through its own term. */
static void repay(const struct head *head, struct debt debt, const float *keys, float *gradient)
{
	const struct gnn_attention *job = head->job;

	if (!is_cosine(job))
		gnn_row_add(gradient, debt.own, key_of(head, keys), job->width);
	else if (head->own_term < 1 / GNN_LEAST_LENGTH)
		gnn_row_add(gradient,
			    -debt.sharpness * *job->sharpness * head->own_term * head->own_term,
			    head->own, job->width);
}

static void weigh_sources(const struct head *head, uint64_t first, float log_sum,
			  const float *gradient, struct edges *edges)
{
	score_sources(head, first, edges);
	exponentiate(edges, log_sum);
	gnn_bundle_dots(&edges->others, gradient, edges->pulls);
	EACH_EDGE_VECTOR(i, edges)
		vec_store(edges->pulls + i, load_edges(edges, edges->pulls, i, 0) * head->job->gain);
}

/* Adds to `through_sources` the sources' values, each times its factor from settle. */
static struct debt target_head(const struct head *head, struct gnn_softmax *softmax,
			       const float *gradient, float *through_sources)
{
	struct debt debt = { 0 };
	struct edges edges;
	float mean = 0;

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
		settle(head, &edges, &debt);
		gnn_bundle_blend(&edges.others, edges.pulls, 1, through_sources);
	}
	return debt;
}

static size_t key_floats(const struct gnn_attention *job)
{
	return (size_t)job->heads * job->width;
}

/* `sums` holds the gradients of both keys, or of the sharpness. */
static void target_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_attention_gradient *job = context;
	const struct gnn_attention *forward = &job->forward;
	uint32_t source = forward->first_target + row;
	bool wanted = job->values_gradient.data != NULL;
	float *own_gradient = wanted ? gnn_matrix_row(&job->values_gradient, source) : scratch;

	memset(own_gradient, 0, forward->values.columns * sizeof(float));
	for (uint32_t h = 0; h < forward->heads; h++) {
		struct head head = head_of(forward, &forward->edges, row, source, h);
		struct gnn_softmax *softmax = &forward->softmax[(size_t)row * forward->heads + h];
		struct gnn_matrix gradient = gnn_head_columns(job->gradient, h, forward->width);
		float *key_sums = sums + (size_t)h * forward->width;

		prefetch(&head, &forward->edges, row, &forward->values);
		head.own_term = softmax->target_term;

		struct debt debt = target_head(&head, softmax, gnn_matrix_row(&gradient, row),
					       is_cosine(forward) ? own_gradient : key_sums);

		if (is_cosine(forward))
			*sums += debt.sharpness;
		else
			gnn_row_add(key_sums + key_floats(forward), debt.own, head.own, forward->width);
		if (wanted)
			repay(&head, debt, forward->target_key,
			      own_gradient + (head.values.data - forward->values.data));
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
		struct gnn_softmax softmax = job->softmax[(size_t)targets[i] * job->heads + head->number];

		edges->terms[i] = softmax.target_term;
		log_sums[i] = softmax.log_sum;
		means[i] = softmax.mean_pull;
	}
	gnn_bundle_dots(gradients, head->own, edges->pulls);
	score(head, edges);
	EACH_EDGE_VECTOR(i, edges) {
		vec excess = vec_load(edges->weights + i) - load_edges(edges, log_sums, i, INFINITY);

		vec_store(edges->weights + i, vec_exp(excess));
		vec_store(edges->pulls + i, load_edges(edges, edges->pulls, i, 0) * job->gain -
						    load_edges(edges, means, i, 0));
	}
}

static void source_head(const struct gnn_attention_gradient *job, const struct head *head,
			float *sums)
{
	struct gnn_matrix gradient = gnn_head_columns(job->gradient, head->number, head->job->width);
	const uint32_t *targets = job->transposed.indices;
	struct gnn_bundle gradients;
	struct debt debt = { 0 };
	struct edges edges;

	for (uint64_t first = head->first; first < head->end; first += GNN_BUNDLE) {
		gnn_bundle_gather(&gradients, &gradient, targets, first, head->end);
		edges.others.count = gradients.count;
		if (is_cosine(head->job))
			gnn_bundle_gather(&edges.others, &head->values, targets, first, head->end);
		weigh_targets(head, targets + first, &gradients, &edges);
		settle(head, &edges, &debt);
		scale_edges(&edges, edges.weights, head->job->gain);
		gnn_bundle_blend(&gradients, edges.weights, 1, sums);
		if (is_cosine(head->job))
			gnn_bundle_blend(&edges.others, edges.pulls, 1, sums);
	}
	repay(head, debt, head->job->source_key, sums);
}

static void source_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_attention_gradient *job = context;
	const struct gnn_attention *forward = &job->forward;
	size_t bytes = forward->values.columns * sizeof(*sums);

	(void)scratch;
	if (row < forward->edges.rows)
		memcpy(sums, gnn_matrix_row(&job->values_gradient, row), bytes);
	else
		memset(sums, 0, bytes);
	for (uint32_t h = 0; h < forward->heads; h++) {
		struct head head = head_of(forward, &job->transposed, row, row, h);

		prefetch(&head, &job->transposed, row, &job->gradient);
		head.own_term = own_term(&head, forward->source_key);
		source_head(job, &head, sums + (head.values.data - forward->values.data));
	}
}

void gnn_cpu_backward_sources(struct gnn_backend *backend, const struct gnn_attention_gradient *job)
{
	struct gnn_row_loop loop = { source_row, job, work_of(&job->forward), 0 };

	gnn_make_rows(backend, &loop, &job->values_gradient, &job->epilogue);
}
