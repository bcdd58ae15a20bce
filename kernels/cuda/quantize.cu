/*
 * Quantised training. Kernels leave each row's range as they read or write it, and a few small
 * passes merge those by slot, so there are no atomics but the integer counts of clipping.
 */
#include "kernels/cuda/core.h"
#include "kernels/cuda/rows.cuh"
#include "kernels/quantize.h"

constexpr unsigned GROUP = 256; /* ranges that one thread merges */
constexpr unsigned COLUMN_THREADS = 16;

/* A row's values, and where they go in an output. */
struct run {
	const float *values;
	uint64_t count;
	uint64_t place;
};

GNN_DEVICE run run_of(const gnn_slotted &in, uint64_t row)
{
	const uint64_t *offsets = in.sparse.offsets;

	if (offsets)
		return { in.sparse.values + offsets[row], offsets[row + 1] - offsets[row],
			 offsets[row] };
	return { gnn_row(in.dense, row), in.dense.columns, row * in.dense.columns };
}

GNN_DEVICE unsigned slot_of(const uint8_t *slots, uint64_t row)
{
	return slots ? slots[row] : 0;
}

/* A lane takes several values, which pays for the lanes' meeting. */
static unsigned lanes_for(const gnn_slotted &in)
{
	uint32_t rows = gnn_slotted_rows(&in);

	return gnn_lanes_for(rows ? gnn_slotted_count(&in) / rows / 4 : 0);
}

GNN_DEVICE void widen(gnn_range &range, float value)
{
	range = gnn_range_union(range, { value, value });
}

GNN_DEVICE void store_row_range(gnn_range range, gnn_range *to)
{
	range = { -gnn_lanes_max(-range.low), gnn_lanes_max(range.high) };
	if (threadIdx.x == 0)
		*to = range;
}

GNN_KERNEL void classify_rows(gnn_classify job)
{
	uint64_t row = gnn_thread_row();

	if (row >= job.rows)
		return;
	gnn_dropout draws = job.draws;

	draws.rate = 0.5F; /* any but 0, which draws no key */
	job.slots[row] = gnn_classify_node(&job, draws.nodes ? draws.nodes[row] : row,
					   gnn_dropout_of_row(draws, row).key);
}

static void classify(gnn_backend *backend, const gnn_classify *job)
{
	gnn_launch(gnn_cuda_enter(backend), classify_rows, gnn_shape_rows(job->rows, 1), *job);
}

struct merging {
	const gnn_range *from;
	uint64_t count;
	bool by_row; /* `from` has a range for each row; else one for each group and slot */
	const uint8_t *slots;
	uint32_t slot_count;
	const gnn_range *start;
	gnn_range *to;
	uint64_t groups;
};

GNN_KERNEL void merge_groups(merging job)
{
	uint64_t group = gnn_thread_row();

	if (group >= job.groups)
		return;
	uint64_t first = group * GROUP;
	uint64_t end = first + GROUP < job.count ? first + GROUP : job.count;

	GNN_EACH_COLUMN(slot, job.slot_count, 1) {
		gnn_range range = job.start ? job.start[slot] : gnn_range_empty();

		for (uint64_t i = first; i < end; i++) {
			if (!job.by_row)
				range = gnn_range_union(range, job.from[i * job.slot_count + slot]);
			else if (slot_of(job.slots, i) == slot)
				range = gnn_range_union(range, job.from[i]);
		}
		job.to[group * job.slot_count + slot] = { range.low + 0.0F, range.high + 0.0F };
	}
}

/* Room for each row's range, and after those for the passes that merge them. */
static gnn_range *room_for_ranges(gnn_cuda *cuda, uint64_t rows, uint32_t chunk_count)
{
	uint64_t count = rows + 2 * gnn_divide_up(rows + 1, GROUP) * (chunk_count + 1);

	return static_cast<gnn_range *>(
		gnn_cuda_scratch(cuda, GNN_SCRATCH_CALLER, count * sizeof(gnn_range)));
}

static void merge_rows(gnn_cuda *cuda, gnn_range *by_row, const gnn_slotted &rows,
		       const gnn_range *start, gnn_range *ranges)
{
	merging job = { by_row,     gnn_slotted_rows(&rows), true,
			rows.slots, rows.chunk_count + 1,    start };

	job.to = by_row + job.count;
	while (job.count > GROUP) {
		job.groups = gnn_divide_up(job.count, GROUP);
		gnn_launch(cuda, merge_groups, gnn_shape_cells(job.groups, job.slot_count), job);
		job.from = job.to;
		job.count = job.groups;
		job.by_row = false;
		job.to += job.groups * job.slot_count;
	}
	job.groups = 1;
	job.to = ranges;
	gnn_launch(cuda, merge_groups, gnn_shape_cells(1, job.slot_count), job);
}

