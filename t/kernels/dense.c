/* The dense products. */
#include "t/kernels/cases.h"

#define ABSENT UINT32_MAX
#define RANDOM_SHAPES 24
#define SMALL_WORK 1500000

struct shape {
	uint32_t rows;
	uint32_t depths[2];
	uint32_t width;
	unsigned flags; /* of the operand that follows an activation */
};

static const struct shape shapes[] = {
	{ 103, { 70, ABSENT }, 48, RIG_SPARSE },
	{ 1, { 1, ABSENT }, 1, 0 },
	{ 0, { 5, 5 }, 9, 0 },
	{ 7, { 5, ABSENT }, 0, 0 },
	{ 7, { 0, ABSENT }, 5, 0 },
	{ 5, { 3, 9 }, 7, 0 },
	{ 49, { 16, ABSENT }, 40, RIG_SPARSE },
	{ 97, { 40, ABSENT }, 16, 0 },
	{ 65, { 17, 31 }, 47, 0 },
	{ 13, { 100, 100 }, 129, RIG_SPARSE },
	{ 70, { 70, ABSENT }, 90, RIG_SPARSE },
	{ 11, { 600, 3 }, 24, 0 },
	{ 9, { 250, 270 }, 120, RIG_SPARSE },
	{ 2100, { 7, 2 }, 3, 0 },
	{ 150, { 128, 128 }, 256, 0 },
	{ 150, { 128, 128 }, 256, RIG_SPARSE },
	{ 2500, { 33, 65 }, 50, RIG_SPARSE },
	{ 35000, { 12, ABSENT }, 5, 0 },
};

static unsigned trial_count(const struct rig *rig)
{
	return GNN_COUNT(shapes) + (rig->small ? 0 : RANDOM_SHAPES);
}

static struct shape shape_of(struct rig *rig, unsigned trial)
{
	struct shape shape = { .depths[1] = ABSENT };

	if (trial < GNN_COUNT(shapes))
		return shapes[trial];
	shape.rows = 1 + rig_below(rig, 140);
	for (unsigned term = 0; term <= trial % 2; term++)
		shape.depths[term] = 1 + rig_below(rig, 160);
	shape.width = 1 + rig_below(rig, 160);
	shape.flags = rig_below(rig, 2) * RIG_SPARSE;
	return shape;
}

static bool begin_shape(struct rig *rig, const struct shape *shape)
{
	uint64_t depth = shape->depths[0] + (shape->depths[1] == ABSENT ? 0 : shape->depths[1]);

	rig_begin(rig, "%u by %u + %d by %u", shape->rows, shape->depths[0], (int)shape->depths[1],
		  shape->width);
	return !rig->small || shape->rows * depth * shape->width < SMALL_WORK;
}

static double tolerance(const struct rig *rig)
{
	return rig->product_tolerance > 0 ? rig->product_tolerance : RIG_TOLERANCE;
}

/* A matrix of doubles, read through either pair of steps. */
struct view {
	const double *values;
	size_t row_step;
	size_t column_step;
};

static struct view view_of(struct rig *rig, const struct gnn_matrix *matrix, bool transposed)
{
	const double *values = rig_doubles(rig, matrix);

	if (transposed)
		return (struct view){ values, 1, matrix->columns };
	return (struct view){ values, matrix->columns, 1 };
}

static void add_product(double *sums, const struct gnn_matrix *shape, uint32_t depth, struct view a,
			struct view b)
{
	for (size_t r = 0; r < shape->rows; r++)
		for (size_t k = 0; k < depth; k++)
			for (size_t c = 0; c < shape->columns; c++)
				sums[r * shape->columns + c] +=
					a.values[r * a.row_step + k * a.column_step] *
					b.values[k * b.row_step + c * b.column_step];
}

static struct gnn_product make_product(struct rig *rig, const struct shape *shape, unsigned trial)
{
	struct gnn_product job = { .transposed = rig_below(rig, 2) };

	for (int term = 0; term < 2 && shape->depths[term] != ABSENT; term++) {
		uint32_t depth = shape->depths[term];
		unsigned zeros = term == 0 && shape->depths[1] != ABSENT ? 0 : shape->flags;
		unsigned padded = rig_below(rig, 2);

		job.in[term] = rig_matrix(rig, shape->rows, depth, rig_below(rig, 4) | zeros);
		job.weights[term] = job.transposed ? rig_matrix(rig, shape->width, depth, padded)
						   : rig_matrix(rig, depth, shape->width, padded);
	}
	job.out = rig_matrix(rig, shape->rows, shape->width, rig_below(rig, 2));
	job.epilogue = rig_epilogue(rig, trial, &job.out);
	return job;
}

static struct gnn_product device_product(struct rig *rig, struct gnn_product job)
{
	for (int term = 0; term < 2; term++) {
		job.in[term] = rig_device_matrix(rig, job.in[term]);
		job.weights[term] = rig_device_matrix(rig, job.weights[term]);
	}
	job.out = rig_device_matrix(rig, job.out);
	job.epilogue = rig_device_epilogue(rig, job.epilogue);
	return job;
}

