/* Shares out memory and scratch space. All of this changes speed alone, never a result. */
#include "lib/ahead/ahead.h"

#include "lib/ahead/belady.h"
#include "lib/file.h"
#include "lib/memory.h"

/* Packs this many times the size of the source make scanning it a small part of the traffic. */
#define PACKS_PER_SCAN 4

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
	return GNN_MAX(least, GNN_MIN(value, most));
}

static size_t extent_for(const struct gnn_ahead_spec *spec)
{
	uint64_t row_bytes = spec->rows ? spec->rows->stored_bytes : 0;
	uint64_t rows_bytes = gnn_shape_nodes(&spec->typical) * row_bytes;
	uint64_t wanted = GNN_MAX(rows_bytes / 512, gnn_shape_bytes(&spec->typical) / 32);

	wanted = clamp(wanted, 16 * GNN_KIB, GNN_MIB);
	return gnn_round_up(GNN_MAX(wanted, row_bytes), GNN_DIRECT_BYTES);
}

/* With the room that its arrays have to spare, and the sampler's queue. */
static uint64_t sample_memory(const struct gnn_sample_shape *shape)
{
	return gnn_shape_bytes(shape) * 3 / 2 + sizeof(struct gnn_sample);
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
	fixed = 256 * GNN_KIB + (plan.threads + 2) * (plan.extent_bytes + GNN_DIRECT_BYTES);
	if (rows) {
		plan.scan_bytes = clamp(spec->memory / 128, GNN_MIB, 64 * GNN_MIB);
		slot_bytes = rows->ready_bytes + GNN_BELADY_SLOT_BYTES;
		least_slots = GNN_MIN(spec->in_flight * largest, rows->row_count);
		fixed += 2 * plan.scan_bytes + 24 * largest;
		fixed += (uint64_t)rows->row_count * GNN_BELADY_ROW_BYTES;
	}
	plan.least_memory = fixed + least_window + least_slots * slot_bytes;

	uint64_t surplus = spec->memory - GNN_MIN(spec->memory, plan.least_memory);

	plan.window_memory = least_window + GNN_MIN(surplus, rows ? spec->memory / 6 : GNN_GIB);
	if (rows) {
		uint64_t more_slots = (surplus - (plan.window_memory - least_window)) / slot_bytes;

		plan.slot_count = (uint32_t)GNN_MIN(least_slots + more_slots, rows->row_count);
	}
	plan.group = 1;
	if (spec->samples.in_groups) {
		uint64_t room = plan.window_memory - least_window;

		plan.group += GNN_MIN(room / sample_memory(&spec->typical) * 4 / 5, 1023);
	}
	plan_scratch(spec, &plan);
	return plan;
}