GNN_KERNEL void measure_rows(gnn_slotted in, gnn_range *by_row)
{
	uint64_t row = gnn_thread_row();

	if (row >= gnn_slotted_rows(&in))
		return;
	run own = run_of(in, row);
	gnn_range range = gnn_range_empty();

	for (uint64_t i = threadIdx.x; i < own.count; i += blockDim.x)
		widen(range, own.values[i]);
	store_row_range(range, by_row + row);
}

static void measure(gnn_backend *backend, const gnn_slotted *in, const gnn_range *start,
		    gnn_range *ranges)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	gnn_range *by_row = room_for_ranges(cuda, gnn_slotted_rows(in), in->chunk_count);

	if (!by_row)
		return;
	gnn_launch(cuda, measure_rows, gnn_shape_rows(gnn_slotted_rows(in), lanes_for(*in)), *in,
		   by_row);
	merge_rows(cuda, by_row, *in, start, ranges);
}

GNN_KERNEL void count_rows(gnn_slotted in, const gnn_range *ranges, unsigned *bins)
{
	uint64_t row = gnn_thread_row() * gnn_clip_step(&in);

	if (row >= gnn_slotted_rows(&in) || slot_of(in.slots, row) == in.chunk_count)
		return;
	unsigned slot = slot_of(in.slots, row);
	float bins_a_unit = gnn_bins_a_unit(ranges[slot]);
	run own = run_of(in, row);

	bins += slot * GNN_CLIP_BINS;
	for (uint64_t i = threadIdx.x; i < own.count; i += blockDim.x)
		if (own.values[i] != 0)
			atomicAdd(bins + gnn_bin_of(ranges[slot].low, bins_a_unit, own.values[i]),
				  1U);
}

GNN_KERNEL void clip_chunks(gnn_clip job, const unsigned *bins)
{
	uint64_t chunk = gnn_thread_row();

	if (chunk < job.in.chunk_count)
		job.ranges[chunk] = gnn_range_clip(job.ranges[chunk], bins + chunk * GNN_CLIP_BINS,
						   gnn_clip_share(&job, chunk));
}

static void clip(gnn_backend *backend, const gnn_clip *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	size_t bytes = sizeof(unsigned) * job->in.chunk_count * GNN_CLIP_BINS;
	auto *bins = static_cast<unsigned *>(gnn_cuda_scratch(cuda, GNN_SCRATCH_CALLER, bytes));
	uint64_t rows = gnn_divide_up(gnn_slotted_rows(&job->in), gnn_clip_step(&job->in));

	GNN_RUN(backend, memory->zero, bins, bytes);
	gnn_launch(cuda, count_rows, gnn_shape_rows(rows, lanes_for(job->in)), job->in, job->ranges,
		   bins);
	gnn_launch(cuda, clip_chunks, gnn_shape_rows(job->in.chunk_count, 1), *job, bins);
}

GNN_KERNEL void settle_slots(gnn_settle job)
{
	if (gnn_thread_row() <= job.chunk_count)
		gnn_settle_slot(&job, gnn_thread_row());
}

static void settle(gnn_backend *backend, const gnn_settle *job)
{
	gnn_launch(gnn_cuda_enter(backend), settle_slots, gnn_shape_rows(job->chunk_count + 1, 1),
		   *job);
}

GNN_KERNEL void round_rows(gnn_round job)
{
	const gnn_slotted &in = job.in;
	uint64_t row = gnn_thread_row();

	if (row >= gnn_slotted_rows(&in))
		return;
	run own = run_of(in, row);

	for (uint64_t i = threadIdx.x; i < own.count; i += blockDim.x) {
		unsigned slot =
			slot_of(in.slots, in.transposed ? in.sparse.indices[own.place + i] : row);
		float value = gnn_grid_round(job.grids[slot], own.values[i]);

		job.out[own.place + i] = job.then ? gnn_grid_round(job.then[slot], value) : value;
	}
}

static void round_all(gnn_backend *backend, const gnn_round *job)
{
	gnn_launch(gnn_cuda_enter(backend), round_rows,
		   gnn_shape_rows(gnn_slotted_rows(&job->in), lanes_for(job->in)), *job);
}

