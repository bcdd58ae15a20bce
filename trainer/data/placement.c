/* Where the features go, and how large batches will be. */
#include "trainer/data/corpus.h"

#include <math.h>

#include "lib/file.h"
#include "lib/memory.h"

#define PROBED_SEEDS 1024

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

struct gnn_needs gnn_feed_needs(const struct gnn_feed_spec *spec, uint64_t reserve)
{
	return (struct gnn_needs){ reserve + gnn_feed_memory(spec),
				   reserve + gnn_feed_least_memory(spec),
				   gnn_feed_device_memory(spec), "one batch" };
}

void gnn_needs_include(struct gnn_needs *needs, struct gnn_needs part)
{
	if (part.least_memory >= needs->least_memory) {
		needs->least_memory = part.least_memory;
		needs->purpose = part.purpose;
	}
	needs->memory = GNN_MAX(needs->memory, GNN_MAX(part.memory, part.least_memory));
	needs->device = GNN_MAX(needs->device, part.device);
}

int gnn_corpus_load_table(struct gnn_corpus *corpus, struct gnn_backend *backend,
			  struct gnn_error *err)
{
	if (!backend->host_memory && !corpus->table.sparse)
		return gnn_table_upload(&corpus->table, backend, NULL, 0, err);
	return gnn_features_load(&corpus->features, &corpus->table, err);
}

static int fill_gpu(struct gnn_corpus *corpus, const struct gnn_work *work, struct gnn_error *err)
{
	struct gnn_backend *gpu = work->backend;
	uint64_t reserve = work->needs(work->context).device;
	uint64_t room = gnn_less(gpu->memory->available(gpu), reserve + reserve / 4);

	note_shortage(corpus->env, gpu, reserve);
	if (corpus->table.sparse)
		return 0;
	if (gnn_features_bytes(&corpus->features) <= room)
		return gnn_table_upload(&corpus->table, gpu, NULL, 0, err);
	return upload_hottest(corpus, gpu, room, err);
}

static struct gnn_needs needs_if(struct gnn_corpus *corpus, const struct gnn_work *work,
				 bool loaded)
{
	struct gnn_needs needs;
	uint64_t bytes = loaded ? gnn_features_bytes(&corpus->features) : 0;

	corpus->table.supposed_loaded = loaded;
	needs = work->needs(work->context);
	corpus->table.supposed_loaded = false;
	needs.memory += needs.memory / 8 + bytes;
	needs.least_memory += needs.least_memory / 32 + bytes;
	return needs;
}

/* Sparse rows are padded in a cache, so they may need less in memory than on disk. */
static struct gnn_needs choose_place(struct gnn_corpus *corpus, const struct gnn_work *work,
				     bool *load)
{
	struct gnn_needs as_it_lies = needs_if(corpus, work, false);

	*load = false;
	if (!corpus->table.width || !gnn_table_is_on_disk(&corpus->table))
		return as_it_lies;

	struct gnn_needs loaded = needs_if(corpus, work, true);

	*load = loaded.memory <= gnn_memory_available() ||
		loaded.least_memory <= as_it_lies.least_memory;
	return *load ? loaded : as_it_lies;
}

int gnn_corpus_place(struct gnn_corpus *corpus, const struct gnn_work *work, struct gnn_error *err)
{
	struct gnn_edge_span *edges = &corpus->graph.edges.resident;
	struct gnn_needs needs;
	bool load;

	if (work->backend && !work->backend->host_memory && fill_gpu(corpus, work, err) < 0)
		return -1;
	needs = choose_place(corpus, work, &load);
	if (needs.least_memory > gnn_memory_available() && edges->sources) {
		struct gnn_needs with_edges = needs;

		with_edges.least_memory += gnn_graph_edge_bytes(&corpus->graph) + GNN_MIB / 16;
		gnn_edge_span_clear(edges);
		needs = choose_place(corpus, work, &load);
		if (needs.least_memory > with_edges.least_memory)
			needs = with_edges;
	}
	if (gnn_memory_require(needs.least_memory, needs.purpose, err) < 0)
		return -1;
	return load ? gnn_features_load(&corpus->features, &corpus->table, err) : 0;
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

static void widen(struct gnn_sample_shape *shape, const struct gnn_sample_shape *other)
{
	for (unsigned h = 0; h < shape->hop_count; h++) {
		shape->node_counts[h + 1] =
			GNN_MAX(shape->node_counts[h + 1], other->node_counts[h + 1]);
		shape->edge_counts[h] = GNN_MAX(shape->edge_counts[h], other->edge_counts[h]);
	}
}

/* Small batches vary most, and cost least to try, unless each try scans the disk. */
static int probe_shapes(struct gnn_schedule *schedule, const struct gnn_edges *edges,
			struct gnn_feed_spec *spec, struct gnn_error *err)
{
	struct gnn_sample_shape bound = gnn_schedule_bound(schedule, edges);
	uint32_t count = edges->resident.sources ? PROBED_SEEDS / schedule->sampling.batch_size : 1;
	struct gnn_sample probe = { 0 };
	int status = gnn_schedule_produce(schedule, 0, 1, &probe, 0, err);

	spec->typical = spec->largest = probe.shape;
	for (uint32_t number = 1; status == 0 && number < count; number++) {
		status = gnn_schedule_produce(schedule, number, 1, &probe, 0, err);
		widen(&spec->largest, &probe.shape);
	}
	if (status == 0)
		spec->largest = with_margin(spec->largest, &bound);
	gnn_sample_clear(&probe);
	return status;
}

int gnn_corpus_schedule(struct gnn_corpus *corpus, const struct gnn_sampling *sampling,
			enum gnn_role role, struct gnn_schedule *schedule,
			struct gnn_feed_spec *spec, struct gnn_error *err)
{
	const struct gnn_edges *edges = &corpus->graph.edges;

	*schedule = (struct gnn_schedule){ *sampling, role == GNN_TRAIN, corpus->split->nodes[role],
					   corpus->split->counts[role], corpus->hopper };
	spec->env = corpus->env;
	spec->graph = &corpus->graph;
	spec->table = corpus->table.width ? &corpus->table : NULL;
	spec->samples = gnn_schedule_source(schedule, gnn_pool_size(corpus->env->pool));
	return schedule->seed_count ? probe_shapes(schedule, edges, spec, err) : 0;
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

	if (ahead.samples.in_groups) {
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
