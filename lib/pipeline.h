/*
 * Numbered items pass through stages that overlap, in a ring of slots, and reach the caller in
 * order. A stage with one thread sees them in order too. A failure cancels its item and all later
 * ones, so the caller gets every item before it and then the error.
 */
#ifndef GNN_LIB_PIPELINE_H
#define GNN_LIB_PIPELINE_H

#include <stdint.h>

#include "lib/error.h"

#define GNN_MAX_STAGES 4

struct gnn_stage_time {
	double busy;
	double waiting;
};

struct gnn_stage {
	unsigned threads;
	int (*run)(void *context, uint64_t item, unsigned worker, struct gnn_error *err);
	struct gnn_stage_time *time; /* added to, over all its threads */
};

/* Item i is in slot i % slot_count. */
struct gnn_pipeline_spec {
	struct gnn_stage stages[GNN_MAX_STAGES];
	unsigned stage_count;
	unsigned slot_count;
	uint64_t item_count;
	void *context;
	bool threadless; /* the stages run within gnn_pipeline_take */
};

struct gnn_pipeline;

struct gnn_pipeline *gnn_pipeline_start(const struct gnn_pipeline_spec *spec,
					struct gnn_error *err);

/* Waits for the stages that are running, and starts no more. */
void gnn_pipeline_stop(struct gnn_pipeline *pipeline);

/* Waits for the next item. */
int gnn_pipeline_take(struct gnn_pipeline *pipeline, struct gnn_error *err);

/* Frees the slot of the oldest item taken. */
void gnn_pipeline_release(struct gnn_pipeline *pipeline);

#endif
