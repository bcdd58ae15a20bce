/* The npy header, and the elements that it describes. */
#include "formats/arrays/npy.h"
#include "t/fuzz/fuzz.h"

#define MAX_ELEMENTS 4096

static int read_element(struct gnn_npy *array, uint64_t index, struct gnn_error *err)
{
	int64_t integer;
	float number;
	size_t bytes;

	if (gnn_npy_is_text(array) || index % 3 == 0)
		return gnn_npy_read_text(array, &bytes, err) ? 0 : -1;
	if (index % 3 == 1)
		return gnn_npy_read_floats(array, &number, 1, err);
	return gnn_npy_read_integers(array, &integer, 1, err);
}

static int read_array(struct gnn_source *source, struct gnn_error *err)
{
	struct gnn_npy *array = gnn_npy_open(source, err);
	int status = 0;

	if (!array)
		return -1;
	fuzz_expect(gnn_npy_shape_text(array).text[0] == '[');
	for (uint64_t i = 0; i < GNN_MIN(gnn_npy_header(array)->count, MAX_ELEMENTS) && !status;
	     i++)
		status = read_element(array, i, err);
	gnn_npy_close(array);
	return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	return fuzz_source(read_array, data, bytes);
}
