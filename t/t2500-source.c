/* Whatever wraps an input, its bytes come back; and once it is cut or damaged, never others. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/source/source.h"
#include "lib/memory.h"
#include "lib/pool.h"
#include "lib/random.h"
#include "lib/types.h"
#include "t/arrays/pack.h"
#include "t/tap.h"

#define LONG_BYTES 200001
#define SHORT_BYTES 300
#define SPREAD_BYTES 800001 /* several threads' shares */
#define ZIP_EDGE_BYTES 260  /* from each end of a zip, these cover its records */

static const struct wrapper {
	const char *format;
	const char *filter;
} wrappers[] = {
	{ "raw", "gzip" }, { "raw", "bzip2" }, { "raw", "xz" },     { "raw", "zstd" },
	{ "zip", NULL },   { "npz", NULL },    { "ustar", "gzip" }, { "pax", NULL },
};

static struct gnn_env env;
static struct gnn_error err;
static char text[SPREAD_BYTES];
static char found[SPREAD_BYTES + 1];

static struct pack_file wrap(const struct wrapper *wrapper, size_t bytes)
{
	const struct pack_file file = { "edges.txt", text, bytes };

	return pack(wrapper->format, wrapper->filter, &file, 1);
}

static struct gnn_source *open_bytes(const char *data, size_t bytes)
{
	return gnn_source_open_memory("input", data, bytes, &env, &err);
}

/* Reads in uneven steps, and returns the total or -1. */
static int64_t read_all(struct gnn_source *source)
{
	size_t total = 0;

	for (size_t step = 1; source; step = step * 7 % 100003) {
		size_t wanted = GNN_MIN(step, sizeof(found) - total);
		int64_t got = gnn_source_read(source, found + total, wanted, &err);

		if (got < 0)
			break;
		total += (size_t)got;
		if ((size_t)got < step)
			return (int64_t)total;
	}
	return -1;
}

static bool reads_as_text(struct gnn_source *source, size_t bytes)
{
	return read_all(source) == (int64_t)bytes && memcmp(found, text, bytes) == 0;
}

static bool reads_every_way(struct gnn_source *source, size_t bytes)
{
	size_t peeked, tail = bytes / 3;
	bool ok = source && gnn_source_keep(source, &err) == 0 && reads_as_text(source, bytes) &&
		  gnn_source_rewind(source, &err) == 0 && reads_as_text(source, bytes) &&
		  gnn_source_make_seekable(source, &err) == 0 && gnn_source_size(source) == bytes &&
		  gnn_source_read_at(source, found, tail, bytes - tail, &err) == 0 &&
		  memcmp(found, text + bytes - tail, tail) == 0 &&
		  gnn_source_read_at(source, found, 2, bytes, &err) < 0;

	if (ok) {
		const unsigned char *head = gnn_source_peek(source, &peeked);

		ok = peeked == GNN_MIN(bytes, GNN_SOURCE_PEEK_BYTES) && !memcmp(head, text, peeked);
	}
	gnn_source_close(source);
	return ok;
}

static bool reads_from_pipe(struct pack_file packed, size_t bytes)
{
	int ends[2];
	bool ok;

	if (pipe(ends) < 0)
		return false;
	if (fork() == 0) {
		close(ends[0]);
		_exit(write(ends[1], packed.data, packed.bytes) < 0);
	}
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
	ok = reads_every_way(gnn_source_open("-", &env, &err), bytes);
	dup2(STDERR_FILENO, STDIN_FILENO);
	wait(NULL);
	return ok;
}

static bool round_trips(const struct wrapper *wrapper)
{
	static const size_t sizes[] = { SHORT_BYTES, GNN_SOURCE_PEEK_BYTES, LONG_BYTES };
	bool ok = true;

	for (size_t i = 0; i < GNN_COUNT(sizes) && ok; i++) {
		struct pack_file packed = wrap(wrapper, sizes[i]);

		ok = reads_every_way(open_bytes(packed.data, packed.bytes), sizes[i]) &&
		     reads_from_pipe(packed, sizes[i]);
		free(packed.data);
	}
	return ok;
}

