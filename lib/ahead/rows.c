#include "lib/ahead/rows.h"

#include "lib/memory.h"
#include "lib/types.h"

struct visit {
	const struct gnn_row_source *source;
	struct gnn_row_list list;
	char *stored;
	char *ready;
	uint32_t first_held;
	uint32_t end_held;
};

static uint32_t row_at(const struct gnn_row_list *list, uint32_t place)
{
	return list->rows ? list->rows[place] : place;
}

/* Reads from the row at `place` to the last that the list goes on to want in the same chunk. */
static int hold(struct visit *visit, uint32_t place, struct gnn_error *err)
{
	const struct gnn_row_source *source = visit->source;
	const struct gnn_row_list *list = &visit->list;
	uint32_t first = row_at(list, place);
	uint64_t most = GNN_MAX(GNN_VISIT_BYTES / source->stored_bytes, 1);
	uint32_t chunk_end = source->chunk_end(source->context, first);
	uint64_t limit = GNN_MIN(chunk_end, first + most);
	uint32_t end = first + 1;

	while (++place < list->first + list->count && row_at(list, place) >= end &&
	       row_at(list, place) < limit)
		end = row_at(list, place) + 1;
	visit->first_held = first;
	visit->end_held = end;
	if (GNN_GROW(visit->stored, (end - first) * source->stored_bytes, err) < 0)
		return -1;
	return source->read(source->context, first, end - first, visit->stored, err);
}

int gnn_row_source_visit(const struct gnn_row_source *source, struct gnn_row_list list,
			 gnn_row_visitor *visit, void *context, struct gnn_error *err)
{
	struct visit state = { source, list };
	int status = GNN_GROW(state.ready, source->ready_bytes, err);

	for (uint32_t place = list.first; status == 0 && place < list.first + list.count; place++) {
		uint32_t row = row_at(&list, place);

		if (row < state.first_held || row >= state.end_held)
			status = hold(&state, place, err);
		if (status < 0)
			break;
		source->expand(source->context,
			       state.stored + (row - state.first_held) * source->stored_bytes,
			       state.ready);
		status = visit(context, place, state.ready, err);
	}
	gnn_free(state.stored);
	gnn_free(state.ready);
	return status;
}
