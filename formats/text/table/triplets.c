/* Sparse features as lines of node, feature and value; without a value, it is 1. */
#include <math.h>
#include <string.h>

#include "formats/text/table/table.h"

#define INDEX_NAMES "featureid featureindex featureidx featid feature column col index word wordid"
#define VALUE_NAMES "value val weight count data"
#define FEWEST_ROWS 4

struct triplets {
	const struct gnn_text_file *file;
	enum gnn_missing_rule missing;
	uint32_t id;
	uint32_t index;
	uint32_t value; /* or GNN_NO_COLUMN */
};

static struct triplets find_columns(const struct gnn_text_file *file)
{
	struct triplets named = { .file = file,
				  .id = gnn_column_named(file, GNN_ID_NAMES " row"),
				  .index = gnn_column_named(file, INDEX_NAMES),
				  .value = gnn_column_named(file, VALUE_NAMES) };

	if (named.id != GNN_NO_COLUMN && named.index != GNN_NO_COLUMN &&
	    (file->width == 2 || named.value != GNN_NO_COLUMN))
		return named;
	return (struct triplets){ .file = file,
				  .index = 1,
				  .value = file->width > 2 ? 2 : GNN_NO_COLUMN };
}

/* A node's lines stand together and name no feature twice, as a matrix's rows hardly would. */
static bool is_grouped(const struct gnn_text_file *file)
{
	uint32_t group = 0;

	for (uint32_t row = 1; row < file->sample_count; row++) {
		struct gnn_cell id = gnn_text_sample(file, row, 0);

		if (!gnn_cell_equal(id, gnn_text_sample(file, group, 0)))
			group = row;
		for (uint32_t k = 0; k < row; k++)
			if (gnn_cell_equal(id, gnn_text_sample(file, k, 0)) &&
			    (k < group || gnn_cell_equal(gnn_text_sample(file, row, 1),
							 gnn_text_sample(file, k, 1))))
				return false;
	}
	return file->sample_count >= FEWEST_ROWS;
}

bool gnn_table_has_triplets(const struct gnn_text_file *file,
			    const struct gnn_import_options *options)
{
	struct triplets columns = find_columns(file);
	struct gnn_census ids, indices;

	if (file->width < 2 || file->width > 3 || options->feature_columns ||
	    options->column_types.count ||
	    (options->id_column && strcmp(options->id_column, "none") == 0))
		return false;
	ids = gnn_column_census(file, columns.id);
	indices = gnn_column_census(file, columns.index);
	if (ids.wholes < ids.numbers || indices.wholes < indices.present || !indices.present)
		return false;
	if (gnn_column_named(file, "featureid featureindex featureidx") == columns.index)
		return true;
	if (gnn_column_overlap(file, columns.id, columns.id) == 0)
		return false;
	if (file->names)
		return gnn_column_named(file, INDEX_NAMES) == columns.index;
	return file->width == 3 && (options->id_column || ids.numbers == 0 || is_grouped(file));
}

static int read_value(const struct triplets *triplets, const struct gnn_cursor *cursor,
		      float *value, struct gnn_error *err)
{
	*value = 1;
	if (triplets->value == GNN_NO_COLUMN)
		return 0;
	if (gnn_text_number(triplets->file, cursor->cells[triplets->value], triplets->value, value,
			    err) < 0)
		return -1;
	if (isfinite(*value))
		return 0;
	*value = 0;
	if (triplets->missing == GNN_MISSING_ZERO)
		return 0;
	return gnn_fail(err,
			"the value '%s' is no finite number; give --missing zero to pass over it",
			gnn_cell_shown(cursor->cells[triplets->value]).text);
}

static int parse(void *context, struct gnn_cursor *cursor, struct gnn_parsed *batch,
		 struct gnn_error *err)
{
	const struct triplets *triplets = context;
	const struct gnn_text_file *file = triplets->file;
	struct gnn_parsed_field *fields = batch->fields;
	int status;

	while ((status = gnn_text_next_row(file, cursor, err)) > 0) {
		uint32_t index;
		float value;

		if (gnn_text_id(file, cursor, triplets->id, &fields[GNN_FIELD_IDS], err) < 0 ||
		    gnn_feature_index(file, triplets->index, cursor->cells[triplets->index], &index,
				      err) < 0 ||
		    read_value(triplets, cursor, &value, err) < 0 ||
		    gnn_parsed_add_u32(&fields[GNN_FIELD_ENTRY_COLUMNS], index, err) < 0 ||
		    gnn_parsed_add_f32(&fields[GNN_FIELD_ENTRY_VALUES], value, err) < 0 ||
		    gnn_parsed_add_records(batch, cursor->line, 1, err) < 0)
			return -1;
	}
	return status;
}

int gnn_table_read_triplets(const struct gnn_reading *reading, struct gnn_text_file *file,
			    struct gnn_error *err)
{
	struct gnn_table_info info = { .kind = GNN_TABLE_ENTRIES,
				       .name = file->name,
				       .choosable[GNN_FIELD_IDS] = true };
	struct gnn_sink_table *table = gnn_sink_add_table(reading->sink, &info, err);
	struct triplets triplets = find_columns(file);

	if (!table)
		return -1;
	triplets.missing = reading->options->missing;
	gnn_note(file->env,
		 "%s: %s; a line for each node (%s) and feature (%s); for a matrix, give "
		 "--id-column none",
		 file->name, gnn_text_form(file).text, gnn_column_shown(file, triplets.id).text,
		 gnn_column_shown(file, triplets.index).text);
	return gnn_text_pour(file, parse, &triplets, table, err);
}
