/*
 * OpenBLAS at its best, for comparison: single-threaded on tiles from our pool, and excused the
 * gather, the epilogue, the bias's gradient and the sum of the workers' partial gradients.
 */
#include "config.h"

#include "bench/kernels/workloads.h"

#include "lib/types.h"

size_t openblas_scratch_floats(const struct operands *operands, struct gnn_pool *pool)
{
	return (size_t)gnn_pool_size(pool) * operands->workload->inputs *
	       operands->workload->outputs;
}

#ifdef HAVE_OPENBLAS
#include <cblas.h>

struct tiling {
	const struct operands *operands;
	uint32_t tile_rows;
	float *partials;
};

static void multiply_tile(void *context, size_t index, unsigned worker)
{
	const struct tiling *tiling = context;
	const struct workload *workload = tiling->operands->workload;
	const struct gnn_product *job = &tiling->operands->product;
	const size_t first = index * tiling->tile_rows;
	const int m = (int)GNN_MIN(tiling->tile_rows, workload->rows - first);
	const int k = (int)workload->inputs;
	const int n = (int)workload->outputs;
	float *out = job->out.data + first * n;

	for (uint32_t term = 0; term < workload->count; term++) {
		float *in = job->in[term].data + first * k;
		const float *weights = job->weights[term].data;

		if (workload->operation == PRODUCT)
			cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, in, k,
				    weights, n, (float)term, out, n);
		else if (workload->operation == INPUT_GRADIENT)
			cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, k, n, 1, out, n,
				    weights, n, 0, in, k);
		else
			cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, k, n, m, 1, in, k, out,
				    n, 1, tiling->partials + (size_t)worker * k * n, n);
	}
}

bool openblas_present(void)
{
	openblas_set_num_threads(1);
	return openblas_get_parallel() != 0;
}

void openblas_run(struct gnn_pool *pool, const struct operands *operands, uint32_t tile_rows,
		  float *scratch)
{
	struct tiling tiling = { operands, tile_rows, scratch };

	gnn_pool_for(pool, gnn_divide_up(operands->workload->rows, tile_rows), multiply_tile,
		     &tiling);
}
#else
bool openblas_present(void)
{
	return false;
}

void openblas_run(struct gnn_pool *pool, const struct operands *operands, uint32_t tile_rows,
		  float *scratch)
{
	(void)pool;
	(void)operands;
	(void)tile_rows;
	(void)scratch;
}
#endif
