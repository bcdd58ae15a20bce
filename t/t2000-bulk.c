/* lib/bulk against plain methods, with memory to spare and with so little that all of it spills. */
#include <math.h>
#include <stdlib.h>

#include "lib/bulk/csr.h"
#include "lib/bulk/ids/numbering.h"
#include "lib/bulk/sort.h"
#include "lib/memory.h"
#include "lib/random.h"
#include "lib/types.h"
#include "lib/whole.h"
#include "t/tap.h"

#define BATCH 1000
#define SIDE 300

static struct gnn_env env;
static struct gnn_error err;

static void must(bool ok)
{
	if (ok)
		return;
	printf("Bail out! %s\n", err.message);
	exit(1);
}

static void *load(struct gnn_spill *spill)
{
	void *data = malloc(spill->bytes + 1);

	must(data && gnn_spill_read(spill, 0, data, spill->bytes, &err) == 0);
	gnn_spill_clear(spill);
	return data;
}

static bool parses_whole_numbers(void)
{
	static const struct {
		const char *text;
		int64_t value;
	} wholes[] = {
		{ "0", 0 },
		{ "-0", 0 },
		{ "007", 7 },
		{ "+7", 7 },
		{ "7.", 7 },
		{ "70.00", 70 },
		{ "1e+05", 100000 },
		{ "1.5E3", 1500 },
		{ "1200e-2", 12 },
		{ "0.0e-7", 0 },
		{ "9007199254740993.0", 9007199254740993 },
		{ "9223372036854775807", INT64_MAX },
		{ "-9223372036854775808", INT64_MIN },
		{ "1.000000000000000000e+00", 1 },
	};
	static const char *const others[] = { "",
					      "-",
					      "1.5",
					      "1e-1",
					      "1e",
					      "1e+",
					      "e5",
					      ".0",
					      "7 ",
					      "0x10",
					      "9223372036854775808",
					      "1e19",
					      "1.2.3",
					      "100000000000000000001" };
	bool ok = true;
	int64_t value;

	for (size_t i = 0; i < GNN_COUNT(wholes); i++)
		ok &= gnn_whole_parse(wholes[i].text, strlen(wholes[i].text), &value) &&
		      value == wholes[i].value;
	for (size_t i = 0; i < GNN_COUNT(others); i++)
		ok &= !gnn_whole_parse(others[i], strlen(others[i]), &value);
	return ok;
}

struct keys {
	uint64_t count;
	unsigned bits;
	unsigned varying_bits; /* in most keys, so that one bucket gets nearly all */
};

static uint64_t key_at(const struct keys *keys, uint64_t i)
{
	unsigned bits = i % 16 ? keys->varying_bits : keys->bits;

	return bits ? gnn_random(1, i) >> (64 - bits) : 0;
}

static int64_t produce_keys(void *context, const struct gnn_sort_batch *batch,
			    struct gnn_error *unused)
{
	const struct keys *keys = context;
	uint64_t(*records)[2] = batch->records;
	uint64_t count = GNN_MIN(BATCH, keys->count - batch->index * BATCH);

	(void)unused;
	for (uint64_t i = 0; i < count; i++) {
		records[i][1] = batch->index * BATCH + i;
		records[i][0] = key_at(keys, records[i][1]);
	}
	return (int64_t)count;
}

static bool sorts_stably(struct keys keys)
{
	struct gnn_sort_input input = { produce_keys, &keys, gnn_divide_up(keys.count, BATCH),
					BATCH,        0,     16,
					keys.bits };
	struct gnn_spill sorted = { &env };
	uint64_t(*records)[2];
	bool ok;

	must(gnn_sort(&input, &sorted, &err) == 0);
	ok = sorted.bytes == keys.count * sizeof(*records);
	records = load(&sorted);
	for (uint64_t i = 0; ok && i < keys.count; i++) {
		ok = records[i][1] < keys.count && records[i][0] == key_at(&keys, records[i][1]);
		if (i && records[i - 1][0] >= records[i][0])
			ok &= records[i - 1][0] == records[i][0] &&
			      records[i - 1][1] < records[i][1];
	}
	free(records);
	return ok;
}

