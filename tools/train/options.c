#include "tools/train/options.h"

#include <stdio.h>
#include <string.h>

#include "lib/ranks/ranks.h"
#include "tools/train/pinsage.h"
#include "tools/train/quantize.h"
#include "tools/train/triples.h"

#define DEFAULT_LAYERS 3
#define FULL_EPOCHS 200

struct gnn_training training = {
	.settings = { .heads = 4, .spline_degree = 1, .kernel_size = { 2 } },
	.kernel_size_count = 1,
	.fitting = { .learning_rate = 0.003, .dropout = 0.5 },
	.metric = GNN_METRIC_DEFAULT,
	.eval_every = 1,
	.repeat = 1,
	.checkpoint_seconds = 30,
};
bool as_json;
bool with_profile;
const struct gnn_model_kind *model_kind = gnn_model_kinds;

static int reduction;
static int class_weight;
static bool normalize;
static bool standardize;

static int parse_model(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	(void)option;
	model_kind = gnn_model_kind_find(text, err);
	return model_kind ? 0 : -1;
}

static int parse_kernel_size(const struct cli_option *option, const char *text,
			     struct gnn_error *err)
{
	return parse_numbers(text, 1, option->target, GNN_MAX_DIMENSIONS,
			     &training.kernel_size_count, err);
}

static int parse_closed(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	uint32_t dimensions[GNN_MAX_DIMENSIONS];
	bool *closed = option->target;
	uint32_t count = 0;
	int status = parse_numbers(text, 1, dimensions, GNN_MAX_DIMENSIONS, &count, err);

	memset(closed, 0, GNN_MAX_DIMENSIONS * sizeof(*closed));
	for (uint32_t i = 0; status == 0 && i < count; i++) {
		if (dimensions[i] > GNN_MAX_DIMENSIONS)
			return gnn_fail(err, "dimensions count from 1 to %d", GNN_MAX_DIMENSIONS);
		closed[dimensions[i] - 1] = true;
	}
	return status;
}

static const struct cli_option output_options[] = {
	{ "o,output", "MODEL", cli_text, &training.output, "write the model here" },
	{ "resume", NULL, cli_flag, &training.resume, "go on from MODEL.ckpt, if it is there" },
	{ "checkpoint-every", "SECONDS", cli_amount, &training.checkpoint_seconds,
	  "the least time between checkpoints (30)" },
	{ "json", NULL, cli_flag, &as_json, "print an object a line" },
	{ "profile", NULL, cli_flag, &with_profile, "add each stage's time, and the traffic" },
	{ 0 },
};

static const struct cli_option model_options[] = {
	{ "model", "sage|gcn|gat|gin|agnn|spline|mlp|pinsage", parse_model, NULL,
	  "the kind of layer (sage)" },
	{ "hidden", "N", cli_positive, &training.settings.hidden, "width (256; gat: 64 a head)" },
	{ "layers", "N", cli_positive, &training.settings.layers,
	  "(the fan-out's length, else 3)" },
	{ "heads", "N", cli_positive, &training.settings.heads, "gat's attention heads (4)" },
	{ "norm", "none|layer|batch", cli_choice, &training.settings.norm,
	  "between layers (none)" },
	{ "skip", NULL, cli_flag, &training.settings.skip,
	  "add a linear map of each layer's input" },
	{ "aggregate", "mean|sum|max", cli_choice, &reduction, "for sage; gcn has sum too" },
	{ "weighted", NULL, cli_flag, &training.settings.weighted, "gcn uses the edges' weights" },
	{ "full", NULL, cli_flag, &training.full, "the whole graph each step, for 200 epochs" },
	{ "blocks", "NAME", cli_text, &training.blocks, "its tiles, if there are several sets" },
	{ 0 },
};

static const struct cli_option spline_options[] = {
	{ "kernel-size", "N,...", parse_kernel_size, training.settings.kernel_size,
	  "control points, in all dimensions or in each (2)" },
	{ "degree", "N", cli_positive, &training.settings.spline_degree, "1, 2 or 3 (1)" },
	{ "closed", "DIM,...", parse_closed, training.settings.closed,
	  "the dimensions that wrap around, counted from 1" },
	{ "pseudo", "degree|cartesian|polar|given", cli_choice, &training.settings.pseudo,
	  "the edges' coordinates (cartesian with positions)" },
	{ 0 },
};

