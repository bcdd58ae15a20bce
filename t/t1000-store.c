/* Datasets come back as they were written, or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "formats/store/audit.h"
#include "formats/store/files/shuffle.h"
#include "formats/store/ids.h"
#include "formats/store/split.h"
#include "lib/memory.h"
#include "lib/random.h"
#include "t/store/fixture.h"
#include "t/tap.h"

static const struct fixture_plan tiny = { 1, 40, 2, 3, GNN_F32, .label_type = GNN_LABELS_CLASS };
static const struct fixture_plan large = { 2, 140000, 3, 7, GNN_F32, .extras = true };
static struct gnn_env env = { .scratch_dir = "." };
static struct gnn_error err;

static bool reported(bool ok)
{
	if (!ok)
		printf("# %s\n", err.message);
	return ok;
}

static size_t count_files(const char *pattern)
{
	glob_t found = { 0 };
	size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;

	globfree(&found);
	return count;
}

static bool shuffles(size_t size)
{
	uint8_t values[8 * 53];
	uint8_t planes[sizeof(values)];
	uint8_t back[sizeof(values)];
	size_t count = 53;
	bool ok = true;

	for (size_t i = 0; i < sizeof(values); i++)
		values[i] = (uint8_t)gnn_random(size, i);
	gnn_shuffle(values, count, size, planes);
	for (size_t i = 0; i < count * size; i++)
		ok &= planes[i % size * count + i / size] == values[i];
	gnn_unshuffle(planes + 3, count, count - 3, size, back);
	return ok && memcmp(back, values + 3 * size, (count - 3) * size) == 0;
}

/* Returns the digest of what was written and read back, or 0. */
static uint64_t round_trip(struct fixture *fixture, const char *directory, uint64_t shard_bytes,
			   const struct gnn_env *with)
{
	struct gnn_dataset *dataset = fixture_write(fixture, directory, shard_bytes, with, &err);
	uint64_t digest = 0;

	if (reported(dataset && fixture_compare(fixture, dataset, &err) == 1 &&
		     gnn_dataset_verify(dataset, &err) == 0))
		digest = gnn_dataset_digest(dataset);
	gnn_dataset_close(dataset);
	return digest;
}

static void test_random_datasets(void)
{
	static const enum gnn_type types[] = { GNN_F32, GNN_F16, GNN_BF16, GNN_I8 };
	static const uint32_t sizes[] = { 0, 1, 15, 16, 17, 32, 100, 333 };

	for (unsigned i = 0; i < 16; i++) {
		uint64_t bits = gnn_random(7, i);
		struct fixture_plan plan = {
			.seed = bits,
			.node_count = sizes[i % GNN_COUNT(sizes)],
			.mean_degree = i % 5,
			.feature_width = i % 7 * 3,
			.feature_type = types[i / 2 % GNN_COUNT(types)],
			.sparse = i % 3 == 0,
			.extras = bits & 1,
			.label_type = bits >> 1 & 3,
		};
		struct fixture fixture;
		uint64_t digest;

		fixture_make(&fixture, &plan);
		digest = round_trip(&fixture, "random", 0, &env);
		tap_check(digest && digest == round_trip(&fixture, "random",
							 4UL * plan.node_count + 1, &env),
			  "random dataset %u reads back, with one digest however it is sharded", i);
		fixture_clear(&fixture);
	}
}

/* A file's name holds a hash of all its bytes, which the round trip has verified. */
static bool have_same_files(const char *pattern, const char *other)
{
	glob_t a = { 0 };
	glob_t b = { 0 };
	bool same = glob(pattern, 0, NULL, &a) == 0 && glob(other, 0, NULL, &b) == 0 &&
		    a.gl_pathc == b.gl_pathc;

	for (size_t i = 0; same && i < a.gl_pathc; i++)
		same = strcmp(basename(a.gl_pathv[i]), basename(b.gl_pathv[i])) == 0;
	globfree(&a);
	globfree(&b);
	return same;
}

