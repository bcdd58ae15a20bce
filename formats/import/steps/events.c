/* Makes a log's events from the tables of edges: in input order, and with every repeat. */
#include "formats/import/steps/importer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "lib/memory.h"

#define BLOCK_EVENTS 4096

enum part {
	USERS,
	ITEMS,
	RATINGS,
	TIMES,
	PART_COUNT,
};

static const struct {
	enum gnn_field field;
	enum gnn_array array;
	enum gnn_type type;
} parts[PART_COUNT] = {
	[USERS] = { GNN_FIELD_SOURCES, GNN_EVENT_USERS, GNN_U32 },
	[ITEMS] = { GNN_FIELD_TARGETS, GNN_EVENT_ITEMS, GNN_U32 },
	[RATINGS] = { GNN_FIELD_WEIGHTS, GNN_EVENT_RATINGS, GNN_F32 },
	[TIMES] = { GNN_FIELD_TIMES, GNN_EVENT_TIMES, GNN_F64 },
};

struct block {
	uint32_t users[BLOCK_EVENTS];
	uint32_t items[BLOCK_EVENTS];
	float ratings[BLOCK_EVENTS];
	double times[BLOCK_EVENTS];
};

struct log {
	struct gnn_importer *importer;
	const struct gnn_sink_table *first; /* all have the parts that it has */
	struct block *block;
	uint64_t read;
	uint64_t dangling;
	uint64_t light;
	uint64_t stored;
};

static bool has_part(const struct gnn_sink_table *table, enum part part)
{
	return gnn_table_has(table, parts[part].field);
}

static void *column_of(struct block *block, enum part part)
{
	void *columns[PART_COUNT] = { block->users, block->items, block->ratings, block->times };

	return columns[part];
}

static bool is_log(const struct gnn_sink_table *table)
{
	return table->info.kind == GNN_TABLE_EDGES && table->rows;
}

static int check_table(const struct gnn_sink_table *table, struct gnn_error *err)
{
	bool of_graph = table->info.kind != GNN_TABLE_EDGES && table->input == GNN_INPUT_GRAPH;

	if (of_graph || table->info.symmetric || gnn_table_has(table, GNN_FIELD_LABELS) ||
	    gnn_table_has(table, GNN_FIELD_ATTRIBUTES) || table->info.kind == GNN_TABLE_SPLIT)
		return gnn_fail(err,
				"%s describes a graph of one kind of node; leave out --bipartite, "
				"or give a log with a user and an item on each line",
				table->info.name);
	return 0;
}

int gnn_importer_check_log(struct gnn_importer *importer, struct gnn_error *err)
{
	bool found = false;

	if (importer->sink->declared_by)
		return gnn_fail(err,
				"%s numbers one set of nodes; leave out --bipartite, or give a log "
				"with a user and an item on each line",
				importer->sink->declared_by);
	GNN_EACH_TABLE(table, importer->sink) {
		if (check_table(table, err) < 0)
			return -1;
		found |= is_log(table);
	}
	if (!found)
		return gnn_fail(err, "%s holds no events", importer->options->inputs.words[0]);
	importer->contents.schema.interactions = true;
	return 0;
}

static int check_parts(const struct log *log, const struct gnn_sink_table *table,
		       struct gnn_error *err)
{
	const struct gnn_sink_column *ratings = &table->columns[GNN_FIELD_WEIGHTS];

	for (enum part part = RATINGS; part < PART_COUNT; part++)
		if (has_part(table, part) != has_part(log->first, part))
			return gnn_fail(err,
					"%s and %s differ in their %s; the parts of a log need the "
					"same columns",
					log->first->info.name, table->info.name,
					part == RATINGS ? "ratings" : "times");
	if (ratings->not_finite)
		return gnn_fail(err, "%s: the rating is missing, infinite or too large for 32 bits",
				gnn_table_place(table, ratings->first_not_finite).text);
	if (log->importer->options->has_min_weight && !ratings->count)
		return gnn_fail(err, "--min-weight: %s has no ratings; see --weight-column",
				table->info.name);
	return 0;
}

static int read_block(const struct log *log, const struct gnn_sink_table *table, uint64_t first,
		      size_t count, struct gnn_error *err)
{
	for (enum part part = 0; part < PART_COUNT; part++) {
		size_t size = gnn_type_size(parts[part].type);

		if (has_part(table, part) &&
		    gnn_spill_read(&table->columns[parts[part].field].values, first * size,
				   column_of(log->block, part), count * size, err) < 0)
			return -1;
	}
	for (size_t i = 0; has_part(table, TIMES) && i < count; i++)
		if (!isfinite(log->block->times[i]))
			return gnn_fail(
				err,
				"%s: the event has no time; give it one, or go by the order "
				"of the lines with --time-column none",
				gnn_table_place(table, first + i).text);
	return 0;
}

