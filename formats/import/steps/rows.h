/* Putting a table's rows in the order of the nodes. */
#ifndef GNN_FORMATS_IMPORT_STEPS_ROWS_H
#define GNN_FORMATS_IMPORT_STEPS_ROWS_H

#include "formats/import/steps/importer.h"

#define GNN_FILL_UNKNOWN 0xff /* in every byte, it makes an integer -1 and a float NaN */

/* Finds the table, or NULL, from which the nodes take a field. Entries count as features. */
int gnn_rows_choose(const struct gnn_importer *importer, enum gnn_field field,
		    struct gnn_sink_table **chosen, struct gnn_error *err);

/* Transposes a column of f32 if it came column-major. */
int gnn_rows_make_major(struct gnn_sink_table *table, enum gnn_field field, struct gnn_error *err);

/* Whether row i of the table is node i. */
int gnn_rows_in_order(const struct gnn_sink_table *table, bool *in_order, struct gnn_error *err);

/* Leaves a row for each node in `rows`, filled for a node that has none. Two are an error. */
int gnn_rows_arrange(const struct gnn_importer *importer, const struct gnn_sink_table *table,
		     struct gnn_spill *rows, size_t row_bytes, uint8_t fill, struct gnn_error *err);

struct gnn_row_list {
	const struct gnn_spill *nodes;
	const struct gnn_spill *rows; /* if it is empty, they are zero */
};

/* The row follows, padded to 8 bytes. */
struct gnn_sorted_row {
	uint32_t node;
	uint32_t list;
	uint64_t index;
};

static inline size_t gnn_sorted_row_bytes(size_t row_bytes)
{
	return sizeof(struct gnn_sorted_row) + gnn_round_up(row_bytes, sizeof(uint64_t));
}

/* Sorts by node, and then as they came, leaving out the rows of dropped nodes. */
int gnn_rows_sort(const struct gnn_importer *importer, const struct gnn_row_list *lists,
		  size_t list_count, size_t row_bytes, struct gnn_spill *sorted,
		  struct gnn_error *err);

#endif