static bool names_come_back(const char *directory, enum gnn_id_order order)
{
	struct gnn_dataset *dataset = gnn_dataset_open(directory, &env, &err);
	struct gnn_id_reader *reader = dataset ? gnn_id_reader_open(dataset, order, &err) : NULL;
	bool ok = reader != NULL;

	for (uint32_t i = 0; ok && i < large.node_count; i += 7) {
		uint32_t node = order == GNN_IDS_ASCENDING ? i : i * 997 % large.node_count;
		struct gnn_id_text id;
		char name[16];
		size_t bytes = (size_t)snprintf(name, sizeof(name), "n%u", node);

		ok = gnn_id_reader_get(reader, node, &id, &err) == 0 && id.bytes == bytes &&
		     memcmp(id.text, name, bytes) == 0;
	}
	gnn_id_reader_close(reader);
	gnn_dataset_close(dataset);
	return reported(ok);
}

static void limit_memory_to(uint64_t bytes)
{
	gnn_memory_set_limit(GNN_GIB, 1);
	gnn_memory_set_limit(GNN_GIB - gnn_memory_available() + bytes, 1);
}

static void test_large_dataset(void)
{
	struct gnn_env alone = { .scratch_dir = "." };
	struct fixture fixture;

	fixture_make(&fixture, &large);
	tap_check(round_trip(&fixture, "threads", 6 * GNN_MIB, &env),
		  "arrays of many chunks read back");
	tap_check(round_trip(&fixture, "alone", 6 * GNN_MIB, &alone) &&
			  have_same_files("threads/*", "alone/*"),
		  "one thread writes the same bytes");
	limit_memory_to(gnn_dataset_write_memory(&fixture.contents));
	tap_check(round_trip(&fixture, "tight", 6 * GNN_MIB, &env) &&
			  have_same_files("threads/*", "tight/*"),
		  "so does the smallest budget");
	tap_check(names_come_back("tight", GNN_IDS_ASCENDING), "ids are read in order within it");
	tap_check(names_come_back("tight", GNN_IDS_ANY_ORDER), "and in any order");
	limit_memory_to(2 * GNN_MIB);
	tap_check(!fixture_write(&fixture, "starved", 0, &env, &err) && err.code == ENOMEM &&
			  strstr(err.message, "give --memory") && access("starved", F_OK) < 0,
		  "a budget that is too small says what would do");
	limit_memory_to(GNN_GIB);
	fixture.failing = GNN_EDGE_ATTRIBUTES;
	tap_check(!fixture_write(&fixture, "alone", 0, &env, &err) &&
			  strcmp(err.message, "the source failed at row 0") == 0 &&
			  have_same_files("threads/*", "alone/*") &&
			  count_files("alone/.gnn*") == 0,
		  "a source's first error is reported, and the old dataset stays");
	fixture_clear(&fixture);
}

/* Whether the damage that `directory` has is found, and never read as other data. */
static bool is_caught(const struct fixture *fixture, const char *directory)
{
	struct gnn_dataset *dataset = gnn_dataset_open(directory, &env, &err);
	bool caught = !dataset || (fixture_compare(fixture, dataset, &err) != 0 &&
				   gnn_dataset_verify(dataset, &err) < 0);

	gnn_dataset_close(dataset);
	return caught && strstr(err.message, directory);
}

static bool catches_all(const struct fixture *fixture, const char *path)
{
	int fd = open(path, O_RDWR);
	uint8_t bytes[16384];
	ssize_t size = read(fd, bytes, sizeof(bytes));
	bool ok = size > 0 && size < (ssize_t)sizeof(bytes);

	for (ssize_t at = 0; ok && at < size; at += at < size - 512 ? 5 : 1) {
		uint8_t flipped = bytes[at] ^ 1 << at % 8;

		ok = pwrite(fd, &flipped, 1, at) == 1 && is_caught(fixture, "damaged") &&
		     pwrite(fd, &bytes[at], 1, at) == 1;
	}
	for (ssize_t left = size - 2; ok && left >= 0; left -= 1 + left / 16)
		ok = ftruncate(fd, left) == 0 && is_caught(fixture, "damaged");
	ok &= size > 0 && pwrite(fd, bytes, (size_t)size, 0) == size;
	close(fd);
	return ok && !is_caught(fixture, "damaged");
}

