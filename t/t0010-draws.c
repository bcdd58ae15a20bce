/* Draws of neighbours, and the shuffle. The keys are fixed, so the statistics are too. */
#include <math.h>

#include "lib/sample/draw.h"
#include "t/tap.h"
#include "t/units/check.h"

#define LARGEST 200
#define TRIALS 20000

typedef void drawer(uint32_t trial, uint32_t degree, uint32_t count, uint32_t *places);

static uint32_t sources[LARGEST];

static void draw_by_node(uint32_t trial, uint32_t degree, uint32_t count, uint32_t *places)
{
	gnn_draw_uniform(1, trial, degree, count, places);
}

static void draw_labor(uint32_t trial, uint32_t degree, uint32_t count, uint32_t *places)
{
	gnn_draw_labor(gnn_random(1, trial), sources, degree, count, places);
}

static void draw_shuffled(uint32_t trial, uint32_t degree, uint32_t count, uint32_t *places)
{
	for (uint32_t i = 0; i < count; i++)
		places[i] = gnn_draw_shuffled(gnn_random(1, trial), i, degree);
}

/* Floyd's algorithm with its bound one short, a mistake that has been made. */
static void draw_badly(uint32_t trial, uint32_t degree, uint32_t count, uint32_t *places)
{
	for (uint32_t i = 0, j = degree - count; i < count; i++, j++) {
		places[i] = gnn_random_below(gnn_random(gnn_random(1, trial), i), j);
		for (uint32_t earlier = 0; earlier < i; earlier++)
			places[i] = places[earlier] == places[i] ? j : places[i];
	}
}

static bool is_likely(uint32_t hits, double chance)
{
	return fabs(hits - TRIALS * chance) <= 5 * sqrt(TRIALS * chance * (1 - chance));
}

static bool mark_distinct(const uint32_t *places, uint32_t count, uint32_t degree, bool *taken)
{
	for (uint32_t i = 0; i < count; i++) {
		if (places[i] >= degree || taken[places[i]])
			return false;
		taken[places[i]] = true;
	}
	return true;
}

/* Each place, and each pair of adjacent places, is within five deviations of its share. */
static bool is_uniform(drawer *draw, uint32_t degree, uint32_t count)
{
	double chance = (double)count / degree;
	uint32_t singles[LARGEST] = { 0 };
	uint32_t pairs[LARGEST] = { 0 };
	bool uniform = true;

	for (uint32_t trial = 0; trial < TRIALS; trial++) {
		uint32_t places[LARGEST];
		bool taken[LARGEST] = { 0 };

		draw(trial, degree, count, places);
		uniform &= mark_distinct(places, count, degree, taken);
		for (uint32_t place = 0; place < degree; place++) {
			singles[place] += taken[place];
			pairs[place] += taken[place] & taken[place ? place - 1 : degree - 1];
		}
	}
	for (uint32_t place = 0; place < degree; place++)
		uniform &= is_likely(singles[place], chance) &&
			   is_likely(pairs[place], chance * (count - 1) / (degree - 1));
	return uniform;
}

static bool labor_keeps_least(uint64_t key, uint32_t degree, uint32_t count)
{
	uint32_t places[LARGEST];
	bool taken[LARGEST] = { 0 };
	bool right;

	gnn_draw_labor(key, sources, degree, count, places);
	right = mark_distinct(places, count, degree, taken);
	for (uint32_t i = 0; i < degree; i++) {
		uint32_t smaller = 0;

		for (uint32_t j = 0; j < degree; j++)
			smaller += gnn_random(key, sources[j]) < gnn_random(key, sources[i]);
		right &= taken[i] == (smaller < count);
	}
	return right;
}

static bool shuffles(uint32_t count)
{
	uint32_t *places = zeroed(count, sizeof(*places));
	bool *taken = zeroed(count, sizeof(*taken));
	bool distinct;

	draw_shuffled(count, count, count, places);
	distinct = mark_distinct(places, count, count, taken);
	gnn_free(places);
	gnn_free(taken);
	return distinct;
}

int main(void)
{
	/* The methods change at degree 65, and where the fan-out's square passes 8 degrees. */
	static const uint32_t sizes[][2] = { { 2, 1 },   { 3, 2 },    { 10, 3 },   { 64, 10 },
					     { 64, 63 }, { 65, 1 },   { 65, 22 },  { 65, 23 },
					     { 65, 64 }, { 200, 15 }, { 200, 100 } };
	bool least = true;
	bool permutes = shuffles(65536) && shuffles(65537);

	for (uint32_t i = 0; i < LARGEST; i++)
		sources[i] = 3 * i + 1;
	for (size_t i = 0; i < GNN_COUNT(sizes); i++)
		tap_check(is_uniform(draw_by_node, sizes[i][0], sizes[i][1]),
			  "%u of %u neighbours are distinct and uniform", sizes[i][1], sizes[i][0]);
	tap_check(!is_uniform(draw_badly, 2, 1) && !is_uniform(draw_badly, 64, 10),
		  "a bound that is one short is noticed");
	tap_check(is_uniform(draw_labor, 2, 1) && is_uniform(draw_labor, 30, 7),
		  "LABOR is uniform");
	for (uint32_t degree = 2; degree < 40; degree++)
		for (uint32_t count = 1; count < degree; count++)
			least &= labor_keeps_least(degree << 8 | count, degree, count);
	tap_check(least, "LABOR keeps the sources of least variate");
	for (uint32_t count = 1; count < 300; count++)
		permutes &= shuffles(count);
	tap_check(permutes, "the shuffle is a permutation");
	tap_check(is_uniform(draw_shuffled, 2, 1) && is_uniform(draw_shuffled, 5, 2) &&
			  is_uniform(draw_shuffled, 70, 8),
		  "its first places are uniform");
	return tap_done();
}
