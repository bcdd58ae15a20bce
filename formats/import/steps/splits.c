/* Gives each node its role in each split that came with the input, a window of nodes at a time. */
#include "formats/import/steps/nodes.h"

#include <inttypes.h>

#include "formats/import/steps/labels.h"
#include "formats/store/writer.h"
#include "lib/memory.h"

struct window {
	unsigned split;
	uint32_t first;
	uint32_t count;
	uint8_t *roles;
	uint64_t unlabelled;
};

static int assign_role(const struct gnn_importer *importer, const struct gnn_sink_table *table,
		       uint64_t record, uint32_t node, const struct window *window,
		       struct gnn_error *err)
{
	uint8_t *role;

	if (node >= importer->contents.node_count)
		return gnn_fail(err, "%s: the %s part holds an id that is no node of the graph",
				gnn_table_place(table, record).text,
				gnn_role_names[table->info.role]);
	if (node - window->first >= window->count)
		return 0;
	role = &window->roles[node - window->first];
	if (*role != GNN_NO_ROLE && *role != table->info.role)
		return gnn_fail(err, "%s: node '%s' is in both the %s and the %s part of a split",
				gnn_table_place(table, record).text,
				gnn_nodes_show(importer, node).text, gnn_role_names[*role],
				gnn_role_names[table->info.role]);
	*role = (uint8_t)table->info.role;
	return 0;
}

static int assign_table(const struct gnn_importer *importer, const struct gnn_sink_table *table,
			const struct window *window, struct gnn_error *err)
{
	struct gnn_scanner nodes = { &table->columns[GNN_FIELD_IDS].values };
	int status = 0;

	for (uint64_t record = 0; status == 0 && record < table->rows; record++) {
		uint32_t node;

		status = gnn_scan_into(&nodes, &node, sizeof(node), err);
		if (status == 0)
			status = assign_role(importer, table, record, node, window, err);
	}
	gnn_scanner_close(&nodes);
	return status;
}

static int drop_unlabelled(const struct gnn_importer *importer, struct window *window,
			   struct gnn_error *err)
{
	const struct gnn_shape *shape = &importer->contents.arrays[GNN_LABELS];
	size_t row_bytes = shape->width * gnn_type_size(shape->type);
	struct gnn_scanner labels = { &importer->arrays[GNN_LABELS], window->first * row_bytes };
	const void *label = &labels;

	for (uint32_t i = 0; row_bytes && i < window->count; i++) {
		label = gnn_scan(&labels, row_bytes, err);
		if (!label)
			break;
		if (window->roles[i] != GNN_NO_ROLE && gnn_label_is_absent(label, row_bytes)) {
			window->roles[i] = GNN_NO_ROLE;
			window->unlabelled++;
		}
	}
	gnn_scanner_close(&labels);
	return label ? 0 : -1;
}

static int fill_window(struct gnn_importer *importer, struct window *window, struct gnn_error *err)
{
	memset(window->roles, GNN_NO_ROLE, window->count);
	GNN_EACH_TABLE(table, importer->sink)
		if (table->info.kind == GNN_TABLE_SPLIT && table->info.split == window->split &&
		    assign_table(importer, table, window, err) < 0)
			return -1;
	if (drop_unlabelled(importer, window, err) < 0)
		return -1;
	return gnn_spill_append(&importer->roles, window->roles, window->count, err);
}

/* The splits of --nodes come first, and those of the graph's own files after them. */
static unsigned number_splits(struct gnn_sink *sink)
{
	unsigned first = 0, count = 0;

	GNN_EACH_TABLE(table, sink)
		if (table->info.kind == GNN_TABLE_SPLIT && table->input == GNN_INPUT_NODES)
			first = GNN_MAX(first, table->info.split + 1);
	GNN_EACH_TABLE(table, sink) {
		if (table->info.kind != GNN_TABLE_SPLIT)
			continue;
		if (table->input != GNN_INPUT_NODES)
			table->info.split += first;
		count = GNN_MAX(count, table->info.split + 1);
	}
	return count;
}

int gnn_importer_make_splits(struct gnn_importer *importer, struct gnn_error *err)
{
	uint32_t nodes = importer->contents.node_count;
	uint32_t step = (uint32_t)GNN_MIN(nodes, gnn_memory_available() / 4 + 1);
	struct window window = { 0 };
	int status = 0;

	importer->split_count = number_splits(importer->sink);
	if (!importer->split_count)
		return 0;
	window.roles = gnn_alloc(step, 1, err);
	if (!window.roles)
		return -1;
	for (; status == 0 && window.split < importer->split_count; window.split++) {
		for (window.first = 0; status == 0 && window.first < nodes;
		     window.first += window.count) {
			window.count = GNN_MIN(step, nodes - window.first);
			status = fill_window(importer, &window, err);
		}
	}
	gnn_free(window.roles);
	if (status == 0 && window.unlabelled)
		gnn_warn(importer->env,
			 "left %" PRIu64 " unlabelled node%s out of the given split%s",
			 window.unlabelled, gnn_plural(window.unlabelled),
			 gnn_plural(importer->split_count));
	return status;
}
