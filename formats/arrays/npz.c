/* An npz is a zip of npy files. A directory of them serves as well. */
#include "formats/arrays/npy_parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/plural.h"

#define SUFFIX ".npy"
#define SUFFIX_BYTES 4
#define LISTING_BYTES 500

struct array_key {
	char *text;
	size_t member;
};

struct gnn_npz {
	const struct gnn_source *source;
	struct array_key *keys;
	size_t count;
	char listing[LISTING_BYTES + sizeof(", ...")];
};

static bool is_array(const char *path)
{
	size_t length = strlen(path);

	return length > SUFFIX_BYTES && strcmp(path + length - SUFFIX_BYTES, SUFFIX) == 0;
}

bool gnn_npz_detect(const struct gnn_source *source)
{
	for (size_t i = 0; i < gnn_source_member_count(source); i++)
		if (is_array(gnn_source_member_path(source, i)))
			return true;
	return false;
}

static int compare_keys(const void *left, const void *right)
{
	const struct array_key *a = left, *b = right;

	return strcmp(a->text, b->text);
}

/* A folder that was archived whole puts its name before every key. */
static size_t shared_folder_bytes(const struct gnn_source *source)
{
	const char *first = NULL;
	size_t bytes = 0;

	for (size_t i = 0; i < gnn_source_member_count(source); i++) {
		const char *path = gnn_source_member_path(source, i);

		if (!is_array(path))
			continue;
		if (!first) {
			first = path;
			bytes = strlen(path);
		}
		while (bytes > 0 && (first[bytes - 1] != '/' || strncmp(first, path, bytes) != 0))
			bytes--;
	}
	return bytes;
}

static int list_keys(struct gnn_npz *npz, struct gnn_error *err)
{
	size_t member_count = gnn_source_member_count(npz->source);
	size_t folder_bytes = shared_folder_bytes(npz->source);

	npz->keys = gnn_alloc(member_count, sizeof(*npz->keys), err);
	if (!npz->keys)
		return -1;
	for (size_t i = 0; i < member_count; i++) {
		const char *path = gnn_source_member_path(npz->source, i);
		char *key;

		if (!is_array(path))
			continue;
		key = gnn_strdup(path + folder_bytes, err);
		if (!key)
			return -1;
		key[strlen(key) - SUFFIX_BYTES] = '\0';
		npz->keys[npz->count++] = (struct array_key){ key, i };
	}
	qsort(npz->keys, npz->count, sizeof(*npz->keys), compare_keys);
	return 0;
}

static void write_listing(struct gnn_npz *npz)
{
	size_t length = 0;

	for (size_t i = 0; i < npz->count; i++) {
		const char *key = npz->keys[i].text;
		bool fits = length + 2 + strlen(key) <= LISTING_BYTES;

		length += (size_t)snprintf(npz->listing + length, sizeof(npz->listing) - length,
					   "%s%s", i ? ", " : "", fits ? key : "...");
		if (!fits)
			break;
	}
}

struct gnn_npz *gnn_npz_open(const struct gnn_source *source, struct gnn_error *err)
{
	struct gnn_npz *npz;

	if (!gnn_npz_detect(source)) {
		gnn_error_set(err, "%s: not an npz file, as numpy.savez writes",
			      gnn_source_name(source));
		return NULL;
	}
	npz = gnn_alloc(1, sizeof(*npz), err);
	if (!npz)
		return NULL;
	npz->source = source;
	if (list_keys(npz, err) < 0) {
		gnn_npz_close(npz);
		return NULL;
	}
	write_listing(npz);
	return npz;
}

void gnn_npz_close(struct gnn_npz *npz)
{
	if (!npz)
		return;
	for (size_t i = 0; i < npz->count; i++)
		gnn_free(npz->keys[i].text);
	gnn_free(npz->keys);
	gnn_free(npz);
}

const char *gnn_npz_name(const struct gnn_npz *npz)
{
	return gnn_source_name(npz->source);
}

size_t gnn_npz_count(const struct gnn_npz *npz)
{
	return npz->count;
}

const char *gnn_npz_key(const struct gnn_npz *npz, size_t index)
{
	return npz->keys[index].text;
}

const char *gnn_npz_listing(const struct gnn_npz *npz)
{
	return npz->listing;
}

static const struct array_key *find_key(const struct gnn_npz *npz, const char *key)
{
	const struct array_key wanted = { (char *)key, 0 };

	return bsearch(&wanted, npz->keys, npz->count, sizeof(wanted), compare_keys);
}

bool gnn_npz_has(const struct gnn_npz *npz, const char *key)
{
	return find_key(npz, key) != NULL;
}

static struct gnn_source *open_member(const struct gnn_npz *npz, const char *key,
				      struct gnn_error *err)
{
	const struct array_key *found = find_key(npz, key);

	if (found)
		return gnn_source_open_member(npz->source, found->member, err);
	gnn_error_set(err, "%s: has no member '%s'; it has %s", gnn_npz_name(npz), key,
		      npz->listing);
	return NULL;
}

bool gnn_npz_is_pickled(const struct gnn_npz *npz, const char *key)
{
	struct gnn_error ignored;
	struct gnn_source *source = open_member(npz, key, &ignored);
	struct gnn_npy_header header;
	const unsigned char *head;
	size_t bytes;
	bool pickled;

	if (!source)
		return false;
	head = gnn_source_peek(source, &bytes);
	pickled = gnn_npy_parse_header(&header, head, bytes, &ignored) == 0 &&
		  header.kind == GNN_NPY_PICKLE;
	gnn_source_close(source);
	return pickled;
}

struct gnn_npy *gnn_npz_open_array(const struct gnn_npz *npz, const char *key,
				   struct gnn_error *err)
{
	struct gnn_source *source = open_member(npz, key, err);
	struct gnn_npy *array = source ? gnn_npy_open(source, err) : NULL;

	if (array)
		array->owns_source = true;
	else
		gnn_source_close(source);
	return array;
}

static int read_sizes(struct gnn_npy *array, uint64_t *sizes, size_t count, struct gnn_error *err)
{
	if (array->header.count != count)
		return gnn_fail(err, "%s: expected %zu number%s, found an array of shape %s",
				gnn_npy_name(array), count, gnn_plural(count),
				gnn_npy_shape_text(array).text);
	if (gnn_npy_read_integers(array, (int64_t *)sizes, count, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (sizes[i] > INT64_MAX)
			return gnn_fail(err, "%s: a size cannot be negative", gnn_npy_name(array));
	return 0;
}

int gnn_npz_read_sizes(const struct gnn_npz *npz, const char *key, uint64_t *sizes, size_t count,
		       struct gnn_error *err)
{
	struct gnn_npy *array = gnn_npz_open_array(npz, key, err);
	int status = array ? read_sizes(array, sizes, count, err) : -1;

	gnn_npy_close(array);
	return status;
}
