/* Turns gnn-train's logs into a table and a picture. */
#include <unistd.h>

#include "lib/file.h"
#include "tools/cli.h"
#include "tools/report/report.h"
#include "tools/svg.h"

static enum report_format format;
static const char *plot;
static const char *over;

static int parse_csv(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	(void)option;
	(void)text;
	(void)err;
	format = REPORT_CSV;
	return 0;
}

static const struct cli_option options[] = {
	{ "format", "aligned|tsv|csv|markdown", cli_choice, &format,
	  "(aligned on a terminal, else tsv)" },
	{ "csv", NULL, parse_csv, NULL, "short for --format csv" },
	{ "plot", "FILE.svg", cli_text, &plot, "draw the curves, and the time of each stage" },
	{ "over", "NAME,...", cli_text, &over, "average over these columns as well as the seeds" },
	{ 0 },
};

static const struct cli_group groups[] = { { "Report", options }, { 0 } };

static const struct cli_command command = {
	.name = "gnn-report",
	.usage = "[OPTION]... LOG...",
	.summary =
		"Compare trainings: a row for each set of options, with the mean over its seeds.",
	.example = "gnn-report --format markdown --plot curves.svg *.log",
	.groups = groups,
	.max_operands = -1,
};

static int read_log(struct gnn_logs *logs, const char *path, const struct gnn_env *env,
		    struct gnn_error *err)
{
	struct gnn_source *source;
	int status;

	if (cli_check_stdin(path, err) < 0)
		return -1;
	if (plot && gnn_path_same(path, plot))
		return gnn_fail(err, "%s is one of the logs; write somewhere else", plot);
	source = gnn_source_open(path, env, err);
	status = source ? gnn_logs_read(logs, source, err) : -1;
	gnn_source_close(source);
	return status;
}

static int read_logs(struct gnn_logs *logs, const struct cli *cli, struct gnn_error *err)
{
	if (cli->operand_count == 0 && read_log(logs, "-", &cli->env, err) < 0)
		return -1;
	for (int i = 0; i < cli->operand_count; i++)
		if (read_log(logs, cli->operands[i], &cli->env, err) < 0)
			return -1;
	if (logs->count == 0)
		return gnn_fail(err, "no log has a result; wait for a training to finish");
	return 0;
}

static int show(const struct report *report, struct gnn_error *err)
{
	if (cli_is_standard(plot))
		return report_plot(report, plot, err);
	if (!cli_given("format") && !cli_given("csv") && !isatty(STDOUT_FILENO))
		format = REPORT_TSV;
	if (report_print(report, format, err) < 0 || cli_flush(err) < 0)
		return -1;
	return plot ? report_plot(report, plot, err) : 0;
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct gnn_logs logs = { 0 };
	struct report report = { 0 };
	int status = -1;

	if (svg_check_name(plot, err) == 0 && read_logs(&logs, cli, err) == 0 &&
	    report_build(&report, &logs, over, &cli->env, err) == 0)
		status = show(&report, err);
	report_clear(&report);
	gnn_logs_clear(&logs);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
