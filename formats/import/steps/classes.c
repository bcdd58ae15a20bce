/*
 * Labels of one value a row: a class, a list of classes, or a number. Classes are numbered in the
 * order of their names, by value if all are whole numbers, so the order of the rows has no effect.
 */
#include "formats/import/steps/labels.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "lib/memory.h"
#include "lib/whole.h"

#define MOST_NUMBER_BYTES 100
#define FEW_LABELS 20

struct classes {
	struct gnn_labelling *job;
	bool numeric;  /* every label is a number or missing */
	bool whole;    /* and none has a fraction */
	bool signs;    /* and all are -1 or +1 */
	bool positive; /* some are +1 */
	bool by_index; /* labels are numbers of classes that the reader has named */
	struct gnn_dictionary names;
	uint64_t unknown_count;
	uint64_t first_unknown;
	int8_t *flags; /* the row being made, for lists */
};

typedef int name_visitor(struct classes *classes, uint64_t row, struct gnn_bytes name,
			 struct gnn_error *err);

static bool is_blank(struct gnn_bytes text)
{
	static const char *const blanks[] = { "", "na", "n/a", "null", "none", "?" };

	for (size_t i = 0; i < GNN_COUNT(blanks); i++)
		if (text.size == strlen(blanks[i]) &&
		    strncasecmp(text.data, blanks[i], text.size) == 0)
			return true;
	return false;
}

/* Whether it could be a label among numbers. What is missing gives NaN. */
static bool read_number(const struct gnn_key *key, double *number)
{
	char text[MOST_NUMBER_BYTES + 1] = "";
	int64_t whole;
	char *end = text;

	if (gnn_key_is_whole(key, &whole))
		*number = (double)whole;
	else if (key->kind == GNN_KEY_REAL)
		*number = key->real;
	else if (is_blank(key->text))
		*number = NAN;
	else if (key->text.size > MOST_NUMBER_BYTES)
		return false;
	else
		*number = strtod(memcpy(text, key->text.data, key->text.size), &end);
	return !*text || (end == text + key->text.size && !strpbrk(text, "xXiI"));
}

static int survey_label(void *context, uint64_t row, const struct gnn_key *key,
			struct gnn_error *err)
{
	struct classes *classes = context;
	double number = NAN;
	int64_t whole;

	(void)row;
	(void)err;
	classes->numeric = classes->numeric && read_number(key, &number);
	if (isnan(number))
		return 0;
	classes->whole &= gnn_key_is_whole(key, &whole);
	classes->signs &= fabs(number) == 1;
	classes->positive |= number == 1;
	return 0;
}

static int emit_number(void *context, uint64_t row, const struct gnn_key *key,
		       struct gnn_error *err)
{
	struct gnn_labelling *job = ((struct classes *)context)->job;
	char buffer[GNN_SPELLING_BYTES];
	double number = NAN;
	bool readable = read_number(key, &number);
	float label = (float)number;

	if (!readable || isinf(label)) {
		struct gnn_bytes text = gnn_key_spell(key, buffer);

		return gnn_fail(err,
				"%s: the label '%.*s' is not a finite number; see --label-type",
				gnn_table_place(job->table, row).text, (int)GNN_MIN(text.size, 100),
				text.data);
	}
	if (isnan(label))
		return gnn_emit_fill(&job->out, GNN_FILL_UNKNOWN, sizeof(label), err);
	job->labelled++;
	return gnn_emit(&job->out, &label, sizeof(label), err);
}

/* Empty for a node with no label. */
static struct gnn_bytes name_of(const struct classes *classes, const struct gnn_key *key,
				char *buffer)
{
	struct gnn_key plain = { GNN_KEY_WHOLE };
	double number = NAN;

	if (!classes->numeric)
		return gnn_key_spell(key, buffer);
	read_number(key, &number);
	if (isnan(number) || (number == -1 && !(classes->signs && classes->positive)))
		return (struct gnn_bytes){ "", 0 };
	return gnn_key_spell(gnn_key_is_whole(key, &plain.whole) ? &plain : key, buffer);
}

static struct gnn_bytes trim(const char *start, const char *end)
{
	while (start < end && strchr(" \t[{'\"", *start))
		start++;
	while (start < end && strchr(" \t]}'\"", end[-1]))
		end--;
	return (struct gnn_bytes){ start, (size_t)(end - start) };
}

