/*
 * Zip and tar, through libarchive. The archive is made seekable first, so that each open member
 * has a cursor of its own. Nothing is ever extracted by a member's path. A zip's stored member, as
 * in most npz files, is read in place, so that all threads can share its checksum.
 */
#include "formats/source/layer.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/types.h"

#define BUFFER_BYTES (128 * GNN_KIB)
#define LIBRARY_BYTES (384 * GNN_KIB) /* what libarchive takes to inflate a member */
#define TAR_BLOCK 512
#define TAR_MAGIC_OFFSET 257

/* How far a member has been read in place. */
struct in_place {
	bool active;
	uint64_t position;
	uint32_t crc;
	uint32_t recorded_crc;
};

struct cursor {
	const struct gnn_source *file;
	struct archive *archive;
	struct archive_entry *entry;
	uint64_t offset;
	struct gnn_error read_error;
	bool read_failed;
	size_t ordinal;
	uint64_t data_offset;
	bool stored; /* the member's bytes lie as they are at data_offset */
	struct in_place in_place;
	unsigned char buffer[BUFFER_BYTES];
};

static bool is_zip(const struct gnn_source *file)
{
	return gnn_source_starts_with(file, "PK\3\4", 4) ||
	       gnn_source_starts_with(file, "PK\5\6", 4);
}

static bool is_tar(const struct gnn_source *file)
{
	const unsigned char *magic = file->head + TAR_MAGIC_OFFSET;

	return file->head_bytes >= TAR_MAGIC_OFFSET + 8 &&
	       (memcmp(magic, "ustar", 6) == 0 || memcmp(magic, "ustar  ", 8) == 0);
}

bool gnn_layer_is_archive(const struct gnn_source *source)
{
	return is_zip(source) || is_tar(source);
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **data)
{
	struct cursor *cursor = context;
	size_t bytes = GNN_MIN(BUFFER_BYTES, cursor->file->size - cursor->offset);

	(void)archive;
	if (gnn_source_read_at(cursor->file, cursor->buffer, bytes, cursor->offset,
			       &cursor->read_error) < 0) {
		cursor->read_failed = true;
		return ARCHIVE_FATAL;
	}
	cursor->offset += bytes;
	*data = cursor->buffer;
	return (la_ssize_t)bytes;
}

static la_int64_t on_skip(struct archive *archive, void *context, la_int64_t request)
{
	struct cursor *cursor = context;
	uint64_t bytes = GNN_MIN((uint64_t)request, cursor->file->size - cursor->offset);

	(void)archive;
	cursor->offset += bytes;
	return (la_int64_t)bytes;
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
	struct cursor *cursor = context;
	uint64_t target = (uint64_t)offset;

	(void)archive;
	if (whence != SEEK_SET)
		target += whence == SEEK_END ? cursor->file->size : cursor->offset;
	if (target > cursor->file->size)
		return ARCHIVE_FATAL;
	cursor->offset = target;
	return (la_int64_t)target;
}

static int fail(const struct cursor *cursor, const char *name, struct gnn_error *err)
{
	const char *reason = archive_error_string(cursor->archive);

	if (cursor->read_failed) {
		*err = cursor->read_error;
		return -1;
	}
	return gnn_fail(err, "%s: the archive is truncated or damaged (%.*s)", name,
			reason ? (int)strcspn(reason, "\n") : 0, reason ? reason : "");
}

static void cursor_close(void *state)
{
	struct cursor *cursor = state;

	if (!cursor->archive)
		return;
	archive_read_free(cursor->archive);
	cursor->archive = NULL;
	gnn_memory_refund(LIBRARY_BYTES);
}

static int cursor_open(struct cursor *cursor, struct gnn_error *err)
{
	const char *name = cursor->file->name;

	if (gnn_memory_charge(LIBRARY_BYTES, err) < 0)
		return -1;
	cursor->offset = 0;
	cursor->archive = archive_read_new();
	if (!cursor->archive) {
		gnn_memory_refund(LIBRARY_BYTES);
		return gnn_fail(err, "%s: out of memory", name);
	}
	if (is_zip(cursor->file))
		archive_read_support_format_zip_seekable(cursor->archive);
	else
		archive_read_support_format_tar(cursor->archive);
	archive_read_set_seek_callback(cursor->archive, on_seek);
	if (archive_read_open2(cursor->archive, cursor, NULL, on_read, on_skip, NULL) != ARCHIVE_OK)
		return fail(cursor, name, err);
	return 0;
}

