#include "tools/gen/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/export/npy_writer.h"
#include "lib/memory.h"

#define TASK_VALUES ((uint64_t)1 << 15)
#define TASKS_PER_THREAD 16

static const char *const names[GNN_GENERATED_COUNT] = {
	"edge_index", "x", "y", "train_idx", "valid_idx", "test_idx",
};

struct job {
	const struct gnn_recipe *recipe;
	const struct gnn_env *env;
	struct gnn_npz_writer *npz; /* or else */
	const char *directory;
	struct gnn_output *npy;
	struct gnn_generator *generator;

	/* In each round, one task writes the last round's values while the others make the next. */
	enum gnn_generated array;
	uint64_t round_values;
	uint64_t first;
	uint64_t end;
	uint32_t *making;
	uint32_t *made;
	size_t made_bytes;
};

/* An array that the recipe lacks has rank 0. */
static struct gnn_npy_shape shape_of(const struct gnn_recipe *recipe, enum gnn_generated array)
{
	enum gnn_type index = recipe->node_count <= INT32_MAX ? GNN_I32 : GNN_U32;
	uint64_t nodes = recipe->node_count, width = recipe->feature_count;
	unsigned labelled = recipe->class_count > 0;

	switch (array) {
	case GNN_GENERATED_EDGES:
		return (struct gnn_npy_shape){ index, 2, { 2, recipe->edge_count } };
	case GNN_GENERATED_FEATURES:
		return (struct gnn_npy_shape){ GNN_F32, width ? 2 : 0, { nodes, width } };
	case GNN_GENERATED_LABELS:
		return (struct gnn_npy_shape){ index, labelled, { nodes } };
	default:
		nodes = recipe->part_sizes[array - GNN_GENERATED_TRAIN];
		return (struct gnn_npy_shape){ index, labelled, { nodes } };
	}
}

static int write_made(struct job *job, struct gnn_error *err)
{
	if (job->npz)
		return gnn_npz_writer_append(job->npz, job->made, job->made_bytes, err);
	return gnn_output_append(job->npy, job->made, job->made_bytes, err);
}

static int run_task(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	struct job *job = context;

	(void)worker;
	if (index == 0)
		return write_made(job, err);

	uint64_t offset = (index - 1) * TASK_VALUES;
	uint64_t first = job->first + offset;

	return gnn_generate(job->generator, job->array, first,
			    GNN_MIN(first + TASK_VALUES, job->end), job->making + offset, err);
}

static int write_values(struct job *job, const struct gnn_npy_shape *shape, struct gnn_error *err)
{
	uint64_t count = gnn_npy_value_bytes(shape) / sizeof(uint32_t);

	job->made_bytes = 0;
	for (job->first = 0; job->first < count; job->first = job->end) {
		uint64_t length = GNN_MIN(job->round_values, count - job->first);
		uint32_t *making = job->making;

		job->end = job->first + length;
		if (gnn_pool_try(job->env->pool, 1 + gnn_divide_up(length, TASK_VALUES), run_task,
				 job, err) < 0)
			return -1;
		job->making = job->made;
		job->made = making;
		job->made_bytes = length * sizeof(uint32_t);
		gnn_show_progress(job->env, names[job->array], NULL, job->end * sizeof(uint32_t),
				  count * sizeof(uint32_t));
	}
	return write_made(job, err);
}

static int write_npy(struct job *job, const struct gnn_npy_shape *shape, struct gnn_error *err)
{
	char *path = gnn_format(err, "%s/%s.npy", job->directory, names[job->array]);
	int status = -1;

	job->npy = path ? gnn_npy_create(path, shape, err) : NULL;
	if (job->npy && write_values(job, shape, err) == 0)
		status = gnn_output_commit(job->npy, err);
	gnn_output_close(job->npy);
	gnn_free(path);
	return status;
}

static int write_array(struct job *job, struct gnn_error *err)
{
	struct gnn_npy_shape shape = shape_of(job->recipe, job->array);

	if (shape.rank == 0)
		return 0;
	if (!job->npz)
		return write_npy(job, &shape, err);
	if (gnn_npz_writer_begin(job->npz, names[job->array], &shape, err) < 0)
		return -1;
	return write_values(job, &shape, err);
}

