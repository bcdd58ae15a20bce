/* Archives and compressed files for tests, from libarchive's writers. */
#ifndef GNN_T_ARRAYS_PACK_H
#define GNN_T_ARRAYS_PACK_H

#include <stddef.h>

struct pack_file {
	const char *name;
	char *data;
	size_t bytes;
};

/*
 * `format` is zip, npz (a zip that only stores), ustar, pax or raw, and `filter` is gzip, bzip2,
 * xz, zstd or NULL. The caller frees the data. Failure ends the program.
 */
struct pack_file pack(const char *format, const char *filter, const struct pack_file *files,
		      size_t count);

#endif
