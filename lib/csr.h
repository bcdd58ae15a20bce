/* Sparse matrices in host memory whose arrays are reused from batch to batch. */
#ifndef GNN_LIB_CSR_H
#define GNN_LIB_CSR_H

#include <stdint.h>

#include "lib/error.h"

/* A zeroed one is valid and empty. */
struct gnn_csr {
	uint64_t *offsets;
	uint32_t *indices;
	float *values;
};

void gnn_csr_clear(struct gnn_csr *csr);

/* Makes room; each entry has `value_width` values, which may be 0. */
int gnn_csr_reserve(struct gnn_csr *csr, uint32_t rows, uint64_t entry_count, uint32_t value_width,
		    struct gnn_error *err);

/* The offsets of `from` start at 0. Each row of the result ascends. */
int gnn_csr_transpose(struct gnn_csr *to, const struct gnn_csr *from, uint32_t rows,
		      uint32_t columns, uint32_t value_width, struct gnn_error *err);

#endif
