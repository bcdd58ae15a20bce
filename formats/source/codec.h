/* The decompression libraries behind one interface. */
#ifndef GNN_FORMATS_SOURCE_CODEC_H
#define GNN_FORMATS_SOURCE_CODEC_H

#include <stdbool.h>
#include <stddef.h>

/* A step advances both sides past what it used. Neither holds more than UINT_MAX bytes. */
struct gnn_flow {
	const unsigned char *in;
	size_t in_bytes;
	unsigned char *out;
	size_t out_bytes;
};

enum gnn_step {
	GNN_STEP_MORE,
	GNN_STEP_END, /* of one stream, its checksum passed; another may follow */
	GNN_STEP_DAMAGED,
};

struct gnn_codec {
	const char *name;
	size_t state_bytes;
	bool (*begin)(void *state); /* on a zeroed state; false without memory */
	enum gnn_step (*step)(void *state, struct gnn_flow *flow);
	size_t (*memory)(const void *state);
	void (*end)(void *state);
};

/* A file that ends within a signature counts too, so that it is reported as truncated. */
const struct gnn_codec *gnn_codec_detect(const unsigned char *head, size_t bytes);

#endif
