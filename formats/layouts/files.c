/* Finding and reading a layout's files. */
#include "formats/layouts/layout.h"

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
