/* Pairs of host and device memory, and the comparison of results. */
#include "t/kernels/rig.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/random.h"

struct rig_block {
	struct rig_block *next;
	char *host;
	char *device;
	size_t bytes;
};

static void bail_out(const char *why)
{
	printf("Bail out! %s\n", why);
	exit(1);
}

bool rig_assert(struct rig *rig, bool ok, const char *format, ...)
{
	struct gnn_error err;
	va_list args;

	rig->checked++;
	if (ok || rig->failed)
		return ok;
	rig->failed = true;
	printf("# %s: %s: ", rig->backend->name, rig->shape);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');

	/* A back end that has failed computes nothing, so this is then the cause. */
	if (gnn_backend_status(rig->backend, &err) < 0)
		printf("# %s\n", err.message);
	return false;
}

static void free_blocks(struct rig *rig)
{
	rig_free_plans(rig);
	while (rig->blocks) {
		struct rig_block *block = rig->blocks;

		rig->blocks = block->next;
		rig->backend->memory->free(rig->backend, block->device);
		free(block->host);
		free(block);
	}
}

void rig_begin(struct rig *rig, const char *format, ...)
{
	va_list args;

	free_blocks(rig);
	va_start(args, format);
	vsnprintf(rig->shape, sizeof(rig->shape), format, args);
	va_end(args);
}

bool rig_run(struct rig *rig, const struct rig_case *test)
{
	rig->failed = false;
	rig->digest = rig->draws = rig->checked = 0;
	rig_begin(rig, "%s", test->name);
	test->run(rig);
	rig_assert(rig, rig->checked > 0, "nothing was checked");
	rig_assert(rig, !gnn_backend_failed(rig->backend), "the back end has failed");
	free_blocks(rig);
	return !rig->failed;
}

/* The host's copy has a spare byte, so that a pointer to its end is in no other block. */
void *rig_alloc(struct rig *rig, size_t count, size_t size)
{
	struct rig_block *block = calloc(1, sizeof(*block));
	char *host = calloc(count * size + 1, 1);

	if (!block || !host)
		bail_out("out of memory");
	*block = (struct rig_block){ rig->blocks, host, NULL, count * size };
	rig->blocks = block;
	return host;
}

static struct rig_block *block_of(const struct rig *rig, const void *host)
{
	struct rig_block *block = rig->blocks;

	while (block && (uintptr_t)host - (uintptr_t)block->host > block->bytes)
		block = block->next;
	if (!block)
		bail_out("an operand does not come from the rig");
	return block;
}

void *rig_device(struct rig *rig, const void *host)
{
	struct gnn_error err;

	if (!host)
		return NULL;

	struct rig_block *block = block_of(rig, host);

	if (!block->device) {
		block->device = rig->backend->memory->alloc(rig->backend, block->bytes, &err);
		if (!block->device && block->bytes > 0)
			bail_out(err.message);
		GNN_RUN(rig->backend, memory->upload, GNN_COMPUTE_QUEUE, block->device, block->host,
			block->bytes);
	}
	return block->device ? block->device + ((const char *)host - block->host) : NULL;
}

void *rig_fetch(struct rig *rig, const void *host, size_t bytes)
{
	void *copy = rig_alloc(rig, bytes, 1);

	GNN_RUN(rig->backend, memory->download, copy, rig_device(rig, host), bytes);
	rig->backend->memory->wait(rig->backend);
	return copy;
}

static double largest_magnitude(const double *values, size_t count)
{
	double largest = 0;

	for (size_t i = 0; i < count; i++)
		if (fabs(values[i]) > largest)
			largest = fabs(values[i]);
	return largest;
}

static void add_to_digest(struct rig *rig, float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	rig->digest = gnn_random(rig->digest, bits);
}

void rig_expect(struct rig *rig, const char *what, const struct gnn_matrix *host,
		const double *want, double tolerance)
{
	const struct rig_block *block = block_of(rig, host->data);
	const float *before = (const float *)block->host;
	float *after = rig_fetch(rig, before, block->bytes);
	double largest = largest_magnitude(want, (size_t)host->rows * host->columns);

	for (uint32_t r = 0; r < host->rows; r++) {
		size_t start = (size_t)(host->data - before) +
			       (host->index ? host->index[r] : r) * host->stride;

		for (uint32_t c = 0; c < host->columns; c++, want++) {
			float got = after[start + c];

			if (!(fabs(got - *want) <= tolerance * (fabs(*want) + largest)))
				rig_assert(rig, false, "%s[%u][%u] is %.9g, not %.9g", what, r, c,
					   got, *want);
			add_to_digest(rig, got);
			after[start + c] = before[start + c];
		}
	}
	rig_assert(rig, memcmp((const char *)after, block->host, block->bytes) == 0,
		   "memory beside %s has changed", what);
}

void rig_expect_floats(struct rig *rig, const char *what, const float *host, size_t count,
		       const double *want, double tolerance)
{
	struct gnn_matrix row = gnn_matrix_of((float *)host, 1, (uint32_t)count);

	rig_expect(rig, what, &row, want, tolerance);
}