static const struct cli_option input_options[] = {
	{ "normalize-features", NULL, cli_flag, &normalize, "make each row sum to 1" },
	{ "standardize", NULL, cli_flag, &standardize, "give each column mean 0 and deviation 1" },
	{ "random-features", "DIM", cli_positive, &training.random_features,
	  "for timing a bare graph" },
	{ "random-labels", "CLASSES", cli_positive, &training.random_labels,
	  "likewise; trains on all nodes" },
	{ 0 },
};

static const struct cli_option fitting_options[] = {
	{ "optimizer", "adam|sgd", cli_choice, &training.fitting.optimizer, "(adam)" },
	{ "lr", "X", cli_amount, &training.fitting.learning_rate, "learning rate (0.003)" },
	{ "weight-decay", "X", cli_amount, &training.fitting.weight_decay, "L2 penalty (0)" },
	{ "dropout", "X", cli_rate, &training.fitting.dropout, "between layers (0.5)" },
	{ "input-dropout", "X", cli_rate, &training.fitting.input_dropout, "on the features (0)" },
	{ "class-weight", "none|balanced", cli_choice, &class_weight,
	  "balanced favours rare classes" },
	{ "init", "FILE.npz", cli_text, &training.init, "start from this PyG state_dict" },
	{ 0 },
};

static const struct cli_option judging_options[] = {
	{ "metric", "accuracy|auc|ap|f1|rmse|hits|ndcg", cli_choice, &training.metric,
	  "(by the labels; auc for two classes)" },
	{ "positive", "CLASS", cli_text, &training.positive,
	  "the class that auc, ap and f1 are about" },
	{ "eval-every", "N", cli_count, &training.eval_every,
	  "epochs between validations (1; 0 is never)" },
	{ "patience", "N", cli_positive, &training.patience,
	  "stop after N validations without a gain" },
	{ "repeat", "N", cli_positive, &training.repeat, "train N times, from successive seeds" },
	{ "no-test", NULL, cli_flag, &training.no_test, "leave out the scoring at the end" },
	{ 0 },
};

static const struct cli_option gpu_options[] = {
	{ "sample-on", "auto|cpu|gpu", cli_choice, &training.sample_on,
	  "auto takes the GPU if graph and features fit there" },
	{ "no-replay", NULL, cli_flag, &training.no_replay, "run --full without CUDA graphs" },
	{ 0 },
};

const struct cli_group train_groups[] = {
	{ "Output", output_options },
	{ "Model", model_options },
	{ "Batches", sampling_options },
	{ "Fitting", fitting_options },
	{ "Judging", judging_options },
	{ "Inputs", input_options },
	{ "Spline", spline_options },
	{ "Quantisation", quantize_options },
	{ "PinSAGE (whose other defaults are in gnn-train(1))", pinsage_options },
	{ "PinSAGE's batches", triple_options },
	{ "Device", device_options },
	{ "GPU", gpu_options },
	{ 0 },
};

static int check_sharable(struct gnn_error *err)
{
	if (training.full)
		return gnn_fail_misuse(
			err,
			"--full has no batches for ranks to share; drop it, or run one process");
	if (training.settings.norm == GNN_NORM_BATCH)
		return gnn_fail_misuse(
			err, "--norm batch cannot be shared among ranks, since each would take the "
			     "statistics of its own rows; give --norm layer");
	return 0;
}

int check_options(struct gnn_error *err)
{
	const char *splines = CLI_FIRST_GIVEN("kernel-size", "degree", "closed", "pseudo");
	const char *batches = CLI_FIRST_GIVEN("fanout", "batch-size", "max-batches", "sampler",
					      "eval-fanout", "sample-on");

	if (gnn_rank_count() > 1 && check_sharable(err) < 0)
		return -1;
	if (splines && !(model_kind->traits & GNN_HAS_SPLINES))
		return gnn_fail_misuse(err, "--%s is for --model spline", splines);
	if (cli_given("heads") && !(model_kind->traits & GNN_HAS_HEADS))
		return gnn_fail_misuse(err, "--heads is for --model gat");
	if (batches && training.full)
		return gnn_fail_misuse(err, "--full samples nothing, so it takes no --%s", batches);
	if (normalize && standardize)
		return gnn_fail_misuse(err, "give --normalize-features or --standardize, not both");
	if (training.patience && !training.eval_every)
		return gnn_fail_misuse(
			err, "--patience needs validation, which --eval-every 0 turns off");
	if (training.random_labels && split_name)
		return gnn_fail_misuse(
			err, "--random-labels trains on all nodes, so it takes no --split");
	if (training.resume && !training.output)
		return gnn_fail_misuse(err, "--resume needs -o MODEL, whose checkpoint it reads");
	if (cli_is_standard(training.output))
		return gnn_fail_misuse(err,
				       "-o: the results go to standard output, so name a file");
	return settle_quantization(model_kind->name, &training.settings.quantization, err);
}

