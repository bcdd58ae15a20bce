/* Chooses each labelled node's role. Nodes are streamed, so memory grows only with the classes. */
#ifndef GNN_LIB_SPLIT_H
#define GNN_LIB_SPLIT_H

#include <stdint.h>

#include "lib/error.h"

enum gnn_role {
	GNN_TRAIN,
	GNN_VALID,
	GNN_TEST,
	GNN_ROLE_COUNT,
};

/* The role of a node that is in no part of a split. */
#define GNN_NO_ROLE 0xff

/* "train", "valid", "test", NULL. */
extern const char *const gnn_role_names[];

enum gnn_split_method {
	GNN_SPLIT_RANDOM,
	GNN_SPLIT_STRATIFIED, /* each class in proportion */
	GNN_SPLIT_PER_CLASS,  /* a fixed number of each class to train, the others at random */
	GNN_SPLIT_TIME,       /* the earliest to train, and so on; ties go by node number */
};

struct gnn_split_request {
	enum gnn_split_method method;
	uint64_t seed;
	bool by_size;
	uint32_t sizes[GNN_ROLE_COUNT];
	double fractions[GNN_ROLE_COUNT]; /* of the eligible nodes; they sum to at most 1 */

	/* Takes the place of the first size or fraction. If the other two fractions are 0, valid
	 * and test halve the nodes that are left. */
	uint32_t per_class;
};

struct gnn_split_nodes {
	uint32_t node_count;
	uint32_t class_count;
	char *const *class_names; /* for messages; may be NULL */
	void *context;

	/* A class of -1 keeps a node out of the split, as a time of NaN does when time decides. */
	int (*read_classes)(void *context, uint32_t first, uint32_t count, int32_t *classes,
			    struct gnn_error *err);
	int (*read_times)(void *context, uint32_t first, uint32_t count, double *times,
			  struct gnn_error *err);

	/* Gets each node's role, in order. */
	int (*put_roles)(void *context, uint32_t count, const uint8_t *roles,
			 struct gnn_error *err);
};

int gnn_split_assign(const struct gnn_split_nodes *nodes, const struct gnn_split_request *request,
		     struct gnn_error *err);

#endif
