/* The GPU under test: the module in GNN_TEST_CUDA_MODULE, else the emulator in the build tree. */
#ifndef GNN_T_RESIDENT_GPU_H
#define GNN_T_RESIDENT_GPU_H

#include "t/emulator/module.h"

/* Without either, it ends the program with a skip. */
static inline struct gnn_backend *open_gpu(const struct gnn_env *env)
{
	if (!choose_cuda_module("the GPU"))
		exit(tap_done());
	return open_cuda_module((struct gnn_backend_options){ 0 }, env);
}

static inline void *device_copy(struct gnn_backend *gpu, const void *host, size_t bytes)
{
	struct gnn_error err;
	void *device = gpu->memory->alloc(gpu, bytes, &err);

	require(device, &err);
	if (host)
		gpu->memory->upload(gpu, GNN_COMPUTE_QUEUE, device, host, bytes);
	return device;
}

/* Bit for bit, as the compute queue sees it. Two absent arrays are equal too. */
static inline bool device_equals(struct gnn_backend *gpu, const void *device, const void *host,
				 size_t bytes)
{
	if (bytes == 0 || !device || !host)
		return bytes == 0 || (!device && !host);

	void *copy = zeroed(bytes, 1);
	struct gnn_error err;

	GNN_RUN(gpu, memory->download, copy, device, bytes);
	require(gnn_backend_status(gpu, &err) == 0, &err);

	bool same = memcmp(copy, host, bytes) == 0;

	gnn_free(copy);
	return same;
}

#endif
