#include "lib/sample/hop.h"

#include <string.h>

#include "lib/bitset.h"
#include "lib/random.h"
#include "lib/sample/draw.h"
#include "lib/sample/renumber.h"

#define LOOK_AHEAD 8

struct gnn_hopper {
	const struct gnn_edges *edges;
	enum gnn_sampler_method method;
	struct gnn_pool *pool;
	struct gnn_renumbering *renumberings; /* by worker */
};

struct gnn_hopper *gnn_hopper_new(const struct gnn_edges *edges, enum gnn_sampler_method method,
				  struct gnn_pool *pool, struct gnn_error *err)
{
	struct gnn_hopper *hopper = gnn_alloc(1, sizeof(*hopper), err);

	if (!hopper)
		return NULL;
	*hopper = (struct gnn_hopper){ edges, method, pool };
	hopper->renumberings = gnn_alloc(gnn_pool_size(pool), sizeof(*hopper->renumberings), err);
	if (!hopper->renumberings) {
		gnn_free(hopper);
		return NULL;
	}
	return hopper;
}

void gnn_hopper_free(struct gnn_hopper *hopper)
{
	if (!hopper)
		return;
	for (unsigned worker = 0; worker < gnn_pool_size(hopper->pool); worker++)
		gnn_renumbering_clear(&hopper->renumberings[worker]);
	gnn_free(hopper->renumberings);
	gnn_free(hopper);
}

int gnn_hopper_renumber(struct gnn_hopper *hopper, struct gnn_sample *sample, unsigned worker,
			struct gnn_error *err)
{
	return gnn_renumber_hop(&hopper->renumberings[worker], sample, hopper->edges->node_count,
				err);
}

/* The degrees alone fix where each row's edges will go. */
static int lay_out(const struct gnn_edges *edges, struct gnn_sample *sample, uint32_t fanout,
		   struct gnn_error *err)
{
	struct gnn_sample_shape *shape = &sample->shape;
	struct gnn_hop *hop = &sample->hops[shape->hop_count];
	uint32_t rows = gnn_shape_nodes(shape);
	uint64_t total = 0;

	if (GNN_GROW(hop->offsets, (uint64_t)rows + 1, err) < 0)
		return -1;
	for (uint32_t row = 0; row < rows; row++) {
		uint32_t degree = gnn_edges_degree(edges, sample->nodes[row]);

		hop->offsets[row] = total;
		total += GNN_MIN(degree, fanout);
	}
	hop->offsets[rows] = total;
	shape->edge_counts[shape->hop_count] = total;
	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++) {
		shape->data_widths[kind] = edges->data_widths[kind];
		if (GNN_GROW(hop->data[kind], total * edges->data_widths[kind], err) < 0)
			return -1;
	}
	return GNN_GROW(hop->sources, total, err);
}

/* One sample's hop over one span. A row's sources first hold places within its stored row. */
struct filling {
	const struct gnn_hopper *hopper;
	const struct gnn_edge_span *span;
	const uint32_t *nodes;
	struct gnn_hop *hop;
	uint64_t key;
};

static struct filling filling_of(const struct gnn_hopper *hopper, struct gnn_sample *sample,
				 const struct gnn_edge_span *span)
{
	unsigned h = sample->shape.hop_count;

	return (struct filling){ hopper, span, sample->nodes, &sample->hops[h],
				 gnn_random(sample->key, h) };
}

static uint64_t start_of(const struct filling *filling, uint32_t row)
{
	return filling->hopper->edges->offsets[filling->nodes[row]] - filling->span->first;
}

static uint32_t kept_of(const struct filling *filling, uint32_t row)
{
	return (uint32_t)(filling->hop->offsets[row + 1] - filling->hop->offsets[row]);
}

static void choose_places(const struct filling *filling, uint32_t row)
{
	uint32_t node = filling->nodes[row];
	uint32_t degree = gnn_edges_degree(filling->hopper->edges, node);
	uint32_t count = kept_of(filling, row);
	const uint32_t *stored = filling->span->sources + start_of(filling, row);
	uint32_t *places = filling->hop->sources + filling->hop->offsets[row];

	if (count == 0)
		return;
	__builtin_prefetch(stored);
	if (count == degree) {
		for (uint32_t i = 0; i < count; i++)
			places[i] = i;
	} else if (filling->hopper->method == GNN_SAMPLE_LABOR) {
		gnn_draw_labor(filling->key, stored, degree, count, places);
	} else {
		gnn_draw_uniform(filling->key, node, degree, count, places);
		for (uint32_t i = 0; i < count; i++)
			__builtin_prefetch(stored + places[i]);
	}
}

static void take_places(const struct filling *filling, uint32_t row)
{
	uint64_t start = start_of(filling, row);
	uint64_t first = filling->hop->offsets[row];
	uint32_t count = kept_of(filling, row);
	uint32_t *places = filling->hop->sources + first;

	for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++) {
		size_t width = filling->hopper->edges->data_widths[kind];

		for (uint32_t i = 0; width && i < count; i++)
			memcpy(filling->hop->data[kind] + (first + i) * width,
			       filling->span->data[kind] + (start + places[i]) * width,
			       width * sizeof(float));
	}
	for (uint32_t i = 0; i < count; i++)
		places[i] = filling->span->sources[start + places[i]];
}

