/* The draws of lib/sample/draw.c, with the same results, each shared among the lanes of a row. */
#include "kernels/cuda/resident/sampler.cuh"
#include "lib/random.h"

constexpr unsigned IN_FLIGHT = 8; /* sources that a lane loads before it needs the first */

struct draw {
	uint64_t key;
	uint32_t degree;
	uint32_t count;
	uint32_t *places;
};

GNN_DEVICE uint32_t from_lane(uint32_t value, unsigned lane)
{
	return __shfl_sync(gnn_lanes_mask(), value, lane, blockDim.x);
}

/* The lanes draw at once, and then learn in turn whether an earlier one took their place. */
GNN_DEVICE void floyd(const draw &row)
{
	for (uint64_t first = 0; first < row.count; first += blockDim.x) {
		uint64_t i = first + threadIdx.x;
		uint32_t last = row.degree - row.count + i;
		uint32_t place = gnn_random_below(gnn_random(row.key, i), last + 1);
		bool taken = false;

		for (uint32_t earlier = 0; earlier < first; earlier++)
			taken |= row.places[earlier] == place;
		for (unsigned lane = 0; lane + 1 < blockDim.x && first + lane < row.count; lane++) {
			uint32_t settled = from_lane(taken ? last : place, lane);

			taken |= lane < threadIdx.x && settled == place;
		}
		if (i < row.count)
			row.places[i] = taken ? last : place;
		__syncwarp(gnn_lanes_mask());
	}
}

/* The lowest of this row's lanes that votes, or -1. */
GNN_DEVICE int first_voter(bool vote)
{
	unsigned votes = __ballot_sync(gnn_lanes_mask(), vote) & gnn_lanes_mask();

	return __ffs(votes >> (threadIdx.y * blockDim.x % GNN_WARP)) - 1;
}

/* A place that is passed over stays so, since ever fewer are wanted. */
GNN_DEVICE void select_in_order(const draw &row)
{
	uint32_t wanted = row.count;

	for (uint64_t place = threadIdx.x; wanted > 0; place += blockDim.x) {
		uint32_t lot = UINT32_MAX;

		if (place < row.degree)
			lot = gnn_random_below(gnn_random(row.key, place), row.degree - place);
		for (int lane; (lane = first_voter(lot < wanted)) >= 0; wanted--) {
			if (lane == (int)threadIdx.x) {
				row.places[row.count - wanted] = place;
				lot = UINT32_MAX;
			}
		}
	}
}

GNN_KERNEL void draw_uniform(gnn_device_hop hop, uint64_t key)
{
	GNN_EACH_ITEM(at, hop.counts->nodes[hop.number]) {
		uint32_t node = hop.nodes[at];
		draw row = { gnn_random(key, node), gnn_length_of(hop.graph.offsets, node),
			     hop.fanout, hop.places + hop.offsets[at] };

		if (row.degree <= row.count)
			continue;
		if (row.degree <= 64 || (uint64_t)row.count * row.count <= 8ULL * row.degree)
			floyd(row);
		else
			select_in_order(row);
	}
}

GNN_DEVICE void sink(gnn_candidate *heap, uint32_t count, uint64_t at, gnn_candidate own)
{
	for (uint64_t child = 2 * at + 1; child < count; child = 2 * at + 1) {
		uint64_t left = heap[child].variate;
		uint64_t right = child + 1 < count ? heap[child + 1].variate : 0;

		if (own.variate > left && own.variate > right)
			break;
		child += right > left;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = own;
}

/* Only the first lane works on the heap. */
GNN_DEVICE uint64_t largest_in(const gnn_candidate *heap)
{
	return __shfl_sync(GNN_ALL_LANES, threadIdx.x == 0 ? heap[0].variate : 0, 0);
}

GNN_DEVICE uint64_t start_heap(const draw &row, const uint32_t *sources, gnn_candidate *heap)
{
	for (uint64_t place = threadIdx.x; place < row.count; place += GNN_WARP)
		heap[place] = { gnn_random(row.key, sources[place]), (uint32_t)place };
	__syncwarp();
	if (threadIdx.x == 0)
		for (uint32_t at = row.count / 2; at-- > 0;)
			sink(heap, row.count, at, heap[at]);
	return largest_in(heap);
}

/* Offers each lane's variate in turn, for the places from `first`. Returns the new largest. */
GNN_DEVICE uint64_t offer(gnn_candidate *heap, uint32_t count, uint64_t largest, uint32_t first,
			  uint64_t variate)
{
	for (int lane; (lane = first_voter(variate < largest)) >= 0;) {
		gnn_candidate next = { __shfl_sync(GNN_ALL_LANES, variate, lane), first + lane };

		if (threadIdx.x == 0)
			sink(heap, count, 0, next);
		if (lane == (int)threadIdx.x)
			variate = UINT64_MAX;
		largest = largest_in(heap);
	}
	return largest;
}

/* The heap's order is the sample's, so it takes the CPU's steps. Few of a hub's edges enter it. */
GNN_DEVICE void labor(const draw &row, const uint32_t *sources, gnn_candidate *heap)
{
	uint64_t largest = start_heap(row, sources, heap);

	for (uint64_t first = row.count; first < row.degree; first += IN_FLIGHT * GNN_WARP) {
		uint32_t loaded[IN_FLIGHT];

		GNN_EACH(i, IN_FLIGHT) {
			uint64_t place = first + i * GNN_WARP + threadIdx.x;

			loaded[i] = place < row.degree ? sources[place] : 0;
		}
		GNN_EACH(i, IN_FLIGHT) {
			uint64_t start = first + i * GNN_WARP;
			bool present = start + threadIdx.x < row.degree;

			if (start < row.degree)
				largest = offer(heap, row.count, largest, start,
						present ? gnn_random(row.key, loaded[i])
							: UINT64_MAX);
		}
	}
	__syncwarp();
	for (uint64_t i = threadIdx.x; i < row.count; i += GNN_WARP)
		row.places[i] = heap[i].place;
}

GNN_KERNEL void draw_labor(gnn_device_hop hop, uint64_t key)
{
	GNN_SHARED(gnn_candidate, heaps, [GNN_BLOCK / GNN_WARP][GNN_SHARED_HEAP]);

	GNN_EACH_ITEM(at, hop.counts->nodes[hop.number]) {
		uint32_t node = hop.nodes[at];
		uint32_t first = hop.offsets[at];
		draw row = { key, gnn_length_of(hop.graph.offsets, node), hop.fanout,
			     hop.places + first };

		if (row.degree > row.count)
			labor(row, hop.graph.sources + hop.graph.offsets[node],
			      row.count > GNN_SHARED_HEAP ? hop.heaps + first : heaps[threadIdx.y]);
	}
}

void gnn_cuda_choose_places(gnn_cuda *cuda, const gnn_device_hop &hop, bool labor, uint64_t key,
			    uint32_t most_rows)
{
	if (hop.fanout == 0 || hop.fanout == UINT32_MAX)
		return;
	if (labor)
		gnn_launch(cuda, draw_labor, gnn_shape_items(most_rows, GNN_WARP), hop, key);
	else
		gnn_launch(cuda, draw_uniform,
			   gnn_shape_items(most_rows, gnn_lanes_for(hop.fanout)), hop, key);
}
