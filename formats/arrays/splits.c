/*
 * The splits that come in an npz: for each part a mask or a list of nodes, or a stack of either.
 * A part that is not stacked belongs to every split, as the test mask of WikiCS does.
 */
#include "formats/arrays/roles.h"

#include <inttypes.h>
#include <string.h>

#include "lib/memory.h"

#define MAX_SPLITS 1000

struct part {
	struct gnn_npy *array;
	bool is_mask;
	uint64_t stack_count;
	uint64_t length;
	bool interleaved; /* as stored, the split varies faster than the node */
};

/* Three or more numbers that are all 0 or 1 cannot be distinct nodes. */
static int looks_like_mask(const struct gnn_cast *cast, enum gnn_array_role role,
			   const struct gnn_npy *array, struct gnn_error *err)
{
	const struct gnn_npy_header *header = gnn_npy_header(array);
	struct gnn_npy *copy;
	int result = 1;

	if (header->kind == GNN_NPY_BOOL || strstr(cast->players[role].key, "mask"))
		return 1;
	if (header->count < 3 || gnn_npy_is_text(array))
		return 0;
	copy = gnn_cast_open(cast, role, err);
	if (!copy)
		return -1;
	gnn_npy_use_stored_order(copy);
	for (uint64_t i = 0; i < header->count && result == 1; i++) {
		int64_t value;

		result = gnn_npy_read_integers(copy, &value, 1, err) < 0 ? -1 : (uint64_t)value < 2;
	}
	gnn_npy_close(copy);
	return result;
}

static int check_length(struct gnn_cast *cast, const struct gnn_npy *array, uint64_t length,
			struct gnn_error *err)
{
	if (cast->node_count == 0) {
		cast->node_count = length;
		return gnn_sink_declare_nodes(cast->reading->sink, gnn_npy_name(array), length, 0,
					      err);
	}
	if (length == cast->node_count)
		return 0;
	return gnn_fail(err, "%s: has shape %s, but there are %" PRIu64 " nodes",
			gnn_npy_name(array), gnn_npy_shape_text(array).text, cast->node_count);
}

static bool nodes_come_first(const struct gnn_cast *cast, const struct part *part)
{
	const uint64_t *shape = gnn_npy_header(part->array)->shape;

	if (!part->is_mask)
		return shape[1] == 1;
	if (cast->node_count > 0)
		return shape[1] != cast->node_count;
	return shape[0] > shape[1];
}

static int open_part(struct gnn_cast *cast, enum gnn_array_role role, struct part *part,
		     struct gnn_error *err)
{
	const struct gnn_npy_header *header;
	int mask;

	part->array = gnn_cast_open(cast, role, err);
	mask = part->array ? looks_like_mask(cast, role, part->array, err) : -1;
	if (mask < 0)
		return -1;
	header = gnn_npy_header(part->array);
	part->is_mask = mask;
	part->stack_count = 1;
	part->length = header->count;
	if (header->rank == 2) {
		bool nodes_first = nodes_come_first(cast, part);

		part->stack_count = header->shape[nodes_first];
		part->length = header->shape[!nodes_first];
		part->interleaved = nodes_first != header->column_major;
	}
	if (mask && check_length(cast, part->array, part->length, err) < 0)
		return -1;
	if (header->rank > 2 || part->stack_count < 1 || part->stack_count > MAX_SPLITS)
		return gnn_fail(err,
				"%s: has shape %s; expected a list, a mask, or 1 to %d of them",
				gnn_npy_name(part->array), gnn_npy_shape_text(part->array).text,
				MAX_SPLITS);
	gnn_npy_use_stored_order(part->array);
	return 0;
}

/* Returns 1 with the node that the next element selects, or 0 if it selects none. */
static int next_node(const struct part *part, uint64_t element, int64_t *node,
		     struct gnn_error *err)
{
	if (gnn_npy_read_integers(part->array, node, 1, err) < 0)
		return -1;
	if (!part->is_mask)
		return 1;
	if (*node == 0)
		return 0;
	if (*node != 1)
		return gnn_fail(err,
				"%s: element %" PRIu64 " is %" PRId64 ", but a mask holds 0 and 1",
				gnn_npy_name(part->array), element, *node);
	*node = (int64_t)(part->interleaved ? element / part->stack_count : element % part->length);
	return 1;
}

static int deal_element(const struct part *part, uint64_t element, struct gnn_column_buffer *lists,
			size_t list_count, struct gnn_error *err)
{
	const char *name = NULL;
	size_t bytes;
	int64_t node = 0;
	int status;

	if (gnn_npy_is_text(part->array))
		status = (name = gnn_npy_read_text(part->array, &bytes, err)) ? 1 : -1;
	else
		status = next_node(part, element, &node, err);
	if (status <= 0)
		return status;
	if (part->stack_count > 1) {
		lists += part->interleaved ? element % part->stack_count : element / part->length;
		list_count = 1;
	}
	for (size_t i = 0; i < list_count; i++)
		if ((name ? gnn_buffer_add_text(&lists[i], name, bytes, err)
			  : gnn_buffer_add_integer(&lists[i], node, err)) < 0)
			return -1;
	return 0;
}

