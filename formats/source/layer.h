/*
 * A source is a stack of layers, each a source itself: a file, then perhaps a decoder or a member
 * of an archive. A layer supplies bytes; source.c adds the peeking and keeps the position.
 */
#ifndef GNN_FORMATS_SOURCE_LAYER_H
#define GNN_FORMATS_SOURCE_LAYER_H

#include "formats/source/source.h"

/* A seekable layer needs only read_at. Any other needs read, and restart unless it is a pipe. */
struct gnn_layer {
	int64_t (*read)(struct gnn_source *source, void *data, size_t bytes, struct gnn_error *err);
	int (*read_at)(const struct gnn_source *source, void *data, size_t bytes, uint64_t offset,
		       struct gnn_error *err);
	int (*restart)(struct gnn_source *source, struct gnn_error *err);

	/* Becomes seekable if that needs no copy. */
	int (*settle)(struct gnn_source *source, struct gnn_error *err);
	void (*close)(void *state);
};

struct gnn_member {
	char *path;
	size_t ordinal; /* among the entries of an archive */
};

struct gnn_source {
	const struct gnn_layer *layer;
	void *state;
	struct gnn_source *inner; /* the layer below, where this one owns it */
	const struct gnn_env *env;
	char *name;
	unsigned depth;
	bool seekable;
	bool rewindable;
	uint64_t size;
	uint64_t position;
	unsigned char *head;
	size_t head_bytes;

	/* Containers only. An archive's bytes are in `inner`. */
	struct gnn_source *(*open_member)(const struct gnn_source *container,
					  const struct gnn_member *member, struct gnn_error *err);
	struct gnn_member *members;
	size_t member_count;
};

/* A layer with a zeroed state. Its maker fills it in, and then gnn_layer_start reads the head. */
struct gnn_source *gnn_layer_new(const struct gnn_layer *layer, size_t state_bytes,
				 const char *name, const struct gnn_env *env,
				 struct gnn_error *err);

/* These take over the source that they are given, and close it on failure. */
struct gnn_source *gnn_layer_start(struct gnn_source *source, struct gnn_error *err);
struct gnn_source *gnn_layer_decode(struct gnn_source *compressed, struct gnn_error *err);
struct gnn_source *gnn_layer_list_archive(struct gnn_source *archive, struct gnn_error *err);

bool gnn_layer_is_compressed(const struct gnn_source *source);
bool gnn_layer_is_archive(const struct gnn_source *source);

struct gnn_source *gnn_layer_open_path(const char *path, const struct gnn_env *env,
				       struct gnn_error *err);
struct gnn_source *gnn_layer_open_memory(const char *name, const void *data, size_t bytes,
					 const struct gnn_env *env, struct gnn_error *err);
struct gnn_source *gnn_layer_list_directory(const char *path, const struct gnn_env *env,
					    struct gnn_error *err);

/* The layer's read_at, on all threads. It brings a CRC-32 up to date, unless `crc` is NULL. */
int gnn_layer_read_spread(const struct gnn_source *source, void *data, size_t bytes,
			  uint64_t offset, uint32_t *crc, struct gnn_error *err);

/* For the member whose bytes lie at `start`. Returns 1, or 0 if it cannot tell, or -1. */
int gnn_layer_find_zip_crc(const struct gnn_source *zip, uint64_t start, uint64_t bytes,
			   uint32_t *crc, struct gnn_error *err);

/* Replaces the layer by a scratch file that holds all its bytes. */
int gnn_layer_spool(struct gnn_source *source, struct gnn_error *err);

/* Passes over hidden files. */
int gnn_layer_add_member(struct gnn_source *container, const char *path, size_t ordinal,
			 struct gnn_error *err);
void gnn_layer_sort_members(struct gnn_source *container);

#endif
