/*
 * Graph attention, in whichever of two orders takes fewer operations.
 *
 * With messages, every source is projected and each head attends to its slice of the result.
 * Without, the keys are folded through the weights, every head attends to the inputs themselves,
 * and only the targets' blends are projected. That wins on sampled blocks, which have several
 * sources a target, and it spares a first layer the transpose.
 */
#include "kernels/attention.h"
#include "trainer/layer.h"

enum {
	WEIGHT,
	SOURCE_KEY,
	TARGET_KEY,
	BIAS
};
enum {
	SAVED_SOFTMAX,
	SAVED_FOLDED,
	SAVED_BLENDS
};

/* Multiply-adds of a dense product that take as long as one on a gathered row. */
#define EDGE_COST 12

static uint32_t head_count(const struct gnn_layer *layer)
{
	return layer->settings->heads;
}

static uint32_t head_width(const struct gnn_layer *layer)
{
	return layer->parameters[SOURCE_KEY].value.columns;
}

static void declare_key(struct gnn_layer *layer, const char *name, uint32_t heads, uint32_t width)
{
	struct gnn_parameter_spec spec = {
		.name = name,
		.rows = heads,
		.columns = width,
		.init = GNN_INIT_UNIFORM,
		.amount = gnn_glorot_bound(heads, width),
		.rank = 3,
		.shape = { 1, heads, width },
	};

	gnn_declare(layer, spec);
}

static int declare(struct gnn_layer *layer, struct gnn_error *err)
{
	uint32_t heads = head_count(layer);
	uint32_t width = layer->out_width;

	if (heads == 0 || heads > GNN_MAX_HEADS || (uint64_t)heads * width > INT32_MAX)
		return gnn_fail_misuse(err, "gat cannot have %u heads of width %u; change --heads",
				       heads, width);
	if (!layer->last)
		layer->out_width *= heads;
	layer->needs = (struct gnn_edge_needs){ .values = GNN_EDGES_PLAIN, .one_loop = true };
	gnn_declare_weight(layer, "lin.weight", layer->in_width, heads * width,
			   gnn_glorot_bound(layer->in_width, heads * width));
	declare_key(layer, "att_src", heads, width);
	declare_key(layer, "att_dst", heads, width);
	gnn_declare_vector(layer, "bias", layer->out_width, GNN_INIT_CONSTANT, 0);
	return 0;
}

static uint32_t message_width(const struct gnn_layer *layer, const struct gnn_extent *extent)
{
	uint32_t width = layer->specs[SOURCE_KEY].columns;
	double product = (double)layer->in_width * width;
	double gather = EDGE_COST * (double)extent->edges;
	double projecting = (double)extent->sources * product + gather * width;
	double blending = (double)extent->targets * product + gather * layer->in_width;

	return extent->sparse || projecting <= blending ? head_count(layer) * width : 0;
}

static void project(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	gnn_linear(pass, &pass->input, layer->parameters[WEIGHT].value, pass->messages,
		   (struct gnn_epilogue){ 0 });
}

static struct gnn_matrix head_weights(const struct gnn_layer *layer, uint32_t head)
{
	return gnn_head_columns(layer->parameters[WEIGHT].value, head, head_width(layer));
}

static struct gnn_matrix head_weight_gradient(const struct gnn_layer *layer, uint32_t head)
{
	return gnn_head_columns(layer->parameters[WEIGHT].gradient, head, head_width(layer));
}

/* Folded keys are a row each: the heads' source keys, and then their target keys. */
static struct gnn_parameter key_of(const struct gnn_layer *layer, uint32_t row)
{
	uint32_t heads = head_count(layer);
	struct gnn_parameter keys = layer->parameters[row < heads ? SOURCE_KEY : TARGET_KEY];

	return (struct gnn_parameter){ gnn_matrix_rows(keys.value, row % heads, 1),
				       gnn_matrix_rows(keys.gradient, row % heads, 1) };
}

static float *target_half(struct gnn_matrix folded)
{
	return gnn_matrix_rows(folded, folded.rows / 2, folded.rows / 2).data;
}

