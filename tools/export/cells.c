#include "tools/export/cells.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct gnn_id_text spell_real(double value, bool single, char text[REAL_TEXT_BYTES])
{
	int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
	int bytes = 0;

	if (isnan(value))
		return (struct gnn_id_text){ "", 0 };
	if (fabs(value) < 1e15 && value == floor(value) && (value != 0 || !signbit(value)))
		return gnn_id_of_number((int64_t)value, text);
	for (int digits = most - 2; digits <= most; digits++) {
		bytes = snprintf(text, REAL_TEXT_BYTES, "%.*g", digits, value);
		if (digits == most || (single ? strtof(text, NULL) : strtod(text, NULL)) == value)
			break;
	}
	return (struct gnn_id_text){ text, (size_t)bytes };
}

static void put_real(struct table *table, double value, bool single)
{
	char buffer[REAL_TEXT_BYTES];
	struct gnn_id_text cell = spell_real(value, single, buffer);

	if (table->csv)
		table_number(table, "%.*s", (int)cell.bytes, cell.text);
	else
		table_text(table, cell.text, cell.bytes);
}

void put_floats(struct table *table, const float *values, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		put_real(table, values[i], true);
}

int put_row(struct table *table, struct gnn_window *window, uint64_t row, struct gnn_error *err)
{
	const struct gnn_shape *shape =
		&gnn_dataset_contents(window->dataset)->arrays[window->array];
	const void *values;

	if (shape->width == 0)
		return 0;
	values = gnn_window_rows(window, row, 1, err);
	if (!values)
		return -1;
	if (shape->type == GNN_F64)
		put_real(table, *(const double *)values, false);
	else
		put_floats(table, values, shape->width);
	return 0;
}

void put_numbered(struct table *table, const char *stem, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		table_number(table, "%s%" PRIu32, stem, i);
}

void put_names(struct table *table, const char *stem, uint32_t count)
{
	if (count == 1)
		table_string(table, stem);
	else
		put_numbered(table, stem, count);
}

int check_written(FILE *file, struct gnn_error *err)
{
	return ferror(file) ? gnn_fail_errno(err, "cannot write") : 0;
}
