/*
 * The command line. Long options may not be abbreviated, since a later option could make a
 * script's abbreviation ambiguous.
 */
#include <stdio.h>
#include <string.h>

#include "tools/cli/parts.h"

static struct {
	const char *name;
	const char *text;
} given[256];
static size_t given_count;

struct parser {
	const struct cli_group *groups;
	char **next;
};

const char *cli_option_name(const struct cli_option *option)
{
	return option->name[1] == ',' ? option->name + 2 : option->name;
}

static size_t place_among_given(const char *name)
{
	size_t place = 0;

	while (place < given_count && strcmp(given[place].name, name) != 0)
		place++;
	return place;
}

bool cli_given(const char *name)
{
	return place_among_given(name) < given_count;
}

const char *cli_given_text(const char *name)
{
	return cli_given(name) ? given[place_among_given(name)].text : NULL;
}

const char *cli_first_given(const char *const *names)
{
	while (*names && !cli_given(*names))
		names++;
	return *names;
}

void cli_warn_ignored(const struct gnn_env *env, const char *name, const char *reason)
{
	if (cli_given(name))
		gnn_warn(env, "--%s is ignored, since %s", name, reason);
}

static void note_given(const char *name, const char *text)
{
	size_t place = place_among_given(name);

	if (place == GNN_COUNT(given))
		return;
	given[place].name = name;
	given[place].text = text;
	given_count += place == given_count;
}

static bool is_named(const struct cli_option *option, const char *argument, size_t length)
{
	const char *name = cli_option_name(option);

	if (argument[1] != '-')
		return name != option->name && option->name[0] == argument[1];
	return strlen(name) == length - 2 && strncmp(name, argument + 2, length - 2) == 0;
}

static const struct cli_option *find(const struct cli_group *groups, const char *argument,
				     size_t length)
{
	for (const struct cli_group *group = groups; group->options; group++)
		for (const struct cli_option *option = group->options; option->name; option++)
			if (is_named(option, argument, length))
				return option;
	return NULL;
}

static int refuse_unknown(const struct cli_group *groups, const char *argument,
			  struct gnn_error *err)
{
	gnn_error_set_misuse(err, "unknown option '%.*s'; the options are",
			     (int)strcspn(argument, "="), argument);
	for (const struct cli_group *group = groups; group->options; group++)
		for (const struct cli_option *option = group->options; option->name; option++)
			gnn_error_append(err, " --%s", cli_option_name(option));
	return -1;
}

static int parse_option(struct parser *parser, const char *argument, struct gnn_error *err)
{
	bool is_long = argument[1] == '-';
	size_t length = is_long ? strcspn(argument, "=") : 2;
	const struct cli_option *option = find(parser->groups, argument, length);
	const char *text = argument[length] ? argument + length + is_long : NULL;

	if (!option || (!is_long && text && !option->value))
		return refuse_unknown(parser->groups, argument, err);

	const char *name = cli_option_name(option);

	if (text && !option->value)
		return gnn_fail_misuse(err, "--%s takes no value", name);
	if (!text && option->value && !*parser->next)
		return gnn_fail_misuse(err, "%s needs a value: %s", argument, option->value);
	if (!text && option->value)
		text = *parser->next++;
	if (option->parse(option, text, err) < 0)
		return gnn_fail_misuse(err, "--%s: %s", name, err->message);
	note_given(name, text);
	return 0;
}

int cli_parse(const struct cli_group *groups, int argc, char **argv, struct gnn_error *err)
{
	struct parser parser = { groups, argv + (argc > 0) };
	char **operands = parser.next;
	bool options_ended = false;
	int count = 0;

	while (*parser.next) {
		char *argument = *parser.next++;

		if (options_ended || argument[0] != '-' || argument[1] == '\0')
			operands[count++] = argument;
		else if (strcmp(argument, "--") == 0)
			options_ended = true;
		else if (parse_option(&parser, argument, err) < 0)
			return -1;
	}
	operands[count] = NULL;
	return count;
}

static void print_option(const struct cli_option *option)
{
	const int help_column = 30;
	const char *name = cli_option_name(option);
	int width = name == option->name ? printf("  ") : printf("  -%c, ", option->name[0]);

	width += printf("--%s", name);
	if (option->value)
		width += printf(" %s", option->value);
	if (width >= help_column - 1) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", help_column - width, "", option->help);
}

void cli_print_help(const struct cli_command *command, const struct cli_group *groups)
{
	printf("Usage: %s %s\n%s\n", command->name, command->usage, command->summary);
	for (const struct cli_group *group = groups; group->options; group++) {
		if (group->title)
			printf("\n%s:\n", group->title);
		for (const struct cli_option *option = group->options; option->name; option++)
			print_option(option);
	}
	printf("\nExample:\n  %s\n\nSee %s(1) for the rest.\n", command->example, command->name);
}
