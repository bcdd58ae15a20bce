/* Memory, aggregation and the operations on single values. */
#include <string.h>

#include "t/kernels/cases.h"

#define LARGE_ROWS 1500

static const uint32_t widths[] = { 0, 1, 3, 7, 8, 16, 17, 31, 40, 47, 50, 64, 100, 129, 256, 300 };

static uint32_t row_count(const struct rig *rig, unsigned trial)
{
	static const uint32_t counts[] = { 37, 1, 70, 0, 5, 33, LARGE_ROWS };
	uint32_t count = counts[trial % GNN_COUNT(counts)];

	return rig->small && count == LARGE_ROWS ? 9 : count;
}

static void check_zero(struct rig *rig, size_t count)
{
	rig_begin(rig, "%zu floats", count);

	float *values = rig_floats(rig, count + 2) + 1;

	GNN_RUN(rig->backend, memory->zero, rig_device(rig, values), count * sizeof(float));
	rig_expect_floats(rig, "zeros", values, count, rig_alloc(rig, count, sizeof(double)), 0);
}

static void check_fenced_upload(struct rig *rig, uint32_t count)
{
	struct gnn_backend *backend = rig->backend;
	struct gnn_error err;
	struct gnn_matrix from = rig_matrix(rig, 1, count, 0);
	struct gnn_matrix to = rig_matrix(rig, 1, count, 0);
	float *device = rig_device(rig, to.data);
	float *pinned = backend->memory->alloc_pinned(backend, count * sizeof(float), &err);
	struct gnn_fence *fence = pinned ? backend->memory->fence_new(backend, &err) : NULL;

	if (rig_assert(rig, fence != NULL, "%s", err.message) && pinned) {
		memcpy(pinned, from.data, count * sizeof(float));
		backend->memory->wait(backend);
		GNN_RUN(backend, memory->upload, GNN_COPY_QUEUE, device, pinned,
			count * sizeof(float));
		GNN_RUN(backend, memory->fence_mark, GNN_COPY_QUEUE, fence);
		GNN_RUN(backend, memory->fence_order, GNN_COMPUTE_QUEUE, fence);
		GNN_RUN(backend, memory->fence_wait, fence);
		memset(pinned, 0, count * sizeof(float));
		rig_expect(rig, "the upload", &to, rig_doubles(rig, &from), 0);
		backend->memory->fence_free(backend, fence);
	}
	backend->memory->free_pinned(backend, pinned);
}

void case_memory(struct rig *rig)
{
	check_fenced_upload(rig, 1001);
	check_zero(rig, 0);
	check_zero(rig, 5);
	check_zero(rig, 300001);
}

static void check_aggregate(struct rig *rig, const struct gnn_aggregate *job)
{
	struct gnn_aggregate device = rig_device_aggregate(rig, *job);
	double *want = rig_aggregate(rig, job, rig_doubles(rig, &job->in));

	GNN_RUN(rig->backend, core->aggregate, &device);
	rig_expect(rig, "out", &job->out, want, RIG_TOLERANCE);
}

void case_aggregate(struct rig *rig)
{
	for (unsigned trial = 0; trial < 2 * GNN_COUNT(widths); trial++) {
		uint32_t rows = row_count(rig, trial);
		uint32_t width = widths[trial / 2];
		uint32_t sources = trial % 5 == 0 ? 320 : rows + 2;
		struct gnn_aggregate job = { .mean = rig_below(rig, 2) };

		rig_begin(rig, "trial %u: %u by %u by %u", trial, rows, sources, width);
		job.sparse = rig_sparse(rig, rows, sources, trial == 9 ? 0 : 3, rig_below(rig, 2));
		job.in = rig_matrix(rig, sources, width, rig_below(rig, 4));
		job.out = rig_matrix(rig, rows, width, rig_below(rig, 2));
		job.epilogue = rig_epilogue(rig, trial % 2 ? trial / 2 : 0, &job.out);
		check_aggregate(rig, &job);
	}
}

/* Long rows that start and end on, beside and between the multiples of 256, where cuts fall. */
static struct gnn_sparse hub_rows(struct rig *rig, uint32_t columns, bool weighted)
{
	static const uint32_t lengths[] = { 0, 512, 0, 0, 256, 257, 255, 1300, 1, 513, 769, 0 };
	struct gnn_sparse sparse = { .rows = GNN_COUNT(lengths), .columns = columns };
	uint64_t *offsets = rig_alloc(rig, sparse.rows + 1, sizeof(*offsets));
	uint32_t *indices = rig_alloc(rig, (size_t)sparse.rows * columns, sizeof(*indices));

	offsets[0] = 1000;
	for (uint32_t r = 0; r < sparse.rows; r++) {
		memcpy(indices + offsets[r], rig_distinct(rig, lengths[r], columns),
		       lengths[r] * sizeof(*indices));
		offsets[r + 1] = offsets[r] + lengths[r];
	}
	sparse.entry_count = offsets[sparse.rows] - offsets[0];
	sparse.offsets = offsets;
	sparse.indices = indices;
	sparse.values = weighted ? rig_floats(rig, offsets[sparse.rows]) : NULL;
	return sparse;
}

