/*
 * SpMM and SDDMM on tensor cores. A warp takes one piece of a window, and meets no other warp. The
 * tiles' sources pass through shared memory as floats, and are rounded on their way to registers.
 */
#include "kernels/cuda/sparse/tiles.cuh"

/* Where an edge's value is: nowhere if all are 1, else at its entry, or else at its own number. */
struct edge_values {
	const float *values;
	const uint32_t *entries;
};

struct tile_cells {
	float at[4];
};

/* Each kind of load is issued for all four cells before any is awaited. */
GNN_DEVICE tile_cells read_cells(const edge_values &from, gnn_held held)
{
	tile_cells cells;

	if (from.entries)
		GNN_EACH(i, 4)
			held.edges[i] = held.present[i] ? from.entries[held.edges[i]] : 0;
	GNN_EACH(i, 4)
		cells.at[i] = held.present[i];
	if (from.values)
		GNN_EACH(i, 4)
			cells.at[i] = held.present[i] ? from.values[held.edges[i]] : 0;
	return cells;
}

/*
 * A lane loads four neighbouring columns at once, and gives one to each of four products. Column n
 * of product j is therefore column 4n + j of its group.
 */
template <unsigned GROUPS>
struct window_sums {
	float at[GROUPS][4][4];
};

template <gnn_precision PRECISION, unsigned GROUPS, typename Rows>
GNN_DEVICE void add_tile(window_sums<GROUPS> &sums, const tile_cells &cells, Rows rows)
{
	unsigned g = threadIdx.x / 4;
	unsigned q = threadIdx.x % 4;
	gnn_left<PRECISION> left;

	left.set(cells.at);
	GNN_EACH(group, GROUPS) {
		gnn_cell<4> even = gnn_load<4>(rows[2 * q] + group * GNN_GROUP + 4 * g);
		gnn_cell<4> odd = gnn_load<4>(rows[2 * q + 1] + group * GNN_GROUP + 4 * g);

		GNN_EACH(j, 4)
			left.multiply(sums.at[group][j], even.at[j], odd.at[j]);
	}
}

/* Lays the sums out by rows, so that the epilogue reads and writes whole lines. */
template <unsigned GROUPS>
GNN_DEVICE void lay_out(gnn_stage<GROUPS> &stage, const window_sums<GROUPS> &sums)
{
	GNN_EACH(group, GROUPS) {
		GNN_EACH(cell, 4) {
			unsigned row = threadIdx.x / 4 + cell / 2 * 8;
			unsigned n = threadIdx.x % 4 * 2 + cell % 2;

			GNN_EACH(j, 4)
				stage.at[row][group * GNN_GROUP + 4 * n + j] =
					sums.at[group][j][cell];
		}
	}
	__syncwarp();
}

template <unsigned N, unsigned GROUPS>
GNN_DEVICE void store_window(const gnn_aggregate &job, const gnn_walk &walk,
			     const gnn_stage<GROUPS> &stage, const gnn_matrix &partials)
{
	constexpr unsigned CELLS = GROUPS * GNN_GROUP / N;
	uint64_t number = gnn_thread_row();

	GNN_NO_UNROLL
	for (unsigned cell = threadIdx.x; cell < GNN_WINDOW_ROWS * CELLS; cell += GNN_WARP) {
		unsigned within = cell / CELLS;
		uint64_t row = (uint64_t)walk.piece.owner * GNN_WINDOW_ROWS + within;
		uint32_t column = walk.column + cell % CELLS * N;

		if (row >= job.sparse.rows || column >= job.out.columns)
			continue;
		gnn_cell<N> sum = gnn_load<N>(stage.at[within] + cell % CELLS * N);

		if (number < walk.tiling.windows.part_count)
			gnn_store(gnn_row(partials, number * GNN_WINDOW_ROWS + within) + column,
				  sum);
		else
			gnn_finish_sum(job, row, column, gnn_unspoiled(job, row, column, sum));
	}
	__syncwarp();
}

GNN_DEVICE gnn_walk start_walk(const gnn_tiling &tiling, const gnn_matrix &sources, uint32_t column)
{
	return { tiling, sources, tiling.windows.pieces[gnn_thread_row()],
		 tiling.first_edges[gnn_thread_row()], column };
}

