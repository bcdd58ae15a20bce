/*
 * Pieces are parsed a round at a time. A task reads its piece under a lock and parses it outside,
 * so reading overlaps parsing and the text is still in that core's cache. A piece counts its
 * lines from 0; where it starts in the file is known only when the round is over.
 */
#include <pthread.h>

#include "formats/text/parsed.h"
#include "lib/memory.h"

#define PIECES_PER_THREAD 8
#define MOST_PIECES 256
#define ROUND_SHARE 8 /* of the memory that is free */
#define BYTES_PER_PIECE (5 * GNN_PIECE_BYTES)

struct slot {
	struct gnn_piece piece;
	struct gnn_cursor cursor;
	struct gnn_parsed batch;
	bool failed;
	struct gnn_error error;
};

struct pouring {
	struct gnn_text_file *file;
	gnn_parsed_parser *parse;
	void *context;

	struct slot *slots;
	struct gnn_block *blocks;
	size_t slot_count;

	pthread_mutex_t lock;
	size_t taken;
	uint64_t round_bytes;
	bool ended;

	uint64_t line;
	uint64_t bytes;
};

static void empty(struct gnn_parsed *batch)
{
	for (int i = 0; i < GNN_FIELD_COUNT; i++) {
		batch->fields[i].bytes = batch->fields[i].count = 0;
		batch->fields[i].is_text = false;
	}
	batch->records = 0;
	batch->has_lines = false;
}

/* NULL at the end, and when long records have made the round as large as it should be. */
static struct slot *take_piece(struct pouring *pouring)
{
	struct gnn_text_file *file = pouring->file;
	struct slot *slot = NULL;

	pthread_mutex_lock(&pouring->lock);
	if (!pouring->ended && pouring->round_bytes < pouring->slot_count * GNN_PIECE_BYTES) {
		slot = &pouring->slots[pouring->taken++];
		slot->cursor.line = 0;
		slot->failed = gnn_stream_next(&file->stream, &file->dialect, &slot->piece,
					       &slot->error) < 0;
		pouring->ended = slot->failed || slot->piece.bytes == 0;
		pouring->round_bytes += slot->piece.bytes;
	}
	pthread_mutex_unlock(&pouring->lock);
	return slot;
}

static void parse_piece(void *context, size_t index, unsigned worker)
{
	struct pouring *pouring = context;
	struct slot *slot = take_piece(pouring);

	(void)index;
	(void)worker;
	if (!slot || slot->failed)
		return;
	empty(&slot->batch);
	gnn_cursor_start(&slot->cursor, &pouring->file->dialect, slot->piece.text,
			 slot->piece.bytes, 0);
	slot->failed =
		pouring->parse(pouring->context, &slot->cursor, &slot->batch, &slot->error) < 0;
}

static int hand_over(struct pouring *pouring, struct gnn_sink_table *table, struct gnn_error *err)
{
	size_t count = 0;

	for (size_t i = 0; i < pouring->taken; i++) {
		const struct slot *slot = &pouring->slots[i];
		struct gnn_block *block = &pouring->blocks[count];

		if (slot->failed) {
			*err = slot->error;
			return gnn_text_fail_at(pouring->file, pouring->line + slot->cursor.line,
						err);
		}
		for (int field = 0; field < GNN_FIELD_COUNT; field++)
			block->fields[field] = gnn_parsed_values(&slot->batch.fields[field]);
		block->first_line = pouring->line;
		block->lines = slot->batch.has_lines ? slot->batch.lines : NULL;
		if (slot->batch.records) {
			size_t last = slot->batch.records - 1;

			pouring->file->last_line =
				pouring->line + (block->lines ? block->lines[last] : last);
			count++;
		}
		gnn_text_tally(pouring->file, &slot->cursor, pouring->line);
		pouring->line += slot->cursor.next_line;
		pouring->file->records += slot->batch.records;
	}
	return count ? gnn_sink_append(table, pouring->blocks, count, err) : 0;
}

static void show_progress(const struct pouring *pouring)
{
	const struct gnn_text_file *file = pouring->file;
	double share = gnn_source_progress(file->stream.source);

	gnn_show_progress(file->env, file->name, NULL, pouring->bytes,
			  share > 0 ? (uint64_t)((double)pouring->bytes / share) : 0);
}

static int pour_rounds(struct pouring *pouring, struct gnn_sink_table *table, struct gnn_error *err)
{
	while (!pouring->ended) {
		pouring->taken = pouring->round_bytes = 0;
		gnn_pool_for(pouring->file->env->pool, pouring->slot_count, parse_piece, pouring);
		if (hand_over(pouring, table, err) < 0)
			return -1;
		pouring->bytes += pouring->round_bytes;
		show_progress(pouring);
	}
	return 0;
}

static void free_slot(struct slot *slot)
{
	gnn_free(slot->piece.text);
	gnn_cursor_free(&slot->cursor);
	for (int i = 0; i < GNN_FIELD_COUNT; i++)
		gnn_parsed_field_free(&slot->batch.fields[i]);
	gnn_free(slot->batch.lines);
}

int gnn_text_pour(struct gnn_text_file *file, gnn_parsed_parser *parse, void *context,
		  struct gnn_sink_table *table, struct gnn_error *err)
{
	uint64_t affordable = gnn_memory_available() / ROUND_SHARE / BYTES_PER_PIECE;
	uint64_t wanted = GNN_MIN(PIECES_PER_THREAD * gnn_pool_size(file->env->pool), MOST_PIECES);
	struct pouring pouring = { .file = file,
				   .parse = parse,
				   .context = context,
				   .slot_count = GNN_MAX(1, GNN_MIN(wanted, affordable)),
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .line = file->body_line };
	int status = -1;

	pouring.slots = gnn_alloc(pouring.slot_count, sizeof(*pouring.slots), err);
	pouring.blocks = gnn_alloc(pouring.slot_count, sizeof(*pouring.blocks), err);
	if (pouring.slots && pouring.blocks)
		status = pour_rounds(&pouring, table, err);
	for (size_t i = 0; pouring.slots && i < pouring.slot_count; i++)
		free_slot(&pouring.slots[i]);
	gnn_free(pouring.slots);
	gnn_free(pouring.blocks);
	if (status == 0)
		gnn_text_report(file);
	return status;
}
