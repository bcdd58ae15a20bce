/* Every kernel case, on each instruction set that this processor has, on one thread and three. */
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "lib/memory.h"
#include "t/kernels/rig.h"
#include "t/tap.h"

#define BF16_TOLERANCE 1e-2

static struct gnn_backend *open_cpu(struct gnn_pool *pool, enum gnn_precision precision)
{
	struct gnn_backend_options options = { .device = GNN_DEVICE_CPU, .precision = precision };
	struct gnn_env env = { .pool = pool };
	struct gnn_error err;
	struct gnn_backend *backend = gnn_backend_open(&options, &env, &err);

	if (!backend) {
		printf("Bail out! %s\n", err.message);
		exit(1);
	}
	return backend;
}

static void run_cases(const char *name, struct gnn_pool *pool, enum gnn_precision precision)
{
	struct rig alone = { .backend = open_cpu(NULL, precision) };
	struct rig shared = { .backend = open_cpu(pool, precision) };
	bool rounds = gnn_cpu_uses_bf16(alone.backend);

	gnn_cpu_share_all_loops(shared.backend);
	alone.product_tolerance = shared.product_tolerance = rounds ? BF16_TOLERANCE : 0;
	if (precision == GNN_PRECISION_BF16 && !rounds)
		tap_skip(name, "this processor lacks it");
	else
		for (const struct rig_case *test = rig_cases; test->name; test++)
			tap_check(rig_run(&alone, test) && rig_run(&shared, test) &&
					  rig_assert(&shared, shared.digest == alone.digest,
						     "the bits depend on the thread count"),
				  "%s: %s", name, test->name);
	gnn_backend_close(alone.backend);
	gnn_backend_close(shared.backend);
}

static void check_unknown_isa(void)
{
	struct gnn_backend_options options = { .device = GNN_DEVICE_CPU };
	struct gnn_env env = { 0 };
	struct gnn_error err;

	setenv("GNN_CPU_ISA", "mmx", 1);
	tap_check(!gnn_backend_open(&options, &env, &err) && strstr(err.message, "GNN_CPU_ISA=mmx"),
		  "an unknown instruction set is refused by name");
	unsetenv("GNN_CPU_ISA");
}

/* Runs a product with no room left in the budget, before or after its scratch exists. */
static bool multiplies_without_room(bool warm, struct gnn_error *err)
{
	static float values[3][64 * 64];
	struct gnn_backend *backend = open_cpu(NULL, GNN_PRECISION_F32);
	struct gnn_product job = { .in = { gnn_matrix_of(values[0], 64, 64) },
				   .weights = { gnn_matrix_of(values[1], 64, 64) },
				   .out = gnn_matrix_of(values[2], 64, 64) };
	int status;

	if (warm)
		GNN_RUN(backend, core->product, &job);
	gnn_memory_set_limit(1, 1);
	GNN_RUN(backend, core->product, &job);
	gnn_memory_set_limit(UINT64_MAX, 1);
	status = gnn_backend_status(backend, err);
	gnn_backend_close(backend);
	return status == 0;
}

int main(void)
{
	struct gnn_error err;
	struct gnn_pool *pool = gnn_pool_new(3, &err);

	if (!pool)
		return 1;
	for (enum gnn_isa isa = 0; isa < GNN_ISA_COUNT; isa++) {
		setenv("GNN_CPU_ISA", gnn_isa_name(isa), 1);
		if (gnn_isa_supported(isa))
			run_cases(gnn_isa_name(isa), pool, GNN_PRECISION_F32);
		else
			tap_skip(gnn_isa_name(isa), "this processor lacks it");
	}
	check_unknown_isa();
	run_cases("bf16", pool, GNN_PRECISION_BF16);
	tap_check(!multiplies_without_room(false, &err) && strstr(err.message, "--memory"),
		  "scratch beyond the budget fails the back end");
	tap_check(multiplies_without_room(true, &err), "a repeated operation allocates nothing");
	gnn_pool_free(pool);
	return tap_done();
}
