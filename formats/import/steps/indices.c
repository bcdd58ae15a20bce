/* Ids that are indices: node i is the one that the files call i, or i + 1. */
#include "formats/import/steps/nodes.h"

#include <inttypes.h>

#include "lib/memory.h"

#define SPARSE_FACTOR 16
#define SPARSE_FROM 1000000

struct bounds {
	const struct gnn_sink_table *table;
	enum gnn_field field;
	int64_t base;
	uint64_t limit;
};

static bool is_within(const struct bounds *bounds, int64_t value)
{
	return value >= bounds->base && (uint64_t)(value - bounds->base) < bounds->limit;
}

static int check_key(void *context, uint64_t index, const struct gnn_key *key,
		     struct gnn_error *err)
{
	const struct bounds *bounds = context;
	const struct gnn_sink_table *table = bounds->table;
	bool of_entry =
		bounds->field >= GNN_FIELD_ENTRY_ROWS && table->info.kind == GNN_TABLE_NODES;
	char buffer[GNN_SPELLING_BYTES];
	struct gnn_bytes text;
	int64_t value;

	if (gnn_key_is_whole(key, &value) && is_within(bounds, value))
		return 0;
	text = gnn_key_spell(key, buffer);
	gnn_error_set(
		err, "'%.*s' among the %s is not an index from %" PRId64 " to %" PRId64 "%s",
		(int)GNN_MIN(text.size, 100), text.data, gnn_field_name(bounds->field),
		bounds->base, bounds->base + (int64_t)bounds->limit - 1,
		table->info.indices || bounds->field >= GNN_FIELD_ENTRY_ROWS
			? ""
			: "; if ids are names, list them in order with --nodes, or see --ids");
	if (of_entry)
		return gnn_fail_at(err, "%s: entry %" PRIu64 " (from 0)", table->info.name, index);
	return gnn_fail_at(err, "%s", gnn_table_place(table, index).text);
}

int gnn_indices_check(struct gnn_sink_table *table, enum gnn_field field, int64_t base,
		      uint64_t limit, struct gnn_error *err)
{
	struct bounds bounds = { table, field, base, limit };
	struct gnn_keys *keys = &table->columns[field].keys;
	bool whole;

	if (gnn_keys_survey(keys, &whole, err) < 0)
		return -1;
	if (whole && is_within(&bounds, keys->min) && is_within(&bounds, keys->max))
		return 0;
	return gnn_keys_each(keys, check_key, &bounds, err);
}

int gnn_indices_take(struct gnn_sink_table *table, enum gnn_field field, int64_t base,
		     uint64_t limit, struct gnn_error *err)
{
	struct gnn_sink_column *column = &table->columns[field];

	if (gnn_indices_check(table, field, base, limit, err) < 0)
		return -1;
	return gnn_keys_translate(&column->keys, base, NULL, &column->values, err);
}

static int find_listing(struct gnn_census *census, struct gnn_error *err)
{
	const struct gnn_sink *sink = census->importer->sink;
	const struct gnn_sink_table *rows = census->positional;

	if (rows && sink->declared_by && rows->rows != sink->declared_count)
		return gnn_fail(err, "%s has %" PRIu64 " rows, but %s has %" PRIu64 " nodes",
				rows->info.name, rows->rows, sink->declared_by,
				sink->declared_count);
	census->listing = rows;
	census->listed_count = rows ? rows->rows : sink->declared_count;
	return 0;
}

static unsigned choose_first_id(const struct gnn_census *census)
{
	const struct gnn_importer *importer = census->importer;
	struct gnn_keys all = { 0 };

	if (importer->sink->first_id || importer->options->ids == GNN_IDS_INDEX)
		return importer->sink->first_id;
	for (size_t i = 0; i < census->mention_count; i++) {
		const struct gnn_keys *keys = &census->mentions[i].column->keys;

		if (!census->mentions[i].table->info.indices && keys->has_range)
			gnn_keys_widen_range(&all, keys->min, keys->max);
	}
	if (all.min < 1 || (uint64_t)all.max > census->listed_count)
		return 0;
	if ((uint64_t)all.max == census->listed_count)
		return 1;
	gnn_warn(importer->env,
		 "no id is 0 or %" PRIu64
		 ", so ids might count from 1; they were read as counting from 0 "
		 "(--ids index confirms that, and --nodes can list them)",
		 census->listed_count);
	return 0;
}

/* One stray index could otherwise fill the disk with empty rows. */
static int check_size(const struct gnn_census *census, uint64_t count, struct gnn_error *err)
{
	const struct gnn_env *env = census->importer->env;
	const char *remedy =
		census->importer->sink->first_id ? "" : " (--ids name numbers only those)";
	uint64_t bytes = 2 * count * sizeof(uint64_t);
	uint64_t held = census->positional ? census->positional->rows : 0;

	for (size_t i = 0; i < census->mention_count; i++)
		held += census->mentions[i].column->count;
	if (count < SPARSE_FROM || count / SPARSE_FACTOR < held)
		return 0;
	if (bytes > gnn_memory_available() / 2)
		return gnn_fail(err,
				"the input implies %" PRIu64 " nodes but mentions at most %" PRIu64
				"; give --memory %s to keep all%s",
				count, held, gnn_size_text(2 * bytes + gnn_memory_limit()).text,
				remedy);
	gnn_warn(env, "there are %" PRIu64 " nodes but at most %" PRIu64 " are mentioned%s", count,
		 held, remedy);
	return 0;
}

static int list_ids_from_one(struct gnn_importer *importer, struct gnn_error *err)
{
	struct gnn_emitter ids = { &importer->arrays[GNN_ID_NUMBERS] };
	int status = 0;

	for (int64_t id = 1; status == 0 && id <= importer->contents.node_count; id++)
		status = gnn_emit(&ids, &id, sizeof(id), err);
	return gnn_emitter_close(&ids, status, err);
}

int gnn_indices_number(struct gnn_census *census, struct gnn_error *err)
{
	struct gnn_importer *importer = census->importer;
	uint64_t limit =
		importer->sink->declared_by ? importer->sink->declared_count : GNN_MAX_NODES;
	unsigned first_id;
	uint64_t count;

	if (find_listing(census, err) < 0 || gnn_spellings_record(census, err) < 0)
		return -1;
	first_id = choose_first_id(census);
	count = census->listed_count;
	for (size_t i = 0; i < census->mention_count; i++) {
		const struct gnn_mention *mention = &census->mentions[i];
		int64_t base = mention->table->info.indices ? 0 : first_id;

		if (gnn_indices_take(mention->table, mention->field, base, limit, err) < 0)
			return -1;
		if (mention->table->info.kind != GNN_TABLE_SPLIT || !census->listing)
			count = GNN_MAX(count, (uint64_t)(mention->column->keys.max - base) + 1);
	}
	if (check_size(census, count, err) < 0)
		return -1;
	importer->contents.node_count = (uint32_t)count;
	gnn_note(importer->env, "%sids are indices, from %u%s", gnn_census_side(census), first_id,
		 first_id > importer->sink->first_id ? " (1-based), as they run up to the row count"
						     : "");
	return first_id ? list_ids_from_one(importer, err) : 0;
}
