#include "formats/store/files/part.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "lib/file.h"

void gnn_part_set_damaged(const struct gnn_part *part, struct gnn_error *err, const char *format,
			  ...)
{
	char fault[sizeof(err->message)];
	va_list args;

	va_start(args, format);
	vsnprintf(fault, sizeof(fault), format, args);
	va_end(args);
	gnn_error_set(err, "%s is damaged: %s; restore it from a copy, or make it again",
		      part->path, fault);
}

static int read_footer(struct gnn_part *part, struct gnn_part_footer *footer, struct gnn_error *err)
{
	struct stat file;

	if (fstat(part->fd, &file) < 0)
		return gnn_fail_errno(err, "cannot read %s", part->path);
	part->bytes = (uint64_t)file.st_size;
	if (part->bytes < sizeof(*footer))
		return gnn_part_damaged(part, err, "it is truncated");

	uint64_t offset = part->bytes - sizeof(*footer);

	if (gnn_read_at(part->fd, footer, sizeof(*footer), offset, part->path, err) < 0)
		return -1;
	if (memcmp(footer->magic, GNN_PART_MAGIC, sizeof(footer->magic)) != 0)
		return gnn_part_damaged(part, err, "it is truncated, or was changed in place");
	if (footer->version > GNN_STORE_VERSION && footer->version <= UINT8_MAX)
		return gnn_fail(err, "%s has format version %" PRIu64 "; it needs a newer gnnmill",
				part->path, footer->version);
	if (footer->version != GNN_STORE_VERSION || footer->index_bytes > offset ||
	    footer->index_bytes < sizeof(struct gnn_part_header))
		return gnn_part_damaged(part, err, "its footer is invalid");
	part->index_offset = offset - footer->index_bytes;
	part->digest = footer->digest;
	return 0;
}

static bool is_valid_array(const struct gnn_part_array *array)
{
	return memchr(array->name, 0, sizeof(array->name)) && array->type < GNN_TYPE_COUNT &&
	       array->width > 0 && array->chunk_rows > 0 && array->chunk_rows <= GNN_CHUNK_BYTES &&
	       gnn_part_chunk_bytes(array) <= GNN_MAX_ROW_BYTES;
}

static bool are_valid_chunks(const struct gnn_part *part, const struct gnn_part_array *array,
			     const struct gnn_part_chunk *chunks)
{
	uint64_t most =
		GNN_MIN(ZSTD_compressBound(gnn_part_chunk_bytes(array)), part->index_offset);

	for (uint64_t i = 0; i < gnn_part_chunk_count(array); i++)
		if (chunks[i].bytes > most ||
		    chunks[i].offset > part->index_offset - chunks[i].bytes)
			return false;
	return true;
}

static bool adopt_index(struct gnn_part *part, uint64_t index_bytes)
{
	const struct gnn_part_header *header = part->header;
	uint64_t left = index_bytes - sizeof(*header);

	if (!memchr(header->kind, 0, sizeof(header->kind)) ||
	    header->array_count > left / sizeof(*part->arrays))
		return false;
	left -= header->array_count * sizeof(*part->arrays);
	part->arrays = (const struct gnn_part_array *)(header + 1);
	part->chunks = (const struct gnn_part_chunk *)(part->arrays + header->array_count);
	for (uint64_t i = 0; i < header->array_count; i++) {
		const struct gnn_part_array *array = &part->arrays[i];

		if (!is_valid_array(array) ||
		    gnn_part_chunk_count(array) > left / sizeof(*part->chunks) ||
		    !are_valid_chunks(part, array, part->chunks + part->chunk_count))
			return false;
		left -= gnn_part_chunk_count(array) * sizeof(*part->chunks);
		part->chunk_count += gnn_part_chunk_count(array);
	}
	return left == 0;
}

static int read_index(struct gnn_part *part, struct gnn_error *err)
{
	struct gnn_part_footer footer;

	part->fd = open(part->path, O_RDONLY | O_CLOEXEC);
	if (part->fd < 0)
		return gnn_fail_errno(err, "cannot open %s", part->path);
	if (read_footer(part, &footer, err) < 0)
		return -1;
	part->header = gnn_alloc(footer.index_bytes, 1, err);
	if (!part->header || gnn_read_at(part->fd, part->header, footer.index_bytes,
					 part->index_offset, part->path, err) < 0)
		return -1;
	if (XXH3_64bits(part->header, footer.index_bytes) != part->digest)
		return gnn_part_damaged(part, err, "its index fails its checksum");
	if (!adopt_index(part, footer.index_bytes))
		return gnn_part_damaged(part, err, "its index is invalid");
	return 0;
}

struct gnn_part *gnn_part_open(const char *path, struct gnn_error *err)
{
	struct gnn_part *part = gnn_alloc(1, sizeof(*part), err);

	if (!part)
		return NULL;
	part->fd = -1;
	part->path = gnn_strdup(path, err);
	if (!part->path || read_index(part, err) < 0) {
		gnn_part_close(part);
		return NULL;
	}
	return part;
}

