/* Writes numpy's npy and npz files, in C order and as streams. Nothing in them needs pickle. */
#ifndef GNN_FORMATS_EXPORT_NPY_WRITER_H
#define GNN_FORMATS_EXPORT_NPY_WRITER_H

#include "lib/file.h"
#include "lib/types.h"

#define GNN_NPY_PREFIX_BYTES 192

struct gnn_npy_shape {
	enum gnn_type type; /* numpy has no GNN_BF16 */
	unsigned rank;      /* 0 for a scalar */
	uint64_t sizes[4];
	uint32_t text_width; /* if not 0, an item is this many GNN_U32 code points, zero-padded */
};

/* What precedes the values in an npy file; returns its length. */
size_t gnn_npy_prefix(const struct gnn_npy_shape *shape, char prefix[GNN_NPY_PREFIX_BYTES]);
uint64_t gnn_npy_value_bytes(const struct gnn_npy_shape *shape);

/* Starts an npy file. The caller gives its values to gnn_write, then commits and closes it. */
struct gnn_output *gnn_npy_create(const char *path, const struct gnn_npy_shape *shape,
				  struct gnn_error *err);

/* An npz file appears on commit; closing it sooner leaves nothing. "-" is stdout. */
struct gnn_npz_writer;

struct gnn_npz_writer *gnn_npz_writer_open(const char *path, struct gnn_error *err);
int gnn_npz_writer_commit(struct gnn_npz_writer *npz, struct gnn_error *err);
void gnn_npz_writer_close(struct gnn_npz_writer *npz);

/* Adds a whole array. `name` is its key, without ".npy". */
int gnn_npz_writer_add(struct gnn_npz_writer *npz, const char *name,
		       const struct gnn_npy_shape *shape, const void *values,
		       struct gnn_error *err);

/* Adds an array whose values follow in pieces. */
int gnn_npz_writer_begin(struct gnn_npz_writer *npz, const char *name,
			 const struct gnn_npy_shape *shape, struct gnn_error *err);
int gnn_npz_writer_append(struct gnn_npz_writer *npz, const void *values, size_t bytes,
			  struct gnn_error *err);

#endif
