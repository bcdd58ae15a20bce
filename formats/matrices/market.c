/*
 * Matrix Market. As a graph, the entry (i, j) is the edge i -> j; as features, labels or
 * positions, row i belongs to node i. People count both from 1.
 */
#include "formats/arrays/readers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "formats/arrays/pour.h"
#include "formats/matrices/lines.h"
#include "lib/memory.h"

enum symmetry {
	GENERAL,
	SYMMETRIC,
	SKEW
};
enum {
	ROWS,
	COLUMNS,
	VALUES,
	IDS,
	BUFFER_COUNT
};

struct market {
	struct gnn_lines lines;
	const char *name;
	bool dense;
	bool pattern;
	enum symmetry symmetry;
	uint64_t shape[2];
	uint64_t entry_count;
	unsigned first_id;
	uint64_t id_count; /* in comments */
	char *id;

	const struct gnn_reading *reading;
	bool is_graph;
	bool values_only;  /* the sink takes the dense columns as they come */
	uint64_t place[2]; /* of the next value of a dense matrix */
	struct gnn_column_buffer buffers[BUFFER_COUNT];
};

static bool has_values(struct gnn_cell line)
{
	char mark = gnn_first_mark(line);

	return mark && !gnn_is_comment_mark(mark);
}

/* Some collections spell it with a single %. */
static bool has_banner(struct gnn_cell line)
{
	static const char banner[] = "%MatrixMarket";
	const size_t bytes = sizeof(banner) - 1;

	for (size_t i = 0; i + bytes <= line.bytes; i++)
		if (strncasecmp(line.text + i, banner, bytes) == 0)
			return true;
	return false;
}

/* Taken for an edge list, a matrix would gain an edge from its sizes, so any banner counts. */
static int bid_market(const struct gnn_head *head)
{
	char buffer[GNN_HEAD_TEXT_BYTES];
	struct gnn_cell text = gnn_lines_head(head->source, buffer), line;

	while (gnn_take_line(&text, &line)) {
		if (has_banner(line))
			return GNN_BID_CERTAIN;
		if (has_values(line))
			return GNN_BID_NONE;
	}
	return has_banner(text) ? GNN_BID_CERTAIN : GNN_BID_NONE;
}

static int take_choice(struct gnn_cell *rest, const char *choices, struct gnn_error *err)
{
	struct gnn_cell word;
	int rank = gnn_take_word(rest, &word) ? gnn_cell_rank(word, choices) : -1;

	if (rank >= 0)
		return rank;
	return gnn_fail(err, "the banner has '%s' where one of these belongs: %s",
			gnn_cell_shown(word).text, choices);
}

static int parse_banner(struct market *market, struct gnn_error *err)
{
	static const enum symmetry symmetries[] = { GENERAL, SYMMETRIC, SKEW, SYMMETRIC };
	struct gnn_cell *rest = &market->lines.line;
	int layout, field, symmetry;

	if (take_choice(rest, "%%matrixmarket %matrixmarket", err) < 0 ||
	    take_choice(rest, "matrix", err) < 0 ||
	    (layout = take_choice(rest, "coordinate array", err)) < 0 ||
	    (field = take_choice(rest, "pattern complex real double integer unsigned-integer",
				 err)) < 0 ||
	    (symmetry = take_choice(rest, "general symmetric skew-symmetric hermitian", err)) < 0)
		return -1;
	if (field == 1)
		return gnn_fail(err, "the matrix is complex; save its real part or its magnitudes");
	market->dense = layout == 1;
	market->pattern = field == 0;
	market->symmetry = symmetries[symmetry];
	if (market->dense && market->pattern)
		return gnn_fail(err, "a matrix in array form cannot be a pattern");
	return 0;
}

