#include "formats/text/reader.h"

#include "formats/text/edges/edges.h"
#include "formats/text/table/table.h"

/* A NUL after the first line is better reported with its place. */
static int bid(const struct gnn_head *head)
{
	if (gnn_encoding_of(head->data, head->bytes) != GNN_UTF8)
		return GNN_BID_FALLBACK;
	for (size_t i = 0; i < head->bytes && head->data[i] != '\n'; i++)
		if (head->data[i] == '\0')
			return GNN_BID_NONE;
	return GNN_BID_FALLBACK;
}

/* These would split into fields too, and make a graph of their keywords. */
static int refuse_other_languages(struct gnn_source *source, struct gnn_error *err)
{
	static const struct {
		const char *start;
		const char *name;
	} languages[] = {
		{ "<?xml", "XML" },        { "<graphml", "GraphML" },
		{ "<gexf", "GEXF" },       { "<!DOCTYPE", "HTML" },
		{ "<!doctype", "HTML" },   { "<html", "HTML" },
		{ "*Vertices", "Pajek" },  { "*vertices", "Pajek" },
		{ "*Network", "Pajek" },   { "graph [", "GML" },
		{ "graph\n[", "GML" },     { "Creator \"", "GML" },
		{ "graph {", "DOT" },      { "digraph ", "DOT" },
		{ "strict graph", "DOT" }, { "strict digraph", "DOT" },
		{ "{\"", "JSON" },         { "[{", "JSON" },
		{ "[(", "a Python list" }, { "{\n", "JSON" },
		{ "[\n", "JSON" },         { "[[", "JSON" },
		{ "PAR1\x15", "Parquet" }, { "version https://git-lfs", "a Git LFS pointer" },
	};
	size_t bytes;
	const char *text = (const char *)gnn_source_peek(source, &bytes);

	for (size_t i = 0; i < GNN_COUNT(languages); i++)
		if (gnn_cell_starts_with(gnn_cell_between(text, text + bytes), languages[i].start))
			return gnn_fail(err,
					"%s is %s, not delimited text; save the data as CSV, with "
					"a line for each edge or node",
					gnn_source_name(source), languages[i].name);
	return 0;
}

static int read_text(const struct gnn_reading *reading, struct gnn_source *source,
		     enum gnn_input input, struct gnn_error *err)
{
	if (refuse_other_languages(source, err) < 0)
		return -1;
	if (input == GNN_INPUT_GRAPH)
		return gnn_text_read_edges(reading, source, err);
	return gnn_text_read_table(reading, source, input, err);
}

const struct gnn_reader gnn_text_reader = { .name = "text", .bid = bid, .read = read_text };
