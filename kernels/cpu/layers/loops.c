#include "kernels/cpu/layers/loops.h"

#include <string.h>

#include "kernels/cpu/epilogue.h"
#include "lib/types.h"

#define GROUP_ROWS 8
#define LEAST_PART_ROWS 64
#define MOST_PARTS 256

struct making {
	const struct gnn_row_loop *loop;
	const struct gnn_matrix *out;
	const struct gnn_epilogue *epilogue;
	size_t stride;
};

struct summing {
	const struct gnn_row_loop *loop;
	uint32_t part_rows;
	float *parts;
	size_t stride;
};

static void make_range(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct making *making = context;
	struct gnn_matrix sums = { scratch, 0, making->out->columns, making->stride, NULL };

	for (; first < end; first += sums.rows) {
		sums.rows = GNN_MIN(GROUP_ROWS, end - first);
		for (uint32_t r = 0; r < sums.rows; r++)
			making->loop->task(making->loop->job, first + r, scratch + r * sums.stride,
					   scratch + GROUP_ROWS * sums.stride);
		gnn_finish_rows(making->epilogue, &sums, making->out, first);
	}
}

void gnn_make_rows(struct gnn_backend *backend, const struct gnn_row_loop *loop,
		   const struct gnn_matrix *out, const struct gnn_epilogue *epilogue)
{
	struct making making = { loop, out, epilogue, vec_round_up(out->columns) };
	struct gnn_rows_loop ranges = {
		.task = make_range,
		.context = &making,
		.rows = out->rows,
		.work = loop->work,
		.scratch_floats = GROUP_ROWS * making.stride + loop->scratch_floats,
	};

	if (out->columns > 0)
		gnn_cpu_run(backend, &ranges);
}

static void sum_range(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct summing *summing = context;
	float *sums = summing->parts + (1 + first / summing->part_rows) * summing->stride;

	memset(sums, 0, summing->stride * sizeof(*sums));
	for (uint32_t row = first; row < end; row++)
		summing->loop->task(summing->loop->job, row, sums, scratch);
}

float *gnn_sum_rows(struct gnn_backend *backend, const struct gnn_row_loop *loop, uint32_t rows,
		    size_t count)
{
	struct summing summing = {
		.loop = loop,
		.part_rows = GNN_MAX(LEAST_PART_ROWS, rows / MOST_PARTS + 1),
		.stride = gnn_round_up(count + 1, 32), /* so that parts share no cache line */
	};
	size_t part_count = gnn_divide_up(rows, summing.part_rows);
	float *totals = gnn_cpu_shared_scratch(backend, (1 + part_count) * summing.stride);
	struct gnn_rows_loop ranges = {
		.task = sum_range,
		.context = &summing,
		.rows = rows,
		.step = summing.part_rows,
		.work = loop->work,
		.scratch_floats = loop->scratch_floats,
	};

	if (!totals)
		return NULL;
	summing.parts = totals;
	gnn_cpu_run(backend, &ranges);
	if (gnn_backend_failed(backend))
		return NULL;
	memset(totals, 0, count * sizeof(*totals));
	for (size_t part = 1; part <= part_count; part++)
		gnn_row_add(totals, 1, totals + part * summing.stride, count);
	return totals;
}
