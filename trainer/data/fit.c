/* How much memory a feed needs, and what it does with more. */
#include "trainer/data/feed.h"

#include "lib/memory.h"
#include "lib/sample/renumber.h"

#define MAX_WORKERS 16

static bool uses_gpu(const struct gnn_feed_spec *spec)
{
	return spec->backend && !spec->backend->host_memory;
}

static bool caches_rows(const struct gnn_feed_spec *spec)
{
	return !spec->read && spec->table && gnn_table_is_on_disk(spec->table);
}

static bool scans_edges(const struct gnn_feed_spec *spec)
{
	return spec->samples.in_groups && !spec->graph->edges.resident.sources;
}

bool gnn_feed_looks_ahead(const struct gnn_feed_spec *spec)
{
	return !spec->read && (scans_edges(spec) || caches_rows(spec));
}

/* One batch is being made and one computed, and a GPU may still be on the one before. */
static unsigned overlapping_slots(const struct gnn_feed_spec *spec)
{
	return uses_gpu(spec) ? 3 : 2;
}

static uint64_t rows_bytes(const struct gnn_table *table, uint64_t count, bool copied)
{
	if (!table)
		return 0;
	if (table->sparse)
		return count * (3 * sizeof(uint64_t) + 20 * (uint64_t)table->mean_entries);
	return count * (1 + (copied ? table->width : 0)) * sizeof(float);
}

static uint64_t blocks_bytes(const struct gnn_feed_spec *spec)
{
	const struct gnn_network *network = spec->recipe.network;
	const struct gnn_sample_shape *shape = &spec->largest;
	uint64_t words = 0;

	for (unsigned h = 0; network && h < spec->recipe.hop_count; h++) {
		uint64_t edges = shape->edge_counts[h] + shape->node_counts[h];
		uint64_t forward = network->needs.values != GNN_EDGES_MEAN ? 2 : 0;

		if (network->needs.coordinates)
			forward += 1 + 2 * network->settings.dimensions;
		words += edges * (forward + (spec->recipe.training ? 2 : 0));
		words += 3 * ((uint64_t)shape->node_counts[h] + shape->node_counts[h + 1]);
	}
	return words * sizeof(float);
}

/* A batch's arrays; `copied` counts its dense rows too. */
static uint64_t batch_bytes(const struct gnn_feed_spec *spec, bool copied)
{
	uint64_t nodes = gnn_shape_nodes(&spec->largest);
	uint64_t seeds = spec->largest.node_counts[0];
	uint64_t facts = (uint64_t)__builtin_popcount(spec->recipe.facts);
	uint64_t bytes = gnn_shape_bytes(&spec->largest) * 5 / 4 + blocks_bytes(spec);

	if (spec->recipe.facts & (1U << GNN_FACT_POSITION))
		facts += GNN_MAX_DIMENSIONS;
	if (spec->recipe.labels)
		bytes += seeds * 3 * (spec->recipe.labels->label_width + 1) * sizeof(float);
	bytes += nodes * facts * sizeof(float) + rows_bytes(spec->table, nodes, copied);
	return bytes + rows_bytes(spec->own_table, seeds, true) + sizeof(struct gnn_batch);
}

static uint64_t staging_bytes(const struct gnn_feed_spec *spec)
{
	bool sends_rows = spec->table && !gnn_table_is_on_gpu(spec->table);

	return uses_gpu(spec) ? batch_bytes(spec, sends_rows) : 0;
}

static uint64_t slot_bytes(const struct gnn_feed_spec *spec)
{
	return batch_bytes(spec, !spec->backend || spec->read) + staging_bytes(spec);
}

static uint64_t worker_bytes(const struct gnn_feed_spec *spec)
{
	uint64_t bytes =
		spec->own_table && gnn_table_is_on_disk(spec->own_table) ? 2 * GNN_VISIT_BYTES : 0;

	if (spec->read)
		return batch_bytes(spec, true);
	if (!spec->graph || spec->largest.hop_count == 0)
		return bytes;
	return bytes + gnn_renumbering_bytes(spec->graph->edges.node_count,
					     gnn_shape_nodes(&spec->largest));
}

