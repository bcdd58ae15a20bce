/* Trains a model on a dataset or a batch stream. */
#include <sys/stat.h>

#include "kernels/collective.h"
#include "lib/memory.h"
#include "tools/cli/ranks.h"
#include "tools/train/ignored.h"
#include "tools/train/log.h"
#include "tools/train/options.h"
#include "tools/train/output.h"

static const struct cli_command command = {
	.name = "gnn-train",
	.usage = "[-o MODEL] [OPTION]... [DATASET|STREAM]",
	.summary = "Train a graph neural network, and keep its best weights on validation.",
	.example = "gnn-train --model sage --fanout 10,10 -o cora.model cora",
	.groups = train_groups,
	.shared = CLI_SCRATCH | CLI_SEED | CLI_FORCE | CLI_RANKS,
	.max_operands = 1,
	.output = &training.output,
};

static int check_replaceable(const char *path, enum gnn_frames_kind kind, const char *noun,
			     struct gnn_error *err)
{
	struct stat old;
	int found;

	if (stat(path, &old) < 0 || !S_ISREG(old.st_mode) || old.st_size == 0)
		return 0;
	found = gnn_frames_detect(kind, path, err);
	if (found != 0)
		return found < 0 ? -1 : 0;
	return gnn_fail(err, "%s exists and is not a %s; give --force to replace it", path, noun);
}

/* What could only fail after the training is refused before it. */
static int check_model_output(const struct cli *cli, const struct gnn_corpus *corpus,
			      struct gnn_error *err)
{
	struct inputs inputs = { corpus->dataset, { cli->operands[0], training.init } };
	const char *path = training.output;
	char *checkpoint;
	int status;

	if (check_output(path, &inputs, err) < 0 ||
	    (!cli->force && check_replaceable(path, GNN_MODEL_FRAMES, "model", err) < 0))
		return -1;
	checkpoint = gnn_format(err, "%s" GNN_CHECKPOINT_SUFFIX, path);
	status = checkpoint ? check_not_input(checkpoint, &inputs, err) : -1;
	if (status == 0 && !cli->force)
		status = check_replaceable(checkpoint, GNN_CHECKPOINT_FRAMES, "checkpoint", err);
	gnn_free(checkpoint);
	return status;
}

static int train(struct gnn_corpus *corpus, struct gnn_backend *backend, struct gnn_error *err)
{
	struct log log = { cli_stdout_is_terminal() ? LOG_ALIGNED : LOG_TSV, corpus };
	struct gnn_observer observer = { &log, log_epoch, log_run, cli_defer_signals };
	struct gnn_training_result result;

	if (as_json)
		log.style = LOG_JSON;
	log.quantized = gnn_is_quantized(&training.settings.quantization);
	warn_of_ignored(corpus);
	if (gnn_train(corpus, backend, &training, &observer, &result, err) < 0)
		return -1;
	if (gnn_rank() != 0)
		return 0;
	log_result(&log, &result);
	if (with_profile)
		log_profile(&log, &result);
	if (cli_flush(err) < 0)
		return -1;
	log_summary(corpus->env, &result);
	return 0;
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct gnn_corpus corpus = { 0 };
	struct gnn_backend *backend = NULL;
	int status;

	if (check_options(err) < 0 || cli_check_stdin(cli->operands[0], err) < 0 ||
	    (training.init && cli_share_input(training.init, err) < 0))
		return -1;
	if (open_shared_corpus(&corpus, cli->operands[0], true, &cli->env, err) == 0 &&
	    settle_options(cli, &corpus, err) == 0 &&
	    (!training.output || gnn_rank() != 0 || check_model_output(cli, &corpus, err) == 0))
		backend = gnn_backend_open_in_turn(device, &cli->env, err);
	status = backend ? train(&corpus, backend, err) : -1;
	gnn_corpus_close(&corpus);
	gnn_backend_close(backend);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
