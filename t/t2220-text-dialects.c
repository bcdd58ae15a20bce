/* Random graphs and tables, written in random dialects, come back the same, line numbers and all.
 */
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "lib/random.h"
#include "t/tap.h"
#include "t/text/recorder.h"

#define SMALL_TRIALS 600
#define LARGE_TRIALS 12
#define LARGE_ROWS 30000
#define PICK(array) ((array)[below(GNN_COUNT(array))])

enum ids {
	SMALL_NUMBERS,
	LARGE_NUMBERS,
	NAMES,
	AWKWARD_NAMES,
	ID_STYLES
};

struct text {
	FILE *stream;
	char *data;
	size_t bytes;
};

struct writer {
	const char *delimiter;
	const char *newline;
	const char *encoding;
	enum ids ids;
	bool table, header, weights, quote_all, trailing, noisy;

	struct text file;
	struct text columns[3];
	struct text lines;
	unsigned line;
};

static uint64_t key, counter;

static uint32_t below(uint32_t bound)
{
	return gnn_random_below(gnn_random(key, counter++), bound);
}

static void open_text(struct text *text)
{
	text->stream = open_memstream(&text->data, &text->bytes);
}

static void list(struct text *text, const char *value)
{
	fprintf(text->stream, "%s%s", ftell(text->stream) ? "," : "", value);
}

static void end_line(struct writer *out)
{
	fputs(out->newline, out->file.stream);
	out->line++;
}

static void put_cell(struct writer *out, const char *value, bool first)
{
	bool quote = out->quote_all || strpbrk(value, " ,;|\t\n\"#");

	fprintf(out->file.stream, "%s%s", first ? "" : out->delimiter, quote ? "\"" : "");
	for (; *value; value++) {
		out->line += *value == '\n';
		if (*value == '"')
			fputc('"', out->file.stream);
		fputc(*value, out->file.stream);
	}
	fputs(quote ? "\"" : "", out->file.stream);
}

static void make_id(const struct writer *out, unsigned node, char *id, size_t size)
{
	static const char *const oddities[] = { "a, b", "x;y", "say \"hi\" ", "two\nlines", "#é|" };

	if (out->ids == SMALL_NUMBERS)
		snprintf(id, size, "%u", node);
	else if (out->ids == LARGE_NUMBERS)
		snprintf(id, size, "%llu", (unsigned long long)gnn_mix64(node) >> (29 + node % 16));
	else if (out->ids == NAMES)
		snprintf(id, size, "né%u", node);
	else
		snprintf(id, size, "%s%u", oddities[node % GNN_COUNT(oddities)], node);
}

static void put_row(struct writer *out, unsigned row, unsigned rows)
{
	char cells[3][40], line[16];

	make_id(out, out->table ? row : below(rows), cells[0], sizeof(cells[0]));
	make_id(out, below(rows), cells[1], sizeof(cells[1]));
	snprintf(cells[2], sizeof(cells[2]), "%g", ((int)below(2000) - 500) / 8.0);
	snprintf(line, sizeof(line), "%u", out->line);
	list(&out->lines, line);
	for (int i = 0; i < 3; i++)
		list(&out->columns[i], cells[i]);
	if (out->delimiter[0] == ';' && strchr(cells[2], '.'))
		*strchr(cells[2], '.') = ',';
	put_cell(out, cells[0], true);
	put_cell(out, cells[out->table ? 2 : 1], false);
	if (out->weights)
		put_cell(out, cells[out->table ? 1 : 2], false);
	fputs(out->trailing ? out->delimiter : "", out->file.stream);
}

static void put_file(struct writer *out, unsigned rows)
{
	static const char *const names[2][3] = { { "Source", "Target", "Weight" },
						 { "ID", "size", "Label" } };

	if (out->header && out->noisy) {
		fputs("An export of the network", out->file.stream);
		end_line(out);
		end_line(out);
	}
	for (int i = 0; out->header && i < 2 + out->weights; i++)
		put_cell(out, names[out->table][i], i == 0);
	for (unsigned row = 0; row < rows; row++) {
		if (row || out->header)
			end_line(out);
		if (out->noisy && below(50) == 0) {
			fputs(below(2) ? "# it's a \"remark" : "  ", out->file.stream);
			end_line(out);
		}
		put_row(out, row, rows);
	}
	if (below(2))
		end_line(out);
}

