#include "formats/arrays/pour.h"

#include <string.h>

#include "lib/memory.h"

#define CAPACITY 16384
#define DATA_BYTES (CAPACITY * sizeof(double)) /* more than any id */

static int flush(struct gnn_column_buffer *buffer, struct gnn_error *err)
{
	struct gnn_values values = buffer->values;

	buffer->values.count = 0;
	if (values.count == 0)
		return 0;
	return gnn_sink_append_values(buffer->table, buffer->field, &values, err);
}

static int add_number(struct gnn_column_buffer *buffer, enum gnn_type type, const void *value,
		      struct gnn_error *err)
{
	struct gnn_values *values = &buffer->values;

	if (values->count == CAPACITY || values->type != type || values->ends) {
		if (flush(buffer, err) < 0 || GNN_GROW(buffer->data, DATA_BYTES, err) < 0)
			return -1;
		*values = (struct gnn_values){ .data = buffer->data, .type = type };
	}
	memcpy(buffer->data + values->count++ * sizeof(double), value, sizeof(double));
	return 0;
}

int gnn_buffer_add_integer(struct gnn_column_buffer *buffer, int64_t value, struct gnn_error *err)
{
	return add_number(buffer, GNN_I64, &value, err);
}

int gnn_buffer_add_double(struct gnn_column_buffer *buffer, double value, struct gnn_error *err)
{
	return add_number(buffer, GNN_F64, &value, err);
}

int gnn_buffer_add_text(struct gnn_column_buffer *buffer, const char *text, size_t bytes,
			struct gnn_error *err)
{
	struct gnn_values *values = &buffer->values;
	size_t start = values->ends && values->count ? values->ends[values->count - 1] : 0;

	if (bytes > GNN_MAX_ID_BYTES)
		return gnn_fail(err, "an id or label has %zu bytes; the limit is %d", bytes,
				GNN_MAX_ID_BYTES);
	if (values->count == CAPACITY || !values->ends || start + bytes > DATA_BYTES) {
		if (flush(buffer, err) < 0 || GNN_GROW(buffer->data, DATA_BYTES, err) < 0 ||
		    GNN_GROW(buffer->ends, CAPACITY, err) < 0)
			return -1;
		*values = (struct gnn_values){ .data = buffer->data, .ends = buffer->ends };
		start = 0;
	}
	memcpy(buffer->data + start, text, bytes);
	buffer->ends[values->count++] = (uint32_t)(start + bytes);
	return 0;
}

int gnn_buffers_finish(struct gnn_column_buffer *buffers, size_t count, int status,
		       struct gnn_error *err)
{
	for (size_t i = 0; i < count; i++) {
		if (status == 0)
			status = flush(&buffers[i], err);
		gnn_free(buffers[i].data);
		gnn_free(buffers[i].ends);
		buffers[i] = (struct gnn_column_buffer){ buffers[i].table, buffers[i].field };
	}
	return status;
}
