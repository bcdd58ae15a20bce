#include "trainer/quant/int8/units.h"

#include "lib/memory.h"
#include "trainer/quant/codes.h"
#include "trainer/quant/layers.h"

static void encode_output(struct gnn_integer_weights *weights, const float *values, uint32_t output,
			  struct gnn_grid grid, int8_t *codes)
{
	const float middle = (grid.top + 1) / 2;
	double total = 0;

	for (size_t at = output; at < (size_t)weights->depth * weights->width;
	     at += weights->width) {
		float code = fmaxf(gnn_grid_code(grid, values[at]), 0);

		codes[at] = (int8_t)(code - middle);
		total += grid.low + (double)grid.step * code;
	}
	weights->steps[output] = grid.step;
	weights->centres[output] = grid.low + grid.step * middle;
	weights->totals[output] = (float)total;
}

static int prepare_weights(struct gnn_integer_weights *weights, const struct gnn_layer *layer,
			   int parameter, uint32_t bits, const struct gnn_integer_ops *ops,
			   struct gnn_error *err)
{
	const struct gnn_parameter_spec *spec = &layer->specs[parameter];
	const float *values = layer->parameters[parameter].value.data;
	const size_t room = gnn_integer_room(spec->columns);
	int8_t *codes;

	if (spec->rows > GNN_INTEGER_DEPTH)
		return gnn_fail(err,
				"--precision int8 takes layers of up to %d inputs, and this has "
				"%u; drop it",
				GNN_INTEGER_DEPTH, spec->rows);
	*weights = (struct gnn_integer_weights){ spec->rows, spec->columns };
	if (GNN_GROW(weights->packed, gnn_integer_room(spec->rows) / 4 * room, err) < 0 ||
	    GNN_GROW(weights->steps, room, err) < 0 || GNN_GROW(weights->centres, room, err) < 0 ||
	    GNN_GROW(weights->totals, room, err) < 0)
		return -1;
	codes = gnn_alloc(spec->rows, spec->columns, err);
	if (!codes)
		return -1;
	for (uint32_t output = 0; output < spec->columns; output++)
		encode_output(
			weights, values, output,
			gnn_parameter_grid(spec, values, output, GNN_MIN(bits, GNN_INTEGER_BITS)),
			codes);
	ops->pack(weights, codes);
	gnn_free(codes);
	return 0;
}

static int prepare_bias(float **bias, const struct gnn_layer *layer, int parameter, uint32_t bits,
			struct gnn_error *err)
{
	uint32_t width = parameter < 0 ? layer->out_width : layer->specs[parameter].columns;

	if (GNN_GROW(*bias, gnn_integer_room(width), err) < 0)
		return -1;
	if (parameter < 0)
		return 0;

	const float *values = layer->parameters[parameter].value.data;
	struct gnn_grid grid = gnn_parameter_grid(&layer->specs[parameter], values, 0, bits);

	for (uint32_t i = 0; i < width; i++)
		(*bias)[i] = gnn_grid_round(grid, values[i]);
	return 0;
}

static int prepare_grids(struct gnn_int8_unit *ready, enum gnn_quant_site site,
			 struct gnn_error *err)
{
	const struct gnn_layer *layer = &ready->unit->layer;
	const struct gnn_quantization *quantization = &layer->settings->quantization;
	const uint32_t count = quantization->chunk_count;

	for (uint32_t chunk = 0; chunk < count; chunk++) {
		struct gnn_range range =
			gnn_running_range_of(gnn_running_ranges(layer, site), count, chunk);
		uint32_t bits =
			GNN_MIN(gnn_site_widths(quantization, site)->bits[chunk], GNN_INTEGER_BITS);

		if (gnn_range_is_empty(range))
			return gnn_fail(err,
					"the model has no ranges, which --precision int8 needs; "
					"train it for at least one epoch");
		ready->grids[site][chunk] = ready->projects && site == GNN_SITE_FIRST
						    ? gnn_grid_through_zero(range, bits)
						    : gnn_grid_of(range, bits);
	}
	return 0;
}

static int prepare_term(struct gnn_int8_unit *ready, enum gnn_term term,
			const struct gnn_integer_ops *ops, struct gnn_error *err)
{
	const struct gnn_layer *layer = &ready->unit->layer;
	const struct gnn_quantization *quantization = &layer->settings->quantization;
	const struct gnn_quant_layout *layout = gnn_quant_layout(layer);

	if (layout->weights[term] < 0)
		return 0;
	if (prepare_weights(&ready->weights[term], layer, layout->weights[term],
			    quantization->weight_bits, ops, err) < 0 ||
	    prepare_bias(&ready->biases[term], layer, layout->biases[term], quantization->act_bits,
			 err) < 0)
		return -1;

	/* A projecting layer's root reads what its first product does. */
	if (term == GNN_TERM_SECOND && ready->projects && !ready->is_gin)
		return 0;
	return prepare_grids(ready, term == GNN_TERM_FIRST ? GNN_SITE_FIRST : GNN_SITE_SECOND, err);
}

int gnn_int8_unit_prepare(struct gnn_int8_unit *ready, const struct gnn_unit *unit,
			  const struct gnn_integer_ops *ops, struct gnn_error *err)
{
	const int epsilon = gnn_quant_layout(&unit->layer)->epsilon;

	ready->unit = unit;
	ready->projects = unit->layer.ops == &gnn_projecting_layer;
	ready->is_gin = epsilon >= 0;
	if (ready->is_gin)
		ready->own_gain = 1 + *unit->layer.parameters[epsilon].value.data;
	if (prepare_grids(ready, GNN_SITE_SOURCES, err) < 0 ||
	    prepare_term(ready, GNN_TERM_FIRST, ops, err) < 0 ||
	    prepare_term(ready, GNN_TERM_SECOND, ops, err) < 0)
		return -1;
	if (!unit->skip.parameter_count)
		return 0;
	if (prepare_weights(&ready->weights[GNN_TERM_SKIP], &unit->skip, 0, GNN_INTEGER_BITS, ops,
			    err) < 0)
		return -1;
	return prepare_bias(&ready->biases[GNN_TERM_SKIP], &unit->skip, 1, GNN_BITS_OFF, err);
}

void gnn_int8_unit_clear(struct gnn_int8_unit *ready)
{
	for (unsigned term = 0; term < GNN_TERM_COUNT; term++) {
		gnn_free(ready->weights[term].packed);
		gnn_free(ready->weights[term].steps);
		gnn_free(ready->weights[term].centres);
		gnn_free(ready->weights[term].totals);
		gnn_free(ready->biases[term]);
	}
}

uint64_t gnn_int8_unit_bytes(const struct gnn_unit *unit)
{
	const struct gnn_layer *layer = &unit->layer;
	uint64_t inner = gnn_integer_room(GNN_MAX(layer->settings->hidden, layer->out_width));
	uint64_t depth = GNN_MAX(gnn_integer_room(layer->in_width), inner);

	return sizeof(struct gnn_int8_unit) + (2 * GNN_TERM_COUNT + 1) * (depth + 16) * inner;
}
