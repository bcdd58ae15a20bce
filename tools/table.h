/* Tables on a stdio stream: TSV with tabs and line breaks escaped, or CSV for spreadsheets. */
#ifndef GNN_TOOLS_TABLE_H
#define GNN_TOOLS_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "lib/error.h"

struct table {
	FILE *file;
	bool csv;
	bool in_row;
};

void table_text(struct table *table, const char *text, size_t bytes);
void table_string(struct table *table, const char *text);
void table_number(struct table *table, const char *format, ...) GNN_PRINTF(2);
void table_end_row(struct table *table);

/* A byte that is not UTF-8, as in a file's name, is taken for Windows-1252, as in the inputs. */
void json_string(FILE *file, const char *text);

/* Or null, for one that is not finite. */
void json_number(FILE *file, double value);

/* A JSON array. */
void json_counts(FILE *file, const uint32_t *counts, size_t count);

#endif
