/* gnn-partition: writes a dataset again, renumbered into parts, and prints the new manifest. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/store/events/events.h"
#include "formats/store/prepared/renumber.h"
#include "lib/file.h"
#include "lib/memory.h"
#include "lib/partition/order.h"
#include "lib/plural.h"
#include "tools/cli.h"
#include "tools/partition/cut.h"
#include "tools/partition/metis.h"
#include "tools/partition/survey.h"

#define MOST_CLASSES 64
#define USUAL_PARTS 12

enum method {
	METHOD_GCOD,
	METHOD_METIS,
	METHOD_DEGREE,
};

static struct gnn_class class_table[MOST_CLASSES];

static struct {
	enum method method;
	struct gnn_classes classes;
	struct gnn_writer_options target;
} options = { .classes = { .all = class_table, .count = 1, .group_count = 1 } };

static int parse_bounds(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	struct gnn_classes *classes = option->target;
	const char *at = text;
	char *end;

	classes->count = 1;
	do {
		unsigned long long bound = strtoull(at, &end, 10);

		if (*at < '0' || *at > '9' || (*end && *end != ',') || bound > GNN_MAX_NODES ||
		    bound <= classes->all[classes->count - 1].least_degree)
			return gnn_fail(err,
					"expected ascending degrees from 1, such as 500,1000; "
					"found '%s'",
					text);
		if (classes->count == MOST_CLASSES)
			return gnn_fail(err, "expected at most %d bounds", MOST_CLASSES - 1);
		classes->all[classes->count++].least_degree = (uint32_t)bound;
		at = end + 1;
	} while (*end);
	return 0;
}

static const struct cli_option cutting_options[] = {
	{ "method", "gcod|metis|degree", cli_choice, &options.method,
	  "degree classes cut by METIS, METIS alone, or degrees alone (gcod)" },
	{ "parts", "N", cli_positive, &options.classes.part_count, "parts in all (12)" },
	{ "groups", "G", cli_positive, &options.classes.group_count,
	  "groups, which share each class's parts equally (1)" },
	{ "degree-bounds", "D,...", parse_bounds, &options.classes,
	  "in-degrees that start a class; default: by the degrees" },
	{ 0 },
};

static const struct cli_option storing_options[] = {
	{ "o,output", "DIR", cli_text, &options.target.directory, "the new dataset" },
	{ "shard-size", "SIZE", cli_size, &options.target.shard_bytes,
	  "the most in a shard, before compression (256M)" },
	{ 0 },
};

static const struct cli_group groups[] = {
	{ "Cutting the graph", cutting_options },
	{ "Storing the dataset", storing_options },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-partition",
	.usage = "-o DIR [OPTION]... [DATASET]",
	.summary = "Renumber a dataset into balanced parts, and print the new one's manifest.",
	.example = "gnn-partition -o parts --degree-bounds 4 --parts 12 --groups 2 cora | gnn-info",
	.groups = groups,
	.shared = CLI_SCRATCH | CLI_SEED | CLI_FORCE,
	.max_operands = 1,
	.output = &options.target.directory,
	.least_memory = 10 * GNN_MIB,
};

static int check_options(struct gnn_error *err)
{
	const struct gnn_classes *classes = &options.classes;

	if (!options.target.directory)
		return gnn_fail_misuse(err, "name the new dataset: -o DIR");
	if (options.method == METHOD_METIS && classes->count > 1)
		return gnn_fail_misuse(err, "--degree-bounds goes with --method gcod or degree");
	if (classes->part_count % classes->group_count != 0)
		return gnn_fail_misuse(err,
				       "--groups %" PRIu32 " does not divide --parts %" PRIu32
				       "; give --parts %" PRIu64,
				       classes->group_count, classes->part_count,
				       gnn_round_up(classes->part_count, classes->group_count));
	if (options.method != METHOD_DEGREE && metis_check_present(err) < 0)
		return -1;
	return gnn_dataset_check_target(&options.target, err);
}

static int check_dataset(const struct gnn_dataset *dataset, struct gnn_error *err)
{
	const char *path = gnn_dataset_path(dataset);
	uint32_t node_count = gnn_dataset_contents(dataset)->node_count;
	bool few_groups = options.classes.group_count <= node_count;

	if (gnn_dataset_need_graph(dataset, "gnn-partition", err) < 0)
		return -1;
	if (gnn_path_same(options.target.directory, path))
		return gnn_fail(err, "%s is the input; give another -o", options.target.directory);
	if (node_count == 0)
		return gnn_fail(err, "%s has no nodes to partition", path);
	if (few_groups && options.classes.part_count <= node_count)
		return 0;
	return gnn_fail(err,
			"%s has %" PRIu32 " node%s, too few for %" PRIu32 " %s; give fewer --%s",
			path, node_count, gnn_plural(node_count),
			few_groups ? options.classes.part_count : options.classes.group_count,
			few_groups ? "parts" : "groups", few_groups ? "parts" : "groups");
}

/* Each class needs a part in each group, and each part a node. */
static uint32_t usual_part_count(const struct gnn_classes *classes, uint32_t node_count)
{
	uint64_t each = GNN_MAX(gnn_divide_up(USUAL_PARTS, classes->group_count), classes->count);

	return (uint32_t)GNN_MIN(each, node_count / classes->group_count) * classes->group_count;
}

