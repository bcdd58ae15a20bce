/* A section for each dataset and metric: two panels of curves, over a key with stages' times. */
#include "tools/report/report.h"

#include <math.h>
#include <string.h>

#include "lib/memory.h"
#include "tools/report/curves.h"
#include "tools/svg.h"

#define WIDTH 960
#define MARGIN 20
#define PANEL_LEFT 70
#define PANEL_PITCH 470
#define PANEL_TOP 56
#define KEY_TOP (PANEL_TOP + CURVES_HEIGHT + 62)
#define KEY_PITCH 20
#define STAGE_LEFT 430
#define STAGE_PITCH 104
#define BAR_WIDTH 38
#define LABEL_BYTES 56

struct plot {
	const struct report *report;
	const struct row **rows; /* by section */
};

static const char *title_of(const struct plot *plot, const struct row *row)
{
	return plot->report->over_datasets ? "mean over the datasets" : row_setting(row, "dataset");
}

static bool share_section(const struct plot *plot, const struct row *a, const struct row *b)
{
	return strcmp(title_of(plot, a), title_of(plot, b)) == 0 &&
	       strcmp(row_setting(a, "metric"), row_setting(b, "metric")) == 0;
}

static size_t section_size(const struct plot *plot, size_t first)
{
	size_t end = first + 1;

	while (end < plot->report->row_count &&
	       share_section(plot, plot->rows[first], plot->rows[end]))
		end++;
	return end - first;
}

static unsigned section_height(size_t row_count)
{
	return KEY_TOP + KEY_PITCH * (unsigned)row_count + MARGIN;
}

static bool names_row(const struct column *column)
{
	if (strcmp(column->name, "dataset") == 0 || strcmp(column->name, "metric") == 0)
		return false;
	return column->distinguishes || strcmp(column->name, "model") == 0;
}

/* A label that is too long loses its start, since its end tells it from its neighbours. */
static void draw_label(FILE *file, const struct report *report, const struct row *row, double y)
{
	char label[4096] = "";
	const char *shown = label;

	for (size_t i = 0; i < report->column_count; i++) {
		const char *name = report->columns[i].name;
		const char *value = row_setting(row, name);
		bool bare = strcmp(name, "model") == 0 || strcmp(name, "log") == 0;
		size_t length = strlen(label);

		if (names_row(&report->columns[i]) && *value)
			snprintf(label + length, sizeof(label) - length, "%s%s%s%s",
				 length ? ", " : "", bare ? "" : name, bare ? "" : " ", value);
	}
	if (!*label && row->log_count == 1)
		snprintf(label, sizeof(label), "%s", row_setting(row, "log"));
	while (strlen(shown) > LABEL_BYTES || (shown > label && (*shown & 0xc0) == 0x80))
		shown++;
	fprintf(file, "<text x=\"%d\" y=\"%.1f\">%s", MARGIN + 34, y, shown > label ? "…" : "");
	svg_escape(file, shown);
	fputs("</text>\n", file);
}

/* NaN if none of the row's logs has a profile. */
static double stage_seconds(const struct row *row, unsigned stage)
{
	double sum = 0;
	size_t count = 0;

	for (size_t i = 0; i < row->log_count; i++) {
		sum += row->logs[i]->stage_seconds[stage];
		count += row->logs[i]->profiled;
	}
	return count ? sum / (double)count : NAN;
}

static void draw_stages(FILE *file, const struct row *row, size_t index, double longest, double y)
{
	if (isnan(stage_seconds(row, 0))) {
		svg_text(file, STAGE_LEFT, y, "start", "no times: train with --profile");
		return;
	}
	for (unsigned stage = 0; stage < GNN_LOG_STAGES; stage++) {
		double seconds = stage_seconds(row, stage);
		double width = longest > 0 ? BAR_WIDTH * seconds / longest : 0;
		double x = STAGE_LEFT + stage * STAGE_PITCH;
		char text[32];

		fprintf(file, "<path d=\"M%.1f %.1fh%.1f\" stroke=\"%s\" stroke-width=\"11\"/>\n",
			x, y - 4, width, curves_colour(index));
		if (seconds < 1)
			snprintf(text, sizeof(text), "%.3g ms", round(seconds * 1e6) / 1e3);
		else
			snprintf(text, sizeof(text), "%.4g s", seconds);
		svg_text(file, x + width + 3, y, "start", text);
	}
}

