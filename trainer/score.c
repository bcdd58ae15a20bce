#include "trainer/score.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/types.h"

#define TASK_ROWS 2048

int gnn_scorer_open(struct gnn_scorer *scorer, struct gnn_judging judging,
		    const struct gnn_schema *schema, struct gnn_error *err)
{
	*scorer = (struct gnn_scorer){ judging, schema->label_type, schema->label_width };
	return GNN_GROW(scorer->tallies, scorer->width, err);
}

int gnn_scorer_reserve(struct gnn_scorer *scorer, uint64_t rows, struct gnn_error *err)
{
	uint64_t count = scorer->label_type == GNN_LABELS_MULTI ? rows * scorer->width : rows;
	uint64_t bytes = count * sizeof(*scorer->ranked);

	if (!gnn_metric_is_area(scorer->judging.metric))
		return 0;
	if (gnn_memory_require(2 * bytes, "ranking the scores", err) < 0 ||
	    GNN_GROW(scorer->ranked, count, err) < 0 || gnn_memory_charge(bytes, err) < 0)
		return -1;
	scorer->sorting_bytes += bytes;
	return 0;
}

void gnn_scorer_close(struct gnn_scorer *scorer)
{
	gnn_memory_refund(scorer->sorting_bytes);
	gnn_free(scorer->tallies);
	gnn_free(scorer->ranked);
	gnn_free(scorer->predicted);
}

void gnn_scorer_reset(struct gnn_scorer *scorer)
{
	scorer->rows = 0;
	scorer->squares = 0;
	scorer->ranked_count = 0;
	memset(scorer->tallies, 0, scorer->width * sizeof(*scorer->tallies));
}

typedef float quartet __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t quartet_mask __attribute__((vector_size(16)));

/* Four lanes each keep their first largest. The last quartet may overlap the one before. */
static uint32_t best_by_quartets(const float *logits, uint32_t count)
{
	const quartet_mask lanes = { 0, 1, 2, 3 };
	quartet most = *(const quartet *)logits;
	quartet_mask places = lanes;
	float largest = logits[0];
	int32_t best = INT32_MAX;

	for (uint32_t next = 4; next < count; next += 4) {
		uint32_t at = GNN_MIN(next, count - 4);
		quartet values = *(const quartet *)(logits + at);
		quartet_mask larger = values > most;

		most = (quartet)((larger & (quartet_mask)values) | (~larger & (quartet_mask)most));
		places = (larger & (lanes + (int32_t)at)) | (~larger & places);
	}
	for (int lane = 0; lane < 4; lane++)
		largest = GNN_MAX(most[lane], largest);
	places |= (most != largest) & INT32_MAX;
	for (int lane = 0; lane < 4; lane++)
		best = GNN_MIN(best, places[lane]);
	return best < INT32_MAX ? (uint32_t)best : 0;
}

/* No branch depends on the data. */
uint32_t gnn_best_class(const float *logits, uint32_t count)
{
	uint32_t best = 0;

	if (count >= 4)
		return best_by_quartets(logits, count);
	for (uint32_t i = 1; i < count; i++)
		best = logits[i] > logits[best] ? i : best;
	return best;
}

static int rank(struct gnn_scorer *scorer, float score, uint32_t column, bool truth,
		struct gnn_error *err)
{
	if (GNN_GROW(scorer->ranked, scorer->ranked_count + 1, err) < 0)
		return -1;
	scorer->ranked[scorer->ranked_count++] = (struct gnn_ranked){ score, 2 * column + truth };
	return 0;
}

/* Unlike a probability, this does not round to 1, which would make false ties. */
static float log_odds(const float *logits, uint32_t count, uint32_t positive)
{
	float most = -INFINITY;
	double sum = 0;

	for (uint32_t i = 0; i < count; i++)
		most = i == positive ? most : GNN_MAX(most, logits[i]);
	for (uint32_t i = 0; i < count; i++)
		sum += i == positive ? 0 : exp((double)logits[i] - most);
	return (float)((double)logits[positive] - most - log(sum));
}

