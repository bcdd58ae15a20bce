/* What fuzz targets share. A target may accept or refuse its input, but a refusal has a message. */
#ifndef GNN_T_FUZZ_FUZZ_H
#define GNN_T_FUZZ_FUZZ_H

#include <stdlib.h>

#include "formats/source/source.h"
#include "lib/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* One thread, and a budget that turns an absurd size into an error. */
static inline const struct gnn_env *fuzz_env(void)
{
	static const struct gnn_env env = { .scratch_dir = "." };

	gnn_memory_set_limit(256 * GNN_MIB, 1);
	return &env;
}

static inline void fuzz_expect(bool condition)
{
	if (!condition)
		abort();
}

typedef int fuzz_reader(struct gnn_source *source, struct gnn_error *err);

/* Runs `read` on the bytes, and checks that it returned all that it took from the budget. */
static inline int fuzz_source(fuzz_reader *read, const uint8_t *data, size_t bytes)
{
	const struct gnn_env *env = fuzz_env();
	uint64_t available = gnn_memory_available();
	struct gnn_error err = { 0 };
	struct gnn_source *source = gnn_source_open_memory("input", data, bytes, env, &err);

	fuzz_expect((source && read(source, &err) == 0) || err.message[0] != '\0');
	gnn_source_close(source);
	fuzz_expect(gnn_memory_available() == available);
	return 0;
}

#endif
