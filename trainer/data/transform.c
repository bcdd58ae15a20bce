#include "trainer/data/transform.h"

static void normalize(float minimum, float *row, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++) {
		row[i] -= minimum;
		sum += row[i];
	}
	if (sum <= 1)
		return;
	for (size_t i = 0; i < count; i++)
		row[i] /= (float)sum;
}

void gnn_transform_row(const struct gnn_transform *transform, float *row, size_t count)
{
	if (transform->scaling == GNN_SCALING_NORMALIZE)
		normalize(transform->minimum, row, count);
	if (transform->scaling != GNN_SCALING_STANDARDIZE)
		return;
	for (size_t i = 0; i < count; i++)
		row[i] = (row[i] - transform->means[i]) / transform->deviations[i];
}
