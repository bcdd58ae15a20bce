/* Shares out memory and scratch space. All of this changes speed alone, never a result. */
#include "lib/ahead/ahead.h"

#include <string.h>

#include "lib/ahead/belady.h"
#include "lib/file.h"
#include "lib/memory.h"

/* Packs this many times the size of the source make scanning it a small part of the traffic. */
#define PACKS_PER_SCAN 4
#define MAX_GROUP 1024

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
	return GNN_MAX(least, GNN_MIN(value, most));
}

static size_t extent_for(const struct gnn_ahead_spec *spec)
{
	uint64_t row_bytes = spec->rows ? spec->rows->stored_bytes : 0;
	uint64_t rows_bytes = gnn_shape_nodes(&spec->typical) * row_bytes;
	uint64_t wanted = GNN_MAX(rows_bytes / 512, gnn_shape_bytes(&spec->typical) / 32);

	wanted = clamp(wanted, 16 * GNN_KIB, GNN_MIB / 2);
	return gnn_round_up(GNN_MAX(wanted, row_bytes), GNN_DIRECT_BYTES);
}

/* With the room that its arrays have to spare, and the sampler's queue. */
static uint64_t sample_memory(const struct gnn_sample_shape *shape)
{
	return gnn_shape_bytes(shape) * 3 / 2 + sizeof(struct gnn_sample);
}

/* Samples vary, so each is counted as halfway to the largest. */
static uint64_t mean_of(uint64_t (*bytes)(const struct gnn_sample_shape *shape),
			const struct gnn_ahead_spec *spec)
{
	return (bytes(&spec->typical) + bytes(&spec->largest)) / 2 + 1;
}

static uint64_t begun_memory(const struct gnn_sample_shape *shape)
{
	struct gnn_sample_shape begun = *shape;

	begun.hop_count--;
	return gnn_shape_bytes(&begun) * 9 / 8 + sizeof(struct gnn_sample) + GNN_KIB;
}

static uint64_t last_hop_memory(const struct gnn_sample_shape *shape)
{
	unsigned h = shape->hop_count - 1;
	struct gnn_sample_shape hop = { 1, { shape->node_counts[h], shape->node_counts[h] } };

	hop.edge_counts[0] = shape->edge_counts[h];
	memcpy(hop.data_widths, shape->data_widths, sizeof(hop.data_widths));
	return gnn_shape_bytes(&hop);
}

uint32_t gnn_ahead_last_group(const struct gnn_ahead_spec *spec, const struct gnn_ahead_plan *plan,
			      uint64_t waiting)
{
	uint64_t held = waiting * mean_of(begun_memory, spec) + sample_memory(&spec->largest);
	uint64_t room = gnn_less(plan->window_memory, held);

	return (uint32_t)clamp(room / mean_of(last_hop_memory, spec), 1, waiting);
}

static void plan_groups(const struct gnn_ahead_spec *spec, struct gnn_ahead_plan *plan)
{
	uint64_t room = plan->window_memory - sample_memory(&spec->largest);
	uint64_t group = 1;

	if (spec->samples.begin)
		group = room / 5 * 3 / mean_of(begun_memory, spec);
	else if (spec->samples.in_groups)
		group = room / mean_of(sample_memory, spec);
	plan->group = plan->last_group = (uint32_t)clamp(group, 1, MAX_GROUP);
	if (spec->samples.begin)
		plan->last_group = gnn_ahead_last_group(spec, plan, plan->group);
}

static void plan_scratch(const struct gnn_ahead_spec *spec, struct gnn_ahead_plan *plan)
{
	const struct gnn_row_source *rows = spec->rows;
	uint64_t nodes = gnn_shape_nodes(&spec->typical);
	uint64_t arrays = 4 + 4 * (uint64_t)spec->typical.hop_count;
	uint64_t spare = gnn_shape_bytes(&spec->largest) + arrays * plan->extent_bytes;
	uint64_t useful = 0;

	plan->batch_bytes = gnn_shape_bytes(&spec->typical) + arrays * plan->extent_bytes / 2;
	if (rows) {
		plan->batch_bytes += nodes * (6 + rows->stored_bytes * 2 / 5);
		spare += gnn_shape_nodes(&spec->largest) * (8 + 2 * rows->stored_bytes);
		useful = PACKS_PER_SCAN * (uint64_t)rows->row_count * rows->stored_bytes;
	}
	useful = GNN_MAX(useful, 4 * plan->batch_bytes * GNN_MAX(plan->group, 16));
	plan->scratch = GNN_MIN(spec->scratch, useful + 2 * spare);
	plan->window = plan->group;
	if (rows) {
		uint64_t by_memory = plan->window_memory / (2 * nodes + plan->extent_bytes);
		uint64_t by_scratch = plan->scratch / plan->batch_bytes;

		plan->window = (uint32_t)clamp(GNN_MIN(by_memory, by_scratch), 1, GNN_MAX_WINDOW);
	}
	plan->window = (uint32_t)GNN_MIN(plan->window, spec->count);
}

struct gnn_ahead_plan gnn_ahead_plan(const struct gnn_ahead_spec *spec, const struct gnn_env *env)
{
	const struct gnn_row_source *rows = spec->rows;
	struct gnn_ahead_plan plan = { .extent_bytes = extent_for(spec) };
	uint64_t largest = gnn_shape_nodes(&spec->largest);
	uint64_t least_window = sample_memory(&spec->largest) + 2 * plan.extent_bytes;
	uint64_t least_slots = 0;
	uint64_t slot_bytes = 0;
	uint64_t fixed;

	plan.threads = (unsigned)clamp(gnn_pool_size(env->pool) + 2, 4, 18);
	fixed = 512 * GNN_KIB + (plan.threads + 2) * (plan.extent_bytes + GNN_DIRECT_BYTES);
	if (rows) {
		plan.scan_bytes = clamp(spec->memory / 128, GNN_MIB, 64 * GNN_MIB);
		slot_bytes = rows->ready_bytes + GNN_BELADY_SLOT_BYTES;
		least_slots = GNN_MIN(spec->in_flight * largest, rows->row_count);
		fixed += 2 * plan.scan_bytes + 24 * largest;
		fixed += (uint64_t)rows->row_count * GNN_BELADY_ROW_BYTES;
	}
	plan.least_memory = fixed + least_window + least_slots * slot_bytes;

	uint64_t surplus = gnn_less(spec->memory, plan.least_memory);

	plan.window_memory = least_window + GNN_MIN(surplus, rows ? spec->memory / 5 : GNN_GIB);
	if (rows) {
		uint64_t more_slots = (surplus - (plan.window_memory - least_window)) / slot_bytes;

		plan.slot_count = (uint32_t)GNN_MIN(least_slots + more_slots, rows->row_count);
	}
	plan_groups(spec, &plan);
	plan_scratch(spec, &plan);
	return plan;
}
