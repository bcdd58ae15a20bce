/*
 * A warp's walk over a piece of a window, and its products on tensor cores.
 *
 * Write g = lane / 4 and q = lane % 4. In the result of mma.m16n8k8, a lane holds the cells (g,
 * 2q), (g, 2q + 1), (g + 8, 2q) and (g + 8, 2q + 1). With BF16 it holds those of the left factor
 * too, and rows 2q and 2q + 1 of column g of the right. TF32 has depths q and q + 4 in place of 2q
 * and 2q + 1, but a product does not depend on how its depths are numbered. So here a lane always
 * has those four cells of a tile, which are bits 2 × lane and the next in each half of its map.
 */
#ifndef GNN_KERNELS_CUDA_SPARSE_TILES_CUH
#define GNN_KERNELS_CUDA_SPARSE_TILES_CUH

#include "kernels/cuda/sparse/sums.cuh"

constexpr unsigned GNN_TILE_WARPS = GNN_BLOCK / GNN_WARP;
constexpr unsigned GNN_GROUP = 32; /* columns, which are a line of the cache */
constexpr unsigned GNN_STAGE_TILES = 2;

#define GNN_TILE_KERNEL GNN_KERNEL __launch_bounds__(GNN_BLOCK, 3)

template <gnn_precision PRECISION>
struct gnn_left;

template <>
struct gnn_left<GNN_PRECISION_TF32> {
	uint32_t at[4];

	__device__ void set(const float (&cells)[4])
	{
		at[0] = gnn_round_tf32(cells[0]);
		at[1] = gnn_round_tf32(cells[2]);
		at[2] = gnn_round_tf32(cells[1]);
		at[3] = gnn_round_tf32(cells[3]);
	}

	__device__ void multiply(float (&sums)[4], float even, float odd) const
	{
		const uint32_t right[2] = { gnn_round_tf32(even), gnn_round_tf32(odd) };

		gnn_mma_tf32(sums, at, right);
	}
};

template <>
struct gnn_left<GNN_PRECISION_BF16> {
	uint32_t at[2];

	__device__ void set(const float (&cells)[4])
	{
		at[0] = gnn_round_bf16_pair(cells[0], cells[1]);
		at[1] = gnn_round_bf16_pair(cells[2], cells[3]);
	}

	__device__ void multiply(float (&sums)[4], float even, float odd) const
	{
		gnn_mma_bf16(sums, at, gnn_round_bf16_pair(even, odd));
	}
};

/*
 * A slab of GROUPS groups of columns, from the sources of two tiles. A row is an odd number of
 * quads long, which keeps the lanes' 128-bit loads in different banks.
 */
template <unsigned GROUPS>
struct alignas(16) gnn_stage {
	static constexpr unsigned STRIDE = GROUPS * GNN_GROUP + 4;

	float at[GNN_STAGE_TILES * GNN_TILE_WIDTH][STRIDE];
};

/* Which of its four cells of a tile a lane has edges in, and their numbers. */
struct gnn_held {
	bool present[4];
	uint32_t edges[4];
};

/* Moves `edge` from the tile's first to the next tile's. */
GNN_DEVICE gnn_held gnn_decode(const gnn_edge_map &map, uint32_t &edge)
{
	const uint64_t halves[2] = { map.top, map.bottom };
	unsigned shift = 2 * threadIdx.x;
	gnn_held held;

	GNN_EACH(half, 2) {
		held.present[2 * half] = halves[half] >> shift & 1;
		held.present[2 * half + 1] = halves[half] >> shift & 2;
		held.edges[2 * half] = edge + __popcll(halves[half] & ((1ULL << shift) - 1));
		held.edges[2 * half + 1] = held.edges[2 * half] + held.present[2 * half];
		edge += __popcll(halves[half]);
	}
	return held;
}

/* One slab of one piece. */
struct gnn_walk {
	const gnn_tiling &tiling;
	const gnn_matrix &sources;
	gnn_piece piece;
	uint32_t first_edge;
	uint32_t column;
};

/* Eight lanes copy four sources, which are half a tile's. Tiles count from the piece's first. */
GNN_DEVICE bool gnn_copies(const gnn_walk &walk, uint32_t tile)
{
	return tile + threadIdx.x / 16 < walk.piece.count;
}

GNN_DEVICE gnn_index_quad gnn_read_sources(const gnn_walk &walk, uint32_t tile)
{
	if (!gnn_copies(walk, tile))
		return {};
	return gnn_load_indices(walk.tiling.columns + (walk.piece.first + tile) * GNN_TILE_WIDTH +
				threadIdx.x / 8 * 4);
}

GNN_DEVICE gnn_edge_map gnn_read_map(const gnn_walk &walk, uint32_t tile)
{
	if (tile >= walk.piece.count)
		return {};
	return walk.tiling.maps[walk.piece.first + tile];
}

/* Columns past the matrix's last become zeros. */
template <unsigned N, unsigned GROUPS>
GNN_DEVICE void gnn_start_copies(const gnn_walk &walk, uint32_t tile, const gnn_index_quad &sources,
				 gnn_stage<GROUPS> &stage)
{
	if (gnn_copies(walk, tile)) {
		GNN_EACH(i, 4) {
			const float *from = gnn_row(walk.sources, sources.at[i]) + walk.column;
			float *to = stage.at[threadIdx.x / 8 * 4 + i];

			GNN_EACH(cell, GROUPS * GNN_GROUP / (8 * N)) {
				unsigned at = (cell * 8 + threadIdx.x % 8) * N;
				bool present = walk.column + at < walk.sources.columns;

				gnn_copy_async<N * sizeof(float)>(
					to + at, present ? from + at : from, present);
			}
		}
	}
	gnn_commit_copies();
}

/*
 * For each tile, calls use(prepare(its edges), its eight rows in shared memory). One stage is
 * copied while the other is used. Sources and maps are read a round before they are needed, and
 * the loads in `prepare` overlap the wait for the copy. It leaves the stages free.
 */
template <unsigned N, unsigned GROUPS, typename Prepare, typename Use>
GNN_DEVICE void gnn_each_tile(const gnn_walk &walk, gnn_stage<GROUPS> (&stages)[2], Prepare prepare,
			      Use use)
{
	gnn_edge_map maps[GNN_STAGE_TILES] = { gnn_read_map(walk, 0), gnn_read_map(walk, 1) };
	gnn_index_quad sources = gnn_read_sources(walk, GNN_STAGE_TILES);
	uint32_t edge = walk.first_edge;

	gnn_start_copies<N>(walk, 0, gnn_read_sources(walk, 0), stages[0]);
	GNN_NO_UNROLL
	for (uint32_t tile = 0; tile < walk.piece.count; tile += GNN_STAGE_TILES) {
		uint32_t next = tile + GNN_STAGE_TILES;
		unsigned turn = tile / GNN_STAGE_TILES % 2;
		decltype(prepare(gnn_held{})) prepared[GNN_STAGE_TILES];

		gnn_start_copies<N>(walk, next, sources, stages[!turn]);
		sources = gnn_read_sources(walk, next + GNN_STAGE_TILES);
		GNN_EACH(i, GNN_STAGE_TILES) {
			prepared[i] = prepare(gnn_decode(maps[i], edge));
			maps[i] = gnn_read_map(walk, next + i);
		}
		gnn_await_copies<1>();
		__syncwarp();
		GNN_EACH(i, GNN_STAGE_TILES)
			if (tile + i < walk.piece.count)
				use(prepared[i], stages[turn].at + i * GNN_TILE_WIDTH);
		__syncwarp();
	}
}

#endif
