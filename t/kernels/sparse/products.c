/*
 * SpMM and SDDMM on awkward graphs. For tiles the reference rounds its inputs as they should, so
 * the tolerance stays that of float32, which neither a lost edge nor another kernel would meet.
 */
#include <math.h>

#include "kernels/sparse.h"
#include "t/kernels/layers/shapes.h"
#include "t/kernels/sparse/graphs.h"

#define TF32_DIGITS 11
#define BF16_DIGITS 8

/* TF32 takes ties away from zero, and BF16 to even. */
static double rounded(const struct rig *rig, double value)
{
	int exponent;
	double fraction = frexp(value, &exponent);

	if (rig->planning != RIG_TILES)
		return value;
	if (rig->tile_precision == GNN_PRECISION_BF16)
		return ldexp(nearbyint(ldexp(fraction, BF16_DIGITS)), exponent - BF16_DIGITS);
	return ldexp(round(ldexp(fraction, TF32_DIGITS)), exponent - TF32_DIGITS);
}

static double *rounded_rows(struct rig *rig, const struct gnn_matrix *matrix)
{
	double *values = rig_doubles(rig, matrix);

	for (size_t i = 0; i < (size_t)matrix->rows * matrix->columns; i++)
		values[i] = rounded(rig, values[i]);
	return values;
}

static double *sums_reference(struct rig *rig, struct gnn_aggregate job)
{
	const float *exact = job.sparse.values;
	uint64_t count = exact ? job.sparse.offsets[job.sparse.rows] : 0;
	float *values = rig_alloc(rig, count, sizeof(*values));

	for (uint64_t e = 0; e < count; e++)
		values[e] = (float)rounded(rig, exact[e]);
	job.sparse.values = exact ? values : NULL;
	return rig_aggregate(rig, &job, rounded_rows(rig, &job.in));
}

static struct gnn_aggregate sums_of(struct rig *rig, const struct awkward *shape, unsigned trial)
{
	struct gnn_aggregate job = { .sparse = shape->graph, .mean = trial % 5 == 2 };

	job.in = rig_matrix(rig, job.sparse.columns, shape->width,
			    shape->layout | (trial % 4 == 3 ? RIG_INDEXED : 0));
	job.out = rig_matrix(rig, job.sparse.rows, shape->width, shape->layout);
	job.epilogue =
		shape_epilogue(rig, trial % 3 == 1 ? trial : trial % RIG_EPILOGUES, &job.out);
	return job;
}

static void run_sums(struct rig *rig, const struct gnn_aggregate *job, struct gnn_sparse graph)
{
	struct gnn_aggregate device = { graph, job->mean, rig_device_matrix(rig, job->in),
					rig_device_matrix(rig, job->out),
					rig_device_epilogue(rig, job->epilogue) };

	GNN_RUN(rig->backend, core->aggregate, &device);
}

/* `graph` is the device's copy of the shape's. */
static void check_sums(struct rig *rig, const struct awkward *shape, struct gnn_sparse graph,
		       unsigned trial)
{
	struct gnn_aggregate job = sums_of(rig, shape, trial);

	run_sums(rig, &job, graph);
	rig_expect(rig, "out", &job.out, sums_reference(rig, job), RIG_TOLERANCE);
}

static void check_other_values(struct rig *rig, struct awkward shape, struct gnn_sparse graph)
{
	shape.graph.values = rig_floats(rig, shape.graph.offsets[shape.graph.rows]);
	graph.values = rig_device(rig, shape.graph.values);
	check_sums(rig, &shape, graph, 0);
}

void case_spmm(struct rig *rig)
{
	for (unsigned trial = 0; trial < AWKWARD_TRIALS; trial++) {
		struct awkward shape = awkward_begin(rig, trial, trial % 2);
		struct gnn_sparse graph = rig_device_sparse(rig, shape.graph);

		check_sums(rig, &shape, graph, trial);
		if (trial % 3 == 1)
			check_other_values(rig, shape, graph);
		if (trial % 3 > 0)
			continue;
		shape.graph = shape_transpose(rig, &shape.graph);
		check_sums(rig, &shape, rig_device_sparse(rig, shape.graph), trial + 1);
	}
}

static void check_products(struct rig *rig, const struct awkward *shape, struct gnn_sparse device,
			   unsigned layout)
{
	const struct gnn_sparse *graph = &shape->graph;
	const size_t width = shape->width;
	struct gnn_matrix left = rig_matrix(rig, graph->rows, shape->width, layout);
	struct gnn_matrix right = rig_matrix(rig, graph->columns, shape->width, layout);
	float *out = rig_floats(rig, graph->offsets[graph->rows] + 1);
	struct gnn_sddmm job = { device, rig_device_matrix(rig, left),
				 rig_device_matrix(rig, right), rig_device(rig, out) };
	const double *lefts = rounded_rows(rig, &left);
	const double *rights = rounded_rows(rig, &right);
	double *want = rig_alloc(rig, graph->entry_count, sizeof(*want));

	for (uint32_t r = 0; r < graph->rows; r++)
		for (uint64_t e = graph->offsets[r]; e < graph->offsets[r + 1]; e++)
			for (size_t c = 0; c < width; c++)
				want[e - graph->offsets[0]] +=
					lefts[r * width + c] *
					rights[graph->indices[e] * width + c];
	GNN_RUN(rig->backend, sparse->sddmm, &job);
	rig_expect_floats(rig, "products", out + graph->offsets[0], graph->entry_count, want,
			  RIG_TOLERANCE);
}

void case_sddmm(struct rig *rig)
{
	for (unsigned trial = 0; trial < AWKWARD_TRIALS; trial++) {
		struct awkward shape = awkward_begin(rig, trial, false);

		check_products(rig, &shape, rig_device_sparse(rig, shape.graph),
			       shape.layout | (trial % 4 == 1 ? RIG_INDEXED : 0));
	}
}

void case_huge_graph(struct rig *rig)
{
	struct awkward shape = awkward_begin_huge(rig);
	struct gnn_sparse graph = rig_device_sparse(rig, shape.graph);

	check_sums(rig, &shape, graph, 0);
	check_products(rig, &shape, graph, 0);
}

/* A sum that is taken again may be taken without rounding. */
static bool is_near(float got, double want)
{
	return isinf(want) ? got == want : fabs(got - want) <= 0.02 * (1 + fabs(want));
}

static void check_infinite_source(struct rig *rig, unsigned trial)
{
	struct awkward shape = awkward_begin(rig, trial, true);
	struct gnn_aggregate job = sums_of(rig, &shape, 0);
	size_t count = (size_t)job.out.rows * shape.width;
	size_t infinite = 0;

	job.in.data[9 * job.in.stride + 1] = INFINITY;
	run_sums(rig, &job, rig_device_sparse(rig, shape.graph));

	const float *got = rig_fetch(rig, job.out.data, count * sizeof(float));
	const double *want = sums_reference(rig, job);

	for (size_t i = 0; i < count; i++) {
		rig_assert(rig, is_near(got[i], want[i]), "out[%zu] is %g, not %g", i, got[i],
			   want[i]);
		infinite += isinf(want[i]) != 0;
	}
	rig_assert(rig, infinite > 0, "no row has that source");
}

/* In a whole window, and in one that is cut into parts. */
void case_infinite_source(struct rig *rig)
{
	check_infinite_source(rig, 17);
	check_infinite_source(rig, 27);
}
