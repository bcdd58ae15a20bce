/* A large read is spread over all threads, since one copies and sums more slowly than disks read.
 */
#include "formats/source/layer.h"

#include <zlib.h>

#include "lib/memory.h"
#include "lib/pool.h"
#include "lib/types.h"

#define PIECE_BYTES (256 * GNN_KIB)
#define ROUND_PIECES 128
#define ROUND_BYTES (ROUND_PIECES * PIECE_BYTES)

struct round {
	const struct gnn_source *source;
	unsigned char *data;
	size_t bytes;
	uint64_t offset;
	bool summed;
	uint32_t crcs[ROUND_PIECES];
};

static size_t piece_bytes(const struct round *round, size_t index)
{
	return GNN_MIN(PIECE_BYTES, round->bytes - index * PIECE_BYTES);
}

static int read_piece(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	struct round *round = context;
	const struct gnn_source *source = round->source;
	size_t start = index * PIECE_BYTES;
	size_t bytes = piece_bytes(round, index);
	unsigned char *data = round->data + start;

	(void)worker;
	if (source->layer->read_at(source, data, bytes, round->offset + start, err) < 0)
		return -1;
	if (round->summed)
		round->crcs[index] = (uint32_t)crc32_z(0, data, bytes);
	return 0;
}

int gnn_layer_read_spread(const struct gnn_source *source, void *data, size_t bytes,
			  uint64_t offset, uint32_t *crc, struct gnn_error *err)
{
	for (size_t done = 0; done < bytes; done += ROUND_BYTES) {
		struct round round = { source, (unsigned char *)data + done,
				       GNN_MIN(ROUND_BYTES, bytes - done), offset + done,
				       crc != NULL };
		size_t count = gnn_divide_up(round.bytes, PIECE_BYTES);

		if (gnn_pool_try(source->env->pool, count, read_piece, &round, err) < 0)
			return -1;
		for (size_t i = 0; crc && i < count; i++)
			*crc = (uint32_t)crc32_combine(*crc, round.crcs[i],
						       (z_off_t)piece_bytes(&round, i));
	}
	return 0;
}
