/* The two ways of numbering ids, and the list of numbered ids that both add to. */
#ifndef GNN_LIB_BULK_IDS_METHODS_H
#define GNN_LIB_BULK_IDS_METHODS_H

#include "lib/bulk/ids/numbering.h"

struct gnn_roll {
	struct gnn_numbering *numbering;
	struct gnn_emitter numbers;
	struct gnn_emitter text;
};

/* Gives the id the next number, which is the numbering's count before the call. */
int gnn_roll_add(struct gnn_roll *roll, const struct gnn_key *id, struct gnn_error *err);

/* For whole numbers from `base`, by a table of `span` entries. */
int gnn_number_by_table(struct gnn_roll *roll, int64_t base, uint64_t span, struct gnn_error *err);

/* For any ids, however many. */
int gnn_number_by_parts(struct gnn_roll *roll, struct gnn_error *err);

#endif
