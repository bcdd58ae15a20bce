/* Finding a container's members by their names. */
#ifndef GNN_FORMATS_SOURCE_NAMES_H
#define GNN_FORMATS_SOURCE_NAMES_H

#include "formats/source/source.h"

#define GNN_NO_MEMBER SIZE_MAX

/*
 * The first member from `start` whose path is `folder` and then matches the shell pattern, once
 * any suffix of compression is off; or GNN_NO_MEMBER. With no folder, any will do.
 */
size_t gnn_member_find(const struct gnn_source *container, const char *folder, const char *pattern,
		       size_t start);

/* A README, a licence, and the like. */
bool gnn_member_is_aside(const char *path);

#endif
