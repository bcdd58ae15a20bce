/* From the options and the data to the model. */
#include "trainer/train/trainer.h"

#include <string.h>

#include "lib/memory.h"
#include "trainer/network/weights.h"
#include "trainer/quant/chunks.h"

#define UNEQUAL_SCALES 100

static int choose_labels(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_schema *schema = &corpus->summary.schema;

	if (schema->interactions)
		return gnn_fail(err, "%s holds interactions; train on it with --model pinsage",
				corpus->name);
	if (options->random_labels) {
		struct gnn_schema labels = { .label_width = schema->label_width,
					     .label_names = schema->label_names };

		gnn_schema_clear(&labels);
		schema->label_type = GNN_LABELS_CLASS;
		schema->label_width = options->random_labels;
		schema->label_names = NULL;
		trainer->model.random_labels = true;
		return gnn_corpus_use_all(corpus, err);
	}
	if (schema->label_type == GNN_LABELS_NONE)
		return gnn_fail(err,
				"%s has no labels; import some with --nodes or --labels, or time "
				"it with --random-labels",
				corpus->name);
	if (options->balanced && schema->label_type != GNN_LABELS_CLASS)
		return gnn_fail_misuse(err,
				       "--class-weight needs labels that are one class a node");
	return gnn_corpus_use_split(corpus, options->split, err);
}

static int count_dimensions(struct gnn_settings *settings, const struct gnn_corpus *corpus,
			    struct gnn_error *err)
{
	const struct gnn_summary *summary = &corpus->summary;
	bool given = settings->pseudo == GNN_PSEUDO_GIVEN;
	uint32_t width = given ? summary->data_widths[GNN_ATTRIBUTE_DATA] : summary->position_width;
	const char *what = given ? "edge attributes" : "positions";

	settings->dimensions = settings->pseudo == GNN_PSEUDO_DEGREE ? 1 : width;
	if (settings->dimensions == 0)
		return gnn_fail(err, "%s has no %s; import them, or give --pseudo degree",
				corpus->name, what);
	if (settings->dimensions > GNN_MAX_DIMENSIONS)
		return gnn_fail(
			err,
			"%s has %s of width %u, and spline takes up to %d; give --pseudo degree",
			corpus->name, what, width, GNN_MAX_DIMENSIONS);
	if (settings->pseudo == GNN_PSEUDO_POLAR && width != 2)
		return gnn_fail(err,
				"--pseudo polar needs positions in 2 dimensions, and %s has %u",
				corpus->name, width);
	return 0;
}

static int choose_splines(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_settings *settings = &trainer->model.settings;
	uint32_t sizes = trainer->options.kernel_size_count;

	if (!trainer->options.has_pseudo && trainer->corpus->summary.position_width)
		settings->pseudo = GNN_PSEUDO_CARTESIAN;
	if (count_dimensions(settings, trainer->corpus, err) < 0)
		return -1;
	if (sizes != 1 && sizes != settings->dimensions)
		return gnn_fail_misuse(
			err, "--kernel-size: expected one size, or one for each of %u dimensions",
			settings->dimensions);
	for (uint32_t d = 0; d < GNN_MAX_DIMENSIONS; d++) {
		if (d < settings->dimensions && sizes == 1)
			settings->kernel_size[d] = settings->kernel_size[0];
		if (d >= settings->dimensions && settings->closed[d])
			return gnn_fail_misuse(
				err, "--closed: there is no dimension %u; they count from 1 to %u",
				d + 1, settings->dimensions);
	}
	return 0;
}

static int choose_model(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	const struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_model *model = &trainer->model;

	model->features = gnn_corpus_features(corpus);
	if (options->random_features)
		model->features =
			(struct gnn_feature_choice){ GNN_FEATURES_RANDOM, options->random_features,
						     options->seed };
	model->settings = options->settings;
	model->settings.in_width = model->features.width;
	model->settings.out_width = corpus->summary.schema.label_width;
	if (gnn_schema_copy(&model->schema, &corpus->summary.schema, err) < 0 ||
	    gnn_judging_choose(&model->judging, options->metric, options->positive, &model->schema,
			       err))
		return -1;
	if (options->settings.spline_degree && choose_splines(trainer, err) < 0)
		return -1;
	if (gnn_quantization_choose(&model->settings, trainer->corpus,
				    !options->random_features &&
					    options->scaling != GNN_SCALING_STANDARDIZE,
				    err) < 0 ||
	    gnn_model_build(model, err) < 0)
		return -1;
	if (options->settings.weighted && !corpus->summary.data_widths[GNN_WEIGHT_DATA])
		return gnn_fail(err, "%s has no edge weights; see gnn-import --weight-column",
				corpus->name);
	if (model->features.origin == GNN_FEATURES_DEGREE)
		gnn_note(corpus->env,
			 "there are no features, so each node gets log(1 + its in-degree) and 1");
	return 0;
}

