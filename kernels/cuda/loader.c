/* Libraries that were loaded stay loaded: CUDA's own exit handlers live in them. */
#include "kernels/cuda/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/module.h"
#include "lib/memory.h"
#include "lib/module.h"

#define MODULE_NAME "gnnmill-cuda.so"
#define DRIVER_NAME "libcuda.so.1"
#define DRIVER_NO_DEVICE 100

/* A driver that is there may be damaged, or lack a library of its own. */
static int fail_to_load_driver(const char *why, struct gnn_error *err)
{
	if (strstr(why, DRIVER_NAME) && strstr(why, strerror(ENOENT)))
		return gnn_fail(err, "no NVIDIA driver is installed (%s not found)", DRIVER_NAME);
	return gnn_fail(err, "cannot load the NVIDIA driver (%s); check LD_LIBRARY_PATH", why);
}

/* Returns the number of GPUs. The driver's few calls are declared here, to need no CUDA header. */
static int count_gpus(struct gnn_error *err)
{
	void *driver = dlopen(DRIVER_NAME, RTLD_LAZY);
	int (*init)(unsigned flags);
	int (*get_count)(int *count);
	int count = 0;
	int status;

	if (!driver)
		return fail_to_load_driver(dlerror(), err);
	init = (int (*)(unsigned))dlsym(driver, "cuInit");
	get_count = (int (*)(int *))dlsym(driver, "cuDeviceGetCount");
	if (!init || !get_count)
		return gnn_fail(err, "%s is not an NVIDIA driver; check LD_LIBRARY_PATH",
				DRIVER_NAME);
	status = init(0);
	if (status == 0)
		status = get_count(&count);
	if (status != 0 && status != DRIVER_NO_DEVICE)
		return gnn_fail(err, "the NVIDIA driver does not start (error %d); try nvidia-smi",
				status);
	if (count == 0)
		return gnn_fail(err, "the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES");
	return count;
}

static int find_module(char *path, struct gnn_error *err)
{
	if (gnn_module_find(MODULE_NAME, path))
		return 0;
	return gnn_fail(err, "there is a GPU but no CUDA module (%s); configure with --with-cuda",
			path);
}

struct gnn_backend *gnn_cuda_open(const struct gnn_backend_options *options, struct gnn_error *err)
{
	static const struct gnn_cuda_budget budget = { gnn_memory_charge, gnn_memory_refund };
	const char *path = getenv("GNN_CUDA_MODULE");
	const struct gnn_cuda_module *module;
	char found[PATH_MAX];

	if (!path || !*path) {
		if (count_gpus(err) < 0 || find_module(found, err) < 0)
			return NULL;
		path = found;
	}
	module = gnn_module_load(path, "CUDA", "gnn_cuda_module", RTLD_NOW, err);
	return module ? module->open(options, &budget, err) : NULL;
}
