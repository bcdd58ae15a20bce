#include "formats/frames/layout.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "lib/file.h"
#include "lib/memory.h"

#define BUFFER_BYTES (32 * GNN_KIB)

const struct gnn_frames_identity gnn_frames_identities[] = {
	[GNN_STREAM_FRAMES] = { "\211GNNSTR\n", "batch stream", "run gnn-sample again" },
	[GNN_MODEL_FRAMES] = { "\211GNNMOD\n", "model", "restore it, or train it again" },
	[GNN_CHECKPOINT_FRAMES] = { "\211GNNCKP\n", "checkpoint", "remove it to start afresh" },
};

struct gnn_frame_writer {
	int fd;
	const char *name;
	uint64_t frame_number;
	XXH3_state_t *hash;
	struct gnn_frame_entry *entries;
	const void **values;
	size_t count;
	bool failed;
	struct gnn_error error;
	size_t buffered;
	char buffer[BUFFER_BYTES];
};

static void write_out(struct gnn_frame_writer *writer, const void *data, size_t bytes)
{
	if (!writer->failed)
		writer->failed =
			gnn_write(writer->fd, data, bytes, writer->name, &writer->error) < 0;
}

static void flush(struct gnn_frame_writer *writer)
{
	write_out(writer, writer->buffer, writer->buffered);
	writer->buffered = 0;
}

static void put(struct gnn_frame_writer *writer, const void *data, size_t bytes)
{
	if (bytes == 0)
		return;
	XXH3_64bits_update(writer->hash, data, bytes);
	if (writer->buffered + bytes > BUFFER_BYTES)
		flush(writer);
	if (bytes > BUFFER_BYTES) {
		write_out(writer, data, bytes);
		return;
	}
	memcpy(writer->buffer + writer->buffered, data, bytes);
	writer->buffered += bytes;
}

struct gnn_frame_writer *gnn_frame_writer_open(enum gnn_frames_kind kind, int fd, const char *name,
					       struct gnn_error *err)
{
	struct gnn_frames_preamble preamble = { .version = GNN_FRAMES_VERSION };
	struct gnn_frame_writer *writer = gnn_alloc(1, sizeof(*writer), err);

	if (!writer)
		return NULL;
	writer->fd = fd;
	writer->name = name;
	writer->hash = XXH3_createState();
	if (!writer->hash) {
		gnn_error_set(err, "out of memory");
		gnn_free(writer);
		return NULL;
	}
	XXH3_64bits_reset(writer->hash);
	memcpy(preamble.magic, gnn_frames_identities[kind].magic, GNN_MAGIC_BYTES);
	put(writer, &preamble, sizeof(preamble));
	return writer;
}

void gnn_frame_writer_close(struct gnn_frame_writer *writer)
{
	if (!writer)
		return;
	XXH3_freeState(writer->hash);
	gnn_free(writer->entries);
	gnn_free((void *)writer->values);
	gnn_free(writer);
}

void gnn_frame_add(struct gnn_frame_writer *writer, const char *name, enum gnn_type type,
		   uint64_t count, const void *values)
{
	struct gnn_frame_entry entry = { "", type, count };

	if (writer->failed || GNN_GROW(writer->entries, writer->count + 1, &writer->error) < 0 ||
	    GNN_GROW(writer->values, writer->count + 1, &writer->error) < 0) {
		writer->failed = true;
		return;
	}
	snprintf(entry.name, sizeof(entry.name), "%s", name);
	writer->entries[writer->count] = entry;
	writer->values[writer->count++] = values;
}

void gnn_frame_add_text(struct gnn_frame_writer *writer, const char *name, const char *text)
{
	gnn_frame_add(writer, name, GNN_U8, strlen(text), text);
}

void gnn_frame_add_fields(struct gnn_frame_writer *writer, const struct gnn_field *fields)
{
	for (const struct gnn_field *field = fields; field->name; field++)
		gnn_frame_add(writer, field->name, field->type, field->count, field->data);
}

int gnn_frame_write(struct gnn_frame_writer *writer, struct gnn_error *err)
{
	static const char padding[GNN_FRAME_ALIGNMENT];
	struct gnn_frame_head head = { writer->count, writer->count * sizeof(*writer->entries) };
	uint64_t checksum;

	for (size_t i = 0; i < writer->count; i++)
		head.body_bytes +=
			gnn_round_up(gnn_entry_bytes(&writer->entries[i]), sizeof(padding));
	head.checksum = XXH3_64bits_withSeed(&head, offsetof(struct gnn_frame_head, checksum),
					     writer->frame_number);
	put(writer, &head, sizeof(head));
	XXH3_64bits_reset_withSeed(writer->hash, writer->frame_number++);
	put(writer, writer->entries, writer->count * sizeof(*writer->entries));
	for (size_t i = 0; i < writer->count; i++) {
		uint64_t bytes = gnn_entry_bytes(&writer->entries[i]);

		put(writer, writer->values[i], bytes);
		put(writer, padding, -bytes % sizeof(padding));
	}
	checksum = XXH3_64bits_digest(writer->hash);
	put(writer, &checksum, sizeof(checksum));
	flush(writer);
	writer->count = 0;
	if (writer->failed)
		*err = writer->error;
	return writer->failed ? -1 : 0;
}

int gnn_frames_save(enum gnn_frames_kind kind, const char *path,
		    void (*fill)(const void *context, struct gnn_frame_writer *writer),
		    const void *context, struct gnn_error *err)
{
	struct gnn_output *output = gnn_output_open(path, err);
	struct gnn_frame_writer *writer =
		output ? gnn_frame_writer_open(kind, output->fd, output->path, err) : NULL;
	int status = -1;

	if (writer) {
		fill(context, writer);
		status = gnn_frame_write(writer, err);
	}
	if (status == 0)
		status = gnn_frame_write(writer, err);
	if (status == 0)
		status = gnn_output_commit(output, err);
	gnn_frame_writer_close(writer);
	gnn_output_close(output);
	return status;
}
