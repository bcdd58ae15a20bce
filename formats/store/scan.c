#include "formats/store/scan.h"

#include <math.h>
#include <string.h>

#include "formats/store/arrays.h"
#include "formats/store/files/part.h"

#define SMALLEST_WINDOW (64 * GNN_KIB)

void gnn_window_clear(struct gnn_window *window)
{
	gnn_free(window->rows);
	*window = (struct gnn_window){ window->dataset, window->array };
}

/* Enough chunks for every thread, if the budget allows. */
static uint64_t window_bytes(const struct gnn_window *window)
{
	unsigned threads = gnn_pool_size(gnn_dataset_env(window->dataset)->pool);
	uint64_t held = (window->end - window->first) * window->row_bytes;
	uint64_t affordable = GNN_MAX((gnn_memory_available() + held) / 8, SMALLEST_WINDOW);

	return GNN_MIN(2 * GNN_CHUNK_BYTES * threads, affordable);
}

int gnn_window_move(struct gnn_window *window, uint64_t first, uint64_t count,
		    struct gnn_error *err)
{
	const struct gnn_shape *shape =
		&gnn_dataset_contents(window->dataset)->arrays[window->array];
	uint64_t row_bytes = GNN_MAX(gnn_row_bytes(shape), 1);
	uint64_t most = GNN_MIN(first + window_bytes(window) / row_bytes, shape->rows);
	uint64_t end = first;

	while (end < most && gnn_dataset_chunk_end(window->dataset, window->array, end) <= most)
		end = gnn_dataset_chunk_end(window->dataset, window->array, end);
	if (end <= first + count)
		end = GNN_MAX(most, first + count);
	window->row_bytes = row_bytes;
	window->first = window->end = first;
	if (gnn_grow(&window->rows, end - first, row_bytes, err) < 0 ||
	    gnn_dataset_read(window->dataset, window->array, first, end - first, window->rows,
			     err) < 0)
		return -1;
	window->end = end;
	return 0;
}

int gnn_dataset_scan(struct gnn_dataset *dataset, enum gnn_array array, gnn_rows_visitor *visit,
		     void *context, struct gnn_error *err)
{
	uint64_t rows = gnn_dataset_contents(dataset)->arrays[array].rows;
	struct gnn_window window = { dataset, array };
	int status = 0;

	while (status == 0 && window.end < rows) {
		status = gnn_window_move(&window, window.end, 1, err);
		if (status == 0)
			status = visit(context, window.first, window.end - window.first,
				       window.rows, err);
		gnn_show_progress(gnn_dataset_env(dataset), gnn_array_rules[array].name, "rows",
				  window.end, rows);
	}
	gnn_window_clear(&window);
	return status;
}

struct csr_scan {
	struct gnn_window indices;
	gnn_run_visitor *visit;
	void *context;
	uint64_t start; /* of the row that the next offset ends */
};

static int visit_row(struct csr_scan *scan, uint32_t node, uint64_t end, struct gnn_error *err)
{
	struct gnn_run run = { .node = node, .degree = end - scan->start, .first = scan->start };

	if (end < scan->start)
		return gnn_fail(err, "%s is damaged: its offsets descend; import it again",
				gnn_dataset_path(scan->indices.dataset));
	do {
		run.count = (uint32_t)GNN_MIN(end - run.first, GNN_RUN_ENTRIES);
		run.indices = gnn_window_rows(&scan->indices, run.first, run.count, err);
		if (!run.indices || scan->visit(scan->context, &run, err) < 0)
			return -1;
		run.first += run.count;
		run.before += run.count;
	} while (run.first < end);
	scan->start = end;
	return 0;
}

static int visit_offsets(void *context, uint64_t first, uint64_t count, const void *rows,
			 struct gnn_error *err)
{
	const uint64_t *offsets = rows;

	for (uint64_t i = first == 0; i < count; i++)
		if (visit_row(context, (uint32_t)(first + i - 1), offsets[i], err) < 0)
			return -1;
	return 0;
}

int gnn_dataset_scan_csr(struct gnn_dataset *dataset, enum gnn_array offsets,
			 gnn_run_visitor *visit, void *context, struct gnn_error *err)
{
	struct csr_scan scan = { { dataset, gnn_array_rules[offsets].partner }, visit, context };
	int status = gnn_dataset_scan(dataset, offsets, visit_offsets, &scan, err);

	gnn_window_clear(&scan.indices);
	return status;
}

int32_t gnn_label_class(const struct gnn_schema *schema, const void *label)
{
	const float *numbers = label;
	const int8_t *flags = label;

	if (schema->label_type == GNN_LABELS_CLASS)
		return *(const int32_t *)label;
	for (uint32_t i = 0; i < schema->label_width; i++)
		if (schema->label_type == GNN_LABELS_MULTI ? flags[i] >= 0 : !isnan(numbers[i]))
			return 0;
	return -1;
}

int gnn_window_classes(struct gnn_window *labels, uint32_t first, uint32_t count, int32_t *classes,
		       struct gnn_error *err)
{
	const struct gnn_schema *schema = &gnn_dataset_contents(labels->dataset)->schema;

	if (schema->label_type == GNN_LABELS_NONE) {
		memset(classes, -1, count * sizeof(*classes));
		return 0;
	}
	for (uint32_t i = 0; i < count; i++) {
		const void *label = gnn_window_rows(labels, first + i, 1, err);

		if (!label)
			return -1;
		classes[i] = gnn_label_class(schema, label);
	}
	return 0;
}
