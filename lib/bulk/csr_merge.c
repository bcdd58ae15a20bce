/*
 * Merges equal pairs, on all threads. The sorted records are cut into spans that part no equal
 * keys; a first pass counts each span's entries, which tells the second where to write.
 */
#include "lib/bulk/csr_record.h"

#include <math.h>

#include "lib/bulk/loop.h"
#include "lib/bulk/sort.h"
#include "lib/bulk/stream.h"
#include "lib/memory.h"
#include "lib/types.h"

#define MOST_SPANS 256
#define STREAM_BYTES (128 * GNN_KIB)

struct span {
	uint64_t first; /* record */
	uint64_t first_entry;
	uint64_t first_row; /* the first whose offset it writes */
	struct gnn_csr_counts counts;
};

struct merger {
	const struct gnn_csr_input *input;
	const struct gnn_csr_record *record;
	const struct gnn_spill *sorted;
	struct gnn_csr_output *output;
	uint64_t key_mask;
	size_t span_count;
	struct span *spans; /* and one that marks the end */
};

/* The entry that equal records are being merged into. */
struct entry {
	uint64_t key;
	uint64_t records[2]; /* given, and mirrored */
	double weights[2];
	double time;
	uint8_t *attributes;
};

/* The pass that writes one span. */
struct pass {
	const struct merger *merger;
	struct gnn_emitter offsets;
	struct gnn_emitter columns;
	struct gnn_emitter cargo[GNN_CARGO_COUNT];
	uint64_t next_row;
	uint64_t next_entry;
	struct entry entry;
	struct gnn_csr_counts counts;
};

static uint64_t key_of(const struct merger *merger, const uint8_t *record)
{
	uint64_t key;

	memcpy(&key, record, sizeof(key));
	return key & merger->key_mask;
}

static int read_key(const struct merger *merger, uint64_t index, uint64_t *key,
		    struct gnn_error *err)
{
	uint8_t head[sizeof(*key)];

	if (gnn_spill_read(merger->sorted, index * merger->record->bytes, head, sizeof(head), err) <
	    0)
		return -1;
	*key = key_of(merger, head);
	return 0;
}

/* Starts the span after the last record that equals the one at `index`. */
static int start_after(const struct merger *merger, uint64_t index, struct span *span,
		       struct gnn_error *err)
{
	uint64_t high = merger->spans[merger->span_count].first;
	uint64_t key;

	if (read_key(merger, index, &key, err) < 0)
		return -1;
	span->first_row = (key >> merger->record->column_bits) + 1;
	for (span->first = index + 1; span->first < high;) {
		uint64_t middle = span->first + (high - span->first) / 2;
		uint64_t other;

		if (read_key(merger, middle, &other, err) < 0)
			return -1;
		if (other == key)
			span->first = middle + 1;
		else
			high = middle;
	}
	return 0;
}

static int cut_spans(const struct merger *merger, uint64_t record_count, struct gnn_error *err)
{
	merger->spans[merger->span_count].first = record_count;
	merger->spans[merger->span_count].first_row = (uint64_t)merger->input->row_count + 1;
	for (size_t i = 1; i < merger->span_count; i++)
		if (start_after(merger, record_count / merger->span_count * i, &merger->spans[i],
				err) < 0)
			return -1;
	return 0;
}

static struct gnn_records view_batch(const struct merger *merger, const struct span *span,
				     uint64_t first, void *buffer, struct gnn_error *err)
{
	size_t size = merger->record->bytes;
	size_t count = GNN_MIN(gnn_sort_batch_records(size), span[1].first - first);

	return (struct gnn_records){
		gnn_spill_view(merger->sorted, first * size, count * size, buffer, err), count, size
	};
}

static int count_span(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	const struct merger *merger = context;
	struct span *span = &merger->spans[index];
	uint64_t previous = UINT64_MAX;
	uint64_t entries = 0;

	for (uint64_t first = span->first; first < span[1].first;) {
		struct gnn_records batch = view_batch(merger, span, first, buffer, err);

		if (!batch.data)
			return -1;
		for (size_t i = 0; i < batch.count; i++) {
			uint64_t key = key_of(merger, (uint8_t *)batch.data + i * batch.size);

			entries += key != previous;
			previous = key;
		}
		first += batch.count;
	}
	span->counts.stored = entries;
	return 0;
}

static int emit_offsets(struct pass *pass, uint64_t end_row, uint64_t entry, struct gnn_error *err)
{
	for (; pass->next_row < end_row; pass->next_row++)
		if (gnn_emit(&pass->offsets, &entry, sizeof(entry), err) < 0)
			return -1;
	return 0;
}

static int start_row(struct pass *pass, uint64_t row, uint64_t entry, struct gnn_error *err)
{
	pass->counts.filled_rows++;
	return emit_offsets(pass, row + 1, entry, err);
}

