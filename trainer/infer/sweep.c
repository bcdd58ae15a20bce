#include "trainer/infer/sweep.h"

void gnn_sweep_extend(struct gnn_sweep *sweep)
{
	const struct gnn_network *network = sweep->network;

	sweep->end_unit = sweep->first_unit + sweep->reads_edges;
	while (sweep->end_unit < network->unit_count &&
	       !gnn_unit_reads_edges(&network->units[sweep->end_unit]))
		sweep->end_unit++;
}

const struct gnn_unit *gnn_sweep_next_unit(const struct gnn_sweep *sweep)
{
	const struct gnn_network *network = sweep->network;

	return sweep->end_unit < network->unit_count ? &network->units[sweep->end_unit] : NULL;
}

unsigned gnn_sweep_depth(const struct gnn_sweep *sweep)
{
	const struct gnn_unit *next = gnn_sweep_next_unit(sweep);

	return next ? next->hop + 1 : 0;
}

static bool narrows(const struct gnn_sweep *sweep)
{
	const struct gnn_unit *next = &sweep->network->units[sweep->end_unit];

	return sweep->message_width && sweep->end_unit &&
	       gnn_unit_own_width(next) < next->layer.in_width;
}

bool gnn_sweep_advance(struct gnn_sweep *sweep)
{
	*sweep = (struct gnn_sweep){ sweep->network, sweep->end_unit, .reads_edges = true,
				     .reads_messages = sweep->message_width > 0,
				     .reads_narrowed = narrows(sweep) };
	return sweep->first_unit < sweep->network->unit_count;
}

uint32_t gnn_sweep_full_width(const struct gnn_sweep *sweep)
{
	const struct gnn_unit *units = sweep->network->units;

	return sweep->end_unit ? units[sweep->end_unit - 1].layer.out_width : units->layer.in_width;
}

uint32_t gnn_sweep_width(const struct gnn_sweep *sweep)
{
	if (narrows(sweep))
		return gnn_unit_own_width(&sweep->network->units[sweep->end_unit]);
	return gnn_sweep_full_width(sweep);
}

static struct gnn_pass edge_pass(const struct gnn_sweep *sweep,
				 const struct gnn_propagation *propagation,
				 const struct gnn_view *view)
{
	struct gnn_pass pass = gnn_propagation_pass(propagation);

	pass.draws.nodes = view->nodes;
	pass.block = view->blocks[0];
	pass.input = gnn_propagate_input(propagation, view);
	pass.targets = gnn_input_targets(pass.input, view, 0);
	if (sweep->reads_messages) {
		pass.messages = pass.input.dense;
		pass.input = pass.targets = view->own;
	}
	if (sweep->reads_narrowed) {
		uint32_t width = sweep->network->units[sweep->first_unit].layer.in_width;

		pass.own = view->own.dense;
		pass.input = pass.targets =
			(struct gnn_input){ gnn_matrix_of(NULL, view->node_counts[0], width) };
	}
	return pass;
}

/* Returns the rows that stand for the first `count` of the pass's input; `given` may hold them. */
static struct gnn_matrix narrow_rows(const struct gnn_unit *next, struct gnn_pass *pass,
				     struct gnn_matrix given, uint32_t count)
{
	uint32_t width = gnn_unit_own_width(next);

	if (width == 0 || count == 0)
		return (struct gnn_matrix){ 0 };
	pass->input.dense.rows = count;
	pass->own = given.data ? given : gnn_temporary(pass, count, width);
	next->layer.ops->project_own(&next->layer, pass);
	return pass->own;
}

static void project_next(const struct gnn_sweep *sweep, struct gnn_pass *pass,
			 struct gnn_yield *yield)
{
	const struct gnn_unit *next = &sweep->network->units[sweep->end_unit];

	if (!yield->messages.data)
		yield->messages = gnn_temporary(pass, pass->input.dense.rows, sweep->message_width);
	pass->messages = yield->messages;
	next->layer.ops->project(&next->layer, pass);
	if (narrows(sweep))
		yield->rows = narrow_rows(next, pass, yield->rows, yield->kept);
}

void gnn_sweep_range(const struct gnn_sweep *sweep, struct gnn_workspace *workspace,
		     const struct gnn_view *view, struct gnn_yield *yield)
{
	const struct gnn_network *network = sweep->network;
	struct gnn_propagation propagation = { network, workspace };
	struct gnn_pass pass = gnn_propagation_pass(&propagation);

	gnn_workspace_reset(workspace);
	pass.draws.nodes = view->nodes;
	pass.input = pass.targets = view->own;
	for (unsigned u = sweep->first_unit; u < sweep->end_unit; u++) {
		const struct gnn_unit *unit = &network->units[u];
		struct gnn_unit_state state = { pass, { .activation = unit->activation } };

		if (gnn_unit_reads_edges(unit))
			state.pass = edge_pass(sweep, &propagation, view);
		if (u + 1 == sweep->end_unit && !narrows(sweep))
			state.out = yield->rows;
		gnn_propagate_unit(unit, &state);
		if (u + 2 == network->unit_count)
			yield->embeddings = state.out;
		pass.input = pass.targets = (struct gnn_input){ state.out };
	}
	if (!narrows(sweep))
		yield->rows = pass.input.dense;
	if (sweep->message_width)
		project_next(sweep, &pass, yield);
}

uint64_t gnn_sweep_measure(const struct gnn_sweep *sweep, const struct gnn_feed_spec *spec)
{
	const struct gnn_sample_shape *shape = &spec->largest;
	const struct gnn_table *table = spec->table;
	struct gnn_sample_shape seeds = { .node_counts = { shape->node_counts[0] } };
	struct gnn_view view = table ? gnn_dry_view(shape, table) : (struct gnn_view){ 0 };
	struct gnn_yield yield = { .kept = shape->node_counts[0] };
	struct gnn_dry_run run;

	if (spec->own_table)
		view.own = gnn_dry_view(&seeds, spec->own_table).input;
	if (table && sweep->first_unit == 0 && !spec->backend->host_memory)
		view.hot = view.input.dense;
	gnn_dry_run_start(&run);
	gnn_sweep_range(sweep, &run.workspace, &view, &yield);
	return gnn_dry_run_finish(&run);
}
