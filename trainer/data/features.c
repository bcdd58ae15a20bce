#include "trainer/data/features.h"

#include <math.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/random.h"

#define PIECE_ENTRIES ((uint64_t)1 << 19)

static int open_stored(struct gnn_features *features, struct gnn_error *err)
{
	struct gnn_dataset *dataset = features->graph->dataset;
	const struct gnn_contents *contents = gnn_dataset_contents(dataset);
	bool sparse = contents->arrays[GNN_SPARSE_OFFSETS].width;

	features->type = contents->arrays[sparse ? GNN_SPARSE_VALUES : GNN_FEATURES].type;
	if (contents->arrays[GNN_FEATURE_SCALES].width) {
		features->scales = gnn_dataset_load(dataset, GNN_FEATURE_SCALES, err);
		if (!features->scales)
			return -1;
	}
	if (!sparse)
		return 0;
	features->offsets = gnn_dataset_load(dataset, GNN_SPARSE_OFFSETS, err);
	if (!features->offsets)
		return -1;
	for (uint32_t node = 0; node < contents->node_count; node++) {
		uint32_t length = (uint32_t)(features->offsets[node + 1] - features->offsets[node]);

		features->longest = GNN_MAX(features->longest, length);
	}
	return 0;
}

int gnn_features_open(struct gnn_features *features, struct gnn_graph *graph,
		      struct gnn_feature_choice choice, struct gnn_error *err)
{
	*features = (struct gnn_features){ graph, choice, GNN_F32 };
	return choice.origin == GNN_FEATURES_STORED ? open_stored(features, err) : 0;
}

void gnn_features_close(struct gnn_features *features)
{
	gnn_free(features->scales);
	gnn_free(features->offsets);
}

static void invent_row(const struct gnn_features *features, uint32_t node, float *row)
{
	uint64_t key = gnn_random(gnn_random_key(features->choice.seed, GNN_RANDOM_FEATURES), node);

	if (features->choice.origin == GNN_FEATURES_DEGREE) {
		row[0] = log1pf((float)gnn_edges_degree(&features->graph->edges, node));
		row[1] = 1;
		return;
	}
	for (uint32_t column = 0; column < features->choice.width; column++)
		row[column] = (float)(2 * gnn_random_unit(gnn_random(key, column)) - 1);
}

static int read_dense(void *context, uint32_t first, uint32_t count, void *stored,
		      struct gnn_error *err)
{
	const struct gnn_features *features = context;

	if (features->choice.origin == GNN_FEATURES_STORED)
		return gnn_graph_read(features->graph, GNN_FEATURES, first, count, stored, err);
	for (uint32_t i = 0; i < count; i++)
		invent_row(features, first + i,
			   (float *)stored + (size_t)i * features->choice.width);
	return 0;
}

static void expand_dense(void *context, const void *stored, void *ready)
{
	const struct gnn_features *features = context;
	uint32_t width = features->choice.width;
	float *row = ready;

	if (features->type == GNN_F32)
		memcpy(row, stored, width * sizeof(*row));
	else
		gnn_to_floats(features->type, stored, width, row);
	for (uint32_t column = 0; features->scales && column < width; column++)
		row[column] *= features->scales[column];
	gnn_transform_row(&features->transform, row, width);
}

static int read_entries(const struct gnn_features *features, uint64_t first, uint64_t count,
			uint32_t *columns, float *values, struct gnn_error *err)
{
	struct gnn_graph *graph = features->graph;
	char *stored = gnn_alloc(GNN_MIN(count, PIECE_ENTRIES), gnn_type_size(features->type), err);
	int status =
		stored ? gnn_graph_read(graph, GNN_SPARSE_COLUMNS, first, count, columns, err) : -1;

	for (uint64_t done = 0; status == 0 && done < count; done += PIECE_ENTRIES) {
		uint64_t piece = GNN_MIN(PIECE_ENTRIES, count - done);

		status = gnn_graph_read(graph, GNN_SPARSE_VALUES, first + done, piece, stored, err);
		gnn_to_floats(features->type, stored, piece, values + done);
	}
	for (uint64_t i = 0; status == 0 && features->scales && i < count; i++)
		values[i] *= features->scales[columns[i]];
	gnn_free(stored);
	return status;
}

static size_t record_bytes(const struct gnn_features *features)
{
	return gnn_record_bytes(features->longest);
}

static int read_sparse(void *context, uint32_t first, uint32_t count, void *stored,
		       struct gnn_error *err)
{
	const struct gnn_features *features = context;
	const uint64_t *offsets = features->offsets + first;
	uint64_t total = offsets[count] - offsets[0];
	struct gnn_csr read = { 0 };
	int status = gnn_csr_reserve(&read, 0, total, 1, err);