void case_product(struct rig *rig)
{
	for (unsigned trial = 0; trial < trial_count(rig); trial++) {
		struct shape shape = shape_of(rig, trial);

		if (!begin_shape(rig, &shape))
			continue;

		struct gnn_product job = make_product(rig, &shape, trial);
		struct gnn_product device = device_product(rig, job);
		double *want =
			rig_alloc(rig, (size_t)job.out.rows * job.out.columns, sizeof(*want));

		GNN_RUN(rig->backend, core->product, &device);
		for (int term = 0; term < 2; term++)
			add_product(want, &job.out, job.in[term].columns,
				    view_of(rig, &job.in[term], false),
				    view_of(rig, &job.weights[term], job.transposed));
		rig_apply_epilogue(&job.epilogue, want, job.out.rows, job.out.columns);
		rig_expect(rig, "out", &job.out, want, tolerance(rig));
	}
}

static struct gnn_fused_product make_fused(struct rig *rig, const struct shape *shape)
{
	const uint32_t sources = 320;
	struct gnn_product product = make_product(rig, shape, 0);
	struct gnn_aggregate aggregate = { .mean = rig_below(rig, 2) };

	product.in[0] = rig_matrix(rig, shape->rows, shape->depths[0], 0);
	product.epilogue.bias = rig_floats(rig, shape->width);
	product.epilogue.activation = GNN_RELU;
	aggregate.sparse = rig_sparse(rig, shape->rows, sources, 3, rig_below(rig, 2));
	aggregate.in = rig_matrix(rig, sources, shape->depths[0], rig_below(rig, 8));
	aggregate.out = product.in[0];
	return (struct gnn_fused_product){ aggregate, product };
}

/* cuBLAS's bits depend on alignment, so the two results are laid out alike. */
static void check_fused(struct rig *rig, const struct gnn_fused_product *job)
{
	const struct gnn_matrix *out = &job->product.out;
	unsigned layout = out->stride == out->columns ? 0 : RIG_PADDED;
	struct gnn_matrix apart = rig_matrix(rig, out->rows, out->columns, layout);
	struct gnn_fused_product device = { rig_device_aggregate(rig, job->aggregate),
					    device_product(rig, job->product) };

	if (rig->backend->core->fused_product) {
		GNN_RUN(rig->backend, core->fused_product, &device);
	} else {
		GNN_RUN(rig->backend, core->aggregate, &device.aggregate);
		GNN_RUN(rig->backend, core->product, &device.product);
	}
	device.product.out = rig_device_matrix(rig, apart);
	GNN_RUN(rig->backend, core->aggregate, &device.aggregate);
	GNN_RUN(rig->backend, core->product, &device.product);
	apart.data = rig_fetch(rig, apart.data, apart.rows * apart.stride * sizeof(float));
	rig_expect(rig, "out", out, rig_doubles(rig, &apart), 0);
}

void case_fused_product(struct rig *rig)
{
	for (unsigned trial = 0; trial < trial_count(rig); trial++) {
		struct shape shape = shape_of(rig, trial);

		if (!begin_shape(rig, &shape) || shape.rows * shape.width == 0)
			continue;

		struct gnn_fused_product job = make_fused(rig, &shape);

		check_fused(rig, &job);
	}
}

static void check_gradient(struct rig *rig, const struct gnn_product_gradient *job)
{
	struct gnn_product_gradient device = { .gradient = rig_device_matrix(rig, job->gradient),
					       .bias = rig_device(rig, job->bias) };
	struct gnn_matrix bias = gnn_matrix_of(job->bias, 1, job->gradient.columns);
	struct view gradient = view_of(rig, &job->gradient, false);
	const double one = 1;

	for (int term = 0; term < 2; term++) {
		device.in[term] = rig_device_matrix(rig, job->in[term]);
		device.weights[term] = rig_device_matrix(rig, job->weights[term]);
	}
	GNN_RUN(rig->backend, core->product_gradient, &device);
	for (int term = 0; term < 2 && job->weights[term].data; term++) {
		double *want = rig_doubles(rig, &job->weights[term]);

		add_product(want, &job->weights[term], job->gradient.rows,
			    view_of(rig, &job->in[term], true), gradient);
		rig_expect(rig, "weights", &job->weights[term], want, tolerance(rig));
	}
	if (job->bias) {
		double *want = rig_doubles(rig, &bias);

		add_product(want, &bias, job->gradient.rows, (struct view){ &one, 0, 0 }, gradient);
		rig_expect(rig, "bias", &bias, want, tolerance(rig));
	}
}

void case_product_gradient(struct rig *rig)
{
	for (unsigned trial = 0; trial < trial_count(rig); trial++) {
		struct shape shape = shape_of(rig, trial);
		struct gnn_product_gradient job = { 0 };

		if (!begin_shape(rig, &shape))
			continue;
		job.gradient =
			rig_matrix(rig, shape.rows, shape.width, rig_below(rig, 2) | shape.flags);
		if (trial % 3 == 0) {
			job.bias = rig_floats(rig, shape.width + 2) + 1;
			check_gradient(rig, &job);
		}
		for (int term = 0; term < 2 && shape.depths[term] != ABSENT; term++) {
			uint32_t depth = shape.depths[term];

			job.in[term] = rig_matrix(rig, shape.rows, depth, rig_below(rig, 4));
			job.weights[term] = rig_matrix(rig, depth, shape.width, rig_below(rig, 2));
		}
		job.bias = trial % 4 ? rig_floats(rig, shape.width + 2) + 1 : NULL;
		check_gradient(rig, &job);
	}
}
