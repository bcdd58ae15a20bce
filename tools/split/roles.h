/* A role for each node of a dataset, by a method or from files. */
#ifndef GNN_TOOLS_SPLIT_ROLES_H
#define GNN_TOOLS_SPLIT_ROLES_H

#include "formats/store/dataset.h"
#include "lib/bulk/spill.h"
#include "lib/split.h"

/* Each fills the empty `roles` with a byte a node. */
int roles_by_method(struct gnn_spill *roles, struct gnn_dataset *dataset,
		    const struct gnn_split_request *request, struct gnn_error *err);

/* A role whose path is NULL gets no nodes. */
int roles_from_files(struct gnn_spill *roles, struct gnn_dataset *dataset,
		     const char *const paths[GNN_ROLE_COUNT], struct gnn_error *err);

#endif
