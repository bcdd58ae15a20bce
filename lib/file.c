#include "lib/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/memory.h"

#define WRITEBACK_BYTES (2 * GNN_MIB)

int64_t gnn_read(int fd, void *data, size_t bytes, const char *name, struct gnn_error *err)
{
	size_t done = 0;

	while (done < bytes) {
		ssize_t count = read(fd, (char *)data + done, bytes - done);

		if (count == 0)
			break;
		if (count > 0)
			done += (size_t)count;
		else if (errno != EINTR)
			return gnn_fail_errno(err, "cannot read %s", name);
	}
	return (int64_t)done;
}

int gnn_write(int fd, const void *data, size_t bytes, const char *name, struct gnn_error *err)
{
	for (size_t done = 0; done < bytes;) {
		ssize_t count = write(fd, (const char *)data + done, bytes - done);

		if (count >= 0)
			done += (size_t)count;
		else if (errno != EINTR)
			return gnn_fail_errno(err, "cannot write %s", name);
	}
	return 0;
}

int gnn_read_at(int fd, void *data, size_t bytes, uint64_t offset, const char *name,
		struct gnn_error *err)
{
	for (size_t done = 0; done < bytes;) {
		ssize_t count =
			pread(fd, (char *)data + done, bytes - done, (off_t)(offset + done));

		if (count == 0)
			return gnn_fail(err, "%s is truncated: it ends before byte %llu", name,
					(unsigned long long)offset + bytes);
		if (count > 0)
			done += (size_t)count;
		else if (errno != EINTR)
			return gnn_fail_errno(err, "cannot read %s", name);
	}
	return 0;
}

int gnn_write_at(int fd, const void *data, size_t bytes, uint64_t offset, const char *name,
		 struct gnn_error *err)
{
	for (size_t done = 0; done < bytes;) {
		const char *rest = (const char *)data + done;
		ssize_t count = pwrite(fd, rest, bytes - done, (off_t)(offset + done));

		if (count >= 0)
			done += (size_t)count;
		else if (errno != EINTR)
			return gnn_fail_errno(err, "cannot write %s", name);
	}
	return 0;
}

void gnn_write_back(int fd, uint64_t before, uint64_t after)
{
	uint64_t start = before - before % WRITEBACK_BYTES;
	uint64_t end = after - after % WRITEBACK_BYTES;

	if (start < end)
		sync_file_range(fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WRITE);
}

char *gnn_path_parent(const char *path, struct gnn_error *err)
{
	int length = (int)strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	while (length > 0 && path[length - 1] != '/')
		length--;
	while (length > 1 && path[length - 1] == '/')
		length--;
	return length ? gnn_format(err, "%.*s", length, path) : gnn_strdup(".", err);
}

bool gnn_path_same(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	if (stat(a, &first) < 0 || stat(b, &second) < 0)
		return false;
	return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int gnn_sync_directory(const char *path, struct gnn_error *err)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int status = 0;

	if (fd < 0)
		return gnn_fail_errno(err, "cannot open %s", path);
	/* Some file systems cannot sync a directory, and say so with EINVAL. */
	if (fsync(fd) < 0 && errno != EINVAL)
		status = gnn_fail_errno(err, "cannot write %s", path);
	close(fd);
	return status;
}
