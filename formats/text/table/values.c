/* What a cell of each kind of column holds. */
#include <math.h>
#include <string.h>

#include "formats/text/table/features.h"

/* To an accountant (20.25) is a negative number; a tuple has a comma. */
static struct gnn_cell list_items(struct gnn_cell cell)
{
	if (gnn_cell_starts_with(cell, "(") && cell.bytes > 2 && !gnn_cell_has(cell, ','))
		return cell;
	return gnn_cell_unbracketed(cell);
}

uint32_t gnn_feature_list_length(struct gnn_cell cell)
{
	struct gnn_cell rest = list_items(cell), item;
	uint32_t length = 0;

	while (gnn_cell_next_item(&rest, GNN_NUMBER_SEPARATORS, &item))
		length++;
	return length;
}

/* 1,234 and 1 234,5 are single numbers, to be refused as such rather than read as lists. */
static bool has_grouped_digits(struct gnn_cell cell)
{
	const char *at = cell.text + (cell.text[0] == '-' || cell.text[0] == '('),
		   *end = cell.text + cell.bytes - (cell.text[0] == '(');
	size_t digits = strspn(at, "0123456789");
	bool grouped = false;

	if (digits == 0 || digits > 3 || *at == '0')
		return false;
	for (at += digits; at < end; grouped = true) {
		size_t mark = strchr(",. '", *at) ? 1 : strncmp(at, "\xc2\xa0", 2) == 0 ? 2 : 0;

		digits = strspn(at + mark, "0123456789");
		if (!mark || digits != 3)
			return grouped && strchr(",.", *at) && at + 1 + digits >= end;
		at += mark + digits;
	}
	return grouped;
}

struct lists {
	uint32_t count;   /* of cells that are lists of numbers, even of one */
	uint32_t longer;  /* of those that are no single number */
	uint32_t grouped; /* of those that might be one */
	uint32_t length;
	bool lengths_vary;
	bool all_whole;
};

static void count_list(struct lists *lists, struct gnn_cell cell)
{
	struct gnn_cell rest = list_items(cell), item;
	uint32_t length = 0;
	bool whole = true;
	int64_t index;

	for (; gnn_cell_next_item(&rest, GNN_NUMBER_SEPARATORS, &item); length++) {
		if (!gnn_cell_is_number(item, false) && !gnn_cell_is_missing(item))
			return;
		whole &= gnn_cell_whole(item, &index) && index >= 0;
	}
	lists->longer += length != 1 || !gnn_cell_is_number(cell, false);
	lists->lengths_vary |= lists->count++ > 0 && length != lists->length;
	lists->length = length;
	lists->all_whole &= whole;
}

bool gnn_features_guess_kind(const struct gnn_text_file *file, uint32_t column,
			     enum gnn_column_kind *kind)
{
	struct gnn_census census = gnn_column_census(file, column);
	struct lists lists = { .all_whole = true };

	*kind = GNN_COLUMN_NUMBER;
	if (census.numbers == census.present || census.truths == census.present)
		return true;
	for (uint32_t row = 0; row < file->sample_count; row++) {
		struct gnn_cell cell = gnn_text_sample(file, row, column);

		if (gnn_cell_is_missing(cell))
			continue;
		if (!gnn_cell_is_number(cell, file->dialect.decimal_comma))
			lists.grouped += has_grouped_digits(cell);
		count_list(&lists, cell);
	}
	if (census.numbers + lists.grouped == census.present)
		return true;
	if (lists.longer && 10 * lists.count >= 9 * census.present &&
	    10 * census.numbers < 9 * census.present) {
		*kind = lists.lengths_vary && lists.all_whole ? GNN_COLUMN_INDICES
							      : GNN_COLUMN_VECTOR;
		return true;
	}
	/* A few bad values make a column faulty, not textual. */
	return 2 * GNN_MAX(census.numbers, census.truths) >= census.present;
}

