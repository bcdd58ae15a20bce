#define ZSTD_STATIC_LINKING_ONLY
#include "formats/store/files/chunks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <zstd.h>

#include "formats/store/files/shuffle.h"

#define ZSTD_CONTEXT_BYTES (192 * GNN_KIB)
#define SPARE_DECODERS 2
#define CHUNKS_AHEAD 32

struct decoder {
	ZSTD_DCtx *zstd;
	uint8_t *stored;
	uint8_t *planes;
	uint64_t hash; /* with `bytes`, identifies what the planes hold */
	uint64_t bytes;
	uint64_t last_use;
	bool busy;
};

struct gnn_decoders {
	struct gnn_pool *pool;
	pthread_mutex_t lock;
	pthread_cond_t released;
	uint64_t clock;
	unsigned count;
	struct decoder all[];
};

int gnn_chunked_append(struct gnn_chunked *array, const struct gnn_part *part,
		       const struct gnn_part_array *piece, uint64_t rows, uint64_t base,
		       struct gnn_error *err)
{
	const struct gnn_part_chunk *chunks = gnn_part_first_chunk(part, piece);
	uint64_t count = gnn_divide_up(rows, piece->chunk_rows);
	struct gnn_shape *shape = &array->shape;

	if (shape->width && (shape->width != piece->width || shape->type != piece->type))
		return gnn_part_damaged(part, err, "%s differs in type from shard to shard",
					piece->name);
	if (GNN_GROW(array->extents, array->extent_count + count, err) < 0)
		return -1;
	for (uint64_t i = 0; i < count; i++) {
		array->stored_bytes += chunks[i].bytes;
		array->extents[array->extent_count++] = (struct gnn_extent){
			.part = part,
			.chunk = &chunks[i],
			.decoded_bytes = gnn_part_chunk_bytes(piece),
			.first_row = shape->rows + i * piece->chunk_rows,
			.end_row = shape->rows + GNN_MIN((i + 1) * piece->chunk_rows, rows),
			.base = base,
		};
	}
	*shape = (struct gnn_shape){ piece->type, piece->width, shape->rows + rows };
	return 0;
}

void gnn_chunked_clear(struct gnn_chunked *array)
{
	gnn_free(array->extents);
	*array = (struct gnn_chunked){ 0 };
}

const struct gnn_extent *gnn_chunked_find(const struct gnn_chunked *array, uint64_t row)
{
	size_t low = 0;
	size_t high = array->extent_count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (array->extents[middle].end_row <= row)
			low = middle + 1;
		else
			high = middle;
	}
	return &array->extents[low];
}

static int make_room(struct decoder *decoder, uint64_t chunk_bytes, struct gnn_error *err)
{
	if (GNN_GROW(decoder->stored, ZSTD_compressBound(chunk_bytes), err) < 0)
		return -1;
	return GNN_GROW(decoder->planes, chunk_bytes, err);
}

struct gnn_decoders *gnn_decoders_new(struct gnn_pool *pool, uint64_t chunk_bytes,
				      struct gnn_error *err)
{
	uint64_t each = 2 * ZSTD_compressBound(chunk_bytes) + ZSTD_CONTEXT_BYTES;
	uint64_t affordable = GNN_MAX(gnn_memory_available() / 8 / each, 1);
	unsigned count = (unsigned)GNN_MIN(gnn_pool_size(pool) + SPARE_DECODERS, affordable);
	struct gnn_decoders *decoders;

	if (gnn_memory_require(each, "reading the dataset", err) < 0)
		return NULL;
	decoders = gnn_alloc(1, sizeof(*decoders) + count * sizeof(struct decoder), err);
	if (!decoders)
		return NULL;
	decoders->pool = pool;
	pthread_mutex_init(&decoders->lock, NULL);
	pthread_cond_init(&decoders->released, NULL);
	while (decoders->count < count) {
		if (gnn_memory_charge(ZSTD_CONTEXT_BYTES, err) < 0 ||
		    make_room(&decoders->all[decoders->count++], chunk_bytes, err) < 0) {
			gnn_decoders_free(decoders);
			return NULL;
		}
	}
	return decoders;
}

void gnn_decoders_free(struct gnn_decoders *decoders)
{
	if (!decoders)
		return;
	for (unsigned i = 0; i < decoders->count; i++) {
		ZSTD_freeDCtx(decoders->all[i].zstd);
		gnn_free(decoders->all[i].stored);
		gnn_free(decoders->all[i].planes);
		gnn_memory_refund(ZSTD_CONTEXT_BYTES);
	}
	pthread_cond_destroy(&decoders->released);
	pthread_mutex_destroy(&decoders->lock);
	gnn_free(decoders);
}

static bool holds(const struct decoder *decoder, const struct gnn_extent *extent)
{
	return decoder->hash == extent->chunk->hash && decoder->bytes == extent->decoded_bytes;
}

static struct decoder *best_idle(struct gnn_decoders *decoders, const struct gnn_extent *extent)
{
	struct decoder *oldest = NULL;

	for (unsigned i = 0; i < decoders->count; i++) {
		struct decoder *decoder = &decoders->all[i];

		if (decoder->busy)
			continue;
		if (holds(decoder, extent))
			return decoder;
		if (!oldest || decoder->last_use < oldest->last_use)
			oldest = decoder;
	}
	return oldest;
}

static struct decoder *acquire(struct gnn_decoders *decoders, const struct gnn_extent *extent)
{
	struct decoder *decoder;