bool gnn_scorer_takes_classes(const struct gnn_scorer *scorer)
{
	return scorer->label_type == GNN_LABELS_CLASS &&
	       !gnn_metric_is_area(scorer->judging.metric);
}

void gnn_scorer_add_classes(struct gnn_scorer *scorer, const uint32_t *predicted,
			    const uint32_t *actual, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		if (actual[i] >= scorer->width)
			continue;
		scorer->rows++;
		scorer->tallies[actual[i]].actual++;
		scorer->tallies[actual[i]].hits += predicted[i] == actual[i];
		scorer->tallies[predicted[i]].predicted++;
	}
}

static int add_class(struct gnn_scorer *scorer, const float *logits, uint32_t predicted,
		     uint32_t actual, struct gnn_error *err)
{
	uint32_t positive = scorer->judging.positive;

	gnn_scorer_add_classes(scorer, &predicted, &actual, 1);
	if (actual >= scorer->width || !gnn_metric_is_area(scorer->judging.metric))
		return 0;
	return rank(scorer, log_odds(logits, scorer->width, positive), 0, actual == positive, err);
}

static int add_labels(struct gnn_scorer *scorer, const float *logits, const int8_t *labels,
		      struct gnn_error *err)
{
	if (labels[0] < 0)
		return 0;
	scorer->rows++;
	for (uint32_t i = 0; i < scorer->width; i++) {
		scorer->tallies[i].actual += labels[i] > 0;
		scorer->tallies[i].predicted += logits[i] > 0;
		scorer->tallies[i].hits += labels[i] > 0 && logits[i] > 0;
		if (gnn_metric_is_area(scorer->judging.metric) &&
		    rank(scorer, logits[i], i, labels[i] > 0, err) < 0)
			return -1;
	}
	return 0;
}

static void add_numbers(struct gnn_scorer *scorer, const float *logits, const float *numbers)
{
	if (isnan(numbers[0]))
		return;
	scorer->rows++;
	for (uint32_t i = 0; i < scorer->width; i++)
		scorer->squares += pow((double)logits[i] - numbers[i], 2);
}

int gnn_scorer_add(struct gnn_scorer *scorer, const float *logits, const void *label,
		   struct gnn_error *err)
{
	if (scorer->label_type == GNN_LABELS_CLASS)
		return add_class(scorer, logits, gnn_best_class(logits, scorer->width),
				 *(const uint32_t *)label, err);
	if (scorer->label_type == GNN_LABELS_MULTI)
		return add_labels(scorer, logits, label, err);
	add_numbers(scorer, logits, label);
	return 0;
}

struct predicting {
	const struct gnn_matrix *logits;
	uint32_t *predicted;
};

static const float *row_of(const struct gnn_matrix *matrix, size_t row)
{
	return matrix->data + (matrix->index ? matrix->index[row] : row) * matrix->stride;
}

static void predict_rows(void *context, size_t task, unsigned worker)
{
	const struct predicting *job = context;
	size_t end = GNN_MIN((task + 1) * TASK_ROWS, job->logits->rows);

	(void)worker;
	for (size_t row = task * TASK_ROWS; row < end; row++)
		job->predicted[row] =
			gnn_best_class(row_of(job->logits, row), job->logits->columns);
}

int gnn_scorer_add_all(struct gnn_scorer *scorer, const struct gnn_matrix *logits,
		       const char *labels, size_t label_bytes, struct gnn_pool *pool,
		       struct gnn_error *err)
{
	bool classes = scorer->label_type == GNN_LABELS_CLASS;
	int status = GNN_GROW(scorer->predicted, logits->rows, err);

	if (status == 0 && classes)
		gnn_pool_for(pool, gnn_divide_up(logits->rows, TASK_ROWS), predict_rows,
			     &(struct predicting){ logits, scorer->predicted });
	for (size_t row = 0; status == 0 && row < logits->rows; row++) {
		const void *label = labels + row * label_bytes;

		if (classes)
			status = add_class(scorer, row_of(logits, row), scorer->predicted[row],
					   *(const uint32_t *)label, err);
		else
			status = gnn_scorer_add(scorer, row_of(logits, row), label, err);
	}
	return status;
}

