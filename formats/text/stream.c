#include "formats/text/stream.h"

#include <string.h>

#include "lib/memory.h"
#include "lib/types.h"

#define END_OF_FILE_MARK '\x1a'
#define UTF16_BYTES (64 * GNN_KIB)
#define HEAD_LINES 32
#define WIDE_HEAD_LINES 4
#define WIDE_HEAD_BYTES GNN_MIB

void gnn_stream_start(struct gnn_stream *stream, struct gnn_source *source)
{
	size_t bytes;
	const unsigned char *head = gnn_source_peek(source, &bytes);

	*stream = (struct gnn_stream){ .source = source, .encoding = gnn_encoding_of(head, bytes) };
	stream->cursor.keeps_escapes = true;
}

void gnn_stream_free(struct gnn_stream *stream)
{
	gnn_free(stream->pending.text);
	gnn_free(stream->utf16);
	gnn_cursor_free(&stream->cursor);
	*stream = (struct gnn_stream){ 0 };
}

static int reserve(struct gnn_piece *piece, size_t more, struct gnn_error *err)
{
	return GNN_GROW(piece->text, piece->bytes + more + 1 + GNN_PIECE_PADDING, err);
}

static int assign(struct gnn_piece *piece, const char *text, size_t bytes, struct gnn_error *err)
{
	piece->bytes = 0;
	if (reserve(piece, bytes, err) < 0)
		return -1;
	if (bytes)
		memcpy(piece->text, text, bytes);
	piece->bytes = bytes;
	return 0;
}

static int read_utf8(struct gnn_stream *stream, struct gnn_piece *piece, size_t bytes,
		     struct gnn_error *err)
{
	int64_t got;

	if (reserve(piece, bytes, err) < 0)
		return -1;
	got = gnn_source_read(stream->source, piece->text + piece->bytes, bytes, err);
	if (got < 0)
		return -1;
	piece->bytes += (size_t)got;
	stream->ended = (size_t)got < bytes;
	return 0;
}

static int read_utf16(struct gnn_stream *stream, struct gnn_piece *piece, struct gnn_error *err)
{
	size_t wanted = UTF16_BYTES - stream->utf16_bytes;
	size_t held;
	int64_t got;

	if (GNN_GROW(stream->utf16, UTF16_BYTES, err) < 0 ||
	    reserve(piece, UTF16_BYTES / 2 * 3, err) < 0)
		return -1;
	got = gnn_source_read(stream->source, stream->utf16 + stream->utf16_bytes, wanted, err);
	if (got < 0)
		return -1;
	held = stream->utf16_bytes += (size_t)got;
	piece->bytes += gnn_utf16_decode(stream->encoding, stream->utf16, &stream->utf16_bytes,
					 piece->text + piece->bytes);
	memmove(stream->utf16, stream->utf16 + held - stream->utf16_bytes, stream->utf16_bytes);
	stream->ended = (size_t)got < wanted;
	if (stream->ended && stream->utf16_bytes)
		return gnn_fail(err, "%s: the UTF-16 text ends within a character; it is truncated",
				gnn_source_name(stream->source));
	return 0;
}

static int fill(struct gnn_stream *stream, struct gnn_piece *piece, size_t goal,
		struct gnn_error *err)
{
	while (!stream->ended && piece->bytes < goal) {
		if (stream->encoding == GNN_UTF8
			    ? read_utf8(stream, piece, goal - piece->bytes, err)
			    : read_utf16(stream, piece, err))
			return -1;
		if (!stream->ended)
			continue;
		if (piece->bytes && piece->text[piece->bytes - 1] == END_OF_FILE_MARK)
			piece->bytes--;
		if (piece->bytes && piece->text[piece->bytes - 1] != '\n')
			piece->text[piece->bytes++] = '\n';
	}
	return 0;
}

/* A final CR may be half of a CRLF. */
static size_t whole_lines(const struct gnn_piece *piece)
{
	size_t bytes = piece->bytes;

	if (bytes && piece->text[bytes - 1] == '\r')
		bytes--;
	while (bytes && piece->text[bytes - 1] != '\n' && piece->text[bytes - 1] != '\r')
		bytes--;
	return bytes;
}

