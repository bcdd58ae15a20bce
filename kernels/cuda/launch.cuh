/*
 * How work is laid over threads. In every shape here, threadIdx.x runs along a row, and
 * threadIdx.y and blockIdx.x down the rows, so gnn_thread_row() serves them all.
 */
#ifndef GNN_KERNELS_CUDA_LAUNCH_CUH
#define GNN_KERNELS_CUDA_LAUNCH_CUH

#include <math.h>

#include "kernels/cuda/context.h"
#include "kernels/cuda/dialect.cuh"

#define GNN_DEVICE [[maybe_unused]] static __device__ __forceinline__
#define GNN_KERNEL static __global__
#define GNN_EACH(i, count) GNN_UNROLL for (unsigned i = 0; i < (count); i++)

constexpr unsigned GNN_WARP = 32;
constexpr unsigned GNN_BLOCK = 128;

struct gnn_shape {
	dim3 grid;
	dim3 block;
	size_t shared_bytes;
	gnn_queue queue = GNN_COMPUTE_QUEUE;
};

static inline __host__ __device__ uint64_t gnn_divide_up(uint64_t count, uint64_t size)
{
	return (count + size - 1) / size;
}

/* CUDA limits gridDim.y, so a kernel loops over any further slices. */
static inline unsigned gnn_grid_height(uint64_t slices)
{
	return slices < 65535 ? slices : 65535;
}

/* Queues a kernel, unless the grid is empty or the back end has failed. */
template <typename... Parameters, typename... Arguments>
static void gnn_launch(gnn_cuda *cuda, void (*kernel)(Parameters...), const gnn_shape &shape,
		       const Arguments &...arguments)
{
	if (shape.grid.x == 0 || shape.grid.y == 0 || gnn_backend_failed(&cuda->backend))
		return;
	gnn_cuda_check(cuda,
		       gnn_start_kernel(kernel, shape.grid, shape.block, shape.shared_bytes,
					cuda->streams[shape.queue], arguments...),
		       "starting a kernel");
}

/* `lanes` threads a row, at most 64. Threads past the last row must do nothing. */
static inline gnn_shape gnn_shape_rows(uint64_t rows, unsigned lanes)
{
	unsigned height = GNN_BLOCK / lanes;

	return { dim3(gnn_divide_up(rows, height)), dim3(lanes, height), 0 };
}

/* A thread for each cell, for kernels that loop with GNN_EACH_COLUMN. Narrow rows share a warp. */
static inline gnn_shape gnn_shape_cells(uint64_t rows, uint32_t cells)
{
	unsigned lanes = cells == 0 || cells > 2 * GNN_WARP ? GNN_WARP : cells;
	gnn_shape shape = gnn_shape_rows(rows, lanes);

	shape.grid.y = gnn_grid_height(gnn_divide_up(cells, lanes));
	return shape;
}

/* The fewest lanes that cover `cells`, as a power of two up to a warp, for gnn_lanes_sum. */
static inline unsigned gnn_lanes_for(uint64_t cells)
{
	unsigned lanes = 1;

	while (lanes < cells && lanes < GNN_WARP)
		lanes *= 2;
	return lanes;
}

GNN_DEVICE uint64_t gnn_thread_row()
{
	return (uint64_t)blockIdx.x * blockDim.y + threadIdx.y;
}

/* This thread's share of a row, in cells of `width` columns. */
#define GNN_EACH_COLUMN(column, columns, width)                                                    \
	for (size_t column = (blockIdx.y * blockDim.x + threadIdx.x) * (width);                    \
	     column < (columns); column += gridDim.y * blockDim.x * (width))

/* Likewise where one block has the whole row, so that its lanes can combine what they find. */
#define GNN_EACH_OWN_COLUMN(column, columns)                                                       \
	for (uint32_t column = threadIdx.x; column < (columns); column += blockDim.x)

/* The lanes of this thread's row, where blockDim.x is a power of two up to a warp. */
GNN_DEVICE unsigned gnn_lanes_mask()
{
	return 0xffffffffU >> (GNN_WARP - blockDim.x) << (threadIdx.y * blockDim.x % GNN_WARP);
}

/* All the lanes of a row call these together, and all get the same bits. */
GNN_DEVICE float gnn_lanes_sum(float value)
{
	for (unsigned step = blockDim.x / 2; step > 0; step /= 2)
		value += __shfl_xor_sync(gnn_lanes_mask(), value, step);
	return value;
}

GNN_DEVICE float gnn_lanes_max(float value)
{
	for (unsigned step = blockDim.x / 2; step > 0; step /= 2)
		value = fmaxf(value, __shfl_xor_sync(gnn_lanes_mask(), value, step));
	return value;
}

#endif
