#include "trainer/pinsage/batch.h"

#include <math.h>
#include <string.h>

#include "formats/frames/triples.h"
#include "kernels/ranking.h"
#include "lib/memory.h"
#include "lib/ranks/ranks.h"
#include "trainer/pinsage/share.h"

/* Small batches are made ahead in numbers, so that the stages seldom wait to be woken. */
#define AHEAD_BYTES (2 * GNN_MIB)
#define MOST_AHEAD 16

/* Rows for a query and its positive, as slot_bytes counts them. */
#define LEAST_QUERY_BYTES 128

void gnn_item_batch_free(struct gnn_item_batch *items)
{
	if (!items)
		return;
	gnn_triples_clear(&items->triples);
	gnn_csr_clear(&items->features);
	gnn_free(items->feature_rows);
	gnn_csr_clear(&items->transposed_features);
	gnn_csr_clear(&items->transposed_picks);
	gnn_free(items->offsets);
	gnn_item_share_free(items->share);
	gnn_free(items);
}

static int draw(void *context, uint64_t number, struct gnn_batch *batch, unsigned worker,
		struct gnn_error *err)
{
	struct gnn_item_supply *supply = context;

	if (GNN_GROW(batch->items, 1, err) < 0)
		return -1;
	return gnn_triples_draw(&supply->source, number, &supply->walkers[worker], &batch->sample,
				&batch->items->triples, err);
}

static int read_sent(void *context, uint64_t number, struct gnn_batch *batch, unsigned worker,
		     struct gnn_error *err)
{
	const struct gnn_item_supply *supply = context;
	const struct gnn_corpus *corpus = supply->corpus;

	(void)worker;
	if (GNN_GROW(batch->items, 1, err) < 0)
		return -1;
	return gnn_stream_read_triples(corpus->stream, &corpus->header, number, &batch->sample,
				       &batch->items->triples, err);
}

static int make_block(struct gnn_block *block, const struct gnn_csr *csr, uint32_t rows,
		      uint32_t columns, struct gnn_csr *transposed, struct gnn_error *err)
{
	if (gnn_csr_transpose(transposed, csr, rows, columns, 1, err) < 0)
		return -1;
	block->edges = gnn_sparse_of(csr, rows, columns);
	block->transposed = gnn_sparse_of(transposed, columns, rows);
	return 0;
}

static int prepare_hop(struct gnn_batch *batch, unsigned h, struct gnn_error *err)
{
	const uint32_t *counts = batch->sample.shape.node_counts;
	struct gnn_hop *hop = &batch->sample.hops[h];
	struct gnn_csr shares = { hop->offsets, hop->sources, hop->data[GNN_WEIGHT_DATA] };

	gnn_visit_shares(hop, counts[h], shares.values);
	return make_block(&batch->items->view.blocks[h], &shares, counts[h], counts[h + 1],
			  &batch->blocks[h].transposed, err);
}

static int gather_features(struct gnn_csr *to, const struct gnn_csr *from, const uint32_t *items,
			   uint32_t count, struct gnn_error *err)
{
	uint64_t entries = 0;

	for (uint32_t i = 0; i < count; i++)
		entries += gnn_row_length(from, items[i]);
	if (gnn_csr_reserve(to, count, entries, 1, err) < 0)
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t first = from->offsets[items[i]];
		size_t length = gnn_row_length(from, items[i]);

		memcpy(to->indices + to->offsets[i], from->indices + first,
		       length * sizeof(uint32_t));
		memcpy(to->values + to->offsets[i], from->values + first, length * sizeof(float));
		to->offsets[i + 1] = to->offsets[i] + length;
	}
	return 0;
}

/* The features are numbered anew, so that their gradient has a row only for those that occur. */
static int prepare_features(const struct gnn_catalog *catalog, uint32_t **marks,
			    struct gnn_batch *batch, struct gnn_error *err)
{
	struct gnn_item_batch *items = batch->items;
	struct gnn_csr *rows = &items->features;
	uint32_t count = gnn_shape_nodes(&batch->sample.shape);
	uint32_t distinct;

	if (GNN_GROW(*marks, catalog->feature_width, err) < 0 ||
	    gather_features(rows, &catalog->features, batch->sample.nodes, count, err) < 0 ||
	    GNN_GROW(items->feature_rows, GNN_MIN(rows->offsets[count], catalog->feature_width) + 1,
		     err) < 0)
		return -1;
	distinct =
		gnn_renumber(*marks, items->feature_rows, 0, rows->indices, rows->offsets[count]);
	items->view.feature_rows = items->feature_rows;
	return make_block(&items->view.features, rows, count, distinct, &items->transposed_features,
			  err);
}

