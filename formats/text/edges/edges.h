/* Edge lists. */
#ifndef GNN_FORMATS_TEXT_EDGES_EDGES_H
#define GNN_FORMATS_TEXT_EDGES_EDGES_H

#include "formats/import/reader.h"
#include "formats/text/columns.h"
#include "formats/text/parsed.h"

#define GNN_EARLIEST_EPOCH 3e8 /* 1979; as a weight, a float could not even hold it */

enum gnn_edge_part {
	GNN_EDGE_PART_SOURCE,
	GNN_EDGE_PART_TARGET,
	GNN_EDGE_PART_WEIGHT,
	GNN_EDGE_PART_TIME,
	GNN_EDGE_PART_COUNT,
};

struct gnn_edge_plan {
	const struct gnn_text_file *file;
	uint32_t columns[GNN_EDGE_PART_COUNT]; /* GNN_NO_COLUMN for a part that is absent */
	bool symmetric;
	bool bipartite;                  /* the sources are users, and the targets items */
	uint32_t attributes;             /* a column of networkx's dictionaries, or GNN_NO_COLUMN */
	struct gnn_column_list features; /* edge_attr0 and so on; the caller frees it */
};

int gnn_text_read_edges(const struct gnn_reading *reading, struct gnn_source *source,
			struct gnn_error *err);

/* Chooses the columns, and tells the user. */
int gnn_edge_plan_make(struct gnn_edge_plan *plan, const struct gnn_text_file *file,
		       const struct gnn_import_options *options, struct gnn_error *err);

/* The columns of a log that its header names; GNN_NO_COLUMN for the others. */
void gnn_events_find_columns(const struct gnn_text_file *file,
			     uint32_t columns[GNN_EDGE_PART_COUNT]);

/* The value after 'weight': in `{'weight': 1.0}`. */
bool gnn_edge_attribute_weight(struct gnn_cell attributes, struct gnn_cell *weight);

/* Reads lines of plain numbers from the cursor, up to the first line that is anything else. */
int gnn_edges_read_plain(const struct gnn_edge_plan *plan, struct gnn_cursor *cursor,
			 struct gnn_parsed *batch, struct gnn_error *err);

#endif
