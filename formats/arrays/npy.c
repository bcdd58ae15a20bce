/* Streams an array's elements through a buffer, in this machine's byte order. */
#include "formats/arrays/npy_parts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/pool.h"

#define LEAST_BUFFER_BYTES GNN_MIB
#define MOST_BUFFER_BYTES (32 * GNN_MIB)

static int fail_truncated(const struct gnn_npy *array, struct gnn_error *err)
{
	return gnn_fail(err, "%s: the file is truncated: it is too short for an array of shape %s",
			gnn_npy_name(array), gnn_npy_shape_text(array).text);
}

static int fail_overlong(const struct gnn_npy *array, struct gnn_error *err)
{
	return gnn_fail(err, "%s: more follows the array of shape %s; save one array a file",
			gnn_npy_name(array), gnn_npy_shape_text(array).text);
}

static int skip_header(struct gnn_npy *array, struct gnn_error *err)
{
	const struct gnn_npy_header *header = &array->header;
	uint64_t size = gnn_source_size(array->source);
	uint64_t expected = header->data_offset + header->count * header->item_bytes;
	char skipped[512];

	if (size != GNN_SOURCE_UNKNOWN_SIZE && size != expected)
		return size < expected ? fail_truncated(array, err) : fail_overlong(array, err);
	if (gnn_source_rewind(array->source, err) < 0)
		return -1;
	for (size_t done = 0; done < header->data_offset; done += sizeof(skipped)) {
		size_t bytes = GNN_MIN(sizeof(skipped), header->data_offset - done);

		if (gnn_source_read(array->source, skipped, bytes, err) < 0)
			return -1;
	}
	return 0;
}

/* A power of two, with enough in it for each thread to have a share. */
static size_t buffer_bytes(const struct gnn_env *env)
{
	uint64_t wanted = GNN_MIN(LEAST_BUFFER_BYTES * gnn_pool_size(env->pool), MOST_BUFFER_BYTES);
	size_t bytes = LEAST_BUFFER_BYTES;

	while (2 * bytes <= GNN_MIN(wanted, gnn_memory_available() / 32))
		bytes *= 2;
	return bytes;
}

static struct gnn_npy *open_with(struct gnn_source *source, const struct gnn_npy_header *header,
				 struct gnn_error *err)
{
	struct gnn_npy *array = gnn_alloc(1, sizeof(*array), err);

	if (!array)
		return NULL;
	array->header = *header;
	array->source = source;
	array->reorder = header->column_major;
	array->buffer_bytes = buffer_bytes(gnn_source_env(source));
	if (skip_header(array, err) == 0)
		return array;
	gnn_npy_close(array);
	return NULL;
}

struct gnn_npy *gnn_npy_open(struct gnn_source *source, struct gnn_error *err)
{
	struct gnn_npy_header header;
	size_t bytes;
	const unsigned char *head = gnn_source_peek(source, &bytes);

	if (gnn_npy_parse_header(&header, head, bytes, err) < 0) {
		gnn_error_prefix(err, "%s", gnn_source_name(source));
		return NULL;
	}
	if (header.kind != GNN_NPY_PICKLE)
		return open_with(source, &header, err);
	gnn_error_set(err,
		      "%s: holds pickled Python objects, which are never loaded; convert the array "
		      "before saving it: a = numpy.array(a.tolist()), or for a sparse matrix "
		      "scipy.sparse.save_npz(path, a.item())",
		      gnn_source_name(source));
	return NULL;
}

struct gnn_npy *gnn_npy_open_bare(struct gnn_source *source, enum gnn_type type, uint64_t rows,
				  uint64_t width, struct gnn_error *err)
{
	struct gnn_npy_header header = {
		.kind = type >= GNN_F16 ? GNN_NPY_FLOAT : GNN_NPY_INTEGER,
		.type = type,
		.item_bytes = gnn_type_size(type),
		.rank = 2,
		.shape = { rows, width },
		.count = rows * width,
	};

	if (rows <= INT64_MAX / header.item_bytes / GNN_MAX(width, 1))
		return open_with(source, &header, err);
	gnn_error_set(err, "%s: its declared shape is impossibly large", gnn_source_name(source));
	return NULL;
}

void gnn_npy_close(struct gnn_npy *array)
{
	if (!array)
		return;
	if (array->owns_source)
		gnn_source_close(array->source);
	gnn_free(array->buffer);
	gnn_free(array->text);
	gnn_free(array);
}

const struct gnn_npy_header *gnn_npy_header(const struct gnn_npy *array)
{
	return &array->header;
}

const char *gnn_npy_name(const struct gnn_npy *array)
{
	return gnn_source_name(array->source);
}

