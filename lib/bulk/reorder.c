#include "lib/bulk/reorder.h"

#include "lib/bulk/loop.h"
#include "lib/bulk/sort.h"
#include "lib/bulk/stream.h"
#include "lib/memory.h"
#include "lib/types.h"

#define BATCH_VALUES 32768

struct mover {
	const struct gnn_keyed_rows *input;
	uint64_t row_count;
	size_t record_bytes; /* a key, its row, and padding */
	size_t batch_rows;
	uint8_t *out;
};

struct slab {
	size_t count;
	const uint32_t *keys;
	const uint8_t *rows;
};

/* One pass over the values, with the slice of the table that is in memory. */
struct translator {
	const struct gnn_spill *values;
	const struct gnn_spill *out;
	const uint32_t *slice;
	uint32_t first;
	uint32_t count;
};

static struct mover plan_move(const struct gnn_keyed_rows *input)
{
	size_t record_bytes = gnn_round_up(sizeof(uint32_t) + input->row_bytes, sizeof(uint64_t));

	return (struct mover){ input, input->keys->bytes / sizeof(uint32_t), record_bytes,
			       gnn_sort_batch_records(record_bytes) };
}

static int view_slab(const struct mover *mover, uint64_t batch, bool with_rows, uint32_t *work,
		     struct slab *slab, struct gnn_error *err)
{
	const struct gnn_keyed_rows *input = mover->input;
	uint64_t first = batch * mover->batch_rows;

	slab->count = GNN_MIN(mover->batch_rows, mover->row_count - first);
	slab->keys = gnn_spill_view(input->keys, first * sizeof(uint32_t),
				    slab->count * sizeof(uint32_t), work, err);
	slab->rows = NULL;
	if (!slab->keys || !with_rows)
		return slab->keys ? 0 : -1;
	slab->rows = gnn_spill_view(input->rows, first * input->row_bytes,
				    slab->count * input->row_bytes, work + slab->count, err);
	return slab->rows ? 0 : -1;
}

/* The sort first only counts the keys. */
static int64_t produce(void *context, const struct gnn_sort_batch *batch, struct gnn_error *err)
{
	const struct mover *mover = context;
	size_t row_bytes = mover->input->row_bytes;
	uint8_t *record = batch->records;
	struct slab slab;

	if (view_slab(mover, batch->index, batch->again, batch->work, &slab, err) < 0)
		return -1;
	for (size_t i = 0; i < slab.count; i++, record += mover->record_bytes) {
		memcpy(record, &slab.keys[i], sizeof(uint32_t));
		if (slab.rows)
			memcpy(record + sizeof(uint32_t), slab.rows + i * row_bytes, row_bytes);
	}
	return (int64_t)slab.count;
}

static int strip_keys(const struct mover *mover, const struct gnn_spill *sorted,
		      struct gnn_spill *out, struct gnn_error *err)
{
	struct gnn_scanner records = { sorted };
	struct gnn_emitter rows = { out };
	int status = 0;

	for (uint64_t i = 0; i < mover->row_count && status == 0; i++) {
		const uint8_t *record = gnn_scan(&records, mover->record_bytes, err);

		status = record ? gnn_emit(&rows, record + sizeof(uint32_t),
					   mover->input->row_bytes, err)
				: -1;
	}
	gnn_scanner_close(&records);
	return gnn_emitter_close(&rows, status, err);
}

int gnn_reorder_sort(const struct gnn_keyed_rows *input, struct gnn_spill *out,
		     struct gnn_error *err)
{
	struct mover mover = plan_move(input);
	struct gnn_sort_input sort = {
		.produce = produce,
		.context = &mover,
		.batch_count = gnn_divide_up(mover.row_count, mover.batch_rows),
		.batch_records = mover.batch_rows,
		.work_bytes = mover.batch_rows * mover.record_bytes,
		.record_bytes = mover.record_bytes,
		.key_bits = gnn_bits_below(input->key_count),
	};
	struct gnn_spill sorted = { out->env };
	int status = gnn_sort(&sort, &sorted, err);

	if (status == 0)
		status = strip_keys(&mover, &sorted, out, err);
	gnn_spill_clear(&sorted);
	return status;
}

