/* What both orders of a quantised layer do in a pass: rounding its parameters and its rows. */
#ifndef GNN_TRAINER_QUANT_STEP_H
#define GNN_TRAINER_QUANT_STEP_H

#include "trainer/quant/layers.h"

/* The uses of pass->saved. */
enum {
	GNN_SAVED_GRIDS,      /* with the ranges and the slots */
	GNN_SAVED_PARAMETERS, /* rounded */
	GNN_SAVED_OWN,        /* the targets' input, rounded */
	GNN_SAVED_INNER,      /* gin's hidden rows, or sage's maximum, before rounding */
	GNN_SAVED_ROUNDED,    /* gin's hidden rows after it, or the input of sage's maximum */
};

/* It is made anew from a pass that has been started, and holds nothing of its own. */
struct gnn_step {
	const struct gnn_layer *layer;
	struct gnn_pass *pass;
	const struct gnn_quantization *quantization;
	const struct gnn_quant_layout *layout;
	struct gnn_range *ranges[GNN_SITE_COUNT];
	struct gnn_grid *grids[GNN_SITE_COUNT];
	uint8_t *slots; /* NULL if all are 0 */
};

/* Finds the slots of the first `rows` rows, and rounds the parameters. */
struct gnn_step gnn_step_start(const struct gnn_layer *layer, struct gnn_pass *pass, uint32_t rows);
struct gnn_step gnn_step_of(const struct gnn_layer *layer, struct gnn_pass *pass);

/* Points step->ranges at an array of gnn_step_range_floats floats. */
void gnn_step_place_ranges(struct gnn_step *step, float *floats);
size_t gnn_step_range_floats(const struct gnn_layer *layer);

static inline bool gnn_step_is_gin(const struct gnn_step *step)
{
	return step->layout->epsilon >= 0;
}

static inline bool gnn_step_has_root(const struct gnn_step *step)
{
	return step->layout->weights[1] >= 0 && !gnn_step_is_gin(step);
}

static inline bool gnn_step_takes_maximum(const struct gnn_step *step)
{
	return step->layer->settings->reduction == GNN_REDUCE_MAX;
}

static inline bool gnn_step_rounds(const struct gnn_step *step, enum gnn_quant_site site)
{
	return gnn_site_widths(step->quantization, site)->bits[0] != GNN_BITS_OFF;
}

/* These take a place in the layout, and give an absent matrix for -1. */
struct gnn_matrix gnn_step_value(const struct gnn_step *step, int parameter);
struct gnn_matrix gnn_step_gradient(const struct gnn_step *step, int parameter);

struct gnn_slotted gnn_step_rows(const struct gnn_step *step, struct gnn_matrix rows);

/* In training, takes a site's measured ranges through clipping and among the ranks. */
void gnn_step_refine(const struct gnn_step *step, enum gnn_quant_site site,
		     const struct gnn_slotted *rows);

/* Makes a site's grids: from its ranges in training, and else from the running ones. */
void gnn_step_settle(const struct gnn_step *step, enum gnn_quant_site site);

/* Measures, refines and settles. */
void gnn_step_observe(const struct gnn_step *step, enum gnn_quant_site site,
		      const struct gnn_slotted *rows);

/* Returns the rounded rows: in `out`, or a temporary if that is NULL, or `rows` if the site is off.
 */
struct gnn_matrix gnn_step_round(const struct gnn_step *step, enum gnn_quant_site site,
				 struct gnn_matrix rows, float *out);

/* The layer's aggregation, to which gin adds 1 + ε times `own`. */
struct gnn_aggregate gnn_step_aggregation(const struct gnn_step *step, struct gnn_sparse edges,
					  struct gnn_matrix in, struct gnn_matrix own,
					  struct gnn_matrix out);

/* gin: makes room for the hidden rows, and returns the epilogue that writes them. */
struct gnn_epilogue gnn_step_rectify(const struct gnn_step *step);

/* gin: its second product, and the way back through that to before the ReLU. */
void gnn_step_second_product(const struct gnn_step *step);
struct gnn_matrix gnn_step_second_backward(const struct gnn_step *step, struct gnn_matrix gradient);

#endif
