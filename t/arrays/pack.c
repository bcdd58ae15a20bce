#include "t/arrays/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(struct archive *archive, bool condition)
{
	if (condition)
		return;
	printf("Bail out! libarchive: %s\n", archive_error_string(archive));
	exit(1);
}

static void add_file(struct archive *archive, const struct pack_file *file)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, file->name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)file->bytes);
	require(archive, archive_write_header(archive, entry) == ARCHIVE_OK);
	require(archive, archive_write_data(archive, file->data, file->bytes) >= 0);
	archive_entry_free(entry);
}

struct pack_file pack(const char *format, const char *filter, const struct pack_file *files,
		      size_t count)
{
	struct pack_file packed = { "packed" };
	FILE *out = open_memstream(&packed.data, &packed.bytes);
	struct archive *archive = archive_write_new();
	bool stored = strcmp(format, "npz") == 0;

	require(archive, !archive_write_set_format_by_name(archive, stored ? "zip" : format));
	require(archive, !stored || !archive_write_set_options(archive, "compression=store,zip64"));
	require(archive, !filter || !archive_write_add_filter_by_name(archive, filter));
	require(archive, !filter || !archive_write_set_options(archive, "compression-level=1"));
	archive_write_set_bytes_in_last_block(archive, 1);
	require(archive, out && archive_write_open_FILE(archive, out) == ARCHIVE_OK);
	for (size_t i = 0; i < count; i++)
		add_file(archive, &files[i]);
	require(archive, archive_write_close(archive) == ARCHIVE_OK);
	archive_write_free(archive);
	fclose(out);
	return packed;
}