/* By row and column: the sum of the weights given, and the earliest time. */
static double sums[SIDE][SIDE];
static double times[SIDE][SIDE];

static void make_pairs(const struct gnn_pairs *pairs, uint64_t count)
{
	struct gnn_emitter out[] = {
		{ pairs->rows }, { pairs->columns }, { pairs->cargo[0] }, { pairs->cargo[1] }
	};

	memset(sums, 0, sizeof(sums));
	for (uint64_t i = 0; i < count; i++) {
		uint32_t row = i % 3 ? 7 : gnn_random_below(gnn_random(2, i), SIDE / 2) * 2;
		uint32_t column = i % 3 ? 9 : gnn_random_below(gnn_random(3, i), SIDE);
		float weight = (float)gnn_random_unit(gnn_random(4, i)) + 1;
		double time = gnn_random_unit(gnn_random(5, i));

		times[row][column] = sums[row][column] ? fmin(times[row][column], time) : time;
		sums[row][column] += weight;
		must(gnn_emit(&out[0], &row, 4, &err) == 0 &&
		     gnn_emit(&out[1], &column, 4, &err) == 0 &&
		     gnn_emit(&out[2], &weight, 4, &err) == 0 &&
		     gnn_emit(&out[3], &time, 8, &err) == 0);
	}
	for (size_t i = 0; i < GNN_COUNT(out); i++)
		must(gnn_emitter_close(&out[i], 0, &err) == 0);
}

static bool matches_sums(const struct gnn_csr_output *csr)
{
	uint64_t *offsets = load(csr->offsets);
	uint32_t *columns = load(csr->columns);
	float *weights = load(csr->cargo[GNN_CARGO_WEIGHT]);
	double *earliest = load(csr->cargo[GNN_CARGO_TIME]);
	uint64_t entry = 0, mirrors = 0;
	bool ok = offsets[0] == 0;

	for (uint32_t row = 0; ok && row < SIDE; ok &= offsets[++row] == entry) {
		for (uint32_t column = 0; ok && column < SIDE; column++) {
			double given = sums[row][column], mirrored = sums[column][row];

			if (!given && !mirrored)
				continue;
			ok = entry < csr->counts.stored && columns[entry] == column &&
			     weights[entry] == (float)fmax(given, mirrored) &&
			     earliest[entry] == fmin(given ? times[row][column] : 1,
						     mirrored ? times[column][row] : 1);
			mirrors += !given;
			entry++;
		}
	}
	free(offsets);
	free(columns);
	free(weights);
	free(earliest);
	return ok && entry == csr->counts.stored && mirrors == csr->counts.mirrors;
}

static bool builds_csr(uint64_t count)
{
	struct gnn_spill in[4] = { { &env }, { &env }, { &env }, { &env } };
	struct gnn_spill out[4] = { { &env }, { &env }, { &env }, { &env } };
	struct gnn_pairs pairs = { &in[0], &in[1], { &in[2], &in[3] }, true };
	struct gnn_csr_input input = { &pairs, 1, SIDE, SIDE, { sizeof(float), sizeof(double) } };
	struct gnn_csr_output output = { &out[0], &out[1], { &out[2], &out[3] } };

	make_pairs(&pairs, count);
	must(gnn_csr_build(&input, &output, &err) == 0);
	return matches_sums(&output);
}

/*
 * Ids are the multiples of `step` below `span` times it. The table lists every third, backwards;
 * those one above them are mentioned twice; and all are looked up.
 */
static int64_t id_at(enum gnn_id_use use, uint32_t span, int64_t step, uint32_t i)
{
	uint32_t third = span / 3;

	if (use == GNN_IDS_LOOK_UP)
		return i * step;
	return step *
	       (use == GNN_IDS_LIST ? 3 * (third - 1 - i) : i * 7 % third * 3 + i / third % 2);
}

