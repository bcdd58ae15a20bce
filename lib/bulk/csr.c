/* Makes a record of each pair that stays, and of its mirror, and has them sorted. */
#include "lib/bulk/csr_record.h"

#include <stdatomic.h>
#include <string.h>

#include "lib/bulk/sort.h"
#include "lib/memory.h"
#include "lib/types.h"

enum fate {
	KEPT,
	OUTSIDE,
	LOOP,
	LIGHT,
	FATE_COUNT,
};

struct maker {
	const struct gnn_csr_input *input;
	struct gnn_csr_record record;
	size_t batch_pairs;
	uint64_t *batch_ends; /* by list */
	_Atomic uint64_t fates[FATE_COUNT];
};

/* A batch of one list. */
struct slab {
	size_t count;
	const uint32_t *rows;
	const uint32_t *columns;
	const uint8_t *cargo[GNN_CARGO_COUNT];
	bool mirrored;
};

static uint64_t pair_count(const struct gnn_pairs *list)
{
	return list->rows->bytes / sizeof(uint32_t);
}

static struct gnn_csr_record design_record(const struct gnn_csr_input *input)
{
	struct gnn_csr_record record = { sizeof(uint64_t), gnn_bits_below(input->column_count) };

	record.key_bits = record.column_bits + gnn_bits_below(input->row_count);
	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++) {
		record.cargo_at[cargo] = record.bytes;
		record.bytes += input->cargo_bytes[cargo];
	}
	record.flag_at = record.key_bits < 64 ? sizeof(uint64_t) - 1 : record.bytes++;
	record.bytes = gnn_round_up(record.bytes, sizeof(uint64_t));
	return record;
}

static const void *view_part(const struct gnn_spill *spill, uint64_t first, size_t count,
			     size_t size, uint8_t **work, struct gnn_error *err)
{
	*work += count * size;
	return gnn_spill_view(spill, first * size, count * size, *work - count * size, err);
}

static int view_slab(const struct maker *maker, const struct gnn_sort_batch *batch,
		     struct slab *slab, struct gnn_error *err)
{
	const struct gnn_pairs *list = maker->input->lists;
	uint64_t first = batch->index;
	uint8_t *work = batch->work;

	for (const uint64_t *end = maker->batch_ends; batch->index >= *end; end++, list++)
		first = batch->index - *end;
	first *= maker->batch_pairs;
	slab->count = GNN_MIN(maker->batch_pairs, pair_count(list) - first);
	slab->mirrored = list->mirrored;
	slab->rows = view_part(list->rows, first, slab->count, sizeof(uint32_t), &work, err);
	slab->columns = view_part(list->columns, first, slab->count, sizeof(uint32_t), &work, err);
	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++) {
		if (!list->cargo[cargo])
			continue;
		slab->cargo[cargo] = view_part(list->cargo[cargo], first, slab->count,
					       maker->input->cargo_bytes[cargo], &work, err);
		if (!slab->cargo[cargo])
			return -1;
	}
	return slab->rows && slab->columns ? 0 : -1;
}

static float weight_of(const struct slab *slab, size_t pair)
{
	const float *weights = (const float *)slab->cargo[GNN_CARGO_WEIGHT];

	return weights ? weights[pair] : 1;
}

static enum fate fate_of(const struct gnn_csr_input *input, const struct slab *slab, size_t pair)
{
	if (slab->rows[pair] >= input->row_count || slab->columns[pair] >= input->column_count)
		return OUTSIDE;
	if (input->drop_loops && slab->rows[pair] == slab->columns[pair])
		return LOOP;
	if (input->drop_zeros && weight_of(slab, pair) == 0)
		return LIGHT;
	return input->drop_light && weight_of(slab, pair) < input->min_weight ? LIGHT : KEPT;
}

static void make_record(const struct maker *maker, const struct slab *slab, size_t pair,
			bool mirror, uint8_t *out)
{
	const struct gnn_csr_record *record = &maker->record;
	const size_t *sizes = maker->input->cargo_bytes;
	uint64_t row = mirror ? slab->columns[pair] : slab->rows[pair];
	uint64_t key = row << record->column_bits | (mirror ? slab->rows : slab->columns)[pair];
	float weight = weight_of(slab, pair);

	memset(out + record->bytes - sizeof(key), 0, sizeof(key));
	memcpy(out, &key, sizeof(key));
	if (sizes[GNN_CARGO_WEIGHT])
		memcpy(out + record->cargo_at[GNN_CARGO_WEIGHT], &weight, sizeof(weight));
	for (int cargo = GNN_CARGO_TIME; cargo < GNN_CARGO_COUNT; cargo++)
		if (slab->cargo[cargo])
			memcpy(out + record->cargo_at[cargo],
			       slab->cargo[cargo] + pair * sizes[cargo], sizes[cargo]);
	if (mirror)
		out[record->flag_at] |= GNN_MIRROR_FLAG;
}

