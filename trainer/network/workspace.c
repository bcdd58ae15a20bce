#include "trainer/network/workspace.h"

#include "lib/memory.h"

struct gnn_buffer {
	void *memory;
	uint64_t bytes;
	bool taken;
	bool wanted; /* in this step */
};

/* Each buffer of a dry run needs an address of its own. */
static float dry_addresses[4096];

void *gnn_dry_address(void)
{
	return dry_addresses;
}

static void empty(struct gnn_workspace *workspace, struct gnn_buffer *buffer)
{
	if (!workspace->dry)
		workspace->backend->memory->free(workspace->backend, buffer->memory);
	workspace->bytes -= buffer->bytes;
	*buffer = (struct gnn_buffer){ 0 };
}

/* A buffer far too large is left for the large request that will come. */
static struct gnn_buffer *best_fit(const struct gnn_workspace *workspace, uint64_t bytes)
{
	struct gnn_buffer *best = NULL;

	for (size_t i = 0; i < workspace->count; i++) {
		struct gnn_buffer *buffer = &workspace->buffers[i];

		if (buffer->taken || buffer->bytes < bytes || buffer->bytes / 4 > bytes + 4096)
			continue;
		if (!best || buffer->bytes < best->bytes)
			best = buffer;
	}
	return best;
}

/* The largest buffer that has fallen short of this request, else a new one. */
static struct gnn_buffer *make_room(struct gnn_workspace *workspace, uint64_t bytes,
				    struct gnn_error *err)
{
	struct gnn_buffer *outgrown = NULL;

	for (size_t i = 0; i < workspace->count; i++) {
		struct gnn_buffer *buffer = &workspace->buffers[i];

		if (!buffer->taken && buffer->bytes < bytes &&
		    (!outgrown || buffer->bytes > outgrown->bytes))
			outgrown = buffer;
	}
	if (outgrown && (!outgrown->wanted || outgrown->bytes > bytes / 4)) {
		empty(workspace, outgrown);
		return outgrown;
	}
	if (GNN_GROW(workspace->buffers, workspace->count + 1, err) < 0)
		return NULL;
	return &workspace->buffers[workspace->count++];
}

static struct gnn_buffer *allocate(struct gnn_workspace *workspace, uint64_t bytes,
				   struct gnn_error *err)
{
	struct gnn_buffer *buffer = make_room(workspace, bytes, err);
	uint64_t ample = bytes + bytes / 16;

	if (!buffer)
		return NULL;
	if (workspace->dry)
		buffer->memory = &dry_addresses[1 + (size_t)(buffer - workspace->buffers) % 4095];
	else
		buffer->memory = workspace->backend->memory->alloc(workspace->backend, ample, err);
	if (!buffer->memory)
		return NULL;
	buffer->bytes = ample;
	workspace->bytes += ample;
	return buffer;
}

void *gnn_workspace_take(struct gnn_workspace *workspace, uint64_t bytes)
{
	uint64_t needed = bytes ? bytes : 1;
	struct gnn_buffer *buffer = best_fit(workspace, needed);
	struct gnn_error err;

	if (!buffer)
		buffer = allocate(workspace, needed, &err);
	if (!buffer) {
		gnn_backend_fail(workspace->backend, &err);
		return NULL;
	}
	buffer->taken = true;
	buffer->wanted = true;
	return buffer->memory;
}

void gnn_workspace_give_back(struct gnn_workspace *workspace, const void *memory)
{
	for (size_t i = 0; i < workspace->count; i++)
		if (workspace->buffers[i].memory == memory)
			workspace->buffers[i].taken = false;
}

void gnn_workspace_reset(struct gnn_workspace *workspace)
{
	for (size_t i = 0; i < workspace->count; i++) {
		workspace->buffers[i].taken = false;
		workspace->buffers[i].wanted = false;
	}
}

void gnn_workspace_clear(struct gnn_workspace *workspace)
{
	for (size_t i = 0; i < workspace->count; i++)
		empty(workspace, &workspace->buffers[i]);
	gnn_free(workspace->buffers);
	workspace->buffers = NULL;
	workspace->count = 0;
}

void gnn_dry_run_start(struct gnn_dry_run *run)
{
	struct gnn_error err = { "dry run" };

	*run = (struct gnn_dry_run){ .workspace = { &run->backend, .dry = true } };
	gnn_backend_fail(&run->backend, &err);
}

uint64_t gnn_dry_run_finish(struct gnn_dry_run *run)
{
	uint64_t bytes = run->workspace.bytes;

	gnn_workspace_clear(&run->workspace);
	return bytes;
}
