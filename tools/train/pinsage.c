#include "tools/train/pinsage.h"

#include "formats/store/events/events.h"
#include "kernels/ranking.h"
#include "tools/train/triples.h"

#define DEFAULT_RATE 0.005
#define DEFAULT_DROPOUT 0
#define DEFAULT_INPUT_DROPOUT 0.2

static int loss = GNN_CONTRAST_SOFTMAX;

const struct cli_option pinsage_options[] = {
	{ "loss", "margin|softmax", cli_choice, &loss, "over a positive and negatives (softmax)" },
	{ 0 },
};

static const struct {
	const char *reason;
	const char *names[8];
} refusals[] = {
	{ "learns from sampled triples", { "full" } },
	{ "has a layer of its own", { "norm", "skip", "aggregate", "weighted" } },
	{ "standardizes the items' number columns by itself",
	  { "standardize", "normalize-features" } },
	{ "learns an embedding for each item", { "random-features" } },
	{ "walks its events", { "blocks" } },
	{ "has no labels", { "random-labels", "class-weight", "positive" } },
	{ "is not quantised",
	  { "act-bits", "weight-bits", "agg-bits", "chunk-quant", "mixed-bits", "degree-quant" } },
};

bool implies_pinsage(const struct gnn_corpus *corpus)
{
	return sampling.method == GNN_SAMPLE_PINSAGE ||
	       (corpus->summary.schema.interactions && !cli_given("sampler"));
}

static int refuse_unsuited(struct gnn_error *err)
{
	for (size_t i = 0; i < GNN_COUNT(refusals); i++) {
		const char *name = cli_first_given(refusals[i].names);

		if (name)
			return gnn_fail_misuse(err, "pinsage %s, so it takes no --%s",
					       refusals[i].reason, name);
	}
	if (cli_given("sampler") && sampling.method != GNN_SAMPLE_PINSAGE)
		return gnn_fail_misuse(err, "pinsage has a sampler of its own; drop --sampler");
	if (cli_given("metric") && !gnn_metric_ranks_items(training.metric))
		return gnn_fail_misuse(err, "--metric %s is for labels; pinsage has hits and ndcg",
				       gnn_metric_names[training.metric]);
	return 0;
}

static void give_default(const char *name, double *option, double value)
{
	if (!cli_given(name))
		*option = value;
}

int settle_pinsage(const struct gnn_corpus *corpus, struct gnn_error *err)
{
	struct gnn_fitting *fitting = &training.fitting;

	if (refuse_unsuited(err) < 0 || settle_triples(training.settings.layers, err) < 0)
		return -1;
	if (corpus->stream && corpus->header.sampling.method != GNN_SAMPLE_PINSAGE)
		return gnn_fail_misuse(
			err, "the stream's batches are not pinsage's; see gnn-sample --sampler");
	if (!cli_given("metric"))
		training.metric = GNN_METRIC_HITS;
	training.settings.items.loss = (uint32_t)loss;
	give_default("lr", &fitting->learning_rate, DEFAULT_RATE);
	give_default("dropout", &fitting->dropout, DEFAULT_DROPOUT);
	give_default("input-dropout", &fitting->input_dropout, DEFAULT_INPUT_DROPOUT);
	return gnn_dataset_need_events(corpus->dataset, "pinsage", err);
}

int refuse_pinsage_options(struct gnn_error *err)
{
	if (cli_given("loss"))
		return gnn_fail_misuse(err, "--loss is for --model pinsage");
	if (sampling.method == GNN_SAMPLE_PINSAGE)
		return gnn_fail_misuse(err, "--sampler pinsage is for --model pinsage");
	return refuse_triple_options("--model pinsage", err);
}
