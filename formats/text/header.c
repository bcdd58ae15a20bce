/*
 * Finds where the records start, and what their columns are called. A header shows itself by
 * words above numbers, or by usual names. A line is passed over as a title only if it cannot be
 * a record, and never in silence.
 */
#include <string.h>

#include "formats/text/columns.h"
#include "lib/memory.h"
#include "lib/plural.h"
#include "lib/types.h"

#define MOST_TITLE_ROWS 12
#define JUDGED_COLUMNS 64
#define JUDGED_ROWS 200

struct search {
	struct gnn_text_file *file;
	const struct gnn_text_hints *hints;
	uint32_t usual_count; /* of cells, with empty ones at the end */
	uint32_t body_width;  /* without them */
};

/* How a row compares with those below it. */
struct evidence {
	uint32_t usual;   /* cells with usual names */
	uint32_t typed;   /* cells with names that the user gave */
	uint32_t words;   /* cells with words above numbers or dates */
	uint32_t numbers; /* cells with numbers above numbers or dates */
	uint32_t filled;
	bool usual_above_numbers;
};

static uint32_t filled_width(const struct gnn_text_row *row)
{
	uint32_t width = row->count;

	while (width > 1 && row->cells[width - 1].bytes == 0)
		width--;
	return width;
}

static bool is_value(struct gnn_cell cell)
{
	double seconds;
	bool truth;

	return gnn_cell_is_number(cell, true) || gnn_cell_date(cell, &seconds) ||
	       gnn_cell_truth(cell, &truth);
}

static bool has_values_from(const struct search *search, uint32_t first, uint32_t column)
{
	const struct gnn_text_file *file = search->file;
	uint32_t values = 0, words = 0;

	for (uint32_t i = first; i < file->sample_count && i < JUDGED_ROWS; i++) {
		if (file->sample[i].count != search->usual_count || column >= search->usual_count)
			continue;
		if (is_value(file->sample[i].cells[column]))
			values++;
		else
			words += !gnn_cell_is_missing(file->sample[i].cells[column]);
	}
	return values > 0 && 10 * words <= values;
}

static bool is_usual(struct gnn_cell name, const struct gnn_text_hints *hints)
{
	enum gnn_text_purpose purpose = hints->purpose;

	if (hints->interactions && gnn_name_rank(name, GNN_ITEM_ID_NAMES " item title genres") >= 0)
		return true;
	if (hints->interactions && purpose == GNN_TEXT_EDGES &&
	    gnn_name_rank(name, GNN_USER_NAMES " " GNN_ITEM_NAMES) >= 0)
		return true;
	if (purpose == GNN_TEXT_EDGES)
		return gnn_name_rank(name,
				     GNN_SOURCE_NAMES " " GNN_TARGET_NAMES " " GNN_WEIGHT_NAMES
						      " " GNN_TIME_NAMES " start end") >= 0;
	if (purpose == GNN_TEXT_LIST &&
	    gnn_name_rank(name, GNN_TRAIN_NAMES " " GNN_VALID_NAMES " " GNN_TEST_NAMES
						" " GNN_PART_NAMES) >= 0)
		return true;
	return gnn_name_rank(name, GNN_ID_NAMES " " GNN_WEAK_ID_NAMES " " GNN_LABEL_NAMES) >= 0;
}

static bool is_typed(struct gnn_cell name, const struct gnn_text_hints *hints)
{
	for (size_t i = 0; i < GNN_COUNT(hints->names); i++)
		if (hints->names[i] && gnn_name_is_typed(name, hints->names[i]))
			return true;
	return false;
}

static struct gnn_cell without_digits(struct gnn_cell cell)
{
	while (cell.bytes && gnn_is_digit(cell.text[cell.bytes - 1]))
		cell.bytes--;
	return cell;
}

/* Equal, or numbered alike, as node1 and node17 are. */
static bool are_akin(struct gnn_cell name, struct gnn_cell value)
{
	struct gnn_cell stem = without_digits(name);

	return stem.bytes < name.bytes ? gnn_cell_equal(stem, without_digits(value))
				       : gnn_cell_equal(name, value);
}

/* A value such as the class `target` or the part `train` recurs; a name recurs only as a header. */
static bool recurs(const struct gnn_text_file *file, const struct gnn_text_row *row,
		   uint32_t column)
{
	for (uint32_t i = 0; i < file->sample_count; i++) {
		const struct gnn_text_row *other = &file->sample[i];
		uint32_t beside = column == 0 ? 1 : 0;

		if (other->line <= row->line || other->count != row->count ||
		    !are_akin(row->cells[column], other->cells[column]))
			continue;
		if (row->count == 1 || !gnn_cell_equal(other->cells[beside], row->cells[beside]))
			return true;
	}
	return false;
}

