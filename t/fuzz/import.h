/* Fuzzing one of gnn-import's readers, as far as the sink. */
#ifndef GNN_T_FUZZ_IMPORT_H
#define GNN_T_FUZZ_IMPORT_H

#include "formats/arrays/readers.h"
#include "t/fuzz/fuzz.h"

static inline int fuzz_import(const struct gnn_reader *reader, struct gnn_source *source,
			      enum gnn_input input, struct gnn_error *err)
{
	const struct gnn_import_options options = { 0 };
	struct gnn_reading reading = { &options, fuzz_env(), gnn_sink_new(fuzz_env(), err) };
	struct gnn_head head = { .name = "input.graph", .input = input, .source = source };
	int status;

	fuzz_expect(reading.sink != NULL);
	head.data = gnn_source_peek(source, &head.bytes);
	fuzz_expect(reader->bid(&head) <= GNN_BID_CERTAIN);
	status = reader->read(&reading, source, input, err);
	gnn_sink_free(reading.sink);
	return status;
}

#endif
