#define H5_USE_110_API
#include "formats/store/write/hdf5_file.h"

#include <errno.h>
#include <hdf5.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define ZSTD_FILTER 32015

struct gnn_hdf5 {
	const char *name;
	hid_t file;
	unsigned array_count;
	hid_t arrays[];
};

/* The library leaks a file that a full disk keeps it from closing. LeakSanitizer calls this. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libhdf5";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The library's own report is a stack of its functions; errno tells a person more. */
static int failed(const struct gnn_hdf5 *hdf5, struct gnn_error *err)
{
	if (errno == 0)
		return gnn_fail(err, "cannot write %s: the HDF5 library failed", hdf5->name);
	return gnn_fail_errno(err, "cannot write %s", hdf5->name);
}

/* A thread-safe build of the library keeps this setting for each thread. */
static void enter(void)
{
	H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
	errno = 0;
}

/* Closes an identifier of any kind, keeping the errno of an earlier failure. */
static bool drop(hid_t id)
{
	int earlier = errno;
	bool closed = id >= 0 && H5Idec_ref(id) >= 0;

	if (earlier)
		errno = earlier;
	return closed;
}

static hid_t half_type(size_t mantissa_bits, size_t bias)
{
	hid_t type = H5Tcopy(H5T_IEEE_F32LE);

	if (H5Tset_fields(type, 15, mantissa_bits, 15 - mantissa_bits, 0, mantissa_bits) < 0 ||
	    H5Tset_size(type, 2) < 0 || H5Tset_ebias(type, bias) < 0) {
		drop(type);
		return H5I_INVALID_HID;
	}
	return type;
}

static hid_t new_type(enum gnn_type type)
{
	const hid_t standard[GNN_TYPE_COUNT] = {
		[GNN_U8] = H5T_STD_U8LE,    [GNN_I8] = H5T_STD_I8LE,   [GNN_U16] = H5T_STD_U16LE,
		[GNN_I16] = H5T_STD_I16LE,  [GNN_U32] = H5T_STD_U32LE, [GNN_I32] = H5T_STD_I32LE,
		[GNN_U64] = H5T_STD_U64LE,  [GNN_I64] = H5T_STD_I64LE, [GNN_F32] = H5T_IEEE_F32LE,
		[GNN_F64] = H5T_IEEE_F64LE,
	};

	if (type == GNN_F16)
		return half_type(10, 15);
	return type == GNN_BF16 ? half_type(7, 127) : H5Tcopy(standard[type]);
}

/* Without this, the time of day is in every object. */
static hid_t new_timeless(hid_t class)
{
	hid_t properties = H5Pcreate(class);

	if (H5Pset_obj_track_times(properties, false) < 0) {
		drop(properties);
		return H5I_INVALID_HID;
	}
	return properties;
}

/* A count of 1 makes a scalar. */
static bool put_attribute(hid_t object, const char *name, hid_t type, hsize_t count,
			  const void *values)
{
	hid_t space = count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL);
	hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
	bool ok = attribute >= 0 && H5Awrite(attribute, type, values) >= 0;

	drop(attribute);
	drop(space);
	return ok;
}

static bool put_number(hid_t object, const char *name, uint64_t number)
{
	return put_attribute(object, name, H5T_STD_I64LE, 1, &number);
}

static bool put_text(hid_t object, const char *name, const char *text)
{
	hid_t type = H5Tcopy(H5T_C_S1);
	bool ok = H5Tset_size(type, strlen(text) + 1) >= 0 &&
		  put_attribute(object, name, type, 1, text);

	drop(type);
	return ok;
}

static bool describe_file(hid_t file, const struct gnn_part_source *source)
{
	char parent[17];

	snprintf(parent, sizeof(parent), "%016" PRIx64, source->parent);
	return put_number(file, "gnnmill_version", GNN_STORE_VERSION) &&
	       put_text(file, "kind", source->kind) &&
	       put_number(file, "first_node", source->first_node) &&
	       put_number(file, "node_count", source->node_count) &&
	       (!source->parent || put_text(file, "dataset", parent));
}

static bool create_csr_group(hid_t file, const char *name, const struct gnn_planned_array *indptr)
{
	uint64_t shape[] = { indptr->shape.rows - 1, indptr->csr_columns };
	hid_t properties = new_timeless(H5P_GROUP_CREATE);
	hid_t group = H5Gcreate2(file, name, H5P_DEFAULT, properties, H5P_DEFAULT);
	bool ok = group >= 0 && put_text(group, "encoding-type", "csr_matrix") &&
		  put_text(group, "encoding-version", "0.1.0") &&
		  put_attribute(group, "shape", H5T_STD_I64LE, 2, shape);

	drop(group);
	drop(properties);
	return ok;
}

/* An array that is never written takes no space, and reads as its fill value. */
static bool create_ones(hid_t file, const char *group, hsize_t rows)
{
	const float one = 1;
	hid_t properties = new_timeless(H5P_DATASET_CREATE);
	hid_t space = H5Screate_simple(1, &rows, NULL);
	char name[64];
	bool ok;

	snprintf(name, sizeof(name), "%s/data", group);
	ok = H5Pset_fill_value(properties, H5T_IEEE_F32LE, &one) >= 0 &&
	     drop(H5Dcreate2(file, name, H5T_IEEE_F32LE, space, H5P_DEFAULT, properties,
			     H5P_DEFAULT));
	drop(space);
	drop(properties);
	return ok;
}

