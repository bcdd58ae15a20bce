/* A stable sort of any number of records, each of which begins with a uint64_t key. */
#ifndef GNN_LIB_BULK_SORT_H
#define GNN_LIB_BULK_SORT_H

#include "lib/bulk/radix.h"
#include "lib/bulk/spill.h"

struct gnn_sort_batch {
	uint64_t index;
	bool again;    /* each batch is asked for twice */
	void *records; /* to fill */
	void *work;
};

struct gnn_sort_input {
	/* Returns the number of records, or -1. Several threads call it. */
	int64_t (*produce)(void *context, const struct gnn_sort_batch *batch,
			   struct gnn_error *err);
	void *context;
	uint64_t batch_count;
	size_t batch_records; /* the most in one */
	size_t work_bytes;
	size_t record_bytes; /* a multiple of 8 */
	unsigned key_bits;   /* higher bits are carried along, and not compared */
};

/* A batch size that stays in the cache. */
size_t gnn_sort_batch_records(size_t record_bytes);

/* Fills `sorted`, which starts empty. */
int gnn_sort(const struct gnn_sort_input *input, struct gnn_spill *sorted, struct gnn_error *err);

#endif
