#include "trainer/model.h"

#include <errno.h>
#include <string.h>

#include "formats/frames/triples.h"
#include "kernels/ranking.h"
#include "lib/memory.h"
#include "trainer/network/weights.h"

void gnn_model_clear(struct gnn_model *model)
{
	gnn_schema_clear(&model->schema);
	gnn_free(model->transform.means);
	gnn_free(model->transform.deviations);
	gnn_free(model->roster.chunks);
	gnn_network_free(model->network);
	gnn_free(model->values);
	gnn_free(model->item_keys);
	*model = (struct gnn_model){ 0 };
}

int gnn_model_build(struct gnn_model *model, struct gnn_error *err)
{
	model->network = gnn_network_new(&model->settings, err);
	return model->network ? GNN_GROW(model->values, model->network->value_count, err) : -1;
}

struct gnn_model gnn_model_as_stored(const struct gnn_model *model)
{
	struct gnn_model stored = *model;

	gnn_quantization_rename(&stored.settings);
	return stored;
}

static size_t list_item_fields(struct gnn_item_settings *items, struct gnn_field *fields)
{
	const struct gnn_field own[] = {
		{ "items", GNN_U32, 1, &items->count },
		{ "loss-function", GNN_U32, 1, &items->loss },
		{ "neighbors", GNN_U32, GNN_MAX_HOPS, items->neighbors },
	};

	memcpy(fields, own, sizeof(own));
	return GNN_COUNT(own) +
	       gnn_walk_fields(&items->walking, &items->history, fields + GNN_COUNT(own));
}

size_t gnn_model_fields(struct gnn_model *model, struct gnn_field *fields)
{
	struct gnn_settings *settings = &model->settings;
	const struct gnn_field all[GNN_MODEL_FIELDS] = {
		{ "model", GNN_U8, sizeof(settings->model), settings->model },
		{ "layers", GNN_U32, 1, &settings->layers },
		{ "hidden", GNN_U32, 1, &settings->hidden },
		{ "heads", GNN_U32, 1, &settings->heads },
		{ "aggregate", GNN_U32, 1, &settings->reduction },
		{ "norm", GNN_U32, 1, &settings->norm },
		{ "skip", GNN_U8, 1, &settings->skip },
		{ "weighted", GNN_U8, 1, &settings->weighted },
		{ "pseudo", GNN_U32, 1, &settings->pseudo },
		{ "degree", GNN_U32, 1, &settings->spline_degree },
		{ "kernel-size", GNN_U32, GNN_MAX_DIMENSIONS, settings->kernel_size },
		{ "closed", GNN_U8, GNN_MAX_DIMENSIONS, settings->closed },
		{ "metric", GNN_U32, 1, &model->judging.metric },
		{ "positive", GNN_U32, 1, &model->judging.positive },
		{ "random-labels", GNN_U8, 1, &model->random_labels },
		{ "features", GNN_U32, 1, &model->features.origin },
		{ "feature-seed", GNN_U64, 1, &model->features.seed },
		{ "scaling", GNN_U32, 1, &model->transform.scaling },
		{ "inputs", GNN_U32, 1, &settings->in_width },
		{ "outputs", GNN_U32, 1, &settings->out_width },
		{ "dimensions", GNN_U32, 1, &settings->dimensions },
		{ "pseudo-scale", GNN_F32, 1, &settings->pseudo_scale },
		{ "minimum", GNN_F32, 1, &model->transform.minimum },
	};
	size_t count = 0;

	memcpy(fields, all, sizeof(all));
	while (all[count].name)
		count++;
	if (gnn_is_pinsage(settings))
		count += list_item_fields(&settings->items, fields + count);
	return count + gnn_quantization_fields(&settings->quantization, fields + count);
}

struct saving {
	struct gnn_model *model;
	char *schema;
	float *arrays; /* the weights as torch holds them, at the network's offsets */
};

