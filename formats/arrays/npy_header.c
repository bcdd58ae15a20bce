/* The header of an npy file: a signature, a length, and a Python dict of three entries. */
#include "formats/arrays/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES 6
#define MAX_STRING_BYTES (1 << 20)
#define WORD_BYTES 32

struct parser {
	const unsigned char *at;
	const unsigned char *end;
};

bool gnn_npy_detect(const struct gnn_source *source)
{
	return gnn_source_starts_with(source, MAGIC, MAGIC_BYTES);
}

static bool accept(struct parser *parser, const char *token)
{
	size_t bytes = strlen(token);

	while (parser->at < parser->end && isspace(*parser->at))
		parser->at++;
	if ((size_t)(parser->end - parser->at) < bytes || memcmp(parser->at, token, bytes) != 0)
		return false;
	parser->at += bytes;
	return true;
}

static bool parse_word(struct parser *parser, char word[WORD_BYTES])
{
	size_t length = 0;
	unsigned char quote;

	accept(parser, "u");
	if (!accept(parser, "'") && !accept(parser, "\""))
		return false;
	quote = parser->at[-1];
	for (; parser->at < parser->end && *parser->at != quote; parser->at++) {
		if (length == WORD_BYTES - 1 || !isprint(*parser->at))
			return false;
		word[length++] = (char)*parser->at;
	}
	word[length] = '\0';
	return parser->at < parser->end && *parser->at++ == quote;
}

static bool parse_size(struct parser *parser, uint64_t *size)
{
	const unsigned char *start = parser->at;

	for (*size = 0; parser->at < parser->end && isdigit(*parser->at); parser->at++) {
		if (*size >= INT64_MAX / 10)
			return false;
		*size = *size * 10 + (uint64_t)(*parser->at - '0');
	}
	if (parser->at == start)
		return false;
	accept(parser, "L");
	return true;
}

static int malformed(struct gnn_error *err)
{
	return gnn_fail(err, "the npy header is malformed");
}

static int parse_shape(struct parser *parser, struct gnn_npy_header *header, struct gnn_error *err)
{
	if (!accept(parser, "("))
		return malformed(err);
	while (!accept(parser, ")")) {
		if (header->rank == GNN_NPY_MAX_RANK)
			return gnn_fail(err, "the array has more than %d dimensions",
					GNN_NPY_MAX_RANK);
		if (!parse_size(parser, &header->shape[header->rank++]))
			return malformed(err);
		if (!accept(parser, ","))
			return accept(parser, ")") ? 0 : malformed(err);
	}
	return 0;
}

static int parse_order(struct parser *parser, struct gnn_npy_header *header, struct gnn_error *err)
{
	header->column_major = accept(parser, "True");
	return header->column_major || accept(parser, "False") ? 0 : malformed(err);
}

static const struct number_code {
	const char *code;
	enum gnn_npy_kind kind;
	enum gnn_type type;
} number_codes[] = {
	{ "b1", GNN_NPY_BOOL, GNN_U8 },     { "u1", GNN_NPY_INTEGER, GNN_U8 },
	{ "i1", GNN_NPY_INTEGER, GNN_I8 },  { "u2", GNN_NPY_INTEGER, GNN_U16 },
	{ "i2", GNN_NPY_INTEGER, GNN_I16 }, { "u4", GNN_NPY_INTEGER, GNN_U32 },
	{ "i4", GNN_NPY_INTEGER, GNN_I32 }, { "u8", GNN_NPY_INTEGER, GNN_U64 },
	{ "i8", GNN_NPY_INTEGER, GNN_I64 }, { "f2", GNN_NPY_FLOAT, GNN_F16 },
	{ "f4", GNN_NPY_FLOAT, GNN_F32 },   { "f8", GNN_NPY_FLOAT, GNN_F64 },
};

static bool find_number_type(const char *code, size_t size, struct gnn_npy_header *header)
{
	header->item_bytes = size;
	for (size_t i = 0; i < GNN_COUNT(number_codes); i++) {
		if (strcmp(code, number_codes[i].code) == 0) {
			header->kind = number_codes[i].kind;
			header->type = number_codes[i].type;
			return true;
		}
	}

	/* As in NumPy, the widest float is this machine's long double. */
	header->kind = GNN_NPY_FLOAT;
	header->type = GNN_F64;
	return code[0] == 'f' && size == sizeof(long double);
}

static int refuse_type(const char *code, struct gnn_error *err)
{
	if (code[0] == 'c')
		return gnn_fail(err, "holds complex numbers; save their .real or their abs()");
	if (code[0] == 'M' || code[0] == 'm')
		return gnn_fail(err,
				"holds dates or durations; save them as seconds, with "
				".astype('%c8[s]').astype('int64')",
				code[0]);
	return gnn_fail(err, "holds the dtype '%s', which is neither numbers nor strings", code);
}

