#include <inttypes.h>
#include <string.h>

#include "formats/text/table/table.h"
#include "lib/memory.h"

#define MOST_OFFERED_COLUMNS 32
#define MOST_NAMED_NUMBERS 12
#define MOST_TITLE_BYTES 1024

static int add_label(const struct gnn_table_plan *plan, struct gnn_cell cell,
		     struct gnn_parsed_field *field, struct gnn_error *err)
{
	const struct gnn_schema *like = plan->options->like;
	bool lists = plan->options->label_type == GNN_LABELS_MULTI ||
		     (like && like->label_type == GNN_LABELS_MULTI);
	char *comma;

	if (gnn_parsed_add_text(field, cell, err) < 0)
		return -1;
	if (lists || !plan->file->dialect.decimal_comma || !gnn_cell_is_number(cell, true))
		return 0;
	comma = memchr(field->data + field->bytes - cell.bytes, ',', cell.bytes);
	if (comma)
		*comma = '.';
	return 0;
}

/* A spreadsheet's last row would otherwise pass for a node, and a large one. */
static int refuse_totals(const struct gnn_table_plan *plan, const struct gnn_cell *cells,
			 struct gnn_error *err)
{
	const struct gnn_text_file *file = plan->file;
	struct gnn_cell id = cells[plan->id];
	bool untitled = plan->title != GNN_NO_COLUMN && cells[plan->title].bytes == 0;

	if (gnn_lower(id.text[0]) != 't' || gnn_cell_rank(id, "total totals total:") < 0 ||
	    file->sample_count == 0 ||
	    !(untitled || gnn_cell_is_number(gnn_text_sample(file, 0, plan->id), false)) ||
	    plan->options->ids == GNN_IDS_NAME || file->dialect.escaped)
		return 0;
	return gnn_fail(err, "this looks like a row of totals; remove it, or give --ids name");
}

/* Prose may be of any length, so a long title is cut, between characters. */
static int add_title(struct gnn_cell cell, struct gnn_parsed_field *field, struct gnn_error *err)
{
	if (cell.bytes > MOST_TITLE_BYTES) {
		cell.bytes = MOST_TITLE_BYTES;
		while (cell.bytes && (cell.text[cell.bytes] & 0xc0) == 0x80)
			cell.bytes--;
	}
	return gnn_parsed_add_text(field, cell, err);
}

static int add_row(struct gnn_table_plan *plan, const struct gnn_cursor *cursor,
		   struct gnn_parsed *batch, struct gnn_error *err)
{
	const struct gnn_text_file *file = plan->file;
	const struct gnn_cell *cells = cursor->cells;
	struct gnn_parsed_field *fields = batch->fields;
	double seconds;

	if (plan->id != GNN_NO_COLUMN &&
	    (gnn_text_id(file, cursor, plan->id, &fields[GNN_FIELD_IDS], err) < 0 ||
	     refuse_totals(plan, cells, err) < 0))
		return -1;
	if (plan->features.width && gnn_features_encode(&plan->features, cells, batch, err) < 0)
		return -1;
	if (plan->labels.count == 1
		    ? add_label(plan, cells[plan->labels.columns[0]], &fields[GNN_FIELD_LABELS],
				err)
		    : gnn_text_numbers(file, &plan->labels, cells, &fields[GNN_FIELD_LABELS], err))
		return -1;
	if (gnn_text_numbers(file, &plan->positions, cells, &fields[GNN_FIELD_POSITIONS], err) < 0)
		return -1;
	if (plan->time != GNN_NO_COLUMN &&
	    (gnn_text_time(file, cells[plan->time], plan->time, &seconds, err) < 0 ||
	     gnn_parsed_add_f64(&fields[GNN_FIELD_TIMES], seconds, err) < 0))
		return -1;
	if (plan->title != GNN_NO_COLUMN &&
	    add_title(cells[plan->title], &fields[GNN_FIELD_TITLES], err) < 0)
		return -1;
	return gnn_parsed_add_records(batch, cursor->line, 1, err);
}

