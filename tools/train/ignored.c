#include "tools/train/ignored.h"

#include "tools/train/options.h"

static void warn_of_edges(const struct gnn_corpus *corpus)
{
	const struct gnn_env *env = corpus->env;
	const char *reason = "mlp reads no edges";

	/* Without --layers, the length of a fan-out counts. A stream's are only compared. */
	if (cli_given("layers") && !corpus->stream)
		cli_warn_ignored(env, "fanout", reason);
	if (!corpus->stream) {
		cli_warn_ignored(env, "sampler", reason);
		cli_warn_ignored(env, "eval-fanout", reason);
	}
	if (training.sample_on == GNN_SAMPLE_ON_GPU)
		cli_warn_ignored(env, "sample-on", reason);
	cli_warn_ignored(env, "blocks", reason);
}

static void warn_of_one_layer(const struct gnn_env *env)
{
	const char *reason = "the model has one layer, and so no hidden rows";

	if (training.fitting.dropout > 0)
		cli_warn_ignored(env, "dropout", reason);
	if (training.settings.norm != GNN_NORM_NONE)
		cli_warn_ignored(env, "norm", reason);

	/* gin has hidden rows inside its layer, and the width decides --quant-order. */
	if (model_kind->layer != &gnn_gin_layer &&
	    !gnn_is_quantized(&training.settings.quantization))
		cli_warn_ignored(env, "hidden", reason);
}

static void warn_of_tiles(const struct gnn_env *env)
{
	if (!training.full)
		cli_warn_ignored(env, "blocks", "tiles need --full");
	else if (device.kernels == GNN_KERNELS_CSR || device.kernels == GNN_KERNELS_CUSPARSE)
		cli_warn_ignored(env, "blocks", "--kernels rules out tiles");
}

/* Where only weights are rounded, the ranges are still learned, for --precision int8. */
static void warn_of_ranges(const struct gnn_env *env)
{
	static const char *const names[] = { "chunk-quant", "degree-quant", "clip", "protect",
					     "quant-order" };
	const struct gnn_quantization *quantization = &training.settings.quantization;

	for (size_t i = 0; !gnn_is_quantized(quantization) && i < GNN_COUNT(names); i++)
		cli_warn_ignored(env, names[i], "nothing is rounded");
	if (quantization->act_bits == GNN_BITS_OFF && quantization->agg_bits == GNN_BITS_OFF)
		cli_warn_ignored(env, "clip", "only weights are rounded");
}

static void warn_of_judging(const struct gnn_env *env)
{
	const char *reason = "--random-labels leaves no nodes to judge by";

	if (training.random_labels && training.eval_every)
		cli_warn_ignored(env, "eval-every", reason);
	if (training.random_labels)
		cli_warn_ignored(env, "eval-fanout", reason);
	else if (training.no_test && !training.eval_every)
		cli_warn_ignored(env, "eval-fanout", "nothing is validated or tested");
}

void warn_of_ignored(const struct gnn_corpus *corpus)
{
	const struct gnn_env *env = corpus->env;
	bool stacked =
		!(model_kind->traits & GNN_HAS_ENDS) && model_kind->layer != &gnn_pinsage_layer;

	if (model_kind->layer == &gnn_linear_layer)
		warn_of_edges(corpus);
	else
		warn_of_tiles(env);
	if (stacked && training.settings.layers == 1)
		warn_of_one_layer(env);
	warn_of_ranges(env);
	warn_of_judging(env);
	warn_of_device_memory(env);
	if (!training.full || device.device == GNN_DEVICE_CPU)
		cli_warn_ignored(env, "no-replay", "only --full on a GPU replays its steps");
	if (!training.output)
		cli_warn_ignored(env, "checkpoint-every", "there is no checkpoint without -o");
}
