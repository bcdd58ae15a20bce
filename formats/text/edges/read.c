#include <inttypes.h>
#include <math.h>

#include "formats/text/edges/edges.h"
#include "lib/memory.h"

#define FEWEST_COUNTED_EDGES 10

static int add_weight(const struct gnn_edge_plan *plan, const struct gnn_cursor *cursor,
		      struct gnn_parsed *batch, struct gnn_error *err)
{
	uint32_t column = plan->columns[GNN_EDGE_PART_WEIGHT];
	struct gnn_cell cell = cursor->cells[column];
	float weight = 1;

	if (column == plan->attributes && gnn_cell_starts_with(cell, "{") &&
	    !gnn_edge_attribute_weight(cell, &cell))
		return gnn_parsed_add_f32(&batch->fields[GNN_FIELD_WEIGHTS], 1, err);
	if (gnn_text_number(plan->file, cell, column, &weight, err) < 0)
		return gnn_fail_adding(err, ", or give --weight-column none");
	if (!isfinite(weight))
		return gnn_fail(err,
				"%s has '%s' for a %s; write a finite number, or give "
				"--weight-column none",
				gnn_column_shown(plan->file, column).text,
				gnn_cell_shown(cell).text, plan->bipartite ? "rating" : "weight");
	return gnn_parsed_add_f32(&batch->fields[GNN_FIELD_WEIGHTS], weight, err);
}

static int add_edge(const struct gnn_edge_plan *plan, const struct gnn_cursor *cursor,
		    struct gnn_parsed *batch, struct gnn_error *err)
{
	const uint32_t *columns = plan->columns;
	uint32_t time = columns[GNN_EDGE_PART_TIME];
	struct gnn_parsed_field *fields = batch->fields;
	struct gnn_cell weight;
	double seconds;

	if (gnn_text_id(plan->file, cursor, columns[GNN_EDGE_PART_SOURCE],
			&fields[GNN_FIELD_SOURCES], err) < 0 ||
	    gnn_text_id(plan->file, cursor, columns[GNN_EDGE_PART_TARGET],
			&fields[GNN_FIELD_TARGETS], err) < 0)
		return -1;
	if (columns[GNN_EDGE_PART_WEIGHT] != GNN_NO_COLUMN) {
		if (add_weight(plan, cursor, batch, err) < 0)
			return -1;
	} else if (plan->attributes != GNN_NO_COLUMN &&
		   gnn_edge_attribute_weight(cursor->cells[plan->attributes], &weight)) {
		return gnn_fail(err,
				"this edge has a weight, and the first ones had none; give "
				"--weight-column %u, or --weight-column none",
				plan->attributes + 1);
	}
	if (time != GNN_NO_COLUMN &&
	    (gnn_text_time(plan->file, cursor->cells[time], time, &seconds, err) < 0 ||
	     gnn_parsed_add_f64(&fields[GNN_FIELD_TIMES], seconds, err) < 0))
		return -1;
	if (gnn_text_numbers(plan->file, &plan->features, cursor->cells,
			     &fields[GNN_FIELD_ATTRIBUTES], err) < 0)
		return -1;
	return gnn_parsed_add_records(batch, cursor->line, 1, err);
}

static int parse(void *context, struct gnn_cursor *cursor, struct gnn_parsed *batch,
		 struct gnn_error *err)
{
	const struct gnn_edge_plan *plan = context;

	for (;;) {
		int status;

		if (gnn_edges_read_plain(plan, cursor, batch, err) < 0)
			return -1;
		status = gnn_text_next_row(plan->file, cursor, err);
		if (status <= 0)
			return status;
		if (add_edge(plan, cursor, batch, err) < 0)
			return -1;
	}
}

static void question_first_line(const struct gnn_text_file *file)
{
	int64_t count;

	if (file->records == 0)
		gnn_warn(file->env, "%s has no edges", file->name);
	else if (!file->names && file->sample_count && file->records > FEWEST_COUNTED_EDGES &&
		 gnn_cell_whole(gnn_text_sample(file, 0, 1), &count) &&
		 (uint64_t)count == file->records - 1)
		gnn_warn(file->env,
			 "%s:%u: read this line as an edge, but %" PRId64 " is also the count of "
			 "the lines after it; if it states the sizes, give --header yes",
			 file->name, file->sample[0].line, count);
}

static int pour_edges(const struct gnn_reading *reading, struct gnn_text_file *file,
		      struct gnn_edge_plan *plan, struct gnn_error *err)
{
	struct gnn_table_info info = {
		.kind = GNN_TABLE_EDGES,
		.name = file->name,
		.choosable = { [GNN_FIELD_SOURCES] = true,
			       [GNN_FIELD_TARGETS] = true,
			       [GNN_FIELD_WEIGHTS] = true,
			       [GNN_FIELD_TIMES] = true },
	};
	struct gnn_sink_table *table;

	if (gnn_edge_plan_make(plan, file, reading->options, err) < 0)
		return -1;
	info.symmetric = plan->symmetric;
	table = gnn_sink_add_table(reading->sink, &info, err);
	if (table && plan->features.count)
		gnn_sink_set_width(table, GNN_FIELD_ATTRIBUTES, plan->features.count, false);
	if (!table || gnn_text_pour(file, parse, plan, table, err) < 0)
		return -1;
	question_first_line(file);
	return 0;
}

int gnn_text_read_edges(const struct gnn_reading *reading, struct gnn_source *source,
			struct gnn_error *err)
{
	const struct gnn_import_options *options = reading->options;
	struct gnn_text_hints hints = {
		.purpose = GNN_TEXT_EDGES,
		.delimiter = options->delimiter,
		.header = options->escaped ? GNN_HEADER_YES : options->header,
		.escaped = options->escaped,
		.interactions = options->bipartite,
		.names = { options->source_column, options->target_column, options->weight_column,
			   options->time_column },
	};
	struct gnn_edge_plan plan = { 0 };
	struct gnn_text_file file;
	int status = gnn_text_open(&file, source, &hints, reading->env, err);

	if (status == 0)
		status = pour_edges(reading, &file, &plan, err);
	gnn_free(plan.features.columns);
	gnn_text_close(&file);
	return status;
}