static void draw_key(FILE *file, const struct report *report, const struct curves *curves,
		     double top)
{
	double longest = 0;

	fputs("<g fill=\"#666\">\n", file);
	svg_text(file, STAGE_LEFT - 12, top, "end", "busy time an epoch:");
	for (unsigned stage = 0; stage < GNN_LOG_STAGES; stage++) {
		svg_text(file, STAGE_LEFT + stage * STAGE_PITCH, top, "start",
			 gnn_log_stage_names[stage]);
		for (size_t i = 0; i < curves->row_count; i++)
			longest = fmax(longest, stage_seconds(curves->rows[i], stage));
	}
	fputs("</g>\n", file);
	for (size_t i = 0; i < curves->row_count; i++) {
		double y = top + KEY_PITCH * ((double)i + 1);

		fprintf(file, "<path d=\"M%d %.1fh28\"", MARGIN, y - 4);
		curves_put_stroke(file, i);
		fputs("/>\n", file);
		draw_label(file, report, curves->rows[i], y);
		draw_stages(file, curves->rows[i], i, longest, y);
	}
}

static void draw_section(FILE *file, const struct plot *plot, size_t first, double top)
{
	const struct row *row = plot->rows[first];
	struct curves curves = { plot->rows + first, section_size(plot, first), true, PANEL_LEFT,
				 top + PANEL_TOP };
	char title[64];

	fputs("<g font-size=\"15\" font-weight=\"bold\">\n", file);
	svg_text(file, MARGIN, top + 24, "start", title_of(plot, row));
	fputs("</g>\n", file);
	svg_text(file, curves.left, curves.top - 10, "start", "training loss");
	curves_draw(file, &curves);

	curves.of_loss = false;
	curves.left += PANEL_PITCH;
	snprintf(title, sizeof(title), "validation %s", row_setting(row, "metric"));
	svg_text(file, curves.left, curves.top - 10, "start", title);
	curves_draw(file, &curves);
	draw_key(file, plot->report, &curves, top + KEY_TOP);
}

static void draw(FILE *file, const void *context)
{
	const struct plot *plot = context;
	double top = 0;

	for (size_t first = 0; first < plot->report->row_count;
	     first += section_size(plot, first)) {
		draw_section(file, plot, first, top);
		top += section_height(section_size(plot, first));
	}
}

/* Puts each row after the last one of its section. */
static void arrange(struct plot *plot)
{
	for (size_t count = 0; count < plot->report->row_count; count++) {
		const struct row *row = &plot->report->rows[count];
		size_t place = count;

		while (place > 0 && !share_section(plot, plot->rows[place - 1], row))
			place--;
		if (place == 0)
			place = count;
		for (size_t i = count; i > place; i--)
			plot->rows[i] = plot->rows[i - 1];
		plot->rows[place] = row;
	}
}

int report_plot(const struct report *report, const char *path, struct gnn_error *err)
{
	struct plot plot = { report, gnn_alloc(report->row_count, sizeof(void *), err) };
	struct svg_picture picture = { WIDTH, 0, draw, &plot };
	int status;

	if (!plot.rows)
		return -1;
	arrange(&plot);
	for (size_t first = 0; first < report->row_count; first += section_size(&plot, first))
		picture.height += section_height(section_size(&plot, first));
	status = svg_write(path, &picture, err);
	gnn_free(plot.rows);
	return status;
}
