/*
 * A distribution sort. One pass counts the keys' high digits and a second sends each record to its
 * bucket, in memory or on disk alike; each bucket is then sorted in memory, or, if it is too large,
 * in this same way. The input is cut into stripes, each with its own place in every bucket, which
 * keeps the order of equal keys whatever the threads do.
 */
#include "lib/bulk/sort.h"

#include <string.h>

#include "lib/bulk/loop.h"
#include "lib/memory.h"
#include "lib/types.h"

#define BUCKET_BITS 8
#define BUCKET_COUNT (1 << BUCKET_BITS)
#define STRIPES_PER_THREAD 4
#define MOST_STRIPES 256
#define BATCH_BYTES (128 * GNN_KIB)
#define MOST_GATHERED_BYTES (16 * GNN_MIB)

struct sorter {
	const struct gnn_sort_input *input;
	struct gnn_spill *sorted;
	struct gnn_digit digit;
	uint64_t stripe_count;
	uint64_t (*places)[BUCKET_COUNT];  /* by stripe, in records */
	uint64_t starts[BUCKET_COUNT + 1]; /* in bytes */
	size_t gathered_records;           /* between writes to the buckets */
	size_t bucket_bytes;               /* the largest that is sorted in memory */
};

/* Records that are already in an array. */
struct stored {
	const struct gnn_spill *spill;
	uint64_t offset;
	uint64_t bytes;
	size_t record_bytes;
};

size_t gnn_sort_batch_records(size_t record_bytes)
{
	return GNN_MAX(BATCH_BYTES / record_bytes, 1);
}

static uint64_t first_batch(const struct sorter *sorter, uint64_t stripe)
{
	return sorter->input->batch_count * stripe / sorter->stripe_count;
}

static size_t work_bytes(const struct sorter *sorter)
{
	return gnn_round_up(sorter->input->work_bytes, 64);
}

static int count_stripe(void *context, uint64_t stripe, void *buffer, struct gnn_error *err)
{
	const struct sorter *sorter = context;
	const struct gnn_sort_input *input = sorter->input;
	struct gnn_sort_batch batch = { first_batch(sorter, stripe), false,
					(uint8_t *)buffer + work_bytes(sorter), buffer };

	for (; batch.index < first_batch(sorter, stripe + 1); batch.index++) {
		int64_t count = input->produce(input->context, &batch, err);

		if (count < 0)
			return -1;
		gnn_radix_count((struct gnn_records){ batch.records, count, input->record_bytes },
				sorter->digit, sorter->places[stripe]);
	}
	return 0;
}

static void lay_out_buckets(struct sorter *sorter)
{
	uint64_t place = 0;

	for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++) {
		for (uint64_t stripe = 0; stripe < sorter->stripe_count; stripe++) {
			uint64_t count = sorter->places[stripe][bucket];

			sorter->places[stripe][bucket] = place;
			place += count;
		}
		sorter->starts[bucket + 1] = place * sorter->input->record_bytes;
	}
}

static void *buckets_in_memory(const struct sorter *sorter)
{
	return gnn_spill_place(sorter->sorted, 0, sorter->sorted->bytes, NULL);
}

static int write_to_buckets(const struct sorter *sorter, struct gnn_records records,
			    uint64_t *places, struct gnn_error *err)
{
	uint8_t *grouped = (uint8_t *)records.data + sorter->gathered_records * records.size;
	uint64_t ends[BUCKET_COUNT] = { 0 };
	uint64_t start = 0;

	if (buckets_in_memory(sorter)) {
		gnn_radix_scatter(records, sorter->digit, places, buckets_in_memory(sorter));
		return 0;
	}
	gnn_radix_count(records, sorter->digit, ends);
	gnn_radix_starts(sorter->digit, ends);
	gnn_radix_scatter(records, sorter->digit, ends, grouped);
	for (size_t bucket = 0; start < records.count; start = ends[bucket++]) {
		uint64_t count = ends[bucket] - start;

		if (gnn_spill_write(sorter->sorted, places[bucket] * records.size,
				    grouped + start * records.size, count * records.size, err) < 0)
			return -1;
		places[bucket] += count;
	}
	return 0;
}

static int distribute_stripe(void *context, uint64_t stripe, void *buffer, struct gnn_error *err)
{
	const struct sorter *sorter = context;
	const struct gnn_sort_input *input = sorter->input;
	uint64_t end = first_batch(sorter, stripe + 1);
	struct gnn_records gathered = { (uint8_t *)buffer + work_bytes(sorter), 0,
					input->record_bytes };

	for (uint64_t index = first_batch(sorter, stripe); index < end; index++) {
		uint8_t *next = (uint8_t *)gathered.data + gathered.count * gathered.size;
		struct gnn_sort_batch batch = { index, true, next, buffer };
		int64_t count = input->produce(input->context, &batch, err);

		if (count < 0)
			return -1;
		gathered.count += count;
		if (index + 1 < end &&
		    gathered.count + input->batch_records <= sorter->gathered_records)
			continue;
		if (write_to_buckets(sorter, gathered, sorter->places[stripe], err) < 0)
			return -1;
		gathered.count = 0;
	}
	return 0;
}

