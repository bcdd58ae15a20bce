/*
 * The Open Graph Benchmark's node-property sets: raw/ holds the graph, as npz files or as CSV
 * files without headers or ids, and split/NAME/ beside it holds lists of nodes.
 */
#include "formats/layouts/layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/matrices/lines.h"

#define RAW "raw/"

/* A line's first value goes to the first buffer, and the others to the last. */
struct sheet {
	struct gnn_lines lines;
	struct gnn_column_buffer buffers[2];
	size_t buffer_count;
	uint32_t width; /* 0 until the first line sets it */
	bool whole;
};

static int add_cell(struct sheet *sheet, uint32_t column, struct gnn_cell cell,
		    struct gnn_error *err)
{
	struct gnn_column_buffer *buffer = &sheet->buffers[column ? sheet->buffer_count - 1 : 0];
	double number = NAN;
	uint64_t node;

	if (sheet->whole) {
		if (gnn_take_whole(&cell, "a node", 0, GNN_MAX_NODES - 1, &node, err) < 0 ||
		    gnn_take_end(&cell, err) < 0)
			return -1;
		return gnn_buffer_add_integer(buffer, (int64_t)node, err);
	}
	if (!gnn_cell_number(cell, false, &number) && gnn_first_mark(cell) &&
	    !gnn_cell_starts_with(cell, "\"\"") &&
	    (gnn_take_number(&cell, "a number", &number, err) < 0 || gnn_take_end(&cell, err) < 0))
		return -1;
	return gnn_buffer_add_double(buffer, number, err);
}

static uint32_t count_cells(struct gnn_cell line)
{
	uint32_t count = 1;

	for (uint32_t i = 0; i < line.bytes; i++)
		count += line.text[i] == ',';
	return count;
}

static int add_line(struct sheet *sheet, struct gnn_cell line, struct gnn_error *err)
{
	const char *start = line.text, *end = start + line.bytes;

	if (!gnn_first_mark(line))
		return 0;
	if (sheet->width == 0) {
		sheet->width = count_cells(line);
		gnn_sink_set_width(sheet->buffers[0].table, sheet->buffers[0].field, sheet->width,
				   false);
	}
	for (uint32_t column = 0; column < sheet->width; column++) {
		const char *comma = memchr(start, ',', (size_t)(end - start));

		if ((comma == NULL) != (column + 1 == sheet->width))
			return gnn_fail(err, "expected %" PRIu32 " fields, found %" PRIu32,
					sheet->width, count_cells(line));
		if (add_cell(sheet, column, gnn_cell_between(start, comma ? comma : end), err) < 0)
			return -1;
		start = comma ? comma + 1 : end;
	}
	return 0;
}

static int pour_sheet(struct gnn_sink_table *table, enum gnn_field field, struct gnn_source *source,
		      struct gnn_error *err)
{
	struct sheet sheet = {
		.buffers = { { table, field }, { table, GNN_FIELD_TARGETS } },
		.buffer_count = field == GNN_FIELD_SOURCES ? 2 : 1,
		.whole = field == GNN_FIELD_SOURCES || field == GNN_FIELD_IDS,
	};
	int status;

	if (sheet.whole || field == GNN_FIELD_TIMES)
		sheet.width = (uint32_t)sheet.buffer_count;
	gnn_lines_start(&sheet.lines, source);
	while ((status = gnn_lines_next(&sheet.lines, err)) > 0) {
		if (add_line(&sheet, sheet.lines.line, err) < 0) {
			status = gnn_lines_fail(&sheet.lines, err);
			break;
		}
	}
	gnn_lines_free(&sheet.lines);
	return gnn_buffers_finish(sheet.buffers, sheet.buffer_count, status, err);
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
