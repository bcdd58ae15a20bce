/*
 * The CUDA back end: every kernel case, its ceilings, and its two queues on two threads.
 *
 *   GNN_TEST_CUDA_MODULE   the module to test (default: the emulator in the build tree)
 *   GNN_TEST_SMALL         if set, leave out the large shapes, as for compute-sanitizer
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"
#include "t/emulator/module.h"
#include "t/kernels/rig.h"
#include "t/tap.h"

#define CEILING (64 * GNN_MIB)
#define BATCHES 40
#define BATCH_FLOATS 300

static const struct gnn_env env;
static bool emulated;

static struct gnn_backend *open_cuda(struct gnn_backend_options options)
{
	/* The emulator's second device exposes a thread that forgets to select it. */
	options.ordinal = emulated ? 1 : 0;
	return open_cuda_module(options, &env);
}

static bool refuses(struct gnn_backend_options options, const char *words)
{
	struct gnn_error err;

	options.device = GNN_DEVICE_CUDA;
	return !gnn_backend_open(&options, &env, &err) && strstr(err.message, words);
}

static bool passes_twice_alike(struct rig *rig, const struct rig_case *test)
{
	uint64_t digest;

	if (!rig_run(rig, test))
		return false;
	digest = rig->digest;
	return rig_run(rig, test) && rig_assert(rig, rig->digest == digest, "the bits differ");
}

/* Runs the cases whose names start with `prefix`. */
static void run_cases(const char *label, struct gnn_backend_options options, const char *prefix,
		      double product_tolerance)
{
	struct rig rig = { .backend = open_cuda(options),
			   .small = emulated || getenv("GNN_TEST_SMALL"),
			   .product_tolerance = product_tolerance };
	bool repeats = options.kernels != GNN_KERNELS_CUSPARSE;

	for (const struct rig_case *test = rig_cases; test->name; test++)
		if (strncmp(test->name, prefix, strlen(prefix)) == 0)
			tap_check(repeats ? passes_twice_alike(&rig, test) : rig_run(&rig, test),
				  "%s: %s", label, test->name);
	gnn_backend_close(rig.backend);
}

static void map_in_place(struct gnn_backend *backend, float *values, uint32_t count)
{
	struct gnn_matrix row = gnn_matrix_of(values, 1, count);
	struct gnn_epilogue nothing = { 0 };

	GNN_RUN(backend, core->map, &row, &row, &nothing);
	backend->memory->wait(backend);
}

static void check_ceiling(void)
{
	struct gnn_backend *backend =
		open_cuda((struct gnn_backend_options){ .device_memory = CEILING });
	const struct gnn_memory_ops *memory = backend->memory;
	uint64_t room = memory->available(backend);
	struct gnn_error err;
	float *all = memory->alloc(backend, room, &err);
	struct gnn_matrix row = gnn_matrix_of(all, 1, 8);

	tap_check(all && room > 0 && room < CEILING && memory->available(backend) == 0,
		  "what is said to be available can be allocated");
	tap_check(!memory->alloc(backend, 1, &err) && err.code == ENOMEM &&
			  strstr(err.message, "--device-memory 65M") &&
			  !gnn_backend_failed(backend),
		  "one byte more is refused, with the ceiling that would do");
	GNN_RUN(backend, core->dot, &row, &row, all + 8);
	tap_check(gnn_backend_status(backend, &err) < 0 && strstr(err.message, "--device-memory"),
		  "scratch beyond the ceiling fails the back end");
	memory->free(backend, all);
	tap_check(memory->available(backend) == room, "freed memory is available again");
	gnn_backend_close(backend);
}

static void check_exhaustion(void)
{
	struct gnn_backend *backend = open_cuda((struct gnn_backend_options){ 0 });
	const struct gnn_memory_ops *memory = backend->memory;
	struct gnn_error err;
	float *values = memory->alloc(backend, sizeof(float), &err);
	bool refused = !memory->alloc(backend, 4096 * GNN_GIB, &err) && err.code == ENOMEM;
	uint64_t before;
	void *pinned;

	map_in_place(backend, values, 1);
	tap_check(refused && !gnn_backend_failed(backend),
		  "work goes on after a request for more than the card has");
	memory->free(backend, values);

	gnn_memory_set_limit(256 * GNN_MIB, 1);
	before = gnn_memory_available();
	pinned = memory->alloc_pinned(backend, GNN_MIB, &err);
	refused = !memory->alloc_pinned(backend, before, &err) && strstr(err.message, "--memory");
	memory->free_pinned(backend, pinned);
	tap_check(pinned && refused && gnn_memory_available() == before,
		  "pinned memory counts against the budget");
	gnn_memory_set_limit(UINT64_MAX, 1);
	gnn_backend_close(backend);
}

/* Two slots pass between a thread that uploads batches and one that sums them, as in training. */
struct relay {
	struct gnn_backend *backend;
	float *pinned;
	float *device;
	struct gnn_fence *filled[2];
	struct gnn_fence *used[2];
	sem_t full;
	sem_t empty;
};