struct gnn_npy_shape_text gnn_npy_shape_text(const struct gnn_npy *array)
{
	struct gnn_npy_shape_text shape = { "[" };
	size_t length = 1;

	for (unsigned i = 0; i < array->header.rank; i++)
		length += (size_t)snprintf(shape.text + length, sizeof(shape.text) - length,
					   "%s%" PRIu64, i ? ", " : "", array->header.shape[i]);
	shape.text[length] = ']';
	return shape;
}

bool gnn_npy_is_text(const struct gnn_npy *array)
{
	return array->header.kind == GNN_NPY_BYTES || array->header.kind == GNN_NPY_UNICODE;
}

void gnn_npy_use_stored_order(struct gnn_npy *array)
{
	array->reorder = false;
}

/* Differs from the stored size only for long doubles. */
static size_t served_bytes(const struct gnn_npy *array)
{
	return gnn_npy_is_text(array) ? array->header.item_bytes
				      : gnn_type_size(array->header.type);
}

static void swap_bytes(unsigned char *data, size_t bytes, size_t unit)
{
	for (unsigned char *item = data; item < data + bytes; item += unit) {
		for (size_t low = 0, high = unit - 1; low < high; low++, high--) {
			unsigned char kept = item[low];

			item[low] = item[high];
			item[high] = kept;
		}
	}
}

static void narrow_long_doubles(unsigned char *data, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		long double wide;
		double narrow;

		memcpy(&wide, data + i * sizeof(wide), sizeof(wide));
		narrow = (double)wide;
		memcpy(data + i * sizeof(narrow), &narrow, sizeof(narrow));
	}
}

static void make_native(struct gnn_npy *array, size_t count)
{
	const struct gnn_npy_header *header = &array->header;

	if (header->big_endian && header->kind != GNN_NPY_BYTES)
		swap_bytes(array->buffer, count * header->item_bytes,
			   header->kind == GNN_NPY_UNICODE ? 4 : header->item_bytes);
	if (served_bytes(array) != header->item_bytes)
		narrow_long_doubles(array->buffer, count);
}

static int make_row_major(struct gnn_npy *array, struct gnn_error *err)
{
	const struct gnn_npy_header *header = &array->header;
	size_t bytes = served_bytes(array);
	unsigned char *ordered = gnn_alloc(header->count, bytes, err);

	if (!ordered)
		return -1;
	for (uint64_t from = 0; from < header->count; from++) {
		uint64_t rest = from, to = 0;

		for (unsigned axis = 0; axis < header->rank; axis++) {
			to = to * header->shape[axis] + rest % header->shape[axis];
			rest /= header->shape[axis];
		}
		memcpy(ordered + to * bytes, array->buffer + from * bytes, bytes);
	}
	gnn_free(array->buffer);
	array->buffer = ordered;
	return 0;
}

/* Checksums are verified only when the end is reached. */
static int expect_end(struct gnn_npy *array, struct gnn_error *err)
{
	char extra;
	int64_t got = gnn_source_read(array->source, &extra, 1, err);

	return got > 0 ? fail_overlong(array, err) : (int)got;
}

static int load(struct gnn_npy *array, struct gnn_error *err)
{
	const struct gnn_npy_header *header = &array->header;
	uint64_t count = header->count - array->loaded;
	int64_t got;

	if (!array->reorder)
		count = GNN_MIN(count, array->buffer_bytes / header->item_bytes);
	if (!array->buffer && !(array->buffer = gnn_alloc(count, header->item_bytes, err)))
		return gnn_fail_at(err, "%s", gnn_npy_name(array));
	got = gnn_source_read(array->source, array->buffer, count * header->item_bytes, err);
	if (got < 0)
		return -1;
	if ((uint64_t)got < count * header->item_bytes)
		return fail_truncated(array, err);
	if (array->loaded + count == header->count && expect_end(array, err) < 0)
		return -1;
	make_native(array, count);
	if (array->reorder && make_row_major(array, err) < 0)
		return -1;
	array->loaded += count;
	array->next = array->buffer;
	return 0;
}

int64_t gnn_npy_take(struct gnn_npy *array, size_t most, const void **items, struct gnn_error *err)
{
	size_t count;

	if (array->served == array->header.count)
		return 0;
	if (array->served == array->loaded && load(array, err) < 0)
		return -1;
	count = GNN_MIN(most, array->loaded - array->served);
	*items = array->next;
	array->next += count * served_bytes(array);
	array->served += count;
	return (int64_t)count;
}

int64_t gnn_npy_read_run(struct gnn_npy *array, size_t most, const void **values,
			 struct gnn_error *err)
{
	if (gnn_npy_is_text(array))
		return gnn_fail(err, "%s: holds strings where numbers are needed",
				gnn_npy_name(array));
	return gnn_npy_take(array, most, values, err);
}
