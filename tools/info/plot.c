#include "tools/info/plot.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/store/events/events.h"
#include "formats/store/partition.h"
#include "formats/store/scan.h"
#include "lib/memory.h"
#include "lib/plural.h"
#include "tools/svg.h"

#define MOST_CELLS 256
#define SHADES 12
#define SIDE 768
#define LEFT 80
#define TOP 56
#define KEY_LEFT (LEFT + SIDE + 24)
#define KEY_STEP 18
#define LEAST_GAP 3 /* between boundaries, in pixels: closer ones would hide the matrix */

struct plot {
	const char *name;
	const struct gnn_contents *contents;
	struct gnn_partition partition;
	uint32_t cell_nodes; /* along each side of a cell */
	uint32_t cell_count; /* along each side of the matrix */
	uint64_t *edges;     /* by cell */
	uint64_t most;
};

static const char *const boundary_styles[GNN_LEVEL_COUNT] = {
	[GNN_PARTS] = "stroke=\"#2ca02c\" stroke-width=\"1\"",
	[GNN_CHUNKS] = "stroke=\"#ff7f0e\" stroke-width=\"1\"",
	[GNN_GROUPS] = "stroke=\"#d62728\" stroke-width=\"2\"",
};

static int count_run(void *context, const struct gnn_run *run, struct gnn_error *err)
{
	const struct plot *plot = context;
	uint64_t *row = plot->edges + (size_t)(run->node / plot->cell_nodes) * plot->cell_count;

	(void)err;
	for (uint32_t i = 0; i < run->count; i++)
		row[run->indices[i] / plot->cell_nodes]++;
	return 0;
}

/* 0 for an empty cell, and otherwise from 1 to SHADES, by the logarithm. */
static unsigned shade_of(const struct plot *plot, uint64_t edges)
{
	if (edges == 0 || edges == plot->most)
		return edges ? SHADES : 0;
	return 1 + (unsigned)((SHADES - 1) * log((double)edges) / log((double)plot->most));
}

static unsigned colour_of(unsigned shade)
{
	static const unsigned light[] = { 0xc6, 0xdb, 0xef };
	static const unsigned dark[] = { 0x04, 0x1c, 0x4c };
	unsigned colour = 0;

	for (size_t i = 0; i < GNN_COUNT(light); i++)
		colour = colour << 8 |
			 (light[i] - (light[i] - dark[i]) * (shade - 1) / (SHADES - 1));
	return colour;
}

/* One path, with a stroke for each run of cells in a row. */
static void draw_shade(FILE *file, const struct plot *plot, unsigned shade)
{
	fprintf(file, "<path stroke=\"#%06x\" d=\"M0 0", colour_of(shade));
	for (uint32_t y = 0; y < plot->cell_count; y++) {
		const uint64_t *row = plot->edges + (size_t)y * plot->cell_count;

		for (uint32_t x = 0; x < plot->cell_count; x++) {
			uint32_t start = x;

			while (x < plot->cell_count && shade_of(plot, row[x]) == shade)
				x++;
			if (x > start)
				fprintf(file, "M%" PRIu32 " %" PRIu32 "h%" PRIu32, start, y,
					x - start);
		}
	}
	fputs("\"/>\n", file);
}

static void draw_cells(FILE *file, const struct plot *plot)
{
	fprintf(file,
		"<g id=\"cells\" transform=\"scale(%.6g) translate(0 0.5)\" fill=\"none\" "
		"shape-rendering=\"crispEdges\">\n",
		(double)SIDE / plot->cell_count);
	for (unsigned shade = 1; shade <= SHADES; shade++)
		draw_shade(file, plot, shade);
	fputs("</g>\n", file);
}

static double place_of(const struct plot *plot, uint64_t node)
{
	return (double)node * SIDE / ((double)plot->cell_count * plot->cell_nodes);
}

/* Parts are squares on the diagonal, which hold the edges that are not cut. */
static void draw_boundaries(FILE *file, const struct plot *plot, enum gnn_level level)
{
	const struct gnn_division *division = &plot->partition.levels[level];
	double last = 0;

	fprintf(file, "<path id=\"%ss\" fill=\"none\" %s d=\"M0 0", gnn_level_name(level),
		boundary_styles[level]);
	for (uint32_t i = 0; i < division->count; i++) {
		double start = place_of(plot, gnn_range_start(division, i));
		double end = place_of(plot, division->ends[i]);

		if (end - last < LEAST_GAP)
			continue;
		if (level == GNN_PARTS)
			fprintf(file, "M%.1f %.1fH%.1fV%.1fH%.1fz", start, start, end, end, start);
		else if (i + 1 < division->count)
			fprintf(file, "M%.1f 0V%dM0 %.1fH%d", end, SIDE, end, SIDE);
		last = end;
	}
	fputs("\"/>\n", file);
}

/* 1, 2 or 5 times a power of ten, for up to eight ticks. */
static uint64_t tick_step(uint32_t node_count)
{
	static const unsigned factors[] = { 1, 2, 5 };

	for (uint64_t power = 1;; power *= 10)
		for (size_t i = 0; i < GNN_COUNT(factors); i++)
			if (node_count / (factors[i] * power) < 8)
				return factors[i] * power;
}