/* Mends the whole lines, and gives their length. To mend them again changes nothing. */
static int mend(struct gnn_stream *stream, struct gnn_piece *piece, size_t *lines,
		struct gnn_error *err)
{
	size_t growth;

	*lines = whole_lines(piece);
	if (gnn_mend_line_ends(piece->text, *lines))
		return 0;
	growth = gnn_latin1_growth(piece->text, *lines);
	if (growth == 0)
		return 0;
	if (reserve(piece, growth, err) < 0)
		return -1;
	memmove(piece->text + growth, piece->text, piece->bytes);
	gnn_latin1_mend(piece->text + growth, *lines, piece->text);
	piece->bytes += growth;
	*lines += growth;
	stream->saw_latin1 = true;
	return 0;
}

static bool is_head_enough(const char *text, size_t bytes)
{
	unsigned wanted = bytes < WIDE_HEAD_BYTES ? HEAD_LINES : WIDE_HEAD_LINES;

	for (const char *at = text; at < text + bytes && wanted; at++) {
		wanted -= !gnn_is_comment_mark(*at) && *at != '\n' && *at != '\r';
		at = memchr(at, '\n', (size_t)(text + bytes - at));
	}
	return wanted == 0;
}

int gnn_stream_head(struct gnn_stream *stream, struct gnn_piece *head, struct gnn_error *err)
{
	struct gnn_piece *pending = &stream->pending;
	size_t lines;

	for (size_t goal = GNN_PIECE_BYTES;; goal *= 2) {
		if (fill(stream, pending, goal, err) < 0 || mend(stream, pending, &lines, err) < 0)
			return -1;
		if (stream->ended || is_head_enough(pending->text, lines))
			break;
		if (goal >= GNN_MAX_RECORD_BYTES && lines)
			break;
		if (goal >= GNN_MAX_RECORD_BYTES)
			return gnn_fail(err, "%s:1: the line is longer than %s; is the file text?",
					gnn_source_name(stream->source),
					gnn_size_text(GNN_MAX_RECORD_BYTES).text);
	}
	return assign(head, pending->text, lines, err);
}

void gnn_stream_skip(struct gnn_stream *stream, size_t bytes)
{
	stream->pending.bytes -= bytes;
	memmove(stream->pending.text, stream->pending.text + bytes, stream->pending.bytes);
}

/*
 * Leaves out a last record whose quote is still open. Only the lines with a quote need be split.
 * Any other fault stays in the piece, where its reader will find it and know its line.
 */
static int whole_records(struct gnn_cursor *cursor, const struct gnn_dialect *dialect,
			 const char *text, size_t *bytes, struct gnn_error *err)
{
	gnn_cursor_start(cursor, dialect, text, *bytes, 0);
	while (dialect->quote) {
		const char *quote =
			memchr(cursor->at, dialect->quote, (size_t)(cursor->end - cursor->at));
		const char *before;

		if (!quote)
			break;
		before = memrchr(cursor->at, '\n', (size_t)(quote - cursor->at));
		if (before)
			cursor->at = before + 1;
		if (gnn_cursor_next(cursor, err) >= 0)
			continue;
		if (cursor->unclosed)
			*bytes = (size_t)(cursor->record - text);
		return err->code ? -1 : 0;
	}
	return 0;
}

int gnn_stream_next(struct gnn_stream *stream, const struct gnn_dialect *dialect,
		    struct gnn_piece *piece, struct gnn_error *err)
{
	size_t bytes = 0;

	if (assign(piece, stream->pending.text, stream->pending.bytes, err) < 0)
		return -1;
	for (size_t goal = GNN_PIECE_BYTES; bytes == 0; goal *= 2) {
		if (goal > GNN_MAX_RECORD_BYTES)
			return gnn_fail(err, "the record is longer than %s; is a quote left open?",
					gnn_size_text(GNN_MAX_RECORD_BYTES).text);
		if (fill(stream, piece, goal, err) < 0 || mend(stream, piece, &bytes, err) < 0)
			return -1;
		if (stream->ended)
			break;
		if (whole_records(&stream->cursor, dialect, piece->text, &bytes, err) < 0)
			return -1;
	}
	if (assign(&stream->pending, piece->text + bytes, piece->bytes - bytes, err) < 0)
		return -1;
	piece->bytes = bytes;
	return 0;
}
