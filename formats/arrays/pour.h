/* Moves arrays into the sink, in their stored order and with their stored types. */
#ifndef GNN_FORMATS_ARRAYS_POUR_H
#define GNN_FORMATS_ARRAYS_POUR_H

#include "formats/arrays/npy.h"
#include "formats/import/reader.h"

/* A table whose ids are node numbers. */
struct gnn_sink_table *gnn_pour_new_table(const struct gnn_reading *reading,
					  enum gnn_table_kind kind, const char *name,
					  struct gnn_error *err);
struct gnn_sink_table *gnn_pour_new_split(const struct gnn_reading *reading, const char *name,
					  unsigned split, enum gnn_role role, bool indices,
					  struct gnn_error *err);

/* Declares the nodes of an adjacency matrix, or fails if it is not square. */
int gnn_pour_declare_square(const struct gnn_reading *reading, const char *name,
			    const uint64_t shape[2], unsigned first_id, struct gnn_error *err);

/* What a bare matrix holds, by the option that named it. */
enum gnn_field gnn_field_of_input(enum gnn_input input);
bool gnn_field_may_be_wide(enum gnn_field field);

/* Deals the next `count` elements to one or two fields in turn. */
int gnn_pour_elements(struct gnn_sink_table *table, const enum gnn_field *fields,
		      size_t field_count, struct gnn_npy *array, uint64_t count,
		      struct gnn_error *err);

/* A whole array, of one or two dimensions, with a row for each record. */
int gnn_pour_rows(struct gnn_sink_table *table, enum gnn_field field, struct gnn_npy *array,
		  struct gnn_error *err);

/* From the offsets of compressed rows, the row number of each of the `entry_count` entries. */
int gnn_pour_row_numbers(struct gnn_sink_table *table, enum gnn_field field,
			 struct gnn_npy *offsets, uint64_t entry_count, struct gnn_error *err);

/* Collects one column's values from a reader that finds them one at a time. */
struct gnn_column_buffer {
	struct gnn_sink_table *table;
	enum gnn_field field;
	struct gnn_values values;
	unsigned char *data;
	uint32_t *ends;
};

/* A buffer starts zeroed but for its table and field. It takes numbers and text in any mixture. */
int gnn_buffer_add_integer(struct gnn_column_buffer *buffer, int64_t value, struct gnn_error *err);
int gnn_buffer_add_double(struct gnn_column_buffer *buffer, double value, struct gnn_error *err);
int gnn_buffer_add_text(struct gnn_column_buffer *buffer, const char *text, size_t bytes,
			struct gnn_error *err);

/* Flushes the buffers if `status` is 0, frees their memory, and returns the final status. */
int gnn_buffers_finish(struct gnn_column_buffer *buffers, size_t count, int status,
		       struct gnn_error *err);

#endif