static void fill_frame(const void *context, struct gnn_frame_writer *writer)
{
	const struct saving *saving = context;
	struct gnn_model *model = saving->model;
	struct gnn_field fields[GNN_MODEL_FIELDS];
	uint32_t width = model->settings.in_width;

	gnn_model_fields(model, fields);
	gnn_frame_add_fields(writer, fields);
	gnn_frame_add_text(writer, "schema", saving->schema);
	if (model->item_keys)
		gnn_frame_add(writer, "item-keys", GNN_U64, model->settings.items.count,
			      model->item_keys);
	gnn_roster_add(&model->roster, writer);
	if (model->transform.scaling == GNN_SCALING_STANDARDIZE) {
		gnn_frame_add(writer, "means", GNN_F32, width, model->transform.means);
		gnn_frame_add(writer, "deviations", GNN_F32, width, model->transform.deviations);
	}
	for (unsigned i = 0; i < model->network->weight_count; i++) {
		const struct gnn_weight *weight = &model->network->weights[i];
		float *array = saving->arrays + weight->offset;

		gnn_weight_to_torch(weight, model->values, array);
		gnn_frame_add(writer, weight->name, GNN_F32, gnn_weight_size(weight), array);
	}
}

int gnn_model_save(struct gnn_model *model, const char *path, struct gnn_error *err)
{
	struct gnn_model stored = gnn_model_as_stored(model);
	struct saving saving = { &stored, gnn_schema_encode(&model->schema, err) };
	int status = -1;

	if (saving.schema && GNN_GROW(saving.arrays, model->network->value_count, err) == 0)
		status = gnn_frames_save(GNN_MODEL_FRAMES, path, fill_frame, &saving, err);
	gnn_free(saving.arrays);
	gnn_free(saving.schema);
	return status;
}

/* All bytes but the model's name are flags, which may not be read before they are checked. */
static bool flags_are_sound(const struct gnn_field *fields)
{
	for (const struct gnn_field *field = fields + 1; field->name; field++)
		for (uint64_t i = 0; field->type == GNN_U8 && i < field->count; i++)
			if (((const uint8_t *)field->data)[i] > 1)
				return false;
	return true;
}

static bool suits_labels(struct gnn_judging judging, const struct gnn_schema *schema)
{
	struct gnn_error ignored;

	return schema->label_type != GNN_LABELS_NONE &&
	       (unsigned)judging.metric < GNN_METRIC_DEFAULT &&
	       (judging.positive < schema->label_width || judging.positive == GNN_NO_CLASS) &&
	       gnn_judging_change(&judging, judging.metric, NULL, schema, &ignored) == 0;
}

static bool suits_items(const struct gnn_model *model)
{
	const struct gnn_settings *settings = &model->settings;
	const struct gnn_item_settings *items = &settings->items;

	return model->schema.interactions && gnn_metric_ranks_items(model->judging.metric) &&
	       model->features.origin == GNN_FEATURES_STORED && settings->heads == 1 &&
	       settings->out_width == settings->hidden && settings->layers <= GNN_MAX_HOPS &&
	       items->count > 0 && items->loss <= GNN_CONTRAST_SOFTMAX &&
	       gnn_walking_is_possible(&items->walking) && gnn_history_is_possible(&items->history);
}

static bool is_possible(const struct gnn_model *model)
{
	const struct gnn_settings *settings = &model->settings;
	const struct gnn_schema *schema = &model->schema;
	uint32_t widths[] = { schema->feature_width, GNN_DEGREE_FEATURES, settings->in_width };

	if (gnn_is_pinsage(settings) ? !suits_items(model)
				     : !suits_labels(model->judging, schema) ||
					       schema->label_width != settings->out_width)
		return false;
	return !settings->model[sizeof(settings->model) - 1] &&
	       (unsigned)settings->reduction <= GNN_REDUCE_MAX &&
	       (unsigned)settings->norm <= GNN_NORM_BATCH &&
	       (unsigned)settings->pseudo <= GNN_PSEUDO_GIVEN &&
	       (unsigned)model->transform.scaling <= GNN_SCALING_STANDARDIZE &&
	       (unsigned)model->features.origin <= GNN_FEATURES_RANDOM &&
	       settings->in_width == widths[model->features.origin];
}

static int read_description(struct gnn_model *model, const struct gnn_frame_reader *reader,
			    struct gnn_error *err)
{
	struct gnn_transform *transform = &model->transform;
	struct gnn_field fields[GNN_MODEL_FIELDS];
	uint64_t bytes = 0;
	const char *schema = gnn_frame_find(reader, "schema", GNN_U8, &bytes);