static void add_ids(struct gnn_keys *keys, enum gnn_id_use use, uint32_t span, int64_t step)
{
	uint32_t count = use == GNN_IDS_LIST ? span / 3 : span;

	for (uint32_t first = 0; first < count; first += BATCH) {
		struct gnn_key_run run = { GNN_KEY_WHOLE, GNN_MIN(BATCH, count - first) };
		int64_t ids[BATCH];

		run.bytes = run.count * sizeof(*ids);
		for (uint32_t i = 0; i < run.count; i++) {
			ids[i] = id_at(use, span, step, first + i);
			gnn_keys_widen_range(keys, ids[i], ids[i]);
		}
		must(gnn_keys_extend(keys, &run, &err) == 0 &&
		     gnn_spill_write(&keys->data, run.offset, ids, run.bytes, &err) == 0);
	}
}

static uint32_t node_of(int64_t multiple, uint32_t third)
{
	if (multiple % 3 == 2)
		return GNN_NO_NODE;
	return (uint32_t)(multiple % 3 ? third + multiple / 3 : third - 1 - multiple / 3);
}

static bool numbers_ids(uint32_t span, int64_t step)
{
	struct gnn_keys keys[3] = { { { &env } }, { { &env } }, { { &env } } };
	struct gnn_spill spills[5] = { { &env }, { &env }, { &env }, { &env }, { &env } };
	struct gnn_id_column columns[3];
	struct gnn_numbering numbering = { &env, columns, 3, true, 0, &spills[3], &spills[4] };
	int64_t *ids;
	bool ok;

	for (int use = 0; use < 3; use++) {
		columns[use] = (struct gnn_id_column){ use, &keys[use], &spills[use] };
		add_ids(&keys[use], use, span, step);
	}
	must(gnn_number_ids(&numbering, &err) == 0);
	ok = numbering.count == span / 3 * 2;
	ids = load(numbering.numbers);
	for (int use = 0; use < 3; use++) {
		uint32_t *nodes = load(&spills[use]);

		for (uint32_t i = 0; ok && i < keys[use].count; i++) {
			int64_t id = id_at(use, span, step, i);

			ok = nodes[i] == node_of(id / step, span / 3) &&
			     (nodes[i] == GNN_NO_NODE || ids[nodes[i]] == id);
		}
		free(nodes);
		gnn_keys_clear(&keys[use]);
	}
	free(ids);
	return ok;
}

static void check_all(const char *how)
{
	uint64_t available = gnn_memory_available();

	tap_check(sorts_stably((struct keys){ 0, 9, 9 }) &&
			  sorts_stably((struct keys){ 5, 0, 0 }) &&
			  sorts_stably((struct keys){ 2500, 3, 3 }),
		  "sorts few records and short keys %s", how);
	tap_check(sorts_stably((struct keys){ 200000, 64, 64 }), "sorts 64-bit keys %s", how);
	tap_check(sorts_stably((struct keys){ 300000, 40, 13 }), "sorts crowded keys %s", how);
	tap_check(builds_csr(0) && builds_csr(400000), "merges pairs and their mirrors %s", how);
	tap_check(numbers_ids(300000, 1), "numbers close ids %s", how);
	tap_check(numbers_ids(300000, 1000000007), "numbers scattered ids %s", how);
	tap_check(gnn_memory_available() == available, "frees all that it took %s", how);
}

int main(void)
{
	env.scratch_dir = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
	env.pool = gnn_pool_new(3, &err);
	must(env.pool);
	tap_check(parses_whole_numbers(), "whole numbers are read exactly, in any spelling");
	gnn_memory_set_limit(GNN_GIB, 3);
	check_all("in memory");
	gnn_memory_set_limit(GNN_GIB - gnn_memory_available() + 6 * GNN_MIB, 3);
	check_all("in 6 MiB");
	gnn_pool_free(env.pool);
	return tap_done();
}
