/*
 * Kernels over the rows of a sparse matrix. A team of lanes takes a row, and holds a strip of its
 * result in registers. A hub is then taken by all the teams of its block, which deal its edges
 * among themselves and merge their strips in a fixed order.
 */
#ifndef GNN_KERNELS_CUDA_LAYERS_TEAMS_CUH
#define GNN_KERNELS_CUDA_LAYERS_TEAMS_CUH

#include "kernels/cuda/rows.cuh"

constexpr unsigned GNN_TEAM_BLOCK = 256;
constexpr unsigned GNN_STRIP = 8; /* floats a lane */
constexpr unsigned GNN_HUB_EDGES = 128;

/* Without a number of blocks to aim for, ptxas spills registers to fit in one more. */
#define GNN_TEAM_KERNEL GNN_KERNEL __launch_bounds__(GNN_TEAM_BLOCK, 2)

/* For results `width` wide. `slices` counts independent parts of a row, along blockIdx.y. */
static inline gnn_shape gnn_shape_teams(uint64_t rows, uint32_t width, uint32_t slices = 1)
{
	unsigned lanes = gnn_lanes_for(width > 4 * GNN_STRIP ? gnn_divide_up(width, GNN_STRIP) : 4);
	unsigned teams = GNN_TEAM_BLOCK / lanes;

	return { dim3(gnn_divide_up(rows, teams), gnn_grid_height(slices)), dim3(lanes, teams), 0 };
}

/* A team's share of one row's edges. */
struct gnn_share {
	uint32_t row;
	uint64_t first;
	uint64_t end;
	bool hub;
};

#define GNN_EACH_EDGE(edge, share)                                                                 \
	for (uint64_t edge = (share).first + ((share).hub ? threadIdx.y : 0); edge < (share).end;  \
	     edge += (share).hub ? blockDim.y : 1)

/* Every thread of the block calls this. */
template <typename Work>
GNN_DEVICE void gnn_each_share(const gnn_sparse &sparse, Work work)
{
	const uint64_t *offsets = sparse.offsets;
	uint64_t row = gnn_thread_row();
	uint64_t first = row - threadIdx.y;
	uint64_t end = first + blockDim.y < sparse.rows ? first + blockDim.y : sparse.rows;

	if (row < end && offsets[row + 1] - offsets[row] <= GNN_HUB_EDGES)
		work(gnn_share{ (uint32_t)row, offsets[row], offsets[row + 1], false });
	if (offsets[end] - offsets[first] <= GNN_HUB_EDGES)
		return;
	for (row = first; row < end; row++)
		if (offsets[row + 1] - offsets[row] > GNN_HUB_EDGES)
			work(gnn_share{ (uint32_t)row, offsets[row], offsets[row + 1], true });
}

/* Whether this team writes the row's result. */
GNN_DEVICE bool gnn_leads(const gnn_share &share)
{
	return !share.hub || threadIdx.y == 0;
}

struct gnn_plus {
	__device__ float operator()(float a, float b) const
	{
		return a + b;
	}
};

/* A NaN on either side wins, so that a diverged run shows in its loss. */
struct gnn_larger {
	__device__ float operator()(float a, float b) const
	{
		return a > b || isnan(a) ? a : b;
	}
};

/* Merges each lane's values across the block's teams. Every thread calls it, and gets the result.
 */
template <unsigned COUNT, typename Merge>
GNN_DEVICE void gnn_merge_teams(float (&values)[COUNT], Merge merge)
{
	GNN_SHARED(float, staged, [COUNT][GNN_TEAM_BLOCK]);
	unsigned place = threadIdx.y * blockDim.x + threadIdx.x;

	GNN_EACH(i, COUNT)
		staged[i][place] = values[i];
	__syncthreads();
	for (unsigned half = GNN_TEAM_BLOCK / 2; half >= blockDim.x; half /= 2) {
		GNN_EACH(i, COUNT)
			if (place < half)
				staged[i][place] = merge(staged[i][place], staged[i][place + half]);
		__syncthreads();
	}
	GNN_EACH(i, COUNT)
		values[i] = staged[i][threadIdx.x];
	__syncthreads();
}

/* The value for the whole row, from that of a share. */
template <typename Merge = gnn_plus>
GNN_DEVICE float gnn_merged(const gnn_share &share, float value, Merge merge = {})
{
	float values[1] = { value };

	if (share.hub)
		gnn_merge_teams(values, merge);
	return values[0];
}

/* A lane's part of a strip. The lanes' cells interleave, and those past the row's end are 0. */
struct gnn_strip {
	float at[GNN_STRIP];
};

/* Where a strip starts, in a row of `width` columns. */
struct gnn_place {
	uint32_t first;
	uint32_t width;
};

#define GNN_EACH_STRIP(place, columns)                                                             \
	for (gnn_place place = { 0, columns }; place.first < place.width;                          \
	     place.first += GNN_STRIP * blockDim.x)

#define GNN_EACH_FLOAT(i) GNN_EACH(i, GNN_STRIP)

/* Calls work(i, column) for each of this lane's cells, which starts at float i of its strip. */
template <unsigned N, typename Work>
GNN_DEVICE void gnn_each_cell(gnn_place place, Work work)
{
	GNN_UNROLL
	for (unsigned i = 0; i < GNN_STRIP; i += N) {
		uint32_t column = place.first + i * blockDim.x + threadIdx.x * N;

		if (column < place.width)
			work(i, column);
	}
}

template <unsigned N>
GNN_DEVICE gnn_strip gnn_load_strip(const float *row, gnn_place place)
{
	gnn_strip strip = {};

	gnn_each_cell<N>(place, [&](unsigned i, uint32_t column) {
		gnn_cell<N> cell = gnn_load<N>(row + column);

		GNN_EACH(k, N)
			strip.at[i + k] = cell.at[k];
	});
	return strip;
}

GNN_DEVICE void gnn_add_scaled(gnn_strip &sum, float scale, const gnn_strip &strip)
{
	GNN_EACH_FLOAT(i)
		sum.at[i] += scale * strip.at[i];
}

/* Writes the strip, through the epilogue, into the slice of a row that starts at column `slice`. */
template <unsigned N>
GNN_DEVICE void gnn_finish_strip(const gnn_strip &strip, gnn_place place, const gnn_matrix &out,
				 uint32_t row, uint32_t slice, const gnn_epilogue &epilogue)
{
	gnn_each_cell<N>(place, [&](unsigned i, uint32_t column) {
		gnn_cell<N> cell;

		GNN_EACH(k, N)
			cell.at[k] = strip.at[i + k];
		gnn_store(gnn_row(out, row) + slice + column,
			  gnn_finish(epilogue, row, slice + column, cell));
	});
}

/* Sums the shares' strips, and writes the result likewise. */
template <unsigned N>
GNN_DEVICE void gnn_finish_share(const gnn_share &share, gnn_strip strip, gnn_place place,
				 const gnn_matrix &out, uint32_t slice,
				 const gnn_epilogue &epilogue)
{
	if (share.hub)
		gnn_merge_teams(strip.at, gnn_plus{});
	if (gnn_leads(share))
		gnn_finish_strip<N>(strip, place, out, share.row, slice, epilogue);
}

#endif
