/* METIS graphs, and telling them from edge lists. */
#include "t/fuzz/import.h"

static int read_metis(struct gnn_source *source, struct gnn_error *err)
{
	enum gnn_input input = GNN_INPUT_GRAPH;

	return fuzz_import(&gnn_metis_reader, source, input, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	return fuzz_source(read_metis, data, bytes);
}