static int pour_part(const struct gnn_cast *cast, const struct part *part, enum gnn_role role,
		     uint64_t split_count, struct gnn_error *err)
{
	const char *name = gnn_npy_name(part->array);
	struct gnn_column_buffer *lists;
	int status = 0;

	if (part->stack_count != 1 && part->stack_count != split_count)
		return gnn_fail(err, "%s: holds %" PRIu64 " splits, but another part has %" PRIu64,
				name, part->stack_count, split_count);
	lists = gnn_alloc(split_count, sizeof(*lists), err);
	if (!lists)
		return -1;
	for (unsigned i = 0; i < split_count && status == 0; i++) {
		lists[i].field = GNN_FIELD_IDS;
		lists[i].table = gnn_pour_new_split(cast->reading, name, i, role,
						    !gnn_npy_is_text(part->array), err);
		status = lists[i].table ? 0 : -1;
	}
	for (uint64_t i = 0; i < part->length * part->stack_count && status == 0; i++)
		status = deal_element(part, i, lists, split_count, err);
	status = gnn_buffers_finish(lists, split_count, status, err);
	gnn_free(lists);
	return status;
}

static int deal_by_code(struct gnn_cast *cast, struct gnn_npy *codes, unsigned split,
			struct gnn_column_buffer *lists, struct gnn_error *err)
{
	const char *name = gnn_npy_name(codes);
	int64_t code;

	for (int role = 0; role < GNN_ROLE_COUNT; role++) {
		lists[role].field = GNN_FIELD_IDS;
		lists[role].table = gnn_pour_new_split(cast->reading, name, split, role, true, err);
		if (!lists[role].table)
			return -1;
	}
	for (uint64_t node = 0; node < cast->node_count; node++) {
		if (gnn_npy_read_integers(codes, &code, 1, err) < 0)
			return -1;
		if (code < 0 || code > GNN_ROLE_COUNT)
			return gnn_fail(err,
					"%s: element %" PRIu64 " is %" PRId64 "; expected 1 "
					"(train), 2 (valid), 3 (test) or 0 (none)",
					name, node, code);
		if (code > 0 && gnn_buffer_add_integer(&lists[code - 1], (int64_t)node, err) < 0)
			return -1;
	}
	return 0;
}

/* A code for each node, or a row of them for each of the splits from `first` on. */
static int pour_codes(struct gnn_cast *cast, enum gnn_array_role role, unsigned first,
		      struct gnn_error *err)
{
	struct gnn_column_buffer lists[GNN_ROLE_COUNT] = { 0 };
	struct gnn_npy *codes = gnn_cast_open(cast, role, err);
	const struct gnn_npy_header *header;
	uint64_t count = 1;
	int status;

	if (!codes)
		return -1;
	header = gnn_npy_header(codes);
	if (header->rank == 2 && header->shape[1] > 1)
		count = header->shape[0];
	if (count > MAX_SPLITS)
		status = gnn_fail(err, "%s: holds over %d splits", gnn_npy_name(codes), MAX_SPLITS);
	else
		status = count ? check_length(cast, codes, header->count / count, err) : 0;
	for (unsigned i = 0; i < count && status == 0; i++) {
		status = deal_by_code(cast, codes, first + i, lists, err);
		status = gnn_buffers_finish(lists, GNN_ROLE_COUNT, status, err);
	}
	gnn_npy_close(codes);
	return status;
}

int gnn_cast_pour_splits(struct gnn_cast *cast, struct gnn_error *err)
{
	struct part parts[GNN_ROLE_COUNT] = { 0 };
	uint64_t split_count = 0;
	int status = 0;

	if (cast->players[GNN_ARRAY_PARTS].present)
		return pour_codes(cast, GNN_ARRAY_PARTS, 0, err);
	for (int role = 0; role < GNN_ROLE_COUNT && status == 0; role++) {
		if (cast->players[GNN_ARRAY_TRAIN + role].present)
			status = open_part(cast, GNN_ARRAY_TRAIN + role, &parts[role], err);
		split_count = GNN_MAX(split_count, parts[role].stack_count);
	}
	for (int role = 0; role < GNN_ROLE_COUNT; role++) {
		if (status == 0 && parts[role].array)
			status = pour_part(cast, &parts[role], role, split_count, err);
		gnn_npy_close(parts[role].array);
	}
	if (status == 0 && cast->players[GNN_ARRAY_OTHER_SPLITS].present)
		return pour_codes(cast, GNN_ARRAY_OTHER_SPLITS, (unsigned)split_count, err);
	return status;
}
