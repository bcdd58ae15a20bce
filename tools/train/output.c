#include "tools/train/output.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/memory.h"
#include "tools/cli.h"

static bool is_input(const char *path, const struct inputs *inputs)
{
	for (size_t i = 0; i < GNN_COUNT(inputs->paths); i++)
		if (inputs->paths[i] && gnn_path_same(path, inputs->paths[i]))
			return true;
	return inputs->dataset && gnn_dataset_owns(inputs->dataset, path);
}

int check_not_input(const char *path, const struct inputs *inputs, struct gnn_error *err)
{
	if (is_input(path, inputs))
		return gnn_fail(err, "%s is one of the inputs; write somewhere else", path);
	return 0;
}

static int check_directory(const char *path, struct gnn_error *err)
{
	char *directory = gnn_path_parent(path, err);
	int status = directory ? 0 : -1;

	if (directory && access(directory, W_OK | X_OK) < 0)
		status = gnn_fail_errno(err, "cannot write %s", path);
	gnn_free(directory);
	return status;
}

int check_output(const char *path, const struct inputs *inputs, struct gnn_error *err)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;

	if (cli_is_standard(path))
		return cli_check_binary_output(path, err);
	if (!*basename(path) || (exists && S_ISDIR(old.st_mode)))
		return gnn_fail(err, "%s is a directory; name a file", path);
	if (check_not_input(path, inputs, err) < 0)
		return -1;
	return exists && !S_ISREG(old.st_mode) ? 0 : check_directory(path, err);
}

int is_same_output(const char *path, const char *other, struct gnn_error *err)
{
	char *directory = gnn_path_parent(path, err);
	char *other_directory = directory ? gnn_path_parent(other, err) : NULL;
	int same = -1;

	if (other_directory)
		same = gnn_path_same(directory, other_directory) &&
		       strcmp(basename(path), basename(other)) == 0;
	gnn_free(directory);
	gnn_free(other_directory);
	return same;
}
