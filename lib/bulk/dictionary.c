/* Open addressing. A slot holds the low half of a word's hash above its code plus one. */
#include "lib/bulk/dictionary.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "lib/memory.h"
#include "lib/types.h"

#define FIRST_SLOT_COUNT 64
#define MOST_WORDS (UINT32_C(1) << 31)

uint64_t gnn_bytes_hash(struct gnn_bytes bytes)
{
	return XXH3_64bits(bytes.data, bytes.size);
}

int gnn_bytes_compare(struct gnn_bytes a, struct gnn_bytes b)
{
	int order = memcmp(a.data, b.data, GNN_MIN(a.size, b.size));

	return order ? order : (a.size > b.size) - (a.size < b.size);
}

void gnn_dictionary_clear(struct gnn_dictionary *dictionary)
{
	gnn_free(dictionary->starts);
	gnn_free(dictionary->bytes);
	gnn_free(dictionary->slots);
	*dictionary = (struct gnn_dictionary){ 0 };
}

struct gnn_bytes gnn_dictionary_word(const struct gnn_dictionary *dictionary, uint32_t code)
{
	const uint64_t *start = &dictionary->starts[code];

	return (struct gnn_bytes){ dictionary->bytes + start[0], start[1] - start[0] };
}

/* The word's slot, or the empty one where it belongs. */
static uint64_t *slot_of(const struct gnn_dictionary *dictionary, struct gnn_bytes word,
			 uint32_t hash)
{
	for (uint64_t probe = hash;; probe++) {
		uint64_t *slot = &dictionary->slots[probe & (dictionary->slot_count - 1)];

		if (!*slot)
			return slot;
		if (*slot >> 32 == hash &&
		    gnn_bytes_compare(gnn_dictionary_word(dictionary, (uint32_t)*slot - 1), word) ==
			    0)
			return slot;
	}
}

static int add_slots(struct gnn_dictionary *dictionary, struct gnn_error *err)
{
	uint64_t count = GNN_MAX(2 * dictionary->slot_count, FIRST_SLOT_COUNT);
	uint64_t *slots;

	if (dictionary->count >= MOST_WORDS)
		return gnn_fail(err, "there are more than %u distinct names", MOST_WORDS);
	slots = gnn_alloc(count, sizeof(*slots), err);
	if (!slots)
		return -1;
	for (uint64_t old = 0; old < dictionary->slot_count; old++) {
		uint64_t probe = dictionary->slots[old] >> 32;

		if (!dictionary->slots[old])
			continue;
		while (slots[probe & (count - 1)])
			probe++;
		slots[probe & (count - 1)] = dictionary->slots[old];
	}
	gnn_free(dictionary->slots);
	dictionary->slots = slots;
	dictionary->slot_count = count;
	return 0;
}

static int store_word(struct gnn_dictionary *dictionary, struct gnn_bytes word,
		      struct gnn_error *err)
{
	uint64_t start;

	if (GNN_GROW(dictionary->starts, (uint64_t)dictionary->count + 2, err) < 0)
		return -1;
	start = dictionary->starts[dictionary->count];
	if (GNN_GROW(dictionary->bytes, start + word.size, err) < 0)
		return -1;
	memcpy(dictionary->bytes + start, word.data, word.size);
	dictionary->starts[++dictionary->count] = start + word.size;
	return 0;
}

int64_t gnn_dictionary_add(struct gnn_dictionary *dictionary, struct gnn_bytes word,
			   struct gnn_error *err)
{
	uint32_t hash = (uint32_t)gnn_bytes_hash(word);
	uint64_t *slot;

	if (dictionary->count >= dictionary->slot_count / 2 && add_slots(dictionary, err) < 0)
		return -1;
	slot = slot_of(dictionary, word, hash);
	if (!*slot) {
		if (store_word(dictionary, word, err) < 0)
			return -1;
		*slot = (uint64_t)hash << 32 | dictionary->count;
	}
	return (uint32_t)*slot - 1;
}

int64_t gnn_dictionary_find(const struct gnn_dictionary *dictionary, struct gnn_bytes word)
{
	if (!dictionary->count)
		return -1;
	return (int64_t)(uint32_t)*slot_of(dictionary, word, (uint32_t)gnn_bytes_hash(word)) - 1;
}

static int compare_codes(const void *a, const void *b, void *dictionary)
{
	return gnn_bytes_compare(gnn_dictionary_word(dictionary, *(const uint32_t *)a),
				 gnn_dictionary_word(dictionary, *(const uint32_t *)b));
}

void gnn_dictionary_sort(const struct gnn_dictionary *dictionary, uint32_t *codes, size_t count)
{
	qsort_r(codes, count, sizeof(*codes), compare_codes, (void *)dictionary);
}
