#include "kernels/cpu/layers/bundle.h"

#include <string.h>

#define QUARTET 4
#define MOST_VECTORS 8

/* Adds the lanes that are `distance` apart, keeping a's sums in the lower and b's in the upper. */
GNN_FORCE_INLINE vec merge(vec a, vec b, int distance)
{
	vec_mask upper = (vec_lane_numbers() & distance) != 0;

	return vec_select(upper, b, a) + vec_swap(vec_select(upper, a, b), distance);
}

GNN_FORCE_INLINE void multiply_quartet(const float *const *rows, const float *with, size_t column,
				       size_t left, vec *sums)
{
	GNN_UNROLL
	for (int i = 0; i < QUARTET; i++) {
		vec value = vec_load_part(rows[i] + column, left);

		sums[i] =
			vec_fma(value, with ? vec_load_part(with + column, left) : value, sums[i]);
	}
}

/* Four rows share one reduction across lanes, which leaves their dots in the first four. */
GNN_FORCE_INLINE vec dot_quartet(const float *const *rows, const float *with, size_t width)
{
	vec even[QUARTET] = { 0 };
	vec odd[QUARTET] = { 0 };
	size_t column = 0;

	for (; column + GNN_LANES + GNN_LANES <= width; column += GNN_LANES + GNN_LANES) {
		multiply_quartet(rows, with, column, GNN_LANES, even);
		multiply_quartet(rows, with, column + GNN_LANES, GNN_LANES, odd);
	}
	for (; column < width; column += GNN_LANES)
		multiply_quartet(rows, with, column, width - column, even);

	vec dots = merge(merge(even[0] + odd[0], even[1] + odd[1], 1),
			 merge(even[2] + odd[2], even[3] + odd[3], 1), 2);

	GNN_UNROLL
	for (int distance = QUARTET; distance < GNN_LANES; distance *= 2)
		dots += vec_swap(dots, distance);
	return dots;
}

GNN_FORCE_INLINE void dot_rows(const struct gnn_bundle *bundle, const float *with, float *dots)
{
	for (uint32_t first = 0; first < bundle->count; first += QUARTET) {
		const float *rows[QUARTET];

		GNN_UNROLL
		for (uint32_t i = 0; i < QUARTET; i++)
			rows[i] = bundle->rows[GNN_MIN(first + i, bundle->count - 1)];

		vec quartet = dot_quartet(rows, with, bundle->width);

		memcpy(dots + first, &quartet, QUARTET * sizeof(*dots));
	}
}

void gnn_bundle_dots(const struct gnn_bundle *bundle, const float *with, float *dots)
{
	/* The test lets the compiler drop the ones in the loop. */
	if (with)
		dot_rows(bundle, with, dots);
}

void gnn_bundle_squares(const struct gnn_bundle *bundle, float *dots)
{
	dot_rows(bundle, NULL, dots);
}

/* Blends `vectors` vectors from `column` on, each of `lanes` floats. */
GNN_FORCE_INLINE void blend_strip(const struct gnn_bundle *bundle, const float *factors, float keep,
				  float *sums, size_t column, size_t vectors, size_t lanes)
{
	vec strip[MOST_VECTORS];

	sums += column;
	GNN_UNROLL
	for (size_t v = 0; v < vectors; v++)
		strip[v] =
			keep == 0 ? vec_of(0) : keep * vec_load_part(sums + v * GNN_LANES, lanes);
	for (uint32_t i = 0; i < bundle->count; i++) {
		const float *row = bundle->rows[i] + column;
		vec factor = vec_of(factors[i]);

		GNN_UNROLL
		for (size_t v = 0; v < vectors; v++)
			strip[v] = vec_fma(factor, vec_load_part(row + v * GNN_LANES, lanes),
					   strip[v]);
	}
	GNN_UNROLL
	for (size_t v = 0; v < vectors; v++)
		vec_store_part(sums + v * GNN_LANES, strip[v], lanes);
}

void gnn_bundle_blend(const struct gnn_bundle *bundle, const float *factors, float keep,
		      float *sums)
{
	const size_t lanes = GNN_LANES;
	size_t width = bundle->width;
	size_t column = 0;

	for (; column + MOST_VECTORS * lanes <= width; column += MOST_VECTORS * lanes)
		blend_strip(bundle, factors, keep, sums, column, MOST_VECTORS, lanes);
	for (; column + 4 * lanes <= width; column += 4 * lanes)
		blend_strip(bundle, factors, keep, sums, column, 4, lanes);
	for (; column + 2 * lanes <= width; column += 2 * lanes)
		blend_strip(bundle, factors, keep, sums, column, 2, lanes);
	for (; column < width; column += lanes)
		blend_strip(bundle, factors, keep, sums, column, 1, width - column);
}
