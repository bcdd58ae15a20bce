/* The part of cuSPARSE that the module uses. A test holds its descriptor rules to the real ones. */
#include <cusparse.h>

#include "t/emulator/emulator.h"

using namespace emulator;

constexpr size_t WORKSPACE_BYTES = 512;

struct cusparseContext {
	cudaStream_t stream;
};

struct cusparseSpMatDescr {
	int64_t rows;
	int64_t columns;
	int64_t entry_count;
	const int32_t *offsets;
	const int32_t *indices;
	const float *values;
	bool emulated; /* 32-bit indices from zero, and float32 */
};

struct cusparseDnMatDescr {
	int64_t rows;
	int64_t columns;
	int64_t leading;
	float *values;
	bool emulated; /* row-major float32 */
};

cusparseStatus_t cusparseCreate(cusparseHandle_t *handle)
{
	*handle = new cusparseContext{};
	return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle)
{
	delete handle;
	return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream)
{
	handle->stream = stream;
	return CUSPARSE_STATUS_SUCCESS;
}

const char *cusparseGetErrorString(cusparseStatus_t status)
{
	return status == CUSPARSE_STATUS_NOT_SUPPORTED ? "operation not supported"
						       : "invalid value";
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t *spMatDescr, int64_t rows, int64_t cols,
				   int64_t nnz, void *csrRowOffsets, void *csrColInd,
				   void *csrValues, cusparseIndexType_t csrRowOffsetsType,
				   cusparseIndexType_t csrColIndType, cusparseIndexBase_t idxBase,
				   cudaDataType valueType)
{
	if ((rows | cols | nnz) < 0 || nnz > rows * cols)
		return CUSPARSE_STATUS_INVALID_VALUE;
	if (csrRowOffsetsType != csrColIndType)
		return CUSPARSE_STATUS_NOT_SUPPORTED;
	*spMatDescr = new cusparseSpMatDescr{ rows,
					      cols,
					      nnz,
					      static_cast<int32_t *>(csrRowOffsets),
					      static_cast<int32_t *>(csrColInd),
					      static_cast<float *>(csrValues),
					      csrColIndType == CUSPARSE_INDEX_32I &&
						      idxBase == CUSPARSE_INDEX_BASE_ZERO &&
						      valueType == CUDA_R_32F };
	return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t spMatDescr)
{
	delete spMatDescr;
	return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t *dnMatDescr, int64_t rows, int64_t cols,
				     int64_t ld, void *values, cudaDataType valueType,
				     cusparseOrder_t order)
{
	if ((rows | cols) < 0 || ld < (order == CUSPARSE_ORDER_ROW ? cols : rows))
		return CUSPARSE_STATUS_INVALID_VALUE;
	*dnMatDescr =
		new cusparseDnMatDescr{ rows, cols, ld, static_cast<float *>(values),
					order == CUSPARSE_ORDER_ROW && valueType == CUDA_R_32F };
	return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t dnMatDescr)
{
	delete dnMatDescr;
	return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t, cusparseOperation_t opA,
					 cusparseOperation_t opB, const void *,
					 cusparseConstSpMatDescr_t matA,
					 cusparseConstDnMatDescr_t matB, const void *,
					 cusparseDnMatDescr_t matC, cudaDataType computeType,
					 cusparseSpMMAlg_t, size_t *bufferSize)
{
	if (opA != CUSPARSE_OPERATION_NON_TRANSPOSE || opB != opA || computeType != CUDA_R_32F ||
	    !matA->emulated || !matB->emulated || !matC->emulated)
		return CUSPARSE_STATUS_NOT_SUPPORTED;
	if (matA->columns != matB->rows || matA->rows != matC->rows ||
	    matB->columns != matC->columns)
		return CUSPARSE_STATUS_INVALID_VALUE;
	*bufferSize = WORKSPACE_BYTES;
	return CUSPARSE_STATUS_SUCCESS;
}

static void require_dense(const cusparseDnMatDescr &matrix)
{
	require_device_memory(matrix.values,
			      ((matrix.rows - 1) * matrix.leading + matrix.columns) * sizeof(float),
			      "a dense operand of cusparseSpMM");
}

static void multiply(float alpha, const cusparseSpMatDescr &a, const cusparseDnMatDescr &b,
		     float beta, const cusparseDnMatDescr &c)
{
	if (a.offsets[0] != 0 || a.offsets[a.rows] != a.entry_count)
		fault("cusparseSpMM: the offsets do not run from 0 to the entry count");
	for (int64_t row = 0; row < a.rows; row++) {
		float *out = c.values + row * c.leading;

		for (int64_t column = 0; column < c.columns; column++)
			out[column] *= beta;
		for (int32_t entry = a.offsets[row]; entry < a.offsets[row + 1]; entry++) {
			int32_t source = a.indices[entry];

			if (source < 0 || source >= a.columns)
				fault("cusparseSpMM: column %d is out of bounds", source);
			for (int64_t column = 0; column < c.columns; column++)
				out[column] += alpha * a.values[entry] *
					       b.values[source * b.leading + column];
		}
	}
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t opA,
			      cusparseOperation_t opB, const void *alpha,
			      cusparseConstSpMatDescr_t matA, cusparseConstDnMatDescr_t matB,
			      const void *beta, cusparseDnMatDescr_t matC, cudaDataType computeType,
			      cusparseSpMMAlg_t alg, void *externalBuffer)
{
	float scale = *static_cast<const float *>(alpha);
	float keep = *static_cast<const float *>(beta);
	size_t bytes;
	cusparseStatus_t status = cusparseSpMM_bufferSize(handle, opA, opB, alpha, matA, matB, beta,
							  matC, computeType, alg, &bytes);
	locked lock;

	if (status != CUSPARSE_STATUS_SUCCESS)
		return status;
	require_device_memory(externalBuffer, bytes, "the buffer of cusparseSpMM");
	require_device_memory(matA->offsets, (matA->rows + 1) * 4, "the offsets of cusparseSpMM");
	require_device_memory(matA->indices, matA->entry_count * 4, "the columns of cusparseSpMM");
	require_device_memory(matA->values, matA->entry_count * 4, "the values of cusparseSpMM");
	require_dense(*matB);
	require_dense(*matC);
	enqueue(handle->stream,
		[=, a = *matA, b = *matB, c = *matC] { multiply(scale, a, b, keep, c); });
	return CUSPARSE_STATUS_SUCCESS;
}
