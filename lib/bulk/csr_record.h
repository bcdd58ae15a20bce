/* A pair as it is sorted: a key of its row and column, then its cargo. */
#ifndef GNN_LIB_BULK_CSR_RECORD_H
#define GNN_LIB_BULK_CSR_RECORD_H

#include "lib/bulk/csr.h"

#define GNN_MIRROR_FLAG 0x80

struct gnn_csr_record {
	size_t bytes;
	unsigned column_bits;
	unsigned key_bits;
	size_t cargo_at[GNN_CARGO_COUNT];
	size_t flag_at; /* the key's top byte, unless the key needs all of it */
};

/* Turns sorted records into the output's arrays. */
int gnn_csr_merge(const struct gnn_csr_input *input, const struct gnn_csr_record *record,
		  const struct gnn_spill *sorted, struct gnn_csr_output *output,
		  struct gnn_error *err);

#endif
