/* Streams the one shape of JSON that graphs come in: an object or array of values or flat lists. */
#ifndef GNN_FORMATS_JSON_JSON_H
#define GNN_FORMATS_JSON_JSON_H

#include "formats/source/source.h"
#include "formats/text/cell.h"

/* Errors need no place. A value is as it was spelled: `quoted` if a string, and empty if null. */
struct gnn_json_visitor {
	/* `key` is NULL within an array. */
	int (*begin)(void *context, const struct gnn_cell *key, bool is_list,
		     struct gnn_error *err);
	int (*value)(void *context, struct gnn_cell value, struct gnn_error *err);
	int (*end)(void *context, struct gnn_error *err); /* may be NULL */
};

bool gnn_json_detect(const struct gnn_source *source);
int gnn_json_read(struct gnn_source *source, const struct gnn_json_visitor *visitor, void *context,
		  struct gnn_error *err);

/* Visits as much of the source's first bytes as is sound. */
void gnn_json_preview(const struct gnn_source *source, const struct gnn_json_visitor *visitor,
		      void *context);

#endif
