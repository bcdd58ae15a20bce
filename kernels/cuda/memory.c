/* Device and pinned memory under their ceilings, copies, and fences, which are CUDA events. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/cuda/context.h"

#define MIB ((uint64_t)1 << 20)

/* Left free for the kernels that the driver and the libraries load when they are first used. */
#define DRIVER_RESERVE (256 * MIB)

struct gnn_cuda_allocation {
	struct gnn_cuda_allocation *next;
	void *memory;
	size_t bytes;
	bool pinned;
};

static struct gnn_cuda *enter_unrecorded(struct gnn_backend *backend)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);

	gnn_cuda_stop_recording(cuda);
	return cuda;
}

static void wait_for_queue(struct gnn_cuda *cuda, enum gnn_queue queue)
{
	if (cuda->streams[queue])
		gnn_cuda_check(cuda, cudaStreamSynchronize(cuda->streams[queue]),
			       "running queued work");
}

static void wait_for_queues(struct gnn_backend *backend)
{
	struct gnn_cuda *cuda = enter_unrecorded(backend);

	wait_for_queue(cuda, GNN_COMPUTE_QUEUE);
	wait_for_queue(cuda, GNN_COPY_QUEUE);
}

static int charge(struct gnn_cuda *cuda, size_t bytes, bool pinned, struct gnn_error *err)
{
	uint64_t ceiling = cuda->options.device_memory;
	uint64_t used;
	bool fits;

	if (pinned)
		return cuda->budget.charge(bytes, err);
	pthread_mutex_lock(&cuda->lock);
	used = cuda->device_bytes;
	fits = ceiling == 0 || bytes <= ceiling - used;
	if (fits)
		cuda->device_bytes += bytes;
	pthread_mutex_unlock(&cuda->lock);
	if (fits)
		return 0;
	gnn_error_set(err,
		      "cuda:%u needs more memory than allowed; use --device-memory %.0fM or more",
		      cuda->options.ordinal, ceil(((double)used + (double)bytes) / MIB));
	err->code = ENOMEM;
	return -1;
}

static void refund(struct gnn_cuda *cuda, size_t bytes, bool pinned)
{
	if (pinned) {
		cuda->budget.refund(bytes);
		return;
	}
	pthread_mutex_lock(&cuda->lock);
	cuda->device_bytes -= bytes;
	pthread_mutex_unlock(&cuda->lock);
}

static int obtain(struct gnn_cuda *cuda, struct gnn_cuda_allocation *block, struct gnn_error *err)
{
	cudaError_t status;

	gnn_cuda_stop_recording(cuda);
	if (charge(cuda, block->bytes, block->pinned, err) < 0)
		return -1;
	status = block->pinned ? cudaHostAlloc(&block->memory, block->bytes, cudaHostAllocDefault)
			       : cudaMalloc(&block->memory, block->bytes);
	if (status == cudaSuccess)
		return 0;

	/* The caller may recover, and the next launch must not be blamed. */
	cudaGetLastError();
	refund(cuda, block->bytes, block->pinned);
	gnn_error_set(err, "cuda:%u: cannot allocate %.1f MiB of %s memory: %s",
		      cuda->options.ordinal, (double)block->bytes / MIB,
		      block->pinned ? "pinned" : "device", cudaGetErrorString(status));
	if (status == cudaErrorMemoryAllocation) {
		gnn_error_append(err, "; use smaller batches or a smaller model");
		err->code = ENOMEM;
	}
	return -1;
}

static void *allocate(struct gnn_cuda *cuda, size_t bytes, bool pinned, struct gnn_error *err)
{
	struct gnn_cuda_allocation *block = malloc(sizeof(*block));

	if (!block) {
		gnn_error_set_errno(err, "cannot allocate memory");
		return NULL;
	}
	*block = (struct gnn_cuda_allocation){ .bytes = bytes ? bytes : 1, .pinned = pinned };
	if (obtain(cuda, block, err) < 0) {
		free(block);
		return NULL;
	}
	pthread_mutex_lock(&cuda->lock);
	block->next = cuda->allocations;
	cuda->allocations = block;
	pthread_mutex_unlock(&cuda->lock);
	return block->memory;
}

static void *alloc_device(struct gnn_backend *backend, size_t bytes, struct gnn_error *err)
{
	return allocate(gnn_cuda_enter(backend), bytes, false, err);
}

static void *alloc_pinned(struct gnn_backend *backend, size_t bytes, struct gnn_error *err)
{
	return allocate(gnn_cuda_enter(backend), bytes, true, err);
}

/* The link to the block that holds `pointer`, or the list's end. The caller holds the lock. */
static struct gnn_cuda_allocation **find_block(struct gnn_cuda *cuda, const void *pointer)
{
	struct gnn_cuda_allocation **link = &cuda->allocations;

	while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->memory >= (*link)->bytes)
		link = &(*link)->next;
	return link;
}

static void release(struct gnn_backend *backend, void *memory)
{
	struct gnn_cuda *cuda = (struct gnn_cuda *)backend;
	struct gnn_cuda_allocation **link;
	struct gnn_cuda_allocation *block;

	if (!memory)
		return;
	wait_for_queues(backend);
	pthread_mutex_lock(&cuda->lock);
	link = find_block(cuda, memory);
	block = *link;
	if (block)
		*link = block->next;
	cuda->free_count++;
	pthread_mutex_unlock(&cuda->lock);
	if (!block) {
		gnn_cuda_fail(cuda, "asked to free memory that it does not own");
		return;
	}
	gnn_cuda_check(cuda, block->pinned ? cudaFreeHost(memory) : cudaFree(memory),
		       "freeing memory");
	refund(cuda, block->bytes, block->pinned);
	free(block);
}

