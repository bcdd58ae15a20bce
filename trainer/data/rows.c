#include "trainer/data/rows.h"

#include <string.h>

#include "lib/memory.h"

void gnn_rows_clear(struct gnn_rows *rows)
{
	gnn_free(rows->dense);
	gnn_free(rows->places);
	gnn_csr_clear(&rows->csr);
	gnn_csr_clear(&rows->transposed);
	*rows = (struct gnn_rows){ 0 };
}

static int start(struct gnn_rows *rows, const struct gnn_table *table, uint32_t count,
		 struct gnn_error *err)
{
	rows->count = count;
	rows->width = table->width;
	rows->sparse = table->sparse;
	rows->on_gpu = gnn_table_is_on_gpu(table);
	return table->sparse ? gnn_csr_reserve(&rows->csr, count, 0, 1, err) : 0;
}

static int append(struct gnn_csr *csr, uint32_t row, const uint32_t *columns, const float *values,
		  uint64_t count, struct gnn_error *err)
{
	uint64_t first = csr->offsets[row];

	if (GNN_GROW(csr->indices, first + count, err) < 0 ||
	    GNN_GROW(csr->values, first + count, err) < 0)
		return -1;
	memcpy(csr->indices + first, columns, count * sizeof(*columns));
	memcpy(csr->values + first, values, count * sizeof(*values));
	csr->offsets[row + 1] = first + count;
	return 0;
}

static int keep_row(void *context, uint32_t place, const void *ready, struct gnn_error *err)
{
	struct gnn_rows *rows = context;
	const struct gnn_record *record = ready;

	if (rows->sparse)
		return append(&rows->csr, place, record->columns, gnn_record_values(record),
			      record->count, err);
	memcpy(rows->dense + (size_t)place * rows->width, ready, rows->width * sizeof(float));
	return 0;
}

static int read_from_disk(struct gnn_rows *rows, const struct gnn_table *table,
			  struct gnn_error *err)
{
	struct gnn_row_list list = { rows->index, 0, rows->count };

	if (!rows->sparse && GNN_GROW(rows->dense, (uint64_t)rows->count * rows->width, err) < 0)
		return -1;
	rows->base = rows->dense;
	rows->index = NULL;
	return gnn_row_source_visit(&table->source, list, keep_row, rows, err);
}

static int copy_sparse(struct gnn_rows *rows, const struct gnn_csr *from, struct gnn_error *err)
{
	for (uint32_t i = 0; i < rows->count; i++) {
		const uint64_t *offsets = from->offsets + (rows->index ? rows->index[i] : i);

		if (append(&rows->csr, i, from->indices + offsets[0], from->values + offsets[0],
			   offsets[1] - offsets[0], err) < 0)
			return -1;
	}
	return 0;
}

int gnn_rows_take(struct gnn_rows *rows, const struct gnn_table *table, const uint32_t *nodes,
		  uint32_t count, struct gnn_error *err)
{
	if (start(rows, table, count, err) < 0)
		return -1;
	rows->base = rows->on_gpu ? table->device : table->dense;
	rows->index = nodes;
	if (table->row_of) {
		if (GNN_GROW(rows->places, count, err) < 0)
			return -1;
		for (uint32_t i = 0; i < count; i++)
			rows->places[i] = table->row_of[nodes[i]];
		rows->index = rows->places;
	}
	if (gnn_table_is_on_disk(table))
		return read_from_disk(rows, table, err);
	return rows->sparse ? copy_sparse(rows, &table->csr, err) : 0;
}

int gnn_rows_take_cached(struct gnn_rows *rows, const struct gnn_table *table, void *cache,
			 uint32_t count, struct gnn_error *err)
{
	if (start(rows, table, count, err) < 0)
		return -1;
	rows->base = cache;
	rows->index = rows->places;
	for (uint32_t i = 0; rows->sparse && i < count; i++)
		if (keep_row(rows, i, (char *)cache + rows->places[i] * table->source.ready_bytes,
			     err))
			return -1;
	return 0;
}

int gnn_rows_compact(struct gnn_rows *rows, struct gnn_error *err)
{
	if (rows->sparse || !rows->index)
		return 0;
	if (GNN_GROW(rows->dense, (uint64_t)rows->count * rows->width, err) < 0)
		return -1;
	for (uint32_t i = 0; i < rows->count; i++)
		keep_row(rows, i, rows->base + (size_t)rows->index[i] * rows->width, err);
	rows->base = rows->dense;
	rows->index = NULL;
	return 0;
}

static int densify(struct gnn_rows *rows, struct gnn_error *err)
{
	const struct gnn_csr *csr = &rows->csr;
	size_t width = rows->width;

	if (GNN_GROW(rows->dense, rows->count * width, err) < 0)
		return -1;
	memset(rows->dense, 0, rows->count * width * sizeof(float));
	for (uint32_t row = 0; row < rows->count; row++)
		for (uint64_t entry = csr->offsets[row]; entry < csr->offsets[row + 1]; entry++)
			rows->dense[row * width + csr->indices[entry]] = csr->values[entry];
	rows->sparse = false;
	rows->base = rows->dense;
	return 0;
}

int gnn_rows_transform(struct gnn_rows *rows, const struct gnn_transform *transform,
		       bool may_be_sparse, struct gnn_error *err)
{
	const uint64_t *offsets = rows->csr.offsets;

	if (rows->sparse && !(may_be_sparse && gnn_transform_keeps_zeros(transform)) &&
	    densify(rows, err) < 0)
		return -1;
	for (size_t row = 0; row < rows->count; row++) {
		if (rows->sparse)
			gnn_transform_row(transform, rows->csr.values + offsets[row],
					  offsets[row + 1] - offsets[row]);
		else
			gnn_transform_row(transform, rows->dense + row * rows->width, rows->width);
	}
	return 0;
}

int gnn_rows_input(struct gnn_rows *rows, bool training, struct gnn_input *input,
		   struct gnn_error *err)
{
	*input = (struct gnn_input){ gnn_matrix_of(NULL, rows->count, rows->width) };
	if (!rows->sparse) {
		input->dense.data = rows->base;
		input->dense.index = rows->index;
		return 0;
	}
	input->sparse = gnn_sparse_of(&rows->csr, rows->count, rows->width);
	if (!training)
		return 0;
	if (gnn_csr_transpose(&rows->transposed, &rows->csr, rows->count, rows->width, 1, err) < 0)
		return -1;
	input->transposed = gnn_sparse_of(&rows->transposed, rows->width, rows->count);
	return 0;
}
