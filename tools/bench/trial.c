/* Times a kernel on one back end, and a plain copy to compare it with. */
#include "kernels/attention.h"
#include "lib/median.h"
#include "lib/memory.h"
#include "tools/bench/bench.h"

#define WARM_RUNS 2
#define COPY_WIDTH 1024

/* A sample is a burst of runs about this long, so that starting the first counts for little. */
#define BURST_SECONDS 2e-3
#define LONGEST_BURST 100

struct burst {
	void (*run)(void *context);
	void *context;
	unsigned count;
};

static void run_burst(void *context)
{
	const struct burst *burst = context;

	for (unsigned i = 0; i < burst->count; i++)
		burst->run(burst->context);
}

static double time_burst(struct gnn_backend *backend, struct burst *burst)
{
	if (gnn_backend_failed(backend))
		return 0;
	return backend->sparse->time(backend, run_burst, burst) / burst->count;
}

/* The first run may allocate and preprocess, and the second sizes the bursts. */
static int time_runs(struct gnn_backend *backend, struct burst burst, uint32_t samples,
		     double *median, struct gnn_error *err)
{
	double *times = gnn_alloc(samples, sizeof(*times), err);

	if (!times)
		return -1;
	burst.count = 1;
	for (unsigned i = 0; i < WARM_RUNS; i++)
		*median = time_burst(backend, &burst);
	if (*median > 0 && samples > 0)
		burst.count = (unsigned)GNN_MIN(1 + BURST_SECONDS / *median, LONGEST_BURST);
	for (uint32_t i = 0; i < samples; i++)
		times[i] = time_burst(backend, &burst);
	if (samples > 0)
		*median = gnn_median(times, samples);
	gnn_free(times);
	return gnn_backend_status(backend, err);
}

struct copy {
	struct gnn_backend *backend;
	struct gnn_matrix from;
	struct gnn_matrix to;
};

static void run_copy(void *context)
{
	const struct copy *copy = context;

	GNN_RUN(copy->backend, core->map, &copy->from, &copy->to, &(struct gnn_epilogue){ 0 });
}

int bench_bandwidth(struct gnn_backend *backend, uint64_t bytes, uint32_t samples, double *rate,
		    struct gnn_error *err)
{
	uint32_t rows = (uint32_t)gnn_divide_up(bytes, COPY_WIDTH * sizeof(float));
	size_t floats = (size_t)rows * COPY_WIDTH;
	float *both = backend->memory->alloc(backend, 2 * floats * sizeof(float), err);
	double seconds = 0;
	int status;

	if (!both)
		return -1;

	struct copy copy = { backend, gnn_matrix_of(both, rows, COPY_WIDTH),
			     gnn_matrix_of(both + floats, rows, COPY_WIDTH) };

	GNN_RUN(backend, memory->zero, both, 2 * floats * sizeof(float));
	status = time_runs(backend, (struct burst){ run_copy, &copy }, samples, &seconds, err);
	backend->memory->free(backend, both);
	*rate = seconds > 0 ? (double)(2 * floats * sizeof(float)) / seconds : 0;
	return status;
}

/* The CPU reads the array where it lies. A failure is kept in the back end. */
static void *share(struct gnn_backend *backend, const void *host, size_t bytes)
{
	struct gnn_error err;
	void *device;

	if (backend->host_memory || !host)
		return (void *)host;
	device = backend->memory->alloc(backend, bytes, &err);
	if (!device)
		gnn_backend_fail(backend, &err);
	GNN_RUN(backend, memory->upload, GNN_COMPUTE_QUEUE, device, host, bytes);
	return device;
}

#define SHARE(backend, array, count) share(backend, array, (count) * sizeof(*(array)))

static size_t result_bytes(const struct bench_problem *problem, uint32_t width)
{
	if (problem->kernel == BENCH_SDDMM)
		return problem->graph.entry_count * sizeof(float);
	return (size_t)problem->graph.rows * width * sizeof(float);
}

int bench_trial_open(struct bench_trial *trial, const struct bench_problem *problem,
		     struct gnn_backend *backend, const struct gnn_tiles *tiles,
		     struct gnn_error *err)
{
	static const float sharpness = 1;
	const struct gnn_sparse *host = &problem->graph;
	size_t bytes = result_bytes(problem, problem->widest);

	*trial = (struct bench_trial){ problem, backend, *host };
	trial->graph.offsets = SHARE(backend, host->offsets, host->rows + (size_t)1);
	trial->graph.indices = SHARE(backend, host->indices, host->entry_count);
	trial->graph.values = SHARE(backend, host->values, host->entry_count);
	trial->features = SHARE(backend, problem->features, (size_t)host->rows * problem->widest);
	trial->sharpness = SHARE(backend, &sharpness, 1);
	if (gnn_backend_status(backend, err) < 0)
		return -1;
	trial->result = trial->fetched = backend->memory->alloc(backend, bytes, err);
	if (!trial->result || backend->host_memory)
		return trial->result ? 0 : -1;
	trial->fetched = gnn_alloc(bytes, 1, err);
	if (trial->fetched)
		trial->graph.plan = gnn_plan_new(backend, host, &trial->graph, tiles, err);
	return trial->graph.plan ? 0 : -1;
}

void bench_trial_close(struct bench_trial *trial)
{
	struct gnn_backend *backend = trial->backend;
	const void *copies[] = { trial->graph.offsets, trial->graph.indices, trial->graph.values,
				 trial->features, trial->sharpness };

	if (!backend)
		return;
	backend->memory->free(backend, trial->result);
	if (backend->host_memory)
		return;
	gnn_plan_free(backend, trial->graph.plan);
	for (size_t i = 0; i < GNN_COUNT(copies); i++)
		backend->memory->free(backend, (void *)copies[i]);
	gnn_free(trial->fetched);
}

static void run_kernel(void *context)
{
	const struct bench_trial *trial = context;
	struct gnn_matrix in = gnn_matrix_of(trial->features, trial->graph.rows, trial->width);
	struct gnn_matrix out = gnn_matrix_of(trial->result, trial->graph.rows, trial->width);
	struct gnn_aggregate spmm = { .sparse = trial->graph, .in = in, .out = out };
	struct gnn_sddmm sddmm = { trial->graph, in, in, trial->result };
	struct gnn_attention attention = {
		.score = GNN_COSINE_SCORE,
		.heads = 1,
		.width = trial->width,
		.edges = trial->graph,
		.values = in,
		.sharpness = trial->sharpness,
		.gain = 1,
		.out = out,
	};

	if (trial->problem->kernel == BENCH_SPMM)
		GNN_RUN(trial->backend, core->aggregate, &spmm);
	else if (trial->problem->kernel == BENCH_SDDMM)
		GNN_RUN(trial->backend, sparse->sddmm, &sddmm);
	else
		GNN_RUN(trial->backend, attention->forward, &attention);
}

int bench_trial_run(struct bench_trial *trial, uint32_t width, struct bench_outcome *outcome,
		    struct gnn_error *err)
{
	struct gnn_backend *backend = trial->backend;
	size_t bytes = result_bytes(trial->problem, width);

	trial->width = width;
	GNN_RUN(backend, memory->zero, trial->result, bytes);
	if (time_runs(backend, (struct burst){ run_kernel, trial }, trial->problem->samples,
		      &outcome->seconds, err) < 0)
		return -1;
	if (!backend->host_memory)
		GNN_RUN(backend, memory->download, trial->fetched, trial->result, bytes);
	if (gnn_backend_status(backend, err) < 0)
		return -1;
	return bench_check(trial->problem, width, trial->fetched, &outcome->error, err);
}
