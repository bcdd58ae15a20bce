/* Prefix sums for the sampler, whose kernels all run on the second stream. */
#ifndef GNN_KERNELS_CUDA_RESIDENT_SCAN_CUH
#define GNN_KERNELS_CUDA_RESIDENT_SCAN_CUH

#include "kernels/cuda/launch.cuh"

constexpr unsigned GNN_SCAN_TILE = 256; /* the threads of a block that scans */
constexpr unsigned GNN_SCAN_WARPS = GNN_SCAN_TILE / GNN_WARP;
constexpr unsigned GNN_MOST_CHUNKS = 1024;
constexpr unsigned GNN_ALL_LANES = 0xffffffffU;

/* `lanes` threads an item, for GNN_EACH_ITEM. The kernel may find that there are fewer items. */
static inline gnn_shape gnn_shape_items(uint64_t most, unsigned lanes = 1)
{
	constexpr unsigned most_blocks = 8192;
	gnn_shape shape = gnn_shape_rows(most, lanes);

	shape.grid.x = shape.grid.x < most_blocks ? shape.grid.x : most_blocks;
	shape.queue = GNN_COPY_QUEUE;
	return shape;
}

#define GNN_EACH_ITEM(item, count)                                                                 \
	for (uint64_t item = gnn_thread_row(), item##_end = (count); item < item##_end;            \
	     item += gridDim.x * blockDim.y)

/* A block for each chunk of items, which it takes a tile at a time. */
static inline gnn_shape gnn_shape_chunks(uint64_t most, unsigned most_chunks)
{
	uint64_t chunks = gnn_divide_up(most, 4 * GNN_SCAN_TILE);

	return { dim3(chunks < most_chunks ? chunks : most_chunks), dim3(GNN_SCAN_TILE), 0,
		 GNN_COPY_QUEUE };
}

struct gnn_chunk {
	uint64_t first;
	uint64_t end;
};

GNN_DEVICE gnn_chunk gnn_own_chunk(uint64_t count)
{
	uint64_t length = gnn_divide_up(count, gridDim.x * GNN_SCAN_TILE) * GNN_SCAN_TILE;
	uint64_t first = blockIdx.x * length;

	return { first, first + length < count ? first + length : count };
}

struct gnn_prefix {
	uint64_t before;
	uint64_t total;
};

/* Over the threads of a block, which all call it. */
GNN_DEVICE gnn_prefix gnn_block_prefix(uint64_t value)
{
	GNN_SHARED(uint64_t, totals, [GNN_SCAN_WARPS]);
	unsigned lane = threadIdx.x % GNN_WARP;
	unsigned warp = threadIdx.x / GNN_WARP;
	uint64_t sum = value;

	for (unsigned step = 1; step < GNN_WARP; step *= 2) {
		uint64_t earlier = __shfl_up_sync(GNN_ALL_LANES, sum, step);

		sum += lane >= step ? earlier : 0;
	}
	if (lane == GNN_WARP - 1)
		totals[warp] = sum;
	__syncthreads();
	gnn_prefix prefix = { sum - value, 0 };

	for (unsigned other = 0; other < GNN_SCAN_WARPS; other++) {
		uint64_t total = totals[other];

		prefix.before += other < warp ? total : 0;
		prefix.total += total;
	}
	__syncthreads();
	return prefix;
}

template <typename Items>
GNN_KERNEL void gnn_sum_chunks(Items items, uint64_t *sums)
{
	gnn_chunk chunk = gnn_own_chunk(items.count() + 1ULL);
	uint64_t end = chunk.end < items.count() ? chunk.end : items.count();
	uint64_t sum = 0;

	for (uint64_t item = chunk.first + threadIdx.x; item < end; item += GNN_SCAN_TILE)
		sum += items.value(item);
	sum = gnn_block_prefix(sum).total;
	if (threadIdx.x == 0)
		sums[blockIdx.x] = sum;
}

/* Each block adds up the earlier chunks for itself, which costs less than a launch between. */
template <typename Items>
GNN_KERNEL void gnn_scan_chunks(Items items, const uint64_t *sums)
{
	uint32_t count = items.count();
	gnn_chunk chunk = gnn_own_chunk(count + 1ULL);
	uint64_t base = 0;

	if (chunk.first >= chunk.end)
		return;
	for (unsigned earlier = threadIdx.x; earlier < blockIdx.x; earlier += GNN_SCAN_TILE)
		base += sums[earlier];
	if (blockIdx.x > 0)
		base = gnn_block_prefix(base).total;
	for (uint64_t first = chunk.first; first < chunk.end; first += GNN_SCAN_TILE) {
		uint64_t item = first + threadIdx.x;
		uint64_t value = item < count ? items.value(item) : 0;
		gnn_prefix prefix = gnn_block_prefix(value);

		if (item <= count)
			items.emit(item, base + prefix.before, value);
		base += prefix.total;
	}
}

/*
 * Calls items.emit(i, the sum of items.value before i, its own value) for each i up to and with
 * items.count(), which is on the device and at most `most`. The two halves of a value may hold two
 * counts. `sums` has room for GNN_MOST_CHUNKS.
 */
template <typename Items>
static void gnn_scan(gnn_cuda *cuda, const Items &items, uint32_t most, uint64_t *sums)
{
	gnn_shape shape = gnn_shape_chunks(most + 1ULL, GNN_MOST_CHUNKS);

	if (shape.grid.x > 1)
		gnn_launch(cuda, gnn_sum_chunks<Items>, shape, items, sums);
	gnn_launch(cuda, gnn_scan_chunks<Items>, shape, items, sums);
}

#endif
