/* A row's length in cosine attention, for the fused kernels and the chain alike. */
#ifndef GNN_KERNELS_CUDA_LAYERS_LENGTHS_CUH
#define GNN_KERNELS_CUDA_LAYERS_LENGTHS_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/sparse/sparse.h"

GNN_DEVICE float gnn_inverse_length(float square)
{
	return 1 / fmaxf(sqrtf(square), GNN_LEAST_LENGTH);
}

/* The factor on a row in its own gradient, through its length. At its floor that is a constant. */
GNN_DEVICE float gnn_length_factor(const gnn_attention &job, float debt, float inverse)
{
	return inverse < 1 / GNN_LEAST_LENGTH ? -debt * *job.sharpness * inverse * inverse : 0;
}

#endif
