/* A network's weights as an npz file with the names and shapes of PyG's state_dict. */
#include "trainer/network/weights.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/arrays/npy.h"
#include "formats/export/npy_writer.h"
#include "lib/memory.h"
#include "trainer/quant/codes.h"

static int export_weight(struct gnn_npz_writer *npz, const struct gnn_weight *weight,
			 const float *values, struct gnn_error *err)
{
	struct gnn_npy_shape shape = { GNN_F32, weight->spec->rank };
	float *array = gnn_alloc(gnn_weight_size(weight), sizeof(*array), err);
	int status;

	if (!array)
		return -1;
	for (unsigned i = 0; i < shape.rank; i++)
		shape.sizes[i] = weight->spec->shape[i];
	gnn_weight_to_torch(weight, values, array);
	if (shape.rank > 0) {
		status = gnn_npz_writer_add(npz, weight->name, &shape, array, err);
	} else {
		int64_t batches = llrintf(*array);

		shape.type = GNN_I64;
		status = gnn_npz_writer_add(npz, weight->name, &shape, &batches, err);
	}
	gnn_free(array);
	return status;
}

/* SplineConv keeps these two settings among its buffers. */
static const char *const spline_buffers[] = { "kernel_size", "is_open_spline" };

static int64_t spline_buffer(const struct gnn_settings *settings, size_t buffer, uint32_t dimension)
{
	return buffer == 0 ? settings->kernel_size[dimension] : !settings->closed[dimension];
}

static int export_spline(struct gnn_npz_writer *npz, const struct gnn_settings *settings,
			 uint32_t layer, struct gnn_error *err)
{
	struct gnn_npy_shape shape = { GNN_I64, 1, { settings->dimensions } };
	int64_t sizes[GNN_MAX_DIMENSIONS];
	uint8_t open[GNN_MAX_DIMENSIONS];
	char name[GNN_WEIGHT_NAME_BYTES];

	for (uint32_t d = 0; d < settings->dimensions; d++) {
		sizes[d] = spline_buffer(settings, 0, d);
		open[d] = (uint8_t)spline_buffer(settings, 1, d);
	}
	snprintf(name, sizeof(name), "convs.%u.%s", layer, spline_buffers[0]);
	if (gnn_npz_writer_add(npz, name, &shape, sizes, err) < 0)
		return -1;
	shape.type = GNN_U8;
	snprintf(name, sizeof(name), "convs.%u.%s", layer, spline_buffers[1]);
	return gnn_npz_writer_add(npz, name, &shape, open, err);
}

int gnn_weights_export(const struct gnn_network *network, float *values, const char *path,
		       struct gnn_error *err)
{
	struct gnn_npz_writer *npz = gnn_npz_writer_open(path, err);
	uint32_t splines = network->needs.coordinates ? network->settings.layers : 0;
	int status = npz ? 0 : -1;

	if (npz && gnn_is_quantized(&network->settings.quantization))
		status = gnn_quantization_export(npz, network, values, err);
	for (unsigned i = 0; status == 0 && i < network->weight_count; i++)
		status = export_weight(npz, &network->weights[i], values, err);
	for (uint32_t layer = 0; status == 0 && layer < splines; layer++)
		status = export_spline(npz, &network->settings, layer, err);
	if (status == 0)
		status = gnn_npz_writer_commit(npz, err);
	gnn_npz_writer_close(npz);
	return status;
}

static int check_shape(const struct gnn_npy *array, const struct gnn_parameter_spec *spec,
		       struct gnn_error *err)
{
	const struct gnn_npy_header *header = gnn_npy_header(array);
	bool same = header->rank == spec->rank;
	char wanted[64] = "";

	for (unsigned i = 0; i < spec->rank; i++) {
		size_t used = strlen(wanted);

		same = same && header->shape[i] == spec->shape[i];
		snprintf(wanted + used, sizeof(wanted) - used, "%s%u", i ? ", " : "",
			 spec->shape[i]);
	}
	if (same || (header->count == 1 && (size_t)spec->rows * spec->columns == 1))
		return 0;
	return gnn_fail(err,
			"%s has the shape %s, and the model needs [%s]; give the options that "
			"the weights were made with",
			gnn_npy_name(array), gnn_npy_shape_text(array).text, wanted);
}

