/* Which member of an npz plays which role, by --key or by the usual names. */
#ifndef GNN_FORMATS_ARRAYS_ROLES_H
#define GNN_FORMATS_ARRAYS_ROLES_H

#include "formats/arrays/pour.h"

#define GNN_KEY_BYTES 256

enum gnn_array_role {
	GNN_ARRAY_EDGES,
	GNN_ARRAY_SOURCES,
	GNN_ARRAY_TARGETS,
	GNN_ARRAY_ADJACENCY,
	GNN_ARRAY_WEIGHTS,
	GNN_ARRAY_ATTRIBUTES,
	GNN_ARRAY_EDGE_TIMES,
	GNN_ARRAY_NODE_COUNT,
	GNN_ARRAY_IDS,
	GNN_ARRAY_FEATURES,
	GNN_ARRAY_LABELS,
	GNN_ARRAY_CLASS_NAMES,
	GNN_ARRAY_POSITIONS,
	GNN_ARRAY_NODE_TIMES,
	GNN_ARRAY_SCHEMA,
	GNN_ARRAY_TRAIN,
	GNN_ARRAY_VALID,
	GNN_ARRAY_TEST,
	GNN_ARRAY_PARTS,
	GNN_ARRAY_OTHER_SPLITS,
	GNN_ARRAY_ROLE_COUNT,
};

struct gnn_player {
	bool present;
	bool chosen; /* by --key, perhaps as none */
	bool sparse; /* the key is then what precedes "indptr", "data" and so on */
	char key[GNN_KEY_BYTES];
};

struct gnn_cast {
	const struct gnn_reading *reading;
	const struct gnn_npz *npz;
	struct gnn_player players[GNN_ARRAY_ROLE_COUNT];
	uint64_t node_count; /* 0 until some member has told it */
};

/* Fills the roles that `input` calls for, and notes the choice. */
int gnn_cast_assign(struct gnn_cast *cast, enum gnn_input input, struct gnn_error *err);
struct gnn_npy *gnn_cast_open(const struct gnn_cast *cast, enum gnn_array_role role,
			      struct gnn_error *err);

/* Each pours its share of the roles; they run in this order. */
int gnn_cast_pour_edges(struct gnn_cast *cast, struct gnn_error *err);
int gnn_cast_pour_nodes(struct gnn_cast *cast, struct gnn_error *err);
int gnn_cast_pour_splits(struct gnn_cast *cast, struct gnn_error *err);

/* A bare array of pairs, or a dense adjacency matrix. */
int gnn_pour_edge_array(const struct gnn_reading *reading, struct gnn_npy *array,
			struct gnn_error *err);

/* A matrix as SciPy saves it, in CSR, CSC or COO form. */
struct gnn_sparse {
	const struct gnn_npz *npz;
	const char *prefix;
	uint64_t shape[2];
	enum {
		GNN_SPARSE_CSR,
		GNN_SPARSE_CSC,
		GNN_SPARSE_COO
	} form;
};

bool gnn_sparse_exists(const struct gnn_npz *npz, const char *prefix);
bool gnn_sparse_owns(const char *prefix, const char *key);
int gnn_sparse_open(struct gnn_sparse *matrix, const struct gnn_npz *npz, const char *prefix,
		    struct gnn_error *err);

/* Pours the entries' rows and columns into the first two fields. */
int gnn_sparse_pour_places(const struct gnn_sparse *matrix, struct gnn_sink_table *table,
			   const enum gnn_field fields[2], struct gnn_error *err);

/* Pours nothing if the values are absent or all 1. */
int gnn_sparse_pour_values(const struct gnn_sparse *matrix, struct gnn_sink_table *table,
			   enum gnn_field field, struct gnn_error *err);

#endif
