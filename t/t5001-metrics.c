/* Metrics against their definitions, on logits coarse enough to tie. */
#include <math.h>

#include "t/tap.h"
#include "t/units/check.h"
#include "trainer/score.h"

#define ROWS 60
#define WIDEST 7

/* The labelled nodes, as the definitions see them. */
struct outcome {
	struct gnn_schema schema;
	uint32_t positive;
	unsigned count;
	float logits[ROWS][WIDEST];
	float truths[ROWS][WIDEST]; /* one-hot for classes */
};

static struct gnn_error err;

static bool predicts(const struct outcome *outcome, unsigned row, uint32_t column)
{
	const float *logits = outcome->logits[row];

	if (outcome->schema.label_type == GNN_LABELS_MULTI)
		return logits[column] > 0;
	for (uint32_t k = 0; k < outcome->schema.label_width; k++)
		if (k < column ? logits[k] >= logits[column] : logits[k] > logits[column])
			return false;
	return true;
}

/* Rounded, so that probabilities tie where they should. */
static double confidence(const struct outcome *outcome, unsigned row, uint32_t column)
{
	const float *logits = outcome->logits[row];
	double sum = 0;

	if (outcome->schema.label_type == GNN_LABELS_MULTI)
		return logits[column];
	for (uint32_t k = 0; k < outcome->schema.label_width; k++)
		sum += exp((double)logits[k] - logits[column]);
	return round(1e9 / sum);
}

static double ranking(const struct outcome *outcome, enum gnn_metric metric, uint32_t column)
{
	double positives = 0;
	double sum = 0;

	for (unsigned i = 0; i < outcome->count; i++) {
		double own = confidence(outcome, i, column);
		double at_least[2] = { 0 };
		double beaten = 0;
		double negatives = 0;

		if (outcome->truths[i][column] == 0)
			continue;
		for (unsigned j = 0; j < outcome->count; j++) {
			double other = confidence(outcome, j, column);
			bool truth = outcome->truths[j][column] != 0;

			at_least[truth] += other >= own;
			negatives += !truth;
			beaten += truth ? 0 : (own > other) + 0.5 * (own == other);
		}
		sum += metric == GNN_METRIC_AUC ? beaten / negatives
						: at_least[1] / (at_least[0] + at_least[1]);
		positives++;
	}
	return sum / positives;
}

/* Over the columns from `first` to before `end`, together. */
static double f1(const struct outcome *outcome, uint32_t first, uint32_t end)
{
	double cases[2][2] = { 0 };

	for (unsigned row = 0; row < outcome->count; row++)
		for (uint32_t k = first; k < end; k++)
			cases[outcome->truths[row][k] != 0][predicts(outcome, row, k)]++;
	return 2 * cases[1][1] / (2 * cases[1][1] + cases[0][1] + cases[1][0]);
}

static double mean_of_columns(const struct outcome *outcome, enum gnn_metric metric)
{
	double columns = 0;
	double sum = 0;

	for (uint32_t k = 0; k < outcome->schema.label_width; k++) {
		double value = metric == GNN_METRIC_F1 ? f1(outcome, k, k + 1)
						       : ranking(outcome, metric, k);

		if (!isnan(value) &&
		    (outcome->positive == GNN_NO_CLASS || outcome->positive == k)) {
			sum += value;
			columns++;
		}
	}
	return sum / columns;
}

static double defined(const struct outcome *outcome, enum gnn_metric metric)
{
	bool classes = outcome->schema.label_type == GNN_LABELS_CLASS;
	uint32_t width = outcome->schema.label_width;
	double sum = 0;

	if (metric == GNN_METRIC_F1 && !classes)
		return f1(outcome, 0, width);
	if (metric != GNN_METRIC_ACCURACY && metric != GNN_METRIC_RMSE)
		return mean_of_columns(outcome, metric);
	for (unsigned row = 0; row < outcome->count; row++) {
		for (uint32_t k = 0; k < width; k++) {
			double truth = outcome->truths[row][k];

			if (metric == GNN_METRIC_RMSE)
				sum += pow(outcome->logits[row][k] - truth, 2);
			else if (classes)
				sum += width * truth * predicts(outcome, row, k);
			else
				sum += truth == predicts(outcome, row, k);
		}
	}
	sum /= outcome->count * width;
	return metric == GNN_METRIC_RMSE ? sqrt(sum) : sum;
}