/* Moves the events that stay to the front, and returns their count. */
static size_t sift_block(struct log *log, size_t count)
{
	const struct gnn_import_options *options = log->importer->options;
	struct block *block = log->block;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (block->items[i] >= log->importer->contents.node_count) {
			log->dangling++;
		} else if (options->has_min_weight &&
			   block->ratings[i] < (float)options->min_weight) {
			log->light++;
		} else {
			block->users[kept] = block->users[i];
			block->items[kept] = block->items[i];
			block->ratings[kept] = block->ratings[i];
			block->times[kept++] = block->times[i];
		}
	}
	return kept;
}

static int store_block(struct log *log, size_t count, struct gnn_error *err)
{
	log->stored += count;
	if (log->stored > GNN_MAX_NODES)
		return gnn_fail(err, "the log has over %u events, which is the limit",
				GNN_MAX_NODES);
	for (enum part part = 0; count > 0 && part < PART_COUNT; part++)
		if (has_part(log->first, part) &&
		    gnn_spill_append(&log->importer->arrays[parts[part].array],
				     column_of(log->block, part),
				     count * gnn_type_size(parts[part].type), err) < 0)
			return -1;
	return 0;
}

static int take_table(struct log *log, struct gnn_sink_table *table, struct gnn_error *err)
{
	if (!log->first)
		log->first = table;
	if (check_parts(log, table, err) < 0)
		return -1;
	for (uint64_t first = 0; first < table->rows; first += BLOCK_EVENTS) {
		size_t count = GNN_MIN(table->rows - first, BLOCK_EVENTS);

		if (read_block(log, table, first, count, err) < 0 ||
		    store_block(log, sift_block(log, count), err) < 0)
			return -1;
	}
	log->read += table->rows;
	for (enum part part = 0; part < PART_COUNT; part++)
		gnn_spill_clear(&table->columns[parts[part].field].values);
	return 0;
}

static void report(const struct log *log)
{
	const struct gnn_contents *contents = &log->importer->contents;
	char dangling[64] = "";
	char light[64] = "";

	if (log->dangling)
		snprintf(dangling, sizeof(dangling), ", %" PRIu64 " dangling dropped",
			 log->dangling);
	if (log->light)
		snprintf(light, sizeof(light), ", %" PRIu64 " dropped by --min-weight", log->light);
	gnn_note(log->importer->env,
		 "%" PRIu32 " user%s, %" PRIu32 " item%s; events: %" PRIu64 " read%s%s, %" PRIu64
		 " stored",
		 contents->user_count, gnn_plural(contents->user_count), contents->node_count,
		 gnn_plural(contents->node_count), log->read, dangling, light, log->stored);
}

static int declare_events(const struct log *log, struct gnn_error *err)
{
	struct gnn_importer *importer = log->importer;

	if (log->stored == 0)
		return gnn_fail(err, "all %" PRIu64 " events were dropped; see %s", log->read,
				log->light ? "--min-weight" : "--dangling");
	importer->contents.event_count = (uint32_t)log->stored;
	for (enum part part = 0; part < PART_COUNT; part++)
		if (has_part(log->first, part))
			gnn_importer_declare(importer, parts[part].array, parts[part].type, 1,
					     log->stored);
	report(log);
	return 0;
}

static int make_empty_graph(struct gnn_importer *importer, struct gnn_error *err)
{
	struct gnn_emitter offsets = { &importer->arrays[GNN_EDGE_OFFSETS] };
	uint64_t rows = importer->contents.node_count + (uint64_t)1;

	gnn_importer_declare(importer, GNN_EDGE_OFFSETS, GNN_U64, 1, rows);
	gnn_importer_declare(importer, GNN_EDGE_SOURCES, GNN_U32, 1, 0);
	return gnn_emitter_close(&offsets, gnn_emit_fill(&offsets, 0, rows * sizeof(uint64_t), err),
				 err);
}

int gnn_importer_make_events(struct gnn_importer *importer, struct gnn_error *err)
{
	struct log log = { importer, .block = gnn_alloc(1, sizeof(struct block), err) };
	int status = log.block ? 0 : -1;

	GNN_EACH_TABLE(table, importer->sink)
		if (status == 0 && is_log(table))
			status = take_table(&log, table, err);
	gnn_free(log.block);
	if (status < 0 || declare_events(&log, err) < 0)
		return -1;
	return make_empty_graph(importer, err);
}
