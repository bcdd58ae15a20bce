#include "trainer/data/graph.h"

#include <math.h>

#include "lib/memory.h"
#include "lib/random.h"

static const enum gnn_array data_arrays[GNN_EDGE_DATA_COUNT] = {
	[GNN_WEIGHT_DATA] = GNN_EDGE_WEIGHTS,
	[GNN_ATTRIBUTE_DATA] = GNN_EDGE_ATTRIBUTES,
};

static size_t row_bytes(const struct gnn_graph *graph, enum gnn_array array)
{
	const struct gnn_shape *shape = &gnn_dataset_contents(graph->dataset)->arrays[array];

	return shape->width * gnn_type_size(shape->type);
}

int gnn_graph_read(struct gnn_graph *graph, enum gnn_array array, uint64_t first, uint64_t count,
		   void *out, struct gnn_error *err)
{
	graph->decoded_bytes += count * row_bytes(graph, array);
	return count ? gnn_dataset_read(graph->dataset, array, first, count, out, err) : 0;
}

static int read_edges(void *context, const struct gnn_edge_span *span, uint64_t count,
		      struct gnn_error *err)
{
	struct gnn_graph *graph = context;

	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++)
		if (graph->edges.data_widths[kind] &&
		    gnn_graph_read(graph, data_arrays[kind], span->first, count, span->data[kind],
				   err))
			return -1;
	if (gnn_check_interrupt(gnn_dataset_env(graph->dataset), err) < 0)
		return -1;
	return gnn_graph_read(graph, GNN_EDGE_SOURCES, span->first, count, span->sources, err);
}

int gnn_graph_open(struct gnn_graph *graph, struct gnn_dataset *dataset, unsigned edge_data,
		   struct gnn_error *err)
{
	const struct gnn_contents *contents = gnn_dataset_contents(dataset);
	struct gnn_edges *edges = &graph->edges;
	uint64_t span_bytes = GNN_MIN(GNN_MAX(gnn_memory_limit() / 128, GNN_MIB), 32 * GNN_MIB);

	graph->dataset = dataset;
	graph->position_width = contents->arrays[GNN_POSITIONS].width;
	*edges = (struct gnn_edges){ contents->node_count, .context = graph, .read = read_edges };
	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++)
		if (edge_data & (1U << kind))
			edges->data_widths[kind] = contents->arrays[data_arrays[kind]].width;
	edges->span_edges = span_bytes / gnn_edges_bytes(edges, 1);
	edges->offsets = gnn_dataset_load(dataset, GNN_EDGE_OFFSETS, err);
	return edges->offsets ? 0 : -1;
}

void gnn_graph_close(struct gnn_graph *graph)
{
	gnn_free(graph->edges.offsets);
	gnn_edge_span_clear(&graph->edges.resident);
	for (unsigned fact = 0; fact < GNN_FACT_COUNT; fact++)
		gnn_free(graph->facts[fact]);
	gnn_free(graph->labels);
}

uint64_t gnn_graph_edge_bytes(const struct gnn_graph *graph)
{
	return gnn_edges_bytes(&graph->edges, graph->edges.offsets[graph->edges.node_count]);
}

int gnn_graph_load_edges(struct gnn_graph *graph, struct gnn_error *err)
{
	return gnn_edges_read(&graph->edges, 0, graph->edges.node_count, &graph->edges.resident,
			      err);
}

static void measure_loop(struct gnn_graph *graph, const struct gnn_edge_span *span, uint32_t node)
{
	uint64_t start = graph->edges.offsets[node] - span->first;
	uint32_t degree = gnn_edges_degree(&graph->edges, node);
	bool weighted = graph->facts[GNN_FACT_LOOPED_WEIGHT];
	uint32_t loops = 0;
	double others = 0;
	float own = 1;

	for (uint32_t i = 0; i < degree; i++)
		loops += span->sources[start + i] == node;
	if (graph->facts[GNN_FACT_LOOPED_DEGREE])
		graph->facts[GNN_FACT_LOOPED_DEGREE][node] = (float)(degree - loops + 1);
	if (!weighted)
		return;
	for (uint64_t edge = start; edge < start + degree; edge++) {
		if (span->sources[edge] == node)
			own = span->data[GNN_WEIGHT_DATA][edge];
		else
			others += span->data[GNN_WEIGHT_DATA][edge];
	}
	graph->facts[GNN_FACT_LOOPED_WEIGHT][node] = (float)(others + own);
	graph->facts[GNN_FACT_LOOP_WEIGHT][node] = own;
}

static int measure_loops(void *context, const struct gnn_edge_span *span, uint32_t first,
			 uint32_t end, struct gnn_error *err)
{
	(void)err;
	for (uint32_t node = first; node < end; node++)
		measure_loop(context, span, node);
	return 0;
}

