/* gnn-export: writes a dataset as npz, as tables or as Matrix Market, with its original ids. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "formats/export/dataset_npz.h"
#include "formats/store/derived.h"
#include "formats/store/events/events.h"
#include "lib/file.h"
#include "tools/cli.h"
#include "tools/export/text.h"
#include "tools/model.h"

enum format {
	FORMAT_UNSET = -1,
	FORMAT_NPZ,
	FORMAT_TSV,
	FORMAT_CSV,
	FORMAT_MTX
};

/* A text output that appears only once all the outputs are written. */
struct text_file {
	struct gnn_output *output;
	struct table table;
};

static struct {
	const char *output;
	const char *nodes;
	const char *split;
	const char *blocks;
	enum format format;
	bool csv;
	bool sparse;
	bool all_splits;
} options = { .format = FORMAT_UNSET };

static const struct cli_option own_options[] = {
	{ "o,output", "FILE", cli_text, &options.output,
	  "FILE.npz, or edges as .tsv, .csv or .mtx" },
	{ "nodes", "FILE", cli_text, &options.nodes, "a table of ids, features, labels and split" },
	{ "items", "FILE", cli_text, &options.nodes, "the same, for the items of interactions" },
	{ "format", "npz|tsv|csv|mtx", cli_choice, &options.format,
	  "default: by the name of FILE" },
	{ "csv", NULL, cli_flag, &options.csv, "write tables for spreadsheets" },
	{ "split", "NAME", cli_text, &options.split, "the split to include" },
	{ "all-splits", NULL, cli_flag, &options.all_splits, "put the others in an npz too" },
	{ "blocks", "NAME", cli_text, &options.blocks, "the blocks to include in an npz" },
	{ "sparse", NULL, cli_flag, &options.sparse, "keep sparse features sparse in an npz" },
	{ 0 },
};

static const struct cli_group groups[] = {
	{ "Output", own_options },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-export",
	.usage = "-o FILE [OPTION]... [DATASET|MODEL]",
	.summary = "Write a dataset as npz, tables or Matrix Market, or a model's weights as npz.",
	.example = "gnn-export -o edges.tsv --nodes nodes.tsv cora",
	.groups = groups,
	.shared = CLI_SCRATCH,
	.max_operands = 1,
	.output = &options.output,
};

static enum format format_of(const char *path)
{
	static const char *const extensions[] = { ".npz", ".tsv", ".csv", ".mtx" };
	const char *extension = strrchr(path, '.');

	for (size_t i = 0; extension && i < GNN_COUNT(extensions); i++)
		if (strcasecmp(extension, extensions[i]) == 0)
			return (enum format)i;
	return FORMAT_UNSET;
}

static int check_options(struct gnn_error *err)
{
	const char *output = options.output;

	if (!output && !options.nodes)
		return gnn_fail_misuse(err, "name the output: -o FILE.npz, FILE.tsv or FILE.mtx");
	if (!output)
		return 0;
	if (options.nodes &&
	    (strcmp(output, options.nodes) == 0 || gnn_path_same(output, options.nodes)))
		return gnn_fail_misuse(err, "-o and --nodes both name %s", output);
	if (options.format == FORMAT_UNSET)
		options.format = format_of(output);
	if (options.format == FORMAT_UNSET && (options.csv || cli_is_standard(output)))
		options.format = FORMAT_TSV;
	if (options.format == FORMAT_UNSET)
		return gnn_fail_misuse(
			err, "%s: end the name in .npz, .tsv, .csv or .mtx, or give --format",
			output);
	return options.format == FORMAT_NPZ ? cli_check_binary_output(output, err) : 0;
}

static int check_not_input(const char *path, const char *operand, const struct gnn_dataset *dataset,
			   struct gnn_error *err)
{
	if (!path || cli_is_standard(path))
		return 0;
	if ((operand && gnn_path_same(path, operand)) || gnn_dataset_owns(dataset, path))
		return gnn_fail(err, "%s is part of the input; name another output", path);
	return 0;
}

