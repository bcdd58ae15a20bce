/*
 * METIS graphs: a header, then a line for each vertex that lists its neighbours, from 1. The
 * format has no signature, so a file is recognised by parsing its start and finding each edge
 * there listed from both ends.
 */
#include "formats/arrays/readers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/arrays/pour.h"
#include "formats/matrices/lines.h"
#include "lib/random.h"

#define MAX_VERTEX_WEIGHTS 1024

enum {
	SOURCES,
	TARGETS,
	WEIGHTS,
	BUFFER_COUNT
};

struct metis {
	bool has_header;
	uint64_t vertex_count;
	uint64_t edge_count;
	uint64_t vertex_values; /* sizes and weights, before the neighbours */
	bool weighted;

	uint64_t vertex; /* the lines read, and so the latest vertex */
	uint64_t entries;
	uint64_t loops;

	/* Each edge among the first `horizon` vertices adds a hash that its mirror takes away. */
	uint64_t horizon;
	uint64_t hashed;
	uint64_t imbalance;

	struct gnn_column_buffer *buffers; /* NULL while bidding */
};

static int parse_header(struct metis *metis, struct gnn_cell line, struct gnn_error *err)
{
	uint64_t flags = 0, weights = 0;

	if (gnn_take_whole(&line, "a vertex count", 0, GNN_MAX_NODES, &metis->vertex_count, err) <
		    0 ||
	    gnn_take_whole(&line, "an edge count", 0, INT64_MAX, &metis->edge_count, err) < 0)
		return -1;
	if (gnn_first_mark(line) && gnn_take_whole(&line, "a format", 0, 111, &flags, err) < 0)
		return -1;
	if (flags % 10 > 1 || flags / 10 % 10 > 1)
		return gnn_fail(err, "the format is %" PRIu64 ", but its digits must be 0 or 1",
				flags);
	if (gnn_first_mark(line) &&
	    gnn_take_whole(&line, "a count of weights", 0, MAX_VERTEX_WEIGHTS, &weights, err) < 0)
		return -1;
	metis->has_header = true;
	metis->weighted = flags % 10;
	metis->vertex_values = flags / 100 + (flags / 10 % 10 ? GNN_MAX(weights, 1) : 0);
	return gnn_take_end(&line, err);
}

static void count_entry(struct metis *metis, uint64_t neighbour)
{
	uint64_t low = GNN_MIN(metis->vertex, neighbour), high = GNN_MAX(metis->vertex, neighbour);
	uint64_t hash = gnn_mix64(low << 32 | high);

	metis->entries++;
	metis->loops += low == high;
	if (low == high || high > metis->horizon)
		return;
	metis->hashed++;
	metis->imbalance += neighbour == high ? hash : -hash;
}

static int parse_neighbour(struct metis *metis, struct gnn_cell *rest, struct gnn_error *err)
{
	struct gnn_column_buffer *buffers = metis->buffers;
	uint64_t neighbour;
	double weight = 1;

	if (gnn_take_whole(rest, "a vertex", 1, metis->vertex_count, &neighbour, err) < 0 ||
	    (metis->weighted && gnn_take_number(rest, "a weight", &weight, err) < 0))
		return -1;
	if (!isfinite(weight))
		return gnn_fail(err, "an edge's weight must be finite");
	count_entry(metis, neighbour);
	if (!buffers)
		return 0;
	if (gnn_buffer_add_integer(&buffers[SOURCES], (int64_t)metis->vertex - 1, err) < 0 ||
	    gnn_buffer_add_integer(&buffers[TARGETS], (int64_t)neighbour - 1, err) < 0)
		return -1;
	return metis->weighted ? gnn_buffer_add_double(&buffers[WEIGHTS], weight, err) : 0;
}

/* A blank line is a vertex without neighbours. */
static int parse_line(struct metis *metis, struct gnn_cell line, struct gnn_error *err)
{
	char mark = gnn_first_mark(line);
	double ignored;

	if (mark == '%' || (!mark && metis->vertex == metis->vertex_count))
		return 0;
	if (!metis->has_header)
		return parse_header(metis, line, err);
	if (metis->vertex++ == metis->vertex_count)
		return gnn_fail(err, "more than the %" PRIu64 " vertices that the header declares",
				metis->vertex_count);
	for (uint64_t i = 0; i < metis->vertex_values; i++)
		if (gnn_take_number(&line, "a vertex's weight", &ignored, err) < 0)
			return -1;
	while (gnn_first_mark(line))
		if (parse_neighbour(metis, &line, err) < 0)
			return -1;
	return 0;
}

