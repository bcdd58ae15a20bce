/*
 * SplineCNN's convolution, arranged so that products over many rows do the work. It takes the
 * cheapest of three orders:
 *
 * - project each source by every control point's weights, and collect along the edges;
 * - spread the inputs over the control points, and multiply the wide rows by all the weights;
 * - for large kernels, convolve, which never holds many wide rows, and on the CPU skips the points
 *   that a row's edges do not reach.
 */
#include "kernels/spline.h"

#include "lib/types.h"
#include "trainer/models.h"

enum {
	WEIGHT,
	ROOT,
	BIAS
};
enum {
	SAVED_SPREAD
};

/* Multiply-adds of a dense product that take as long as one on a gathered row. */
#define EDGE_COST 12

/* A kernel is large when an edge reaches no more than one in this many of its points. */
#define LARGE_KERNEL 8

static struct gnn_basis basis_of(const struct gnn_layer *layer)
{
	const struct gnn_settings *settings = layer->settings;
	struct gnn_basis basis = { settings->spline_degree, settings->dimensions, { 0 }, { 0 } };

	for (uint32_t d = 0; d < settings->dimensions; d++) {
		basis.size[d] = settings->kernel_size[d];
		basis.closed[d] = settings->closed[d];
	}
	return basis;
}

static uint32_t point_count(const struct gnn_layer *layer)
{
	struct gnn_basis basis = basis_of(layer);

	return gnn_basis_points(&basis);
}

static bool convolves(const struct gnn_layer *layer)
{
	struct gnn_basis basis = basis_of(layer);

	return gnn_basis_points(&basis) >= LARGE_KERNEL * gnn_basis_terms(&basis);
}

static int check_kernel(const struct gnn_layer *layer, struct gnn_error *err)
{
	const struct gnn_settings *settings = layer->settings;
	uint32_t degree = settings->spline_degree;
	uint64_t wide = GNN_MAX(layer->in_width, layer->out_width);

	if (degree < 1 || degree > GNN_BASIS_DEGREE)
		return gnn_fail_misuse(err, "--degree %u: a spline's degree is 1, 2 or 3", degree);
	if (settings->dimensions < 1 || settings->dimensions > GNN_BASIS_DIMENSIONS)
		return gnn_fail(err, "spline takes coordinates in 1 to 3 dimensions, not %u",
				settings->dimensions);
	for (uint32_t d = 0; d < settings->dimensions; d++) {
		uint32_t size = settings->kernel_size[d];
		uint32_t least = settings->closed[d] ? 1 : degree + 1;

		if (size < least)
			return gnn_fail_misuse(err,
					       "--kernel-size %u: dimension %u needs at least %u",
					       size, d + 1, least);
		wide *= size;
		if (wide > INT32_MAX)
			return gnn_fail_misuse(err, "the kernel has too many weights; "
						    "lower --kernel-size");
	}
	return 0;
}

static int declare(struct gnn_layer *layer, struct gnn_error *err)
{
	uint32_t in = layer->in_width;
	uint32_t out = layer->out_width;

	if (check_kernel(layer, err) < 0)
		return -1;

	uint32_t points = point_count(layer);
	struct gnn_parameter_spec weight = {
		.name = "weight",
		.rows = points * in,
		.columns = out,
		.init = GNN_INIT_UNIFORM,
		.amount = gnn_linear_bound(points * in),
		.rank = 3,
		.shape = { points, in, out },
	};

	layer->needs = (struct gnn_edge_needs){ .values = GNN_EDGES_MEAN, .coordinates = true };
	gnn_declare(layer, weight);
	gnn_declare_weight(layer, "lin.weight", in, out, gnn_linear_bound(in));
	gnn_declare_vector(layer, "bias", out, GNN_INIT_CONSTANT, 0);
	return 0;
}

static uint32_t message_width(const struct gnn_layer *layer, const struct gnn_extent *extent)
{
	struct gnn_basis basis = basis_of(layer);
	double in = layer->in_width;
	double out = layer->out_width;
	double points = point_count(layer);
	double terms = (double)extent->edges * gnn_basis_terms(&basis);
	double slices = (double)extent->targets * points;
	double projecting =
		(double)extent->sources * points * (in + EDGE_COST) * out + EDGE_COST * terms * out;

	if (convolves(layer))
		slices = GNN_MIN(slices, terms);

	double spreading = slices * in * (out + EDGE_COST) + EDGE_COST * terms * in;

	return extent->sparse || projecting < spreading ? point_count(layer) * layer->out_width : 0;
}

static struct gnn_matrix point_rows(const struct gnn_layer *layer, struct gnn_matrix weights,
				    uint32_t point)
{
	return gnn_matrix_rows(weights, point * layer->in_width, layer->in_width);
}

static struct gnn_matrix point_columns(const struct gnn_layer *layer, struct gnn_matrix messages,
				       uint32_t point)
{
	return gnn_matrix_columns(messages, point * layer->out_width, layer->out_width);
}

static void project(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	for (uint32_t point = 0; point < point_count(layer); point++)
		gnn_linear(pass, &pass->input,
			   point_rows(layer, layer->parameters[WEIGHT].value, point),
			   point_columns(layer, pass->messages, point), (struct gnn_epilogue){ 0 });
}

static struct gnn_spline along_edges(const struct gnn_layer *layer, const struct gnn_pass *pass,
				     struct gnn_matrix in, struct gnn_matrix out)
{
	return (struct gnn_spline){
		.basis = basis_of(layer),
		.edges = pass->block.edges,
		.coordinates = pass->block.coordinates,
		.mean = true,
		.in = in,
		.out = out,
	};
}

