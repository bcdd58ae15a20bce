/*
 * The back-end table: all that layers and loops may ask of a device.
 *
 * Operations are queued in order and return nothing. The first failure is kept in the back end,
 * GNN_RUN skips all work after it, and the caller looks once a step. Every operation takes any
 * shape, empty ones too, gives the same bits on any number of threads, and allocates nothing once
 * it has seen its largest operands. A row's bits may depend on the other rows of its operation, so
 * callers cut work by the data and never by the budget. One thread drives a back end, except that
 * a second may allocate, free, and use fences and GNN_COPY_QUEUE meanwhile.
 */
#ifndef GNN_KERNELS_BACKEND_H
#define GNN_KERNELS_BACKEND_H

#include "kernels/matrix.h"
#include "lib/env.h"

/* out = epilogue(sparse · in). Over a transpose it is its own backward pass. */
struct gnn_aggregate {
	struct gnn_sparse sparse;
	bool mean; /* divide each row by its entry count, if it has any */
	struct gnn_matrix in;
	struct gnn_matrix out;
	struct gnn_epilogue epilogue;
};

/* out = epilogue(in[0] · weights[0] + in[1] · weights[1]); the second term may be absent. */
struct gnn_product {
	struct gnn_matrix in[2];
	struct gnn_matrix weights[2]; /* inputs by outputs, or the reverse when transposed */
	bool transposed;
	struct gnn_matrix out;
	struct gnn_epilogue epilogue;
};

/* An aggregation with no epilogue, and then a product whose in[0] is its `out`: only scratch. */
struct gnn_fused_product {
	struct gnn_aggregate aggregate;
	struct gnn_product product;
};

/* weights[t] += in[t]ᵀ · gradient, and bias += its column sums. Any of the three may be absent. */
struct gnn_product_gradient {
	struct gnn_matrix in[2];
	struct gnn_matrix gradient;
	struct gnn_matrix weights[2];
	float *bias;
};

/* out[e] = the value of entry e after dropout, keyed by its node and its feature column. */
struct gnn_sparse_dropout {
	struct gnn_sparse sparse;
	bool transposed; /* the nodes are the columns */
	struct gnn_dropout dropout;
	float *out; /* indexed as sparse.values is */
};

enum gnn_loss_kind {
	GNN_SOFTMAX_LOSS, /* targets: one int32 class a row */
	GNN_SIGMOID_LOSS, /* targets: a float per column; a row's loss is the mean over columns */
	GNN_SQUARED_LOSS, /* likewise */
};

/*
 * losses[r] = weights[r] times the loss of row r. `gradient` is that of their sum; it has the
 * index of `logits`, if any, which has no repeats, and only those rows are written.
 */
struct gnn_loss {
	enum gnn_loss_kind kind;
	struct gnn_matrix logits;
	const void *targets;
	const float *weights; /* NULL for ones; a row of weight 0 needs no valid target */
	float *losses;
	struct gnn_matrix gradient;
};

enum gnn_optimizer {
	GNN_ADAM,
	GNN_SGD,
};

/* One step of torch's optimizer, with its default constants. It leaves the gradients zero. */
struct gnn_update {
	enum gnn_optimizer optimizer;
	size_t count;
	float *values;
	float *gradients;
	float *moments[2]; /* Adam's first and second */
	float learning_rate;
	float weight_decay;
	uint64_t step; /* from 1 */

	/* If not NULL, only these distinct rows of the values and moments; gradients are packed. */
	const uint32_t *rows;
	uint32_t width;
};

enum gnn_queue {
	GNN_COMPUTE_QUEUE,
	GNN_COPY_QUEUE,
};

/* How a back end reaches those of a job's other ranks. */
enum gnn_linkage {
	GNN_UNLINKED,
	GNN_LINKED_BY_HOST,
	GNN_LINKED_DIRECTLY,
};

struct gnn_backend;
struct gnn_fence;

struct gnn_memory_ops {
	/* Contents start undefined. Freeing waits for queued work, and takes NULL. */
	void *(*alloc)(struct gnn_backend *backend, size_t bytes, struct gnn_error *err);
	void (*free)(struct gnn_backend *backend, void *memory);
	uint64_t (*available)(struct gnn_backend *backend);

	/* Host memory that copies can use without blocking. */
	void *(*alloc_pinned)(struct gnn_backend *backend, size_t bytes, struct gnn_error *err);
	void (*free_pinned)(struct gnn_backend *backend, void *memory);

	/* Pinned memory is in use until a later fence is reached; other memory, until the return.
	 */
	void (*upload)(struct gnn_backend *backend, enum gnn_queue queue, void *device,
		       const void *host, size_t bytes);
	void (*download)(struct gnn_backend *backend, void *host, const void *device, size_t bytes);
	void (*zero)(struct gnn_backend *backend, void *device, size_t bytes);

	/* A fence marks a point in one queue, for the other queue or the host to wait for. */
	struct gnn_fence *(*fence_new)(struct gnn_backend *backend, struct gnn_error *err);
	void (*fence_free)(struct gnn_backend *backend, struct gnn_fence *fence);
	void (*fence_mark)(struct gnn_backend *backend, enum gnn_queue queue,
			   struct gnn_fence *fence);
	void (*fence_order)(struct gnn_backend *backend, enum gnn_queue queue,
			    struct gnn_fence *fence);
	void (*fence_wait)(struct gnn_backend *backend, struct gnn_fence *fence);

