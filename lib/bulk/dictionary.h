/* A set of byte strings in memory, coded 0, 1, 2... as they are first seen. Zeroed, it is empty. */
#ifndef GNN_LIB_BULK_DICTIONARY_H
#define GNN_LIB_BULK_DICTIONARY_H

#include <stddef.h>
#include <stdint.h>

#include "lib/error.h"

/* The most that an entry takes, besides its bytes. */
#define GNN_DICTIONARY_ENTRY_BYTES 48

struct gnn_bytes {
	const char *data;
	size_t size;
};

struct gnn_dictionary {
	uint32_t count;
	uint64_t *starts; /* by code, and one more */
	char *bytes;
	uint64_t *slots;
	uint64_t slot_count;
};

uint64_t gnn_bytes_hash(struct gnn_bytes bytes);
int gnn_bytes_compare(struct gnn_bytes a, struct gnn_bytes b);

void gnn_dictionary_clear(struct gnn_dictionary *dictionary);

/* Each returns the code, or -1: for a failure to add, or a word that is not found. */
int64_t gnn_dictionary_add(struct gnn_dictionary *dictionary, struct gnn_bytes word,
			   struct gnn_error *err);
int64_t gnn_dictionary_find(const struct gnn_dictionary *dictionary, struct gnn_bytes word);

/* Valid until the next word is added. */
struct gnn_bytes gnn_dictionary_word(const struct gnn_dictionary *dictionary, uint32_t code);

/* Puts codes in the bytewise order of their words. */
void gnn_dictionary_sort(const struct gnn_dictionary *dictionary, uint32_t *codes, size_t count);

#endif
