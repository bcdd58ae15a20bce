#include "trainer/quant/roster.h"

#include <xxhash.h>

#include "formats/store/ids.h"
#include "lib/bulk/sort.h"
#include "lib/bulk/stream.h"
#include "lib/memory.h"
#include "lib/partition/partition.h"

struct entry {
	uint64_t hash; /* of the id */
	uint64_t node;
};

struct listing {
	struct gnn_spill entries;
	uint64_t digest;
};

static int list_nodes(struct listing *listing, const struct gnn_roster_graph *graph,
		      struct gnn_error *err)
{
	struct gnn_id_reader *ids = gnn_id_reader_open(graph->dataset, GNN_IDS_ASCENDING, err);
	struct gnn_emitter out = { &listing->entries };
	int status = ids ? 0 : -1;

	for (uint32_t node = 0; status == 0 && node < graph->edges->node_count; node++) {
		struct gnn_id_text id;

		status = gnn_id_reader_get(ids, node, &id, err);
		if (status < 0)
			break;

		struct entry entry = { XXH3_64bits(id.text, id.bytes), node };

		listing->digest += gnn_random(entry.hash, gnn_edges_degree(graph->edges, node));
		status = gnn_emit(&out, &entry, sizeof(entry), err);
	}
	gnn_id_reader_close(ids);
	return gnn_emitter_close(&out, status, err);
}

static int64_t read_batch(void *context, const struct gnn_sort_batch *batch, struct gnn_error *err)
{
	const struct gnn_spill *entries = context;
	const uint64_t most = gnn_sort_batch_records(sizeof(struct entry)) * sizeof(struct entry);
	const uint64_t bytes = GNN_MIN(most, entries->bytes - batch->index * most);

	if (gnn_spill_read(entries, batch->index * most, batch->records, bytes, err) < 0)
		return -1;
	return (int64_t)(bytes / sizeof(struct entry));
}

static int sort_by_hash(struct gnn_spill *entries, struct gnn_error *err)
{
	const size_t batch = gnn_sort_batch_records(sizeof(struct entry));
	struct gnn_spill sorted = { entries->env };
	struct gnn_sort_input input = {
		.produce = read_batch,
		.context = entries,
		.batch_count = gnn_divide_up(entries->bytes / sizeof(struct entry), batch),
		.batch_records = batch,
		.record_bytes = sizeof(struct entry),
		.key_bits = 64,
	};
	int status = gnn_sort(&input, &sorted, err);

	gnn_spill_move(entries, &sorted);
	return status;
}

typedef void place_visitor(void *context, uint32_t place, uint32_t node);

static int visit_by_hash(struct listing *listing, place_visitor *visit, void *context,
			 struct gnn_error *err)
{
	const uint64_t count = listing->entries.bytes / sizeof(struct entry);
	struct gnn_scanner scanner = { &listing->entries };
	int status = sort_by_hash(&listing->entries, err);

	for (uint32_t place = 0; status == 0 && place < count; place++) {
		struct entry entry;

		status = gnn_scan_into(&scanner, &entry, sizeof(entry), err);
		if (status == 0)
			visit(context, place, (uint32_t)entry.node);
	}
	gnn_scanner_close(&scanner);
	return status;
}

static bool degrees_tell_chunks(const struct gnn_quantization *quantization)
{
	for (uint32_t chunk = 1; chunk < quantization->chunk_count; chunk++)
		if (quantization->floors[chunk] <= quantization->floors[chunk - 1])
			return false;
	return true;
}

struct recording {
	struct gnn_division division;
	uint8_t *chunks;
};

static void record_chunk(void *context, uint32_t place, uint32_t node)
{
	const struct recording *recording = context;

	recording->chunks[place] = (uint8_t)gnn_range_of(&recording->division, node);
}

int gnn_roster_record(struct gnn_roster *roster, const struct gnn_quantization *quantization,
		      const struct gnn_roster_graph *graph, struct gnn_error *err)
{
	struct recording recording = { { quantization->chunk_count,
					 (uint32_t *)quantization->ends } };
	struct listing listing = { { graph->env } };
	int status;

	if (degrees_tell_chunks(quantization))
		return 0;
	roster->count = graph->edges->node_count;
	roster->chunks = recording.chunks = gnn_alloc(roster->count, 1, err);
	status = roster->chunks ? list_nodes(&listing, graph, err) : -1;
	roster->digest = listing.digest;
	if (status == 0)
		status = visit_by_hash(&listing, record_chunk, &recording, err);
	gnn_spill_clear(&listing.entries);
	return status;
}

struct applying {
	const uint8_t *chunks;
	struct gnn_chunk_mark *marks;
};

static void apply_chunk(void *context, uint32_t place, uint32_t node)
{
	const struct applying *applying = context;

	applying->marks[node].chunk = applying->chunks[place];
}

int gnn_roster_apply(const struct gnn_roster *roster, const struct gnn_roster_graph *graph,
		     struct gnn_chunk_mark *marks, struct gnn_error *err)
{
	struct applying applying = { roster->chunks, marks };
	struct listing listing = { { graph->env } };
	int status;

	if (!roster->chunks || roster->count != graph->edges->node_count)
		return 0;
	status = list_nodes(&listing, graph, err);
	if (status == 0 && listing.digest == roster->digest)
		status = visit_by_hash(&listing, apply_chunk, &applying, err) < 0 ? -1 : 1;
	gnn_spill_clear(&listing.entries);
	return status;
}

void gnn_roster_add(const struct gnn_roster *roster, struct gnn_frame_writer *writer)
{
	if (!roster->chunks)
		return;
	gnn_frame_add(writer, "roster-digest", GNN_U64, 1, &roster->digest);
	gnn_frame_add(writer, "roster", GNN_U8, roster->count, roster->chunks);
}

int gnn_roster_read(struct gnn_roster *roster, const struct gnn_quantization *quantization,
		    const struct gnn_frame_reader *reader, struct gnn_error *err)
{
	const struct gnn_field fields[] = { { "roster-digest", GNN_U64, 1, &roster->digest },
					    { 0 } };

	if (degrees_tell_chunks(quantization))
		return 0;
	roster->count = quantization->ends[quantization->chunk_count - 1];
	if (gnn_frame_copy_fields(reader, fields, err) < 0 ||
	    gnn_frame_copy(reader, "roster", GNN_U8, roster->count, &roster->chunks, err) < 0)
		return -1;
	for (uint32_t place = 0; place < roster->count; place++)
		if (roster->chunks[place] >= quantization->chunk_count)
			return gnn_frame_refuse(reader, "roster", err);
	return 0;
}