static int import_weight(const struct gnn_npz *npz, const struct gnn_weight *weight, float *values,
			 struct gnn_error *err)
{
	struct gnn_npy *array = gnn_npz_open_array(npz, weight->name, err);
	size_t count = gnn_weight_size(weight);
	float *read = array ? gnn_alloc(count, sizeof(*read), err) : NULL;
	int status = read ? check_shape(array, weight->spec, err) : -1;

	if (status == 0)
		status = gnn_npy_read_floats(array, read, count, err);
	for (size_t i = 0; status == 0 && i < count; i++)
		if (!isfinite(read[i]))
			status = gnn_fail(err, "%s holds %g, which is no weight",
					  gnn_npy_name(array), read[i]);
	if (status == 0)
		gnn_weight_from_torch(weight, values, read);
	gnn_free(read);
	gnn_npy_close(array);
	return status;
}

static int check_spline_buffer(const struct gnn_npz *npz, const char *key, size_t buffer,
			       const struct gnn_settings *settings, struct gnn_error *err)
{
	uint64_t found[GNN_MAX_DIMENSIONS];

	if (gnn_npz_read_sizes(npz, key, found, settings->dimensions, err) < 0)
		return -1;
	for (uint32_t d = 0; d < settings->dimensions; d++)
		if ((int64_t)found[d] != spline_buffer(settings, buffer, d))
			return gnn_fail(err, "%s: %s disagrees with --kernel-size or --closed",
					gnn_npz_name(npz), key);
	return 0;
}

static int check_member(const struct gnn_npz *npz, const char *key,
			const struct gnn_network *network, struct gnn_error *err)
{
	const char *last = strrchr(key, '.');

	for (unsigned i = 0; i < network->weight_count; i++)
		if (strcmp(network->weights[i].name, key) == 0)
			return 0;
	if (gnn_quantization_exports(key))
		return 0;
	for (size_t i = 0; last && network->needs.coordinates && i < GNN_COUNT(spline_buffers); i++)
		if (strcmp(last + 1, spline_buffers[i]) == 0)
			return check_spline_buffer(npz, key, i, &network->settings, err);
	return gnn_fail(err,
			"%s has '%s', and the model has no such weight; give the options that "
			"the weights were made with",
			gnn_npz_name(npz), key);
}

/* Ranges that are absent, or of other chunks, are passed over: the first batch gives new ones. */
static int import_optional(const struct gnn_npz *npz, const struct gnn_weight *weight,
			   float *values, struct gnn_error *err)
{
	struct gnn_error misfit;
	struct gnn_npy *array;
	bool fits;

	if (!gnn_npz_has(npz, weight->name))
		return 0;
	array = gnn_npz_open_array(npz, weight->name, err);
	if (!array)
		return -1;
	fits = check_shape(array, weight->spec, &misfit) == 0;
	gnn_npy_close(array);
	return fits ? import_weight(npz, weight, values, err) : 0;
}

static int import_all(const struct gnn_npz *npz, const struct gnn_network *network, float *values,
		      struct gnn_error *err)
{
	for (unsigned i = 0; i < network->weight_count; i++) {
		const struct gnn_weight *weight = &network->weights[i];

		if ((weight->spec->optional ? import_optional : import_weight)(npz, weight, values,
									       err) < 0)
			return -1;
	}
	for (size_t i = 0; i < gnn_npz_count(npz); i++)
		if (check_member(npz, gnn_npz_key(npz, i), network, err) < 0)
			return -1;
	return 0;
}

int gnn_weights_import(const struct gnn_network *network, float *values, const char *path,
		       const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_source *source = gnn_source_open(path, env, err);
	struct gnn_npz *npz = NULL;
	int status = -1;

	if (source && !gnn_npz_detect(source))
		gnn_error_set(err, "%s is not an npz file; gnn-export makes one from a model",
			      path);
	else if (source)
		npz = gnn_npz_open(source, err);
	if (npz)
		status = import_all(npz, network, values, err);
	gnn_npz_close(npz);
	gnn_source_close(source);
	return status;
}
