/* What the transforms need to know of the stored features. */
#include "trainer/data/features.h"

#include <math.h>
#include <stdlib.h>

#include "lib/memory.h"

#define SPREAD_ROWS 512

/* A row's values; `columns` is NULL if it is dense. */
struct row {
	const float *values;
	const uint32_t *columns;
	uint32_t count;
};

struct survey {
	struct gnn_table table;
	void (*add)(struct survey *survey, struct row row);
	float minimum;
	double *sums;
	double *squares;
};

static int visit_row(void *context, uint32_t place, const void *ready, struct gnn_error *err)
{
	struct survey *survey = context;
	const struct gnn_record *record = ready;
	struct row row = { ready, NULL, survey->table.width };

	(void)place;
	(void)err;
	if (survey->table.sparse)
		row = (struct row){ gnn_record_values(record), record->columns, record->count };
	survey->add(survey, row);
	return 0;
}

static int run_survey(struct gnn_features *features, struct survey *survey,
		      struct gnn_row_list list, struct gnn_error *err)
{
	survey->table = gnn_features_table(features, &(struct gnn_transform){ 0 }, true);
	return gnn_row_source_visit(&survey->table.source, list, visit_row, survey, err);
}

static size_t column_of(struct row row, uint32_t i)
{
	return row.columns ? row.columns[i] : i;
}

static void add_to_minimum(struct survey *survey, struct row row)
{
	float minimum = row.count < survey->table.width ? 0 : INFINITY;

	for (uint32_t i = 0; i < row.count; i++)
		minimum = GNN_MIN(minimum, row.values[i]);
	survey->minimum = GNN_MIN(survey->minimum, minimum);
}

int gnn_features_minimum(struct gnn_features *features, float *minimum, struct gnn_error *err)
{
	struct survey survey = { .add = add_to_minimum, .minimum = INFINITY };
	struct gnn_row_list all = { .count = features->graph->edges.node_count };
	int status = run_survey(features, &survey, all, err);

	*minimum = survey.minimum;
	return status;
}

static void add_to_moments(struct survey *survey, struct row row)
{
	for (uint32_t i = 0; i < row.count; i++) {
		survey->sums[column_of(row, i)] += row.values[i];
		survey->squares[column_of(row, i)] += (double)row.values[i] * row.values[i];
	}
}

/* A column that varies by no more than rounding is left unscaled. */
static void finish_moments(const struct survey *survey, uint32_t count,
			   struct gnn_transform *moments)
{
	for (uint32_t column = 0; column < survey->table.width; column++) {
		double mean = survey->sums[column] / count;
		double variance = survey->squares[column] / count - mean * mean;
		bool varies = variance > 1e-13 * mean * mean && variance > 1e-70;

		moments->means[column] = (float)mean;
		moments->deviations[column] = varies ? (float)sqrt(variance) : 1;
	}
}

int gnn_features_moments(struct gnn_features *features, const uint32_t *nodes, uint32_t count,
			 struct gnn_transform *moments, struct gnn_error *err)
{
	uint32_t width = features->choice.width;
	struct survey survey = { .add = add_to_moments };
	int status = -1;

	if (GNN_GROW(survey.sums, width, err) == 0 && GNN_GROW(survey.squares, width, err) == 0 &&
	    GNN_GROW(moments->means, width, err) == 0 &&
	    GNN_GROW(moments->deviations, width, err) == 0)
		status = run_survey(features, &survey, (struct gnn_row_list){ nodes, 0, count },
				    err);
	if (status == 0)
		finish_moments(&survey, count, moments);
	gnn_free(survey.sums);
	gnn_free(survey.squares);
	return status;
}

static void add_to_scales(struct survey *survey, struct row row)
{
	for (uint32_t i = 0; i < row.count; i++) {
		double *largest = &survey->sums[column_of(row, i)];

		*largest = GNN_MAX(*largest, fabsf(row.values[i]));
	}
}

static int descending(const void *a, const void *b)
{
	double first = *(const double *)a;
	double second = *(const double *)b;

	return (first < second) - (first > second);
}

int gnn_features_spread(struct gnn_features *features, float *spread, struct gnn_error *err)
{
	uint32_t used = features->choice.width;
	struct survey survey = { .add = add_to_scales };
	struct gnn_row_list first = { .count = GNN_MIN(features->graph->edges.node_count,
						       SPREAD_ROWS) };
	int status = GNN_GROW(survey.sums, used, err);

	if (status == 0)
		status = run_survey(features, &survey, first, err);
	if (status == 0) {
		qsort(survey.sums, used, sizeof(*survey.sums), descending);
		while (used > 0 && survey.sums[used - 1] == 0)
			used--;
		*spread = used ? (float)(survey.sums[0] / survey.sums[used / 2]) : 1;
	}
	gnn_free(survey.sums);
	return status;
}