/*
 * Returns 1, or 0 at the end. libarchive converts paths to the thread's locale and fails where it
 * cannot. A tar's warnings concern attributes that we do not use.
 */
static int next_entry(struct cursor *cursor, struct gnn_error *err)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t previous = uselocale(utf8);
	int result = archive_read_next_header(cursor->archive, &cursor->entry);

	if (result == ARCHIVE_WARN && !is_zip(cursor->file))
		result = ARCHIVE_OK;
	if (result == ARCHIVE_OK && !archive_entry_pathname(cursor->entry))
		result = ARCHIVE_FATAL;
	uselocale(previous);
	if (utf8)
		freelocale(utf8);
	if (result == ARCHIVE_EOF)
		return 0;
	cursor->data_offset = (uint64_t)archive_filter_bytes(cursor->archive, 0);
	return result == ARCHIVE_OK ? 1 : fail(cursor, cursor->file->name, err);
}

static int member_restart(struct gnn_source *source, struct gnn_error *err)
{
	struct cursor *cursor = source->state;

	cursor_close(cursor);
	cursor->in_place.position = 0;
	cursor->in_place.crc = 0;
	if (cursor_open(cursor, err) < 0)
		return -1;
	for (size_t i = 0; i <= cursor->ordinal; i++) {
		int found = next_entry(cursor, err);

		if (found <= 0)
			return found < 0 ? -1 : fail(cursor, source->name, err);
	}
	if (archive_entry_is_encrypted(cursor->entry))
		return gnn_fail(err, "%s: encrypted; unpack the archive first", source->name);
	return 0;
}

/* Has libarchive read the rest of a member, and so compare its checksum with the directory's. */
static int verify(struct gnn_source *source, struct gnn_error *err)
{
	struct cursor *cursor = source->state;
	const void *block;
	size_t bytes;
	la_int64_t offset;
	int result;

	do
		result = archive_read_data_block(cursor->archive, &block, &bytes, &offset);
	while (result == ARCHIVE_OK);
	return result == ARCHIVE_EOF ? 0 : fail(cursor, source->name, err);
}

/* Where the checksums differ, libarchive has the last word. */
static int64_t read_in_place(struct gnn_source *source, void *data, size_t bytes,
			     struct gnn_error *err)
{
	struct in_place *state = &((struct cursor *)source->state)->in_place;
	size_t count = GNN_MIN(bytes, source->size - state->position);

	if (gnn_layer_read_spread(source, data, count, state->position, &state->crc, err) < 0)
		return -1;
	state->position += count;
	if (state->position < source->size || state->crc == state->recorded_crc)
		return (int64_t)count;
	return verify(source, err) < 0 ? -1 : (int64_t)count;
}

static int64_t member_read(struct gnn_source *source, void *data, size_t bytes,
			   struct gnn_error *err)
{
	struct cursor *cursor = source->state;
	size_t done = 0;

	if (cursor->in_place.active)
		return read_in_place(source, data, bytes, err);
	while (done < bytes) {
		la_ssize_t got =
			archive_read_data(cursor->archive, (char *)data + done, bytes - done);

		if (got < 0)
			return fail(cursor, source->name, err);
		if (got == 0)
			break;
		done += (size_t)got;
	}
	return (int64_t)done;
}

static int member_read_at(const struct gnn_source *source, void *data, size_t bytes,
			  uint64_t offset, struct gnn_error *err)
{
	const struct cursor *cursor = source->state;

	return gnn_source_read_at(cursor->file, data, bytes, cursor->data_offset + offset, err);
}

/* A stored member may be read out of order, after one pass that verifies its checksum. */
static int member_settle(struct gnn_source *source, struct gnn_error *err)
{
	const struct cursor *cursor = source->state;

	if (cursor->stored && verify(source, err) < 0)
		return -1;
	source->seekable = cursor->stored;
	return 0;
}

