/* Recognises a directory or an archive by the names in it, and reads the simpler layouts. */
#include "formats/arrays/readers.h"

#include <stdio.h>
#include <string.h>

#include "formats/layouts/layout.h"

#define LISTED_FILES 6

static int read_anchor(struct gnn_layout *layout, struct gnn_error *err)
{
	return gnn_layout_read_member(layout, layout->anchor, GNN_INPUT_GRAPH, err);
}

static int read_linqs(struct gnn_layout *layout, struct gnn_error *err)
{
	if (gnn_layout_read(layout, "*.content", GNN_INPUT_NODES, err) < 0)
		return -1;
	return read_anchor(layout, err);
}

static int read_reddit(struct gnn_layout *layout, struct gnn_error *err)
{
	if (read_anchor(layout, err) < 0)
		return -1;
	return gnn_layout_read(layout, "reddit_data.npz", GNN_INPUT_NODES, err);
}

/* A kind that has no function is refused, and its name is the reason. */
static const struct kind {
	const char *anchor;
	const char *name;
	int (*read)(struct gnn_layout *layout, struct gnn_error *err);
} kinds[] = {
	{ "num-node-dict.csv", "an OGB set with several types of node, which is not read" },
	{ "edge_index_dict.npz", "an OGB set with several types of node, which is not read" },
	{ "graph-00000-*.h5", "a dataset already; gnn-export turns it back into files" },
	{ "num-node-list.csv", "OGB", gnn_ogb_read_text },
	{ "raw/data.npz", "OGB", gnn_ogb_read_arrays },
	{ "adj_full.npz", "GraphSAINT", gnn_graphsaint_read },
	{ "reddit*_graph.npz", "DGL's Reddit", read_reddit },
	{ "indptr.dat", "Ginex", gnn_ginex_read },
	{ "*.cites", "LINQS", read_linqs },
};

static const struct kind *find_kind(const struct gnn_source *container, size_t *anchor)
{
	for (size_t i = 0; i < GNN_COUNT(kinds); i++) {
		*anchor = gnn_member_find(container, NULL, kinds[i].anchor, 0);
		if (*anchor != GNN_NO_MEMBER)
			return &kinds[i];
	}
	return NULL;
}

static int bid_layout(const struct gnn_head *head)
{
	size_t anchor;

	if (!gnn_source_is_container(head->source))
		return GNN_BID_NONE;
	if (head->input == GNN_INPUT_GRAPH && find_kind(head->source, &anchor))
		return GNN_BID_CERTAIN;
	return GNN_BID_LIKELY + 1;
}

/* A file may be there both plain and compressed. */
static size_t find_rival(const struct gnn_layout *layout, const char *pattern)
{
	const char *path = gnn_source_member_path(layout->container, layout->anchor);
	size_t rival = layout->anchor;

	do
		rival = gnn_member_find(layout->container, NULL, pattern, rival + 1);
	while (rival != GNN_NO_MEMBER &&
	       strncmp(gnn_source_member_path(layout->container, rival), path, strlen(path)) == 0);
	return rival;
}

static int read_kind(struct gnn_layout *layout, const struct kind *kind, struct gnn_error *err)
{
	const char *name = gnn_source_name(layout->container);
	const char *path = gnn_source_member_path(layout->container, layout->anchor);
	const char *slash = strrchr(path, '/');
	size_t rival = find_rival(layout, kind->anchor);

	if (!kind->read)
		return gnn_fail(err, "%s: this is %s", name, kind->name);
	if (rival != GNN_NO_MEMBER)
		return gnn_fail(err, "%s: holds several graphs, such as %s and %s; give just one",
				name, path, gnn_source_member_path(layout->container, rival));
	snprintf(layout->folder, sizeof(layout->folder), "%.*s",
		 slash ? (int)(slash + 1 - path) : 0, path);
	gnn_note(layout->reading.env, "%s: the layout of %s", name, kind->name);
	return kind->read(layout, err);
}

