/* A column of ids or labels as they were read: a spilled series of short runs, each of one kind. */
#ifndef GNN_LIB_BULK_IDS_KEYS_H
#define GNN_LIB_BULK_IDS_KEYS_H

#include <string.h>

#include "lib/bulk/dictionary.h"
#include "lib/bulk/spill.h"

#define GNN_RUN_KEYS ((size_t)1 << 15)
#define GNN_RUN_BYTES (GNN_RUN_KEYS * 8)
#define GNN_SPELLING_BYTES 32

enum gnn_key_kind {
	GNN_KEY_SMALL = 1, /* u32 */
	GNN_KEY_WHOLE = 2, /* i64 */
	GNN_KEY_REAL = 4,  /* f64 */
	GNN_KEY_TEXT = 8,  /* a u16 length, then that many bytes */
};

struct gnn_key_run {
	enum gnn_key_kind kind;
	uint32_t count;
	uint32_t bytes;
	uint64_t first;
	uint64_t offset;
};

/* Empty when zeroed, but for data.env. If all runs are small, the data is a plain u32 array. */
struct gnn_keys {
	struct gnn_spill data;
	struct gnn_key_run *runs;
	size_t run_count;
	uint64_t count;
	unsigned kinds;
	bool has_range; /* of the whole numbers */
	int64_t min;
	int64_t max;
};

struct gnn_key {
	enum gnn_key_kind kind;
	int64_t whole;
	double real;
	struct gnn_bytes text;
};

struct gnn_key_cursor {
	enum gnn_key_kind kind;
	const uint8_t *next;
};

void gnn_keys_clear(struct gnn_keys *keys);

/* Makes room for a run of the given kind, count and bytes, and sets its first and offset. */
int gnn_keys_extend(struct gnn_keys *keys, struct gnn_key_run *run, struct gnn_error *err);
void gnn_keys_widen_range(struct gnn_keys *keys, int64_t min, int64_t max);

/* Finds whether every key is a whole number, in any spelling; if so, the range covers them all. */
int gnn_keys_survey(struct gnn_keys *keys, bool *whole, struct gnn_error *err);

/* `buffer` has GNN_RUN_BYTES. */
int gnn_keys_open_run(const struct gnn_keys *keys, size_t run, void *buffer,
		      struct gnn_key_cursor *cursor, struct gnn_error *err);

static inline struct gnn_key gnn_key_next(struct gnn_key_cursor *cursor)
{
	struct gnn_key key = { cursor->kind };
	uint32_t small;
	uint16_t length;

	if (key.kind == GNN_KEY_SMALL) {
		memcpy(&small, cursor->next, sizeof(small));
		key.whole = small;
		cursor->next += sizeof(small);
	} else if (key.kind == GNN_KEY_TEXT) {
		memcpy(&length, cursor->next, sizeof(length));
		key.text =
			(struct gnn_bytes){ (const char *)cursor->next + sizeof(length), length };
		cursor->next += sizeof(length) + length;
	} else {
		memcpy(&key.whole, cursor->next, sizeof(key.whole));
		memcpy(&key.real, cursor->next, sizeof(key.real));
		cursor->next += sizeof(key.whole);
	}
	return key;
}

bool gnn_key_is_whole(const struct gnn_key *key, int64_t *value);
struct gnn_bytes gnn_key_spell(const struct gnn_key *key, char buffer[GNN_SPELLING_BYTES]);

typedef int gnn_key_visitor(void *context, uint64_t index, const struct gnn_key *key,
			    struct gnn_error *err);

/* Visits the keys in order, on this thread. */
int gnn_keys_each(const struct gnn_keys *keys, gnn_key_visitor *visit, void *context,
		  struct gnn_error *err);

/*
 * The next two take whole numbers that lie less than 2^32 above `base`. The first gives one run's
 * distances from the base, using a buffer of GNN_DISTANCE_BYTES.
 */
#define GNN_DISTANCE_BYTES (GNN_RUN_BYTES + GNN_RUN_KEYS * sizeof(uint32_t))

uint32_t *gnn_keys_distances(const struct gnn_keys *keys, size_t run, int64_t base, void *buffer,
			     struct gnn_error *err);

/* Fills `out` with table[distance], or the distance if there is no table. It uses up the data. */
int gnn_keys_translate(struct gnn_keys *keys, int64_t base, const uint32_t *table,
		       struct gnn_spill *out, struct gnn_error *err);

#endif
