/* Binary searches, by which a thread that is given an entry finds its row. */
#ifndef GNN_KERNELS_CUDA_SEARCH_CUH
#define GNN_KERNELS_CUDA_SEARCH_CUH

#include "kernels/cuda/launch.cuh"

/* How many of these ascending numbers are below `bound`. */
template <typename Number>
GNN_DEVICE uint32_t gnn_count_below(const Number *numbers, uint32_t count, uint64_t bound)
{
	uint32_t low = 0;

	while (low < count) {
		uint32_t middle = low + (count - low) / 2;

		if (numbers[middle] < bound)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* It is `rows` for an entry past the last. */
template <typename Number>
GNN_DEVICE uint32_t gnn_row_of_entry(const Number *offsets, uint32_t rows, uint64_t entry)
{
	return gnn_count_below(offsets + 1, rows, entry + 1);
}

#endif
