/* All our calls to the HDF5 library. One thread at a time may make them. */
#ifndef GNN_FORMATS_STORE_WRITE_HDF5_FILE_H
#define GNN_FORMATS_STORE_WRITE_HDF5_FILE_H

#include "formats/store/write/part_writer.h"

#define GNN_ZSTD_LEVEL 1

struct gnn_hdf5;

/* Creates the source's arrays, empty, with the chunks of `index`. */
struct gnn_hdf5 *gnn_hdf5_create(const struct gnn_part_file *file,
				 const struct gnn_part_source *source,
				 const struct gnn_part_array *index, struct gnn_error *err);

/* Stores the compressed chunk that starts at `row`, and sets its offset. */
int gnn_hdf5_put_chunk(struct gnn_hdf5 *hdf5, unsigned array, uint64_t row, const void *data,
		       struct gnn_part_chunk *chunk, struct gnn_error *err);

/* Completes the file, with `spare_bytes` at its end that the library owns but never uses. */
int gnn_hdf5_finish(struct gnn_hdf5 *hdf5, uint64_t spare_bytes, struct gnn_error *err);
void gnn_hdf5_close(struct gnn_hdf5 *hdf5);

#endif
