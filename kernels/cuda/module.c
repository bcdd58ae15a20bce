/* The module's entry point: opening and closing a GPU, and reporting its failures. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "config.h"
#include "kernels/cuda/core.h"

#define OLDEST_CAPABILITY 8

static const struct gnn_core_ops core_ops = {
	.aggregate = gnn_cuda_aggregate,
	.product = gnn_cuda_product,
	.product_gradient = gnn_cuda_product_gradient,
	.map = gnn_cuda_map,
	.dot = gnn_cuda_dot,
	.sparse_dropout = gnn_cuda_sparse_dropout,
	.loss = gnn_cuda_loss,
	.update = gnn_cuda_update,
};

void gnn_cuda_fail(struct gnn_cuda *cuda, const char *format, ...)
{
	struct gnn_error err = { .code = 0 };
	va_list args;

	va_start(args, format);
	vsnprintf(err.message, sizeof(err.message), format, args);
	va_end(args);
	gnn_error_prefix(&err, "cuda:%u", cuda->options.ordinal);
	gnn_backend_fail(&cuda->backend, &err);
}

bool gnn_cuda_check(struct gnn_cuda *cuda, cudaError_t status, const char *action)
{
	if (status != cudaSuccess)
		gnn_cuda_fail(cuda, "%s: %s", action, cudaGetErrorString(status));
	return status == cudaSuccess;
}

struct gnn_cuda *gnn_cuda_enter(struct gnn_backend *backend)
{
	struct gnn_cuda *cuda = (struct gnn_cuda *)backend;

	gnn_cuda_check(cuda, cudaSetDevice((int)cuda->options.ordinal), "selecting the GPU");
	return cuda;
}

static void close_gpu(struct gnn_backend *backend)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);

	backend->memory->wait(backend);
	gnn_cuda_peers_close(cuda);
	gnn_cuda_cusparse_close(cuda);
	gnn_cuda_blas_close(cuda);
	for (size_t use = 0; use < GNN_SCRATCH_USES; use++)
		backend->memory->free(backend, cuda->scratch[use].memory);
	for (size_t queue = 0; queue < GNN_COUNT(cuda->streams); queue++)
		if (cuda->streams[queue])
			cudaStreamDestroy(cuda->streams[queue]);
	pthread_mutex_destroy(&cuda->lock);
	free(cuda);
}

static int describe_gpu(unsigned ordinal, struct cudaDeviceProp *gpu, struct gnn_error *err)
{
	int count = 0;
	cudaError_t status = cudaGetDeviceCount(&count);

	if (status == cudaErrorInsufficientDriver)
		return gnn_fail(err,
				"the NVIDIA driver is missing or older than CUDA %d; update it, or "
				"build gnnmill with an older toolkit",
				CUDART_VERSION / 1000);
	if (status == cudaSuccess && ordinal >= (unsigned)count)
		return gnn_fail(err, "there is no cuda:%u; the last visible GPU is cuda:%d",
				ordinal, count - 1);
	if (status == cudaSuccess)
		status = cudaGetDeviceProperties(gpu, (int)ordinal);
	if (status != cudaSuccess)
		return gnn_fail(err, "CUDA does not start: %s", cudaGetErrorString(status));
	if (gpu->major < OLDEST_CAPABILITY)
		return gnn_fail(err, "cuda:%u (%s) has compute capability %d.%d; %d.0 is needed",
				ordinal, gpu->name, gpu->major, gpu->minor, OLDEST_CAPABILITY);
	return 0;
}

/* A launcher may show each rank only its own GPU, so counting from the first goes round. */
static unsigned ordinal_in_turn(const struct gnn_backend_options *options)
{
	int count = 0;

	if (options->ordinal == 0 && cudaGetDeviceCount(&count) == cudaSuccess && count > 0)
		return options->turn % (unsigned)count;
	return options->ordinal + options->turn;
}

static void start_gpu(struct gnn_cuda *cuda, const struct cudaDeviceProp *gpu)
{
	for (size_t queue = 0; queue < GNN_COUNT(cuda->streams); queue++) {
		/* The sampler's small kernels should not wait behind a step's large ones. */
		int priority = queue == GNN_COPY_QUEUE ? -1 : 0;
		cudaError_t status = cudaStreamCreateWithPriority(&cuda->streams[queue],
								  cudaStreamNonBlocking, priority);

		if (!gnn_cuda_check(cuda, status, "creating a stream"))
			return;
	}
	if (gnn_cuda_blas_open(cuda, gpu->major) && cuda->options.kernels == GNN_KERNELS_CUSPARSE)
		gnn_cuda_cusparse_open(cuda);
}

static struct gnn_backend *open_gpu(const struct gnn_backend_options *options,
				    const struct gnn_cuda_budget *budget, struct gnn_error *err)
{
	unsigned ordinal = ordinal_in_turn(options);
	struct cudaDeviceProp gpu;
	struct gnn_backend *backend;
	struct gnn_cuda *cuda;

	if (describe_gpu(ordinal, &gpu, err) < 0)
		return NULL;
	cuda = calloc(1, sizeof(*cuda));
	if (!cuda) {
		gnn_error_set_errno(err, "cannot open cuda:%u", ordinal);
		return NULL;
	}
	cuda->options = *options;
	cuda->options.ordinal = ordinal;
	cuda->budget = *budget;
	pthread_mutex_init(&cuda->lock, NULL);

	backend = &cuda->backend;
	backend->memory = &gnn_cuda_memory_ops;
	backend->core = &core_ops;
	backend->attention = &gnn_cuda_attention_ops;
	backend->maximum = &gnn_cuda_maximum_ops;
	backend->norm = &gnn_cuda_norm_ops;
	backend->ranking = &gnn_cuda_ranking_ops;
	backend->sparse = &gnn_cuda_sparse_ops;
	backend->spline = &gnn_cuda_spline_ops;
	backend->collective = &gnn_cuda_collective_ops;
	backend->sampler = &gnn_cuda_sampler_ops;
	backend->replay = &gnn_cuda_replay_ops;
	backend->quantize = &gnn_cuda_quantize_ops;
	backend->close = close_gpu;
	snprintf(backend->name, sizeof(backend->name), "cuda:%u (%.64s, sm_%d%d)", ordinal,
		 gpu.name, gpu.major, gpu.minor);

	start_gpu(gnn_cuda_enter(backend), &gpu);
	if (gnn_backend_status(backend, err) == 0)
		return backend;
	close_gpu(backend);
	return NULL;
}

const struct gnn_cuda_module gnn_cuda_module = { PACKAGE_VERSION, open_gpu };