static int open_text(struct text_file *text, const char *path, bool csv, struct gnn_error *err)
{
	text->output = gnn_output_open(path, err);
	if (!text->output)
		return -1;
	text->table = (struct table){ fdopen(dup(text->output->fd), "w"), csv || options.csv };
	return text->table.file ? 0 : gnn_fail_errno(err, "cannot write %s", text->output->path);
}

static int finish_text(const struct text_file *text, int status, struct gnn_error *err)
{
	if (ferror(text->table.file) || (status == 0 && fflush(text->table.file) != 0))
		return gnn_fail_errno(err, "cannot write %s", text->output->path);
	return status;
}

static void close_text(struct text_file *text)
{
	if (text->table.file)
		fclose(text->table.file);
	gnn_output_close(text->output);
}

static int write_edges(struct gnn_dataset *dataset, struct gnn_split_reader *split,
		       struct gnn_error *err)
{
	bool events = gnn_dataset_has_events(dataset);
	struct text_file text = { 0 };
	int status = open_text(&text, options.output, options.format == FORMAT_CSV, err);

	if (status == 0 && options.format == FORMAT_MTX)
		status = finish_text(&text, export_matrix_market(text.table.file, dataset, err),
				     err);
	else if (status == 0 && events)
		status = finish_text(&text, export_event_table(&text.table, dataset, split, err),
				     err);
	else if (status == 0)
		status = finish_text(&text, export_edge_table(&text.table, dataset, err), err);
	if (status == 0)
		status = gnn_output_commit(text.output, err);
	close_text(&text);
	if (status == 0 && !options.nodes)
		gnn_note(gnn_dataset_env(dataset),
			 events ? "wrote the events alone; --items FILE adds the items"
				: "wrote the edges alone; --nodes FILE adds the nodes");
	return status;
}

/* Splits that came together stay together; what else lies in the directory changes no byte. */
static void keep_other_splits(const struct gnn_dataset *dataset, struct gnn_manifest_parts *splits)
{
	const char *chosen = gnn_derived_selected(dataset, GNN_SPLIT_KIND);
	bool given = !options.split && gnn_derived_is_imported(dataset, GNN_SPLIT_KIND, chosen);
	size_t others = splits->count - 1, kept = 0;

	for (size_t i = 0; i < splits->count; i++) {
		const char *name = splits->all[i].name;

		if (strcmp(name, chosen) != 0 &&
		    (options.all_splits ||
		     (given && gnn_derived_is_imported(dataset, GNN_SPLIT_KIND, name))))
			splits->all[kept++] = splits->all[i];
	}
	splits->count = kept;
	if (kept < others)
		gnn_note(gnn_dataset_env(dataset),
			 "left out %zu of the splits; --all-splits keeps them", others - kept);
}

static int write_npz(struct gnn_dataset *dataset, struct gnn_split_reader *split,
		     struct gnn_error *err)
{
	struct gnn_npz_choice choice = { .split = split, .sparse = options.sparse };
	int status;

	if (split && gnn_derived_list(dataset, GNN_SPLIT_KIND, &choice.other_splits, err) < 0)
		return -1;
	if (choice.other_splits.count)
		keep_other_splits(dataset, &choice.other_splits);
	status = gnn_blocks_open_if_any(dataset, options.blocks, &choice.blocks, err);
	if (status == 0)
		status = gnn_dataset_export_npz(dataset, &choice, options.output, err);
	gnn_blocks_close(choice.blocks);
	gnn_free(choice.other_splits.all);
	return status;
}

static bool nodes_are_csv(void)
{
	enum format own = format_of(options.nodes);

	return (own == FORMAT_UNSET ? options.format : own) == FORMAT_CSV;
}

static int write_nodes(struct table *table, struct gnn_dataset *dataset,
		       struct gnn_split_reader *split, struct gnn_error *err)
{
	return gnn_dataset_has_events(dataset) ? export_item_table(table, dataset, err)
					       : export_node_table(table, dataset, split, err);
}

