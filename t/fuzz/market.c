/* Matrix Market, as a graph or as features. */
#include "t/fuzz/import.h"

static int read_market(struct gnn_source *source, struct gnn_error *err)
{
	enum gnn_input input = gnn_source_size(source) % 2 ? GNN_INPUT_GRAPH : GNN_INPUT_FEATURES;

	return fuzz_import(&gnn_market_reader, source, input, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	return fuzz_source(read_market, data, bytes);
}
