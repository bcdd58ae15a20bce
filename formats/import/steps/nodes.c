/* Decides whether ids are names or indices, and numbers the nodes when they are names. */
#include "formats/import/steps/nodes.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/import/steps/rows.h"
#include "formats/text/cell.h"
#include "lib/bulk/ids/numbering.h"
#include "lib/memory.h"

struct gnn_shown_id gnn_nodes_show(const struct gnn_importer *importer, uint32_t node)
{
	const struct gnn_spill *arrays = importer->arrays;
	uint64_t offset = (uint64_t)node * sizeof(uint64_t);
	struct gnn_shown_id id = { "" };
	struct gnn_error ignored;
	uint64_t span[2] = { 0 };
	int64_t number = node;

	if (arrays[GNN_ID_OFFSETS].bytes) {
		gnn_spill_read(&arrays[GNN_ID_OFFSETS], offset, span, sizeof(span), &ignored);
		gnn_spill_read(&arrays[GNN_ID_BYTES], span[0], id.text,
			       GNN_MIN(span[1] - span[0], sizeof(id.text) - 1), &ignored);
		return id;
	}
	if (arrays[GNN_ID_NUMBERS].bytes)
		gnn_spill_read(&arrays[GNN_ID_NUMBERS], offset, &number, sizeof(number), &ignored);
	snprintf(id.text, sizeof(id.text), "%" PRId64, number);
	return id;
}

int gnn_nodes_refuse_repeat(const struct gnn_importer *importer, const struct gnn_sink_table *table,
			    uint32_t node, uint64_t first_row, uint64_t second_row,
			    struct gnn_error *err)
{
	return gnn_fail(
		err,
		"%s: id '%s' already has a row, at %s; remove one, or see --id-column and --ids",
		gnn_table_place(table, second_row).text, gnn_nodes_show(importer, node).text,
		gnn_table_place(table, first_row).text);
}

static bool has_features(const struct gnn_sink_table *table)
{
	return gnn_table_has(table, GNN_FIELD_FEATURES) ||
	       gnn_table_has(table, GNN_FIELD_ENTRY_COLUMNS);
}

/* How good a claim a table with ids has to list the nodes. At 1 it only adds to what they have. */
static int claim_of(const struct gnn_sink_table *table)
{
	if (table->info.names_nodes)
		return 5;
	if (table->input == GNN_INPUT_NODES)
		return 4;
	if (table->input == GNN_INPUT_GRAPH)
		return 3;
	return has_features(table) ? 2 : 1;
}

static int find_node_tables(struct gnn_census *census, struct gnn_error *err)
{
	GNN_EACH_TABLE(table, census->importer->sink) {
		const struct gnn_sink_table *other = census->positional;

		if (table->info.kind != GNN_TABLE_NODES || !table->rows || census->of_users)
			continue;
		if (gnn_table_has(table, GNN_FIELD_IDS)) {
			if (!census->roster || claim_of(table) > claim_of(census->roster))
				census->roster = table;
		} else if (!other) {
			census->positional = table;
		} else if (other->rows != table->rows) {
			return gnn_fail(err,
					"%s has %" PRIu64 " rows but %s has %" PRIu64
					"; without ids, each needs a row for every node",
					other->info.name, other->rows, table->info.name,
					table->rows);
		}
	}
	return 0;
}

static int add_mentions(struct gnn_census *census, struct gnn_sink_table *table,
			struct gnn_error *err)
{
	static const enum gnn_field fields[] = { GNN_FIELD_SOURCES, GNN_FIELD_TARGETS,
						 GNN_FIELD_IDS };

	for (size_t i = 0; i < GNN_COUNT(fields); i++) {
		struct gnn_mention mention = { table, fields[i], &table->columns[fields[i]],
					       .spellings = { census->importer->env } };
		bool of_users =
			census->importer->options->bipartite && fields[i] == GNN_FIELD_SOURCES;

		if (!gnn_table_has(table, fields[i]) || of_users != census->of_users)
			continue;
		if (gnn_keys_survey(&mention.column->keys, &mention.whole, err) < 0 ||
		    GNN_GROW(census->mentions, census->mention_count + 1, err) < 0)
			return -1;
		census->mentions[census->mention_count++] = mention;
	}
	return 0;
}

static int take_census(struct gnn_census *census, struct gnn_error *err)
{
	if (find_node_tables(census, err) < 0 ||
	    (census->roster && add_mentions(census, census->roster, err) < 0))
		return -1;
	GNN_EACH_TABLE(table, census->importer->sink)
		if (table != census->roster && add_mentions(census, table, err) < 0)
			return -1;
	return 0;
}

static bool ids_are_names(const struct gnn_census *census)
{
	const struct gnn_importer *importer = census->importer;
	bool counted = importer->sink->declared_by != NULL;

	if (census->roster && census->roster->info.names_nodes)
		return true;
	if (importer->options->ids != GNN_IDS_AUTO)
		return importer->options->ids == GNN_IDS_NAME;
	if (census->roster && !census->mentions[0].whole)
		return true;
	GNN_EACH_TABLE(table, importer->sink)
		counted |= table->info.kind == GNN_TABLE_EDGES && table->info.indices;
	return !counted &&
	       (!census->positional || (census->roster && claim_of(census->roster) > 1));
}

