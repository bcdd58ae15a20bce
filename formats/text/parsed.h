/* Parses a file's pieces on all threads, and hands what they hold to the sink in order. */
#ifndef GNN_FORMATS_TEXT_PARSED_H
#define GNN_FORMATS_TEXT_PARSED_H

#include "formats/import/sink.h"
#include "formats/text/columns.h"

/* One field of a piece's records: numbers of one type, or text. */
struct gnn_parsed_field {
	char *data;
	size_t bytes;
	size_t capacity;
	size_t count;
	enum gnn_type type;
	bool is_text;
	uint32_t *ends;
	size_t end_capacity;
};

struct gnn_parsed {
	struct gnn_parsed_field fields[GNN_FIELD_COUNT];
	size_t records;
	uint32_t *lines; /* filled only once a record is not on the line of its own number */
	bool has_lines;
};

/* Room for `count` more numbers, which become part of the field when they are committed. */
void *gnn_parsed_reserve(struct gnn_parsed_field *field, enum gnn_type type, size_t count,
			 struct gnn_error *err);
void gnn_parsed_commit(struct gnn_parsed_field *field, size_t count);

int gnn_parsed_add_u32(struct gnn_parsed_field *field, uint32_t value, struct gnn_error *err);
int gnn_parsed_add_f32(struct gnn_parsed_field *field, float value, struct gnn_error *err);
int gnn_parsed_add_f64(struct gnn_parsed_field *field, double value, struct gnn_error *err);
int gnn_parsed_add_text(struct gnn_parsed_field *field, struct gnn_cell cell,
			struct gnn_error *err);

/* Ids stay GNN_U32 while all are plain numbers that fit. */
int gnn_parsed_add_id(struct gnn_parsed_field *field, struct gnn_cell cell, struct gnn_error *err);

/* Counts records that stand on consecutive lines, from `line`. */
int gnn_parsed_add_records(struct gnn_parsed *batch, uint64_t line, size_t count,
			   struct gnn_error *err);

struct gnn_values gnn_parsed_values(const struct gnn_parsed_field *field);
void gnn_parsed_field_free(struct gnn_parsed_field *field);

/* Reads the cursor to its end, on any thread. Its errors have no place but the cursor's line. */
typedef int gnn_parsed_parser(void *context, struct gnn_cursor *cursor, struct gnn_parsed *batch,
			      struct gnn_error *err);

/* Reads the whole body. Of several errors, the first in the file is the one reported. */
int gnn_text_pour(struct gnn_text_file *file, gnn_parsed_parser *parse, void *context,
		  struct gnn_sink_table *table, struct gnn_error *err);

/* A cell's value, or an error that names its column. A missing time is NaN. */
int gnn_text_number(const struct gnn_text_file *file, struct gnn_cell cell, uint32_t column,
		    float *value, struct gnn_error *err);
int gnn_text_numbers(const struct gnn_text_file *file, const struct gnn_column_list *list,
		     const struct gnn_cell *cells, struct gnn_parsed_field *field,
		     struct gnn_error *err);
int gnn_text_time(const struct gnn_text_file *file, struct gnn_cell cell, uint32_t column,
		  double *seconds, struct gnn_error *err);
int gnn_text_id(const struct gnn_text_file *file, const struct gnn_cursor *cursor, uint32_t column,
		struct gnn_parsed_field *field, struct gnn_error *err);

#endif
