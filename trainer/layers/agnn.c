/* AGNN's propagation: attention by the cosine between rows, with one learned sharpness. */
#include "kernels/attention.h"
#include "trainer/models.h"

enum {
	BETA
};
enum {
	SAVED_SOFTMAX
};

static int declare(struct gnn_layer *layer, struct gnn_error *err)
{
	(void)err;
	layer->out_width = layer->in_width;
	layer->needs = (struct gnn_edge_needs){ .values = GNN_EDGES_PLAIN, .one_loop = true };
	gnn_declare_vector(layer, "beta", 1, GNN_INIT_CONSTANT, 1);
	return 0;
}

static struct gnn_attention attention_of(const struct gnn_layer *layer, const struct gnn_pass *pass)
{
	return (struct gnn_attention){
		.score = GNN_COSINE_SCORE,
		.heads = 1,
		.width = layer->in_width,
		.edges = pass->block.edges,
		.values = pass->input.dense,
		.sharpness = layer->parameters[BETA].value.data,
		.gain = 1,
		.softmax = pass->training ? (void *)pass->saved[SAVED_SOFTMAX].data : NULL,
		.out = pass->out,
		.epilogue = pass->finish,
	};
}

static void combine(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	if (pass->training)
		pass->saved[SAVED_SOFTMAX] =
			gnn_temporary(pass, pass->out.rows, GNN_SOFTMAX_FLOATS);

	struct gnn_attention job = attention_of(layer, pass);

	GNN_RUN(pass->backend, attention->forward, &job);
}

static void backward(const struct gnn_layer *layer, struct gnn_pass *pass,
		     struct gnn_matrix gradient, struct gnn_matrix in_gradient,
		     struct gnn_epilogue unfinish)
{
	struct gnn_attention_gradient job = {
		.forward = attention_of(layer, pass),
		.gradient = gradient,
		.sharpness_gradient = layer->parameters[BETA].gradient.data,
		.values_gradient = in_gradient,
		.transposed = pass->block.transposed,
		.epilogue = unfinish,
	};

	GNN_RUN(pass->backend, attention->backward_targets, &job);
	if (in_gradient.data)
		GNN_RUN(pass->backend, attention->backward_sources, &job);
}

const struct gnn_layer_ops gnn_agnn_layer = {
	.declare = declare,
	.combine = combine,
	.backward = backward,
};