/* Beside a roster of names, an array's indices count its rows. */
static bool counts_rows(const struct gnn_census *census, const struct gnn_sink_table *table)
{
	if (!census->roster || table == census->roster || !table->info.indices)
		return false;
	return census->roster->info.names_nodes || census->importer->options->ids != GNN_IDS_NAME ||
	       table->info.kind != GNN_TABLE_EDGES;
}

static int check_row_counts(const struct gnn_census *census, struct gnn_error *err)
{
	const struct gnn_sink_table *positional = census->positional;
	const struct gnn_sink_table *roster = census->roster;
	const struct gnn_sink *sink = census->importer->sink;

	if (sink->first_id && census->importer->options->ids == GNN_IDS_NAME)
		return gnn_fail(err, "%s numbers its nodes, so --ids name does not apply",
				sink->declared_by);
	if (positional && !roster)
		return gnn_fail(
			err, "the rows of %s have no ids to join names by; list them with --nodes",
			positional->info.name);
	if (positional && positional->rows != roster->rows)
		return gnn_fail(err, "%s has %" PRIu64 " rows, but %s names %" PRIu64 " nodes",
				positional->info.name, positional->rows, roster->info.name,
				roster->rows);
	if (roster && sink->declared_by && sink->declared_count != roster->rows &&
	    census->importer->options->ids != GNN_IDS_NAME)
		return gnn_fail(
			err, "%s has %" PRIu64 " nodes, but %s names %" PRIu64 "; see --id-column",
			sink->declared_by, sink->declared_count, roster->info.name, roster->rows);
	return 0;
}

static enum gnn_id_use use_of(const struct gnn_census *census, const struct gnn_sink_table *table)
{
	if (table == census->roster)
		return GNN_IDS_LIST;
	return table->info.kind == GNN_TABLE_SPLIT ? GNN_IDS_LOOK_UP : GNN_IDS_MENTION;
}

/* An array of original ids is taken at its word: there, 7 and 007 are two nodes. */
static int check_spellings(struct gnn_census *census, bool *by_value, struct gnn_error *err)
{
	if (gnn_spellings_record(census, err) < 0)
		return -1;
	if (!census->roster || !census->roster->info.names_nodes ||
	    !census->mentions[0].spellings.bytes)
		return 0;
	for (size_t i = 0; i < census->mention_count; i++)
		gnn_spill_clear(&census->mentions[i].spellings);
	*by_value = false;
	return 0;
}

/* Stops at the first id that is no whole number. */
static int question_id(void *context, uint64_t index, const struct gnn_key *key,
		       struct gnn_error *err)
{
	const struct gnn_mention *mention = context;
	const struct gnn_env *env = mention->spellings.env;
	char buffer[GNN_SPELLING_BYTES];
	struct gnn_bytes text;
	struct gnn_cell id;
	int64_t value;

	if (gnn_key_is_whole(key, &value))
		return 0;
	text = gnn_key_spell(key, buffer);
	id = (struct gnn_cell){ (const char *)text.data, (uint32_t)text.size };
	if (index > 0 && gnn_cell_is_missing(id))
		gnn_warn(env,
			 "%s: took '%s' for a node, so all ids compare as text; if it means a "
			 "missing id, remove the line",
			 gnn_table_place(mention->table, index).text, gnn_cell_shown(id).text);
	else if (index > 0)
		gnn_note(env, "%s: '%s' is the first id that is no whole number",
			 gnn_table_place(mention->table, index).text, gnn_cell_shown(id).text);
	return gnn_fail(err, "found");
}

/* One stray word among numbers parts 7 from 7.0 everywhere, so the user is shown it. */
static void question_words(struct gnn_census *census)
{
	struct gnn_error ignored;

	for (size_t i = 0; i < census->mention_count; i++) {
		struct gnn_mention *mention = &census->mentions[i];

		if (mention->whole)
			continue;
		gnn_keys_each(&mention->column->keys, question_id, mention, &ignored);
		return;
	}
}

static int number_columns(struct gnn_census *census, struct gnn_id_column *columns,
			  struct gnn_error *err)
{
	struct gnn_importer *importer = census->importer;
	struct gnn_numbering numbering = { importer->env, columns, 0,
					   importer->options->ids != GNN_IDS_NAME };

	for (size_t i = 0; i < census->mention_count; i++) {
		const struct gnn_mention *mention = &census->mentions[i];

		if (counts_rows(census, mention->table)) {
			if (gnn_indices_take(mention->table, mention->field, 0,
					     census->roster->rows, err) < 0)
				return -1;
			continue;
		}
		numbering.by_value &= mention->whole;
		columns[numbering.column_count++] =
			(struct gnn_id_column){ use_of(census, mention->table),
						&mention->column->keys, &mention->column->values };
	}
	if (numbering.by_value && check_spellings(census, &numbering.by_value, err) < 0)
		return -1;
	numbering.numbers = &importer->arrays[numbering.by_value ? GNN_ID_NUMBERS : GNN_ID_OFFSETS];
	numbering.text = &importer->arrays[GNN_ID_BYTES];
	if (gnn_number_ids(&numbering, err) < 0)
		return -1;
	importer->contents.node_count = (uint32_t)numbering.count;
	gnn_note(importer->env, "%sids are names, compared %s", gnn_census_side(census),
		 numbering.by_value ? "as whole numbers" : "as text");
	return 0;
}

