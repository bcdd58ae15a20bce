/* Numbers whole ids that lie close together, by a table with an entry for every value. */
#include "lib/bulk/ids/methods.h"

#include <stdatomic.h>

#include "lib/bulk/loop.h"
#include "lib/memory.h"
#include "lib/types.h"

#define MENTIONED (GNN_NO_NODE - 1)

struct table {
	int64_t base;
	uint64_t span;
	uint32_t *nodes;
	const struct gnn_keys *keys;
	_Atomic uint64_t unseen; /* at 0 there is no need to look further */
};

static int list_row(void *context, uint64_t row, const struct gnn_key *id, struct gnn_error *err)
{
	struct table *table = context;
	int64_t value = table->base;

	(void)err;
	gnn_key_is_whole(id, &value);
	if (table->nodes[value - table->base] == GNN_NO_NODE) {
		table->nodes[value - table->base] = (uint32_t)row;
		table->unseen--;
	}
	return 0;
}

static int mention_run(void *context, uint64_t run, void *buffer, struct gnn_error *err)
{
	struct table *table = context;
	_Atomic uint32_t *nodes = (_Atomic uint32_t *)table->nodes;
	uint32_t count = table->keys->runs[run].count;
	const uint32_t *distances;
	uint64_t found = 0;

	if (table->unseen == 0)
		return 0;
	distances = gnn_keys_distances(table->keys, run, table->base, buffer, err);
	if (!distances)
		return -1;
	for (uint32_t i = 0; i < count; i++)
		if (atomic_load_explicit(&nodes[distances[i]], memory_order_relaxed) == GNN_NO_NODE)
			found += atomic_exchange(&nodes[distances[i]], MENTIONED) == GNN_NO_NODE;
	table->unseen -= found;
	return 0;
}

static int mark_column(struct table *table, const struct gnn_id_column *column,
		       struct gnn_error *err)
{
	struct gnn_bulk_loop loop = { mention_run, table, column->keys->run_count,
				      GNN_DISTANCE_BYTES };

	table->keys = column->keys;
	if (column->use == GNN_IDS_LIST)
		return gnn_keys_each(column->keys, list_row, table, err);
	return column->use == GNN_IDS_MENTION ? gnn_bulk_run(column->nodes->env, loop, err) : 0;
}

static int number_mentioned(struct table *table, struct gnn_roll *roll, struct gnn_error *err)
{
	for (uint64_t distance = 0; distance < table->span; distance++) {
		struct gnn_key id = { GNN_KEY_WHOLE, table->base + (int64_t)distance };

		if (table->nodes[distance] != MENTIONED)
			continue;
		table->nodes[distance] = (uint32_t)roll->numbering->count;
		if (gnn_roll_add(roll, &id, err) < 0)
			return -1;
	}
	return 0;
}

static bool changes_nothing(const struct table *table)
{
	for (uint64_t distance = 0; distance < table->span; distance++)
		if (table->nodes[distance] != distance)
			return false;
	return true;
}

static int number(struct table *table, struct gnn_roll *roll, struct gnn_error *err)
{
	const struct gnn_id_column *columns = roll->numbering->columns;
	const uint32_t *nodes;

	memset(table->nodes, 0xff, table->span * sizeof(*table->nodes));
	for (size_t i = 0; i < roll->numbering->column_count; i++)
		if (mark_column(table, &columns[i], err) < 0)
			return -1;
	if (number_mentioned(table, roll, err) < 0)
		return -1;
	nodes = changes_nothing(table) ? NULL : table->nodes;
	for (size_t i = 0; i < roll->numbering->column_count; i++)
		if (gnn_keys_translate(columns[i].keys, table->base, nodes, columns[i].nodes, err) <
		    0)
			return -1;
	return 0;
}

int gnn_number_by_table(struct gnn_roll *roll, int64_t base, uint64_t span, struct gnn_error *err)
{
	struct table table = { base, span, gnn_alloc(span, sizeof(uint32_t), err), NULL, span };
	int status = table.nodes ? number(&table, roll, err) : -1;

	gnn_free(table.nodes);
	return status;
}
