/* Frames are read from descriptors. In these builds every checksum passes. */
#ifndef GNN_T_FUZZ_FRAMES_H
#define GNN_T_FUZZ_FRAMES_H

#include <sys/mman.h>
#include <unistd.h>

#include "t/fuzz/fuzz.h"

typedef int fuzz_file_reader(int fd, struct gnn_error *err);

/* As fuzz_source. A small budget keeps quick the inputs that ask for much memory. */
static inline int fuzz_file(fuzz_file_reader *reader, const uint8_t *data, size_t bytes)
{
	int fd = memfd_create("input", 0);
	struct gnn_error err = { 0 };
	uint64_t available;

	gnn_memory_set_limit(32 * GNN_MIB, 1);
	available = gnn_memory_available();
	fuzz_expect(pwrite(fd, data, bytes, 0) == (ssize_t)bytes);
	fuzz_expect(reader(fd, &err) == 0 || err.message[0] != '\0');
	fuzz_expect(gnn_memory_available() == available);
	close(fd);
	return 0;
}

#endif
