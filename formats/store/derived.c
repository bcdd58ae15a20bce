#include "formats/store/derived.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/store/opened.h"

static struct gnn_part *open_by_name(const struct gnn_dataset *dataset, const char *kind,
				     const char *name, struct gnn_error *err)
{
	const struct gnn_manifest *manifest = &dataset->manifest;
	const struct gnn_manifest_part *use = gnn_manifest_find(&manifest->uses, kind, name);
	const struct gnn_manifest_part *file = gnn_manifest_find(&manifest->files, kind, name);
	struct gnn_part *part;
	char *path;

	if (use && use->path)
		return gnn_part_open(use->path, err);
	if (file)
		return gnn_dataset_open_file(dataset, file, err);
	path = gnn_format(err, "%s/%s-%s.h5", manifest->path, kind, name);
	part = path ? gnn_part_open(path, err) : NULL;
	gnn_free(path);
	return part;
}

static int check_part(const struct gnn_dataset *dataset, const struct gnn_part *part,
		      const char *kind, const char *name, struct gnn_error *err)
{
	const struct gnn_manifest_part *use =
		gnn_manifest_find(&dataset->manifest.uses, kind, name);

	if (strcmp(part->header->kind, kind) != 0)
		return gnn_part_damaged(part, err, "it holds no %s", kind);
	if (part->header->parent != dataset->manifest.digest)
		return gnn_fail(err, "%s is stale: it was made for another graph; run gnn-%s again",
				part->path, kind);
	if (use && use->digest != part->digest)
		return gnn_fail(err, "%s has changed since the manifest was made; run gnn-%s again",
				part->path, kind);
	return 0;
}

struct gnn_part *gnn_derived_open(const struct gnn_dataset *dataset, const char *kind,
				  const char *name, struct gnn_error *err)
{
	struct gnn_part *part = open_by_name(dataset, kind, name, err);

	if (part && check_part(dataset, part, kind, name, err) < 0) {
		gnn_part_close(part);
		return NULL;
	}
	return part;
}

static int list_if_fresh(const struct gnn_dataset *dataset, const char *kind, const char *name,
			 struct gnn_manifest_parts *list, struct gnn_error *err)
{
	struct gnn_part *part;
	bool fresh;

	if (gnn_manifest_find(list, kind, name))
		return 0;
	part = open_by_name(dataset, kind, name, err);
	if (!part)
		return -1;
	fresh = part->header->parent == dataset->manifest.digest;
	gnn_part_close(part);
	return !fresh || gnn_manifest_add(list, kind, name, err) ? 0 : -1;
}

static int list_named(const struct gnn_dataset *dataset, const struct gnn_manifest_parts *parts,
		      const char *kind, struct gnn_manifest_parts *list, struct gnn_error *err)
{
	for (size_t i = 0; i < parts->count; i++)
		if (strcmp(parts->all[i].kind, kind) == 0 &&
		    list_if_fresh(dataset, kind, parts->all[i].name, list, err) < 0)
			return -1;
	return 0;
}

/* Cuts KIND-NAME.h5 down to NAME; NULL for any other file. */
static const char *name_in(char *file, const char *kind)
{
	size_t kind_bytes = strlen(kind);
	char *extension = strrchr(file, '.');

	if (strncmp(file, kind, kind_bytes) != 0 || file[kind_bytes] != '-' || !extension ||
	    strcmp(extension, ".h5") != 0)
		return NULL;
	*extension = '\0';
	return gnn_part_name_is_valid(file + kind_bytes + 1) ? file + kind_bytes + 1 : NULL;
}

static int list_directory(const struct gnn_dataset *dataset, const char *kind,
			  struct gnn_manifest_parts *list, struct gnn_error *err)
{
	DIR *directory = opendir(dataset->manifest.path);
	const struct dirent *entry;
	int status = 0;

	if (!directory)
		return gnn_fail_errno(err, "cannot list %s", dataset->manifest.path);
	while (status == 0 && (entry = readdir(directory))) {
		char file[sizeof(entry->d_name)];
		const char *name;

		snprintf(file, sizeof(file), "%s", entry->d_name);
		name = name_in(file, kind);
		if (name)
			status = list_if_fresh(dataset, kind, name, list, err);
	}
	closedir(directory);
	return status;
}

static int by_name(const void *a, const void *b)
{
	const struct gnn_manifest_part *first = a;
	const struct gnn_manifest_part *second = b;

	return strverscmp(first->name, second->name);
}

