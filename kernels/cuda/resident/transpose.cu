/*
 * The transpose, by a stable radix sort of the entries by column. Counting with atomics would leave
 * each column in an order that changes from run to run, and its sums with it.
 */
#include "kernels/cuda/resident/sampler.cuh"

constexpr unsigned MOST_BITS = 8; /* so that a block has a thread for each digit */
constexpr unsigned MOST_CHUNKS = 256;

struct ordering {
	uint32_t *columns;
	uint32_t *entries; /* NULL before the first pass */
};

struct sorting_pass {
	ordering from;
	ordering to;
	uint32_t count;
	unsigned shift;
	unsigned bits;
	uint32_t *histograms; /* GNN_SCAN_TILE counts a chunk */
};

GNN_DEVICE unsigned digit_of(const sorting_pass &pass, uint32_t column)
{
	return column >> pass.shift & ((1U << pass.bits) - 1);
}

GNN_KERNEL void count_digits(sorting_pass pass)
{
	GNN_SHARED(unsigned, counts, [GNN_SCAN_TILE]);
	gnn_chunk chunk = gnn_own_chunk(pass.count);

	counts[threadIdx.x] = 0;
	__syncthreads();
	for (uint64_t at = chunk.first + threadIdx.x; at < chunk.end; at += GNN_SCAN_TILE)
		atomicAdd(&counts[digit_of(pass, pass.from.columns[at])], 1U);
	__syncthreads();
	pass.histograms[blockIdx.x * GNN_SCAN_TILE + threadIdx.x] = counts[threadIdx.x];
}

/* Where this chunk's first entry with this thread's digit goes. */
GNN_DEVICE uint32_t first_place(const sorting_pass &pass)
{
	uint32_t earlier = 0;
	uint32_t total = 0;

	for (unsigned chunk = 0; threadIdx.x >> pass.bits == 0 && chunk < gridDim.x; chunk++) {
		uint32_t count = pass.histograms[chunk * GNN_SCAN_TILE + threadIdx.x];

		earlier += chunk < blockIdx.x ? count : 0;
		total += count;
	}
	return gnn_block_prefix(total).before + earlier;
}

/* The lanes of the warp that have an entry with the same digit. */
GNN_DEVICE unsigned lanes_alike(bool present, unsigned digit, unsigned bits)
{
	unsigned alike = __ballot_sync(GNN_ALL_LANES, present);

	for (unsigned bit = 0; bit < bits; bit++) {
		unsigned ones = __ballot_sync(GNN_ALL_LANES, digit >> bit & 1);

		alike &= digit >> bit & 1 ? ones : ~ones;
	}
	return alike;
}

/* The place of this thread's entry in a tile. `next` is the cursor of the thread's own digit. */
GNN_DEVICE uint32_t place_in_tile(bool present, unsigned digit, unsigned bits, uint32_t &next)
{
	GNN_SHARED(uint32_t, starts, [GNN_SCAN_WARPS][GNN_SCAN_TILE]);
	unsigned warp = threadIdx.x / GNN_WARP;
	unsigned alike = lanes_alike(present, digit, bits);
	unsigned rank = __popc(alike & ((1U << threadIdx.x % GNN_WARP) - 1));
	unsigned warps = threadIdx.x >> bits == 0 ? GNN_SCAN_WARPS : 0;

	for (unsigned other = 0; other < warps; other++)
		starts[other][threadIdx.x] = 0;
	__syncthreads();
	if (present && rank == 0)
		starts[warp][digit] = __popc(alike);
	__syncthreads();
	for (unsigned other = 0; other < warps; other++) {
		uint32_t count = starts[other][threadIdx.x];

		starts[other][threadIdx.x] = next;
		next += count;
	}
	__syncthreads();
	uint32_t place = starts[warp][digit] + rank;

	__syncthreads();
	return place;
}

GNN_KERNEL void move_entries(sorting_pass pass)
{
	gnn_chunk chunk = gnn_own_chunk(pass.count);
	uint32_t next = first_place(pass);

	for (uint64_t first = chunk.first; first < chunk.end; first += GNN_SCAN_TILE) {
		uint64_t at = first + threadIdx.x;
		bool present = at < chunk.end;
		uint32_t column = present ? pass.from.columns[at] : 0;
		uint32_t place = place_in_tile(present, digit_of(pass, column), pass.bits, next);

		if (present) {
			pass.to.columns[place] = column;
			pass.to.entries[place] = pass.from.entries ? pass.from.entries[at] : at;
		}
	}
}

static ordering sort_by_column(gnn_cuda *cuda, const gnn_device_csr &in)
{
	size_t count = in.entry_count;
	gnn_shape shape = gnn_shape_chunks(count, MOST_CHUNKS);
	size_t words = 4 * count + shape.grid.x * GNN_SCAN_TILE;
	auto *room = static_cast<uint32_t *>(
		gnn_cuda_scratch(cuda, GNN_SCRATCH_SORT, words * sizeof(uint32_t)));

	if (!room)
		return {};
	unsigned bits = in.columns > 1 ? 32 - __builtin_clz(in.columns - 1) : 1;
	unsigned passes = gnn_divide_up(bits, MOST_BITS);
	sorting_pass pass = {
		{ in.indices, NULL }, {}, in.entry_count, 0, (unsigned)gnn_divide_up(bits, passes),
		room + 4 * count
	};

	for (unsigned i = 0; i < passes; i++, pass.shift += pass.bits) {
		uint32_t *half = room + i % 2 * 2 * count;

		pass.to = { half, half + count };
		gnn_launch(cuda, count_digits, shape, pass);
		gnn_launch(cuda, move_entries, shape, pass);
		pass.from = pass.to;
	}
	return pass.from;
}

GNN_KERNEL void write_transpose(gnn_device_csr in, bool mean, ordering sorted, gnn_device_csr out)
{
	GNN_EACH_ITEM(column, out.rows + 1ULL)
		out.offsets[column] = gnn_count_below(sorted.columns, in.entry_count, column);
	GNN_EACH_ITEM(at, in.entry_count) {
		uint64_t entry = sorted.entries[at];
		uint32_t row = gnn_row_of_entry(in.offsets, in.rows, entry);

		out.indices[at] = row;
		if (out.values)
			out.values[at] =
				mean ? 1 / (float)gnn_length_of(in.offsets, row) : in.values[entry];
		for (uint32_t d = 0; d < out.dimensions; d++)
			out.coordinates[at * out.dimensions + d] =
				in.coordinates[entry * out.dimensions + d];
	}
}

void gnn_cuda_transpose(gnn_backend *backend, const gnn_device_csr *in, bool mean,
			const gnn_device_csr *out)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	ordering sorted = sort_by_column(cuda, *in);
	uint64_t items = in->entry_count > out->rows ? in->entry_count : out->rows + 1ULL;

	gnn_launch(cuda, write_transpose, gnn_shape_items(items), *in, mean, sorted, *out);
}
