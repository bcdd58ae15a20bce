/* Builds a matrix in CSR form, of any size, from lists of (row, column) pairs in any order. */
#ifndef GNN_LIB_BULK_CSR_H
#define GNN_LIB_BULK_CSR_H

#include "lib/bulk/spill.h"

/* What a pair may carry, and what becomes of it when pairs are equal. */
enum gnn_cargo {
	GNN_CARGO_WEIGHT, /* f32: added in order; the larger of that and the mirrors' sum stays */
	GNN_CARGO_TIME,   /* f64: the earliest that is not NaN */
	GNN_CARGO_ATTRIBUTES, /* f32s: the first pair's, and a mirror's only for want of one */
	GNN_CARGO_COUNT,
};

struct gnn_pairs {
	struct gnn_spill *rows;                   /* u32 */
	struct gnn_spill *columns;                /* u32 */
	struct gnn_spill *cargo[GNN_CARGO_COUNT]; /* without weights, each is 1 */
	bool mirrored;
};

struct gnn_csr_input {
	const struct gnn_pairs *lists; /* their arrays are cleared as soon as they are sorted */
	size_t list_count;
	uint32_t row_count; /* pairs outside the matrix are dropped */
	uint32_t column_count;
	size_t cargo_bytes[GNN_CARGO_COUNT]; /* 0 for what is not carried */
	bool drop_loops;
	bool drop_zeros;
	bool drop_light;
	float min_weight;
};

/* given - outside - dropped_loops - light - duplicates + mirrors = stored */
struct gnn_csr_counts {
	uint64_t given;
	uint64_t outside;
	uint64_t dropped_loops;
	uint64_t light; /* or zero */
	uint64_t duplicates;
	uint64_t mirrors;
	uint64_t stored;

	uint64_t loops;
	uint64_t unequal_mirrors; /* entries whose weight is not their mirror's */
	uint64_t overflows;       /* weights whose sum is no longer finite */
	uint64_t filled_rows;
};

/* The arrays start empty. */
struct gnn_csr_output {
	struct gnn_spill *offsets; /* u64 */
	struct gnn_spill *columns; /* u32, ascending and distinct in a row */
	struct gnn_spill *cargo[GNN_CARGO_COUNT];
	struct gnn_csr_counts counts;
};

int gnn_csr_build(const struct gnn_csr_input *input, struct gnn_csr_output *output,
		  struct gnn_error *err);

#endif
