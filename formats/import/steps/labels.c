/* Makes the array of labels, and reads those that have several numbers a row. */
#include "formats/import/steps/labels.h"

#include <inttypes.h>
#include <math.h>

#include "lib/memory.h"

struct row_survey {
	uint32_t zeros;
	uint32_t ones;
	uint32_t minus_ones;
	uint32_t nans;
	uint32_t infinities;
	uint32_t last_one;
};

typedef int row_visitor(struct gnn_labelling *job, uint64_t index, const float *row,
			struct gnn_error *err);

static struct row_survey survey_row(const float *row, uint32_t width)
{
	struct row_survey survey = { 0 };

	for (uint32_t i = 0; i < width; i++) {
		survey.zeros += row[i] == 0;
		survey.ones += row[i] == 1;
		survey.minus_ones += row[i] == -1;
		survey.nans += isnan(row[i]) != 0;
		survey.infinities += isinf(row[i]) != 0;
		survey.last_one = row[i] == 1 ? i : survey.last_one;
	}
	return survey;
}

static int each_row(struct gnn_labelling *job, row_visitor *visit, struct gnn_error *err)
{
	struct gnn_scanner rows = { &job->table->columns[GNN_FIELD_LABELS].values };
	int status = 0;

	for (uint64_t index = 0; status == 0 && index < job->table->rows; index++) {
		const float *row = gnn_scan(&rows, job->schema->label_width * sizeof(*row), err);

		status = row ? visit(job, index, row, err) : -1;
	}
	gnn_scanner_close(&rows);
	return status;
}

static int detect_type(struct gnn_labelling *job, uint64_t index, const float *row,
		       struct gnn_error *err)
{
	uint32_t width = job->schema->label_width;
	struct row_survey survey = survey_row(row, width);

	(void)index;
	(void)err;
	if (survey.zeros + survey.ones != width && survey.minus_ones + survey.nans != width)
		job->schema->label_type = GNN_LABELS_NUMBER;
	return 0;
}

static int emit_numbers(struct gnn_labelling *job, uint64_t index, const float *row,
			struct gnn_error *err)
{
	uint32_t width = job->schema->label_width;
	struct row_survey survey = survey_row(row, width);

	if (survey.nans == width)
		return gnn_emit_fill(&job->out, GNN_FILL_UNKNOWN, width * sizeof(*row), err);
	if (survey.nans || survey.infinities)
		return gnn_fail(
			err, "%s: a label is NaN or infinite; a node needs all %u, or NaN for all",
			gnn_table_place(job->table, index).text, width);
	job->labelled++;
	return gnn_emit(&job->out, row, width * sizeof(*row), err);
}

static int emit_flags(struct gnn_labelling *job, uint64_t index, const float *row,
		      struct gnn_error *err)
{
	uint32_t width = job->schema->label_width;
	struct row_survey survey = survey_row(row, width);
	int8_t *flags;

	if (survey.minus_ones + survey.nans == width)
		return gnn_emit_fill(&job->out, GNN_FILL_UNKNOWN, width, err);
	if (survey.zeros + survey.ones != width)
		return gnn_fail(err, "%s: the labels are not all 0 or 1; see --label-type number",
				gnn_table_place(job->table, index).text);
	flags = gnn_emit_room(&job->out, width, err);
	if (!flags)
		return -1;
	for (uint32_t i = 0; i < width; i++)
		flags[i] = (int8_t)(row[i] == 1);
	job->labelled++;
	return 0;
}

static int emit_one_hot(struct gnn_labelling *job, uint64_t index, const float *row,
			struct gnn_error *err)
{
	uint32_t width = job->schema->label_width;
	struct row_survey survey = survey_row(row, width);
	int32_t class = survey.ones ? (int32_t)survey.last_one : -1;

	if (survey.minus_ones + survey.nans != width &&
	    (survey.zeros + survey.ones != width || survey.ones > 1))
		return gnn_fail(
			err, "%s: the %u labels are not one class marked by a 1; see --label-type",
			gnn_table_place(job->table, index).text, width);
	job->labelled += survey.ones;
	return gnn_emit(&job->out, &class, sizeof(class), err);
}

int gnn_labels_from_rows(struct gnn_labelling *job, struct gnn_error *err)
{
	static row_visitor *const emitters[] = {
		[GNN_LABELS_CLASS] = emit_one_hot,
		[GNN_LABELS_MULTI] = emit_flags,
		[GNN_LABELS_NUMBER] = emit_numbers,
	};
	struct gnn_schema *schema = job->schema;

	schema->label_width = gnn_field_width(job->table, GNN_FIELD_LABELS);
	if (gnn_rows_make_major(job->table, GNN_FIELD_LABELS, err) < 0)
		return -1;
	if (schema->label_type == GNN_LABELS_NONE) {
		schema->label_type = GNN_LABELS_MULTI;
		if (each_row(job, detect_type, err) < 0)
			return -1;
	}
	return each_row(job, emitters[schema->label_type], err);
}

