/* What is done to each row of features before the model sees it. It is saved with the model. */
#ifndef GNN_TRAINER_DATA_TRANSFORM_H
#define GNN_TRAINER_DATA_TRANSFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum gnn_scaling {
	GNN_SCALING_NONE,
	GNN_SCALING_NORMALIZE,
	GNN_SCALING_STANDARDIZE,
};

struct gnn_transform {
	enum gnn_scaling scaling;
	float minimum; /* of all values, to normalise */
	float *means;  /* by column, to standardise */
	float *deviations;
};

static inline bool gnn_transform_keeps_zeros(const struct gnn_transform *transform)
{
	return transform->scaling == GNN_SCALING_NONE ||
	       (transform->scaling == GNN_SCALING_NORMALIZE && transform->minimum == 0);
}

/* A dense row or, if the transform keeps zeros, the values of a sparse one. */
void gnn_transform_row(const struct gnn_transform *transform, float *row, size_t count);

#endif
