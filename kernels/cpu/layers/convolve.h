/* The spline operations that skip unreached control points. */
#ifndef GNN_KERNELS_CPU_LAYERS_CONVOLVE_H
#define GNN_KERNELS_CPU_LAYERS_CONVOLVE_H

#include "kernels/cpu/vector.h"
#include "kernels/spline.h"

#define gnn_cpu_convolve GNN_ISA(gnn_cpu_convolve)
#define gnn_cpu_convolve_gradient GNN_ISA(gnn_cpu_convolve_gradient)

void gnn_cpu_convolve(struct gnn_backend *backend, const struct gnn_spline *job,
		      const struct gnn_matrix *weights, bool transposed);
void gnn_cpu_convolve_gradient(struct gnn_backend *backend, const struct gnn_spline *job,
			       const struct gnn_matrix *weights);

#endif
