/* A split: three disjoint, ascending lists of labelled nodes, stored as a derived part. */
#ifndef GNN_FORMATS_STORE_SPLIT_H
#define GNN_FORMATS_STORE_SPLIT_H

#include "formats/store/dataset.h"

enum gnn_role {
	GNN_TRAIN,
	GNN_VALID,
	GNN_TEST,
	GNN_ROLE_COUNT,
};

/* "train", "valid", "test", NULL. */
extern const char *const gnn_role_names[];

struct gnn_split {
	char *name;
	uint64_t digest; /* of the three lists alone */
	uint32_t counts[GNN_ROLE_COUNT];
	uint32_t *nodes[GNN_ROLE_COUNT];
};

/*
 * Loads and selects the split in use: `name`, else the manifest's, else the directory's only
 * one. Otherwise the error lists them, or says to run gnn-split.
 */
struct gnn_split *gnn_split_load(struct gnn_dataset *dataset, const char *name,
				 struct gnn_error *err);
void gnn_split_free(struct gnn_split *split);

#endif
