/* Every scan here ends at the text's final LF at the latest, so few of them test for the end. */
#include "formats/text/record.h"

#include <string.h>

#include "lib/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void gnn_cursor_set_dialect(struct gnn_cursor *cursor, const struct gnn_dialect *dialect)
{
	cursor->dialect = *dialect;
	cursor->delimiter_bytes = strlen(dialect->delimiter);
	memset(cursor->stops, 0, sizeof(cursor->stops));
	cursor->stops['\0'] = cursor->stops['\n'] = true;
	cursor->stops[(unsigned char)dialect->delimiter[0]] = true;
	cursor->stops['\t'] |= gnn_dialect_has_blanks(dialect);
}

void gnn_cursor_start(struct gnn_cursor *cursor, const struct gnn_dialect *dialect,
		      const char *text, size_t bytes, uint64_t first_line)
{
	gnn_cursor_set_dialect(cursor, dialect);
	cursor->at = cursor->record = text;
	cursor->end = text + bytes;
	cursor->line = cursor->next_line = first_line;
	cursor->count = 0;
	cursor->unclosed = false;
	cursor->comments = cursor->tight_comments = cursor->headers = (struct gnn_skipped){ 0 };
}

void gnn_cursor_free(struct gnn_cursor *cursor)
{
	gnn_free(cursor->cells);
	gnn_free(cursor->unescaped);
	*cursor = (struct gnn_cursor){ 0 };
}

static inline const char *skip_padding(const struct gnn_cursor *cursor, const char *at)
{
	while (*at == ' ' || *at == '\r' || (*at == '\t' && cursor->dialect.delimiter[0] != '\t'))
		at++;
	return at;
}

static inline bool ends_cell(const struct gnn_cursor *cursor, const char *at)
{
	if (!cursor->stops[(unsigned char)*at])
		return false;
	return cursor->delimiter_bytes == 1 || *at == '\n' || *at == '\0' ||
	       strncmp(at, cursor->dialect.delimiter, cursor->delimiter_bytes) == 0;
}

/* Where the cell ends, if only padding follows its closing quote or bracket; else NULL. */
static const char *end_after(const struct gnn_cursor *cursor, const char *closer)
{
	const char *at = closer + 1;

	while (!ends_cell(cursor, at)) {
		if (!strchr(cursor->dialect.wrapped ? " \t\r)]," : " \t\r", *at))
			return NULL;
		at++;
	}
	return at;
}

static uint64_t count_lines(struct gnn_cell cell)
{
	uint64_t count = 0;

	for (uint32_t i = 0; i < cell.bytes; i++)
		count += cell.text[i] == '\n';
	return count;
}

/* NULL if the quote is only the cell's first character, as in `"Weird Al" Yankovic`. */
static const char *scan_quoted(struct gnn_cursor *cursor, const char *open, struct gnn_cell *cell)
{
	const char *at = open + 1;
	const char *stop = NULL;
	bool escaped = false;

	while (!stop) {
		at = memchr(at, *open, (size_t)(cursor->end - at));
		if (!at) {
			cursor->unclosed = true;
			return NULL;
		}
		stop = end_after(cursor, at);
		if (stop)
			break;

		bool doubled = at[1] == *open && (at[-1] != '\\' || !end_after(cursor, at + 1));

		if (!doubled && at[-1] != '\\')
			return NULL;
		escaped = true;
		at += 1 + doubled;
	}
	*cell = gnn_cell_between(open + 1, at);
	if (gnn_cell_has(*cell, '\0'))
		return memchr(cell->text, '\0', cell->bytes);
	cursor->next_line += count_lines(*cell);
	cell->quoted = true;
	cell->escaped = escaped;
	return stop;
}

/* A list or a dictionary is one cell, whatever delimiters it holds. */
static const char *scan_bracketed(const struct gnn_cursor *cursor, const char *open,
				  struct gnn_cell *cell)
{
	char closer = *open == '[' ? ']' : '}';
	unsigned depth = 0;

