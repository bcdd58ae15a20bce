#include "formats/store/dataset.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/store/opened.h"
#include "lib/file.h"

static bool is_directory(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

static int read_stored(struct gnn_manifest *manifest, const char *directory, struct gnn_error *err)
{
	char absolute[PATH_MAX];
	char *path;
	int status;

	if (!realpath(directory, absolute))
		return gnn_fail_errno(err, "cannot open %s", directory);
	path = gnn_format(err, "%s/" GNN_MANIFEST_FILE, absolute);
	if (!path)
		return -1;
	status = gnn_manifest_read(manifest, path, err);
	gnn_free(path);
	if (status < 0 && err->code == ENOENT)
		return gnn_fail(err,
				"%s is not a dataset: it has no manifest; gnn-import makes one",
				directory);
	if (status < 0)
		return -1;
	if (manifest->path)
		return gnn_fail(err,
				"%s/" GNN_MANIFEST_FILE " was overwritten by a printed manifest; "
				"import it again, and save manifests elsewhere",
				directory);
	manifest->path = gnn_strdup(absolute, err);
	return manifest->path ? 0 : -1;
}

static struct gnn_dataset *open_once(const char *directory, const struct gnn_env *env,
				     struct gnn_error *err)
{
	struct gnn_dataset *dataset = gnn_alloc(1, sizeof(*dataset), err);

	if (!dataset)
		return NULL;
	dataset->env = *env;
	if (read_stored(&dataset->manifest, directory, err) < 0 ||
	    gnn_dataset_open_shards(dataset, err) < 0) {
		gnn_dataset_close(dataset);
		return NULL;
	}
	return dataset;
}

/* A writer may replace the manifest, and remove its shards, just after it is read. */
static struct gnn_dataset *open_directory(const char *directory, const struct gnn_env *env,
					  struct gnn_error *err)
{
	struct gnn_dataset *dataset = open_once(directory, env, err);

	return dataset || err->code != ENOENT ? dataset : open_once(directory, env, err);
}

/* Takes the parts in use from `printed`. */
static struct gnn_dataset *open_printed(struct gnn_manifest *printed, const char *origin,
					const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_dataset *dataset;

	if (!printed->path) {
		gnn_error_set(err,
			      "%s is a dataset's own manifest, which has no path; "
			      "name the directory instead",
			      origin);
		return NULL;
	}
	dataset = open_directory(printed->path, env, err);
	if (!dataset)
		return NULL;
	if (dataset->manifest.digest != printed->digest) {
		gnn_error_set(err,
			      "%s is stale: %s has since been imported with other contents; "
			      "make the manifest again",
			      origin, printed->path);
		gnn_dataset_close(dataset);
		return NULL;
	}
	dataset->manifest.uses = printed->uses;
	printed->uses = (struct gnn_manifest_parts){ 0 };
	return dataset;
}

static struct gnn_dataset *open_parent(const char *path, const struct gnn_env *env,
				       struct gnn_error *err)
{
	char *directory = gnn_path_parent(path, err);
	struct gnn_dataset *dataset = directory ? open_directory(directory, env, err) : NULL;

	gnn_free(directory);
	return dataset;
}

struct gnn_dataset *gnn_dataset_open(const char *operand, const struct gnn_env *env,
				     struct gnn_error *err)
{
	const char *path = operand && strcmp(operand, "-") != 0 ? operand : NULL;
	struct gnn_manifest manifest = { 0 };
	struct gnn_dataset *dataset = NULL;

	if (path && is_directory(path))
		return open_directory(path, env, err);
	if (gnn_manifest_read(&manifest, path, err) == 0) {
		if (path && !manifest.path && strcmp(basename(path), GNN_MANIFEST_FILE) == 0)
			dataset = open_parent(path, env, err);
		else
			dataset = open_printed(&manifest, path ? path : "standard input", env, err);
	}
	gnn_manifest_clear(&manifest);
	return dataset;
}

struct gnn_dataset *gnn_dataset_open_text(const char *text, size_t bytes, const char *origin,
					  const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_manifest manifest = { 0 };
	struct gnn_dataset *dataset = NULL;

	if (gnn_manifest_parse(&manifest, text, bytes, origin, err) == 0)
		dataset = open_printed(&manifest, origin, env, err);
	gnn_manifest_clear(&manifest);
	return dataset;
}

void gnn_dataset_close(struct gnn_dataset *dataset)
{
	if (!dataset)
		return;
	gnn_decoders_free(dataset->decoders);
	for (enum gnn_array array = 0; array < GNN_ARRAY_COUNT; array++)
		gnn_chunked_clear(&dataset->arrays[array]);
	for (size_t i = 0; i < dataset->shard_count; i++)
		gnn_part_close(dataset->shards[i]);
	gnn_free(dataset->shards);
	gnn_schema_clear(&dataset->contents.schema);
	gnn_manifest_clear(&dataset->manifest);
	gnn_free(dataset);
}

const struct gnn_contents *gnn_dataset_contents(const struct gnn_dataset *dataset)
{
	return &dataset->contents;
}

const char *gnn_dataset_path(const struct gnn_dataset *dataset)
{
	return dataset->manifest.path;
}

const struct gnn_env *gnn_dataset_env(const struct gnn_dataset *dataset)
{
	return &dataset->env;
}

static bool has_stored_name(const struct dirent *entry)
{
	const char *extension = strrchr(entry->d_name, '.');

	return strcmp(entry->d_name, GNN_MANIFEST_FILE) == 0 ||
	       (extension && strcmp(extension, ".h5") == 0);
}

/* Files are compared and not names, since either side may be a symbolic link. */
static bool is_stored_in(const char *directory, const struct stat *file)
{
	DIR *listing = opendir(directory);
	const struct dirent *entry;
	struct stat stored;
	bool found = false;

	if (!listing)
		return false;
	while (!found && (entry = readdir(listing)))
		found = has_stored_name(entry) &&
			fstatat(dirfd(listing), entry->d_name, &stored, 0) == 0 &&
			stored.st_dev == file->st_dev && stored.st_ino == file->st_ino;
	closedir(listing);
	return found;
}

bool gnn_dataset_owns(const struct gnn_dataset *dataset, const char *path)
{
	const struct gnn_manifest_parts *uses = &dataset->manifest.uses;
	struct stat file;

	for (size_t i = 0; i < uses->count; i++)
		if (uses->all[i].path && gnn_path_same(path, uses->all[i].path))
			return true;
	return stat(path, &file) == 0 && is_stored_in(dataset->manifest.path, &file);
}

uint64_t gnn_dataset_digest(const struct gnn_dataset *dataset)
{
	return dataset->manifest.digest;
}

char *gnn_dataset_manifest(const struct gnn_dataset *dataset, struct gnn_error *err)
{
	return gnn_manifest_format(&dataset->manifest, err);
}

void gnn_dataset_print_manifest(const struct gnn_dataset *dataset, FILE *file)
{
	gnn_manifest_print(&dataset->manifest, file);
}

/* Each chunk was checked as it was read; this checks the seams between them, and the ends. */
static int check_offsets(const struct gnn_dataset *dataset, enum gnn_array array, uint64_t first,
			 uint64_t count, const uint64_t *offsets, struct gnn_error *err)
{
	const struct gnn_chunked *stored = &dataset->arrays[array];
	const struct gnn_extent *extent = gnn_chunked_find(stored, first);
	uint64_t total = dataset->contents.arrays[gnn_array_rules[array].partner].rows;
	bool valid = first > 0 || offsets[0] == 0;

	for (; valid && extent->end_row < first + count; extent++)
		valid = offsets[extent->end_row - first - 1] <= offsets[extent->end_row - first];
	if (valid && (first + count < stored->shape.rows || offsets[count - 1] == total))
		return 0;
	return gnn_part_damaged(extent->part, err, "%s holds a value out of range",
				gnn_array_rules[array].name);
}

int gnn_dataset_read(struct gnn_dataset *dataset, enum gnn_array array, uint64_t first,
		     uint64_t count, void *out, struct gnn_error *err)
{
	if (gnn_chunked_read(&dataset->arrays[array], dataset->decoders, first, count, out, err) <
	    0)
		return -1;
	if (count > 0 && gnn_array_rules[array].sharding == GNN_AS_OFFSETS)
		return check_offsets(dataset, array, first, count, out, err);
	return 0;
}

void *gnn_dataset_load(struct gnn_dataset *dataset, enum gnn_array array, struct gnn_error *err)
{
	const struct gnn_shape *shape = &dataset->contents.arrays[array];
	void *rows = gnn_alloc(shape->rows, gnn_row_bytes(shape), err);

	if (rows && gnn_dataset_read(dataset, array, 0, shape->rows, rows, err) < 0) {
		gnn_free(rows);
		return NULL;
	}
	return rows;
}

uint64_t gnn_dataset_chunk_end(const struct gnn_dataset *dataset, enum gnn_array array,
			       uint64_t row)
{
	const struct gnn_chunked *stored = &dataset->arrays[array];

	return row < stored->shape.rows ? gnn_chunked_find(stored, row)->end_row
					: stored->shape.rows;
}
