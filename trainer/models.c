#include "trainer/models.h"

#include <string.h>

const struct gnn_model_kind gnn_model_kinds[] = {
	{ "sage", &gnn_sage_layer, GNN_RELU, 256, GNN_HAS_MEAN | GNN_HAS_SUM | GNN_HAS_MAX },
	{ "gcn", &gnn_gcn_layer, GNN_RELU, 256, GNN_HAS_SUM | GNN_HAS_WEIGHTS },
	{ "gat", &gnn_gat_layer, GNN_ELU, 64, GNN_HAS_HEADS },
	{ "gin", &gnn_gin_layer, GNN_RELU, 256, GNN_HAS_SUM },
	{ "agnn", &gnn_agnn_layer, GNN_RELU, 256, GNN_HAS_ENDS },
	{ "spline", &gnn_spline_layer, GNN_ELU, 256, GNN_HAS_MEAN | GNN_HAS_SPLINES },
	{ "mlp", &gnn_linear_layer, GNN_RELU, 256, 0 },
	{ "pinsage", &gnn_pinsage_layer, GNN_RELU, 64, 0 },
	{ 0 },
};

const struct gnn_model_kind *gnn_model_kind_find(const char *name, struct gnn_error *err)
{
	for (const struct gnn_model_kind *kind = gnn_model_kinds; kind->name; kind++)
		if (strcmp(kind->name, name) == 0)
			return kind;
	gnn_error_set(err, "there is no model '%s'; the models are", name);
	for (const struct gnn_model_kind *kind = gnn_model_kinds; kind->name; kind++)
		gnn_error_append(err, " %s", kind->name);
	return NULL;
}