	for (const char *at = open; *at != '\n' && *at != '\0' && depth < 8; at++) {
		depth += *at == *open;
		if (*at == closer && --depth == 0) {
			*cell = gnn_cell_between(open, at + 1);
			return end_after(cursor, at);
		}
	}
	return NULL;
}

static inline bool may_be_padded(struct gnn_cell cell)
{
	return cell.bytes &&
	       ((signed char)cell.text[0] <= ' ' || (signed char)cell.text[cell.bytes - 1] <= ' ');
}

/* Returns the delimiter, LF or NUL that ends the cell. */
static inline const char *scan_cell(struct gnn_cursor *cursor, const char *at,
				    struct gnn_cell *cell)
{
	const char *stop = NULL;

	if (*at == cursor->dialect.quote && *at)
		stop = scan_quoted(cursor, at, cell);
	else if (*at == '[' || *at == '{')
		stop = scan_bracketed(cursor, at, cell);
	if (!stop) {
		for (stop = at;; stop++) {
			while (!cursor->stops[(unsigned char)*stop])
				stop++;
			if (ends_cell(cursor, stop))
				break;
		}
		*cell = gnn_cell_between(at, stop);
	}
	if (may_be_padded(*cell))
		*cell = gnn_cell_trimmed(*cell);
	return stop;
}

static int make_room(struct gnn_cursor *cursor, struct gnn_error *err)
{
	uint32_t capacity = cursor->capacity ? 2 * cursor->capacity : 16;

	if (cursor->count >= GNN_MAX_CELLS)
		return gnn_fail(err, "the line has over %u fields; save so wide a table as npy",
				GNN_MAX_CELLS);
	if (GNN_GROW(cursor->cells, capacity, err) < 0)
		return -1;
	cursor->capacity = capacity;
	return 0;
}

static uint32_t undo_backslashes(struct gnn_cell cell, char *out)
{
	static const char letters[] = "tnr\\", meanings[] = "\t\n\r\\";
	uint32_t bytes = 0;

	for (uint32_t i = 0; i < cell.bytes; i++) {
		const char *letter = NULL;

		if (cell.text[i] == '\\' && i + 1 < cell.bytes)
			letter = memchr(letters, cell.text[i + 1], sizeof(letters) - 1);
		out[bytes++] = *(letter ? &meanings[letter - letters] : &cell.text[i]);
		i += letter != NULL;
	}
	return bytes;
}

uint32_t gnn_cell_unescape(struct gnn_cell cell, char quote, char *out)
{
	uint32_t bytes = 0;

	if (cell.escaped && !quote)
		return undo_backslashes(cell, out);
	for (uint32_t i = 0; i < cell.bytes; i++) {
		if (cell.escaped && i + 1 < cell.bytes && cell.text[i + 1] == quote &&
		    (cell.text[i] == quote || cell.text[i] == '\\'))
			i++;
		out[bytes++] = cell.text[i];
	}
	return bytes;
}

static int unescape_cells(struct gnn_cursor *cursor, struct gnn_error *err)
{
	char *out;

	if (GNN_GROW(cursor->unescaped, (size_t)(cursor->at - cursor->record), err) < 0)
		return -1;
	out = cursor->unescaped;
	for (struct gnn_cell *cell = cursor->cells; cell < cursor->cells + cursor->count; cell++) {
		if (!cell->escaped)
			continue;
		cell->bytes = gnn_cell_unescape(*cell, cursor->dialect.quote, out);
		cell->text = out;
		cell->escaped = false;
		out += cell->bytes;
	}
	return 0;
}

/* `(1, 2),` has been split as `1`, `2)` and an empty cell. */
static void drop_closing_bracket(struct gnn_cursor *cursor)
{
	struct gnn_cell *last = &cursor->cells[cursor->count - 1];

	if (cursor->count > 1 && last->bytes == 0 && !last->quoted)
		last = &cursor->cells[--cursor->count - 1];
	if (!last->quoted && last->bytes && strchr(")]", last->text[last->bytes - 1]))
		*last = gnn_cell_trimmed(
			gnn_cell_between(last->text, last->text + last->bytes - 1));
}

