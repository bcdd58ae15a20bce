#include "formats/arrays/pour.h"

#include <inttypes.h>

#define MAX_FIELDS 2
#define OFFSET_RUN 1024

struct gnn_sink_table *gnn_pour_new_table(const struct gnn_reading *reading,
					  enum gnn_table_kind kind, const char *name,
					  struct gnn_error *err)
{
	const struct gnn_table_info info = { .kind = kind, .name = name, .indices = true };

	return gnn_sink_add_table(reading->sink, &info, err);
}

struct gnn_sink_table *gnn_pour_new_split(const struct gnn_reading *reading, const char *name,
					  unsigned split, enum gnn_role role, bool indices,
					  struct gnn_error *err)
{
	const struct gnn_table_info info = {
		.kind = GNN_TABLE_SPLIT,
		.name = name,
		.indices = indices,
		.split = split,
		.role = role,
	};

	return gnn_sink_add_table(reading->sink, &info, err);
}

int gnn_pour_declare_square(const struct gnn_reading *reading, const char *name,
			    const uint64_t shape[2], unsigned first_id, struct gnn_error *err)
{
	if (shape[0] == shape[1])
		return gnn_sink_declare_nodes(reading->sink, name, shape[0], first_id, err);
	return gnn_fail(err,
			"%s: a matrix of %" PRIu64 " by %" PRIu64 " is not square, so it is no "
			"graph; if it holds features, give it with --features",
			name, shape[0], shape[1]);
}

enum gnn_field gnn_field_of_input(enum gnn_input input)
{
	if (input == GNN_INPUT_LABELS)
		return GNN_FIELD_LABELS;
	return input == GNN_INPUT_POSITIONS ? GNN_FIELD_POSITIONS : GNN_FIELD_FEATURES;
}

static int pour_strings(struct gnn_sink_table *table, const enum gnn_field *fields,
			size_t field_count, struct gnn_npy *array, uint64_t count,
			struct gnn_error *err)
{
	struct gnn_column_buffer buffers[MAX_FIELDS];
	int status = 0;

	for (size_t i = 0; i < field_count; i++)
		buffers[i] = (struct gnn_column_buffer){ .table = table, .field = fields[i] };
	for (uint64_t i = 0; i < count && status == 0; i++) {
		size_t bytes;
		const char *text = gnn_npy_read_text(array, &bytes, err);

		if (!text)
			status = -1;
		else if (gnn_buffer_add_text(&buffers[i % field_count], text, bytes, err) < 0)
			status = gnn_fail_at(err, "%s", gnn_npy_name(array));
	}
	return gnn_buffers_finish(buffers, field_count, status, err);
}

static bool takes_text(enum gnn_field field)
{
	return field == GNN_FIELD_SOURCES || field == GNN_FIELD_TARGETS || field == GNN_FIELD_IDS ||
	       field == GNN_FIELD_LABELS;
}

/* Runs are a power of two long, but for the last, so a pair is never parted. */
int gnn_pour_elements(struct gnn_sink_table *table, const enum gnn_field *fields,
		      size_t field_count, struct gnn_npy *array, uint64_t count,
		      struct gnn_error *err)
{
	enum gnn_type type = gnn_npy_header(array)->type;
	size_t size = gnn_type_size(type);

	gnn_npy_use_stored_order(array);
	if (gnn_npy_is_text(array) && takes_text(fields[0]))
		return pour_strings(table, fields, field_count, array, count, err);
	while (count > 0) {
		struct gnn_block block = { 0 };
		const void *run;
		int64_t got = gnn_npy_read_run(array, count, &run, err);

		if (got <= 0)
			return (int)got;
		for (size_t i = 0; i < field_count; i++)
			block.fields[fields[i]] = (struct gnn_values){
				.count = (size_t)got / field_count,
				.data = (const char *)run + i * size,
				.type = type,
				.stride = field_count > 1 ? field_count * size : 0,
			};
		if (gnn_sink_append(table, &block, 1, err) < 0)
			return -1;
		count -= (uint64_t)got;
	}
	return 0;
}

bool gnn_field_may_be_wide(enum gnn_field field)
{
	return field == GNN_FIELD_FEATURES || field == GNN_FIELD_LABELS ||
	       field == GNN_FIELD_POSITIONS || field == GNN_FIELD_ATTRIBUTES;
}

int gnn_pour_rows(struct gnn_sink_table *table, enum gnn_field field, struct gnn_npy *array,
		  struct gnn_error *err)
{
	const struct gnn_npy_header *header = gnn_npy_header(array);
	uint64_t width = header->rank == 2 ? header->shape[1] : 1;
	bool wide = gnn_field_may_be_wide(field) && !(takes_text(field) && gnn_npy_is_text(array));

	if (header->rank < 1 || header->rank > 2 || width < 1 || width > (wide ? UINT32_MAX : 1))
		return gnn_fail(err, "%s: has shape %s where %s is needed", gnn_npy_name(array),
				gnn_npy_shape_text(array).text,
				wide ? "[rows] or [rows, columns]" : "[rows] or [rows, 1]");
	if (wide)
		gnn_sink_set_width(table, field, (uint32_t)width, header->column_major);
	return gnn_pour_elements(table, &field, 1, array, header->count, err);
}

static int fail_offset(const struct gnn_npy *offsets, uint64_t index, int64_t value,
		       uint64_t entry_count, struct gnn_error *err)
{
	return gnn_fail(err,
			"%s: element %" PRIu64 " is %" PRId64 ", but offsets must rise from 0 to "
			"the number of entries, %" PRIu64,
			gnn_npy_name(offsets), index, value, entry_count);
}

static int expand_offsets(struct gnn_column_buffer *rows, struct gnn_npy *offsets,
			  uint64_t entry_count, struct gnn_error *err)
{
	uint64_t count = gnn_npy_header(offsets)->count, done = 0;
	int64_t run[OFFSET_RUN];

	for (uint64_t i = 0; i < count; i++) {
		uint64_t end;

		if (i % OFFSET_RUN == 0 &&
		    gnn_npy_read_integers(offsets, run, GNN_MIN(OFFSET_RUN, count - i), err) < 0)
			return -1;
		end = (uint64_t)run[i % OFFSET_RUN];
		if (end < (i + 1 == count ? entry_count : done) || end > (i ? entry_count : 0))
			return fail_offset(offsets, i, (int64_t)end, entry_count, err);
		for (; done < end; done++)
			if (gnn_buffer_add_integer(rows, (int64_t)i - 1, err) < 0)
				return -1;
	}
	return 0;
}

int gnn_pour_row_numbers(struct gnn_sink_table *table, enum gnn_field field,
			 struct gnn_npy *offsets, uint64_t entry_count, struct gnn_error *err)
{
	struct gnn_column_buffer rows = { .table = table, .field = field };

	return gnn_buffers_finish(&rows, 1, expand_offsets(&rows, offsets, entry_count, err), err);
}
