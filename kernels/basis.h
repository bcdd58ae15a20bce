/* The uniform B-spline basis of SplineCNN, for the CPU and the CUDA kernels alike. */
#ifndef GNN_KERNELS_BASIS_H
#define GNN_KERNELS_BASIS_H

#include "lib/random.h" /* GNN_INLINE */

#define GNN_BASIS_DIMENSIONS 3
#define GNN_BASIS_DEGREE 3
#define GNN_BASIS_TERMS 64 /* (GNN_BASIS_DEGREE + 1) ^ GNN_BASIS_DIMENSIONS */

/* An open dimension's size exceeds the degree. */
struct gnn_basis {
	uint32_t degree;
	uint32_t dimensions;
	uint32_t size[GNN_BASIS_DIMENSIONS];
	bool closed[GNN_BASIS_DIMENSIONS];
};

struct gnn_term {
	float amount;
	uint32_t point;
};

/* Where a coordinate falls in one dimension: `fraction` of the way from `knot` to the next. */
struct gnn_span {
	uint32_t knot;
	float fraction;
};

GNN_INLINE uint32_t gnn_basis_points(const struct gnn_basis *basis)
{
	uint32_t count = 1;

	for (uint32_t d = 0; d < basis->dimensions; d++)
		count *= basis->size[d];
	return count;
}

/* How many terms each edge has. */
GNN_INLINE uint32_t gnn_basis_terms(const struct gnn_basis *basis)
{
	uint32_t count = 1;

	for (uint32_t d = 0; d < basis->dimensions; d++)
		count *= basis->degree + 1;
	return count;
}

/* The coordinate is clamped to [0, 1], and NaN counts as 0, so the knot is always in range. */
GNN_INLINE struct gnn_span gnn_basis_span(const struct gnn_basis *basis, uint32_t dimension,
					  float coordinate)
{
	uint32_t intervals =
		basis->size[dimension] - (basis->closed[dimension] ? 0 : basis->degree);
	float clamped = coordinate > 0 ? (coordinate < 1 ? coordinate : 1) : 0;
	float place = clamped * (float)intervals;
	struct gnn_span span;

	span.knot = (uint32_t)place;
	span.fraction = place - (float)span.knot;
	return span;
}

/* Piece `piece`, of degree + 1, of the B-spline at t. The later pieces mirror the earlier. */
GNN_INLINE float gnn_basis_piece(uint32_t degree, uint32_t piece, float t)
{
	bool outer = piece == 0 || piece == degree;
	float near = 2 * piece < degree ? 1 - t : t;
	float far = 1 - near;

	if (degree == 1)
		return near;
	if (degree == 2)
		return outer ? near * near / 2 : near * far + 0.5F;
	return outer ? near * near * near / 6 : (far * far * (3 * far - 6) + 4) / 6;
}

GNN_INLINE struct gnn_term gnn_basis_factor(const struct gnn_basis *basis, uint32_t dimension,
					    struct gnn_span span, uint32_t piece)
{
	struct gnn_term term = { gnn_basis_piece(basis->degree, piece, span.fraction),
				 span.knot + piece };

	while (term.point >= basis->size[dimension])
		term.point -= basis->size[dimension];
	return term;
}

/* Writes an edge's terms, dimension 0 varying fastest, with amounts that sum to `total`. */
GNN_INLINE uint32_t gnn_basis_expand(const struct gnn_basis *basis, const float *coordinates,
				     float total, struct gnn_term *terms)
{
	uint32_t count = 1;
	uint32_t stride = 1;

	terms[0].amount = total;
	terms[0].point = 0;
	for (uint32_t d = 0; d < basis->dimensions; d++) {
		struct gnn_span span = gnn_basis_span(basis, d, coordinates[d]);

		/* Piece 0 comes last, as it overwrites the terms that the others extend. */
		for (uint32_t piece = basis->degree + 1; piece-- > 0;) {
			struct gnn_term factor = gnn_basis_factor(basis, d, span, piece);

			for (uint32_t t = 0; t < count; t++) {
				terms[piece * count + t].amount = terms[t].amount * factor.amount;
				terms[piece * count + t].point =
					terms[t].point + factor.point * stride;
			}
		}
		count *= basis->degree + 1;
		stride *= basis->size[d];
	}
	return count;
}

#endif