static float merged_weight(struct pass *pass)
{
	const struct entry *entry = &pass->entry;
	float given = (float)entry->weights[0];
	float mirrored = (float)entry->weights[1];

	pass->counts.overflows += isinf(given) != 0;
	if (!entry->records[0] || !entry->records[1])
		return entry->records[0] ? given : mirrored;
	pass->counts.unequal_mirrors += given != mirrored;
	return fmaxf(given, mirrored);
}

static int emit_cargo(struct pass *pass, struct gnn_error *err)
{
	const size_t *sizes = pass->merger->input->cargo_bytes;
	float weight = merged_weight(pass);
	const void *values[] = { &weight, &pass->entry.time, pass->entry.attributes };

	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		if (sizes[cargo] &&
		    gnn_emit(&pass->cargo[cargo], values[cargo], sizes[cargo], err) < 0)
			return -1;
	return 0;
}

static int emit_entry(struct pass *pass, struct gnn_error *err)
{
	const struct gnn_csr_record *record = pass->merger->record;
	const struct entry *entry = &pass->entry;
	uint64_t row = entry->key >> record->column_bits;
	uint32_t column = (uint32_t)(entry->key - (row << record->column_bits));

	if (row >= pass->next_row && start_row(pass, row, pass->next_entry, err) < 0)
		return -1;
	pass->next_entry++;
	pass->counts.mirrors += entry->records[0] == 0;
	pass->counts.loops += row == column;
	if (gnn_emit(&pass->columns, &column, sizeof(column), err) < 0)
		return -1;
	return emit_cargo(pass, err);
}

static void merge_cargo(struct pass *pass, const uint8_t *record, bool mirror)
{
	const size_t *sizes = pass->merger->input->cargo_bytes;
	const size_t *at = pass->merger->record->cargo_at;
	struct entry *entry = &pass->entry;
	bool first = !entry->records[0] && !entry->records[1];
	float weight = 0;
	double time = NAN;

	if (sizes[GNN_CARGO_WEIGHT])
		memcpy(&weight, record + at[GNN_CARGO_WEIGHT], sizeof(weight));
	if (sizes[GNN_CARGO_TIME])
		memcpy(&time, record + at[GNN_CARGO_TIME], sizeof(time));
	if (first)
		entry->weights[0] = entry->weights[1] = 0;
	entry->weights[mirror] += weight;
	entry->time = first ? time : fmin(entry->time, time);
	if (first || (!mirror && !entry->records[0]))
		memcpy(entry->attributes, record + at[GNN_CARGO_ATTRIBUTES],
		       sizes[GNN_CARGO_ATTRIBUTES]);
}

static int merge_records(struct pass *pass, struct gnn_records batch, struct gnn_error *err)
{
	const struct merger *merger = pass->merger;
	const uint8_t *record = batch.data;
	struct entry *entry = &pass->entry;

	for (size_t i = 0; i < batch.count; i++, record += batch.size) {
		uint64_t key = key_of(merger, record);
		bool mirror = record[merger->record->flag_at] & GNN_MIRROR_FLAG;

		if (key != entry->key) {
			if (entry->key != UINT64_MAX && emit_entry(pass, err) < 0)
				return -1;
			entry->key = key;
			entry->records[0] = entry->records[1] = 0;
		}
		merge_cargo(pass, record, mirror);
		entry->records[mirror]++;
	}
	return 0;
}

/* The same for keys alone, with no branch that turns on whether two are equal. */
static int merge_keys(struct pass *pass, const uint64_t *keys, size_t count, struct gnn_error *err)
{
	const unsigned column_bits = pass->merger->record->column_bits;
	const uint64_t column_mask = ((uint64_t)1 << column_bits) - 1;
	const uint64_t key_mask = pass->merger->key_mask;
	uint32_t *columns = gnn_emit_room(&pass->columns, count * sizeof(*columns), err);
	uint64_t previous = pass->entry.key;
	uint64_t given = pass->entry.records[0];
	uint64_t entries = 0, given_entries = 0, loops = 0;

	if (!columns)
		return -1;
	for (size_t i = 0; i < count; i++) {
		uint64_t key = keys[i] & key_mask;
		uint64_t row = key >> column_bits;
		uint64_t fresh = key != previous;
		uint64_t was_given = given & ~fresh;

		if (row >= pass->next_row &&
		    start_row(pass, row, pass->next_entry + entries, err) < 0)
			return -1;
		columns[entries] = (uint32_t)(key & column_mask);
		entries += fresh;
		loops += fresh & (row == (key & column_mask));
		given = was_given | (key == keys[i]);
		given_entries += given - was_given;
		previous = key;
	}
	pass->columns.used -= (count - entries) * sizeof(*columns);
	pass->next_entry += entries;
	pass->counts.mirrors += entries - given_entries;
	pass->counts.loops += loops;
	pass->entry.key = previous;
	pass->entry.records[0] = given;
	return 0;
}