	pthread_mutex_lock(&decoders->lock);
	while (!(decoder = best_idle(decoders, extent)))
		pthread_cond_wait(&decoders->released, &decoders->lock);
	decoder->busy = true;
	pthread_mutex_unlock(&decoders->lock);
	return decoder;
}

/* A chunk that was read to its end goes first, which also reuses buffers that are in cache. */
static void release(struct gnn_decoders *decoders, struct decoder *decoder, bool finished)
{
	pthread_mutex_lock(&decoders->lock);
	decoder->busy = false;
	decoder->last_use = finished ? 0 : ++decoders->clock;
	pthread_cond_signal(&decoders->released);
	pthread_mutex_unlock(&decoders->lock);
}

static int start_zstd(struct decoder *decoder, struct gnn_error *err)
{
	decoder->zstd = ZSTD_createDCtx();
	if (!decoder->zstd)
		return gnn_fail(err, "the system refused memory; give a smaller --memory");
#ifdef ZSTD_d_forceIgnoreChecksum
	/* That checksum is for other readers: we have checked the index's. */
	ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_forceIgnoreChecksum, ZSTD_d_ignoreChecksum);
#endif
	return 0;
}

static int decode(struct decoder *decoder, const struct gnn_extent *extent, struct gnn_error *err)
{
	const struct gnn_part_chunk *chunk = extent->chunk;

	if (holds(decoder, extent))
		return 0;
	decoder->bytes = 0;
	if ((!decoder->zstd && start_zstd(decoder, err) < 0) ||
	    make_room(decoder, extent->decoded_bytes, err) < 0 ||
	    gnn_part_read_chunk(extent->part, chunk, decoder->stored, err) < 0)
		return -1;
	if (ZSTD_decompressDCtx(decoder->zstd, decoder->planes, extent->decoded_bytes,
				decoder->stored, chunk->bytes) != extent->decoded_bytes)
		return gnn_part_damaged(extent->part, err,
					"the chunk at byte %" PRIu64 " does not decompress",
					chunk->offset);
	decoder->hash = chunk->hash;
	decoder->bytes = extent->decoded_bytes;
	return 0;
}

struct reading {
	const struct gnn_chunked *array;
	struct gnn_decoders *decoders;
	const struct gnn_extent *extents;
	size_t foreseen; /* how many of the extents are likely to be wanted */
	uint64_t first;
	uint64_t end;
	uint8_t *out;
};

/* Keeps the disk busy while the threads decode. */
static void look_ahead(const struct reading *reading, size_t index)
{
	if (index + CHUNKS_AHEAD >= reading->foreseen)
		return;

	const struct gnn_extent *later = &reading->extents[index + CHUNKS_AHEAD];

	if (later->part->fd >= 0)
		posix_fadvise(later->part->fd, (off_t)later->chunk->offset,
			      (off_t)later->chunk->bytes, POSIX_FADV_WILLNEED);
}

static int finish_rows(const struct gnn_chunked *array, const struct gnn_extent *extent, void *rows,
		       uint64_t count, struct gnn_error *err)
{
	uint64_t *offsets = rows;

	for (uint64_t i = 0; extent->base && i < count; i++)
		offsets[i] += extent->base;
	if (array->check && array->check(array, rows, count, err) < 0)
		return gnn_part_damaged(extent->part, err, "%s", err->message);
	return 0;
}

static int read_extent(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	const struct reading *reading = context;
	const struct gnn_shape *shape = &reading->array->shape;
	const struct gnn_extent *extent = &reading->extents[index];
	uint64_t first = GNN_MAX(reading->first, extent->first_row);
	uint64_t end = GNN_MIN(reading->end, extent->end_row);
	uint8_t *out = reading->out + (first - reading->first) * gnn_row_bytes(shape);
	size_t size = gnn_type_size(shape->type);
	struct decoder *decoder;
	int status;

	(void)worker;
	if (first == extent->first_row)
		look_ahead(reading, index);
	decoder = acquire(reading->decoders, extent);
	status = decode(decoder, extent, err);
	if (status == 0)
		gnn_unshuffle(decoder->planes + (first - extent->first_row) * shape->width,
			      extent->decoded_bytes / size, (end - first) * shape->width, size,
			      out);
	release(reading->decoders, decoder, end == extent->end_row);
	return status < 0 ? -1 : finish_rows(reading->array, extent, out, end - first, err);
}

int gnn_chunked_read(struct gnn_chunked *array, struct gnn_decoders *decoders, uint64_t first,
		     uint64_t count, void *out, struct gnn_error *err)
{
	uint64_t rows = array->shape.rows;

	if (first > rows || count > rows - first)
		return gnn_fail(err,
				"cannot read %" PRIu64 " rows from row %" PRIu64 " of %" PRIu64,
				count, first, rows);
	if (count == 0)
		return 0;

	const struct gnn_extent *extents = gnn_chunked_find(array, first);
	size_t needed = (size_t)(gnn_chunked_find(array, first + count - 1) - extents) + 1;
	size_t remaining = array->extent_count - (size_t)(extents - array->extents);
	bool scanning = atomic_exchange(&array->last_end, first + count) == first;
	struct reading reading = {
		array, decoders, extents, scanning ? remaining : needed, first, first + count, out,
	};

	return gnn_pool_try(decoders->pool, needed, read_extent, &reading, err);
}
