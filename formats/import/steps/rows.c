#include "formats/import/steps/rows.h"

#include "formats/import/steps/nodes.h"
#include "lib/bulk/loop.h"
#include "lib/bulk/sort.h"
#include "lib/memory.h"

#define MOST_BAND_BYTES (16 * GNN_MIB)
#define STRIP_COLUMNS 16

struct gathering {
	const struct gnn_row_list *lists;
	uint32_t node_count;
	size_t row_bytes;
	size_t batch_rows;
};

struct transposition {
	const struct gnn_spill *columns;
	struct gnn_spill rows;
	uint64_t row_count;
	uint32_t width;
	size_t band_rows;
};

static bool provides(const struct gnn_sink_table *table, enum gnn_field field)
{
	const struct gnn_sink_column *entries = &table->columns[GNN_FIELD_ENTRY_COLUMNS];

	if (table->info.kind == GNN_TABLE_EDGES)
		return false;
	return gnn_table_has(table, field) ||
	       (field == GNN_FIELD_FEATURES && (entries->count || entries->width));
}

static int rank_of(const struct gnn_sink_table *table, enum gnn_field field)
{
	static const enum gnn_input own[GNN_FIELD_COUNT] = {
		[GNN_FIELD_FEATURES] = GNN_INPUT_FEATURES,
		[GNN_FIELD_LABELS] = GNN_INPUT_LABELS,
		[GNN_FIELD_POSITIONS] = GNN_INPUT_POSITIONS,
		[GNN_FIELD_TIMES] = GNN_INPUT_NODES,
	};

	if (table->input == own[field])
		return 3;
	return table->input == GNN_INPUT_NODES ? 2 : table->input == GNN_INPUT_GRAPH;
}

int gnn_rows_choose(const struct gnn_importer *importer, enum gnn_field field,
		    struct gnn_sink_table **chosen, struct gnn_error *err)
{
	struct gnn_sink_table *rival = NULL;

	*chosen = NULL;
	GNN_EACH_TABLE(table, importer->sink) {
		if (!provides(table, field))
			continue;
		if (!*chosen || rank_of(table, field) > rank_of(*chosen, field)) {
			*chosen = table;
			rival = NULL;
		} else if (rank_of(table, field) == rank_of(*chosen, field)) {
			rival = table;
		}
	}
	if (!rival)
		return 0;
	return gnn_fail(err, "both %s and %s give the nodes' %s; leave one out",
			(*chosen)->info.name, rival->info.name, gnn_field_name(field));
}

/* Goes a strip of columns at a time, so that it fills whole cache lines. */
static int transpose_band(void *context, uint64_t band, void *buffer, struct gnn_error *err)
{
	const struct transposition *job = context;
	uint64_t first = band * job->band_rows;
	size_t count = GNN_MIN(job->band_rows, job->row_count - first);
	float *rows = buffer;
	float *strip = rows + count * job->width;

	for (uint64_t left = 0; left < job->width; left += STRIP_COLUMNS) {
		size_t span = GNN_MIN(STRIP_COLUMNS, job->width - left);

		for (size_t column = 0; column < span; column++)
			if (gnn_spill_read(job->columns,
					   ((left + column) * job->row_count + first) *
						   sizeof(float),
					   strip + column * count, count * sizeof(float), err) < 0)
				return -1;
		for (size_t row = 0; row < count; row++)
			for (size_t column = 0; column < span; column++)
				rows[row * job->width + left + column] =
					strip[column * count + row];
	}
	return gnn_spill_write(&job->rows, first * job->width * sizeof(float), rows,
			       count * job->width * sizeof(float), err);
}

int gnn_rows_make_major(struct gnn_sink_table *table, enum gnn_field field, struct gnn_error *err)
{
	struct gnn_sink_column *column = &table->columns[field];
	const struct gnn_env *env = table->sink->env;
	struct transposition job = { &column->values, { env }, table->rows, column->width };
	size_t row_bytes = ((size_t)job.width + STRIP_COLUMNS) * sizeof(float);
	struct gnn_bulk_loop loop = { transpose_band, &job };
	int status;

	if (!column->column_major || !column->count)
		return 0;
	status = gnn_spill_extend(&job.rows, column->values.bytes, err);
	/* An odd count keeps a strip's columns out of each other's way in the cache. */
	job.band_rows = GNN_MIN(gnn_bulk_share(env) / 2, MOST_BAND_BYTES) / row_bytes | 1;
	loop.count = gnn_divide_up(job.row_count, job.band_rows);
	loop.buffer_bytes = job.band_rows * row_bytes;
	if (status == 0)
		status = gnn_bulk_run(env, loop, err);
	gnn_spill_move(&column->values, &job.rows);
	column->column_major = false;
	column->first_not_finite = column->first_not_finite % job.row_count * job.width +
				   column->first_not_finite / job.row_count;
	return status;
}

int gnn_rows_in_order(const struct gnn_sink_table *table, bool *in_order, struct gnn_error *err)
{
	const struct gnn_sink_column *ids = &table->columns[GNN_FIELD_IDS];
	struct gnn_scanner nodes = { &ids->values };
	int status = 0;

	*in_order = true;
	for (uint64_t row = 0; *in_order && row < ids->count; row++) {
		uint32_t node = GNN_NO_NODE;

		status = gnn_scan_into(&nodes, &node, sizeof(node), err);
		*in_order = node == row;
	}
	gnn_scanner_close(&nodes);
	return status;
}

static uint64_t batches_in(const struct gathering *job, const struct gnn_row_list *list)
{
	return gnn_divide_up(list->nodes->bytes / sizeof(uint32_t), job->batch_rows);
}

