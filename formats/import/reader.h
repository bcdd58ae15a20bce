/* Readers bid on a file's first bytes, and the highest bidder pours the file into the sink. */
#ifndef GNN_FORMATS_IMPORT_READER_H
#define GNN_FORMATS_IMPORT_READER_H

#include "formats/import/options.h"
#include "formats/import/sink.h"

struct gnn_source;

/* What a file was given as. */
enum gnn_input {
	GNN_INPUT_GRAPH, /* an operand */
	GNN_INPUT_NODES,
	GNN_INPUT_FEATURES,
	GNN_INPUT_LABELS,
	GNN_INPUT_POSITIONS,
};

/* A layout may lend another reader a copy with options of its own. */
struct gnn_reading {
	const struct gnn_import_options *options;
	const struct gnn_env *env;
	struct gnn_sink *sink;
};

enum gnn_bid {
	GNN_BID_NONE = 0,
	GNN_BID_FALLBACK = 10,
	GNN_BID_LIKELY = 50,
	GNN_BID_CERTAIN = 100,
};

#define GNN_BID_BYTES 65536

/* The start of a file, decompressed. It is the whole file when shorter than GNN_BID_BYTES. */
struct gnn_head {
	const char *name;
	const uint8_t *data;
	size_t bytes;
	enum gnn_input input;
	const struct gnn_source *source; /* a container has members and no bytes */
};

struct gnn_reader {
	const char *name; /* for --format */
	int (*bid)(const struct gnn_head *head);

	/* Reads from the first byte, and notes what it assumed. The caller closes the source. */
	int (*read)(const struct gnn_reading *reading, struct gnn_source *source,
		    enum gnn_input input, struct gnn_error *err);
};

/* Ends with NULL. Of equal bids, the first wins. */
extern const struct gnn_reader *const gnn_readers[];

const struct gnn_reader *gnn_reader_named(const char *name, struct gnn_error *err);

int gnn_read_source(const struct gnn_reading *reading, struct gnn_source *source,
		    enum gnn_input input, struct gnn_error *err);

/* A file, a directory in a known layout, or "-". */
int gnn_read_path(const struct gnn_reading *reading, const char *path, enum gnn_input input,
		  struct gnn_error *err);

#endif
