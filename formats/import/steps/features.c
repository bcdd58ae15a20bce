/*
 * Makes the features. Entries stay sparse if that is smaller; rows become sparse only if that is
 * far smaller, since dense products are much the faster for each value.
 */
#include "formats/import/steps/features.h"

#include <inttypes.h>

#include "formats/import/steps/nodes.h"
#include "lib/bulk/csr.h"
#include "lib/memory.h"

#define SPARSE_GAIN 4
#define MOST_FEATURES INT32_MAX

static enum gnn_type stored_type(const struct gnn_importer *importer)
{
	static const enum gnn_type types[] = {
		[GNN_FEATURES_F32] = GNN_F32,
		[GNN_FEATURES_F16] = GNN_F16,
		[GNN_FEATURES_BF16] = GNN_BF16,
		[GNN_FEATURES_INT8] = GNN_I8,
	};

	return types[importer->options->feature_type];
}

/* The dense size over the sparse one. */
static double sparse_gain(const struct gnn_importer *importer, uint64_t rows, uint64_t nonzeros)
{
	double size = (double)gnn_type_size(stored_type(importer));
	double sparse =
		(double)nonzeros * (size + sizeof(uint32_t)) + (double)rows * sizeof(uint64_t);

	return (double)rows * importer->contents.schema.feature_width * size / sparse;
}

/* The table's columns, or for a bare array those of --like. */
static int adopt_schema(struct gnn_importer *importer, struct gnn_sink_table *table, uint32_t width,
			struct gnn_error *err)
{
	const struct gnn_schema *like = importer->options->like;
	const struct gnn_schema *from = like && !table->schema.column_count ? like : &table->schema;
	struct gnn_schema columns = { width, from->column_count, from->columns };
	struct gnn_schema *schema = &importer->contents.schema;
	struct gnn_schema copy;

	if (like && like->feature_width != width)
		return gnn_fail(err, "%s has %u features, but --like has %u", table->info.name,
				width, like->feature_width);
	if (gnn_schema_copy(&copy, &columns, err) < 0)
		return -1;
	schema->feature_width = width;
	schema->column_count = copy.column_count;
	schema->columns = copy.columns;
	return 0;
}

static int finish(struct gnn_importer *importer, bool sparse, struct gnn_error *err)
{
	uint32_t width = importer->contents.schema.feature_width;
	uint64_t nodes = importer->contents.node_count;
	struct gnn_feature_values features = { &importer->arrays[GNN_FEATURES], NULL, nodes * width,
					       width };
	enum gnn_type type = stored_type(importer);

	if (sparse) {
		features.values = &importer->arrays[GNN_SPARSE_VALUES];
		features.columns = &importer->arrays[GNN_SPARSE_COLUMNS];
		features.count = features.values->bytes / sizeof(float);
		gnn_importer_declare(importer, GNN_SPARSE_OFFSETS, GNN_U64, 1, nodes + 1);
		gnn_importer_declare(importer, GNN_SPARSE_COLUMNS, GNN_U32, 1, features.count);
		gnn_importer_declare(importer, GNN_SPARSE_VALUES, type, 1, features.count);
	} else {
		gnn_importer_declare(importer, GNN_FEATURES, type, width, nodes);
	}
	gnn_note(importer->env, "%u feature%s, stored %s as %s", width, gnn_plural(width),
		 sparse ? "sparse" : "dense", gnn_type_name(type));
	return gnn_features_narrow(importer, &features, type, err);
}

static int compress_row(const float *row, uint32_t width, struct gnn_emitter *offsets,
			struct gnn_emitter *columns, struct gnn_emitter *values,
			struct gnn_error *err)
{
	uint64_t end;

	for (uint32_t column = 0; column < width; column++)
		if (row[column] != 0 && (gnn_emit(columns, &column, sizeof(column), err) < 0 ||
					 gnn_emit(values, &row[column], sizeof(*row), err) < 0))
			return -1;
	end = gnn_emitter_position(columns) / sizeof(uint32_t);
	return gnn_emit(offsets, &end, sizeof(end), err);
}

static int make_sparse(struct gnn_importer *importer, struct gnn_error *err)
{
	uint32_t width = importer->contents.schema.feature_width;
	struct gnn_scanner rows = { &importer->arrays[GNN_FEATURES] };
	struct gnn_emitter offsets = { &importer->arrays[GNN_SPARSE_OFFSETS] };
	struct gnn_emitter columns = { &importer->arrays[GNN_SPARSE_COLUMNS] };
	struct gnn_emitter values = { &importer->arrays[GNN_SPARSE_VALUES] };
	int status = gnn_emit_fill(&offsets, 0, sizeof(uint64_t), err);

	for (uint32_t node = 0; status == 0 && node < importer->contents.node_count; node++) {
		const float *row = gnn_scan(&rows, width * sizeof(*row), err);

		status = row ? compress_row(row, width, &offsets, &columns, &values, err) : -1;
	}
	gnn_scanner_close(&rows);
	gnn_spill_clear(&importer->arrays[GNN_FEATURES]);
	status = gnn_emitter_close(&offsets, status, err);
	status = gnn_emitter_close(&columns, status, err);
	return gnn_emitter_close(&values, status, err);
}

