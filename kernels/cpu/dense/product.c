/*
 * out = epilogue([in0 ‖ in1] · [weights0 ; weights1]). The weights are packed once. Then each
 * tile of rows is gathered, multiplied and finished while it is in cache.
 */
#include <string.h>

#include "kernels/cpu/dense/tile.h"
#include "kernels/cpu/epilogue.h"
#include "kernels/cpu/kernels.h"
#include "lib/types.h"

#define TILE_ROWS 48
#define RUN_DEPTH 256 /* the most of a panel that the first-level cache should hold */
#define SAMPLED_ROWS 4

_Static_assert(GNN_ROW_SPAN % TILE_ROWS == 0, "a span is made of whole tiles");

struct product {
	const struct gnn_product *job;
	uint32_t depths[2]; /* 0 for an absent term */
	size_t depth;
	size_t width; /* of the sums, in whole vectors */
	size_t left_step;
	size_t sums_step;
	size_t panel_step;
	float *panels;
};

static void pack_straight(const struct gnn_matrix *weights, uint32_t column, float *to)
{
	for (uint32_t k = 0; k < weights->rows; k++)
		vec_store(to + k * PANEL, vec_load_part(gnn_matrix_row(weights, k) + column,
							weights->columns - column));
}

static void pack_transposed(const struct gnn_matrix *weights, uint32_t column, float *to)
{
	const float *rows[GNN_LANES];

	/* Lanes past the end repeat the last column; their sums are never used. */
	for (uint32_t lane = 0; lane < GNN_LANES; lane++)
		rows[lane] = gnn_matrix_row(weights, GNN_MIN(column + lane, weights->rows - 1));
	for (uint32_t k = 0; k < weights->columns; k++) {
		GNN_UNROLL
		for (int lane = 0; lane < GNN_LANES; lane++)
			to[k * PANEL + lane] = rows[lane][k];
	}
}

/* The loop's "rows" are vectors of output columns. */
static void pack_weights(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct product *product = context;
	const struct gnn_product *job = product->job;

	(void)scratch;
	for (uint32_t column = first * GNN_LANES; column < end * GNN_LANES; column += GNN_LANES) {
		float *to = product->panels + gnn_panel_offset(product->panel_step, 0, column);

		for (int term = 0; term < 2; to += product->depths[term++] * PANEL) {
			if (product->depths[term] == 0)
				continue;
			if (job->transposed)
				pack_transposed(&job->weights[term], column, to);
			else
				pack_straight(&job->weights[term], column, to);
		}
	}
}

static void gather_rows(const struct product *product, uint32_t first, size_t rows, float *left)
{
	float *to = left;

	for (int term = 0; term < 2; to += product->depths[term++]) {
		const struct gnn_matrix in = product->job->in[term];
		const size_t step = product->left_step;

		for (size_t i = 0; i < rows && product->depths[term] > 0; i++)
			gnn_row_copy(to + i * step, gnn_matrix_row(&in, first + (uint32_t)i),
				     in.columns);
	}
	for (size_t i = rows; i % GROUP_ROWS != 0; i++)
		memset(left + i * product->left_step, 0, product->depth * sizeof(*left));
}

static uint64_t mask_of(const float *values, size_t count)
{
	uint64_t mask = 0;

	for (size_t at = 0; at < count; at += GNN_LANES)
		mask |= (uint64_t)vec_nonzero_bits(vec_load_part(values + at, count - at)) << at;
	return mask;
}

/* Whether the depths from `at` are mostly zero, as they are after ReLU and dropout. */
static bool looks_sparse(const struct gnn_tile *whole, size_t at)
{
	size_t rows = GNN_MIN(whole->rows, SAMPLED_ROWS);
	size_t depth = GNN_MIN(MASK_DEPTH, whole->depth - at);
	size_t nonzeros = 0;

	if (whole->vectors < MASKED_VECTORS / 2)
		return false;
	for (size_t i = 0; i < rows; i++)
		nonzeros += (size_t)__builtin_popcountll(
			mask_of(whole->left + i * whole->row_step + at, depth));
	return gnn_worth_masking(whole->vectors, nonzeros, rows * depth);
}

static struct gnn_tile depths_of(const struct gnn_tile *whole, size_t at, size_t most)
{
	struct gnn_tile part = *whole;

	part.depth = GNN_MIN(most, whole->depth - at);
	part.left += at;
	part.right += at * PANEL;
	part.fresh = at == 0;
	part.ahead_lines = gnn_divide_up(whole->ahead->count * part.depth, whole->depth);
	return part;
}

