/* Outputs that are written aside, and renamed once they are whole. */
#include "lib/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/memory.h"

static int open_direct(struct gnn_output *output, const char *path, struct gnn_error *err)
{
	bool standard = strcmp(path, "-") == 0;

	output->direct = true;
	output->path = gnn_strdup(standard ? "standard output" : path, err);
	if (!output->path)
		return -1;
	output->fd = standard ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
	return output->fd < 0 ? gnn_fail_errno(err, "cannot write %s", output->path) : 0;
}

static int open_temporary(struct gnn_output *output, const char *path, struct gnn_error *err)
{
	char resolved[PATH_MAX];
	struct stat link;
	bool linked = lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && realpath(path, resolved);
	char *directory;

	output->path = gnn_strdup(linked ? resolved : path, err);
	directory = output->path ? gnn_path_parent(output->path, err) : NULL;
	if (!directory)
		return -1;
	output->fd = gnn_temporary_create(directory, S_IFREG, path, &output->temporary, err);
	gnn_free(directory);
	return output->fd < 0 ? -1 : 0;
}

struct gnn_output *gnn_output_open(const char *path, struct gnn_error *err)
{
	struct gnn_output *output = gnn_alloc(1, sizeof(*output), err);
	struct stat old;
	bool direct = strcmp(path, "-") == 0 || (stat(path, &old) == 0 && !S_ISREG(old.st_mode));

	if (!output)
		return NULL;
	output->fd = -1;
	if ((direct ? open_direct(output, path, err) : open_temporary(output, path, err)) < 0) {
		gnn_output_close(output);
		return NULL;
	}
	return output;
}

int gnn_output_append(struct gnn_output *output, const void *data, size_t bytes,
		      struct gnn_error *err)
{
	if (gnn_write(output->fd, data, bytes, output->path, err) < 0)
		return -1;
	if (!output->direct)
		gnn_write_back(output->fd, output->appended, output->appended + bytes);
	output->appended += bytes;
	return 0;
}

int gnn_output_sync(struct gnn_output *output, struct gnn_error *err)
{
	if (output->direct || output->directory)
		return 0;
	if (fsync(output->fd) < 0)
		return gnn_fail_errno(err, "cannot write %s", output->path);
	output->directory = gnn_path_parent(output->path, err);
	return output->directory ? 0 : -1;
}

int gnn_output_commit(struct gnn_output *output, struct gnn_error *err)
{
	if (output->direct)
		return 0;
	if (gnn_output_sync(output, err) < 0)
		return -1;
	if (rename(output->temporary, output->path) < 0)
		return gnn_fail_errno(err, "cannot write %s", output->path);
	return gnn_sync_directory(output->directory, err);
}

void gnn_output_close(struct gnn_output *output)
{
	if (!output)
		return;
	if (output->fd >= 0)
		close(output->fd);
	if (output->temporary)
		gnn_temporary_remove(output->temporary);
	gnn_free(output->directory);
	gnn_free(output->temporary);
	gnn_free(output->path);
	gnn_free(output);
}
