/*
 * Opening a source peels off its wrappers one by one. The head is read at once and kept, so a
 * layer's own position is the larger of the source's position and the length of the head.
 */
#include "formats/source/layer.h"

#include <string.h>

#include "lib/memory.h"
#include "lib/types.h"

#define MAX_DEPTH 8

struct gnn_source *gnn_layer_new(const struct gnn_layer *layer, size_t state_bytes,
				 const char *name, const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_source *source = gnn_alloc(1, sizeof(*source), err);

	if (!source)
		return NULL;
	source->env = env;
	source->size = GNN_SOURCE_UNKNOWN_SIZE;
	source->name = gnn_strdup(name, err);
	source->state = gnn_alloc(1, state_bytes, err);
	source->head = gnn_alloc(layer ? GNN_SOURCE_PEEK_BYTES + 1 : 1, 1, err);
	if (!source->name || !source->state || !source->head) {
		gnn_source_close(source);
		return NULL;
	}
	source->layer = layer;
	return source;
}

void gnn_source_close(struct gnn_source *source)
{
	if (!source)
		return;
	if (source->layer && source->layer->close)
		source->layer->close(source->state);
	gnn_source_close(source->inner);
	for (size_t i = 0; i < source->member_count; i++)
		gnn_free(source->members[i].path);
	gnn_free(source->members);
	gnn_free(source->state);
	gnn_free(source->head);
	gnn_free(source->name);
	gnn_free(source);
}

static int64_t pull(struct gnn_source *source, void *data, size_t bytes, uint64_t offset,
		    struct gnn_error *err)
{
	if (!source->seekable)
		return source->layer->read(source, data, bytes, err);
	bytes = GNN_MIN(bytes, source->size - offset);
	if (gnn_layer_read_spread(source, data, bytes, offset, NULL, err) < 0)
		return -1;
	return (int64_t)bytes;
}

static int read_head(struct gnn_source *source, struct gnn_error *err)
{
	int64_t got = pull(source, source->head, GNN_SOURCE_PEEK_BYTES, 0, err);

	if (got < 0)
		return -1;
	source->head_bytes = (size_t)got;
	if (source->head_bytes < GNN_SOURCE_PEEK_BYTES)
		source->size = source->head_bytes;
	return 0;
}

struct gnn_source *gnn_layer_start(struct gnn_source *source, struct gnn_error *err)
{
	if (read_head(source, err) == 0)
		return source;
	gnn_source_close(source);
	return NULL;
}

static struct gnn_source *open_raw_member(const struct gnn_source *container, size_t index,
					  struct gnn_error *err)
{
	struct gnn_source *member =
		container->open_member(container, &container->members[index], err);

	if (member)
		member->depth = container->depth + 1;
	return member;
}

static bool wraps_one_file(const struct gnn_source *source)
{
	const char *suffix;

	if (!source->inner || source->member_count != 1)
		return false;
	suffix = strrchr(source->members[0].path, '.');
	return !suffix || strcmp(suffix, ".npy") != 0 ||
	       !gnn_source_starts_with(source->inner, "PK", 2);
}

static struct gnn_source *open_only_member(struct gnn_source *archive, struct gnn_error *err)
{
	struct gnn_source *member = open_raw_member(archive, 0, err);

	if (member)
		member->inner = archive;
	else
		gnn_source_close(archive);
	return member;
}

static struct gnn_source *unwrap(struct gnn_source *source, struct gnn_error *err)
{
	while (source) {
		if (source->depth > MAX_DEPTH) {
			gnn_error_set(err, "%s: compressed or archived more than %d times over",
				      source->name, MAX_DEPTH);
			gnn_source_close(source);
			return NULL;
		}
		if (gnn_layer_is_compressed(source))
			source = gnn_layer_decode(source, err);
		else if (gnn_layer_is_archive(source))
			source = gnn_layer_list_archive(source, err);
		else if (wraps_one_file(source))
			source = open_only_member(source, err);
		else
			break;
	}
	return source;
}

struct gnn_source *gnn_source_open(const char *path, const struct gnn_env *env,
				   struct gnn_error *err)
{
	return unwrap(gnn_layer_open_path(path, env, err), err);
}

