#include "formats/text/columns.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/types.h"

#define OVERLAP_ROWS 300

struct key {
	char text[64];
	uint32_t bytes;
};

/* Neo4j and Gremlin write `age:int`, `paper:ID` and `:START_ID(Paper)`. */
static struct gnn_cell without_type(struct gnn_cell name)
{
	const char *colon = name.bytes ? memchr(name.text, ':', name.bytes) : NULL;
	const char *end = name.text + name.bytes;
	const char *bracket;
	struct gnn_cell type;

	if (!colon)
		return name;
	bracket = memchr(colon, '(', (size_t)(end - colon));
	type = gnn_cell_between(colon + 1, bracket ? bracket : end);
	if (gnn_cell_rank(type, "id start_id end_id label") >= 0)
		return type;
	if (gnn_cell_rank(type, "int long short byte float double string bool boolean date "
				"datetime token") >= 0)
		return gnn_cell_between(name.text, colon);
	return name;
}

static struct key key_of(struct gnn_cell name)
{
	struct key key = { .bytes = 0 };

	name = without_type(name);
	for (uint32_t i = 0; i < name.bytes && key.bytes < sizeof(key.text); i++) {
		char byte = gnn_lower(name.text[i]);

		if ((byte >= 'a' && byte <= 'z') || gnn_is_digit(byte) || (signed char)byte < 0)
			key.text[key.bytes++] = byte;
	}
	return key;
}

static bool are_alike(struct gnn_cell a, struct gnn_cell b)
{
	struct key first = key_of(a), second = key_of(b);

	return first.bytes && first.bytes == second.bytes && first.bytes < sizeof(first.text) &&
	       memcmp(first.text, second.text, first.bytes) == 0;
}

int gnn_name_rank(struct gnn_cell name, const char *usual)
{
	struct key key = key_of(name);

	return gnn_cell_rank(gnn_cell_between(key.text, key.text + key.bytes), usual);
}

bool gnn_name_is_typed(struct gnn_cell name, const char *typed)
{
	struct gnn_cell rest = gnn_cell_of(typed), item;

	if (gnn_cell_is_number(name, false) || strcmp(typed, "none") == 0)
		return false;
	while (gnn_cell_next_item(&rest, ",=", &item))
		if (!gnn_is_digit(item.text[0]) && are_alike(name, item))
			return true;
	return false;
}

uint32_t gnn_column_named(const struct gnn_text_file *file, const char *usual)
{
	uint32_t best = GNN_NO_COLUMN;
	int best_rank = 0;

	for (uint32_t i = 0; file->names && i < file->width; i++) {
		int rank = gnn_name_rank(gnn_cell_of(file->names[i]), usual);

		if (rank >= 0 && (best == GNN_NO_COLUMN || rank < best_rank)) {
			best = i;
			best_rank = rank;
		}
	}
	return best;
}

uint32_t gnn_column_called(const struct gnn_text_file *file, struct gnn_cell name)
{
	for (uint32_t i = 0; file->names && i < file->width; i++)
		if (gnn_cell_equal(gnn_cell_of(file->names[i]), name))
			return i;
	for (uint32_t i = 0; file->names && i < file->width; i++)
		if (are_alike(gnn_cell_of(file->names[i]), name))
			return i;
	return GNN_NO_COLUMN;
}

bool gnn_column_is_unnamed(const struct gnn_text_file *file, uint32_t column)
{
	return file->names &&
	       (!file->names[column][0] || strncmp(file->names[column], "Unnamed: ", 9) == 0);
}

int gnn_column_list_add(struct gnn_column_list *list, uint32_t column, struct gnn_error *err)
{
	if (GNN_GROW(list->columns, list->count + 1, err) < 0)
		return -1;
	list->columns[list->count++] = column;
	return 0;
}

/* Digits always count columns, even where the header's names are digits too. */
static uint32_t find(const struct gnn_text_file *file, struct gnn_cell item)
{
	int64_t number;

	if (strspn(item.text, "0123456789") < item.bytes || !gnn_cell_whole(item, &number))
		return item.bytes ? gnn_column_called(file, item) : GNN_NO_COLUMN;
	return number >= 1 && number <= file->width ? (uint32_t)number - 1 : GNN_NO_COLUMN;
}

/* A name may hold dashes of its own, so each is tried as the one that makes the range. */
static bool find_range(const struct gnn_text_file *file, struct gnn_cell item, uint32_t *first,
		       uint32_t *last)
{
	const char *end = item.text + item.bytes;

	for (const char *dash = item.text; dash < end; dash++) {
		if (*dash != '-')
			continue;
		*first = find(file, gnn_cell_between(item.text, dash));
		*last = dash + 1 == end ? file->width - 1
					: find(file, gnn_cell_between(dash + 1, end));
		if (*first != GNN_NO_COLUMN && *last != GNN_NO_COLUMN && *first <= *last)
			return true;
	}
	return false;
}

static int add_item(const struct gnn_text_file *file, const char *option, struct gnn_cell item,
		    struct gnn_column_list *list, struct gnn_error *err)
{
	uint32_t first = find(file, item), last = first;
	bool exact = first != GNN_NO_COLUMN && file->names &&
		     gnn_cell_equal(gnn_cell_of(file->names[first]), item) &&
		     !gnn_is_digit(item.text[0]);
	uint32_t from, to;

