/* Libraries that were loaded stay loaded: CUDA's own exit handlers live in them. */
#include "kernels/cuda/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "kernels/cuda/module.h"
#include "lib/memory.h"

#define MODULE_NAME "gnnmill-cuda.so"
#define DRIVER_NAME "libcuda.so.1"
#define DRIVER_NO_DEVICE 100

/* Returns the number of GPUs. The driver's few calls are declared here, to need no CUDA header. */
static int count_gpus(struct gnn_error *err)
{
	void *driver = dlopen(DRIVER_NAME, RTLD_LAZY);
	int (*init)(unsigned flags);
	int (*get_count)(int *count);
	int count = 0;
	int status;

	if (!driver)
		return gnn_fail(err, "no NVIDIA driver is installed (%s not found)", DRIVER_NAME);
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

static bool found_by_program(char *path, const char *relative_dir)
{
	char program[PATH_MAX] = "";
	char *slash;

	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return false;
	slash = strrchr(program, '/');
	if (!slash)
		return false;
	*slash = '\0';
	return snprintf(path, PATH_MAX, "%s/%s/" MODULE_NAME, program, relative_dir) < PATH_MAX &&
	       access(path, F_OK) == 0;
}

/* The build tree, then an installation that may have been moved, then the configured one. */
static int find_module(char *path, struct gnn_error *err)
{
	if (found_by_program(path, LT_OBJDIR) || found_by_program(path, "../lib/" PACKAGE))
		return 0;
	snprintf(path, PATH_MAX, "%s/%s", GNN_MODULE_DIR, MODULE_NAME);
	if (access(path, F_OK) == 0)
		return 0;
	return gnn_fail(err, "there is a GPU but no CUDA module (%s); configure with --with-cuda",
			path);
}

static const struct gnn_cuda_module *load_module(const char *path, struct gnn_error *err)
{
	void *library = dlopen(path, RTLD_NOW);
	const struct gnn_cuda_module *module = library ? dlsym(library, "gnn_cuda_module") : NULL;

	if (!module) {
		gnn_error_set(err, "cannot load the CUDA module: %s", dlerror());
		return NULL;
	}
	if (strcmp(module->version, PACKAGE_VERSION) != 0) {
		gnn_error_set(err, "%s belongs to gnnmill %s, not %s; install them together", path,
			      module->version, PACKAGE_VERSION);
		return NULL;
	}
	return module;
}

struct gnn_backend *gnn_cuda_open(const struct gnn_backend_options *options,
				  const struct gnn_env *env, struct gnn_error *err)
{
	static const struct gnn_cuda_budget budget = { gnn_memory_charge, gnn_memory_refund };
	const char *path = getenv("GNN_CUDA_MODULE");
	const struct gnn_cuda_module *module;
	char found[PATH_MAX];

	(void)env;
	if (!path || !*path) {
		if (count_gpus(err) < 0 || find_module(found, err) < 0)
			return NULL;
		path = found;
	}
	module = load_module(path, err);
	return module ? module->open(options, &budget, err) : NULL;
}