static int scatter(void *context, uint64_t batch, void *buffer, struct gnn_error *err)
{
	const struct mover *mover = context;
	size_t row_bytes = mover->input->row_bytes;
	struct slab slab;

	if (view_slab(mover, batch, true, buffer, &slab, err) < 0)
		return -1;
	for (size_t i = 0; i < slab.count; i++)
		memcpy(mover->out + slab.keys[i] * row_bytes, slab.rows + i * row_bytes, row_bytes);
	return 0;
}

int gnn_reorder_permute(const struct gnn_keyed_rows *input, struct gnn_spill *out,
			struct gnn_error *err)
{
	struct mover mover = plan_move(input);
	struct gnn_bulk_loop loop = { scatter, &mover,
				      gnn_divide_up(mover.row_count, mover.batch_rows),
				      mover.batch_rows * mover.record_bytes };

	if (gnn_spill_extend(out, input->rows->bytes, err) < 0)
		return -1;
	mover.out = gnn_spill_place(out, 0, out->bytes, NULL);
	if (mover.out)
		return gnn_bulk_run(out->env, loop, err);
	gnn_spill_clear(out);
	return gnn_reorder_sort(input, out, err);
}

static int translate_batch(void *context, uint64_t batch, void *buffer, struct gnn_error *err)
{
	const struct translator *pass = context;
	uint64_t offset = batch * BATCH_VALUES * sizeof(uint32_t);
	size_t bytes = GNN_MIN(BATCH_VALUES * sizeof(uint32_t), pass->values->bytes - offset);
	const uint32_t *values = gnn_spill_view(pass->values, offset, bytes, buffer, err);
	uint32_t *out =
		gnn_spill_place(pass->out, offset, bytes, (uint32_t *)buffer + BATCH_VALUES);

	if (!values || (pass->first > 0 && gnn_spill_read(pass->out, offset, out, bytes, err) < 0))
		return -1;
	for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
		if (values[i] - pass->first < pass->count)
			out[i] = pass->slice[values[i] - pass->first];
	return gnn_spill_write(pass->out, offset, out, bytes, err);
}

static int translate_by_slices(struct translator *pass, const struct gnn_spill *table,
			       uint64_t slice_bytes, void *buffer, struct gnn_error *err)
{
	size_t batch_bytes = BATCH_VALUES * sizeof(uint32_t);
	struct gnn_bulk_loop loop = { translate_batch, pass,
				      gnn_divide_up(pass->values->bytes, batch_bytes),
				      2 * batch_bytes };

	for (uint64_t offset = 0; offset < table->bytes; offset += slice_bytes) {
		size_t bytes = GNN_MIN(slice_bytes, table->bytes - offset);

		pass->first = (uint32_t)(offset / sizeof(uint32_t));
		pass->count = (uint32_t)(bytes / sizeof(uint32_t));
		pass->slice = gnn_spill_view(table, offset, bytes, buffer, err);
		if (!pass->slice || gnn_bulk_run(table->env, loop, err) < 0)
			return -1;
	}
	return 0;
}

int gnn_reorder_translate(const struct gnn_spill *values, const struct gnn_spill *table,
			  struct gnn_spill *out, struct gnn_error *err)
{
	struct translator pass = { values, out };
	uint64_t slice_bytes;
	void *buffer;
	int status;

	if (gnn_spill_extend(out, values->bytes, err) < 0)
		return -1;
	if (gnn_spill_place(table, 0, table->bytes, NULL))
		return translate_by_slices(&pass, table, table->bytes, NULL, err);
	slice_bytes = gnn_round_up(GNN_MIN(gnn_memory_available() / 3 * 2, table->bytes) + 1,
				   sizeof(uint32_t));
	buffer = gnn_alloc(slice_bytes, 1, err);
	status = buffer ? translate_by_slices(&pass, table, slice_bytes, buffer, err) : -1;
	gnn_free(buffer);
	return status;
}

int gnn_reorder_count(uint32_t count, size_t size, struct gnn_spill *out, struct gnn_error *err)
{
	struct gnn_emitter numbers = { out };
	int status = 0;

	for (uint64_t i = 0; i < count && status == 0; i++)
		status = gnn_emit(&numbers, &i, size, err);
	return gnn_emitter_close(&numbers, status, err);
}
