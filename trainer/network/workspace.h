/* Device memory for a step's temporaries. Steps are alike, so it soon stops allocating. */
#ifndef GNN_TRAINER_NETWORK_WORKSPACE_H
#define GNN_TRAINER_NETWORK_WORKSPACE_H

#include "kernels/backend.h"

struct gnn_workspace {
	struct gnn_backend *backend;
	struct gnn_buffer *buffers;
	size_t count;
	uint64_t bytes;
	bool dry; /* it only counts, and hands out addresses that must not be used */
};

/* On failure, returns NULL and fails the back end. */
void *gnn_workspace_take(struct gnn_workspace *workspace, uint64_t bytes);
void gnn_workspace_give_back(struct gnn_workspace *workspace, const void *memory);

/* Ends a step: takes back all that was handed out. */
void gnn_workspace_reset(struct gnn_workspace *workspace);

/* Frees all its memory. It can be used again. */
void gnn_workspace_clear(struct gnn_workspace *workspace);

/* A workspace over a back end that runs nothing, to learn what a step would need. */
struct gnn_dry_run {
	struct gnn_backend backend;
	struct gnn_workspace workspace;
};

void gnn_dry_run_start(struct gnn_dry_run *run);
uint64_t gnn_dry_run_finish(struct gnn_dry_run *run);

/* Stands for operands in a dry run. */
void *gnn_dry_address(void);

#endif
