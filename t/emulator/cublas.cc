/* The part of cuBLAS that the module uses, with its documented argument checks. */
#include <cublas_v2.h>
#include <string.h>

#include <vector>

#include "t/emulator/emulator.h"

using namespace emulator;

struct cublasContext {
	cudaStream_t stream;
	void *workspace;
};

/* Column-major, with the extents that it has after any transposition. */
struct operand {
	const float *data;
	size_t rows;
	size_t columns;
	size_t leading;
	bool transposed;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
	*handle = new cublasContext{};
	return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
	delete handle;
	return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
	return status == CUBLAS_STATUS_NOT_SUPPORTED ? "not supported" : "invalid value";
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
	*handle = { stream, NULL };
	return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes)
{
	locked lock;

	if (uintptr_t(workspace) % 256 != 0)
		return CUBLAS_STATUS_INVALID_VALUE;
	require_device_memory(workspace, bytes, "the cuBLAS workspace");
	handle->workspace = workspace;
	return CUBLAS_STATUS_SUCCESS;
}

static bool is_valid(const operand &matrix)
{
	size_t stored_rows = matrix.transposed ? matrix.columns : matrix.rows;
	size_t stored_columns = matrix.transposed ? matrix.rows : matrix.columns;

	if (matrix.leading < stored_rows || matrix.leading < 1)
		return false;
	if (stored_rows > 0 && stored_columns > 0)
		require_device_memory(matrix.data,
				      ((stored_columns - 1) * matrix.leading + stored_rows) * 4,
				      "an operand of cublasGemmEx");
	return true;
}

/* The low bits of a float32 that a mode drops, or -1 if it is not a float32 mode. */
static int dropped_bits(cublasComputeType_t compute)
{
	switch (compute) {
	case CUBLAS_COMPUTE_32F:
		return 0;
	case CUBLAS_COMPUTE_32F_FAST_TF32:
		return 13;
	case CUBLAS_COMPUTE_32F_FAST_16BF:
		return 16;
	default:
		return -1;
	}
}

static float rounded_at(const operand &matrix, size_t row, size_t column, int dropped)
{
	float value = matrix.transposed ? matrix.data[row * matrix.leading + column]
					: matrix.data[column * matrix.leading + row];
	uint32_t bits;

	if (value != value)
		return value;
	memcpy(&bits, &value, sizeof(bits));
	bits = (bits + (1U << dropped >> 1)) >> dropped << dropped;
	memcpy(&value, &bits, sizeof(bits));
	return value;
}

/* 0 if every column starts on a multiple of 16 bytes, 1 if of 8, and otherwise 2. */
static size_t misalignment(const float *data, size_t leading)
{
	size_t starts = uintptr_t(data) | leading * sizeof(float);

	return (starts % 16 != 0) + (starts % 8 != 0);
}

/* The real library picks its kernel, and so the order of a sum, by the shape and the alignment. */
static void multiply(float alpha, const operand &a, const operand &b, float beta, float *c,
		     size_t ldc, int dropped)
{
	std::vector<float> packed(a.rows * a.columns);
	std::vector<float> sums;
	size_t kernel = b.columns + misalignment(a.data, a.leading) +
			3 * misalignment(b.data, b.leading) + 9 * misalignment(c, ldc);
	size_t first = a.columns > 0 ? kernel % a.columns : 0;

	for (size_t k = 0; k < a.columns; k++)
		for (size_t i = 0; i < a.rows; i++)
			packed[k * a.rows + i] = rounded_at(a, i, k, dropped);
	for (size_t j = 0; j < b.columns; j++, c += ldc) {
		sums.assign(a.rows, 0);
		for (size_t step = 0, k = first; step < a.columns; step++, k++) {
			k = k == a.columns ? 0 : k;
			float factor = rounded_at(b, k, j, dropped);

			for (size_t i = 0; i < a.rows; i++)
				sums[i] += packed[k * a.rows + i] * factor;
		}
		for (size_t i = 0; i < a.rows; i++)
			c[i] = alpha * sums[i] + (beta == 0 ? 0 : beta * c[i]);
	}
}

static operand operand_of(const void *data, int rows, int columns, int leading,
			  cublasOperation_t operation)
{
	return { static_cast<const float *>(data), size_t(rows), size_t(columns), size_t(leading),
		 operation != CUBLAS_OP_N };
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
			    cublasOperation_t transb, int m, int n, int k, const void *alpha,
			    const void *A, cudaDataType Atype, int lda, const void *B,
			    cudaDataType Btype, int ldb, const void *beta, void *C,
			    cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
			    cublasGemmAlgo_t)
{
	operand a = operand_of(A, m, k, lda, transa);
	operand b = operand_of(B, k, n, ldb, transb);
	float scale = *static_cast<const float *>(alpha);
	float keep = *static_cast<const float *>(beta);
	int dropped = dropped_bits(computeType);
	locked lock;

	if (Atype != CUDA_R_32F || Btype != CUDA_R_32F || Ctype != CUDA_R_32F || dropped < 0)
		return CUBLAS_STATUS_NOT_SUPPORTED;
	if ((m | n | k | lda | ldb | ldc) < 0 || !is_valid(a) || !is_valid(b) ||
	    !is_valid(operand_of(C, m, n, ldc, CUBLAS_OP_N)))
		return CUBLAS_STATUS_INVALID_VALUE;
	if (!handle->workspace)
		fault("cublasGemmEx without a workspace, which cublasSetStream discards");
	if (C == A || C == B)
		fault("cublasGemmEx in place");
	enqueue(handle->stream,
		[=] { multiply(scale, a, b, keep, static_cast<float *>(C), ldc, dropped); });
	return CUBLAS_STATUS_SUCCESS;
}