/* Writers differ on whether a loop is half an edge. The blank lines at the end may be missing. */
static int check_totals(const struct metis *metis, struct gnn_error *err)
{
	uint64_t expected = 2 * metis->edge_count;

	if (!metis->has_header)
		return gnn_fail(err, "the METIS header is missing");
	if (metis->entries != expected && metis->entries + metis->loops != expected)
		return gnn_fail(
			err,
			"%sthe METIS header declares %" PRIu64 " edges, each to be listed from "
			"both ends, but %" PRIu64 " neighbours are listed",
			metis->vertex < metis->vertex_count ? "the file is truncated: " : "",
			metis->edge_count, metis->entries);
	if (metis->imbalance != 0)
		return gnn_fail(err, "some edge is listed from only one end, which METIS forbids");
	return 0;
}

static bool parse_head(struct metis *metis, struct gnn_cell text, bool whole, uint64_t horizon)
{
	struct gnn_error ignored;
	struct gnn_cell line;

	*metis = (struct metis){ .horizon = horizon };
	while (gnn_take_line(&text, &line))
		if (parse_line(metis, line, &ignored) < 0)
			return false;
	if (!whole)
		return metis->has_header && metis->imbalance == 0;
	if (text.bytes > 0 && parse_line(metis, text, &ignored) < 0)
		return false;
	return check_totals(metis, &ignored) == 0;
}

/* An edge list has as many words on each line, its first perhaps aside. */
static bool is_ragged(struct gnn_cell text)
{
	struct gnn_cell line, word;
	uint32_t usual = 0, filled = 0;

	while (gnn_take_line(&text, &line)) {
		uint32_t words = 0;

		if (!gnn_is_digit(gnn_first_mark(line)))
			continue;
		while (gnn_take_word(&line, &word))
			words++;
		if (++filled > 2 && words != usual)
			return true;
		usual = words;
	}
	return false;
}

static bool has_metis_name(const char *name)
{
	const char *slash = strrchr(name, '/'), *base = slash ? slash : name;

	return strstr(base, ".graph") || strstr(base, ".mgraph") || strstr(base, ".metis");
}

static int bid_metis(const struct gnn_head *head)
{
	char buffer[GNN_HEAD_TEXT_BYTES];
	struct gnn_cell text = gnn_lines_head(head->source, buffer);
	bool whole = head->bytes < GNN_BID_BYTES, named = has_metis_name(head->name);
	struct metis metis;
	bool valid = parse_head(&metis, text, whole, whole ? UINT64_MAX : 0), likely;

	if (head->input != GNN_INPUT_GRAPH || !metis.has_header)
		return GNN_BID_NONE;
	if (valid && !whole)
		valid = parse_head(&metis, text, false, metis.vertex);
	if (valid)
		likely = metis.hashed > 0 || (whole ? named : is_ragged(text));
	else
		likely = named && is_ragged(text);
	return likely ? GNN_BID_LIKELY + 1 : GNN_BID_NONE;
}

static int read_lines(struct metis *metis, struct gnn_lines *lines, struct gnn_error *err)
{
	int found;

	while ((found = gnn_lines_next(lines, err)) > 0)
		if (parse_line(metis, lines->line, err) < 0)
			return gnn_lines_fail(lines, err);
	if (found == 0 && check_totals(metis, err) < 0)
		return gnn_fail_at(err, "%s", gnn_source_name(lines->stream.source));
	return found;
}

static int pour_graph(struct metis *metis, struct gnn_sink_table *table, struct gnn_source *source,
		      struct gnn_error *err)
{
	struct gnn_column_buffer buffers[BUFFER_COUNT] = {
		{ table, GNN_FIELD_SOURCES },
		{ table, GNN_FIELD_TARGETS },
		{ table, GNN_FIELD_WEIGHTS },
	};
	struct gnn_lines lines;
	int status;

	metis->buffers = buffers;
	gnn_lines_start(&lines, source);
	status = read_lines(metis, &lines, err);
	gnn_lines_free(&lines);
	metis->buffers = NULL;
	return gnn_buffers_finish(buffers, BUFFER_COUNT, status, err);
}

static int read_metis(const struct gnn_reading *reading, struct gnn_source *source,
		      enum gnn_input input, struct gnn_error *err)
{
	const char *name = gnn_source_name(source);
	struct metis metis = { .horizon = UINT64_MAX };
	struct gnn_sink_table *table;

	if (input != GNN_INPUT_GRAPH)
		return gnn_fail(err, "%s: a METIS file holds only edges", name);
	gnn_note(reading->env, "%s: a METIS graph (see --format)", name);
	table = gnn_pour_new_table(reading, GNN_TABLE_EDGES, name, err);
	if (!table || pour_graph(&metis, table, source, err) < 0)
		return -1;
	if (metis.vertex_values > 0)
		gnn_note(reading->env, "%s: the vertices' sizes and weights are not used", name);
	return gnn_sink_declare_nodes(reading->sink, name, metis.vertex_count, 1, err);
}

const struct gnn_reader gnn_metis_reader = { "metis", bid_metis, read_metis };