int gnn_graph_load_facts(struct gnn_graph *graph, unsigned facts, struct gnn_error *err)
{
	bool scans = false;

	for (unsigned fact = GNN_FACT_LOOPED_DEGREE; fact <= GNN_FACT_LOOP_WEIGHT; fact++) {
		if (!(facts & (1U << fact)))
			continue;
		if (GNN_GROW(graph->facts[fact], graph->edges.node_count, err) < 0)
			return -1;
		scans = true;
	}
	if (scans && gnn_edges_scan(&graph->edges, NULL, measure_loops, graph, err) < 0)
		return -1;
	if (!(facts & (1U << GNN_FACT_POSITION)))
		return 0;
	graph->facts[GNN_FACT_POSITION] = gnn_dataset_load(graph->dataset, GNN_POSITIONS, err);
	return graph->facts[GNN_FACT_POSITION] ? 0 : -1;
}

int gnn_graph_load_labels(struct gnn_graph *graph, struct gnn_error *err)
{
	graph->label_bytes = row_bytes(graph, GNN_LABELS);
	graph->labels = gnn_dataset_load(graph->dataset, GNN_LABELS, err);
	return graph->labels ? 0 : -1;
}

int gnn_graph_invent_labels(struct gnn_graph *graph, uint32_t class_count, uint64_t seed,
			    struct gnn_error *err)
{
	uint64_t key = gnn_random_key(seed, GNN_RANDOM_LABELS);
	uint32_t *labels = gnn_alloc(graph->edges.node_count, sizeof(*labels), err);

	if (!labels)
		return -1;
	for (uint32_t node = 0; node < graph->edges.node_count; node++)
		labels[node] = gnn_random_below(gnn_random(key, node), class_count);
	graph->labels = (char *)labels;
	graph->label_bytes = sizeof(*labels);
	return 0;
}

struct reaching {
	const struct gnn_graph *graph;
	enum gnn_pseudo pseudo;
	float reach;
};

static int reach_positions(void *context, const struct gnn_edge_span *span, uint32_t first,
			   uint32_t end, struct gnn_error *err)
{
	struct reaching *reaching = context;
	const uint64_t *offsets = reaching->graph->edges.offsets;
	const float *positions = reaching->graph->facts[GNN_FACT_POSITION];
	size_t width = reaching->graph->position_width;

	(void)err;
	for (uint32_t node = first; node < end; node++) {
		for (uint64_t edge = offsets[node]; edge < offsets[node + 1]; edge++) {
			const float *source = positions + span->sources[edge - span->first] * width;
			float reach = gnn_edge_reach(reaching->pseudo, source,
						     positions + node * width, (uint32_t)width);

			reaching->reach = fmaxf(reaching->reach, reach);
		}
	}
	return 0;
}

static int reach_attributes(void *context, const struct gnn_edge_span *span, uint32_t first,
			    uint32_t end, struct gnn_error *err)
{
	struct reaching *reaching = context;
	const struct gnn_edges *edges = &reaching->graph->edges;
	uint64_t count = edges->offsets[end] - edges->offsets[first];
	const float *values = span->data[GNN_ATTRIBUTE_DATA];

	(void)err;
	for (uint64_t i = 0; i < count * edges->data_widths[GNN_ATTRIBUTE_DATA]; i++)
		if (!(values[i] >= 0 && values[i] <= 1))
			reaching->reach = -1;
	return 0;
}

int gnn_graph_reach(const struct gnn_graph *graph, enum gnn_pseudo pseudo, float *reach,
		    struct gnn_error *err)
{
	const struct gnn_edges *edges = &graph->edges;
	gnn_edge_visitor *visit = pseudo == GNN_PSEUDO_GIVEN ? reach_attributes : reach_positions;
	struct reaching reaching = { graph, pseudo };

	if (pseudo == GNN_PSEUDO_DEGREE) {
		for (uint32_t node = 0; node < edges->node_count; node++)
			reaching.reach =
				fmaxf(reaching.reach, (float)gnn_edges_degree(edges, node));
	} else if (gnn_edges_scan(edges, NULL, visit, &reaching, err) < 0) {
		return -1;
	}
	*reach = reaching.reach == 0 ? 1 : reaching.reach;
	return 0;
}

struct counting {
	const uint64_t *offsets;
	uint16_t *degrees;
};

static int count_sources(void *context, const struct gnn_edge_span *span, uint32_t first,
			 uint32_t end, struct gnn_error *err)
{
	const struct counting *counting = context;

	(void)err;
	for (uint64_t i = 0; i < counting->offsets[end] - counting->offsets[first]; i++)
		counting->degrees[span->sources[i]] +=
			counting->degrees[span->sources[i]] < UINT16_MAX;
	return 0;
}

uint16_t *gnn_graph_out_degrees(const struct gnn_graph *graph, struct gnn_error *err)
{
	uint16_t *degrees = gnn_alloc(graph->edges.node_count, sizeof(*degrees), err);
	struct counting counting = { graph->edges.offsets, degrees };

	if (degrees && gnn_edges_scan(&graph->edges, NULL, count_sources, &counting, err) < 0) {
		gnn_free(degrees);
		return NULL;
	}
	return degrees;
}
