/* The cache's plans, played out on a cache and compared with a plain simulation of the rule. */
#include <errno.h>

#include "lib/ahead/belady.h"
#include "t/tap.h"
#include "t/units/check.h"

#define ROWS 70
#define BATCHES 60
#define LARGEST 8

struct trial {
	uint32_t slot_count;
	unsigned in_flight;
	unsigned foreseen; /* batches a window */
	unsigned planned;  /* of those */
	uint32_t rows[BATCHES][LARGEST];
	uint32_t counts[BATCHES];

	uint32_t held[ROWS];  /* by slot: its row, plus one */
	uint32_t until[ROWS]; /* by slot: the first batch that may overwrite it */
	uint32_t misses;
	bool misplaced;
	bool overwrote;
};

static bool uses(const struct trial *trial, unsigned batch, uint32_t row)
{
	for (uint32_t i = 0; i < trial->counts[batch]; i++)
		if (trial->rows[batch][i] == row)
			return true;
	return false;
}

static void invent_batches(struct trial *trial, uint64_t *state)
{
	for (unsigned batch = 0; batch < BATCHES; batch++) {
		for (uint32_t tries = 1 + next_below(state, LARGEST); tries > 0; tries--) {
			uint32_t row = next_below(state, 1 + next_below(state, ROWS));

			if (!uses(trial, batch, row))
				trial->rows[batch][trial->counts[batch]++] = row;
		}
	}
}

static void play(struct trial *trial, unsigned batch, const struct gnn_cache_plan *plan)
{
	for (uint32_t i = 0; i < plan->cold_count; i++) {
		uint32_t slot = plan->cold_slots[i];

		trial->misplaced |= slot >= trial->slot_count;
		trial->misplaced |= i > 0 && plan->cold_rows[i] <= plan->cold_rows[i - 1];
		trial->overwrote |= batch < trial->until[slot];
		trial->held[slot] = plan->cold_rows[i] + 1;
	}
	for (uint32_t i = 0; i < trial->counts[batch]; i++) {
		trial->misplaced |= trial->held[plan->slots[i]] != trial->rows[batch][i] + 1;
		trial->until[plan->slots[i]] = batch + trial->in_flight;
	}
	trial->misses += plan->cold_count;
}

static int run_window(struct trial *trial, struct gnn_belady *belady, unsigned first,
		      struct gnn_error *err)
{
	uint16_t next_uses[BATCHES][LARGEST];
	struct gnn_cache_plan plan = { 0 };
	int status = 0;

	gnn_belady_start_window(belady);
	for (unsigned i = GNN_MIN(trial->foreseen, BATCHES - first); i-- > 0;)
		gnn_belady_foresee(belady, i, trial->rows[first + i], trial->counts[first + i],
				   next_uses[i]);
	for (unsigned i = 0; status == 0 && i < GNN_MIN(trial->planned, BATCHES - first); i++) {
		status = gnn_belady_plan(belady, i, trial->rows[first + i],
					 trial->counts[first + i], next_uses[i], &plan, err);
		if (status == 0)
			play(trial, first + i, &plan);
	}
	gnn_cache_plan_clear(&plan);
	return status;
}

static int run(struct trial *trial, struct gnn_error *err)
{
	struct gnn_belady *belady = gnn_belady_new(ROWS, trial->slot_count, trial->in_flight, err);
	int status = belady ? 0 : -1;

	for (unsigned first = 0; status == 0 && first < BATCHES; first += trial->planned)
		status = run_window(trial, belady, first, err);
	gnn_belady_free(belady);
	return status;
}

static uint32_t furthest_row(const struct trial *trial, const bool *cached, unsigned now)
{
	unsigned furthest = 0;
	uint32_t found = 0;

	for (uint32_t row = 0; row < ROWS; row++) {
		unsigned next = now;

		while (cached[row] && next < BATCHES && !uses(trial, next, row))
			next++;
		if (next > furthest) {
			furthest = next;
			found = row;
		}
	}
	return found;
}

static uint32_t fewest_misses(const struct trial *trial)
{
	bool cached[ROWS] = { 0 };
	uint32_t misses = 0;

	for (unsigned batch = 0; batch < BATCHES; batch++) {
		for (uint32_t i = 0; i < trial->counts[batch]; i++) {
			uint32_t row = trial->rows[batch][i];

			if (!cached[row] && misses++ >= trial->slot_count)
				cached[furthest_row(trial, cached, batch)] = false;
			cached[row] = true;
		}
	}
	return misses;
}

static void check_safety(void)
{
	bool misplaced = false;
	bool overwrote = false;
	uint64_t state = 0;
	struct gnn_error err;

	for (unsigned i = 0; i < 400; i++) {
		struct trial trial = { .in_flight = 1 + i % GNN_MAX_IN_FLIGHT };

		trial.slot_count = trial.in_flight * LARGEST + next_below(&state, 6);
		trial.foreseen = 1 + next_below(&state, 20);
		trial.planned = 1 + next_below(&state, trial.foreseen);
		invent_batches(&trial, &state);
		require(run(&trial, &err) == 0, &err);
		misplaced |= trial.misplaced;
		overwrote |= trial.overwrote;
	}
	tap_check(!misplaced, "every row is in its slot, across windows that are cut short");
	tap_check(!overwrote, "the slots of batches in flight are left alone");
}

/* Every window sees to the end, so cutting it short should cost nothing. */
static bool is_optimal(unsigned planned)
{
	bool optimal = true;
	uint64_t state = planned;
	struct gnn_error err;

	for (uint32_t slots = LARGEST; slots <= ROWS; slots += 2) {
		struct trial trial = { slots, 1, BATCHES, planned };

		invent_batches(&trial, &state);
		optimal &= run(&trial, &err) == 0 && trial.misses == fewest_misses(&trial);
	}
	return optimal;
}

static bool refuses_small_cache(void)
{
	struct trial trial = { 3, 2, 2, 2, { { 1, 2 }, { 3, 4 } }, { 2, 2 } };
	struct gnn_error err;

	return run(&trial, &err) < 0 && err.code == ENOBUFS && says(&err, "cannot hold");
}

static bool tells_budget_from_cache(void)
{
	struct trial trial = { 4, 2, 2, 2, { { 1, 2 }, { 3, 4 } }, { 2, 2 } };
	struct gnn_error err;
	struct gnn_belady *belady = gnn_belady_new(ROWS, trial.slot_count, trial.in_flight, &err);
	bool told;

	require(belady, &err);
	gnn_memory_set_limit(0, 1);
	told = run_window(&trial, belady, 0, &err) < 0 && err.code == ENOMEM;
	gnn_memory_set_limit(UINT64_MAX, 1);
	gnn_belady_free(belady);
	return told;
}

int main(void)
{
	check_safety();
	tap_check(is_optimal(BATCHES), "one window has the fewest misses possible");
	tap_check(is_optimal(7) && is_optimal(1), "so have many windows that see as far");
	tap_check(refuses_small_cache(), "too few slots for the batches in flight is an error");
	tap_check(tells_budget_from_cache(), "a refused allocation is another error");
	return tap_done();
}