/* key · (W·h) = (Wᵀ·key) · h */
static struct gnn_matrix fold_keys(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	struct gnn_matrix folded = gnn_temporary(pass, 2 * head_count(layer), layer->in_width);

	for (uint32_t row = 0; row < folded.rows; row++) {
		struct gnn_product job = {
			.in = { key_of(layer, row).value },
			.weights = { head_weights(layer, row % head_count(layer)) },
			.transposed = true,
			.out = gnn_matrix_rows(folded, row, 1),
		};

		GNN_RUN(pass->backend, core->product, &job);
	}
	return folded;
}

static void unfold_gradient(const struct gnn_layer *layer, struct gnn_pass *pass,
			    struct gnn_matrix folded)
{
	for (uint32_t row = 0; row < folded.rows; row++) {
		uint32_t head = row % head_count(layer);
		struct gnn_parameter key = key_of(layer, row);
		struct gnn_input in = { .dense = gnn_matrix_rows(folded, row, 1) };

		gnn_linear(pass, &in, head_weights(layer, head), key.gradient,
			   (struct gnn_epilogue){ .addend = key.gradient });
		gnn_linear_gradient(pass, &in, key.value, head_weight_gradient(layer, head));
	}
}

static struct gnn_attention attention_of(const struct gnn_layer *layer, const struct gnn_pass *pass)
{
	struct gnn_attention job = {
		.score = GNN_ADDITIVE_SCORE,
		.heads = head_count(layer),
		.edges = pass->block.edges,
		.gain = layer->last ? 1.0F / (float)head_count(layer) : 1,
		.softmax = pass->training ? (void *)pass->saved[SAVED_SOFTMAX].data : NULL,
	};

	if (pass->messages.data) {
		job.width = head_width(layer);
		job.values = pass->messages;
		job.source_key = layer->parameters[SOURCE_KEY].value.data;
		job.target_key = layer->parameters[TARGET_KEY].value.data;
	} else {
		job.width = layer->in_width;
		job.values = pass->input.dense;
		job.source_key = pass->saved[SAVED_FOLDED].data;
		job.target_key = target_half(pass->saved[SAVED_FOLDED]);
	}
	return job;
}

/* Dropout goes by a value's column in the whole row, so the rest of the finish comes apart. */
static void project_blends(const struct gnn_layer *layer, struct gnn_pass *pass,
			   struct gnn_matrix blends, struct gnn_epilogue finish)
{
	uint32_t width = head_width(layer);

	for (uint32_t head = 0; head < head_count(layer); head++) {
		struct gnn_input in = { .dense = gnn_head_columns(blends, head, layer->in_width) };
		struct gnn_epilogue add = { .addend = pass->out };

		if (!layer->last || head == 0) {
			add.addend = gnn_head_columns(finish.addend, head, width);
			add.addend_gain = finish.addend_gain;
		}
		gnn_linear(pass, &in, head_weights(layer, head),
			   gnn_head_columns(pass->out, head, width), add);
	}
	finish.addend = (struct gnn_matrix){ 0 };
	GNN_RUN(pass->backend, core->map, &pass->out, &pass->out, &finish);
}

static void combine_inputs(const struct gnn_layer *layer, struct gnn_pass *pass,
			   struct gnn_epilogue finish)
{
	pass->saved[SAVED_FOLDED] = fold_keys(layer, pass);
	pass->saved[SAVED_BLENDS] =
		gnn_temporary(pass, pass->out.rows, head_count(layer) * layer->in_width);

	struct gnn_attention job = attention_of(layer, pass);

	job.out = pass->saved[SAVED_BLENDS];
	GNN_RUN(pass->backend, attention->forward, &job);
	project_blends(layer, pass, job.out, finish);
	if (!pass->training) {
		gnn_release(pass, pass->saved[SAVED_BLENDS].data);
		gnn_release(pass, pass->saved[SAVED_FOLDED].data);
	}
}

