#include "formats/text/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/plural.h"
#include "lib/types.h"

#define SAMPLE_ROWS 1000
#define SAMPLE_CELLS 65536
#define FEWEST_SAMPLE_ROWS 16

static int keep_row(struct gnn_text_file *file, const struct gnn_cursor *cursor, size_t cell_count,
		    struct gnn_error *err)
{
	if (GNN_GROW(file->sample, file->sample_count + 1, err) < 0 ||
	    GNN_GROW(file->head_cells, cell_count + cursor->count, err) < 0)
		return -1;
	memcpy(file->head_cells + cell_count, cursor->cells,
	       cursor->count * sizeof(*cursor->cells));
	file->sample[file->sample_count++] = (struct gnn_text_row){
		.count = cursor->count,
		.line = (uint32_t)cursor->line,
		.start = cursor->record,
		.stop = cursor->at,
	};
	return 0;
}

int gnn_text_split_head(struct gnn_text_file *file, uint32_t most_rows, struct gnn_error *err)
{
	struct gnn_cursor cursor = { .keeps_escapes = true };
	size_t cell_count = 0;
	int status = 1;

	file->sample_count = 0;
	gnn_cursor_start(&cursor, &file->dialect, file->head.text + file->body_offset,
			 file->head.bytes - file->body_offset, file->body_line);
	while (file->sample_count < most_rows &&
	       (cell_count < SAMPLE_CELLS || file->sample_count < FEWEST_SAMPLE_ROWS)) {
		status = gnn_cursor_next(&cursor, err);
		if (status <= 0 || (status = keep_row(file, &cursor, cell_count, err)) < 0)
			break;
		cell_count += cursor.count;
	}
	gnn_cursor_free(&cursor);
	cell_count = 0;
	for (uint32_t i = 0; i < file->sample_count; i++) {
		file->sample[i].cells = file->head_cells + cell_count;
		cell_count += file->sample[i].count;
	}
	/* A fault in the text only ends the sample: it is reported when the body is read. */
	return status < 0 && err->code ? -1 : 0;
}

static bool starts_with_number(const struct gnn_text_row *row)
{
	return gnn_cell_is_number(row->cells[0], true);
}

uint32_t gnn_text_usual_count(const struct gnn_text_file *file, uint32_t least, uint32_t *rows)
{
	const struct gnn_text_row *best = NULL;

	*rows = 0;
	for (uint32_t i = 0; i < file->sample_count && i < 64; i++) {
		const struct gnn_text_row *row = &file->sample[i];
		uint32_t alike = 0;

		if (row->count < least || (best && row->count == best->count))
			continue;
		for (uint32_t k = 0; k < file->sample_count; k++)
			alike += file->sample[k].count == row->count;
		/* In a tie, the earlier row is more likely a title, unless it has numbers. */
		if (!best || alike > *rows ||
		    (alike == *rows && !starts_with_number(best) && starts_with_number(row))) {
			best = row;
			*rows = alike;
		}
	}
	return best ? best->count : least;
}

int gnn_text_open(struct gnn_text_file *file, struct gnn_source *source,
		  const struct gnn_text_hints *hints, const struct gnn_env *env,
		  struct gnn_error *err)
{
	*file = (struct gnn_text_file){ .name = gnn_source_name(source),
					.env = env,
					.body_line = 1 };
	gnn_stream_start(&file->stream, source);
	if (gnn_stream_head(&file->stream, &file->head, err) < 0 ||
	    gnn_text_find_dialect(file, hints, err) < 0 ||
	    gnn_text_split_head(file, SAMPLE_ROWS, err) < 0 ||
	    gnn_text_find_header(file, hints, err) < 0)
		return -1;
	gnn_stream_skip(&file->stream, file->body_offset);
	return 0;
}

void gnn_text_close(struct gnn_text_file *file)
{
	for (uint32_t i = 0; file->names && i < file->width; i++)
		gnn_free(file->names[i]);
	gnn_free(file->names);
	gnn_free(file->sample);
	gnn_free(file->head_cells);
	gnn_free(file->head.text);
	gnn_stream_free(&file->stream);
}

int gnn_text_rewind(struct gnn_text_file *file, struct gnn_error *err)
{
	struct gnn_source *source = file->stream.source;
	struct gnn_piece head = { 0 };
	int status;

	if (gnn_source_rewind(source, err) < 0)
		return -1;
	gnn_stream_free(&file->stream);
	gnn_stream_start(&file->stream, source);
	file->comments = file->tight_comments = file->headers = (struct gnn_skipped){ 0 };
	status = gnn_stream_head(&file->stream, &head, err);
	gnn_free(head.text);
	if (status < 0)
		return -1;
	if (head.bytes != file->head.bytes)
		return gnn_fail(err, "%s changed while it was being read", file->name);
	gnn_stream_skip(&file->stream, file->body_offset);
	return 0;
}

static inline bool fits(const struct gnn_text_file *file, const struct gnn_cursor *cursor)
{
	for (uint32_t i = file->width; i < cursor->count; i++)
		if (cursor->cells[i].bytes)
			return false;
	return cursor->count >= file->width;
}

static inline bool repeats_header(const struct gnn_text_file *file, const struct gnn_cursor *cursor)
{
	const struct gnn_text_row *header = &file->header;

	if (!header->cells || header->count != cursor->count || file->dialect.escaped)
		return false;
	for (uint32_t i = 0; i < header->count; i++)
		if (!gnn_cell_equal(header->cells[i], cursor->cells[i]))
			return false;
	return true;
}

