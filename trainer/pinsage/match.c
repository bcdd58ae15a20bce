#include "trainer/pinsage/match.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "formats/store/ids.h"
#include "kernels/ranking.h"
#include "lib/memory.h"

struct entry {
	uint64_t key;
	uint32_t row;
};

uint64_t *gnn_item_keys(struct gnn_dataset *dataset, struct gnn_error *err)
{
	uint32_t count = gnn_dataset_contents(dataset)->node_count;
	struct gnn_id_reader *ids = gnn_id_reader_open(dataset, GNN_IDS_ASCENDING, err);
	uint64_t *keys = ids ? gnn_alloc(count, sizeof(*keys), err) : NULL;

	for (uint32_t item = 0; keys && item < count; item++) {
		struct gnn_id_text id;

		if (gnn_id_reader_get(ids, item, &id, err) == 0) {
			keys[item] = XXH3_64bits(id.text, id.bytes);
		} else {
			gnn_free(keys);
			keys = NULL;
		}
	}
	if (ids)
		gnn_id_reader_close(ids);
	return keys;
}

static int by_key(const void *a, const void *b)
{
	uint64_t first = ((const struct entry *)a)->key;
	uint64_t second = ((const struct entry *)b)->key;

	return (first > second) - (first < second);
}

/* Returns the model's row for each key, or GNN_NO_ITEM. */
static uint32_t *find_rows(const struct gnn_model *model, const uint64_t *keys, uint32_t count,
			   struct gnn_error *err)
{
	uint32_t known = model->settings.items.count;
	struct entry *entries = gnn_alloc(known, sizeof(*entries), err);
	uint32_t *rows = entries ? gnn_alloc(count, sizeof(*rows), err) : NULL;

	if (rows) {
		for (uint32_t row = 0; row < known; row++)
			entries[row] = (struct entry){ model->item_keys[row], row };
		qsort(entries, known, sizeof(*entries), by_key);
	}
	for (uint32_t item = 0; rows && item < count; item++) {
		const struct entry *found = bsearch(&(struct entry){ keys[item] }, entries, known,
						    sizeof(*entries), by_key);

		rows[item] = found ? found->row : GNN_NO_ITEM;
	}
	gnn_free(entries);
	return rows;
}

static float mean_of(const float *values, uint32_t count)
{
	double sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += values[i];
	return (float)(sum / count);
}

static void pick_rows(float *to, const struct gnn_parameter_spec *shape, const float *from,
		      const uint32_t *rows, float fill)
{
	const size_t width = shape->columns;

	for (size_t row = 0; row < shape->rows; row++)
		for (size_t c = 0; c < width; c++)
			to[row * width + c] =
				rows[row] == GNN_NO_ITEM ? fill : from[rows[row] * width + c];
}

/* The first weight is the table of ids, and the last is the items' biases. */
static void copy_values(struct gnn_model *model, const struct gnn_model *old, const uint32_t *rows)
{
	const unsigned last = model->network->weight_count - 1;

	for (unsigned i = 0; i <= last; i++) {
		const struct gnn_parameter_spec *shape = model->network->weights[i].spec;
		const float *from = old->values + old->network->weights[i].offset;
		float *to = model->values + model->network->weights[i].offset;

		if (i == 0)
			pick_rows(to, shape, from, rows, 0);
		else if (i == last)
			pick_rows(to, shape, from, rows, mean_of(from, old->settings.items.count));
		else
			memcpy(to, from, sizeof(float) * shape->rows * shape->columns);
	}
}

static int rebuild(struct gnn_model *model, const uint32_t *rows, uint32_t count,
		   struct gnn_error *err)
{
	struct gnn_model old = *model;
	int status;

	model->settings.items.count = count;
	model->values = NULL;
	status = gnn_model_build(model, err);
	if (status == 0)
		copy_values(model, &old, rows);
	gnn_network_free(old.network);
	gnn_free(old.values);
	return status;
}

static int renumber(struct gnn_model *model, const uint64_t *keys, uint32_t count,
		    uint32_t *unknown, struct gnn_error *err)
{
	uint32_t *rows = find_rows(model, keys, count, err);
	int status;

	if (!rows)
		return -1;
	for (uint32_t item = 0; item < count; item++)
		*unknown += rows[item] == GNN_NO_ITEM;
	status = *unknown < count ? rebuild(model, rows, count, err) : 0;
	gnn_free(rows);
	return status;
}

int gnn_model_match_items(struct gnn_model *model, struct gnn_dataset *dataset, uint32_t *unknown,
			  struct gnn_error *err)
{
	uint32_t count = gnn_dataset_contents(dataset)->node_count;
	uint64_t *keys = gnn_item_keys(dataset, err);
	int status = 0;

	if (!keys)
		return -1;
	*unknown = 0;
	if (count != model->settings.items.count ||
	    memcmp(keys, model->item_keys, count * sizeof(*keys)) != 0)
		status = renumber(model, keys, count, unknown, err);
	gnn_free(model->item_keys);
	model->item_keys = keys;
	return status;
}
