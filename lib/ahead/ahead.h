/*
 * Batches whose edges or rows stay on disk. A thread samples a window of them ahead, plans the
 * row cache from that known future, and packs each batch's missing rows in scratch space, while
 * the caller works through the window before.
 */
#ifndef GNN_LIB_AHEAD_AHEAD_H
#define GNN_LIB_AHEAD_AHEAD_H

#include "lib/ahead/rows.h"
#include "lib/env.h"
#include "lib/sample/sample.h"

struct gnn_ahead_spec {
	struct gnn_sample_source samples;
	uint64_t first;
	uint64_t count;
	struct gnn_sample_shape typical;
	struct gnn_sample_shape largest;
	const struct gnn_row_source *rows; /* NULL to sample ahead and no more */
	const uint32_t *row_of; /* by node, one to one; NULL if that is the node itself */
	unsigned in_flight;     /* how many batches' rows are in use at once */
	uint64_t memory;
	uint64_t scratch;
};

/* How the memory and the scratch space are shared out. */
struct gnn_ahead_plan {
	uint64_t least_memory;
	uint64_t window_memory; /* for samples being drawn, and then for the lists of rows */
	uint64_t scan_bytes;
	uint64_t scratch;
	size_t extent_bytes;
	unsigned threads;
	uint32_t slot_count;
	uint32_t group;       /* samples drawn at once */
	uint32_t last_group;  /* likewise in the last hop, while a whole group waits */
	uint32_t window;      /* batches, as first guessed */
	uint64_t batch_bytes; /* of scratch, likewise */
};

struct gnn_ahead_plan gnn_ahead_plan(const struct gnn_ahead_spec *spec, const struct gnn_env *env);

/* How many samples can draw their last hop at once while `waiting` of them lack only that. */
uint32_t gnn_ahead_last_group(const struct gnn_ahead_spec *spec, const struct gnn_ahead_plan *plan,
			      uint64_t waiting);

struct gnn_cache_counts {
	uint64_t rows;
	uint64_t cold_rows;
};

struct gnn_ahead;

struct gnn_ahead *gnn_ahead_open(const struct gnn_ahead_spec *spec, const struct gnn_env *env,
				 struct gnn_error *err);

/* Makes calls that are waiting fail. Close it once they have returned. */
void gnn_ahead_cancel(struct gnn_ahead *ahead);
void gnn_ahead_close(struct gnn_ahead *ahead);

/* The next batch's sample, and the slot in the cache of each of its nodes, in a growing array. */
int gnn_ahead_next(struct gnn_ahead *ahead, struct gnn_sample *sample, uint32_t **slots,
		   struct gnn_cache_counts *counts, struct gnn_error *err);
void *gnn_ahead_cache(const struct gnn_ahead *ahead);

#endif
