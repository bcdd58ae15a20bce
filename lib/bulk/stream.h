/* Buffered passes through a spilled array. Set the first fields, zero the rest, and close them. */
#ifndef GNN_LIB_BULK_STREAM_H
#define GNN_LIB_BULK_STREAM_H

#include <string.h>

#include "lib/bulk/spill.h"

struct gnn_scanner {
	const struct gnn_spill *spill;
	uint64_t offset;     /* of `end` */
	size_t buffer_bytes; /* 0 for the default */
	const uint8_t *next;
	const uint8_t *end;
	uint8_t *buffer;
};

int gnn_scanner_refill(struct gnn_scanner *scanner, size_t bytes, struct gnn_error *err);
void gnn_scanner_close(struct gnn_scanner *scanner);

/* The next bytes, which last until the next call. A first call asks for at least one. */
static inline const void *gnn_scan(struct gnn_scanner *scanner, size_t bytes, struct gnn_error *err)
{
	if ((size_t)(scanner->end - scanner->next) < bytes &&
	    gnn_scanner_refill(scanner, bytes, err) < 0)
		return NULL;
	scanner->next += bytes;
	return scanner->next - bytes;
}

static inline int gnn_scan_into(struct gnn_scanner *scanner, void *value, size_t bytes,
				struct gnn_error *err)
{
	const void *next = gnn_scan(scanner, bytes, err);

	if (!next)
		return -1;
	memcpy(value, next, bytes);
	return 0;
}

/* Extends the array when it passes the end. Nothing is written until it is flushed. */
struct gnn_emitter {
	struct gnn_spill *spill;
	uint64_t offset;     /* of the buffer */
	size_t buffer_bytes; /* 0 for the default */
	size_t used;
	uint8_t *buffer;
};

int gnn_emitter_make_room(struct gnn_emitter *emitter, size_t bytes, struct gnn_error *err);
int gnn_emitter_flush(struct gnn_emitter *emitter, struct gnn_error *err);

/* Flushes if `status` is 0, frees the buffer, and returns the status that results. */
int gnn_emitter_close(struct gnn_emitter *emitter, int status, struct gnn_error *err);

/* Room for the next bytes, to be filled before the next call. */
static inline void *gnn_emit_room(struct gnn_emitter *emitter, size_t bytes, struct gnn_error *err)
{
	if ((!emitter->buffer || emitter->buffer_bytes - emitter->used < bytes) &&
	    gnn_emitter_make_room(emitter, bytes, err) < 0)
		return NULL;
	emitter->used += bytes;
	return emitter->buffer + emitter->used - bytes;
}

static inline int gnn_emit(struct gnn_emitter *emitter, const void *data, size_t bytes,
			   struct gnn_error *err)
{
	void *room = gnn_emit_room(emitter, bytes, err);

	if (!room)
		return -1;
	memcpy(room, data, bytes);
	return 0;
}

int gnn_emit_fill(struct gnn_emitter *emitter, uint8_t byte, uint64_t count, struct gnn_error *err);

static inline uint64_t gnn_emitter_position(const struct gnn_emitter *emitter)
{
	return emitter->offset + emitter->used;
}

#endif
