#include "trainer/network/weights.h"

#include "lib/random.h"

void gnn_weights_start(const struct gnn_network *network, uint64_t seed, float *values)
{
	for (unsigned w = 0; w < network->weight_count; w++) {
		const struct gnn_weight *weight = &network->weights[w];
		uint64_t key = gnn_random(gnn_random_key(seed, GNN_RANDOM_WEIGHTS), w);

		for (size_t i = 0; i < gnn_weight_size(weight); i++) {
			double factor = 1;

			if (weight->spec->init == GNN_INIT_UNIFORM)
				factor = 2 * gnn_random_unit(gnn_random(key, i)) - 1;
			values[weight->offset + i] = (float)(factor * weight->spec->amount);
		}
	}
}

static size_t torch_place(const struct gnn_parameter_spec *spec, size_t row, size_t column)
{
	return spec->transposed ? column * spec->rows + row : row * spec->columns + column;
}

void gnn_weight_to_torch(const struct gnn_weight *weight, const float *values, float *array)
{
	const float *value = values + weight->offset;

	for (size_t row = 0; row < weight->spec->rows; row++)
		for (size_t column = 0; column < weight->spec->columns; column++)
			array[torch_place(weight->spec, row, column)] = *value++;
}

void gnn_weight_from_torch(const struct gnn_weight *weight, float *values, const float *array)
{
	float *value = values + weight->offset;

	for (size_t row = 0; row < weight->spec->rows; row++)
		for (size_t column = 0; column < weight->spec->columns; column++)
			*value++ = array[torch_place(weight->spec, row, column)];
}
