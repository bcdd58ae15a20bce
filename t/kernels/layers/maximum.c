#include "kernels/maximum.h"

#include <math.h>

#include "t/kernels/layers/shapes.h"

static double *maximum_reference(struct rig *rig, const struct gnn_maximum *job)
{
	const struct gnn_sparse *edges = &job->edges;
	double *want = rig_alloc(rig, (size_t)edges->rows * job->in.columns, sizeof(*want));
	double *top = want;

	for (uint32_t r = 0; r < edges->rows; r++) {
		for (uint32_t c = 0; c < job->in.columns; c++, top++) {
			*top = edges->offsets[r] < edges->offsets[r + 1] ? -INFINITY : 0;
			for (uint64_t e = edges->offsets[r]; e < edges->offsets[r + 1]; e++)
				*top = fmax(*top, rig_at(&job->in, edges->indices[e], c));
		}
	}
	return want;
}

static double *gradient_reference(struct rig *rig, const struct gnn_maximum_gradient *job,
				  const double *top)
{
	const struct gnn_sparse *edges = &job->forward.edges;
	const struct gnn_matrix *in = &job->forward.in;
	double *want = rig_alloc(rig, (size_t)in->rows * in->columns, sizeof(*want));

	for (uint32_t r = 0; r < edges->rows; r++) {
		for (uint32_t c = 0; c < in->columns; c++, top++) {
			unsigned ties = 0;

			for (uint64_t e = edges->offsets[r]; e < edges->offsets[r + 1]; e++)
				ties += rig_at(in, edges->indices[e], c) == *top;
			for (uint64_t e = edges->offsets[r]; e < edges->offsets[r + 1]; e++)
				if (rig_at(in, edges->indices[e], c) == *top)
					want[(size_t)edges->indices[e] * in->columns + c] +=
						rig_at(&job->gradient, r, c) / ties;
		}
	}
	rig_apply_epilogue(&job->epilogue, want, in->rows, in->columns);
	return want;
}

/* Sparse inputs tie at 0. */
static void check_maximum(struct rig *rig, unsigned trial)
{
	struct shape shape = shape_begin(rig, trial);
	unsigned flags =
		shape.layout | (trial % 3 ? RIG_SPARSE : 0) | (trial % 2 ? RIG_INDEXED : 0);
	struct gnn_maximum_gradient job;

	job.forward.edges = shape_edges(rig, &shape, true);
	job.forward.in = rig_matrix(rig, shape.sources, shape.width, flags);
	job.forward.out = rig_matrix(rig, shape.targets, shape.width, shape.layout);
	job.transposed = shape_transpose(rig, &job.forward.edges);
	job.gradient = rig_matrix(rig, shape.targets, shape.width, shape.layout);
	job.in_gradient = rig_matrix(rig, shape.sources, shape.width, shape.layout);
	job.epilogue = shape_epilogue(rig, trial, &job.in_gradient);

	struct gnn_maximum_gradient device = {
		{ rig_device_sparse(rig, job.forward.edges), rig_device_matrix(rig, job.forward.in),
		  rig_device_matrix(rig, job.forward.out) },
		rig_device_sparse(rig, job.transposed),
		rig_device_matrix(rig, job.gradient),
		rig_device_matrix(rig, job.in_gradient),
		rig_device_epilogue(rig, job.epilogue),
	};
	double *tops = maximum_reference(rig, &job.forward);

	GNN_RUN(rig->backend, maximum->forward, &device.forward);
	GNN_RUN(rig->backend, maximum->backward, &device);
	rig_expect(rig, "out", &job.forward.out, tops, 0);
	rig_expect(rig, "in_gradient", &job.in_gradient, gradient_reference(rig, &job, tops),
		   RIG_TOLERANCE);
}

void case_maximum(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++)
		check_maximum(rig, trial);
}
