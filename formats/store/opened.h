/* An open dataset, as the store's own files see it. */
#ifndef GNN_FORMATS_STORE_OPENED_H
#define GNN_FORMATS_STORE_OPENED_H

#include "formats/store/arrays.h"
#include "formats/store/files/chunks.h"
#include "formats/store/files/manifest.h"

struct gnn_dataset {
	struct gnn_env env;
	struct gnn_manifest manifest; /* the stored one, with the path and the uses added */
	struct gnn_contents contents;
	struct gnn_chunked arrays[GNN_ARRAY_COUNT];
	struct gnn_decoders *decoders;
	uint64_t schema_hash;
	struct gnn_part **shards;
	size_t shard_count;
};

/* Opens a file that the stored manifest names, and checks that it is that file. */
struct gnn_part *gnn_dataset_open_file(const struct gnn_dataset *dataset,
				       const struct gnn_manifest_part *file, struct gnn_error *err);

/* Opens the shards, and fills in the contents, the arrays and the decoders. */
int gnn_dataset_open_shards(struct gnn_dataset *dataset, struct gnn_error *err);

#endif