static int parse_sizes(struct market *market, struct gnn_error *err)
{
	struct gnn_cell *rest = &market->lines.line;
	uint64_t *shape = market->shape;

	if (gnn_take_whole(rest, "a row count", 0, GNN_MAX_NODES, &shape[ROWS], err) < 0 ||
	    gnn_take_whole(rest, "a column count", 0, GNN_MAX_NODES, &shape[COLUMNS], err) < 0)
		return -1;
	if (market->symmetry != GENERAL && shape[ROWS] != shape[COLUMNS])
		return gnn_fail(err, "a symmetric matrix must be square");
	market->entry_count = shape[ROWS] * shape[COLUMNS];
	if (market->symmetry != GENERAL)
		market->entry_count = (market->entry_count - shape[ROWS]) / 2 +
				      (market->symmetry == SKEW ? 0 : shape[ROWS]);
	market->place[ROWS] = market->symmetry == SKEW;
	if (!market->dense &&
	    gnn_take_whole(rest, "an entry count", 0, INT64_MAX, &market->entry_count, err) < 0)
		return -1;
	return gnn_take_end(rest, err);
}

static int add_id(struct market *market, struct gnn_cell id, struct gnn_error *err)
{
	const struct gnn_table_info info = { GNN_TABLE_NODES, market->name, .names_nodes = true };
	struct gnn_column_buffer *ids = &market->buffers[IDS];

	if (market->id_count++ == 0) {
		ids->field = GNN_FIELD_IDS;
		ids->table = gnn_sink_add_table(market->reading->sink, &info, err);
	}
	if (!ids->table || GNN_GROW(market->id, id.bytes + 1, err) < 0)
		return -1;
	id.escaped = true;
	return gnn_buffer_add_text(ids, market->id, gnn_cell_unescape(id, 0, market->id), err);
}

/* gnn-export writes `%ids from 0`, or for each node `%id`, its number, a tab and its id. */
static int read_comment(struct market *market, struct gnn_cell line, struct gnn_error *err)
{
	char start[32];
	int bytes = snprintf(start, sizeof(start), "%%id %" PRIu64 "\t", market->id_count + 1);

	if (line.bytes && line.text[line.bytes - 1] == '\r')
		line.bytes--;
	if (gnn_cell_equal(line, gnn_cell_of("%ids from 0")))
		market->first_id = 0;
	if (!gnn_cell_starts_with(line, start))
		return 0;
	market->first_id = 0;
	return add_id(market, gnn_cell_between(line.text + bytes, line.text + line.bytes), err);
}

static int next_filled_line(struct market *market, bool or_banner, struct gnn_error *err)
{
	struct gnn_lines *lines = &market->lines;
	int found;

	while ((found = gnn_lines_next(lines, err)) > 0) {
		if (has_values(lines->line) || (or_banner && has_banner(lines->line)))
			break;
		if (market->is_graph && read_comment(market, lines->line, err) < 0)
			return gnn_lines_fail(lines, err);
	}
	return found;
}

static int read_header(struct market *market, struct gnn_error *err)
{
	int found = next_filled_line(market, true, err);

	if (found > 0 && parse_banner(market, err) < 0)
		return gnn_lines_fail(&market->lines, err);
	if (found > 0)
		found = next_filled_line(market, false, err);
	if (found == 0)
		return gnn_fail(err, "%s: the file is truncated before the matrix's sizes",
				market->name);
	if (found > 0 && parse_sizes(market, err) < 0)
		return gnn_lines_fail(&market->lines, err);
	return found;
}

static struct gnn_sink_table *add_graph(struct market *market, const struct gnn_reading *reading,
					struct gnn_error *err)
{
	const struct gnn_table_info info = {
		.kind = GNN_TABLE_EDGES,
		.name = market->name,
		.indices = true,
		.symmetric = market->symmetry == SYMMETRIC,
	};

	if (market->id_count && market->id_count != market->shape[ROWS]) {
		gnn_error_set(err,
			      "%s: the %%id comments name %" PRIu64 " of the %" PRIu64
			      " nodes; complete or remove them",
			      market->name, market->id_count, market->shape[ROWS]);
		return NULL;
	}
	market->buffers[ROWS].field = GNN_FIELD_SOURCES;
	market->buffers[COLUMNS].field = GNN_FIELD_TARGETS;
	market->buffers[VALUES].field = GNN_FIELD_WEIGHTS;
	if (gnn_pour_declare_square(reading, market->name, market->shape, market->first_id, err) <
	    0)
		return NULL;
	return gnn_sink_add_table(reading->sink, &info, err);
}

