/* Makes the graph's CSR from the tables of edges, and accounts for every edge. */
#include "formats/import/steps/rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/bulk/csr.h"
#include "lib/memory.h"

static const struct {
	enum gnn_field field;
	enum gnn_array array;
	enum gnn_type type;
} cargoes[GNN_CARGO_COUNT] = {
	[GNN_CARGO_WEIGHT] = { GNN_FIELD_WEIGHTS, GNN_EDGE_WEIGHTS, GNN_F32 },
	[GNN_CARGO_TIME] = { GNN_FIELD_TIMES, GNN_EDGE_TIMES, GNN_F64 },
	[GNN_CARGO_ATTRIBUTES] = { GNN_FIELD_ATTRIBUTES, GNN_EDGE_ATTRIBUTES, GNN_F32 },
};

static size_t cargo_bytes(const struct gnn_sink_table *table, enum gnn_cargo cargo)
{
	if (!table || !gnn_table_has(table, cargoes[cargo].field))
		return 0;
	return gnn_field_width(table, cargoes[cargo].field) * gnn_type_size(cargoes[cargo].type);
}

static int load_cargo(struct gnn_sink_table *table, const struct gnn_sink_table *first,
		      enum gnn_cargo cargo, struct gnn_pairs *list, struct gnn_error *err)
{
	enum gnn_field field = cargoes[cargo].field;
	struct gnn_sink_column *column = &table->columns[field];

	if (cargo_bytes(table, cargo) != cargo_bytes(first, cargo))
		return gnn_fail(
			err,
			"%s and %s differ in their %s; the parts of a graph need the same columns",
			first->info.name, table->info.name, gnn_field_name(field));
	if (gnn_rows_make_major(table, field, err) < 0)
		return -1;
	if (column->not_finite)
		return gnn_fail(err,
				"%s: one of the %s is missing, infinite or too large for 32 bits",
				gnn_table_place(table, column->first_not_finite /
							       gnn_field_width(table, field))
					.text,
				gnn_field_name(field));
	list->cargo[cargo] = column->count ? &column->values : NULL;
	return 0;
}

/* Rows are destinations. */
static int list_edges(const struct gnn_importer *importer, struct gnn_pairs *lists,
		      struct gnn_csr_input *input, struct gnn_error *err)
{
	const struct gnn_import_options *options = importer->options;
	const struct gnn_sink_table *first = NULL;

	GNN_EACH_TABLE(table, importer->sink) {
		struct gnn_spill *sources = &table->columns[GNN_FIELD_SOURCES].values;
		struct gnn_spill *targets = &table->columns[GNN_FIELD_TARGETS].values;
		struct gnn_pairs *list = &lists[input->list_count];

		if (table->info.kind != GNN_TABLE_EDGES || !table->rows)
			continue;
		first = first ? first : table;
		list->rows = options->reverse ? sources : targets;
		list->columns = options->reverse ? targets : sources;
		list->mirrored = options->undirected || table->info.symmetric;
		for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
			if (load_cargo(table, first, cargo, list, err) < 0)
				return -1;
		input->list_count++;
	}
	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		input->cargo_bytes[cargo] = cargo_bytes(first, cargo);
	if (first && options->has_min_weight && !input->cargo_bytes[GNN_CARGO_WEIGHT])
		return gnn_fail(err, "--min-weight: %s has no weights; see --weight-column",
				first->info.name);
	return 0;
}

static void describe(char *text, size_t size, uint64_t count, const char *what)
{
	size_t used = strlen(text);

	if (count)
		snprintf(text + used, size - used, ", %" PRIu64 " %s", count, what);
}

static void report(const struct gnn_importer *importer, const struct gnn_csr_counts *counts)
{
	char steps[400] = "";
	char loops[80] = "";

	describe(steps, sizeof(steps), counts->outside, "dangling dropped");
	describe(steps, sizeof(steps), counts->dropped_loops, "loops dropped");
	describe(steps, sizeof(steps), counts->light, "dropped by --min-weight");
	describe(steps, sizeof(steps), counts->duplicates, "duplicates merged");
	describe(steps, sizeof(steps), counts->mirrors, "mirrors added");
	describe(loops, sizeof(loops), counts->loops, "of them self loops");
	gnn_note(importer->env,
		 "%" PRIu32 " nodes; edges: %" PRIu64 " read%s, %" PRIu64 " stored%s",
		 importer->contents.node_count, counts->given, steps, counts->stored, loops);
	if (counts->unequal_mirrors)
		gnn_warn(importer->env,
			 "%" PRIu64 " pairs of nodes had another weight in each direction; "
			 "both directions have the larger",
			 counts->unequal_mirrors / 2);
}

