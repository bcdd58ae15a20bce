/*
 * Spreading rows over a spline's control points, and collecting them again. Both keep their sums
 * in registers and evaluate the basis on the way, so they store nothing per edge. To convolve is
 * to spread a span of rows at a time and leave the product, zeros and all, to cuBLAS.
 */
#include "kernels/cuda/layers/teams.cuh"

extern "C" {
#include "kernels/spline.h"
}

/* A convolution spreads this many rows at a time, which bounds its scratch. */
constexpr uint32_t SPAN_ROWS = 3072;

GNN_DEVICE const float *coordinates_of(const gnn_spline &job, uint64_t edge)
{
	return job.coordinates + edge * job.basis.dimensions;
}

/* The sum of an edge's terms at one point. Most miss it in the first dimension. */
GNN_DEVICE float amount_at(const gnn_basis &basis, const float *coordinates,
			   const uint32_t (&digits)[GNN_BASIS_DIMENSIONS], float amount)
{
	GNN_EACH(d, GNN_BASIS_DIMENSIONS) {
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

	GNN_EACH(d, GNN_BASIS_DIMENSIONS) {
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

/* Transposes each point's matrix. */
GNN_KERNEL void turn_kernel(gnn_matrix from, gnn_matrix to)
{
	uint64_t row = gnn_thread_row();

	if (row >= to.rows)
		return;
	GNN_EACH_COLUMN(column, to.columns, 1)
		gnn_row(to, row)[column] =
			gnn_row(from, row / from.columns * to.columns + column)[row % from.columns];
}

/* Scratch for a span's wide rows, and `extra` floats after them. It has no data on failure. */
static gnn_matrix wide_scratch(gnn_cuda *cuda, const gnn_spline &job, size_t extra)
{
	uint32_t rows = job.edges.rows < SPAN_ROWS ? job.edges.rows : SPAN_ROWS;
	uint32_t columns = gnn_basis_points(&job.basis) * job.in.columns;
	size_t bytes = ((size_t)rows * columns + extra) * sizeof(float);

	return gnn_matrix_of(
		static_cast<float *>(gnn_cuda_scratch(cuda, GNN_SCRATCH_CALLER, bytes)), rows,
		columns);
}

/* Calls work(wide, first) with each span of spread rows. */
template <typename Work>
static void each_span(gnn_backend *backend, const gnn_spline &job, gnn_matrix wide, Work work)
{
	gnn_spline span = job;

	for (uint32_t first = 0; first < job.edges.rows; first += wide.rows) {
		if (wide.rows > job.edges.rows - first)
			wide.rows = job.edges.rows - first;
		span.edges.offsets = job.edges.offsets + first;
		span.edges.rows = wide.rows;
		span.out = wide;
		spread(backend, &span);
		work(wide, first);
	}
}

static void convolve(gnn_backend *backend, const gnn_spline *job, const gnn_matrix *weights,
		     bool transposed)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	size_t sum_floats = (size_t)job->out.rows * job->out.columns;
	gnn_matrix wide =
		wide_scratch(cuda, *job, sum_floats + (size_t)weights->rows * weights->columns);
	gnn_product product = {};

	if (!wide.data)
		return;

	gnn_matrix sums =
		gnn_matrix_of(wide.data + wide.rows * wide.stride, job->out.rows, job->out.columns);
	gnn_matrix turned = gnn_matrix_of(sums.data + sum_floats, wide.columns, sums.columns);

	if (transposed)
		gnn_launch(cuda, turn_kernel, gnn_shape_cells(turned.rows, turned.columns),
			   *weights, turned);
	product.weights[0] = transposed ? turned : *weights;
	each_span(backend, *job, wide, [&](gnn_matrix rows, uint32_t first) {
		product.in[0] = rows;
		product.out = gnn_matrix_rows(sums, first, rows.rows);
		GNN_RUN(backend, core->product, &product);
	});
	GNN_RUN(backend, core->map, &sums, &job->out, &job->epilogue);
}

static void convolve_gradient(gnn_backend *backend, const gnn_spline *job,
			      const gnn_matrix *weights)
{
	gnn_product_gradient product = {};

	product.weights[0] = *weights;
	each_span(backend, *job, wide_scratch(gnn_cuda_enter(backend), *job, 0),
		  [&](gnn_matrix rows, uint32_t first) {
			  product.in[0] = rows;
			  product.gradient = gnn_matrix_rows(job->out, first, rows.rows);
			  GNN_RUN(backend, core->product_gradient, &product);
		  });
}

extern "C" const gnn_spline_ops gnn_cuda_spline_ops = { spread, collect, convolve,
							convolve_gradient };
