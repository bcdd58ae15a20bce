/* The next stretch of the source is decoded while this one is dealt out to the packs. */
#include "lib/ahead/pack.h"

#include <string.h>

#include "lib/bitset.h"

#define MAX_PIECES 256

/* The wanted part of one chunk. */
struct piece {
	uint32_t first;
	uint32_t end;
};

struct stretch {
	uint32_t first;
	uint32_t end;
	char *rows;
	struct piece pieces[MAX_PIECES];
	size_t piece_count;
};

struct pass {
	const struct gnn_packing *packing;
	const struct gnn_pack *packs;
	size_t pack_count;
	uint32_t *done; /* by pack */
	char *buffers;  /* likewise */
	uint64_t *wanted;
	uint32_t stretch_rows;
	struct stretch *dealing;
	struct stretch *decoding;
};

static void choose_stretch(const struct pass *pass, uint32_t from, struct stretch *stretch)
{
	const struct gnn_row_source *source = pass->packing->source;
	uint32_t row = gnn_bitset_next(pass->wanted, from, source->row_count);
	uint32_t limit = row + GNN_MIN(pass->stretch_rows, source->row_count - row);

	stretch->first = stretch->end = row;
	stretch->piece_count = 0;
	while (row < limit && stretch->piece_count < MAX_PIECES) {
		uint32_t end = source->chunk_end(source->context, row);

		if (end > limit && stretch->piece_count > 0)
			break;
		stretch->end = GNN_MIN(end, limit);
		stretch->pieces[stretch->piece_count++] = (struct piece){ row, stretch->end };
		row = gnn_bitset_next(pass->wanted, stretch->end, limit);
	}
}

static char *row_in(const struct pass *pass, const struct stretch *stretch, uint32_t row)
{
	return stretch->rows + (row - stretch->first) * pass->packing->source->stored_bytes;
}

static int decode(const struct pass *pass, size_t index, struct gnn_error *err)
{
	const struct gnn_row_source *source = pass->packing->source;
	struct piece piece = pass->decoding->pieces[index];

	return source->read(source->context, piece.first, piece.end - piece.first,
			    row_in(pass, pass->decoding, piece.first), err);
}

static int deal(const struct pass *pass, size_t index, struct gnn_error *err)
{
	const struct gnn_packing *packing = pass->packing;
	const struct gnn_pack *pack = &pass->packs[index];
	size_t row_bytes = packing->source->stored_bytes;
	size_t extent_rows = packing->extent_bytes / row_bytes;
	char *buffer = pass->buffers + index * packing->extent_bytes;
	uint32_t done = pass->done[index];
	size_t held = done % extent_rows;

	while (done < pack->count && pack->rows[done] < pass->dealing->end) {
		uint32_t later = pack->rows[GNN_MIN(done + GNN_ROWS_AHEAD, pack->count - 1)];

		if (later < pass->dealing->end)
			gnn_prefetch_row(row_in(pass, pass->dealing, later), row_bytes);
		memcpy(buffer + held * row_bytes, row_in(pass, pass->dealing, pack->rows[done]),
		       row_bytes);
		held++;
		done++;
		if (held < extent_rows && done < pack->count)
			continue;
		if (gnn_spool_write(packing->spool, pack->extents, buffer, held * row_bytes, err) <
		    0)
			return -1;
		held = 0;
	}
	pass->done[index] = done;
	return 0;
}

/* Decoding takes the processor and dealing the disk, so their tasks are evenly mixed. */
static int run_task(void *context, size_t index, unsigned worker, struct gnn_error *err)
{
	const struct pass *pass = context;
	size_t pieces = pass->decoding->piece_count;
	size_t total = pieces + pass->pack_count;
	size_t pieces_before = gnn_divide_up(index * pieces, total);

	(void)worker;
	if (gnn_divide_up((index + 1) * pieces, total) > pieces_before)
		return decode(pass, pieces_before, err);
	return deal(pass, index - pieces_before, err);
}

static int run_pass(struct pass *pass, struct gnn_error *err)
{
	const struct gnn_packing *packing = pass->packing;

	for (size_t i = 0; i < pass->pack_count; i++)
		for (uint32_t k = 0; k < pass->packs[i].count; k++)
			gnn_bitset_add(pass->wanted, pass->packs[i].rows[k]);
	do {
		struct stretch *decoded = pass->decoding;

		pass->decoding = pass->dealing;
		pass->dealing = decoded;
		choose_stretch(pass, decoded->end, pass->decoding);
		if (*packing->stopping)
			return gnn_fail(err, "stopped");
		if (gnn_check_interrupt(packing->env, err) < 0 ||
		    gnn_pool_try(packing->pool, pass->decoding->piece_count + pass->pack_count,
				 run_task, pass, err) < 0)
			return -1;
	} while (pass->decoding->piece_count > 0);
	return 0;
}

int gnn_pack_rows(const struct gnn_packing *packing, const struct gnn_pack *packs, size_t count,
		  struct gnn_error *err)
{
	const struct gnn_row_source *source = packing->source;
	struct stretch stretches[2] = { 0 };
	struct pass pass = { packing, packs, count, .dealing = stretches,
			     .decoding = stretches + 1 };
	uint64_t stretch_bytes;
	void *block;
	int status = -1;

	pass.stretch_rows = (uint32_t)GNN_MAX(packing->scan_bytes / source->stored_bytes, 1);
	stretch_bytes = pass.stretch_rows * source->stored_bytes;
	pass.buffers = gnn_spool_buffers(packing->spool, count, &block, err);
	if (pass.buffers && GNN_GROW(pass.done, count, err) == 0 &&
	    GNN_GROW(pass.wanted, source->row_count / 64 + 1, err) == 0 &&
	    GNN_GROW(stretches[0].rows, stretch_bytes, err) == 0 &&
	    GNN_GROW(stretches[1].rows, stretch_bytes, err) == 0)
		status = run_pass(&pass, err);
	gnn_free(stretches[0].rows);
	gnn_free(stretches[1].rows);
	gnn_free(pass.wanted);
	gnn_free(pass.done);
	gnn_free(block);
	return status;
}
