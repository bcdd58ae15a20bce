/* The layers at the bottom of a source: a file or pipe, memory, and a scratch file. */
#include "formats/source/layer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/memory.h"

#define COPY_BYTES (256 * GNN_KIB)

struct file {
	int fd;
	uint64_t start; /* stdin may have been read in part */
};

static int64_t file_read(struct gnn_source *source, void *data, size_t bytes, struct gnn_error *err)
{
	const struct file *file = source->state;

	return gnn_read(file->fd, data, bytes, source->name, err);
}

static int file_read_at(const struct gnn_source *source, void *data, size_t bytes, uint64_t offset,
			struct gnn_error *err)
{
	const struct file *file = source->state;

	return gnn_read_at(file->fd, data, bytes, file->start + offset, source->name, err);
}

static void file_close(void *state)
{
	const struct file *file = state;

	close(file->fd);
}

static const struct gnn_layer file_layer = {
	.read = file_read,
	.read_at = file_read_at,
	.close = file_close,
};

static struct gnn_source *adopt_file(int fd, const struct stat *status, const char *name,
				     const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_source *source = gnn_layer_new(&file_layer, sizeof(struct file), name, env, err);
	off_t start = S_ISREG(status->st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
	struct file *file;

	if (!source) {
		close(fd);
		return NULL;
	}
	file = source->state;
	file->fd = fd;
	if (start >= 0 && start < status->st_size) {
		file->start = (uint64_t)start;
		source->size = (uint64_t)(status->st_size - start);
		source->seekable = true;
	}
	return gnn_layer_start(source, err);
}

struct gnn_source *gnn_layer_open_path(const char *path, const struct gnn_env *env,
				       struct gnn_error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	const char *name = is_stdin ? "stdin" : path;
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0) {
		gnn_error_set_errno(err, "cannot open %s", name);
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	if (is_stdin || !S_ISDIR(status.st_mode))
		return adopt_file(fd, &status, name, env, err);
	close(fd);
	return gnn_layer_list_directory(path, env, err);
}

static int memory_read_at(const struct gnn_source *source, void *data, size_t bytes,
			  uint64_t offset, struct gnn_error *err)
{
	const char *const *memory = source->state;

	(void)err;
	if (bytes > 0)
		memcpy(data, *memory + offset, bytes);
	return 0;
}

static const struct gnn_layer memory_layer = { .read_at = memory_read_at };

struct gnn_source *gnn_layer_open_memory(const char *name, const void *data, size_t bytes,
					 const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_source *source = gnn_layer_new(&memory_layer, sizeof(data), name, env, err);

	if (!source)
		return NULL;
	*(const void **)source->state = data;
	source->size = bytes;
	source->seekable = true;
	return gnn_layer_start(source, err);
}

static int scratch_read_at(const struct gnn_source *source, void *data, size_t bytes,
			   uint64_t offset, struct gnn_error *err)
{
	return gnn_scratch_read(*(struct gnn_scratch **)source->state, data, bytes, offset, err);
}

static void scratch_close(void *state)
{
	gnn_scratch_close(*(struct gnn_scratch **)state);
}

static const struct gnn_layer scratch_layer = {
	.read_at = scratch_read_at,
	.close = scratch_close,
};

static int copy_all(struct gnn_source *source, struct gnn_scratch *scratch, struct gnn_error *err)
{
	char *buffer = gnn_alloc(COPY_BYTES, 1, err);
	int64_t got = buffer ? (int64_t)COPY_BYTES : -1;

	while (got == (int64_t)COPY_BYTES) {
		uint64_t offset = source->position;

		got = gnn_source_read(source, buffer, COPY_BYTES, err);
		if (got > 0 && gnn_scratch_write(scratch, buffer, (size_t)got, offset, err) < 0)
			got = -1;
	}
	gnn_free(buffer);
	return got < 0 ? -1 : 0;
}

int gnn_layer_spool(struct gnn_source *source, struct gnn_error *err)
{
	struct gnn_scratch **state = gnn_alloc(1, sizeof(struct gnn_scratch *), err);

	if (!state)
		return -1;
	*state = gnn_scratch_open(source->env, err);
	if (!*state || copy_all(source, *state, err) < 0) {
		gnn_scratch_close(*state);
		gnn_free(state);
		return -1;
	}
	source->layer->close(source->state);
	gnn_free(source->state);
	gnn_source_close(source->inner);
	source->inner = NULL;
	source->layer = &scratch_layer;
	source->state = state;
	source->size = source->position;
	source->position = 0;
	source->seekable = true;
	return 0;
}