	/* Waits for both queues. */
	void (*wait)(struct gnn_backend *backend);
};

struct gnn_core_ops {
	void (*aggregate)(struct gnn_backend *backend, const struct gnn_aggregate *job);
	void (*product)(struct gnn_backend *backend, const struct gnn_product *job);
	void (*product_gradient)(struct gnn_backend *backend,
				 const struct gnn_product_gradient *job);

	/* Optional. It gives the bits of `aggregate` and then `product`. */
	void (*fused_product)(struct gnn_backend *backend, const struct gnn_fused_product *job);

	/* out = epilogue(in), in place or not: also a gather, a copy or a sum. */
	void (*map)(struct gnn_backend *backend, const struct gnn_matrix *in,
		    const struct gnn_matrix *out, const struct gnn_epilogue *epilogue);

	/* *sum += the sum of a ∘ b. */
	void (*dot)(struct gnn_backend *backend, const struct gnn_matrix *a,
		    const struct gnn_matrix *b, float *sum);
	void (*sparse_dropout)(struct gnn_backend *backend, const struct gnn_sparse_dropout *job);
	void (*loss)(struct gnn_backend *backend, const struct gnn_loss *job);
	void (*update)(struct gnn_backend *backend, const struct gnn_update *job);
};

struct gnn_backend {
	const struct gnn_memory_ops *memory;
	const struct gnn_core_ops *core;
	const struct gnn_attention_ops *attention; /* kernels/attention.h */
	const struct gnn_maximum_ops *maximum;     /* kernels/maximum.h */
	const struct gnn_norm_ops *norm;           /* kernels/norm.h */
	const struct gnn_spline_ops *spline;       /* kernels/spline.h */
	const struct gnn_sparse_ops *sparse;       /* kernels/sparse.h */
	const struct gnn_quantize_ops *quantize;   /* kernels/quantize.h */
	const struct gnn_sampler_ops *sampler;     /* kernels/sampler.h; only on a GPU */
	const struct gnn_replay_ops *replay;       /* kernels/replay.h; only on a GPU */
	const struct gnn_ranking_ops *ranking;     /* kernels/ranking.h */
	void (*close)(struct gnn_backend *backend);

	const struct gnn_collective_ops *collective; /* kernels/collective.h; a GPU's */
	enum gnn_linkage linkage;

	char name[128];   /* "cpu (avx2, 2 threads)" */
	bool host_memory; /* device memory is the host's, so nothing needs copying */
	int failed;       /* use the functions below */
	struct gnn_error error;
};

static inline bool gnn_backend_failed(const struct gnn_backend *backend)
{
	return __atomic_load_n(&backend->failed, __ATOMIC_ACQUIRE) != 0;
}

/* Keeps the first error. `failed` is 1 while the error is being written, and then 2. */
static inline void gnn_backend_fail(struct gnn_backend *backend, const struct gnn_error *err)
{
	if (!__sync_bool_compare_and_swap(&backend->failed, 0, 1))
		return;
	backend->error = *err;
	__atomic_store_n(&backend->failed, 2, __ATOMIC_RELEASE);
}

static inline int gnn_backend_status(const struct gnn_backend *backend, struct gnn_error *err)
{
	if (!gnn_backend_failed(backend))
		return 0;
	while (__atomic_load_n(&backend->failed, __ATOMIC_ACQUIRE) != 2)
		continue;
	*err = backend->error;
	return -1;
}

/* GNN_RUN(backend, core->product, &job) */
#define GNN_RUN(backend, op, ...)                                                                  \
	(gnn_backend_failed(backend) ? (void)0 : (backend)->op(backend, __VA_ARGS__))

enum gnn_device {
	GNN_DEVICE_AUTO,
	GNN_DEVICE_CPU,
	GNN_DEVICE_CUDA,
};

/* What the inputs of dense products and tiles may be rounded to. Sums are always float32. */
enum gnn_precision {
	GNN_PRECISION_F32,
	GNN_PRECISION_TF32,
	GNN_PRECISION_BF16,
	GNN_PRECISION_INT8, /* only for inference on the CPU; see kernels/integer.h */
};

enum gnn_kernels {
	GNN_KERNELS_AUTO,
	GNN_KERNELS_CSR,
	GNN_KERNELS_TILES, /* the caller's to honour: a matrix whose plan has tiles uses them */
	GNN_KERNELS_CUSPARSE,
};

#define GNN_CUSPARSE_TRIALS 3

struct gnn_backend_options {
	enum gnn_device device;
	unsigned ordinal;       /* cuda:N */
	uint64_t device_memory; /* a ceiling on a GPU's allocations; 0 for what is free */
	enum gnn_precision precision;
	enum gnn_kernels kernels;
	unsigned turn; /* among the ranks of a host: it takes the GPU this many after `ordinal` */

	/* For timing: N runs cuSPARSE's CSR_ALGn, and leaves clearing its results to the caller. */
	unsigned cusparse_trial;
};

/* With GNN_DEVICE_AUTO, notes which device it took and, if not a GPU, why. */
struct gnn_backend *gnn_backend_open(const struct gnn_backend_options *options,
				     const struct gnn_env *env, struct gnn_error *err);
void gnn_backend_close(struct gnn_backend *backend);

#endif
