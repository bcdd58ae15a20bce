#include "lib/sample/edges.h"

#include "lib/bitset.h"

uint64_t gnn_edges_bytes(const struct gnn_edges *edges, uint64_t edge_count)
{
	uint64_t words = 1;

	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++)
		words += edges->data_widths[kind];
	return edge_count * words * sizeof(uint32_t);
}

int gnn_edges_read(const struct gnn_edges *edges, uint32_t first, uint32_t end,
		   struct gnn_edge_span *span, struct gnn_error *err)
{
	uint64_t count = edges->offsets[end] - edges->offsets[first];

	span->first = edges->offsets[first];
	if (GNN_GROW(span->sources, count, err) < 0)
		return -1;
	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++)
		if (GNN_GROW(span->data[kind], count * edges->data_widths[kind], err) < 0)
			return -1;
	return count ? edges->read(edges->context, span, count, err) : 0;
}

void gnn_edge_span_clear(struct gnn_edge_span *span)
{
	gnn_free(span->sources);
	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++)
		gnn_free(span->data[kind]);
	*span = (struct gnn_edge_span){ 0 };
}

static uint32_t next_wanted(const struct gnn_edges *edges, const uint64_t *wanted, uint32_t from)
{
	return wanted ? gnn_bitset_next(wanted, from, edges->node_count) : from;
}

/* A span ends after a wanted row, before it grows too long or crosses a long unwanted stretch. */
static uint32_t span_end(const struct gnn_edges *edges, const uint64_t *wanted, uint32_t first)
{
	const uint64_t *offsets = edges->offsets;
	uint32_t end = first + 1;

	for (;;) {
		uint32_t row = next_wanted(edges, wanted, end);

		if (row == edges->node_count ||
		    offsets[row + 1] - offsets[first] > edges->span_edges ||
		    offsets[row] - offsets[end] > edges->span_edges / 4)
			return end;
		end = row + 1;
	}
}

int gnn_edges_scan(const struct gnn_edges *edges, const uint64_t *wanted, gnn_edge_visitor *visit,
		   void *context, struct gnn_error *err)
{
	struct gnn_edge_span span = { 0 };
	uint32_t first = next_wanted(edges, wanted, 0);
	int status = 0;

	if (edges->resident.sources)
		return visit(context, &edges->resident, 0, edges->node_count, err);
	while (status == 0 && first < edges->node_count) {
		uint32_t end = span_end(edges, wanted, first);

		status = gnn_edges_read(edges, first, end, &span, err);
		if (status == 0)
			status = visit(context, &span, first, end, err);
		first = next_wanted(edges, wanted, end);
	}
	gnn_edge_span_clear(&span);
	return status;
}
