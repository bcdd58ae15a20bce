/* Attention's forward pass, a row and a head at a time, with a softmax that is online. */
#include <string.h>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/layers/scores.h"

static float top_score(const struct edges *edges, float top)
{
	vec tops = vec_of(top);

	EACH_EDGE_VECTOR(i, edges)
		tops = vec_max(tops, load_edges(edges, edges->weights, i, top));
	return vec_largest(tops);
}

/* Returns the sum of exp(score - *top). */
static float attend(const struct head *head, float *sums, float *top)
{
	float total = 0;
	struct edges edges;

	*top = -INFINITY;
	if (head->first == head->end)
		memset(sums, 0, head->job->width * sizeof(*sums));
	for (uint64_t first = head->first; first < head->end; first += GNN_BUNDLE) {
		float old_top = *top;

		score_sources(head, first, &edges);
		*top = top_score(&edges, old_top);

		float keep = first == head->first ? 0 : vec_exp(vec_of(old_top - *top))[0];

		total = total * keep + exponentiate(&edges, *top);
		if (first + GNN_BUNDLE >= head->end) {
			scale_edges(&edges, edges.weights, head->job->gain / total);
			keep *= head->job->gain / total;
		}
		gnn_bundle_blend(&edges.others, edges.weights, keep, sums);
	}
	return total;
}

static void forward_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_attention *job = context;
	bool summed = job->out.columns == job->width;

	for (uint32_t h = 0; h < job->heads; h++) {
		struct head head = head_of(job, &job->edges, row, h);
		float *result = summed && h > 0 ? scratch : sums + (size_t)h * job->width;
		float top;

		prefetch(&head, &job->edges, row, &job->values);
		head.own_term = own_term(&head, job->target_key);

		float total = attend(&head, result, &top);

		if (result == scratch)
			gnn_row_add(sums, 1, result, job->width);
		if (job->softmax)
			job->softmax[(size_t)row * job->heads + h] = (struct gnn_softmax){
				.target_term = head.own_term,
				.log_sum = total == 0 ? 0 : top + logf(total),
			};
	}
}

static void forward(struct gnn_backend *backend, const struct gnn_attention *job)
{
	struct gnn_row_loop loop = { forward_row, job, work_of(job), job->width };

	gnn_make_rows(backend, &loop, &job->out, &job->epilogue);
}

const struct gnn_attention_ops GNN_ISA(gnn_cpu_attention_ops) = {
	.forward = forward,
	.backward_targets = gnn_cpu_backward_targets,
	.backward_sources = gnn_cpu_backward_sources,
};