struct gnn_source *gnn_source_open_memory(const char *name, const void *data, size_t bytes,
					  const struct gnn_env *env, struct gnn_error *err)
{
	return unwrap(gnn_layer_open_memory(name, data, bytes, env, err), err);
}

struct gnn_source *gnn_source_open_member(const struct gnn_source *source, size_t index,
					  struct gnn_error *err)
{
	return unwrap(open_raw_member(source, index, err), err);
}

const char *gnn_source_name(const struct gnn_source *source)
{
	return source->name;
}

const struct gnn_env *gnn_source_env(const struct gnn_source *source)
{
	return source->env;
}

const unsigned char *gnn_source_peek(const struct gnn_source *source, size_t *bytes)
{
	*bytes = source->head_bytes;
	return source->head;
}

bool gnn_source_starts_with(const struct gnn_source *source, const void *magic, size_t bytes)
{
	return source->head_bytes >= bytes && memcmp(source->head, magic, bytes) == 0;
}

static int require_bytes(const struct gnn_source *source, struct gnn_error *err)
{
	if (!gnn_source_is_container(source))
		return 0;
	return gnn_fail(err, "%s: this %s holds %zu files; give one file instead", source->name,
			source->inner ? "archive" : "directory", source->member_count);
}

static bool fits_in_head(const struct gnn_source *source)
{
	return source->head_bytes < GNN_SOURCE_PEEK_BYTES;
}

int64_t gnn_source_read(struct gnn_source *source, void *data, size_t bytes, struct gnn_error *err)
{
	size_t done = 0;
	int64_t got = 0;

	if (require_bytes(source, err) < 0)
		return -1;
	if (source->position < source->head_bytes && bytes > 0) {
		done = GNN_MIN(bytes, source->head_bytes - source->position);
		memcpy(data, source->head + source->position, done);
	}
	if (done < bytes && !fits_in_head(source))
		got = pull(source, (char *)data + done, bytes - done, source->position + done, err);
	if (got < 0)
		return -1;
	source->position += done + (uint64_t)got;
	return (int64_t)done + got;
}

uint64_t gnn_source_size(const struct gnn_source *source)
{
	return source->size;
}

double gnn_source_progress(const struct gnn_source *source)
{
	if (source->size == GNN_SOURCE_UNKNOWN_SIZE)
		return source->inner ? gnn_source_progress(source->inner) : -1;
	return source->size ? (double)source->position / (double)source->size : 1;
}

int gnn_source_keep(struct gnn_source *source, struct gnn_error *err)
{
	if (source->seekable || source->rewindable || fits_in_head(source))
		return 0;
	return gnn_source_make_seekable(source, err);
}

int gnn_source_rewind(struct gnn_source *source, struct gnn_error *err)
{
	if (!source->seekable && source->position > source->head_bytes) {
		if (!source->rewindable)
			return gnn_fail(err, "%s: a pipe cannot be read twice", source->name);
		if (source->layer->restart(source, err) < 0 || read_head(source, err) < 0)
			return -1;
	}
	source->position = 0;
	return 0;
}

int gnn_source_make_seekable(struct gnn_source *source, struct gnn_error *err)
{
	if (require_bytes(source, err) < 0)
		return -1;
	if (source->seekable)
		return 0;
	if (gnn_source_rewind(source, err) < 0)
		return -1;
	if (fits_in_head(source))
		source->seekable = true;
	else if (source->layer->settle && source->layer->settle(source, err) < 0)
		return -1;
	return source->seekable ? 0 : gnn_layer_spool(source, err);
}

int gnn_source_read_at(const struct gnn_source *source, void *data, size_t bytes, uint64_t offset,
		       struct gnn_error *err)
{
	if (!source->seekable)
		return gnn_fail(err, "%s: cannot be read out of order", source->name);
	if (offset > source->size || bytes > source->size - offset)
		return gnn_fail(err, "%s: the file is truncated", source->name);
	if (!fits_in_head(source))
		return source->layer->read_at(source, data, bytes, offset, err);
	memcpy(data, source->head + offset, bytes);
	return 0;
}