static int expand_row(float *row, uint64_t count, struct gnn_scanner *columns,
		      struct gnn_scanner *values, struct gnn_error *err)
{
	for (uint32_t column; count; count--)
		if (gnn_scan_into(columns, &column, sizeof(column), err) < 0 ||
		    gnn_scan_into(values, &row[column], sizeof(*row), err) < 0)
			return -1;
	return 0;
}

static int make_dense(struct gnn_importer *importer, struct gnn_error *err)
{
	size_t row_bytes = importer->contents.schema.feature_width * sizeof(float);
	struct gnn_scanner ends = { &importer->arrays[GNN_SPARSE_OFFSETS], sizeof(uint64_t) };
	struct gnn_scanner columns = { &importer->arrays[GNN_SPARSE_COLUMNS] };
	struct gnn_scanner values = { &importer->arrays[GNN_SPARSE_VALUES] };
	struct gnn_emitter rows = { &importer->arrays[GNN_FEATURES] };
	uint64_t start = 0;
	uint64_t end = 0;
	int status = 0;

	for (uint32_t left = importer->contents.node_count; status == 0 && left;
	     left--, start = end) {
		float *row = gnn_emit_room(&rows, row_bytes, err);

		status = row ? gnn_scan_into(&ends, &end, sizeof(end), err) : -1;
		if (status == 0)
			status = expand_row(memset(row, 0, row_bytes), end - start, &columns,
					    &values, err);
	}
	gnn_scanner_close(&ends);
	gnn_scanner_close(&columns);
	gnn_scanner_close(&values);
	for (int array = GNN_SPARSE_OFFSETS; array <= GNN_SPARSE_VALUES; array++)
		gnn_spill_clear(&importer->arrays[array]);
	return gnn_emitter_close(&rows, status, err);
}

static int from_rows(struct gnn_importer *importer, struct gnn_sink_table *table,
		     struct gnn_error *err)
{
	struct gnn_sink_column *column = &table->columns[GNN_FIELD_FEATURES];
	uint32_t width = gnn_field_width(table, GNN_FIELD_FEATURES);
	struct gnn_feature_values features = { &column->values, NULL, column->count, width };
	struct gnn_spill *rows = &importer->arrays[GNN_FEATURES];
	bool sparse;

	if (adopt_schema(importer, table, width, err) < 0 ||
	    gnn_rows_make_major(table, GNN_FIELD_FEATURES, err) < 0 ||
	    (column->not_finite && gnn_features_fill(importer, table, &features, err) < 0))
		return -1;
	sparse = sparse_gain(importer, table->rows, column->nonzeros) > SPARSE_GAIN;
	gnn_spill_move(rows, &column->values);
	if (gnn_rows_arrange(importer, table, rows, width * sizeof(float), 0, err) < 0 ||
	    (sparse && make_sparse(importer, err) < 0))
		return -1;
	return finish(importer, sparse, err);
}

static int repeat_node(uint32_t node, struct gnn_scanner *lengths, struct gnn_emitter *out,
		       uint64_t *left, struct gnn_error *err)
{
	uint32_t length;

	if (gnn_scan_into(lengths, &length, sizeof(length), err) < 0)
		return -1;
	for (; length && *left; length--, --*left)
		if (gnn_emit(out, &node, sizeof(node), err) < 0)
			return -1;
	return 0;
}

static int nodes_from_lengths(struct gnn_sink_table *table, struct gnn_error *err)
{
	struct gnn_sink_column *columns = table->columns;
	struct gnn_scanner lengths = { &columns[GNN_FIELD_ROW_LENGTHS].values };
	struct gnn_scanner nodes = { &columns[GNN_FIELD_IDS].values };
	struct gnn_emitter out = { &columns[GNN_FIELD_ENTRY_ROWS].values };
	uint64_t left = columns[GNN_FIELD_ENTRY_COLUMNS].count;
	int status = gnn_indices_take(table, GNN_FIELD_ROW_LENGTHS, 0, UINT32_MAX, err);

	for (uint32_t row = 0; status == 0 && left && row < columns[GNN_FIELD_ROW_LENGTHS].count;
	     row++) {
		uint32_t node = row;

		if (nodes.spill->bytes)
			status = gnn_scan_into(&nodes, &node, sizeof(node), err);
		if (status == 0)
			status = repeat_node(node, &lengths, &out, &left, err);
	}
	if (status == 0 && left)
		status = gnn_fail(err, "%s: %" PRIu64 " entries are in no row", table->info.name,
				  left);
	gnn_scanner_close(&lengths);
	gnn_scanner_close(&nodes);
	return gnn_emitter_close(&out, status, err);
}

