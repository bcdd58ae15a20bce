/*
 * SpMM and SDDMM through cuSPARSE: the baseline, and a second opinion on a real card. It takes
 * neither mixed index widths, nor a view, nor implicit ones, so a matrix is first rewritten: at
 * every call, or once if it has a plan. Such a matrix is also preprocessed once for each width.
 */
#include <cusparse.h>
#include <limits.h>
#include <stdlib.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/sparse/sparse.h"
#include "kernels/cuda/staging.h"

constexpr cusparseOperation_t PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr cusparseOperation_t TRANSPOSED = CUSPARSE_OPERATION_TRANSPOSE;

/* By options.cusparse_trial. ALG2 is the fast one for rows; its sums are in no fixed order. */
static const cusparseSpMMAlg_t algorithms[GNN_CUSPARSE_TRIALS + 1] = { CUSPARSE_SPMM_CSR_ALG2,
								       CUSPARSE_SPMM_CSR_ALG1,
								       CUSPARSE_SPMM_CSR_ALG2,
								       CUSPARSE_SPMM_CSR_ALG3 };

struct narrow_csr {
	int32_t *offsets;
	int32_t *indices;
	float *values;
};

/* One call. SpMM reads the first dense matrix and writes the second; SDDMM reads both. */
struct call {
	bool sddmm;
	gnn_matrix matrices[2];
	float keep; /* the factor on what the result holds */
	cusparseSpMatDescr_t sparse;
	cusparseDnMatDescr_t dense[2];
};

/* A preprocessed buffer serves one descriptor, and dense matrices of one layout. */
struct preparation {
	preparation *next;
	call like;
	void *buffer;
};

struct gnn_cuda_rewritten {
	gnn_cuda_rewritten *next;
	const gnn_sparse_plan *plan;
	bool mean;
	void *memory;
	narrow_csr narrow;
	preparation *preparations;
};

static bool check(gnn_cuda *cuda, cusparseStatus_t status)
{
	if (status != CUSPARSE_STATUS_SUCCESS)
		gnn_cuda_fail(cuda, "cuSPARSE: %s", cusparseGetErrorString(status));
	return status == CUSPARSE_STATUS_SUCCESS;
}

bool gnn_cuda_cusparse_open(gnn_cuda *cuda)
{
	return check(cuda, cusparseCreate(&cuda->cusparse)) &&
	       check(cuda, cusparseSetStream(cuda->cusparse, cuda->streams[GNN_COMPUTE_QUEUE]));
}

void gnn_cuda_cusparse_close(gnn_cuda *cuda)
{
	if (cuda->cusparse)
		cusparseDestroy(cuda->cusparse);
}