static int write_arrays(struct job *job, struct gnn_error *err)
{
	uint64_t wanted = TASK_VALUES * TASKS_PER_THREAD * gnn_pool_size(job->env->pool);
	uint32_t *buffers = NULL;
	int status;

	job->generator = gnn_generator_new(job->recipe, err);
	/* The two buffers take at most half of what is left. */
	job->round_values = GNN_MIN(wanted, gnn_memory_available() / 4 / sizeof(*buffers));
	job->round_values = GNN_MAX(job->round_values, TASK_VALUES);
	if (job->generator)
		buffers = gnn_alloc(2 * job->round_values, sizeof(*buffers), err);
	status = buffers ? 0 : -1;
	for (job->array = 0; status == 0 && job->array < GNN_GENERATED_COUNT; job->array++) {
		job->making = buffers;
		job->made = buffers + job->round_values;
		status = write_array(job, err);
	}
	gnn_free(buffers);
	gnn_generator_free(job->generator);
	return status;
}

int gen_write_npz(const char *path, const struct gnn_recipe *recipe, const struct gnn_env *env,
		  struct gnn_error *err)
{
	struct job job = { recipe, env, .npz = gnn_npz_writer_open(path, err) };
	int status = -1;

	if (job.npz && write_arrays(&job, err) == 0)
		status = gnn_npz_writer_commit(job.npz, err);
	gnn_npz_writer_close(job.npz);
	return status;
}

static bool is_ours(const char *name)
{
	for (size_t i = 0; i < GNN_COUNT(names); i++) {
		size_t length = strlen(names[i]);

		if (strncmp(name, names[i], length) == 0 && strcmp(name + length, ".npy") == 0)
			return true;
	}
	return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static int check_replaceable(const char *path, struct gnn_error *err)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;
	int status = 0;

	if (!directory && errno == ENOENT)
		return 0;
	if (!directory && errno == ENOTDIR)
		return gnn_fail(err, "%s is not a directory; for one file, end -o in .npz", path);
	if (!directory)
		return gnn_fail_errno(err, "cannot replace %s", path);
	while (status == 0 && (entry = readdir(directory)))
		if (!is_ours(entry->d_name))
			status = gnn_fail(
				err, "%s holds %s, so it is no generated graph; choose another -o",
				path, entry->d_name);
	closedir(directory);
	return status;
}

/* Leaves any earlier output under the temporary name, or else removes it. */
static int publish(const char *temporary, const char *path, struct gnn_error *err)
{
	if (rename(temporary, path) == 0)
		return 0;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return gnn_fail_errno(err, "cannot write %s", path);
	if (check_replaceable(path, err) < 0)
		return -1;
	if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
		return 0;
	if (errno == EINVAL) { /* this file system cannot swap */
		gnn_temporary_remove(path);
		if (rename(temporary, path) == 0)
			return 0;
	}
	return gnn_fail_errno(err, "cannot write %s", path);
}

static int write_beside(struct job *job, const char *path, const char *parent,
			struct gnn_error *err)
{
	char *temporary;
	int fd = gnn_temporary_create(parent, S_IFDIR, path, &temporary, err);
	int status = -1;

	job->directory = temporary;
	if (fd >= 0 && write_arrays(job, err) == 0 && publish(temporary, path, err) == 0)
		status = gnn_sync_directory(parent, err);
	if (temporary)
		gnn_temporary_remove(temporary);
	if (fd >= 0)
		close(fd);
	gnn_free(temporary);
	return status;
}

int gen_write_directory(const char *path, const struct gnn_recipe *recipe,
			const struct gnn_env *env, struct gnn_error *err)
{
	struct job job = { recipe, env };
	char resolved[PATH_MAX];
	char *parent;
	int status;

	if (check_replaceable(path, err) < 0)
		return -1;
	if (realpath(path, resolved))
		path = resolved;
	parent = gnn_path_parent(path, err);
	status = parent ? write_beside(&job, path, parent, err) : -1;
	gnn_free(parent);
	return status;
}
