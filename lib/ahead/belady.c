/*
 * Slots that may be evicted lie in one stack for each next use. All those in a batch's stack are
 * hit by that batch, so the stack is just abandoned then, and no slot is ever unlinked. A stack
 * is several chains, taken in turn, so that their cache misses overlap.
 */
#include "lib/ahead/belady.h"

#include <errno.h>
#include <string.h>

#include "lib/bitset.h"

#define NEVER GNN_MAX_WINDOW
#define NONE UINT32_MAX
#define LOOK_AHEAD 32
#define CHAINS 8

struct slot {
	uint32_t row;
	uint32_t below; /* in its stack */
	uint16_t next_use;
	uint8_t pins;
};

struct pinned {
	uint32_t *slots;
	uint32_t count;
};

struct gnn_belady {
	uint32_t row_count;
	uint32_t slot_count;
	uint32_t used_count;
	uint32_t *slot_of;
	uint16_t *first_use; /* by row, among the batches foreseen */
	uint64_t *missing;
	struct slot *slots;
	uint32_t tops[NEVER + 1][CHAINS];

	unsigned in_flight;
	uint64_t planned;
	struct pinned pinned[GNN_MAX_IN_FLIGHT];
};

struct gnn_belady *gnn_belady_new(uint32_t row_count, uint32_t slot_count, unsigned in_flight,
				  struct gnn_error *err)
{
	struct gnn_belady *belady = gnn_alloc(1, sizeof(*belady), err);

	if (!belady)
		return NULL;
	belady->row_count = row_count;
	belady->slot_count = slot_count;
	belady->in_flight = in_flight;
	if (GNN_GROW(belady->slot_of, row_count, err) < 0 ||
	    GNN_GROW(belady->first_use, row_count, err) < 0 ||
	    GNN_GROW(belady->missing, row_count / 64 + 1, err) < 0 ||
	    GNN_GROW(belady->slots, slot_count, err) < 0) {
		gnn_belady_free(belady);
		return NULL;
	}
	memset(belady->slot_of, 0xff, row_count * sizeof(*belady->slot_of));
	return belady;
}

void gnn_belady_free(struct gnn_belady *belady)
{
	if (!belady)
		return;
	for (unsigned i = 0; i < belady->in_flight; i++)
		gnn_free(belady->pinned[i].slots);
	gnn_free(belady->slot_of);
	gnn_free(belady->first_use);
	gnn_free(belady->missing);
	gnn_free(belady->slots);
	gnn_free(belady);
}

void gnn_belady_start_window(struct gnn_belady *belady)
{
	for (uint32_t row = 0; row < belady->row_count; row++)
		belady->first_use[row] = NEVER;
}

void gnn_belady_foresee(struct gnn_belady *belady, unsigned batch, const uint32_t *rows,
			uint32_t count, uint16_t *next_uses)
{
	for (uint32_t i = 0; i < count; i++) {
		if (count - i > LOOK_AHEAD)
			__builtin_prefetch(&belady->first_use[rows[i + LOOK_AHEAD]], 1);
		next_uses[i] = belady->first_use[rows[i]];
		belady->first_use[rows[i]] = (uint16_t)batch;
	}
}

static void stack(struct gnn_belady *belady, uint32_t number)
{
	struct slot *slot = &belady->slots[number];

	if (slot->pins)
		return;

	uint32_t *top = &belady->tops[slot->next_use][number % CHAINS];

	slot->below = *top;
	*top = number;
}

static void restack_for_window(struct gnn_belady *belady)
{
	memset(belady->tops, 0xff, sizeof(belady->tops));
	for (uint32_t number = 0; number < belady->used_count; number++) {
		belady->slots[number].next_use = belady->first_use[belady->slots[number].row];
		stack(belady, number);
	}
}

static void unpin(struct gnn_belady *belady, const struct pinned *pinned)
{
	for (uint32_t i = 0; i < pinned->count; i++) {
		if (pinned->count - i > LOOK_AHEAD)
			__builtin_prefetch(&belady->slots[pinned->slots[i + LOOK_AHEAD]]);
		belady->slots[pinned->slots[i]].pins--;
		stack(belady, pinned->slots[i]);
	}
}

/* Where the search for victims stands. */
struct search {
	unsigned batch;
	unsigned furthest; /* the last stack that may hold a slot */
	unsigned turn;
};