/* R leaves out the name of the column of row names. */
static bool lacks_first_name(const struct search *search, const struct gnn_text_row *row)
{
	return row->count + 1 == search->body_width && row->cells[0].quoted &&
	       row->cells[row->count - 1].quoted &&
	       search->file->sample[search->file->sample_count - 1].cells[0].quoted;
}

static struct evidence weigh(const struct search *search, const struct gnn_text_row *row,
			     uint32_t below)
{
	struct evidence found = { 0 };
	uint32_t shift = lacks_first_name(search, row);

	for (uint32_t i = 0; i < row->count; i++) {
		struct gnn_cell cell = row->cells[i];
		bool numeric, usual;

		if (cell.bytes == 0 || (i >= JUDGED_COLUMNS && i + 1 < row->count))
			continue;
		numeric = has_values_from(search, below, i + shift);
		usual = is_usual(cell, search->hints) && !recurs(search->file, row, i);
		found.filled++;
		found.usual += usual;
		found.typed += is_typed(cell, search->hints);
		found.numbers += numeric && is_value(cell);
		found.words += numeric && !is_value(cell) && !gnn_cell_is_missing(cell);
		found.usual_above_numbers |= usual && numeric;
	}
	return found;
}

/* `gene1, gene2` or `Person A, Person B`, where no record has a value of that stem. */
static bool names_a_pair(const struct gnn_text_file *file, const struct gnn_text_row *row)
{
	struct gnn_cell stem = row->cells[0];
	char endings[2];

	if (row->count < 2 || stem.bytes < 4 || stem.bytes != row->cells[1].bytes ||
	    file->sample_count < 2 || memcmp(stem.text, row->cells[1].text, --stem.bytes) != 0)
		return false;
	endings[0] = row->cells[0].text[stem.bytes];
	endings[1] = row->cells[1].text[stem.bytes];
	if (gnn_cell_rank(gnn_cell_between(endings, endings + 2), "12 ab") < 0 ||
	    strcspn(stem.text, "0123456789:/") < stem.bytes)
		return false;
	for (const struct gnn_text_row *other = row + 1; other < file->sample + file->sample_count;
	     other++)
		for (uint32_t i = 0; i < other->count && i < 2; i++)
			if (other->cells[i].bytes >= stem.bytes &&
			    memcmp(other->cells[i].text, stem.text, stem.bytes) == 0)
				return false;
	return true;
}

/* pandas numbers the columns that have no names: `,0,1,2` or `id,0,1,2`. */
static bool counts_columns(const struct gnn_text_row *row, uint32_t first)
{
	int64_t number;

	for (uint32_t i = first; i < row->count; i++)
		if (!gnn_cell_whole(row->cells[i], &number) || number != i - first)
			return false;
	return row->count > first;
}

static bool numbers_the_columns(const struct search *search, uint32_t index,
				const struct evidence *found)
{
	const struct gnn_text_file *file = search->file;
	const struct gnn_text_row *row = &file->sample[index];
	int64_t whole;

	if (counts_columns(row, 1) && (row->cells[0].bytes == 0 || found->usual))
		return index + 1 == file->sample_count || row[1].cells[0].bytes > 0;
	if (!counts_columns(row, 0) || row->count < 2 || index + 1 == file->sample_count)
		return false;
	/* Without an index, only what stands below tells `0,1,2` from a record. */
	for (uint32_t i = index + 1; i < file->sample_count; i++)
		if (gnn_cell_whole(file->sample[i].cells[0], &whole))
			return false;
	return true;
}

static bool is_header(const struct search *search, uint32_t index, const struct evidence *found)
{
	const struct gnn_text_file *file = search->file;
	const struct gnn_text_row *row = &file->sample[index];
	bool edges = search->hints->purpose == GNN_TEXT_EDGES;
	bool fits = lacks_first_name(search, row) ||
		    (filled_width(row) <= search->usual_count && row->count >= search->body_width);

	if (!fits)
		return found->usual >= 2 && !gnn_dialect_has_blanks(&file->dialect);
	if (numbers_the_columns(search, index, found) || found->usual_above_numbers)
		return found->filled >= GNN_MIN(2, search->body_width - 1);
	if (found->numbers || 2 * found->filled < GNN_MIN(search->body_width, JUDGED_COLUMNS))
		return false;
	if (found->filled == 1 && search->body_width > 1 && row->cells[0].bytes)
		return false;
	return found->words || found->typed || found->usual >= (edges ? 2u : 1u) ||
	       (edges && names_a_pair(file, row));
}

static bool follows_gap(const struct gnn_text_file *file, uint32_t index)
{
	return index > 0 && index < file->sample_count &&
	       file->sample[index].line > file->sample[index - 1].line + 1;
}

