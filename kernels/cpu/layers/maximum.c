/* Aggregation by the maximum. The backward pass finds the winners again by comparing values. */
#include "kernels/maximum.h"

#include <math.h>
#include <string.h>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/layers/bundle.h"

/* A NaN on either side wins, so that a diverged run shows in its loss. */
GNN_FORCE_INLINE vec larger(vec top, vec value)
{
	return vec_select(value >= -INFINITY, vec_max(value, top), value);
}

static void forward_row(const void *context, uint32_t row, float *tops, float *scratch)
{
	const struct gnn_maximum *job = context;
	uint64_t first = job->edges.offsets[row];
	uint64_t end = job->edges.offsets[row + 1];
	size_t width = job->in.columns;

	(void)scratch;
	gnn_prefetch_next(&job->edges, row, &job->in, 0, width);
	if (first == end)
		memset(tops, 0, width * sizeof(*tops));
	for (uint64_t edge = first; edge < end; edge++) {
		const float *source = gnn_matrix_row(&job->in, job->edges.indices[edge]);

		GNN_EACH_VECTOR(column, left, width) {
			vec value = vec_load_part(source + column, left);

			vec_store(tops + column,
				  edge == first ? value : larger(vec_load(tops + column), value));
		}
	}
}

static uint64_t work_of(const struct gnn_maximum *job)
{
	return (job->edges.entry_count + job->edges.rows) * job->in.columns;
}

static void forward(struct gnn_backend *backend, const struct gnn_maximum *job)
{
	struct gnn_row_loop loop = { forward_row, job, work_of(job), 0 };

	gnn_make_rows(backend, &loop, &job->out, &(struct gnn_epilogue){ 0 });
}

/* sums += amounts, or 1 if there are none, in the columns where the rows are equal. */
GNN_FORCE_INLINE void add_where_equal(float *sums, const float *amounts, const float *a,
				      const float *b, size_t width)
{
	GNN_EACH_VECTOR(column, left, width) {
		vec_mask equal = vec_load_part(a + column, left) == vec_load_part(b + column, left);
		vec amount = amounts ? vec_load_part(amounts + column, left) : vec_of(1);

		vec_store(sums + column, vec_load(sums + column) + vec_keep(equal, amount));
	}
}

/* A target's gradient, divided among the sources that tie. */
static void share_row(const void *context, uint32_t row, float *shares, float *scratch)
{
	const struct gnn_maximum_gradient *job = context;
	const struct gnn_sparse *edges = &job->forward.edges;
	const float *gradient = gnn_matrix_row(&job->gradient, row);
	size_t width = job->gradient.columns;

	(void)scratch;
	gnn_prefetch_next(edges, row, &job->forward.in, 0, width);
	memset(shares, 0, vec_round_up(width) * sizeof(*shares));
	for (uint64_t edge = edges->offsets[row]; edge < edges->offsets[row + 1]; edge++)
		add_where_equal(shares, NULL, gnn_matrix_row(&job->forward.out, row),
				gnn_matrix_row(&job->forward.in, edges->indices[edge]), width);
	GNN_EACH_VECTOR(column, left, width)
		vec_store(shares + column, vec_load_part(gradient + column, left) /
						   vec_max(vec_of(1), vec_load(shares + column)));
}

static void source_row(const void *context, uint32_t row, float *sums, float *scratch)
{
	const struct gnn_maximum_gradient *job = context;
	const struct gnn_sparse *edges = &job->transposed;
	size_t width = job->gradient.columns;

	(void)scratch;
	memset(sums, 0, vec_round_up(width) * sizeof(*sums));
	for (uint64_t edge = edges->offsets[row]; edge < edges->offsets[row + 1]; edge++)
		add_where_equal(sums, gnn_matrix_row(&job->gradient, edges->indices[edge]),
				gnn_matrix_row(&job->forward.out, edges->indices[edge]),
				gnn_matrix_row(&job->forward.in, row), width);
}

static void backward(struct gnn_backend *backend, const struct gnn_maximum_gradient *job)
{
	struct gnn_row_loop shares = { share_row, job, work_of(&job->forward), 0 };
	struct gnn_row_loop sources = { source_row, job, work_of(&job->forward), 0 };

	gnn_make_rows(backend, &shares, &job->gradient, &(struct gnn_epilogue){ 0 });
	gnn_make_rows(backend, &sources, &job->in_gradient, &job->epilogue);
}

const struct gnn_maximum_ops GNN_ISA(gnn_cpu_maximum_ops) = { forward, backward };
