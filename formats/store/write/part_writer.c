/*
 * Each thread takes the next chunk, fills and compresses it, and waits for its turn to store it.
 * So the file's bytes depend neither on the number of threads nor on their timing.
 */
#include "formats/store/write/part_writer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#define ZSTD_STATIC_LINKING_ONLY /* for a parameter that zstd may refuse, at no harm */
#include <zstd.h>

#include "formats/store/files/shuffle.h"
#include "formats/store/write/hdf5_file.h"
#include "lib/file.h"

#define ZSTD_CONTEXT_BYTES (768 * GNN_KIB)
#define FLOAT_HASH_BITS 6
#define MATCHLESS_LEVEL (-1000)

struct writing {
	struct gnn_part_file *file;
	const struct gnn_part_source *source;
	struct gnn_hdf5 *hdf5;
	struct gnn_part_header *header; /* the whole index, with room for the footer */
	struct gnn_part_array *arrays;
	struct gnn_part_chunk *chunks;
	uint64_t chunk_count;
	uint64_t index_bytes;
	uint64_t largest_chunk;
	uint64_t written;

	_Atomic uint64_t next;
	pthread_mutex_t lock;
	pthread_cond_t turned;
	uint64_t turn;
	bool stopped;
	struct gnn_error *err; /* of the first chunk to fail */
};

/* One thread's buffers, and the chunk that they hold. */
struct lane {
	ZSTD_CCtx *zstd;
	uint8_t *rows;
	uint8_t *planes;
	uint8_t *stored;
	unsigned array;
	uint64_t first;
	uint64_t count;
};

static struct gnn_part_array index_entry(const struct gnn_planned_array *planned)
{
	const struct gnn_shape *shape = &planned->shape;
	uint64_t fitting = GNN_MIN(GNN_CHUNK_BYTES / gnn_row_bytes(shape), shape->rows);
	struct gnn_part_array entry = {
		.type = shape->type,
		.width = shape->width,
		.rows = shape->rows,
		.chunk_rows = GNN_MAX(fitting, 1),
	};

	snprintf(entry.name, sizeof(entry.name), "%s", planned->name);
	return entry;
}

static int plan_index(struct writing *writing, struct gnn_error *err)
{
	const struct gnn_part_source *source = writing->source;
	struct gnn_part_header *header;

	for (unsigned i = 0; i < source->array_count; i++) {
		struct gnn_part_array entry = index_entry(&source->arrays[i]);

		writing->chunk_count += gnn_part_chunk_count(&entry);
		writing->largest_chunk =
			GNN_MAX(writing->largest_chunk, gnn_part_chunk_bytes(&entry));
	}
	writing->index_bytes = sizeof(*header) + source->array_count * sizeof(*writing->arrays) +
			       writing->chunk_count * sizeof(*writing->chunks);
	header = gnn_alloc(writing->index_bytes + sizeof(struct gnn_part_footer), 1, err);
	if (!header)
		return -1;
	snprintf(header->kind, sizeof(header->kind), "%s", source->kind);
	header->parent = source->parent;
	header->first_node = source->first_node;
	header->node_count = source->node_count;
	header->array_count = source->array_count;
	writing->header = header;
	writing->arrays = (struct gnn_part_array *)(header + 1);
	writing->chunks = (struct gnn_part_chunk *)(writing->arrays + source->array_count);
	for (unsigned i = 0; i < source->array_count; i++)
		writing->arrays[i] = index_entry(&source->arrays[i]);
	return 0;
}

static uint64_t lane_bytes(uint64_t chunk_bytes)
{
	return 3 * ZSTD_compressBound(chunk_bytes) + ZSTD_CONTEXT_BYTES + 16 * GNN_KIB;
}

uint64_t gnn_part_write_memory(uint64_t chunk_bytes)
{
	return lane_bytes(chunk_bytes) + 256 * GNN_KIB;
}

