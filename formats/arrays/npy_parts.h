/* What the files of the npy reader share. */
#ifndef GNN_FORMATS_ARRAYS_NPY_PARTS_H
#define GNN_FORMATS_ARRAYS_NPY_PARTS_H

#include "formats/arrays/npy.h"

struct gnn_npy {
	struct gnn_npy_header header;
	struct gnn_source *source;
	bool owns_source;
	bool reorder;
	uint64_t loaded;     /* elements taken from the source */
	uint64_t served;     /* elements given to the caller */
	size_t buffer_bytes; /* unless it must be reordered, and so held whole */
	unsigned char *buffer;
	const unsigned char *next; /* the first of the loaded that is not served */
	char *text;
};

/* gnn_npy_read_run for elements of any kind. */
int64_t gnn_npy_take(struct gnn_npy *array, size_t most, const void **items, struct gnn_error *err);

#endif
