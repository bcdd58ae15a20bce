#include "t/units/graph.h"

#include "t/units/check.h"

static bool is_isolated(uint32_t node)
{
	return node % 7 == 5;
}

static int read_edges(void *context, const struct gnn_edge_span *span, uint64_t count,
		      struct gnn_error *err)
{
	struct toy *toy = context;
	const struct gnn_edge_span *all = &toy->resident.resident;

	if (toy->unreadable)
		return gnn_fail(err, "the edges are unreadable");
	toy->reads++;
	memcpy(span->sources, all->sources + span->first, count * sizeof(*span->sources));
	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++) {
		size_t width = toy->resident.data_widths[kind];

		memcpy(span->data[kind], all->data[kind] + span->first * width,
		       count * width * sizeof(float));
	}
	return 0;
}

static uint64_t add_row(struct gnn_edges *edges, uint32_t row, uint32_t degree, uint64_t *state)
{
	uint32_t gap = 2 * edges->node_count / degree + 1;
	uint64_t end = edges->offsets[row];
	struct gnn_error err;

	for (uint32_t source = next_below(state, gap); source < edges->node_count;
	     source += 1 + next_below(state, gap)) {
		require(GNN_GROW(edges->resident.sources, end + 1, &err) == 0, &err);
		edges->resident.sources[end] = source;
		end += !is_isolated(source) && !is_isolated(row);
	}
	return end;
}

void toy_open(struct toy *toy, uint32_t node_count, uint32_t mean_degree)
{
	struct gnn_edges *edges = &toy->resident;
	uint64_t state = 0;

	*toy = (struct toy){ { node_count, .data_widths = { 1, TOY_ATTRIBUTES } } };
	edges->offsets = zeroed(node_count + 1, sizeof(*edges->offsets));
	toy->nodes = zeroed(node_count, sizeof(*toy->nodes));
	for (uint32_t row = 0; row < node_count; row++) {
		toy->nodes[row] = row;
		edges->offsets[row + 1] =
			add_row(edges, row, mean_degree * (row % 50 ? 1 : 20), &state);
	}
	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++) {
		uint64_t count = edges->offsets[node_count] * edges->data_widths[kind];

		edges->resident.data[kind] = zeroed(count, sizeof(float));
		for (uint64_t i = 0; i < count; i++)
			edges->resident.data[kind][i] = next_between(&state, 0.05, 1);
	}
	toy->on_disk = *edges;
	toy->on_disk.resident = (struct gnn_edge_span){ 0 };
	toy->on_disk.span_edges = 100;
	toy->on_disk.context = toy;
	toy->on_disk.read = read_edges;
}

void toy_close(struct toy *toy)
{
	gnn_edge_span_clear(&toy->resident.resident);
	gnn_free(toy->resident.offsets);
	gnn_free(toy->nodes);
}

struct gnn_schedule toy_schedule(const struct toy *toy, const struct gnn_edges *edges,
				 struct gnn_sampling sampling, struct gnn_pool *pool)
{
	struct gnn_error err;
	struct gnn_hopper *hopper = gnn_hopper_new(edges, sampling.method, pool, &err);

	require(hopper, &err);
	return (struct gnn_schedule){ sampling, true, toy->nodes, edges->node_count, hopper };
}

bool samples_equal(struct gnn_sample *a, struct gnn_sample *b)
{
	struct gnn_sample_array first[GNN_MAX_SAMPLE_ARRAYS];
	struct gnn_sample_array second[GNN_MAX_SAMPLE_ARRAYS];
	unsigned count = gnn_sample_arrays(a, first);
	bool same = gnn_sample_arrays(b, second) == count;

	for (unsigned i = 0; same && i < count; i++)
		same = first[i].count == second[i].count &&
		       memcmp(*first[i].data, *second[i].data,
			      first[i].count * gnn_type_size(first[i].type)) == 0;
	return same;
}
