#include "trainer/metric.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/types.h"

const char *const gnn_metric_names[] = { "accuracy", "auc", "ap", "f1", "rmse", "hits", "ndcg" };

static enum gnn_metric default_metric(const struct gnn_schema *schema)
{
	if (schema->label_type == GNN_LABELS_NUMBER)
		return GNN_METRIC_RMSE;
	if (schema->label_type == GNN_LABELS_MULTI)
		return GNN_METRIC_F1;
	return schema->label_width == 2 ? GNN_METRIC_AUC : GNN_METRIC_ACCURACY;
}

static int find_class(const struct gnn_schema *schema, const char *name, uint32_t *found,
		      struct gnn_error *err)
{
	char *end;
	unsigned long number = strtoul(name, &end, 10);
	bool numbers_one = isdigit((unsigned char)*name) && !*end && number < schema->label_width;

	if (schema->label_type != GNN_LABELS_CLASS)
		return gnn_fail_misuse(err, "--positive needs labels that are one class a node");
	*found = !schema->label_names && numbers_one ? (uint32_t)number : GNN_NO_CLASS;
	for (uint32_t i = 0; schema->label_names && i < schema->label_width; i++)
		if (strcmp(schema->label_names[i], name) == 0)
			*found = i;
	if (*found != GNN_NO_CLASS)
		return 0;
	gnn_error_set_misuse(err, "--positive: there is no class '%s'; the classes are", name);
	if (!schema->label_names)
		return gnn_fail_adding(err, " 0 to %u", schema->label_width - 1);
	for (uint32_t i = 0; i < GNN_MIN(schema->label_width, 256); i++)
		gnn_error_append(err, " '%s'", schema->label_names[i]);
	return -1;
}

int gnn_judging_change(struct gnn_judging *judging, enum gnn_metric metric, const char *positive,
		       const struct gnn_schema *schema, struct gnn_error *err)
{
	bool classes = schema->label_type == GNN_LABELS_CLASS;

	judging->metric = metric == GNN_METRIC_DEFAULT ? default_metric(schema) : metric;
	if (positive && find_class(schema, positive, &judging->positive, err) < 0)
		return -1;
	if ((judging->metric == GNN_METRIC_RMSE) != (schema->label_type == GNN_LABELS_NUMBER) ||
	    gnn_metric_ranks_items(judging->metric))
		return gnn_fail_misuse(err, "--metric %s does not suit these labels; try %s",
				       gnn_metric_names[judging->metric],
				       gnn_metric_names[default_metric(schema)]);
	if (gnn_metric_is_area(judging->metric) && classes && judging->positive == GNN_NO_CLASS)
		return gnn_fail_misuse(err, "--metric %s over %u classes needs --positive CLASS",
				       gnn_metric_names[judging->metric], schema->label_width);
	return 0;
}

int gnn_judging_choose(struct gnn_judging *judging, enum gnn_metric metric, const char *positive,
		       const struct gnn_schema *schema, struct gnn_error *err)
{
	bool binary = schema->label_type == GNN_LABELS_CLASS && schema->label_width == 2;

	judging->positive = binary ? 1 : GNN_NO_CLASS;
	return gnn_judging_change(judging, metric, positive, schema, err);
}

bool gnn_score_beats(enum gnn_metric metric, double score, double other)
{
	return isnan(other) || (metric == GNN_METRIC_RMSE ? score < other : score > other);
}