static struct gnn_sink_table *add_nodes(struct market *market, const struct gnn_reading *reading,
					enum gnn_field field, struct gnn_error *err)
{
	uint32_t width = (uint32_t)market->shape[COLUMNS];
	struct gnn_sink_table *table;

	market->values_only = market->dense && market->symmetry == GENERAL;
	if (width == 0 || (!market->values_only && field != GNN_FIELD_FEATURES)) {
		gnn_error_set(err, "%s: need a matrix with columns%s", market->name,
			      width ? " in general array form; a sparse one can only be features"
				    : "");
		return NULL;
	}
	table = gnn_pour_new_table(reading, GNN_TABLE_NODES, market->name, err);
	if (!table)
		return NULL;
	market->buffers[ROWS].field = GNN_FIELD_ENTRY_ROWS;
	market->buffers[COLUMNS].field = GNN_FIELD_ENTRY_COLUMNS;
	market->buffers[VALUES].field = market->values_only ? field : GNN_FIELD_ENTRY_VALUES;
	if (market->values_only) {
		gnn_sink_set_width(table, field, width, width > 1);
	} else {
		gnn_sink_set_rows(table, market->shape[ROWS]);
		gnn_sink_set_width(table, GNN_FIELD_ENTRY_COLUMNS, width, false);
	}
	return table;
}

static int add_entry(struct market *market, uint64_t row, uint64_t column, double value,
		     struct gnn_error *err)
{
	struct gnn_column_buffer *buffers = market->buffers;

	if (gnn_buffer_add_integer(&buffers[ROWS], (int64_t)row, err) < 0 ||
	    gnn_buffer_add_integer(&buffers[COLUMNS], (int64_t)column, err) < 0)
		return -1;
	if (market->pattern && market->symmetry != SKEW)
		return 0;
	return gnn_buffer_add_double(&buffers[VALUES], value, err);
}

/* The sink mirrors the edges of a symmetric graph itself. */
static int add_with_mirror(struct market *market, const uint64_t place[2], double value,
			   struct gnn_error *err)
{
	if (market->values_only)
		return gnn_buffer_add_double(&market->buffers[VALUES], value, err);
	if (market->dense && value == 0)
		return 0;
	if (add_entry(market, place[ROWS], place[COLUMNS], value, err) < 0)
		return -1;
	if (market->symmetry == GENERAL || place[ROWS] == place[COLUMNS] ||
	    (market->symmetry == SYMMETRIC && market->is_graph))
		return 0;
	return add_entry(market, place[COLUMNS], place[ROWS],
			 market->symmetry == SKEW ? -value : value, err);
}

/* A dense matrix runs down its columns, from the diagonal if it is symmetric. */
static void take_next_place(struct market *market, uint64_t place[2])
{
	uint64_t *next = market->place;

	place[ROWS] = next[ROWS]++;
	place[COLUMNS] = next[COLUMNS];
	if (next[ROWS] < market->shape[ROWS])
		return;
	next[COLUMNS]++;
	next[ROWS] = market->symmetry == GENERAL ? 0 : next[COLUMNS] + (market->symmetry == SKEW);
}

static int parse_entry(const struct market *market, struct gnn_cell line, uint64_t place[2],
		       double *value, struct gnn_error *err)
{
	static const char *const axes[] = { "a row", "a column" };

	for (int axis = 0; axis < 2 && !market->dense; axis++) {
		if (gnn_take_whole(&line, axes[axis], 1, market->shape[axis], &place[axis], err) <
		    0)
			return -1;
		place[axis]--;
	}
	*value = 1;
	if (!market->pattern && gnn_take_number(&line, "a value", value, err) < 0)
		return -1;
	if (market->is_graph && !isfinite(*value))
		return gnn_fail(err, "an edge's weight must be finite");
	return gnn_take_end(&line, err);
}

