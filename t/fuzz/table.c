/* Tables in text. The input's length chooses what it is given as, and the options. */
#include "formats/text/reader.h"
#include "t/fuzz/fuzz.h"

static int read_table(struct gnn_source *source, struct gnn_error *err)
{
	static const char *types[] = { "2=category", "2=list", "2=text", "2=indices", "2=vector" };
	struct gnn_import_options options = { 0 };
	struct gnn_reading reading = { &options, fuzz_env(), gnn_sink_new(fuzz_env(), err) };
	size_t choice;
	int status;

	fuzz_expect(reading.sink != NULL);
	gnn_source_peek(source, &choice);
	options.missing = choice % 3;
	if (choice % 7 < GNN_COUNT(types))
		options.column_types = (struct gnn_words){ &types[choice % 7], 1 };
	status = gnn_text_reader.read(&reading, source, GNN_INPUT_NODES + choice % 4, err);
	gnn_sink_free(reading.sink);
	return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	return fuzz_source(read_table, data, bytes);
}
