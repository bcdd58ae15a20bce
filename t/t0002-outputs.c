/* Outputs are whole or absent, and scratch files keep to their limit and leave nothing. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "t/store/fixture.h"
#include "t/tap.h"
#include "t/units/check.h"

static int file_count(void)
{
	DIR *directory = opendir(".");
	int count = -2;

	if (!directory)
		return -1;
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static bool holds(const char *path, const char *text)
{
	char found[32] = "";
	FILE *file = fopen(path, "r");
	bool same = file && fgets(found, sizeof(found), file) && strcmp(found, text) == 0;

	if (file)
		fclose(file);
	return same;
}

static struct gnn_output *start(const char *path, const char *text)
{
	struct gnn_error err;
	struct gnn_output *output = gnn_output_open(path, &err);

	require(output && gnn_output_append(output, text, strlen(text), &err) == 0, &err);
	return output;
}

static bool commit(struct gnn_output *output, struct gnn_error *err)
{
	int status = gnn_output_commit(output, err);

	gnn_output_close(output);
	return status == 0;
}

static void check_outputs(void)
{
	struct gnn_output *output = start("out", "first");
	struct gnn_error err;
	struct stat link;

	tap_check(access("out", F_OK) < 0 && commit(output, &err) && holds("out", "first") &&
			  file_count() == 1,
		  "an output takes its name on commit, and no sooner");
	gnn_output_close(start("out", "second"));
	gnn_output_close(start("other", "second"));
	tap_check(holds("out", "first") && file_count() == 1,
		  "one that is dropped changes nothing");
	tap_check(symlink("out", "link") == 0 && commit(start("link", "third"), &err) &&
			  holds("out", "third") && lstat("link", &link) == 0 &&
			  S_ISLNK(link.st_mode),
		  "a link is followed, and kept");
	output = start("taken", "fourth");
	tap_check(mkdir("taken", 0700) == 0 && !commit(output, &err) && says(&err, "taken") &&
			  file_count() == 3,
		  "a commit that fails leaves no temporary");
	tap_check(!gnn_output_open("absent/out", &err) && err.code == ENOENT &&
			  says(&err, "absent/out") && !gnn_output_open("taken", &err),
		  "a path that cannot be written is refused at once");
}

static void check_scratch(void)
{
	struct gnn_env env = { .scratch_dir = "." };
	int files = file_count();
	struct gnn_error err;
	struct gnn_scratch *scratch = gnn_scratch_open(&env, &err);
	char text[4] = "";

	require(scratch, &err);
	gnn_scratch_set_limit(100);
	tap_check(gnn_scratch_write(scratch, "abc", 4, 96, &err) == 0 &&
			  gnn_scratch_read(scratch, text, 4, 96, &err) == 0 &&
			  strcmp(text, "abc") == 0 && file_count() == files,
		  "a scratch file holds data and has no name");
	tap_check(gnn_scratch_write(scratch, "abc", 4, 97, &err) < 0 && err.code == ENOSPC &&
			  says(&err, "--scratch-limit"),
		  "it cannot pass the limit");
	gnn_scratch_close(scratch);
	tap_check(gnn_scratch_available(&env) == 100, "closing it returns its space");
}

/* This comes last, as no output can be opened or closed after it. */
static void check_signal(void)
{
	static struct gnn_output *volatile unfinished;
	int files = file_count();
	bool present;

	unfinished = start("interrupted", "fifth");
	present = access(unfinished->temporary, F_OK) == 0;
	gnn_temporary_remove_all();
	tap_check(present && file_count() == files, "what a signal calls removes the temporary");
}

int main(void)
{
	enter_temporary_directory();
	check_outputs();
	check_scratch();
	check_signal();
	return tap_done();
}
