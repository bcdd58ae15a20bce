/*
 * Reads NumPy's .npy arrays, alone or as the members of an .npz. Elements come in this machine's
 * byte order, and in row-major order unless the stored one is asked for. Pickles are never loaded.
 */
#ifndef GNN_FORMATS_ARRAYS_NPY_H
#define GNN_FORMATS_ARRAYS_NPY_H

#include "formats/source/source.h"
#include "lib/types.h"

#define GNN_NPY_MAX_RANK 8

enum gnn_npy_kind {
	GNN_NPY_BOOL,
	GNN_NPY_INTEGER,
	GNN_NPY_FLOAT,
	GNN_NPY_BYTES,   /* fixed-width strings of bytes */
	GNN_NPY_UNICODE, /* fixed-width strings of UTF-32 */
	GNN_NPY_PICKLE,  /* Python objects, which cannot be opened */
};

struct gnn_npy_header {
	enum gnn_npy_kind kind;
	enum gnn_type type; /* of numbers; a bool is GNN_U8 */
	size_t item_bytes;
	bool big_endian;
	bool column_major;
	unsigned rank;
	uint64_t shape[GNN_NPY_MAX_RANK];
	uint64_t count; /* of elements */
	uint64_t data_offset;
};

struct gnn_npy;

bool gnn_npy_detect(const struct gnn_source *source);

/* Parses the start of a file, which holds all of any header that we accept. */
int gnn_npy_parse_header(struct gnn_npy_header *header, const unsigned char *data, size_t bytes,
			 struct gnn_error *err);

/* Reads `source` from its start. The source stays the caller's, and outlives the array. */
struct gnn_npy *gnn_npy_open(struct gnn_source *source, struct gnn_error *err);

/* The same for a file of bare little-endian numbers, in rows of `width`. */
struct gnn_npy *gnn_npy_open_bare(struct gnn_source *source, enum gnn_type type, uint64_t rows,
				  uint64_t width, struct gnn_error *err);
void gnn_npy_close(struct gnn_npy *array);

const struct gnn_npy_header *gnn_npy_header(const struct gnn_npy *array);
const char *gnn_npy_name(const struct gnn_npy *array);

/* For messages: "[2708, 1433]". */
struct gnn_npy_shape_text {
	char text[GNN_NPY_MAX_RANK * 22 + 3];
};
struct gnn_npy_shape_text gnn_npy_shape_text(const struct gnn_npy *array);

bool gnn_npy_is_text(const struct gnn_npy *array);

/*
 * A column-major array is loaded whole to be put in order. Calling this before the first read
 * takes the elements as they are stored instead, so that an array of any size streams.
 */
void gnn_npy_use_stored_order(struct gnn_npy *array);

/* The next run of numbers, of the header's type, which lasts until the next; 0 at the end. */
int64_t gnn_npy_read_run(struct gnn_npy *array, size_t most, const void **values,
			 struct gnn_error *err);

/*
 * Each reads the next `count` elements, converting from any type of number. A value that is not
 * whole is no integer. Reading the last element verifies the file's checksums.
 */
int gnn_npy_read_floats(struct gnn_npy *array, float *out, size_t count, struct gnn_error *err);
int gnn_npy_read_doubles(struct gnn_npy *array, double *out, size_t count, struct gnn_error *err);
int gnn_npy_read_integers(struct gnn_npy *array, int64_t *out, size_t count, struct gnn_error *err);

/* The next element as UTF-8, a number spelled out. It ends in NUL, and lasts until the next. */
const char *gnn_npy_read_text(struct gnn_npy *array, size_t *bytes, struct gnn_error *err);

/* An npz is a container of arrays. Their keys, which lack ".npy", are in sorted order. */
struct gnn_npz;

bool gnn_npz_detect(const struct gnn_source *source);

/* The source stays the caller's, and outlives the npz, which outlives its arrays. */
struct gnn_npz *gnn_npz_open(const struct gnn_source *source, struct gnn_error *err);
void gnn_npz_close(struct gnn_npz *npz);

const char *gnn_npz_name(const struct gnn_npz *npz);
size_t gnn_npz_count(const struct gnn_npz *npz);
const char *gnn_npz_key(const struct gnn_npz *npz, size_t index);
bool gnn_npz_has(const struct gnn_npz *npz, const char *key);
bool gnn_npz_is_pickled(const struct gnn_npz *npz, const char *key);

/* The keys as a list for messages, cut short if it is long. */
const char *gnn_npz_listing(const struct gnn_npz *npz);

/* For a key that is absent, the error lists those there are. Several may be open at once. */
struct gnn_npy *gnn_npz_open_array(const struct gnn_npz *npz, const char *key,
				   struct gnn_error *err);

/* Reads a member that must hold just `count` whole numbers, none negative. */
int gnn_npz_read_sizes(const struct gnn_npz *npz, const char *key, uint64_t *sizes, size_t count,
		       struct gnn_error *err);

#endif
