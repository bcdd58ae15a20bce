/* Numbers as the shortest usual text that reads back to the same bits. NaN is an empty cell. */
#ifndef GNN_TOOLS_EXPORT_CELLS_H
#define GNN_TOOLS_EXPORT_CELLS_H

#include "formats/store/ids.h"
#include "formats/store/scan.h"
#include "tools/table.h"

#define REAL_TEXT_BYTES 32

/* `single` means that the value is a float's. */
struct gnn_id_text spell_real(double value, bool single, char text[REAL_TEXT_BYTES]);
void put_floats(struct table *table, const float *values, uint32_t count);

/* A cell for each value in a row of floats or doubles; nothing if the dataset lacks the array. */
int put_row(struct table *table, struct gnn_window *window, uint64_t row, struct gnn_error *err);

/* The stem numbered from 0; put_names gives a single column the bare stem. */
void put_numbered(struct table *table, const char *stem, uint32_t count);
void put_names(struct table *table, const char *stem, uint32_t count);

int check_written(FILE *file, struct gnn_error *err);

#endif
