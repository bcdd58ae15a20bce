/*
 * Each sweep reads the tables that the one before wrote, through the same feed as training, so a
 * table may be on the device, in memory or on disk without changing a bit of the result.
 */
#include "trainer/infer/infer.h"

#include <stdio.h>

#include "lib/memory.h"
#include "trainer/infer/plan.h"

struct run {
	struct gnn_engine *engine;
	struct gnn_corpus *corpus;
	const struct gnn_inference *inference;
	struct gnn_order order;
	struct gnn_sweep sweep;
	struct gnn_ranges ranges;
	struct gnn_sweep_tables *in;
	struct gnn_sweep_tables *out;
	float *host;
};

/* Messages are read at random and rows perhaps only in order, so messages choose first. */
static int create_outputs(struct run *run, const struct gnn_feed_spec *spec, struct gnn_needs needs,
			  struct gnn_error *err)
{
	struct gnn_backend *backend = run->engine->backend;
	const struct gnn_sweep *sweep = &run->sweep;
	struct gnn_room room = { backend, spec->env, 0,
				 gnn_less(gnn_memory_available(), needs.memory) };
	unsigned depth = gnn_sweep_depth(sweep);
	uint32_t rows = run->order.counts[depth];

	if (depth == 0)
		return 0;
	if (!backend->host_memory)
		room.device_bytes = gnn_less(backend->memory->available(backend), 2 * needs.device);
	if (spec->table && gnn_table_is_on_disk(spec->table))
		room.memory_bytes /= 2;
	if (sweep->message_width) {
		if (gnn_table_create(&run->out->messages, rows, sweep->message_width, &room, err) <
		    0)
			return -1;
		rows = run->order.counts[depth - 1];
	}
	if (sweep->end_unit && gnn_sweep_width(sweep) &&
	    gnn_table_create(&run->out->rows, rows, gnn_sweep_width(sweep), &room, err) < 0)
		return -1;
	run->out->rows.row_of = run->out->messages.row_of = run->order.place_of;
	return 0;
}

static const float *on_host(struct run *run, struct gnn_matrix matrix, uint32_t count,
			    struct gnn_error *err)
{
	struct gnn_backend *backend = run->engine->backend;
	size_t values = (size_t)count * matrix.columns;

	if (!backend->host_memory) {
		if (GNN_GROW(run->host, values, err) < 0)
			return NULL;
		GNN_RUN(backend, memory->download, run->host, matrix.data, values * sizeof(float));
		matrix.data = run->host;
	}
	return gnn_backend_status(backend, err) < 0 ? NULL : matrix.data;
}

/* How many of a range's rows lie within the first `bound` of the order. */
static uint32_t rows_within(struct gnn_matrix range, uint32_t first, uint32_t bound)
{
	return range.data ? (uint32_t)GNN_MIN(range.rows, gnn_less(bound, first)) : 0;
}

static int store(struct run *run, struct gnn_table *table, uint32_t first, struct gnn_matrix range,
		 struct gnn_error *err)
{
	struct gnn_backend *backend = run->engine->backend;
	uint32_t count = rows_within(range, first, table->source.row_count);
	struct gnn_matrix place = gnn_table_rows(table, backend, first, count);
	const float *rows;

	if (count == 0 || place.data == range.data)
		return 0;
	if (place.data) {
		range.rows = count;
		GNN_RUN(backend, core->map, &range, &place, &(struct gnn_epilogue){ 0 });
		return 0;
	}
	rows = on_host(run, range, count, err);
	return rows ? gnn_table_write(table, first, count, rows, err) : -1;
}

static int hand_over(struct run *run, gnn_rows_receiver *receive, uint32_t first,
		     struct gnn_matrix range, struct gnn_error *err)
{
	uint32_t count = rows_within(range, first, run->order.counts[0]);
	const float *rows;

	if (!receive || count == 0)
		return 0;
	rows = on_host(run, range, count, err);
	return rows ? receive(run->inference->context, run->order.nodes + first, count, rows, err)
		    : -1;
}

static int compute_range(struct run *run, const struct gnn_view *view, uint32_t first,
			 struct gnn_error *err)
{
	const struct gnn_backend *backend = run->engine->backend;
	struct gnn_sweep_tables *out = run->out;
	struct gnn_yield yield = {
		gnn_table_rows(&out->rows, backend, first, view->seed_count),
		gnn_table_rows(&out->messages, backend, first, view->seed_count),
		.kept = (uint32_t)GNN_MIN(view->seed_count,
					  gnn_less(out->rows.source.row_count, first)),
	};

	gnn_sweep_range(&run->sweep, &run->engine->workspace, view, &yield);
	if (hand_over(run, run->inference->embeddings, first, yield.embeddings, err) < 0)
		return -1;
	if (!gnn_sweep_next_unit(&run->sweep))
		return hand_over(run, run->inference->logits, first, yield.rows, err);
	if (store(run, &out->rows, first, yield.rows, err) < 0)
		return -1;
	return store(run, &out->messages, first, yield.messages, err);
}