void case_aggregate_hubs(struct rig *rig)
{
	static const uint32_t hub_widths[] = { 1, 12, 67, 264 };
	const uint32_t sources = 1400;

	for (unsigned trial = 0; trial < GNN_COUNT(hub_widths); trial++) {
		struct gnn_aggregate job = { .mean = trial & 1 };

		rig_begin(rig, "hubs of width %u", hub_widths[trial]);
		job.sparse = hub_rows(rig, sources, trial & 2);
		job.in = rig_matrix(rig, sources, hub_widths[trial], trial == 1 ? RIG_INDEXED : 0);
		job.out = rig_matrix(rig, job.sparse.rows, hub_widths[trial], 0);
		check_aggregate(rig, &job);
	}
}

void case_map(struct rig *rig)
{
	for (unsigned trial = 0; trial < 2 * GNN_COUNT(widths); trial++) {
		uint32_t rows = row_count(rig, trial);
		uint32_t width = widths[trial / 2];

		rig_begin(rig, "trial %u: %u by %u", trial, rows, width);

		struct gnn_matrix out = rig_matrix(rig, rows, width, rig_below(rig, 2));
		struct gnn_matrix in =
			trial % 3 ? rig_matrix(rig, rows, width, rig_below(rig, 4)) : out;
		struct gnn_epilogue epilogue = rig_epilogue(rig, trial, &out);
		struct gnn_matrix device_in = rig_device_matrix(rig, in);
		struct gnn_matrix device_out = rig_device_matrix(rig, out);
		struct gnn_epilogue device_epilogue = rig_device_epilogue(rig, epilogue);
		double *want = rig_doubles(rig, &in);

		GNN_RUN(rig->backend, core->map, &device_in, &device_out, &device_epilogue);
		rig_apply_epilogue(&epilogue, want, rows, width);
		rig_expect(rig, "out", &out, want, RIG_TOLERANCE);
	}
}

/* `b` is near `a`, so that the sum does not cancel. */
void case_dot(struct rig *rig)
{
	for (unsigned trial = 0; trial < GNN_COUNT(widths); trial++) {
		uint32_t rows = row_count(rig, trial);

		rig_begin(rig, "%u by %u", rows, widths[trial]);

		struct gnn_matrix a = rig_matrix(rig, rows, widths[trial], rig_below(rig, 4));
		struct gnn_matrix b = rig_matrix(rig, rows, widths[trial], rig_below(rig, 2));
		float *sum = rig_floats(rig, 3) + 1;
		double want = *sum;

		for (uint32_t r = 0; r < rows; r++) {
			for (uint32_t c = 0; c < a.columns; c++) {
				b.data[r * b.stride + c] += (float)rig_at(&a, r, c);
				want += rig_at(&a, r, c) * rig_at(&b, r, c);
			}
		}
		a = rig_device_matrix(rig, a);
		b = rig_device_matrix(rig, b);
		GNN_RUN(rig->backend, core->dot, &a, &b, rig_device(rig, sum));
		rig_expect_floats(rig, "sum", sum, 1, &want, RIG_TOLERANCE);
	}
}

static double *dropout_reference(struct rig *rig, const struct gnn_sparse_dropout *job)
{
	const struct gnn_sparse *sparse = &job->sparse;
	double *want = rig_alloc(rig, sparse->entry_count, sizeof(*want));

	for (uint32_t r = 0; r < sparse->rows; r++) {
		for (uint64_t e = sparse->offsets[r]; e < sparse->offsets[r + 1]; e++) {
			uint32_t node = job->transposed ? sparse->indices[e] : r;
			uint32_t feature = job->transposed ? r : sparse->indices[e];

			want[e - sparse->offsets[0]] =
				(sparse->values ? sparse->values[e] : 1) *
				rig_dropout_factor(&job->dropout, node, feature);
		}
	}
	return want;
}

void case_sparse_dropout(struct rig *rig)
{
	for (unsigned trial = 0; trial < 16; trial++) {
		uint32_t rows = row_count(rig, trial);
		uint32_t columns = 333;
		struct gnn_sparse_dropout job = { .transposed = trial & 1,
						  .dropout = { 0.4F, trial, NULL } };
		uint32_t nodes = job.transposed ? columns : rows;

		rig_begin(rig, "trial %u: %u rows", trial, rows);
		job.sparse = rig_sparse(rig, rows, columns, 12, trial & 2);
		job.dropout.nodes = trial & 4 ? rig_distinct(rig, nodes, 2 * nodes) : NULL;
		job.out = rig_floats(rig, job.sparse.offsets[rows] + 20);

		struct gnn_sparse_dropout device = { rig_device_sparse(rig, job.sparse),
						     job.transposed,
						     rig_device_dropout(rig, job.dropout),
						     rig_device(rig, job.out) };

		GNN_RUN(rig->backend, core->sparse_dropout, &device);
		rig_expect_floats(rig, "out", job.out + job.sparse.offsets[0],
				  job.sparse.entry_count, dropout_reference(rig, &job),
				  RIG_TOLERANCE);
	}
}
