/* The CPU's "device" memory is the budget's, and work is done when it returns: nothing waits. */
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "lib/memory.h"

#define ZERO_PAGE 4096

static void *allocate(struct gnn_backend *backend, size_t bytes, struct gnn_error *err)
{
	(void)backend;
	return gnn_alloc(bytes, 1, err);
}

static void release(struct gnn_backend *backend, void *memory)
{
	(void)backend;
	gnn_free(memory);
}

static uint64_t available(struct gnn_backend *backend)
{
	(void)backend;
	return gnn_memory_available();
}

static void download(struct gnn_backend *backend, void *to, const void *from, size_t bytes)
{
	(void)backend;
	if (bytes > 0 && to != from)
		memcpy(to, from, bytes);
}

static void upload(struct gnn_backend *backend, enum gnn_queue queue, void *device,
		   const void *host, size_t bytes)
{
	(void)queue;
	download(backend, device, host, bytes);
}

static void zero_pages(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	char *const *start = context;

	(void)scratch;
	memset(*start + (size_t)first * ZERO_PAGE, 0, (size_t)(end - first) * ZERO_PAGE);
}

static void zero(struct gnn_backend *backend, void *device, size_t bytes)
{
	char *start = device;
	struct gnn_rows_loop loop = { .task = zero_pages,
				      .context = &start,
				      .rows = (uint32_t)(bytes / ZERO_PAGE),
				      .work = bytes / 16 };
	size_t rest = bytes % ZERO_PAGE;

	gnn_cpu_run(backend, &loop);
	if (rest > 0)
		memset(start + bytes - rest, 0, rest);
}

static struct gnn_fence *fence_new(struct gnn_backend *backend, struct gnn_error *err)
{
	return allocate(backend, 0, err);
}

static void fence_free(struct gnn_backend *backend, struct gnn_fence *fence)
{
	release(backend, fence);
}

static void fence_pass(struct gnn_backend *backend, enum gnn_queue queue, struct gnn_fence *fence)
{
	(void)backend;
	(void)queue;
	(void)fence;
}

static void fence_wait(struct gnn_backend *backend, struct gnn_fence *fence)
{
	(void)backend;
	(void)fence;
}

static void wait_all(struct gnn_backend *backend)
{
	(void)backend;
}

const struct gnn_memory_ops gnn_cpu_memory_ops = {
	.alloc = allocate,
	.free = release,
	.available = available,
	.alloc_pinned = allocate,
	.free_pinned = release,
	.upload = upload,
	.download = download,
	.zero = zero,
	.fence_new = fence_new,
	.fence_free = fence_free,
	.fence_mark = fence_pass,
	.fence_order = fence_pass,
	.fence_wait = fence_wait,
	.wait = wait_all,
};
