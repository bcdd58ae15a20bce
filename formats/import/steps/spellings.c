/*
 * Ids that compare by value may be spelled in several ways. Each gets a signature: 0 if it is
 * plain, its length if it is digits with leading zeros, else a hash. Sorting these by node shows
 * where a file is of two minds, and which ids always had their zeros, as postal codes do.
 */
#include "formats/import/steps/nodes.h"

#include "formats/import/steps/rows.h"
#include "lib/memory.h"
#include "lib/whole.h"

#define PLAIN 0
#define MOST_PADDED_BYTES 255
#define MIXED UINT32_MAX

struct signer {
	struct gnn_emitter out;
	bool odd;
};

struct review {
	struct gnn_census *census;
	struct gnn_spill widths; /* u8 for each node: 0, or the length with leading zeros */
	bool padded;
	bool warned;
};

static uint32_t signature_of(const struct gnn_key *key)
{
	struct gnn_bytes text = key->text;
	size_t sign = text.size > 1 && text.data[0] == '-';
	size_t end = sign;

	if (key->kind != GNN_KEY_TEXT)
		return PLAIN;
	while (end < text.size && text.data[end] >= '0' && text.data[end] <= '9')
		end++;
	if (end == text.size && (text.size <= 1 || text.data[sign] != '0'))
		return PLAIN;
	if (end == text.size && !sign && text.size <= MOST_PADDED_BYTES)
		return (uint32_t)text.size;
	return (uint32_t)gnn_bytes_hash(text) | (MOST_PADDED_BYTES + 1);
}

static int sign_key(void *context, uint64_t index, const struct gnn_key *key, struct gnn_error *err)
{
	struct signer *signer = context;
	uint32_t signature = signature_of(key);

	(void)index;
	signer->odd |= signature != PLAIN;
	return gnn_emit(&signer->out, &signature, sizeof(signature), err);
}

int gnn_spellings_record(struct gnn_census *census, struct gnn_error *err)
{
	for (size_t i = 0; i < census->mention_count; i++) {
		struct gnn_mention *mention = &census->mentions[i];
		const struct gnn_keys *keys = &mention->column->keys;
		struct signer signer = { { &mention->spellings } };

		if (!(keys->kinds & GNN_KEY_TEXT) || !keys->data.bytes)
			continue;
		if (gnn_emitter_close(&signer.out, gnn_keys_each(keys, sign_key, &signer, err),
				      err) < 0)
			return -1;
		if (!signer.odd)
			gnn_spill_clear(&mention->spellings);
	}
	return 0;
}

static void compare_spellings(struct review *review, const struct gnn_sorted_row *a,
			      const struct gnn_sorted_row *b)
{
	const struct gnn_census *census = review->census;
	const struct gnn_sink_table *table = census->mentions[a->list].table;

	if (review->warned || table != census->mentions[b->list].table)
		return;
	review->warned = true;
	gnn_warn(census->importer->env,
		 "%s and %s spell the id %s in two ways, which were taken for one node; "
		 "--ids name keeps them apart",
		 gnn_table_place(table, a->index).text, gnn_table_place(table, b->index).text,
		 gnn_nodes_show(census->importer, a->node).text);
}

static int finish_node(struct review *review, struct gnn_emitter *widths, uint32_t node,
		       uint32_t signature, struct gnn_error *err)
{
	uint8_t width = signature <= MOST_PADDED_BYTES ? (uint8_t)signature : 0;

	if (node == GNN_NO_NODE)
		return 0;
	review->padded |= width != 0;
	if (gnn_emit_fill(widths, 0, node - gnn_emitter_position(widths), err) < 0)
		return -1;
	return gnn_emit(widths, &width, sizeof(width), err);
}

static int review_sorted(struct review *review, struct gnn_scanner *sorted,
			 struct gnn_emitter *widths, struct gnn_error *err)
{
	struct {
		struct gnn_sorted_row row;
		uint32_t signature;
	} last = { { GNN_NO_NODE } }, next;
	uint32_t shared = MIXED;

