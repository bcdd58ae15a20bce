/* gnn-import: from the files that people have to a dataset. */
#include <stdio.h>
#include <string.h>

#include "formats/import/import.h"
#include "lib/file.h"
#include "lib/memory.h"
#include "tools/cli.h"
#include "tools/model.h"

#define MOST_REPEATS 1024

static struct gnn_import_options options;
static struct gnn_writer_options target;
static const char *like;
static const char *items;
static int label_type;

struct repeated {
	const char *words[MOST_REPEATS];
	size_t count;
};

static struct repeated column_types;
static struct repeated keys;

static int parse_pair(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	struct repeated *list = option->target;
	const char *equals = strrchr(text, '=');

	if (!equals || equals == text || !equals[1])
		return gnn_fail(err, "expected %s, not '%s'", option->value, text);
	if (list->count == MOST_REPEATS)
		return gnn_fail(err, "it may be given %d times at most", MOST_REPEATS);
	list->words[list->count++] = text;
	return 0;
}

static const struct cli_option file_options[] = {
	{ "o,output", "DIR", cli_text, &target.directory, "the dataset to write" },
	{ "nodes", "FILE", cli_text, &options.nodes, "a table of ids, features and labels" },
	{ "features", "FILE", cli_text, &options.features, "the nodes' features" },
	{ "labels", "FILE", cli_text, &options.labels, "the nodes' labels" },
	{ "positions", "FILE", cli_text, &options.positions, "the nodes' coordinates" },
	{ 0 },
};

static const struct cli_option edge_options[] = {
	{ "undirected", NULL, cli_flag, &options.undirected, "add the mirror of each edge" },
	{ "reverse", NULL, cli_flag, &options.reverse, "turn each edge round" },
	{ "self-loops", "keep|drop", cli_choice, &options.self_loops, "(keep)" },
	{ "dangling", "keep|drop|fail", cli_choice, &options.dangling,
	  "for an id with no row among the nodes (keep)" },
	{ "min-weight", "X", cli_real, &options.min_weight, "drop edges that weigh less" },
	{ 0 },
};

static const struct cli_option log_options[] = {
	{ "bipartite", NULL, cli_flag, &options.bipartite,
	  "the input is a log: user, item, rating, time" },
	{ "items", "FILE", cli_text, &items, "a table of the items' ids, titles and features" },
	{ "title-column", "COLUMN", cli_text, &options.title_column, "an item's title" },
	{ 0 },
};

static const struct cli_option column_options[] = {
	{ "source-column", "COLUMN", cli_text, &options.source_column,
	  "where an edge starts; the user" },
	{ "target-column", "COLUMN", cli_text, &options.target_column, "where it ends; the item" },
	{ "weight-column", "COLUMN", cli_text, &options.weight_column, "its weight; the rating" },
	{ "time-column", "COLUMN", cli_text, &options.time_column, "its time" },
	{ "id-column", "COLUMN", cli_text, &options.id_column, "a node's id" },
	{ "label-column", "COLUMN", cli_text, &options.label_column, "its label" },
	{ "feature-columns", "COLUMNS", cli_text, &options.feature_columns,
	  "its features: age,3-9" },
	{ "position-columns", "COLUMNS", cli_text, &options.position_columns, "its coordinates" },
	{ "node-time-column", "COLUMN", cli_text, &options.node_time_column, "its time" },
	{ 0 },
};

static const struct cli_option meaning_options[] = {
	{ "column-type", "NAME=TYPE", parse_pair, &column_types,
	  "number, category, vector, indices, list, text or skip" },
	{ "label-type", "class|multi|number", cli_choice, &label_type, "default: by the labels" },
	{ "ids", "auto|index|name", cli_choice, &options.ids, "what ids are (auto)" },
	{ "missing", "fail|zero|mean", cli_choice, &options.missing,
	  "for a missing feature (fail)" },
	{ "key", "ROLE=MEMBER", parse_pair, &keys, "what a member of an npz holds" },
	{ "like", "MODEL|DATASET", cli_text, &like, "reuse its columns, vocabularies and classes" },
	{ 0 },
};

static int parse_header(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	if (cli_choice(option, text, err) < 0)
		return -1;
	options.header += GNN_HEADER_YES;
	return 0;
}

static const struct cli_option detection_options[] = {
	{ "format", "NAME", cli_text, &options.format, "the format of the inputs" },
	{ "delimiter", "TEXT", cli_text, &options.delimiter, "what parts the fields of a line" },
	{ "header", "yes|no", parse_header, &options.header,
	  "whether the first line names columns" },
	{ "escaped", NULL, cli_flag, &options.escaped, "text is TSV as gnn-export writes it" },
	{ 0 },
};

