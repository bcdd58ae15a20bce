#include "kernels/collective.h"

#include <string.h>

#include "lib/memory.h"
#include "lib/ranks/job.h"

#define STAGED_FLOATS ((size_t)1 << 18)

static int check_kinds(const struct gnn_backend *backend, struct gnn_error *err)
{
	struct {
		bool host_memory;
		char name[sizeof(backend->name)];
	} first = { backend->host_memory };

	memcpy(first.name, backend->name, sizeof(first.name));
	if (gnn_ranks_broadcast(&first, sizeof(first), err) < 0)
		return -1;
	if (first.host_memory == backend->host_memory)
		return 0;
	return gnn_fail(err,
			"this rank has %s and rank 0 has %s; give --device cpu or --device cuda",
			backend->name, first.name);
}

static int check_distinct(struct gnn_backend *gpu, struct gnn_error *err)
{
	uint64_t *gpus = gnn_alloc(gnn_host_rank_count(), sizeof(*gpus), err);
	unsigned own = gnn_host_rank();
	int status;

	if (!gpus)
		return -1;
	gpus[own] = gpu->collective->identify(gpu);
	status = gnn_backend_status(gpu, err);
	if (status == 0)
		status = gnn_host_ranks_reduce(gpus, gnn_host_rank_count(), GNN_U64,
					       GNN_COMBINE_MAX, err);
	for (unsigned other = 0; status == 0 && other < own; other++)
		if (gpus[other] == gpus[own])
			status = gnn_fail(err,
					  "another of this host's %u ranks has %s too; start one "
					  "rank for each GPU, or give --device cpu",
					  gnn_host_rank_count(), gpu->name);
	gnn_free(gpus);
	return status;
}

/* Ranks that name different GPUs mean just those. */
static int take_turn(struct gnn_backend_options *options, struct gnn_error *err)
{
	double most[2] = { options->ordinal, -(double)options->ordinal };

	if (gnn_host_ranks_reduce(most, 2, GNN_F64, GNN_COMBINE_MAX, err) < 0)
		return -1;
	options->turn = most[0] == -most[1] ? gnn_host_rank() : 0;
	return 0;
}

struct gnn_backend *gnn_backend_open_in_turn(struct gnn_backend_options options,
					     const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_backend *backend =
		take_turn(&options, err) < 0 ? NULL : gnn_backend_open(&options, env, err);

	if (!backend || gnn_rank_count() == 1)
		return backend;
	if (check_kinds(backend, err) == 0 &&
	    (backend->host_memory || check_distinct(backend, err) == 0))
		return backend;
	gnn_backend_close(backend);
	return NULL;
}

/* NCCL is used only if every rank has it. */
static int connect_gpus(struct gnn_backend *gpu, const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_ticket ticket = { { 0 } };
	struct gnn_error why_not = { "another rank has no NCCL" };
	uint64_t able =
		gpu->collective->invite(gpu, gnn_rank() == 0 ? &ticket : NULL, &why_not) == 0;

	if (gnn_ranks_reduce(&able, 1, GNN_U64, GNN_COMBINE_MIN, err) < 0)
		return -1;
	if (!able) {
		gnn_warn(env, "gradients go through host memory, which is slower: %s",
			 why_not.message);
		return 0;
	}
	if (gnn_ranks_broadcast(&ticket, sizeof(ticket), err) < 0)
		return -1;
	gpu->collective->connect(gpu, &ticket, gnn_rank(), gnn_rank_count());
	gpu->linkage = GNN_LINKED_DIRECTLY;
	return gnn_backend_status(gpu, err);
}

int gnn_backend_join(struct gnn_backend *backend, const struct gnn_env *env, struct gnn_error *err)
{
	if (gnn_rank_count() == 1)
		return 0;
	backend->linkage = GNN_LINKED_BY_HOST;
	return backend->host_memory ? 0 : connect_gpus(backend, env, err);
}

static int reduce_through_host(struct gnn_backend *gpu, float *values, size_t count,
			       enum gnn_combination how, struct gnn_error *err)
{
	float *staged = gnn_alloc(GNN_MIN(count, STAGED_FLOATS), sizeof(float), err);
	int status = staged ? 0 : -1;

	for (size_t done = 0; status == 0 && done < count; done += STAGED_FLOATS) {
		size_t part = GNN_MIN(count - done, STAGED_FLOATS);

		GNN_RUN(gpu, memory->download, staged, values + done, part * sizeof(float));
		status = gnn_backend_status(gpu, err);
		if (status == 0)
			status = gnn_ranks_reduce(staged, part, GNN_F32, how, err);
		if (status == 0)
			GNN_RUN(gpu, memory->upload, GNN_COMPUTE_QUEUE, values + done, staged,
				part * sizeof(float));
	}
	gnn_free(staged);
	return status;
}

/* A GPU would wait for ever for a rank that has failed, so the hosts agree first. */
static int reduce(struct gnn_backend *backend, float *values, size_t count,
		  enum gnn_combination how, struct gnn_error *err)
{
	if (backend->host_memory)
		return gnn_ranks_reduce(values, count, GNN_F32, how, err);
	if (backend->linkage == GNN_LINKED_BY_HOST)
		return reduce_through_host(backend, values, count, how, err);
	if (gnn_ranks_agree(0, err) < 0)
		return -1;
	backend->collective->reduce(backend, values, count, how);
	return 0;
}

void gnn_backend_reduce(struct gnn_backend *backend, float *values, size_t count,
			enum gnn_combination how)
{
	struct gnn_error err;

	if (backend->linkage == GNN_UNLINKED || gnn_backend_failed(backend))
		return;
	if (reduce(backend, values, count, how, &err) < 0)
		gnn_backend_fail(backend, &err);
}

void gnn_backend_sum(struct gnn_backend *backend, float *values, size_t count, float weight)
{
	if (backend->linkage == GNN_UNLINKED || gnn_backend_failed(backend))
		return;
	if (!backend->host_memory)
		backend->collective->scale(backend, values, count, weight);
	for (size_t i = 0; backend->host_memory && i < count; i++)
		values[i] *= weight;
	gnn_backend_reduce(backend, values, count, GNN_COMBINE_SUM);
}
