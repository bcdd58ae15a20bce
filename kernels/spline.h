/*
 * SplineCNN's edge kernels. An edge's coordinates give it a few terms, each an amount of one of
 * the kernel's control points (kernels/basis.h). A wide row has a slice of columns per point.
 */
#ifndef GNN_KERNELS_SPLINE_H
#define GNN_KERNELS_SPLINE_H

#include "kernels/backend.h"
#include "kernels/basis.h"

struct gnn_spline {
	struct gnn_basis basis;
	struct gnn_sparse edges;  /* their values multiply the amounts */
	const float *coordinates; /* basis.dimensions an edge, indexed as edges.indices is */
	bool mean;                /* divide each row by its entry count, if it has any */
	struct gnn_matrix in;     /* may have an index */
	struct gnn_matrix out;
	struct gnn_epilogue epilogue;
};

/* What the amounts of an entry add up to, in a row that has `count`. */
GNN_INLINE float gnn_spline_total(const struct gnn_spline *job, uint64_t entry, uint64_t count)
{
	float value = job->edges.values ? job->edges.values[entry] : 1;

	return job->mean ? value / (float)count : value;
}

GNN_INLINE uint32_t gnn_spline_terms(const struct gnn_spline *job, uint64_t entry, uint64_t count,
				     struct gnn_term *terms)
{
	return gnn_basis_expand(&job->basis, job->coordinates + entry * job->basis.dimensions,
				gnn_spline_total(job, entry, count), terms);
}

struct gnn_spline_ops {
	/* Each term adds a row of `in` to a slice of the wide `out`. There is no epilogue. */
	void (*spread)(struct gnn_backend *backend, const struct gnn_spline *job);

	/* Each term adds a slice of the wide `in` to a row of `out`. Over a transpose, spread and
	 * collect are each other's backward pass. */
	void (*collect)(struct gnn_backend *backend, const struct gnn_spline *job);

	/*
	 * out = epilogue(spread(in) · weights), holding only a few wide rows at a time. `weights`
	 * stacks a matrix per point, each of which may be used transposed.
	 */
	void (*convolve)(struct gnn_backend *backend, const struct gnn_spline *job,
			 const struct gnn_matrix *weights, bool transposed);

	/* weights += spread(in)ᵀ · out, where `out` holds the gradient of convolve's result. */
	void (*convolve_gradient)(struct gnn_backend *backend, const struct gnn_spline *job,
				  const struct gnn_matrix *weights);
};

#endif