static void combine(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	struct gnn_epilogue finish = pass->finish;

	finish.bias = layer->parameters[BIAS].value.data;
	if (pass->training)
		pass->saved[SAVED_SOFTMAX] =
			gnn_temporary(pass, pass->out.rows, head_count(layer) * GNN_SOFTMAX_FLOATS);
	if (!pass->messages.data) {
		combine_inputs(layer, pass, finish);
		return;
	}

	struct gnn_attention job = attention_of(layer, pass);

	job.out = pass->out;
	job.epilogue = finish;
	GNN_RUN(pass->backend, attention->forward, &job);
}

/* Both take the job as it would be if the layer had no weights. */
static void backward_messages(const struct gnn_layer *layer, struct gnn_pass *pass,
			      struct gnn_attention_gradient job)
{
	struct gnn_product to_input = {
		.in = { gnn_temporary(pass, pass->messages.rows, pass->messages.columns) },
		.weights = { layer->parameters[WEIGHT].value },
		.transposed = true,
		.out = job.values_gradient,
		.epilogue = job.epilogue,
	};

	job.source_key_gradient = layer->parameters[SOURCE_KEY].gradient.data;
	job.target_key_gradient = layer->parameters[TARGET_KEY].gradient.data;
	job.values_gradient = to_input.in[0];
	job.epilogue = (struct gnn_epilogue){ 0 };
	GNN_RUN(pass->backend, attention->backward_targets, &job);
	GNN_RUN(pass->backend, attention->backward_sources, &job);
	gnn_linear_gradient(pass, &pass->input, job.values_gradient,
			    layer->parameters[WEIGHT].gradient);
	if (to_input.out.data)
		GNN_RUN(pass->backend, core->product, &to_input);
	gnn_release(pass, job.values_gradient.data);
}

static void backward_inputs(const struct gnn_layer *layer, struct gnn_pass *pass,
			    struct gnn_attention_gradient job)
{
	struct gnn_matrix blends = pass->saved[SAVED_BLENDS];
	struct gnn_matrix folded = gnn_temporary(pass, 2 * head_count(layer), layer->in_width);

	/* Each head's blends make way for their gradient. */
	for (uint32_t head = 0; head < head_count(layer); head++) {
		struct gnn_input in = { .dense = gnn_head_columns(blends, head, layer->in_width) };
		struct gnn_product to_blends = {
			.in = { gnn_head_columns(job.gradient, head, head_width(layer)) },
			.weights = { head_weights(layer, head) },
			.transposed = true,
			.out = in.dense,
		};

		gnn_linear_gradient(pass, &in, to_blends.in[0], head_weight_gradient(layer, head));
		GNN_RUN(pass->backend, core->product, &to_blends);
	}
	GNN_RUN(pass->backend, memory->zero, folded.data,
		folded.rows * folded.stride * sizeof(float));
	job.gradient = blends;
	job.source_key_gradient = folded.data;
	job.target_key_gradient = target_half(folded);
	GNN_RUN(pass->backend, attention->backward_targets, &job);
	if (job.values_gradient.data)
		GNN_RUN(pass->backend, attention->backward_sources, &job);
	unfold_gradient(layer, pass, folded);
	gnn_release(pass, folded.data);
	gnn_release(pass, blends.data);
}

static void backward(const struct gnn_layer *layer, struct gnn_pass *pass,
		     struct gnn_matrix gradient, struct gnn_matrix in_gradient,
		     struct gnn_epilogue unfinish)
{
	struct gnn_attention_gradient job = {
		.forward = attention_of(layer, pass),
		.gradient = gradient,
		.values_gradient = in_gradient,
		.transposed = pass->block.transposed,
		.epilogue = unfinish,
	};

	gnn_bias_gradient(pass, gradient, layer->parameters[BIAS].gradient.data);
	if (pass->messages.data)
		backward_messages(layer, pass, job);
	else
		backward_inputs(layer, pass, job);
}

const struct gnn_layer_ops gnn_gat_layer = {
	.declare = declare,
	.message_width = message_width,
	.project = project,
	.combine = combine,
	.backward = backward,
};
