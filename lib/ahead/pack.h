/* One pass over a source, in order, that writes each batch's missing rows together. */
#ifndef GNN_LIB_AHEAD_PACK_H
#define GNN_LIB_AHEAD_PACK_H

#include "lib/ahead/rows.h"
#include "lib/ahead/spool.h"

/* An extent holds as many whole rows as fit. */
struct gnn_pack {
	uint32_t *rows; /* ascending */
	uint32_t count;
	struct gnn_spooled *extents;
};

struct gnn_packing {
	const struct gnn_row_source *source;
	struct gnn_spool *spool;
	size_t extent_bytes;
	uint64_t scan_bytes; /* of each of its two buffers */
	struct gnn_pool *pool;
	const struct gnn_env *env;
	const _Atomic bool *stopping;
};

int gnn_pack_rows(const struct gnn_packing *packing, const struct gnn_pack *packs, size_t count,
		  struct gnn_error *err);

#endif
