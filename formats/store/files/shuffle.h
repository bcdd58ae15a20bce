/* HDF5's shuffle filter: byte 0 of every value, then byte 1, and so on. Sizes are 1, 2, 4 or 8. */
#ifndef GNN_FORMATS_STORE_FILES_SHUFFLE_H
#define GNN_FORMATS_STORE_FILES_SHUFFLE_H

#include <stddef.h>
#include <stdint.h>

void gnn_shuffle(const uint8_t *values, size_t count, size_t size, uint8_t *planes);

/* Restores `count` values from planes that lie `stride` bytes apart. */
void gnn_unshuffle(const uint8_t *planes, size_t stride, size_t count, size_t size,
		   uint8_t *values);

#endif
