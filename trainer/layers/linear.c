/* torch's Linear: the layer of mlp, a skip connection, and the ends of agnn. */
#include "trainer/models.h"

enum {
	WEIGHT,
	BIAS
};

static int declare(struct gnn_layer *layer, struct gnn_error *err)
{
	float bound = gnn_linear_bound(layer->in_width);

	(void)err;
	layer->reuses_rows = true;
	gnn_declare_weight(layer, "weight", layer->in_width, layer->out_width, bound);
	gnn_declare_vector(layer, "bias", layer->out_width, GNN_INIT_UNIFORM, bound);
	return 0;
}

static void combine(const struct gnn_layer *layer, struct gnn_pass *pass)
{
	struct gnn_epilogue finish = pass->finish;

	finish.bias = layer->parameters[BIAS].value.data;
	gnn_linear(pass, &pass->targets, layer->parameters[WEIGHT].value, pass->out, finish);
}

static void backward(const struct gnn_layer *layer, struct gnn_pass *pass,
		     struct gnn_matrix gradient, struct gnn_matrix in_gradient,
		     struct gnn_epilogue unfinish)
{
	gnn_linear_gradient(pass, &pass->targets, gradient, layer->parameters[WEIGHT].gradient);
	gnn_bias_gradient(pass, gradient, layer->parameters[BIAS].gradient.data);
	gnn_linear_backward(pass, gradient, layer->parameters[WEIGHT].value, in_gradient, unfinish);
}

const struct gnn_layer_ops gnn_linear_layer = {
	.declare = declare,
	.combine = combine,
	.backward = backward,
};
