/* Where the features go, and how large batches will be. */
#include "trainer/data/corpus.h"

#include <math.h>

#include "lib/file.h"
#include "lib/memory.h"

static int upload_hottest(struct gnn_corpus *corpus, struct gnn_backend *gpu, uint64_t room,
			  struct gnn_error *err)
{
	struct gnn_table *table = &corpus->table;
	uint64_t rows = room / (table->width * sizeof(float));
	uint16_t *heat;
	int status;

	if (rows < 2)
		return 0;
	heat = gnn_graph_out_degrees(&corpus->graph, err);
	status = heat ? gnn_table_upload(table, gpu, heat, (uint32_t)rows - 1, err) : -1;
	gnn_free(heat);
	if (status == 0)
		gnn_note(corpus->env, "the GPU holds the %llu most used of %u feature rows",
			 (unsigned long long)rows - 1, table->source.row_count);
	return status;
}

/* The reserve is for the largest batch that could come, so a smaller device may still do. */
static void note_shortage(const struct gnn_env *env, struct gnn_backend *gpu, uint64_t reserve)
{
	uint64_t available = gpu->memory->available(gpu);

	if (reserve > available)
		gnn_note(env, "this may need up to %s more GPU memory than is free or allowed",
			 gnn_size_text(reserve - available).text);
}

int gnn_corpus_place_table(struct gnn_corpus *corpus, struct gnn_backend *backend, uint64_t reserve,
			   uint64_t device_reserve, struct gnn_error *err)
{
	struct gnn_table *table = &corpus->table;
	uint64_t bytes = gnn_features_bytes(&corpus->features);

	if (backend && !backend->host_memory)
		note_shortage(corpus->env, backend, device_reserve);
	if (backend && !backend->host_memory && !table->sparse) {
		uint64_t available = backend->memory->available(backend);
		uint64_t room = available - GNN_MIN(available, device_reserve + device_reserve / 4);

		if (bytes <= room)
			return gnn_table_upload(table, backend, NULL, 0, err);
		if (reserve && upload_hottest(corpus, backend, room, err) < 0)
			return -1;
	}
	if (reserve && bytes + reserve + reserve / 8 > gnn_memory_available())
		return 0;
	return gnn_features_load(&corpus->features, table, err);
}

/* Batches vary less the more seeds they have. */
static struct gnn_sample_shape with_margin(struct gnn_sample_shape shape,
					   const struct gnn_sample_shape *bound)
{
	double factor = 1.01 + 2 / sqrt(shape.node_counts[0]);

	for (unsigned h = 0; h < shape.hop_count; h++) {
		double nodes = factor * shape.node_counts[h + 1];
		double edges = factor * (double)shape.edge_counts[h];

		shape.node_counts[h + 1] = (uint32_t)GNN_MIN(nodes, bound->node_counts[h + 1]);
		shape.edge_counts[h] = GNN_MIN((uint64_t)edges, bound->edge_counts[h]);
	}
	return shape;
}

int gnn_corpus_schedule(struct gnn_corpus *corpus, const struct gnn_sampling *sampling,
			enum gnn_role role, struct gnn_schedule *schedule,
			struct gnn_feed_spec *spec, struct gnn_error *err)
{
	const struct gnn_edges *edges = &corpus->graph.edges;
	struct gnn_sample probe = { 0 };
	int status;

	*schedule = (struct gnn_schedule){ *sampling, role == GNN_TRAIN, corpus->split->nodes[role],
					   corpus->split->counts[role], corpus->hopper };
	spec->env = corpus->env;
	spec->graph = &corpus->graph;
	spec->table = corpus->table.width ? &corpus->table : NULL;
	spec->samples = gnn_schedule_source(schedule, edges, gnn_pool_size(corpus->env->pool));
	if (schedule->seed_count == 0)
		return 0;

	struct gnn_sample_shape bound = gnn_schedule_bound(schedule, edges);

	status = gnn_schedule_produce(schedule, 0, 1, &probe, 0, err);
	spec->typical = probe.shape;
	if (status == 0)
		spec->largest = with_margin(probe.shape, &bound);
	gnn_sample_clear(&probe);
	return status;
}

uint64_t gnn_scratch_share(const struct gnn_env *env)
{
	return gnn_scratch_available(env) / 16 * 15;
}

void gnn_corpus_announce(const struct gnn_corpus *corpus, const struct gnn_feed_spec *spec,
			 uint32_t batches)
{
	if (!gnn_feed_looks_ahead(spec) || spec->count == 0)
		return;

	struct gnn_ahead_spec ahead = gnn_feed_ahead(spec);
	struct gnn_ahead_plan plan = gnn_ahead_plan(&ahead, corpus->env);
	uint64_t edge_bytes = gnn_graph_edge_bytes(&corpus->graph);
	uint64_t parked = plan.batch_bytes * batches;
	uint64_t read = parked;

	if (spec->samples.in_groups) {
		uint64_t scans = gnn_divide_up(batches, plan.last_group);

		scans += (spec->typical.hop_count - 1) *
			 gnn_divide_up(batches, GNN_MIN(plan.group, plan.window));
		read += edge_bytes * scans;
		gnn_note(corpus->env,
			 "the edges (%s) stay on disk, and are sampled %u batches at a time",
			 gnn_size_text(edge_bytes).text, GNN_MIN(plan.group, plan.window));
	}
	if (ahead.rows) {
		uint64_t bytes = ahead.rows->row_count * ahead.rows->stored_bytes;

		read += bytes * batches / plan.window;
		gnn_note(corpus->env,
			 "the features (%s) stay on disk, with %u of %u rows resident (%s)",
			 gnn_size_text(bytes).text, plan.slot_count, ahead.rows->row_count,
			 gnn_size_text(plan.slot_count * ahead.rows->ready_bytes).text);
	}
	gnn_note(
		corpus->env,
		"windows of about %u batches; an epoch reads about %s and writes %s, in at most %s "
		"of scratch in %s",
		plan.window, gnn_size_text(read).text, gnn_size_text(parked).text,
		gnn_size_text(plan.scratch).text, corpus->env->scratch_dir);
}