static bool has_record_shape(const struct search *search, const struct gnn_text_row *row)
{
	return row->count >= search->body_width && filled_width(row) <= search->usual_count &&
	       (search->body_width == 1 || filled_width(row) > 1);
}

static bool could_all_be_titles(const struct search *search, uint32_t count,
				const struct evidence *header)
{
	bool set_apart = header->usual || header->typed || follows_gap(search->file, count);

	for (uint32_t i = 0; i < count; i++) {
		const struct gnn_text_row *row = &search->file->sample[i];

		if (gnn_cell_is_number(row->cells[0], true))
			return false;
		if (has_record_shape(search, row) && !set_apart)
			return false;
		if (has_record_shape(search, row) && !header->words &&
		    !follows_gap(search->file, count) && header->usual < 2)
			return false;
	}
	return true;
}

/* Of several rows that could be the header, the one with the best names; or the sample's count. */
static uint32_t find_header_row(const struct search *search)
{
	const struct gnn_text_file *file = search->file;
	uint32_t best = file->sample_count;
	uint32_t best_score = 0;

	for (uint32_t i = 0; i < file->sample_count && i <= MOST_TITLE_ROWS; i++) {
		struct evidence found = weigh(search, &file->sample[i], i + 1);
		uint32_t score = (found.usual + found.typed) * 2 * JUDGED_COLUMNS + found.filled;
		bool better = score > best_score || (score == best_score && follows_gap(file, i));

		if (better && is_header(search, i, &found) &&
		    could_all_be_titles(search, i, &found)) {
			best = i;
			best_score = score;
		}
		if (gnn_cell_is_number(file->sample[i].cells[0], true))
			break;
	}
	return best;
}

/* word2vec and node2vec start with the counts of rows and of numbers a row. */
static bool states_size(const struct search *search)
{
	const struct gnn_text_row *row = search->file->sample;
	int64_t rows, width;

	return search->hints->purpose == GNN_TEXT_TABLE && search->file->sample_count > 1 &&
	       row->count == 2 && search->body_width > 2 && gnn_cell_whole(row->cells[0], &rows) &&
	       gnn_cell_whole(row->cells[1], &width) && width + 1 == search->body_width;
}

static uint32_t count_titles_without_header(const struct search *search)
{
	const struct gnn_text_file *file = search->file;
	uint32_t count = 0;

	if (states_size(search))
		return 1;
	while (count < file->sample_count && count < MOST_TITLE_ROWS &&
	       !has_record_shape(search, &file->sample[count]) &&
	       !gnn_cell_is_number(file->sample[count].cells[0], true))
		count++;
	if (count == file->sample_count || search->hints->purpose == GNN_TEXT_LIST)
		return 0;
	return follows_gap(file, count) || has_values_from(search, count, 0) ? count : 0;
}

static int keep_names(struct gnn_text_file *file, const struct gnn_cell *cells, uint32_t count,
		      uint32_t shift, struct gnn_error *err)
{
	file->names = gnn_alloc(file->width, sizeof(*file->names), err);
	for (uint32_t i = 0; file->names && i < file->width; i++) {
		struct gnn_cell cell =
			i >= shift && i - shift < count ? cells[i - shift] : gnn_cell_of("");

		file->names[i] = gnn_alloc(cell.bytes + 1, 1, err);
		if (!file->names[i])
			return -1;
		gnn_cell_unescape(cell, file->dialect.quote, file->names[i]);
	}
	return file->names ? 0 : -1;
}

/* The line before `start` without its marks, if it is a comment; else nothing. */
static struct gnn_cell comment_before(const struct gnn_text_file *file, const char *start)
{
	const char *text = file->head.text;
	const char *at = start > text ? memrchr(text, '\n', (size_t)(start - 1 - text)) : NULL;

	at = at ? at + 1 : text;
	if (start - at > 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0)
		at += 3;
	if (at == start || !gnn_is_comment_mark(*at))
		return gnn_cell_between(start, start);
	return gnn_cell_between(at + strspn(at, "#% \t"), start);
}

/* SNAP and numpy.savetxt put the header in a comment. */
static int take_commented_header(const struct search *search, struct gnn_error *err)
{
	struct gnn_text_file *file = search->file;
	struct gnn_cell comment = comment_before(file, file->sample[0].start);
	struct gnn_cursor cursor = { 0 };
	int status = 0;

	gnn_cursor_start(&cursor, &file->dialect, comment.text, comment.bytes, 0);
	if (gnn_cursor_next(&cursor, err) > 0 && cursor.count == file->width) {
		struct gnn_text_row row = { .cells = cursor.cells, .count = cursor.count };
		struct evidence found = weigh(search, &row, 0);
		bool id_first = search->hints->purpose != GNN_TEXT_EDGES &&
				!gnn_dialect_has_blanks(&file->dialect) &&
				gnn_name_rank(cursor.cells[0], GNN_ID_NAMES) >= 0;

		if (found.usual >= 2 || found.typed || id_first)
			status = keep_names(file, cursor.cells, cursor.count, 0, err);
	}
	gnn_cursor_free(&cursor);
	return status;
}

