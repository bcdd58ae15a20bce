/* Passes over a dataset's arrays in a small, fixed amount of memory. */
#ifndef GNN_FORMATS_STORE_SCAN_H
#define GNN_FORMATS_STORE_SCAN_H

#include "formats/store/dataset.h"

/* Some rows of one array, which follow the reads. Set the first two members and zero the rest. */
struct gnn_window {
	struct gnn_dataset *dataset;
	enum gnn_array array;
	uint64_t first;
	uint64_t end;
	uint64_t row_bytes;
	uint8_t *rows;
};

void gnn_window_clear(struct gnn_window *window);

/* Makes the window start at `first`, and hold at least `count` rows. */
int gnn_window_move(struct gnn_window *window, uint64_t first, uint64_t count,
		    struct gnn_error *err);

/* The rows last until the next call. */
static inline const void *gnn_window_rows(struct gnn_window *window, uint64_t first, uint64_t count,
					  struct gnn_error *err)
{
	if ((first < window->first || first + count > window->end || !window->rows) &&
	    gnn_window_move(window, first, count, err) < 0)
		return NULL;
	return window->rows + (first - window->first) * window->row_bytes;
}

typedef int gnn_rows_visitor(void *context, uint64_t first, uint64_t count, const void *rows,
			     struct gnn_error *err);

int gnn_dataset_scan(struct gnn_dataset *dataset, enum gnn_array array, gnn_rows_visitor *visit,
		     void *context, struct gnn_error *err);

#define GNN_RUN_ENTRIES 4096

/* Some consecutive entries of a CSR row. A long row comes in several runs, an empty one in one. */
struct gnn_run {
	uint32_t node;
	uint64_t degree; /* of the whole row */
	uint64_t before; /* entries of the row in earlier runs */
	uint64_t first;  /* the place of the run among all entries */
	uint32_t count;
	const uint32_t *indices;
};

typedef int gnn_run_visitor(void *context, const struct gnn_run *run, struct gnn_error *err);

/* `offsets` is GNN_EDGE_OFFSETS or GNN_SPARSE_OFFSETS. */
int gnn_dataset_scan_csr(struct gnn_dataset *dataset, enum gnn_array offsets,
			 gnn_run_visitor *visit, void *context, struct gnn_error *err);

/* -1 for a row of GNN_LABELS that is unlabelled; else its class, or 0 if labels are not classes. */
int32_t gnn_label_class(const struct gnn_schema *schema, const void *label);

/* The same for a range of nodes, from a window on GNN_LABELS. */
int gnn_window_classes(struct gnn_window *labels, uint32_t first, uint32_t count, int32_t *classes,
		       struct gnn_error *err);

#endif
