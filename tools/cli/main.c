/* From the command line to the exit status. */
#include "config.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/memory.h"
#include "lib/ranks/job.h"
#include "tools/cli/parts.h"
#include "tools/cli/ranks.h"

#define MAX_GROUPS 32 /* with the shared ones and the empty last; gnn-train has the most */
#define MAX_THREADS 4096

static const struct cli_command *running;
static struct cli cli;
static struct {
	uint32_t threads;
	uint64_t memory;
	uint64_t scratch_limit;
	bool help;
	bool version;
} shared = { .scratch_limit = UINT64_MAX };

static const struct cli_option resource_options[] = {
	{ "threads", "N", cli_positive, &shared.threads, "default: GNN_THREADS, or all CPUs" },
	{ "memory", "SIZE", cli_size, &shared.memory,
	  "default: GNN_MEMORY, or most of what is free" },
	{ 0 },
};

static const struct cli_option scratch_options[] = {
	{ "scratch", "DIR", cli_text, &cli.env.scratch_dir, "where to spill (beside the output)" },
	{ "scratch-limit", "SIZE", cli_size, &shared.scratch_limit, "spill no more than this" },
	{ 0 },
};

static const struct cli_option seed_options[] = {
	{ "seed", "N", cli_count64, &cli.seed, "fixes every random choice (0)" },
	{ 0 },
};

static const struct cli_option force_options[] = {
	{ "force", NULL, cli_flag, &cli.force, "replace an output that would be refused" },
	{ 0 },
};

static const struct cli_option last_options[] = {
	{ "q,quiet", NULL, cli_flag, &cli.quiet, "print no notes or progress" },
	{ "h,help", NULL, cli_flag, &shared.help, "print this help" },
	{ "version", NULL, cli_flag, &shared.version, "print the version" },
	{ 0 },
};

static void list_groups(struct cli_group *groups)
{
	for (const struct cli_group *own = running->groups; own && own->options; own++)
		*groups++ = *own;
	*groups++ = (struct cli_group){ "General", resource_options };
	if (running->shared & CLI_SCRATCH)
		(groups++)->options = scratch_options;
	if (running->shared & CLI_SEED)
		(groups++)->options = seed_options;
	if (running->shared & CLI_FORCE)
		(groups++)->options = force_options;
	groups->options = last_options;
}

static int fail_with_usage(const char *problem, struct gnn_error *err)
{
	return gnn_fail_misuse(err, "%s\nUsage: %s %s\nTry '%s --help'.", problem, running->name,
			       running->usage, running->name);
}

static int check_operands(struct gnn_error *err)
{
	if (cli.operand_count < running->min_operands)
		return fail_with_usage("an operand is missing", err);
	if (running->max_operands < 0 || cli.operand_count <= running->max_operands)
		return 0;
	gnn_error_set(err, "unexpected operand '%s'", cli.operands[running->max_operands]);
	return fail_with_usage(err->message, err);
}

int cli_check_stdin(const char *operand, struct gnn_error *err)
{
	if ((operand && !cli_is_standard(operand)) || !isatty(STDIN_FILENO))
		return 0;
	return fail_with_usage("no input: name one, or pipe it in", err);
}

int cli_check_binary_output(const char *path, struct gnn_error *err)
{
	if (!cli_is_standard(path) || !cli_stdout_is_terminal())
		return 0;
	return gnn_fail_misuse(err, "the output is binary; send it to a pipe or a file");
}

static int take_variable(const char *variable, const struct cli_option *option,
			 struct gnn_error *err)
{
	const char *text = getenv(variable);

	if (cli_given(option->name) || !text || !*text || option->parse(option, text, err) == 0)
		return 0;
	return gnn_fail_misuse(err, "%s: %s", variable, err->message);
}

/* Commands that run side by side divide the defaults, but not what an option gives to one. */
static int share_with_other_jobs(struct gnn_error *err)
{
	uint32_t jobs = 1;
	const struct cli_option option = { "jobs", "N", cli_positive, &jobs };

	if (take_variable("GNN_JOBS", &option, err) < 0)
		return -1;
	if (!cli_given("threads"))
		shared.threads = shared.threads > jobs ? shared.threads / jobs : 1;
	if (!cli_given("memory"))
		shared.memory = shared.memory > jobs ? shared.memory / jobs : 1;
	return 0;
}