static int number_names(struct gnn_census *census, struct gnn_error *err)
{
	struct gnn_id_column *columns;
	int status;

	if (check_row_counts(census, err) < 0)
		return -1;
	census->listing = census->roster;
	census->partial = census->roster && claim_of(census->roster) == 1;
	census->listed_count = census->roster ? census->roster->rows : 0;
	if (census->importer->options->ids != GNN_IDS_NAME)
		question_words(census);
	columns = gnn_alloc(census->mention_count, sizeof(*columns), err);
	status = columns ? number_columns(census, columns, err) : -1;
	gnn_free(columns);
	return status;
}

static int refuse_repeats(const struct gnn_importer *importer, struct gnn_error *err)
{
	struct gnn_spill nothing = { importer->env };

	GNN_EACH_TABLE(table, importer->sink)
		if (table->info.kind == GNN_TABLE_NODES &&
		    gnn_rows_arrange(importer, table, &nothing, 0, 0, err) < 0)
			return -1;
	return 0;
}

/* Ids that equal the node numbers are not stored. */
static int declare_id_numbers(struct gnn_importer *importer, struct gnn_error *err)
{
	struct gnn_scanner ids = { &importer->arrays[GNN_ID_NUMBERS] };
	uint32_t count = ids.spill->bytes ? importer->contents.node_count : 0;
	uint32_t node = 0;
	int status = 0;

	for (int64_t id; node < count; node++) {
		status = gnn_scan_into(&ids, &id, sizeof(id), err);
		if (status < 0 || id != node)
			break;
	}
	gnn_scanner_close(&ids);
	if (node < count)
		gnn_importer_declare(importer, GNN_ID_NUMBERS, GNN_I64, 1, count);
	return status;
}

static int declare_ids(struct gnn_importer *importer, struct gnn_error *err)
{
	uint64_t count = importer->contents.node_count;
	uint64_t bytes;

	if (!importer->arrays[GNN_ID_OFFSETS].bytes)
		return declare_id_numbers(importer, err);
	if (gnn_spill_read(&importer->arrays[GNN_ID_OFFSETS], count * sizeof(bytes), &bytes,
			   sizeof(bytes), err) < 0)
		return -1;
	gnn_importer_declare(importer, GNN_ID_OFFSETS, GNN_U64, 1, count + 1);
	gnn_importer_declare(importer, GNN_ID_BYTES, GNN_U8, 1, bytes);
	return 0;
}

static int number_nodes(struct gnn_census *census, struct gnn_error *err)
{
	struct gnn_importer *importer = census->importer;

	if (take_census(census, err) < 0)
		return -1;
	if (!census->mention_count && !census->positional && !importer->sink->declared_count)
		return gnn_fail(err, "%s holds no edges and no nodes",
				importer->options->inputs.words[0]);
	if ((ids_are_names(census) ? number_names : gnn_indices_number)(census, err) < 0 ||
	    (!census->of_users && refuse_repeats(importer, err) < 0) ||
	    gnn_spellings_review(census, err) < 0 || gnn_dangling_settle(census, err) < 0)
		return -1;
	return declare_ids(importer, err);
}

static int number_side(struct gnn_importer *importer, bool of_users, struct gnn_error *err)
{
	struct gnn_census census = { importer, of_users };
	int status = number_nodes(&census, err);

	for (size_t i = 0; i < census.mention_count; i++)
		gnn_spill_clear(&census.mentions[i].spellings);
	gnn_free(census.mentions);
	return status;
}

int gnn_importer_number_nodes(struct gnn_importer *importer, struct gnn_error *err)
{
	return number_side(importer, false, err);
}

static void move_array(struct gnn_importer *importer, enum gnn_array to, enum gnn_array from)
{
	gnn_spill_move(&importer->arrays[to], &importer->arrays[from]);
	importer->contents.arrays[to] = importer->contents.arrays[from];
	importer->contents.arrays[from] = (struct gnn_shape){ 0 };
}

/* Users are numbered as if they were the nodes, and then make way for the items. */
int gnn_importer_number_users(struct gnn_importer *importer, struct gnn_error *err)
{
	if (number_side(importer, true, err) < 0)
		return -1;
	move_array(importer, GNN_USER_ID_NUMBERS, GNN_ID_NUMBERS);
	move_array(importer, GNN_USER_ID_OFFSETS, GNN_ID_OFFSETS);
	move_array(importer, GNN_USER_ID_BYTES, GNN_ID_BYTES);
	importer->contents.user_count = importer->contents.node_count;
	importer->contents.node_count = 0;
	return 0;
}
