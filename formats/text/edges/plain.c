/*
 * The fast path, for lines whose ids are plain 32-bit numbers. It accepts nothing that the general
 * path would read otherwise, and stops at any line of which it is unsure.
 */
#include <endian.h>
#include <math.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "formats/text/edges/edges.h"

#define EACH_BYTE(value) (0x0101010101010101u * (value))
#define RUN_LINES 4096
#define WIDEST 16
#define UNUSED GNN_EDGE_PART_COUNT

struct run {
	const struct gnn_cursor *cursor;
	char delimiter; /* its first byte */
	uint32_t width;
	uint8_t parts[WIDEST];
	uint32_t *ids[2];
	float *weights;
	double *times;
};

/* Eight digits, the first in the lowest byte. */
static inline uint32_t join_digits(uint64_t digits)
{
	digits = (digits * (1 + (10 << 8))) >> 8 & 0x00ff00ff00ff00ff;
	digits = (digits * (1 + (100 << 16))) >> 16 & 0x0000ffff0000ffff;
	return (uint32_t)((digits * (1 + (10000ull << 32))) >> 32);
}

static const char *scan_long_id(const char *at, uint64_t digits, uint32_t *id)
{
	uint64_t value = join_digits(digits);

	if (*at == '0')
		return NULL;
	for (at += 8; gnn_is_digit(*at) && value <= UINT32_MAX; at++)
		value = value * 10 + (uint64_t)(*at - '0');
	*id = (uint32_t)value;
	return value <= UINT32_MAX ? at : NULL;
}

/* Reads eight bytes at once, which the piece's padding allows. */
static inline const char *scan_id(const char *at, uint32_t *id)
{
	uint64_t digits, others;
	unsigned count;

	memcpy(&digits, at, sizeof(digits));
	digits = le64toh(digits) ^ EACH_BYTE('0');
	others = ((digits + EACH_BYTE(0x80 - 10)) | digits) & EACH_BYTE(0x80);
	if (others == 0)
		return scan_long_id(at, digits, id);
	count = (unsigned)__builtin_ctzll(others) / 8;
	if (count == 0 || ((digits & 0xff) == 0 && count > 1))
		return NULL;
	*id = join_digits(digits << (64 - 8 * count));
	return at + count;
}

static const char *pass_padded_delimiter(const struct gnn_cursor *cursor, const char *at)
{
	if (gnn_dialect_has_blanks(&cursor->dialect)) {
		if (*at != ' ' && *at != '\t')
			return NULL;
		while (*at == ' ' || *at == '\t')
			at++;
		return at;
	}
	if (strncmp(at, cursor->dialect.delimiter, cursor->delimiter_bytes) != 0)
		return NULL;
	for (at += cursor->delimiter_bytes; *at == ' ';)
		at++;
	return at;
}

static inline const char *pass_delimiter(const struct run *run, const char *at)
{
	if (*at == run->delimiter && at[1] > ' ' && run->cursor->delimiter_bytes == 1)
		return at + 1;
	return pass_padded_delimiter(run->cursor, at);
}

static inline const char *pass_line_end(const struct run *run, const char *at)
{
	if (*at == '\n')
		return at + 1;
	while (*at == '\r' || *at == ' ' || *at == '\t' ||
	       (*at == run->delimiter && run->cursor->delimiter_bytes == 1))
		at++;
	return *at == '\n' ? at + 1 : NULL;
}

static inline const char *scan_pair(const struct run *run, const char *at, size_t line)
{
	at = scan_id(at, &run->ids[0][line]);
	at = at ? pass_delimiter(run, at) : NULL;
	at = at ? scan_id(at, &run->ids[1][line]) : NULL;
	return at ? pass_line_end(run, at) : NULL;
}

#ifdef __SSE2__
/*
 * The commonest line of all: two ids of up to seven digits, a delimiter and a line feed. One look
 * finds where both end, so the next line need not wait for this one's numbers.
 */
static size_t scan_short_pairs(const struct run *run, const char **start)
{
	const char *at = *start, *end = run->cursor->end;
	uint32_t *sources = run->ids[0], *targets = run->ids[1];
	const char delimiter = run->delimiter;
	size_t line = 0;

	for (; line < RUN_LINES && end - at >= 16; line++) {
		__m128i text = _mm_loadu_si128((const __m128i *)at);
		__m128i lowered = _mm_sub_epi8(text, _mm_set1_epi8('0' - 128));
		unsigned others =
			_mm_movemask_epi8(_mm_cmpgt_epi8(lowered, _mm_set1_epi8(9 - 128))) |
			3 << 16;
		size_t first = (size_t)__builtin_ctz(others);
		size_t both = (size_t)__builtin_ctz(others & (others - 1));
		size_t second = both - first - 1;
		uint64_t source, target;

		if (first - 1 >= 7 || second - 1 >= 7 || at[first] != delimiter ||
		    at[both] != '\n' || (at[0] == '0' && first > 1) ||
		    (at[first + 1] == '0' && second > 1))
			break;
		memcpy(&source, at, sizeof(source));
		memcpy(&target, at + first + 1, sizeof(target));
		sources[line] = join_digits((source & EACH_BYTE(15)) << (64 - 8 * first));
		targets[line] = join_digits((target & EACH_BYTE(15)) << (64 - 8 * second));
		at += both + 1;
	}
	*start = at;
	return line;
}
#else
static size_t scan_short_pairs(const struct run *run, const char **start)
{
	(void)run;
	(void)start;
	return 0;
}
#endif