static int parse(void *context, struct gnn_cursor *cursor, struct gnn_parsed *batch,
		 struct gnn_error *err)
{
	struct gnn_table_plan *plan = context;
	int status;

	while ((status = gnn_text_next_row(plan->file, cursor, err)) > 0)
		if (add_row(plan, cursor, batch, err) < 0)
			return -1;
	return status;
}

static void account_for(struct gnn_account *account, const char *use,
			const struct gnn_text_file *file, const struct gnn_column_list *list)
{
	if (list->count)
		gnn_account_add(account, "; %s %s", use, gnn_columns_shown(file, list).text);
}

static void account_for_kinds(struct gnn_account *account, const struct gnn_table_plan *plan)
{
	const struct gnn_features *features = &plan->features;

	for (uint32_t i = 0; i < features->count; i++) {
		const struct gnn_feature *feature = &features->list[i];

		if (feature->kind != GNN_COLUMN_NUMBER)
			gnn_account_add(account, "; %s as %s, %u wide",
					gnn_column_shown(features->file, feature->column).text,
					gnn_column_kind_name(feature->kind), feature->width);
		else if (gnn_table_has_items(plan) && features->count <= MOST_NAMED_NUMBERS)
			gnn_account_add(account, "; %s as number",
					gnn_column_shown(features->file, feature->column).text);
	}
	if (gnn_table_has_items(plan) && features->count > MOST_NAMED_NUMBERS)
		gnn_account_add(account, "; any other features as numbers");
}

static int describe(const struct gnn_table_plan *plan, struct gnn_error *err)
{
	const struct gnn_text_file *file = plan->file;
	struct gnn_column_list features = { 0 }, unused = { 0 };
	struct gnn_account account = { .bytes = 0 };
	int status = 0;

	for (uint32_t i = 0; status == 0 && i < plan->features.count; i++)
		status = gnn_column_list_add(&features, plan->features.list[i].column, err);
	for (uint32_t column = 0; status == 0 && column < file->width; column++)
		if (!plan->taken[column])
			status = gnn_column_list_add(&unused, column, err);
	if (plan->id == GNN_NO_COLUMN)
		gnn_account_add(&account, "no ids, so row i is node i");
	else
		gnn_account_add(&account, "ids in %s", gnn_column_shown(file, plan->id).text);
	account_for(&account, "labels in", file, &plan->labels);
	if (plan->title != GNN_NO_COLUMN)
		gnn_account_add(&account, "; titles in %s",
				gnn_column_shown(file, plan->title).text);
	else if (gnn_table_has_items(plan))
		gnn_account_add(&account, "; no titles (see --title-column)");
	else if (plan->input == GNN_INPUT_NODES && !plan->labels.count && !plan->options->labels)
		gnn_account_add(&account, "; no labels (see --label-column)");
	account_for(&account, "features in", file, &features);
	account_for(&account, "positions in", file, &plan->positions);
	if (plan->time != GNN_NO_COLUMN)
		gnn_account_add(&account, "; times in %s", gnn_column_shown(file, plan->time).text);
	if (plan->parts != GNN_NO_COLUMN)
		gnn_account_add(&account, "; a split in %s",
				gnn_column_shown(file, plan->parts).text);
	account_for(&account, "left out", file, &unused);
	account_for_kinds(&account, plan);
	gnn_note(file->env, "%s: %s; %s", file->name, gnn_text_form(file).text, account.text);
	gnn_free(features.columns);
	gnn_free(unused.columns);
	return status;
}

static int name_labels(const struct gnn_table_plan *plan, struct gnn_schema *schema,
		       struct gnn_error *err)
{
	if (plan->labels.count < 2 || !plan->file->names)
		return 0;
	schema->label_names = gnn_alloc(plan->labels.count, sizeof(char *), err);
	if (!schema->label_names)
		return -1;
	schema->label_width = plan->labels.count;
	for (uint32_t i = 0; i < plan->labels.count; i++) {
		schema->label_names[i] =
			gnn_strdup(plan->file->names[plan->labels.columns[i]], err);
		if (!schema->label_names[i])
			return -1;
	}
	return 0;
}

