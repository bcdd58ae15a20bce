/*
 * limits: this machine's rates of arithmetic and of memory, and the time of a sage batch's matrix
 * products alone, as lines of a name and a value. GNN_THREADS sets the number of threads.
 *
 * limits PREFIX: the time of each kernel whose name starts so ("" for all), beside OpenBLAS's.
 * GNN_BENCH_ALONE=1 leaves OpenBLAS out.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/kernels/workloads.h"
#include "kernels/cpu/cpu.h"
#include "lib/machine.h"
#include "lib/memory.h"

#define LEAST_RUNS 5
#define LEAST_SECONDS 0.05
#define CHAINS 12 /* enough to hide the latency of two units */
#define FMA_STEPS 2000000
#define SWEEP_BYTES (512 * GNN_MIB)
#define SWEEP_TASK_BYTES (4 * GNN_MIB)

struct trial {
	void (*run)(const struct trial *trial);
	struct gnn_pool *pool;
	struct gnn_backend *backend;
	gnn_task *task;
	size_t task_count;
	void *memory;
	struct operands *operands;
	uint32_t tile_rows;
};

static double best_seconds(const struct trial *trial)
{
	double start = gnn_now();
	double best = INFINITY;

	for (int run = 0; run < LEAST_RUNS || gnn_now() - start < LEAST_SECONDS; run++) {
		double before = gnn_now();

		trial->run(trial);
		best = fmin(best, gnn_now() - before);
	}
	return best;
}

static void run_tasks(const struct trial *trial)
{
	gnn_pool_for(trial->pool, trial->task_count, trial->task, trial->memory);
}

static void run_kernel(const struct trial *trial)
{
	operands_run(trial->backend, trial->operands);
}

static void run_openblas(const struct trial *trial)
{
	openblas_run(trial->pool, trial->operands, trial->tile_rows, trial->memory);
}

static volatile float sink;

#define DEFINE_FMA_TASK(name, lanes, attributes)                                                   \
	attributes static void name(void *context, size_t index, unsigned worker)                  \
	{                                                                                          \
		typedef float vector __attribute__((vector_size(4 * (lanes))));                    \
		vector factor = sink + 0.5F - (vector){ 0 };                                       \
		vector sums[CHAINS];                                                               \
                                                                                                   \
		(void)context, (void)index, (void)worker;                                          \
		for (int chain = 0; chain < CHAINS; chain++)                                       \
			sums[chain] = factor * (float)chain;                                       \
		for (int step = 0; step < FMA_STEPS; step++)                                       \
			_Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS; chain++)      \
				sums[chain] = sums[chain] * factor + factor;                       \
		for (int chain = 0; chain < CHAINS; chain++)                                       \
			for (int lane = 0; lane < (lanes); lane++)                                 \
				if (sums[chain][lane] < 0)                                         \
					sink = 1;                                                  \
	}

DEFINE_FMA_TASK(fma_portable, 4, )
#ifdef __x86_64__
DEFINE_FMA_TASK(fma_avx2, 8, __attribute__((target("avx2,fma"))))
DEFINE_FMA_TASK(fma_avx512, 16, __attribute__((target("avx512f"))))
#endif

static double fma_rate(struct gnn_pool *pool)
{
	struct trial trial = { run_tasks, pool, .task = fma_portable,
			       .task_count = 8 * (size_t)gnn_pool_size(pool) };
	int lanes = 4;

#ifdef __x86_64__
	if (gnn_isa_supported(GNN_ISA_AVX512)) {
		trial.task = fma_avx512;
		lanes = 16;
	} else if (gnn_isa_supported(GNN_ISA_AVX2)) {
		trial.task = fma_avx2;
		lanes = 8;
	}
#endif
	return 2.0 * lanes * CHAINS * FMA_STEPS * (double)trial.task_count / best_seconds(&trial);
}

/* The C library's memchr reads with the widest loads that there are. */
static void sweep(void *context, size_t index, unsigned worker)
{
	(void)worker;
	if (memchr((char *)context + index * SWEEP_TASK_BYTES, 0, SWEEP_TASK_BYTES))
		sink = 1;
}

