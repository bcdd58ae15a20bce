/* The sparse operations, by the kernels that they run on. */
#ifndef GNN_KERNELS_CUDA_SPARSE_SPARSE_H
#define GNN_KERNELS_CUDA_SPARSE_SPARSE_H

#include "kernels/cuda/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "kernels/attention.h"
#include "kernels/sparse.h"

void gnn_cuda_csr_aggregate(struct gnn_cuda *cuda, const struct gnn_aggregate *job);
void gnn_cuda_csr_sddmm(struct gnn_cuda *cuda, const struct gnn_sddmm *job);

/* The matrix must be tiled, and have entries and a width. */
void gnn_cuda_tile_aggregate(struct gnn_cuda *cuda, const struct gnn_aggregate *job);
void gnn_cuda_tile_sddmm(struct gnn_cuda *cuda, const struct gnn_sddmm *job);

/* The matrix must have entries and a width, and for SDDMM a plan. */
void gnn_cuda_cusparse_aggregate(struct gnn_cuda *cuda, const struct gnn_aggregate *job);
void gnn_cuda_cusparse_sddmm(struct gnn_cuda *cuda, const struct gnn_sddmm *job);
void gnn_cuda_cusparse_forget(struct gnn_backend *backend, const struct gnn_sparse_plan *plan);

/* Room for the partial sums of a list whose pieces have `height` rows each, and their joining. */
struct gnn_matrix gnn_cuda_partials(struct gnn_cuda *cuda, const struct gnn_work_list *list,
				    unsigned height, uint32_t columns);
void gnn_cuda_join(struct gnn_cuda *cuda, const struct gnn_aggregate *job,
		   const struct gnn_work_list *list, unsigned height,
		   const struct gnn_matrix *partials);

/* Cosine attention as a chain of those operations, for when they do not run on our CSR kernels. */
bool gnn_cuda_chains(const struct gnn_cuda *cuda, const struct gnn_attention *job,
		     const struct gnn_sparse *edges);
void gnn_cuda_cosine_forward(struct gnn_cuda *cuda, const struct gnn_attention *job);
void gnn_cuda_cosine_targets(struct gnn_cuda *cuda, const struct gnn_attention_gradient *job);
void gnn_cuda_cosine_sources(struct gnn_cuda *cuda, const struct gnn_attention_gradient *job);

#ifdef __cplusplus
}
#endif

#endif
