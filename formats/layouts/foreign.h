/* Files that people will try and that are not read. */
#ifndef GNN_FORMATS_LAYOUTS_FOREIGN_H
#define GNN_FORMATS_LAYOUTS_FOREIGN_H

#include "formats/source/source.h"

/* What the file is and how to convert it, to follow "this is "; or NULL. */
const char *gnn_foreign_reason(const struct gnn_source *source);

#endif
