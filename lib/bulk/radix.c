/* What fits the cache is sorted from its low digits; what does not is first split by its high one.
 */
#include "lib/bulk/radix.h"

#include <string.h>

#include "lib/error.h"
#include "lib/types.h"

#define SPLIT_BITS 6
#define MOST_DIGIT_BITS 11
#define CACHED_BYTES ((size_t)1 << 20)

static size_t digit_of(const uint8_t *record, struct gnn_digit digit)
{
	uint64_t key;

	memcpy(&key, record, sizeof(key));
	return (key >> digit.shift) & (((size_t)1 << digit.bits) - 1);
}

void gnn_radix_count(struct gnn_records records, struct gnn_digit digit, uint64_t *counts)
{
	const uint8_t *record = records.data;

	for (size_t i = 0; i < records.count; i++, record += records.size)
		counts[digit_of(record, digit)]++;
}

void gnn_radix_starts(struct gnn_digit digit, uint64_t *counts)
{
	uint64_t start = 0;

	for (size_t value = 0; value < (size_t)1 << digit.bits; value++) {
		uint64_t count = counts[value];

		counts[value] = start;
		start += count;
	}
}

static inline void scatter(const uint8_t *record, size_t count, size_t size, struct gnn_digit digit,
			   uint64_t *places, uint8_t *out)
{
	for (size_t i = 0; i < count; i++, record += size)
		memcpy(out + places[digit_of(record, digit)]++ * size, record, size);
}

void gnn_radix_scatter(struct gnn_records records, struct gnn_digit digit, uint64_t *places,
		       void *out)
{
	/* A constant size makes the copy one move. */
	if (records.size == 8)
		scatter(records.data, records.count, 8, digit, places, out);
	else if (records.size == 16)
		scatter(records.data, records.count, 16, digit, places, out);
	else
		scatter(records.data, records.count, records.size, digit, places, out);
}

/* Leaves where each digit ends. */
static void distribute(struct gnn_records records, struct gnn_digit digit, uint64_t *ends,
		       void *out)
{
	memset(ends, 0, sizeof(*ends) << digit.bits);
	gnn_radix_count(records, digit, ends);
	gnn_radix_starts(digit, ends);
	gnn_radix_scatter(records, digit, ends, out);
}

static void *sort_from_low_digits(struct gnn_records records, unsigned key_bits, void *spare)
{
	unsigned most_bits = GNN_MIN(gnn_bits_below(records.count) + 2, MOST_DIGIT_BITS);
	unsigned passes = (unsigned)gnn_divide_up(key_bits, most_bits);
	uint64_t ends[1 << MOST_DIGIT_BITS];

	for (unsigned shift = 0; passes; passes--) {
		struct gnn_digit digit = { shift, (key_bits - shift) / passes };
		void *sorted = spare;

		distribute(records, digit, ends, sorted);
		spare = records.data;
		records.data = sorted;
		shift += digit.bits;
	}
	return records.data;
}

void *gnn_radix_sort(struct gnn_records records, unsigned key_bits, void *spare)
{
	uint64_t ends[1 << SPLIT_BITS];
	uint64_t start = 0;

	if (records.count < 2)
		return records.data;
	if (records.count * records.size <= CACHED_BYTES || key_bits <= MOST_DIGIT_BITS)
		return sort_from_low_digits(records, key_bits, spare);
	distribute(records, (struct gnn_digit){ key_bits - SPLIT_BITS, SPLIT_BITS }, ends, spare);
	for (size_t value = 0; value < GNN_COUNT(ends); start = ends[value++]) {
		uint8_t *home = (uint8_t *)records.data + start * records.size;
		struct gnn_records part = { (uint8_t *)spare + start * records.size,
					    ends[value] - start, records.size };
		void *sorted = gnn_radix_sort(part, key_bits - SPLIT_BITS, home);

		if (sorted != home)
			memcpy(home, sorted, part.count * part.size);
	}
	return records.data;
}
