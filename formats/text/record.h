/* Splits text into records and cells. The text is UTF-8, ends in LF, and is never changed. */
#ifndef GNN_FORMATS_TEXT_RECORD_H
#define GNN_FORMATS_TEXT_RECORD_H

#include "formats/text/cell.h"
#include "lib/error.h"

#define GNN_MAX_CELLS ((uint32_t)1 << 20)
#define GNN_BLANKS " "        /* as a delimiter: any run of spaces and tabs */
#define GNN_NO_DELIMITER "\n" /* a line is one cell */

struct gnn_dialect {
	char delimiter[8];
	char quote;   /* 0 for none */
	bool wrapped; /* records stand in brackets, as Python prints tuples */
	bool decimal_comma;
	bool escaped; /* tabs part the cells, and only a backslash is special within them */
};

static inline bool gnn_dialect_has_blanks(const struct gnn_dialect *dialect)
{
	return dialect->delimiter[0] == ' ' && !dialect->delimiter[1];
}

/* Lines that were passed over, and where the first of them is. */
struct gnn_skipped {
	uint64_t count;
	uint64_t line;
};

/* It starts zeroed, and keeps its buffers from one text to the next. */
struct gnn_cursor {
	const char *at;
	const char *end;
	uint64_t next_line;

	/* The latest record, which lasts until the next; after a failure, only its place. */
	const char *record;
	uint64_t line;
	struct gnn_cell *cells;
	uint32_t count;
	bool unclosed; /* the failure is a quote that the text does not close */

	struct gnn_skipped comments;
	struct gnn_skipped tight_comments; /* those like `#tag`, which might be records */
	struct gnn_skipped headers;
	bool keeps_escapes; /* so that every cell points into the text */

	struct gnn_dialect dialect;
	size_t delimiter_bytes;
	bool stops[256];
	uint32_t capacity;
	char *unescaped;
};

void gnn_cursor_start(struct gnn_cursor *cursor, const struct gnn_dialect *dialect,
		      const char *text, size_t bytes, uint64_t first_line);
void gnn_cursor_set_dialect(struct gnn_cursor *cursor, const struct gnn_dialect *dialect);
void gnn_cursor_free(struct gnn_cursor *cursor);

/* Returns 1 for a record and 0 at the end, passing over comments and rows without a value. */
int gnn_cursor_next(struct gnn_cursor *cursor, struct gnn_error *err);

/* Writes the cell with its doubled quotes undone, or without a quote its escapes; gives the length.
 */
uint32_t gnn_cell_unescape(struct gnn_cell cell, char quote, char *out);

static inline bool gnn_is_comment_mark(char byte)
{
	return byte == '#' || byte == '%';
}

static inline void gnn_skipped_add(struct gnn_skipped *skipped, uint64_t count, uint64_t line)
{
	if (skipped->count == 0)
		skipped->line = line;
	skipped->count += count;
}

#endif
