/* gnn-flawed FLAW copies `input` to `output`, with a flaw that a sweep must find. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/memory.h"

#define TEXT "whole\n"

static const char *flaw;

static bool has(const char *name)
{
	return strcmp(flaw, name) == 0;
}

static int load(char *text, struct gnn_error *err)
{
	int fd = open(has("lost-update") ? "output" : "input", O_RDONLY);
	int64_t bytes = gnn_read(fd, text, strlen(TEXT), "input", err);

	if (bytes >= 0 || !has("descriptor"))
		close(fd);
	if (bytes < 0 && !has("vague"))
		return -1;
	if (has("lost-update"))
		return ++text[0] ? 0 : -1;
	return has("trusting") || strcmp(text, TEXT) == 0 ? 0 : gnn_fail(err, "input is damaged");
}

static int save_in_place(const char *text, struct gnn_error *err)
{
	int fd = open("output", O_WRONLY | O_TRUNC);
	int status = gnn_write(fd, text, strlen(text), "output", err);

	close(fd);
	return status;
}

static int save(const char *text, struct gnn_error *err)
{
	struct gnn_output *output = gnn_output_open("output", err);
	int status = output ? gnn_output_append(output, text, strlen(text), err) : -1;

	if (output && has("careless"))
		status = 0;
	if (output && has("unsynced"))
		fsync(output->fd);
	if (status == 0)
		status = gnn_output_commit(output, err);
	gnn_output_close(output);
	return status;
}

static int copy(struct gnn_error *err)
{
	char *text = gnn_alloc(has("mapping") ? GNN_MIB : sizeof(TEXT), 1, err);
	int status = text ? load(text, err) : -1;

	if (status == 0)
		status = has("in-place") ? save_in_place(text, err) : save(text, err);
	if (status == 0 && has("late"))
		status = load(text, err);
	if (status == 0 || !(has("leak") || has("mapping")))
		gnn_free(text);
	return status;
}

static void *count(void *total)
{
	++*(volatile int *)total;
	return NULL;
}

static int race(void)
{
	pthread_t thread;
	int total = 0;

	if (pthread_create(&thread, NULL, count, &total) != 0)
		return 1;
	count(&total);
	return pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	struct gnn_error err;

	flaw = argv[argc - 1];
	if (has("race"))
		return race();
	if (copy(&err) == 0) {
		puts("done");
		if (fflush(stdout) == 0 || has("unflushed"))
			return 0;
		gnn_error_set_errno(&err, "cannot print");
	}
	if (has("crash"))
		abort();
	if (has("litter"))
		close(creat("litter", 0666));
	for (int i = 0; i <= has("twice"); i++)
		fprintf(stderr, "gnn-flawed: %s\n", err.message);
	return 1;
}
