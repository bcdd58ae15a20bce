/* JSON as a table of nodes: {"id": value} or {"id": [values]}, or the same in an array. */
#include "formats/arrays/readers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/arrays/pour.h"
#include "formats/json/json.h"
#include "formats/matrices/lines.h"
#include "lib/memory.h"

#define MAX_LIST_LENGTH (1 << 24)

enum {
	IDS,
	VALUES,
	LENGTHS,
	BUFFER_COUNT
};

enum form {
	FORM_VECTORS,
	FORM_INDICES, /* each list holds the places of the ones */
	FORM_LABELS,  /* single values, which go as text */
};

struct nodes {
	enum form form;
	double *list;
	uint32_t length;
	uint32_t width; /* of the first row */
	uint64_t rows;
	struct gnn_column_buffer buffers[BUFFER_COUNT];

	/* What a preview finds. */
	bool keyed;
	bool has_lists;
	bool ragged;
	bool repeats;
	bool fractions;
};

static int add_to_list(void *context, struct gnn_cell value, struct gnn_error *err)
{
	struct nodes *nodes = context;
	double number;

	if (gnn_number_or_missing(value, "a number", &number, err) < 0)
		return -1;
	if (nodes->length == MAX_LIST_LENGTH)
		return gnn_fail(err, "a list has more than %d values", MAX_LIST_LENGTH);
	if (GNN_GROW(nodes->list, nodes->length + 1, err) < 0)
		return -1;
	nodes->list[nodes->length++] = number;
	return 0;
}

