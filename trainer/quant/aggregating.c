/*
 * A quantised layer that aggregates first:
 *
 *     X̃ = Q_agg(X)    Y = Q_act(aggregate X̃) · Q_w(W) + Q(b) + Q_act(X̃) · Q_w(Root)
 */
#include "kernels/maximum.h"
#include "trainer/quant/operands.h"

static uint32_t message_width(const struct gnn_layer *layer, const struct gnn_extent *extent)
{
	bool rounds = layer->settings->quantization.agg_bits != GNN_BITS_OFF;

	return rounds && !extent->one_block ? layer->in_width : 0;
}

static void project(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	struct gnn_step step = gnn_step_start(layer, pass, pass->input.dense.rows);

	gnn_step_settle(&step, GNN_SITE_SOURCES);
	gnn_step_round(&step, GNN_SITE_SOURCES, pass->input.dense, pass->messages.data);
}

/* What is gathered once: the two inputs of the product, and then their ranges. */
static uint64_t operand_floats(const struct gnn_layer *layer, uint32_t rows)
{
	return (gnn_quant_layout(layer)->weights[1] < 0 ? 1 : 2) * (uint64_t)rows * layer->in_width;
}

static uint64_t gathered_floats(const struct gnn_layer *layer, uint32_t rows)
{
	return operand_floats(layer, rows) + gnn_step_range_floats(layer);
}

static float *use_gathered(struct gnn_step *step)
{
	struct gnn_matrix gathered = step->pass->gathered;

	gnn_step_place_ranges(step, gathered.data + operand_floats(step->layer, gathered.rows));
	return gathered.data + (size_t)gathered.rows * gathered.columns;
}

static void gather(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	pass->training = true;
	pass->targets = pass->input;
	pass->targets.dense.rows = pass->gathered.rows;

	struct gnn_step step = gnn_step_start(layer, pass, pass->input.dense.rows);

	gnn_step_round_operands(&step, use_gathered(&step));
}

/* The ranges never change, but each run must still learn them. */
static void reuse_gathered(struct gnn_step *step)
{
	struct gnn_pass *pass = step->pass;
	float *own = use_gathered(step);

	if (gnn_step_has_root(step))
		pass->saved[GNN_SAVED_OWN] =
			gnn_matrix_of(own, pass->out.rows, pass->gathered.columns);
	if (!pass->training)
		return;
	gnn_step_settle_input(step);
	gnn_step_settle(step, GNN_SITE_FIRST);
}

static void multiply(const struct gnn_step *step)
{
	const struct gnn_quant_layout *layout = step->layout;
	struct gnn_pass *pass = step->pass;
	struct gnn_product job = { .in = { pass->gathered },
				   .weights = { gnn_step_value(step, layout->weights[0]) },
				   .out = pass->out,
				   .epilogue = pass->finish };

	job.epilogue.bias = gnn_step_value(step, layout->biases[0]).data;
	if (gnn_step_has_root(step)) {
		job.in[1] = pass->saved[GNN_SAVED_OWN];
		job.weights[1] = gnn_step_value(step, layout->weights[1]);
	}
	if (gnn_step_is_gin(step)) {
		job.epilogue = gnn_step_rectify(step);
		job.out = pass->saved[GNN_SAVED_INNER];
	}
	GNN_RUN(pass->backend, core->product, &job);
	if (gnn_step_is_gin(step))
		gnn_step_second_product(step);
}

static void combine(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	bool rounds_sources =
		!pass->messages.data && layer->settings->quantization.agg_bits != GNN_BITS_OFF;
	uint32_t rows = rounds_sources || pass->training ? pass->input.dense.rows : pass->out.rows;
	struct gnn_step step = gnn_step_start(layer, pass, pass->gathered.data ? 0 : rows);

	if (pass->gathered.data) {
		reuse_gathered(&step);
	} else {
		pass->gathered = gnn_temporary(pass, pass->out.rows, layer->in_width);
		gnn_step_round_operands(&step, NULL);
	}
	multiply(&step);
}

static void add_gradients(const struct gnn_step *step, struct gnn_matrix gradient)
{
	const struct gnn_quant_layout *layout = step->layout;
	struct gnn_pass *pass = step->pass;
	struct gnn_product_gradient job = {
		.in = { pass->gathered },
		.gradient = gradient,
		.weights = { gnn_step_gradient(step, layout->weights[0]) },
		.bias = gnn_step_gradient(step, layout->biases[0]).data,
	};

	if (gnn_step_has_root(step)) {
		job.in[1] = pass->saved[GNN_SAVED_OWN];
		job.weights[1] = gnn_step_gradient(step, layout->weights[1]);
	}
	GNN_RUN(pass->backend, core->product_gradient, &job);
}

