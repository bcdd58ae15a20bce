/* Finds and loads the CUDA module, so that the commands start on machines without CUDA. */
#ifndef GNN_KERNELS_CUDA_LOADER_H
#define GNN_KERNELS_CUDA_LOADER_H

#include "kernels/backend.h"

/*
 * Opens GPU options->ordinal, or says why it cannot. GNN_CUDA_MODULE, if set, is the module's
 * path. Otherwise nothing large is loaded until the driver has reported that GPU.
 */
struct gnn_backend *gnn_cuda_open(const struct gnn_backend_options *options, struct gnn_error *err);

#endif
