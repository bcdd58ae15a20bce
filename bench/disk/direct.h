/* Many direct reads or writes of one size, through Linux's asynchronous I/O. */
#ifndef GNN_BENCH_DISK_DIRECT_H
#define GNN_BENCH_DISK_DIRECT_H

#include <stdint.h>

#include "lib/error.h"

struct transfers {
	const char *path;
	bool writing;
	uint64_t block_bytes;
	const uint32_t *blocks; /* NULL for those from 0 on */
	uint64_t count;
	unsigned depth; /* how many are in flight */
};

/* Times them, until what is written is on the disk. */
int time_transfers(const struct transfers *transfers, double *seconds, struct gnn_error *err);

#endif
