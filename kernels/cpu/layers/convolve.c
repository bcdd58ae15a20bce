/*
 * A tile of rows is spread into one list for each control point, of the rows that reach it. Each
 * point's weights then meet its list while they are in the cache.
 */
#include "kernels/cpu/layers/convolve.h"

#include <string.h>

#include "kernels/cpu/epilogue.h"
#include "kernels/cpu/layers/bundle.h"

#define TILE_ROWS GNN_BUNDLE

/* The weight gradient spreads about this many floats, and then shares the points among threads. */
#define WAVE_FLOATS (4 << 20)

typedef uint32_t __attribute__((may_alias)) scratch_word;

struct list {
	scratch_word count;
	scratch_word rows[TILE_ROWS];
	_Alignas(64) float slices[]; /* TILE_ROWS of them, of which `count` are written */
};

struct convolution {
	const struct gnn_spline *job;
	const struct gnn_matrix *weights;
	bool transposed;
	uint32_t points;
	size_t list_floats;
	size_t tile_floats;
	float *wave;
	uint32_t wave_first; /* its rows */
	uint32_t wave_rows;
};

static struct convolution convolution_of(const struct gnn_spline *job,
					 const struct gnn_matrix *weights)
{
	uint32_t points = gnn_basis_points(&job->basis);
	size_t list_floats =
		sizeof(struct list) / sizeof(float) + (size_t)TILE_ROWS * job->in.columns;

	return (struct convolution){ .job = job,
				     .weights = weights,
				     .points = points,
				     .list_floats = list_floats,
				     .tile_floats = points * list_floats };
}

static struct list *list_of(const struct convolution *work, float *tile, uint32_t point)
{
	return (struct list *)(tile + point * work->list_floats);
}

/* The slice of `row`, which is the last in the list or a new one. */
static float *slice_of(struct list *list, uint32_t row, size_t width)
{
	if (list->count == 0 || list->rows[list->count - 1] != row) {
		memset(list->slices + list->count * width, 0, width * sizeof(float));
		list->rows[list->count++] = row;
	}
	return list->slices + (list->count - 1) * width;
}

static void spread_tile(const struct convolution *work, uint32_t first, uint32_t end, float *tile)
{
	const struct gnn_spline *job = work->job;
	const uint64_t *offsets = job->edges.offsets;
	size_t width = job->in.columns;
	struct gnn_term terms[GNN_BASIS_TERMS];

	for (uint32_t point = 0; point < work->points; point++)
		list_of(work, tile, point)->count = 0;
	for (uint32_t row = first; row < end; row++) {
		gnn_prefetch_next(&job->edges, row, &job->in, 0, width);
		for (uint64_t edge = offsets[row]; edge < offsets[row + 1]; edge++) {
			const float *source = gnn_matrix_row(&job->in, job->edges.indices[edge]);
			uint32_t count =
				gnn_spline_terms(job, edge, offsets[row + 1] - offsets[row], terms);

			for (uint32_t t = 0; t < count; t++)
				gnn_row_add(
					slice_of(list_of(work, tile, terms[t].point), row, width),
					terms[t].amount, source, width);
		}
	}
}

/* Multiplies a list by the rows of its point's weights from `first` on, as many as one bundle. */
static void multiply_list(const struct convolution *work, const struct list *list,
			  const struct gnn_matrix *weights, uint32_t first,
			  const struct gnn_matrix *sums, uint32_t first_row)
{
	struct gnn_bundle bundle;
	float dots[GNN_BUNDLE];

	bundle.count = GNN_MIN(GNN_BUNDLE, weights->rows - first);
	bundle.width = weights->columns;
	for (uint32_t i = 0; i < bundle.count; i++)
		bundle.rows[i] = gnn_matrix_row(weights, first + i);
	for (uint32_t i = 0; i < list->count; i++) {
		const float *slice = list->slices + (size_t)i * work->job->in.columns;
		float *sum = gnn_matrix_row(sums, list->rows[i] - first_row);

		if (work->transposed) {
			gnn_bundle_dots(&bundle, slice, dots);
			gnn_row_add(sum + first, 1, dots, bundle.count);
		} else {
			gnn_bundle_blend(&bundle, slice + first, 1, sum);
		}
	}
}

