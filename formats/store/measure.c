#include "formats/store/audit.h"

#include <string.h>

#include "formats/store/opened.h"
#include "formats/store/scan.h"

/* A bit for each node of a range, set once an edge touches it. */
struct census {
	struct gnn_statistics *statistics;
	uint64_t *touched;
	uint32_t first;
	uint32_t count;
};

static void touch(const struct census *census, uint32_t node)
{
	uint32_t place = node - census->first;

	if (place < census->count)
		census->touched[place / 64] |= (uint64_t)1 << place % 64;
}

static int count_run(void *context, const struct gnn_run *run, struct gnn_error *err)
{
	const struct census census = *(struct census *)context;
	struct gnn_statistics *statistics = census.statistics;
	uint32_t degree = (uint32_t)run->degree;
	uint32_t loops = 0;

	(void)err;
	if (degree > 0)
		touch(&census, run->node);
	for (uint32_t i = 0; i < run->count; i++) {
		touch(&census, run->indices[i]);
		loops += run->indices[i] == run->node;
	}
	if (run->node - census.first >= census.count)
		return 0;
	statistics->self_loops += loops;
	statistics->max_degree = GNN_MAX(statistics->max_degree, degree);
	statistics->degrees[degree ? 32 - __builtin_clz(degree) : 0] += run->before == 0;
	return 0;
}

/* One pass, unless the bits of all the nodes exceed the budget. */
static int measure_graph(struct gnn_dataset *dataset, struct gnn_statistics *statistics,
			 struct gnn_error *err)
{
	uint32_t node_count = dataset->contents.node_count;
	uint64_t affordable = gnn_memory_available() / 2 / sizeof(uint64_t) + 1;
	uint64_t words = GNN_MIN(gnn_divide_up(node_count, 64), affordable);
	struct census census = { statistics, gnn_alloc(words, sizeof(uint64_t), err) };
	int status = census.touched ? 0 : -1;

	statistics->isolated = node_count;
	for (; census.first < node_count && status == 0; census.first += census.count) {
		census.count = (uint32_t)GNN_MIN(node_count - census.first, words * 64);
		memset(census.touched, 0, words * sizeof(uint64_t));
		status = gnn_dataset_scan_csr(dataset, GNN_EDGE_OFFSETS, count_run, &census, err);
		for (uint64_t i = 0; i < words; i++)
			statistics->isolated -= (uint32_t)__builtin_popcountll(census.touched[i]);
	}
	gnn_free(census.touched);
	return status;
}

struct poll {
	const struct gnn_schema *schema;
	struct gnn_statistics *statistics;
	uint64_t row_bytes;
};

static int count_labels(void *context, uint64_t first, uint64_t count, const void *rows,
			struct gnn_error *err)
{
	const struct poll *poll = context;
	const struct gnn_schema *schema = poll->schema;
	uint32_t *sizes = poll->statistics->class_sizes;
	const int8_t *label = rows;

	(void)first;
	(void)err;
	for (uint64_t i = 0; i < count; i++, label += poll->row_bytes) {
		int32_t class = gnn_label_class(schema, label);

		poll->statistics->labelled += class >= 0;
		if (schema->label_type == GNN_LABELS_CLASS && class >= 0)
			sizes[class]++;
		for (uint32_t c = 0;
		     schema->label_type == GNN_LABELS_MULTI && c < schema->label_width; c++)
			sizes[c] += label[c] == 1;
	}
	return 0;
}

static int measure_labels(struct gnn_dataset *dataset, struct gnn_statistics *statistics,
			  struct gnn_error *err)
{
	const struct gnn_schema *schema = &dataset->contents.schema;
	struct poll poll = { schema, statistics,
			     gnn_row_bytes(&dataset->contents.arrays[GNN_LABELS]) };

	if ((schema->label_type == GNN_LABELS_CLASS || schema->label_type == GNN_LABELS_MULTI) &&
	    GNN_GROW(statistics->class_sizes, schema->label_width, err) < 0)
		return -1;
	return gnn_dataset_scan(dataset, GNN_LABELS, count_labels, &poll, err);
}

int gnn_dataset_measure(struct gnn_dataset *dataset, struct gnn_statistics *statistics,
			struct gnn_error *err)
{
	*statistics = (struct gnn_statistics){ .shard_count = dataset->shard_count };
	for (size_t i = 0; i < dataset->shard_count; i++)
		statistics->file_bytes += dataset->shards[i]->bytes;
	for (enum gnn_array array = 0; array < GNN_ARRAY_COUNT; array++)
		statistics->stored_bytes[array] = dataset->arrays[array].stored_bytes;
	if (measure_graph(dataset, statistics, err) < 0)
		return -1;
	return measure_labels(dataset, statistics, err);
}
