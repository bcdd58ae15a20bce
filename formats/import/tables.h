/* The inside of the sink: what the readers have left for the importer. */
#ifndef GNN_FORMATS_IMPORT_TABLES_H
#define GNN_FORMATS_IMPORT_TABLES_H

#include "formats/import/reader.h"
#include "lib/bulk/ids/keys.h"
#include "lib/bulk/stream.h"

/*
 * Ids, titles, entries' places and single labels are held as keys; the importer then puts node
 * numbers in their `values`. Times are held as f64 values, and all else as f32.
 */
struct gnn_sink_column {
	uint64_t count;
	uint32_t width; /* 0 until set */
	bool column_major;
	struct gnn_keys keys;
	struct gnn_spill values;
	uint64_t nonzeros;
	uint64_t not_finite;
	uint64_t first_not_finite;
};

struct gnn_offer {
	char *column;
	struct gnn_dictionary sample;
};

/* From this record on, each is one line further. */
struct gnn_line_mark {
	uint64_t record;
	uint64_t line;
};

struct gnn_sink_table {
	struct gnn_sink *sink;
	struct gnn_sink_table *next;
	struct gnn_table_info info;
	enum gnn_input input;
	struct gnn_sink_column columns[GNN_FIELD_COUNT];
	uint64_t rows; /* as set by the reader, and then by gnn_table_settle */
	struct gnn_schema schema;
	struct gnn_spill marks;
	struct gnn_line_mark last_mark;
	struct gnn_offer *offers;
	size_t offer_count;
};

struct gnn_sink {
	const struct gnn_env *env;
	enum gnn_input input; /* what is being read now */
	struct gnn_sink_table *first;
	struct gnn_sink_table *last;
	size_t table_count;
	char *declared_by; /* NULL unless a file states the node count */
	uint64_t declared_count;
	unsigned first_id;
	struct gnn_slice *slices; /* for appending */
};

#define GNN_EACH_TABLE(table, sink)                                                                \
	for (struct gnn_sink_table * (table) = (sink)->first; (table); (table) = (table)->next)

const char *gnn_field_name(enum gnn_field field);

static inline uint32_t gnn_field_width(const struct gnn_sink_table *table, enum gnn_field field)
{
	return field != GNN_FIELD_ENTRY_COLUMNS && table->columns[field].width
		       ? table->columns[field].width
		       : 1;
}

static inline bool gnn_table_has(const struct gnn_sink_table *table, enum gnn_field field)
{
	return table->columns[field].count > 0;
}

/* Counts the rows, once all is read, and fails unless the columns agree. */
int gnn_table_settle(struct gnn_sink_table *table, struct gnn_error *err);

/* Notes the lines of a block that is about to be appended. */
int gnn_table_mark_lines(struct gnn_sink_table *table, const struct gnn_block *block,
			 struct gnn_error *err);

/* "edges.txt:812", or "x.npy: row 811". */
struct gnn_place {
	char text[400];
};
struct gnn_place gnn_table_place(const struct gnn_sink_table *table, uint64_t record);

#endif