static int by_column_then_descending(const void *a, const void *b)
{
	const struct gnn_ranked *first = a;
	const struct gnn_ranked *second = b;

	if (first->truth / 2 != second->truth / 2)
		return first->truth < second->truth ? -1 : 1;
	return (first->score < second->score) - (first->score > second->score);
}

/* The area under the ROC curve or the average precision. Equal scores pass a threshold together. */
static double area(enum gnn_metric metric, const struct gnn_ranked *ranked, uint64_t count)
{
	double positives = 0;
	double negatives = 0;
	double sum = 0;

	for (uint64_t i = 0; i < count;) {
		double tied[2] = { 0, 0 };

		do
			tied[ranked[i++].truth % 2]++;
		while (i < count && ranked[i].score == ranked[i - 1].score);
		positives += tied[1];
		negatives += tied[0];
		if (metric == GNN_METRIC_AUC)
			sum += tied[0] * (positives - tied[1] / 2);
		else
			sum += tied[1] * positives / (positives + negatives);
	}
	if (positives == 0 || (metric == GNN_METRIC_AUC && negatives == 0))
		return NAN;
	return sum / positives / (metric == GNN_METRIC_AUC ? negatives : 1);
}

/* The mean over the columns where it has a value. A model that has diverged has no ranking. */
static double mean_area(struct gnn_scorer *scorer)
{
	double sum = 0;
	double columns = 0;

	for (uint64_t i = 0; i < scorer->ranked_count; i++)
		if (isnan(scorer->ranked[i].score))
			return NAN;
	qsort(scorer->ranked, scorer->ranked_count, sizeof(*scorer->ranked),
	      by_column_then_descending);
	for (uint64_t first = 0; first < scorer->ranked_count; first += scorer->rows) {
		double value = area(scorer->judging.metric, scorer->ranked + first, scorer->rows);

		sum += isnan(value) ? 0 : value;
		columns += !isnan(value);
	}
	return columns ? sum / columns : NAN;
}

static double f1_of(struct gnn_tally tally)
{
	return tally.hits ? 2.0 * (double)tally.hits / (double)(tally.predicted + tally.actual) : 0;
}

static double macro_f1(const struct gnn_scorer *scorer)
{
	double sum = 0;
	double classes = 0;

	for (uint32_t i = 0; i < scorer->width; i++) {
		sum += f1_of(scorer->tallies[i]);
		classes += scorer->tallies[i].predicted + scorer->tallies[i].actual > 0;
	}
	return sum / classes;
}

double gnn_scorer_result(struct gnn_scorer *scorer)
{
	double cells = (double)scorer->rows * scorer->width;
	struct gnn_tally total = { 0 };

	if (scorer->rows == 0)
		return NAN;
	if (scorer->judging.metric == GNN_METRIC_RMSE)
		return sqrt(scorer->squares / cells);
	if (gnn_metric_is_area(scorer->judging.metric))
		return mean_area(scorer);
	for (uint32_t i = 0; i < scorer->width; i++) {
		total.hits += scorer->tallies[i].hits;
		total.predicted += scorer->tallies[i].predicted;
		total.actual += scorer->tallies[i].actual;
	}
	if (scorer->label_type == GNN_LABELS_MULTI && scorer->judging.metric == GNN_METRIC_F1)
		return f1_of(total);
	if (scorer->label_type == GNN_LABELS_MULTI)
		return 1 - (double)(total.predicted + total.actual - 2 * total.hits) / cells;
	if (scorer->judging.metric == GNN_METRIC_ACCURACY)
		return (double)total.hits / (double)scorer->rows;
	if (scorer->judging.positive == GNN_NO_CLASS)
		return macro_f1(scorer);
	return f1_of(scorer->tallies[scorer->judging.positive]);
}
