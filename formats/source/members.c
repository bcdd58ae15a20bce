/* The list of a container's members, and directories as containers. */
#include "formats/source/layer.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/memory.h"

#define MAX_MEMBERS 100000
#define MAX_DIRECTORY_DEPTH 4

bool gnn_source_is_container(const struct gnn_source *source)
{
	return source->open_member != NULL;
}

size_t gnn_source_member_count(const struct gnn_source *source)
{
	return source->member_count;
}

const char *gnn_source_member_path(const struct gnn_source *source, size_t index)
{
	return source->members[index].path;
}

int gnn_layer_add_member(struct gnn_source *container, const char *path, size_t ordinal,
			 struct gnn_error *err)
{
	struct gnn_member member = { .ordinal = ordinal };

	while (strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
		path = strchr(path, '/') + 1;
	if (path[0] == '.' || strstr(path, "/.") || strncmp(path, "__MACOSX/", 9) == 0)
		return 0;
	if (container->member_count == MAX_MEMBERS)
		return gnn_fail(err, "%s: holds more than %d files", container->name, MAX_MEMBERS);
	if (GNN_GROW(container->members, container->member_count + 1, err) < 0)
		return -1;
	member.path = gnn_strdup(path, err);
	if (!member.path)
		return -1;
	container->members[container->member_count++] = member;
	return 0;
}

static int compare_members(const void *left, const void *right)
{
	const struct gnn_member *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

/* Of two entries with one path the later stands, as when an archive is unpacked. */
void gnn_layer_sort_members(struct gnn_source *container)
{
	struct gnn_member *members = container->members;
	size_t count = container->member_count;

	if (count == 0)
		return;
	qsort(members, count, sizeof(*members), compare_members);
	container->member_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && strcmp(members[i].path, members[i + 1].path) == 0)
			gnn_free(members[i].path);
		else
			members[container->member_count++] = members[i];
	}
}

static struct gnn_source *open_file(const struct gnn_source *directory,
				    const struct gnn_member *member, struct gnn_error *err)
{
	char *path = gnn_format(err, "%s/%s", directory->name, member->path);
	struct gnn_source *source = path ? gnn_layer_open_path(path, directory->env, err) : NULL;

	gnn_free(path);
	return source;
}

static int walk(struct gnn_source *root, const char *path, unsigned depth, struct gnn_error *err);

/* A broken link is listed, so that it is an error to the reader that needs it. */
static int visit(struct gnn_source *root, const char *parent, const char *name, unsigned depth,
		 struct gnn_error *err)
{
	char *path = gnn_format(err, "%s/%s", parent, name);
	struct stat status;
	int result = 0;

	if (!path)
		return -1;
	if (stat(path, &status) < 0 || S_ISREG(status.st_mode))
		result = gnn_layer_add_member(root, path + strlen(root->name) + 1, 0, err);
	else if (S_ISDIR(status.st_mode) && depth < MAX_DIRECTORY_DEPTH)
		result = walk(root, path, depth + 1, err);
	gnn_free(path);
	return result;
}

static int walk(struct gnn_source *root, const char *path, unsigned depth, struct gnn_error *err)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;
	int status = 0;

	if (!directory)
		return gnn_fail_errno(err, "cannot list %s", path);
	while (status == 0 && (errno = 0, entry = readdir(directory)))
		if (entry->d_name[0] != '.')
			status = visit(root, path, entry->d_name, depth, err);
	if (status == 0 && errno != 0)
		status = gnn_fail_errno(err, "cannot list %s", path);
	closedir(directory);
	return status;
}

struct gnn_source *gnn_layer_list_directory(const char *path, const struct gnn_env *env,
					    struct gnn_error *err)
{
	struct gnn_source *directory = gnn_layer_new(NULL, 0, path, env, err);

	if (!directory)
		return NULL;
	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
		directory->name[end - 1] = '\0';
	directory->open_member = open_file;
	if (walk(directory, directory->name, 0, err) < 0) {
		gnn_source_close(directory);
		return NULL;
	}
	gnn_layer_sort_members(directory);
	return directory;
}