	if (!exact && find_range(file, item, &from, &to)) {
		first = from;
		last = to;
	}
	if (first == GNN_NO_COLUMN)
		return gnn_fail_misuse(err, "%s: %s has no column '%s'; it has %s%s", option,
				       file->name, gnn_cell_shown(item).text,
				       gnn_columns_all_shown(file).text,
				       file->names ? "" : " and no header (see --header)");
	for (uint32_t column = first; column <= last; column++)
		if (gnn_column_list_add(list, column, err) < 0)
			return -1;
	return 0;
}

int gnn_columns_numbered(const struct gnn_text_file *file, const char *stem,
			 struct gnn_column_list *list, struct gnn_error *err)
{
	uint32_t count = 0;

	for (uint32_t column = 0; file->names && column < file->width; column++) {
		char name[32];

		snprintf(name, sizeof(name), "%s%u", stem, count);
		if (strcmp(file->names[column], name) != 0)
			continue;
		if (gnn_column_list_add(list, column, err) < 0)
			return -1;
		count++;
	}
	return 0;
}

int gnn_columns_select(const struct gnn_text_file *file, const char *option, const char *typed,
		       struct gnn_column_list *list, struct gnn_error *err)
{
	struct gnn_cell rest = gnn_cell_of(typed), item;
	uint32_t whole = gnn_column_called(file, rest);

	if (whole != GNN_NO_COLUMN && strcmp(file->names[whole], typed) == 0 && *typed)
		return add_item(file, option, rest, list, err);
	if (strcmp(typed, "none") == 0)
		return 0;
	if (!gnn_cell_next_item(&rest, ",", &item))
		return gnn_fail_misuse(err, "%s needs a column's name or number, or none", option);
	do {
		if (add_item(file, option, item, list, err) < 0)
			return -1;
	} while (gnn_cell_next_item(&rest, ",", &item));
	return 0;
}

int gnn_column_select(const struct gnn_text_file *file, const char *option, const char *typed,
		      uint32_t *column, struct gnn_error *err)
{
	struct gnn_column_list list = { 0 };
	int status = gnn_columns_select(file, option, typed, &list, err);

	*column = list.count ? list.columns[0] : GNN_NO_COLUMN;
	if (status == 0 && list.count > 1)
		status = gnn_fail_misuse(err, "%s takes one column, and '%s' is %u", option, typed,
					 list.count);
	gnn_free(list.columns);
	return status;
}

struct gnn_column_text gnn_column_shown(const struct gnn_text_file *file, uint32_t column)
{
	struct gnn_column_text shown;

	if (file->names && file->names[column][0])
		snprintf(shown.text, sizeof(shown.text), "'%s'",
			 gnn_cell_shown(gnn_cell_of(file->names[column])).text);
	else
		snprintf(shown.text, sizeof(shown.text), "column %u", column + 1);
	return shown;
}

static struct gnn_column_text join(const struct gnn_text_file *file, const uint32_t *columns,
				   uint32_t count)
{
	struct gnn_column_text shown = { { 0 } };
	uint32_t first = columns && count ? columns[0] : 0;
	size_t used = 0;
	uint32_t i;

	if (!file->names && count > 1 && (!columns || columns[count - 1] - first == count - 1)) {
		snprintf(shown.text, sizeof(shown.text), "columns %u-%u", first + 1, first + count);
		return shown;
	}
	for (i = 0; i < count && used < sizeof(shown.text) - 100; i++)
		used += (size_t)snprintf(shown.text + used, sizeof(shown.text) - used, "%s%.76s",
					 i ? ", " : "",
					 gnn_column_shown(file, columns ? columns[i] : i).text);
	if (i < count)
		snprintf(shown.text + used, sizeof(shown.text) - used, " and %u more", count - i);
	return shown;
}

struct gnn_column_text gnn_columns_shown(const struct gnn_text_file *file,
					 const struct gnn_column_list *list)
{
	return join(file, list->columns, list->count);
}

struct gnn_column_text gnn_columns_all_shown(const struct gnn_text_file *file)
{
	return join(file, NULL, file->width);
}

void gnn_account_add(struct gnn_account *account, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(account->text + account->bytes, sizeof(account->text) - account->bytes, format,
		  args);
	va_end(args);
	account->bytes = strlen(account->text);
}

struct gnn_census gnn_column_census(const struct gnn_text_file *file, uint32_t column)
{
	struct gnn_census census = { .least = INFINITY, .most = -INFINITY };

	for (uint32_t row = 0; row < file->sample_count; row++) {
		struct gnn_cell cell = gnn_text_sample(file, row, column);
		double value;
		int64_t whole;
		bool truth;

		census.filled += cell.bytes > 0;
		if (gnn_cell_number(cell, file->dialect.decimal_comma, &value)) {
			census.numbers++;
			census.wholes += gnn_cell_whole(cell, &whole);
			census.truths += value == 0 || value == 1;
			census.least = GNN_MIN(census.least, value);
			census.most = GNN_MAX(census.most, value);
		} else if (gnn_cell_is_missing(cell)) {
			continue;
		} else {
			census.truths += gnn_cell_truth(cell, &truth);
			census.dates += gnn_cell_date(cell, &value);
		}
		census.present++;
	}
	return census;
}

uint32_t gnn_column_overlap(const struct gnn_text_file *file, uint32_t column, uint32_t other)
{
	uint32_t rows = GNN_MIN(file->sample_count, OVERLAP_ROWS);
	uint32_t count = 0;

	for (uint32_t row = 0; row < rows; row++) {
		struct gnn_cell cell = gnn_text_sample(file, row, column);
		uint32_t k = 0;

		while (k < rows &&
		       (k == row || !gnn_cell_equal(cell, gnn_text_sample(file, k, other))))
			k++;
		count += k < rows;
	}
	return count;
}
