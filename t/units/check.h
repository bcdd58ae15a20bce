/* What the unit tests share: a seeded sequence, and an end to a test that cannot be set up. */
#ifndef GNN_T_UNITS_CHECK_H
#define GNN_T_UNITS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/random.h"
#include "lib/types.h"

static inline void require(bool ok, const struct gnn_error *err)
{
	if (ok)
		return;
	printf("Bail out! %s\n", err->message);
	exit(1);
}

static inline void *zeroed(uint64_t count, size_t size)
{
	struct gnn_error err;
	void *memory = gnn_alloc(count, size, &err);

	require(memory, &err);
	return memory;
}

static inline bool says(const struct gnn_error *err, const char *words)
{
	if (strstr(err->message, words))
		return true;
	printf("# expected '%s' in: %s\n", words, err->message);
	return false;
}

static inline uint32_t next_below(uint64_t *state, uint32_t bound)
{
	return gnn_random_below(gnn_random(0, (*state)++), bound);
}

static inline float next_between(uint64_t *state, double low, double high)
{
	return (float)(low + (high - low) * gnn_random_unit(gnn_random(0, (*state)++)));
}

#endif
