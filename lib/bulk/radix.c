/*
 * What does not fit the cache is first split by its high digit. What does is sorted by its two high
 * digits, which as a rule leaves few records out of order, and those are then mended.
 */
#include "lib/bulk/radix.h"

#include <string.h>

#include "lib/error.h"
#include "lib/types.h"

#define SPLIT_BITS 6
#define MOST_DIGIT_BITS 11
#define FEW_RECORDS 16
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

static uint64_t low_bits_of(const uint8_t *record, unsigned bits)
{
	uint64_t key;

	memcpy(&key, record, sizeof(key));
	return key & UINT64_MAX >> (64 - bits);
}

static void sort_in_place(struct gnn_records records, unsigned key_bits, void *spare)
{
	void *sorted = gnn_radix_sort(records, key_bits, spare);

	if (sorted != records.data)
		memcpy(records.data, sorted, records.count * records.size);
}

/* The records are in order but for their `low_bits`: sorts each run in which that shows. */
static void mend_runs(struct gnn_records records, unsigned key_bits, unsigned low_bits, void *spare)
{
	uint8_t *first = records.data;
	uint8_t *last = first + (records.count - 1) * records.size;

	for (uint8_t *end = first; end < last;) {
		uint64_t key = low_bits_of(end, key_bits);
		uint8_t *start = end;

		end += records.size;
		if (key <= low_bits_of(end, key_bits))
			continue;
		while (start > first &&
		       !((low_bits_of(start - records.size, key_bits) ^ key) >> low_bits))
			start -= records.size;
		while (end < last &&
		       !((low_bits_of(end + records.size, key_bits) ^ key) >> low_bits))
			end += records.size;
		sort_in_place((struct gnn_records){ start, (size_t)(end - start) / records.size + 1,
						    records.size },
			      low_bits, spare);
	}
}

/* Each record goes after those that are smaller, or equal and earlier. */
static void *sort_few(struct gnn_records records, unsigned key_bits, void *spare)
{
	const uint8_t *data = records.data;
	uint64_t keys[FEW_RECORDS];

	for (size_t i = 0; i < records.count; i++)
		keys[i] = low_bits_of(data + i * records.size, key_bits);
	for (size_t i = 0; i < records.count; i++) {
		size_t rank = 0;

		for (size_t other = 0; other < records.count; other++)
			rank += keys[other] < keys[i] || (keys[other] == keys[i] && other < i);
		memcpy((uint8_t *)spare + rank * records.size, data + i * records.size,
		       records.size);
	}
	return spare;
}

static void *sort_cached(struct gnn_records records, unsigned key_bits, void *spare)
{
	unsigned most_bits = GNN_MIN(gnn_bits_below(records.count), MOST_DIGIT_BITS);
	unsigned bits = GNN_MIN(key_bits, 2 * most_bits);
	struct gnn_digit low = { key_bits - bits, bits / 2 };
	struct gnn_digit high = { low.shift + low.bits, bits - low.bits };
	uint64_t ends[1 << MOST_DIGIT_BITS];

	if (key_bits <= most_bits) {
		distribute(records, (struct gnn_digit){ 0, key_bits }, ends, spare);
		return spare;
	}
	distribute(records, low, ends, spare);
	distribute((struct gnn_records){ spare, records.count, records.size }, high, ends,
		   records.data);
	if (low.shift)
		mend_runs(records, key_bits, low.shift, spare);
	return records.data;
}

void *gnn_radix_sort(struct gnn_records records, unsigned key_bits, void *spare)
{
	uint64_t ends[1 << SPLIT_BITS];
	uint64_t start = 0;

	if (records.count < 2 || key_bits == 0)
		return records.data;
	if (records.count <= FEW_RECORDS)
		return sort_few(records, key_bits, spare);
	if (records.count * records.size <= CACHED_BYTES || key_bits <= MOST_DIGIT_BITS)
		return sort_cached(records, key_bits, spare);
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
