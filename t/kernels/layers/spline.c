/* The reference builds the wide rows from the paper's formulas, one term at a time. */
#include "kernels/spline.h"

#include <math.h>

#include "t/kernels/layers/shapes.h"

static double piece_at(uint32_t degree, uint32_t piece, double t)
{
	const double pieces[3][4] = {
		{ 1 - t, t },
		{ (1 - t) * (1 - t) / 2, -t * t + t + 0.5, t * t / 2 },
		{ pow(1 - t, 3) / 6, (3 * t * t * t - 6 * t * t + 4) / 6,
		  (-3 * t * t * t + 3 * t * t + 3 * t + 1) / 6, t * t * t / 6 },
	};

	return pieces[degree - 1][piece];
}

static double term_reference(const struct gnn_spline *job, uint32_t row, uint64_t edge,
			     uint32_t term, uint32_t *point)
{
	const struct gnn_basis *basis = &job->basis;
	double amount = job->edges.values ? job->edges.values[edge] : 1;
	uint32_t stride = 1;

	*point = 0;
	for (uint32_t d = 0; d < basis->dimensions; d++, term /= basis->degree + 1) {
		double u = fmin(fmax(job->coordinates[edge * basis->dimensions + d], 0), 1);
		double v = u * (basis->size[d] - (basis->closed[d] ? 0 : basis->degree));
		uint32_t piece = term % (basis->degree + 1);

		amount *= piece_at(basis->degree, piece, v - floor(v));
		*point += ((uint32_t)v + piece) % basis->size[d] * stride;
		stride *= basis->size[d];
	}
	return job->mean ? amount / (double)(job->edges.offsets[row + 1] - job->edges.offsets[row])
			 : amount;
}

/* Spreads, or collects, rows of `width`. */
static double *edges_reference(struct rig *rig, const struct gnn_spline *job, uint32_t width,
			       bool spread)
{
	const struct gnn_sparse *edges = &job->edges;
	size_t columns = spread ? (size_t)width * gnn_basis_points(&job->basis) : width;
	double *want = rig_alloc(rig, edges->rows * columns, sizeof(*want));

	for (uint32_t r = 0; r < edges->rows; r++) {
		for (uint64_t e = edges->offsets[r]; e < edges->offsets[r + 1]; e++) {
			for (uint32_t term = 0; term < gnn_basis_terms(&job->basis); term++) {
				uint32_t point;
				double amount = term_reference(job, r, e, term, &point);
				double *sums = want + r * columns + (spread ? point * width : 0);
				uint32_t slice = spread ? 0 : point * width;

				for (uint32_t c = 0; c < width; c++)
					sums[c] += amount *
						   rig_at(&job->in, edges->indices[e], slice + c);
			}
		}
	}
	return want;
}

/* Its coordinates include 0, 1 and some beyond. It has no matrices yet. */
static struct gnn_spline make_job(struct rig *rig, const struct shape *shape, unsigned trial)
{
	static const struct gnn_basis bases[] = {
		{ 3, 3, { 4, 2, 4 }, { false, true, false } },
		{ 1, 3, { 3, 2, 4 }, { true, false, false } },
		{ 2, 2, { 3, 5 }, { false, true } },
		{ 1, 2, { 5, 5 }, { false, false } },
		{ 3, 1, { 6 }, { false } },
		{ 1, 1, { 2 }, { false } },
		{ 2, 1, { 1 }, { true } },
	};
	bool cheap = shape->width > 40 || shape->targets > 100;
	struct gnn_spline job = { bases[cheap ? 3 + trial % 4 : trial % GNN_COUNT(bases)],
				  shape_edges(rig, shape, trial % 3 == 0), .mean = trial % 4 < 2 };
	size_t count = job.edges.offsets[shape->targets] * job.basis.dimensions;
	float *coordinates = rig_floats(rig, count);

