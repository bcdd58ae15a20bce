#include "formats/export/features.h"

#include <string.h>

#include "formats/store/arrays.h"
#include "lib/memory.h"

int gnn_feature_reader_open(struct gnn_feature_reader *reader, struct gnn_dataset *dataset,
			    struct gnn_error *err)
{
	const struct gnn_contents *contents = gnn_dataset_contents(dataset);
	bool sparse = gnn_contents_has(contents, GNN_SPARSE_VALUES);

	*reader = (struct gnn_feature_reader){
		.contents = contents,
		.offsets = { dataset, GNN_SPARSE_OFFSETS },
		.columns = { dataset, GNN_SPARSE_COLUMNS },
		.values = { dataset, sparse ? GNN_SPARSE_VALUES : GNN_FEATURES },
	};
	if (gnn_contents_has(contents, GNN_FEATURE_SCALES)) {
		reader->scales = gnn_dataset_load(dataset, GNN_FEATURE_SCALES, err);
		if (!reader->scales)
			return -1;
	}
	return GNN_GROW(reader->row, contents->schema.feature_width, err);
}

void gnn_feature_reader_close(struct gnn_feature_reader *reader)
{
	gnn_window_clear(&reader->offsets);
	gnn_window_clear(&reader->columns);
	gnn_window_clear(&reader->values);
	gnn_free(reader->scales);
	gnn_free(reader->row);
}

int gnn_feature_reader_entries(struct gnn_feature_reader *reader, uint64_t first, uint64_t count,
			       const uint32_t *columns, float *values, struct gnn_error *err)
{
	const void *stored = gnn_window_rows(&reader->values, first, count, err);

	if (!stored)
		return -1;
	gnn_to_floats(reader->contents->arrays[GNN_SPARSE_VALUES].type, stored, count, values);
	for (uint64_t i = 0; reader->scales && i < count; i++)
		values[i] *= reader->scales[columns[i]];
	return 0;
}

static const float *sparse_row(struct gnn_feature_reader *reader, uint32_t node,
			       struct gnn_error *err)
{
	const uint64_t *offsets = gnn_window_rows(&reader->offsets, node, 2, err);

	if (!offsets)
		return NULL;
	memset(reader->row, 0, reader->contents->schema.feature_width * sizeof(float));
	for (uint64_t entry = offsets[0]; entry < offsets[1]; entry++) {
		const uint32_t *column = gnn_window_rows(&reader->columns, entry, 1, err);

		if (!column || gnn_feature_reader_entries(reader, entry, 1, column,
							  &reader->row[*column], err) < 0)
			return NULL;
	}
	return reader->row;
}

const float *gnn_feature_reader_row(struct gnn_feature_reader *reader, uint32_t node,
				    struct gnn_error *err)
{
	const struct gnn_shape *shape = &reader->contents->arrays[GNN_FEATURES];
	const void *stored;

	if (reader->values.array == GNN_SPARSE_VALUES)
		return sparse_row(reader, node, err);
	stored = gnn_window_rows(&reader->values, node, 1, err);
	if (!stored || shape->type == GNN_F32)
		return stored;
	gnn_to_floats(shape->type, stored, shape->width, reader->row);
	for (uint32_t i = 0; reader->scales && i < shape->width; i++)
		reader->row[i] *= reader->scales[i];
	return reader->row;
}
