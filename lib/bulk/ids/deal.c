/* The first and last steps of numbering by parts: from the columns' order to the parts', and back.
 */
#include "lib/bulk/ids/parts.h"

#include "lib/bulk/loop.h"
#include "lib/memory.h"
#include "lib/types.h"

#define MOST_PARTS 65535
#define MOST_SEGMENT_BYTES (16 * GNN_MIB)
#define CACHED_PART_BYTES (4 * GNN_MIB)
#define MOST_CACHED_PARTS 256
#define BYTES_PER_ID (GNN_DICTIONARY_ENTRY_BYTES + 16)

/* A task's buffer, as it deals one segment. */
struct hand {
	uint8_t *run;
	uint16_t *choices;
	uint8_t *records; /* in the column's order */
	uint8_t *pieces;
};

static size_t row_bytes(const struct gnn_id_column *column)
{
	return column->use == GNN_IDS_LIST ? sizeof(uint32_t) : 0;
}

static size_t most_run_bytes(const struct gnn_parts *parts, const struct gnn_id_column *column,
			     const struct gnn_key_run *run)
{
	size_t rows = run->count * row_bytes(column);

	if (parts->numbering->by_value)
		return rows + run->count * (sizeof(uint16_t) + sizeof(uint64_t));
	if (run->kind == GNN_KEY_TEXT)
		return rows + run->bytes;
	/* A number has fewer than three digits for each of its bytes, sign and length included. */
	return rows + (size_t)run->bytes * (run->kind == GNN_KEY_REAL ? 4 : 3);
}

static int cut_column(struct gnn_parts *parts, const struct gnn_id_column *column,
		      size_t segment_bytes, struct gnn_error *err)
{
	const struct gnn_keys *keys = column->keys;

	for (size_t run = 0; run < keys->run_count;) {
		struct gnn_segment segment = { column, run, .offset = parts->pieces.bytes,
					       .first_key =
						       parts->choices.bytes / sizeof(uint16_t) };

		for (; run < keys->run_count; run++) {
			size_t bytes = most_run_bytes(parts, column, &keys->runs[run]);

			if (segment.key_count && segment.most_bytes + bytes > segment_bytes)
				break;
			segment.key_count += keys->runs[run].count;
			segment.most_bytes += bytes;
		}
		segment.end_run = run;
		if (GNN_GROW(parts->segments, parts->segment_count + 1, err) < 0 ||
		    gnn_spill_extend(&parts->pieces, segment.most_bytes, err) < 0 ||
		    gnn_spill_extend(&parts->choices, segment.key_count * sizeof(uint16_t), err) <
			    0)
			return -1;
		parts->segments[parts->segment_count++] = segment;
		parts->most_keys = GNN_MAX(parts->most_keys, segment.key_count);
		parts->most_bytes = GNN_MAX(parts->most_bytes, segment.most_bytes);
	}
	return 0;
}

/* Enough parts that each would fit even if no id came twice; more, while that helps the cache. */
static int count_parts(struct gnn_parts *parts, struct gnn_error *err)
{
	uint64_t key_count = parts->choices.bytes / sizeof(uint16_t);
	uint64_t worst = parts->pieces.bytes + parts->pieces.bytes / 4 + key_count * BYTES_PER_ID;
	uint64_t needed = worst / GNN_MAX(gnn_bulk_share(parts->numbering->env) / 2, 1) + 1;
	uint64_t cached = GNN_MIN(worst / CACHED_PART_BYTES, MOST_CACHED_PARTS);
	uint64_t entries;

	parts->count = (uint32_t)GNN_MIN(GNN_MAX(needed, cached), MOST_PARTS);
	parts->part_bytes = worst / parts->count;
	entries = parts->segment_count * (parts->count + 1);
	if (gnn_memory_require(2 * entries * sizeof(struct gnn_piece), "numbering the ids", err) <
	    0)
		return -1;
	parts->directory = gnn_alloc(entries, sizeof(struct gnn_piece), err);
	if (!parts->directory)
		return -1;
	for (size_t i = 0; i < parts->segment_count; i++)
		parts->segments[i].pieces = parts->directory + i * (parts->count + 1);
	return 0;
}

static struct gnn_bytes comparable(const struct gnn_parts *parts, const struct gnn_key *key,
				   char *buffer)
{
	int64_t value = 0;
	uint64_t sortable;

	if (!parts->numbering->by_value)
		return gnn_key_spell(key, buffer);
	gnn_key_is_whole(key, &value);
	sortable = gnn_sortable(value);
	return (struct gnn_bytes){ memcpy(buffer, &sortable, sizeof(sortable)), sizeof(sortable) };
}

/* Makes each id's record and choice, and counts each piece's size in the entry after its own. */
static int choose_run(const struct gnn_parts *parts, const struct gnn_segment *segment, size_t run,
		      struct hand *hand, struct gnn_error *err)
{
	const struct gnn_keys *keys = segment->column->keys;
	size_t tail = row_bytes(segment->column);
	uint32_t row = (uint32_t)keys->runs[run].first;
	struct gnn_key_cursor cursor;

