/* The split that comes with a table of nodes, as a column that names each node's part. */
#include "formats/text/table/table.h"

#define NO_PART (-1)
#define UNKNOWN_PART (-2)

struct dealing {
	const struct gnn_table_plan *plan;
	struct gnn_sink *sink;
	struct gnn_sink_table *tables[GNN_ROLE_COUNT];
	struct gnn_parsed_field lists[GNN_ROLE_COUNT];
};

static int part_of(struct gnn_cell cell)
{
	static const char *const names[GNN_ROLE_COUNT] = { GNN_TRAIN_NAMES, GNN_VALID_NAMES,
							   GNN_TEST_NAMES };

	for (int role = 0; role < GNN_ROLE_COUNT; role++)
		if (gnn_name_rank(cell, names[role]) >= 0)
			return role;
	return gnn_cell_is_missing(cell) ? NO_PART : UNKNOWN_PART;
}

uint32_t gnn_table_find_parts(const struct gnn_table_plan *plan)
{
	const struct gnn_text_file *file = plan->file;
	const struct gnn_words *types = &plan->options->column_types;
	uint32_t column = gnn_column_named(file, "split");

	if (plan->input != GNN_INPUT_NODES || plan->id == GNN_NO_COLUMN ||
	    column == GNN_NO_COLUMN || plan->taken[column])
		return GNN_NO_COLUMN;
	for (size_t i = 0; i < types->count; i++)
		if (gnn_name_is_typed(gnn_cell_of(file->names[column]), types->words[i]))
			return GNN_NO_COLUMN;
	for (uint32_t row = 0; row < file->sample_count; row++)
		if (part_of(gnn_text_sample(file, row, column)) == UNKNOWN_PART)
			return GNN_NO_COLUMN;
	return column;
}

/* A table is added with its first id, so an empty column makes no split. */
static int hand_over(struct dealing *dealing, enum gnn_role role, struct gnn_error *err)
{
	struct gnn_table_info info = { GNN_TABLE_SPLIT, dealing->plan->file->name, .role = role };
	struct gnn_parsed_field *list = &dealing->lists[role];
	struct gnn_block block = { .fields[GNN_FIELD_IDS] = gnn_parsed_values(list) };

	if (list->count == 0)
		return 0;
	list->bytes = list->count = 0;
	if (!dealing->tables[role])
		dealing->tables[role] = gnn_sink_add_table(dealing->sink, &info, err);
	return dealing->tables[role] ? gnn_sink_append(dealing->tables[role], &block, 1, err) : -1;
}

static int deal(void *context, struct gnn_cursor *cursor, struct gnn_error *err)
{
	struct dealing *dealing = context;
	const struct gnn_table_plan *plan = dealing->plan;
	int status;

	while ((status = gnn_text_next_row(plan->file, cursor, err)) > 0) {
		struct gnn_cell id = cursor->cells[plan->id], name = cursor->cells[plan->parts];
		int part = part_of(name);

		if (part == UNKNOWN_PART)
			return gnn_fail(err,
					"'%s' is no part of a split; write train, valid, test or "
					"none, or give --column-type split=skip",
					gnn_cell_shown(name).text);
		if (part != NO_PART && gnn_parsed_add_text(&dealing->lists[part], id, err) < 0)
			return -1;
	}
	for (int role = 0; status == 0 && role < GNN_ROLE_COUNT; role++)
		status = hand_over(dealing, role, err);
	return status;
}

int gnn_table_read_parts(const struct gnn_reading *reading, const struct gnn_table_plan *plan,
			 struct gnn_error *err)
{
	struct dealing dealing = { plan, reading->sink };
	int status = gnn_text_rewind(plan->file, err);

	if (status == 0)
		status = gnn_text_visit(plan->file, deal, &dealing, err);
	for (int role = 0; role < GNN_ROLE_COUNT; role++)
		gnn_parsed_field_free(&dealing.lists[role]);
	return status;
}
