#include "trainer/pinsage/catalog.h"

#include <math.h>
#include <string.h>

#include "formats/store/events/events.h"
#include "lib/memory.h"
#include "trainer/pinsage/match.h"

void gnn_catalog_clear(struct gnn_catalog *catalog)
{
	gnn_interactions_clear(&catalog->interactions);
	for (unsigned role = 0; role < GNN_ROLE_COUNT; role++) {
		gnn_free(catalog->held_out[role].users);
		gnn_free(catalog->held_out[role].items);
	}
	gnn_csr_clear(&catalog->features);
}

static int hold_out(struct gnn_held_out *held, const struct gnn_events *events, enum gnn_role role,
		    struct gnn_error *err)
{
	if (GNN_GROW(held->users, events->role_counts[role], err) < 0 ||
	    GNN_GROW(held->items, events->role_counts[role], err) < 0)
		return -1;
	for (uint32_t event = 0; event < events->count; event++) {
		if (events->roles[event] != role)
			continue;
		held->users[held->count] = events->users[event];
		held->items[held->count++] = events->items[event];
	}
	return 0;
}

static int name_split(struct gnn_corpus *corpus, const char *name, struct gnn_error *err)
{
	if (!name) {
		gnn_note(corpus->env, "%s has no split, so all its events count", corpus->name);
		return 0;
	}
	if (GNN_GROW(corpus->split, 1, err) < 0)
		return -1;
	corpus->split->name = gnn_strdup(name, err);
	return corpus->split->name ? 0 : -1;
}

static int take_events(struct gnn_catalog *catalog, struct gnn_corpus *corpus,
		       const struct gnn_events *events, struct gnn_error *err)
{
	struct gnn_summary *summary = &corpus->summary;
	struct gnn_event_log log = { events->user_count, events->item_count, events->count,
				     events->users,      events->items,      events->times,
				     events->roles };

	summary->digests[1] = events->split_digest;
	memcpy(summary->counts, events->role_counts, sizeof(summary->counts));
	if (corpus->stream &&
	    memcmp(corpus->header.counts, summary->counts, sizeof(summary->counts)) != 0)
		return gnn_frame_refuse(corpus->stream, "split_counts", err);
	if (name_split(corpus, events->split_name, err) < 0 ||
	    hold_out(&catalog->held_out[GNN_VALID], events, GNN_VALID, err) < 0 ||
	    hold_out(&catalog->held_out[GNN_TEST], events, GNN_TEST, err) < 0)
		return -1;
	return gnn_interactions_build(&catalog->interactions, &log, err);
}

static int load_events(struct gnn_catalog *catalog, struct gnn_corpus *corpus, const char *split,
		       bool optional, struct gnn_error *err)
{
	struct gnn_events *events = gnn_events_load(corpus->dataset, split, optional, err);
	int status = events ? take_events(catalog, corpus, events, err) : -1;

	gnn_events_free(events);
	return status;
}

int gnn_catalog_load(struct gnn_catalog *catalog, struct gnn_corpus *corpus, const char *split,
		     struct gnn_error *err)
{
	return load_events(catalog, corpus, split, false, err);
}

/* The features that are a column of numbers, such as a year or a price, in ascending order. */
struct numbers {
	uint32_t count;
	uint32_t *features;
};

static int list_numbers(struct numbers *numbers, const struct gnn_schema *schema,
			struct gnn_error *err)
{
	uint32_t feature = 0;

	if (GNN_GROW(numbers->features, schema->column_count, err) < 0)
		return -1;
	for (uint32_t i = 0; i < schema->column_count; feature += schema->columns[i++].width)
		if (schema->columns[i].kind == GNN_COLUMN_NUMBER)
			numbers->features[numbers->count++] = feature;
	return 0;
}

/* `sums` has two zeros for each feature. Rows leave their zeros out. */
static void measure(const struct gnn_catalog *catalog, const struct numbers *numbers, double *sums,
		    struct gnn_transform *transform)
{
	const struct gnn_csr *rows = &catalog->features;
	uint32_t items = catalog->interactions.item_count;
	double *squares = sums + catalog->feature_width;

	for (uint64_t e = 0; e < rows->offsets[items]; e++) {
		sums[rows->indices[e]] += rows->values[e];
		squares[rows->indices[e]] += (double)rows->values[e] * rows->values[e];
	}
	for (uint32_t feature = 0; feature < catalog->feature_width; feature++)
		transform->deviations[feature] = 1;
	for (uint32_t i = 0; i < numbers->count; i++) {
		uint32_t feature = numbers->features[i];
		double mean = sums[feature] / items;
		double variance = squares[feature] / items - mean * mean;

		transform->means[feature] = (float)mean;
		if (variance > 1e-12 * mean * mean && (float)sqrt(variance) > 0)
			transform->deviations[feature] = (float)sqrt(variance);
	}
}

