#include "formats/text/table/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"

void gnn_features_free(struct gnn_features *features)
{
	for (uint32_t i = 0; i < features->count; i++) {
		gnn_vocabulary_free(&features->list[i].vocabulary);
		gnn_free(features->list[i].fills);
	}
	gnn_free(features->list);
}

static uint32_t sampled_length(const struct gnn_text_file *file, uint32_t column)
{
	for (uint32_t row = 0; row < file->sample_count; row++)
		if (!gnn_cell_is_missing(gnn_text_sample(file, row, column)))
			return gnn_feature_list_length(gnn_text_sample(file, row, column));
	return 0;
}

struct gnn_feature *gnn_features_add(struct gnn_features *features, uint32_t column,
				     enum gnn_column_kind kind, struct gnn_error *err)
{
	struct gnn_feature *feature;

	if (GNN_GROW(features->list, features->count + 1, err) < 0)
		return NULL;
	feature = &features->list[features->count++];
	*feature = (struct gnn_feature){ .column = column, .kind = kind };
	if (kind == GNN_COLUMN_NUMBER)
		feature->width = 1;
	else if (kind == GNN_COLUMN_VECTOR)
		feature->width = sampled_length(features->file, column);
	feature->settled = feature->width > 0;
	return feature;
}

static float *copy_fills(const float *fills, uint32_t width, struct gnn_error *err)
{
	float *copy = gnn_alloc(width, sizeof(*copy), err);

	return copy ? memcpy(copy, fills, width * sizeof(*copy)) : NULL;
}

int gnn_features_add_like(struct gnn_features *features, uint32_t column,
			  const struct gnn_column *like, struct gnn_error *err)
{
	struct gnn_feature *feature = gnn_features_add(features, column, like->kind, err);

	if (!feature)
		return -1;
	feature->width = like->width;
	feature->settled = true;
	for (uint32_t i = 0; like->words && i < like->width; i++)
		if (gnn_vocabulary_add(&feature->vocabulary, gnn_cell_of(like->words[i]), err) < 0)
			return -1;
	if (like->words && feature->vocabulary.count != like->width)
		return gnn_fail(err, "--like: the column '%s' has a word twice", like->name);
	if (like->fills)
		feature->fills = copy_fills(like->fills, like->width, err);
	return like->fills && !feature->fills ? -1 : 0;
}

static int describe_column(const struct gnn_text_file *file, const struct gnn_feature *feature,
			   struct gnn_column *column, struct gnn_error *err)
{
	column->kind = feature->kind;
	column->width = feature->width;
	column->name = gnn_strdup(file->names ? file->names[feature->column] : "", err);
	if (!column->name)
		return -1;
	if (feature->fills) {
		column->fills = copy_fills(feature->fills, feature->width, err);
		return column->fills ? 0 : -1;
	}
	if (!gnn_column_has_words(feature->kind))
		return 0;
	column->words = gnn_alloc(feature->width, sizeof(*column->words), err);
	for (uint32_t i = 0; column->words && i < feature->width; i++) {
		column->words[i] = gnn_strdup(feature->vocabulary.words[i].text, err);
		if (!column->words[i])
			return -1;
	}
	return column->words ? 0 : -1;
}

static bool is_bare_array(const struct gnn_features *features)
{
	for (uint32_t i = 0; i < features->count; i++)
		if (features->list[i].kind != GNN_COLUMN_NUMBER || features->list[i].fills)
			return false;
	return !features->file->names;
}

int gnn_features_describe(const struct gnn_features *features, struct gnn_schema *schema,
			  struct gnn_error *err)
{
	schema->feature_width = features->width;
	if (is_bare_array(features))
		return 0;
	schema->columns = gnn_alloc(features->count, sizeof(*schema->columns), err);
	if (!schema->columns)
		return -1;
	schema->column_count = features->count;
	for (uint32_t i = 0; i < features->count; i++)
		if (describe_column(features->file, &features->list[i], &schema->columns[i], err) <
		    0)
			return -1;
	return 0;
}

static int read_numbers(struct gnn_features *features, const struct gnn_feature *feature,
			struct gnn_cell cell, float *values, struct gnn_error *err)
{
	if (gnn_feature_numbers(features->file, feature, cell, values, err) < 0)
		return gnn_fail_adding(err, ", or give --column-type %u=skip", feature->column + 1);
	for (uint32_t i = 0; i < feature->width; i++) {
		if (isfinite(values[i]))
			continue;
		if (!feature->fills)
			return gnn_fail(err,
					"%s has '%s' where a finite number belongs; fill such gaps "
					"with --missing zero or --missing mean",
					gnn_column_shown(features->file, feature->column).text,
					gnn_cell_shown(cell).text);
		values[i] = feature->fills[i];
		features->filled++;
	}
	return 0;
}

