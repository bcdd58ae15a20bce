#include "formats/text/table/vocabulary.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "lib/memory.h"

#define MOST_WORDS ((uint32_t)1 << 30)

void gnn_vocabulary_free(struct gnn_vocabulary *vocabulary)
{
	for (uint32_t i = 0; i < vocabulary->count; i++)
		gnn_free(vocabulary->words[i].text);
	gnn_free(vocabulary->words);
	gnn_free(vocabulary->slots);
	*vocabulary = (struct gnn_vocabulary){ 0 };
}

static struct gnn_cell spelling(const struct gnn_word *word)
{
	return gnn_cell_between(word->text, word->text + word->bytes);
}

/* The word's slot, or the empty one where it belongs. */
static uint32_t *slot_of(const struct gnn_vocabulary *vocabulary, struct gnn_cell word)
{
	for (uint64_t at = XXH3_64bits(word.text, word.bytes);; at++) {
		uint32_t *slot = &vocabulary->slots[at & (vocabulary->slot_count - 1)];

		if (*slot == 0 || gnn_cell_equal(spelling(&vocabulary->words[*slot - 1]), word))
			return slot;
	}
}

static void fill_slots(struct gnn_vocabulary *vocabulary)
{
	memset(vocabulary->slots, 0, vocabulary->slot_count * sizeof(*vocabulary->slots));
	for (uint32_t i = 0; i < vocabulary->count; i++)
		*slot_of(vocabulary, spelling(&vocabulary->words[i])) = i + 1;
}

static int make_room(struct gnn_vocabulary *vocabulary, struct gnn_error *err)
{
	uint32_t slot_count = vocabulary->slot_count ? 2 * vocabulary->slot_count : 16;

	if (vocabulary->count >= MOST_WORDS)
		return gnn_fail(err, "the column has over %u different words", MOST_WORDS);
	if (GNN_GROW(vocabulary->words, slot_count / 2, err) < 0 ||
	    GNN_GROW(vocabulary->slots, slot_count, err) < 0)
		return -1;
	vocabulary->slot_count = slot_count;
	fill_slots(vocabulary);
	return 0;
}

int gnn_vocabulary_add(struct gnn_vocabulary *vocabulary, struct gnn_cell word,
		       struct gnn_error *err)
{
	uint32_t *slot;

	if (vocabulary->count == vocabulary->slot_count / 2 && make_room(vocabulary, err) < 0)
		return -1;
	slot = slot_of(vocabulary, word);
	if (*slot == 0) {
		char *text = gnn_alloc((size_t)word.bytes + 1, 1, err);

		if (!text)
			return -1;
		memcpy(text, word.text, word.bytes);
		vocabulary->words[vocabulary->count] = (struct gnn_word){ text, word.bytes, 0 };
		*slot = ++vocabulary->count;
	}
	vocabulary->words[*slot - 1].uses++;
	return 0;
}

uint32_t gnn_vocabulary_find(const struct gnn_vocabulary *vocabulary, struct gnn_cell word)
{
	return vocabulary->count ? *slot_of(vocabulary, word) - 1 : GNN_NO_WORD;
}

static int compare_spellings(const void *a, const void *b)
{
	return strcmp(((const struct gnn_word *)a)->text, ((const struct gnn_word *)b)->text);
}

static int compare_uses(const void *a, const void *b)
{
	uint64_t first = ((const struct gnn_word *)a)->uses;
	uint64_t second = ((const struct gnn_word *)b)->uses;

	return first == second ? compare_spellings(a, b) : first > second ? -1 : 1;
}

void gnn_vocabulary_settle(struct gnn_vocabulary *vocabulary, uint32_t most)
{
	if (vocabulary->count == 0)
		return;
	if (vocabulary->count > most)
		qsort(vocabulary->words, vocabulary->count, sizeof(struct gnn_word), compare_uses);
	while (vocabulary->count > most)
		gnn_free(vocabulary->words[--vocabulary->count].text);
	qsort(vocabulary->words, vocabulary->count, sizeof(struct gnn_word), compare_spellings);
	fill_slots(vocabulary);
}
