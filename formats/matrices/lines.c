#include "formats/matrices/lines.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SAFE_DIGITS 18

static const struct gnn_dialect unquoted = { .delimiter = GNN_BLANKS };

static struct gnn_cell without_mark(const char *text, size_t bytes)
{
	struct gnn_cell cell = { text, (uint32_t)bytes };

	if (!gnn_cell_starts_with(cell, BYTE_ORDER_MARK))
		return cell;
	return gnn_cell_between(text + strlen(BYTE_ORDER_MARK), text + bytes);
}

void gnn_lines_start(struct gnn_lines *lines, struct gnn_source *source)
{
	*lines = (struct gnn_lines){ 0 };
	gnn_stream_start(&lines->stream, source);
}

void gnn_lines_free(struct gnn_lines *lines)
{
	gnn_stream_free(&lines->stream);
	gnn_free(lines->piece.text);
}

int gnn_lines_fail(const struct gnn_lines *lines, struct gnn_error *err)
{
	return gnn_fail_at(err, "%s:%" PRIu64, gnn_source_name(lines->stream.source),
			   lines->number);
}

static int next_piece(struct gnn_lines *lines, struct gnn_error *err)
{
	struct gnn_source *source = lines->stream.source;
	const char *name = gnn_source_name(source);

	if (gnn_stream_next(&lines->stream, &unquoted, &lines->piece, err) < 0) {
		lines->number++;
		return strncmp(err->message, name, strlen(name)) ? gnn_lines_fail(lines, err) : -1;
	}
	lines->rest = without_mark(lines->piece.text, lines->piece.bytes);
	return 0;
}

int gnn_lines_pour(struct gnn_lines *lines, gnn_parsed_parser *parse, void *context,
		   struct gnn_sink_table *table, uint64_t *records, struct gnn_error *err)
{
	struct gnn_text_file file = {
		.name = gnn_source_name(lines->stream.source),
		.env = gnn_source_env(lines->stream.source),
		.dialect = unquoted,
		.body_line = lines->number + 1,
		.stream = lines->stream,
	};
	int status = gnn_text_pour(&file, parse, context, table, err);

	lines->stream = file.stream;
	*records += file.records;
	return status;
}

int gnn_lines_next(struct gnn_lines *lines, struct gnn_error *err)
{
	if (lines->rest.bytes == 0 && next_piece(lines, err) < 0)
		return -1;
	if (!gnn_take_line(&lines->rest, &lines->line))
		return 0;
	lines->number++;
	return 1;
}

struct gnn_cell gnn_lines_raw_head(const struct gnn_source *source)
{
	size_t bytes;
	const char *head = (const char *)gnn_source_peek(source, &bytes);

	return without_mark(head, bytes);
}

struct gnn_cell gnn_lines_head(const struct gnn_source *source, char text[GNN_HEAD_TEXT_BYTES])
{
	size_t bytes;
	const unsigned char *head = gnn_source_peek(source, &bytes);
	enum gnn_encoding encoding = gnn_encoding_of(head, bytes);

	if (encoding == GNN_UTF8)
		memcpy(text, head, bytes);
	else
		bytes = gnn_utf16_decode(encoding, head, &bytes, text);
	text[bytes] = '\0';
	gnn_mend_line_ends(text, bytes);
	return without_mark(text, bytes);
}

bool gnn_take_line(struct gnn_cell *rest, struct gnn_cell *line)
{
	const char *feed = rest->bytes ? memchr(rest->text, '\n', rest->bytes) : NULL;

	if (!feed)
		return false;
	*line = gnn_cell_between(rest->text, feed);
	*rest = gnn_cell_between(feed + 1, rest->text + rest->bytes);
	return true;
}

static bool is_blank(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

bool gnn_take_word(struct gnn_cell *rest, struct gnn_cell *word)
{
	const char *start = rest->text, *end = start + rest->bytes, *stop;

	while (start < end && is_blank(*start))
		start++;
	for (stop = start; stop < end && !is_blank(*stop);)
		stop++;
	*word = gnn_cell_between(start, stop);
	*rest = gnn_cell_between(stop, end);
	return stop > start;
}

char gnn_first_mark(struct gnn_cell line)
{
	for (uint32_t i = 0; i < line.bytes; i++)
		if (!is_blank(line.text[i]))
			return line.text[i] ? line.text[i] : '?';
	return 0;
}

/* Nearly every word is a few digits, in range. */
static bool take_digits(struct gnn_cell *rest, uint64_t least, uint64_t most, uint64_t *value)
{
	const char *start = rest->text, *end = start + rest->bytes, *stop;
	uint64_t whole = 0;

	while (start < end && is_blank(*start))
		start++;
	for (stop = start; stop < end && gnn_is_digit(*stop); stop++)
		whole = whole * 10 + (uint64_t)(*stop - '0');
	if (stop == start || stop - start > SAFE_DIGITS || (stop < end && !is_blank(*stop)) ||
	    whole < least || whole > most)
		return false;
	*rest = gnn_cell_between(stop, end);
	*value = whole;
	return true;
}

int gnn_take_whole(struct gnn_cell *rest, const char *what, uint64_t least, uint64_t most,
		   uint64_t *value, struct gnn_error *err)
{
	struct gnn_cell word;
	int64_t whole;

	if (take_digits(rest, least, most, value))
		return 0;
	if (!gnn_take_word(rest, &word))
		return gnn_fail(err, "the line ends where %s is expected", what);
	if (!gnn_cell_whole(word, &whole) || whole < 0 || (uint64_t)whole < least ||
	    (uint64_t)whole > most)
		return gnn_fail(err, "expected %s from %" PRIu64 " to %" PRIu64 ", found '%s'",
				what, least, most, gnn_cell_shown(word).text);
	*value = (uint64_t)whole;
	return 0;
}

int gnn_number_or_missing(struct gnn_cell cell, const char *what, double *value,
			  struct gnn_error *err)
{
	if (gnn_cell_number(cell, false, value))
		return 0;
	*value = NAN;
	if (gnn_cell_is_missing(cell))
		return 0;
	return gnn_fail(err, "expected %s, found '%s'", what, gnn_cell_shown(cell).text);
}

int gnn_take_number(struct gnn_cell *rest, const char *what, double *value, struct gnn_error *err)
{
	struct gnn_cell word;

	if (!gnn_take_word(rest, &word))
		return gnn_fail(err, "the line ends where %s is expected", what);
	return gnn_number_or_missing(word, what, value, err);
}

int gnn_take_end(struct gnn_cell *rest, struct gnn_error *err)
{
	struct gnn_cell word;

	if (!gnn_take_word(rest, &word))
		return 0;
	return gnn_fail(err, "expected the end of the line, found '%s'", gnn_cell_shown(word).text);
}
