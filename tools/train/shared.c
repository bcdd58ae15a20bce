#include "tools/train/shared.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/ranks/premises.h"
#include "tools/cli/ranks.h"

struct gnn_sampling sampling = { .batch_size = 1000, .epochs = 20 };
const char *split_name;
struct gnn_backend_options device;

int parse_numbers(const char *text, long least, uint32_t *numbers, uint32_t most, uint32_t *count,
		  struct gnn_error *err)
{
	const char *next = text;
	char *end;

	memset(numbers, 0, most * sizeof(*numbers));
	*count = 0;
	do {
		long long number = strtoll(next, &end, 10);

		if (end == next || (*end && *end != ',') || number < least || number == 0 ||
		    number > INT32_MAX)
			return gnn_fail(err,
					"expected whole numbers from 1 up%s, with commas between, "
					"found '%s'",
					least < 0 ? ", or -1 for all" : "", text);
		if (*count == most)
			return gnn_fail(err, "expected at most %u numbers, found '%s'", most, text);
		numbers[(*count)++] = (uint32_t)number;
		next = end + 1;
	} while (*end);
	return 0;
}

static int parse_fanout(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	struct gnn_fanout *fanout = option->target;

	return parse_numbers(text, -1, fanout->counts, GNN_MAX_HOPS, &fanout->hop_count, err);
}

struct gnn_fanout default_fanout(uint32_t hop_count)
{
	struct gnn_fanout fanout = { hop_count };

	for (uint32_t hop = 0; hop < hop_count; hop++)
		fanout.counts[hop] = 10;
	return fanout;
}

const struct cli_option sampling_options[] = {
	{ "fanout", "N,...", parse_fanout, &sampling.fanout,
	  "neighbours a hop, from the seeds out; -1 is all (10 each)" },
	{ "batch-size", "N", cli_positive, &sampling.batch_size, "seeds a batch (1000)" },
	{ "epochs", "N", cli_count, &sampling.epochs, "passes over the training nodes (20)" },
	{ "max-batches", "N", cli_positive, &sampling.max_batches,
	  "end each epoch after this many" },
	{ "sampler", "neighbor|labor|pinsage", cli_choice, &sampling.method,
	  "labor makes the seeds share more neighbours" },
	{ "eval-fanout", "N,...", parse_fanout, &sampling.eval_fanout,
	  "validate and test on samples of this fan-out" },
	{ "split", "NAME", cli_text, &split_name, "the split to use, if there are several" },
	{ 0 },
};

static int parse_device(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	struct cli_option kind = { .value = "auto|cpu|cuda", .target = &device.device };
	struct cli_option ordinal = { .target = &device.ordinal };

	device.ordinal = 0;
	if (strncmp(text, "cuda:", 5) == 0) {
		device.device = GNN_DEVICE_CUDA;
		return cli_count(&ordinal, text + 5, err);
	}
	if (cli_choice(&kind, text, err) < 0)
		return gnn_fail(err, "expected one of %s, found '%s'", option->value, text);
	return 0;
}

static char precisions[32] = "f32|tf32|bf16";

void offer_int8(void)
{
	snprintf(precisions, sizeof(precisions), "f32|tf32|bf16|int8");
}

const struct cli_option device_options[] = {
	{ "device", "auto|cpu|cuda[:N]", parse_device, NULL, "where to compute (auto)" },
	{ "device-memory", "SIZE", cli_size, &device.device_memory,
	  "use no more of a GPU's memory" },
	{ "precision", precisions, cli_choice, &device.precision,
	  "what the inputs of products may be rounded to (f32)" },
	{ "kernels", "auto|csr|tiles|cusparse", cli_choice, &device.kernels,
	  "whose sparse kernels a GPU runs" },
	{ 0 },
};

void warn_of_device_memory(const struct gnn_env *env)
{
	if (device.device == GNN_DEVICE_CPU)
		cli_warn_ignored(env, "device-memory", "the work is on the CPU; see --memory");
}

void warn_of_inference_device(const struct gnn_backend *backend, const struct gnn_env *env)
{
	warn_of_device_memory(env);
	if (device.kernels == GNN_KERNELS_TILES)
		gnn_warn(env, "kernels: csr, since only training with --full uses tiles");
	if (device.kernels == GNN_KERNELS_CUSPARSE && backend->host_memory)
		gnn_warn(env, "kernels: csr, since cuSPARSE needs a GPU");
}

int check_model_operands(const struct cli *cli, const char *list, struct gnn_error *err)
{
	const char *model = cli->operands[0];
	const char *dataset = cli->operands[1] ? cli->operands[1] : "-";
	int swapped;

	if (cli_is_standard(model) + cli_is_standard(dataset) + cli_is_standard(list) > 1)
		return gnn_fail_misuse(err,
				       "only one input can be standard input; name the dataset");
	swapped = gnn_frames_detect(GNN_MODEL_FRAMES, cli->operands[1], err);
	if (swapped > 0)
		return gnn_fail_misuse(err, "%s is a model, and the dataset comes second", dataset);
	if (swapped < 0 || (list && cli_check_stdin(list, err) < 0) ||
	    cli_check_stdin(model, err) < 0)
		return -1;
	return cli_check_stdin(dataset, err);
}

int open_shared_corpus(struct gnn_corpus *corpus, const char *operand, bool may_be_stream,
		       const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_premise dataset = { "dataset", &corpus->summary.digests[0], sizeof(uint64_t) };

	if (cli_share_input(operand, err) < 0 ||
	    gnn_corpus_open(corpus, operand, may_be_stream, env, err) < 0)
		return -1;
	return gnn_ranks_compare(&dataset, 1, err);
}
