#include "trainer/quant/marks.h"

#include "lib/memory.h"

#define RANKED_DEGREES 65536 /* larger ones share the top rank */

static void mark_by_number(struct gnn_chunk_mark *marks,
			   const struct gnn_quantization *quantization)
{
	uint32_t node = 0;

	for (uint32_t chunk = 0; chunk < quantization->chunk_count; chunk++)
		for (; node < quantization->ends[chunk]; node++)
			marks[node].chunk = (uint8_t)chunk;
}

/* Among the chunks of the degree's class, or failing those of all, the nearest in mean degree. */
static uint8_t chunk_for(const struct gnn_quantization *quantization, double degree)
{
	uint32_t class_floor = 0;
	uint32_t best = 0;
	double best_distance = INFINITY;

	for (uint32_t chunk = 0; chunk < quantization->chunk_count; chunk++)
		if (quantization->floors[chunk] <= degree)
			class_floor = GNN_MAX(class_floor, quantization->floors[chunk]);
	for (uint32_t chunk = 0; chunk < quantization->chunk_count; chunk++) {
		double distance = fabs(quantization->degrees[chunk] - degree);

		distance += quantization->floors[chunk] == class_floor ? 0 : GNN_MAX_NODES;
		if (distance < best_distance) {
			best_distance = distance;
			best = chunk;
		}
	}
	return (uint8_t)best;
}

static int mark_by_degree(struct gnn_chunk_mark *marks, const struct gnn_quantization *quantization,
			  struct gnn_corpus *corpus, struct gnn_error *err)
{
	struct gnn_graph *graph = &corpus->graph;

	if (!graph->facts[GNN_FACT_LOOPED_DEGREE] &&
	    gnn_graph_load_facts(graph, 1 << GNN_FACT_LOOPED_DEGREE, err) < 0)
		return -1;
	for (uint32_t node = 0; node < graph->edges.node_count; node++)
		marks[node].chunk =
			chunk_for(quantization, graph->facts[GNN_FACT_LOOPED_DEGREE][node] - 1);
	return 0;
}

static uint32_t ranked_degree(const struct gnn_edges *edges, uint32_t node)
{
	return GNN_MIN(gnn_edges_degree(edges, node), RANKED_DEGREES - 1);
}

static int rank_degrees(struct gnn_chunk_mark *marks, const struct gnn_edges *edges,
			struct gnn_error *err)
{
	uint32_t *counts = gnn_alloc(RANKED_DEGREES, sizeof(*counts), err);

	if (!counts)
		return -1;
	for (uint32_t node = 0; node < edges->node_count; node++)
		counts[ranked_degree(edges, node)]++;
	for (uint32_t degree = 1; degree < RANKED_DEGREES; degree++)
		counts[degree] += counts[degree - 1];
	for (uint32_t node = 0; node < edges->node_count; node++)
		marks[node].rank =
			(uint8_t)((uint64_t)UINT8_MAX * counts[ranked_degree(edges, node)] /
				  edges->node_count);
	gnn_free(counts);
	return 0;
}

static int fill_marks(struct gnn_chunk_mark *marks, const struct gnn_quantization *quantization,
		      const struct gnn_roster *roster, struct gnn_corpus *corpus,
		      struct gnn_error *err)
{
	const struct gnn_summary *summary = &corpus->summary;

	if (quantization->protect[1] > 0 && rank_degrees(marks, &corpus->graph.edges, err) < 0)
		return -1;
	if (quantization->chunk_count == 1)
		return 0;
	if (quantization->dataset_digest == summary->digests[0] &&
	    quantization->ends[quantization->chunk_count - 1] == summary->node_count) {
		mark_by_number(marks, quantization);
		return 0;
	}

	struct gnn_roster_graph graph = { corpus->dataset, &corpus->graph.edges, corpus->env };
	int found = gnn_roster_apply(roster, &graph, marks, err);

	if (found != 0)
		return found < 0 ? -1 : 0;
	if (roster->chunks)
		gnn_note(corpus->env,
			 "the model's chunks are of another graph, so each node of %s takes "
			 "the ranges of the chunk that its in-degree suits",
			 corpus->name);
	return mark_by_degree(marks, quantization, corpus, err);
}

int gnn_engine_mark_nodes(struct gnn_engine *engine, const struct gnn_roster *roster,
			  struct gnn_corpus *corpus, struct gnn_error *err)
{
	struct gnn_network *network = engine->network;
	struct gnn_backend *backend = engine->backend;
	const size_t bytes = corpus->summary.node_count * sizeof(*engine->marks);
	struct gnn_chunk_mark *marks;

	if (!gnn_quantization_reads_nodes(&network->settings.quantization))
		return 0;
	marks = gnn_alloc(bytes, 1, err);
	if (marks && fill_marks(marks, &network->settings.quantization, roster, corpus, err) == 0)
		engine->marks = backend->memory->alloc(backend, bytes, err);
	if (engine->marks)
		GNN_RUN(backend, memory->upload, GNN_COMPUTE_QUEUE, engine->marks, marks, bytes);
	for (unsigned u = 0; u < network->unit_count; u++)
		network->units[u].layer.marks = engine->marks;
	gnn_free(marks);
	return engine->marks ? 0 : -1;
}
