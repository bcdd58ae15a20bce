/* Applies a model to a dataset, and prints labels or scores. */
#include "lib/ranks/premises.h"
#include "lib/ranks/ranks.h"
#include "tools/cli/ranks.h"
#include "tools/predict/items.h"
#include "tools/predict/nodes.h"
#include "tools/train/output.h"
#include "tools/train/shared.h"

static struct request request = { .nodes = "all", .metric = GNN_METRIC_DEFAULT };

static const struct cli_option own_options[] = {
	{ "nodes", "all|train|valid|test|FILE", cli_text, &request.nodes, "which nodes (all)" },
	{ "split", "NAME", cli_text, &split_name, "the split to use, if there are several" },
	{ "probabilities", NULL, cli_flag, &request.probabilities, "add a column for each class" },
	{ "score", NULL, cli_flag, &request.score,
	  "print the metric, precision and recall instead" },
	{ "metric", "accuracy|auc|ap|f1|rmse", cli_choice, &request.metric, "(the model's)" },
	{ "positive", "CLASS", cli_text, &request.positive,
	  "the class that auc, ap and f1 are about" },
	{ "csv", NULL, cli_flag, &request.csv, "print for a spreadsheet" },
	{ "logits", "FILE.npy", cli_text, &request.logits, "also write the last layer's output" },
	{ "embeddings", "FILE.npy", cli_text, &request.embeddings,
	  "also write the last layer's input, or pinsage's items" },
	{ "profile", NULL, cli_flag, &request.profile,
	  "also say how long loading and output took" },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-predict",
	.usage = "[OPTION]... MODEL [DATASET]",
	.summary = "Label a dataset's nodes with a trained model, by exact inference.",
	.example = "gnn-predict cora.model cora > predictions.tsv",
	.groups = (const struct cli_group[]){ { "Output", own_options },
					      { "Device", device_options },
					      { 0 } },
	.shared = CLI_SCRATCH | CLI_RANKS,
	.min_operands = 1,
	.max_operands = 2,
	.output = &request.logits,
};

static int check_outputs(struct gnn_error *err)
{
	int same;

	if (cli_is_standard(request.logits) + cli_is_standard(request.embeddings) + request.score >
	    1)
		return gnn_fail_misuse(err, "only one output can go to standard output");
	if (!request.logits || !request.embeddings)
		return 0;
	same = is_same_output(request.logits, request.embeddings, err);
	if (same > 0)
		return gnn_fail_misuse(err, "--logits and --embeddings both name %s",
				       request.logits);
	return same;
}

static int check_options(const struct cli *cli, struct gnn_error *err)
{
	if (check_outputs(err) < 0)
		return -1;
	if (request.score && request.probabilities)
		return gnn_fail_misuse(
			err, "--score prints no row for each node, so no --probabilities");
	if (!request.score && (cli_given("metric") || request.positive))
		return gnn_fail_misuse(err, "--metric and --positive are for --score");
	if (device.precision == GNN_PRECISION_INT8 && device.device == GNN_DEVICE_CUDA)
		return gnn_fail_misuse(err, "--precision int8 runs on the CPU; drop --device");
	return check_model_operands(cli, request_list(&request), err);
}

static void warn_of_table_options(const struct gnn_env *env)
{
	const char *reason = "the array takes the table's place on standard output";

	if (!cli_is_standard(request.logits) && !cli_is_standard(request.embeddings))
		return;
	cli_warn_ignored(env, "probabilities", reason);
	cli_warn_ignored(env, "csv", reason);
}

static int predict(struct gnn_model *model, struct gnn_corpus *corpus, const struct cli *cli,
		   struct gnn_error *err)
{
	request.started = gnn_now();
	if (cli_share_input(cli->operands[0], err) < 0 ||
	    gnn_model_load(model, cli->operands[0], &cli->env, err) < 0 ||
	    open_shared_corpus(corpus, cli->operands[1], false, &cli->env, err) < 0)
		return -1;

	struct gnn_premise weights = { "model", model->values,
				       model->network->value_count * sizeof(float) };

	if (gnn_ranks_compare(&weights, 1, err) < 0)
		return -1;
	warn_of_table_options(&cli->env);
	if (!gnn_is_pinsage(&model->settings))
		return predict_nodes(model, corpus, cli, &request, err);
	return gnn_rank() == 0 ? predict_items(model, corpus, cli, &request, err) : 0;
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct gnn_model model = { 0 };
	struct gnn_corpus corpus = { 0 };
	int status = check_options(cli, err) < 0 ? -1 : predict(&model, &corpus, cli, err);

	gnn_corpus_close(&corpus);
	gnn_model_clear(&model);
	return status;
}

int main(int argc, char **argv)
{
	offer_int8();
	return cli_main(&command, argc, argv, run);
}
