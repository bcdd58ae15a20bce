/* The generator's promises, checked on whole arrays by counting. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/generate.h"
#include "lib/memory.h"
#include "lib/types.h"
#include "t/tap.h"

static struct gnn_error err;

static void *must(void *memory)
{
	if (memory)
		return memory;
	printf("Bail out! %s\n", err.message);
	exit(1);
}

static void *make_in_pieces(const struct gnn_recipe *recipe, enum gnn_generated array,
			    uint64_t count, uint64_t piece)
{
	struct gnn_generator *generator = must(gnn_generator_new(recipe, &err));
	uint32_t *values = must(gnn_alloc(count, sizeof(*values), &err));

	for (uint64_t first = 0; first < count; first += piece)
		if (gnn_generate(generator, array, first, GNN_MIN(first + piece, count),
				 values + first, &err) < 0)
			must(NULL);
	gnn_generator_free(generator);
	return values;
}

static void *make(const struct gnn_recipe *recipe, enum gnn_generated array, uint64_t count)
{
	return make_in_pieces(recipe, array, count, count);
}

static bool is_simple_and_symmetric(uint32_t nodes, uint64_t edges)
{
	struct gnn_recipe recipe = { 1, nodes, edges, .class_count = 2, .homophily = 0.9 };
	uint32_t *ends = make(&recipe, GNN_GENERATED_EDGES, 2 * edges);
	bool *seen = must(gnn_alloc((uint64_t)nodes * nodes, sizeof(*seen), &err));
	bool ok = true;

	for (uint64_t e = 0; ok && e < edges; e++) {
		uint32_t from = ends[e], to = ends[edges + e];

		ok = from < nodes && to < nodes && from != to && !seen[from * nodes + to];
		if (ok)
			seen[from * nodes + to] = true;
	}
	for (uint64_t e = 0; ok && e < edges; e++)
		ok = seen[ends[edges + e] * nodes + ends[e]];
	gnn_free(seen);
	gnn_free(ends);
	return ok;
}

static bool every_small_graph_is_simple(void)
{
	for (uint32_t nodes = 2; nodes <= 18; nodes++)
		for (uint32_t edges = 0; edges <= nodes * (nodes - 1); edges += 2)
			if (!is_simple_and_symmetric(nodes, edges))
				return false;
	return true;
}

static bool pieces_agree(const struct gnn_recipe *recipe, enum gnn_generated array, uint64_t count)
{
	void *whole = make(recipe, array, count);
	void *pieces = make_in_pieces(recipe, array, count, 333);
	bool same = memcmp(whole, pieces, count * sizeof(uint32_t)) == 0;

	gnn_free(whole);
	gnn_free(pieces);
	return same;
}

static void check_structure(const struct gnn_recipe *recipe)
{
	uint64_t edges = recipe->edge_count;
	uint32_t *ends = make(recipe, GNN_GENERATED_EDGES, 2 * edges);
	uint32_t *labels = make(recipe, GNN_GENERATED_LABELS, recipe->node_count);
	uint32_t *degrees = must(gnn_alloc(recipe->node_count, sizeof(*degrees), &err));
	double within = 0, distance = 0, over_30 = 0, over_120 = 0;

	for (uint64_t e = 0; e < edges; e++) {
		within += labels[ends[e]] == labels[ends[edges + e]];
		distance += fabs((double)ends[e] - ends[edges + e]) / recipe->node_count;
		over_30 += ++degrees[ends[e]] == 30;
		over_120 += degrees[ends[e]] == 120;
	}

	double exponent = 1 + log(over_30 / over_120) / log(4);

	within /= (double)edges;
	distance /= (double)edges;
	tap_check(fabs(within - 0.6) < 0.02, "0.5 + 0.5 / 5 of edges are in a class: %.3f", within);
	tap_check(fabs(exponent - 2.5) < 0.25, "the degrees' exponent is 2.5: %.2f", exponent);
	tap_check(fabs(distance - 1.0 / 3) < 0.01, "numbers have no locality: %.3f", distance);
	gnn_free(degrees);
	gnn_free(labels);
	gnn_free(ends);
}

/* Measures class 0's centre, and the deviation around it. */
static void check_features(const struct gnn_recipe *recipe)
{
	uint64_t nodes = recipe->node_count, width = recipe->feature_count;
	float *x = make(recipe, GNN_GENERATED_FEATURES, nodes * width);
	uint32_t *labels = make(recipe, GNN_GENERATED_LABELS, nodes);
	double members = (double)nodes / recipe->class_count;
	double centre_squares = 0, squares = 0;

	for (uint64_t column = 0; column < width; column++) {
		double mean = 0;

		for (uint64_t node = 0; node < nodes; node++) {
			double value = labels[node] == 0 ? x[node * width + column] : 0;

			mean += value / members;
			squares += value * value / members;
		}
		centre_squares += mean * mean;
	}
	if (recipe->density > 0) {
		tap_check(fabs(squares / (double)width - recipe->density) < 0.005,
			  "binary features have the density asked for");
	} else {
		tap_check(fabs(sqrt(centre_squares) - recipe->signal) < 0.05,
			  "a class's centre has the length asked for");
		tap_check(fabs((squares - centre_squares) / (double)width - 1) < 0.03,
			  "the noise has deviation 1");
	}
	gnn_free(labels);
	gnn_free(x);
}

static bool parts_are_disjoint(const struct gnn_recipe *recipe)
{
	bool *seen = must(gnn_alloc(recipe->node_count, sizeof(*seen), &err));
	bool ok = true;

	for (unsigned part = 0; part < 3; part++) {
		uint32_t size = recipe->part_sizes[part];
		uint32_t *nodes = make(recipe, GNN_GENERATED_TRAIN + part, size);

		for (uint32_t i = 0; ok && i < size; i++) {
			ok = nodes[i] < recipe->node_count && !seen[nodes[i]];
			if (ok)
				seen[nodes[i]] = true;
		}
		gnn_free(nodes);
	}
	gnn_free(seen);
	return ok;
}

int main(void)
{
	struct gnn_recipe recipe = {
		.node_count = 20000,
		.edge_count = 200000,
		.feature_count = 7,
		.class_count = 5,
		.part_sizes = { 12000, 3000, 5000 },
		.homophily = 0.5,
		.signal = 1.5,
	};

	tap_check(every_small_graph_is_simple(),
		  "every size up to complete is simple and symmetric");
	tap_check(is_simple_and_symmetric(2049, 100000), "so is a larger graph");
	tap_check(pieces_agree(&recipe, GNN_GENERATED_EDGES, 400000), "edges ignore the ranges");
	tap_check(pieces_agree(&recipe, GNN_GENERATED_FEATURES, 140000),
		  "features ignore them too");
	tap_check(parts_are_disjoint(&recipe), "the split's parts are disjoint");
	check_structure(&recipe);
	check_features(&recipe);
	recipe.density = 0.1;
	check_features(&recipe);
	return tap_done();
}
