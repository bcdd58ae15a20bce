/*
 * A network is a chain of units. Each is a layer, then a skip connection and a norm if it has
 * them, then an activation and dropout. All the parameters lie in one array.
 */
#ifndef GNN_TRAINER_NETWORK_NETWORK_H
#define GNN_TRAINER_NETWORK_NETWORK_H

#include "trainer/models.h"

#define GNN_MAX_LAYERS 1024
#define GNN_WEIGHT_NAME_BYTES 48

/* The parameters of a unit's norm. A layer norm has the first two. */
enum {
	GNN_NORM_WEIGHT,
	GNN_NORM_BIAS,
	GNN_NORM_MEAN,
	GNN_NORM_VARIANCE,
	GNN_NORM_BATCHES
};

struct gnn_unit {
	struct gnn_layer layer;
	struct gnn_layer skip; /* these two are absent if they have no parameters */
	struct gnn_layer norm;
	enum gnn_activation activation;
	bool drops;
	unsigned hop; /* how many later units read edges */
};

struct gnn_weight {
	char name[GNN_WEIGHT_NAME_BYTES]; /* in PyG's state_dict */
	const struct gnn_parameter_spec *spec;
	struct gnn_parameter *parameter;
	size_t offset;
};

struct gnn_network {
	struct gnn_settings settings;
	struct gnn_edge_needs needs;
	unsigned hop_count;
	unsigned unit_count;
	struct gnn_unit *units;
	unsigned weight_count;
	struct gnn_weight *weights;
	size_t learned_count; /* tables, and the values that are not learned, come after these */
	size_t value_count;
};

struct gnn_network *gnn_network_new(const struct gnn_settings *settings, struct gnn_error *err);
void gnn_network_free(struct gnn_network *network);

/* Points the parameters into device arrays. `gradients` may be NULL. */
void gnn_network_bind(struct gnn_network *network, float *values, float *gradients);

bool gnn_network_has_layer(const struct gnn_network *network, const struct gnn_layer_ops *ops);

/* Whether its work on edges is sparse products, which tiles and cuSPARSE can take. */
bool gnn_network_sums_over_edges(const struct gnn_network *network);

/* Whether the first unit can read sparse features. */
bool gnn_network_takes_sparse(const struct gnn_network *network);

/* Whether a step gives a row the same value whichever other rows it computes. */
bool gnn_network_rows_are_independent(const struct gnn_network *network);

static inline bool gnn_unit_reads_edges(const struct gnn_unit *unit)
{
	return unit->layer.needs.values != GNN_EDGES_NONE;
}

uint32_t gnn_unit_message_width(const struct gnn_unit *unit, const struct gnn_extent *extent);

/* The width of what a unit with messages needs of a target's own row: at most its input's. */
uint32_t gnn_unit_own_width(const struct gnn_unit *unit);

/* Whether training reads the transpose of this hop's block. `sparse` is about the features. */
bool gnn_network_transposes(const struct gnn_network *network, unsigned hop,
			    const struct gnn_sparse *edges, bool sparse);

#endif
