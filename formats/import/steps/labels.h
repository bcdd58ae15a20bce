/* The parts of making labels. A node with none has GNN_FILL_UNKNOWN in every byte. */
#ifndef GNN_FORMATS_IMPORT_STEPS_LABELS_H
#define GNN_FORMATS_IMPORT_STEPS_LABELS_H

#include "formats/import/steps/rows.h"

struct gnn_labelling {
	struct gnn_importer *importer;
	struct gnn_sink_table *table;
	struct gnn_schema *schema; /* the dataset's; its label type is NONE until it is decided */
	const struct gnn_schema *like; /* NULL unless it has labels */
	struct gnn_emitter out;        /* a row for each of the table's */
	uint64_t labelled;
};

/* For a column of one value a row, and of several. Each sets the schema's type and width. */
int gnn_labels_from_keys(struct gnn_labelling *job, struct gnn_error *err);
int gnn_labels_from_rows(struct gnn_labelling *job, struct gnn_error *err);

static inline bool gnn_label_is_absent(const uint8_t *label, size_t bytes)
{
	while (bytes && label[bytes - 1] == GNN_FILL_UNKNOWN)
		bytes--;
	return bytes == 0;
}

#endif