static bool is_refused_or_whole(const char *data, size_t bytes)
{
	struct gnn_source *source = open_bytes(data, bytes);
	int64_t got = read_all(source);

	gnn_source_close(source);
	return got < 0 || (got == SHORT_BYTES && memcmp(found, text, SHORT_BYTES) == 0);
}

/* A bare tar has no checksum of its data, and its signature comes after 257 bytes. */
static bool survives_damage(const struct wrapper *wrapper)
{
	struct pack_file packed = wrap(wrapper, SHORT_BYTES);
	bool bare_tar = strcmp(wrapper->format, "pax") == 0;
	bool checked = !bare_tar && !(wrapper->filter && strcmp(wrapper->filter, "zstd") == 0);
	bool ok = true;

	for (size_t cut = bare_tar ? 265 : 4; cut < packed.bytes && ok; cut += bare_tar ? 19 : 1)
		ok = is_refused_or_whole(packed.data, cut);
	for (size_t at = 10; checked && at < packed.bytes && ok; at++) {
		packed.data[at] ^= 0x10;
		ok = is_refused_or_whole(packed.data, packed.bytes);
		packed.data[at] ^= 0x10;
	}
	free(packed.data);
	return ok;
}

static int64_t read_joined(struct pack_file first, const char *rest, size_t rest_bytes)
{
	char *joined = malloc(first.bytes + rest_bytes);
	struct gnn_source *source;
	int64_t got;

	if (!joined)
		return -2;
	memcpy(joined, first.data, first.bytes);
	memcpy(joined + first.bytes, rest, rest_bytes);
	source = open_bytes(joined, first.bytes + rest_bytes);
	got = read_all(source);
	gnn_source_close(source);
	free(joined);
	return got;
}

static bool joins_streams(const struct wrapper *wrapper)
{
	struct pack_file packed = wrap(wrapper, SHORT_BYTES);
	bool ok = read_joined(packed, packed.data, packed.bytes) == 2 * (int64_t)SHORT_BYTES &&
		  read_joined(packed, "\0\0\0", 4) == SHORT_BYTES &&
		  read_joined(packed, packed.data, 3) == -1 &&
		  read_joined(packed, "1 2\n3 4\n5 6\n7 8\n", 16) == -1;

	free(packed.data);
	return ok;
}

static bool lists_members(const char *format)
{
	const struct pack_file files[] = {
		{ "./g/b", text, 7 },      { "g/a", text, 1 },          { "g/._a", text, 2 },
		{ "__MACOSX/a", text, 3 }, { "g/a", text, LONG_BYTES },
	};
	struct pack_file packed = pack(format, NULL, files, GNN_COUNT(files));
	struct gnn_source *archive = open_bytes(packed.data, packed.bytes);
	bool ok = archive && gnn_source_member_count(archive) == 2 &&
		  strcmp(gnn_source_member_path(archive, 1), "g/b") == 0 &&
		  reads_every_way(gnn_source_open_member(archive, 1, &err), 7) &&
		  reads_every_way(gnn_source_open_member(archive, 0, &err), LONG_BYTES) &&
		  read_all(archive) < 0;

	gnn_source_close(archive);
	free(packed.data);
	return ok;
}

static bool verifies_before_seeking(void)
{
	struct pack_file packed = wrap(&(struct wrapper){ "npz", NULL }, LONG_BYTES);
	struct gnn_source *source;
	bool ok;

	packed.data[LONG_BYTES - 5] ^= 1;
	source = open_bytes(packed.data, packed.bytes);
	ok = source && gnn_source_make_seekable(source, &err) < 0 && strstr(err.message, "CRC");
	gnn_source_close(source);
	free(packed.data);
	return ok;
}