static int fit_scaling(const struct gnn_catalog *catalog, const struct numbers *numbers,
		       struct gnn_transform *transform, struct gnn_error *err)
{
	uint64_t width = catalog->feature_width;
	double *sums;

	if (GNN_GROW(transform->means, width, err) < 0 ||
	    GNN_GROW(transform->deviations, width, err) < 0)
		return -1;
	sums = gnn_alloc(2 * width, sizeof(*sums), err);
	if (!sums)
		return -1;
	transform->scaling = GNN_SCALING_STANDARDIZE;
	measure(catalog, numbers, sums, transform);
	gnn_free(sums);
	return 0;
}

/* Merges the numbers, zeros too, into the row. Returns the end of the new one. */
static uint64_t scale_row(const struct gnn_csr *from, uint32_t item, const struct numbers *numbers,
			  const struct gnn_transform *transform, struct gnn_csr *to)
{
	uint64_t at = from->offsets[item];
	uint64_t end = from->offsets[item + 1];
	uint64_t count = to->offsets[item];

	for (uint32_t next = 0; at < end || next < numbers->count; count++) {
		uint32_t stored = at < end ? from->indices[at] : UINT32_MAX;
		uint32_t number = next < numbers->count ? numbers->features[next] : UINT32_MAX;
		uint32_t feature = GNN_MIN(stored, number);
		float value = feature == stored ? from->values[at++] : 0;

		next += feature == number;
		to->indices[count] = feature;
		to->values[count] =
			(value - transform->means[feature]) / transform->deviations[feature];
	}
	return count;
}

static int scale_numbers(struct gnn_catalog *catalog, const struct numbers *numbers,
			 const struct gnn_transform *transform, struct gnn_error *err)
{
	struct gnn_csr raw = catalog->features;
	struct gnn_csr *scaled = &catalog->features;
	uint32_t items = catalog->interactions.item_count;
	int status;

	*scaled = (struct gnn_csr){ 0 };
	status = gnn_csr_reserve(scaled, items,
				 raw.offsets[items] + (uint64_t)items * numbers->count, 1, err);
	for (uint32_t item = 0; status == 0 && item < items; item++)
		scaled->offsets[item + 1] = scale_row(&raw, item, numbers, transform, scaled);
	gnn_csr_clear(&raw);
	return status;
}

int gnn_catalog_load_features(struct gnn_catalog *catalog, struct gnn_dataset *dataset,
			      struct gnn_model *model, bool fit, struct gnn_error *err)
{
	struct numbers numbers = { 0 };
	int status;

	catalog->feature_width = model->schema.feature_width;
	if (catalog->feature_width == 0)
		return 0;
	if (gnn_item_rows_load(dataset, &catalog->features, err) < 0)
		return -1;
	status = list_numbers(&numbers, &model->schema, err);
	if (status == 0 && fit && numbers.count)
		status = fit_scaling(catalog, &numbers, &model->transform, err);
	if (status == 0 && model->transform.scaling == GNN_SCALING_STANDARDIZE)
		status = scale_numbers(catalog, &numbers, &model->transform, err);
	gnn_free(numbers.features);
	return status;
}

int gnn_catalog_load_for(struct gnn_catalog *catalog, struct gnn_corpus *corpus, const char *split,
			 struct gnn_model *model, const char *model_path, struct gnn_error *err)
{
	struct gnn_dataset *dataset = corpus->dataset;
	uint32_t unknown;

	if (gnn_dataset_need_events(dataset, "a pinsage model", err) < 0)
		return -1;
	if (gnn_schema_match(&model->schema, &gnn_dataset_contents(dataset)->schema, err) < 0)
		return gnn_fail_at(err, "%s does not fit %s", corpus->name, model_path);
	if (gnn_model_match_items(model, dataset, &unknown, err) < 0)
		return -1;
	if (unknown == corpus->summary.node_count)
		return gnn_fail(err,
				"%s does not fit %s: the model knows none of its items' ids; train "
				"on these",
				corpus->name, model_path);
	if (unknown)
		gnn_note(corpus->env,
			 "%u of %u items are new to the model, and have no id embedding", unknown,
			 model->settings.items.count);
	if (load_events(catalog, corpus, split, true, err) < 0)
		return -1;
	return gnn_catalog_load_features(catalog, dataset, model, false, err);
}