static void note_bounds(const struct gnn_env *env, const struct gnn_classes *classes)
{
	char text[GNN_CHOSEN_CLASSES * 12] = "";
	int length = 0;

	for (uint32_t i = 1; i < classes->count; i++)
		length += snprintf(text + length, sizeof(text) - (size_t)length, "%s%" PRIu32,
				   i > 1 ? "," : "", classes->all[i].least_degree);
	if (classes->count > 1)
		gnn_note(env, "chose --degree-bounds %s, for classes of about equal edges", text);
	else
		gnn_note(env, "chose no --degree-bounds: these degrees and parts make one class");
}

static void note_class(const struct gnn_env *env, const struct gnn_classes *classes, uint32_t index)
{
	const struct gnn_class *class = &classes->all[index];
	char end[24] = "and up";

	if (index + 1 < classes->count)
		snprintf(end, sizeof(end), "to %" PRIu32, class[1].least_degree - 1);
	if (class->node_count == 0)
		gnn_note(env, "degrees %" PRIu32 " %s: no nodes, so the empty class gets no part",
			 class->least_degree, end);
	else
		gnn_note(env,
			 "degrees %" PRIu32 " %s: %" PRIu32 " nodes, %" PRIu64 " edges, %" PRIu32
			 " of the parts",
			 class->least_degree, end, class->node_count, class->edge_count,
			 class->share * classes->group_count);
}

static int make_classes(struct gnn_dataset *dataset, struct gnn_classes *classes,
			struct gnn_error *err)
{
	if (classes->part_count == 0)
		classes->part_count =
			usual_part_count(classes, gnn_dataset_contents(dataset)->node_count);
	if (options.method != METHOD_METIS && classes->count == 1) {
		if (survey_choose_classes(dataset, classes, err) < 0)
			return -1;
		note_bounds(gnn_dataset_env(dataset), classes);
	}
	if (survey_fill_classes(dataset, classes, err) < 0 || gnn_classes_share(classes, err) < 0)
		return -1;
	for (uint32_t i = 0; i < classes->count && classes->count > 1; i++)
		note_class(gnn_dataset_env(dataset), classes, i);
	return 0;
}

static int cut_by_degree(struct gnn_dataset *dataset, struct gnn_partition *partition,
			 struct gnn_spill *numbers, struct gnn_error *err)
{
	struct gnn_spill degrees = { numbers->env };
	int status = survey_spill_degrees(dataset, &degrees, err);

	if (status == 0)
		status = gnn_partition_by_degree(&options.classes, &degrees, partition, numbers,
						 err);
	gnn_spill_clear(&degrees);
	return status;
}

static void note_result(const struct gnn_dataset *dataset, const struct gnn_partition *partition)
{
	const struct gnn_division *levels = partition->levels;
	uint64_t edge_count = gnn_dataset_contents(dataset)->edge_count;

	gnn_note(gnn_dataset_env(dataset),
		 "parts %" PRIu32 ", chunks %" PRIu32 ", groups %" PRIu32
		 "; balance %.2f; edge cut %" PRIu64 " of %" PRIu64 " (%.1f%%)",
		 levels[GNN_PARTS].count, levels[GNN_CHUNKS].count, levels[GNN_GROUPS].count,
		 gnn_division_balance(&levels[GNN_PARTS]), partition->cut_edges, edge_count,
		 100 * (double)partition->cut_edges / (double)GNN_MAX(edge_count, 1));
}

/* Returns the new dataset's manifest. */
static char *partition_dataset(struct gnn_dataset *dataset, uint64_t seed, struct gnn_error *err)
{
	struct gnn_spill numbers = { gnn_dataset_env(dataset) };
	struct gnn_partition partition = { 0 };
	char *manifest = NULL;
	int status = make_classes(dataset, &options.classes, err);

	if (status == 0 && options.method == METHOD_DEGREE)
		status = cut_by_degree(dataset, &partition, &numbers, err);
	else if (status == 0)
		status = cut_with_metis(dataset, &options.classes, seed, &partition, &numbers, err);
	if (status == 0)
		manifest =
			gnn_dataset_renumber(dataset, &numbers, &partition, &options.target, err);
	if (manifest)
		note_result(dataset, &partition);
	gnn_partition_clear(&partition);
	gnn_spill_clear(&numbers);
	return manifest;
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct gnn_dataset *dataset;
	char *manifest = NULL;

	options.target.force = cli->force;
	if (check_options(err) < 0 || cli_check_stdin(cli->operands[0], err) < 0)
		return -1;
	dataset = gnn_dataset_open(cli->operands[0], &cli->env, err);
	if (dataset && check_dataset(dataset, err) == 0)
		manifest = partition_dataset(dataset, cli->seed, err);
	gnn_dataset_close(dataset);
	if (!manifest)
		return -1;
	fputs(manifest, stdout);
	gnn_free(manifest);
	return 0;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