/* An item that is often drawn as a negative would otherwise learn to rank too low. */
static int correct_for_draws(const struct gnn_triple_source *source, struct gnn_batch *batch,
			     struct gnn_error *err)
{
	struct gnn_item_batch *items = batch->items;
	const struct gnn_csr *picks = &items->triples.rows;
	uint32_t rows = gnn_triples_rows(&items->triples);

	if (GNN_GROW(items->offsets, rows, err) < 0)
		return -1;
	for (uint32_t row = items->triples.count; row < rows; row++) {
		uint32_t item = batch->sample.nodes[picks->indices[picks->offsets[row]]];

		items->offsets[row] = -logf((float)gnn_negative_chance(source, item));
	}
	items->view.offsets = items->offsets;
	return 0;
}

static int make_view(struct gnn_item_supply *supply, struct gnn_batch *batch, unsigned worker,
		     struct gnn_error *err)
{
	const struct gnn_sample_shape *shape = &batch->sample.shape;
	struct gnn_item_batch *items = batch->items;
	struct gnn_item_view *view = &items->view;

	*view = (struct gnn_item_view){ .items = batch->sample.nodes,
					.excluded = items->triples.excluded };
	memcpy(view->node_counts, shape->node_counts, sizeof(view->node_counts));
	for (unsigned h = 0; h < shape->hop_count; h++)
		if (prepare_hop(batch, h, err) < 0)
			return -1;
	if (supply->catalog->feature_width &&
	    prepare_features(supply->catalog, &supply->feature_marks[worker], batch, err) < 0)
		return -1;
	if (supply->network->settings.items.loss == GNN_CONTRAST_SOFTMAX &&
	    correct_for_draws(&supply->source, batch, err) < 0)
		return -1;
	return make_block(&view->picks, &items->triples.rows, gnn_triples_rows(&items->triples),
			  shape->node_counts[0], &items->transposed_picks, err);
}

static int prepare(void *context, struct gnn_batch *batch, unsigned worker, struct gnn_error *err)
{
	struct gnn_item_supply *supply = context;

	if (!supply->network)
		return 0;
	batch->items->stands_for = batch->items->triples.count;
	if (gnn_rank_count() == 1)
		return make_view(supply, batch, worker, err);
	if (GNN_GROW(supply->share_marks[worker], supply->catalog->interactions.item_count, err) <
	    0)
		return -1;

	uint32_t *marks = supply->share_marks[worker];

	if (gnn_item_share_take(batch, marks, err) < 0 || make_view(supply, batch, worker, err) < 0)
		return -1;
	return gnn_item_share_spread(batch, supply->catalog, marks, supply->feature_marks[worker],
				     err);
}

#define MOST_PARCELS (4 + 3 * 3 + 6 * (GNN_MAX_HOPS + 2))
#define PARCEL(array, count) ((struct gnn_parcel){ (void *)&(array), (count) * sizeof(*(array)) })

static struct gnn_parcel *list_block(struct gnn_parcel *next, struct gnn_block *block)
{
	struct gnn_sparse *both[] = { &block->edges, &block->transposed };

	for (size_t i = 0; block->edges.offsets && i < GNN_COUNT(both); i++) {
		*next++ = PARCEL(both[i]->offsets, both[i]->rows + 1ULL);
		*next++ = PARCEL(both[i]->indices, both[i]->entry_count);
		*next++ = PARCEL(both[i]->values, both[i]->entry_count);
	}
	return next;
}

static struct gnn_parcel *list_spread(struct gnn_parcel *next, struct gnn_spread *spread)
{
	if (!spread->places.offsets)
		return next;
	*next++ = PARCEL(spread->rows, spread->places.rows);
	*next++ = PARCEL(spread->places.offsets, spread->places.rows + 1ULL);
	*next++ = PARCEL(spread->places.indices, spread->places.entry_count);
	return next;
}

static size_t list_parcels(const struct gnn_batch *batch, struct gnn_parcel *parcels)
{
	const struct gnn_triples *triples = &batch->items->triples;
	struct gnn_item_view *view = &batch->items->view;
	struct gnn_parcel *next = parcels;

	*next++ = PARCEL(view->items, gnn_shape_nodes(&batch->sample.shape));
	*next++ = PARCEL(view->feature_rows, view->features.edges.columns);
	*next++ = PARCEL(view->offsets, gnn_triples_rows(triples));
	*next++ = PARCEL(view->excluded, gnn_triples_excluded_words(triples));
	next = list_spread(next, &view->all_seeds);
	next = list_spread(next, &view->all_items);
	next = list_spread(next, &view->all_features);
	next = list_block(next, &view->features);
	next = list_block(next, &view->picks);
	for (unsigned h = 0; h < batch->sample.shape.hop_count; h++)
		next = list_block(next, &view->blocks[h]);
	return (size_t)(next - parcels);
}