static uint32_t *next_top(struct gnn_belady *belady, struct search *search)
{
	for (; search->furthest > search->batch; search->furthest--) {
		for (unsigned tries = 0; tries < CHAINS; tries++) {
			uint32_t *top = &belady->tops[search->furthest][search->turn++ % CHAINS];

			if (*top != NONE)
				return top;
		}
	}
	return NULL;
}

static uint32_t vacate(struct gnn_belady *belady, struct search *search)
{
	if (belady->used_count < belady->slot_count)
		return belady->used_count++;

	uint32_t *top = next_top(belady, search);

	if (!top)
		return NONE;

	uint32_t number = *top;
	const struct slot *slot = &belady->slots[number];

	*top = slot->below;
	if (*top != NONE)
		__builtin_prefetch(&belady->slots[*top]);
	__builtin_prefetch(&belady->slot_of[slot->row], 1);
	belady->slot_of[slot->row] = NONE;
	return number;
}

static int admit_missing(struct gnn_belady *belady, unsigned batch, struct gnn_cache_plan *plan,
			 struct gnn_error *err)
{
	struct search search = { batch, NEVER };
	uint32_t row = 0;

	if (GNN_GROW(plan->cold_rows, plan->cold_count, err) < 0 ||
	    GNN_GROW(plan->cold_slots, plan->cold_count, err) < 0)
		return -1;
	for (uint32_t i = 0; i < plan->cold_count; i++) {
		uint32_t number = vacate(belady, &search);

		if (number == NONE) {
			gnn_error_set(err, "the cache cannot hold the rows of a batch");
			err->code = ENOBUFS;
			return -1;
		}
		row = gnn_bitset_next(belady->missing, row, belady->row_count);
		gnn_bitset_remove(belady->missing, row);
		belady->slot_of[row] = number;
		belady->slots[number].row = row;
		plan->cold_rows[i] = row;
		plan->cold_slots[i] = number;
	}
	return 0;
}

static void look_up(const struct gnn_belady *belady, const uint32_t *rows, uint32_t count,
		    uint32_t *slots)
{
	for (uint32_t i = 0; i < count; i++) {
		if (count - i > LOOK_AHEAD)
			__builtin_prefetch(&belady->slot_of[rows[i + LOOK_AHEAD]]);
		slots[i] = belady->slot_of[rows[i]];
	}
}

static void find_missing(struct gnn_belady *belady, const uint32_t *rows, uint32_t count,
			 struct gnn_cache_plan *plan)
{
	look_up(belady, rows, count, plan->slots);
	plan->cold_count = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (plan->slots[i] == NONE && !gnn_bitset_has(belady->missing, rows[i])) {
			gnn_bitset_add(belady->missing, rows[i]);
			plan->cold_count++;
		}
	}
}

int gnn_belady_plan(struct gnn_belady *belady, unsigned batch, const uint32_t *rows, uint32_t count,
		    const uint16_t *next_uses, struct gnn_cache_plan *plan, struct gnn_error *err)
{
	struct pinned *pinned = &belady->pinned[belady->planned++ % belady->in_flight];

	if (GNN_GROW(plan->slots, count, err) < 0 || GNN_GROW(pinned->slots, count, err) < 0)
		return -1;
	if (batch == 0)
		restack_for_window(belady);
	unpin(belady, pinned);
	find_missing(belady, rows, count, plan);
	if (admit_missing(belady, batch, plan, err) < 0)
		return -1;
	look_up(belady, rows, count, plan->slots);
	for (uint32_t i = 0; i < count; i++) {
		if (count - i > LOOK_AHEAD)
			__builtin_prefetch(&belady->slots[plan->slots[i + LOOK_AHEAD]], 1);
		belady->slots[plan->slots[i]].next_use = next_uses[i];
		belady->slots[plan->slots[i]].pins++;
	}
	memcpy(pinned->slots, plan->slots, count * sizeof(*pinned->slots));
	pinned->count = count;
	return 0;
}

void gnn_cache_plan_clear(struct gnn_cache_plan *plan)
{
	gnn_free(plan->slots);
	gnn_free(plan->cold_rows);
	gnn_free(plan->cold_slots);
	*plan = (struct gnn_cache_plan){ 0 };
}
