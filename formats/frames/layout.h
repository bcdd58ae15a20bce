/* The bytes of a file of frames; see gnnmill-stream(5). */
#ifndef GNN_FORMATS_FRAMES_LAYOUT_H
#define GNN_FORMATS_FRAMES_LAYOUT_H

#include "formats/frames/frames.h"

#define GNN_FRAMES_VERSION 1
#define GNN_FRAME_ALIGNMENT 8

struct gnn_frames_preamble {
	char magic[GNN_MAGIC_BYTES];
	uint64_t version;
};

/* The entries, the arrays and a checksum of both follow. A frame of no arrays ends the file. */
struct gnn_frame_head {
	uint64_t array_count;
	uint64_t body_bytes; /* without the checksum */
	uint64_t checksum;   /* of the two numbers above */
};

struct gnn_frame_entry {
	char name[GNN_FIELD_NAME_BYTES];
	uint64_t type;
	uint64_t count;
};

struct gnn_frames_identity {
	const char *magic;
	const char *noun;
	const char *remedy; /* for damage */
};

extern const struct gnn_frames_identity gnn_frames_identities[];

static inline uint64_t gnn_entry_bytes(const struct gnn_frame_entry *entry)
{
	return entry->count * gnn_type_size((enum gnn_type)entry->type);
}

#endif
