/* The parts of deciding which nodes there are. */
#ifndef GNN_FORMATS_IMPORT_STEPS_NODES_H
#define GNN_FORMATS_IMPORT_STEPS_NODES_H

#include "formats/import/steps/importer.h"

/* A column of ids. */
struct gnn_mention {
	struct gnn_sink_table *table;
	enum gnn_field field;
	struct gnn_sink_column *column;
	bool whole;
	struct gnn_spill spellings; /* u32; empty if all are plain */
};

struct gnn_census {
	struct gnn_importer *importer;
	bool of_users;                /* the sources of a log, which no table lists */
	struct gnn_mention *mentions; /* a table's are adjacent, and the roster's is first */
	size_t mention_count;
	struct gnn_sink_table *roster;     /* the table of ids that says which nodes come first */
	struct gnn_sink_table *positional; /* a table of nodes without ids */

	const struct gnn_sink_table
		*listing; /* once numbered: the table that other ids dangle from */
	uint64_t listed_count;
	bool partial; /* it need not list every node, as a table of labels need not */
};

/* What to put before "ids" in a message. */
static inline const char *gnn_census_side(const struct gnn_census *census)
{
	if (census->of_users)
		return "user ";
	return census->importer->options->bipartite ? "item " : "";
}

/* Fails, naming the first, unless every key is a whole number from `base` and below base + limit.
 */
int gnn_indices_check(struct gnn_sink_table *table, enum gnn_field field, int64_t base,
		      uint64_t limit, struct gnn_error *err);

/* Checks them so, and puts each, less the base, in the column's values. */
int gnn_indices_take(struct gnn_sink_table *table, enum gnn_field field, int64_t base,
		     uint64_t limit, struct gnn_error *err);

/* Numbers the nodes when ids are indices. */
int gnn_indices_number(struct gnn_census *census, struct gnn_error *err);

/* Before ids are numbered by value, and after: warns of mixed spellings, and keeps leading zeros.
 */
int gnn_spellings_record(struct gnn_census *census, struct gnn_error *err);
int gnn_spellings_review(struct gnn_census *census, struct gnn_error *err);

/* Applies --dangling. */
int gnn_dangling_settle(struct gnn_census *census, struct gnn_error *err);

/* A node's id for a message, shortened if need be. */
struct gnn_shown_id {
	char text[100];
};
struct gnn_shown_id gnn_nodes_show(const struct gnn_importer *importer, uint32_t node);

int gnn_nodes_refuse_repeat(const struct gnn_importer *importer, const struct gnn_sink_table *table,
			    uint32_t node, uint64_t first_row, uint64_t second_row,
			    struct gnn_error *err);

#endif