/* Columns that --like found by a similar name take its spelling, so that the schemas match. */
static int adopt_names(struct gnn_schema *schema, const struct gnn_schema *like,
		       struct gnn_error *err)
{
	if (!like || like->column_count != schema->column_count)
		return 0;
	for (uint32_t i = 0; i < schema->column_count; i++) {
		char *name = gnn_strdup(like->columns[i].name, err);

		if (!name)
			return -1;
		gnn_free(schema->columns[i].name);
		schema->columns[i].name = name;
	}
	return 0;
}

/* gnn-export writes a node's several classes as [a|b]. */
static bool has_class_lists(const struct gnn_table_plan *plan)
{
	const struct gnn_text_file *file = plan->file;
	bool several = false;

	for (uint32_t row = 0; plan->labels.count == 1 && row < file->sample_count; row++) {
		struct gnn_cell cell = gnn_text_sample(file, row, plan->labels.columns[0]);

		if (cell.bytes && (cell.text[0] != '[' || cell.text[cell.bytes - 1] != ']'))
			return false;
		several |= gnn_cell_has(cell, '|') || cell.bytes == 2 ||
			   (cell.bytes && file->dialect.escaped);
	}
	return several;
}

static int declare(const struct gnn_table_plan *plan, struct gnn_sink_table *table,
		   struct gnn_error *err)
{
	const struct gnn_features *features = &plan->features;
	struct gnn_schema *schema = gnn_sink_schema(table);

	if (plan->labels.count)
		gnn_sink_set_width(table, GNN_FIELD_LABELS, plan->labels.count, false);
	if (has_class_lists(plan))
		schema->label_type = GNN_LABELS_MULTI;
	if (plan->positions.count)
		gnn_sink_set_width(table, GNN_FIELD_POSITIONS, plan->positions.count, false);
	if (features->width) {
		gnn_sink_set_width(table,
				   features->sparse ? GNN_FIELD_ENTRY_COLUMNS : GNN_FIELD_FEATURES,
				   features->width, false);
		if (gnn_features_describe(features, schema, err) < 0 ||
		    adopt_names(schema, plan->options->like, err) < 0)
			return -1;
	}
	return name_labels(plan, schema, err);
}

static int offer_column(const struct gnn_text_file *file, uint32_t column,
			struct gnn_sink_table *table, struct gnn_error *err)
{
	struct gnn_parsed_field field = { 0 };
	struct gnn_account name = { .bytes = 0 };
	int status = 0;

	for (uint32_t row = 0; status == 0 && row < file->sample_count; row++) {
		struct gnn_cell cell = gnn_text_sample(file, row, column);

		if (cell.bytes && cell.bytes <= GNN_MAX_ID_BYTES)
			status = gnn_parsed_add_text(&field, cell, err);
	}
	if (file->names && file->names[column][0])
		gnn_account_add(&name, "%s", file->names[column]);
	else
		gnn_account_add(&name, "%u", column + 1);
	if (status == 0 && field.count) {
		struct gnn_values sample = gnn_parsed_values(&field);

		status = gnn_sink_offer_ids(table, name.text, &sample, err);
	}
	gnn_parsed_field_free(&field);
	return status;
}

static int offer_other_ids(const struct gnn_table_plan *plan, struct gnn_sink_table *table,
			   struct gnn_error *err)
{
	const struct gnn_text_file *file = plan->file;

	if (plan->id == GNN_NO_COLUMN)
		return 0;
	for (uint32_t column = 0; column < file->width && column < MOST_OFFERED_COLUMNS; column++)
		if (column != plan->id && gnn_column_overlap(file, column, column) == 0 &&
		    offer_column(file, column, table, err) < 0)
			return -1;
	return 0;
}

/* In a file of one column, an empty line may be an empty value; to guess would shift the rest. */
static bool has_doubtful_gaps(const struct gnn_table_plan *plan)
{
	const struct gnn_text_file *file = plan->file;

	return file->width == 1 && plan->id == GNN_NO_COLUMN && file->sample_count &&
	       file->last_line - file->sample[0].line >=
		       file->records + file->comments.count + file->headers.count;
}

