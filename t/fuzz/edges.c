/* Edge lists in text, and the finding of their dialect. */
#include "formats/text/reader.h"
#include "t/fuzz/import.h"

static int read_edges(struct gnn_source *source, struct gnn_error *err)
{
	return fuzz_import(&gnn_text_reader, source, GNN_INPUT_GRAPH, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	return fuzz_source(read_edges, data, bytes);
}