static inline bool read_plain_number(struct gnn_cell cell, float *value)
{
	const char *end = cell.text + cell.bytes;
	double number;

	/* Bags of words are nearly all lone digits. */
	if (cell.bytes == 1 && gnn_is_digit(cell.text[0]))
		number = cell.text[0] - '0';
	else if (gnn_scan_number(cell.text, end, false, &number) != end)
		return false;
	*value = (float)number;
	return isfinite(*value);
}

static int encode_dense(struct gnn_features *features, const struct gnn_cell *cells,
			struct gnn_parsed_field *field, struct gnn_error *err)
{
	float *row = gnn_parsed_reserve(field, GNN_F32, features->width, err);
	bool plain = !features->file->dialect.decimal_comma;

	if (!row)
		return -1;
	for (uint32_t i = 0; i < features->count; i++) {
		const struct gnn_feature *feature = &features->list[i];
		struct gnn_cell cell = cells[feature->column];

		if (plain && feature->width == 1 && read_plain_number(cell, row + feature->first))
			continue;
		if (read_numbers(features, feature, cell, row + feature->first, err) < 0)
			return -1;
	}
	gnn_parsed_commit(field, features->width);
	return 0;
}

static int add_number_entries(struct gnn_features *features, const struct gnn_feature *feature,
			      struct gnn_cell cell, struct gnn_parsed *batch, struct gnn_error *err)
{
	struct gnn_parsed_field *field = &batch->fields[GNN_FIELD_ENTRY_VALUES];
	float *values = gnn_parsed_reserve(field, GNN_F32, feature->width, err);
	uint32_t kept = 0;

	if (!values || read_numbers(features, feature, cell, values, err) < 0)
		return -1;
	for (uint32_t i = 0; i < feature->width; i++) {
		if (values[i] == 0)
			continue;
		values[kept++] = values[i];
		if (gnn_parsed_add_u32(&batch->fields[GNN_FIELD_ENTRY_COLUMNS], feature->first + i,
				       err) < 0)
			return -1;
	}
	gnn_parsed_commit(field, kept);
	return 0;
}

static int compare_places(const void *a, const void *b)
{
	uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;

	return (first > second) - (first < second);
}

static uint32_t drop_repeats(uint32_t *places, uint32_t count)
{
	uint32_t kept = 0;

	qsort(places, count, sizeof(*places), compare_places);
	for (uint32_t i = 0; i < count; i++)
		if (kept == 0 || places[i] != places[kept - 1])
			places[kept++] = places[i];
	return kept;
}

static int add_word_entries(struct gnn_features *features, const struct gnn_feature *feature,
			    struct gnn_cell cell, struct gnn_parsed *batch, struct gnn_error *err)
{
	struct gnn_parsed_field *field = &batch->fields[GNN_FIELD_ENTRY_COLUMNS];
	uint32_t *places = gnn_parsed_reserve(field, GNN_U32, cell.bytes / 2 + 1, err);
	struct gnn_cell rest = gnn_feature_words(feature, cell), word;
	struct gnn_token token;
	uint32_t count = 0, place;

	if (!places)
		return -1;
	while (gnn_feature_next_word(feature, &rest, &token, &word)) {
		if (feature->kind != GNN_COLUMN_INDICES)
			place = gnn_vocabulary_find(&feature->vocabulary, word);
		else if (gnn_feature_index(features->file, feature->column, word, &place, err) < 0)
			return -1;
		if (place < feature->width)
			places[count++] = feature->first + place;
		else if (feature->kind != GNN_COLUMN_TEXT)
			features->unknown_words++;
	}
	count = drop_repeats(places, count);
	gnn_parsed_commit(field, count);
	while (count--)
		if (gnn_parsed_add_f32(&batch->fields[GNN_FIELD_ENTRY_VALUES], 1, err) < 0)
			return -1;
	return 0;
}

int gnn_features_encode(struct gnn_features *features, const struct gnn_cell *cells,
			struct gnn_parsed *batch, struct gnn_error *err)
{
	const struct gnn_parsed_field *entries = &batch->fields[GNN_FIELD_ENTRY_COLUMNS];
	size_t before = entries->count;

	if (!features->sparse)
		return encode_dense(features, cells, &batch->fields[GNN_FIELD_FEATURES], err);
	for (uint32_t i = 0; i < features->count; i++) {
		const struct gnn_feature *feature = &features->list[i];
		struct gnn_cell cell = cells[feature->column];

		if (gnn_feature_is_numeric(feature)
			    ? add_number_entries(features, feature, cell, batch, err)
			    : add_word_entries(features, feature, cell, batch, err))
			return -1;
	}
	return gnn_parsed_add_u32(&batch->fields[GNN_FIELD_ROW_LENGTHS],
				  (uint32_t)(entries->count - before), err);
}