/* Other readers need the frame's content size, which zstd records, and rely on its checksum. */
static int open_lane(struct lane *lane, uint64_t chunk_bytes, struct gnn_error *err)
{
	if (gnn_memory_charge(ZSTD_CONTEXT_BYTES, err) < 0)
		return -1;
	lane->zstd = ZSTD_createCCtx();
	if (!lane->zstd) {
		gnn_memory_refund(ZSTD_CONTEXT_BYTES);
		return gnn_fail(err, "the system refused memory; give a smaller --memory");
	}
	ZSTD_CCtx_setParameter(lane->zstd, ZSTD_c_checksumFlag, 1);
	if (GNN_GROW(lane->rows, chunk_bytes, err) < 0 ||
	    GNN_GROW(lane->planes, chunk_bytes, err) < 0)
		return -1;
	return GNN_GROW(lane->stored, ZSTD_compressBound(chunk_bytes), err);
}

static void close_lane(struct lane *lane)
{
	if (lane->zstd)
		gnn_memory_refund(ZSTD_CONTEXT_BYTES);
	ZSTD_freeCCtx(lane->zstd);
	gnn_free(lane->rows);
	gnn_free(lane->planes);
	gnn_free(lane->stored);
}

static void locate(const struct writing *writing, uint64_t chunk, struct lane *lane)
{
	const struct gnn_part_array *array = writing->arrays;

	for (; chunk >= gnn_part_chunk_count(array); array++)
		chunk -= gnn_part_chunk_count(array);
	lane->array = (unsigned)(array - writing->arrays);
	lane->first = chunk * array->chunk_rows;
	lane->count = GNN_MIN(array->rows - lane->first, array->chunk_rows);
}

/*
 * Most matches among floats are chance ones, which cost time and save nothing. A tiny table finds
 * only the runs, and halves the time. Among sparse bits even the runs are chance, and Huffman codes
 * alone are smaller in a third of the time.
 */
static void tune(ZSTD_CCtx *zstd, const struct gnn_planned_array *array)
{
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
			       array->sparse_bits ? MATCHLESS_LEVEL : GNN_ZSTD_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, array->sparse_bits);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog,
			       array->shape.type == GNN_F32 ? FLOAT_HASH_BITS : 0);
}

static int encode(const struct writing *writing, struct lane *lane, struct gnn_part_chunk *chunk,
		  struct gnn_error *err)
{
	const struct gnn_part_source *source = writing->source;
	const struct gnn_part_array *array = &writing->arrays[lane->array];
	size_t size = gnn_type_size(array->type);
	size_t filled = lane->count * array->width * size;
	size_t bytes = gnn_part_chunk_bytes(array);

	if (source->read(source->context, lane->array, lane->first, lane->count, lane->rows, err) <
	    0)
		return -1;
	memset(lane->rows + filled, 0, bytes - filled);
	gnn_shuffle(lane->rows, bytes / size, size, lane->planes);
	tune(lane->zstd, &source->arrays[lane->array]);
	chunk->bytes = ZSTD_compress2(lane->zstd, lane->stored, ZSTD_compressBound(bytes),
				      lane->planes, bytes);
	if (ZSTD_isError(chunk->bytes))
		return gnn_fail(err, "cannot compress: %s", ZSTD_getErrorName(chunk->bytes));
	chunk->hash = XXH3_64bits(lane->stored, chunk->bytes);
	return 0;
}

static int store(struct writing *writing, const struct lane *lane, struct gnn_part_chunk *chunk,
		 struct gnn_error *err)
{
	const struct gnn_part_source *source = writing->source;

	if (gnn_hdf5_put_chunk(writing->hdf5, lane->array, lane->first, lane->stored, chunk, err) <
	    0)
		return -1;
	gnn_write_back(writing->file->fd, writing->written, chunk->offset + chunk->bytes);
	writing->written = chunk->offset + chunk->bytes;
	if (source->stored)
		source->stored(source->context, lane->array, lane->first, lane->count, lane->rows);
	return 0;
}