void gnn_part_park(struct gnn_part *part)
{
	if (part->fd >= 0)
		close(part->fd);
	part->fd = -1;
}

void gnn_part_close(struct gnn_part *part)
{
	if (!part)
		return;
	gnn_part_park(part);
	gnn_free(part->header);
	gnn_free(part->path);
	gnn_free(part);
}

const struct gnn_part_array *gnn_part_find(const struct gnn_part *part, const char *name)
{
	for (uint64_t i = 0; i < part->header->array_count; i++)
		if (strcmp(part->arrays[i].name, name) == 0)
			return &part->arrays[i];
	return NULL;
}

const struct gnn_part_chunk *gnn_part_first_chunk(const struct gnn_part *part,
						  const struct gnn_part_array *array)
{
	const struct gnn_part_chunk *chunk = part->chunks;

	for (const struct gnn_part_array *earlier = part->arrays; earlier < array; earlier++)
		chunk += gnn_part_chunk_count(earlier);
	return chunk;
}

static int borrow_fd(const struct gnn_part *part, struct gnn_error *err)
{
	int fd = part->fd >= 0 ? part->fd : open(part->path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? gnn_fail_errno(err, "cannot open %s", part->path) : fd;
}

static void return_fd(const struct gnn_part *part, int fd)
{
	if (fd != part->fd)
		close(fd);
}

int gnn_part_read_chunk(const struct gnn_part *part, const struct gnn_part_chunk *chunk, void *out,
			struct gnn_error *err)
{
	int fd = borrow_fd(part, err);
	int status;

	if (fd < 0)
		return -1;
	status = gnn_read_at(fd, out, chunk->bytes, chunk->offset, part->path, err);
	return_fd(part, fd);
	if (status == 0 && XXH3_64bits(out, chunk->bytes) != chunk->hash)
		return gnn_part_damaged(part, err,
					"the chunk at byte %" PRIu64 " fails its checksum",
					chunk->offset);
	return status;
}

static int by_offset(const void *a, const void *b)
{
	const struct gnn_part_chunk *first = a;
	const struct gnn_part_chunk *second = b;

	return (first->offset > second->offset) - (first->offset < second->offset);
}

/* Each piece's hash seeds the next. */
static int hash_range(int fd, const char *name, uint64_t from, uint64_t to, uint64_t *hash,
		      struct gnn_error *err)
{
	char piece[16384];

	for (; from < to; from += sizeof(piece)) {
		size_t bytes = GNN_MIN(to - from, sizeof(piece));

		if (gnn_read_at(fd, piece, bytes, from, name, err) < 0)
			return -1;
		*hash = XXH3_64bits_withSeed(piece, bytes, *hash);
	}
	return 0;
}

int gnn_part_hash_metadata(int fd, const char *name, const struct gnn_part_chunk *chunks,
			   uint64_t chunk_count, uint64_t end, uint64_t *hash,
			   struct gnn_error *err)
{
	struct gnn_part_chunk *sorted = gnn_alloc(chunk_count + 1, sizeof(*sorted), err);
	uint64_t from = 0;
	int status = 0;

	if (!sorted)
		return -1;
	memcpy(sorted, chunks, chunk_count * sizeof(*sorted));
	qsort(sorted, chunk_count, sizeof(*sorted), by_offset);
	sorted[chunk_count].offset = end;
	*hash = 0;
	for (uint64_t i = 0; i <= chunk_count && status == 0; i++) {
		status = hash_range(fd, name, from, sorted[i].offset, hash, err);
		from = sorted[i].offset + sorted[i].bytes;
	}
	gnn_free(sorted);
	return status;
}

static int check_metadata(const struct gnn_part *part, struct gnn_error *err)
{
	int fd = borrow_fd(part, err);
	uint64_t hash;
	int status;

	if (fd < 0)
		return -1;
	status = gnn_part_hash_metadata(fd, part->path, part->chunks, part->chunk_count,
					part->index_offset, &hash, err);
	return_fd(part, fd);
	if (status == 0 && hash != part->header->metadata_hash)
		return gnn_part_damaged(part, err, "its HDF5 metadata fails its checksum");
	return status;
}

/* The last chunk of a shard's offsets may hold only the one that the next shard repeats. */
int gnn_part_check_rest(const struct gnn_part *part, struct gnn_error *err)
{
	const struct gnn_part_chunk *end = part->chunks;
	int status = check_metadata(part, err);
	uint8_t *stored = NULL;

	for (uint64_t i = 0; i < part->header->array_count && status == 0; i++) {
		end += gnn_part_chunk_count(&part->arrays[i]);
		if (part->arrays[i].rows == 0)
			continue;
		status = GNN_GROW(stored, end[-1].bytes, err);
		if (status == 0)
			status = gnn_part_read_chunk(part, &end[-1], stored, err);
	}
	gnn_free(stored);
	return status;
}