static int transfer(struct gnn_batch *batch, struct gnn_backend *gpu, struct gnn_error *err)
{
	struct gnn_parcel parcels[MOST_PARCELS];

	return gnn_staging_send(&batch->staging, parcels, list_parcels(batch, parcels), gpu, err);
}

/* A batch is measured by drawing one, so one that cannot fit is refused before that. */
static int check_room(const struct gnn_catalog *catalog, const struct gnn_sampling *sampling,
		      struct gnn_error *err)
{
	uint32_t shared = GNN_MIN(sampling->triples.negatives, catalog->interactions.item_count);
	uint64_t each = LEAST_QUERY_BYTES + sizeof(uint32_t) * gnn_divide_up(shared, 32);

	if (gnn_memory_require(each * sampling->batch_size, "one batch", err) < 0)
		return gnn_fail_adding(err, ", or lower --batch-size");
	return 0;
}

int gnn_item_supply_open(struct gnn_item_supply *supply, const struct gnn_sampling *sampling,
			 struct gnn_error *err)
{
	bool sent = supply->corpus && supply->corpus->stream;

	if (check_room(supply->catalog, sampling, err) < 0)
		return -1;
	supply->maker =
		(struct gnn_feed_maker){ supply, sent ? read_sent : draw, prepare, transfer };
	return gnn_triple_source_open(&supply->source, &supply->catalog->interactions, sampling,
				      err);
}

void gnn_item_supply_close(struct gnn_item_supply *supply)
{
	gnn_triple_source_close(&supply->source);
	for (unsigned worker = 0; worker < GNN_ITEM_WORKERS; worker++) {
		gnn_walker_clear(&supply->walkers[worker]);
		gnn_free(supply->feature_marks[worker]);
		gnn_free(supply->share_marks[worker]);
	}
}

int gnn_item_supply_draw(struct gnn_item_supply *supply, uint64_t number, struct gnn_batch *batch,
			 struct gnn_error *err)
{
	return draw(supply, number, batch, 0, err) < 0 ? -1 : prepare(supply, batch, 0, err);
}

/* Arrays grow by doubling, and a GPU's batch has a pinned copy. */
static uint64_t slot_bytes(const struct gnn_batch *batch, const struct gnn_backend *backend)
{
	const struct gnn_triples *triples = &batch->items->triples;
	struct gnn_parcel parcels[MOST_PARCELS];
	size_t count = list_parcels(batch, parcels);
	uint64_t bytes = gnn_shape_bytes(&batch->sample.shape) +
			 gnn_item_share_bytes(batch->items->share) +
			 16 * triples->rows.offsets[gnn_triples_rows(triples)];

	for (size_t i = 0; i < count; i++)
		bytes += parcels[i].bytes;
	return sizeof(*batch) + sizeof(*batch->items) +
	       bytes * (backend && !backend->host_memory ? 3 : 2);
}

int gnn_item_supply_fit(struct gnn_item_supply *supply, const struct gnn_batch *typical,
			uint64_t reserve, struct gnn_feed_spec *spec, struct gnn_error *err)
{
	const struct gnn_triple_source *source = &supply->source;
	uint64_t slot = slot_bytes(typical, spec->backend);
	uint64_t marks = (uint64_t)supply->catalog->feature_width +
			 (gnn_rank_count() > 1 ? source->interactions->item_count : 0);
	uint64_t worker =
		gnn_walker_bytes(source->interactions, &source->sampling.triples.walking) +
		sizeof(uint32_t) * marks;
	unsigned threads = gnn_pool_size(spec->env->pool);
	unsigned useful = spec->backend && spec->backend->host_memory ? threads / 2 : threads;

	if (gnn_memory_require(reserve + slot, "one batch", err) < 0)
		return -1;

	uint64_t room = gnn_memory_available() - reserve;
	uint64_t workers =
		GNN_MIN(GNN_MIN(useful, GNN_ITEM_WORKERS), room / 2 / (2 * slot + worker));

	spec->maker = &supply->maker;
	spec->workers = (unsigned)GNN_MAX(workers, 1);
	spec->samples.workers = supply->maker.sample == read_sent ? 1 : spec->workers;

	uint64_t slots = GNN_MAX(2 * spec->workers + 1, GNN_MIN(AHEAD_BYTES / slot, MOST_AHEAD));

	spec->slot_count = (unsigned)GNN_MAX(GNN_MIN(slots, room / 2 / slot), 1);
	return 0;
}