static int nodes_from_rows(struct gnn_sink_table *table, struct gnn_error *err)
{
	struct gnn_sink_column *rows = &table->columns[GNN_FIELD_ENTRY_ROWS];
	const struct gnn_spill *ids = &table->columns[GNN_FIELD_IDS].values;
	uint32_t *nodes = NULL;
	bool in_order;
	int status = 0;

	if (gnn_indices_check(table, GNN_FIELD_ENTRY_ROWS, 0, table->rows, err) < 0 ||
	    gnn_rows_in_order(table, &in_order, err) < 0)
		return -1;
	if (!in_order) {
		nodes = gnn_alloc(table->rows, sizeof(*nodes), err);
		status = nodes ? gnn_spill_read(ids, 0, nodes, ids->bytes, err) : -1;
	}
	if (status == 0)
		status = gnn_keys_translate(&rows->keys, 0, nodes, &rows->values, err);
	gnn_free(nodes);
	return status;
}

/* Gives each entry its node and its column. */
static int place_entries(struct gnn_importer *importer, struct gnn_sink_table *table,
			 struct gnn_error *err)
{
	const struct gnn_sink_column *columns = &table->columns[GNN_FIELD_ENTRY_COLUMNS];
	const struct gnn_schema *like = importer->options->like;
	uint32_t width = !columns->width && like ? like->feature_width : columns->width;

	if (gnn_indices_take(table, GNN_FIELD_ENTRY_COLUMNS, 0, width ? width : MOST_FEATURES,
			     err) < 0 ||
	    adopt_schema(importer, table, width ? width : (uint32_t)columns->keys.max + 1, err) < 0)
		return -1;
	if (table->info.kind == GNN_TABLE_ENTRIES) {
		gnn_spill_move(&table->columns[GNN_FIELD_ENTRY_ROWS].values,
			       &table->columns[GNN_FIELD_IDS].values);
		return 0;
	}
	return gnn_table_has(table, GNN_FIELD_ENTRY_ROWS) ? nodes_from_rows(table, err)
							  : nodes_from_lengths(table, err);
}

static int from_entries(struct gnn_importer *importer, struct gnn_sink_table *table,
			struct gnn_error *err)
{
	struct gnn_sink_column *values = &table->columns[GNN_FIELD_ENTRY_VALUES];
	struct gnn_pairs entries = { &table->columns[GNN_FIELD_ENTRY_ROWS].values,
				     &table->columns[GNN_FIELD_ENTRY_COLUMNS].values,
				     { values->count ? &values->values : NULL } };
	struct gnn_csr_input input = { &entries, 1, importer->contents.node_count,
				       .cargo_bytes = { sizeof(float) }, .drop_zeros = true };
	struct gnn_csr_output output = { &importer->arrays[GNN_SPARSE_OFFSETS],
					 &importer->arrays[GNN_SPARSE_COLUMNS],
					 { &importer->arrays[GNN_SPARSE_VALUES] } };
	struct gnn_feature_values features = { &values->values, entries.columns, values->count };

	if (place_entries(importer, table, err) < 0)
		return -1;
	features.width = input.column_count = importer->contents.schema.feature_width;
	if ((values->not_finite && gnn_features_fill(importer, table, &features, err) < 0) ||
	    gnn_csr_build(&input, &output, err) < 0)
		return -1;
	if (output.counts.overflows)
		return gnn_fail(err, "%s: repeated entries add up to more than 32 bits hold",
				table->info.name);
	if (output.counts.duplicates)
		gnn_note(importer->env, "%s: added up %" PRIu64 " repeated entries",
			 table->info.name, output.counts.duplicates);
	if (sparse_gain(importer, input.row_count, output.counts.stored) > 1)
		return finish(importer, true, err);
	return make_dense(importer, err) < 0 ? -1 : finish(importer, false, err);
}

int gnn_importer_make_features(struct gnn_importer *importer, struct gnn_error *err)
{
	const struct gnn_schema *like = importer->options->like;
	struct gnn_sink_table *table;

	if (gnn_rows_choose(importer, GNN_FIELD_FEATURES, &table, err) < 0)
		return -1;
	if (!table && like && like->feature_width)
		return gnn_fail(
			err,
			"the input has no features, but --like has %u; see --%s and --features",
			like->feature_width, like->interactions ? "items" : "nodes");
	if (!table)
		return 0;
	return gnn_table_has(table, GNN_FIELD_FEATURES) ? from_rows(importer, table, err)
							: from_entries(importer, table, err);
}
