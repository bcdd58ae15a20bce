/* Chooses the kernels of each sparse operation, and times work with events. */
#include "kernels/cuda/sparse/sparse.h"

void gnn_cuda_aggregate(struct gnn_backend *backend, const struct gnn_aggregate *job)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	bool has_work = job->sparse.entry_count > 0 && job->out.columns > 0;

	if (has_work && cuda->cusparse)
		gnn_cuda_cusparse_aggregate(cuda, job);
	else if (has_work && gnn_is_tiled(&job->sparse))
		gnn_cuda_tile_aggregate(cuda, job);
	else
		gnn_cuda_csr_aggregate(cuda, job);
}

static void sddmm(struct gnn_backend *backend, const struct gnn_sddmm *job)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	bool has_work = job->sparse.entry_count > 0 && job->left.columns > 0;

	if (has_work && cuda->cusparse && gnn_plan_of(&job->sparse))
		gnn_cuda_cusparse_sddmm(cuda, job);
	else if (has_work && gnn_is_tiled(&job->sparse))
		gnn_cuda_tile_sddmm(cuda, job);
	else
		gnn_cuda_csr_sddmm(cuda, job);
}

static double time_between(struct gnn_cuda *cuda, cudaEvent_t start, cudaEvent_t end,
			   void (*work)(void *context), void *context)
{
	cudaStream_t stream = cuda->streams[GNN_COMPUTE_QUEUE];
	float milliseconds = 0;

	if (!gnn_cuda_check(cuda, cudaEventRecord(start, stream), "recording an event"))
		return 0;
	work(context);
	if (gnn_cuda_check(cuda, cudaEventRecord(end, stream), "recording an event") &&
	    gnn_cuda_check(cuda, cudaEventSynchronize(end), "running queued work"))
		gnn_cuda_check(cuda, cudaEventElapsedTime(&milliseconds, start, end),
			       "reading the GPU's clock");
	return milliseconds / 1e3;
}

static double time_work(struct gnn_backend *backend, void (*work)(void *context), void *context)
{
	struct gnn_cuda *cuda = gnn_cuda_enter(backend);
	cudaEvent_t events[2];
	size_t made = 0;
	double seconds = 0;

	while (made < GNN_COUNT(events) &&
	       gnn_cuda_check(cuda, cudaEventCreateWithFlags(&events[made], cudaEventDefault),
			      "creating an event"))
		made++;
	if (made == GNN_COUNT(events))
		seconds = time_between(cuda, events[0], events[1], work, context);
	while (made > 0)
		gnn_cuda_check(cuda, cudaEventDestroy(events[--made]), "destroying an event");
	return seconds;
}

const struct gnn_sparse_ops gnn_cuda_sparse_ops = {
	.sddmm = sddmm,
	.forget = gnn_cuda_cusparse_forget,
	.time = time_work,
};
