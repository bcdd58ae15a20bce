/* A set of words, each with a number: first in the order of arrival, then bytewise. */
#ifndef GNN_FORMATS_TEXT_TABLE_VOCABULARY_H
#define GNN_FORMATS_TEXT_TABLE_VOCABULARY_H

#include "formats/text/cell.h"
#include "lib/error.h"

#define GNN_NO_WORD UINT32_MAX

struct gnn_word {
	char *text;
	uint32_t bytes;
	uint64_t uses;
};

/* It starts zeroed. Any number of threads may look words up while none is added. */
struct gnn_vocabulary {
	struct gnn_word *words;
	uint32_t count;
	uint32_t *slots; /* a word's number plus one */
	uint32_t slot_count;
};

void gnn_vocabulary_free(struct gnn_vocabulary *vocabulary);
int gnn_vocabulary_add(struct gnn_vocabulary *vocabulary, struct gnn_cell word,
		       struct gnn_error *err);
uint32_t gnn_vocabulary_find(const struct gnn_vocabulary *vocabulary, struct gnn_cell word);

/* Keeps the `most` words that were added most often, and numbers them bytewise. */
void gnn_vocabulary_settle(struct gnn_vocabulary *vocabulary, uint32_t most);

#endif
