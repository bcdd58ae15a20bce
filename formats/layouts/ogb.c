/*
 * The Open Graph Benchmark's node-property sets: raw/ holds the graph, as npz files or as CSV
 * files without headers or ids, and split/NAME/ beside it holds lists of nodes.
 */
#include "formats/layouts/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "formats/matrices/lines.h"
#include "formats/text/parsed.h"

#define RAW "raw/"

struct sheet {
	enum gnn_field field;
	uint32_t width;
};

static int add_cell(struct gnn_parsed *batch, enum gnn_field field, struct gnn_cell cell,
		    struct gnn_error *err)
{
	double number;

	if (field == GNN_FIELD_SOURCES || field == GNN_FIELD_TARGETS || field == GNN_FIELD_IDS)
		return gnn_parsed_add_id(&batch->fields[field], cell, err);
	if (gnn_number_or_missing(cell, "a number", &number, err) < 0)
		return -1;
	return gnn_parsed_add_f64(&batch->fields[field], number, err);
}

static int parse_rows(void *context, struct gnn_cursor *cursor, struct gnn_parsed *batch,
		      struct gnn_error *err)
{
	const struct sheet *sheet = context;
	enum gnn_field later = sheet->field == GNN_FIELD_SOURCES ? GNN_FIELD_TARGETS : sheet->field;
	int found;

	while ((found = gnn_cursor_next(cursor, err)) > 0) {
		if (cursor->count != sheet->width)
			return gnn_fail(err, "expected %" PRIu32 " fields, found %" PRIu32,
					sheet->width, cursor->count);
		for (uint32_t i = 0; i < sheet->width; i++)
			if (add_cell(batch, i ? later : sheet->field, cursor->cells[i], err) < 0)
				return -1;
		if (gnn_parsed_add_records(batch, cursor->line, 1, err) < 0)
			return -1;
	}
	return found;
}

static int find_width(struct sheet *sheet, struct gnn_text_file *file, struct gnn_sink_table *table,
		      struct gnn_error *err)
{
	const struct gnn_piece *head = &file->head;

	sheet->width = sheet->field == GNN_FIELD_SOURCES ? 2 : 1;
	if (!gnn_field_may_be_wide(sheet->field))
		return 0;
	if (gnn_stream_head(&file->stream, &file->head, err) < 0)
		return gnn_text_fail_at(file, 1, err);
	for (size_t i = 0; i < head->bytes && head->text[i] != '\n'; i++)
		sheet->width += head->text[i] == ',';
	gnn_sink_set_width(table, sheet->field, sheet->width, false);
	return 0;
}

/* The dialect is known, so nothing is guessed as it is for other text. */
static int pour_sheet(struct gnn_sink_table *table, enum gnn_field field, struct gnn_source *source,
		      struct gnn_error *err)
{
	struct sheet sheet = { .field = field };
	struct gnn_text_file file = {
		.name = gnn_source_name(source),
		.env = gnn_source_env(source),
		.dialect = { .delimiter = ",", .quote = '"' },
		.body_line = 1,
	};
	int status;

	gnn_stream_start(&file.stream, source);
	status = find_width(&sheet, &file, table, err);
	if (status == 0)
		status = gnn_text_pour(&file, parse_rows, &sheet, table, err);
	gnn_text_close(&file);
	return status;
}

/* The file gets a table of its own, unless `*table` is one already. */
static int pour_file(const struct gnn_layout *layout, const char *pattern,
		     struct gnn_sink_table **table, enum gnn_field field, struct gnn_error *err)
{
	enum gnn_table_kind kind = field == GNN_FIELD_SOURCES ? GNN_TABLE_EDGES : GNN_TABLE_NODES;
	struct gnn_source *source = gnn_layout_open(layout, pattern, err);
	int status = -1;

	if (source && !*table)
		*table = gnn_pour_new_table(&layout->reading, kind, gnn_source_name(source), err);
	if (source && *table)
		status = pour_sheet(*table, field, source, err);
	gnn_source_close(source);
	return status;
}

static int pour_optional(const struct gnn_layout *layout, const char *pattern,
			 struct gnn_sink_table *table, enum gnn_field field, struct gnn_error *err)
{
	return gnn_layout_has(layout, pattern) ? pour_file(layout, pattern, &table, field, err) : 0;
}

