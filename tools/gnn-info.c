/* gnn-info: describes a dataset, and checks it. */
#include "tools/cli.h"
#include "tools/info/report.h"
#include "tools/model.h"

static struct {
	bool json;
	bool check;
} options;

static const struct cli_option own_options[] = {
	{ "json", NULL, cli_flag, &options.json, "print one JSON object" },
	{ "check", NULL, cli_flag, &options.check, "first verify every byte and invariant" },
	{ 0 },
};

static const struct cli_group groups[] = {
	{ "Report", own_options },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-info",
	.usage = "[OPTION]... [DATASET|MODEL]",
	.summary = "Describe a dataset or a model: sizes, degrees, classes and splits.",
	.example = "gnn-info --check cora",
	.groups = groups,
	.max_operands = 1,
};

static int describe(struct gnn_dataset *dataset, struct gnn_error *err)
{
	struct report report = { .dataset = dataset, .checked = options.check };
	int status;

	if (options.check && gnn_dataset_verify(dataset, err) < 0)
		return -1;
	status = report_gather(&report, err);
	cli_clear_progress();
	if (status == 0 && options.json)
		report_print_json(&report);
	else if (status == 0)
		report_print_text(&report);
	report_clear(&report);
	return status;
}

static int run(struct cli *cli, struct gnn_error *err)
{
	const char *operand = cli->operands[0];
	struct gnn_dataset *dataset;
	int status;

	if (cli_check_stdin(operand, err) < 0)
		return -1;
	if (model_is_file(operand))
		return model_info(operand, options.json, &cli->env, err);
	dataset = gnn_dataset_open(operand, &cli->env, err);
	status = dataset ? describe(dataset, err) : -1;
	gnn_dataset_close(dataset);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