static int parse_edges(void *context, struct gnn_cursor *cursor, struct gnn_parsed *batch,
		       struct gnn_error *err)
{
	const struct market *market = context;
	struct gnn_parsed_field *fields = batch->fields;
	struct gnn_cell rest = gnn_cell_between(cursor->at, cursor->end), line;
	uint64_t place[2] = { 0 };
	double value;

	while (gnn_take_line(&rest, &line)) {
		cursor->line = cursor->next_line++;
		if (!has_values(line))
			continue;
		if (parse_entry(market, line, place, &value, err) < 0 ||
		    gnn_parsed_add_u32(&fields[GNN_FIELD_SOURCES], (uint32_t)place[ROWS], err) <
			    0 ||
		    gnn_parsed_add_u32(&fields[GNN_FIELD_TARGETS], (uint32_t)place[COLUMNS], err) <
			    0 ||
		    gnn_parsed_add_records(batch, cursor->line, 1, err) < 0)
			return -1;
		if (!market->pattern &&
		    gnn_parsed_add_f64(&fields[GNN_FIELD_WEIGHTS], value, err) < 0)
			return -1;
	}
	return 0;
}

/* Where each line is one edge, only the piece that held the header is parsed in order. */
static int read_entries(struct market *market, uint64_t *count, struct gnn_error *err)
{
	struct gnn_lines *lines = &market->lines;
	bool parallel = market->is_graph && !market->dense && market->symmetry != SKEW;
	uint64_t place[2];
	double value;

	while (!parallel || lines->rest.bytes > 0) {
		int found = gnn_lines_next(lines, err);

		if (found <= 0)
			return found;
		if (!has_values(lines->line) || ++*count > market->entry_count)
			continue;
		take_next_place(market, place);
		if (parse_entry(market, lines->line, place, &value, err) < 0)
			return gnn_lines_fail(lines, err);
		if (add_with_mirror(market, place, value, err) < 0)
			return -1;
	}
	if (gnn_buffers_finish(market->buffers, BUFFER_COUNT, 0, err) < 0)
		return -1;
	return gnn_lines_pour(lines, parse_edges, market, market->buffers[ROWS].table, count, err);
}

static int check_count(const struct market *market, uint64_t count, struct gnn_error *err)
{
	if (count == market->entry_count)
		return 0;
	return gnn_fail(err,
			"%s: %sthe header declares %" PRIu64 " entries, but there are %" PRIu64,
			market->name, count < market->entry_count ? "the file is truncated: " : "",
			market->entry_count, count);
}

static int read_matrix(struct market *market, const struct gnn_reading *reading,
		       enum gnn_input input, struct gnn_error *err)
{
	static const char *const symmetries[] = { "general", "symmetric", "skew-symmetric" };
	struct gnn_sink_table *table;
	uint64_t count = 0;

	if (read_header(market, err) < 0)
		return -1;
	if (input == GNN_INPUT_GRAPH)
		table = add_graph(market, reading, err);
	else
		table = add_nodes(market, reading, gnn_field_of_input(input), err);
	if (!table)
		return -1;
	for (int i = 0; i <= VALUES; i++)
		market->buffers[i].table = table;
	gnn_note(reading->env, "%s: Matrix Market, %" PRIu64 " by %" PRIu64 ", %s%s", market->name,
		 market->shape[ROWS], market->shape[COLUMNS], symmetries[market->symmetry],
		 market->dense && market->is_graph ? "; each value but 0 is an edge" : "");
	return read_entries(market, &count, err) < 0 ? -1 : check_count(market, count, err);
}

static int read_market(const struct gnn_reading *reading, struct gnn_source *source,
		       enum gnn_input input, struct gnn_error *err)
{
	struct market market = {
		.name = gnn_source_name(source),
		.first_id = 1,
		.reading = reading,
		.is_graph = input == GNN_INPUT_GRAPH,
	};
	int status;

	gnn_lines_start(&market.lines, source);
	status = read_matrix(&market, reading, input, err);
	gnn_lines_free(&market.lines);
	gnn_free(market.id);
	return gnn_buffers_finish(market.buffers, BUFFER_COUNT, status, err);
}

const struct gnn_reader gnn_market_reader = { "mtx", bid_market, read_market };
