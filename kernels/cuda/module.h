/* All that passes between a command and the CUDA module, besides the back-end table. */
#ifndef GNN_KERNELS_CUDA_MODULE_H
#define GNN_KERNELS_CUDA_MODULE_H

#include "kernels/backend.h"

/* The command's memory budget, to which the module charges pinned memory. */
struct gnn_cuda_budget {
	int (*charge)(uint64_t bytes, struct gnn_error *err);
	void (*refund)(uint64_t bytes);
};

struct gnn_cuda_module {
	const char *version; /* stays first: the rest holds only between equal versions */
	struct gnn_backend *(*open)(const struct gnn_backend_options *options,
				    const struct gnn_cuda_budget *budget, struct gnn_error *err);
};

/* The module's one exported symbol. */
extern const struct gnn_cuda_module gnn_cuda_module;

#endif
