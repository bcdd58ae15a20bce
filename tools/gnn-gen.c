/* gnn-gen: writes a synthetic graph, with features, labels and a split, for gnn-import to read. */
#include <inttypes.h>
#include <string.h>

#include "lib/types.h"
#include "tools/cli.h"
#include "tools/gen/output.h"

#define DEFAULT_DEGREE 10

static const char *output;
static struct gnn_recipe recipe = {
	.node_count = 10000,
	.feature_count = 32,
	.class_count = 8,
	.homophily = 0.45,
	.signal = 1.9,
};

static const struct cli_option size_options[] = {
	{ "o,output", "FILE.npz|DIR", cli_text, &output,
	  "one npz file, or a directory of npy files" },
	{ "nodes", "N", cli_positive, &recipe.node_count, "(10000)" },
	{ "edges", "M", cli_count64, &recipe.edge_count, "counting both directions (10 a node)" },
	{ "features", "F", cli_count, &recipe.feature_count, "0 for none (32)" },
	{ "classes", "C", cli_count, &recipe.class_count, "0 for no labels or split (8)" },
	{ 0 },
};

static const struct cli_option split_options[] = {
	{ "train-nodes", "N", cli_count, &recipe.part_sizes[0], "(60%)" },
	{ "valid-nodes", "N", cli_count, &recipe.part_sizes[1], "(20%)" },
	{ "test-nodes", "N", cli_count, &recipe.part_sizes[2], "(20%)" },
	{ 0 },
};

static const struct cli_option task_options[] = {
	{ "homophily", "X", cli_rate, &recipe.homophily,
	  "the chance of drawing an edge within a class (0.45)" },
	{ "signal", "X", cli_amount, &recipe.signal,
	  "the length of a class's centre, in unit noise (1.9)" },
	{ "density", "X", cli_rate, &recipe.density,
	  "make binary features, with this share of 1s" },
	{ 0 },
};

static const struct cli_group groups[] = {
	{ "Output", size_options },
	{ "Split", split_options },
	{ "Difficulty", task_options },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-gen",
	.usage = "-o FILE.npz|DIR [OPTION]...",
	.summary = "Write a learnable power-law community graph, as raw files for gnn-import.",
	.example = "gnn-gen -o graph.npz --nodes 100000 --edges 2000000 --features 64 --classes 10",
	.groups = groups,
	.shared = CLI_SEED,
	.output = &output,
};

static int settle_edges(const struct gnn_env *env, struct gnn_error *err)
{
	uint64_t nodes = recipe.node_count;
	uint64_t most = GNN_MIN(nodes * (nodes - 1), (uint64_t)1 << 50);

	if (!cli_given("edges"))
		recipe.edge_count = GNN_MIN(DEFAULT_DEGREE * nodes, most);
	if (recipe.edge_count > most)
		return gnn_fail_misuse(err, "--edges: the most for %" PRIu64 " nodes is %" PRIu64,
				       nodes, most);
	if (recipe.edge_count % 2)
		gnn_note(env, "edges come in pairs, so writing %" PRIu64, --recipe.edge_count);
	return 0;
}

/* The parts whose sizes were not given share what is left, 3 to 1 to 1. */
static int settle_split(struct gnn_error *err)
{
	static const unsigned shares[] = { 3, 1, 1 };
	uint64_t left = recipe.node_count;
	unsigned shares_left = 0;

	for (size_t part = 0; part < GNN_COUNT(shares); part++) {
		if (recipe.part_sizes[part] > left)
			return gnn_fail_misuse(err, "the split has more than the %" PRIu32 " nodes",
					       recipe.node_count);
		left -= recipe.part_sizes[part];
		shares_left += cli_given(split_options[part].name) ? 0 : shares[part];
	}
	for (size_t part = 0; shares_left && part < GNN_COUNT(shares); part++) {
		if (cli_given(split_options[part].name))
			continue;
		recipe.part_sizes[part] = (uint32_t)(left * shares[part] / shares_left);
		left -= recipe.part_sizes[part];
		shares_left -= shares[part];
	}
	return 0;
}

static int settle_nodes(struct gnn_error *err)
{
	if (recipe.node_count > GNN_MAX_NODES)
		return gnn_fail_misuse(err, "--nodes: the most is %" PRIu32, GNN_MAX_NODES);
	if ((uint64_t)recipe.node_count * recipe.feature_count > (uint64_t)1 << 60)
		return gnn_fail_misuse(err, "--features: no file can hold so many for each node");
	if (!cli_given("classes"))
		recipe.class_count = GNN_MIN(recipe.class_count, recipe.node_count);
	if (recipe.class_count > recipe.node_count)
		return gnn_fail_misuse(err, "--classes: more than the %" PRIu32 " nodes",
				       recipe.node_count);
	return 0;
}

static bool names_npz(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return cli_is_standard(path) || (suffix && strcmp(suffix, ".npz") == 0);
}

static int run(struct cli *cli, struct gnn_error *err)
{
	if (!output || !*output)
		return gnn_fail_misuse(err, "name the output: -o FILE.npz or -o DIR");
	if (settle_nodes(err) < 0 || settle_edges(&cli->env, err) < 0 || settle_split(err) < 0 ||
	    cli_check_binary_output(output, err) < 0)
		return -1;
	recipe.seed = cli->seed;
	if (names_npz(output))
		return gen_write_npz(output, &recipe, &cli->env, err);
	return gen_write_directory(output, &recipe, &cli->env, err);
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
