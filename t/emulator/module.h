/* Running C tests on the CUDA back end, as lib.sh beside this does for scripts. */
#ifndef GNN_T_EMULATOR_MODULE_H
#define GNN_T_EMULATOR_MODULE_H

#include <limits.h>
#include <unistd.h>

#include "kernels/backend.h"
#include "t/tap.h"
#include "t/units/check.h"

/* Takes GNN_TEST_CUDA_MODULE, else the emulator in the build tree, else skips the check `name`. */
static inline bool choose_cuda_module(const char *name)
{
	const char *module = getenv("GNN_TEST_CUDA_MODULE");
	const char *build_dir = getenv("GNN_BUILD_DIR");
	char emulator[PATH_MAX];

	snprintf(emulator, sizeof(emulator), "%s/t/emulator/.libs/emulator.so",
		 build_dir ? build_dir : ".");
	if (!module && access(emulator, F_OK) != 0) {
		tap_skip(name, "the CUDA emulator was not built; configure with --with-cuda");
		return false;
	}
	setenv("GNN_CUDA_MODULE", module ? module : emulator, 1);
	return true;
}

static inline struct gnn_backend *open_cuda_module(struct gnn_backend_options options,
						   const struct gnn_env *env)
{
	struct gnn_backend *gpu;
	struct gnn_error err;

	options.device = GNN_DEVICE_CUDA;
	gpu = gnn_backend_open(&options, env, &err);
	require(gpu, &err);
	return gpu;
}

#endif