static const char *pass_unused(const struct gnn_cursor *cursor, const char *at)
{
	if (!gnn_is_digit(*at) && (gnn_lower(*at) < 'a' || gnn_lower(*at) > 'z'))
		return NULL;
	while (!cursor->stops[(unsigned char)*at])
		at++;
	return at;
}

static const char *scan_value(const struct run *run, unsigned part, const char *at, size_t line)
{
	bool commas = run->cursor->dialect.decimal_comma;
	const char *first = at;
	double value = 0;

	at = gnn_scan_number(at, run->cursor->end, commas && run->delimiter != ',', &value);
	if (at && commas && gnn_cell_has(gnn_cell_between(first, at), '.'))
		return NULL;
	if (part == GNN_EDGE_PART_WEIGHT)
		run->weights[line] = (float)value;
	else
		run->times[line] = value;
	return isfinite((float)value) ? at : NULL;
}

static inline const char *scan_part(const struct run *run, unsigned part, const char *at,
				    size_t line)
{
	if (part <= GNN_EDGE_PART_TARGET)
		return scan_id(at, &run->ids[part][line]);
	return part == UNUSED ? pass_unused(run->cursor, at) : scan_value(run, part, at, line);
}

static inline const char *scan_line(const struct run *run, const char *at, size_t line)
{
	at = scan_part(run, run->parts[0], at, line);
	for (uint32_t column = 1; at && column < run->width; column++) {
		at = pass_delimiter(run, at);
		at = at ? scan_part(run, run->parts[column], at, line) : NULL;
	}
	return at ? pass_line_end(run, at) : NULL;
}

static size_t scan_run(const struct run *run, const char **start)
{
	bool pairs = run->width == 2 && run->parts[0] == GNN_EDGE_PART_SOURCE;
	const char *at = *start, *end = run->cursor->end;
	size_t line = pairs && run->cursor->delimiter_bytes == 1 ? scan_short_pairs(run, &at) : 0;

	for (; line < RUN_LINES && at < end; line++) {
		const char *next;

		while (*at == ' ')
			at++;
		next = pairs ? scan_pair(run, at, line) : scan_line(run, at, line);
		if (!next)
			break;
		at = next;
	}
	*start = at;
	return line;
}

static bool suits(const struct gnn_edge_plan *plan, const struct gnn_parsed *batch)
{
	const struct gnn_dialect *dialect = &plan->file->dialect;

	if (batch->fields[GNN_FIELD_SOURCES].is_text || batch->fields[GNN_FIELD_TARGETS].is_text)
		return false;
	return plan->file->width <= WIDEST && plan->attributes == GNN_NO_COLUMN &&
	       !dialect->wrapped && strchr(" \t,;|:", dialect->delimiter[0]);
}

static struct run start_run(const struct gnn_edge_plan *plan, const struct gnn_cursor *cursor)
{
	struct run run = { .cursor = cursor,
			   .delimiter = cursor->dialect.delimiter[0],
			   .width = plan->file->width };

	memset(run.parts, UNUSED, sizeof(run.parts));
	for (int part = 0; part < GNN_EDGE_PART_COUNT; part++)
		if (plan->columns[part] != GNN_NO_COLUMN)
			run.parts[plan->columns[part]] = (uint8_t)part;
	return run;
}

static int read_run(const struct gnn_edge_plan *plan, struct gnn_cursor *cursor,
		    struct gnn_parsed *batch, size_t *count, struct gnn_error *err)
{
	static const enum gnn_field fields[] = { GNN_FIELD_SOURCES, GNN_FIELD_TARGETS,
						 GNN_FIELD_WEIGHTS, GNN_FIELD_TIMES };
	static const enum gnn_type types[] = { GNN_U32, GNN_U32, GNN_F32, GNN_F64 };
	struct run run = start_run(plan, cursor);
	void *room[GNN_EDGE_PART_COUNT] = { NULL };

	for (int part = 0; part < GNN_EDGE_PART_COUNT; part++) {
		if (plan->columns[part] == GNN_NO_COLUMN)
			continue;
		room[part] = gnn_parsed_reserve(&batch->fields[fields[part]], types[part],
						RUN_LINES, err);
		if (!room[part])
			return -1;
	}
	run.ids[0] = room[GNN_EDGE_PART_SOURCE];
	run.ids[1] = room[GNN_EDGE_PART_TARGET];
	run.weights = room[GNN_EDGE_PART_WEIGHT];
	run.times = room[GNN_EDGE_PART_TIME];
	*count = scan_run(&run, &cursor->at);
	for (int part = 0; part < GNN_EDGE_PART_COUNT; part++)
		if (room[part])
			gnn_parsed_commit(&batch->fields[fields[part]], *count);
	cursor->next_line += *count;
	return gnn_parsed_add_records(batch, cursor->next_line - *count, *count, err);
}

int gnn_edges_read_plain(const struct gnn_edge_plan *plan, struct gnn_cursor *cursor,
			 struct gnn_parsed *batch, struct gnn_error *err)
{
	size_t count = RUN_LINES;

	if (plan->features.count || plan->file->dialect.escaped)
		return 0;
	while (count == RUN_LINES && suits(plan, batch))
		if (read_run(plan, cursor, batch, &count, err) < 0)
			return -1;
	return 0;
}