static int check_format(const struct gnn_dataset *dataset, struct gnn_error *err)
{
	if (options.format != FORMAT_MTX || !gnn_dataset_has_events(dataset))
		return 0;
	return gnn_fail(err,
			"%s holds interactions, whose order and repeats a matrix would lose; "
			"export them as .npz, .tsv or .csv",
			gnn_dataset_path(dataset));
}

static int write_outputs(struct gnn_dataset *dataset, struct gnn_split_reader *split,
			 struct gnn_error *err)
{
	struct text_file nodes = { 0 };
	bool tsv = options.format == FORMAT_TSV || (options.nodes && !nodes_are_csv());
	int status = tsv && !options.csv ? export_check_names(dataset, err) : 0;

	if (status == 0 && options.nodes)
		status = open_text(&nodes, options.nodes, nodes_are_csv(), err);
	if (status == 0 && options.nodes)
		status = finish_text(&nodes, write_nodes(&nodes.table, dataset, split, err), err);
	if (status == 0 && options.nodes)
		status = gnn_output_sync(nodes.output, err);
	if (status == 0 && options.output && options.format == FORMAT_NPZ)
		status = write_npz(dataset, split, err);
	else if (status == 0 && options.output)
		status = write_edges(dataset, split, err);
	if (status == 0 && options.nodes)
		status = gnn_output_commit(nodes.output, err);
	close_text(&nodes);
	return status;
}

static bool has_place_for_split(const struct gnn_dataset *dataset)
{
	if (gnn_dataset_has_events(dataset))
		return options.output != NULL;
	return options.nodes || options.format == FORMAT_NPZ;
}

/* A dataset with no split is exported without one. */
static int open_split(struct gnn_dataset *dataset, struct gnn_split_reader **split,
		      struct gnn_error *err)
{
	const char *name = options.split;
	char first[GNN_MAX_NAME + 1];
	struct gnn_manifest_parts splits;

	if (!options.split && !has_place_for_split(dataset))
		return 0;
	if (!options.split && !gnn_derived_selected(dataset, GNN_SPLIT_KIND)) {
		if (gnn_derived_list(dataset, GNN_SPLIT_KIND, &splits, err) < 0)
			return -1;
		if (splits.count && options.all_splits)
			name = memcpy(first, splits.all[0].name, sizeof(first));
		gnn_free(splits.all);
		if (splits.count == 0)
			return 0;
	}
	if (gnn_derived_select(dataset, GNN_SPLIT_KIND, name, err) < 0)
		return -1;
	*split = gnn_split_reader_open(dataset, gnn_derived_selected(dataset, GNN_SPLIT_KIND), err);
	return *split ? 0 : -1;
}

static int export_model(const struct cli *cli, struct gnn_error *err)
{
	if (options.format != FORMAT_NPZ || options.nodes || options.split || options.sparse ||
	    options.blocks)
		return gnn_fail_misuse(err, "a model has only its weights to export: -o FILE.npz");
	return model_export(cli->operands[0], options.output, &cli->env, err);
}

static int run(struct cli *cli, struct gnn_error *err)
{
	const char *operand = cli->operands[0];
	struct gnn_split_reader *split = NULL;
	struct gnn_dataset *dataset;
	int status = -1;
	int is_model;

	if (check_options(err) < 0 || cli_check_stdin(operand, err) < 0)
		return -1;
	if (options.all_splits && options.format != FORMAT_NPZ)
		return gnn_fail_misuse(err, "--all-splits needs -o FILE.npz");
	if (options.blocks && options.format != FORMAT_NPZ)
		return gnn_fail_misuse(err, "--blocks needs -o FILE.npz");
	is_model = model_is_file(operand, err);
	if (is_model)
		return is_model < 0 ? -1 : export_model(cli, err);
	dataset = gnn_dataset_open(operand, &cli->env, err);
	if (dataset && check_format(dataset, err) == 0 &&
	    check_not_input(options.output, operand, dataset, err) == 0 &&
	    check_not_input(options.nodes, operand, dataset, err) == 0 &&
	    open_split(dataset, &split, err) == 0)
		status = write_outputs(dataset, split, err);
	gnn_split_reader_close(split);
	gnn_dataset_close(dataset);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
