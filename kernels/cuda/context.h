/* The state of one GPU, and the host services that its operations share. */
#ifndef GNN_KERNELS_CUDA_CONTEXT_H
#define GNN_KERNELS_CUDA_CONTEXT_H

#include <cuda_runtime_api.h>
#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "kernels/cuda/module.h"

/* Buffers that last for one operation. Operations that call each other use different ones. */
enum gnn_scratch_use {
	GNN_SCRATCH_CALLER, /* never touched by a core operation */
	GNN_SCRATCH_OPERAND,
	GNN_SCRATCH_RESULT,
	GNN_SCRATCH_PARTIALS,
	GNN_SCRATCH_CUSPARSE,
	GNN_SCRATCH_CUBLAS, /* requested once, and kept */
	GNN_SCRATCH_SORT,   /* the sampler's, on the second queue and thread */
	GNN_SCRATCH_USES,
};

struct gnn_cuda_buffer {
	void *memory;
	size_t bytes;
};

enum gnn_capture {
	GNN_CAPTURE_OFF,
	GNN_CAPTURE_ON,   /* the compute stream records its work, and runs none */
	GNN_CAPTURE_LOST, /* what it recorded will never run */
};

struct gnn_cuda {
	struct gnn_backend backend;
	struct gnn_backend_options options;
	struct gnn_cuda_budget budget;
	cudaStream_t streams[2]; /* by enum gnn_queue */
	struct cublasContext *blas;
	struct gnn_cuda_peers *peers;         /* only among several ranks */
	struct cusparseContext *cusparse;     /* only with GNN_KERNELS_CUSPARSE */
	struct gnn_cuda_rewritten *rewritten; /* its copies of planned matrices */
	struct gnn_cuda_buffer scratch[GNN_SCRATCH_USES];
	enum gnn_capture capture;

	pthread_mutex_t lock; /* over the rest */
	struct gnn_cuda_allocation *allocations;
	uint64_t device_bytes;
	uint64_t free_count;
};

/* Every operation starts with this, since the current device belongs to the calling thread. */
struct gnn_cuda *gnn_cuda_enter(struct gnn_backend *backend);

/* Returns whether a call succeeded, and otherwise makes the back end fail. */
bool gnn_cuda_check(struct gnn_cuda *cuda, cudaError_t status, const char *action);
void gnn_cuda_fail(struct gnn_cuda *cuda, const char *format, ...) GNN_PRINTF(2);

/* Device memory that is freed as the back end's is. It fails the back end when it returns NULL. */
void *gnn_cuda_claim(struct gnn_cuda *cuda, size_t bytes);

/*
 * Device memory for work on the compute queue, aligned to 256 bytes, with undefined contents, and
 * valid until the next request for the same use. NULL means that the back end has failed.
 */
void *gnn_cuda_scratch(struct gnn_cuda *cuda, enum gnn_scratch_use use, size_t bytes);

/* Comes before whatever a recording cannot hold. It queues the work that was recorded so far. */
void gnn_cuda_stop_recording(struct gnn_cuda *cuda);

extern const struct gnn_memory_ops gnn_cuda_memory_ops;
extern const struct gnn_attention_ops gnn_cuda_attention_ops;
extern const struct gnn_maximum_ops gnn_cuda_maximum_ops;
extern const struct gnn_norm_ops gnn_cuda_norm_ops;
extern const struct gnn_ranking_ops gnn_cuda_ranking_ops;
extern const struct gnn_sparse_ops gnn_cuda_sparse_ops;
extern const struct gnn_spline_ops gnn_cuda_spline_ops;
extern const struct gnn_collective_ops gnn_cuda_collective_ops;
extern const struct gnn_sampler_ops gnn_cuda_sampler_ops;
extern const struct gnn_replay_ops gnn_cuda_replay_ops;
extern const struct gnn_quantize_ops gnn_cuda_quantize_ops;

#ifdef __cplusplus
}
#endif

#endif
