/* An array as a list of compressed chunks, in one part or many, and the decoders that read it. */
#ifndef GNN_FORMATS_STORE_FILES_CHUNKS_H
#define GNN_FORMATS_STORE_FILES_CHUNKS_H

#include <stdatomic.h>

#include "formats/store/files/part.h"

/* The rows of an array that one chunk holds. */
struct gnn_extent {
	const struct gnn_part *part;
	const struct gnn_part_chunk *chunk;
	uint64_t decoded_bytes;
	uint64_t first_row;
	uint64_t end_row;
	uint64_t base; /* added to each value, a u64, since each shard's offsets start from 0 */
};

/* A zeroed one is empty. */
struct gnn_chunked {
	struct gnn_shape shape;
	struct gnn_extent *extents;
	size_t extent_count;
	uint64_t stored_bytes;
	_Atomic uint64_t last_end; /* of the latest read, to recognise a scan */

	/* May be NULL. Says what is wrong with the rows, if anything is. */
	int (*check)(const struct gnn_chunked *array, const void *rows, uint64_t count,
		     struct gnn_error *err);
	const void *context;
};

/* Appends the first `rows` rows of a part's array. The part must outlive `array`. */
int gnn_chunked_append(struct gnn_chunked *array, const struct gnn_part *part,
		       const struct gnn_part_array *piece, uint64_t rows, uint64_t base,
		       struct gnn_error *err);
void gnn_chunked_clear(struct gnn_chunked *array);
const struct gnn_extent *gnn_chunked_find(const struct gnn_chunked *array, uint64_t row);

/* Buffers that all threads share. Each keeps its last chunk, so small reads in order are cheap. */
struct gnn_decoders;

struct gnn_decoders *gnn_decoders_new(struct gnn_pool *pool, uint64_t chunk_bytes,
				      struct gnn_error *err);
void gnn_decoders_free(struct gnn_decoders *decoders);

int gnn_chunked_read(struct gnn_chunked *array, struct gnn_decoders *decoders, uint64_t first,
		     uint64_t count, void *out, struct gnn_error *err);

#endif