static int take_header(const struct search *search, const struct gnn_text_row *row,
		       struct gnn_error *err)
{
	struct gnn_text_file *file = search->file;
	uint32_t shift = lacks_first_name(search, row);

	file->width = filled_width(row) + shift;
	if (row->count >= search->body_width)
		file->width = GNN_MAX(file->width, search->body_width);
	/* A record could equal a header of numbers. */
	if (!is_value(row->cells[0]))
		file->header = *row;
	else if (!counts_columns(row, 0))
		gnn_warn(file->env,
			 "%s:%u: took this line of numbers for a header; --header applies to every "
			 "file",
			 file->name, row->line);
	return keep_names(file, row->cells, row->count, shift, err);
}

static void tell_of_titles(const struct gnn_text_file *file, uint32_t count, bool has_header)
{
	const struct gnn_text_row *first = file->sample;
	struct gnn_cell line = gnn_cell_trimmed(gnn_cell_between(first->start, first->stop));

	(has_header || is_value(first->cells[0]) ? gnn_note : gnn_warn)(
		file->env, "%s:%u: passed over %u line%s of title, from '%s'", file->name,
		first->line, count, gnn_plural(count), gnn_cell_shown(line).text);
}

/* Comments above the first record go with the titles, unless they might be records. */
static void start_body(struct gnn_text_file *file, uint32_t first)
{
	uint32_t kept = 0;

	if (first > 0) {
		const struct gnn_text_row *last = &file->sample[first - 1];

		file->body_offset = (size_t)(last->stop - file->head.text);
		file->body_line = last->line;
		for (const char *at = last->start; at < last->stop; at++)
			file->body_line += *at == '\n';
	}
	while (file->body_offset < file->head.bytes) {
		const char *at = file->head.text + file->body_offset;
		const char *stop = memchr(at, '\n', file->head.bytes - file->body_offset);
		bool names = file->names && first == 0;

		if (!gnn_is_comment_mark(*at) || ((unsigned char)at[1] > ' ' && !names))
			break;
		file->body_offset += (size_t)(stop + 1 - at);
		file->body_line++;
	}
	for (uint32_t i = first; i < file->sample_count; i++) {
		const struct gnn_text_row *row = &file->sample[i];
		bool repeat = file->header.cells && row->count > 1 && file->header.count > 1 &&
			      gnn_cell_equal(row->cells[0], file->header.cells[0]) &&
			      gnn_cell_equal(row->cells[1], file->header.cells[1]);

		if (row->count >= file->width && filled_width(row) <= file->width && !repeat)
			file->sample[kept++] = *row;
	}
	file->sample_count = kept;
}

static void measure(struct search *search)
{
	const struct gnn_text_file *file = search->file;
	bool one_column = file->dialect.delimiter[0] == '\n';
	uint32_t least = one_column || search->hints->purpose == GNN_TEXT_LIST ? 1 : 2;
	uint32_t rows;

	search->usual_count = gnn_text_usual_count(file, least, &rows);
	if (rows == 0 && search->hints->purpose != GNN_TEXT_EDGES)
		search->usual_count = 1;
	search->body_width = search->hints->purpose == GNN_TEXT_EDGES ? 2 : 1;
	for (uint32_t i = 0; i < file->sample_count; i++)
		if (file->sample[i].count == search->usual_count)
			search->body_width =
				GNN_MAX(search->body_width, filled_width(&file->sample[i]));
}

int gnn_text_find_header(struct gnn_text_file *file, const struct gnn_text_hints *hints,
			 struct gnn_error *err)
{
	struct search search = { .file = file, .hints = hints };
	uint32_t index = file->sample_count, titles;
	bool found;

	measure(&search);
	file->width = search.body_width;
	if (hints->header != GNN_HEADER_NO)
		index = find_header_row(&search);
	found = index < file->sample_count;
	titles = found ? index : count_titles_without_header(&search);
	if (!found && titles == 0 && file->sample_count && hints->header != GNN_HEADER_NO &&
	    take_commented_header(&search, err) < 0)
		return -1;
	found |= hints->header == GNN_HEADER_YES && !file->names && titles < file->sample_count;
	if (found && take_header(&search, &file->sample[titles], err) < 0)
		return -1;
	if (titles)
		tell_of_titles(file, titles, found);
	start_body(file, titles + found);
	return 0;
}
