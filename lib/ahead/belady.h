/*
 * Plans a cache of rows whose future is known. Every row of a batch gets a slot, and a row that
 * is missing takes the slot of the one whose next use is furthest off (Belady's rule). The slots
 * of the last few batches are left alone, since those may still be in use.
 */
#ifndef GNN_LIB_AHEAD_BELADY_H
#define GNN_LIB_AHEAD_BELADY_H

#include <stdint.h>

#include "lib/error.h"

#define GNN_MAX_WINDOW 8192
#define GNN_MAX_IN_FLIGHT 4

struct gnn_belady;

/* Its own memory is this much for each row, and for each slot. */
#define GNN_BELADY_ROW_BYTES 7
#define GNN_BELADY_SLOT_BYTES 18

struct gnn_belady *gnn_belady_new(uint32_t row_count, uint32_t slot_count, unsigned in_flight,
				  struct gnn_error *err);
void gnn_belady_free(struct gnn_belady *belady);

/*
 * A window is first shown backward, from its last batch to batch 0, which tells each batch when
 * its rows are next used; and then planned forward from batch 0, as far as the caller likes.
 */
void gnn_belady_start_window(struct gnn_belady *belady);
void gnn_belady_foresee(struct gnn_belady *belady, unsigned batch, const uint32_t *rows,
			uint32_t count, uint16_t *next_uses);

struct gnn_cache_plan {
	uint32_t *slots; /* by the batch's rows */
	uint32_t cold_count;
	uint32_t *cold_rows; /* those to load, ascending */
	uint32_t *cold_slots;
};

/* The plan's arrays grow as needed. It fails, with ENOBUFS, if there are too few slots. */
int gnn_belady_plan(struct gnn_belady *belady, unsigned batch, const uint32_t *rows, uint32_t count,
		    const uint16_t *next_uses, struct gnn_cache_plan *plan, struct gnn_error *err);
void gnn_cache_plan_clear(struct gnn_cache_plan *plan);

#endif
