#include "tools/table.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "formats/text/encoding.h"

static void start_cell(struct table *table)
{
	if (table->in_row)
		putc_unlocked(table->csv ? ',' : '\t', table->file);
	table->in_row = true;
}

static const char *escape_of(char c)
{
	switch (c) {
	case '\t':
		return "\\t";
	case '\n':
		return "\\n";
	case '\r':
		return "\\r";
	default:
		return NULL;
	}
}

/* A backslash is doubled only where it would otherwise read as the start of an escape. */
static bool starts_escape(const char *text, size_t bytes)
{
	if (bytes < 2 || text[0] != '\\')
		return false;
	return escape_of(text[1]) || (text[1] != '\0' && strchr("tnr\\", text[1]));
}

static void put_escaped(FILE *file, const char *text, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++) {
		const char *escape = escape_of(text[i]);

		if (starts_escape(text + i, bytes - i))
			escape = "\\\\";
		if (escape)
			fputs_unlocked(escape, file);
		else
			putc_unlocked(text[i], file);
	}
}

static bool is_formula(const char *text, size_t bytes)
{
	size_t end = 1;

	if (bytes == 0 || text[0] == '\0' || !strchr("=+-@\t\r", text[0]))
		return false;
	while (end < bytes && ((text[end] >= '0' && text[end] <= '9') || text[end] == '.'))
		end++;
	return text[0] != '-' || end < bytes;
}

static void put_quoted(FILE *file, const char *text, size_t bytes)
{
	putc_unlocked('"', file);
	if (is_formula(text, bytes))
		putc_unlocked('\'', file);
	for (size_t i = 0; i < bytes; i++) {
		if (text[i] == '"')
			putc_unlocked('"', file);
		putc_unlocked(text[i], file);
	}
	putc_unlocked('"', file);
}

void table_text(struct table *table, const char *text, size_t bytes)
{
	start_cell(table);
	if (table->csv)
		put_quoted(table->file, text, bytes);
	else
		put_escaped(table->file, text, bytes);
}

void table_string(struct table *table, const char *text)
{
	table_text(table, text, strlen(text));
}

void table_number(struct table *table, const char *format, ...)
{
	va_list args;

	start_cell(table);
	va_start(args, format);
	vfprintf(table->file, format, args);
	va_end(args);
}

void table_end_row(struct table *table)
{
	putc_unlocked('\n', table->file);
	table->in_row = false;
}

void json_string(FILE *file, const char *text)
{
	const char *end = text + strlen(text);

	fputc('"', file);
	while (text < end) {
		size_t bytes = gnn_utf8_length(text, (size_t)(end - text));
		unsigned char first = (unsigned char)*text;

		if (bytes == 0)
			fprintf(file, "\\u%04x", (unsigned)gnn_windows_1252_code(first));
		else if (first == '"' || first == '\\')
			fprintf(file, "\\%c", first);
		else if (first < ' ')
			fprintf(file, "\\u%04x", first);
		else
			fwrite(text, 1, bytes, file);
		text += bytes ? bytes : 1;
	}
	fputc('"', file);
}

void json_number(FILE *file, double value)
{
	if (isfinite(value))
		fprintf(file, "%.*g", value == floor(value) ? 17 : 9, value);
	else
		fputs("null", file);
}

void json_counts(FILE *file, const uint32_t *counts, size_t count)
{
	fputc('[', file);
	for (size_t i = 0; i < count; i++)
		fprintf(file, "%s%u", i ? "," : "", counts[i]);
	fputc(']', file);
}
