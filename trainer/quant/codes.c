#include "trainer/quant/codes.h"

#include <stdio.h>
#include <string.h>

#include "lib/memory.h"
#include "trainer/quant/layers.h"

enum {
	CODES,
	SCALES,
	MINIMA,
	RANGES
};

static const char *const suffixes[] = { ".weight_int", ".weight_scale", ".weight_min", ".ranges" };

struct gnn_grid gnn_parameter_grid(const struct gnn_parameter_spec *spec, const float *values,
				   uint32_t output, uint32_t bits)
{
	const size_t size = (size_t)spec->rows * spec->columns;
	const bool vector = spec->rank == 1;
	struct gnn_range range = gnn_range_empty();

	for (size_t at = vector ? 0 : output; at < size; at += vector ? 1 : spec->columns)
		range = gnn_range_union(range, (struct gnn_range){ values[at], values[at] });
	return gnn_grid_of(range, bits);
}

/* As torch holds them, outputs by inputs. */
struct integers {
	enum gnn_type type;
	void *codes;
	float *steps;
	float *lows;
};

static void round_matrix(const struct gnn_parameter_spec *spec, float *values, uint32_t bits,
			 const struct integers *out)
{
	size_t place = 0;

	for (uint32_t output = 0; output < spec->columns; output++) {
		struct gnn_grid grid = gnn_parameter_grid(spec, values, output, bits);

		out->steps[output] = grid.step;
		out->lows[output] = grid.low;
		for (size_t input = 0; input < spec->rows; input++, place++) {
			float *value = &values[input * spec->columns + output];
			float code = fmaxf(gnn_grid_code(grid, *value), 0);

			if (out->type == GNN_U8)
				((uint8_t *)out->codes)[place] = (uint8_t)code;
			else
				((uint16_t *)out->codes)[place] = (uint16_t)code;
			*value = gnn_grid_round(grid, *value);
		}
	}
}

static int add_array(struct gnn_npz_writer *npz, const struct gnn_weight *weight, unsigned suffix,
		     struct gnn_npy_shape shape, const void *values, struct gnn_error *err)
{
	char name[2 * GNN_WEIGHT_NAME_BYTES];

	snprintf(name, sizeof(name), "%.*s%s", (int)(strrchr(weight->name, '.') - weight->name),
		 weight->name, suffixes[suffix]);
	return gnn_npz_writer_add(npz, name, &shape, values, err);
}

static int export_matrix(struct gnn_npz_writer *npz, const struct gnn_weight *weight, float *values,
			 uint32_t bits, struct gnn_error *err)
{
	const struct gnn_parameter_spec *spec = weight->spec;
	struct integers out = { bits <= 8 ? GNN_U8 : GNN_U16 };
	struct gnn_npy_shape matrix = { out.type, 2, { spec->columns, spec->rows } };
	struct gnn_npy_shape vector = { GNN_F32, 1, { spec->columns } };
	int status = -1;

	out.codes = gnn_alloc(gnn_npy_value_bytes(&matrix), 1, err);
	if (out.codes && GNN_GROW(out.steps, spec->columns, err) == 0 &&
	    GNN_GROW(out.lows, spec->columns, err) == 0) {
		round_matrix(spec, values, bits, &out);
		if (add_array(npz, weight, CODES, matrix, out.codes, err) == 0 &&
		    add_array(npz, weight, SCALES, vector, out.steps, err) == 0)
			status = add_array(npz, weight, MINIMA, vector, out.lows, err);
	}
	gnn_free(out.codes);
	gnn_free(out.steps);
	gnn_free(out.lows);
	return status;
}

static void round_vector(const struct gnn_parameter_spec *spec, float *values, uint32_t bits)
{
	struct gnn_grid grid = gnn_parameter_grid(spec, values, 0, bits);

	for (uint32_t i = 0; i < spec->columns; i++)
		values[i] = gnn_grid_round(grid, values[i]);
}

static uint32_t weight_bits(const struct gnn_network *network, const struct gnn_weight *weight)
{
	for (unsigned u = 0; u < network->unit_count; u++) {
		const struct gnn_layer *layer = &network->units[u].layer;

		for (unsigned i = 0; i < layer->parameter_count; i++)
			if (weight->spec == &layer->specs[i])
				return gnn_parameter_bits(layer, i);
	}
	return GNN_BITS_OFF;
}

int gnn_quantization_export(struct gnn_npz_writer *npz, const struct gnn_network *network,
			    float *values, struct gnn_error *err)
{
	for (unsigned i = 0; i < network->weight_count; i++) {
		const struct gnn_weight *weight = &network->weights[i];
		uint32_t bits = weight_bits(network, weight);

		if (bits == GNN_BITS_OFF)
			continue;
		if (weight->spec->rank == 1)
			round_vector(weight->spec, values + weight->offset, bits);
		else if (export_matrix(npz, weight, values + weight->offset, bits, err) < 0)
			return -1;
	}
	return 0;
}

bool gnn_quantization_exports(const char *key)
{
	const char *last = strrchr(key, '.');

	for (size_t i = 0; last && i < GNN_COUNT(suffixes); i++)
		if (strcmp(last, suffixes[i]) == 0)
			return true;
	return false;
}
