/* Delimited text: edge lists, and tables of nodes, features, labels and positions. */
#ifndef GNN_FORMATS_TEXT_READER_H
#define GNN_FORMATS_TEXT_READER_H

#include "formats/import/reader.h"

extern const struct gnn_reader gnn_text_reader;

#endif