static int agree_with_stream(const struct gnn_stream_header *header, struct gnn_error *err)
{
	struct gnn_sampling fixed = header->sampling;
	struct gnn_field ours[GNN_SAMPLING_FIELDS];
	struct gnn_field theirs[GNN_SAMPLING_FIELDS];
	const char *refused = CLI_FIRST_GIVEN("full", "repeat", "random-labels", "split");

	if (!refused && header->complete)
		refused = CLI_FIRST_GIVEN("random-features", "blocks");
	if (refused)
		return gnn_fail_misuse(
			err, "--%s cannot be used with a batch stream; give the dataset", refused);
	if (!header->complete)
		fixed.eval_fanout = sampling.eval_fanout;
	gnn_sampling_fields(&sampling, ours);
	gnn_sampling_fields(&fixed, theirs);
	for (size_t i = 0; ours[i].name; i++) {
		size_t bytes = ours[i].count * gnn_type_size(ours[i].type);

		if (cli_given(ours[i].name) && memcmp(ours[i].data, theirs[i].data, bytes) != 0)
			return gnn_fail_misuse(
				err, "--%s differs from the stream's; give it to gnn-sample",
				ours[i].name);
	}
	sampling = fixed;
	return 0;
}

static int settle_layers(struct gnn_error *err)
{
	uint32_t *layers = &training.settings.layers;
	uint32_t hops = sampling.fanout.hop_count;
	uint32_t eval_hops = sampling.eval_fanout.hop_count;

	if (!*layers)
		*layers = hops ? hops : DEFAULT_LAYERS;
	if (training.full || model_kind->layer == &gnn_linear_layer)
		return 0;
	if (*layers > GNN_MAX_HOPS)
		return gnn_fail_misuse(err, "sampling goes to at most %d layers; give --full",
				       GNN_MAX_HOPS);
	if (hops && hops != *layers)
		return gnn_fail_misuse(
			err, "--layers %u needs a fan-out of as many numbers, and it has %u",
			*layers, hops);
	if (eval_hops && eval_hops != *layers)
		return gnn_fail_misuse(err, "--eval-fanout: expected %u numbers, one a layer",
				       *layers);
	if (!hops)
		sampling.fanout = default_fanout(*layers);
	return 0;
}

static void settle_model(void)
{
	struct gnn_settings *settings = &training.settings;

	snprintf(settings->model, sizeof(settings->model), "%s", model_kind->name);
	if (!settings->hidden)
		settings->hidden = model_kind->hidden;
	if (cli_given("aggregate"))
		settings->reduction = GNN_REDUCE_MEAN + reduction;
	if (!(model_kind->traits & GNN_HAS_HEADS))
		settings->heads = 1;
	if (!(model_kind->traits & GNN_HAS_SPLINES))
		settings->spline_degree = settings->kernel_size[0] = 0;
	training.has_pseudo = cli_given("pseudo");
}

static int settle_kind(const struct gnn_corpus *corpus, struct gnn_error *err)
{
	if (!cli_given("model") && implies_pinsage(corpus))
		model_kind = gnn_model_kind_find("pinsage", err);
	if (model_kind->layer == &gnn_pinsage_layer)
		return settle_pinsage(corpus, err);
	return refuse_pinsage_options(err);
}

int settle_options(const struct cli *cli, const struct gnn_corpus *corpus, struct gnn_error *err)
{
	sampling.seed = cli->seed;
	if (training.full && !cli_given("epochs"))
		sampling.epochs = FULL_EPOCHS;
	if (settle_kind(corpus, err) < 0 ||
	    (corpus->stream && agree_with_stream(&corpus->header, err) < 0) ||
	    (sampling.method == GNN_SAMPLE_PINSAGE && check_triples(err) < 0) ||
	    settle_layers(err) < 0)
		return -1;
	settle_model();
	training.seed = cli_given("seed") ? cli->seed : sampling.seed;
	training.sampling = sampling;
	training.split = split_name;
	training.backend = device;
	training.balanced = class_weight;
	if (normalize || standardize)
		training.scaling = normalize ? GNN_SCALING_NORMALIZE : GNN_SCALING_STANDARDIZE;
	return 0;
}
