/* Dense products, through cuBLAS. One stream and a workspace of our own make them repeat. */
#include <cublas_v2.h>
#include <limits.h>

#include "kernels/cuda/staging.h"

/* What NVIDIA recommends before Hopper, and from Hopper on. */
#define SMALL_WORKSPACE ((size_t)4 << 20)
#define LARGE_WORKSPACE ((size_t)32 << 20)

static const cublasComputeType_t compute_types[] = {
	[GNN_PRECISION_F32] = CUBLAS_COMPUTE_32F,
	[GNN_PRECISION_TF32] = CUBLAS_COMPUTE_32F_FAST_TF32,
	[GNN_PRECISION_BF16] = CUBLAS_COMPUTE_32F_FAST_16BF,
};

static bool check(struct gnn_cuda *cuda, cublasStatus_t status)
{
	if (status != CUBLAS_STATUS_SUCCESS)
		gnn_cuda_fail(cuda, "cuBLAS: %s", cublasGetStatusString(status));
	return status == CUBLAS_STATUS_SUCCESS;
}

bool gnn_cuda_blas_open(struct gnn_cuda *cuda, int capability_major)
{
	size_t bytes = capability_major >= 9 ? LARGE_WORKSPACE : SMALL_WORKSPACE;
	void *workspace = gnn_cuda_scratch(cuda, GNN_SCRATCH_CUBLAS, bytes);

	/* Setting the stream discards the workspace, so it comes first. */
	return workspace && check(cuda, cublasCreate(&cuda->blas)) &&
	       check(cuda, cublasSetStream(cuda->blas, cuda->streams[GNN_COMPUTE_QUEUE])) &&
	       check(cuda, cublasSetWorkspace(cuda->blas, workspace, bytes));
}

void gnn_cuda_blas_close(struct gnn_cuda *cuda)
{
	if (cuda->blas)
		cublasDestroy(cuda->blas);
}

struct factor {
	struct gnn_matrix matrix;
	cublasOperation_t operation;
};

static bool fits_int(const struct gnn_matrix *matrix)
{
	return matrix->rows <= INT_MAX && matrix->stride <= INT_MAX;
}

/* out = a · b, or += if `add`. cuBLAS is column-major, so it is asked for outᵀ = bᵀ · aᵀ. */
static void multiply(struct gnn_cuda *cuda, const struct factor *a, const struct factor *b,
		     const struct gnn_matrix *out, bool add)
{
	uint32_t depth = a->operation == CUBLAS_OP_N ? a->matrix.columns : a->matrix.rows;
	const float alpha = 1;
	const float beta = add ? 1 : 0;

	if (!fits_int(&a->matrix) || !fits_int(&b->matrix) || !fits_int(out))
		gnn_cuda_fail(cuda, "a dense product has 2^31 rows or more; use smaller batches");
	if (gnn_backend_failed(&cuda->backend))
		return;
	check(cuda,
	      cublasGemmEx(cuda->blas, b->operation, a->operation, (int)out->columns,
			   (int)out->rows, (int)depth, &alpha, b->matrix.data, CUDA_R_32F,
			   (int)b->matrix.stride, a->matrix.data, CUDA_R_32F, (int)a->matrix.stride,
			   &beta, out->data, CUDA_R_32F, (int)out->stride,
			   compute_types[cuda->options.precision], CUBLAS_GEMM_DEFAULT));
}

static bool is_empty(const struct gnn_matrix *matrix)
{
	return !matrix->data || matrix->rows == 0 || matrix->columns == 0;
}

void gnn_cuda_product(struct gnn_backend *backend, const struct gnn_product *job)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	struct gnn_staged staged;

	if (is_empty(&job->out))
		return;
	staged = gnn_cuda_stage(cuda, &job->out, &job->epilogue);
	for (size_t term = 0; term < GNN_COUNT(job->in); term++) {
		struct gnn_matrix rows = gnn_matrix_rows(job->in[term], 0, job->out.rows);
		struct factor weights = { job->weights[term],
					  job->transposed ? CUBLAS_OP_T : CUBLAS_OP_N };
		struct factor in = { .operation = CUBLAS_OP_N };

		if (is_empty(&rows))
			continue;
		in.matrix = gnn_cuda_gathered(cuda, GNN_SCRATCH_OPERAND, &rows);
		multiply(cuda, &in, &weights, &staged.sum, staged.started);
		staged.started = true;
	}
	gnn_cuda_finish_staged(cuda, &staged);
}

void gnn_cuda_product_gradient(struct gnn_backend *backend, const struct gnn_product_gradient *job)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	struct factor gradient = { .operation = CUBLAS_OP_N };

	if (is_empty(&job->gradient))
		return;
	gradient.matrix = gnn_cuda_gathered(cuda, GNN_SCRATCH_RESULT, &job->gradient);
	for (size_t term = 0; term < GNN_COUNT(job->in); term++) {
		struct gnn_matrix rows = gnn_matrix_rows(job->in[term], 0, job->gradient.rows);
		struct factor in = { .operation = CUBLAS_OP_T };

		if (is_empty(&rows) || is_empty(&job->weights[term]))
			continue;
		in.matrix = gnn_cuda_gathered(cuda, GNN_SCRATCH_OPERAND, &rows);
		multiply(cuda, &in, &gradient, &job->weights[term], true);
	}
	if (job->bias)
		gnn_cuda_add_column_sums(cuda, &gradient.matrix, NULL, job->bias);
}
