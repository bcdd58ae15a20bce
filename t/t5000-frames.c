/* Batch streams and models come back as they were written, or not at all. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/frames/layout.h"
#include "formats/frames/stream.h"
#include "t/store/fixture.h"
#include "t/tap.h"
#include "t/units/check.h"
#include "t/units/graph.h"
#include "trainer/model.h"
#include "trainer/network/weights.h"

#define BATCHES 2

struct image {
	bool (*read)(int fd);
	char bytes[8192];
	size_t size;
};

static const struct gnn_env env;
static struct gnn_error err;
static struct gnn_sample samples[BATCHES];
static struct gnn_model model;
static struct gnn_stream_header header = {
	{ { 2, { 2, 2 } }, .batch_size = 2 }, 30, { 30 }, { 1, TOY_ATTRIBUTES }
};

static bool read_samples(struct gnn_frame_reader *reader)
{
	struct gnn_stream_header found = { 0 };
	struct gnn_sample sample = { 0 };
	bool right = gnn_stream_read_header(reader, &found, &err) == 0;

	for (struct gnn_batch_id id = { GNN_TRAIN }; right && id.number < BATCHES; id.number++)
		right = gnn_stream_read_sample(reader, &found, id, &sample, &err) == 0 &&
			samples_equal(&sample, &samples[id.number]);
	gnn_sample_clear(&sample);
	return right && gnn_stream_finish(reader, &err) == 0;
}

static bool read_stream(int fd)
{
	char magic[GNN_MAGIC_BYTES];
	struct gnn_frame_reader *reader;
	bool right;

	if (!gnn_frames_have_magic(GNN_STREAM_FRAMES, magic, read(fd, magic, sizeof(magic)))) {
		gnn_error_set(&err, "no stream");
		return false;
	}
	reader = gnn_frame_reader_open(GNN_STREAM_FRAMES, fd, "input", &env, &err);
	right = reader && read_samples(reader);
	gnn_frame_reader_close(reader);
	return right;
}

static bool read_model(int fd)
{
	struct gnn_model found = { 0 };
	char path[32];
	bool right;

	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	right = gnn_model_load(&found, path, &env, &err) == 0 &&
		found.network->value_count == model.network->value_count &&
		!memcmp(found.values, model.values, model.network->value_count * sizeof(float));
	gnn_model_clear(&found);
	return right;
}

static bool is_read(const struct image *image, size_t size)
{
	int fd = memfd_create("image", 0);
	bool right;

	err.message[0] = '\0';
	right = pwrite(fd, image->bytes, size, 0) == (ssize_t)size && image->read(fd);
	close(fd);
	return right;
}

static bool is_refused(const struct image *image, size_t size, const char *words)
{
	return !is_read(image, size) && err.message[0] && says(&err, words);
}

static struct image take_image(bool (*reader)(int fd), int fd)
{
	struct image image = { reader };

	image.size = (size_t)pread(fd, image.bytes, sizeof(image.bytes), 0);
	close(fd);
	return image;
}

static struct image write_stream(void)
{
	int fd = memfd_create("stream", 0);
	struct gnn_frame_writer *writer = gnn_frame_writer_open(GNN_STREAM_FRAMES, fd, "out", &err);

	require(writer, &err);
	gnn_stream_add_header(writer, &header, "odd");
	require(gnn_frame_write(writer, &err) == 0, &err);
	for (struct gnn_batch_id id = { GNN_TRAIN }; id.number < BATCHES; id.number++) {
		gnn_stream_add_sample(writer, &id, &samples[id.number]);
		require(gnn_frame_write(writer, &err) == 0, &err);
	}
	require(gnn_frame_write(writer, &err) == 0, &err);
	gnn_frame_writer_close(writer);
	return take_image(read_stream, fd);
}

static struct image write_model(void)
{
	require(gnn_model_save(&model, "model", &err) == 0, &err);
	return take_image(read_model, open("model", O_RDONLY));
}

static void check_damage(const char *name, struct image image)
{
	bool truncations = true;
	bool flips = true;

	tap_check(is_read(&image, image.size), "a %s comes back", name);
	for (size_t at = 0; at < image.size; at++) {
		bool in_frames = at >= sizeof(struct gnn_frames_preamble);

		truncations &= is_refused(&image, at, in_frames ? "truncated" : "");
		image.bytes[at] ^= (char)(1 << at % 8);
		flips &= is_refused(&image, image.size, in_frames ? "damaged" : "");
		image.bytes[at] ^= (char)(1 << at % 8);
	}
	tap_check(truncations, "every truncation of a %s is an error", name);
	tap_check(flips, "every changed byte of a %s is an error", name);
	tap_check(is_refused(&image, image.size + 1, "more after"), "so is more after its end");
	image.bytes[GNN_MAGIC_BYTES] = 99;
	tap_check(is_refused(&image, image.size, "format version 99") && says(&err, name),
		  "a newer %s is refused by name", name);
}

static size_t frame_end(const struct image *image, size_t start)
{
	struct gnn_frame_head head;

	memcpy(&head, image->bytes + start, sizeof(head));
	return start + sizeof(head) + head.body_bytes + sizeof(head.checksum);
}

static bool notices_lost_frame(struct image image)
{
	size_t start = frame_end(&image, sizeof(struct gnn_frames_preamble));
	size_t end = frame_end(&image, start);

	memmove(image.bytes + start, image.bytes + end, image.size - end);
	return is_refused(&image, image.size - (end - start), "checksum");
}

/* The checksums are sound, so the reader must judge the value itself. */
static bool refuses_value(struct image (*write_image)(void), uint32_t *variable, uint32_t value)
{
	uint32_t original = *variable;
	struct image image;

	*variable = value;
	image = write_image();
	*variable = original;
	return is_refused(&image, image.size, "missing or wrong");
}

