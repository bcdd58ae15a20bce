#include "trainer/infer/plan.h"

#include <errno.h>

#include "lib/file.h"
#include "lib/memory.h"

uint32_t gnn_sweep_choose_messages(const struct gnn_sweep *sweep, const struct gnn_corpus *corpus,
				   const struct gnn_order *order)
{
	const struct gnn_unit *unit = gnn_sweep_next_unit(sweep);

	if (!unit)
		return 0;

	struct gnn_extent extent = { order->counts[unit->hop + 1], order->counts[unit->hop] };

	extent.sparse = sweep->end_unit == 0 && corpus->table.sparse;
	for (uint32_t i = 0; i < extent.targets; i++)
		extent.edges += gnn_edges_degree(&corpus->graph.edges, order->nodes[i]);
	return gnn_unit_message_width(unit, &extent);
}

struct gnn_feed_spec gnn_sweep_feed(struct gnn_engine *engine, struct gnn_corpus *corpus,
				    const struct gnn_sweep *sweep,
				    const struct gnn_sweep_tables *in)
{
	const struct gnn_table *rows = sweep->first_unit == 0 ? &corpus->table : &in->rows;
	struct gnn_feed_spec spec = {
		.env = corpus->env,
		.backend = engine->backend,
		.recipe = { engine->network, sweep->reads_edges },
		.graph = &corpus->graph,
		.own_table = rows,
	};

	if (!sweep->reads_edges)
		return spec;
	spec.recipe.facts = gnn_block_facts(engine->network);
	spec.samples.in_groups = true;
	spec.table = sweep->reads_messages ? &in->messages : rows;
	spec.own_table = sweep->reads_messages && rows->width ? rows : NULL;
	return spec;
}

struct gnn_needs gnn_sweep_needs(struct gnn_engine *engine, const struct gnn_sweep *sweep,
				 const struct gnn_feed_spec *spec, uint64_t *workspace)
{
	uint64_t bytes = gnn_sweep_measure(sweep, spec);
	uint64_t widest = GNN_MAX(gnn_sweep_full_width(sweep), sweep->message_width);
	struct gnn_needs needs = { .device = gnn_feed_device_memory(spec) + bytes,
				   .purpose = "exact inference" };

	/* The last range's buffers can be outgrown by the next while still held. */
	*workspace = engine->backend->host_memory
			     ? bytes + bytes / 2
			     : widest * spec->largest.node_counts[0] * sizeof(float);
	*workspace += gnn_engine_overhead(engine, spec->env);
	needs.memory = needs.least_memory = *workspace + gnn_feed_least_memory(spec);
	return needs;
}

struct gnn_needs gnn_infer_needs(struct gnn_engine *engine, struct gnn_corpus *corpus)
{
	const struct gnn_edges *edges = &corpus->graph.edges;
	struct gnn_extent extent = { edges->node_count, edges->node_count,
				     edges->offsets[edges->node_count], corpus->table.sparse };
	struct gnn_sample_shape shapes[] = { gnn_ranges_bound(edges, false),
					     gnn_ranges_bound(edges, true) };
	struct gnn_sweep sweep = { engine->network };
	struct gnn_needs most = { 0 };
	struct gnn_sweep_tables in = { 0 };
	uint64_t workspace;

	do {
		gnn_sweep_extend(&sweep);

		const struct gnn_unit *next = gnn_sweep_next_unit(&sweep);

		extent.sparse = extent.sparse && sweep.end_unit == 0;
		sweep.message_width = next ? gnn_unit_message_width(next, &extent) : 0;

		struct gnn_feed_spec spec = gnn_sweep_feed(engine, corpus, &sweep, &in);

		spec.typical = spec.largest = shapes[sweep.reads_edges];

		gnn_needs_include(&most, gnn_sweep_needs(engine, &sweep, &spec, &workspace));
		gnn_table_describe(&in.rows, edges->node_count, gnn_sweep_width(&sweep));
		gnn_table_describe(&in.messages, edges->node_count, sweep.message_width);
	} while (gnn_sweep_advance(&sweep));
	most.least_memory += 9 * (uint64_t)edges->node_count;
	most.memory = most.least_memory;
	return most;
}

static uint64_t output_bytes(const struct gnn_sweep *sweep, const struct gnn_order *order)
{
	unsigned depth = gnn_sweep_depth(sweep);

	if (depth == 0)
		return 0;

	uint64_t sources = order->counts[depth];
	uint64_t rows = sweep->message_width ? order->counts[depth - 1] : sources;
	uint64_t width = sweep->end_unit ? gnn_sweep_width(sweep) : 0;

	return (sources * sweep->message_width + rows * width) * sizeof(float);
}

/* A sweep's tables and those of the one before are held together. */
static uint64_t peak_bytes(const struct gnn_network *network, const struct gnn_corpus *corpus,
			   const struct gnn_order *order)
{
	struct gnn_sweep sweep = { network };
	uint64_t before = 0;
	uint64_t peak = 0;

	do {
		gnn_sweep_extend(&sweep);
		sweep.message_width = gnn_sweep_choose_messages(&sweep, corpus, order);
		peak = GNN_MAX(peak, before + output_bytes(&sweep, order));
		before = output_bytes(&sweep, order);
	} while (gnn_sweep_advance(&sweep));
	return peak;
}

static uint64_t widest_rows_bytes(const struct gnn_network *network, uint64_t rows)
{
	uint64_t width = network->settings.in_width;

	for (unsigned u = 0; u < network->unit_count; u++)
		width = GNN_MAX(width, network->units[u].layer.out_width);
	return rows * width * sizeof(float);
}

/* The nodes that are needed are found only if a rough bound does not settle it. */
int gnn_infer_check_scratch(struct gnn_engine *engine, struct gnn_corpus *corpus,
			    struct gnn_row_list nodes, struct gnn_error *err)
{
	const struct gnn_edges *edges = &corpus->graph.edges;
	struct gnn_order order = { 0 };
	struct gnn_sample_shape range = gnn_ranges_bound(edges, true);
	uint64_t batch = 2 * widest_rows_bytes(engine->network, gnn_shape_nodes(&range)) + GNN_MIB;
	uint64_t room = gnn_less(gnn_memory_available(), gnn_infer_needs(engine, corpus).memory);
	uint64_t scratch = gnn_scratch_share(corpus->env);
	uint64_t peak = 4 * widest_rows_bytes(engine->network, edges->node_count);
	int status;

	if (gnn_table_is_on_disk(&corpus->table))
		room /= 2;
	if (nodes.count == 0 || peak <= room || peak + batch <= scratch)
		return 0;
	status = gnn_order_build(&order, edges, nodes, engine->network->hop_count, err);
	peak = status == 0 ? peak_bytes(engine->network, corpus, &order) : 0;
	gnn_order_clear(&order);
	if (peak <= room || peak + batch <= scratch)
		return status;
	gnn_error_set(err,
		      "exact inference may spill %s, and there is %s of scratch space in %s; see "
		      "--scratch and --scratch-limit",
		      gnn_size_text((peak + batch) / 15 * 16).text,
		      gnn_size_text(gnn_scratch_available(corpus->env)).text,
		      corpus->env->scratch_dir);
	err->code = ENOSPC;
	return -1;
}
