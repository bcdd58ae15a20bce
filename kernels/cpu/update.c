/* The optimizers, over all the values or over listed rows of a table. */
#include "kernels/adam.h"
#include "kernels/cpu/kernels.h"
#include "lib/types.h"

#define UPDATE_ROW 256 /* the floats that count as a row of the loop */
#define ROWS_AHEAD 8

struct update {
	struct gnn_update job;
	struct gnn_step_gains gains;
};

GNN_FORCE_INLINE vec adam_direction(const struct update *update, size_t at, size_t left, vec slope)
{
	vec mean = vec_load_part(update->job.moments[0] + at, left);
	vec square = vec_load_part(update->job.moments[1] + at, left);

	mean = vec_fma(slope - mean, vec_of((float)(1 - GNN_ADAM_DECAY1)), mean);
	square = vec_fma(slope * (float)(1 - GNN_ADAM_DECAY2), slope,
			 square * (float)GNN_ADAM_DECAY2);
	vec_store_part(update->job.moments[0] + at, mean, left);
	vec_store_part(update->job.moments[1] + at, square, left);
	return mean /
	       vec_fma(vec_sqrt(square), vec_of(update->gains.root), vec_of(GNN_ADAM_EPSILON));
}

GNN_FORCE_INLINE void update_run(const struct update *update, size_t first, size_t stop,
				 float *gradients)
{
	const struct gnn_update *job = &update->job;

	for (size_t at = first; at < stop; at += GNN_LANES) {
		size_t left = stop - at;
		vec value = vec_load_part(job->values + at, left);
		vec slope = vec_fma(vec_of(job->weight_decay), value,
				    vec_load_part(gradients + (at - first), left));

		if (job->optimizer == GNN_ADAM)
			slope = adam_direction(update, at, left, slope);
		vec_store_part(job->values + at, vec_fma(vec_of(-update->gains.step), slope, value),
			       left);
		vec_store_part(gradients + (at - first), vec_of(0), left);
	}
}

static void update_rows(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct update update = *(const struct update *)context;
	const size_t start = (size_t)first * UPDATE_ROW;

	(void)scratch;
	update_run(&update, start, GNN_MIN((size_t)end * UPDATE_ROW, update.job.count),
		   update.job.gradients + start);
}

static void update_listed(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct update update = *(const struct update *)context;
	const struct gnn_update *job = &update.job;
	const size_t width = job->width;

	(void)scratch;
	for (uint32_t r = first; r < end; r++) {
		size_t ahead = job->rows[GNN_MIN(r + ROWS_AHEAD, end - 1)] * width;

		gnn_row_prefetch(job->values + ahead, width);
		for (int i = 0; i < 2 && job->optimizer == GNN_ADAM; i++)
			gnn_row_prefetch(job->moments[i] + ahead, width);
		update_run(&update, job->rows[r] * width, job->rows[r] * width + width,
			   job->gradients + r * width);
	}
}

void GNN_ISA(gnn_cpu_update)(struct gnn_backend *backend, const struct gnn_update *job)
{
	struct update update = { *job, gnn_step_gains_of(job) };
	struct gnn_rows_loop loop = { .task = update_rows,
				      .context = &update,
				      .rows = (uint32_t)gnn_divide_up(job->count, UPDATE_ROW),
				      .work = 2 * job->count };

	if (job->rows) {
		loop.task = update_listed;
		loop.rows = (uint32_t)(job->count / job->width);
	}
	gnn_cpu_run(backend, &loop);
}