static int compare_numbers(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Sorts the list and drops repeats, provided that all of it is indices. */
static int make_set(struct nodes *nodes, struct gnn_error *err)
{
	double *list = nodes->list;
	uint32_t count = nodes->length;

	for (uint32_t i = 0; i < count; i++)
		if (!(list[i] >= 0 && list[i] < UINT32_MAX) || list[i] != floor(list[i]))
			return gnn_fail(
				err,
				"%g is not the index of a feature; if the lists hold values, "
				"say --column-type features=vector",
				list[i]);
	if (count > 1)
		qsort(list, count, sizeof(*list), compare_numbers);
	nodes->length = 0;
	for (uint32_t i = 0; i < count; i++)
		if (i == 0 || list[i] != list[i - 1])
			list[nodes->length++] = list[i];
	return 0;
}

static int preview_begin(void *context, const struct gnn_cell *key, bool is_list,
			 struct gnn_error *err)
{
	struct nodes *nodes = context;

	(void)err;
	nodes->keyed = key != NULL;
	nodes->has_lists |= is_list;
	nodes->length = 0;
	return 0;
}

static int preview_value(void *context, struct gnn_cell value, struct gnn_error *err)
{
	struct nodes *nodes = context;

	nodes->fractions |= gnn_cell_has(value, '.');
	return add_to_list(nodes, value, err);
}

static int preview_end(void *context, struct gnn_error *err)
{
	struct nodes *nodes = context;
	uint32_t length = nodes->length;

	if (nodes->rows++ == 0)
		nodes->width = length;
	nodes->ragged |= length != nodes->width;
	nodes->fractions |= make_set(nodes, err) < 0;
	nodes->repeats |= nodes->length < length;
	return 0;
}

static enum form choose_form(const struct nodes *seen, const struct gnn_import_options *options,
			     enum gnn_field field)
{
	if (field == GNN_FIELD_LABELS && !seen->has_lists)
		return FORM_LABELS;
	if (field != GNN_FIELD_FEATURES)
		return FORM_VECTORS;
	for (size_t i = options->column_types.count; i-- > 0;) {
		if (strcmp(options->column_types.words[i], "features=vector") == 0)
			return FORM_VECTORS;
		if (strcmp(options->column_types.words[i], "features=indices") == 0)
			return FORM_INDICES;
	}
	if (options->like && options->like->column_count == 1)
		return options->like->columns[0].kind == GNN_COLUMN_INDICES ? FORM_INDICES
									    : FORM_VECTORS;
	if (!seen->has_lists || (!seen->ragged && (seen->fractions || seen->repeats)))
		return FORM_VECTORS;
	return FORM_INDICES;
}

static int begin_row(void *context, const struct gnn_cell *key, bool is_list, struct gnn_error *err)
{
	struct nodes *nodes = context;

	nodes->length = 0;
	if (is_list && nodes->form == FORM_LABELS)
		return gnn_fail(err, "found a list, though the first labels are single values");
	return key ? gnn_buffer_add_text(&nodes->buffers[IDS], key->text, key->bytes, err) : 0;
}

static int add_value(void *context, struct gnn_cell value, struct gnn_error *err)
{
	struct nodes *nodes = context;

	if (nodes->form == FORM_LABELS)
		return gnn_buffer_add_text(&nodes->buffers[VALUES], value.text, value.bytes, err);
	return add_to_list(nodes, value, err);
}

static int end_indices(struct nodes *nodes, struct gnn_error *err)
{
	if (make_set(nodes, err) < 0)
		return -1;
	for (uint32_t i = 0; i < nodes->length; i++) {
		nodes->width = GNN_MAX(nodes->width, (uint32_t)nodes->list[i] + 1);
		if (gnn_buffer_add_integer(&nodes->buffers[VALUES], (int64_t)nodes->list[i], err) <
		    0)
			return -1;
	}
	return gnn_buffer_add_integer(&nodes->buffers[LENGTHS], nodes->length, err);
}

static int end_vector(struct nodes *nodes, struct gnn_error *err)
{
	struct gnn_column_buffer *values = &nodes->buffers[VALUES];

	if (nodes->rows++ == 0) {
		nodes->width = GNN_MAX(nodes->length, 1);
		gnn_sink_set_width(values->table, values->field, nodes->width, false);
	}
	if (nodes->length != nodes->width)
		return gnn_fail(err, "expected a list of %u numbers, found %u", nodes->width,
				nodes->length);
	for (uint32_t i = 0; i < nodes->length; i++)
		if (gnn_buffer_add_double(values, nodes->list[i], err) < 0)
			return -1;
	return 0;
}

static int end_row(void *context, struct gnn_error *err)
{
	struct nodes *nodes = context;

	if (nodes->form == FORM_LABELS)
		return 0;
	return nodes->form == FORM_INDICES ? end_indices(nodes, err) : end_vector(nodes, err);
}

/* Next week's file may not use the last features, so --like gives the width. */
static int describe_features(const struct nodes *nodes, const struct gnn_reading *reading,
			     const char *name, struct gnn_error *err)
{
	const struct gnn_schema *like = reading->options->like;
	struct gnn_sink_table *table = nodes->buffers[VALUES].table;
	struct gnn_schema *schema = gnn_sink_schema(table);
	bool indices = nodes->form == FORM_INDICES;
	uint32_t width =
		indices && like ? GNN_MAX(like->feature_width, nodes->width) : nodes->width;

	gnn_note(reading->env, "%s: JSON, with lists of %s (else --column-type features=%s)", name,
		 indices ? "feature indices" : "feature values", indices ? "vector" : "indices");
	if (indices)
		gnn_sink_set_width(table, GNN_FIELD_ENTRY_COLUMNS, width, false);
	if (width == 0)
		return gnn_fail(err, "%s: holds no features", name);
	schema->columns = gnn_alloc(1, sizeof(*schema->columns), err);
	if (!schema->columns)
		return -1;
	schema->feature_width = width;
	schema->column_count = 1;
	schema->columns[0].kind = indices ? GNN_COLUMN_INDICES : GNN_COLUMN_VECTOR;
	schema->columns[0].width = width;
	schema->columns[0].name = gnn_strdup("features", err);
	return schema->columns[0].name ? 0 : -1;
}

static int pour_nodes(struct nodes *nodes, const struct gnn_reading *reading,
		      struct gnn_source *source, enum gnn_field field, struct gnn_error *err)
{
	static const struct gnn_json_visitor visitor = { begin_row, add_value, end_row };
	const struct gnn_table_info info = {
		.kind = GNN_TABLE_NODES,
		.name = gnn_source_name(source),
		.indices = !nodes->keyed || reading->options->ids == GNN_IDS_INDEX,
	};
	struct gnn_sink_table *table = gnn_sink_add_table(reading->sink, &info, err);
	struct gnn_column_buffer *buffers = nodes->buffers;

	if (!table)
		return -1;
	buffers[IDS] = (struct gnn_column_buffer){ table, GNN_FIELD_IDS };
	buffers[LENGTHS] = (struct gnn_column_buffer){ table, GNN_FIELD_ROW_LENGTHS };
	buffers[VALUES] = (struct gnn_column_buffer){ table, nodes->form == FORM_INDICES
								     ? GNN_FIELD_ENTRY_COLUMNS
								     : field };
	nodes->rows = nodes->width = 0;
	if (gnn_json_read(source, &visitor, nodes, err) < 0)
		return -1;
	return field == GNN_FIELD_FEATURES ? describe_features(nodes, reading, info.name, err) : 0;
}

static int read_json(const struct gnn_reading *reading, struct gnn_source *source,
		     enum gnn_input input, struct gnn_error *err)
{
	static const struct gnn_json_visitor preview = { preview_begin, preview_value,
							 preview_end };
	enum gnn_field field = gnn_field_of_input(input);
	struct nodes nodes = { 0 };
	int status;

	if (input == GNN_INPUT_GRAPH)
		return gnn_fail(err,
				"%s: JSON gives features or labels (with --features or --labels), "
				"not edges; write those as an edge list",
				gnn_source_name(source));
	gnn_json_preview(source, &preview, &nodes);
	nodes.form = choose_form(&nodes, reading->options, field);
	status = pour_nodes(&nodes, reading, source, field, err);
	gnn_free(nodes.list);
	return gnn_buffers_finish(nodes.buffers, BUFFER_COUNT, status, err);
}

/* A list of pairs is left to the reader of edge lists. */
static int bid_json(const struct gnn_head *head)
{
	bool is_object = gnn_first_mark(gnn_lines_raw_head(head->source)) == '{';

	if (head->input == GNN_INPUT_GRAPH && !is_object)
		return GNN_BID_NONE;
	return gnn_json_detect(head->source) ? GNN_BID_CERTAIN : GNN_BID_NONE;
}

const struct gnn_reader gnn_json_reader = { "json", bid_json, read_json };