static int64_t gather_rows(void *context, const struct gnn_sort_batch *batch, struct gnn_error *err)
{
	const struct gathering *job = context;
	const struct gnn_row_list *list = job->lists;
	size_t size = gnn_sorted_row_bytes(job->row_bytes);
	uint64_t first = batch->index;
	uint32_t *nodes = batch->work;
	uint8_t *rows = (uint8_t *)(nodes + job->batch_rows);
	size_t kept = 0;

	for (; first >= batches_in(job, list); list++)
		first -= batches_in(job, list);
	first *= job->batch_rows;

	size_t count = GNN_MIN(job->batch_rows, list->nodes->bytes / sizeof(*nodes) - first);

	if (!list->rows->bytes)
		memset(rows, 0, count * job->row_bytes);
	else if (batch->again && gnn_spill_read(list->rows, first * job->row_bytes, rows,
						count * job->row_bytes, err) < 0)
		return -1;
	if (gnn_spill_read(list->nodes, first * sizeof(*nodes), nodes, count * sizeof(*nodes),
			   err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		struct gnn_sorted_row *record = (void *)((uint8_t *)batch->records + kept * size);

		*record = (struct gnn_sorted_row){ nodes[i], (uint32_t)(list - job->lists),
						   first + i };
		if (batch->again)
			memcpy(record + 1, rows + i * job->row_bytes, job->row_bytes);
		kept += nodes[i] < job->node_count;
	}
	return (int64_t)kept;
}

int gnn_rows_sort(const struct gnn_importer *importer, const struct gnn_row_list *lists,
		  size_t list_count, size_t row_bytes, struct gnn_spill *sorted,
		  struct gnn_error *err)
{
	size_t size = gnn_sorted_row_bytes(row_bytes);
	struct gathering job = { lists, importer->contents.node_count, row_bytes,
				 gnn_sort_batch_records(size) };
	struct gnn_sort_input input = {
		.produce = gather_rows,
		.context = &job,
		.batch_records = job.batch_rows,
		.work_bytes = job.batch_rows * size,
		.record_bytes = size,
		.key_bits = gnn_bits_below(job.node_count),
	};

	for (size_t i = 0; i < list_count; i++)
		input.batch_count += batches_in(&job, &lists[i]);
	return gnn_sort(&input, sorted, err);
}

static int spread_rows(const struct gnn_importer *importer, const struct gnn_sink_table *table,
		       struct gnn_scanner *sorted, struct gnn_emitter *out, size_t row_bytes,
		       uint8_t fill, struct gnn_error *err)
{
	size_t size = gnn_sorted_row_bytes(row_bytes);
	uint64_t previous_index = 0;
	uint64_t next = 0;

	for (uint64_t left = sorted->spill->bytes / size; left; left--) {
		const struct gnn_sorted_row *record = gnn_scan(sorted, size, err);

		if (!record)
			return -1;
		if (record->node < next)
			return gnn_nodes_refuse_repeat(importer, table, record->node,
						       previous_index, record->index, err);
		if (gnn_emit_fill(out, fill, (record->node - next) * row_bytes, err) < 0 ||
		    gnn_emit(out, record + 1, row_bytes, err) < 0)
			return -1;
		next = (uint64_t)record->node + 1;
		previous_index = record->index;
	}
	return 0;
}

int gnn_rows_arrange(const struct gnn_importer *importer, const struct gnn_sink_table *table,
		     struct gnn_spill *rows, size_t row_bytes, uint8_t fill, struct gnn_error *err)
{
	struct gnn_row_list list = { &table->columns[GNN_FIELD_IDS].values, rows };
	uint64_t bytes = (uint64_t)importer->contents.node_count * row_bytes;
	struct gnn_emitter out = { rows, rows->bytes };
	struct gnn_spill sorted = { importer->env };
	struct gnn_scanner scanner = { &sorted };
	bool in_order;
	int status = gnn_rows_in_order(table, &in_order, err);

	if (status == 0 && !in_order) {
		status = gnn_rows_sort(importer, &list, 1, row_bytes, &sorted, err);
		gnn_spill_clear(rows);
		out.offset = 0;
		if (status == 0)
			status = spread_rows(importer, table, &scanner, &out, row_bytes, fill, err);
	}
	if (status == 0 && gnn_emitter_position(&out) < bytes)
		status = gnn_emit_fill(&out, fill, bytes - gnn_emitter_position(&out), err);
	gnn_scanner_close(&scanner);
	gnn_spill_clear(&sorted);
	return gnn_emitter_close(&out, status, err);
}

static int make_place_array(struct gnn_importer *importer, enum gnn_field field,
			    enum gnn_array array, enum gnn_type type, struct gnn_error *err)
{
	struct gnn_sink_table *table;
	uint32_t width;

	if (gnn_rows_choose(importer, field, &table, err) < 0)
		return -1;
	if (!table)
		return 0;
	width = gnn_field_width(table, field);
	if (gnn_rows_make_major(table, field, err) < 0)
		return -1;
	gnn_spill_move(&importer->arrays[array], &table->columns[field].values);
	gnn_importer_declare(importer, array, type, width, importer->contents.node_count);
	return gnn_rows_arrange(importer, table, &importer->arrays[array],
				width * gnn_type_size(type), GNN_FILL_UNKNOWN, err);
}

int gnn_importer_make_places(struct gnn_importer *importer, struct gnn_error *err)
{
	if (make_place_array(importer, GNN_FIELD_POSITIONS, GNN_POSITIONS, GNN_F32, err) < 0)
		return -1;
	return make_place_array(importer, GNN_FIELD_TIMES, GNN_NODE_TIMES, GNN_F64, err);
}