static size_t make_records(const struct maker *maker, const struct slab *slab, uint8_t *out,
			   uint64_t *fates)
{
	size_t size = maker->record.bytes;
	size_t count = 0;

	for (size_t pair = 0; pair < slab->count; pair++) {
		enum fate fate = fate_of(maker->input, slab, pair);

		fates[fate]++;
		if (fate != KEPT)
			continue;
		make_record(maker, slab, pair, false, out + size * count++);
		if (slab->mirrored && slab->rows[pair] != slab->columns[pair])
			make_record(maker, slab, pair, true, out + size * count++);
	}
	return count;
}

/* The same for the usual graph, whose records are keys alone. */
static size_t make_keys(const struct maker *maker, struct slab slab, uint64_t *keys,
			uint64_t *fates)
{
	const struct gnn_csr_input input = *maker->input;
	const uint64_t mirror_flag = (uint64_t)GNN_MIRROR_FLAG << 56;
	const uint64_t row_step = (uint64_t)1 << maker->record.column_bits;
	size_t count = 0;

	for (size_t pair = 0; pair < slab.count; pair++) {
		uint64_t row = slab.rows[pair];
		uint64_t column = slab.columns[pair];

		if (row >= input.row_count || column >= input.column_count) {
			fates[OUTSIDE]++;
		} else if (row == column && input.drop_loops) {
			fates[LOOP]++;
		} else {
			keys[count++] = row * row_step + column;
			if (slab.mirrored && row != column)
				keys[count++] = mirror_flag + column * row_step + row;
		}
	}
	return count;
}

static int64_t produce(void *context, const struct gnn_sort_batch *batch, struct gnn_error *err)
{
	struct maker *maker = context;
	uint64_t fates[FATE_COUNT] = { 0 };
	struct slab slab = { 0 };
	size_t count;

	if (view_slab(maker, batch, &slab, err) < 0)
		return -1;
	if (maker->record.bytes == sizeof(uint64_t))
		count = make_keys(maker, slab, batch->records, fates);
	else
		count = make_records(maker, &slab, batch->records, fates);
	for (int fate = OUTSIDE; fate < FATE_COUNT && !batch->again; fate++)
		maker->fates[fate] += fates[fate];
	return (int64_t)count;
}

static void clear_list(const struct gnn_pairs *list)
{
	gnn_spill_clear(list->rows);
	gnn_spill_clear(list->columns);
	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		if (list->cargo[cargo])
			gnn_spill_clear(list->cargo[cargo]);
}

static int sort_pairs(struct maker *maker, struct gnn_spill *sorted, struct gnn_csr_counts *counts,
		      struct gnn_error *err)
{
	const struct gnn_csr_input *input = maker->input;
	struct gnn_sort_input sort = {
		.produce = produce,
		.context = maker,
		.batch_records = 2 * maker->batch_pairs,
		.work_bytes = maker->batch_pairs * maker->record.bytes,
		.record_bytes = maker->record.bytes,
		.key_bits = maker->record.key_bits,
	};

	for (size_t list = 0; list < input->list_count; list++) {
		counts->given += pair_count(&input->lists[list]);
		sort.batch_count +=
			gnn_divide_up(pair_count(&input->lists[list]), maker->batch_pairs);
		maker->batch_ends[list] = sort.batch_count;
	}
	if (gnn_sort(&sort, sorted, err) < 0)
		return -1;
	counts->outside = maker->fates[OUTSIDE];
	counts->dropped_loops = maker->fates[LOOP];
	counts->light = maker->fates[LIGHT];
	for (size_t list = 0; list < input->list_count; list++)
		clear_list(&input->lists[list]);
	return 0;
}

int gnn_csr_build(const struct gnn_csr_input *input, struct gnn_csr_output *output,
		  struct gnn_error *err)
{
	struct maker maker = { input, design_record(input) };
	struct gnn_spill sorted = { output->offsets->env };
	int status;

	maker.batch_pairs = gnn_sort_batch_records(maker.record.bytes);
	maker.batch_ends = gnn_alloc(input->list_count, sizeof(*maker.batch_ends), err);
	if (!maker.batch_ends)
		return -1;
	output->counts = (struct gnn_csr_counts){ 0 };
	status = sort_pairs(&maker, &sorted, &output->counts, err);
	if (status == 0)
		status = gnn_csr_merge(input, &maker.record, &sorted, output, err);
	gnn_spill_clear(&sorted);
	gnn_free(maker.batch_ends);
	return status;
}
