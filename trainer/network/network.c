#include "trainer/network/network.h"

#include <stdio.h>

#include "lib/memory.h"
#include "lib/types.h"
#include "trainer/quant/layers.h"

#define ALIGNMENT 16
#define MAX_WIDTH (1U << 28)
#define MAX_VALUES ((uint64_t)1 << 40)

static int list_weights(struct gnn_network *network, struct gnn_layer *layer, const char *prefix,
			int number, unsigned first, struct gnn_error *err)
{
	if (GNN_GROW(network->weights, network->weight_count + layer->parameter_count, err) < 0)
		return -1;
	for (unsigned i = first; i < layer->parameter_count; i++) {
		struct gnn_weight *weight = &network->weights[network->weight_count++];
		const char *name = layer->specs[i].name;

		weight->spec = &layer->specs[i];
		weight->parameter = &layer->parameters[i];
		if (number < 0)
			snprintf(weight->name, sizeof(weight->name), "%s.%s", prefix, name);
		else
			snprintf(weight->name, sizeof(weight->name), "%s.%d.%s", prefix, number,
				 name);
	}
	return 0;
}

static int declare_norm(struct gnn_layer *layer, struct gnn_error *err)
{
	uint32_t width = layer->out_width;

	(void)err;
	gnn_declare_vector(layer, "weight", width, GNN_INIT_CONSTANT, 1);
	gnn_declare_vector(layer, "bias", width, GNN_INIT_CONSTANT, 0);
	if (layer->settings->norm == GNN_NORM_LAYER)
		return 0;
	gnn_declare_vector(layer, "running_mean", width, GNN_INIT_CONSTANT, 0);
	gnn_declare_vector(layer, "running_var", width, GNN_INIT_CONSTANT, 1);
	gnn_declare(layer, (struct gnn_parameter_spec){ "num_batches_tracked", 1, 1 });
	for (unsigned i = GNN_NORM_MEAN; i <= GNN_NORM_BATCHES; i++)
		layer->specs[i].buffer = true;
	return 0;
}

static const struct gnn_layer_ops norm_layer = { .declare = declare_norm };

/* Where a layer's weights go in the state_dict; `number` is negative if it is not in a list. */
struct place {
	const char *prefix;
	int number;
};

static int add_layer(struct gnn_network *network, struct gnn_layer *layer, struct place place,
		     struct gnn_error *err)
{
	layer->settings = &network->settings;
	if (layer->ops->declare(layer, err) < 0)
		return -1;
	return list_weights(network, layer, place.prefix, place.number, 0, err);
}

static struct gnn_unit *add_unit(struct gnn_network *network, const struct gnn_layer_ops *ops,
				 bool last, struct place place, struct gnn_error *err)
{
	const struct gnn_settings *settings = &network->settings;
	struct gnn_unit *unit = &network->units[network->unit_count++];
	uint32_t in = unit == network->units ? settings->in_width : unit[-1].layer.out_width;
	uint32_t out = last ? settings->out_width : settings->hidden;

	unit->layer = (struct gnn_layer){ ops, .in_width = in, .out_width = out, .last = last };
	return add_layer(network, &unit->layer, place, err) < 0 ? NULL : unit;
}

static int add_extras(struct gnn_network *network, struct gnn_unit *unit, int number,
		      struct gnn_error *err)
{
	uint32_t in = unit->layer.in_width;
	uint32_t out = unit->layer.out_width;

	unit->skip = (struct gnn_layer){ &gnn_linear_layer, .in_width = in, .out_width = out };
	unit->norm = (struct gnn_layer){ &norm_layer, .in_width = out, .out_width = out };
	if (network->settings.skip &&
	    add_layer(network, &unit->skip, (struct place){ "skips", number }, err) < 0)
		return -1;
	if (network->settings.norm == GNN_NORM_NONE || unit->layer.last)
		return 0;
	return add_layer(network, &unit->norm, (struct place){ "norms", number }, err);
}

static int build_stack(struct gnn_network *network, const struct gnn_model_kind *kind,
		       struct gnn_error *err)
{
	int layers = (int)network->settings.layers;

	for (int i = 0; i < layers; i++) {
		bool last = i == layers - 1;
		struct gnn_unit *unit =
			add_unit(network, kind->layer, last, (struct place){ "convs", i }, err);

		if (!unit || add_extras(network, unit, i, err) < 0)
			return -1;
		unit->activation = last ? GNN_IDENTITY : kind->activation;
		unit->drops = !last;
	}
	return 0;
}

