#include "tools/partition/cut.h"

#include <inttypes.h>

#include "formats/store/scan.h"
#include "lib/memory.h"
#include "lib/tiling/tiling.h"
#include "tools/partition/subgraph.h"
#include "tools/partition/survey.h"

#define ALTERNATIVE "use --method degree, which keeps to any budget"
#define SCAN_BYTES GNN_MIB

struct cutter {
	struct gnn_dataset *dataset;
	const struct gnn_classes *classes;
	uint64_t seed;
	uint32_t node_count;
	uint64_t skew;
	uint64_t *inner_edges; /* by class */
	uint32_t *sizes;       /* by part's place */

	/* By node. */
	uint32_t *degrees;
	uint32_t *members;
	uint32_t *places; /* of its part */
};

static uint32_t parts_of(const struct cutter *cutter, const struct gnn_class *class)
{
	return class->share * cutter->classes->group_count;
}

static int count_inner(void *context, const struct gnn_run *run, struct gnn_error *err)
{
	struct cutter *cutter = context;
	const struct gnn_classes *classes = cutter->classes;
	const struct gnn_class *class = gnn_class_of(classes, cutter->degrees[run->node]);
	bool last = class + 1 == classes->all + classes->count;
	uint32_t span = (last ? UINT32_MAX : class[1].least_degree) - class->least_degree;
	uint32_t inner = 0;

	(void)err;
	for (uint32_t i = 0; i < run->count; i++) {
		uint32_t source = run->indices[i];

		inner +=
			source != run->node && cutter->degrees[source] - class->least_degree < span;
		cutter->skew += gnn_edge_skew(run->node, source);
	}
	cutter->inner_edges[class - classes->all] += inner;
	return 0;
}

/* `more` is what the caller has yet to allocate. */
static int check_fit(const struct cutter *cutter, uint64_t more, struct gnn_error *err)
{
	uint64_t most = 0;

	for (uint32_t i = 0; i < cutter->classes->count; i++) {
		const struct gnn_class *class = &cutter->classes->all[i];
		uint64_t nodes = class->node_count;
		uint64_t entries = cutter->inner_edges[i] * (cutter->skew ? 2 : 1);

		if (parts_of(cutter, class) < 2)
			continue;
		if (nodes > METIS_LIMIT / 2 || entries > METIS_LIMIT)
			return gnn_fail(
				err,
				"%" PRIu64 " nodes with %" PRIu64
				" edges are too many for METIS's 32-bit numbers; " ALTERNATIVE,
				nodes, entries);
		most = GNN_MAX(most, nodes * sizeof(uint32_t) + subgraph_memory(nodes, entries) +
					     metis_memory(nodes, entries, parts_of(cutter, class)));
	}
	if (gnn_memory_require(more + most + SCAN_BYTES, "METIS", err) < 0)
		return gnn_fail_adding(err, ", or " ALTERNATIVE);
	return 0;
}

/* Without room even for the degrees, the advice assumes the worst of each class. */
static int measure(struct cutter *cutter, struct gnn_error *err)
{
	uint64_t array_bytes = cutter->node_count * sizeof(uint32_t);

	if (gnn_memory_available() < array_bytes + SCAN_BYTES) {
		cutter->skew = 1;
		for (uint32_t i = 0; i < cutter->classes->count; i++)
			cutter->inner_edges[i] = cutter->classes->all[i].edge_count;
		if (check_fit(cutter, 3 * array_bytes, err) < 0)
			return -1;
	}
	if (GNN_GROW(cutter->degrees, cutter->node_count, err) < 0 ||
	    survey_store_degrees(cutter->dataset, cutter->degrees, err) < 0 ||
	    gnn_dataset_scan_csr(cutter->dataset, GNN_EDGE_OFFSETS, count_inner, cutter, err) < 0)
		return -1;
	return check_fit(cutter, 2 * array_bytes, err);
}

static void cut_in_order(const struct metis_graph *graph, uint32_t part_count, uint32_t *parts)
{
	struct gnn_runs runs = { part_count, (uint32_t)graph->node_count };

	for (int32_t node = 0; node < graph->node_count; node++)
		runs.weight_left += (uint32_t)graph->weights[node];
	for (int32_t node = 0; node < graph->node_count; node++)
		parts[node] = gnn_runs_take(&runs, (uint32_t)graph->weights[node]);
}

/* Each empty part takes a node from one that has more than its share, as some must. */
static int fill_empty_parts(uint32_t *parts, uint32_t node_count, uint32_t part_count,
			    struct gnn_error *err)
{
	uint32_t *sizes = gnn_alloc(part_count, sizeof(*sizes), err);
	uint32_t fair = node_count / part_count;
	uint32_t node = 0;