/* It fails the back end when it returns NULL. */
template <typename Node>
static Node *push_node(gnn_cuda *cuda, Node **list)
{
	auto *node = static_cast<Node *>(calloc(1, sizeof(Node)));

	if (!node) {
		gnn_cuda_fail(cuda, "cuSPARSE: out of host memory");
		return NULL;
	}
	node->next = *list;
	*list = node;
	return node;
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

static size_t padded_entries(const gnn_sparse &sparse)
{
	return gnn_divide_up(sparse.entry_count, 64) * 64;
}

static size_t narrow_bytes(const gnn_sparse &sparse)
{
	return (2 * padded_entries(sparse) + sparse.rows + 1) * sizeof(int32_t);
}

static narrow_csr narrow_copy(gnn_cuda *cuda, const gnn_sparse &sparse, bool mean, void *memory)
{
	size_t padded = padded_entries(sparse);
	auto *words = static_cast<int32_t *>(memory);

	if (!words)
		return {};
	narrow_csr narrow = { words + 2 * padded, words,
			      reinterpret_cast<float *>(words + padded) };

	gnn_launch(cuda, narrow_rows,
		   gnn_shape_rows(sparse.rows, gnn_lanes_for(sparse.entry_count / sparse.rows)),
		   sparse, mean, narrow);
	return narrow;
}

static bool describe(gnn_cuda *cuda, cusparseSpMatDescr_t *descriptor, const gnn_sparse &sparse,
		     const narrow_csr &narrow)
{
	return !gnn_backend_failed(&cuda->backend) &&
	       check(cuda,
		     cusparseCreateCsr(descriptor, sparse.rows, sparse.columns,
				       (int64_t)sparse.entry_count, narrow.offsets, narrow.indices,
				       narrow.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
				       CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
}

static bool describe(gnn_cuda *cuda, cusparseDnMatDescr_t *descriptor, const gnn_matrix &matrix)
{
	return !gnn_backend_failed(&cuda->backend) &&
	       check(cuda, cusparseCreateDnMat(descriptor, matrix.rows, matrix.columns,
					       (int64_t)matrix.stride, matrix.data, CUDA_R_32F,
					       CUSPARSE_ORDER_ROW));
}

/* Sizing, preprocessing and running take the same arguments, but for the last. */
template <typename Spmm, typename Sddmm, typename Last>
static bool invoke(gnn_cuda *cuda, const call &job, Spmm spmm, Sddmm sddmm, Last last)
{
	const float one = 1;

	if (job.sddmm)
		return check(cuda, sddmm(cuda->cusparse, PLAIN, TRANSPOSED, &one, job.dense[0],
					 job.dense[1], &job.keep, job.sparse, CUDA_R_32F,
					 CUSPARSE_SDDMM_ALG_DEFAULT, last));
	return check(cuda, spmm(cuda->cusparse, PLAIN, PLAIN, &one, job.sparse, job.dense[0],
				&job.keep, job.dense[1], CUDA_R_32F,
				algorithms[cuda->options.cusparse_trial], last));
}

static void run_once(gnn_cuda *cuda, call job, const gnn_sparse &sparse, bool mean)
{
	void *memory = gnn_cuda_scratch(cuda, GNN_SCRATCH_PARTIALS, narrow_bytes(sparse));
	size_t bytes;

	if (!describe(cuda, &job.sparse, sparse, narrow_copy(cuda, sparse, mean, memory)))
		return;
	if (invoke(cuda, job, cusparseSpMM_bufferSize, cusparseSDDMM_bufferSize, &bytes))
		if (void *buffer = gnn_cuda_scratch(cuda, GNN_SCRATCH_CUSPARSE, bytes))
			invoke(cuda, job, cusparseSpMM, cusparseSDDMM, buffer);
	cusparseDestroySpMat(job.sparse);
}

static gnn_cuda_rewritten *rewritten_of(gnn_cuda *cuda, const gnn_sparse_plan *plan, bool mean)
{
	gnn_cuda_rewritten *found = cuda->rewritten;

	while (found && (found->plan != plan || found->mean != mean))
		found = found->next;
	if (found)
		return found;
	found = push_node(cuda, &cuda->rewritten);
	if (!found)
		return NULL;
	found->plan = plan;
	found->mean = mean;
	found->memory = gnn_cuda_claim(cuda, narrow_bytes(plan->matrix));
	found->narrow = narrow_copy(cuda, plan->matrix, mean, found->memory);
	return found->memory ? found : NULL;
}

static bool same_layout(const gnn_matrix &a, const gnn_matrix &b)
{
	uintptr_t apart = reinterpret_cast<uintptr_t>(a.data) - reinterpret_cast<uintptr_t>(b.data);

	return a.columns == b.columns && a.stride == b.stride && apart % 16 == 0;
}

static bool is_alike(const call &a, const call &b)
{
	return a.sddmm == b.sddmm && same_layout(a.matrices[0], b.matrices[0]) &&
	       same_layout(a.matrices[1], b.matrices[1]);
}

static preparation *preparation_for(gnn_cuda *cuda, gnn_cuda_rewritten *matrix, const call &job)
{
	preparation *found = matrix->preparations;
	size_t bytes;

	while (found && !is_alike(found->like, job))
		found = found->next;
	if (found)
		return found;
	found = push_node(cuda, &matrix->preparations);
	if (!found)
		return NULL;
	found->like = job;
	if (!describe(cuda, &found->like.sparse, matrix->plan->matrix, matrix->narrow) ||
	    !invoke(cuda, found->like, cusparseSpMM_bufferSize, cusparseSDDMM_bufferSize, &bytes))
		return NULL;
	found->buffer = gnn_cuda_claim(cuda, bytes);
	if (!found->buffer || !invoke(cuda, found->like, cusparseSpMM_preprocess,
				      cusparseSDDMM_preprocess, found->buffer))
		return NULL;
	return found;
}

/* `values` are indexed as the plan's are; NULL takes the plan's own. */
static void run_prepared(gnn_cuda *cuda, call job, const gnn_sparse_plan *plan, bool mean,
			 float *values)
{
	gnn_cuda_rewritten *matrix = rewritten_of(cuda, plan, mean);
	preparation *prepared = matrix ? preparation_for(cuda, matrix, job) : NULL;

	if (!prepared)
		return;
	job.sparse = prepared->like.sparse;
	values = values ? values + plan->first_entry : matrix->narrow.values;
	if (check(cuda, cusparseSpMatSetValues(job.sparse, values)))
		invoke(cuda, job, cusparseSpMM, cusparseSDDMM, prepared->buffer);
}

/* For SDDMM, the values of `sparse` are the results. */
static void run(gnn_cuda *cuda, call job, const gnn_sparse &sparse, bool mean)
{
	const gnn_sparse_plan *plan = gnn_plan_of(&sparse);

	if (sparse.entry_count > INT_MAX || sparse.rows >= INT_MAX || sparse.columns > INT_MAX)
		gnn_cuda_fail(cuda, "cuSPARSE takes fewer than 2^31 edges; use --kernels csr");
	if (describe(cuda, &job.dense[0], job.matrices[0]) &&
	    describe(cuda, &job.dense[1], job.matrices[1])) {
		if (plan && !job.sddmm && sparse.values == plan->matrix.values)
			run_prepared(cuda, job, plan, mean, NULL);
		else if (plan && sparse.values && !mean)
			run_prepared(cuda, job, plan, mean, const_cast<float *>(sparse.values));
		else
			run_once(cuda, job, sparse, mean);
	}
	for (cusparseDnMatDescr_t descriptor : job.dense)
		if (descriptor)
			cusparseDestroyDnMat(descriptor);
}

static gnn_matrix plain_rows(gnn_cuda *cuda, gnn_scratch_use use, gnn_matrix matrix, uint32_t count)
{
	matrix.rows = count;
	return gnn_cuda_gathered(cuda, use, &matrix);
}

/*
 * cuSPARSE does not promise to ignore a NaN that it is told to multiply by zero, so both operations
 * clear their results first. A trial is spared that pass.
 */
void gnn_cuda_cusparse_aggregate(gnn_cuda *cuda, const gnn_aggregate *job)
{
	const gnn_matrix zeros = {};
	const gnn_epilogue nothing = {};
	gnn_matrix out = gnn_matrix_rows(job->out, 0, job->sparse.rows);
	gnn_staged staged = gnn_cuda_stage(cuda, &out, &job->epilogue);
	gnn_matrix in = plain_rows(cuda, GNN_SCRATCH_OPERAND, job->in, job->sparse.columns);

	if (!staged.started && !cuda->options.cusparse_trial)
		gnn_cuda_map(&cuda->backend, &zeros, &staged.sum, &nothing);
	run(cuda, { false, { in, staged.sum }, staged.started ? 1.0F : 0.0F }, job->sparse,
	    job->mean);
	staged.started = true;
	gnn_cuda_finish_staged(cuda, &staged);
}

void gnn_cuda_cusparse_sddmm(gnn_cuda *cuda, const gnn_sddmm *job)
{
	gnn_sparse sparse = job->sparse;
	gnn_matrix left = plain_rows(cuda, GNN_SCRATCH_RESULT, job->left, sparse.rows);
	gnn_matrix right = plain_rows(cuda, GNN_SCRATCH_OPERAND, job->right, sparse.columns);

	if (!cuda->options.cusparse_trial)
		GNN_RUN(&cuda->backend, memory->zero, job->out + sparse.plan->first_entry,
			sparse.entry_count * sizeof(float));
	sparse.values = job->out;
	run(cuda, { true, { left, right }, 0 }, sparse, false);
}

static void free_rewritten(gnn_backend *backend, gnn_cuda_rewritten *matrix)
{
	backend->memory->free(backend, matrix->memory);
	while (preparation *prepared = matrix->preparations) {
		matrix->preparations = prepared->next;
		backend->memory->free(backend, prepared->buffer);
		if (prepared->like.sparse)
			cusparseDestroySpMat(prepared->like.sparse);
		free(prepared);
	}
	free(matrix);
}

void gnn_cuda_cusparse_forget(gnn_backend *backend, const gnn_sparse_plan *plan)
{
	gnn_cuda_rewritten **link = &gnn_cuda_enter(backend)->rewritten;

	while (gnn_cuda_rewritten *matrix = *link) {
		if (matrix->plan == plan) {
			*link = matrix->next;
			free_rewritten(backend, matrix);
		} else {
			link = &matrix->next;
		}
	}
}