static uint64_t memory_with(const struct gnn_feed_spec *spec, unsigned slots)
{
	uint64_t bytes = slots * slot_bytes(spec) + worker_bytes(spec);

	if (scans_edges(spec)) {
		const struct gnn_edges *edges = &spec->graph->edges;

		bytes += (gnn_pool_size(spec->env->pool) - 1) * worker_bytes(spec);
		bytes += gnn_edges_bytes(edges, edges->span_edges) * 5 / 4 + edges->node_count / 8;
	}
	return bytes;
}

uint64_t gnn_feed_memory(const struct gnn_feed_spec *spec)
{
	return memory_with(spec, overlapping_slots(spec));
}

uint64_t gnn_feed_device_memory(const struct gnn_feed_spec *spec)
{
	return overlapping_slots(spec) * staging_bytes(spec);
}

struct gnn_ahead_spec gnn_feed_ahead(const struct gnn_feed_spec *spec)
{
	struct gnn_sample_source in_memory = { spec->samples.context, spec->samples.produce, 1 };

	return (struct gnn_ahead_spec){
		.samples = scans_edges(spec) ? spec->samples : in_memory,
		.first = spec->first,
		.count = spec->count,
		.typical = spec->typical,
		.largest = spec->largest,
		.rows = caches_rows(spec) ? &spec->table->source : NULL,
		.row_of = spec->table ? spec->table->row_of : NULL,
		.in_flight = spec->slot_count,
		.memory = spec->ahead_memory,
		.scratch = spec->scratch,
	};
}

/* Computing a batch on the CPU takes several times as long as making it. */
static unsigned useful_workers(const struct gnn_feed_spec *spec)
{
	unsigned threads = gnn_pool_size(spec->env->pool);
	unsigned wanted = spec->backend && spec->backend->host_memory ? threads / 4 : threads;

	return GNN_MIN(GNN_MAX(wanted, 1), MAX_WORKERS);
}

static void add_workers(struct gnn_feed_spec *spec, uint64_t spare)
{
	uint64_t each = 2 * slot_bytes(spec) + worker_bytes(spec);
	uint64_t more = GNN_MIN(useful_workers(spec) - 1, spare / 2 / each);

	if (uses_gpu(spec)) {
		uint64_t room = spec->backend->memory->available(spec->backend) / 4;

		more = GNN_MIN(more, room / (2 * staging_bytes(spec)));
	}
	spec->workers += (unsigned)more;
	spec->slot_count += 2 * (unsigned)more;
}

static uint64_t least_with(const struct gnn_feed_spec *spec, unsigned slots)
{
	if (!gnn_feed_looks_ahead(spec))
		return memory_with(spec, slots);

	struct gnn_ahead_spec ahead = gnn_feed_ahead(spec);

	ahead.in_flight = slots;
	ahead.memory = 0;
	return memory_with(spec, slots) + gnn_ahead_plan(&ahead, spec->env).least_memory * 17 / 16;
}

uint64_t gnn_feed_least_memory(const struct gnn_feed_spec *spec)
{
	return least_with(spec, 1);
}

/* Batches that overlap pin their rows in the cache, which must still have room to be one. */
static bool can_overlap(const struct gnn_feed_spec *spec, uint64_t room)
{
	uint64_t least = least_with(spec, overlapping_slots(spec));

	return (caches_rows(spec) ? least / 2 * 3 : least) <= room;
}

int gnn_feed_fit(struct gnn_feed_spec *spec, uint64_t reserve, uint64_t scratch,
		 struct gnn_error *err)
{
	if (gnn_memory_require(reserve + gnn_feed_least_memory(spec), "one batch", err) < 0)
		return -1;

	uint64_t room = gnn_memory_available() - reserve;
	unsigned slots = can_overlap(spec, room) ? overlapping_slots(spec) : 1;
	uint64_t spare = room - memory_with(spec, slots);

	spec->workers = 1;
	spec->slot_count = slots;
	spec->scratch = scratch;
	spec->ahead_memory = spare - spare / 64;
	if (!gnn_feed_looks_ahead(spec) && !spec->read)
		add_workers(spec, spare);
	return 0;
}
