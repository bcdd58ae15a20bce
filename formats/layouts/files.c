/* Finding and reading a layout's files. */
#include "formats/layouts/layout.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool matches(const char *pattern, const char *path)
{
	static const char *const suffixes[] = { "", ".gz", ".bz2", ".xz", ".zst" };
	char suffixed[GNN_LAYOUT_PATH_BYTES];

	for (size_t i = 0; i < GNN_COUNT(suffixes); i++) {
		snprintf(suffixed, sizeof(suffixed), "%s%s", pattern, suffixes[i]);
		if (fnmatch(suffixed, path, FNM_PATHNAME) == 0)
			return true;
	}
	return false;
}

static bool matches_anywhere(const char *pattern, const char *path)
{
	while (!matches(pattern, path)) {
		path = strchr(path, '/');
		if (!path)
			return false;
		path++;
	}
	return true;
}

size_t gnn_member_find(const struct gnn_source *container, const char *folder, const char *pattern,
		       size_t start)
{
	size_t folder_bytes = folder ? strlen(folder) : 0;

	for (size_t i = start; i < gnn_source_member_count(container); i++) {
		const char *path = gnn_source_member_path(container, i);

		if (!folder && matches_anywhere(pattern, path))
			return i;
		if (folder && strncmp(path, folder, folder_bytes) == 0 &&
		    matches(pattern, path + folder_bytes))
			return i;
	}
	return GNN_NO_MEMBER;
}

bool gnn_member_is_aside(const char *path)
{
	static const char *const patterns[] = {
		"*readme*", "licen[cs]e*", "copying*", "citing*", "release*",
		"_success", "*.md",        "*.pdf",    "*.crc",
	};

	for (size_t i = 0; i < GNN_COUNT(patterns); i++)
		if (fnmatch(patterns[i], base_name(path), FNM_CASEFOLD) == 0)
			return true;
	return false;
}

bool gnn_layout_has(const struct gnn_layout *layout, const char *pattern)
{
	return gnn_member_find(layout->container, layout->folder, pattern, 0) != GNN_NO_MEMBER;
}

struct gnn_source *gnn_layout_open(const struct gnn_layout *layout, const char *pattern,
				   struct gnn_error *err)
{
	size_t member = gnn_member_find(layout->container, layout->folder, pattern, 0);

	if (member != GNN_NO_MEMBER)
		return gnn_source_open_member(layout->container, member, err);
	gnn_error_set(err, "%s: %s%s is missing", gnn_source_name(layout->container),
		      layout->folder, pattern);
	return NULL;
}

bool gnn_layout_is_replaced(const struct gnn_layout *layout, enum gnn_input input)
{
	return (input == GNN_INPUT_FEATURES && layout->options.features) ||
	       (input == GNN_INPUT_LABELS && layout->options.labels) ||
	       (input == GNN_INPUT_POSITIONS && layout->options.positions);
}

int gnn_layout_read_member(const struct gnn_layout *layout, size_t member, enum gnn_input input,
			   struct gnn_error *err)
{
	struct gnn_source *source = gnn_source_open_member(layout->container, member, err);
	int status = source ? gnn_read_source(&layout->reading, source, input, err) : -1;

	gnn_source_close(source);
	return status;
}

int gnn_layout_read(const struct gnn_layout *layout, const char *pattern, enum gnn_input input,
		    struct gnn_error *err)
{
	size_t member = gnn_member_find(layout->container, layout->folder, pattern, 0);

	if (member == GNN_NO_MEMBER || gnn_layout_is_replaced(layout, input))
		return 0;
	return gnn_layout_read_member(layout, member, input, err);
}