static int fail_at_nul(struct gnn_error *err)
{
	return gnn_fail(err, "found a NUL byte; the file is damaged, or is not text");
}

static int split(struct gnn_cursor *cursor, const char *at, struct gnn_error *err)
{
	bool blanks = gnn_dialect_has_blanks(&cursor->dialect);
	bool escaped = false;

	if (cursor->dialect.wrapped && (*at == '(' || *at == '['))
		at = skip_padding(cursor, at + 1);
	for (cursor->count = 0;;) {
		if (cursor->count == cursor->capacity && make_room(cursor, err) < 0)
			return -1;
		at = scan_cell(cursor, at, &cursor->cells[cursor->count]);
		escaped |= cursor->cells[cursor->count++].escaped;
		if (cursor->unclosed)
			return gnn_fail(err, "a quote opens here and is never closed; close or "
					     "remove it");
		if (*at == '\0')
			return fail_at_nul(err);
		if (*at == '\n')
			break;
		at = skip_padding(cursor, at + cursor->delimiter_bytes);
		if (blanks && *at == '\n')
			break;
	}
	cursor->at = at + 1;
	if (cursor->dialect.wrapped)
		drop_closing_bracket(cursor);
	return escaped && !cursor->keeps_escapes ? unescape_cells(cursor, err) : 0;
}

static int split_escaped(struct gnn_cursor *cursor, struct gnn_error *err)
{
	const char *at = cursor->at;
	bool escaped = false;

	for (cursor->count = 0; cursor->count == 0 || at[-1] != '\n'; at++) {
		struct gnn_cell cell = gnn_cell_between(at, at + strcspn(at, "\t\n"));

		if (cursor->count == cursor->capacity && make_room(cursor, err) < 0)
			return -1;
		at += cell.bytes;
		if (*at == '\0')
			return fail_at_nul(err);
		if (*at == '\n' && cell.bytes && at[-1] == '\r')
			cell.bytes--;
		cell.escaped = gnn_cell_has(cell, '\\');
		escaped |= cell.escaped;
		cursor->cells[cursor->count++] = cell;
	}
	cursor->at = at;
	return escaped && !cursor->keeps_escapes ? unescape_cells(cursor, err) : 0;
}

/* `""` alone is how a table of one column writes an empty value. */
static bool has_value(const struct gnn_cursor *cursor)
{
	for (uint32_t i = 0; i < cursor->count; i++)
		if (cursor->cells[i].bytes)
			return true;
	return cursor->count == 1 && cursor->cells[0].quoted;
}

static void skip_comment(struct gnn_cursor *cursor, const char *mark)
{
	gnn_skipped_add(&cursor->comments, 1, cursor->line);
	if ((unsigned char)mark[1] > ' ' && !strchr("#%-=*!", mark[1]))
		gnn_skipped_add(&cursor->tight_comments, 1, cursor->line);
	cursor->at = (const char *)memchr(mark, '\n', (size_t)(cursor->end - mark)) + 1;
}

int gnn_cursor_next(struct gnn_cursor *cursor, struct gnn_error *err)
{
	while (cursor->at < cursor->end) {
		const char *at = cursor->record = cursor->at;

		cursor->line = cursor->next_line++;
		/* Files that were joined end to end have one each. */
		if (*at == BYTE_ORDER_MARK[0] && strncmp(at, BYTE_ORDER_MARK, 3) == 0)
			at += 3;
		at = skip_padding(cursor, at);
		if (!cursor->dialect.escaped && gnn_is_comment_mark(*at))
			skip_comment(cursor, at);
		else if (cursor->dialect.escaped ? split_escaped(cursor, err)
						 : split(cursor, at, err))
			return -1;
		else if (has_value(cursor))
			return 1;
	}
	return 0;
}