/* A fifth of the nodes have no label, and the last of many labels never occurs. */
static void add_node(struct outcome *outcome, struct gnn_scorer *scorer, uint64_t *state)
{
	enum gnn_label_type type = outcome->schema.label_type;
	uint32_t width = outcome->schema.label_width;
	float *logits = outcome->logits[outcome->count];
	bool labelled = next_below(state, 5);
	uint32_t class = labelled ? next_below(state, GNN_MIN(width, WIDEST - 1)) : GNN_NO_CLASS;
	int8_t flags[WIDEST];
	float numbers[WIDEST];
	const void *labels[] = { NULL, &class, flags, numbers };

	for (uint32_t k = 0; k < width; k++) {
		bool truth = type == GNN_LABELS_CLASS ? k == class : next_below(state, 2);

		truth &= k < WIDEST - 1;
		outcome->truths[outcome->count][k] = truth;
		logits[k] = k < WIDEST - 1 ? (float)next_below(state, 4) + truth - 2 : -9;
		flags[k] = (int8_t)(labelled ? truth : -1);
		numbers[k] = labelled ? (float)truth : NAN;
	}
	require(gnn_scorer_add(scorer, logits, labels[type], &err) == 0, &err);
	outcome->count += labelled;
}

static void check_metric(enum gnn_metric metric, enum gnn_label_type type, uint32_t width,
			 const char *positive)
{
	struct outcome outcome = { { .label_type = type, .label_width = width } };
	struct gnn_judging judging;
	struct gnn_scorer scorer;
	uint64_t state = 0;
	bool right;

	require(gnn_judging_choose(&judging, metric, positive, &outcome.schema, &err) == 0 &&
			gnn_scorer_open(&scorer, judging, &outcome.schema, &err) == 0,
		&err);
	outcome.positive = positive ? (uint32_t)(*positive - '0') : width == 2 ? 1 : GNN_NO_CLASS;
	right = isnan(gnn_scorer_result(&scorer));
	for (unsigned trial = 0; trial < 10; trial++) {
		gnn_scorer_reset(&scorer);
		outcome.count = 0;
		for (unsigned row = 0; row < ROWS; row++)
			add_node(&outcome, &scorer, &state);
		right &= fabs(gnn_scorer_result(&scorer) - defined(&outcome, metric)) <= 1e-12;
	}
	tap_check(right, "%s, with %s labels of width %u%s", gnn_metric_names[metric],
		  gnn_label_type_name(type), width, positive ? " and a positive class" : "");
	gnn_scorer_close(&scorer);
}

/* Of two nodes, which have these classes, and these logits for class 1. */
static double auc_of(uint32_t first_class, float first, uint32_t second_class, float second)
{
	struct gnn_schema schema = { .label_type = GNN_LABELS_CLASS, .label_width = 2 };
	struct gnn_scorer scorer;
	double auc;

	gnn_scorer_open(&scorer, (struct gnn_judging){ GNN_METRIC_AUC, 1 }, &schema, &err);
	gnn_scorer_add(&scorer, (float[]){ 0, first }, &first_class, &err);
	gnn_scorer_add(&scorer, (float[]){ 0, second }, &second_class, &err);
	auc = gnn_scorer_result(&scorer);
	gnn_scorer_close(&scorer);
	return auc;
}

static bool refuses(enum gnn_metric metric, const char *positive, const char *words)
{
	struct gnn_schema schema = { .label_type = GNN_LABELS_CLASS, .label_width = 3 };
	struct gnn_judging judging;

	return gnn_judging_choose(&judging, metric, positive, &schema, &err) < 0 && err.misuse &&
	       says(&err, words);
}

int main(void)
{
	for (enum gnn_metric metric = 0; metric < GNN_METRIC_RMSE; metric++) {
		check_metric(metric, GNN_LABELS_CLASS, 2, NULL);
		check_metric(metric, GNN_LABELS_CLASS, 3, "2");
		check_metric(metric, GNN_LABELS_MULTI, WIDEST, NULL);
	}
	check_metric(GNN_METRIC_ACCURACY, GNN_LABELS_CLASS, WIDEST, NULL);
	check_metric(GNN_METRIC_F1, GNN_LABELS_CLASS, WIDEST, NULL);
	check_metric(GNN_METRIC_RMSE, GNN_LABELS_NUMBER, 3, NULL);
	tap_check(auc_of(0, 900, 1, 901) == 1, "confident logits do not tie");
	tap_check(isnan(auc_of(1, 0, 1, 1)), "auc has no value with one class");
	tap_check(isnan(auc_of(1, NAN, 0, NAN)) && isnan(auc_of(1, 1, 0, NAN)),
		  "nor when a logit is NaN");
	tap_check(refuses(GNN_METRIC_RMSE, NULL, "try accuracy") &&
			  refuses(GNN_METRIC_AUC, NULL, "--positive"),
		  "a metric that does not suit the labels is refused");
	tap_check(refuses(GNN_METRIC_F1, "3", "0 to 2") && refuses(GNN_METRIC_F1, "", "no class") &&
			  refuses(GNN_METRIC_F1, "-0", "no class"),
		  "so is a class that there is not");
	return tap_done();
}
