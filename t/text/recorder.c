#include "t/text/recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/source/source.h"
#include "formats/text/reader.h"

#define LINES GNN_FIELD_COUNT

struct list {
	FILE *stream;
	char *text;
	size_t bytes;
	size_t count;
};

struct gnn_sink_table {
	struct list lists[GNN_FIELD_COUNT + 1];
	uint32_t widths[GNN_FIELD_COUNT];
};

static struct gnn_sink_table only_table;
static struct recording *current;

struct gnn_sink_table *gnn_sink_add_table(struct gnn_sink *sink, const struct gnn_table_info *info,
					  struct gnn_error *err)
{
	(void)sink;
	(void)err;
	current->symmetric = info->symmetric;
	return &only_table;
}

static FILE *next_item(struct list *list)
{
	if (list->count++)
		fputc(',', list->stream);
	return list->stream;
}

static void write_values(struct list *list, const struct gnn_values *values)
{
	for (size_t i = 0; i < values->count; i++) {
		FILE *out = next_item(list);
		uint32_t start = values->ends && i ? values->ends[i - 1] : 0;

		if (values->ends)
			fwrite((const char *)values->data + start, 1, values->ends[i] - start, out);
		else if (values->type == GNN_U32)
			fprintf(out, "%u", ((const uint32_t *)values->data)[i]);
		else if (values->type == GNN_F32)
			fprintf(out, "%g", ((const float *)values->data)[i]);
		else
			fprintf(out, "%.15g", ((const double *)values->data)[i]);
	}
}

int gnn_sink_append(struct gnn_sink_table *table, const struct gnn_block *blocks, size_t count,
		    struct gnn_error *err)
{
	(void)err;
	for (const struct gnn_block *block = blocks; block < blocks + count; block++) {
		size_t records =
			block->fields[GNN_FIELD_SOURCES].count + block->fields[GNN_FIELD_IDS].count;

		for (int field = 0; field < GNN_FIELD_COUNT; field++)
			write_values(&table->lists[field], &block->fields[field]);
		for (size_t i = 0; i < records; i++)
			fprintf(next_item(&table->lists[LINES]), "%zu",
				(size_t)block->first_line + (block->lines ? block->lines[i] : i));
	}
	return 0;
}

void gnn_sink_set_width(struct gnn_sink_table *table, enum gnn_field field, uint32_t width,
			bool column_major)
{
	(void)column_major;
	table->widths[field] = width;
}

struct gnn_schema *gnn_sink_schema(struct gnn_sink_table *table)
{
	(void)table;
	return &current->schema;
}

int gnn_sink_offer_ids(struct gnn_sink_table *table, const char *column,
		       const struct gnn_values *sample, struct gnn_error *err)
{
	(void)table;
	return sample->count ? 0 : gnn_fail(err, "%s was offered without values", column);
}

static void say(enum gnn_severity severity, const char *message)
{
	size_t used = strlen(current->said);

	snprintf(current->said + used, sizeof(current->said) - used, "%s%s\n",
		 severity == GNN_WARNING ? "warning: " : "", message);
}

static char *transcribe(const struct gnn_sink_table *table)
{
	static const char *const names[GNN_FIELD_COUNT] = {
		[GNN_FIELD_SOURCES] = "sources",
		[GNN_FIELD_TARGETS] = "targets",
		[GNN_FIELD_WEIGHTS] = "weights",
		[GNN_FIELD_TIMES] = "times",
		[GNN_FIELD_IDS] = "ids",
		[GNN_FIELD_FEATURES] = "features",
		[GNN_FIELD_LABELS] = "labels",
		[GNN_FIELD_POSITIONS] = "positions",
		[GNN_FIELD_ROW_LENGTHS] = "lengths",
		[GNN_FIELD_ENTRY_COLUMNS] = "columns",
		[GNN_FIELD_ENTRY_VALUES] = "values",
	};
	struct list all = { 0 };

	all.stream = open_memstream(&all.text, &all.bytes);
	for (int field = 0; field < GNN_FIELD_COUNT; field++) {
		if (table->lists[field].count == 0)
			continue;
		fprintf(all.stream, "%s%s", all.count++ ? " " : "", names[field]);
		if (table->widths[field] > 1)
			fprintf(all.stream, "[%u]", table->widths[field]);
		fprintf(all.stream, "=%s", table->lists[field].text);
	}
	fclose(all.stream);
	return all.text;
}

void record(struct recording *out, const void *text, size_t bytes, enum gnn_input input,
	    const struct gnn_import_options *options, struct gnn_pool *pool)
{
	struct gnn_env env = { .pool = pool, .scratch_dir = ".", .say = say };
	struct gnn_reading reading = { .options = options, .env = &env };
	struct list *lists = only_table.lists;
	struct gnn_error err;
	struct gnn_source *source = gnn_source_open_memory("in", text, bytes, &env, &err);
	int status;

	*(current = out) = (struct recording){ 0 };
	only_table = (struct gnn_sink_table){ 0 };
	for (int i = 0; i <= LINES; i++)
		lists[i].stream = open_memstream(&lists[i].text, &lists[i].bytes);
	status = source ? gnn_text_reader.read(&reading, source, input, &err) : -1;
	gnn_source_close(source);
	for (int i = 0; i <= LINES; i++)
		fclose(lists[i].stream);
	if (status == 0)
		out->transcript = transcribe(&only_table);
	else
		snprintf(out->said, sizeof(out->said), "%s", err.message);
	out->lines = lists[LINES].text;
	for (int i = 0; i < LINES; i++)
		free(lists[i].text);
}

void recording_free(struct recording *recording)
{
	free(recording->transcript);
	free(recording->lines);
	gnn_schema_clear(&recording->schema);
}