static int each_name(struct classes *classes, uint64_t row, struct gnn_bytes label,
		     name_visitor *visit, struct gnn_error *err)
{
	const char *end = label.data + label.size;

	if (classes->job->schema->label_type == GNN_LABELS_CLASS)
		return label.size ? visit(classes, row, label, err) : 0;
	for (const char *start = label.data, *stop = start; stop < end; start = stop + 1) {
		struct gnn_bytes name;

		for (stop = start; stop < end && !strchr(",;|", *stop);)
			stop++;
		name = trim(start, stop);
		if (name.size && visit(classes, row, name, err) < 0)
			return -1;
	}
	return 0;
}

static int add_name(struct classes *classes, uint64_t row, struct gnn_bytes name,
		    struct gnn_error *err)
{
	if (memchr(name.data, 0, name.size))
		return gnn_fail(err, "%s: the label holds a NUL byte",
				gnn_table_place(classes->job->table, row).text);
	return gnn_dictionary_add(&classes->names, name, err) < 0 ? -1 : 0;
}

static int collect_label(void *context, uint64_t row, const struct gnn_key *key,
			 struct gnn_error *err)
{
	char buffer[GNN_SPELLING_BYTES];

	return each_name(context, row, name_of(context, key, buffer), add_name, err);
}

static int compare_values(const void *a, const void *b)
{
	const char *first = *(char *const *)a;
	const char *second = *(char *const *)b;
	double x = strtod(first, NULL);
	double y = strtod(second, NULL);

	return x == y ? strcmp(first, second) : (x > y) - (x < y);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int collect_names(struct classes *classes, const struct gnn_keys *keys,
			 struct gnn_error *err)
{
	struct gnn_schema *schema = classes->job->schema;
	bool numbers = true;

	if (gnn_keys_each(keys, collect_label, classes, err) < 0)
		return -1;
	schema->label_names = gnn_alloc(classes->names.count, sizeof(*schema->label_names), err);
	if (!schema->label_names)
		return -1;
	schema->label_width = classes->names.count;
	for (uint32_t code = 0; code < schema->label_width; code++) {
		struct gnn_bytes name = gnn_dictionary_word(&classes->names, code);
		int64_t value;

		numbers &= classes->numeric || gnn_whole_parse(name.data, name.size, &value);
		schema->label_names[code] = gnn_format(err, "%.*s", (int)name.size, name.data);
		if (!schema->label_names[code])
			return -1;
	}
	qsort(schema->label_names, schema->label_width, sizeof(*schema->label_names),
	      numbers ? compare_values : compare_texts);
	gnn_dictionary_clear(&classes->names);
	return 0;
}

static int learn_names(struct classes *classes, const struct gnn_schema *from,
		       struct gnn_error *err)
{
	for (uint32_t class = 0; class < from->label_width; class ++) {
		struct gnn_key number = { GNN_KEY_WHOLE, class };
		char buffer[GNN_SPELLING_BYTES];
		struct gnn_bytes name = gnn_key_spell(&number, buffer);

		if (from->label_names)
			name = (struct gnn_bytes){ from->label_names[class],
						   strlen(from->label_names[class]) };
		if (gnn_dictionary_add(&classes->names, name, err) < 0)
			return -1;
	}
	classes->job->schema->label_width = from->label_width;
	return 0;
}

/* The class, or -1 for a name that --like lacks, or -2 after an error. */
static int64_t find_class(struct classes *classes, uint64_t row, struct gnn_bytes name,
			  struct gnn_error *err)
{
	const struct gnn_schema *own = &classes->job->table->schema;
	int64_t class = -1;

	if (classes->by_index) {
		if (!gnn_whole_parse(name.data, name.size, &class) || class < 0 ||
		    class >= own->label_width) {
			gnn_error_set(err,
				      "%s: the label %.*s is none of the %u classes that are named",
				      gnn_table_place(classes->job->table, row).text,
				      (int)name.size, name.data, own->label_width);
			return -2;
		}
		if (!classes->job->like)
			return class;
		name = (struct gnn_bytes){ own->label_names[class],
					   strlen(own->label_names[class]) };
	}
	class = gnn_dictionary_find(&classes->names, name);
	if (class < 0 && !classes->unknown_count++)
		classes->first_unknown = row;
	return class;
}

static int set_flag(struct classes *classes, uint64_t row, struct gnn_bytes name,
		    struct gnn_error *err)
{
	int64_t class = find_class(classes, row, name, err);

	if (class >= 0)
		classes->flags[class] = 1;
	return class < -1 ? -1 : 0;
}

static int emit_list(void *context, uint64_t row, const struct gnn_key *key, struct gnn_error *err)
{
	struct classes *classes = context;
	struct gnn_labelling *job = classes->job;
	char buffer[GNN_SPELLING_BYTES];
	struct gnn_bytes label = name_of(classes, key, buffer);

	classes->flags = gnn_emit_room(&job->out, job->schema->label_width, err);
	if (!classes->flags)
		return -1;
	memset(classes->flags, label.size ? 0 : GNN_FILL_UNKNOWN, job->schema->label_width);
	job->labelled += label.size != 0;
	return each_name(classes, row, label, set_flag, err);
}

static int emit_class(void *context, uint64_t row, const struct gnn_key *key, struct gnn_error *err)
{
	struct classes *classes = context;
	char buffer[GNN_SPELLING_BYTES];
	struct gnn_bytes name = name_of(classes, key, buffer);
	int32_t class = name.size ? (int32_t)find_class(classes, row, name, err) : -1;

	if (class < -1)
		return -1;
	classes->job->labelled += class >= 0;
	return gnn_emit(&classes->job->out, &class, sizeof(class), err);
}

static void advise(const struct classes *classes)
{
	const struct gnn_labelling *job = classes->job;
	const struct gnn_importer *importer = job->importer;
	bool guessed = !job->like && !importer->options->label_type && !classes->by_index;

	if (classes->unknown_count)
		gnn_warn(importer->env,
			 "%s: left out %" PRIu64
			 " label%s of classes that --like lacks, from here on",
			 gnn_table_place(job->table, classes->first_unknown).text,
			 classes->unknown_count, gnn_plural(classes->unknown_count));
	if (guessed && job->labelled >= FEW_LABELS && job->schema->label_width > job->labelled / 2)
		gnn_warn(importer->env,
			 "%s: the labels are mostly distinct (%u classes in %" PRIu64 " rows); %s",
			 job->table->info.name, job->schema->label_width, job->labelled,
			 classes->numeric ? "for amounts, give --label-type number"
					  : "see --label-column");
}

/* The classes of --like settle what this file alone may leave open. */
static void follow_like(struct classes *classes)
{
	struct gnn_dictionary *names = &classes->names;
	double number;

	classes->signs = classes->positive =
		gnn_dictionary_find(names, (struct gnn_bytes){ "-1", 2 }) >= 0;
	for (uint32_t code = 0; code < names->count && !classes->by_index; code++) {
		struct gnn_key name = { GNN_KEY_TEXT, .text = gnn_dictionary_word(names, code) };

		classes->numeric &= read_number(&name, &number);
	}
}

static int make_classes(struct classes *classes, const struct gnn_keys *keys, struct gnn_error *err)
{
	struct gnn_labelling *job = classes->job;
	const struct gnn_schema *own = &job->table->schema;
	const struct gnn_schema *names = job->like ? job->like : own;

	classes->by_index = own->label_names && classes->numeric;
	classes->signs &= !classes->by_index;
	if (!job->like && !classes->by_index) {
		names = job->schema;
		if (collect_names(classes, keys, err) < 0)
			return -1;
	}
	if (learn_names(classes, names, err) < 0)
		return -1;
	if (job->like)
		follow_like(classes);
	if (gnn_keys_each(keys,
			  job->schema->label_type == GNN_LABELS_CLASS ? emit_class : emit_list,
			  classes, err) < 0)
		return -1;
	advise(classes);
	return 0;
}

int gnn_labels_from_keys(struct gnn_labelling *job, struct gnn_error *err)
{
	const struct gnn_keys *keys = &job->table->columns[GNN_FIELD_LABELS].keys;
	struct classes classes = { job, .numeric = true, .whole = true, .signs = true };
	struct gnn_schema *schema = job->schema;
	int status;

	if (gnn_keys_each(keys, survey_label, &classes, err) < 0)
		return -1;
	if (schema->label_type == GNN_LABELS_NONE)
		schema->label_type =
			classes.numeric && !classes.whole ? GNN_LABELS_NUMBER : GNN_LABELS_CLASS;
	if (schema->label_type == GNN_LABELS_NUMBER) {
		schema->label_width = 1;
		return gnn_keys_each(keys, emit_number, &classes, err);
	}
	status = make_classes(&classes, keys, err);
	gnn_dictionary_clear(&classes.names);
	return status;
}
