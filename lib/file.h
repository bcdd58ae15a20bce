/* Whole reads and writes, outputs that appear whole or not at all, and scratch files. */
#ifndef GNN_LIB_FILE_H
#define GNN_LIB_FILE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/env.h"

/* `name` is for messages. gnn_read returns the count read, short only at the end, or -1. */
int64_t gnn_read(int fd, void *data, size_t bytes, const char *name, struct gnn_error *err);
int gnn_write(int fd, const void *data, size_t bytes, const char *name, struct gnn_error *err);
int gnn_read_at(int fd, void *data, size_t bytes, uint64_t offset, const char *name,
		struct gnn_error *err);
int gnn_write_at(int fd, const void *data, size_t bytes, uint64_t offset, const char *name,
		 struct gnn_error *err);

/* Starts the disk on a file that has grown from `before` bytes, so that little is left for fsync.
 */
void gnn_write_back(int fd, uint64_t before, uint64_t after);

/* The directory that holds `path`; the caller frees it with gnn_free. */
char *gnn_path_parent(const char *path, struct gnn_error *err);
bool gnn_path_same(const char *a, const char *b);
int gnn_sync_directory(const char *path, struct gnn_error *err);

/*
 * A file that takes its name on commit, after an fsync; closing it sooner leaves nothing.
 * "-" is stdout, and a device or a pipe is written directly.
 */
struct gnn_output {
	int fd;
	char *path;
	char *temporary;
	char *directory; /* once it is synced */
	bool direct;
	uint64_t appended;
};

struct gnn_output *gnn_output_open(const char *path, struct gnn_error *err);
int gnn_output_append(struct gnn_output *output, const void *data, size_t bytes,
		      struct gnn_error *err);
int gnn_output_commit(struct gnn_output *output, struct gnn_error *err);
void gnn_output_close(struct gnn_output *output);

/* Ends the writing. Sync a second output before committing the first, so a full disk keeps both. */
int gnn_output_sync(struct gnn_output *output, struct gnn_error *err);

/*
 * Makes a hidden file (S_IFREG), or a directory for files (S_IFDIR), in `home`, and removes those
 * that killed processes left there. Keep the descriptor that it returns open while you need it.
 * Even after a failure, remove and free a *path that is not NULL. `name` is for messages.
 */
#define GNN_TEMPORARY_PREFIX ".gnnmill-staging-"
int gnn_temporary_create(const char *home, mode_t type, const char *name, char **path,
			 struct gnn_error *err);
void gnn_temporary_remove(const char *path);
void gnn_temporary_remove_all(void); /* for when a signal comes */

/* A nameless file under --scratch, gone after even kill -9. Its size counts to the limit. */
struct gnn_scratch;

void gnn_scratch_set_limit(uint64_t bytes);
uint64_t gnn_scratch_available(const struct gnn_env *env);
struct gnn_scratch *gnn_scratch_open(const struct gnn_env *env, struct gnn_error *err);
void gnn_scratch_close(struct gnn_scratch *scratch);

/*
 * Keeps the file out of the page cache, where the file system allows. Buffers, offsets and sizes
 * must then be multiples of GNN_DIRECT_BYTES.
 */
#define GNN_DIRECT_BYTES 4096
void gnn_scratch_bypass_cache(struct gnn_scratch *scratch);

/* Threads may read and write distinct ranges at once. */
int gnn_scratch_write(struct gnn_scratch *scratch, const void *data, size_t bytes, uint64_t offset,
		      struct gnn_error *err);
int gnn_scratch_read(struct gnn_scratch *scratch, void *data, size_t bytes, uint64_t offset,
		     struct gnn_error *err);

#endif
