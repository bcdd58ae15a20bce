/*
 * Finds the delimiter by trying each on the first lines. One that is rare inside values beats one
 * that is common there, unless the other plainly makes more sense of the lines.
 */
#include <string.h>

#include "formats/text/file.h"

#define TRIAL_ROWS 100

/* From the rarest inside values to the most common. */
static const char *const delimiters[] = { "::", "\t", ";", ",", "|", GNN_BLANKS };

struct trial {
	const char *delimiter;
	bool plausible;
	uint32_t split_rows;
	uint32_t alike_rows;
	bool leads_with_a_number;
	bool leads_with_numbers;
	bool has_loose_ends; /* cells end in another delimiter, as `1,` does in `1, 2` */
	bool commas_are_decimal;
};

/* Counts over the later rows, which are surely not titles. */
struct tail {
	uint32_t rows;
	uint32_t split;
	uint32_t alike;
	uint32_t one_number;
	uint32_t two_numbers;
	uint32_t loose;
	uint32_t decimal_commas;
	uint32_t other_commas;
};

static bool is_most(uint32_t count, uint32_t total)
{
	return count && 5 * count >= 4 * total;
}

static bool is_word_of_lists(struct gnn_cell cell)
{
	return gnn_cell_rank(cell, "true false train valid val validation test") >= 0;
}

static void count_row(const struct gnn_text_row *row, uint32_t usual, struct tail *tail)
{
	struct gnn_cell first = row->cells[0];
	bool number = gnn_cell_is_number(first, true);

	tail->rows++;
	if (row->count < 2)
		return;
	tail->split++;
	tail->alike += row->count == usual;
	tail->one_number += number || is_word_of_lists(row->cells[1]);
	tail->two_numbers += number && gnn_cell_is_number(row->cells[1], true);
	tail->loose += !first.quoted && first.bytes && strchr(",;|", first.text[first.bytes - 1]);
	tail->loose += gnn_cell_rank(row->cells[1], ", ; | ::") >= 0;
	for (uint32_t i = 0; i < row->count; i++) {
		if (!gnn_cell_has(row->cells[i], ','))
			continue;
		if (i >= 2 && gnn_cell_is_number(row->cells[i], true))
			tail->decimal_commas++;
		else
			tail->other_commas++;
	}
}

/* Names and labels hold blanks, so a file that may have one column needs more proof of them. */
static bool blanks_are_plausible(const struct gnn_text_file *file, enum gnn_text_purpose purpose,
				 const struct tail *tail, uint32_t usual)
{
	if (purpose == GNN_TEXT_EDGES || 2 * tail->one_number >= tail->rows)
		return true;
	if (purpose == GNN_TEXT_TABLE)
		return is_most(tail->alike, tail->rows);
	if (file->sample_count == 1)
		return true;
	const struct gnn_text_row *last = &file->sample[file->sample_count - 1];

	return is_most(tail->alike, tail->rows) && last->count == usual &&
	       gnn_cell_is_number(last->cells[usual - 1], false);
}

static struct trial judge(const struct gnn_text_file *file, const char *delimiter,
			  enum gnn_text_purpose purpose)
{
	struct trial trial = { .delimiter = delimiter };
	uint32_t usual = gnn_text_usual_count(file, 2, &trial.alike_rows);
	struct tail tail = { 0 };

	for (uint32_t i = 0; i < file->sample_count; i++) {
		trial.split_rows += file->sample[i].count > 1;
		if (i >= file->sample_count / 2)
			count_row(&file->sample[i], usual, &tail);
	}
	trial.plausible = trial.split_rows && (2 * trial.split_rows >= file->sample_count ||
					       is_most(tail.split, tail.rows));
	if (trial.plausible && gnn_dialect_has_blanks(&file->dialect))
		trial.plausible = blanks_are_plausible(file, purpose, &tail, usual);
	trial.leads_with_numbers = is_most(tail.two_numbers, tail.split);
	trial.leads_with_a_number = is_most(tail.one_number, tail.split);
	trial.has_loose_ends = is_most(tail.loose, tail.split);
	trial.commas_are_decimal = tail.decimal_commas && !tail.other_commas;
	return trial;
}

static bool beats(const struct trial *common, const struct trial *rare)
{
	bool blanks = strcmp(common->delimiter, GNN_BLANKS) == 0;

	if (!common->plausible || !rare->plausible)
		return common->plausible ||
		       (!rare->plausible && common->split_rows > rare->split_rows);
	if (common->has_loose_ends || !is_most(common->alike_rows, rare->alike_rows))
		return false;
	if (common->leads_with_numbers != rare->leads_with_numbers)
		return common->leads_with_numbers;
	/* Inside IPv6 addresses and qualified names, :: parts nothing. */
	if (rare->delimiter[0] == ':' && !rare->leads_with_a_number)
		return common->alike_rows >= rare->alike_rows;
	if (rare->delimiter[0] == ',' && common->commas_are_decimal)
		return true;
	if (blanks && rare->delimiter[0] != '\t' && common->split_rows <= rare->split_rows)
		return false;
	return common->alike_rows > rare->alike_rows &&
	       (!blanks || common->leads_with_numbers || common->split_rows > rare->split_rows);
}

static void set_delimiter(struct gnn_dialect *dialect, const char *delimiter)
{
	memcpy(dialect->delimiter, delimiter, strlen(delimiter) + 1);
	/* Files parted by :: never quote, and their titles may start with a quotation mark. */
	dialect->quote = strcmp(delimiter, "::") == 0 ? 0 : '"';
}