static size_t multiply_sparse_run(const struct gnn_tile *whole, size_t at)
{
	struct gnn_tile part = depths_of(whole, at, MASK_DEPTH);
	uint64_t masks[TILE_ROWS];

	for (size_t i = 0; i < part.rows; i++)
		masks[i] = mask_of(part.left + i * part.row_step, part.depth);
	gnn_tile_multiply_masked(&part, masks);
	return part.depth;
}

static size_t multiply_dense_run(const struct gnn_tile *whole, size_t at)
{
	size_t depth = MASK_DEPTH;

	while (depth < RUN_DEPTH && at + depth < whole->depth && !looks_sparse(whole, at + depth))
		depth += MASK_DEPTH;

	struct gnn_tile part = depths_of(whole, at, depth);

	gnn_tile_multiply(&part);
	return part.depth;
}

static void plan_lookahead(const struct gnn_product *job, uint64_t first, uint64_t next,
			   struct gnn_lookahead *ahead)
{
	ahead->count = ahead->done = 0;
	gnn_lookahead_add(ahead, &job->epilogue.output, first, next);
	gnn_lookahead_add(ahead, &job->out, first, next);
	gnn_lookahead_add(ahead, &job->in[0], next, next + TILE_ROWS);
	gnn_lookahead_add(ahead, &job->in[1], next, next + TILE_ROWS);
}

static void multiply_tiles(const void *context, uint32_t first, uint32_t end, float *scratch)
{
	const struct product *product = context;
	const struct gnn_product *job = product->job;
	float *left = scratch + TILE_ROWS * product->sums_step;
	struct gnn_matrix sums = { scratch, 0, job->out.columns, product->sums_step, NULL };
	struct gnn_lookahead ahead;
	struct gnn_tile tile = { .depth = product->depth,
				 .vectors = product->width / GNN_LANES,
				 .left = left,
				 .row_step = product->left_step,
				 .depth_step = 1,
				 .right = product->panels,
				 .panel_step = product->panel_step,
				 .sums = sums.data,
				 .sums_step = sums.stride,
				 .ahead = &ahead };

	if (tile.depth == 0)
		memset(sums.data, 0, TILE_ROWS * sums.stride * sizeof(float));
	for (uint32_t number = first; number < end; number++) {
		uint32_t row = number * TILE_ROWS;

		tile.rows = sums.rows = GNN_MIN(TILE_ROWS, job->out.rows - row);
		gather_rows(product, row, tile.rows, left);
		plan_lookahead(job, row, row + tile.rows, &ahead);
		for (size_t at = 0; at < tile.depth;)
			at += looks_sparse(&tile, at) ? multiply_sparse_run(&tile, at)
						      : multiply_dense_run(&tile, at);
		gnn_finish_rows(&job->epilogue, &sums, &job->out, row);
	}
}

static struct product plan_product(const struct gnn_product *job)
{
	struct product product = { .job = job, .width = vec_round_up(job->out.columns) };

	for (int term = 0; term < 2; term++) {
		product.depths[term] = job->in[term].data ? job->in[term].columns : 0;
		product.depth += product.depths[term];
	}
	product.left_step = gnn_odd_lines(product.depth + GNN_LANES);
	product.sums_step = gnn_odd_lines(product.width);
	product.panel_step = product.depth * PANEL;
	return product;
}

void GNN_ISA(gnn_cpu_product)(struct gnn_backend *backend, const struct gnn_product *job)
{
	struct product product = plan_product(job);
	size_t weight_count = gnn_divide_up(product.width, PANEL) * product.panel_step;
	struct gnn_rows_loop packing = { .task = pack_weights,
					 .context = &product,
					 .rows = (uint32_t)(product.width / GNN_LANES),
					 .work = weight_count };
	struct gnn_rows_loop tiles = {
		.task = multiply_tiles,
		.context = &product,
		.rows = (uint32_t)gnn_divide_up(job->out.rows, TILE_ROWS),
		.work = job->out.rows * (weight_count / 4 + product.depth + product.width),
		.scratch_floats = TILE_ROWS * (product.left_step + product.sums_step),
	};

	if (job->out.rows == 0 || product.width == 0)
		return;
	product.panels = gnn_cpu_shared_scratch(backend, weight_count);
	if (!product.panels)
		return;
	gnn_cpu_run(backend, &packing);
	gnn_cpu_run(backend, &tiles);
}
