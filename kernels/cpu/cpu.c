#include "config.h"

#include "kernels/cpu/cpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/plural.h"
#include "lib/types.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* In floats read. Below this, handing work over costs more than it saves. */
#define PARALLEL_WORK 65536
#define LEAST_TASK_WORK (PARALLEL_WORK / 2)
#define SHARES_PER_THREAD 3

struct scratch {
	float *floats;
	size_t count;
};

struct cpu {
	struct gnn_backend backend;
	struct gnn_pool *pool;
	uint64_t parallel_work;
	bool bf16;
	struct scratch shared;
	struct scratch workers;
};

struct run {
	const struct gnn_rows_loop *loop;
	float *scratch;
	size_t scratch_stride;
	uint32_t least_rows; /* of a task, in a loop whose step is open */
	uint32_t shares;
	atomic_uint next_row;
};

static const struct {
	const char *name;
	void (*install)(struct gnn_backend *backend);
} isas[GNN_ISA_COUNT] = {
	{ "portable", gnn_cpu_install_portable },
#ifdef GNN_X86_KERNELS
	{ "avx2", gnn_cpu_install_avx2 },
	{ "avx512", gnn_cpu_install_avx512 },
#else
	{ "avx2", NULL },
	{ "avx512", NULL },
#endif
};

#ifdef GNN_X86_KERNELS
#define HAS(feature) __builtin_cpu_supports(feature)
#else
#define HAS(feature) false
#endif

const char *gnn_isa_name(enum gnn_isa isa)
{
	return isas[isa].name;
}

bool gnn_isa_supported(enum gnn_isa isa)
{
	if (isa == GNN_ISA_AVX512)
		return HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl");
	if (isa == GNN_ISA_AVX2)
		return HAS("avx2") && HAS("fma") && HAS("bmi");
	return true;
}

static int choose_isa(struct gnn_error *err)
{
	const char *wanted = getenv("GNN_CPU_ISA");
	bool any = !wanted || !*wanted;

	for (int isa = GNN_ISA_COUNT - 1; isa >= 0; isa--)
		if (gnn_isa_supported(isa) && (any || strcmp(wanted, isas[isa].name) == 0))
			return isa;
	return gnn_fail(
		err,
		"GNN_CPU_ISA=%s: not among those of portable, avx2 and avx512 that run here; "
		"unset it",
		wanted);
}

static void close_cpu(struct gnn_backend *backend)
{
	struct cpu *cpu = (struct cpu *)backend;

	gnn_free(cpu->shared.floats);
	gnn_free(cpu->workers.floats);
	gnn_free(cpu);
}

struct gnn_backend *gnn_cpu_open(const struct gnn_backend_options *options,
				 const struct gnn_env *env, struct gnn_error *err)
{
	int isa = choose_isa(err);
	unsigned threads = gnn_pool_size(env->pool);
	struct cpu *cpu = isa < 0 ? NULL : gnn_alloc(1, sizeof(*cpu), err);

	if (!cpu)
		return NULL;
	cpu->pool = env->pool;
	cpu->parallel_work = PARALLEL_WORK;
	cpu->bf16 = options->precision == GNN_PRECISION_BF16 && isa == GNN_ISA_AVX512 &&
		    HAS("avx512bf16");
	cpu->backend.memory = &gnn_cpu_memory_ops;
	cpu->backend.close = close_cpu;
	cpu->backend.host_memory = true;
	isas[isa].install(&cpu->backend);
	snprintf(cpu->backend.name, sizeof(cpu->backend.name), "cpu (%s%s, %u thread%s)",
		 isas[isa].name, cpu->bf16 ? ", bf16" : "", threads, gnn_plural(threads));
	return &cpu->backend;
}

void gnn_cpu_share_all_loops(struct gnn_backend *backend)
{
	((struct cpu *)backend)->parallel_work = 0;
}

bool gnn_cpu_uses_bf16(const struct gnn_backend *backend)
{
	return ((const struct cpu *)backend)->bf16;
}

/* The contents are not kept, so the old block goes first and the two never count together. */
static float *reserve(struct gnn_backend *backend, struct scratch *scratch, size_t count)
{
	struct gnn_error err;

	if (scratch->floats && count <= scratch->count)
		return scratch->floats;
	gnn_free(scratch->floats);
	scratch->count = count + count / 8;
	scratch->floats = gnn_alloc(scratch->count, sizeof(float), &err);
	if (!scratch->floats)
		gnn_backend_fail(backend, &err);
	return scratch->floats;
}

float *gnn_cpu_shared_scratch(struct gnn_backend *backend, size_t floats)
{
	return reserve(backend, &((struct cpu *)backend)->shared, floats);
}

/*
 * Arithmetic on subnormal numbers can be a hundred times slower, and gradients and Adam's
 * moments decay into them, so kernels take them as zero.
 */
static void run_rows(const struct run *run, uint32_t first, uint32_t end, unsigned worker)
{
#ifdef __SSE__
	const unsigned flush_subnormals = 0x8040;
	unsigned mode = _mm_getcsr();

	_mm_setcsr(mode | flush_subnormals);
#endif
	run->loop->task(run->loop->context, first, end,
			run->scratch + worker * run->scratch_stride);
#ifdef __SSE__
	_mm_setcsr(mode);
#endif
}

static void run_step(void *context, size_t index, unsigned worker)
{
	const struct run *run = context;
	uint32_t first = (uint32_t)(index * run->loop->step);

	run_rows(run, first, first + GNN_MIN(run->loop->step, run->loop->rows - first), worker);
}

/*
 * Each task takes a share of the rows that are left. The long ones at the start keep what they
 * prefetch, and the short ones at the end let the threads finish together.
 */
static void run_shares(void *context, size_t index, unsigned worker)
{
	struct run *run = context;
	uint32_t first = run->next_row;

	(void)index;
	while (first < run->loop->rows) {
		uint32_t left = run->loop->rows - first;
		uint32_t end = first + GNN_MIN(GNN_MAX(left / run->shares, run->least_rows), left);

		if (atomic_compare_exchange_weak(&run->next_row, &first, end)) {
			run_rows(run, first, end, worker);
			first = run->next_row;
		}
	}
}

void gnn_cpu_run(struct gnn_backend *backend, const struct gnn_rows_loop *loop)
{
	struct cpu *cpu = (struct cpu *)backend;
	struct gnn_pool *pool = loop->work >= cpu->parallel_work ? cpu->pool : NULL;
	unsigned threads = gnn_pool_size(pool);
	uint64_t most_tasks = GNN_MAX(loop->work / LEAST_TASK_WORK, 2);
	struct run run = { .loop = loop,
			   .scratch_stride = gnn_round_up(loop->scratch_floats, 32),
			   .least_rows = (uint32_t)gnn_divide_up(loop->rows, most_tasks),
			   .shares = threads > 1 ? threads * SHARES_PER_THREAD : 1 };

	if (loop->rows == 0)
		return;
	run.scratch = reserve(backend, &cpu->workers, run.scratch_stride * threads);
	if (run.scratch && loop->step)
		gnn_pool_for(pool, gnn_divide_up(loop->rows, loop->step), run_step, &run);
	else if (run.scratch)
		gnn_pool_for(pool, GNN_MIN(threads, loop->rows), run_shares, &run);
}