static void *upload_batches(void *argument)
{
	struct relay *relay = argument;
	struct gnn_backend *backend = relay->backend;

	for (size_t batch = 0; batch < BATCHES; batch++) {
		size_t slot = batch % 2;
		float *pinned = relay->pinned + slot * BATCH_FLOATS;

		sem_wait(&relay->empty);
		GNN_RUN(backend, memory->fence_wait, relay->filled[slot]);
		for (size_t i = 0; i < BATCH_FLOATS; i++)
			pinned[i] = (float)batch;
		GNN_RUN(backend, memory->fence_order, GNN_COPY_QUEUE, relay->used[slot]);
		GNN_RUN(backend, memory->upload, GNN_COPY_QUEUE,
			relay->device + slot * BATCH_FLOATS, pinned, BATCH_FLOATS * sizeof(float));
		GNN_RUN(backend, memory->fence_mark, GNN_COPY_QUEUE, relay->filled[slot]);
		sem_post(&relay->full);
	}
	return NULL;
}

static float sum_of_squares(struct relay *relay)
{
	struct gnn_backend *backend = relay->backend;
	float *total = relay->device + 2 * BATCH_FLOATS;
	float result = 0;

	GNN_RUN(backend, memory->zero, total, sizeof(*total));
	for (size_t batch = 0; batch < BATCHES; batch++) {
		size_t slot = batch % 2;
		struct gnn_matrix rows =
			gnn_matrix_of(relay->device + slot * BATCH_FLOATS, BATCH_FLOATS, 1);

		sem_wait(&relay->full);
		GNN_RUN(backend, memory->fence_order, GNN_COMPUTE_QUEUE, relay->filled[slot]);
		GNN_RUN(backend, core->dot, &rows, &rows, total);
		GNN_RUN(backend, memory->fence_mark, GNN_COMPUTE_QUEUE, relay->used[slot]);
		sem_post(&relay->empty);
	}
	GNN_RUN(backend, memory->download, &result, total, sizeof(result));
	return result;
}

static void check_two_threads(void)
{
	const size_t bytes = (2 * BATCH_FLOATS + 1) * sizeof(float);
	const int expected = BATCH_FLOATS * (BATCHES - 1) * BATCHES * (2 * BATCHES - 1) / 6;
	struct gnn_backend *backend = open_cuda((struct gnn_backend_options){ 0 });
	const struct gnn_memory_ops *memory = backend->memory;
	struct gnn_error err;
	struct relay relay = {
		backend,
		memory->alloc_pinned(backend, bytes, &err),
		memory->alloc(backend, bytes, &err),
		{ memory->fence_new(backend, &err), memory->fence_new(backend, &err) },
		{ memory->fence_new(backend, &err), memory->fence_new(backend, &err) },
	};
	pthread_t uploader;

	sem_init(&relay.full, 0, 0);
	sem_init(&relay.empty, 0, 2);
	tap_check(pthread_create(&uploader, NULL, upload_batches, &relay) == 0 &&
			  sum_of_squares(&relay) == (float)expected,
		  "a second thread feeds batches through the copy queue");
	pthread_join(uploader, NULL);
	for (size_t slot = 0; slot < 2; slot++) {
		memory->fence_free(backend, relay.filled[slot]);
		memory->fence_free(backend, relay.used[slot]);
	}
	memory->free(backend, relay.device);
	memory->free_pinned(backend, relay.pinned);
	gnn_backend_close(backend);
}

static void check_module(void)
{
	struct gnn_backend *backend = open_cuda((struct gnn_backend_options){ 0 });

	printf("# device: %s\n", backend->name);
	emulated = strstr(backend->name, "emulator") != NULL;
	gnn_backend_close(backend);

	run_cases("f32", (struct gnn_backend_options){ 0 }, "", 0);
	run_cases("cusparse", (struct gnn_backend_options){ .kernels = GNN_KERNELS_CUSPARSE },
		  "aggregate", 0);
	run_cases("tf32", (struct gnn_backend_options){ .precision = GNN_PRECISION_TF32 },
		  "product", 2e-3);
	run_cases("bf16", (struct gnn_backend_options){ .precision = GNN_PRECISION_BF16 },
		  "product", 1e-2);
	check_two_threads();
	check_ceiling();
	check_exhaustion();
	tap_check(refuses((struct gnn_backend_options){ .ordinal = 99 }, "there is no cuda:99"),
		  "a GPU that is not there is refused by number");
	tap_check(refuses((struct gnn_backend_options){ .device_memory = 1 }, "--device-memory"),
		  "a ceiling too low to start under is refused at once");
}

int main(void)
{
	setenv("GNN_CUDA_MODULE", "/no/such/module.so", 1);
	tap_check(refuses((struct gnn_backend_options){ 0 }, "/no/such/module.so"),
		  "a missing module is an error that names it");

	if (choose_cuda_module("the back end"))
		check_module();
	return tap_done();
}