static struct gnn_matrix weights_of(const struct convolution *work, uint32_t point)
{
	uint32_t rows = work->weights->rows / work->points;

	return gnn_matrix_rows(*work->weights, point * rows, rows);
}

static void convolve_tile(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct convolution *work = context;
	const struct gnn_matrix *out = &work->job->out;
	struct gnn_matrix sums =
		gnn_matrix_of(scratch + work->tile_floats, end - first, out->columns);

	spread_tile(work, first, end, scratch);
	memset(sums.data, 0, sums.rows * sums.stride * sizeof(float));
	for (uint32_t point = 0; point < work->points; point++) {
		const struct list *list = list_of(work, scratch, point);
		struct gnn_matrix weights = weights_of(work, point);

		for (uint32_t row = 0; list->count > 0 && row < weights.rows; row += GNN_BUNDLE)
			multiply_list(work, list, &weights, row, &sums, first);
	}
	gnn_finish_rows(&work->job->epilogue, &sums, out, first);
}

void gnn_cpu_convolve(struct gnn_backend *backend, const struct gnn_spline *job,
		      const struct gnn_matrix *weights, bool transposed)
{
	struct convolution work = convolution_of(job, weights);
	struct gnn_rows_loop loop = {
		.task = convolve_tile,
		.context = &work,
		.rows = job->out.rows,
		.step = TILE_ROWS,
		.work = job->edges.entry_count * job->in.columns * job->out.columns,
		.scratch_floats = work.tile_floats + (size_t)TILE_ROWS * job->out.columns,
	};

	work.transposed = transposed;
	gnn_cpu_run(backend, &loop);
}

static void spread_wave(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct convolution *work = context;

	(void)scratch;
	spread_tile(work, work->wave_first + first, work->wave_first + end,
		    work->wave + first / TILE_ROWS * work->tile_floats);
}

static void add_list(const struct gnn_spline *job, const struct list *list,
		     const struct gnn_matrix *weights)
{
	struct gnn_bundle gradients;
	float factors[GNN_BUNDLE];

	gnn_bundle_gather(&gradients, &job->out, list->rows, 0, list->count);
	for (uint32_t row = 0; row < weights->rows; row++) {
		for (uint32_t i = 0; i < list->count; i++)
			factors[i] = list->slices[(size_t)i * weights->rows + row];
		gnn_bundle_blend(&gradients, factors, 1, gnn_matrix_row(weights, row));
	}
}

static void add_points(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct convolution *work = context;

	(void)scratch;
	for (uint32_t point = first; point < end; point++) {
		struct gnn_matrix weights = weights_of(work, point);

		for (size_t tile = 0; tile * TILE_ROWS < work->wave_rows; tile++) {
			const struct list *list =
				list_of(work, work->wave + tile * work->tile_floats, point);

			if (list->count > 0)
				add_list(work->job, list, &weights);
		}
	}
}

void gnn_cpu_convolve_gradient(struct gnn_backend *backend, const struct gnn_spline *job,
			       const struct gnn_matrix *weights)
{
	struct convolution work = convolution_of(job, weights);
	size_t tiles = GNN_MIN(WAVE_FLOATS / work.tile_floats, job->out.rows / TILE_ROWS) + 1;
	uint64_t floats = tiles * work.tile_floats;

	work.wave = gnn_cpu_shared_scratch(backend, floats);
	while (work.wave_first < job->out.rows && !gnn_backend_failed(backend)) {
		work.wave_rows =
			(uint32_t)GNN_MIN(tiles * TILE_ROWS, job->out.rows - work.wave_first);

		struct gnn_rows_loop spread = { spread_wave, &work,  work.wave_rows,
						TILE_ROWS,   floats, 0 };
		struct gnn_rows_loop add = { add_points, &work, work.points, 1, floats, 0 };

		gnn_cpu_run(backend, &spread);
		if (!gnn_backend_failed(backend))
			gnn_cpu_run(backend, &add);
		work.wave_first += work.wave_rows;
	}
}
