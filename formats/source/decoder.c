/* The layer that decompresses: one or more whole streams, with nothing but zeros around them. */
#include "formats/source/layer.h"

#include <string.h>

#include "formats/source/codec.h"
#include "lib/memory.h"
#include "lib/types.h"

#define INPUT_BYTES (128 * GNN_KIB)
#define STEP_BYTES GNN_MIB /* the most that a library can touch before it is charged */

struct decoder {
	const struct gnn_codec *codec;
	struct gnn_flow flow;
	bool in_stream;
	bool input_ended;
	size_t charged_bytes;
	unsigned char input[INPUT_BYTES];
	max_align_t codec_state[];
};

static int refill(struct gnn_source *source, struct gnn_error *err)
{
	struct decoder *decoder = source->state;
	int64_t got;

	if (decoder->flow.in_bytes > 0 || decoder->input_ended)
		return 0;
	got = gnn_source_read(source->inner, decoder->input, INPUT_BYTES, err);
	if (got < 0)
		return -1;
	decoder->flow.in = decoder->input;
	decoder->flow.in_bytes = (size_t)got;
	decoder->input_ended = (size_t)got < INPUT_BYTES;
	return 0;
}

static int begin_stream(struct gnn_source *source, struct gnn_error *err)
{
	struct decoder *decoder = source->state;
	struct gnn_flow *flow = &decoder->flow;

	for (; flow->in_bytes > 0 && *flow->in == 0; flow->in_bytes--)
		flow->in++;
	if (flow->in_bytes == 0)
		return 0;
	memset(decoder->codec_state, 0, decoder->codec->state_bytes);
	decoder->in_stream = decoder->codec->begin(decoder->codec_state);
	return decoder->in_stream ? 0 : gnn_fail(err, "%s: out of memory", source->name);
}

static void end_stream(void *state)
{
	struct decoder *decoder = state;

	if (decoder->in_stream)
		decoder->codec->end(decoder->codec_state);
	decoder->in_stream = false;
	gnn_memory_refund(decoder->charged_bytes);
	decoder->charged_bytes = 0;
}

static int charge(struct gnn_source *source, struct gnn_error *err)
{
	struct decoder *decoder = source->state;
	size_t bytes = decoder->codec->memory(decoder->codec_state);

	if (bytes <= decoder->charged_bytes)
		return 0;
	if (gnn_memory_charge(bytes - decoder->charged_bytes, err) < 0)
		return gnn_fail_at(err, "%s: undoing %s", source->name, decoder->codec->name);
	decoder->charged_bytes = bytes;
	return 0;
}

static int step(struct gnn_source *source, struct gnn_error *err)
{
	struct decoder *decoder = source->state;
	struct gnn_flow *flow = &decoder->flow;
	size_t room = flow->out_bytes;
	bool starved = flow->in_bytes == 0;
	enum gnn_step result = decoder->codec->step(decoder->codec_state, flow);

	if (result == GNN_STEP_DAMAGED)
		return gnn_fail(err, "%s: the %s data is damaged; fetch or make the file again",
				source->name, decoder->codec->name);
	if (result == GNN_STEP_END) {
		end_stream(decoder);
		return 0;
	}
	if (starved && flow->out_bytes == room)
		return gnn_fail(err, "%s: the %s data is truncated; fetch or make the file again",
				source->name, decoder->codec->name);
	return charge(source, err);
}

static int64_t decoder_read(struct gnn_source *source, void *data, size_t bytes,
			    struct gnn_error *err)
{
	struct decoder *decoder = source->state;
	struct gnn_flow *flow = &decoder->flow;
	unsigned char *start = data;

	for (flow->out = start; flow->out < start + bytes;) {
		if (refill(source, err) < 0)
			return -1;
		if (!decoder->in_stream && flow->in_bytes == 0)
			break;
		flow->out_bytes = GNN_MIN((size_t)(start + bytes - flow->out), STEP_BYTES);
		if ((decoder->in_stream ? step(source, err) : begin_stream(source, err)) < 0)
			return -1;
	}
	return flow->out - start;
}

static int decoder_restart(struct gnn_source *source, struct gnn_error *err)
{
	struct decoder *decoder = source->state;

	end_stream(decoder);
	decoder->flow.in_bytes = 0;
	decoder->input_ended = false;
	return gnn_source_rewind(source->inner, err);
}

static const struct gnn_layer decoder_layer = {
	.read = decoder_read,
	.restart = decoder_restart,
	.close = end_stream,
};

bool gnn_layer_is_compressed(const struct gnn_source *source)
{
	return gnn_codec_detect(source->head, source->head_bytes) != NULL;
}

struct gnn_source *gnn_layer_decode(struct gnn_source *compressed, struct gnn_error *err)
{
	const struct gnn_codec *codec = gnn_codec_detect(compressed->head, compressed->head_bytes);
	struct gnn_source *source =
		gnn_layer_new(&decoder_layer, sizeof(struct decoder) + codec->state_bytes,
			      compressed->name, compressed->env, err);

	if (!source) {
		gnn_source_close(compressed);
		return NULL;
	}
	((struct decoder *)source->state)->codec = codec;
	source->inner = compressed;
	source->depth = compressed->depth + 1;
	source->rewindable = compressed->seekable || compressed->rewindable;
	return gnn_layer_start(source, err);
}
