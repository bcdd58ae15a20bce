/* The parsers of option values. */
#include "tools/cli.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int cli_flag(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	(void)text;
	(void)err;
	*(bool *)option->target = true;
	return 0;
}

int cli_text(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	if (*text == '\0')
		return gnn_fail(err, "expected %s, found nothing", option->value);
	*(const char **)option->target = text;
	return 0;
}

int cli_choice(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	const char *choice = option->value;

	for (int position = 0; *choice; position++) {
		size_t length = strcspn(choice, "|");

		if (strlen(text) == length && strncmp(text, choice, length) == 0) {
			memcpy(option->target, &position, sizeof(position));
			return 0;
		}
		choice += length + (choice[length] == '|');
	}
	return gnn_fail(err, "expected one of %s, found '%s'", option->value, text);
}

static int parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value,
		       struct gnn_error *err)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || *value < least)
		return gnn_fail(err, "expected a whole number from %u up, found '%s'",
				(unsigned)least, text);
	if (errno || *value > most)
		return gnn_fail(err, "%s is too large; the most is %llu", text,
				(unsigned long long)most);
	return 0;
}

static int parse_count(const struct cli_option *option, const char *text, uint64_t least,
		       struct gnn_error *err)
{
	uint64_t value;

	if (parse_whole(text, least, UINT32_MAX, &value, err) < 0)
		return -1;
	*(uint32_t *)option->target = (uint32_t)value;
	return 0;
}

int cli_count(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	return parse_count(option, text, 0, err);
}

int cli_positive(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	return parse_count(option, text, 1, err);
}

int cli_count64(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	return parse_whole(text, 0, UINT64_MAX, option->target, err);
}

int cli_size(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	static const char units[] = "KMGT";
	char *end;
	double bytes = strtod(text, &end);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

	if (unit) {
		bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
		end += 1 + (strcasecmp(end + 1, "iB") == 0);
	}
	if (toupper((unsigned char)*end) == 'B')
		end++;
	if (*end || !(bytes >= 1 && bytes < 0x1p62))
		return gnn_fail(err, "expected a size such as 512M or 8G, found '%s'", text);
	*(uint64_t *)option->target = (uint64_t)bytes;
	return 0;
}

static int parse_real(const struct cli_option *option, const char *text, double least, double bound,
		      const char *expected, struct gnn_error *err)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !isfinite(value) || value < least || value >= bound)
		return gnn_fail(err, "expected %s, found '%s'", expected, text);
	*(double *)option->target = value;
	return 0;
}

int cli_real(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	return parse_real(option, text, -INFINITY, INFINITY, "a number", err);
}

int cli_amount(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	return parse_real(option, text, 0, INFINITY, "a number from 0 up", err);
}

int cli_rate(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	return parse_real(option, text, 0, 1, "a number from 0 to below 1", err);
}