static void encode(struct text *text, const char *encoding)
{
	iconv_t converter = iconv_open(encoding, "UTF-8");
	size_t room = 2 * text->bytes + 4, left = room;
	char *encoded = malloc(room), *to = encoded, *from = text->data;

	if (iconv(converter, &from, &text->bytes, &to, &left) != 0)
		abort();
	iconv_close(converter);
	free(text->data);
	text->data = encoded;
	text->bytes = room - left;
}

static struct writer choose_dialect(void)
{
	static const char *const delimiters[] = { " ", "\t", ",", ";", "|", ", ", "   ", "::" };
	static const char *const newlines[] = { "\n", "\n", "\r\n", "\r" };
	static const char *const encodings[] = { "UTF-8", "UTF-8", "UTF-16", "ISO-8859-1" };
	struct writer out = { .line = 1 };

	out.delimiter = PICK(delimiters);
	out.newline = PICK(newlines);
	out.encoding = PICK(encodings);
	out.ids = below(out.delimiter[0] == ':' ? AWKWARD_NAMES : ID_STYLES);
	out.table = below(3) == 0;
	out.header = below(2);
	out.weights = out.table || below(2);
	out.quote_all = out.delimiter[0] != ':' && below(4) == 0;
	out.trailing = below(5) == 0;
	out.noisy = below(2);
	return out;
}

static char *expected_transcript(const struct writer *out)
{
	const struct text *columns = out->columns;
	struct text text;

	open_text(&text);
	if (out->table)
		fprintf(text.stream, "ids=%s features=%s labels=%s", columns[0].data,
			columns[2].data, columns[1].data);
	else
		fprintf(text.stream, "sources=%s targets=%s%s%s", columns[0].data, columns[1].data,
			out->weights ? " weights=" : "", out->weights ? columns[2].data : "");
	fclose(text.stream);
	return text.data;
}

static bool comes_back(uint64_t seed, unsigned most_rows, struct gnn_pool *pool)
{
	struct gnn_import_options options = { 0 };
	struct recording got;
	struct writer out;
	struct text *texts[] = { &out.file, &out.lines, out.columns, out.columns + 1,
				 out.columns + 2 };
	char *expected;
	bool same;

	key = gnn_mix64(seed);
	counter = 0;
	out = choose_dialect();
	for (size_t i = 0; i < GNN_COUNT(texts); i++)
		open_text(texts[i]);
	put_file(&out, most_rows / 8 + below(most_rows));
	for (size_t i = 0; i < GNN_COUNT(texts); i++)
		fclose(texts[i]->stream);
	encode(&out.file, out.encoding);
	record(&got, out.file.data, out.file.bytes, out.table ? GNN_INPUT_NODES : GNN_INPUT_GRAPH,
	       &options, pool);
	expected = expected_transcript(&out);
	same = got.transcript && strcmp(got.transcript, expected) == 0 &&
	       strcmp(got.lines, out.lines.data) == 0;
	if (!same)
		fprintf(stderr, "# seed %u: %s\n# wanted %.200s\n# got %.200s\n", (unsigned)seed,
			got.said, expected, got.transcript ? got.transcript : "an error");
	recording_free(&got);
	free(expected);
	for (size_t i = 0; i < GNN_COUNT(texts); i++)
		free(texts[i]->data);
	return same;
}

static bool first_fault_is_reported(struct gnn_pool *pool)
{
	struct gnn_import_options options = { 0 };
	struct recording got;
	struct text text;
	bool right;

	open_text(&text);
	for (unsigned line = 1; line <= 200000; line++)
		fputs(line % 70000 ? "12345 678\n" : "12345\n", text.stream);
	fclose(text.stream);
	record(&got, text.data, text.bytes, GNN_INPUT_GRAPH, &options, pool);
	right = !got.transcript && strstr(got.said, "in:70000: expected 2 fields");
	recording_free(&got);
	free(text.data);
	return right;
}

int main(void)
{
	struct gnn_error err;
	struct gnn_pool *pool = gnn_pool_new(3, &err);
	unsigned failures = 0;

	for (uint64_t seed = 0; seed < SMALL_TRIALS; seed++)
		failures += !comes_back(seed, 40, NULL);
	tap_check(failures == 0, "small files come back the same");
	failures = 0;
	for (uint64_t seed = 0; seed < LARGE_TRIALS; seed++)
		failures += !comes_back(SMALL_TRIALS + seed, 2 * LARGE_ROWS, pool);
	tap_check(failures == 0, "files of many pieces come back the same from three threads");
	tap_check(first_fault_is_reported(pool), "of several faults, the first is reported");
	gnn_pool_free(pool);
	return tap_done();
}