static int set_limits(struct gnn_error *err)
{
	struct gnn_allotment allotment;

	if (take_variable("GNN_THREADS", &resource_options[0], err) < 0 ||
	    take_variable("GNN_MEMORY", &resource_options[1], err) < 0)
		return -1;
	if (shared.threads > MAX_THREADS)
		return gnn_fail_misuse(err, "--threads: the most is %d", MAX_THREADS);
	if (cli_allot(&allotment, &cli.env, err) < 0)
		return -1;
	if (!shared.threads)
		shared.threads = allotment.cpus;
	if (!shared.memory)
		shared.memory = allotment.memory / 5 * 4;
	if (share_with_other_jobs(err) < 0)
		return -1;
#ifdef M_MMAP_THRESHOLD
	/* Left to itself, glibc raises this, and keeps what the libraries have freed. */
	mallopt(M_MMAP_THRESHOLD, 256 * 1024);
#endif
	gnn_scratch_set_limit(shared.scratch_limit);
	return 0;
}

static char *default_scratch(struct gnn_error *err)
{
	const char *output = running->output ? *running->output : NULL;
	const char *elsewhere = getenv("TMPDIR");

	if (output && !cli_is_standard(output) && strncmp(output, "/dev/", 5) != 0)
		return gnn_path_parent(output, err);
	if (access(".", W_OK) == 0)
		return gnn_strdup(".", err);
	return gnn_strdup(elsewhere && *elsewhere ? elsewhere : "/var/tmp", err);
}

static int run_with_resources(int (*run)(struct cli *, struct gnn_error *), struct gnn_error *err)
{
	uint64_t least = running->least_memory ? running->least_memory : GNN_MIB;
	char *scratch;
	int status = -1;

	least += cli_job_memory();
	if (set_limits(err) < 0)
		return -1;
	scratch = default_scratch(err);
	if (!scratch)
		return -1;
	if (!cli.env.scratch_dir)
		cli.env.scratch_dir = scratch;
	cli.env.interrupted = cli_interrupted;
	cli.env.pool = gnn_pool_new(shared.threads, err);
	gnn_memory_set_limit(shared.memory, shared.threads);
	if (cli.env.pool && gnn_memory_require(least, "even the smallest job", err) == 0 &&
	    gnn_memory_charge(cli_job_memory(), err) == 0)
		status = run(&cli, err);
	gnn_pool_free(cli.env.pool);
	gnn_free(scratch);
	return status;
}

static int dispatch(int argc, char **argv, int (*run)(struct cli *, struct gnn_error *),
		    struct gnn_error *err)
{
	struct cli_group groups[MAX_GROUPS] = { 0 };

	list_groups(groups);
	cli.operands = argv + (argc > 0);
	cli.operand_count = cli_parse(groups, argc, argv, err);
	cli_start_messages(running->name, cli.quiet, &cli.env);
	if (shared.help) {
		cli_print_help(running, groups);
		return 0;
	}
	if (shared.version) {
		printf("%s (%s) %s\n", running->name, PACKAGE_NAME, PACKAGE_VERSION);
		return 0;
	}

	/* Joining comes first, so that a mistake that all ranks have made is reported once. */
	if (cli_catch_signals(err) < 0 ||
	    ((running->shared & CLI_RANKS) && cli_join_job(&cli.env, err) < 0))
		return -1;
	if (cli.operand_count < 0 || check_operands(err) < 0 ||
	    cli_compare_options(running, groups, err) < 0)
		return -1;
	return run_with_resources(run, err);
}

int cli_flush(struct gnn_error *err)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return 0;
	return gnn_fail_errno(err, "cannot write standard output");
}

/* Returns the exit status. A signal speaks for itself, unless only a later rank got it. */
static int report(const struct gnn_error *err)
{
	bool signalled = err->code == EPIPE || (cli_interrupted() && gnn_rank() == 0);

	if (gnn_ranks_is_speaker() && !signalled)
		cli_print_message("", err->message);
	return err->misuse ? 2 : 1;
}

int cli_main(const struct cli_command *command, int argc, char **argv,
	     int (*run)(struct cli *cli, struct gnn_error *err))
{
	struct gnn_error err = { 0 };
	int status;

	running = command;
	status = dispatch(argc, argv, run, &err);
	if (status == 0)
		status = cli_flush(&err);
	cli_clear_progress();
	status = gnn_ranks_agree(status, &err) < 0 ? report(&err) : 0;
	gnn_ranks_leave(status);
	cli_raise_deferred_signal();
	if (status != 0 && err.code == EPIPE)
		cli_die_by(SIGPIPE);
	return status;
}
