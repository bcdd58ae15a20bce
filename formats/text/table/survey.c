/* The first pass over a table, made only for what its first lines cannot tell. */
#include <math.h>

#include "formats/text/table/features.h"
#include "lib/memory.h"

/* The sums go in file order, so a mean is the same on any number of threads. */
struct tally {
	double *sums;
	uint64_t *counts;
	uint64_t numbers; /* of a tentative column */
	uint64_t words;
};

struct survey {
	struct gnn_features *features;
	struct tally *tallies;
	float *values;
};

static bool wants_means(const struct gnn_features *features, const struct gnn_feature *feature)
{
	return features->missing == GNN_MISSING_MEAN && gnn_feature_is_numeric(feature) &&
	       !feature->fills;
}

static bool needs_survey(const struct gnn_features *features, const struct gnn_feature *feature)
{
	return !feature->settled || feature->tentative || wants_means(features, feature);
}

static int survey_numbers(struct survey *survey, struct gnn_feature *feature, struct tally *tally,
			  struct gnn_cell cell, struct gnn_error *err)
{
	const struct gnn_text_file *file = survey->features->file;

	if (gnn_cell_is_missing(cell))
		return 0;
	if (feature->tentative && !gnn_cell_is_number(cell, file->dialect.decimal_comma)) {
		tally->words++;
		return 0;
	}
	tally->numbers++;
	if (!feature->settled && feature->width == 0)
		feature->width = gnn_feature_list_length(cell);
	if (GNN_GROW(survey->values, feature->width, err) < 0 ||
	    gnn_feature_numbers(file, feature, cell, survey->values, err) < 0 ||
	    GNN_GROW(tally->sums, feature->width, err) < 0 ||
	    GNN_GROW(tally->counts, feature->width, err) < 0)
		return -1;
	for (uint32_t i = 0; i < feature->width; i++) {
		if (isfinite(survey->values[i])) {
			tally->sums[i] += survey->values[i];
			tally->counts[i]++;
		}
	}
	return 0;
}

static int survey_words(const struct gnn_text_file *file, struct gnn_feature *feature,
			struct gnn_cell cell, struct gnn_error *err)
{
	struct gnn_cell rest = gnn_feature_words(feature, cell), word;
	struct gnn_token token;
	uint32_t index;

	while (gnn_feature_next_word(feature, &rest, &token, &word)) {
		if (feature->kind == GNN_COLUMN_INDICES) {
			if (gnn_feature_index(file, feature->column, word, &index, err) < 0)
				return -1;
			feature->width = GNN_MAX(feature->width, index + 1);
		} else if (gnn_vocabulary_add(&feature->vocabulary, word, err) < 0) {
			return -1;
		}
	}
	if (feature->kind != GNN_COLUMN_TEXT && feature->vocabulary.count > GNN_MOST_CATEGORIES)
		return gnn_fail(
			err,
			"%s has over %d different values, each of which would be a feature; "
			"give --column-type %u=text or %u=skip",
			gnn_column_shown(file, feature->column).text, GNN_MOST_CATEGORIES,
			feature->column + 1, feature->column + 1);
	return 0;
}

static int survey_piece(void *context, struct gnn_cursor *cursor, struct gnn_error *err)
{
	struct survey *survey = context;
	struct gnn_features *features = survey->features;
	int status;

	while ((status = gnn_text_next_row(features->file, cursor, err)) > 0) {
		for (uint32_t i = 0; i < features->count; i++) {
			struct gnn_feature *feature = &features->list[i];
			struct gnn_cell cell = cursor->cells[feature->column];

			if (!needs_survey(features, feature))
				continue;
			if (gnn_feature_is_numeric(feature)
				    ? survey_numbers(survey, feature, &survey->tallies[i], cell,
						     err)
				    : survey_words(features->file, feature, cell, err))
				return -1;
		}
	}
	return status;
}

static int settle_fills(const struct gnn_features *features, struct gnn_feature *feature,
			const struct tally *tally, struct gnn_error *err)
{
	bool means = wants_means(features, feature) && tally->counts;

	if (features->missing == GNN_MISSING_FAIL || !gnn_feature_is_numeric(feature) ||
	    feature->fills)
		return 0;
	feature->fills = gnn_alloc(feature->width, sizeof(*feature->fills), err);
	if (!feature->fills)
		return -1;
	for (uint32_t i = 0; means && i < feature->width; i++)
		if (tally->counts[i])
			feature->fills[i] = (float)(tally->sums[i] / (double)tally->counts[i]);
	return 0;
}

static int settle_one(struct gnn_features *features, struct gnn_feature *feature,
		      const struct tally *tally, struct gnn_error *err)
{
	if (!feature->settled && gnn_column_has_words(feature->kind)) {
		gnn_vocabulary_settle(&feature->vocabulary, feature->kind == GNN_COLUMN_TEXT
								    ? GNN_MOST_TEXT_WORDS
								    : GNN_MOST_CATEGORIES);
		feature->width = feature->vocabulary.count;
	}
	if (feature->width > GNN_MOST_INDICES * 4 - features->width)
		return gnn_fail(err, "%s has over %u features", features->file->name,
				GNN_MOST_INDICES * 4);
	feature->first = features->width;
	features->width += feature->width;
	features->sparse |= !gnn_feature_is_numeric(feature);
	return settle_fills(features, feature, tally, err);
}

static int settle_all(struct survey *survey, struct gnn_error *err)
{
	struct gnn_features *features = survey->features;
	uint32_t kept = 0;

	/* A tentative feature owns nothing yet, so it can simply be dropped. */
	for (uint32_t i = 0; i < features->count; i++) {
		struct tally tally = survey->tallies[i];

		if (features->list[i].tentative && tally.numbers <= tally.words)
			continue;
		survey->tallies[i] = survey->tallies[kept];
		survey->tallies[kept] = tally;
		features->list[kept++] = features->list[i];
	}
	features->count = kept;
	for (uint32_t i = 0; i < features->count; i++)
		if (settle_one(features, &features->list[i], &survey->tallies[i], err) < 0)
			return -1;
	return 0;
}

int gnn_features_settle(struct gnn_features *features, struct gnn_error *err)
{
	uint32_t count = features->count;
	struct survey survey = { features, gnn_alloc(count, sizeof(struct tally), err), NULL };
	bool needed = false;
	int status = -1;

	if (!survey.tallies)
		return -1;
	for (uint32_t i = 0; i < count; i++)
		needed |= needs_survey(features, &features->list[i]);
	if (!needed || (gnn_text_visit(features->file, survey_piece, &survey, err) == 0 &&
			gnn_text_rewind(features->file, err) == 0))
		status = settle_all(&survey, err);
	for (uint32_t i = 0; i < count; i++) {
		gnn_free(survey.tallies[i].sums);
		gnn_free(survey.tallies[i].counts);
	}
	gnn_free(survey.tallies);
	gnn_free(survey.values);
	return status;
}