static int try_delimiters(struct gnn_text_file *file, enum gnn_text_purpose purpose,
			  struct gnn_error *err)
{
	struct trial best = { .delimiter = GNN_BLANKS };

	for (size_t i = 0; i < GNN_COUNT(delimiters); i++) {
		struct trial trial;

		set_delimiter(&file->dialect, delimiters[i]);
		if (gnn_text_split_head(file, TRIAL_ROWS, err) < 0)
			return -1;
		trial = judge(file, delimiters[i], purpose);
		if (beats(&trial, &best))
			best = trial;
	}
	set_delimiter(&file->dialect, best.plausible || purpose == GNN_TEXT_EDGES
					      ? best.delimiter
					      : GNN_NO_DELIMITER);
	return 0;
}

static int take_typed_delimiter(struct gnn_dialect *dialect, const char *typed,
				struct gnn_error *err)
{
	static const char *const meanings[] = { "\t",       "\t",       ",",
						";",        "|",        GNN_BLANKS,
						GNN_BLANKS, GNN_BLANKS, GNN_NO_DELIMITER };
	int rank = gnn_cell_rank(gnn_cell_of(typed),
				 "tab \\t comma semicolon pipe space blank blanks none");

	if (rank >= 0)
		typed = meanings[rank];
	else if (!*typed || strlen(typed) > 4 || strpbrk(typed, "\"\r\n") ||
		 (typed[0] == ' ' && typed[1]))
		return gnn_fail_misuse(err,
				       "--delimiter '%s': give up to 4 characters, or tab, comma, "
				       "semicolon, pipe, blanks or none",
				       typed);
	set_delimiter(dialect, typed);
	return 0;
}

/* Excel heeds a first line of `sep=;`. */
static bool take_stated_delimiter(struct gnn_text_file *file)
{
	const char *text = file->head.text;
	const char *stop = file->head.bytes ? memchr(text, '\n', file->head.bytes) : text;
	const char *mark = memmem(text, (size_t)(stop - text), "sep=", 4);

	if (!mark || mark - text > 4 || stop - mark > 7 || !mark[4] || !strchr(",;|\t", mark[4]))
		return false;
	set_delimiter(&file->dialect, (char[]){ mark[4], '\0' });
	file->body_offset = (size_t)(stop + 1 - text);
	file->body_line = 2;
	return true;
}

static bool is_wrapped(const struct gnn_text_row *row)
{
	struct gnn_cell line = gnn_cell_trimmed(gnn_cell_between(row->start, row->stop));

	if (line.bytes && line.text[line.bytes - 1] == ',')
		line.bytes--;

	struct gnn_cell inside = gnn_cell_unbracketed(line);

	return inside.bytes < line.bytes && line.text[0] != '{' && gnn_cell_has(inside, ',') &&
	       !gnn_cell_has(inside, line.text[0]);
}

static int find_wrapping(struct gnn_text_file *file, struct gnn_error *err)
{
	set_delimiter(&file->dialect, GNN_NO_DELIMITER);
	if (gnn_text_split_head(file, TRIAL_ROWS, err) < 0)
		return -1;
	file->dialect.wrapped = file->sample_count > 0;
	for (uint32_t i = 0; i < file->sample_count; i++)
		file->dialect.wrapped &= is_wrapped(&file->sample[i]);
	return 0;
}

static bool is_single_quoted(struct gnn_cell cell)
{
	return !cell.quoted && cell.bytes >= 2 && cell.text[0] == '\'' &&
	       cell.text[cell.bytes - 1] == '\'';
}

static void find_quote(struct gnn_text_file *file)
{
	uint32_t single = 0;

	for (uint32_t i = 0; i < file->sample_count; i++)
		single += is_single_quoted(file->sample[i].cells[0]);
	if (2 * single > file->sample_count)
		file->dialect.quote = '\'';
}

/* Commas are decimal beside semicolons or where some surely are, unless points are in use. */
static void find_decimal_mark(struct gnn_text_file *file)
{
	bool semicolons = file->dialect.delimiter[0] == ';';
	bool commas = false, points = false, lists = false;

	for (uint32_t i = 0; i < file->sample_count; i++) {
		for (uint32_t k = 0; k < file->sample[i].count; k++) {
			struct gnn_cell cell = file->sample[i].cells[k];
			bool comma = gnn_cell_has(cell, ',');
			bool number = gnn_cell_is_number(cell, true);

			commas |= comma && number && !gnn_cell_may_be_thousands(cell, ',');
			points |= !comma && number && gnn_cell_has(cell, '.');
			lists |= comma && !number && gnn_is_digit(cell.text[0]) &&
				 strspn(cell.text, "0123456789,") >= cell.bytes;
		}
	}
	file->dialect.decimal_comma = semicolons ? commas || !points : commas && !lists && !points;
}

int gnn_text_find_dialect(struct gnn_text_file *file, const struct gnn_text_hints *hints,
			  struct gnn_error *err)
{
	bool stated = take_stated_delimiter(file);

	if (hints->escaped) {
		file->dialect = (struct gnn_dialect){ .delimiter = "\t", .escaped = true };
		return 0;
	}
	if (hints->delimiter) {
		if (take_typed_delimiter(&file->dialect, hints->delimiter, err) < 0)
			return -1;
	} else if (!stated) {
		if (find_wrapping(file, err) < 0 || try_delimiters(file, hints->purpose, err) < 0)
			return -1;
	}
	if (gnn_text_split_head(file, 10 * TRIAL_ROWS, err) < 0)
		return -1;
	find_quote(file);
	find_decimal_mark(file);
	return 0;
}
