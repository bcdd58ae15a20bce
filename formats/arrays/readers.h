/* The readers of arrays and matrices, for the table of readers and for layouts. */
#ifndef GNN_FORMATS_ARRAYS_READERS_H
#define GNN_FORMATS_ARRAYS_READERS_H

#include "formats/import/reader.h"

extern const struct gnn_reader gnn_npy_reader;
extern const struct gnn_reader gnn_npz_reader;
extern const struct gnn_reader gnn_market_reader;
extern const struct gnn_reader gnn_metis_reader;
extern const struct gnn_reader gnn_json_reader;
extern const struct gnn_reader gnn_layout_reader;

#endif