/* Returns 1 for the right bytes, 0 for others, and -1 for an error. */
static int read_at_once(struct pack_file packed)
{
	struct gnn_source *source = open_bytes(packed.data, packed.bytes);
	int64_t got = source ? gnn_source_read(source, found, sizeof(found), &err) : -1;

	gnn_source_close(source);
	return got < 0 ? -1 : got == SPREAD_BYTES && memcmp(found, text, SPREAD_BYTES) == 0;
}

static int read_flipped(struct pack_file packed, size_t at)
{
	int verdict;

	packed.data[at] ^= 1;
	verdict = read_at_once(packed);
	packed.data[at] ^= 1;
	return verdict;
}

static void check_threads(void)
{
	struct pack_file packed = wrap(&(struct wrapper){ "npz", NULL }, SPREAD_BYTES);
	const char *descriptor = memmem(packed.data, packed.bytes, "PK\7\10", 4);
	bool caught = true;
	bool sound = true;

	env.pool = gnn_pool_new(3, &err);
	tap_check(env.pool && read_at_once(packed) == 1 &&
			  read_at_once((struct pack_file){ "", text, SPREAD_BYTES }) == 1,
		  "threads share a large read");
	for (size_t at = ZIP_EDGE_BYTES; at < SPREAD_BYTES; at += 99991)
		caught &= read_flipped(packed, at) < 0 && strstr(err.message, "CRC");
	tap_check(caught, "damage in any thread's share is an error");
	for (size_t at = 10; at < ZIP_EDGE_BYTES; at++)
		sound &= read_flipped(packed, at) && read_flipped(packed, packed.bytes - at);
	tap_check(sound, "damage to a large member's records never gives other bytes");
	tap_check(descriptor && read_flipped(packed, (size_t)(descriptor - packed.data) + 4) == 1,
		  "the directory's checksum overrules the member's own");
	gnn_pool_free(env.pool);
	env.pool = NULL;
	free(packed.data);
}

static bool bounds_nesting(void)
{
	struct pack_file packed = wrap(&wrappers[0], SHORT_BYTES);
	bool ok;

	for (int i = 0; i < 12; i++) {
		struct pack_file outer = pack("raw", "gzip", &packed, 1);

		free(packed.data);
		packed = outer;
	}
	ok = !open_bytes(packed.data, packed.bytes) && strstr(err.message, "times over");
	free(packed.data);
	return ok;
}

int main(void)
{
	uint64_t available = gnn_memory_available();

	env.scratch_dir = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
	for (size_t i = 0; i < sizeof(text); i++)
		text[i] = "0123456789 \n"[gnn_random_below(gnn_random(1, i), 12)];
	tap_check(reads_every_way(open_bytes(text, LONG_BYTES), LONG_BYTES), "plain bytes");
	tap_check(reads_every_way(open_bytes(text, 0), 0), "no bytes");
	tap_check(reads_from_pipe((struct pack_file){ "", text, LONG_BYTES }, LONG_BYTES),
		  "a pipe");
	for (const struct wrapper *w = wrappers; w < wrappers + GNN_COUNT(wrappers); w++) {
		const char *filter = w->filter ? w->filter : "plain";

		tap_check(round_trips(w), "%s, %s: reads, rewinds and seeks", w->format, filter);
		tap_check(survives_damage(w), "%s, %s: damage is an error", w->format, filter);
		if (strcmp(w->format, "raw") == 0)
			tap_check(joins_streams(w), "%s: only whole streams may follow", filter);
	}
	tap_check(!open_bytes("BZh", 3) && strstr(err.message, "truncated"),
		  "a cut signature is no text");
	tap_check(lists_members("zip") && lists_members("pax"),
		  "members are sorted, hidden ones left out, and the last of a name stands");
	tap_check(verifies_before_seeking(),
		  "a stored member is verified before it is read in place");
	check_threads();
	tap_check(bounds_nesting(), "nesting is bounded");
	tap_check(gnn_memory_available() == available, "all memory is returned");
	return tap_done();
}