static int fail_unknown(const struct gnn_source *container, struct gnn_error *err)
{
	size_t count = gnn_source_member_count(container);
	char listing[600] = "no files";

	for (size_t i = 0, length = 0; i < GNN_MIN(count, LISTED_FILES); i++)
		length += (size_t)snprintf(listing + length, sizeof(listing) - length, "%s%.90s",
					   i ? ", " : "", gnn_source_member_path(container, i));
	return gnn_fail(err,
			"%s: not a layout that gnnmill-arrays(7) lists (it holds %s%s); name the "
			"files themselves, unpacked, with --nodes, --features or --labels",
			gnn_source_name(container), listing, count > LISTED_FILES ? ", ..." : "");
}

/* SuiteSparse's NAME/NAME.mtx has right-hand sides and coordinates beside it. */
static bool is_named_matrix(const char *path)
{
	const char *slash = strchr(path, '/');
	size_t bytes = slash ? (size_t)(slash - path) : 0;

	return slash && strncmp(path, slash + 1, bytes) == 0 &&
	       strcmp(slash + 1 + bytes, ".mtx") == 0;
}

/* The one file that is data, or that a collection's convention marks as the graph. */
static size_t find_main_file(const struct gnn_source *container, enum gnn_input input)
{
	size_t konect = gnn_member_find(container, NULL, "out.*", 0);
	size_t found = GNN_NO_MEMBER, data_count = 0;

	if (input == GNN_INPUT_GRAPH && konect != GNN_NO_MEMBER &&
	    gnn_member_find(container, NULL, "meta.*", 0) != GNN_NO_MEMBER &&
	    gnn_member_find(container, NULL, "out.*", konect + 1) == GNN_NO_MEMBER)
		return konect;
	for (size_t i = 0; i < gnn_source_member_count(container); i++) {
		const char *path = gnn_source_member_path(container, i);

		if (input == GNN_INPUT_GRAPH && is_named_matrix(path) &&
		    gnn_member_find(container, NULL, "*/*.mtx", 0) == i)
			return i;
		if (!gnn_member_is_aside(path)) {
			found = i;
			data_count++;
		}
	}
	return data_count == 1 ? found : GNN_NO_MEMBER;
}

static bool is_part(const struct gnn_source *container, size_t member)
{
	return gnn_member_find(container, NULL, "part[-_.0-9]*", member) == member;
}

static bool holds_only_parts(const struct gnn_source *container)
{
	size_t parts = 0;

	for (size_t i = 0; i < gnn_source_member_count(container); i++) {
		if (gnn_member_is_aside(gnn_source_member_path(container, i)))
			continue;
		if (!is_part(container, i))
			return false;
		parts++;
	}
	return parts > 0;
}

static int read_plain_files(struct gnn_layout *layout, enum gnn_input input, struct gnn_error *err)
{
	const struct gnn_source *container = layout->container;
	size_t member = find_main_file(container, input);

	if (member != GNN_NO_MEMBER)
		return gnn_layout_read_member(layout, member, input, err);
	if (input != GNN_INPUT_GRAPH || !holds_only_parts(container))
		return fail_unknown(container, err);
	for (size_t i = 0; i < gnn_source_member_count(container); i++)
		if (!gnn_member_is_aside(gnn_source_member_path(container, i)) &&
		    gnn_layout_read_member(layout, i, input, err) < 0)
			return -1;
	return 0;
}

static int read_layout(const struct gnn_reading *reading, struct gnn_source *source,
		       enum gnn_input input, struct gnn_error *err)
{
	struct gnn_layout layout = {
		.container = source,
		.reading = *reading,
		.options = *reading->options,
	};
	const struct kind *kind =
		input == GNN_INPUT_GRAPH ? find_kind(source, &layout.anchor) : NULL;

	if (!gnn_source_is_container(source))
		return gnn_fail(err, "%s: not a directory or an archive", gnn_source_name(source));
	layout.reading.options = &layout.options;
	layout.options.format = NULL;
	return kind ? read_kind(&layout, kind, err) : read_plain_files(&layout, input, err);
}

const struct gnn_reader gnn_layout_reader = { "layout", bid_layout, read_layout };