static int compute_ranges(struct run *run, const struct gnn_feed_spec *spec, struct gnn_error *err)
{
	const uint32_t *starts = run->ranges.starts;
	struct gnn_feed *feed = gnn_feed_open(spec, err);
	int status = feed ? 0 : -1;
	char task[48];

	snprintf(task, sizeof(task), "inference, layer %u", run->sweep.first_unit + 1);
	for (uint32_t i = 0; status == 0 && i < spec->count; i++) {
		const struct gnn_batch *batch = gnn_feed_next(feed, err);

		status = batch ? compute_range(run, &batch->view, starts[i], err) : -1;
		gnn_show_progress(spec->env, task, "nodes", starts[i + 1], starts[spec->count]);
	}
	if (status == 0)
		status = gnn_feed_drain(feed, err);
	gnn_feed_close(feed);
	return status;
}

static uint64_t spilled_bytes(const struct gnn_table *table)
{
	return table->scratch ? gnn_table_dense_bytes(table) : 0;
}

static int run_sweep(struct run *run, struct gnn_needs everywhere, struct gnn_error *err)
{
	struct gnn_corpus *corpus = run->corpus;
	const struct gnn_sweep *sweep = &run->sweep;
	struct gnn_ranges *ranges = &run->ranges;
	struct gnn_feed_spec spec = gnn_sweep_feed(run->engine, corpus, sweep, run->in);
	const uint32_t *counts = run->order.counts + gnn_sweep_depth(sweep);
	uint64_t workspace;
	uint64_t scratch;

	*ranges = (struct gnn_ranges){ run->order.nodes, sweep->reads_edges ? corpus->hopper : NULL,
				       ranges->starts };
	if (gnn_ranges_cut(ranges, &corpus->graph.edges, counts[0], counts[sweep->reads_edges],
			   err))
		return -1;
	spec.count = ranges->count;
	spec.typical = ranges->typical;
	spec.largest = ranges->largest;
	spec.samples.context = ranges;
	spec.samples.produce = gnn_ranges_produce;
	spec.samples.workers = gnn_pool_size(spec.env->pool);

	struct gnn_needs needs = gnn_sweep_needs(run->engine, sweep, &spec, &workspace);

	gnn_needs_include(&needs, everywhere);
	if (create_outputs(run, &spec, needs, err) < 0)
		return -1;
	scratch = gnn_less(gnn_scratch_share(spec.env),
			   spilled_bytes(&run->out->rows) + spilled_bytes(&run->out->messages));
	return gnn_feed_fit(&spec, workspace, scratch, err) < 0 ? -1
								: compute_ranges(run, &spec, err);
}

static void close_tables(struct gnn_sweep_tables *tables)
{
	gnn_table_close(&tables->rows);
	gnn_table_close(&tables->messages);
}

static int run_sweeps(struct run *run, struct gnn_error *err)
{
	struct gnn_needs needs = gnn_infer_needs(run->engine, run->corpus);
	struct gnn_sweep *sweep = &run->sweep;

	needs.memory = needs.least_memory =
		gnn_less(needs.memory, 8 * (uint64_t)run->corpus->graph.edges.node_count);
	do {
		struct gnn_sweep_tables *written = run->out;

		gnn_sweep_extend(sweep);
		sweep->message_width = gnn_sweep_choose_messages(sweep, run->corpus, &run->order);
		gnn_workspace_clear(&run->engine->workspace);
		if ((sweep->end_unit || sweep->message_width) && run_sweep(run, needs, err) < 0)
			return -1;
		close_tables(run->in);
		run->out = run->in;
		run->in = written;
	} while (gnn_sweep_advance(sweep));
	return 0;
}

int gnn_infer(struct gnn_engine *engine, struct gnn_corpus *corpus,
	      const struct gnn_inference *inference, struct gnn_error *err)
{
	struct gnn_sweep_tables tables[2] = { 0 };
	struct run run = { engine, corpus, inference, .sweep = { engine->network } };
	int status;

	if (inference->nodes.count == 0)
		return 0;
	run.in = &tables[0];
	run.out = &tables[1];
	gnn_workspace_clear(&engine->workspace);
	status = gnn_order_build(&run.order, &corpus->graph.edges, inference->nodes,
				 engine->network->hop_count, err);
	if (status == 0)
		status = run_sweeps(&run, err);
	gnn_workspace_clear(&engine->workspace);
	close_tables(&tables[0]);
	close_tables(&tables[1]);
	gnn_order_clear(&run.order);
	gnn_free(run.ranges.starts);
	gnn_free(run.host);
	return status;
}
