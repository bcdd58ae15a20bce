#include "tools/bench/graph.h"

#include "lib/memory.h"
#include "lib/random.h"

/* Uniform in [-1, 1). */
static float *draw(uint64_t count, uint64_t key, struct gnn_error *err)
{
	float *values = gnn_alloc(count, sizeof(*values), err);

	for (uint64_t i = 0; values && i < count; i++)
		values[i] = (float)(2 * gnn_random_unit(gnn_random(key, i)) - 1);
	return values;
}

int bench_problem_load(struct bench_problem *problem, struct gnn_dataset *dataset, bool weighted,
		       uint64_t seed, struct gnn_error *err)
{
	const struct gnn_contents *contents = gnn_dataset_contents(dataset);
	struct gnn_sparse *graph = &problem->graph;
	uint64_t cells = (uint64_t)contents->node_count * problem->widest;
	uint64_t results = problem->kernel == BENCH_SDDMM ? contents->edge_count : cells;
	uint64_t words = cells + results + contents->edge_count * (1 + weighted) +
			 2ULL * contents->node_count;

	if (contents->edge_count == 0)
		return gnn_fail(err, "%s has no edges, so there is nothing to time",
				gnn_dataset_path(dataset));
	if (gnn_memory_require(words * sizeof(float), "the graph with its features", err) < 0)
		return gnn_fail_adding(err, ", or give a smaller --dim");
	graph->rows = graph->columns = contents->node_count;
	graph->entry_count = contents->edge_count;
	graph->offsets = gnn_dataset_load(dataset, GNN_EDGE_OFFSETS, err);
	graph->indices = graph->offsets ? gnn_dataset_load(dataset, GNN_EDGE_SOURCES, err) : NULL;
	problem->features = graph->indices ? draw(cells, gnn_random(seed, 0), err) : NULL;
	if (!problem->features || !weighted)
		return problem->features ? 0 : -1;
	graph->values = draw(graph->entry_count, gnn_random(seed, 1), err);
	return graph->values ? 0 : -1;
}

void bench_problem_clear(struct bench_problem *problem)
{
	gnn_free((void *)problem->graph.offsets);
	gnn_free((void *)problem->graph.indices);
	gnn_free((void *)problem->graph.values);
	gnn_free(problem->features);
}

double bench_bytes(const struct bench_problem *problem, uint32_t width, bool gathered)
{
	double nodes = problem->graph.rows;
	double edges = (double)problem->graph.entry_count;
	double structure = 2 * nodes + edges * (problem->graph.values ? 2 : 1);
	double result = problem->kernel == BENCH_SDDMM ? edges : nodes * width;
	double own_rows = problem->kernel == BENCH_SPMM ? 0 : nodes;
	double rows_read = gathered ? edges + own_rows : nodes;

	return (structure + result + rows_read * width) * sizeof(float);
}
