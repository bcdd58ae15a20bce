/* Aggregation by the maximum of each column. The values of the edges are ignored. */
#ifndef GNN_KERNELS_MAXIMUM_H
#define GNN_KERNELS_MAXIMUM_H

#include "kernels/backend.h"

/* Row i of `out` is the maximum over i's sources, or 0 if it has none. `in` may have an index. */
struct gnn_maximum {
	struct gnn_sparse edges;
	struct gnn_matrix in;
	struct gnn_matrix out;
};

/* in_gradient = epilogue(the gradient of `in`). Sources that tie share it equally. */
struct gnn_maximum_gradient {
	struct gnn_maximum forward;
	struct gnn_sparse transposed;
	struct gnn_matrix gradient; /* of forward.out; overwritten */
	struct gnn_matrix in_gradient;
	struct gnn_epilogue epilogue;
};

struct gnn_maximum_ops {
	void (*forward)(struct gnn_backend *backend, const struct gnn_maximum *job);
	void (*backward)(struct gnn_backend *backend, const struct gnn_maximum_gradient *job);
};

#endif