static int decode_type(const char *word, struct gnn_npy_header *header, struct gnn_error *err)
{
	const char *code = word + (word[0] && strchr("<>|=", word[0]));
	char *rest;
	size_t size;

	if (code[0] == '\0')
		return malformed(err);
	header->big_endian = word[0] == '>';
	if (code[0] == 'O') {
		header->kind = GNN_NPY_PICKLE;
		return 0;
	}
	size = strtoul(code + 1, &rest, 10);
	if (!isdigit((unsigned char)code[1]) || *rest != '\0')
		return refuse_type(code, err);
	if (code[0] != 'S' && code[0] != 'U')
		return find_number_type(code, size, header) ? 0 : refuse_type(code, err);
	if (size == 0 || size > MAX_STRING_BYTES / 4)
		return gnn_fail(err, "holds strings of %zu characters; the range is 1 to %d", size,
				MAX_STRING_BYTES / 4);
	header->kind = code[0] == 'S' ? GNN_NPY_BYTES : GNN_NPY_UNICODE;
	header->item_bytes = code[0] == 'S' ? size : 4 * size;
	return 0;
}

static int parse_type(struct parser *parser, struct gnn_npy_header *header, struct gnn_error *err)
{
	char word[WORD_BYTES];

	if (accept(parser, "["))
		return gnn_fail(err, "holds records; save each field as an array of its own, as in "
				     "numpy.savez(path, src=a['src'], dst=a['dst'])");
	return parse_word(parser, word) ? decode_type(word, header, err) : malformed(err);
}

static const struct entry {
	const char *key;
	int (*parse)(struct parser *parser, struct gnn_npy_header *header, struct gnn_error *err);
} entries[] = {
	{ "descr", parse_type },
	{ "fortran_order", parse_order },
	{ "shape", parse_shape },
};

static int parse_dict(struct parser *parser, struct gnn_npy_header *header, struct gnn_error *err)
{
	bool seen[GNN_COUNT(entries)] = { false };
	char key[WORD_BYTES];

	for (size_t n = 0; n < GNN_COUNT(entries); n++) {
		size_t i = 0;

		if (!accept(parser, n == 0 ? "{" : ",") || !parse_word(parser, key))
			return malformed(err);
		while (i < GNN_COUNT(entries) && strcmp(key, entries[i].key) != 0)
			i++;
		if (i == GNN_COUNT(entries) || seen[i] || !accept(parser, ":"))
			return malformed(err);
		seen[i] = true;
		if (entries[i].parse(parser, header, err) < 0)
			return -1;
	}
	accept(parser, ",");
	return accept(parser, "}") ? 0 : malformed(err);
}

/* Empty dimensions count as 1 in the bound, so that no product of dimensions can overflow. */
static int count_elements(struct gnn_npy_header *header, struct gnn_error *err)
{
	uint64_t room = INT64_MAX / GNN_MAX(header->item_bytes, 1);
	unsigned long_dimensions = 0;

	header->count = 1;
	for (unsigned i = 0; i < header->rank; i++) {
		if (header->shape[i] > room)
			return gnn_fail(err, "the npy header declares an impossibly large array");
		room /= GNN_MAX(header->shape[i], 1);
		header->count *= header->shape[i];
		long_dimensions += header->shape[i] > 1;
	}
	if (long_dimensions < 2 || header->count == 0)
		header->column_major = false;
	return 0;
}

int gnn_npy_parse_header(struct gnn_npy_header *header, const unsigned char *data, size_t bytes,
			 struct gnn_error *err)
{
	struct parser parser;
	uint32_t length = 0;
	size_t start;

	*header = (struct gnn_npy_header){ 0 };
	if (bytes < MAGIC_BYTES || memcmp(data, MAGIC, MAGIC_BYTES) != 0)
		return gnn_fail(err, "not an npy file");
	if (bytes < MAGIC_BYTES + 6)
		return gnn_fail(err, "the npy header is truncated");
	if (data[6] < 1 || data[6] > 3)
		return gnn_fail(err, "npy version %u.%u is unknown; versions 1 to 3 are read",
				data[6], data[7]);
	start = data[6] == 1 ? 10 : 12;
	memcpy(&length, data + 8, start - 8);
	header->data_offset = start + length;
	if (header->data_offset > GNN_SOURCE_PEEK_BYTES)
		return gnn_fail(err, "the npy header has %" PRIu32 " bytes; the limit is %zu",
				length, GNN_SOURCE_PEEK_BYTES - start);
	if (header->data_offset > bytes)
		return gnn_fail(err, "the npy header is truncated");
	parser = (struct parser){ data + start, data + header->data_offset };
	return parse_dict(&parser, header, err) < 0 ? -1 : count_elements(header, err);
}
