/* The blocks that the layers' kernels are tried on. */
#ifndef GNN_T_KERNELS_LAYERS_SHAPES_H
#define GNN_T_KERNELS_LAYERS_SHAPES_H

#include "t/kernels/cases.h"

struct shape {
	uint32_t targets;
	uint32_t sources;
	uint32_t width;
	unsigned layout; /* RIG_PADDED or 0, for all the operands alike */
};

#define SHAPE_TRIALS 24

/* Begins a trial. Between them they have empty blocks, hubs, and widths around every vector's. */
struct shape shape_begin(struct rig *rig, unsigned trial);

/* In trials with many targets, source 0 is a hub of the transpose. */
struct gnn_sparse shape_edges(struct rig *rig, const struct shape *shape, bool weighted);
struct gnn_sparse shape_transpose(struct rig *rig, const struct gnn_sparse *edges);

/* An epilogue that leaves aligned shapes aligned in half of the trials, for the kernels' fast
 * paths. */
struct gnn_epilogue shape_epilogue(struct rig *rig, unsigned trial, const struct gnn_matrix *out);

double *shape_doubles(struct rig *rig, const float *values, uint32_t count);

#endif
