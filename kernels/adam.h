/* Adam's constants, which are torch's defaults, for both back ends. */
#ifndef GNN_KERNELS_ADAM_H
#define GNN_KERNELS_ADAM_H

#include <math.h>

#include "kernels/backend.h"

#define GNN_ADAM_DECAY1 0.9
#define GNN_ADAM_DECAY2 0.999
#define GNN_ADAM_EPSILON 1e-8F

/* For Adam, these hold its corrections for the moments' start at zero. */
struct gnn_step_gains {
	float step; /* the learning rate */
	float root; /* multiplies the root of the second moment */
};

static inline struct gnn_step_gains gnn_step_gains_of(const struct gnn_update *job)
{
	struct gnn_step_gains gains = { job->learning_rate, 1 };
	double step = (double)job->step;

	if (job->optimizer == GNN_ADAM) {
		gains.step = (float)(job->learning_rate / (1 - pow(GNN_ADAM_DECAY1, step)));
		gains.root = (float)(1 / sqrt(1 - pow(GNN_ADAM_DECAY2, step)));
	}
	return gains;
}

#endif
