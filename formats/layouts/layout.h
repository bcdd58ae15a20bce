/* A layout is a directory or an archive whose files are known by their names. */
#ifndef GNN_FORMATS_LAYOUTS_LAYOUT_H
#define GNN_FORMATS_LAYOUTS_LAYOUT_H

#include "formats/arrays/pour.h"
#include "formats/source/names.h"

#define GNN_LAYOUT_PATH_BYTES 4096

struct gnn_layout {
	const struct gnn_source *container;
	size_t anchor;                      /* the member that it was recognised by */
	char folder[GNN_LAYOUT_PATH_BYTES]; /* the anchor's, with its final slash; or empty */
	struct gnn_reading reading;
	struct gnn_import_options options; /* the reading's: the user's, to be adjusted */
};

/* Files beside the anchor. Opening an absent one is an error; reading it does nothing. */
bool gnn_layout_has(const struct gnn_layout *layout, const char *pattern);
struct gnn_source *gnn_layout_open(const struct gnn_layout *layout, const char *pattern,
				   struct gnn_error *err);
int gnn_layout_read(const struct gnn_layout *layout, const char *pattern, enum gnn_input input,
		    struct gnn_error *err);
int gnn_layout_read_member(const struct gnn_layout *layout, size_t member, enum gnn_input input,
			   struct gnn_error *err);

/* Whether the user has named another file for this. */
bool gnn_layout_is_replaced(const struct gnn_layout *layout, enum gnn_input input);

int gnn_graphsaint_read(struct gnn_layout *layout, struct gnn_error *err);
int gnn_ginex_read(struct gnn_layout *layout, struct gnn_error *err);
int gnn_ogb_read_text(struct gnn_layout *layout, struct gnn_error *err);
int gnn_ogb_read_arrays(struct gnn_layout *layout, struct gnn_error *err);

#endif