/* Sets a bit for each node of a window that has no in-neighbour. */
static int mark_unreached(const struct gnn_importer *importer, uint64_t first, uint64_t count,
			  uint8_t *bits, struct gnn_error *err)
{
	struct gnn_scanner offsets = { &importer->arrays[GNN_EDGE_OFFSETS],
				       first * sizeof(uint64_t) };
	uint64_t start = 0;
	int status = gnn_scan_into(&offsets, &start, sizeof(start), err);

	memset(bits, 0, gnn_divide_up(count, 8));
	for (uint64_t i = 0, end = 0; status == 0 && i < count; i++, start = end) {
		status = gnn_scan_into(&offsets, &end, sizeof(end), err);
		bits[i / 8] |= (uint8_t)((start == end) << i % 8);
	}
	gnn_scanner_close(&offsets);
	return status;
}

static int count_marked_sources(const struct gnn_importer *importer, uint64_t first, uint64_t count,
				uint8_t *bits, uint64_t *found, struct gnn_error *err)
{
	struct gnn_scanner sources = { &importer->arrays[GNN_EDGE_SOURCES] };
	int status = 0;

	for (uint64_t left = importer->contents.edge_count; status == 0 && left; left--) {
		uint32_t source = GNN_NO_NODE;

		status = gnn_scan_into(&sources, &source, sizeof(source), err);

		uint64_t i = source - first;

		if (i < count && bits[i / 8] >> i % 8 & 1) {
			bits[i / 8] ^= (uint8_t)(1 << i % 8);
			++*found;
		}
	}
	gnn_scanner_close(&sources);
	return status;
}

static int warn_of_unreached(const struct gnn_importer *importer, struct gnn_error *err)
{
	uint64_t nodes = importer->contents.node_count;
	uint64_t window = GNN_MIN(nodes, GNN_MAX(gnn_memory_available() * 4, GNN_MIB));
	uint8_t *bits = gnn_alloc(gnn_divide_up(window, 8), 1, err);
	int status = bits ? 0 : -1;
	uint64_t found = 0;

	for (uint64_t first = 0; status == 0 && first < nodes; first += window) {
		uint64_t count = GNN_MIN(window, nodes - first);

		status = mark_unreached(importer, first, count, bits, err);
		if (status == 0)
			status = count_marked_sources(importer, first, count, bits, &found, err);
	}
	gnn_free(bits);
	if (status == 0 && found * 10 > nodes)
		gnn_warn(importer->env,
			 "%" PRIu64 " of %" PRIu64 " nodes have edges but no in-neighbour, so a "
			 "model shows them nobody; if edges count both ways, give --undirected",
			 found, nodes);
	return status;
}

static int build(struct gnn_importer *importer, const struct gnn_csr_input *input,
		 struct gnn_error *err)
{
	struct gnn_csr_output output = { &importer->arrays[GNN_EDGE_OFFSETS],
					 &importer->arrays[GNN_EDGE_SOURCES] };
	const struct gnn_csr_counts *counts = &output.counts;
	uint64_t nodes = importer->contents.node_count;

	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		output.cargo[cargo] = &importer->arrays[cargoes[cargo].array];
	if (gnn_csr_build(input, &output, err) < 0)
		return -1;
	if (counts->overflows)
		return gnn_fail(err, "the weights of a repeated edge add up to more than 32 bits "
				     "hold; scale them");
	importer->contents.edge_count = counts->stored;
	gnn_importer_declare(importer, GNN_EDGE_OFFSETS, GNN_U64, 1, nodes + 1);
	gnn_importer_declare(importer, GNN_EDGE_SOURCES, GNN_U32, 1, counts->stored);
	for (int cargo = 0; cargo < GNN_CARGO_COUNT; cargo++)
		if (input->cargo_bytes[cargo])
			gnn_importer_declare(importer, cargoes[cargo].array, cargoes[cargo].type,
					     (uint32_t)(input->cargo_bytes[cargo] /
							gnn_type_size(cargoes[cargo].type)),
					     counts->stored);
	report(importer, counts);
	if (importer->options->undirected || (nodes - counts->filled_rows) * 10 <= nodes)
		return 0;
	return warn_of_unreached(importer, err);
}

int gnn_importer_make_edges(struct gnn_importer *importer, struct gnn_error *err)
{
	const struct gnn_import_options *options = importer->options;
	struct gnn_pairs *lists = gnn_alloc(importer->sink->table_count, sizeof(*lists), err);
	struct gnn_csr_input input = {
		.lists = lists,
		.row_count = importer->contents.node_count,
		.column_count = importer->contents.node_count,
		.drop_loops = options->self_loops == GNN_LOOPS_DROP,
		.drop_light = options->has_min_weight,
		.min_weight = (float)options->min_weight,
	};
	int status = lists ? list_edges(importer, lists, &input, err) : -1;

	if (status == 0)
		status = build(importer, &input, err);
	gnn_free(lists);
	return status;
}