static double memory_rate(struct gnn_pool *pool)
{
	struct operands owner = { 0 };
	struct trial trial = { run_tasks, pool, .task = sweep,
			       .task_count = SWEEP_BYTES / SWEEP_TASK_BYTES,
			       .memory = operands_alloc(&owner, SWEEP_BYTES, 1) };
	double seconds;

	memset(trial.memory, 1, SWEEP_BYTES);
	seconds = best_seconds(&trial);
	operands_free(&owner);
	return (double)SWEEP_BYTES / seconds;
}

struct timing {
	double seconds;
	double openblas_seconds; /* with its best size of tile; NaN if there is none */
	double flops;            /* as if no zero were skipped; 0 unless it is a matrix product */
};

static struct timing time_workload(struct gnn_pool *pool, struct gnn_backend *backend,
				   const struct workload *workload, bool compare)
{
	static const uint32_t tile_sizes[] = { 96, 480, 3072 };
	struct operands operands;
	struct trial trial = { run_kernel, pool, backend, .operands = &operands };
	struct timing timing = { .openblas_seconds = NAN };

	operands_make(&operands, workload);
	timing.seconds = best_seconds(&trial);
	if (workload->operation <= INPUT_GRADIENT)
		timing.flops = 2.0 * workload->rows * workload->inputs * workload->outputs *
			       workload->count;
	if (compare && timing.flops > 0 && openblas_present()) {
		trial.run = run_openblas;
		trial.memory = operands_alloc(&operands, openblas_scratch_floats(&operands, pool),
					      sizeof(float));
		for (size_t i = 0; i < GNN_COUNT(tile_sizes); i++) {
			trial.tile_rows = tile_sizes[i];
			timing.openblas_seconds =
				fmin(timing.openblas_seconds, best_seconds(&trial));
		}
	}
	operands_free(&operands);
	return timing;
}

static void print_limits(struct gnn_pool *pool, struct gnn_backend *backend)
{
	struct timing total = { 0 };

	printf("fma_gflops %.1f\n", fma_rate(pool) / 1e9);
	printf("memory_gbps %.1f\n", memory_rate(pool) / 1e9);
	for (const struct workload *workload = workloads; workload->name; workload++) {
		if (strncmp(workload->name, "sage", 4) != 0 || workload->operation > INPUT_GRADIENT)
			continue;

		struct timing timing = time_workload(pool, backend, workload, false);

		total.seconds += timing.seconds;
		total.flops += timing.flops;
	}
	printf("sage_products_gflop %.2f\n", total.flops / 1e9);
	printf("sage_products_seconds %.4f\n", total.seconds);
}

static void print_kernels(struct gnn_pool *pool, struct gnn_backend *backend, const char *prefix)
{
	bool compare = !getenv("GNN_BENCH_ALONE");

	printf("%-26s %9s %9s %12s\n", backend->name, "ms", "GFLOP/s", "OpenBLAS ms");
	for (const struct workload *workload = workloads; workload->name; workload++) {
		if (strncmp(workload->name, prefix, strlen(prefix)) != 0)
			continue;

		struct timing timing = time_workload(pool, backend, workload, compare);

		printf("%-26s %9.3f", workload->name, timing.seconds * 1e3);
		if (timing.flops > 0)
			printf(" %9.0f", timing.flops / timing.seconds / 1e9);
		if (!isnan(timing.openblas_seconds))
			printf(" %12.3f", timing.openblas_seconds * 1e3);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	const char *setting = getenv("GNN_THREADS");
	unsigned threads = setting ? (unsigned)strtoul(setting, NULL, 10) : 0;
	struct gnn_backend_options options = { .device = GNN_DEVICE_CPU };
	struct gnn_error err;
	struct gnn_env env = { .pool = gnn_pool_new(threads ? threads : gnn_cpu_count(), &err) };
	struct gnn_backend *backend = env.pool ? gnn_backend_open(&options, &env, &err) : NULL;
	int status = -1;

	if (backend) {
		if (argc > 1)
			print_kernels(env.pool, backend, argv[1]);
		else
			print_limits(env.pool, backend);
		status = gnn_backend_status(backend, &err);
	}
	if (status < 0)
		fprintf(stderr, "limits: %s\n", err.message);
	gnn_backend_close(backend);
	gnn_pool_free(env.pool);
	return status < 0;
}
