#include "tools/predict/print.h"

#include <math.h>
#include <string.h>

#include "lib/memory.h"

#define NUMBER_BYTES 12

static const char *label_name(const struct gnn_schema *schema, uint32_t label,
			      char number[NUMBER_BYTES])
{
	if (schema->label_names)
		return schema->label_names[label];
	snprintf(number, NUMBER_BYTES, "%u", label);
	return number;
}

static void print_label(struct printer *printer, uint32_t label)
{
	char number[NUMBER_BYTES];

	table_string(&printer->table, label_name(printer->schema, label, number));
}

int print_header(struct printer *printer, struct gnn_error *err)
{
	const struct gnn_schema *schema = printer->schema;
	bool numbers = schema->label_type == GNN_LABELS_NUMBER;
	bool each = numbers ? schema->label_width > 1 : printer->probabilities;
	char number[NUMBER_BYTES];
	size_t bytes = 0;

	for (uint32_t label = 0; label < schema->label_width; label++)
		bytes += strlen(label_name(schema, label, number)) + 1;
	if (GNN_GROW(printer->names, bytes + 1, err) < 0 ||
	    GNN_GROW(printer->chances, schema->label_width, err) < 0)
		return -1;
	table_string(&printer->table, "id");
	if (!numbers || !each)
		table_string(&printer->table, "label");
	if (!numbers)
		table_string(&printer->table, "probability");
	for (uint32_t label = 0; each && label < schema->label_width; label++)
		print_label(printer, label);
	table_end_row(&printer->table);
	return 0;
}

static void print_class(struct printer *printer, const float *logits)
{
	uint32_t count = printer->schema->label_width;
	uint32_t best = gnn_best_class(logits, count);
	double sum = 0;

	for (uint32_t i = 0; i < count; i++) {
		printer->chances[i] = expf(logits[i] - logits[best]);
		sum += printer->chances[i];
	}
	for (uint32_t i = 0; i < count; i++)
		printer->chances[i] /= sum;
	print_label(printer, best);
	table_number(&printer->table, "%.6g", printer->chances[best]);
}

/* The labels that are more likely than not, and the probability of just that set. */
static void print_set(struct printer *printer, const float *logits)
{
	char number[NUMBER_BYTES];
	char *end = printer->names;
	double all = 1;

	for (uint32_t i = 0; i < printer->schema->label_width; i++) {
		printer->chances[i] = 1 / (1 + exp(-(double)logits[i]));
		all *= fmax(printer->chances[i], 1 - printer->chances[i]);
		if (logits[i] <= 0)
			continue;
		if (end > printer->names)
			*end++ = '|';
		end = stpcpy(end, label_name(printer->schema, i, number));
	}
	table_text(&printer->table, printer->names, (size_t)(end - printer->names));
	table_number(&printer->table, "%.6g", all);
}

void print_prediction(struct printer *printer, struct gnn_id_text id, const float *logits)
{
	enum gnn_label_type type = printer->schema->label_type;

	table_text(&printer->table, id.text, id.bytes);
	if (type == GNN_LABELS_CLASS)
		print_class(printer, logits);
	if (type == GNN_LABELS_MULTI)
		print_set(printer, logits);
	for (uint32_t i = 0; type == GNN_LABELS_NUMBER && i < printer->schema->label_width; i++)
		table_number(&printer->table, "%.7g", logits[i]);
	for (uint32_t i = 0; printer->probabilities && i < printer->schema->label_width; i++)
		table_number(&printer->table, "%.6g", printer->chances[i]);
	table_end_row(&printer->table);
}

/* A ratio of nothing is left empty. */
static void print_score(struct printer *printer, const char *name, uint32_t label, double value)
{
	table_string(&printer->table, name);
	if (label == GNN_NO_CLASS)
		table_string(&printer->table, "");
	else
		print_label(printer, label);
	if (isnan(value))
		table_string(&printer->table, "");
	else
		table_number(&printer->table, "%.10g", value);
	table_end_row(&printer->table);
}

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : NAN;
}

void print_scores(struct printer *printer, struct gnn_scorer *scorer)
{
	table_string(&printer->table, "metric");
	table_string(&printer->table, "class");
	table_string(&printer->table, "value");
	table_end_row(&printer->table);
	print_score(printer, gnn_metric_names[scorer->judging.metric], GNN_NO_CLASS,
		    gnn_scorer_result(scorer));
	print_score(printer, "nodes", GNN_NO_CLASS, (double)scorer->rows);
	for (uint32_t i = 0; scorer->label_type != GNN_LABELS_NUMBER && i < scorer->width; i++) {
		const struct gnn_tally *tally = &scorer->tallies[i];

		print_score(printer, "precision", i, ratio(tally->hits, tally->predicted));
		print_score(printer, "recall", i, ratio(tally->hits, tally->actual));
	}
}

void printer_clear(struct printer *printer)
{
	gnn_free(printer->chances);
	gnn_free(printer->names);
}
