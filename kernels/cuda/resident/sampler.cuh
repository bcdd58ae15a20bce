/* What the sampler's first round leaves in its workspace for the second. */
#ifndef GNN_KERNELS_CUDA_RESIDENT_SAMPLER_CUH
#define GNN_KERNELS_CUDA_RESIDENT_SAMPLER_CUH

#include "kernels/cuda/resident/scan.cuh"
#include "kernels/cuda/search.cuh"
#include "kernels/sampler.h"

/* LABOR keeps a heap of these for a row: in shared memory, up to this fan-out. */
constexpr unsigned GNN_SHARED_HEAP = 64;

struct gnn_candidate {
	uint64_t variate;
	uint32_t place;
};

/* One hop, as its kernels see it. */
struct gnn_device_hop {
	gnn_device_graph graph;
	gnn_sample_counts *counts;
	uint32_t *nodes;
	gnn_candidate *heaps; /* by edge, for a larger fan-out */
	unsigned number;
	uint32_t fanout;
	uint32_t first_claim; /* its edges claim their sources with this and lower numbers */

	uint32_t *offsets;
	uint32_t *rows;         /* by edge, as are the rest */
	uint32_t *places;       /* within the graph's row */
	uint32_t *sources;      /* in the graph's numbers */
	uint32_t *loops_before; /* NULL unless loops are replaced */
};

struct gnn_sampler_layout {
	gnn_device_hop hops[GNN_SAMPLER_HOPS];
	uint64_t *sums;
	uint32_t *feature_offsets;
	uint64_t bytes;
};

gnn_sampler_layout gnn_cuda_lay_out(const gnn_sampler &sampler);

/* Writes the places of the rows that keep only some of their edges. */
void gnn_cuda_choose_places(gnn_cuda *cuda, const gnn_device_hop &hop, bool labor, uint64_t key,
			    uint32_t most_rows);

void gnn_cuda_draw(gnn_backend *backend, const gnn_sampler *sampler, uint64_t key,
		   const uint32_t *seeds, uint32_t seed_count, gnn_sample_counts *counts);
void gnn_cuda_transpose(gnn_backend *backend, const gnn_device_csr *in, bool mean,
			const gnn_device_csr *out);

GNN_DEVICE uint32_t gnn_length_of(const uint64_t *offsets, uint32_t row)
{
	return (uint32_t)(offsets[row + 1ULL] - offsets[row]);
}

#endif
