/*
 * A row for each node: the features, or a layer's output in inference. The rows are on the
 * device, in memory or on disk; a GPU may also hold just the most used ones.
 */
#ifndef GNN_TRAINER_DATA_TABLE_H
#define GNN_TRAINER_DATA_TABLE_H

#include "kernels/backend.h"
#include "lib/ahead/rows.h"
#include "lib/csr.h"

/* A sparse row, padded to the size of the longest: its columns and then its values. */
struct gnn_record {
	uint32_t count;
	uint32_t columns[];
};

static inline size_t gnn_record_bytes(uint32_t count)
{
	return sizeof(struct gnn_record) + count * (sizeof(uint32_t) + sizeof(float));
}

static inline float *gnn_record_values(const struct gnn_record *record)
{
	return (float *)(record->columns + record->count);
}

struct gnn_table {
	uint32_t width;
	bool sparse;
	uint32_t mean_entries; /* of a sparse row */
	struct gnn_row_source source;
	const uint32_t *row_of; /* by node; NULL if that is the node itself */

	float *dense; /* in memory */
	struct gnn_csr csr;
	struct gnn_scratch *scratch;
	bool supposed_loaded; /* while finding out what would fit */

	struct gnn_backend *gpu;
	float *device;
	uint32_t *hot_of; /* if only some are there: by row, its place, or 0 for a row of zeros */
};

void gnn_table_close(struct gnn_table *table);

static inline uint64_t gnn_table_dense_bytes(const struct gnn_table *table)
{
	return (uint64_t)table->source.row_count * table->width * sizeof(float);
}

static inline bool gnn_table_is_on_gpu(const struct gnn_table *table)
{
	return table->device && !table->hot_of;
}

static inline bool gnn_table_is_on_disk(const struct gnn_table *table)
{
	return !table->supposed_loaded && !table->dense && !table->csr.offsets &&
	       !gnn_table_is_on_gpu(table);
}

/* Fills table->dense from the source. */
int gnn_table_expand(struct gnn_table *table, struct gnn_pool *pool, struct gnn_error *err);

/* Copies the source to a GPU: all of it, or with `heat`, the `count` rows that have most. */
int gnn_table_upload(struct gnn_table *table, struct gnn_backend *gpu, const uint16_t *heat,
		     uint32_t count, struct gnn_error *err);

/* Gives a table the shape of one on disk, and no storage. */
void gnn_table_describe(struct gnn_table *table, uint32_t rows, uint32_t width);

/* Where a new table may go. */
struct gnn_room {
	struct gnn_backend *backend;
	const struct gnn_env *env;
	uint64_t device_bytes;
	uint64_t memory_bytes;
};

/* Makes a table to be written, in the fastest place that has room, and takes that room. */
int gnn_table_create(struct gnn_table *table, uint32_t rows, uint32_t width, struct gnn_room *room,
		     struct gnn_error *err);

/* These rows, if the back end can write them where they are; else an absent matrix. */
struct gnn_matrix gnn_table_rows(const struct gnn_table *table, const struct gnn_backend *backend,
				 uint32_t first, uint32_t count);

/* Otherwise they are written from host memory. */
int gnn_table_write(struct gnn_table *table, uint32_t first, uint32_t count, const float *rows,
		    struct gnn_error *err);

#endif