static uint64_t available(struct gnn_backend *backend)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	uint64_t ceiling = cuda->options.device_memory;
	size_t unused;
	size_t total;

	if (!gnn_cuda_check(cuda, cudaMemGetInfo(&unused, &total), "measuring free memory"))
		return 0;
	unused = unused > DRIVER_RESERVE ? unused - DRIVER_RESERVE : 0;
	pthread_mutex_lock(&cuda->lock);
	if (ceiling != 0 && ceiling - cuda->device_bytes < unused)
		unused = ceiling - cuda->device_bytes;
	pthread_mutex_unlock(&cuda->lock);
	return unused;
}

void *gnn_cuda_claim(struct gnn_cuda *cuda, size_t bytes)
{
	struct gnn_error err;
	void *memory = allocate(cuda, bytes, false, &err);

	if (!memory)
		gnn_backend_fail(&cuda->backend, &err);
	return memory;
}

void *gnn_cuda_scratch(struct gnn_cuda *cuda, enum gnn_scratch_use use, size_t bytes)
{
	struct gnn_cuda_buffer *buffer = &cuda->scratch[use];

	if (gnn_backend_failed(&cuda->backend))
		return NULL;
	if (buffer->memory && bytes <= buffer->bytes)
		return buffer->memory;

	/* Growing stalls the GPU, so a buffer that has to grow gets room for later batches. */
	release(&cuda->backend, buffer->memory);
	if (buffer->memory && bytes + bytes / 8 <= available(&cuda->backend))
		bytes += bytes / 8;
	*buffer = (struct gnn_cuda_buffer){ gnn_cuda_claim(cuda, bytes), bytes };
	return buffer->memory;
}

static void upload(struct gnn_backend *backend, enum gnn_queue queue, void *device,
		   const void *host, size_t bytes)
{
	struct gnn_cuda *cuda = enter_unrecorded(backend);
	cudaStream_t stream = cuda->streams[queue];

	if (bytes > 0)
		gnn_cuda_check(cuda,
			       cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream),
			       "copying to the GPU");
}

static void download(struct gnn_backend *backend, void *host, const void *device, size_t bytes)
{
	struct gnn_cuda *cuda = enter_unrecorded(backend);
	cudaStream_t stream = cuda->streams[GNN_COMPUTE_QUEUE];
	bool pinned;

	if (bytes == 0)
		return;
	gnn_cuda_check(cuda, cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream),
		       "copying from the GPU");
	pthread_mutex_lock(&cuda->lock);
	pinned = *find_block(cuda, host) != NULL;
	pthread_mutex_unlock(&cuda->lock);

	/* CUDA says only that a copy to pageable memory might have finished by now. */
	if (!pinned)
		wait_for_queue(cuda, GNN_COMPUTE_QUEUE);
}

static void zero(struct gnn_backend *backend, void *device, size_t bytes)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	cudaStream_t stream = cuda->streams[GNN_COMPUTE_QUEUE];

	if (bytes > 0)
		gnn_cuda_check(cuda, cudaMemsetAsync(device, 0, bytes, stream), "clearing memory");
}

/* A waiting thread sleeps, which leaves its core to the samplers. */
static struct gnn_fence *fence_new(struct gnn_backend *backend, struct gnn_error *err)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	unsigned flags = cudaEventDisableTiming | cudaEventBlockingSync;
	cudaEvent_t event;

	if (gnn_cuda_check(cuda, cudaEventCreateWithFlags(&event, flags), "creating an event"))
		return (struct gnn_fence *)event;
	gnn_backend_status(backend, err);
	return NULL;
}

static void fence_free(struct gnn_backend *backend, struct gnn_fence *fence)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);

	if (fence)
		gnn_cuda_check(cuda, cudaEventDestroy((cudaEvent_t)fence), "destroying an event");
}

static void fence_mark(struct gnn_backend *backend, enum gnn_queue queue, struct gnn_fence *fence)
{
	struct gnn_cuda *cuda = enter_unrecorded(backend);

	gnn_cuda_check(cuda, cudaEventRecord((cudaEvent_t)fence, cuda->streams[queue]),
		       "recording an event");
}

static void fence_order(struct gnn_backend *backend, enum gnn_queue queue, struct gnn_fence *fence)
{
	struct gnn_cuda *cuda = enter_unrecorded(backend);

	gnn_cuda_check(cuda, cudaStreamWaitEvent(cuda->streams[queue], (cudaEvent_t)fence, 0),
		       "ordering the streams");
}

static void fence_wait(struct gnn_backend *backend, struct gnn_fence *fence)
{
	struct gnn_cuda *cuda = enter_unrecorded(backend);

	gnn_cuda_check(cuda, cudaEventSynchronize((cudaEvent_t)fence), "running queued work");
}

const struct gnn_memory_ops gnn_cuda_memory_ops = {
	.alloc = alloc_device,
	.free = release,
	.available = available,
	.alloc_pinned = alloc_pinned,
	.free_pinned = release,
	.upload = upload,
	.download = download,
	.zero = zero,
	.fence_new = fence_new,
	.fence_free = fence_free,
	.fence_mark = fence_mark,
	.fence_order = fence_order,
	.fence_wait = fence_wait,
	.wait = wait_for_queues,
};
