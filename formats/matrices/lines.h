/* Text a line at a time, blank ones included, for formats whose grammar is fixed. */
#ifndef GNN_FORMATS_MATRICES_LINES_H
#define GNN_FORMATS_MATRICES_LINES_H

#include "formats/text/parsed.h"

struct gnn_lines {
	struct gnn_stream stream;
	struct gnn_piece piece;
	struct gnn_cell rest; /* of the piece */
	struct gnn_cell line; /* the latest */
	uint64_t number;
};

void gnn_lines_start(struct gnn_lines *lines, struct gnn_source *source);
void gnn_lines_free(struct gnn_lines *lines);

/* Returns 1 for a line, and 0 at the end. */
int gnn_lines_next(struct gnn_lines *lines, struct gnn_error *err);

/* Parses, on all threads, all that follows the current piece, and adds up the records. */
int gnn_lines_pour(struct gnn_lines *lines, gnn_parsed_parser *parse, void *context,
		   struct gnn_sink_table *table, uint64_t *records, struct gnn_error *err);

/* Puts the file and the latest line's number before the message, and returns -1. */
int gnn_lines_fail(const struct gnn_lines *lines, struct gnn_error *err);

/* A source's first bytes as its lines will have them: in UTF-8, with no mark and no bare CR. */
#define GNN_HEAD_TEXT_BYTES (GNN_SOURCE_PEEK_BYTES / 2 * 3 + 1)
struct gnn_cell gnn_lines_head(const struct gnn_source *source, char text[GNN_HEAD_TEXT_BYTES]);

/* The first bytes as they are, but for UTF-8's byte-order mark. */
struct gnn_cell gnn_lines_raw_head(const struct gnn_source *source);

/* Each takes from the front of `rest`. A line is taken only with its line feed. */
bool gnn_take_line(struct gnn_cell *rest, struct gnn_cell *line);
bool gnn_take_word(struct gnn_cell *rest, struct gnn_cell *word);

/* These fail, without a place, unless the next word is `what` it should be. */
int gnn_take_whole(struct gnn_cell *rest, const char *what, uint64_t least, uint64_t most,
		   uint64_t *value, struct gnn_error *err);
int gnn_take_number(struct gnn_cell *rest, const char *what, double *value, struct gnn_error *err);
int gnn_take_end(struct gnn_cell *rest, struct gnn_error *err);

/* A missing value is NaN. */
int gnn_number_or_missing(struct gnn_cell cell, const char *what, double *value,
			  struct gnn_error *err);

/* The first byte that is no blank, or 0. */
char gnn_first_mark(struct gnn_cell line);

#endif
