/* One field of a record, and the values that it may spell. */
#ifndef GNN_FORMATS_TEXT_CELL_H
#define GNN_FORMATS_TEXT_CELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* UTF-8, without its quotes or the blanks around it, and not terminated. */
struct gnn_cell {
	const char *text;
	uint32_t bytes;
	bool quoted;
	bool escaped; /* doubled quotes are still doubled */
};

static inline bool gnn_is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline char gnn_lower(char byte)
{
	return byte >= 'A' && byte <= 'Z' ? (char)(byte - 'A' + 'a') : byte;
}

static inline struct gnn_cell gnn_cell_between(const char *start, const char *stop)
{
	return (struct gnn_cell){ .text = start, .bytes = (uint32_t)(stop - start) };
}

struct gnn_cell gnn_cell_of(const char *text);
struct gnn_cell gnn_cell_trimmed(struct gnn_cell cell);
bool gnn_cell_equal(struct gnn_cell a, struct gnn_cell b);
bool gnn_cell_has(struct gnn_cell cell, char byte);
bool gnn_cell_starts_with(struct gnn_cell cell, const char *prefix);

/* The cell's place among `words`, which are in lower case and parted by spaces; or -1. */
int gnn_cell_rank(struct gnn_cell cell, const char *words);

/* Empty, or NA, NaN, null and their like. */
bool gnn_cell_is_missing(struct gnn_cell cell);

/* Takes the next item from a list such as `[1, 2]` or `a|b`, parted by any of `separators`. */
struct gnn_cell gnn_cell_unbracketed(struct gnn_cell cell);
bool gnn_cell_next_item(struct gnn_cell *rest, const char *separators, struct gnn_cell *item);
#define GNN_NUMBER_SEPARATORS ",;| \t\r\n"

/* Short and on one line, for messages. */
struct gnn_shown {
	char text[72];
};
struct gnn_shown gnn_cell_shown(struct gnn_cell cell);

/* Reads a decimal number at `at`, and returns what follows it, or NULL if there is none. */
const char *gnn_scan_number(const char *at, const char *end, bool decimal_comma, double *value);

/* The number may be infinite, but not NaN. */
bool gnn_cell_number(struct gnn_cell cell, bool decimal_comma, double *value);
bool gnn_cell_is_number(struct gnn_cell cell, bool decimal_comma);

/* Whether a number such as 1,234 could be a thousand and more. */
bool gnn_cell_may_be_thousands(struct gnn_cell cell, char mark);

/* Exact, whatever the spelling: 7, 007, 7.0, 1e+05. */
bool gnn_cell_whole(struct gnn_cell cell, int64_t *value);

/* true or false, in any case. */
bool gnn_cell_truth(struct gnn_cell cell, bool *value);

/* An ISO 8601 date, or date and time, as seconds from 1970; UTC unless it has an offset. */
bool gnn_cell_date(struct gnn_cell cell, double *seconds);

#endif
