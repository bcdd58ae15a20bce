/*
 * Numbering ids that may not fit in memory. They are dealt by hash into parts that do fit:
 *
 *   deal     each segment of a column is regrouped into a piece for each part
 *   code     each part's pieces go through a dictionary, and its new ids are sorted
 *   merge    the sorted ids of all parts are merged, which numbers them
 *   decode   each part's codes become those numbers
 *   collect  each segment's numbers return to the order of its ids
 *
 * Order is kept within a piece, so an id needs no position: its part is enough to find it again.
 */
#ifndef GNN_LIB_BULK_IDS_PARTS_H
#define GNN_LIB_BULK_IDS_PARTS_H

#include "lib/bulk/ids/methods.h"

/* Where a piece starts within its segment. */
struct gnn_piece {
	uint32_t key;
	uint32_t byte;
};

/* Consecutive runs of one column. */
struct gnn_segment {
	const struct gnn_id_column *column;
	size_t first_run;
	size_t end_run;
	uint32_t key_count;
	uint32_t most_bytes;      /* of its pieces */
	uint64_t first_key;       /* among those of all segments */
	uint64_t offset;          /* of its pieces */
	struct gnn_piece *pieces; /* by part, and an end */
};

struct gnn_parts {
	const struct gnn_numbering *numbering;
	uint32_t count;
	size_t part_bytes; /* what coding one should take at most */
	struct gnn_segment *segments;
	size_t segment_count;
	struct gnn_piece *directory;
	uint32_t most_keys; /* in a segment */
	uint32_t most_bytes;
	struct gnn_spill pieces;  /* an id's u16 length and bytes, and in the table its u32 row */
	struct gnn_spill choices; /* u16: the part of each id */
	struct gnn_spill codes;   /* u32: each id's code and then its node, in the pieces' order */
};

int gnn_parts_deal(struct gnn_parts *parts, struct gnn_error *err);
int gnn_parts_collect(const struct gnn_parts *parts, struct gnn_error *err);
void gnn_parts_clear(struct gnn_parts *parts);

/* Whole numbers are dealt as eight bytes that sort as the values do. */
static inline uint64_t gnn_sortable(int64_t value)
{
	return __builtin_bswap64((uint64_t)value ^ (uint64_t)1 << 63);
}

static inline int64_t gnn_from_sortable(uint64_t sortable)
{
	return (int64_t)(__builtin_bswap64(sortable) ^ (uint64_t)1 << 63);
}

#endif