/* Choosing runs some rows ahead of taking, so that the chosen edges have reached the cache. */
static int advance_resident(struct gnn_hopper *hopper, struct gnn_sample *sample, uint32_t fanout,
			    unsigned worker, struct gnn_error *err)
{
	const struct gnn_edges *edges = hopper->edges;
	uint64_t rows = gnn_shape_nodes(&sample->shape);

	if (lay_out(edges, sample, fanout, err) < 0)
		return -1;

	struct filling filling = filling_of(hopper, sample, &edges->resident);

	for (uint64_t row = 0; row < rows + LOOK_AHEAD; row++) {
		if (row + LOOK_AHEAD < rows)
			__builtin_prefetch(edges->offsets + sample->nodes[row + LOOK_AHEAD]);
		if (row < rows)
			choose_places(&filling, (uint32_t)row);
		if (row >= LOOK_AHEAD)
			take_places(&filling, (uint32_t)(row - LOOK_AHEAD));
	}
	return gnn_hopper_renumber(hopper, sample, worker, err);
}

/* A sample's rows by ascending node, and how many of them the scan has passed. */
struct queue {
	uint32_t *rows;
	uint32_t done;
};

struct scan {
	struct gnn_hopper *hopper;
	struct gnn_sample *samples;
	struct queue *queues;
	size_t count;
	uint32_t fanout;
	const struct gnn_edge_span *span;
	uint32_t end;
};

static void sort_by_digit(const uint32_t *nodes, uint32_t count, unsigned shift,
			  const uint32_t *from, uint32_t *to)
{
	uint32_t starts[257] = { 0 };

	for (uint32_t i = 0; i < count; i++)
		starts[((nodes[i] >> shift) & 255) + 1]++;
	for (unsigned digit = 0; digit < 256; digit++)
		starts[digit + 1] += starts[digit];
	for (uint32_t i = 0; i < count; i++)
		to[starts[(nodes[from[i]] >> shift) & 255]++] = from[i];
}

static int start_queue(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	const struct scan *scan = context;
	struct gnn_sample *sample = &scan->samples[index];
	uint32_t count = gnn_shape_nodes(&sample->shape);
	uint32_t *rows = gnn_alloc(count, sizeof(*rows), err);
	uint32_t *spare = rows ? gnn_alloc(count, sizeof(*spare), err) : NULL;

	(void)worker;
	scan->queues[index].rows = rows;
	if (!spare)
		return -1;
	for (uint32_t row = 0; row < count; row++)
		rows[row] = row;
	for (unsigned shift = 0; shift < 32; shift += 16) {
		sort_by_digit(sample->nodes, count, shift, rows, spare);
		sort_by_digit(sample->nodes, count, shift + 8, spare, rows);
	}
	gnn_free(spare);
	return lay_out(scan->hopper->edges, sample, scan->fanout, err);
}

static void drain_queue(void *context, size_t index, unsigned worker)
{
	const struct scan *scan = context;
	struct gnn_sample *sample = &scan->samples[index];
	struct queue *queue = &scan->queues[index];
	struct filling filling = filling_of(scan->hopper, sample, scan->span);
	uint32_t count = gnn_shape_nodes(&sample->shape);
	uint32_t first = queue->done;

	(void)worker;
	while (queue->done < count && sample->nodes[queue->rows[queue->done]] < scan->end)
		choose_places(&filling, queue->rows[queue->done++]);
	for (uint32_t i = first; i < queue->done; i++)
		take_places(&filling, queue->rows[i]);
}

static int visit_span(void *context, const struct gnn_edge_span *span, uint32_t first, uint32_t end,
		      struct gnn_error *err)
{
	struct scan *scan = context;

	(void)first;
	(void)err;
	scan->span = span;
	scan->end = end;
	gnn_pool_for(scan->hopper->pool, scan->count, drain_queue, scan);
	return 0;
}

static int finish_hop(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	const struct scan *scan = context;

	return gnn_hopper_renumber(scan->hopper, &scan->samples[index], worker, err);
}

static int scan_edges(struct scan *scan, struct gnn_error *err)
{
	const struct gnn_edges *edges = scan->hopper->edges;
	uint64_t *wanted = gnn_bitset_new(edges->node_count, err);
	int status;

	if (!wanted)
		return -1;
	for (size_t i = 0; i < scan->count; i++)
		for (uint32_t row = 0; row < gnn_shape_nodes(&scan->samples[i].shape); row++)
			gnn_bitset_add(wanted, scan->samples[i].nodes[row]);
	status = gnn_edges_scan(edges, wanted, visit_span, scan, err);
	gnn_free(wanted);
	return status;
}

int gnn_hopper_draw(struct gnn_hopper *hopper, struct gnn_sample *samples, size_t count,
		    uint32_t fanout, struct gnn_error *err)
{
	struct scan scan = { hopper, samples, .count = count, .fanout = fanout };
	int status;

	scan.queues = gnn_alloc(count, sizeof(*scan.queues), err);
	if (!scan.queues)
		return -1;
	status = gnn_pool_try(hopper->pool, count, start_queue, &scan, err);
	if (status == 0)
		status = scan_edges(&scan, err);
	for (size_t i = 0; i < count; i++)
		gnn_free(scan.queues[i].rows);
	gnn_free(scan.queues);
	return status;
}

int gnn_hopper_advance(struct gnn_hopper *hopper, struct gnn_sample *samples, size_t count,
		       uint32_t fanout, unsigned worker, struct gnn_error *err)
{
	if (!hopper->edges->resident.sources) {
		if (gnn_hopper_draw(hopper, samples, count, fanout, err) < 0)
			return -1;
		return gnn_pool_try(hopper->pool, count, finish_hop,
				    &(struct scan){ hopper, samples }, err);
	}
	for (size_t i = 0; i < count; i++)
		if (advance_resident(hopper, &samples[i], fanout, worker, err) < 0)
			return -1;
	return 0;
}