static bool may_lack_labels(const struct gnn_table_plan *plan)
{
	const struct gnn_text_file *file = plan->file;

	return !file->names && plan->labels.count && !plan->options->label_column &&
	       file->width > 2 && file->sample_count && file->sample[0].count > file->width &&
	       gnn_column_census(file, file->width - 1).numbers;
}

static int review(const struct gnn_table_plan *plan, struct gnn_error *err)
{
	const struct gnn_text_file *file = plan->file;

	if (file->records == 0)
		return gnn_fail(err, "%s has no rows; leave it out, or give a table with a row %s",
				file->name, gnn_table_has_items(plan) ? "an item" : "a node");
	if (has_doubtful_gaps(plan))
		return gnn_fail(err,
				"%s has empty lines among its rows, which have no ids; write \"\" "
				"on each for a node without a value, or remove them",
				file->name);
	if (may_lack_labels(plan))
		gnn_warn(file->env,
			 "%s: the last column is empty, so the labels are those of column %u; if "
			 "that is a feature, give --label-column none",
			 file->name, file->width);
	if (plan->features.filled)
		gnn_note(file->env, "%s: missing values filled: %" PRIu64, file->name,
			 (uint64_t)plan->features.filled);
	if (plan->features.unknown_words)
		gnn_warn(file->env,
			 "%s: values left out as --like has no feature for them: %" PRIu64,
			 file->name, (uint64_t)plan->features.unknown_words);
	return 0;
}

static int pour_rows(const struct gnn_reading *reading, struct gnn_table_plan *plan,
		     struct gnn_error *err)
{
	struct gnn_text_file *file = plan->file;
	struct gnn_table_info info = { .kind = GNN_TABLE_NODES, .name = file->name };
	struct gnn_sink_table *table;

	if (gnn_table_plan_make(plan, err) < 0 || describe(plan, err) < 0)
		return -1;
	gnn_table_list_choosable(plan, info.choosable);
	table = gnn_sink_add_table(reading->sink, &info, err);
	if (!table || declare(plan, table, err) < 0 || offer_other_ids(plan, table, err) < 0 ||
	    gnn_text_pour(file, parse, plan, table, err) < 0 || review(plan, err) < 0)
		return -1;
	return plan->parts == GNN_NO_COLUMN ? 0 : gnn_table_read_parts(reading, plan, err);
}

static int read_open_table(const struct gnn_reading *reading, struct gnn_text_file *file,
			   enum gnn_input input, struct gnn_error *err)
{
	struct gnn_table_plan plan = { .file = file, .options = reading->options, .input = input };
	int status;

	if (input == GNN_INPUT_FEATURES && gnn_table_has_triplets(file, reading->options))
		return gnn_table_read_triplets(reading, file, err);
	status = pour_rows(reading, &plan, err);
	gnn_table_plan_free(&plan);
	return status;
}

int gnn_text_read_table(const struct gnn_reading *reading, struct gnn_source *source,
			enum gnn_input input, struct gnn_error *err)
{
	const struct gnn_import_options *options = reading->options;
	bool may_reread = input == GNN_INPUT_FEATURES || input == GNN_INPUT_NODES;
	struct gnn_text_hints hints = {
		.purpose = GNN_TEXT_TABLE,
		.delimiter = options->delimiter,
		.header = options->escaped ? GNN_HEADER_YES : options->header,
		.escaped = options->escaped,
		.interactions = options->bipartite,
		.names = { options->id_column, options->label_column, options->feature_columns,
			   options->position_columns, options->node_time_column,
			   options->title_column },
	};
	struct gnn_text_file file;
	int status;

	if (may_reread && gnn_source_keep(source, err) < 0)
		return -1;
	status = gnn_text_open(&file, source, &hints, reading->env, err);
	if (status == 0)
		status = read_open_table(reading, &file, input, err);
	gnn_text_close(&file);
	return status;
}
