#include "formats/text/parsed.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/text/columns.h"
#include "lib/memory.h"

static inline int make_room(struct gnn_parsed_field *field, size_t more, struct gnn_error *err)
{
	size_t wanted = field->bytes + more;

	if (field->data && wanted <= field->capacity)
		return 0;
	wanted += GNN_MIN(field->bytes / 2, GNN_MIB) + 256;
	if (GNN_GROW(field->data, wanted, err) < 0)
		return -1;
	field->capacity = wanted;
	return 0;
}

void *gnn_parsed_reserve(struct gnn_parsed_field *field, enum gnn_type type, size_t count,
			 struct gnn_error *err)
{
	field->type = type;
	if (make_room(field, count * gnn_type_size(type), err) < 0)
		return NULL;
	return field->data + field->bytes;
}

void gnn_parsed_commit(struct gnn_parsed_field *field, size_t count)
{
	field->bytes += count * gnn_type_size(field->type);
	field->count += count;
}

static inline int add(struct gnn_parsed_field *field, enum gnn_type type, const void *value,
		      size_t bytes, struct gnn_error *err)
{
	if (make_room(field, bytes, err) < 0)
		return -1;
	memcpy(field->data + field->bytes, value, bytes);
	field->type = type;
	field->bytes += bytes;
	field->count++;
	return 0;
}

int gnn_parsed_add_u32(struct gnn_parsed_field *field, uint32_t value, struct gnn_error *err)
{
	return add(field, GNN_U32, &value, sizeof(value), err);
}

int gnn_parsed_add_f32(struct gnn_parsed_field *field, float value, struct gnn_error *err)
{
	return add(field, GNN_F32, &value, sizeof(value), err);
}

int gnn_parsed_add_f64(struct gnn_parsed_field *field, double value, struct gnn_error *err)
{
	return add(field, GNN_F64, &value, sizeof(value), err);
}

int gnn_parsed_add_text(struct gnn_parsed_field *field, struct gnn_cell cell, struct gnn_error *err)
{
	if (cell.bytes > GNN_MAX_ID_BYTES)
		return gnn_fail(err,
				"'%s' is longer than the %d bytes that an id or a label may have",
				gnn_cell_shown(cell).text, GNN_MAX_ID_BYTES);
	if (field->count == field->end_capacity) {
		size_t capacity = field->count + field->count / 2 + 64;

		if (GNN_GROW(field->ends, capacity, err) < 0)
			return -1;
		field->end_capacity = capacity;
	}
	if (add(field, GNN_U8, cell.text, cell.bytes, err) < 0)
		return -1;
	field->is_text = true;
	field->ends[field->count - 1] = (uint32_t)field->bytes;
	return 0;
}

static int respell_as_text(struct gnn_parsed_field *field, struct gnn_error *err)
{
	struct gnn_parsed_field numbers = *field;
	int status = 0;

	*field = (struct gnn_parsed_field){ 0 };
	for (size_t i = 0; status == 0 && i < numbers.count; i++) {
		char text[16];
		uint32_t id;

		memcpy(&id, numbers.data + i * sizeof(id), sizeof(id));
		snprintf(text, sizeof(text), "%u", id);
		status = gnn_parsed_add_text(field, gnn_cell_of(text), err);
	}
	gnn_parsed_field_free(&numbers);
	return status;
}

static bool is_plain(struct gnn_cell cell, uint32_t *id)
{
	uint64_t value = 0;

	if (cell.bytes == 0 || cell.bytes > 10 || (cell.bytes > 1 && cell.text[0] == '0'))
		return false;
	for (uint32_t i = 0; i < cell.bytes; i++) {
		if (!gnn_is_digit(cell.text[i]))
			return false;
		value = value * 10 + (uint64_t)(cell.text[i] - '0');
	}
	*id = (uint32_t)value;
	return value <= UINT32_MAX;
}

