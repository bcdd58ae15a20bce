#include "lib/bulk/ids/methods.h"

#include "lib/memory.h"
#include "lib/types.h"

/* A table pays while it has no more entries than this for each id that was read. */
#define ENTRIES_PER_KEY 8
#define FREE_ENTRIES ((uint64_t)1 << 16)

int gnn_roll_add(struct gnn_roll *roll, const struct gnn_key *id, struct gnn_error *err)
{
	char buffer[GNN_SPELLING_BYTES];
	struct gnn_bytes text;
	int64_t value = 0;

	if (roll->numbering->count++ >= GNN_MAX_NODES)
		return gnn_fail(err, "there are more than %u nodes, which is the limit",
				GNN_MAX_NODES);
	if (roll->numbering->by_value) {
		gnn_key_is_whole(id, &value);
		return gnn_emit(&roll->numbers, &value, sizeof(value), err);
	}
	text = gnn_key_spell(id, buffer);
	if (gnn_emit(&roll->text, text.data, text.size, err) < 0)
		return -1;
	value = (int64_t)gnn_emitter_position(&roll->text);
	return gnn_emit(&roll->numbers, &value, sizeof(value), err);
}

static int add_listed(void *roll, uint64_t row, const struct gnn_key *id, struct gnn_error *err)
{
	(void)row;
	return gnn_roll_add(roll, id, err);
}

/* The entries that a table would need, or 0 if there should be none. */
static uint64_t table_span(const struct gnn_numbering *numbering, int64_t *base)
{
	struct gnn_keys all = { 0 };
	uint64_t last;

	for (size_t i = 0; i < numbering->column_count; i++) {
		const struct gnn_keys *keys = numbering->columns[i].keys;

		all.count += keys->count;
		if (keys->has_range)
			gnn_keys_widen_range(&all, keys->min, keys->max);
	}
	*base = all.min > 0 && all.min < all.max / 8 ? 0 : all.min;
	last = (uint64_t)all.max - (uint64_t)*base;
	if (!numbering->by_value || last >= GNN_MAX_NODES ||
	    last > all.count * ENTRIES_PER_KEY + FREE_ENTRIES ||
	    last * sizeof(uint32_t) > gnn_memory_available() / 2)
		return 0;
	return last + 1;
}

static int number(struct gnn_roll *roll, struct gnn_error *err)
{
	const struct gnn_numbering *numbering = roll->numbering;
	const struct gnn_id_column *first = numbering->columns;
	uint64_t span;
	int64_t base;

	if (!numbering->by_value && gnn_emit_fill(&roll->numbers, 0, sizeof(uint64_t), err) < 0)
		return -1;
	if (numbering->column_count && first->use == GNN_IDS_LIST &&
	    gnn_keys_each(first->keys, add_listed, roll, err) < 0)
		return -1;
	span = table_span(numbering, &base);
	return span ? gnn_number_by_table(roll, base, span, err) : gnn_number_by_parts(roll, err);
}

int gnn_number_ids(struct gnn_numbering *numbering, struct gnn_error *err)
{
	struct gnn_roll roll = { numbering, { numbering->numbers }, { numbering->text } };
	int status;

	numbering->count = 0;
	status = number(&roll, err);
	status = gnn_emitter_close(&roll.text, status, err);
	return gnn_emitter_close(&roll.numbers, status, err);
}