template <gnn_precision PRECISION, unsigned N, unsigned GROUPS>
GNN_TILE_KERNEL void sum_tiles(gnn_aggregate job, gnn_tiling tiling, edge_values values,
			       gnn_matrix partials)
{
	constexpr unsigned SLAB = GROUPS * GNN_GROUP;
	GNN_SHARED(gnn_stage<GROUPS>, stages, [GNN_TILE_WARPS][2]);

	if (gnn_thread_row() >= tiling.windows.piece_count)
		return;
	for (gnn_walk walk = start_walk(tiling, job.in, blockIdx.y * SLAB);
	     walk.column < job.out.columns; walk.column += gridDim.y * SLAB) {
		window_sums<GROUPS> sums = {};

		gnn_each_tile<N>(
			walk, stages[threadIdx.y],
			[&](const gnn_held &held) { return read_cells(values, held); },
			[&](const tile_cells &cells, auto rows) {
				add_tile<PRECISION>(sums, cells, rows);
			});
		lay_out(stages[threadIdx.y][0], sums);
		store_window<N>(job, walk, stages[threadIdx.y][0], partials);
	}
}

/*
 * A slab of the window's own rows. Lane q has columns 8q to 8q + 7 of each group, and gives two of
 * them to each of four products.
 */
template <gnn_precision PRECISION, unsigned GROUPS>
struct window_rows {
	gnn_left<PRECISION> at[GROUPS][4];
};

/* What lies outside the matrix is zero. */
template <unsigned N>
GNN_DEVICE gnn_cell<4> read_quad(const gnn_sddmm &job, uint64_t row, uint32_t column)
{
	gnn_cell<4> quad = {};

	GNN_EACH(cell, 4 / N) {
		if (row >= job.sparse.rows || column + cell * N >= job.left.columns)
			continue;
		gnn_cell<N> part = gnn_load<N>(gnn_row(job.left, row) + column + cell * N);

		GNN_EACH(i, N)
			quad.at[cell * N + i] = part.at[i];
	}
	return quad;
}

template <unsigned N, gnn_precision PRECISION, unsigned GROUPS>
GNN_DEVICE void read_window(window_rows<PRECISION, GROUPS> &own, const gnn_sddmm &job,
			    const gnn_walk &walk)
{
	uint64_t row = (uint64_t)walk.piece.owner * GNN_WINDOW_ROWS + threadIdx.x / 4;

	GNN_EACH(group, GROUPS) {
		GNN_EACH(half, 2) {
			uint32_t column =
				walk.column + group * GNN_GROUP + threadIdx.x % 4 * 8 + 4 * half;
			gnn_cell<4> top = read_quad<N>(job, row, column);
			gnn_cell<4> bottom = read_quad<N>(job, row + 8, column);

			own.at[group][2 * half].set(
				{ top.at[0], top.at[1], bottom.at[0], bottom.at[1] });
			own.at[group][2 * half + 1].set(
				{ top.at[2], top.at[3], bottom.at[2], bottom.at[3] });
		}
	}
}

constexpr uint32_t NO_ENTRY = UINT32_MAX;

/* A lane's results in a tile: where they go, and what the earlier slabs gave. */
struct tile_results {
	uint32_t entries[4];
	float earlier[4];
};

GNN_DEVICE tile_results find_results(const gnn_sddmm &job, const gnn_walk &walk,
				     const gnn_held &held)
{
	tile_results results;

	GNN_EACH(i, 4)
		results.entries[i] =
			held.present[i] ? walk.tiling.entries[held.edges[i]] : NO_ENTRY;
	GNN_EACH(i, 4)
		results.earlier[i] =
			held.present[i] && walk.column > 0 ? job.out[results.entries[i]] : 0;
	return results;
}

