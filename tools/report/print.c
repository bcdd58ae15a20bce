/* The table. Programs get a column for each figure, and people "mean ± deviation" in one. */
#include "tools/report/report.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

#include "lib/memory.h"
#include "lib/types.h"
#include "tools/table.h"

enum figure {
	RUNS,
	VALID,
	TEST,
	SECONDS,
	FIGURES
};

static const char *const figure_names[FIGURES] = { "runs", "valid", "test", "seconds" };

static void put_number(struct table *table, double number)
{
	if (isnan(number))
		table_string(table, "");
	else
		table_number(table, "%.7g", number);
}

static void print_for_programs(const struct report *report, bool csv)
{
	static const char *const names[] = { "runs", "valid",    "valid_std",
					     "test", "test_std", "seconds" };
	struct table table = { stdout, csv };

	for (size_t i = 0; i < report->column_count; i++)
		table_string(&table, report->columns[i].name);
	for (size_t i = 0; i < GNN_COUNT(names); i++)
		table_string(&table, names[i]);
	table_end_row(&table);
	for (const struct row *row = report->rows; row < report->rows + report->row_count; row++) {
		for (size_t i = 0; i < report->column_count; i++)
			table_string(&table, row_setting(row, report->columns[i].name));
		table_number(&table, "%llu", (unsigned long long)row->run_count);
		put_number(&table, row->valid.mean);
		put_number(&table, row->valid.deviation);
		put_number(&table, row->test.mean);
		put_number(&table, row->test.deviation);
		put_number(&table, row->seconds);
		table_end_row(&table);
	}
}

struct figure_text {
	char text[336];
};

static struct figure_text spell_figure(const struct row *row, enum figure figure)
{
	struct gnn_log_score score = figure == VALID ? row->valid : row->test;
	struct figure_text out = { "" };

	if (figure == RUNS)
		snprintf(out.text, sizeof(out.text), "%llu", (unsigned long long)row->run_count);
	else if (isnan(figure == SECONDS ? row->seconds : score.mean))
		return out;
	else if (figure == SECONDS)
		snprintf(out.text, sizeof(out.text), "%.4g", row->seconds);
	else if (row->run_count == 1)
		snprintf(out.text, sizeof(out.text), "%.4f", score.mean);
	else
		snprintf(out.text, sizeof(out.text), "%.4f ± %.4f", score.mean, score.deviation);
	return out;
}

struct grid {
	const struct report *report;
	bool markdown;
	size_t column_count;
	size_t *widths;
};

/* Line 0 is the header. */
static const char *cell_at(const struct report *report, size_t line, size_t column,
			   struct figure_text *buffer)
{
	const char *text = buffer->text;

	if (column < report->column_count) {
		text = report->columns[column].name;
		if (line > 0)
			text = row_setting(&report->rows[line - 1], text);
	} else if (line == 0) {
		text = figure_names[column - report->column_count];
	} else {
		*buffer = spell_figure(&report->rows[line - 1], column - report->column_count);
	}
	return *text ? text : "-";
}

struct character {
	size_t bytes;
	size_t width;
	bool is_control;
};

/* Without a UTF-8 locale, a character's first byte counts as its one column. */
static struct character character_at(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t code;
	size_t bytes = mbrtowc(&code, text, strnlen(text, MB_LEN_MAX), &state);

	if (bytes > MB_LEN_MAX || (bytes == 1 && (*text & 0x80)))
		return (struct character){ 1, (*text & 0xc0) != 0x80 };
	if (code < ' ' || (code >= 0x7f && code < 0xa0))
		return (struct character){ bytes, 1, true };
	return (struct character){ bytes, wcwidth(code) < 0 ? 1 : (size_t)wcwidth(code) };
}

/* Returns the columns written, or only counts them if there is no file. */
static size_t put_text(FILE *file, const char *text, bool markdown)
{
	size_t width = 0;

	while (*text) {
		struct character next = character_at(text);
		bool is_markup = markdown && strchr("\\`*_[]<>|&~$", *text);

		width += is_markup + next.width;
		if (file && is_markup)
			putc('\\', file);
		if (file && next.is_control)
			putc('?', file);
		else if (file)
			fwrite(text, 1, next.bytes, file);
		text += next.bytes;
	}
	return width;
}

static void print_line(const struct grid *grid, size_t line)
{
	for (size_t column = 0; column < grid->column_count; column++) {
		struct figure_text buffer;
		const char *text = cell_at(grid->report, line, column, &buffer);
		int gap = (int)(grid->widths[column] - put_text(NULL, text, grid->markdown));
		bool is_figure = column >= grid->report->column_count;

		if (grid->markdown || column > 0)
			fputs(!grid->markdown ? "  " : column > 0 ? " | " : "| ", stdout);
		printf("%*s", is_figure ? gap : 0, "");
		put_text(stdout, text, grid->markdown);
		printf("%*s", is_figure ? 0 : gap, "");
	}
	puts(grid->markdown ? " |" : "");
}

static void print_rule(const struct grid *grid)
{
	for (size_t column = 0; column < grid->column_count; column++) {
		putchar('|');
		for (size_t i = 0; i <= grid->widths[column]; i++)
			putchar('-');
		putchar(column < grid->report->column_count ? '-' : ':');
	}
	puts("|");
}

static int print_for_people(const struct report *report, bool markdown, struct gnn_error *err)
{
	struct grid grid = { report, markdown, report->column_count + FIGURES };

	if (GNN_GROW(grid.widths, grid.column_count, err) < 0)
		return -1;
	setlocale(LC_CTYPE, "C.UTF-8");
	for (size_t line = 0; line <= report->row_count; line++) {
		for (size_t column = 0; column < grid.column_count; column++) {
			struct figure_text buffer;
			const char *text = cell_at(report, line, column, &buffer);
			size_t width = put_text(NULL, text, markdown);

			grid.widths[column] = GNN_MAX(grid.widths[column], width);
		}
	}
	for (size_t line = 0; line <= report->row_count; line++) {
		print_line(&grid, line);
		if (markdown && line == 0)
			print_rule(&grid);
	}
	gnn_free(grid.widths);
	return 0;
}

int report_print(const struct report *report, enum report_format format, struct gnn_error *err)
{
	if (format == REPORT_ALIGNED || format == REPORT_MARKDOWN)
		return print_for_people(report, format == REPORT_MARKDOWN, err);
	print_for_programs(report, format == REPORT_CSV);
	return 0;
}
