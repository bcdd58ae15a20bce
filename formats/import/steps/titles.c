/* Makes the items' titles. Their spans are arranged like any rows, and the text then follows. */
#include "formats/import/steps/rows.h"

#include "lib/memory.h"

struct span {
	uint64_t start;
	uint64_t bytes;
};

struct listing {
	struct gnn_emitter spans;
	struct gnn_emitter text;
};

static int list_title(void *context, uint64_t index, const struct gnn_key *key,
		      struct gnn_error *err)
{
	struct listing *listing = context;
	struct span span = { gnn_emitter_position(&listing->text), key->text.size };

	(void)index;
	if (gnn_emit(&listing->spans, &span, sizeof(span), err) < 0)
		return -1;
	return span.bytes ? gnn_emit(&listing->text, key->text.data, span.bytes, err) : 0;
}

static int list_titles(struct gnn_keys *titles, struct gnn_spill *spans, struct gnn_spill *text,
		       struct gnn_error *err)
{
	struct listing listing = { { spans }, { text } };
	int status = gnn_keys_each(titles, list_title, &listing, err);

	gnn_spill_clear(&titles->data);
	status = gnn_emitter_close(&listing.spans, status, err);
	return gnn_emitter_close(&listing.text, status, err);
}

static int copy_title(struct span span, const struct gnn_spill *text, struct gnn_emitter *offsets,
		      struct gnn_emitter *bytes, struct gnn_error *err)
{
	uint64_t end = gnn_emitter_position(bytes) + span.bytes;

	if (span.bytes) {
		void *room = gnn_emit_room(bytes, span.bytes, err);

		if (!room || gnn_spill_read(text, span.start, room, span.bytes, err) < 0)
			return -1;
	}
	return gnn_emit(offsets, &end, sizeof(end), err);
}

static int copy_titles(struct gnn_importer *importer, const struct gnn_spill *spans,
		       const struct gnn_spill *text, struct gnn_error *err)
{
	uint32_t count = importer->contents.node_count;
	struct gnn_emitter offsets = { &importer->arrays[GNN_TITLE_OFFSETS] };
	struct gnn_emitter bytes = { &importer->arrays[GNN_TITLE_BYTES] };
	struct gnn_scanner scanner = { spans };
	int status = gnn_emit_fill(&offsets, 0, sizeof(uint64_t), err);

	for (uint32_t item = 0; status == 0 && item < count; item++) {
		struct span span;

		status = gnn_scan_into(&scanner, &span, sizeof(span), err);
		if (status == 0)
			status = copy_title(span, text, &offsets, &bytes, err);
	}
	gnn_scanner_close(&scanner);
	gnn_importer_declare(importer, GNN_TITLE_OFFSETS, GNN_U64, 1, count + (uint64_t)1);
	gnn_importer_declare(importer, GNN_TITLE_BYTES, GNN_U8, 1, gnn_emitter_position(&bytes));
	return gnn_emitter_close(&offsets, gnn_emitter_close(&bytes, status, err), err);
}

int gnn_importer_make_titles(struct gnn_importer *importer, struct gnn_error *err)
{
	struct gnn_spill spans = { importer->env };
	struct gnn_spill text = { importer->env };
	struct gnn_sink_table *table;
	int status;

	if (gnn_rows_choose(importer, GNN_FIELD_TITLES, &table, err) < 0)
		return -1;
	if (!table)
		return 0;
	status = list_titles(&table->columns[GNN_FIELD_TITLES].keys, &spans, &text, err);
	if (status == 0)
		status = gnn_rows_arrange(importer, table, &spans, sizeof(struct span), 0, err);
	if (status == 0)
		status = copy_titles(importer, &spans, &text, err);
	gnn_spill_clear(&spans);
	gnn_spill_clear(&text);
	return status;
}
