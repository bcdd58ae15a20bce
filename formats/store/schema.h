/* What a dataset's features and labels mean. Datasets, streams and models all carry one. */
#ifndef GNN_FORMATS_STORE_SCHEMA_H
#define GNN_FORMATS_STORE_SCHEMA_H

#include <stddef.h>
#include <stdint.h>

#include "lib/error.h"

enum gnn_label_type {
	GNN_LABELS_NONE,
	GNN_LABELS_CLASS,  /* one int32 a node; -1 is unlabelled */
	GNN_LABELS_MULTI,  /* label_width int8 a node, 0 or 1; all -1 is unlabelled */
	GNN_LABELS_NUMBER, /* label_width float32 a node; all NaN is unlabelled */
};

struct gnn_column;

/* A zeroed schema is valid and empty. It owns all it points to, through gnn_alloc. */
struct gnn_schema {
	uint32_t feature_width;
	uint32_t column_count; /* 0 when the features came as a bare array */
	struct gnn_column *columns;
	enum gnn_label_type label_type;
	uint32_t label_width; /* classes, or numbers a node */
	char **label_names;   /* label_width of them, in UTF-8 */
};

void gnn_schema_clear(struct gnn_schema *schema);
int gnn_schema_copy(struct gnn_schema *to, const struct gnn_schema *from, struct gnn_error *err);

/* The stored form is text; the caller frees it with gnn_free. */
char *gnn_schema_encode(const struct gnn_schema *schema, struct gnn_error *err);
int gnn_schema_decode(struct gnn_schema *schema, const char *text, size_t bytes,
		      struct gnn_error *err);

/* Fails, naming the first difference, unless a model of `trained` can read `given`, which may
 * lack labels. */
int gnn_schema_match(const struct gnn_schema *trained, const struct gnn_schema *given,
		     struct gnn_error *err);

#endif