int gnn_parsed_add_id(struct gnn_parsed_field *field, struct gnn_cell cell, struct gnn_error *err)
{
	uint32_t id;

	if (!field->is_text && is_plain(cell, &id))
		return gnn_parsed_add_u32(field, id, err);
	if (!field->is_text && field->count && respell_as_text(field, err) < 0)
		return -1;
	return gnn_parsed_add_text(field, cell, err);
}

int gnn_parsed_add_records(struct gnn_parsed *batch, uint64_t line, size_t count,
			   struct gnn_error *err)
{
	if (count && (batch->has_lines || line != batch->records)) {
		if (GNN_GROW(batch->lines, batch->records + count, err) < 0)
			return -1;
		for (size_t i = 0; !batch->has_lines && i < batch->records; i++)
			batch->lines[i] = (uint32_t)i;
		for (size_t i = 0; i < count; i++)
			batch->lines[batch->records + i] = (uint32_t)(line + i);
		batch->has_lines = true;
	}
	batch->records += count;
	return 0;
}

struct gnn_values gnn_parsed_values(const struct gnn_parsed_field *field)
{
	return (struct gnn_values){ .count = field->count,
				    .data = field->data,
				    .ends = field->is_text ? field->ends : NULL,
				    .type = field->type };
}

void gnn_parsed_field_free(struct gnn_parsed_field *field)
{
	gnn_free(field->data);
	gnn_free(field->ends);
	*field = (struct gnn_parsed_field){ 0 };
}

int gnn_text_number(const struct gnn_text_file *file, struct gnn_cell cell, uint32_t column,
		    float *value, struct gnn_error *err)
{
	double number;
	bool truth;

	if (file->dialect.decimal_comma && gnn_cell_may_be_thousands(cell, '.'))
		return gnn_fail(err, "%s has '%s' among decimal commas; write it without a point",
				gnn_column_shown(file, column).text, gnn_cell_shown(cell).text);
	if (gnn_cell_number(cell, file->dialect.decimal_comma, &number))
		*value = (float)number;
	else if (gnn_cell_is_missing(cell))
		*value = NAN;
	else if (gnn_cell_truth(cell, &truth))
		*value = truth;
	else
		return gnn_fail(err, "%s has '%s', which is not a number; write it like -1234.5",
				gnn_column_shown(file, column).text, gnn_cell_shown(cell).text);
	return 0;
}

int gnn_text_numbers(const struct gnn_text_file *file, const struct gnn_column_list *list,
		     const struct gnn_cell *cells, struct gnn_parsed_field *field,
		     struct gnn_error *err)
{
	for (uint32_t i = 0; i < list->count; i++) {
		uint32_t column = list->columns[i];
		float value;

		if (gnn_text_number(file, cells[column], column, &value, err) < 0)
			return -1;
		if (isinf(value))
			return gnn_fail(err,
					"%s has '%s'; write a finite number, or leave it empty",
					gnn_column_shown(file, column).text,
					gnn_cell_shown(cells[column]).text);
		if (gnn_parsed_add_f32(field, value, err) < 0)
			return -1;
	}
	return 0;
}

int gnn_text_time(const struct gnn_text_file *file, struct gnn_cell cell, uint32_t column,
		  double *seconds, struct gnn_error *err)
{
	if (gnn_cell_number(cell, file->dialect.decimal_comma, seconds) && isfinite(*seconds))
		return 0;
	if (gnn_cell_date(cell, seconds))
		return 0;
	*seconds = NAN;
	if (gnn_cell_is_missing(cell))
		return 0;
	return gnn_fail(err,
			"%s has '%s', which is not a time; write a number, or a date like "
			"2024-12-31 or 2024-12-31T23:59:00Z",
			gnn_column_shown(file, column).text, gnn_cell_shown(cell).text);
}

int gnn_text_id(const struct gnn_text_file *file, const struct gnn_cursor *cursor, uint32_t column,
		struct gnn_parsed_field *field, struct gnn_error *err)
{
	if (cursor->cells[column].bytes == 0)
		return gnn_fail(err, "%s has no id; give one, or remove the line",
				gnn_column_shown(file, column).text);
	return gnn_parsed_add_id(field, cursor->cells[column], err);
}