static void check_stream(void)
{
	struct gnn_sample *last = &samples[BATCHES - 1];
	struct gnn_schedule schedule;
	struct toy toy;

	toy_open(&toy, header.node_count, 4);
	schedule = toy_schedule(&toy, &toy.resident, header.sampling, NULL);
	require(gnn_schedule_produce(&schedule, 0, BATCHES, samples, 0, &err) == 0, &err);
	check_damage("batch stream", write_stream());
	tap_check(notices_lost_frame(write_stream()), "a lost frame is noticed");
	tap_check(refuses_value(write_stream, last->nodes, header.node_count) &&
			  refuses_value(write_stream, last->hops[0].sources,
					last->shape.node_counts[1]) &&
			  refuses_value(write_stream, &header.sampling.batch_size, 0) &&
			  refuses_value(write_stream, &header.sampling.fanout.hop_count, 17),
		  "impossible nodes, sources and options are refused");
	for (unsigned i = 0; i < BATCHES; i++)
		gnn_sample_clear(&samples[i]);
	gnn_hopper_free(schedule.hopper);
	toy_close(&toy);
}

static void check_model(void)
{
	model.settings = (struct gnn_settings){ "sage", 2, 2, 4, 3, 1, .norm = GNN_NORM_BATCH };
	model.schema = (struct gnn_schema){ 2, .label_type = GNN_LABELS_CLASS, .label_width = 3 };
	model.judging.positive = GNN_NO_CLASS;
	require(gnn_model_build(&model, &err) == 0, &err);
	gnn_weights_start(model.network, 1, model.values);
	check_damage("model", write_model());
	tap_check(refuses_value(write_model, &model.settings.hidden, 5) &&
			  refuses_value(write_model, &model.settings.in_width, 3) &&
			  refuses_value(write_model, &model.judging.positive, 3),
		  "settings that disagree with the weights or the schema are refused");
	tap_check(refuses_value(write_model, &model.judging.metric, GNN_METRIC_RMSE) &&
			  refuses_value(write_model, &model.judging.metric, GNN_METRIC_AUC),
		  "so is a metric that the labels cannot have");
	gnn_model_clear(&model);
}

int main(void)
{
	enter_temporary_directory();
	check_stream();
	check_model();
	return tap_done();
}
