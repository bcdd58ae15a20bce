/* A batch's rows of a table. Dense ones are not copied if an index will do. */
#ifndef GNN_TRAINER_DATA_ROWS_H
#define GNN_TRAINER_DATA_ROWS_H

#include "trainer/data/table.h"
#include "trainer/data/transform.h"
#include "trainer/layer.h"

/* It starts zeroed, and its arrays are reused. */
struct gnn_rows {
	uint32_t count;
	uint32_t width;
	bool sparse;
	bool on_gpu; /* `base` is */
	float *base;
	const uint32_t *index; /* into `base`, or NULL */

	float *dense;
	uint32_t *places;
	struct gnn_csr csr;
	struct gnn_csr transposed;
};

void gnn_rows_clear(struct gnn_rows *rows);

/* The rows of these nodes, or of all if that is NULL. From disk, the nodes should mostly ascend. */
int gnn_rows_take(struct gnn_rows *rows, const struct gnn_table *table, const uint32_t *nodes,
		  uint32_t count, struct gnn_error *err);

/* The rows in the slots rows->places of a cache of the table's. */
int gnn_rows_take_cached(struct gnn_rows *rows, const struct gnn_table *table, void *cache,
			 uint32_t count, struct gnn_error *err);

/* Copies dense rows into rows->dense. */
int gnn_rows_compact(struct gnn_rows *rows, struct gnn_error *err);

/* For rows in its own arrays. */
int gnn_rows_transform(struct gnn_rows *rows, const struct gnn_transform *transform,
		       bool may_be_sparse, struct gnn_error *err);

/* As the kernels take it. The offsets start at 0. */
static inline struct gnn_sparse gnn_sparse_of(const struct gnn_csr *csr, uint32_t rows,
					      uint32_t columns)
{
	return (struct gnn_sparse){ rows,         columns,      csr->offsets[rows],
				    csr->offsets, csr->indices, csr->values };
}

/* Training needs sparse rows transposed too. */
int gnn_rows_input(struct gnn_rows *rows, bool training, struct gnn_input *input,
		   struct gnn_error *err);

#endif