template <gnn_precision PRECISION, unsigned GROUPS, typename Rows>
GNN_DEVICE void multiply_tile(float *out, const window_rows<PRECISION, GROUPS> &own,
			      const tile_results &results, Rows rows)
{
	const float *source = rows[threadIdx.x / 4] + threadIdx.x % 4 * 8;
	float sums[2][4] = {}; /* two chains, so that a product need not wait for the one before */

	GNN_EACH(group, GROUPS) {
		GNN_EACH(half, 2) {
			gnn_cell<4> quad = gnn_load<4>(source + group * GNN_GROUP + 4 * half);

			own.at[group][2 * half].multiply(sums[0], quad.at[0], quad.at[1]);
			own.at[group][2 * half + 1].multiply(sums[1], quad.at[2], quad.at[3]);
		}
	}
	GNN_EACH(i, 4)
		if (results.entries[i] != NO_ENTRY)
			out[results.entries[i]] = results.earlier[i] + (sums[0][i] + sums[1][i]);
}

/* The slabs take turns, and one lane adds up all of an edge's. */
template <gnn_precision PRECISION, unsigned N, unsigned GROUPS>
GNN_TILE_KERNEL void multiply_tiles(gnn_sddmm job, gnn_tiling tiling)
{
	GNN_SHARED(gnn_stage<GROUPS>, stages, [GNN_TILE_WARPS][2]);

	if (gnn_thread_row() >= tiling.windows.piece_count)
		return;
	for (gnn_walk walk = start_walk(tiling, job.right, 0); walk.column < job.left.columns;
	     walk.column += GROUPS * GNN_GROUP) {
		window_rows<PRECISION, GROUPS> own;

		read_window<N>(own, job, walk);
		gnn_each_tile<N>(
			walk, stages[threadIdx.y],
			[&](const gnn_held &held) { return find_results(job, walk, held); },
			[&](const tile_results &results, auto rows) {
				multiply_tile(job.out, own, results, rows);
			});
	}
}

struct tile_kernels {
	unsigned slab;
	void (*sum)(gnn_aggregate, gnn_tiling, edge_values, gnn_matrix);
	void (*multiply)(gnn_sddmm, gnn_tiling);
};

template <unsigned N, unsigned GROUPS>
static tile_kernels kernels_of(gnn_precision precision)
{
	if (precision == GNN_PRECISION_BF16)
		return { GROUPS * GNN_GROUP, sum_tiles<GNN_PRECISION_BF16, N, GROUPS>,
			 multiply_tiles<GNN_PRECISION_BF16, N, GROUPS> };
	return { GROUPS * GNN_GROUP, sum_tiles<GNN_PRECISION_TF32, N, GROUPS>,
		 multiply_tiles<GNN_PRECISION_TF32, N, GROUPS> };
}

/* Unaligned rows take four times the copies, so a wider slab would gain them little. */
static tile_kernels kernels_for(const gnn_cuda *cuda, bool quads, uint32_t width)
{
	if (!quads)
		return kernels_of<1, 1>(cuda->options.precision);
	if (width <= GNN_GROUP)
		return kernels_of<4, 1>(cuda->options.precision);
	return kernels_of<4, 2>(cuda->options.precision);
}

void gnn_cuda_tile_aggregate(gnn_cuda *cuda, const gnn_aggregate *job)
{
	const gnn_sparse_plan *plan = job->sparse.plan;
	const gnn_work_list &list = plan->tiling.windows;
	tile_kernels kernels = kernels_for(cuda, gnn_quads_fit(*job), job->out.columns);
	gnn_matrix partials = gnn_cuda_partials(cuda, &list, GNN_WINDOW_ROWS, job->out.columns);
	gnn_shape shape = gnn_shape_rows(list.piece_count, GNN_WARP);
	edge_values values = {};

	if (job->sparse.values == plan->matrix.values)
		values.values = plan->tiling.values;
	else if (job->sparse.values)
		values = { job->sparse.values, plan->tiling.entries };
	shape.grid.y = gnn_grid_height(gnn_divide_up(job->out.columns, kernels.slab));
	gnn_launch(cuda, kernels.sum, shape, *job, plan->tiling, values, partials);
	gnn_cuda_join(cuda, job, &list, GNN_WINDOW_ROWS, &partials);
}

void gnn_cuda_tile_sddmm(gnn_cuda *cuda, const gnn_sddmm *job)
{
	const gnn_tiling &tiling = job->sparse.plan->tiling;
	bool quads = gnn_all_quads(job->left, job->right);

	gnn_launch(cuda, kernels_for(cuda, quads, job->left.columns).multiply,
		   gnn_shape_rows(tiling.windows.piece_count, GNN_WARP), *job, tiling);
}