/* Returns whether to go on. */
static bool write_chunk(struct writing *writing, struct lane *lane, uint64_t number)
{
	struct gnn_part_chunk *chunk = &writing->chunks[number];
	struct gnn_error err;
	bool going;
	int status;

	locate(writing, number, lane);
	status = encode(writing, lane, chunk, &err);
	pthread_mutex_lock(&writing->lock);
	while (writing->turn != number && !writing->stopped)
		pthread_cond_wait(&writing->turned, &writing->lock);
	if (!writing->stopped && (status < 0 || store(writing, lane, chunk, &err) < 0)) {
		*writing->err = err;
		writing->stopped = true;
	}
	going = !writing->stopped;
	writing->turn++;
	pthread_cond_broadcast(&writing->turned);
	pthread_mutex_unlock(&writing->lock);
	return going;
}

struct lanes {
	struct writing *writing;
	struct lane *all;
};

static void run_lane(void *context, size_t index, unsigned worker)
{
	const struct lanes *lanes = context;
	struct writing *writing = lanes->writing;
	uint64_t number = writing->next++;

	(void)worker;
	while (number < writing->chunk_count && write_chunk(writing, &lanes->all[index], number))
		number = writing->next++;
}

static int write_chunks(struct writing *writing, struct gnn_pool *pool, struct gnn_error *err)
{
	uint64_t affordable = gnn_memory_available() / 4 * 3 / lane_bytes(writing->largest_chunk);
	uint64_t useful = GNN_MIN(gnn_pool_size(pool), writing->chunk_count);
	size_t count = GNN_MAX(GNN_MIN(useful, affordable), 1);
	struct lanes lanes = { writing, gnn_alloc(count, sizeof(struct lane), err) };
	int status = 0;

	if (!lanes.all)
		return -1;
	for (size_t i = 0; i < count && status == 0; i++)
		status = open_lane(&lanes.all[i], writing->largest_chunk, err);
	if (status == 0)
		gnn_pool_for(pool, count, run_lane, &lanes);
	for (size_t i = 0; i < count; i++)
		close_lane(&lanes.all[i]);
	gnn_free(lanes.all);
	return writing->stopped ? -1 : status;
}

static int write_index(struct writing *writing, struct gnn_error *err)
{
	struct gnn_part_footer *footer = (void *)(writing->chunks + writing->chunk_count);
	uint64_t bytes = writing->index_bytes + sizeof(*footer);
	struct gnn_part_file *file = writing->file;
	off_t end;

	if (gnn_hdf5_finish(writing->hdf5, bytes, err) < 0)
		return -1;
	end = lseek(file->fd, 0, SEEK_END);
	if (end < 0)
		return gnn_fail_errno(err, "cannot write %s", file->name);
	file->bytes = (uint64_t)end;
	if (gnn_part_hash_metadata(file->fd, file->name, writing->chunks, writing->chunk_count,
				   file->bytes - bytes, &writing->header->metadata_hash, err) < 0)
		return -1;
	file->digest = XXH3_64bits(writing->header, writing->index_bytes);
	*footer = (struct gnn_part_footer){ writing->index_bytes, file->digest, GNN_STORE_VERSION };
	memcpy(footer->magic, GNN_PART_MAGIC, sizeof(footer->magic));
	return gnn_write_at(file->fd, writing->header, bytes, file->bytes - bytes, file->name, err);
}

int gnn_part_write(struct gnn_part_file *file, const struct gnn_part_source *source,
		   struct gnn_pool *pool, struct gnn_error *err)
{
	struct writing writing = {
		.file = file,
		.source = source,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turned = PTHREAD_COND_INITIALIZER,
		.err = err,
	};
	int status = -1;

	if (plan_index(&writing, err) == 0 &&
	    gnn_memory_require(lane_bytes(writing.largest_chunk), "compressing", err) == 0)
		writing.hdf5 = gnn_hdf5_create(file, source, writing.arrays, err);
	if (writing.hdf5 && write_chunks(&writing, pool, err) == 0)
		status = write_index(&writing, err);
	gnn_hdf5_close(writing.hdf5);
	gnn_free(writing.header);
	return status;
}
