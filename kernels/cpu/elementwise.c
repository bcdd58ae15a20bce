/* Operations that take each value by itself: map, dot, and dropout of sparse values. */
#include <string.h>

#include "kernels/cpu/epilogue.h"
#include "kernels/cpu/kernels.h"
#include "lib/types.h"

#define GATHER_ROWS 8
#define DOT_PARTS 64

struct map {
	const struct gnn_matrix *in;
	const struct gnn_matrix *out;
	const struct gnn_epilogue *epilogue;
};

static void map_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct map *map = context;
	const uint32_t step = map->in->index ? GATHER_ROWS : end - first;
	struct gnn_matrix in;

	(void)scratch;
	for (; first < end; first += in.rows) {
		in = gnn_matrix_rows(*map->in, first, GNN_MIN(step, end - first));
		for (uint32_t ahead = in.rows; ahead < end - first && ahead < 2 * step; ahead++)
			gnn_row_prefetch(gnn_matrix_row(map->in, first + ahead), in.columns);
		gnn_finish_rows(map->epilogue, &in, map->out, first);
	}
}

void GNN_ISA(gnn_cpu_map)(struct gnn_backend *backend, const struct gnn_matrix *in,
			  const struct gnn_matrix *out, const struct gnn_epilogue *epilogue)
{
	struct map map = { in, out, epilogue };
	struct gnn_rows_loop loop = { .task = map_rows,
				      .context = &map,
				      .rows = out->columns ? out->rows : 0,
				      .work = (uint64_t)out->rows * out->columns };

	gnn_cpu_run(backend, &loop);
}

struct dot {
	const struct gnn_matrix *a;
	const struct gnn_matrix *b;
	uint32_t step;
	double *parts;
};

static void dot_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct dot *dot = context;
	double sum = 0;

	(void)scratch;
	for (uint32_t r = first; r < end; r++)
		sum += gnn_row_dot(gnn_matrix_row(dot->a, r), gnn_matrix_row(dot->b, r),
				   dot->a->columns);
	dot->parts[first / dot->step] = sum;
}

void GNN_ISA(gnn_cpu_dot)(struct gnn_backend *backend, const struct gnn_matrix *a,
			  const struct gnn_matrix *b, float *sum)
{
	double parts[DOT_PARTS] = { 0 };
	struct dot dot = { a, b, (uint32_t)gnn_divide_up(a->rows, DOT_PARTS), parts };
	struct gnn_rows_loop loop = { .task = dot_rows,
				      .context = &dot,
				      .rows = a->columns ? a->rows : 0,
				      .step = dot.step,
				      .work = (uint64_t)a->rows * a->columns };
	double total = 0;

	gnn_cpu_run(backend, &loop);
	for (int part = 0; part < DOT_PARTS; part++)
		total += parts[part];
	*sum += (float)total;
}

struct thinning {
	const struct gnn_sparse_dropout *job;
	float *keys; /* when transposed, each column's row key */
};

static void make_keys(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct thinning *thinning = context;

	(void)scratch;
	for (uint32_t column = first; column < end; column++) {
		uint32_t key = gnn_dropout_key_of(&thinning->job->dropout, column);

		memcpy(thinning->keys + column, &key, sizeof(key));
	}
}

/*
 * A row's last vector runs on into the following rows, which then overwrite it, so that rows of
 * any length take whole vectors.
 */
static void thin_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct thinning *thinning = context;
	const struct gnn_sparse_dropout job = *thinning->job;
	const uint32_t threshold = gnn_dropout_threshold(job.dropout.rate);
	const float gain = 1 / (1 - job.dropout.rate);
	const bool in_place = job.out == job.sparse.values;

	(void)scratch;
	for (uint32_t r = first; r < end; r++) {
		uint64_t row_end = job.sparse.offsets[r + 1];
		uint64_t limit = in_place ? row_end : job.sparse.offsets[end];
		vec_bits own = (vec_bits){ 0 } +
			       (job.transposed ? r : gnn_dropout_key_of(&job.dropout, r));

		for (uint64_t e = job.sparse.offsets[r]; e < row_end; e += GNN_LANES) {
			vec_bits indices = vec_load_bits(job.sparse.indices + e, limit - e);
			vec values = job.sparse.values
					     ? vec_load_part(job.sparse.values + e, limit - e)
					     : vec_of(1);
			vec_bits keys = job.transposed
						? (vec_bits)vec_gather(thinning->keys, indices)
						: own;
			vec_mask keeps =
				vec_dropout_keeps(keys, job.transposed ? own : indices, threshold);

			vec_store_part(job.out + e, vec_keep(keeps, values * gain), limit - e);
		}
	}
}

void GNN_ISA(gnn_cpu_sparse_dropout)(struct gnn_backend *backend,
				     const struct gnn_sparse_dropout *job)
{
	const struct gnn_sparse *sparse = &job->sparse;
	struct thinning thinning = { job, NULL };
	struct gnn_rows_loop keys = { .task = make_keys,
				      .context = &thinning,
				      .rows = sparse->columns,
				      .work = 8 * (uint64_t)sparse->columns };
	struct gnn_rows_loop entries = { .task = thin_rows,
					 .context = &thinning,
					 .rows = sparse->rows,
					 .work = 4 * sparse->entry_count };

	if (job->transposed) {
		thinning.keys = gnn_cpu_shared_scratch(backend, sparse->columns);
		if (!thinning.keys)
			return;
		gnn_cpu_run(backend, &keys);
	}
	gnn_cpu_run(backend, &entries);
}
