/* Spreading rows over a spline's control points, and collecting them again. */
#include <string.h>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/layers/bundle.h"
#include "kernels/cpu/layers/convolve.h"

_Static_assert(GNN_BASIS_TERMS <= GNN_BUNDLE, "an edge's terms must fit one bundle");

static void spread_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_spline *job = context;
	uint64_t first = job->edges.offsets[row];
	uint64_t end = job->edges.offsets[row + 1];
	size_t width = job->in.columns;
	struct gnn_term terms[GNN_BASIS_TERMS];

	(void)scratch;
	gnn_prefetch_next(&job->edges, row, &job->in, 0, width);
	memset(sums, 0, job->out.columns * sizeof(*sums));
	for (uint64_t edge = first; edge < end; edge++) {
		const float *source = gnn_matrix_row(&job->in, job->edges.indices[edge]);
		uint32_t count = gnn_spline_terms(job, edge, end - first, terms);

		for (uint32_t t = 0; t < count; t++)
			gnn_row_add(sums + terms[t].point * width, terms[t].amount, source, width);
	}
}

static void collect_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_spline *job = context;
	uint64_t first = job->edges.offsets[row];
	uint64_t end = job->edges.offsets[row + 1];
	struct gnn_term terms[GNN_BASIS_TERMS];
	float amounts[GNN_BUNDLE];
	struct gnn_bundle slices;

	(void)scratch;
	slices.count = 0;
	slices.width = job->out.columns;
	memset(sums, 0, slices.width * sizeof(*sums));
	for (uint64_t edge = first; edge < end; edge++) {
		const float *source = gnn_matrix_row(&job->in, job->edges.indices[edge]);
		uint32_t count = gnn_spline_terms(job, edge, end - first, terms);

		for (uint32_t t = 0; t < count; t++) {
			amounts[slices.count] = terms[t].amount;
			slices.rows[slices.count] = source + (size_t)terms[t].point * slices.width;
			__builtin_prefetch(slices.rows[slices.count++]);
		}
		if (edge + 1 == end || slices.count + count > GNN_BUNDLE) {
			gnn_bundle_blend(&slices, amounts, 1, sums);
			slices.count = 0;
		}
	}
}

static uint64_t work_of(const struct gnn_spline *job, uint32_t narrow)
{
	return job->edges.entry_count * gnn_basis_terms(&job->basis) * (narrow + 16ULL) +
	       (uint64_t)job->out.rows * job->out.columns;
}

static void spread(struct gnn_backend *backend, const struct gnn_spline *job)
{
	struct gnn_row_loop loop = { spread_row, job, work_of(job, job->in.columns), 0 };

	gnn_make_rows(backend, &loop, &job->out, &(struct gnn_epilogue){ 0 });
}

static void collect(struct gnn_backend *backend, const struct gnn_spline *job)
{
	struct gnn_row_loop loop = { collect_row, job, work_of(job, job->out.columns), 0 };

	gnn_make_rows(backend, &loop, &job->out, &job->epilogue);
}

const struct gnn_spline_ops GNN_ISA(gnn_cpu_spline_ops) = {
	.spread = spread,
	.collect = collect,
	.convolve = gnn_cpu_convolve,
	.convolve_gradient = gnn_cpu_convolve_gradient,
};
