/*
 * The rounded inputs of the product in a layer that aggregates first. In a sampled block, where a
 * source has few edges, the rounded sources are never stored: the aggregation rounds what it reads.
 * Otherwise they are stored, and in inference they are the messages.
 */
#ifndef GNN_TRAINER_QUANT_OPERANDS_H
#define GNN_TRAINER_QUANT_OPERANDS_H

#include "trainer/quant/step.h"

/* Fills pass->gathered and GNN_SAVED_OWN. `own` is where the latter goes, or NULL. */
void gnn_step_round_operands(const struct gnn_step *step, float *own);

/* Makes the grids of the sources, and of the root if there is one. */
void gnn_step_settle_input(const struct gnn_step *step);

#endif
