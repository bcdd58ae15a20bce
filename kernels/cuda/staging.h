/* cuBLAS and cuSPARSE know neither an index nor an epilogue, so those take passes of their own. */
#ifndef GNN_KERNELS_CUDA_STAGING_H
#define GNN_KERNELS_CUDA_STAGING_H

#include "kernels/cuda/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The same rows without an index: the matrix itself, or a copy in scratch memory. */
struct gnn_matrix gnn_cuda_gathered(struct gnn_cuda *cuda, enum gnn_scratch_use use,
				    const struct gnn_matrix *matrix);

/* A result on its way to `out`, which a library adds its terms to. */
struct gnn_staged {
	struct gnn_matrix sum; /* `out` itself, unless the epilogue has yet to read that */
	bool started;          /* whether `sum` holds anything */
	struct gnn_matrix out;
	struct gnn_epilogue epilogue;
};

struct gnn_staged gnn_cuda_stage(struct gnn_cuda *cuda, const struct gnn_matrix *out,
				 const struct gnn_epilogue *epilogue);
void gnn_cuda_finish_staged(struct gnn_cuda *cuda, const struct gnn_staged *staged);

#ifdef __cplusplus
}
#endif

#endif
