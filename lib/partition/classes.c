#include "lib/partition/classes.h"

#include <inttypes.h>

#include "lib/memory.h"
#include "lib/plural.h"
#include "lib/types.h"

/* Edges times parts can pass 64 bits, and remainders must be compared exactly. */
typedef __int128 wide;

static uint32_t parts_per_group(const struct gnn_classes *classes)
{
	return classes->part_count / classes->group_count;
}

void gnn_classes_choose(struct gnn_classes *classes, const struct gnn_degree_census *census)
{
	uint32_t wanted = GNN_MIN(parts_per_group(classes), GNN_CHOSEN_CLASSES);
	uint64_t edges_left = census->edge_count; /* these two include the current class */
	uint32_t nodes_left = census->node_count;
	uint64_t edges = 0;
	uint32_t nodes = 0;

	classes->count = 1;
	classes->all[0] = (struct gnn_class){ 0 };
	for (uint32_t degree = 0; degree < GNN_COUNTED_DEGREES && classes->count < wanted;
	     degree++) {
		uint64_t more = (uint64_t)degree * census->nodes[degree];
		bool full = edges + more / 2 >= edges_left / (wanted - classes->count + 1);

		if (more > 0 && edges > 0 && full && nodes >= classes->part_count &&
		    nodes_left - nodes >= classes->part_count) {
			classes->all[classes->count++] = (struct gnn_class){ degree };
			edges_left -= edges;
			nodes_left -= nodes;
			edges = nodes = 0;
		}
		edges += more;
		nodes += census->nodes[degree];
	}
}

struct gnn_class *gnn_class_of(const struct gnn_classes *classes, uint32_t degree)
{
	uint32_t index = classes->count - 1;

	while (degree < classes->all[index].least_degree)
		index--;
	return &classes->all[index];
}

static int check_sizes(const struct gnn_classes *classes, struct gnn_error *err)
{
	uint64_t fillable = 0;
	uint64_t least = 0;

	for (const struct gnn_class *c = classes->all; c < classes->all + classes->count; c++) {
		if (c->node_count > 0 && c->node_count < classes->group_count)
			return gnn_fail(err,
					"the class from degree %" PRIu32 " has %" PRIu32
					" node%s, too few for %" PRIu32
					" groups; change --degree-bounds, or give fewer --groups",
					c->least_degree, c->node_count, gnn_plural(c->node_count),
					classes->group_count);
		least += c->node_count > 0 ? classes->group_count : 0;
		fillable += c->node_count - c->node_count % classes->group_count;
	}
	if (least > classes->part_count)
		return gnn_fail(err,
				"%" PRIu64
				" degree classes have nodes, and each needs a part in every "
				"group; give --parts %" PRIu64 " or more, or fewer --degree-bounds",
				least / classes->group_count, least);
	if (fillable < classes->part_count)
		return gnn_fail(err,
				"the degree classes have too few nodes for %" PRIu32
				" parts; give --parts %" PRIu64 " or fewer",
				classes->part_count, fillable);
	return 0;
}

/* The class that is furthest below its quota, and has room. */
static struct gnn_class *most_owed(const struct gnn_classes *classes, uint64_t edge_count)
{
	struct gnn_class *best = NULL;
	wide most = 0;

	for (struct gnn_class *c = classes->all; c < classes->all + classes->count; c++) {
		wide owed = (wide)c->edge_count * parts_per_group(classes) -
			    (wide)c->share * edge_count;

		if (c->share < c->node_count / classes->group_count && (!best || owed > most)) {
			best = c;
			most = owed;
		}
	}
	return best;
}

/* Dealing one part at a time to the class most owed gives the largest remainders' result. */
int gnn_classes_share(struct gnn_classes *classes, struct gnn_error *err)
{
	uint64_t edge_count = 0;
	uint32_t dealt = 0;

	if (check_sizes(classes, err) < 0)
		return -1;
	for (struct gnn_class *c = classes->all; c < classes->all + classes->count; c++) {
		c->share = c->node_count > 0;
		dealt += c->share;
		edge_count += c->edge_count;
	}
	for (; dealt < parts_per_group(classes); dealt++)
		most_owed(classes, edge_count)->share++;
	return 0;
}

uint32_t gnn_classes_place(const struct gnn_classes *classes, const struct gnn_class *class,
			   uint32_t part)
{
	uint32_t place = part % classes->group_count * parts_per_group(classes);

	for (const struct gnn_class *earlier = classes->all; earlier < class; earlier++)
		place += earlier->share;
	return place + part / classes->group_count;
}

static int make_room(const struct gnn_classes *classes, struct gnn_partition *partition,
		     struct gnn_error *err)
{
	uint64_t chunks =
		GNN_MIN((uint64_t)classes->count * classes->group_count, classes->part_count);
	uint64_t counts[GNN_LEVEL_COUNT] = { classes->part_count, chunks, classes->group_count };

	for (enum gnn_level level = 0; level < GNN_LEVEL_COUNT; level++)
		if (GNN_GROW(partition->levels[level].ends, counts[level], err) < 0 ||
		    GNN_GROW(partition->levels[level].edges, counts[level], err) < 0)
			return -1;
	return GNN_GROW(partition->degree_bounds, classes->count, err);
}

static void end_range(struct gnn_partition *partition, enum gnn_level level, uint32_t end)
{
	struct gnn_division *division = &partition->levels[level];

	division->ends[division->count++] = end;
}

int gnn_classes_lay_out(const struct gnn_classes *classes, const uint32_t *sizes,
			struct gnn_partition *partition, struct gnn_error *err)
{
	uint32_t end = 0;

	*partition = (struct gnn_partition){ 0 };
	if (make_room(classes, partition, err) < 0)
		return -1;
	for (uint32_t i = 1; i < classes->count; i++)
		partition->degree_bounds[partition->bound_count++] = classes->all[i].least_degree;
	for (uint32_t group = 0; group < classes->group_count; group++) {
		for (const struct gnn_class *c = classes->all; c < classes->all + classes->count;
		     c++) {
			for (uint32_t part = 0; part < c->share; part++) {
				end += *sizes++;
				end_range(partition, GNN_PARTS, end);
			}
			if (c->share > 0)
				end_range(partition, GNN_CHUNKS, end);
		}
		end_range(partition, GNN_GROUPS, end);
	}
	return 0;
}

uint32_t gnn_runs_take(struct gnn_runs *runs, uint32_t weight)
{
	uint32_t later = runs->count - 1 - runs->run;
	bool full = runs->weight + weight / 2 >= gnn_divide_up(runs->weight_left, later + 1);

	if (runs->weight > 0 && later > 0 && (full || runs->nodes_left == later)) {
		runs->run++;
		runs->weight_left -= runs->weight;
		runs->weight = 0;
	}
	runs->weight += weight;
	runs->nodes_left--;
	return runs->run;
}
