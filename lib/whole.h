/* Whole numbers as ids spell them. They never pass through a float. */
#ifndef GNN_LIB_WHOLE_H
#define GNN_LIB_WHOLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GNN_WHOLE_BYTES 20

/* Whether the text is a whole number that fits: 7, +7, 007, 7.0, 1e+05, 1.5E3. */
bool gnn_whole_parse(const char *text, size_t bytes, int64_t *value);

/* Writes the plain spelling, with no terminator, and returns its length. */
size_t gnn_whole_spell(int64_t value, char text[GNN_WHOLE_BYTES]);

#endif
