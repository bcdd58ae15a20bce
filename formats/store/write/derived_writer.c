/* Writes a split or blocks into a dataset, or into a directory that appears only with the part. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/store/derived.h"
#include "formats/store/opened.h"
#include "formats/store/split.h"
#include "formats/store/write/part_writer.h"
#include "formats/store/write/staging.h"
#include "lib/file.h"

int gnn_derived_check_name(const struct gnn_dataset *dataset, const char *kind, const char *name,
			   struct gnn_error *err)
{
	if (!gnn_part_name_is_valid(name))
		return gnn_fail_misuse(err,
				       "'%s' cannot name a %s; use up to %d letters, digits, "
				       "'_', '+', '.' and '-'",
				       name, kind, GNN_MAX_NAME);
	if (gnn_derived_is_imported(dataset, kind, name))
		return gnn_fail(err,
				"the %s '%s' came with the input, and cannot be replaced; "
				"give another --name",
				kind, name);
	return 0;
}

static char *make_path(const char *directory, const char *kind, const char *name,
		       struct gnn_error *err)
{
	return gnn_format(err, "%s/%s-%s.h5", directory, kind, name);
}

static int check_replaceable(const char *path, const char *kind, bool force, struct gnn_error *err)
{
	struct gnn_part *old;
	struct stat file;

	if (stat(path, &file) < 0)
		return 0;
	if (!S_ISREG(file.st_mode))
		return gnn_fail(err, "%s is not a regular file; remove it", path);
	if (force)
		return 0;
	old = gnn_part_open(path, err);
	gnn_part_close(old);
	if (old)
		return 0;
	if (err->code && err->code != EACCES)
		return -1;
	return gnn_fail(err, "%s exists, and is no intact %s; give --force to replace it", path,
			kind);
}

static int write_file(struct gnn_dataset *dataset, const struct gnn_derived_target *target,
		      const struct gnn_part_source *source, const char *path, struct gnn_error *err)
{
	bool outside =
		target->directory && !gnn_path_same(target->directory, dataset->manifest.path);
	struct gnn_output *output = gnn_output_open(path, err);
	struct gnn_part_file file = { .name = path };
	int status;

	if (!output && (err->code == EACCES || err->code == EROFS || err->code == EPERM))
		return gnn_fail_adding(err, "; give -o DIR to keep it elsewhere");
	if (!output)
		return -1;
	file.fd = output->fd;
	file.path = output->temporary;
	status = gnn_part_write(&file, source, dataset->env.pool, err);
	if (status == 0)
		status = gnn_derived_record(dataset, source->kind, target->name, file.digest,
					    outside ? path : NULL, err);
	if (status == 0)
		status = gnn_output_commit(output, err);
	gnn_output_close(output);
	return status;
}

static int write_to_directory(struct gnn_dataset *dataset, const struct gnn_derived_target *target,
			      const struct gnn_part_source *source, struct gnn_error *err)
{
	const char *directory = target->directory ? target->directory : dataset->manifest.path;
	char absolute[PATH_MAX];
	int status = -1;
	char *path;

	if (!realpath(directory, absolute))
		return gnn_fail_errno(err, "cannot open %s", directory);
	path = make_path(absolute, source->kind, target->name, err);
	if (path && check_replaceable(path, source->kind, target->force, err) == 0)
		status = write_file(dataset, target, source, path, err);
	gnn_free(path);
	return status;
}

static int write_staged(struct gnn_part_file *file, const struct gnn_part_source *source,
			struct gnn_pool *pool, struct gnn_error *err)
{
	int status;

	file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (file->fd < 0)
		return gnn_fail_errno(err, "cannot write %s", file->name);
	status = gnn_part_write(file, source, pool, err);
	if (status == 0 && fsync(file->fd) < 0)
		status = gnn_fail_errno(err, "cannot write %s", file->name);
	close(file->fd);
	return status;
}

static int commit_staged(const struct gnn_staging *staging, const struct gnn_part_file *file,
			 struct gnn_error *err)
{
	if (gnn_sync_directory(staging->path, err) < 0)
		return -1;
	if (rename(staging->path, staging->target) == 0)
		return gnn_sync_directory(staging->home, err);
	/* Another writer may have made the directory first. */
	if ((errno != ENOTEMPTY && errno != EEXIST) || rename(file->path, file->name) < 0)
		return gnn_fail_errno(err, "cannot write %s", file->name);
	return gnn_sync_directory(staging->target, err);
}

static int write_through(const struct gnn_staging *staging, struct gnn_dataset *dataset,
			 const char *name, const struct gnn_part_source *source,
			 struct gnn_error *err)
{
	char *directory = gnn_staging_destination(staging, err);
	char *path = directory ? make_path(directory, source->kind, name, err) : NULL;
	char *staged = path ? make_path(staging->path, source->kind, name, err) : NULL;
	struct gnn_part_file file = { .path = staged, .name = path };
	int status = -1;

	if (staged && write_staged(&file, source, dataset->env.pool, err) == 0 &&
	    gnn_derived_record(dataset, source->kind, name, file.digest, path, err) == 0)
		status = commit_staged(staging, &file, err);
	gnn_free(staged);
	gnn_free(path);
	gnn_free(directory);
	return status;
}

static int write_with_directory(struct gnn_dataset *dataset,
				const struct gnn_derived_target *target,
				const struct gnn_part_source *source, struct gnn_error *err)
{
	struct gnn_writer_options options = { .directory = target->directory, .force = true };
	struct gnn_staging staging;
	int status = gnn_staging_open(&staging, &options, err);

	if (status == 0)
		status = write_through(&staging, dataset, target->name, source, err);
	gnn_staging_close(&staging);
	return status;
}

int gnn_derived_write(struct gnn_dataset *dataset, const struct gnn_derived_target *target,
		      const struct gnn_part_source *source, struct gnn_error *err)
{
	struct gnn_derived_target place = *target;

	if (gnn_derived_check_name(dataset, source->kind, place.name, err) < 0)
		return -1;
	if (place.directory && strcmp(place.directory, "-") == 0) {
		gnn_warn(&dataset->env, "-o - names a directory called '-'; the manifest is "
					"printed even without -o");
		place.directory = "./-";
	}
	if (place.directory && access(place.directory, F_OK) < 0)
		return write_with_directory(dataset, &place, source, err);
	return write_to_directory(dataset, &place, source, err);
}

static int read_roles(void *context, unsigned array, uint64_t first, uint64_t count, void *rows,
		      struct gnn_error *err)
{
	const struct gnn_roles *roles = context;

	(void)array;
	return roles->read(roles->context, (uint32_t)first, (uint32_t)count, rows, err);
}

struct gnn_part_source gnn_split_source(struct gnn_roles *roles, uint64_t parent,
					const struct gnn_contents *contents)
{
	uint32_t length = gnn_split_length(contents);

	roles->array =
		(struct gnn_planned_array){ gnn_split_array(contents), { GNN_U8, 1, length } };
	return (struct gnn_part_source){
		.kind = GNN_SPLIT_KIND,
		.parent = parent,
		.node_count = length,
		.arrays = &roles->array,
		.array_count = 1,
		.context = roles,
		.read = read_roles,
	};
}

int gnn_split_write(struct gnn_dataset *dataset, const struct gnn_derived_target *target,
		    gnn_roles_source *read, void *context, struct gnn_error *err)
{
	struct gnn_roles roles = { read, context };
	struct gnn_part_source source =
		gnn_split_source(&roles, dataset->manifest.digest, &dataset->contents);

	return gnn_derived_write(dataset, target, &source, err);
}