	if (!sizes)
		return -1;
	for (uint32_t i = 0; i < node_count; i++)
		sizes[parts[i]]++;
	for (uint32_t part = 0; part < part_count; part++) {
		if (sizes[part] > 0)
			continue;
		while (sizes[parts[node]] <= fair)
			node++;
		sizes[parts[node]]--;
		sizes[part]++;
		parts[node] = part;
	}
	gnn_free(sizes);
	return 0;
}

static int cut_members(const struct cutter *cutter, const struct gnn_class *class, uint32_t *parts,
		       struct gnn_error *err)
{
	struct subgraph_source source = { cutter->dataset, cutter->degrees, cutter->members,
					  class->node_count, cutter->skew == 0 };
	uint32_t part_count = parts_of(cutter, class);
	struct metis_graph graph;
	int status = subgraph_build(&graph, &source, err);

	if (status == 0 &&
	    (graph.offsets[graph.node_count] == 0 || part_count == class->node_count))
		cut_in_order(&graph, part_count, parts);
	else if (status == 0)
		status = metis_cut(&graph, part_count, cutter->seed, parts, err);
	subgraph_clear(&graph);
	return status < 0 ? -1 : fill_empty_parts(parts, class->node_count, part_count, err);
}

static int cut_class(struct cutter *cutter, const struct gnn_class *class, struct gnn_error *err)
{
	uint32_t *parts = NULL;
	uint32_t count = 0;
	int status = 0;

	for (uint32_t node = 0; node < cutter->node_count; node++) {
		bool member = gnn_class_of(cutter->classes, cutter->degrees[node]) == class;

		cutter->members[node] = member ? count++ : GNN_NO_NODE;
	}
	if (parts_of(cutter, class) > 1)
		status = GNN_GROW(parts, count, err) < 0 ? -1
							 : cut_members(cutter, class, parts, err);
	for (uint32_t node = 0; node < cutter->node_count && status == 0; node++) {
		uint32_t member = cutter->members[node];

		if (member == GNN_NO_NODE)
			continue;
		cutter->places[node] =
			gnn_classes_place(cutter->classes, class, parts ? parts[member] : 0);
		cutter->sizes[cutter->places[node]]++;
	}
	gnn_free(parts);
	return status;
}

/* Within a part, nodes keep their order. */
static int number_nodes(struct cutter *cutter, const struct gnn_division *parts,
			struct gnn_spill *numbers, struct gnn_error *err)
{
	struct gnn_emitter out = { numbers };
	uint32_t *next = cutter->sizes;
	int status = 0;

	for (uint32_t part = 0; part < parts->count; part++)
		next[part] = gnn_range_start(parts, part);
	for (uint32_t node = 0; node < cutter->node_count && status == 0; node++) {
		uint32_t number = next[cutter->places[node]]++;

		status = gnn_emit(&out, &number, sizeof(number), err);
	}
	return gnn_emitter_close(&out, status, err);
}

static int cut_classes(struct cutter *cutter, struct gnn_error *err)
{
	const struct gnn_classes *classes = cutter->classes;

	if (GNN_GROW(cutter->inner_edges, classes->count, err) < 0 ||
	    GNN_GROW(cutter->sizes, classes->part_count, err) < 0 || measure(cutter, err) < 0 ||
	    GNN_GROW(cutter->members, cutter->node_count, err) < 0 ||
	    GNN_GROW(cutter->places, cutter->node_count, err) < 0)
		return -1;
	for (uint32_t i = 0; i < classes->count; i++)
		if (classes->all[i].share > 0 && cut_class(cutter, &classes->all[i], err) < 0)
			return -1;
	return 0;
}

int cut_with_metis(struct gnn_dataset *dataset, const struct gnn_classes *classes, uint64_t seed,
		   struct gnn_partition *partition, struct gnn_spill *numbers,
		   struct gnn_error *err)
{
	struct cutter cutter = { dataset, classes, seed,
				 gnn_dataset_contents(dataset)->node_count };
	int status = cut_classes(&cutter, err);

	gnn_free(cutter.inner_edges);
	gnn_free(cutter.degrees);
	gnn_free(cutter.members);
	if (status == 0)
		status = gnn_classes_lay_out(classes, cutter.sizes, partition, err);
	if (status == 0)
		status = number_nodes(&cutter, &partition->levels[GNN_PARTS], numbers, err);
	gnn_free(cutter.places);
	gnn_free(cutter.sizes);
	return status;
}