static const struct gnn_layer member_layer = {
	.read = member_read,
	.read_at = member_read_at,
	.restart = member_restart,
	.settle = member_settle,
	.close = cursor_close,
};

static void describe_member(struct gnn_source *source)
{
	struct cursor *cursor = source->state;

	source->rewindable = true;
	if (!archive_entry_size_is_set(cursor->entry))
		return;
	source->size = (uint64_t)archive_entry_size(cursor->entry);
	if (is_zip(cursor->file))
		cursor->stored = strstr(archive_format_name(cursor->archive), "(uncompressed)");
	else
		source->seekable = archive_entry_sparse_count(cursor->entry) == 0;
}

static int try_in_place(struct gnn_source *source, struct gnn_error *err)
{
	struct cursor *cursor = source->state;
	int found;

	if (!cursor->stored || source->size <= BUFFER_BYTES)
		return 0;
	found = gnn_layer_find_zip_crc(cursor->file, cursor->data_offset, source->size,
				       &cursor->in_place.recorded_crc, err);
	cursor->in_place.active = found > 0;
	return found < 0 ? -1 : 0;
}

static struct gnn_source *open_member(const struct gnn_source *container,
				      const struct gnn_member *member, struct gnn_error *err)
{
	char *name = gnn_format(err, "%s/%s", container->name, member->path);
	struct gnn_source *source = NULL;
	struct cursor *cursor;

	if (name)
		source = gnn_layer_new(&member_layer, sizeof(*cursor), name, container->env, err);
	gnn_free(name);
	if (!source)
		return NULL;
	cursor = source->state;
	cursor->file = container->inner;
	cursor->ordinal = member->ordinal;
	if (member_restart(source, err) == 0) {
		describe_member(source);
		if (try_in_place(source, err) == 0)
			return gnn_layer_start(source, err);
	}
	gnn_source_close(source);
	return NULL;
}

/* libarchive takes a tar that stops between two members for a whole one. */
static int check_tar_end(const struct cursor *cursor, struct gnn_error *err)
{
	uint64_t end = (uint64_t)archive_read_header_position(cursor->archive);

	if (is_zip(cursor->file) || end + TAR_BLOCK <= cursor->file->size)
		return 0;
	return gnn_fail(err, "%s: the archive is truncated", cursor->file->name);
}

static int list_entries(struct gnn_source *container, struct cursor *cursor, struct gnn_error *err)
{
	int found;

	if (cursor_open(cursor, err) < 0)
		return -1;
	for (size_t ordinal = 0; (found = next_entry(cursor, err)) > 0; ordinal++) {
		const char *path = archive_entry_pathname(cursor->entry);

		if (archive_entry_filetype(cursor->entry) == AE_IFREG &&
		    !archive_entry_hardlink(cursor->entry) &&
		    gnn_layer_add_member(container, path, ordinal, err) < 0)
			return -1;
	}
	gnn_layer_sort_members(container);
	return found < 0 ? -1 : check_tar_end(cursor, err);
}

static int list_members(struct gnn_source *container, struct gnn_error *err)
{
	struct cursor *cursor;
	int status;

	if (gnn_source_make_seekable(container->inner, err) < 0)
		return -1;
	cursor = gnn_alloc(1, sizeof(*cursor), err);
	if (!cursor)
		return -1;
	cursor->file = container->inner;
	status = list_entries(container, cursor, err);
	cursor_close(cursor);
	gnn_free(cursor);
	return status;
}

struct gnn_source *gnn_layer_list_archive(struct gnn_source *archive, struct gnn_error *err)
{
	struct gnn_source *container = gnn_layer_new(NULL, 0, archive->name, archive->env, err);

	if (!container) {
		gnn_source_close(archive);
		return NULL;
	}
	container->inner = archive;
	container->depth = archive->depth;
	container->open_member = open_member;
	if (list_members(container, err) == 0)
		return container;
	gnn_source_close(container);
	return NULL;
}
