/*
 * Fused attention over a block's edges. Each head gives a target the mean of its sources' values,
 * weighted by the softmax of their scores, or 0 if it has no sources. Scores are computed from the
 * rows while these are at hand, and again in the backward pass, so nothing is stored per edge.
 */
#ifndef GNN_KERNELS_ATTENTION_H
#define GNN_KERNELS_ATTENTION_H

#include "kernels/backend.h"

#define GNN_MAX_HEADS 65535
#define GNN_LEAKY_SLOPE 0.2F
#define GNN_LEAST_LENGTH 1e-12F /* a cosine divides by no less */

/* The score of the edge j → i, from one head's values v. */
enum gnn_score {
	GNN_ADDITIVE_SCORE, /* LeakyReLU(source_key · v_j + target_key · v_i) */
	GNN_COSINE_SCORE,   /* *sharpness · cos(v_j, v_i); there is one head */
};

/* What the passes remember of one target and head. */
struct gnn_softmax {
	float target_term; /* target_key · v_i, or 1 / |v_i| */
	float log_sum;     /* of the exponentials of the scores */
	float mean_pull;   /* the weighted mean of gradient_i · v_j, from backward_targets */
	float target_pull; /* likewise: the gradient of an additive target_term */
};

#define GNN_SOFTMAX_FLOATS ((uint32_t)(sizeof(struct gnn_softmax) / sizeof(float)))

/*
 * `values` and `out` have `width` columns a head. Where one has only `width` in all, the heads
 * share the values, or their results are summed.
 */
struct gnn_attention {
	enum gnn_score score;
	uint32_t heads;
	uint32_t width;
	struct gnn_sparse edges;  /* target r is also source r; their values are ignored */
	struct gnn_matrix values; /* a row per source; may have an index */
	const float *source_key;  /* heads by width, as is target_key */
	const float *target_key;
	const float *sharpness;
	float gain;                  /* multiplies the results */
	struct gnn_softmax *softmax; /* targets by heads; NULL if no backward pass follows */
	struct gnn_matrix out;
	struct gnn_epilogue epilogue;
};

struct gnn_attention_gradient {
	struct gnn_attention forward; /* its `out` and epilogue are not used */
	struct gnn_matrix gradient;   /* of forward.out, before its epilogue */
	float *source_key_gradient;   /* these three accumulate */
	float *target_key_gradient;
	float *sharpness_gradient;
	struct gnn_matrix values_gradient; /* absent if backward_sources will not follow */
	struct gnn_sparse transposed;
	struct gnn_epilogue epilogue; /* for values_gradient; it has no addend */
};

/* One head's columns of a matrix, which are all of them if it has no more. */
static inline struct gnn_matrix gnn_head_columns(struct gnn_matrix matrix, uint32_t head,
						 uint32_t width)
{
	return matrix.columns == width ? matrix : gnn_matrix_columns(matrix, head * width, width);
}

struct gnn_attention_ops {
	void (*forward)(struct gnn_backend *backend, const struct gnn_attention *job);

	/* The parameters' gradients. It may leave partial sums in values_gradient. */
	void (*backward_targets)(struct gnn_backend *backend,
				 const struct gnn_attention_gradient *job);

	/* Completes values_gradient, over the transpose. */
	void (*backward_sources)(struct gnn_backend *backend,
				 const struct gnn_attention_gradient *job);
};

#endif
