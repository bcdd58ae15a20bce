/* Members are stored, as numpy.savez does. libarchive turns to zip64 where sizes call for it. */
#include "formats/export/npy_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

#include "lib/memory.h"

#define BUFFER_BYTES (256 * GNN_KIB)

struct gnn_npz_writer {
	struct gnn_output *output;
	struct archive *zip;
	uint64_t owed; /* bytes of the current member */
	bool abandoned;
	struct gnn_error write_error;
};

static la_ssize_t write_block(struct archive *zip, void *context, const void *data, size_t bytes)
{
	struct gnn_npz_writer *npz = context;

	(void)zip;
	if (!npz->abandoned && gnn_output_append(npz->output, data, bytes, &npz->write_error) < 0)
		npz->abandoned = true;
	return (la_ssize_t)bytes;
}

/* The library is never told of a failed write, after which it would leak. */
static int check(const struct gnn_npz_writer *npz, bool ok, struct gnn_error *err)
{
	const char *reason;

	if (npz->abandoned) {
		*err = npz->write_error;
		return -1;
	}
	if (ok)
		return 0;
	reason = npz->zip ? archive_error_string(npz->zip) : NULL;
	return gnn_fail(err, "cannot write %s: %s", npz->output->path,
			reason ? reason : "libarchive failed");
}

static bool start_zip(struct gnn_npz_writer *npz)
{
	npz->zip = archive_write_new();
	return npz->zip && archive_write_set_format_zip(npz->zip) == ARCHIVE_OK &&
	       archive_write_zip_set_compression_store(npz->zip) == ARCHIVE_OK &&
	       archive_write_set_bytes_per_block(npz->zip, BUFFER_BYTES) == ARCHIVE_OK &&
	       archive_write_set_bytes_in_last_block(npz->zip, 1) == ARCHIVE_OK &&
	       archive_write_open(npz->zip, npz, NULL, write_block, NULL) == ARCHIVE_OK;
}

struct gnn_npz_writer *gnn_npz_writer_open(const char *path, struct gnn_error *err)
{
	struct gnn_npz_writer *npz = gnn_alloc(1, sizeof(*npz), err);

	if (!npz)
		return NULL;
	npz->output = gnn_output_open(path, err);
	if (!npz->output || check(npz, start_zip(npz), err) < 0) {
		gnn_npz_writer_close(npz);
		return NULL;
	}
	return npz;
}

static int check_complete(const struct gnn_npz_writer *npz, struct gnn_error *err)
{
	if (npz->owed == 0)
		return 0;
	return gnn_fail(err, "cannot write %s: an array is shorter than its shape",
			npz->output->path);
}

/* With no time set, the same arrays give the same bytes. */
static bool write_entry(struct archive *zip, const char *name, uint64_t bytes)
{
	struct archive_entry *entry = archive_entry_new();
	char member[512];
	bool ok;

	if (!entry)
		return false;
	snprintf(member, sizeof(member), "%s.npy", name);
	archive_entry_copy_pathname(entry, member);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)bytes);
	ok = archive_write_header(zip, entry) == ARCHIVE_OK;
	archive_entry_free(entry);
	return ok;
}

int gnn_npz_writer_begin(struct gnn_npz_writer *npz, const char *name,
			 const struct gnn_npy_shape *shape, struct gnn_error *err)
{
	char prefix[GNN_NPY_PREFIX_BYTES];
	size_t bytes = gnn_npy_prefix(shape, prefix);

	if (check_complete(npz, err) < 0)
		return -1;
	npz->owed = bytes + gnn_npy_value_bytes(shape);
	if (check(npz, write_entry(npz->zip, name, npz->owed), err) < 0)
		return -1;
	return gnn_npz_writer_append(npz, prefix, bytes, err);
}

int gnn_npz_writer_append(struct gnn_npz_writer *npz, const void *values, size_t bytes,
			  struct gnn_error *err)
{
	if (bytes > npz->owed)
		return gnn_fail(err, "cannot write %s: an array is longer than its shape",
				npz->output->path);
	npz->owed -= bytes;
	for (size_t done = 0; done < bytes; done += BUFFER_BYTES) {
		size_t piece = GNN_MIN(bytes - done, BUFFER_BYTES);
		la_ssize_t taken = archive_write_data(npz->zip, (const char *)values + done, piece);

		if (check(npz, taken == (la_ssize_t)piece, err) < 0)
			return -1;
	}
	return 0;
}

int gnn_npz_writer_add(struct gnn_npz_writer *npz, const char *name,
		       const struct gnn_npy_shape *shape, const void *values, struct gnn_error *err)
{
	if (gnn_npz_writer_begin(npz, name, shape, err) < 0)
		return -1;
	return gnn_npz_writer_append(npz, values, gnn_npy_value_bytes(shape), err);
}

int gnn_npz_writer_commit(struct gnn_npz_writer *npz, struct gnn_error *err)
{
	if (check_complete(npz, err) < 0 ||
	    check(npz, archive_write_close(npz->zip) == ARCHIVE_OK, err) < 0)
		return -1;
	return gnn_output_commit(npz->output, err);
}

void gnn_npz_writer_close(struct gnn_npz_writer *npz)
{
	if (!npz)
		return;
	/* Freeing writes the zip's directory, which a pipe must not get after a failure. */
	npz->abandoned = true;
	archive_write_free(npz->zip);
	gnn_output_close(npz->output);
	gnn_free(npz);
}
