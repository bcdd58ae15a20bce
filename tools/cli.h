/* What all commands share: one option table for parsing and help, messages, signals, exit. */
#ifndef GNN_TOOLS_CLI_H
#define GNN_TOOLS_CLI_H

#include <stdint.h>
#include <string.h>

#include "lib/env.h"

struct cli_option;

/* Stores the value in the option's target, or says what was expected. */
typedef int cli_parser(const struct cli_option *option, const char *text, struct gnn_error *err);

/* A table of these ends with an empty one. A letter comes first in the name: "o,output". */
struct cli_option {
	const char *name;
	const char
		*value; /* "FILE"; NULL for a flag; the choices, as "keep|drop", for cli_choice */
	cli_parser *parse;
	void *target;
	const char *help;
};

cli_parser cli_flag;     /* bool */
cli_parser cli_text;     /* const char * */
cli_parser cli_choice;   /* int or enum: the position among the choices */
cli_parser cli_count;    /* uint32_t, from 0 */
cli_parser cli_positive; /* uint32_t, from 1 */
cli_parser cli_count64;  /* uint64_t, from 0 */
cli_parser cli_size;     /* uint64_t bytes: "512M" */
cli_parser cli_real;     /* double, finite */
cli_parser cli_amount;   /* double, from 0 */
cli_parser cli_rate;     /* double, in [0, 1) */

struct cli_group {
	const char *title;
	const struct cli_option *options;
};

/* The shared options that a command takes beside --help, --version, --quiet, --threads and
 * --memory. */
enum cli_shared {
	CLI_SCRATCH = 1, /* --scratch and --scratch-limit */
	CLI_SEED = 2,
	CLI_FORCE = 4,
	CLI_RANKS = 64, /* no option: under a launcher it joins the other ranks (cli/ranks.h) */
};

struct cli_command {
	const char *name;
	const char *usage; /* what follows the name */
	const char *summary;
	const char *example;
	const struct cli_group *groups; /* ends with an empty one */
	unsigned shared;
	int min_operands;
	int max_operands;          /* -1 for any number */
	const char *const *output; /* the target of -o, if any: scratch defaults to beside it */
	uint64_t least_memory;     /* that any job needs, if that is over a megabyte */
};

struct cli {
	struct gnn_env env;
	char **operands; /* ends with NULL */
	int operand_count;
	uint64_t seed;
	bool force;
	bool quiet;
};

/* Parses, sets up the budget, the pool and the signals, runs, and returns the exit status. */
int cli_main(const struct cli_command *command, int argc, char **argv,
	     int (*run)(struct cli *cli, struct gnn_error *err));

/* Whether the command line held this long option. */
bool cli_given(const char *name);

/* Its last value there, or NULL. */
const char *cli_given_text(const char *name);

/* The first of these that it held, or NULL. The list ends with NULL. */
const char *cli_first_given(const char *const *names);

#define CLI_FIRST_GIVEN(...) cli_first_given((const char *const[]){ __VA_ARGS__, NULL })

/* If it held this one, warns that "--NAME is ignored, since REASON". */
void cli_warn_ignored(const struct gnn_env *env, const char *name, const char *reason);

static inline bool cli_is_standard(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

/* Fails with the usage if `operand` means stdin (NULL or "-") and that is a terminal. */
int cli_check_stdin(const char *operand, struct gnn_error *err);

/* Fails if binary output to `path` ("-" is stdout) would reach a terminal. */
int cli_check_binary_output(const char *path, struct gnn_error *err);

/* Fails if stdout could not be written. A closed pipe then ends the command as SIGPIPE does. */
int cli_flush(struct gnn_error *err);

/* Takes the progress line off the terminal, before results are printed there. */
void cli_clear_progress(void);

/*
 * SIGINT, SIGTERM and SIGHUP remove temporary files and end the process at once. While they are
 * deferred, the first only makes cli_interrupted() true, and cli_main re-raises it at the end.
 */
void cli_defer_signals(bool defer);
bool cli_interrupted(void);

#endif
