#include "tools/split/roles.h"

#include <inttypes.h>
#include <string.h>

#include "formats/store/arrays.h"
#include "formats/store/ids.h"
#include "formats/store/scan.h"

#define BLOCK_NODES 4096

struct streams {
	struct gnn_window labels;
	struct gnn_spill *roles;
};

static int read_classes(void *context, uint32_t first, uint32_t count, int32_t *classes,
			struct gnn_error *err)
{
	struct streams *streams = context;

	return gnn_window_classes(&streams->labels, first, count, classes, err);
}

static int read_times(void *context, uint32_t first, uint32_t count, double *times,
		      struct gnn_error *err)
{
	const struct streams *streams = context;

	return gnn_dataset_read(streams->labels.dataset, GNN_NODE_TIMES, first, count, times, err);
}

static int put_roles(void *context, uint32_t count, const uint8_t *roles, struct gnn_error *err)
{
	const struct streams *streams = context;

	return gnn_spill_append(streams->roles, roles, count, err);
}

static int check_method(const struct gnn_dataset *dataset, enum gnn_split_method method,
			struct gnn_error *err)
{
	const struct gnn_contents *contents = gnn_dataset_contents(dataset);
	bool by_class = method == GNN_SPLIT_STRATIFIED || method == GNN_SPLIT_PER_CLASS;

	if (by_class && contents->schema.label_type != GNN_LABELS_CLASS)
		return gnn_fail(err, "the labels of %s are not classes; use --method random",
				gnn_dataset_path(dataset));
	if (method == GNN_SPLIT_TIME && !gnn_contents_has(contents, GNN_NODE_TIMES))
		return gnn_fail(err, "%s has no node times; import it with --node-time-column",
				gnn_dataset_path(dataset));
	return 0;
}

int roles_by_method(struct gnn_spill *roles, struct gnn_dataset *dataset,
		    const struct gnn_split_request *request, struct gnn_error *err)
{
	const struct gnn_contents *contents = gnn_dataset_contents(dataset);
	const struct gnn_schema *schema = &contents->schema;
	struct streams streams = { { dataset, GNN_LABELS }, roles };
	struct gnn_split_nodes nodes = {
		.node_count = contents->node_count,
		.class_count = schema->label_type == GNN_LABELS_CLASS ? schema->label_width : 1,
		.class_names = schema->label_names,
		.context = &streams,
		.read_classes = read_classes,
		.read_times = read_times,
		.put_roles = put_roles,
	};
	int status;

	if (check_method(dataset, request->method, err) < 0)
		return -1;
	status = gnn_split_assign(&nodes, request, err);
	gnn_window_clear(&streams.labels);
	return status;
}

struct listing {
	struct gnn_spill *roles;
	uint8_t role;
	uint64_t repeats;
};

static int take_node(void *context, uint32_t node, struct gnn_error *err)
{
	struct listing *listing = context;
	uint8_t earlier;

	if (gnn_spill_read(listing->roles, node, &earlier, 1, err) < 0)
		return -1;
	if (earlier != GNN_NO_ROLE && earlier != listing->role)
		return gnn_fail(err, "this node is in --%s too; a node may be in one part only",
				gnn_role_names[earlier]);
	listing->repeats += earlier == listing->role;
	return gnn_spill_write(listing->roles, node, &listing->role, 1, err);
}

static int read_role(struct gnn_spill *roles, struct gnn_dataset *dataset, const char *path,
		     enum gnn_role role, struct gnn_error *err)
{
	struct listing listing = { roles, role };

	if (gnn_ids_read_file(dataset, path, gnn_role_names[role], take_node, &listing, err) < 0)
		return -1;
	if (listing.repeats > 0)
		gnn_warn(gnn_dataset_env(dataset), "%s: repeated ids count once: %" PRIu64, path,
			 listing.repeats);
	return 0;
}

static int clear_roles(struct gnn_spill *roles, uint32_t node_count, struct gnn_error *err)
{
	uint8_t none[BLOCK_NODES];

	memset(none, GNN_NO_ROLE, sizeof(none));
	while (roles->bytes < node_count)
		if (gnn_spill_append(roles, none, GNN_MIN(node_count - roles->bytes, BLOCK_NODES),
				     err) < 0)
			return -1;
	return 0;
}

static int drop_in_block(struct streams *streams, uint32_t first, uint64_t *dropped,
			 struct gnn_error *err)
{
	uint32_t count = (uint32_t)GNN_MIN(streams->roles->bytes - first, BLOCK_NODES);
	int32_t classes[BLOCK_NODES];
	uint8_t roles[BLOCK_NODES];

	if (read_classes(streams, first, count, classes, err) < 0 ||
	    gnn_spill_read(streams->roles, first, roles, count, err) < 0)
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		if (classes[i] < 0 && roles[i] != GNN_NO_ROLE) {
			roles[i] = GNN_NO_ROLE;
			++*dropped;
		}
	}
	return gnn_spill_write(streams->roles, first, roles, count, err);
}

static int drop_unlabelled(struct gnn_spill *roles, struct gnn_dataset *dataset,
			   struct gnn_error *err)
{
	struct streams streams = { { dataset, GNN_LABELS }, roles };
	uint64_t dropped = 0;
	int status = 0;

	for (uint64_t first = 0; first < roles->bytes && status == 0; first += BLOCK_NODES)
		status = drop_in_block(&streams, (uint32_t)first, &dropped, err);
	gnn_window_clear(&streams.labels);
	if (status == 0 && dropped > 0)
		gnn_warn(gnn_dataset_env(dataset),
			 "listed nodes that have no label are left out: %" PRIu64, dropped);
	return status;
}

int roles_from_files(struct gnn_spill *roles, struct gnn_dataset *dataset,
		     const char *const paths[GNN_ROLE_COUNT], struct gnn_error *err)
{
	if (clear_roles(roles, gnn_dataset_contents(dataset)->node_count, err) < 0)
		return -1;
	for (enum gnn_role role = 0; role < GNN_ROLE_COUNT; role++)
		if (paths[role] && read_role(roles, dataset, paths[role], role, err) < 0)
			return -1;
	return drop_unlabelled(roles, dataset, err);
}
