#include "lib/bulk/stream.h"

#include "lib/memory.h"
#include "lib/types.h"

#define DEFAULT_BUFFER_BYTES (256 * GNN_KIB)

static size_t buffer_size(size_t asked, size_t needed)
{
	return GNN_MAX(asked ? asked : DEFAULT_BUFFER_BYTES, needed);
}

int gnn_scanner_refill(struct gnn_scanner *scanner, size_t bytes, struct gnn_error *err)
{
	uint64_t start = scanner->offset - (uint64_t)(scanner->end - scanner->next);
	uint64_t left = scanner->spill->bytes - start;
	size_t span = GNN_MIN(buffer_size(scanner->buffer_bytes, bytes), left);

	if (bytes > left)
		return gnn_fail(err, "internal error: a scan passed the end of its array");
	if (GNN_GROW(scanner->buffer, span, err) < 0)
		return -1;
	scanner->next = gnn_spill_view(scanner->spill, start, span, scanner->buffer, err);
	if (!scanner->next)
		return -1;
	scanner->end = scanner->next + span;
	scanner->offset = start + span;
	return 0;
}

void gnn_scanner_close(struct gnn_scanner *scanner)
{
	gnn_free(scanner->buffer);
	scanner->buffer = NULL;
}

int gnn_emitter_flush(struct gnn_emitter *emitter, struct gnn_error *err)
{
	struct gnn_spill *spill = emitter->spill;
	uint64_t end = gnn_emitter_position(emitter);

	if (emitter->used == 0)
		return 0;
	if (end > spill->bytes && gnn_spill_extend(spill, end - spill->bytes, err) < 0)
		return -1;
	if (gnn_spill_write(spill, emitter->offset, emitter->buffer, emitter->used, err) < 0)
		return -1;
	emitter->offset = end;
	emitter->used = 0;
	return 0;
}

int gnn_emitter_make_room(struct gnn_emitter *emitter, size_t bytes, struct gnn_error *err)
{
	if (gnn_emitter_flush(emitter, err) < 0)
		return -1;
	emitter->buffer_bytes = buffer_size(emitter->buffer_bytes, bytes);
	return GNN_GROW(emitter->buffer, emitter->buffer_bytes, err);
}

int gnn_emitter_close(struct gnn_emitter *emitter, int status, struct gnn_error *err)
{
	if (status == 0)
		status = gnn_emitter_flush(emitter, err);
	gnn_free(emitter->buffer);
	emitter->buffer = NULL;
	emitter->used = 0;
	return status;
}

int gnn_emit_fill(struct gnn_emitter *emitter, uint8_t byte, uint64_t count, struct gnn_error *err)
{
	while (count) {
		size_t step = GNN_MIN(count, DEFAULT_BUFFER_BYTES);
		void *room = gnn_emit_room(emitter, step, err);

		if (!room)
			return -1;
		memset(room, byte, step);
		count -= step;
	}
	return 0;
}