	if (gnn_keys_open_run(keys, run, hand->run, &cursor, err) < 0)
		return -1;
	for (uint32_t left = keys->runs[run].count; left; left--, row++) {
		char buffer[GNN_SPELLING_BYTES];
		struct gnn_key key = gnn_key_next(&cursor);
		struct gnn_bytes id = comparable(parts, &key, buffer);
		uint16_t part = (uint16_t)((gnn_bytes_hash(id) >> 32) * parts->count >> 32);
		uint16_t length = (uint16_t)id.size;
		size_t bytes = sizeof(length) + length + tail;

		memcpy(hand->records, &length, sizeof(length));
		memcpy(hand->records + sizeof(length), id.data, length);
		if (tail)
			memcpy(hand->records + bytes - tail, &row, sizeof(row));
		hand->records += bytes;
		*hand->choices++ = part;
		segment->pieces[part + 1].key++;
		segment->pieces[part + 1].byte += bytes;
	}
	return 0;
}

/* Each piece's size becomes its start, and then, as it fills, the next one's. */
static void regroup(const struct gnn_parts *parts, const struct gnn_segment *segment,
		    struct hand hand)
{
	size_t overhead = sizeof(uint16_t) + row_bytes(segment->column);
	struct gnn_piece *next = segment->pieces + 1;
	uint32_t start = 0;

	for (uint32_t part = 0; part < parts->count; part++) {
		uint32_t bytes = next[part].byte;

		next[part].key += segment->pieces[part].key;
		next[part].byte = start;
		start += bytes;
	}
	for (uint32_t i = 0; i < segment->key_count; i++) {
		uint16_t length;

		memcpy(&length, hand.records, sizeof(length));
		memcpy(hand.pieces + next[hand.choices[i]].byte, hand.records, length + overhead);
		next[hand.choices[i]].byte += length + overhead;
		hand.records += length + overhead;
	}
}

static int deal_segment(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	const struct gnn_parts *parts = context;
	const struct gnn_segment *segment = &parts->segments[index];
	struct hand hand = { buffer, (uint16_t *)((uint8_t *)buffer + GNN_RUN_BYTES) };
	struct hand rest;

	hand.records = (uint8_t *)(hand.choices + parts->most_keys);
	hand.pieces = gnn_spill_place(&parts->pieces, segment->offset, segment->most_bytes,
				      hand.records + parts->most_bytes);
	rest = hand;
	for (size_t run = segment->first_run; run < segment->end_run; run++)
		if (choose_run(parts, segment, run, &rest, err) < 0)
			return -1;
	regroup(parts, segment, hand);
	if (gnn_spill_write(&parts->pieces, segment->offset, hand.pieces,
			    segment->pieces[parts->count].byte, err) < 0)
		return -1;
	return gnn_spill_write(&parts->choices, segment->first_key * sizeof(uint16_t), hand.choices,
			       segment->key_count * sizeof(uint16_t), err);
}

int gnn_parts_deal(struct gnn_parts *parts, struct gnn_error *err)
{
	const struct gnn_numbering *numbering = parts->numbering;
	size_t segment_bytes = GNN_MIN(gnn_bulk_share(numbering->env) / 4, MOST_SEGMENT_BYTES);
	struct gnn_bulk_loop loop = { deal_segment, parts };

	for (size_t i = 0; i < numbering->column_count; i++)
		if (cut_column(parts, &numbering->columns[i], segment_bytes, err) < 0)
			return -1;
	loop.count = parts->segment_count;
	loop.buffer_bytes =
		GNN_RUN_BYTES + parts->most_keys * sizeof(uint16_t) + (size_t)2 * parts->most_bytes;
	if (count_parts(parts, err) < 0 || gnn_bulk_run(numbering->env, loop, err) < 0)
		return -1;
	for (size_t i = 0; i < numbering->column_count; i++)
		gnn_spill_clear(&numbering->columns[i].keys->data);
	return gnn_spill_extend(&parts->codes, parts->choices.bytes * 2, err);
}

static int collect_segment(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	const struct gnn_parts *parts = context;
	const struct gnn_segment *segment = &parts->segments[index];
	size_t count = segment->key_count;
	uint64_t first = segment->column->keys->runs[segment->first_run].first;
	uint32_t *room = buffer;
	uint32_t *nodes = gnn_spill_place(segment->column->nodes, first * sizeof(*nodes),
					  count * sizeof(*nodes), room);
	const uint32_t *codes = gnn_spill_view(&parts->codes, segment->first_key * sizeof(*codes),
					       count * sizeof(*codes), room + count, err);
	const uint16_t *choices =
		gnn_spill_view(&parts->choices, segment->first_key * sizeof(*choices),
			       count * sizeof(*choices), room + 2 * count, err);

	if (!codes || !choices)
		return -1;
	for (size_t i = 0; i < count; i++)
		nodes[i] = codes[segment->pieces[choices[i]].key++];
	return gnn_spill_write(segment->column->nodes, first * sizeof(*nodes), nodes,
			       count * sizeof(*nodes), err);
}

int gnn_parts_collect(const struct gnn_parts *parts, struct gnn_error *err)
{
	const struct gnn_numbering *numbering = parts->numbering;
	struct gnn_bulk_loop loop = { collect_segment, (void *)parts, parts->segment_count,
				      parts->most_keys *
					      (2 * sizeof(uint32_t) + sizeof(uint16_t)) };

	for (size_t i = 0; i < numbering->column_count; i++) {
		const struct gnn_id_column *column = &numbering->columns[i];

		if (gnn_spill_extend(column->nodes, column->keys->count * sizeof(uint32_t), err) <
		    0)
			return -1;
	}
	return gnn_bulk_run(numbering->env, loop, err);
}

void gnn_parts_clear(struct gnn_parts *parts)
{
	gnn_free(parts->segments);
	gnn_free(parts->directory);
	gnn_spill_clear(&parts->pieces);
	gnn_spill_clear(&parts->choices);
	gnn_spill_clear(&parts->codes);
}
