#include "trainer/infer/order.h"

#include <string.h>

#include "lib/bitset.h"

#define MAX_RANGE_ROWS 8192

struct frontier {
	const struct gnn_edges *edges;
	uint64_t *last; /* the lot added last */
	uint64_t *reached;
};

struct spreading {
	const uint64_t *offsets;
	const uint64_t *from;
	uint64_t *to;
};

static int reach_sources(void *context, const struct gnn_edge_span *span, uint32_t first,
			 uint32_t end, struct gnn_error *err)
{
	const struct spreading *spreading = context;
	const uint64_t *offsets = spreading->offsets;

	(void)err;
	for (uint32_t node = gnn_bitset_next(spreading->from, first, end); node < end;
	     node = gnn_bitset_next(spreading->from, node + 1, end))
		for (uint64_t edge = offsets[node]; edge < offsets[node + 1]; edge++)
			gnn_bitset_add(spreading->to, span->sources[edge - span->first]);
	return 0;
}

int gnn_reach_sources(const struct gnn_edges *edges, const uint64_t *from, uint64_t *to,
		      struct gnn_error *err)
{
	struct spreading spreading = { edges->offsets, from, to };

	return gnn_edges_scan(edges, from, reach_sources, &spreading, err);
}

static uint32_t add_reached(struct gnn_order *order, const struct frontier *frontier,
			    uint32_t count)
{
	uint32_t bound = frontier->edges->node_count;

	memset(frontier->last, 0, gnn_bitset_bytes(bound));
	for (uint32_t node = gnn_bitset_next(frontier->reached, 0, bound); node < bound;
	     node = gnn_bitset_next(frontier->reached, node + 1, bound)) {
		if (order->place_of[node] != GNN_NO_NODE)
			continue;
		order->place_of[node] = count;
		order->nodes[count++] = node;
		gnn_bitset_add(frontier->last, node);
	}
	return count;
}

static int spread(struct gnn_order *order, struct frontier *frontier, struct gnn_row_list asked,
		  unsigned hop_count, struct gnn_error *err)
{
	uint32_t node_count = frontier->edges->node_count;

	memset(order->place_of, 0xff, node_count * sizeof(*order->place_of));
	for (uint32_t i = 0; i < asked.count; i++)
		gnn_bitset_add(frontier->reached, asked.rows ? asked.rows[i] : i);
	order->counts[0] = add_reached(order, frontier, 0);
	for (unsigned h = 0; h < hop_count; h++) {
		if (order->counts[h] < node_count &&
		    gnn_reach_sources(frontier->edges, frontier->last, frontier->reached, err) < 0)
			return -1;
		order->counts[h + 1] = add_reached(order, frontier, order->counts[h]);
	}
	return 0;
}

int gnn_order_build(struct gnn_order *order, const struct gnn_edges *edges,
		    struct gnn_row_list asked, unsigned hop_count, struct gnn_error *err)
{
	uint32_t words = edges->node_count / 64 + 1;
	struct frontier frontier = { edges };
	int status = -1;

	if (GNN_GROW(order->nodes, edges->node_count, err) == 0 &&
	    GNN_GROW(order->place_of, edges->node_count, err) == 0 &&
	    GNN_GROW(order->counts, hop_count + 1, err) == 0 &&
	    GNN_GROW(frontier.last, words, err) == 0 && GNN_GROW(frontier.reached, words, err) == 0)
		status = spread(order, &frontier, asked, hop_count, err);
	gnn_free(frontier.last);
	gnn_free(frontier.reached);
	return status;
}

void gnn_order_clear(struct gnn_order *order)
{
	gnn_free(order->nodes);
	gnn_free(order->place_of);
	gnn_free(order->counts);
}

/* A range's rows and edges together. Even a small graph's ranges each read a small part of it. */
static uint64_t range_limit(const struct gnn_edges *edges)
{
	uint64_t limit = GNN_MIN(edges->node_count / 4, 1 << 17);

	return GNN_MAX(limit, 2048);
}

static struct gnn_sample_shape shape_of(const struct gnn_edges *edges, bool with_edges,
					uint64_t rows, uint64_t edge_count, uint32_t source_count)
{
	struct gnn_sample_shape shape = { with_edges, .edge_counts = { edge_count } };

	shape.node_counts[0] = (uint32_t)rows;
	shape.node_counts[1] = (uint32_t)GNN_MIN(rows + edge_count, source_count);
	memcpy(shape.data_widths, edges->data_widths, sizeof(shape.data_widths));
	return shape;
}

struct gnn_sample_shape gnn_ranges_bound(const struct gnn_edges *edges, bool with_edges)
{
	uint64_t most = range_limit(edges);
	uint64_t rows = GNN_MIN(GNN_MIN(most, MAX_RANGE_ROWS), edges->node_count);
	struct gnn_sample_shape shape;

	for (uint32_t node = 0; with_edges && node < edges->node_count; node++)
		most = GNN_MAX(most, gnn_edges_degree(edges, node) + 1ULL);
	shape = shape_of(edges, with_edges, rows, with_edges ? most : 0, edges->node_count);
	shape.node_counts[1] = (uint32_t)GNN_MIN(shape.node_counts[1], most);
	return shape;
}

int gnn_ranges_cut(struct gnn_ranges *ranges, const struct gnn_edges *edges, uint32_t row_count,
		   uint32_t source_count, struct gnn_error *err)
{
	bool with_edges = ranges->hopper;
	uint64_t limit = range_limit(edges);
	uint64_t most_rows = 0;
	uint64_t most_work = 0;

	for (uint32_t row = 0; row < row_count;) {
		uint32_t start = row;
		uint64_t work = 0;

		for (; row < row_count && row - start < MAX_RANGE_ROWS; row++) {
			uint64_t more =
				1 + (with_edges ? gnn_edges_degree(edges, ranges->nodes[row]) : 0);

			if (row > start && work + more > limit)
				break;
			work += more;
		}
		if (GNN_GROW(ranges->starts, ranges->count + 2, err) < 0)
			return -1;
		ranges->starts[++ranges->count] = row;
		ranges->edge_count += work - (row - start);
		most_rows = GNN_MAX(most_rows, row - start);
		most_work = GNN_MAX(most_work, work);
	}

	uint32_t count = GNN_MAX(ranges->count, 1);

	ranges->typical = shape_of(edges, with_edges, row_count / count, ranges->edge_count / count,
				   source_count);
	ranges->largest = shape_of(edges, with_edges, most_rows, most_work, source_count);
	ranges->largest.node_counts[1] = (uint32_t)GNN_MIN(most_work, source_count);
	return 0;
}

int gnn_ranges_produce(void *ranges, uint64_t first, size_t count, struct gnn_sample *samples,
		       unsigned worker, struct gnn_error *err)
{
	const struct gnn_ranges *self = ranges;

	for (size_t i = 0; i < count; i++) {
		const uint32_t *start = &self->starts[first + i];
		uint32_t rows = start[1] - start[0];

		if (gnn_sample_start(&samples[i], rows, err) < 0)
			return -1;
		memcpy(samples[i].nodes, self->nodes + start[0], rows * sizeof(*self->nodes));
	}
	if (!self->hopper)
		return 0;
	return gnn_hopper_advance(self->hopper, samples, count, GNN_ALL_NEIGHBORS, worker, err);
}
