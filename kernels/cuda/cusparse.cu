/*
 * Aggregation through cuSPARSE: the baseline, and a second opinion on a real card. It takes neither
 * mixed index widths, nor a view, nor implicit ones, so each call first rewrites the matrix.
 */
#include <cusparse.h>
#include <limits.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/staging.h"

/* The fast algorithm for row-major operands. Its sums are in no fixed order. */
constexpr cusparseSpMMAlg_t ALGORITHM = CUSPARSE_SPMM_CSR_ALG2;
constexpr cusparseOperation_t PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;

struct narrow_csr {
	int32_t *offsets;
	int32_t *indices;
	float *values;
};

struct descriptors {
	cusparseSpMatDescr_t sparse;
	cusparseDnMatDescr_t in;
	cusparseDnMatDescr_t out;
};

static bool check(gnn_cuda *cuda, cusparseStatus_t status)
{
	if (status != CUSPARSE_STATUS_SUCCESS)
		gnn_cuda_fail(cuda, "cuSPARSE: %s", cusparseGetErrorString(status));
	return status == CUSPARSE_STATUS_SUCCESS;
}

bool gnn_cuda_sparse_open(gnn_cuda *cuda)
{
	return check(cuda, cusparseCreate(&cuda->sparse)) &&
	       check(cuda, cusparseSetStream(cuda->sparse, cuda->streams[GNN_COMPUTE_QUEUE]));
}

void gnn_cuda_sparse_close(gnn_cuda *cuda)
{
	if (cuda->sparse)
		cusparseDestroy(cuda->sparse);
}

GNN_KERNEL void narrow_rows(gnn_sparse sparse, bool mean, narrow_csr narrow)
{
	uint64_t row = gnn_thread_row();

	if (row >= sparse.rows)
		return;
	uint64_t base = sparse.offsets[0];
	uint64_t begin = sparse.offsets[row];
	uint64_t end = sparse.offsets[row + 1];
	float scale = mean && end > begin ? 1.0F / (float)(end - begin) : 1;

	if (threadIdx.x == 0 && row == 0)
		narrow.offsets[0] = 0;
	if (threadIdx.x == 0)
		narrow.offsets[row + 1] = (int32_t)(end - base);
	for (uint64_t entry = begin + threadIdx.x; entry < end; entry += blockDim.x) {
		narrow.indices[entry - base] = (int32_t)sparse.indices[entry];
		narrow.values[entry - base] = sparse.values ? scale * sparse.values[entry] : scale;
	}
}

static narrow_csr narrow_copy(gnn_cuda *cuda, const gnn_sparse &sparse, bool mean)
{
	size_t padded = gnn_divide_up(sparse.entry_count, 64) * 64;
	size_t bytes = (2 * padded + sparse.rows + 1) * sizeof(int32_t);
	auto *words = static_cast<int32_t *>(gnn_cuda_scratch(cuda, GNN_SCRATCH_PARTIALS, bytes));

	if (!words)
		return {};
	narrow_csr narrow = { words + 2 * padded, words,
			      reinterpret_cast<float *>(words + padded) };

	gnn_launch(cuda, narrow_rows,
		   gnn_shape_rows(sparse.rows, gnn_lanes_for(sparse.entry_count / sparse.rows)),
		   sparse, mean, narrow);
	return narrow;
}

static bool describe(gnn_cuda *cuda, cusparseDnMatDescr_t *descriptor, const gnn_matrix &matrix)
{
	return check(cuda, cusparseCreateDnMat(descriptor, matrix.rows, matrix.columns,
					       (int64_t)matrix.stride, matrix.data, CUDA_R_32F,
					       CUSPARSE_ORDER_ROW));
}

static void add_product(gnn_cuda *cuda, const descriptors &operands)
{
	const float one = 1;
	size_t bytes;

	if (!check(cuda, cusparseSpMM_bufferSize(cuda->sparse, PLAIN, PLAIN, &one, operands.sparse,
						 operands.in, &one, operands.out, CUDA_R_32F,
						 ALGORITHM, &bytes)))
		return;
	if (void *workspace = gnn_cuda_scratch(cuda, GNN_SCRATCH_CUSPARSE, bytes))
		check(cuda,
		      cusparseSpMM(cuda->sparse, PLAIN, PLAIN, &one, operands.sparse, operands.in,
				   &one, operands.out, CUDA_R_32F, ALGORITHM, workspace));
}

static void add_aggregate(gnn_cuda *cuda, const gnn_aggregate &job, const gnn_matrix &sum)
{
	gnn_matrix rows = gnn_matrix_rows(job.in, 0, job.sparse.columns);
	gnn_matrix in = gnn_cuda_gathered(cuda, GNN_SCRATCH_OPERAND, &rows);
	narrow_csr narrow = narrow_copy(cuda, job.sparse, job.mean);
	descriptors operands = {};

	if (!gnn_backend_failed(&cuda->backend) && describe(cuda, &operands.in, in) &&
	    describe(cuda, &operands.out, sum) &&
	    check(cuda,
		  cusparseCreateCsr(&operands.sparse, sum.rows, in.rows,
				    (int64_t)job.sparse.entry_count, narrow.offsets, narrow.indices,
				    narrow.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
				    CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F)))
		add_product(cuda, operands);
	if (operands.sparse)
		cusparseDestroySpMat(operands.sparse);
	if (operands.out)
		cusparseDestroyDnMat(operands.out);
	if (operands.in)
		cusparseDestroyDnMat(operands.in);
}

void gnn_cuda_sparse_aggregate(gnn_cuda *cuda, const gnn_aggregate *job)
{
	const gnn_sparse &sparse = job->sparse;
	const gnn_matrix zeros = {};
	const gnn_epilogue nothing = {};

	if (sparse.entry_count > INT_MAX || sparse.rows >= INT_MAX || sparse.columns > INT_MAX) {
		gnn_cuda_fail(cuda, "cuSPARSE takes fewer than 2^31 edges; use --kernels csr");
		return;
	}
	gnn_matrix out = gnn_matrix_rows(job->out, 0, sparse.rows);
	gnn_staged staged = gnn_cuda_stage(cuda, &out, &job->epilogue);

	/* cuSPARSE does not promise to ignore a NaN that it is told to multiply by zero. */
	if (!staged.started)
		gnn_cuda_map(&cuda->backend, &zeros, &staged.sum, &nothing);
	staged.started = true;
	add_aggregate(cuda, *job, staged.sum);
	gnn_cuda_finish_staged(cuda, &staged);
}