int gnn_derived_list(const struct gnn_dataset *dataset, const char *kind,
		     struct gnn_manifest_parts *list, struct gnn_error *err)
{
	*list = (struct gnn_manifest_parts){ 0 };
	if (list_named(dataset, &dataset->manifest.files, kind, list, err) < 0 ||
	    list_named(dataset, &dataset->manifest.uses, kind, list, err) < 0 ||
	    list_directory(dataset, kind, list, err) < 0) {
		gnn_free(list->all);
		*list = (struct gnn_manifest_parts){ 0 };
		return -1;
	}
	if (list->count > 1)
		qsort(list->all, list->count, sizeof(*list->all), by_name);
	return 0;
}

bool gnn_derived_is_imported(const struct gnn_dataset *dataset, const char *kind, const char *name)
{
	return gnn_manifest_find(&dataset->manifest.files, kind, name) != NULL;
}

const char *gnn_derived_selected(const struct gnn_dataset *dataset, const char *kind)
{
	const struct gnn_manifest_part *use =
		gnn_manifest_find(&dataset->manifest.uses, kind, NULL);

	return use ? use->name : NULL;
}

int gnn_derived_record(struct gnn_dataset *dataset, const char *kind, const char *name,
		       uint64_t digest, const char *path, struct gnn_error *err)
{
	struct gnn_manifest_parts *uses = &dataset->manifest.uses;
	struct gnn_manifest_part *use = gnn_manifest_find(uses, kind, NULL);

	if (!use)
		use = gnn_manifest_add(uses, kind, name, err);
	if (!use)
		return -1;
	snprintf(use->name, sizeof(use->name), "%s", name);
	use->digest = digest;
	gnn_free(use->path);
	use->path = path ? gnn_strdup(path, err) : NULL;
	return path && !use->path ? -1 : 0;
}

static int select_named(struct gnn_dataset *dataset, const char *kind, const char *name,
			struct gnn_error *err)
{
	struct gnn_part *part = gnn_derived_open(dataset, kind, name, err);
	int status = 0;

	if (!part)
		return -1;
	if (!gnn_manifest_find(&dataset->manifest.uses, kind, name))
		status = gnn_derived_record(dataset, kind, name, part->digest, NULL, err);
	gnn_part_close(part);
	return status;
}

static int fail_with_choices(const struct gnn_dataset *dataset, const char *kind, const char *name,
			     const struct gnn_manifest_parts *list, struct gnn_error *err)
{
	const char *path = dataset->manifest.path;

	if (name)
		gnn_error_set(err, "%s has no %s named '%s'", path, kind, name);
	else if (list->count == 0)
		gnn_error_set(err, "%s has no %s", path, kind);
	else
		gnn_error_set(err, "%s has more than one %s", path, kind);
	if (list->count == 0)
		return gnn_fail_adding(err, "; run gnn-%s first", kind);
	gnn_error_append(err, "; choose with --%s", kind);
	for (size_t i = 0; i < list->count; i++)
		gnn_error_append(err, "%s %s", i ? "," : ":", list->all[i].name);
	return -1;
}

int gnn_derived_select(struct gnn_dataset *dataset, const char *kind, const char *name,
		       struct gnn_error *err)
{
	struct gnn_manifest_parts list;
	int status;

	if (!name && gnn_derived_selected(dataset, kind))
		return select_named(dataset, kind, gnn_derived_selected(dataset, kind), err);
	if (name && gnn_part_name_is_valid(name)) {
		status = select_named(dataset, kind, name, err);
		if (status == 0 || err->code != ENOENT)
			return status;
	}
	if (gnn_derived_list(dataset, kind, &list, err) < 0)
		return -1;
	if (!name && list.count == 1)
		status = select_named(dataset, kind, list.all[0].name, err);
	else
		status = fail_with_choices(dataset, kind, name, &list, err);
	gnn_free(list.all);
	return status;
}

int gnn_derived_array(const struct gnn_part *part, const char *name, enum gnn_type type,
		      struct gnn_chunked *array, struct gnn_error *err)
{
	const struct gnn_part_array *piece = gnn_part_find(part, name);

	if (!piece || piece->type != type)
		return gnn_part_damaged(part, err, "it lacks %s", name);
	return gnn_chunked_append(array, part, piece, piece->rows, 0, err);
}

int gnn_derived_read(struct gnn_dataset *dataset, struct gnn_chunked *array, uint64_t first,
		     uint64_t count, void *out, struct gnn_error *err)
{
	return gnn_chunked_read(array, dataset->decoders, first, count, out, err);
}
