/*
 * A source as pieces of UTF-8 that each hold whole records. Where pieces end depends on the
 * bytes alone, never on the threads or the budget.
 */
#ifndef GNN_FORMATS_TEXT_STREAM_H
#define GNN_FORMATS_TEXT_STREAM_H

#include "formats/source/source.h"
#include "formats/text/encoding.h"
#include "formats/text/record.h"

#define GNN_PIECE_BYTES ((size_t)256 << 10)
#define GNN_MAX_RECORD_BYTES ((size_t)64 << 20)
#define GNN_PIECE_PADDING 16 /* bytes past a piece's end that may be read */

/* It starts zeroed, and its owner frees `text` with gnn_free. */
struct gnn_piece {
	char *text;
	size_t bytes;
};

struct gnn_stream {
	struct gnn_source *source;
	enum gnn_encoding encoding;
	bool saw_latin1;
	bool ended; /* the source has, though bytes may be pending */

	struct gnn_piece pending;
	struct gnn_cursor cursor;
	unsigned char *utf16;
	size_t utf16_bytes;
};

void gnn_stream_start(struct gnn_stream *stream, struct gnn_source *source);
void gnn_stream_free(struct gnn_stream *stream);

/* Copies enough of the first lines to judge the file by. They are still to be read. */
int gnn_stream_head(struct gnn_stream *stream, struct gnn_piece *head, struct gnn_error *err);

/* Passes over the start of the head. */
void gnn_stream_skip(struct gnn_stream *stream, size_t bytes);

/* The piece is empty only at the end. Errors about the text itself come without a place. */
int gnn_stream_next(struct gnn_stream *stream, const struct gnn_dialect *dialect,
		    struct gnn_piece *piece, struct gnn_error *err);

#endif