	for (size_t i = 0; i < count; i++)
		coordinates[i] = i % 9 == 0 ? (float)(i % 2) : coordinates[i] * 0.55F + 0.5F;
	job.coordinates = coordinates;
	return job;
}

static struct gnn_spline on_device(struct rig *rig, struct gnn_spline job)
{
	job.edges = rig_device_sparse(rig, job.edges);
	job.coordinates = rig_device(rig, job.coordinates);
	job.in = rig_device_matrix(rig, job.in);
	job.out = rig_device_matrix(rig, job.out);
	job.epilogue = rig_device_epilogue(rig, job.epilogue);
	return job;
}

/* Returns the convolution, and adds the gradient of weights that are not transposed. */
static double *convolve_reference(struct rig *rig, const struct gnn_spline *job,
				  const struct gnn_matrix *weights, bool transposed,
				  double *gradient)
{
	uint32_t in = job->in.columns;
	uint32_t out = job->out.columns;
	const double *wide = edges_reference(rig, job, in, true);
	double *want = rig_alloc(rig, (size_t)job->out.rows * out, sizeof(*want));

	for (uint32_t r = 0; r < job->out.rows; r++) {
		for (uint32_t k = 0; k < in * gnn_basis_points(&job->basis); k++, wide++) {
			for (uint32_t c = 0; *wide != 0 && c < out; c++) {
				want[(size_t)r * out + c] +=
					*wide * (transposed
							 ? rig_at(weights, k / in * out + c, k % in)
							 : rig_at(weights, k, c));
				gradient[(size_t)k * out + c] += *wide * rig_at(&job->out, r, c);
			}
		}
	}
	rig_apply_epilogue(&job->epilogue, want, job->out.rows, out);
	return want;
}

static void check_convolve(struct rig *rig, struct shape shape, struct gnn_spline job,
			   unsigned trial)
{
	uint32_t points = gnn_basis_points(&job.basis);
	uint32_t out = shape.targets < 100 && trial % 3 ? 70 : 5;
	bool transposed = rig_below(rig, 2);
	struct gnn_matrix gradient = rig_matrix(rig, points * shape.width, out, shape.layout);
	struct gnn_matrix weights = rig_matrix(rig, points * (transposed ? out : shape.width),
					       transposed ? shape.width : out, shape.layout);
	double *want_gradient = rig_doubles(rig, &gradient);

	job.in = rig_matrix(rig, shape.sources, shape.width, shape.layout | (trial & RIG_INDEXED));
	job.out = rig_matrix(rig, shape.targets, out, shape.layout);
	job.epilogue = shape_epilogue(rig, trial, &job.out);

	struct gnn_spline device = on_device(rig, job);
	struct gnn_matrix device_gradient = rig_device_matrix(rig, gradient);
	struct gnn_matrix device_weights = rig_device_matrix(rig, weights);
	double *want = convolve_reference(rig, &job, &weights, transposed, want_gradient);

	GNN_RUN(rig->backend, spline->convolve_gradient, &device, &device_gradient);
	GNN_RUN(rig->backend, spline->convolve, &device, &device_weights, transposed);
	rig_expect(rig, "weight gradient", &gradient, want_gradient, RIG_TOLERANCE);
	rig_expect(rig, "out", &job.out, want, RIG_TOLERANCE);
}

void case_spline_convolve(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++) {
		struct shape shape = shape_begin(rig, trial);

		check_convolve(rig, shape, make_job(rig, &shape, trial), trial);
	}
	rig_begin(rig, "more rows than are spread at once");

	struct shape tall = { 3142, 4, rig->small ? 1 : 9, 0 }; /* more than one span of rows */
	struct gnn_spline job = make_job(rig, &tall, 0);

	job.basis.size[0] = rig->small ? 2 : 14;
	job.basis.size[1] = job.basis.size[0];
	check_convolve(rig, tall, job, 1);
}

