/* Ids that have no row in the table of nodes. They were numbered after those that have. */
#include "formats/import/steps/nodes.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_COMPARED_IDS 1000000

struct tally {
	uint64_t mentions;
	uint64_t dangling;
	const struct gnn_sink_table *table; /* where the first is */
	uint64_t record;
	uint32_t node;
};

static int tally_mention(const struct gnn_census *census, const struct gnn_mention *mention,
			 struct tally *tally, struct gnn_error *err)
{
	struct gnn_scanner nodes = { &mention->column->values };
	int status = 0;

	tally->mentions += mention->column->count;
	for (uint64_t record = 0; record < mention->column->count; record++) {
		uint32_t node;

		status = gnn_scan_into(&nodes, &node, sizeof(node), err);
		if (status < 0)
			break;
		if (node < census->listed_count)
			continue;
		if (!tally->dangling++ ||
		    (tally->table == mention->table && record < tally->record)) {
			tally->table = mention->table;
			tally->record = record;
			tally->node = node;
		}
	}
	gnn_scanner_close(&nodes);
	return status;
}

/* The table's column that holds the most ids of nodes in a range, if any. */
static const char *matching_column(const struct gnn_importer *importer,
				   const struct gnn_sink_table *table, uint64_t first, uint64_t end)
{
	const char *best = NULL;
	uint64_t best_count = 0;

	end = GNN_MIN(end, first + MOST_COMPARED_IDS / GNN_MAX(table->offer_count, 1));
	for (size_t i = 0; i < table->offer_count; i++) {
		uint64_t count = 0;

		for (uint64_t node = first; node < end; node++) {
			struct gnn_shown_id id = gnn_nodes_show(importer, (uint32_t)node);

			count += gnn_dictionary_find(
					 &table->offers[i].sample,
					 (struct gnn_bytes){ id.text, strlen(id.text) }) >= 0;
		}
		if (count > best_count) {
			best = table->offers[i].column;
			best_count = count;
		}
	}
	return best;
}

static int refuse_mismatch(const struct gnn_census *census, const struct tally *tally,
			   struct gnn_error *err)
{
	const struct gnn_importer *importer = census->importer;
	const struct gnn_sink_table *listing = census->listing;
	const struct gnn_sink_table *table = tally->table;
	bool edges = table->info.kind == GNN_TABLE_EDGES;
	const char *own = matching_column(importer, table, 0, census->listed_count);
	const char *other = matching_column(importer, listing, census->listed_count,
					    importer->contents.node_count);
	char remedy[400] = "see --id-column and --ids, or give --dangling keep if that is right";

	if (other)
		snprintf(remedy, sizeof(remedy),
			 "its column %.100s matches, so try --id-column %.100s", other, other);
	else if (own)
		snprintf(remedy, sizeof(remedy), "column %.100s matches, so see %s", own,
			 edges ? "--source-column and --target-column" : "--id-column");
	return gnn_fail(err,
			"%s: id '%s' has no row in %s, nor have most ids (%" PRIu64 " of %" PRIu64
			"); %s",
			gnn_table_place(table, tally->record).text,
			gnn_nodes_show(importer, tally->node).text, listing->info.name,
			tally->dangling, tally->mentions, remedy);
}

static bool is_mismatch(const struct gnn_census *census, const struct tally *tally)
{
	const struct gnn_import_options *options = census->importer->options;

	if (options->dangling_given && options->dangling == GNN_DANGLING_KEEP)
		return false;
	if (census->partial || options->dangling == GNN_DANGLING_DROP)
		return tally->dangling && tally->dangling == tally->mentions;
	return tally->dangling > tally->mentions / 2;
}

static int tally_kind(const struct gnn_census *census, enum gnn_table_kind kind,
		      struct tally *tally, struct gnn_error *err)
{
	for (size_t i = 0; i < census->mention_count; i++) {
		const struct gnn_mention *mention = &census->mentions[i];

		if (mention->table->info.kind == kind && mention->table != census->listing &&
		    tally_mention(census, mention, tally, err) < 0)
			return -1;
	}
	return is_mismatch(census, tally) ? refuse_mismatch(census, tally, err) : 0;
}

static int apply_rule(const struct gnn_census *census, const struct tally *first,
		      struct gnn_error *err)
{
	struct gnn_importer *importer = census->importer;
	uint64_t count = importer->contents.node_count - census->listed_count;
	struct gnn_place place = gnn_table_place(first->table, first->record);
	struct gnn_shown_id id = gnn_nodes_show(importer, first->node);
	const char *listing = census->listing->info.name;

	if (importer->options->dangling == GNN_DANGLING_FAIL)
		return gnn_fail(
			err,
			"%s: id '%s' has no row in %s; add one, or give --dangling keep or drop",
			place.text, id.text, listing);
	if (importer->options->dangling == GNN_DANGLING_DROP) {
		gnn_note(importer->env,
			 "dropped %" PRIu64 " dangling id%s with no row in %s, such as '%s' at %s",
			 count, gnn_plural(count), listing, id.text, place.text);
		importer->contents.node_count = (uint32_t)census->listed_count;
	} else if (!census->partial) {
		gnn_warn(importer->env,
			 "kept %" PRIu64
			 " dangling id%s with no row in %s, such as '%s' at %s, with zero "
			 "features and no %s; see --dangling",
			 count, gnn_plural(count), listing, id.text, place.text,
			 importer->options->bipartite ? "title" : "label");
	}
	return 0;
}

int gnn_dangling_settle(struct gnn_census *census, struct gnn_error *err)
{
	static const enum gnn_table_kind kinds[] = { GNN_TABLE_EDGES, GNN_TABLE_ENTRIES,
						     GNN_TABLE_NODES };
	struct tally first = { 0 };

	if (!census->listing || census->importer->contents.node_count == census->listed_count)
		return 0;
	for (size_t i = 0; i < GNN_COUNT(kinds); i++) {
		struct tally tally = { 0 };

		if (tally_kind(census, kinds[i], &tally, err) < 0)
			return -1;
		if (!first.table)
			first = tally;
	}
	return first.table ? apply_rule(census, &first, err) : 0;
}