static int parse_node_count(struct gnn_lines *lines, uint64_t *count, struct gnn_error *err)
{
	int found = gnn_lines_next(lines, err);

	if (found == 0)
		return gnn_fail(err, "%s: the file is empty",
				gnn_source_name(lines->stream.source));
	if (found > 0 &&
	    gnn_take_whole(&lines->line, "a node count", 0, GNN_MAX_NODES, count, err) < 0)
		return gnn_lines_fail(lines, err);
	while (found > 0 && !gnn_first_mark(lines->line))
		found = gnn_lines_next(lines, err);
	if (found <= 0)
		return found;
	gnn_error_set(err, "this OGB set has many graphs; only the sets of one graph are read");
	return gnn_lines_fail(lines, err);
}

static int declare_nodes(const struct gnn_layout *layout, struct gnn_error *err)
{
	struct gnn_source *source = gnn_source_open_member(layout->container, layout->anchor, err);
	struct gnn_lines lines;
	uint64_t count = 0;
	int status;

	if (!source)
		return -1;
	gnn_lines_start(&lines, source);
	status = parse_node_count(&lines, &count, err);
	if (status == 0)
		status = gnn_sink_declare_nodes(layout->reading.sink, gnn_source_name(source),
						count, 0, err);
	gnn_lines_free(&lines);
	gnn_source_close(source);
	return status;
}

static int pour_split(struct gnn_layout *layout, size_t member, unsigned split,
		      struct gnn_error *err)
{
	static const char *const patterns[] = { "train.csv", "valid.csv", "test.csv" };
	const char *path = gnn_source_member_path(layout->container, member);
	int folder_bytes = (int)(strrchr(path, '/') + 1 - path);

	snprintf(layout->folder, sizeof(layout->folder), "%.*s", folder_bytes, path);
	for (int role = 0; role < GNN_ROLE_COUNT; role++) {
		struct gnn_source *source = gnn_layout_open(layout, patterns[role], err);
		struct gnn_sink_table *table = NULL;
		int status;

		if (source)
			table = gnn_pour_new_split(&layout->reading, gnn_source_name(source), split,
						   role, true, err);
		status = table ? pour_sheet(table, GNN_FIELD_IDS, source, err) : -1;
		gnn_source_close(source);
		if (status < 0)
			return -1;
	}
	return 0;
}

/* Leaves the layout in the folder of the last split. */
static int pour_splits(struct gnn_layout *layout, struct gnn_error *err)
{
	size_t bytes = strlen(layout->folder), member = 0;
	char root[GNN_LAYOUT_PATH_BYTES];
	unsigned count = 0;

	snprintf(root, sizeof(root), "%.*s", (int)(bytes - GNN_MIN(bytes, strlen(RAW))),
		 layout->folder);
	while ((member = gnn_member_find(layout->container, root, "split/*/train.csv", member)) !=
	       GNN_NO_MEMBER)
		if (pour_split(layout, member++, count++, err) < 0)
			return -1;
	if (count == 0)
		gnn_note(layout->reading.env, "%s: found no split/NAME/train.csv beside raw/",
			 gnn_source_name(layout->container));
	return 0;
}

int gnn_ogb_read_text(struct gnn_layout *layout, struct gnn_error *err)
{
	struct gnn_sink_table *edges = NULL;

	if (declare_nodes(layout, err) < 0 ||
	    pour_file(layout, "edge.csv", &edges, GNN_FIELD_SOURCES, err) < 0 ||
	    pour_optional(layout, "edge-feat.csv", edges, GNN_FIELD_ATTRIBUTES, err) < 0 ||
	    pour_optional(layout, "edge_weight.csv", edges, GNN_FIELD_WEIGHTS, err) < 0 ||
	    pour_optional(layout, "edge_year.csv", edges, GNN_FIELD_TIMES, err) < 0 ||
	    pour_optional(layout, "node_year.csv", NULL, GNN_FIELD_TIMES, err) < 0)
		return -1;
	if (!gnn_layout_is_replaced(layout, GNN_INPUT_FEATURES) &&
	    pour_optional(layout, "node-feat.csv", NULL, GNN_FIELD_FEATURES, err) < 0)
		return -1;
	if (!gnn_layout_is_replaced(layout, GNN_INPUT_LABELS) &&
	    pour_optional(layout, "node-label.csv", NULL, GNN_FIELD_LABELS, err) < 0)
		return -1;
	return pour_splits(layout, err);
}

int gnn_ogb_read_arrays(struct gnn_layout *layout, struct gnn_error *err)
{
	if (gnn_layout_read_member(layout, layout->anchor, GNN_INPUT_GRAPH, err) < 0 ||
	    gnn_layout_read(layout, "node-label.npz", GNN_INPUT_LABELS, err) < 0)
		return -1;
	return pour_splits(layout, err);
}