/* The way back has no quantiser between its steps, so it can aggregate on the narrower side. */
static bool spreads_first(const struct gnn_step *step)
{
	const struct gnn_sparse *edges = &step->pass->block.edges;
	struct gnn_extent extent = { edges->columns, edges->rows, edges->entry_count };

	return !gnn_step_takes_maximum(step) &&
	       gnn_projects_first(&extent, step->layer->in_width, step->layer->out_width);
}

static void spread_then_multiply(const struct gnn_step *step, struct gnn_matrix gradient,
				 struct gnn_matrix in_gradient, struct gnn_epilogue unfinish)
{
	struct gnn_pass *pass = step->pass;
	struct gnn_aggregate job = { pass->block.transposed, false, gradient,
				     gnn_temporary(pass, in_gradient.rows, gradient.columns) };

	GNN_RUN(pass->backend, core->aggregate, &job);
	gnn_linear_backward(pass, job.out, gnn_step_value(step, step->layout->weights[0]),
			    in_gradient, unfinish);
	gnn_release(pass, job.out.data);
}

static void multiply_then_spread(const struct gnn_step *step, struct gnn_matrix gradient,
				 struct gnn_matrix in_gradient, struct gnn_epilogue unfinish)
{
	struct gnn_pass *pass = step->pass;
	struct gnn_matrix sums = pass->gathered;

	if (sums.data == pass->saved[GNN_SAVED_INNER].data)
		sums = gnn_temporary(pass, sums.rows, sums.columns);

	struct gnn_aggregate sum = { pass->block.transposed, false, sums, in_gradient, unfinish };
	struct gnn_maximum_gradient maximum = { { pass->block.edges, pass->saved[GNN_SAVED_ROUNDED],
						  pass->saved[GNN_SAVED_INNER] },
						pass->block.transposed,
						sums,
						in_gradient,
						unfinish };

	gnn_linear_backward(pass, gradient, gnn_step_value(step, step->layout->weights[0]), sums,
			    (struct gnn_epilogue){ 0 });
	if (gnn_step_takes_maximum(step))
		GNN_RUN(pass->backend, maximum->backward, &maximum);
	else
		GNN_RUN(pass->backend, core->aggregate, &sum);
}

static void backward_gin(const struct gnn_step *step, struct gnn_matrix gradient,
			 struct gnn_matrix in_gradient, struct gnn_epilogue unfinish)
{
	struct gnn_pass *pass = step->pass;
	struct gnn_matrix sums = pass->gathered;
	struct gnn_matrix inner = gnn_step_second_backward(step, gradient);
	struct gnn_aggregate job =
		gnn_step_aggregation(step, pass->block.transposed, sums, sums, in_gradient);

	add_gradients(step, inner);
	gnn_linear_backward(pass, inner, gnn_step_value(step, step->layout->weights[0]), sums,
			    (struct gnn_epilogue){ 0 });
	GNN_RUN(pass->backend, core->dot, &sums, &pass->saved[GNN_SAVED_OWN],
		gnn_step_gradient(step, step->layout->epsilon).data);
	unfinish.addend = job.epilogue.addend;
	unfinish.addend_gain = job.epilogue.addend_gain;
	job.epilogue = unfinish;
	if (in_gradient.data)
		GNN_RUN(pass->backend, core->aggregate, &job);
	gnn_release(pass, inner.data);
}

static void backward(const struct gnn_layer *layer, struct gnn_pass *pass,
		     struct gnn_matrix gradient, struct gnn_matrix in_gradient,
		     struct gnn_epilogue unfinish)
{
	struct gnn_step step = gnn_step_of(layer, pass);

	if (gnn_step_is_gin(&step)) {
		backward_gin(&step, gradient, in_gradient, unfinish);
		return;
	}
	add_gradients(&step, gradient);
	if (!in_gradient.data)
		return;
	if (gnn_step_has_root(&step)) {
		unfinish.addend = pass->saved[GNN_SAVED_OWN];
		if (unfinish.addend.data == pass->targets.dense.data)
			unfinish.addend = gnn_temporary(pass, gradient.rows, layer->in_width);
		gnn_linear_backward(pass, gradient, gnn_step_value(&step, step.layout->weights[1]),
				    unfinish.addend, (struct gnn_epilogue){ 0 });
	}
	if (spreads_first(&step))
		spread_then_multiply(&step, gradient, in_gradient, unfinish);
	else
		multiply_then_spread(&step, gradient, in_gradient, unfinish);
	gnn_release(pass, unfinish.addend.data);
	gnn_release(pass, pass->gathered.data);
}

const struct gnn_layer_ops gnn_aggregating_layer = {
	.message_width = message_width,
	.project = project,
	.combine = combine,
	.backward = backward,
};

const struct gnn_layer_ops gnn_gathering_layer = {
	.message_width = message_width,
	.project = project,
	.gather = gather,
	.gathered_floats = gathered_floats,
	.combine = combine,
	.backward = backward,
};