static void draw_axes(FILE *file, const struct plot *plot)
{
	uint32_t node_count = plot->contents->node_count;
	char text[24];

	fprintf(file, "<rect width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#444\"/>\n", SIDE,
		SIDE);
	for (uint64_t node = 0; node <= node_count; node += tick_step(node_count)) {
		double place = place_of(plot, node);

		fprintf(file, "<path stroke=\"#444\" d=\"M%.1f %dv5M0 %.1fh-5\"/>\n", place, SIDE,
			place);
		snprintf(text, sizeof(text), "%" PRIu64, node);
		svg_text(file, place, SIDE + 20, "middle", text);
		svg_text(file, -8, place + 4, "end", text);
	}
	svg_text(file, SIDE / 2.0, SIDE + 42, "middle", "source (rows are destinations)");
}

static void draw_shade_key(FILE *file, const struct plot *plot)
{
	char text[64];

	svg_text(file, KEY_LEFT, TOP + 10, "start", "edges in a cell of");
	snprintf(text, sizeof(text), "%" PRIu32 " x %" PRIu32, plot->cell_nodes, plot->cell_nodes);
	svg_text(file, KEY_LEFT, TOP + 26, "start", text);
	for (unsigned shade = SHADES; shade >= (plot->most > 1 ? 1 : SHADES); shade--) {
		int y = TOP + 36 + KEY_STEP * (int)(SHADES - shade);

		fprintf(file,
			"<rect x=\"%d\" y=\"%d\" width=\"18\" height=\"%d\" fill=\"#%06x\"/>\n",
			KEY_LEFT, y, KEY_STEP, colour_of(shade));
		snprintf(text, sizeof(text), "%" PRIu64, shade == SHADES ? plot->most : 1);
		if (shade == 1 || shade == SHADES)
			svg_text(file, KEY_LEFT + 26, y + 13, "start", text);
	}
}

static void draw_boundary_key(FILE *file, const struct plot *plot, enum gnn_level level)
{
	uint32_t count = plot->partition.levels[level].count;
	int y = TOP + 70 + KEY_STEP * (SHADES + (int)level);
	char text[32];

	fprintf(file, "<path %s d=\"M%d %dh18\"/>\n", boundary_styles[level], KEY_LEFT, y);
	snprintf(text, sizeof(text), "%" PRIu32 " %s%s", count, gnn_level_name(level),
		 gnn_plural(count));
	svg_text(file, KEY_LEFT + 26, y + 4, "start", text);
}

static void draw(FILE *file, const void *context)
{
	const struct plot *plot = context;
	unsigned levels = plot->partition.levels[GNN_PARTS].count ? GNN_LEVEL_COUNT : 0;
	char title[384];

	snprintf(title, sizeof(title), "%s: %" PRIu32 " nodes, %" PRIu64 " edges", plot->name,
		 plot->contents->node_count, plot->contents->edge_count);
	svg_text(file, LEFT + SIDE / 2.0, TOP - 20, "middle", title);
	fprintf(file, "<g transform=\"translate(%d %d)\">\n", LEFT, TOP);
	draw_cells(file, plot);
	for (enum gnn_level level = 0; level < levels; level++)
		draw_boundaries(file, plot, level);
	draw_axes(file, plot);
	fputs("</g>\n", file);
	if (plot->most)
		draw_shade_key(file, plot);
	for (enum gnn_level level = 0; level < levels; level++)
		draw_boundary_key(file, plot, level);
}

static int measure(struct plot *plot, struct gnn_dataset *dataset, struct gnn_error *err)
{
	uint32_t node_count = GNN_MAX(plot->contents->node_count, 1);
	size_t cells;

	plot->cell_nodes = (uint32_t)gnn_divide_up(node_count, MOST_CELLS);
	plot->cell_count = (uint32_t)gnn_divide_up(node_count, plot->cell_nodes);
	cells = (size_t)plot->cell_count * plot->cell_count;
	plot->edges = gnn_alloc(cells, sizeof(*plot->edges), err);
	if (!plot->edges || gnn_partition_load(dataset, &plot->partition, err) < 0 ||
	    gnn_dataset_scan_csr(dataset, GNN_EDGE_OFFSETS, count_run, plot, err) < 0)
		return -1;
	for (size_t cell = 0; cell < cells; cell++)
		plot->most = GNN_MAX(plot->most, plot->edges[cell]);
	return 0;
}

int plot_adjacency(struct gnn_dataset *dataset, const char *path, struct gnn_error *err)
{
	struct plot plot = { basename(gnn_dataset_path(dataset)), gnn_dataset_contents(dataset) };
	struct svg_picture picture = { KEY_LEFT + 150, TOP + SIDE + 60, draw, &plot };
	int status;

	if (gnn_dataset_need_graph(dataset, "--plot", err) < 0)
		return -1;
	status = measure(&plot, dataset, err);
	if (status == 0)
		status = svg_write(path, &picture, err);
	gnn_partition_clear(&plot.partition);
	gnn_free(plot.edges);
	return status;
}