/* People who edit a file of tabs often type spaces. */
static bool fits_by_blanks(const struct gnn_text_file *file, struct gnn_cursor *cursor)
{
	struct gnn_dialect blanks = { .delimiter = GNN_BLANKS };
	const char *next = cursor->at;
	struct gnn_error ignored;
	bool fitted;

	if (strcmp(file->dialect.delimiter, "\t") != 0 || file->width > 4 || cursor->count > 1 ||
	    memchr(cursor->record, '"', (size_t)(next - cursor->record)))
		return false;
	gnn_cursor_set_dialect(cursor, &blanks);
	cursor->at = cursor->record;
	cursor->next_line = cursor->line;
	fitted = gnn_cursor_next(cursor, &ignored) > 0 && cursor->at == next && fits(file, cursor);
	gnn_cursor_set_dialect(cursor, &file->dialect);
	return fitted;
}

static const char *remedy_for_width(const struct gnn_text_file *file,
				    const struct gnn_cursor *cursor)
{
	if (cursor->count < file->width)
		return "complete the line, or start it with # to pass over it";
	if (gnn_is_comment_mark(cursor->cells[file->width].text[0]))
		return "a comment needs a line of its own";
	return "every line needs as many, so quote any value that holds the delimiter";
}

int gnn_text_next_row(const struct gnn_text_file *file, struct gnn_cursor *cursor,
		      struct gnn_error *err)
{
	int status;

	while ((status = gnn_cursor_next(cursor, err)) > 0 && repeats_header(file, cursor))
		gnn_skipped_add(&cursor->headers, 1, cursor->line);
	if (status <= 0 || fits(file, cursor))
		return status;

	struct gnn_cell line = gnn_cell_trimmed(gnn_cell_between(cursor->record, cursor->at));
	const char *remedy = remedy_for_width(file, cursor);
	uint32_t count = cursor->count;

	if (fits_by_blanks(file, cursor))
		return 1;
	return gnn_fail(err, "expected %u field%s, found %u in '%s'; %s", file->width,
			gnn_plural(file->width), count, gnn_cell_shown(line).text, remedy);
}

int gnn_text_fail_at(const struct gnn_text_file *file, uint64_t line, struct gnn_error *err)
{
	size_t bytes = strlen(file->name);

	if (strncmp(err->message, file->name, bytes) == 0 && err->message[bytes] == ':')
		return -1;
	return gnn_fail_at(err, "%s:%" PRIu64, file->name, line);
}

void gnn_text_tally(struct gnn_text_file *file, const struct gnn_cursor *cursor, uint64_t base_line)
{
	gnn_skipped_add(&file->comments, cursor->comments.count, base_line + cursor->comments.line);
	gnn_skipped_add(&file->tight_comments, cursor->tight_comments.count,
			base_line + cursor->tight_comments.line);
	gnn_skipped_add(&file->headers, cursor->headers.count, base_line + cursor->headers.line);
}

int gnn_text_visit(struct gnn_text_file *file, gnn_text_visitor *visit, void *context,
		   struct gnn_error *err)
{
	struct gnn_cursor cursor = { .next_line = file->body_line };
	struct gnn_piece piece = { 0 };
	int status;

	do {
		cursor.line = cursor.next_line;
		status = gnn_stream_next(&file->stream, &file->dialect, &piece, err);
		if (status < 0)
			break;
		gnn_cursor_start(&cursor, &file->dialect, piece.text, piece.bytes, cursor.line);
		status = visit(context, &cursor, err);
		gnn_text_tally(file, &cursor, 0);
	} while (status == 0 && piece.bytes);
	if (status < 0)
		gnn_text_fail_at(file, cursor.line, err);
	gnn_cursor_free(&cursor);
	gnn_free(piece.text);
	return status;
}

void gnn_text_report(const struct gnn_text_file *file)
{
	if (file->tight_comments.count)
		gnn_warn(file->env,
			 "%s:%" PRIu64 ": took this line for a comment (%" PRIu64 " like it); "
			 "an id that starts with # or %% must be in quotes",
			 file->name, file->tight_comments.line, file->tight_comments.count);
	else if (file->comments.count)
		gnn_note(file->env, "%s:%" PRIu64 ": passed over a comment (%" PRIu64 " in all)",
			 file->name, file->comments.line, file->comments.count);
	if (file->headers.count)
		gnn_note(file->env,
			 "%s:%" PRIu64 ": passed over a repeat of the header (%" PRIu64 " in all)",
			 file->name, file->headers.line, file->headers.count);
	if (file->stream.saw_latin1)
		gnn_note(file->env, "%s: read what is not UTF-8 as Latin-1", file->name);
}

struct gnn_shown gnn_text_form(const struct gnn_text_file *file)
{
	const char *delimiter = file->dialect.delimiter;
	const char *header = file->names ? "a header" : "no header";
	struct gnn_shown form;

	if (file->width == 1)
		snprintf(form.text, sizeof(form.text), "one column, %s", header);
	else if (gnn_dialect_has_blanks(&file->dialect) || strcmp(delimiter, "\t") == 0)
		snprintf(form.text, sizeof(form.text), "parted by %s, %s",
			 delimiter[0] == ' ' ? "blanks" : "tabs", header);
	else
		snprintf(form.text, sizeof(form.text), "parted by '%s', %s", delimiter, header);
	return form;
}
