#include "formats/export/npy_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LEAD_BYTES 10
#define ALIGNMENT 64

static int print_type(char *text, size_t room, const struct gnn_npy_shape *shape)
{
	static const char *const codes[GNN_TYPE_COUNT] = {
		[GNN_U8] = "|u1",  [GNN_I8] = "|i1",   [GNN_U16] = "<u2", [GNN_I16] = "<i2",
		[GNN_U32] = "<u4", [GNN_I32] = "<i4",  [GNN_U64] = "<u8", [GNN_I64] = "<i8",
		[GNN_F16] = "<f2", [GNN_BF16] = "|V2", [GNN_F32] = "<f4", [GNN_F64] = "<f8",
	};

	if (shape->text_width)
		return snprintf(text, room, "<U%" PRIu32, shape->text_width);
	return snprintf(text, room, "%s", codes[shape->type]);
}

size_t gnn_npy_prefix(const struct gnn_npy_shape *shape, char prefix[GNN_NPY_PREFIX_BYTES])
{
	const char *end = prefix + GNN_NPY_PREFIX_BYTES;
	char *at = prefix + LEAD_BYTES;
	size_t bytes;

	at += snprintf(at, (size_t)(end - at), "{'descr': '");
	at += print_type(at, (size_t)(end - at), shape);
	at += snprintf(at, (size_t)(end - at), "', 'fortran_order': False, 'shape': (");
	for (unsigned i = 0; i < shape->rank; i++)
		at += snprintf(at, (size_t)(end - at), "%s%" PRIu64, i ? ", " : "",
			       shape->sizes[i]);
	at += snprintf(at, (size_t)(end - at), "%s), }", shape->rank == 1 ? "," : "");
	bytes = gnn_round_up((size_t)(at - prefix) + 1, ALIGNMENT);
	memset(at, ' ', (size_t)(prefix + bytes - at));
	prefix[bytes - 1] = '\n';

	const uint8_t lead[LEAD_BYTES] = {
		0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, bytes - LEAD_BYTES
	};

	memcpy(prefix, lead, LEAD_BYTES);
	return bytes;
}

uint64_t gnn_npy_value_bytes(const struct gnn_npy_shape *shape)
{
	uint64_t bytes = shape->text_width ? shape->text_width * sizeof(uint32_t)
					   : gnn_type_size(shape->type);

	for (unsigned i = 0; i < shape->rank; i++)
		bytes *= shape->sizes[i];
	return bytes;
}

struct gnn_output *gnn_npy_create(const char *path, const struct gnn_npy_shape *shape,
				  struct gnn_error *err)
{
	struct gnn_output *output = gnn_output_open(path, err);
	char prefix[GNN_NPY_PREFIX_BYTES];

	if (output && gnn_output_append(output, prefix, gnn_npy_prefix(shape, prefix), err) < 0) {
		gnn_output_close(output);
		return NULL;
	}
	return output;
}
