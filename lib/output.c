/* Outputs, and the list of temporary files that a signal must remove. */
#include "lib/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/memory.h"

struct temporary {
	struct temporary *next;
	char path[];
};

static pthread_mutex_t temporaries_lock = PTHREAD_MUTEX_INITIALIZER;
static struct temporary *temporaries;

int gnn_temporary_add(const char *path, struct gnn_error *err)
{
	size_t bytes = strlen(path) + 1;
	struct temporary *entry = gnn_alloc(1, sizeof(*entry) + bytes, err);

	if (!entry)
		return -1;
	memcpy(entry->path, path, bytes);
	pthread_mutex_lock(&temporaries_lock);
	entry->next = temporaries;
	temporaries = entry;
	pthread_mutex_unlock(&temporaries_lock);
	return 0;
}

void gnn_temporary_forget(const char *path)
{
	struct temporary **link = &temporaries;
	struct temporary *entry;

	pthread_mutex_lock(&temporaries_lock);
	while (*link && strcmp((*link)->path, path) != 0)
		link = &(*link)->next;
	entry = *link;
	if (entry)
		*link = entry->next;
	pthread_mutex_unlock(&temporaries_lock);
	gnn_free(entry);
}

static void remove_files_in(const char *path)
{
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
		unlinkat(dirfd(directory), entry->d_name, 0);
	closedir(directory);
}

static void remove_path(const char *path)
{
	/* After a signal, other threads may still be adding files. */
	for (int tries = 0; tries < 8 && remove(path) < 0 && errno == ENOTEMPTY; tries++)
		remove_files_in(path);
}

void gnn_temporary_remove(const char *path)
{
	remove_path(path);
	gnn_temporary_forget(path);
}

/* The lock is kept, so that no thread starts another before the process ends. */
void gnn_temporary_remove_all(void)
{
	pthread_mutex_lock(&temporaries_lock);
	for (const struct temporary *entry = temporaries; entry; entry = entry->next)
		remove_path(entry->path);
}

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

static int name_temporary(struct gnn_output *output, const char *directory, struct gnn_error *err)
{
	static atomic_uint serial;

	output->temporary =
		gnn_format(err, "%s/.gnnmill-%lx-%llx-%x.tmp", directory, (long)getpid(),
			   (unsigned long long)(gnn_now() * 1e6), serial++);
	return output->temporary ? gnn_temporary_add(output->temporary, err) : -1;
}

static int open_temporary(struct gnn_output *output, const char *path, struct gnn_error *err)
{
	char resolved[PATH_MAX];
	struct stat link;
	bool linked = lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && realpath(path, resolved);
	char *directory;
	int status;

	output->path = gnn_strdup(linked ? resolved : path, err);
	directory = output->path ? gnn_path_parent(output->path, err) : NULL;
	if (!directory)
		return -1;
	status = name_temporary(output, directory, err);
	gnn_free(directory);
	if (status < 0)
		return -1;
	output->fd = open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	return output->fd < 0 ? gnn_fail_errno(err, "cannot write %s", path) : 0;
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

int gnn_output_commit(struct gnn_output *output, struct gnn_error *err)
{
	char *directory;
	int status;

	if (output->direct)
		return 0;
	directory = gnn_path_parent(output->path, err);
	if (!directory)
		return -1;
	if (fsync(output->fd) < 0 || rename(output->temporary, output->path) < 0)
		status = gnn_fail_errno(err, "cannot write %s", output->path);
	else
		status = gnn_sync_directory(directory, err);
	gnn_free(directory);
	return status;
}

void gnn_output_close(struct gnn_output *output)
{
	if (!output)
		return;
	if (output->fd >= 0)
		close(output->fd);
	if (output->temporary)
		gnn_temporary_remove(output->temporary);
	gnn_free(output->temporary);
	gnn_free(output->path);
	gnn_free(output);
}
