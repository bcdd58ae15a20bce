/* An array's elements as floats, doubles, integers or text. */
#include "formats/arrays/npy_parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "formats/text/encoding.h"
#include "lib/memory.h"

#define NUMBER_TEXT_BYTES 32

/* Returns how many of the values it could convert. */
typedef size_t converter(enum gnn_type type, const void *values, size_t count, void *out);

static int64_t integer_at(enum gnn_type type, const void *values, size_t i)
{
	switch (type) {
	case GNN_U8:
		return ((const uint8_t *)values)[i];
	case GNN_I8:
		return ((const int8_t *)values)[i];
	case GNN_U16:
		return ((const uint16_t *)values)[i];
	case GNN_I16:
		return ((const int16_t *)values)[i];
	case GNN_U32:
		return ((const uint32_t *)values)[i];
	case GNN_I32:
		return ((const int32_t *)values)[i];
	default:
		return ((const int64_t *)values)[i];
	}
}

static double double_at(enum gnn_type type, const void *values, size_t i)
{
	switch (type) {
	case GNN_U64:
		return (double)((const uint64_t *)values)[i];
	case GNN_F16:
		return gnn_f16_to_float(((const uint16_t *)values)[i]);
	case GNN_F32:
		return ((const float *)values)[i];
	case GNN_F64:
		return ((const double *)values)[i];
	default:
		return (double)integer_at(type, values, i);
	}
}

static size_t to_floats(enum gnn_type type, const void *values, size_t count, void *out)
{
	gnn_to_floats(type, values, count, out);
	return count;
}

static size_t to_doubles(enum gnn_type type, const void *values, size_t count, void *out)
{
	for (size_t i = 0; i < count; i++)
		((double *)out)[i] = double_at(type, values, i);
	return count;
}

static size_t to_integers(enum gnn_type type, const void *values, size_t count, void *out)
{
	int64_t *integers = out;

	for (size_t i = 0; i < count; i++) {
		if (type >= GNN_F16) {
			double value = double_at(type, values, i);

			if (!(fabs(value) < 0x1p63) || value != floor(value))
				return i;
			integers[i] = (int64_t)value;
		} else {
			integers[i] = integer_at(type, values, i);
			if (type == GNN_U64 && integers[i] < 0)
				return i;
		}
	}
	return count;
}

static int fail_exhausted(const struct gnn_npy *array, struct gnn_error *err)
{
	return gnn_fail(err, "%s: an array of shape %s has too few elements", gnn_npy_name(array),
			gnn_npy_shape_text(array).text);
}

static int read_as(struct gnn_npy *array, converter *convert, void *out, size_t out_bytes,
		   size_t count, struct gnn_error *err)
{
	enum gnn_type type = array->header.type;

	for (size_t done = 0; done < count;) {
		uint64_t first = array->served;
		const void *values;
		int64_t got = gnn_npy_read_run(array, count - done, &values, err);
		size_t good;

		if (got <= 0)
			return got < 0 ? -1 : fail_exhausted(array, err);
		good = convert(type, values, (size_t)got, (char *)out + done * out_bytes);
		if (good < (size_t)got)
			return gnn_fail(err, "%s: element %" PRIu64 " is %g, not a 64-bit integer",
					gnn_npy_name(array), first + good,
					double_at(type, values, good));
		done += good;
	}
	return 0;
}

int gnn_npy_read_floats(struct gnn_npy *array, float *out, size_t count, struct gnn_error *err)
{
	return read_as(array, to_floats, out, sizeof(*out), count, err);
}

int gnn_npy_read_doubles(struct gnn_npy *array, double *out, size_t count, struct gnn_error *err)
{
	return read_as(array, to_doubles, out, sizeof(*out), count, err);
}

int gnn_npy_read_integers(struct gnn_npy *array, int64_t *out, size_t count, struct gnn_error *err)
{
	return read_as(array, to_integers, out, sizeof(*out), count, err);
}

static uint32_t valid_character(uint32_t code)
{
	return code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0xfffd : code;
}

static size_t spell_string(const struct gnn_npy_header *header, const void *item, char *out)
{
	size_t bytes = 0;

	if (header->kind == GNN_NPY_BYTES) {
		bytes = header->item_bytes + gnn_latin1_growth(item, header->item_bytes);
		gnn_latin1_mend(item, header->item_bytes, out);
	} else {
		for (size_t i = 0; i < header->item_bytes / 4; i++)
			bytes += gnn_utf8_put(valid_character(((const uint32_t *)item)[i]),
					      out + bytes);
	}
	while (bytes > 0 && out[bytes - 1] == '\0')
		bytes--;
	return bytes;
}

static size_t spell_number(enum gnn_type type, const void *item, char *out)
{
	if (type == GNN_U64)
		return (size_t)snprintf(out, NUMBER_TEXT_BYTES, "%" PRIu64,
					*(const uint64_t *)item);
	if (type < GNN_F16)
		return (size_t)snprintf(out, NUMBER_TEXT_BYTES, "%" PRId64,
					integer_at(type, item, 0));
	return (size_t)snprintf(out, NUMBER_TEXT_BYTES, "%.*g", type == GNN_F64 ? 17 : 9,
				double_at(type, item, 0));
}

const char *gnn_npy_read_text(struct gnn_npy *array, size_t *bytes, struct gnn_error *err)
{
	const struct gnn_npy_header *header = &array->header;
	const void *item;
	int64_t got = gnn_npy_take(array, 1, &item, err);

	if (got == 0)
		fail_exhausted(array, err);
	if (got <= 0 || GNN_GROW(array->text, 3 * header->item_bytes + NUMBER_TEXT_BYTES, err) < 0)
		return NULL;
	if (gnn_npy_is_text(array))
		*bytes = spell_string(header, item, array->text);
	else
		*bytes = spell_number(header->type, item, array->text);
	array->text[*bytes] = '\0';
	return array->text;
}
