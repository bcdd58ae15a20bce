/*
 * Numbers the ids in some columns: first the rows of a table, in order, and then all other ids,
 * ascending. The result is the same by either of its methods, which the budget chooses between.
 */
#ifndef GNN_LIB_BULK_IDS_NUMBERING_H
#define GNN_LIB_BULK_IDS_NUMBERING_H

#include "lib/bulk/ids/keys.h"
#include "lib/bulk/stream.h"

enum gnn_id_use {
	GNN_IDS_LIST,    /* the table, if any, and first; a repeated id gets its first row */
	GNN_IDS_MENTION, /* an id that is new gets a number */
	GNN_IDS_LOOK_UP, /* an id that is new gets GNN_NO_NODE */
};

struct gnn_id_column {
	enum gnn_id_use use;
	struct gnn_keys *keys;   /* surveyed, if they compare by value; their data is used up */
	struct gnn_spill *nodes; /* receives a u32 for each */
};

struct gnn_numbering {
	const struct gnn_env *env;
	const struct gnn_id_column *columns;
	size_t column_count;
	bool by_value; /* all ids are whole numbers; else they compare bytewise */

	/* The results. */
	uint64_t count;
	struct gnn_spill
		*numbers; /* each node's id as an i64, or where its text starts, and an end */
	struct gnn_spill *text;
};

int gnn_number_ids(struct gnn_numbering *numbering, struct gnn_error *err);

#endif