	if (status == 0)
		status = read_entries(features, offsets[0], total, read.indices, read.values, err);
	for (uint32_t i = 0; status == 0 && i < count; i++) {
		struct gnn_record *record = (void *)((char *)stored + i * record_bytes(features));
		uint64_t start = offsets[i] - offsets[0];

		record->count = (uint32_t)(offsets[i + 1] - offsets[i]);
		memcpy(record->columns, read.indices + start, record->count * sizeof(uint32_t));
		memcpy(gnn_record_values(record), read.values + start,
		       record->count * sizeof(float));
	}
	gnn_csr_clear(&read);
	return status;
}

static void expand_sparse(void *context, const void *stored, void *ready)
{
	const struct gnn_features *features = context;
	const struct gnn_record *record = stored;
	float *row = ready;

	if (features->sparse) {
		memcpy(ready, record, gnn_record_bytes(record->count));
		gnn_transform_row(&features->transform, gnn_record_values(ready), record->count);
		return;
	}
	memset(row, 0, features->choice.width * sizeof(*row));
	for (uint32_t i = 0; i < record->count; i++)
		row[record->columns[i]] = gnn_record_values(record)[i];
	gnn_transform_row(&features->transform, row, features->choice.width);
}

/* The first row that starts at or after the end of the chunk where this one starts. */
static uint32_t sparse_chunk_end(const struct gnn_features *features, uint32_t row)
{
	const uint64_t *offsets = features->offsets;
	uint32_t low = row + 1;
	uint32_t high = features->graph->edges.node_count;

	if (offsets[row] == offsets[high])
		return high;

	uint64_t end =
		gnn_dataset_chunk_end(features->graph->dataset, GNN_SPARSE_COLUMNS, offsets[row]);

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (offsets[middle] < end)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint32_t chunk_end(void *context, uint32_t row)
{
	const struct gnn_features *features = context;

	if (features->choice.origin != GNN_FEATURES_STORED)
		return row + GNN_MIN(1024, features->graph->edges.node_count - row);
	if (features->offsets)
		return sparse_chunk_end(features, row);
	return (uint32_t)gnn_dataset_chunk_end(features->graph->dataset, GNN_FEATURES, row);
}

struct gnn_table gnn_features_table(struct gnn_features *features,
				    const struct gnn_transform *transform, bool may_be_sparse)
{
	uint32_t width = features->choice.width;
	uint32_t rows = features->graph->edges.node_count;
	struct gnn_table table = { .width = width };

	features->transform = *transform;
	features->sparse =
		features->offsets && may_be_sparse && gnn_transform_keeps_zeros(transform);
	table.source = (struct gnn_row_source){ rows,
						width * gnn_type_size(features->type),
						width * sizeof(float),
						features,
						read_dense,
						expand_dense,
						chunk_end };
	if (features->offsets) {
		table.source.stored_bytes = record_bytes(features);
		table.source.read = read_sparse;
		table.source.expand = expand_sparse;
	}
	if (features->sparse) {
		table.sparse = true;
		table.source.ready_bytes = record_bytes(features);
		table.mean_entries =
			(uint32_t)gnn_divide_up(features->offsets[rows], GNN_MAX(rows, 1));
	}
	return table;
}

uint64_t gnn_features_bytes(const struct gnn_features *features)
{
	uint64_t rows = features->graph->edges.node_count;

	if (features->sparse)
		return (rows + features->offsets[rows]) * sizeof(uint64_t);
	return rows * features->choice.width * sizeof(float);
}

static int load_sparse(const struct gnn_features *features, struct gnn_csr *csr,
		       struct gnn_error *err)
{
	uint32_t rows = features->graph->edges.node_count;
	const uint64_t *offsets = features->offsets;

	if (gnn_csr_reserve(csr, rows, offsets[rows], 1, err) < 0 ||
	    read_entries(features, 0, offsets[rows], csr->indices, csr->values, err) < 0)
		return -1;
	memcpy(csr->offsets, offsets, ((size_t)rows + 1) * sizeof(*offsets));
	for (uint32_t row = 0; row < rows; row++)
		gnn_transform_row(&features->transform, csr->values + offsets[row],
				  offsets[row + 1] - offsets[row]);
	return 0;
}

int gnn_features_load(struct gnn_features *features, struct gnn_table *table, struct gnn_error *err)
{
	uint32_t rows = table->source.row_count;

	if (table->sparse)
		return load_sparse(features, &table->csr, err);
	if (GNN_GROW(table->dense, (uint64_t)rows * table->width, err) < 0)
		return -1;
	if (features->choice.origin == GNN_FEATURES_STORED && !features->offsets &&
	    features->type == GNN_F32 && features->transform.scaling == GNN_SCALING_NONE)
		return read_dense(features, 0, rows, table->dense, err);
	return gnn_table_expand(table, gnn_dataset_env(features->graph->dataset)->pool, err);
}