void case_spline_spread(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++) {
		struct shape shape = shape_begin(rig, trial);
		struct gnn_spline job = make_job(rig, &shape, trial);

		job.in = rig_matrix(rig, shape.sources, shape.width,
				    shape.layout | (trial & RIG_INDEXED));
		job.out = rig_matrix(rig, shape.targets, shape.width * gnn_basis_points(&job.basis),
				     shape.layout);

		struct gnn_spline device = on_device(rig, job);

		GNN_RUN(rig->backend, spline->spread, &device);
		rig_expect(rig, "out", &job.out, edges_reference(rig, &job, shape.width, true),
			   RIG_TOLERANCE);
	}
}

void case_spline_collect(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++) {
		struct shape shape = shape_begin(rig, trial);
		struct gnn_spline job = make_job(rig, &shape, trial);

		job.in = rig_matrix(rig, shape.sources, shape.width * gnn_basis_points(&job.basis),
				    shape.layout | (trial & RIG_INDEXED));
		job.out = rig_matrix(rig, shape.targets, shape.width, shape.layout);
		job.epilogue = shape_epilogue(rig, trial, &job.out);

		struct gnn_spline device = on_device(rig, job);
		double *want = edges_reference(rig, &job, shape.width, false);

		GNN_RUN(rig->backend, spline->collect, &device);
		rig_apply_epilogue(&job.epilogue, want, shape.targets, shape.width);
		rig_expect(rig, "out", &job.out, want, RIG_TOLERANCE);
	}
}

/* Spreading a 1 along a single edge shows its amounts. */
static void check_amounts(struct rig *rig, struct gnn_basis basis, float u, const double *want)
{
	rig_begin(rig, "degree %u, size %u, at %g", basis.degree, basis.size[0], u);

	uint64_t *offsets = rig_alloc(rig, 2, sizeof(*offsets));
	float *coordinate = rig_floats(rig, 1);
	struct gnn_spline job = { basis,
				  { 1, 1, 1, offsets, rig_alloc(rig, 1, sizeof(uint32_t)), NULL },
				  coordinate,
				  .in = rig_matrix(rig, 1, 1, 0),
				  .out = rig_matrix(rig, 1, basis.size[0], 0) };

	offsets[1] = 1;
	*coordinate = u;
	*job.in.data = 1;

	struct gnn_spline device = on_device(rig, job);

	GNN_RUN(rig->backend, spline->spread, &device);
	rig_expect(rig, "amounts", &job.out, want, 1e-6);
}

void case_spline_basis(struct rig *rig)
{
	static const struct {
		float u;
		double open[5];
		double closed[4];
	} linear[] = {
		{ 0, { 1 }, { 1 } },
		{ 0.0625F, { 0.75, 0.25 }, { 0.75, 0.25 } },
		{ 0.25F, { 0, 1 }, { 0, 1 } },
		{ 0.75F, { 0, 0, 0, 1 }, { 0, 0, 0, 1 } },
		{ 0.9375F, { 0, 0, 0, 0.25, 0.75 }, { 0.75, 0, 0, 0.25 } },
		{ 1, { 0, 0, 0, 0, 1 }, { 1 } },
	};

	for (size_t i = 0; i < GNN_COUNT(linear); i++) {
		check_amounts(rig, (struct gnn_basis){ 1, 1, { 5 }, { false } }, linear[i].u,
			      linear[i].open);
		check_amounts(rig, (struct gnn_basis){ 1, 1, { 4 }, { true } }, linear[i].u,
			      linear[i].closed);
	}
	check_amounts(rig, (struct gnn_basis){ 2, 1, { 3 }, { false } }, 0.5F,
		      (double[]){ 1 / 8.0, 6 / 8.0, 1 / 8.0 });
	check_amounts(rig, (struct gnn_basis){ 3, 1, { 4 }, { false } }, 0.5F,
		      (double[]){ 1 / 48.0, 23 / 48.0, 23 / 48.0, 1 / 48.0 });
}
