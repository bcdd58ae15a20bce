/* Sparse matrices within an npz: SciPy's save_npz, and the same members under a prefix. */
#include "formats/arrays/roles.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define VALUE_RUN 1024

struct part_key {
	char text[GNN_KEY_BYTES + 16];
};

static struct part_key part_key(const char *prefix, const char *part)
{
	struct part_key key;

	snprintf(key.text, sizeof(key.text), "%s%s", prefix, part);
	return key;
}

static bool has_part(const struct gnn_npz *npz, const char *prefix, const char *part)
{
	return gnn_npz_has(npz, part_key(prefix, part).text);
}

static struct gnn_npy *open_part(const struct gnn_sparse *matrix, const char *part,
				 struct gnn_error *err)
{
	return gnn_npz_open_array(matrix->npz, part_key(matrix->prefix, part).text, err);
}

bool gnn_sparse_exists(const struct gnn_npz *npz, const char *prefix)
{
	return has_part(npz, prefix, "shape") &&
	       (has_part(npz, prefix, "indptr") || has_part(npz, prefix, "row") ||
		has_part(npz, prefix, "format"));
}

bool gnn_sparse_owns(const char *prefix, const char *key)
{
	static const char *const parts[] = { "data", "indices", "indptr", "row",
					     "col",  "shape",   "format", "_is_array" };

	for (size_t i = 0; i < GNN_COUNT(parts); i++)
		if (strcmp(part_key(prefix, parts[i]).text, key) == 0)
			return true;
	return false;
}

static int read_form(struct gnn_sparse *matrix, struct gnn_npy *array, struct gnn_error *err)
{
	static const char *const names[] = { "csr", "csc", "coo" };
	size_t bytes;
	const char *name = gnn_npy_read_text(array, &bytes, err);

	if (!name)
		return -1;
	for (size_t i = 0; i < GNN_COUNT(names); i++) {
		if (strcmp(name, names[i]) == 0) {
			matrix->form = i;
			return 0;
		}
	}
	return gnn_fail(err,
			"%s: the sparse format '%.20s' is not read; save the matrix with "
			"scipy.sparse.save_npz(path, matrix.tocsr())",
			gnn_npz_name(matrix->npz), name);
}

int gnn_sparse_open(struct gnn_sparse *matrix, const struct gnn_npz *npz, const char *prefix,
		    struct gnn_error *err)
{
	struct gnn_npy *format;
	int status;

	*matrix = (struct gnn_sparse){ .npz = npz, .prefix = prefix };
	matrix->form = has_part(npz, prefix, "row") ? GNN_SPARSE_COO : GNN_SPARSE_CSR;
	if (gnn_npz_read_sizes(npz, part_key(prefix, "shape").text, matrix->shape, 2, err) < 0)
		return -1;
	if (!has_part(npz, prefix, "format"))
		return 0;
	format = open_part(matrix, "format", err);
	status = format ? read_form(matrix, format, err) : -1;
	gnn_npy_close(format);
	return status;
}

static int pour_part(const struct gnn_sparse *matrix, const char *part,
		     struct gnn_sink_table *table, enum gnn_field field, uint64_t *count,
		     struct gnn_error *err)
{
	struct gnn_npy *array = open_part(matrix, part, err);
	int status = array ? gnn_pour_rows(table, field, array, err) : -1;

	if (array)
		*count = gnn_npy_header(array)->count;
	gnn_npy_close(array);
	return status;
}

static int pour_offsets(const struct gnn_sparse *matrix, unsigned axis,
			struct gnn_sink_table *table, enum gnn_field field, uint64_t entry_count,
			struct gnn_error *err)
{
	struct gnn_npy *offsets = open_part(matrix, "indptr", err);
	int status;

	if (!offsets)
		return -1;
	if (gnn_npy_header(offsets)->count == matrix->shape[axis] + 1)
		status = gnn_pour_row_numbers(table, field, offsets, entry_count, err);
	else
		status = gnn_fail(err, "%s: has shape %s, but the matrix has %" PRIu64 " %s",
				  gnn_npy_name(offsets), gnn_npy_shape_text(offsets).text,
				  matrix->shape[axis], axis ? "columns" : "rows");
	gnn_npy_close(offsets);
	return status;
}

int gnn_sparse_pour_places(const struct gnn_sparse *matrix, struct gnn_sink_table *table,
			   const enum gnn_field fields[2], struct gnn_error *err)
{
	unsigned compressed = matrix->form == GNN_SPARSE_CSC;
	uint64_t count;

	if (matrix->form == GNN_SPARSE_COO) {
		if (pour_part(matrix, "row", table, fields[0], &count, err) < 0)
			return -1;
		return pour_part(matrix, "col", table, fields[1], &count, err);
	}
	if (pour_part(matrix, "indices", table, fields[!compressed], &count, err) < 0)
		return -1;
	return pour_offsets(matrix, compressed, table, fields[compressed], count, err);
}

/* Returns 1 at the first value that is not 1, and 0 if there is none. */
static int find_weight(struct gnn_npy *values, struct gnn_error *err)
{
	double run[VALUE_RUN];

	for (uint64_t left = gnn_npy_header(values)->count; left > 0;) {
		size_t count = GNN_MIN(left, VALUE_RUN);

		if (gnn_npy_read_doubles(values, run, count, err) < 0)
			return -1;
		for (size_t i = 0; i < count; i++)
			if (run[i] != 1)
				return 1;
		left -= count;
	}
	return 0;
}

int gnn_sparse_pour_values(const struct gnn_sparse *matrix, struct gnn_sink_table *table,
			   enum gnn_field field, struct gnn_error *err)
{
	struct gnn_npy *values;
	uint64_t count;
	int found;

	if (!has_part(matrix->npz, matrix->prefix, "data"))
		return 0;
	values = open_part(matrix, "data", err);
	found = values ? find_weight(values, err) : -1;
	gnn_npy_close(values);
	return found <= 0 ? found : pour_part(matrix, "data", table, field, &count, err);
}