template <unsigned N>
GNN_DEVICE gnn_cell<N> sum_rounded(const gnn_rounded_aggregate &job, uint64_t row, size_t column)
{
	const gnn_sparse &sparse = job.plain.sparse;
	uint64_t begin = sparse.offsets[row];
	uint64_t end = sparse.offsets[row + 1];
	gnn_cell<N> sum = {};
	gnn_cell<N> scaled = {};

	for (uint64_t edge = begin; edge < end; edge++) {
		uint32_t source = sparse.indices[edge];
		gnn_grid grid = job.grids[slot_of(job.slots, source)];
		gnn_cell<N> cell = gnn_load<N>(gnn_row(job.plain.in, source) + column);

		GNN_EACH(i, N)
			cell.at[i] = gnn_grid_round(grid, cell.at[i]);
		gnn_add_scaled(sum, sparse.values ? sparse.values[edge] : 1, cell);
	}
	gnn_add_scaled(scaled, job.plain.mean && end > begin ? 1 / (float)(end - begin) : 1, sum);
	return scaled;
}

/* It serves sampled blocks, whose rows are short, so no row is shared. */
template <unsigned N>
GNN_KERNEL void aggregate_rows(gnn_rounded_aggregate job, gnn_range *by_row)
{
	const gnn_aggregate &plain = job.plain;
	uint64_t row = gnn_thread_row();
	gnn_range range = gnn_range_empty();

	if (row >= plain.sparse.rows)
		return;
	GNN_EACH_COLUMN(column, plain.out.columns, N) {
		gnn_cell<N> cell =
			gnn_finish(plain.epilogue, row, column, sum_rounded<N>(job, row, column));

		gnn_store(gnn_row(plain.out, row) + column, cell);
		GNN_EACH(i, N)
			widen(range, cell.at[i]);
	}
	store_row_range(range, by_row + row);
}

static void aggregate(gnn_backend *backend, const gnn_rounded_aggregate *job)
{
	const gnn_aggregate &plain = job->plain;
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	gnn_range *by_row = room_for_ranges(cuda, plain.out.rows, job->chunk_count);

	if (!by_row)
		return;
	gnn_launch(cuda, gnn_quads_fit(plain) ? aggregate_rows<4> : aggregate_rows<1>,
		   gnn_shape_rows(plain.out.rows, gnn_lanes_for(plain.out.columns / 4)), *job,
		   by_row);
	merge_rows(cuda, by_row, { plain.out, {}, false, job->slots, job->chunk_count }, nullptr,
		   job->ranges);
}

/* A block takes a warp's width of columns, and its threads share the rows. */
GNN_KERNEL void round_column_tiles(gnn_matrix in, uint32_t bits, float *out)
{
	GNN_SHARED(gnn_range, parts, [COLUMN_THREADS][GNN_WARP]);
	uint64_t column = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
	uint32_t rows = column < in.columns ? in.rows : 0;
	gnn_range range = gnn_range_empty();

	for (uint64_t row = threadIdx.y; row < rows; row += blockDim.y)
		widen(range, in.data[row * in.columns + column]);
	parts[threadIdx.y][threadIdx.x] = range;
	__syncthreads();
	for (unsigned part = 0; part < blockDim.y; part++)
		range = gnn_range_union(range, parts[part][threadIdx.x]);
	gnn_grid grid = gnn_grid_of(range, bits);

	for (uint64_t row = threadIdx.y; row < rows; row += blockDim.y)
		out[row * in.columns + column] =
			gnn_grid_round(grid, in.data[row * in.columns + column]);
}

static void round_columns(gnn_backend *backend, const gnn_matrix *in, uint32_t bits, float *out)
{
	unsigned lanes = gnn_lanes_for(in->columns);
	gnn_shape shape = { dim3(gnn_divide_up(in->columns, lanes)), dim3(lanes, COLUMN_THREADS),
			    0 };

	gnn_launch(gnn_cuda_enter(backend), round_column_tiles, shape, *in, bits, out);
}

GNN_KERNEL void negate_each(gnn_range *ranges, uint32_t count)
{
	if (gnn_thread_row() < count)
		ranges[gnn_thread_row()].low *= -1;
}

static void negate_lows(gnn_backend *backend, gnn_range *ranges, uint32_t count)
{
	gnn_launch(gnn_cuda_enter(backend), negate_each, gnn_shape_rows(count, 1), ranges, count);
}

extern "C" const gnn_quantize_ops gnn_cuda_quantize_ops = {
	classify, measure, clip, settle, round_all, aggregate, round_columns, negate_lows,
};