static int build_with_ends(struct gnn_network *network, const struct gnn_model_kind *kind,
			   struct gnn_error *err)
{
	int layers = (int)network->settings.layers;

	if (!add_unit(network, &gnn_linear_layer, false, (struct place){ "lin_in", -1 }, err))
		return -1;
	for (int i = 0; i < layers; i++)
		if (!add_unit(network, kind->layer, false, (struct place){ "convs", i }, err))
			return -1;
	if (!add_unit(network, &gnn_linear_layer, true, (struct place){ "lin_out", -1 }, err))
		return -1;
	network->units[0].activation = kind->activation;
	network->units[layers].drops = true;
	return 0;
}

static int build_for_items(struct gnn_network *network, const struct gnn_model_kind *kind,
			   struct gnn_error *err)
{
	int layers = (int)network->settings.layers;

	if (!add_unit(network, &gnn_projector_layer, false, (struct place){ "proj", -1 }, err))
		return -1;
	for (int i = 0; i < layers; i++)
		if (!add_unit(network, kind->layer, false, (struct place){ "convs", i }, err))
			return -1;
	return add_unit(network, &gnn_scorer_layer, true, (struct place){ "scorer", -1 }, err) ? 0
											       : -1;
}

static int build_units(struct gnn_network *network, const struct gnn_model_kind *kind,
		       struct gnn_error *err)
{
	if (gnn_is_pinsage(&network->settings))
		return build_for_items(network, kind, err);
	return (kind->traits & GNN_HAS_ENDS ? build_with_ends : build_stack)(network, kind, err);
}

/* The ranges are listed last, so that the weights start as those of a plain model do. */
static int quantize(struct gnn_network *network, struct gnn_error *err)
{
	for (unsigned u = 0; u < network->unit_count; u++) {
		struct gnn_layer *layer = &network->units[u].layer;
		unsigned plain_count = layer->parameter_count;

		if (gnn_quantize_layer(layer, u == 0, err) < 0 ||
		    list_weights(network, layer, "convs", (int)u, plain_count, err) < 0)
			return -1;
	}
	return 0;
}

static void count_hops(struct gnn_network *network)
{
	for (unsigned u = network->unit_count; u-- > 0;) {
		struct gnn_unit *unit = &network->units[u];

		unit->hop = network->hop_count;
		if (gnn_unit_reads_edges(unit)) {
			network->hop_count++;
			network->needs = unit->layer.needs;
		}
	}
}

static int place_weights(struct gnn_network *network, bool buffers, struct gnn_error *err)
{
	for (unsigned i = 0; i < network->weight_count; i++) {
		struct gnn_weight *weight = &network->weights[i];
		uint64_t count = (uint64_t)weight->spec->rows * weight->spec->columns;

		if ((weight->spec->buffer || weight->spec->table) != buffers)
			continue;
		weight->offset = network->value_count;
		network->value_count += gnn_round_up(count, ALIGNMENT);
		if (network->value_count > MAX_VALUES)
			return gnn_fail(err, "the model has too many weights; make it narrower");
	}
	return 0;
}

static bool is_width(uint64_t width)
{
	return width > 0 && width <= MAX_WIDTH;
}

static int check_settings(const struct gnn_settings *settings, const struct gnn_model_kind *kind,
			  struct gnn_error *err)
{
	static const char *const reductions[] = { "", "mean", "sum", "max" };

	if (settings->layers < 1 || settings->layers > GNN_MAX_LAYERS)
		return gnn_fail_misuse(err, "--layers: expected 1 to %d", GNN_MAX_LAYERS);
	if (!is_width(gnn_is_pinsage(settings) ? 1 : settings->in_width) ||
	    !is_width(settings->out_width) ||
	    !is_width((uint64_t)settings->hidden * settings->heads))
		return gnn_fail(err, "a layer must be from 1 to %u wide", MAX_WIDTH);
	if (settings->reduction && !(kind->traits & (1U << settings->reduction)))
		return gnn_fail_misuse(err, "%s has no --aggregate %s; sage has mean, sum and max",
				       kind->name, reductions[settings->reduction]);
	if (settings->weighted && !(kind->traits & GNN_HAS_WEIGHTS))
		return gnn_fail_misuse(err, "%s has no --weighted; gcn has", kind->name);
	if ((kind->traits & GNN_HAS_ENDS) && (settings->skip || settings->norm))
		return gnn_fail_misuse(err,
				       "%s has nothing between its layers, so no --skip or --norm",
				       kind->name);
	return 0;
}