	gnn_model_fields(model, fields);
	if (gnn_frame_copy_fields(reader, fields, err) < 0)
		return -1;
	/* The model, now known, may have settings of its own. */
	gnn_model_fields(model, fields);
	if (gnn_frame_copy_fields(reader, fields, err) < 0)
		return -1;
	if (!schema || gnn_schema_decode(&model->schema, schema, bytes, err) < 0)
		return err->code == ENOMEM ? -1 : gnn_frame_refuse(reader, "schema", err);
	if (!flags_are_sound(fields) || !is_possible(model))
		return gnn_frame_refuse(reader, "model", err);
	if (gnn_is_pinsage(&model->settings) &&
	    gnn_frame_copy(reader, "item-keys", GNN_U64, model->settings.items.count,
			   &model->item_keys, err) < 0)
		return -1;
	if (gnn_quantization_read(&model->settings, reader, err) < 0 ||
	    gnn_roster_read(&model->roster, &model->settings.quantization, reader, err) < 0)
		return -1;

	uint32_t width = model->features.width = model->settings.in_width;

	if (transform->scaling != GNN_SCALING_STANDARDIZE)
		return 0;
	if (gnn_frame_copy(reader, "means", GNN_F32, width, &transform->means, err) < 0)
		return -1;
	return gnn_frame_copy(reader, "deviations", GNN_F32, width, &transform->deviations, err);
}

static int read_model(struct gnn_model *model, const struct gnn_frame_reader *reader,
		      const char *path, struct gnn_error *err)
{
	if (read_description(model, reader, err) < 0)
		return -1;
	if (gnn_model_build(model, err) < 0) {
		err->misuse = false; /* the settings are the file's, and not the command line's */
		return gnn_fail_at(err, "%s", path);
	}
	for (unsigned i = 0; i < model->network->weight_count; i++) {
		const struct gnn_weight *weight = &model->network->weights[i];
		const float *array =
			gnn_frame_get(reader, weight->name, GNN_F32, gnn_weight_size(weight), err);

		if (!array)
			return -1;
		gnn_weight_from_torch(weight, model->values, array);
	}
	return 0;
}

int gnn_model_load(struct gnn_model *model, const char *path, const struct gnn_env *env,
		   struct gnn_error *err)
{
	struct gnn_frame_reader *reader = gnn_frames_load(GNN_MODEL_FRAMES, path, env, err);
	int status = reader ? read_model(model, reader, path, err) : -1;

	gnn_frame_reader_close(reader);
	return status;
}

static int check_geometry(const struct gnn_settings *settings, const struct gnn_contents *contents,
			  struct gnn_error *err)
{
	bool given = settings->pseudo == GNN_PSEUDO_GIVEN;
	uint32_t width = contents->arrays[given ? GNN_EDGE_ATTRIBUTES : GNN_POSITIONS].width;
	uint32_t wanted = settings->pseudo == GNN_PSEUDO_POLAR ? 2 : settings->dimensions;

	if (settings->pseudo == GNN_PSEUDO_DEGREE ||
	    (width == wanted && width == settings->dimensions))
		return 0;
	return gnn_fail(err, "the model reads %s of width %u, and the dataset's have width %u",
			given ? "edge attributes" : "positions", wanted, width);
}

int gnn_model_accepts(const struct gnn_model *model, const struct gnn_contents *contents,
		      struct gnn_error *err)
{
	struct gnn_schema given = contents->schema;

	if (model->features.origin == GNN_FEATURES_RANDOM) {
		given.feature_width = model->schema.feature_width;
		given.column_count = model->schema.column_count;
		given.columns = model->schema.columns;
	}
	if (model->random_labels)
		given = (struct gnn_schema){ given.feature_width, given.column_count,
					     given.columns };
	if (gnn_schema_match(&model->schema, &given, err) < 0)
		return -1;
	if (model->settings.weighted && !contents->arrays[GNN_EDGE_WEIGHTS].width)
		return gnn_fail(err, "the model reads edge weights, and the dataset has none; see "
				     "gnn-import --weight-column");
	return model->network->needs.coordinates ? check_geometry(&model->settings, contents, err)
						 : 0;
}
