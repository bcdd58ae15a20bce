/* The core operations, which the other kernels' host code may call too. */
#ifndef GNN_KERNELS_CUDA_CORE_H
#define GNN_KERNELS_CUDA_CORE_H

#include "kernels/cuda/context.h"

#ifdef __cplusplus
extern "C" {
#endif

void gnn_cuda_aggregate(struct gnn_backend *backend, const struct gnn_aggregate *job);
void gnn_cuda_product(struct gnn_backend *backend, const struct gnn_product *job);
void gnn_cuda_product_gradient(struct gnn_backend *backend, const struct gnn_product_gradient *job);
void gnn_cuda_map(struct gnn_backend *backend, const struct gnn_matrix *in,
		  const struct gnn_matrix *out, const struct gnn_epilogue *epilogue);
void gnn_cuda_dot(struct gnn_backend *backend, const struct gnn_matrix *a,
		  const struct gnn_matrix *b, float *sum);
void gnn_cuda_sparse_dropout(struct gnn_backend *backend, const struct gnn_sparse_dropout *job);
void gnn_cuda_loss(struct gnn_backend *backend, const struct gnn_loss *job);
void gnn_cuda_update(struct gnn_backend *backend, const struct gnn_update *job);
void gnn_cuda_scale(struct gnn_backend *backend, float *values, size_t count, float factor);

/* sums[c] += the sum of column c of a, or of a ∘ b unless b is NULL, in a fixed order. */
void gnn_cuda_add_column_sums(struct gnn_cuda *cuda, const struct gnn_matrix *a,
			      const struct gnn_matrix *b, float *sums);

/* The libraries. Opening returns false when the back end has failed; closing is always safe. */
bool gnn_cuda_blas_open(struct gnn_cuda *cuda, int capability_major);
void gnn_cuda_blas_close(struct gnn_cuda *cuda);
void gnn_cuda_peers_close(struct gnn_cuda *cuda);
bool gnn_cuda_cusparse_open(struct gnn_cuda *cuda);
void gnn_cuda_cusparse_close(struct gnn_cuda *cuda);

#ifdef __cplusplus
}
#endif

#endif