	for (uint64_t left = sorted->spill->bytes / sizeof(next); left; left--, last = next) {
		if (gnn_scan_into(sorted, &next, sizeof(next), err) < 0)
			return -1;
		if (next.row.node != last.row.node) {
			if (finish_node(review, widths, last.row.node, shared, err) < 0)
				return -1;
			shared = next.signature;
		} else if (next.signature != last.signature) {
			compare_spellings(review, &last.row, &next.row);
			shared = MIXED;
		}
	}
	return finish_node(review, widths, last.row.node, shared, err);
}

static int find_widths(struct review *review, struct gnn_error *err)
{
	const struct gnn_census *census = review->census;
	struct gnn_row_list *lists = gnn_alloc(census->mention_count, sizeof(*lists), err);
	struct gnn_spill sorted = { census->importer->env };
	struct gnn_scanner scanner = { &sorted };
	struct gnn_emitter widths = { &review->widths };
	const struct gnn_spill nothing = { 0 };
	int status;

	if (!lists)
		return -1;
	for (size_t i = 0; i < census->mention_count; i++) {
		const struct gnn_mention *mention = &census->mentions[i];
		bool spelled = !mention->table->info.indices || mention->spellings.bytes;

		lists[i].nodes = spelled ? &mention->column->values : &nothing;
		lists[i].rows = &mention->spellings;
	}
	status = gnn_rows_sort(census->importer, lists, census->mention_count, sizeof(uint32_t),
			       &sorted, err);
	if (status == 0)
		status = review_sorted(review, &scanner, &widths, err);
	gnn_free(lists);
	gnn_scanner_close(&scanner);
	gnn_spill_clear(&sorted);
	return gnn_emitter_close(&widths, status, err);
}

static int pad_id(int64_t id, size_t width, struct gnn_emitter *offsets, struct gnn_emitter *text,
		  struct gnn_error *err)
{
	char digits[GNN_WHOLE_BYTES];
	size_t length = gnn_whole_spell(id, digits);
	uint64_t end;

	if (gnn_emit_fill(text, '0', GNN_MAX(width, length) - length, err) < 0 ||
	    gnn_emit(text, digits, length, err) < 0)
		return -1;
	end = gnn_emitter_position(text);
	return gnn_emit(offsets, &end, sizeof(end), err);
}

static int pad_ids(const struct review *review, struct gnn_error *err)
{
	struct gnn_importer *importer = review->census->importer;
	struct gnn_scanner numbers = { &importer->arrays[GNN_ID_NUMBERS] };
	struct gnn_scanner widths = { &review->widths };
	struct gnn_emitter offsets = { &importer->arrays[GNN_ID_OFFSETS] };
	struct gnn_emitter text = { &importer->arrays[GNN_ID_BYTES] };
	int status = gnn_emit_fill(&offsets, 0, sizeof(uint64_t), err);

	for (uint32_t node = 0; status == 0 && node < importer->contents.node_count; node++) {
		int64_t id = node;
		uint8_t width = 0;

		if (numbers.spill->bytes)
			status = gnn_scan_into(&numbers, &id, sizeof(id), err);
		if (status == 0 && node < review->widths.bytes)
			status = gnn_scan_into(&widths, &width, sizeof(width), err);
		if (status == 0)
			status = pad_id(id, width, &offsets, &text, err);
	}
	gnn_scanner_close(&numbers);
	gnn_scanner_close(&widths);
	gnn_spill_clear(&importer->arrays[GNN_ID_NUMBERS]);
	return gnn_emitter_close(&offsets, gnn_emitter_close(&text, status, err), err);
}

int gnn_spellings_review(struct gnn_census *census, struct gnn_error *err)
{
	struct review review = { census, { census->importer->env } };
	bool odd = false;
	int status;

	for (size_t i = 0; i < census->mention_count; i++)
		odd |= census->mentions[i].spellings.bytes != 0;
	if (!odd)
		return 0;
	status = find_widths(&review, err);
	if (status == 0 && review.padded)
		status = pad_ids(&review, err);
	gnn_spill_clear(&review.widths);
	return status;
}