/* Names the labels as --like or the reader did, if they have no names yet. */
static int inherit_names(const struct gnn_labelling *job, struct gnn_error *err)
{
	const struct gnn_schema *from = job->like ? job->like : &job->table->schema;
	struct gnn_schema *schema = job->schema;

	if (job->like && job->like->label_width != schema->label_width)
		return gnn_fail(err, "%s has %u labels a node, but --like has %u",
				job->table->info.name, schema->label_width, job->like->label_width);
	if (schema->label_names || !from->label_names || from->label_width != schema->label_width)
		return 0;
	schema->label_names = gnn_alloc(schema->label_width, sizeof(*schema->label_names), err);
	for (uint32_t i = 0; schema->label_names && i < schema->label_width; i++) {
		schema->label_names[i] = gnn_strdup(from->label_names[i], err);
		if (!schema->label_names[i])
			return -1;
	}
	return schema->label_names ? 0 : -1;
}

static int store_labels(struct gnn_labelling *job, struct gnn_error *err)
{
	static const struct {
		enum gnn_type type;
		const char *before;
		const char *after;
	} kinds[] = {
		[GNN_LABELS_CLASS] = { GNN_I32, "one of ", "classes" },
		[GNN_LABELS_MULTI] = { GNN_I8, "any of ", "classes" },
		[GNN_LABELS_NUMBER] = { GNN_F32, "", "number(s) each" },
	};
	struct gnn_importer *importer = job->importer;
	enum gnn_label_type kind = job->schema->label_type;
	uint32_t width = kind == GNN_LABELS_CLASS ? 1 : job->schema->label_width;

	if (inherit_names(job, err) < 0)
		return -1;
	gnn_note(importer->env, "%" PRIu64 " row%s labelled, with %s%u %s", job->labelled,
		 gnn_plural(job->labelled), kinds[kind].before, job->schema->label_width,
		 kinds[kind].after);
	gnn_importer_declare(importer, GNN_LABELS, kinds[kind].type, width,
			     importer->contents.node_count);
	return gnn_rows_arrange(importer, job->table, &importer->arrays[GNN_LABELS],
				width * gnn_type_size(kinds[kind].type), GNN_FILL_UNKNOWN, err);
}

static void forget_labels(struct gnn_labelling *job)
{
	struct gnn_schema names = { .label_width = job->schema->label_width,
				    .label_names = job->schema->label_names };

	gnn_warn(job->importer->env, "no row of %s has a label", job->table->info.name);
	gnn_schema_clear(&names);
	job->schema->label_type = GNN_LABELS_NONE;
	job->schema->label_width = 0;
	job->schema->label_names = NULL;
}

static int choose_type(struct gnn_labelling *job, struct gnn_error *err)
{
	enum gnn_label_type asked = job->importer->options->label_type;

	if (job->like && asked && asked != job->like->label_type)
		return gnn_fail_misuse(err, "--label-type is %s, but --like has %s labels",
				       gnn_label_type_name(asked),
				       gnn_label_type_name(job->like->label_type));
	if (job->like)
		job->schema->label_type = job->like->label_type;
	else
		job->schema->label_type = asked ? asked : job->table->schema.label_type;
	return 0;
}

int gnn_importer_make_labels(struct gnn_importer *importer, struct gnn_error *err)
{
	const struct gnn_schema *like = importer->options->like;
	struct gnn_labelling job = { importer,
				     NULL,
				     &importer->contents.schema,
				     like && like->label_type ? like : NULL,
				     { &importer->arrays[GNN_LABELS] } };
	int status;

	if (gnn_rows_choose(importer, GNN_FIELD_LABELS, &job.table, err) < 0)
		return -1;
	if (!job.table)
		return 0;
	status = choose_type(&job, err);
	if (status == 0)
		status = gnn_field_width(job.table, GNN_FIELD_LABELS) > 1
				 ? gnn_labels_from_rows(&job, err)
				 : gnn_labels_from_keys(&job, err);
	gnn_keys_clear(&job.table->columns[GNN_FIELD_LABELS].keys);
	gnn_spill_clear(&job.table->columns[GNN_FIELD_LABELS].values);
	if (gnn_emitter_close(&job.out, status, err) < 0)
		return -1;
	if (job.labelled && job.schema->label_width)
		return store_labels(&job, err);
	forget_labels(&job);
	return 0;
}
