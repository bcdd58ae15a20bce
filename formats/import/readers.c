#include "formats/import/reader.h"

#include <stdio.h>
#include <string.h>

#include "formats/arrays/readers.h"
#include "formats/layouts/foreign.h"
#include "formats/text/reader.h"

const struct gnn_reader *const gnn_readers[] = {
	&gnn_text_reader,  &gnn_npy_reader,  &gnn_npz_reader,    &gnn_market_reader,
	&gnn_metis_reader, &gnn_json_reader, &gnn_layout_reader, NULL,
};

const struct gnn_reader *gnn_reader_named(const char *name, struct gnn_error *err)
{
	char names[256] = "";

	for (const struct gnn_reader *const *reader = gnn_readers; *reader; reader++) {
		size_t used = strlen(names);

		if (strcmp((*reader)->name, name) == 0)
			return *reader;
		snprintf(names + used, sizeof(names) - used, "%s%s", used ? ", " : "",
			 (*reader)->name);
	}
	gnn_error_set_misuse(err, "--format: '%s' is not one of %s", name, names);
	return NULL;
}

static const struct gnn_reader *highest_bidder(const struct gnn_source *source,
					       enum gnn_input input, struct gnn_error *err)
{
	struct gnn_head head = { .name = gnn_source_name(source),
				 .input = input,
				 .source = source };
	const struct gnn_reader *best = NULL;
	const char *foreign = gnn_foreign_reason(source);
	int best_bid = GNN_BID_NONE;

	if (foreign) {
		gnn_error_set(err, "%s: this is %s", head.name, foreign);
		return NULL;
	}
	head.data = gnn_source_peek(source, &head.bytes);
	for (const struct gnn_reader *const *reader = gnn_readers; *reader; reader++) {
		int bid = (*reader)->bid(&head);

		if (bid > best_bid) {
			best = *reader;
			best_bid = bid;
		}
	}
	if (!best)
		gnn_error_set(err, "%s is in no format that can be read here; see --format",
			      head.name);
	return best;
}

int gnn_read_source(const struct gnn_reading *reading, struct gnn_source *source,
		    enum gnn_input input, struct gnn_error *err)
{
	const char *format = input == GNN_INPUT_GRAPH ? reading->options->format : NULL;
	const struct gnn_reader *reader =
		format ? gnn_reader_named(format, err) : highest_bidder(source, input, err);

	return reader ? reader->read(reading, source, input, err) : -1;
}

int gnn_read_path(const struct gnn_reading *reading, const char *path, enum gnn_input input,
		  struct gnn_error *err)
{
	struct gnn_source *source = gnn_source_open(path, reading->env, err);
	int status = source ? gnn_read_source(reading, source, input, err) : -1;

	gnn_source_close(source);
	return status;
}