static int build(struct gnn_network *network, struct gnn_error *err)
{
	const struct gnn_model_kind *kind = gnn_model_kind_find(network->settings.model, err);

	if (!kind || check_settings(&network->settings, kind, err) < 0 ||
	    GNN_GROW(network->units, network->settings.layers + 2, err) < 0)
		return -1;
	if (build_units(network, kind, err) < 0)
		return -1;
	if (gnn_is_quantized(&network->settings.quantization) && quantize(network, err) < 0)
		return -1;
	count_hops(network);
	if (place_weights(network, false, err) < 0)
		return -1;
	network->learned_count = network->value_count;
	return place_weights(network, true, err);
}

struct gnn_network *gnn_network_new(const struct gnn_settings *settings, struct gnn_error *err)
{
	struct gnn_network *network = gnn_alloc(1, sizeof(*network), err);

	if (!network)
		return NULL;
	network->settings = *settings;
	if (build(network, err) < 0) {
		gnn_network_free(network);
		return NULL;
	}
	return network;
}

void gnn_network_free(struct gnn_network *network)
{
	if (!network)
		return;
	gnn_free(network->units);
	gnn_free(network->weights);
	gnn_free(network);
}

void gnn_network_bind(struct gnn_network *network, float *values, float *gradients)
{
	for (unsigned i = 0; i < network->weight_count; i++) {
		const struct gnn_weight *weight = &network->weights[i];
		const struct gnn_parameter_spec *spec = weight->spec;
		float *gradient = gradients && weight->offset < network->learned_count
					  ? gradients + weight->offset
					  : NULL;

		weight->parameter->value =
			gnn_matrix_of(values + weight->offset, spec->rows, spec->columns);
		weight->parameter->gradient = gnn_matrix_of(gradient, spec->rows, spec->columns);
	}
}

bool gnn_network_takes_sparse(const struct gnn_network *network)
{
	const struct gnn_quantization *quantization = &network->settings.quantization;

	if (gnn_is_quantized(quantization))
		return quantization->order == GNN_ORDER_PROJECT;
	return network->settings.reduction != GNN_REDUCE_MAX;
}

bool gnn_network_has_layer(const struct gnn_network *network, const struct gnn_layer_ops *ops)
{
	for (unsigned u = 0; u < network->unit_count; u++)
		if (network->units[u].layer.ops == ops)
			return true;
	return false;
}

bool gnn_network_sums_over_edges(const struct gnn_network *network)
{
	return network->hop_count > 0 && !gnn_network_has_layer(network, &gnn_gat_layer) &&
	       !network->needs.coordinates && network->settings.reduction != GNN_REDUCE_MAX;
}

bool gnn_network_rows_are_independent(const struct gnn_network *network)
{
	return network->settings.norm != GNN_NORM_BATCH &&
	       !gnn_is_quantized(&network->settings.quantization);
}

uint32_t gnn_unit_own_width(const struct gnn_unit *unit)
{
	const struct gnn_layer *layer = &unit->layer;

	if (!layer->ops->own_width || unit->skip.parameter_count)
		return layer->in_width;
	return GNN_MIN(layer->ops->own_width(layer), layer->in_width);
}

uint32_t gnn_unit_message_width(const struct gnn_unit *unit, const struct gnn_extent *extent)
{
	const struct gnn_layer_ops *ops = unit->layer.ops;

	return ops->message_width ? ops->message_width(&unit->layer, extent) : 0;
}

bool gnn_network_transposes(const struct gnn_network *network, unsigned hop,
			    const struct gnn_sparse *edges, bool sparse)
{
	const struct gnn_unit *first = &network->units[0];
	struct gnn_extent extent = { edges->columns, edges->rows, edges->entry_count, sparse,
				     .one_block = true };

	if (!gnn_unit_reads_edges(first) || first->hop != hop)
		return true;
	return first->layer.ops->always_transposes || gnn_unit_message_width(first, &extent) > 0;
}
