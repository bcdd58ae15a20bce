#include "kernels/backend.h"

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/loader.h"

static struct gnn_backend *open_best(const struct gnn_backend_options *options,
				     const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_error why_not;
	struct gnn_backend *backend = gnn_cuda_open(options, &why_not);

	if (backend) {
		gnn_note(env, "using %s", backend->name);
		return backend;
	}
	backend = gnn_cpu_open(options, env, err);
	if (backend)
		gnn_note(env, "using %s: %s", backend->name, why_not.message);
	return backend;
}

struct gnn_backend *gnn_backend_open(const struct gnn_backend_options *options,
				     const struct gnn_env *env, struct gnn_error *err)
{
	if (options->device == GNN_DEVICE_CPU)
		return gnn_cpu_open(options, env, err);
	if (options->device == GNN_DEVICE_CUDA)
		return gnn_cuda_open(options, err);
	return open_best(options, env, err);
}

void gnn_backend_close(struct gnn_backend *backend)
{
	if (backend)
		backend->close(backend);
}
