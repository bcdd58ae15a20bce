/* Recordings, which are CUDA graphs captured from the compute stream. */
#include <stdlib.h>

#include "kernels/cuda/rows.cuh"
#include "kernels/replay.h"

struct gnn_recording {
	cudaGraphExec_t graph;
	uint64_t free_count;
};

/* A captured copy would read the host's memory at each launch, long after that has changed. */
static bool stays_on_device(cudaGraph_t graph)
{
	size_t count = 0;

	if (cudaGraphGetNodes(graph, NULL, &count) != cudaSuccess)
		return false;
	auto *nodes = static_cast<cudaGraphNode_t *>(calloc(count + 1, sizeof(cudaGraphNode_t)));
	bool stays =
		nodes && (count == 0 || cudaGraphGetNodes(graph, nodes, &count) == cudaSuccess);

	for (size_t i = 0; stays && i < count; i++) {
		cudaGraphNodeType type;

		stays = cudaGraphNodeGetType(nodes[i], &type) == cudaSuccess &&
			type != cudaGraphNodeTypeMemcpy && type != cudaGraphNodeTypeHost;
	}
	free(nodes);
	return stays;
}

static void launch(gnn_cuda *cuda, cudaGraphExec_t graph)
{
	gnn_cuda_check(cuda, cudaGraphLaunch(graph, cuda->streams[GNN_COMPUTE_QUEUE]),
		       "starting a graph");
}

/* Queues what was captured. If it cannot, none of that has run, and the back end skips the rest. */
static cudaGraphExec_t end_capture(gnn_cuda *cuda)
{
	cudaGraph_t captured = NULL;
	cudaGraphExec_t graph = NULL;
	bool usable =
		cudaStreamEndCapture(cuda->streams[GNN_COMPUTE_QUEUE], &captured) == cudaSuccess &&
		!gnn_backend_failed(&cuda->backend) && stays_on_device(captured) &&
		cudaGraphInstantiateWithFlags(&graph, captured, 0) == cudaSuccess;

	if (captured)
		cudaGraphDestroy(captured);
	cuda->capture = usable ? GNN_CAPTURE_OFF : GNN_CAPTURE_LOST;
	if (!usable) {
		gnn_cuda_fail(cuda, "the step cannot be recorded");
		return NULL;
	}
	launch(cuda, graph);
	return graph;
}

/* CUDA keeps a graph that is destroyed until its launches are over. */
void gnn_cuda_stop_recording(gnn_cuda *cuda)
{
	if (cuda->capture != GNN_CAPTURE_ON)
		return;
	if (cudaGraphExec_t graph = end_capture(cuda))
		cudaGraphExecDestroy(graph);
}

/* A failure that was not the capture's fault will come again. */
static void do_plainly(gnn_cuda *cuda, void (*work)(void *), void *context)
{
	cudaGetLastError();
	cuda->capture = GNN_CAPTURE_OFF;
	cuda->backend.failed = 0;
	work(context);
}

static gnn_recording *record(gnn_backend *backend, void (*work)(void *), void *context)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	cudaGraphExec_t graph = NULL;

	if (gnn_backend_failed(backend))
		return NULL;
	cuda->capture = GNN_CAPTURE_LOST;
	if (cudaStreamBeginCapture(cuda->streams[GNN_COMPUTE_QUEUE],
				   cudaStreamCaptureModeThreadLocal) == cudaSuccess) {
		cuda->capture = GNN_CAPTURE_ON;
		work(context);
	}
	if (cuda->capture == GNN_CAPTURE_ON)
		graph = end_capture(cuda);
	if (cuda->capture == GNN_CAPTURE_LOST)
		do_plainly(cuda, work, context);
	if (!graph)
		return NULL;
	auto *recording = static_cast<gnn_recording *>(malloc(sizeof(gnn_recording)));

	if (recording)
		*recording = { graph, cuda->free_count };
	else
		cudaGraphExecDestroy(graph);
	return recording;
}

static bool replay(gnn_backend *backend, gnn_recording *recording)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);

	if (recording->free_count != cuda->free_count)
		return false;
	launch(cuda, recording->graph);
	return true;
}

static void forget(gnn_backend *backend, gnn_recording *recording)
{
	if (recording)
		gnn_cuda_check(gnn_cuda_enter(backend), cudaGraphExecDestroy(recording->graph),
			       "destroying a graph");
	free(recording);
}

GNN_KERNEL void derive_keys(uint64_t *keys, uint32_t count, uint64_t key)
{
	uint64_t at = gnn_thread_row();

	if (at < count)
		keys[at] = gnn_random(key, at);
}

static void store_keys(gnn_backend *backend, uint64_t *keys, uint32_t count, uint64_t key)
{
	gnn_launch(gnn_cuda_enter(backend), derive_keys, gnn_shape_rows(count, 1), keys, count,
		   key);
}

GNN_KERNEL void find_best(gnn_matrix logits, uint32_t *classes)
{
	uint64_t at = gnn_thread_row();

	if (at >= logits.rows)
		return;
	const float *row = gnn_row(logits, at);
	float top = -INFINITY;
	uint32_t best = 0;

	GNN_EACH_OWN_COLUMN(column, logits.columns) {
		best = row[column] > top ? column : best;
		top = fmaxf(top, row[column]);
	}
	best = top == gnn_lanes_max(top) ? best : UINT32_MAX;
	for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
		uint32_t other = __shfl_xor_sync(gnn_lanes_mask(), best, step);

		best = other < best ? other : best;
	}
	if (threadIdx.x == 0)
		classes[at] = best;
}

static void best_classes(gnn_backend *backend, const gnn_matrix *logits, uint32_t *classes)
{
	gnn_launch(gnn_cuda_enter(backend), find_best,
		   gnn_shape_rows(logits->rows, gnn_lanes_for(logits->columns)), *logits, classes);
}

const gnn_replay_ops gnn_cuda_replay_ops = { record, replay, forget, store_keys, best_classes };
