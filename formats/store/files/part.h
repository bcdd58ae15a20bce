/*
 * A part is one immutable HDF5 file of named, typed arrays: a shard, a split. It ends in an index
 * of its own chunks, so readers use pread from any thread and never load the HDF5 library, which
 * admits one thread at a time. The index holds a hash of every other byte of the file, so the
 * index's own hash, the part's digest, stands for them all.
 */
#ifndef GNN_FORMATS_STORE_FILES_PART_H
#define GNN_FORMATS_STORE_FILES_PART_H

#include "formats/store/dataset.h"
#include "lib/memory.h"

#define GNN_STORE_VERSION 1
#define GNN_PART_MAGIC "gnnmill\n"
#define GNN_CHUNK_BYTES GNN_MIB
#define GNN_MAX_ROW_BYTES GNN_GIB

/* The index is a header, the arrays, each array's chunks in turn, and a footer. */
struct gnn_part_header {
	char kind[16];
	uint64_t parent;        /* a derived part's dataset, else 0 */
	uint64_t metadata_hash; /* of all that is neither chunk nor index */
	uint32_t first_node;
	uint32_t node_count;
	uint64_t array_count;
};

struct gnn_part_array {
	char name[32];
	uint32_t type;
	uint32_t width;
	uint64_t rows;
	uint64_t chunk_rows; /* the last chunk is padded to this too */
};

struct gnn_part_chunk {
	uint64_t offset;
	uint64_t bytes;
	uint64_t hash;
};

struct gnn_part_footer {
	uint64_t index_bytes; /* without the footer */
	uint64_t digest;
	uint64_t version;
	char magic[8];
};

struct gnn_part {
	char *path;
	int fd; /* -1 while parked */
	uint64_t bytes;
	uint64_t digest;
	uint64_t index_offset;
	struct gnn_part_header *header;
	const struct gnn_part_array *arrays;
	const struct gnn_part_chunk *chunks;
	uint64_t chunk_count;
};

struct gnn_part *gnn_part_open(const char *path, struct gnn_error *err);
void gnn_part_close(struct gnn_part *part);

/* Gives up the descriptor: each later read opens the file anew. */
void gnn_part_park(struct gnn_part *part);

const struct gnn_part_array *gnn_part_find(const struct gnn_part *part, const char *name);
const struct gnn_part_chunk *gnn_part_first_chunk(const struct gnn_part *part,
						  const struct gnn_part_array *array);

/* Reads a chunk as it is stored, and checks its hash. */
int gnn_part_read_chunk(const struct gnn_part *part, const struct gnn_part_chunk *chunk, void *out,
			struct gnn_error *err);

/* Hashes the bytes before `end` that lie outside the chunks. */
int gnn_part_hash_metadata(int fd, const char *name, const struct gnn_part_chunk *chunks,
			   uint64_t chunk_count, uint64_t end, uint64_t *hash,
			   struct gnn_error *err);

/* Checks the bytes that no read of an array would. */
int gnn_part_check_rest(const struct gnn_part *part, struct gnn_error *err);

/* For `return gnn_part_damaged(...)`: names the file, the fault and the remedy. */
void gnn_part_set_damaged(const struct gnn_part *part, struct gnn_error *err, const char *format,
			  ...) GNN_PRINTF(3);
#define gnn_part_damaged(...) (gnn_part_set_damaged(__VA_ARGS__), -1)

static inline uint64_t gnn_row_bytes(const struct gnn_shape *shape)
{
	return (uint64_t)shape->width * gnn_type_size(shape->type);
}

static inline uint64_t gnn_part_chunk_count(const struct gnn_part_array *array)
{
	return gnn_divide_up(array->rows, array->chunk_rows);
}

static inline uint64_t gnn_part_chunk_bytes(const struct gnn_part_array *array)
{
	return array->chunk_rows * array->width * gnn_type_size(array->type);
}

#endif
