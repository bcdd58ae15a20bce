/* The parts of cli_main. */
#ifndef GNN_TOOLS_CLI_PARTS_H
#define GNN_TOOLS_CLI_PARTS_H

#include "tools/cli.h"

/* The long name, without its letter. */
const char *cli_option_name(const struct cli_option *option);

/* Moves the operands to the front of argv + 1, and returns their count. */
int cli_parse(const struct cli_group *groups, int argc, char **argv, struct gnn_error *err);
void cli_print_help(const struct cli_command *command, const struct cli_group *groups);

void cli_start_messages(const char *command_name, bool quiet, struct gnn_env *env);
void cli_print_message(const char *label, const char *message);

/* Call before any other thread starts. */
int cli_catch_signals(struct gnn_error *err);
void cli_raise_deferred_signal(void);
void cli_die_by(int signal_number);

#endif
