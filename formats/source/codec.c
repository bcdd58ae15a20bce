/*
 * libarchive has these filters too, but it skips gzip's checksum and drops a damaged second
 * stream in silence, so each library is called directly.
 */
#include "formats/source/codec.h"

#include <bzlib.h>
#include <lzma.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "lib/memory.h"
#include "lib/types.h"

static void advance(struct gnn_flow *flow, size_t in_left, size_t out_left)
{
	flow->in += flow->in_bytes - in_left;
	flow->in_bytes = in_left;
	flow->out += flow->out_bytes - out_left;
	flow->out_bytes = out_left;
}

static bool gzip_begin(void *state)
{
	return inflateInit2((z_stream *)state, MAX_WBITS + 16) == Z_OK;
}

static enum gnn_step gzip_step(void *state, struct gnn_flow *flow)
{
	z_stream *stream = state;
	int result;

	stream->next_in = flow->in;
	stream->avail_in = (uInt)flow->in_bytes;
	stream->next_out = flow->out;
	stream->avail_out = (uInt)flow->out_bytes;
	result = inflate(stream, Z_NO_FLUSH);
	advance(flow, stream->avail_in, stream->avail_out);
	if (result == Z_STREAM_END)
		return GNN_STEP_END;
	return result == Z_OK || result == Z_BUF_ERROR ? GNN_STEP_MORE : GNN_STEP_DAMAGED;
}

static size_t gzip_memory(const void *state)
{
	(void)state;
	return 48 * GNN_KIB;
}

static void gzip_end(void *state)
{
	inflateEnd(state);
}

static bool bzip2_begin(void *state)
{
	return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static enum gnn_step bzip2_step(void *state, struct gnn_flow *flow)
{
	bz_stream *stream = state;
	int result;

	stream->next_in = (char *)flow->in;
	stream->avail_in = (unsigned)flow->in_bytes;
	stream->next_out = (char *)flow->out;
	stream->avail_out = (unsigned)flow->out_bytes;
	result = BZ2_bzDecompress(stream);
	advance(flow, stream->avail_in, stream->avail_out);
	if (result == BZ_STREAM_END)
		return GNN_STEP_END;
	return result == BZ_OK ? GNN_STEP_MORE : GNN_STEP_DAMAGED;
}

static size_t bzip2_memory(const void *state)
{
	(void)state;
	return 3700 * GNN_KIB;
}

static void bzip2_end(void *state)
{
	BZ2_bzDecompressEnd(state);
}

static bool xz_begin(void *state)
{
	return lzma_stream_decoder(state, UINT64_MAX, 0) == LZMA_OK;
}

static enum gnn_step xz_step(void *state, struct gnn_flow *flow)
{
	lzma_stream *stream = state;
	lzma_ret result;

	stream->next_in = flow->in;
	stream->avail_in = flow->in_bytes;
	stream->next_out = flow->out;
	stream->avail_out = flow->out_bytes;
	result = lzma_code(stream, LZMA_RUN);
	advance(flow, stream->avail_in, stream->avail_out);
	if (result == LZMA_STREAM_END)
		return GNN_STEP_END;
	return result == LZMA_OK || result == LZMA_BUF_ERROR ? GNN_STEP_MORE : GNN_STEP_DAMAGED;
}

/* Only the part of the dictionary that has been written is resident. */
static size_t xz_memory(const void *state)
{
	const lzma_stream *stream = state;

	return GNN_MIN(lzma_memusage(stream), stream->total_out + GNN_MIB);
}

static void xz_end(void *state)
{
	lzma_end(state);
}

static bool zstd_begin(void *state)
{
	ZSTD_DCtx **context = state;

	*context = ZSTD_createDCtx();
	if (*context)
		ZSTD_DCtx_setParameter(*context, ZSTD_d_windowLogMax, 31);
	return *context != NULL;
}

static enum gnn_step zstd_step(void *state, struct gnn_flow *flow)
{
	ZSTD_inBuffer in = { flow->in, flow->in_bytes, 0 };
	ZSTD_outBuffer out = { flow->out, flow->out_bytes, 0 };
	size_t result = ZSTD_decompressStream(*(ZSTD_DCtx **)state, &out, &in);

	advance(flow, in.size - in.pos, out.size - out.pos);
	if (ZSTD_isError(result))
		return GNN_STEP_DAMAGED;
	return result == 0 ? GNN_STEP_END : GNN_STEP_MORE;
}

static size_t zstd_memory(const void *state)
{
	return ZSTD_sizeof_DCtx(*(ZSTD_DCtx *const *)state);
}

static void zstd_end(void *state)
{
	ZSTD_freeDCtx(*(ZSTD_DCtx **)state);
}

static const struct gnn_codec gzip = {
	"gzip", sizeof(z_stream), gzip_begin, gzip_step, gzip_memory, gzip_end,
};
static const struct gnn_codec bzip2 = {
	"bzip2", sizeof(bz_stream), bzip2_begin, bzip2_step, bzip2_memory, bzip2_end,
};
static const struct gnn_codec xz = {
	"xz", sizeof(lzma_stream), xz_begin, xz_step, xz_memory, xz_end,
};
static const struct gnn_codec zstd = {
	"zstd", sizeof(ZSTD_DCtx *), zstd_begin, zstd_step, zstd_memory, zstd_end,
};

/* '?' stands for any byte. */
static const struct signature {
	const char *pattern;
	const struct gnn_codec *codec;
} signatures[] = {
	{ "\x1f\x8b", &gzip },
	{ "BZh?1AY&SY", &bzip2 },
	{ "BZh?\x17\x72\x45\x38\x50\x90", &bzip2 }, /* empty */
	{ "\xfd\x37zXZ", &xz },
	{ "\x28\xb5\x2f\xfd", &zstd },
	{ "?\x2a\x4d\x18", &zstd }, /* a skippable frame, as pzstd writes first */
};

static bool matches(const char *pattern, const unsigned char *head, size_t bytes)
{
	for (size_t i = 0; i < bytes && pattern[i]; i++)
		if (pattern[i] != '?' && (unsigned char)pattern[i] != head[i])
			return false;
	return bytes >= 2;
}

const struct gnn_codec *gnn_codec_detect(const unsigned char *head, size_t bytes)
{
	for (size_t i = 0; i < GNN_COUNT(signatures); i++)
		if (matches(signatures[i].pattern, head, bytes))
			return signatures[i].codec;
	return NULL;
}
