#include "formats/json/json.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "formats/matrices/lines.h"
#include "lib/memory.h"
#include "lib/types.h"

#define BLOCK_BYTES (64 * GNN_KIB)
#define MAX_TOKEN_BYTES GNN_MIB

struct parser {
	const struct gnn_json_visitor *visitor;
	void *context;
	struct gnn_error *err;
	yajl_handle handle;
	unsigned depth;
	bool keyed;
	char *key_text;
	struct gnn_cell key;
	uint64_t idle_bytes; /* since the last token; the library buffers them */

	uint64_t offset; /* of what is yet to be parsed */
	uint64_t line;
	uint64_t line_offset;
};

/* yajl's callbacks return whether to go on. */
static int begin_entry(struct parser *parser, bool is_list)
{
	return parser->visitor->begin(parser->context, parser->keyed ? &parser->key : NULL, is_list,
				      parser->err) == 0;
}

static int end_entry(struct parser *parser)
{
	return !parser->visitor->end || parser->visitor->end(parser->context, parser->err) == 0;
}

static int refuse_shape(struct parser *parser)
{
	gnn_error_set(parser->err, "expected an object of values or of flat lists, such as "
				   "{\"id\": [1, 2]}");
	return 0;
}

static int on_value(struct parser *parser, const void *text, size_t bytes, bool quoted)
{
	const struct gnn_cell value = { text, (uint32_t)bytes, quoted };

	parser->idle_bytes = 0;
	if (parser->depth == 0)
		return refuse_shape(parser);
	if (parser->depth == 1 && !begin_entry(parser, false))
		return 0;
	if (parser->visitor->value(parser->context, value, parser->err) < 0)
		return 0;
	return parser->depth > 1 || end_entry(parser);
}

static int on_null(void *parser)
{
	return on_value(parser, "", 0, false);
}

static int on_boolean(void *parser, int truth)
{
	return on_value(parser, truth ? "1" : "0", 1, false);
}

static int on_number(void *parser, const char *text, size_t bytes)
{
	return on_value(parser, text, bytes, false);
}

static int on_string(void *parser, const unsigned char *text, size_t bytes)
{
	return on_value(parser, text, bytes, true);
}

static int on_key(void *context, const unsigned char *text, size_t bytes)
{
	struct parser *parser = context;

	parser->idle_bytes = 0;
	if (GNN_GROW(parser->key_text, bytes + 1, parser->err) < 0)
		return 0;
	memcpy(parser->key_text, text, bytes);
	parser->key = gnn_cell_between(parser->key_text, parser->key_text + bytes);
	return 1;
}

static int on_object(void *context)
{
	struct parser *parser = context;

	parser->keyed = true;
	return parser->depth++ == 0 || refuse_shape(parser);
}

static int on_array(void *context)
{
	struct parser *parser = context;

	parser->idle_bytes = 0;
	if (parser->depth == 2)
		return refuse_shape(parser);
	return parser->depth++ == 0 || begin_entry(parser, true);
}

static int on_close(void *context)
{
	struct parser *parser = context;

	return --parser->depth == 0 || end_entry(parser);
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_close,
	.yajl_start_array = on_array,
	.yajl_end_array = on_close,
};

static void advance(struct parser *parser, const char *text, size_t bytes)
{
	struct gnn_cell rest = gnn_cell_between(text, text + bytes), line;

	for (; gnn_take_line(&rest, &line); parser->line++)
		parser->line_offset = parser->offset + (uint64_t)(rest.text - text);
	parser->offset += bytes;
}

static int explain(struct parser *parser, yajl_status status)
{
	unsigned char *reason;

	if (status != yajl_status_error)
		return status == yajl_status_ok ? 0 : -1;
	reason = yajl_get_error(parser->handle, 0, NULL, 0);
	gnn_error_set(
		parser->err, "the JSON is malformed or truncated (%.*s); write any NaN as null",
		reason ? (int)strcspn((char *)reason, ".\n") : 0, reason ? (char *)reason : "");
	yajl_free_error(parser->handle, reason);
	return -1;
}

static int feed(struct parser *parser, const char *text, size_t bytes)
{
	yajl_status status;

	if (parser->idle_bytes > MAX_TOKEN_BYTES)
		return gnn_fail(parser->err, "a value is longer than %s",
				gnn_size_text(MAX_TOKEN_BYTES).text);
	parser->idle_bytes += bytes;
	status = yajl_parse(parser->handle, (const unsigned char *)text, bytes);
	if (status != yajl_status_ok)
		bytes = GNN_MIN(bytes, yajl_get_bytes_consumed(parser->handle));
	advance(parser, text, bytes);
	return explain(parser, status);
}

static int fail_here(const struct parser *parser, const struct gnn_source *source)
{
	return gnn_fail_at(parser->err, "%s:%" PRIu64 ":%" PRIu64, gnn_source_name(source),
			   parser->line + 1, parser->offset - parser->line_offset);
}

static int feed_all(struct parser *parser, struct gnn_source *source, char *block)
{
	size_t head_bytes;
	const char *head = (const char *)gnn_source_peek(source, &head_bytes);
	size_t mark_bytes = (size_t)(gnn_lines_raw_head(source).text - head);
	int64_t got = gnn_source_read(source, block, mark_bytes, parser->err);

	while (got >= 0 && (got = gnn_source_read(source, block, BLOCK_BYTES, parser->err)) > 0)
		if (feed(parser, block, (size_t)got) < 0)
			return fail_here(parser, source);
	if (got < 0)
		return -1;
	if (explain(parser, yajl_complete_parse(parser->handle)) < 0)
		return fail_here(parser, source);
	return 0;
}

static int parser_open(struct parser *parser)
{
	parser->handle = yajl_alloc(&callbacks, NULL, parser);
	return parser->handle ? 0 : gnn_fail(parser->err, "out of memory");
}

static void parser_close(struct parser *parser)
{
	if (parser->handle)
		yajl_free(parser->handle);
	gnn_free(parser->key_text);
}

int gnn_json_read(struct gnn_source *source, const struct gnn_json_visitor *visitor, void *context,
		  struct gnn_error *err)
{
	struct parser parser = { .visitor = visitor, .context = context, .err = err };
	char *block = gnn_alloc(BLOCK_BYTES, 1, err);
	int status = block && parser_open(&parser) == 0 ? feed_all(&parser, source, block) : -1;

	parser_close(&parser);
	gnn_free(block);
	return status;
}

void gnn_json_preview(const struct gnn_source *source, const struct gnn_json_visitor *visitor,
		      void *context)
{
	struct gnn_error ignored;
	struct parser parser = { .visitor = visitor, .context = context, .err = &ignored };
	struct gnn_cell head = gnn_lines_raw_head(source);

	if (parser_open(&parser) == 0)
		feed(&parser, head.text, head.bytes);
	parser_close(&parser);
}

/* A row of a table may start with a bracket too, but then a second row is not JSON. */
bool gnn_json_detect(const struct gnn_source *source)
{
	struct gnn_cell head = gnn_lines_raw_head(source);
	char mark = gnn_first_mark(head);
	yajl_handle handle;
	bool sound;

	if (mark != '[')
		return mark == '{';
	handle = yajl_alloc(NULL, NULL, NULL);
	if (!handle)
		return false;
	sound = yajl_parse(handle, (const unsigned char *)head.text, head.bytes) == yajl_status_ok;
	yajl_free(handle);
	return sound;
}