static void test_damage(struct fixture *fixture)
{
	glob_t files = { 0 };

	tap_check(round_trip(fixture, "damaged", 0, &env) &&
			  glob("damaged/*", 0, NULL, &files) == 0 && files.gl_pathc == 4,
		  "a small dataset is two shards, a split and a manifest");
	for (size_t i = 0; i < files.gl_pathc; i++)
		tap_check(catches_all(fixture, files.gl_pathv[i]),
			  "flipped bits and truncations of %.16s are caught",
			  basename(files.gl_pathv[i]));
	globfree(&files);
}

static void test_full_disk(struct fixture *fixture)
{
	struct rlimit usual;
	unsigned refusals = 0;
	bool clean = true;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	for (rlim_t bytes = 0; clean && access("full", F_OK) < 0; bytes += 61) {
		struct gnn_dataset *dataset;

		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ bytes, usual.rlim_max });
		dataset = fixture_write(fixture, "full", 0, &env, &err);
		setrlimit(RLIMIT_FSIZE, &usual);
		refusals += !dataset;
		clean = dataset ? gnn_dataset_verify(dataset, &err) == 0
				: err.code == EFBIG && access("full", F_OK) < 0;
		clean &= count_files(".gnn*") == 0;
		gnn_dataset_close(dataset);
	}
	tap_check(reported(clean) && refusals > 20, "a disk that fills at any byte leaves nothing");
}

static void test_bad_source(struct fixture *fixture)
{
	uint32_t *sources = fixture->arrays[GNN_EDGE_SOURCES];
	struct gnn_dataset *dataset;

	sources[5] = tiny.node_count;
	tap_check(!fixture_write(fixture, "bad", 0, &env, &err) &&
			  strstr(err.message, "out of range"),
		  "an edge from no node is not stored");
	memset(sources, 0, fixture->contents.edge_count * sizeof(*sources));
	dataset = fixture_write(fixture, "bad", 0, &env, &err);
	tap_check(dataset && gnn_dataset_verify(dataset, &err) < 0 && strstr(err.message, "ascend"),
		  "a repeated edge fails the check");
	gnn_dataset_close(dataset);
}

static void test_given_split(const struct fixture *fixture)
{
	struct gnn_dataset *dataset = gnn_dataset_open("full", &env, &err);
	struct gnn_split *split = dataset ? gnn_split_load(dataset, NULL, &err) : NULL;
	const int32_t *classes = fixture->arrays[GNN_LABELS];
	uint32_t seen[GNN_ROLE_COUNT] = { 0 };
	bool ok = split && strcmp(split->name, "given") == 0;

	for (uint32_t node = 0; ok && node < tiny.node_count; node++) {
		unsigned role = node % 4;

		if (role < GNN_ROLE_COUNT && classes[node] >= 0)
			ok = seen[role] < split->counts[role] &&
			     split->nodes[role][seen[role]++] == node;
	}
	tap_check(reported(ok) && memcmp(seen, split->counts, sizeof(seen)) == 0,
		  "the only split loads as three ascending lists");
	gnn_split_free(split);
	gnn_dataset_close(dataset);
}

int main(void)
{
	struct fixture fixture;
	uint64_t available;

	enter_temporary_directory();
	env.pool = gnn_pool_new(3, &err);
	tap_check(shuffles(1) && shuffles(2) && shuffles(4) && shuffles(8),
		  "the shuffle is HDF5's");
	test_random_datasets();
	test_large_dataset();
	available = gnn_memory_available();
	fixture_make(&fixture, &tiny);
	test_damage(&fixture);
	test_full_disk(&fixture);
	test_given_split(&fixture);
	test_bad_source(&fixture);
	fixture_clear(&fixture);
	tap_check(gnn_memory_available() == available,
		  "failures give back all the memory they took");
	gnn_pool_free(env.pool);
	return tap_done();
}