static int load_data(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	const struct gnn_network *network = trainer->model.network;
	struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_demand demand = {
		.edges = network->hop_count > 0,
		.edge_data = gnn_block_edge_data(network),
		.facts = gnn_block_facts(network),
		.labels = !options->random_labels,
		.features = trainer->model.features,
		.method = options->sampling.method,
	};
	struct gnn_survey survey = {
		.minimum = options->scaling == GNN_SCALING_NORMALIZE,
		.moments = options->scaling == GNN_SCALING_STANDARDIZE,
		.classes = options->balanced,
		.pseudos = network->needs.coordinates ? 1U << network->settings.pseudo : 0,
	};

	if (gnn_corpus_load(corpus, &demand, err) < 0)
		return -1;
	if (options->random_labels &&
	    gnn_graph_invent_labels(&corpus->graph, options->random_labels, options->seed, err) < 0)
		return -1;
	return gnn_corpus_survey(corpus, survey, err);
}

static int suggest_scaling(struct gnn_corpus *corpus, struct gnn_error *err)
{
	float spread;

	if (gnn_features_spread(&corpus->features, &spread, err) < 0)
		return -1;
	if (spread >= UNEQUAL_SCALES)
		gnn_note(corpus->env,
			 "one feature is %.0f times the size of the median one; try --standardize",
			 spread);
	return 0;
}

static int take_statistics(struct gnn_trainer *trainer, struct gnn_error *err)
{
	struct gnn_model *model = &trainer->model;
	struct gnn_transform *statistics = &trainer->corpus->summary.statistics;
	float reach = trainer->corpus->summary.reaches[model->settings.pseudo];

	model->transform.scaling = trainer->options.scaling;
	if (model->transform.scaling == GNN_SCALING_NORMALIZE)
		model->transform.minimum = statistics->minimum;
	if (model->transform.scaling == GNN_SCALING_STANDARDIZE) {
		model->transform.means = statistics->means;
		model->transform.deviations = statistics->deviations;
		statistics->means = statistics->deviations = NULL;
	}
	if (!model->network->needs.coordinates)
		return 0;
	if (!(reach > 0 && reach < 1e38F))
		return gnn_fail(
			err, "%s: %s", trainer->corpus->name,
			reach < 0 ? "--pseudo given needs edge attributes within [0, 1]; scale them"
				  : "the positions are too far apart; scale them");
	model->settings.pseudo_scale = model->network->settings.pseudo_scale = reach;
	return 0;
}

/* As scikit-learn's: each class that occurs weighs the same in all. */
static int balance_classes(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_summary *summary = &trainer->corpus->summary;
	uint32_t classes = summary->schema.label_width;

	if (GNN_GROW(trainer->class_weights, classes, err) < 0)
		return -1;
	for (uint32_t i = 0; i < classes; i++)
		trainer->class_weights[i] = (float)((double)summary->counts[GNN_TRAIN] / classes /
						    GNN_MAX(summary->class_counts[i], 1));
	return 0;
}

int gnn_trainer_read_initial(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_network *network = trainer->model.network;

	if (!trainer->options.init)
		return 0;
	if (GNN_GROW(trainer->initial, network->value_count, err) < 0)
		return -1;
	return gnn_weights_import(network, trainer->initial, trainer->options.init,
				  trainer->corpus->env, err);
}

/* A complete stream's table has no rows, and serves to plan memory. */
static void describe_streamed_rows(struct gnn_trainer *trainer)
{
	const struct gnn_model *model = &trainer->model;
	struct gnn_table *table = &trainer->corpus->table;

	table->width = model->features.width;
	table->mean_entries = trainer->corpus->summary.mean_entries;
	table->sparse = table->mean_entries && gnn_network_takes_sparse(model->network) &&
			gnn_transform_keeps_zeros(&model->transform);
}

int gnn_trainer_set_up(struct gnn_trainer *trainer, struct gnn_error *err)
{
	const struct gnn_training *options = &trainer->options;
	struct gnn_corpus *corpus = trainer->corpus;
	struct gnn_model *model = &trainer->model;

	if (choose_labels(trainer, err) < 0)
		return -1;
	if (corpus->summary.counts[GNN_TRAIN] == 0)
		return gnn_fail(err, "the split of %s has no training nodes; run gnn-split again",
				corpus->name);
	if (options->patience && corpus->summary.counts[GNN_VALID] == 0)
		return gnn_fail(err,
				"the split of %s has no validation nodes, which --patience needs",
				corpus->name);
	if (choose_model(trainer, err) < 0 || gnn_trainer_read_initial(trainer, err) < 0 ||
	    load_data(trainer, err) < 0 || take_statistics(trainer, err) < 0 ||
	    (options->balanced && balance_classes(trainer, err) < 0))
		return -1;
	trainer->recipe = (struct gnn_recipe){
		model->network, model->network->hop_count, gnn_block_facts(model->network), true,
		&model->schema, trainer->class_weights
	};
	if (!corpus->dataset) {
		describe_streamed_rows(trainer);
		return 0;
	}

	struct gnn_roster_graph graph = { corpus->dataset, &corpus->graph.edges, corpus->env };

	if (gnn_roster_record(&model->roster, &model->settings.quantization, &graph, err) < 0 ||
	    (options->scaling == GNN_SCALING_NONE && suggest_scaling(corpus, err) < 0))
		return -1;
	corpus->table = gnn_features_table(&corpus->features, &model->transform,
					   gnn_network_takes_sparse(model->network));
	return 0;
}
