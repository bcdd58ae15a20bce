/* Reads every input into the sink, runs the steps that make the arrays, and writes them. */
#include "formats/import/import.h"

#include <stdio.h>

#include "formats/import/columns.h"
#include "formats/import/steps/importer.h"
#include "lib/memory.h"

struct split_name {
	char text[32];
};

static int read_input(const struct gnn_reading *reading, const char *path, enum gnn_input input,
		      struct gnn_error *err)
{
	reading->sink->input = input;
	return path ? gnn_read_path(reading, path, input, err) : 0;
}

/* The edges come last: they are the largest, and a mistake in another file should not wait. */
static int read_inputs(const struct gnn_importer *importer, struct gnn_error *err)
{
	const struct gnn_import_options *options = importer->options;
	const struct gnn_reading reading = { options, importer->env, importer->sink };

	if (read_input(&reading, options->nodes, GNN_INPUT_NODES, err) < 0 ||
	    read_input(&reading, options->labels, GNN_INPUT_LABELS, err) < 0 ||
	    read_input(&reading, options->positions, GNN_INPUT_POSITIONS, err) < 0 ||
	    read_input(&reading, options->features, GNN_INPUT_FEATURES, err) < 0)
		return -1;
	for (size_t i = 0; i < options->inputs.count; i++)
		if (read_input(&reading, options->inputs.words[i], GNN_INPUT_GRAPH, err) < 0)
			return -1;
	GNN_EACH_TABLE(table, importer->sink)
		if (gnn_table_settle(table, err) < 0)
			return -1;
	return gnn_check_column_options(options, importer->sink, err);
}

struct step {
	const char *task;
	int (*run)(struct gnn_importer *, struct gnn_error *);
};

static const struct step graph_steps[] = {
	{ "numbering the nodes", gnn_importer_number_nodes },
	{ "arranging the labels", gnn_importer_make_labels },
	{ "arranging the splits", gnn_importer_make_splits },
	{ "arranging the positions", gnn_importer_make_places },
	{ "arranging the features", gnn_importer_make_features },
	{ "sorting the edges", gnn_importer_make_edges },
};

static const struct step log_steps[] = {
	{ "checking the log", gnn_importer_check_log },
	{ "numbering the users", gnn_importer_number_users },
	{ "numbering the items", gnn_importer_number_nodes },
	{ "arranging the titles", gnn_importer_make_titles },
	{ "arranging the features", gnn_importer_make_features },
	{ "listing the events", gnn_importer_make_events },
};

static int make_arrays(struct gnn_importer *importer, struct gnn_error *err)
{
	bool bipartite = importer->options->bipartite;
	const struct step *steps = bipartite ? log_steps : graph_steps;
	size_t count = bipartite ? GNN_COUNT(log_steps) : GNN_COUNT(graph_steps);

	for (size_t i = 0; i < count; i++) {
		gnn_show_progress(importer->env, steps[i].task, "steps", i, count);
		if (steps[i].run(importer, err) < 0)
			return -1;
	}
	return 0;
}

static int read_array(void *context, enum gnn_array array, uint64_t first, uint64_t count,
		      void *out, struct gnn_error *err)
{
	const struct gnn_importer *importer = context;
	const struct gnn_shape *shape = &importer->contents.arrays[array];
	size_t row_bytes = shape->width * gnn_type_size(shape->type);

	return gnn_spill_read(&importer->arrays[array], first * row_bytes, out, count * row_bytes,
			      err);
}

static int read_roles(void *context, unsigned split, uint32_t first, uint32_t count, uint8_t *roles,
		      struct gnn_error *err)
{
	const struct gnn_importer *importer = context;
	uint64_t offset = (uint64_t)split * importer->contents.node_count + first;

	return gnn_spill_read(&importer->roles, offset, roles, count, err);
}

static char *write_dataset(struct gnn_importer *importer, const struct gnn_writer_options *target,
			   struct gnn_error *err)
{
	unsigned count = importer->split_count;
	struct split_name *names = gnn_alloc(count, sizeof(*names), err);
	const char **texts = gnn_alloc(count, sizeof(*texts), err);
	struct gnn_dataset_source source = {
		&importer->contents, importer, read_array, count, texts, read_roles
	};
	char *manifest = NULL;

	if (names && texts) {
		for (unsigned i = 0; i < count; i++) {
			snprintf(names[i].text, sizeof(names[i].text), "given-%u", i);
			texts[i] = count == 1 ? "given" : names[i].text;
		}
		source.selected_split = count ? texts[0] : NULL;
		manifest = gnn_dataset_write(&source, target, importer->env, err);
	}
	gnn_free(names);
	gnn_free(texts);
	return manifest;
}

static int check_request(const struct gnn_import_options *options,
			 const struct gnn_writer_options *target, struct gnn_error *err)
{
	if (options->format && !gnn_reader_named(options->format, err))
		return -1;
	if (options->like && options->like->interactions != options->bipartite)
		return gnn_fail_misuse(err, "--like has the schema of %s --bipartite",
				       options->bipartite ? "a graph; leave out"
							  : "interactions; give");
	return gnn_dataset_check_target(target, err);
}

char *gnn_import(const struct gnn_import_options *options, const struct gnn_writer_options *target,
		 const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_importer importer = { options, env, .roles = { env } };
	char *manifest = NULL;
	int status;

	if (check_request(options, target, err) < 0)
		return NULL;
	for (int array = 0; array < GNN_ARRAY_COUNT; array++)
		importer.arrays[array].env = env;
	importer.sink = gnn_sink_new(env, err);
	status = importer.sink ? read_inputs(&importer, err) : -1;
	if (status == 0)
		status = make_arrays(&importer, err);
	gnn_sink_free(importer.sink);
	if (status == 0)
		manifest = write_dataset(&importer, target, err);
	for (int array = 0; array < GNN_ARRAY_COUNT; array++)
		gnn_spill_clear(&importer.arrays[array]);
	gnn_spill_clear(&importer.roles);
	gnn_schema_clear(&importer.contents.schema);
	return manifest;
}
