/* GraphSAINT's layout, which PyG's Reddit2, Flickr and Yelp share. */
#include "formats/layouts/layout.h"

#include "formats/json/json.h"

struct roles {
	const struct gnn_layout *layout;
	const char *name;
	struct gnn_column_buffer lists[GNN_ROLE_COUNT];
	int current;
};

static int begin_role(void *context, const struct gnn_cell *key, bool is_list,
		      struct gnn_error *err)
{
	struct roles *roles = context;
	struct gnn_column_buffer *list;

	roles->current = key && is_list ? gnn_cell_rank(*key, "tr va te") : -1;
	if (roles->current < 0)
		return gnn_fail(err, "expected lists named \"tr\", \"va\" and \"te\"");
	list = &roles->lists[roles->current];
	list->field = GNN_FIELD_IDS;
	if (!list->table)
		list->table = gnn_pour_new_split(&roles->layout->reading, roles->name, 0,
						 roles->current, true, err);
	return list->table ? 0 : -1;
}

static int add_node(void *context, struct gnn_cell value, struct gnn_error *err)
{
	struct roles *roles = context;
	int64_t node;

	if (!gnn_cell_whole(value, &node))
		return gnn_fail(err, "expected a node's number, found '%s'",
				gnn_cell_shown(value).text);
	return gnn_buffer_add_integer(&roles->lists[roles->current], node, err);
}

static int read_roles(const struct gnn_layout *layout, struct gnn_error *err)
{
	static const struct gnn_json_visitor visitor = { begin_role, add_node, NULL };
	struct gnn_source *source = gnn_layout_open(layout, "role.json", err);
	struct roles roles = { .layout = layout };
	int status;

	if (!source)
		return -1;
	roles.name = gnn_source_name(source);
	status = gnn_json_read(source, &visitor, &roles, err);
	gnn_source_close(source);
	return gnn_buffers_finish(roles.lists, GNN_ROLE_COUNT, status, err);
}

int gnn_graphsaint_read(struct gnn_layout *layout, struct gnn_error *err)
{
	layout->options.ids = GNN_IDS_INDEX;
	if (gnn_layout_read_member(layout, layout->anchor, GNN_INPUT_GRAPH, err) < 0 ||
	    gnn_layout_read(layout, "feats.npy", GNN_INPUT_FEATURES, err) < 0 ||
	    gnn_layout_read(layout, "class_map.json", GNN_INPUT_LABELS, err) < 0)
		return -1;
	return gnn_layout_has(layout, "role.json") ? read_roles(layout, err) : 0;
}