static struct gnn_spline against_edges(const struct gnn_layer *layer, const struct gnn_pass *pass,
				       struct gnn_matrix in, struct gnn_matrix out)
{
	return (struct gnn_spline){
		.basis = basis_of(layer),
		.edges = pass->block.transposed,
		.coordinates = pass->block.transposed_coordinates,
		.in = in,
		.out = out,
	};
}

static void spread_and_multiply(const struct gnn_layer *layer, struct gnn_pass *pass,
				struct gnn_spline job)
{
	struct gnn_matrix weights = layer->parameters[WEIGHT].value;
	struct gnn_input wide = { .dense = gnn_temporary(pass, job.out.rows, weights.rows) };
	struct gnn_spline spread = along_edges(layer, pass, job.in, wide.dense);

	GNN_RUN(pass->backend, spline->spread, &spread);
	gnn_linear(pass, &wide, weights, job.out, job.epilogue);
	pass->saved[SAVED_SPREAD] = wide.dense;
}

static void combine(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	struct gnn_spline job = along_edges(layer, pass, pass->input.dense, pass->out);
	struct gnn_epilogue first = { .bias = layer->parameters[BIAS].value.data };

	gnn_linear(pass, &pass->targets, layer->parameters[ROOT].value, pass->out, first);
	job.epilogue = pass->finish;
	job.epilogue.addend = pass->out;
	if (pass->messages.data) {
		job.in = pass->messages;
		GNN_RUN(pass->backend, spline->collect, &job);
	} else if (convolves(layer)) {
		GNN_RUN(pass->backend, spline->convolve, &job, &layer->parameters[WEIGHT].value,
			false);
	} else {
		spread_and_multiply(layer, pass, job);
	}
}

/* In these three, `back` goes from the layer's gradient to that of its input, if that is wanted. */
static void backward_messages(const struct gnn_layer *layer, struct gnn_pass *pass,
			      struct gnn_spline back)
{
	const struct gnn_parameter *weight = &layer->parameters[WEIGHT];
	struct gnn_matrix wide = gnn_temporary(pass, pass->messages.rows, pass->messages.columns);
	struct gnn_spline spread = against_edges(layer, pass, back.in, wide);
	struct gnn_matrix addend = back.epilogue.addend;
	uint32_t points = point_count(layer);

	GNN_RUN(pass->backend, spline->spread, &spread);
	for (uint32_t point = 0; point < points; point++) {
		struct gnn_matrix slice = point_columns(layer, wide, point);
		struct gnn_epilogue epilogue =
			point + 1 == points ? back.epilogue : (struct gnn_epilogue){ 0 };

		gnn_linear_gradient(pass, &pass->input, slice,
				    point_rows(layer, weight->gradient, point));
		epilogue.addend = point == 0 ? addend : back.out;
		gnn_linear_backward(pass, slice, point_rows(layer, weight->value, point), back.out,
				    epilogue);
	}
	gnn_release(pass, wide.data);
}

static void backward_convolved(const struct gnn_layer *layer, struct gnn_pass *pass,
			       struct gnn_spline back)
{
	const struct gnn_parameter *weight = &layer->parameters[WEIGHT];
	struct gnn_spline job = along_edges(layer, pass, pass->input.dense, back.in);

	GNN_RUN(pass->backend, spline->convolve_gradient, &job, &weight->gradient);
	if (back.out.data)
		GNN_RUN(pass->backend, spline->convolve, &back, &weight->value, true);
}

static void backward_spread(const struct gnn_layer *layer, struct gnn_pass *pass,
			    struct gnn_spline back)
{
	const struct gnn_parameter *weight = &layer->parameters[WEIGHT];
	struct gnn_input wide = { .dense = pass->saved[SAVED_SPREAD] };

	gnn_linear_gradient(pass, &wide, back.in, weight->gradient);
	if (back.out.data) {
		gnn_linear_backward(pass, back.in, weight->value, wide.dense,
				    (struct gnn_epilogue){ 0 });
		back.in = wide.dense;
		GNN_RUN(pass->backend, spline->collect, &back);
	}
	gnn_release(pass, wide.dense.data);
}

static void backward(const struct gnn_layer *layer, struct gnn_pass *pass,
		     struct gnn_matrix gradient, struct gnn_matrix in_gradient,
		     struct gnn_epilogue unfinish)
{
	struct gnn_spline back = against_edges(layer, pass, gradient, in_gradient);

	gnn_bias_gradient(pass, gradient, layer->parameters[BIAS].gradient.data);
	gnn_linear_gradient(pass, &pass->targets, gradient, layer->parameters[ROOT].gradient);
	back.epilogue = unfinish;
	if (in_gradient.data) {
		back.epilogue.addend = gnn_matrix_rows(in_gradient, 0, gradient.rows);
		gnn_linear_backward(pass, gradient, layer->parameters[ROOT].value,
				    back.epilogue.addend, (struct gnn_epilogue){ 0 });
	}
	if (pass->messages.data)
		backward_messages(layer, pass, back);
	else if (convolves(layer))
		backward_convolved(layer, pass, back);
	else
		backward_spread(layer, pass, back);
}

const struct gnn_layer_ops gnn_spline_layer = {
	.declare = declare,
	.message_width = message_width,
	.project = project,
	.combine = combine,
	.backward = backward,
};
