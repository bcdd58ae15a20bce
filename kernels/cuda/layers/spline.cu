/*
 * Spreading rows over a spline's control points, and collecting them again. Both keep their sums
 * in registers and evaluate the basis on the way, so they store nothing per edge.
 */
#include "kernels/cuda/layers/teams.cuh"

extern "C" {
#include "kernels/spline.h"
}

GNN_DEVICE const float *coordinates_of(const gnn_spline &job, uint64_t edge)
{
	return job.coordinates + edge * job.basis.dimensions;
}

/* The sum of an edge's terms at one point. Most miss it in the first dimension. */
GNN_DEVICE float amount_at(const gnn_basis &basis, const float *coordinates,
			   const uint32_t (&digits)[GNN_BASIS_DIMENSIONS], float amount)
{
	GNN_UNROLL
	for (uint32_t d = 0; d < GNN_BASIS_DIMENSIONS; d++) {
		if (d >= basis.dimensions || amount == 0)
			break;

		gnn_span span = gnn_basis_span(&basis, d, coordinates[d]);
		float sum = 0;

		for (uint32_t piece = 0; piece <= basis.degree; piece++) {
			gnn_term factor = gnn_basis_factor(&basis, d, span, piece);

			sum += factor.point == digits[d] ? factor.amount : 0;
		}
		amount *= sum;
	}
	return amount;
}

template <unsigned N>
GNN_DEVICE void spread_point(const gnn_spline &job, const gnn_share &share, gnn_place place,
			     uint32_t point)
{
	uint32_t digits[GNN_BASIS_DIMENSIONS];
	uint32_t rest = point;
	gnn_strip sums = {};

	GNN_UNROLL
	for (uint32_t d = 0; d < GNN_BASIS_DIMENSIONS; d++) {
		uint32_t size = d < job.basis.dimensions ? job.basis.size[d] : 1;

		digits[d] = rest % size;
		rest /= size;
	}
	GNN_EACH_EDGE(edge, share) {
		float amount = amount_at(job.basis, coordinates_of(job, edge), digits,
					 gnn_spline_total(&job, edge, share.end - share.first));

		if (amount != 0)
			gnn_add_scaled(
				sums, amount,
				gnn_load_strip<N>(gnn_row(job.in, job.edges.indices[edge]), place));
	}
	gnn_finish_share<N>(share, sums, place, job.out, point * place.width, {});
}

/* Calls work(term) for each term that extends `term` by the first D dimensions. */
template <unsigned D, typename Work>
GNN_DEVICE void each_term(const gnn_basis &basis, const float *coordinates, gnn_term term,
			  Work work)
{
	if constexpr (D == 0) {
		work(term);
	} else {
		bool present = D <= basis.dimensions;
		gnn_span span =
			present ? gnn_basis_span(&basis, D - 1, coordinates[D - 1]) : gnn_span{};

		for (uint32_t piece = 0; piece <= (present ? basis.degree : 0); piece++) {
			gnn_term next = term;

			if (present) {
				next = gnn_basis_factor(&basis, D - 1, span, piece);
				next.amount *= term.amount;
				next.point += term.point * basis.size[D - 1];
			}
			each_term<D - 1>(basis, coordinates, next, work);
		}
	}
}

template <unsigned N>
GNN_DEVICE void collect_row(const gnn_spline &job, const gnn_share &share, gnn_place place)
{
	gnn_strip sums = {};

	GNN_EACH_EDGE(edge, share) {
		const float *source = gnn_row(job.in, job.edges.indices[edge]);
		gnn_term whole = { gnn_spline_total(&job, edge, share.end - share.first), 0 };

		each_term<GNN_BASIS_DIMENSIONS>(
			job.basis, coordinates_of(job, edge), whole, [&](gnn_term term) {
				gnn_add_scaled(sums, term.amount,
					       gnn_load_strip<N>(source + term.point * place.width,
								 place));
			});
	}
	gnn_finish_share<N>(share, sums, place, job.out, 0, job.epilogue);
}

template <unsigned N>
GNN_TEAM_KERNEL void spread_kernel(gnn_spline job, uint32_t points)
{
	for (uint32_t point = blockIdx.y; point < points; point += gridDim.y)
		GNN_EACH_STRIP(place, job.in.columns)
			gnn_each_share(job.edges, [&](gnn_share share) {
				spread_point<N>(job, share, place, point);
			});
}

template <unsigned N>
GNN_TEAM_KERNEL void collect_kernel(gnn_spline job)
{
	GNN_EACH_STRIP(place, job.out.columns)
		gnn_each_share(job.edges,
			       [&](gnn_share share) { collect_row<N>(job, share, place); });
}

static void spread(gnn_backend *backend, const gnn_spline *job)
{
	uint32_t points = gnn_basis_points(&job->basis);

	gnn_launch(gnn_cuda_enter(backend),
		   gnn_all_quads(job->in, job->out) ? spread_kernel<4> : spread_kernel<1>,
		   gnn_shape_teams(job->edges.rows, job->in.columns, points), *job, points);
}

static void collect(gnn_backend *backend, const gnn_spline *job)
{
	bool quads = gnn_all_quads(job->in, job->out, job->epilogue);

	gnn_launch(gnn_cuda_enter(backend), quads ? collect_kernel<4> : collect_kernel<1>,
		   gnn_shape_teams(job->edges.rows, job->out.columns), *job);
}

extern "C" const gnn_spline_ops gnn_cuda_spline_ops = { spread, collect, nullptr, nullptr };