static int distribute(struct sorter *sorter, struct gnn_error *err)
{
	const struct gnn_sort_input *input = sorter->input;
	const struct gnn_env *env = sorter->sorted->env;
	struct gnn_bulk_loop loop = { count_stripe, sorter, sorter->stripe_count,
				      work_bytes(sorter) +
					      input->batch_records * input->record_bytes };
	size_t gathered_bytes;

	if (gnn_bulk_run(env, loop, err) < 0)
		return -1;
	lay_out_buckets(sorter);
	if (gnn_spill_extend(sorter->sorted, sorter->starts[BUCKET_COUNT], err) < 0)
		return -1;
	gathered_bytes = buckets_in_memory(sorter)
				 ? 0
				 : GNN_MIN(gnn_bulk_share(env) / 3, MOST_GATHERED_BYTES);
	sorter->gathered_records =
		GNN_MAX(gathered_bytes / input->record_bytes, input->batch_records);
	loop.task = distribute_stripe;
	loop.buffer_bytes = work_bytes(sorter) + 2 * sorter->gathered_records * input->record_bytes;
	return gnn_bulk_run(env, loop, err);
}

static uint64_t bucket_size(const struct sorter *sorter, size_t bucket)
{
	return sorter->starts[bucket + 1] - sorter->starts[bucket];
}

static int sort_small_bucket(void *context, uint64_t bucket, void *buffer, struct gnn_error *err)
{
	const struct sorter *sorter = context;
	uint64_t bytes = bucket_size(sorter, bucket);
	struct gnn_records records = { NULL, bytes / sorter->input->record_bytes,
				       sorter->input->record_bytes };

	if (bytes > sorter->bucket_bytes)
		return 0;
	records.data = gnn_spill_view(sorter->sorted, sorter->starts[bucket], bytes,
				      (uint8_t *)buffer + bytes, err);
	if (!records.data)
		return -1;
	return gnn_spill_write(sorter->sorted, sorter->starts[bucket],
			       gnn_radix_sort(records, sorter->digit.shift, buffer), bytes, err);
}

static int64_t produce_stored(void *context, const struct gnn_sort_batch *batch,
			      struct gnn_error *err)
{
	const struct stored *stored = context;
	size_t step = gnn_sort_batch_records(stored->record_bytes) * stored->record_bytes;
	size_t bytes = GNN_MIN(step, stored->bytes - batch->index * step);

	if (gnn_spill_read(stored->spill, stored->offset + batch->index * step, batch->records,
			   bytes, err) < 0)
		return -1;
	return (int64_t)(bytes / stored->record_bytes);
}

static int sort_large_bucket(const struct sorter *sorter, size_t bucket, struct gnn_error *err)
{
	size_t size = sorter->input->record_bytes;
	struct stored stored = { sorter->sorted, sorter->starts[bucket],
				 bucket_size(sorter, bucket), size };
	struct gnn_sort_input input = {
		.produce = produce_stored,
		.context = &stored,
		.batch_count = gnn_divide_up(stored.bytes / size, gnn_sort_batch_records(size)),
		.batch_records = gnn_sort_batch_records(size),
		.record_bytes = size,
		.key_bits = sorter->digit.shift,
	};
	struct gnn_spill sorted = { sorter->sorted->env };
	int status = gnn_sort(&input, &sorted, err);

	if (status == 0)
		status = gnn_spill_copy(sorter->sorted, stored.offset, &sorted, err);
	gnn_spill_clear(&sorted);
	return status;
}

static int sort_buckets(struct sorter *sorter, struct gnn_error *err)
{
	const struct gnn_env *env = sorter->sorted->env;
	size_t most = gnn_bulk_share(env) / 2;
	struct gnn_bulk_loop loop = { sort_small_bucket, sorter, BUCKET_COUNT };

	for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
		if (bucket_size(sorter, bucket) <= most)
			sorter->bucket_bytes =
				GNN_MAX(sorter->bucket_bytes, bucket_size(sorter, bucket));
	loop.buffer_bytes = 2 * sorter->bucket_bytes;
	if (gnn_bulk_run(env, loop, err) < 0)
		return -1;
	for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
		if (bucket_size(sorter, bucket) > most &&
		    sort_large_bucket(sorter, bucket, err) < 0)
			return -1;
	return 0;
}

int gnn_sort(const struct gnn_sort_input *input, struct gnn_spill *sorted, struct gnn_error *err)
{
	unsigned bits = GNN_MIN(input->key_bits, BUCKET_BITS);
	uint64_t stripes =
		GNN_MIN(STRIPES_PER_THREAD * gnn_pool_size(sorted->env->pool), MOST_STRIPES);
	struct sorter sorter = { input,
				 sorted,
				 { input->key_bits - bits, bits },
				 GNN_MIN(stripes, input->batch_count) };
	int status;

	sorter.places = gnn_alloc(sorter.stripe_count, sizeof(*sorter.places), err);
	if (!sorter.places)
		return -1;
	status = distribute(&sorter, err);
	gnn_free(sorter.places);
	if (status < 0 || sorter.digit.shift == 0)
		return status;
	return sort_buckets(&sorter, err);
}
