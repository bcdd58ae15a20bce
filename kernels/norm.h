/* Layer and batch normalisation, as torch's LayerNorm and BatchNorm1d with their defaults. */
#ifndef GNN_KERNELS_NORM_H
#define GNN_KERNELS_NORM_H

#include <math.h>

#include "kernels/backend.h"
#include "lib/random.h" /* GNN_INLINE */

#define GNN_NORM_EPSILON 1e-5F
#define GNN_NORM_MOMENTUM 0.1F

enum gnn_norm_over {
	GNN_NORM_ROWS,    /* layer norm */
	GNN_NORM_COLUMNS, /* batch norm in training, which also updates the running statistics */
	GNN_NORM_RUNNING, /* batch norm in evaluation; it has no backward pass */
};

/*
 * out = epilogue((in - mean) / deviation * weight + bias). `out` may be `in` if no backward pass
 * follows. A batch of one row has variance 0 and leaves the running variance alone.
 */
struct gnn_norm {
	enum gnn_norm_over over;
	struct gnn_matrix in;
	const float *weight;
	const float *bias;
	float *statistics;   /* GNN_NORM_COLUMNS: 2 * columns floats, written for backward */
	float *running_mean; /* batch norm only */
	float *running_variance;
	float *batch_count; /* torch's num_batches_tracked; may be NULL */
	struct gnn_matrix out;
	struct gnn_epilogue epilogue;
};

/* `gradient` is that of the result before its epilogue, and is replaced by that of `in`. */
struct gnn_norm_gradient {
	enum gnn_norm_over over;
	struct gnn_matrix in;
	const float *weight;
	const float *statistics;
	struct gnn_matrix gradient;
	float *weight_gradient; /* both accumulate */
	float *bias_gradient;
};

struct gnn_norm_ops {
	void (*forward)(struct gnn_backend *backend, const struct gnn_norm *job);
	void (*backward)(struct gnn_backend *backend, const struct gnn_norm_gradient *job);
};

GNN_INLINE float gnn_norm_scale(float variance)
{
	return 1 / sqrtf(variance + GNN_NORM_EPSILON);
}

GNN_INLINE void gnn_norm_follow(float *running, float value)
{
	*running += GNN_NORM_MOMENTUM * (value - *running);
}

#endif