static int merge_span(struct pass *pass, const struct span *span, void *buffer,
		      struct gnn_error *err)
{
	bool bare = pass->merger->record->bytes == sizeof(uint64_t);

	for (uint64_t first = span->first; first < span[1].first;) {
		struct gnn_records batch = view_batch(pass->merger, span, first, buffer, err);

		if (!batch.data || (bare ? merge_keys(pass, batch.data, batch.count, err)
					 : merge_records(pass, batch, err)) < 0)
			return -1;
		first += batch.count;
	}
	if (!bare && pass->entry.key != UINT64_MAX && emit_entry(pass, err) < 0)
		return -1;
	return emit_offsets(pass, span[1].first_row, pass->next_entry, err);
}

static size_t batch_bytes(const struct merger *merger)
{
	return gnn_sort_batch_records(merger->record->bytes) * merger->record->bytes;
}

static int write_span(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	const struct merger *merger = context;
	const struct gnn_csr_output *output = merger->output;
	struct span *span = &merger->spans[index];
	struct pass pass = {
		.merger = merger,
		.offsets = { output->offsets, span->first_row * sizeof(uint64_t), STREAM_BYTES },
		.columns = { output->columns, span->first_entry * sizeof(uint32_t), STREAM_BYTES },
		.next_row = span->first_row,
		.next_entry = span->first_entry,
		.entry = { UINT64_MAX, .attributes = (uint8_t *)buffer + batch_bytes(merger) },
		.counts = span->counts,
	};
	int status;

	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		pass.cargo[cargo] =
			(struct gnn_emitter){ output->cargo[cargo],
					      span->first_entry * merger->input->cargo_bytes[cargo],
					      STREAM_BYTES };
	status = merge_span(&pass, span, buffer, err);
	span->counts = pass.counts;
	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		status = gnn_emitter_close(&pass.cargo[cargo], status, err);
	status = gnn_emitter_close(&pass.columns, status, err);
	return gnn_emitter_close(&pass.offsets, status, err);
}

static int size_output(const struct merger *merger, struct gnn_error *err)
{
	struct gnn_csr_output *output = merger->output;
	const size_t *sizes = merger->input->cargo_bytes;
	uint64_t offset_count = (uint64_t)merger->input->row_count + 1;
	uint64_t stored = 0;

	for (size_t i = 0; i < merger->span_count; i++) {
		merger->spans[i].first_entry = stored;
		stored += merger->spans[i].counts.stored;
	}
	output->counts.stored = stored;
	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		if (sizes[cargo] &&
		    gnn_spill_extend(output->cargo[cargo], stored * sizes[cargo], err) < 0)
			return -1;
	if (gnn_spill_extend(output->offsets, offset_count * sizeof(uint64_t), err) < 0)
		return -1;
	return gnn_spill_extend(output->columns, stored * sizeof(uint32_t), err);
}

static void total_counts(const struct merger *merger)
{
	struct gnn_csr_counts *total = &merger->output->counts;

	for (size_t i = 0; i < merger->span_count; i++) {
		const struct gnn_csr_counts *counts = &merger->spans[i].counts;

		total->mirrors += counts->mirrors;
		total->loops += counts->loops;
		total->unequal_mirrors += counts->unequal_mirrors;
		total->overflows += counts->overflows;
		total->filled_rows += counts->filled_rows;
	}
	total->duplicates = total->given - total->outside - total->dropped_loops - total->light +
			    total->mirrors - total->stored;
}

static int merge(struct merger *merger, uint64_t record_count, struct gnn_error *err)
{
	const struct gnn_env *env = merger->sorted->env;
	struct gnn_bulk_loop loop = { count_span, merger, merger->span_count,
				      batch_bytes(merger) + merger->record->bytes,
				      (2 + GNN_CARGO_COUNT) * STREAM_BYTES +
					      merger->record->bytes };

	if (cut_spans(merger, record_count, err) < 0 || gnn_bulk_run(env, loop, err) < 0 ||
	    size_output(merger, err) < 0)
		return -1;
	loop.task = write_span;
	if (gnn_bulk_run(env, loop, err) < 0)
		return -1;
	total_counts(merger);
	return 0;
}

int gnn_csr_merge(const struct gnn_csr_input *input, const struct gnn_csr_record *record,
		  const struct gnn_spill *sorted, struct gnn_csr_output *output,
		  struct gnn_error *err)
{
	struct merger merger = { input, record, sorted, output };
	int status;

	merger.key_mask = record->key_bits < 64 ? UINT64_MAX >> 1 : UINT64_MAX;
	merger.span_count = GNN_MIN(sorted->bytes / (4 * GNN_MIB) + 1, MOST_SPANS);
	merger.spans = gnn_alloc(merger.span_count + 1, sizeof(*merger.spans), err);
	if (!merger.spans)
		return -1;
	status = merge(&merger, sorted->bytes / record->bytes, err);
	gnn_free(merger.spans);
	return status;
}