static bool prepare_group(hid_t file, const struct gnn_planned_array *array)
{
	const char *slash = strchr(array->name, '/');
	char group[32];

	if (!slash)
		return true;
	snprintf(group, sizeof(group), "%.*s", (int)(slash - array->name), array->name);
	if (strcmp(slash, "/indptr") == 0)
		return create_csr_group(file, group, array);
	return !array->csr_of_ones || create_ones(file, group, array->shape.rows);
}

/* The zstd filter is optional so that the library accepts it without a plugin. */
static bool set_chunks(hid_t properties, int rank, const struct gnn_part_array *index)
{
	hsize_t sizes[] = { index->chunk_rows, index->width };
	unsigned level = GNN_ZSTD_LEVEL;

	return H5Pset_chunk(properties, rank, sizes) >= 0 &&
	       (gnn_type_size(index->type) == 1 || H5Pset_shuffle(properties) >= 0) &&
	       H5Pset_filter(properties, ZSTD_FILTER, H5Z_FLAG_OPTIONAL, 1, &level) >= 0;
}

static hid_t create_array(hid_t file, const struct gnn_planned_array *array,
			  const struct gnn_part_array *index)
{
	int rank = array->matrix || index->width > 1 ? 2 : 1;
	hsize_t sizes[] = { index->rows, index->width };
	hid_t properties = new_timeless(H5P_DATASET_CREATE);
	hid_t space = H5Screate_simple(rank, sizes, NULL);
	hid_t type = new_type(index->type);
	hid_t id = H5I_INVALID_HID;

	if (prepare_group(file, array) && (index->rows == 0 || set_chunks(properties, rank, index)))
		id = H5Dcreate2(file, array->name, type, space, H5P_DEFAULT, properties,
				H5P_DEFAULT);
	drop(type);
	drop(space);
	drop(properties);
	return id;
}

/* The 1.10 format is the first in which the library checksums its own chunk index. */
static hid_t create_file(const char *path)
{
	hid_t creation = new_timeless(H5P_FILE_CREATE);
	hid_t access = H5Pcreate(H5P_FILE_ACCESS);
	hid_t file = H5I_INVALID_HID;

	if (H5Pset_fapl_sec2(access) >= 0 && H5Pset_file_locking(access, false, true) >= 0 &&
	    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110) >= 0)
		file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
	drop(access);
	drop(creation);
	return file;
}

static bool create_all(struct gnn_hdf5 *hdf5, const char *path,
		       const struct gnn_part_source *source, const struct gnn_part_array *index)
{
	/* After a failed write, the library's clean-up at exit crashes. */
	H5dont_atexit();
	enter();
	/* An installed plugin could otherwise change the bytes that we write. */
	H5PLset_loading_state(0);
	hdf5->file = create_file(path);
	if (hdf5->file < 0 || !describe_file(hdf5->file, source))
		return false;
	for (unsigned i = 0; i < source->array_count; i++) {
		hdf5->arrays[i] = create_array(hdf5->file, &source->arrays[i], &index[i]);
		if (hdf5->arrays[i] < 0)
			return false;
		hdf5->array_count++;
	}
	return true;
}

struct gnn_hdf5 *gnn_hdf5_create(const struct gnn_part_file *file,
				 const struct gnn_part_source *source,
				 const struct gnn_part_array *index, struct gnn_error *err)
{
	struct gnn_hdf5 *hdf5 =
		gnn_alloc(1, sizeof(*hdf5) + source->array_count * sizeof(hid_t), err);

	if (!hdf5)
		return NULL;
	hdf5->name = file->name;
	if (!create_all(hdf5, file->path, source, index)) {
		failed(hdf5, err);
		gnn_hdf5_close(hdf5);
		return NULL;
	}
	return hdf5;
}

int gnn_hdf5_put_chunk(struct gnn_hdf5 *hdf5, unsigned array, uint64_t row, const void *data,
		       struct gnn_part_chunk *chunk, struct gnn_error *err)
{
	hid_t id = hdf5->arrays[array];
	hsize_t corner[] = { row, 0 };
	unsigned skipped_filters;
	haddr_t address;
	hsize_t bytes;

	enter();
	if (H5Dwrite_chunk(id, H5P_DEFAULT, 0, corner, chunk->bytes, data) < 0 ||
	    H5Dget_chunk_info_by_coord(id, corner, &skipped_filters, &address, &bytes) < 0 ||
	    address == HADDR_UNDEF || bytes != chunk->bytes)
		return failed(hdf5, err);
	chunk->offset = address;
	return 0;
}

static bool close_all(struct gnn_hdf5 *hdf5)
{
	bool ok = true;

	while (hdf5->array_count > 0)
		ok &= drop(hdf5->arrays[--hdf5->array_count]);
	ok &= drop(hdf5->file);
	hdf5->file = H5I_INVALID_HID;
	return ok;
}

int gnn_hdf5_finish(struct gnn_hdf5 *hdf5, uint64_t spare_bytes, struct gnn_error *err)
{
	enter();
	if (H5Fflush(hdf5->file, H5F_SCOPE_LOCAL) < 0 ||
	    H5Fincrement_filesize(hdf5->file, spare_bytes) < 0 || !close_all(hdf5))
		return failed(hdf5, err);
	return 0;
}

void gnn_hdf5_close(struct gnn_hdf5 *hdf5)
{
	if (hdf5)
		close_all(hdf5);
	gnn_free(hdf5);
}