int gnn_feature_numbers(const struct gnn_text_file *file, const struct gnn_feature *feature,
			struct gnn_cell cell, float *values, struct gnn_error *err)
{
	struct gnn_cell rest, item;
	uint32_t length = 0;

	if (feature->kind == GNN_COLUMN_NUMBER)
		return gnn_text_number(file, cell, feature->column, values, err);
	if (gnn_cell_is_missing(cell)) {
		for (uint32_t i = 0; i < feature->width; i++)
			values[i] = NAN;
		return 0;
	}
	rest = list_items(cell);
	for (; gnn_cell_next_item(&rest, GNN_NUMBER_SEPARATORS, &item); length++)
		if (length < feature->width &&
		    gnn_text_number(file, item, feature->column, &values[length], err) < 0)
			return -1;
	if (length != feature->width)
		return gnn_fail(err,
				"%s has %u numbers, and %u are expected; for lists of places, give "
				"--column-type %u=indices",
				gnn_column_shown(file, feature->column).text, length,
				feature->width, feature->column + 1);
	return 0;
}

int gnn_feature_index(const struct gnn_text_file *file, uint32_t column, struct gnn_cell cell,
		      uint32_t *index, struct gnn_error *err)
{
	int64_t value;

	if (!gnn_cell_whole(cell, &value) || value < 0 || value >= GNN_MOST_INDICES)
		return gnn_fail(err,
				"%s has '%s', but a feature's index is a whole number from 0 to %u",
				gnn_column_shown(file, column).text, gnn_cell_shown(cell).text,
				GNN_MOST_INDICES - 1);
	*index = (uint32_t)value;
	return 0;
}

/* Letters, digits, and all beyond ASCII but Latin-1's signs and the general punctuation. */
static size_t separator_bytes(const char *at, const char *end)
{
	char byte = gnn_lower(*at);

	if ((signed char)byte >= 0)
		return !gnn_is_digit(byte) && (byte < 'a' || byte > 'z');
	if (byte == '\xc2' && end - at >= 2)
		return 2;
	return end - at >= 3 && byte == '\xe2' && at[1] == '\x80' ? 3 : 0;
}

static bool next_token(struct gnn_cell *rest, struct gnn_token *token, struct gnn_cell *word)
{
	const char *at = rest->text, *end = rest->text + rest->bytes;
	size_t bytes = 0;
	bool full = false;

	while (at < end && separator_bytes(at, end))
		at += separator_bytes(at, end);
	for (; at < end && !separator_bytes(at, end); at++) {
		bool starts_character = (*at & 0xc0) != 0x80;

		full |= bytes + (starts_character ? 4 : 1) > sizeof(token->text);
		if (!full)
			token->text[bytes++] = gnn_lower(*at);
	}
	*rest = gnn_cell_between(at, end);
	*word = gnn_cell_between(token->text, token->text + bytes);
	return bytes > 0;
}

struct gnn_cell gnn_feature_words(const struct gnn_feature *feature, struct gnn_cell cell)
{
	if (feature->kind == GNN_COLUMN_INDICES && gnn_cell_is_missing(cell))
		return gnn_cell_of("");
	return feature->kind == GNN_COLUMN_CATEGORY ? cell : list_items(cell);
}

bool gnn_feature_next_word(const struct gnn_feature *feature, struct gnn_cell *rest,
			   struct gnn_token *token, struct gnn_cell *word)
{
	switch (feature->kind) {
	case GNN_COLUMN_TEXT:
		return next_token(rest, token, word);
	case GNN_COLUMN_LIST:
		return gnn_cell_next_item(rest, ",;|", word);
	case GNN_COLUMN_INDICES:
		return gnn_cell_next_item(rest, GNN_NUMBER_SEPARATORS, word);
	default:
		*word = *rest;
		rest->bytes = 0;
		return word->bytes > 0;
	}
}
