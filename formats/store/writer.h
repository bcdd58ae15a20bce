/* Writes a dataset whole or not at all, pulling its arrays from the caller a range at a time. */
#ifndef GNN_FORMATS_STORE_WRITER_H
#define GNN_FORMATS_STORE_WRITER_H

#include "formats/store/dataset.h"

/* The role of a node that is in no part of a split; the others are enum gnn_role. */
#define GNN_NO_ROLE 0xff

/* The callbacks get any range, in any order, and from several threads at once. */
struct gnn_dataset_source {
	const struct gnn_contents *contents;
	void *context;
	int (*read)(void *context, enum gnn_array array, uint64_t first, uint64_t count, void *out,
		    struct gnn_error *err);
	unsigned split_count; /* the printed manifest selects the first */
	const char *const *split_names;
	int (*read_roles)(void *context, unsigned split, uint32_t first, uint32_t count,
			  uint8_t *roles, struct gnn_error *err);
};

struct gnn_writer_options {
	const char *directory;
	uint64_t shard_bytes; /* 0 for the default */
	bool force;
};

/* Fails if the directory may not be replaced: for asking before any work is done. */
int gnn_dataset_check_target(const struct gnn_writer_options *options, struct gnn_error *err);

/* The memory that gnn_dataset_write needs at least, at any size of dataset. */
uint64_t gnn_dataset_write_memory(const struct gnn_contents *contents);

/* Returns the new dataset, open. */
struct gnn_dataset *gnn_dataset_write(const struct gnn_dataset_source *source,
				      const struct gnn_writer_options *options,
				      const struct gnn_env *env, struct gnn_error *err);

#endif
