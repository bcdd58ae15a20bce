/*
 * The scores of attention, for its forward and backward passes. A row's edges come in bundles,
 * whose rows are read once from memory, for the scores, and then again from the cache.
 */
#ifndef GNN_KERNELS_CPU_LAYERS_SCORES_H
#define GNN_KERNELS_CPU_LAYERS_SCORES_H

#include <math.h>

#include "kernels/attention.h"
#include "kernels/cpu/layers/bundle.h"

#define gnn_cpu_backward_targets GNN_ISA(gnn_cpu_backward_targets)
#define gnn_cpu_backward_sources GNN_ISA(gnn_cpu_backward_sources)

void gnn_cpu_backward_targets(struct gnn_backend *backend,
			      const struct gnn_attention_gradient *job);
void gnn_cpu_backward_sources(struct gnn_backend *backend,
			      const struct gnn_attention_gradient *job);

/* One head of one row, which is a target or, over the transpose, a source. */
struct head {
	const struct gnn_attention *job;
	uint32_t number;
	size_t column; /* where its values start */
	struct gnn_matrix values;
	const float *own; /* the row's values */
	float own_term; /* their product with the key of the row's role, or their inverse length */
	uint64_t first; /* its edges */
	uint64_t end;
};

/* A bundle of edges. Vector loops run past its count, over lanes that are kept finite. */
struct edges {
	struct gnn_bundle others; /* the values at the far ends */
	float terms[GNN_BUNDLE];  /* as own_term, for the far ends */
	float raw[GNN_BUNDLE];    /* the cosine, or the sum before LeakyReLU */
	float weights[GNN_BUNDLE];
	float pulls[GNN_BUNDLE]; /* the gradients of the weights, and then of `raw` */
};

#define EACH_EDGE_VECTOR(i, edges)                                                                 \
	for (uint32_t i = 0; (i) < (edges)->others.count; (i) += GNN_LANES)

static inline bool is_cosine(const struct gnn_attention *job)
{
	return job->score == GNN_COSINE_SCORE;
}

static inline vec inverse_length(vec square)
{
	return 1 / vec_max(vec_of(GNN_LEAST_LENGTH), vec_sqrt(square));
}

/* The lanes from edge `i` on, with `padding` past the last edge. */
static inline vec load_edges(const struct edges *edges, const float *numbers, uint32_t i,
			     float padding)
{
	return vec_select(vec_lane_numbers() < (int32_t)(edges->others.count - i),
			  vec_load(numbers + i), vec_of(padding));
}

static inline const float *key_of(const struct head *head, const float *keys)
{
	return keys + (size_t)head->number * head->job->width;
}

static inline struct head head_of(const struct gnn_attention *job, const struct gnn_sparse *sparse,
				  uint32_t row, uint32_t number)
{
	struct head head = {
		.job = job,
		.number = number,
		.values = job->values,
		.column = job->values.columns == job->width ? 0 : (size_t)number * job->width,
		.first = sparse->offsets[row],
		.end = sparse->offsets[row + 1],
	};

	head.values.data += head.column;
	head.values.columns = job->width;
	head.own = gnn_matrix_row(&head.values, row);
	return head;
}

static inline float own_term(const struct head *head, const float *keys)
{
	if (is_cosine(head->job))
		return inverse_length(
			vec_of(gnn_row_dot(head->own, head->own, head->job->width)))[0];
	return gnn_row_dot(head->own, key_of(head, keys), head->job->width);
}

/* Each head asks for its share, which spreads the requests over the row's work. */
GNN_FORCE_INLINE void prefetch(const struct head *head, const struct gnn_sparse *sparse,
			       uint32_t row, const struct gnn_matrix *matrix)
{
	size_t share = gnn_round_up(gnn_divide_up(matrix->columns, head->job->heads), 16);
	size_t column = head->number * share;

	if (column < matrix->columns)
		gnn_prefetch_next(sparse, row, matrix, column,
				  GNN_MIN(share, matrix->columns - column));
}

/* From the far ends' terms, sets `raw`, and leaves the scores in `weights`. */
static inline void score(const struct head *head, struct edges *edges)
{
	if (is_cosine(head->job))
		gnn_bundle_dots(&edges->others, head->own, edges->raw);
	EACH_EDGE_VECTOR(i, edges) {
		vec term = load_edges(edges, edges->terms, i, 0);
		vec raw;

		if (is_cosine(head->job)) {
			raw = load_edges(edges, edges->raw, i, 0) * (term * head->own_term);
			vec_store(edges->weights + i, raw * *head->job->sharpness);
		} else {
			raw = term + head->own_term;
			vec_store(edges->weights + i, vec_max(raw, raw * GNN_LEAKY_SLOPE));
		}
		vec_store(edges->raw + i, raw);
	}
}

static inline void score_sources(const struct head *head, uint64_t first, struct edges *edges)
{
	gnn_bundle_gather(&edges->others, &head->values, head->job->edges.indices, first,
			  head->end);
	if (is_cosine(head->job)) {
		gnn_bundle_squares(&edges->others, edges->terms);
		EACH_EDGE_VECTOR(i, edges)
			vec_store(edges->terms + i,
				  inverse_length(load_edges(edges, edges->terms, i, 1)));
	} else {
		gnn_bundle_dots(&edges->others, key_of(head, head->job->source_key), edges->terms);
	}
	score(head, edges);
}

/* Turns the scores into exp(score - shift), and returns the sum. */
static inline float exponentiate(struct edges *edges, float shift)
{
	vec total = { 0 };

	EACH_EDGE_VECTOR(i, edges) {
		vec weight = vec_exp(load_edges(edges, edges->weights, i, -INFINITY) - shift);

		vec_store(edges->weights + i, weight);
		total += weight;
	}
	return vec_sum(total);
}

static inline void scale_edges(const struct edges *edges, float *numbers, float factor)
{
	EACH_EDGE_VECTOR(i, edges)
		vec_store(numbers + i, vec_load(numbers + i) * factor);
}

static inline uint64_t work_of(const struct gnn_attention *job)
{
	return (job->edges.entry_count + job->edges.rows) * job->heads * (job->width + 16ULL);
}

#endif