static const struct cli_option storage_options[] = {
	{ "feature-type", "f32|f16|bf16|int8", cli_choice, &options.feature_type, "(f32)" },
	{ "shard-size", "SIZE", cli_size, &target.shard_bytes, "of a shard, before compression" },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-import",
	.usage = "-o DIR [OPTION]... INPUT...",
	.summary = "Turn a graph into a dataset, and print its manifest. An INPUT is an edge list, "
		   "an\n"
		   "npz, npy, Matrix Market or METIS file, or a directory or archive in a known "
		   "layout.",
	.example = "gnn-import -o cora --undirected --nodes cora.content cora.cites",
	.groups =
		(const struct cli_group[]){
			{ "Files", file_options },
			{ "Edges", edge_options },
			{ "Interactions", log_options },
			{ "Columns, by name or from 1", column_options },
			{ "Meanings", meaning_options },
			{ "Overriding detection", detection_options },
			{ "Storage", storage_options },
			{ 0 },
		},
	.shared = CLI_SCRATCH | CLI_FORCE,
	.min_operands = 1,
	.max_operands = -1,
	.output = &target.directory,
	.least_memory = GNN_IMPORT_MEMORY,
};

static int check_input(const char *path, bool *stdin_taken, struct gnn_error *err)
{
	if (!path)
		return 0;
	if (!cli_is_standard(path) && gnn_path_same(path, target.directory))
		return gnn_fail(err, "%s is an input; give -o another directory", path);
	if (!cli_is_standard(path))
		return 0;
	if (*stdin_taken)
		return gnn_fail_misuse(err, "only one input can be '-'");
	*stdin_taken = true;
	return cli_check_stdin(path, err);
}

static int check_files(const struct cli *cli, struct gnn_error *err)
{
	const char *named[] = { options.nodes, options.features, options.labels, options.positions,
				like };
	bool stdin_taken = false;

	if (!target.directory || !*target.directory || cli_is_standard(target.directory))
		return gnn_fail_misuse(err, "name the dataset's directory with -o DIR");
	for (size_t i = 0; i < GNN_COUNT(named); i++)
		if (check_input(named[i], &stdin_taken, err) < 0)
			return -1;
	for (int i = 0; i < cli->operand_count; i++)
		if (check_input(cli->operands[i], &stdin_taken, err) < 0)
			return -1;
	return 0;
}

/* The engine knows the items as its nodes. */
static int take_items(struct gnn_error *err)
{
	const char *of_graphs = CLI_FIRST_GIVEN(
		"nodes", "labels", "positions", "undirected", "reverse", "self-loops",
		"label-column", "label-type", "position-columns", "node-time-column");

	if (!options.bipartite && items)
		return gnn_fail_misuse(err, "--items goes with --bipartite; a graph takes --nodes");
	if (!items && options.title_column)
		return gnn_fail_misuse(err, "--title-column goes with --bipartite --items FILE");
	if (!options.bipartite)
		return 0;
	if (of_graphs)
		return gnn_fail_misuse(
			err,
			"--%s does not go with --bipartite, which reads "
			"users and items; see --items, --source-column and --target-column",
			of_graphs);
	if (!items && !options.features && (column_types.count || options.feature_columns))
		return gnn_fail_misuse(err,
				       "--column-type and --feature-columns describe the table "
				       "of items; give it with --items");
	options.nodes = items;
	return 0;
}

static void complete_options(const struct cli *cli)
{
	options.inputs =
		(struct gnn_words){ (const char **)cli->operands, (size_t)cli->operand_count };
	options.column_types = (struct gnn_words){ column_types.words, column_types.count };
	options.keys = (struct gnn_words){ keys.words, keys.count };
	options.has_min_weight = cli_given("min-weight");
	options.dangling_given = cli_given("dangling");
	if (cli_given("label-type"))
		options.label_type = GNN_LABELS_CLASS + label_type;
	target.force = cli->force;
}

static int load_schema(const char *path, const struct gnn_env *env, struct gnn_schema *schema,
		       struct gnn_error *err)
{
	int is_model = model_is_file(path, err);
	struct gnn_dataset *dataset = is_model ? NULL : gnn_dataset_open(path, env, err);
	int status = is_model > 0 ? model_schema(path, schema, env, err) : -1;

	if (dataset)
		status = gnn_schema_copy(schema, &gnn_dataset_contents(dataset)->schema, err);
	gnn_dataset_close(dataset);
	return status < 0 ? gnn_fail_at(err, "--like") : 0;
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct gnn_schema schema = { 0 };
	char *manifest;

	complete_options(cli);
	if (options.escaped && (options.delimiter || options.header == GNN_HEADER_NO))
		return gnn_fail_misuse(err, "--escaped means tabs and a header; leave out "
					    "--delimiter and --header");
	if (take_items(err) < 0 || check_files(cli, err) < 0 ||
	    (like && load_schema(like, &cli->env, &schema, err) < 0))
		return -1;
	options.like = like ? &schema : NULL;
	manifest = gnn_import(&options, &target, &cli->env, err);
	options.like = NULL;
	gnn_schema_clear(&schema);
	if (!manifest)
		return -1;
	cli_clear_progress();
	fputs(manifest, stdout);
	gnn_free(manifest);
	return 0;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
