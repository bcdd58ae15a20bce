/* Samples are true to the graph, and the same however they are made. */
#include "lib/sample/renumber.h"
#include "t/tap.h"
#include "t/units/check.h"
#include "t/units/graph.h"

#define NODES 700
#define BATCH_SIZE 64
#define EPOCH 11 /* batches, of which the last is short */

static struct toy toy;
static struct gnn_error err;

static bool is_stored(const struct gnn_sample *sample, const struct gnn_hop *hop, uint32_t row,
		      uint64_t edge)
{
	const struct gnn_edge_span *all = &toy.resident.resident;
	const uint64_t *offsets = toy.resident.offsets + sample->nodes[row];

	for (uint64_t earlier = hop->offsets[row]; earlier < edge; earlier++)
		if (hop->sources[earlier] == hop->sources[edge])
			return false;
	for (uint64_t at = offsets[0]; at < offsets[1]; at++)
		if (all->sources[at] == sample->nodes[hop->sources[edge]])
			return all->data[GNN_WEIGHT_DATA][at] == hop->data[GNN_WEIGHT_DATA][edge] &&
			       all->data[GNN_ATTRIBUTE_DATA][at * TOY_ATTRIBUTES + 1] ==
				       hop->data[GNN_ATTRIBUTE_DATA][edge * TOY_ATTRIBUTES + 1];
	return false;
}

/* Every node so far is a destination, and new nodes follow in the order that they are met. */
static bool hop_is_true(const struct gnn_sample *sample, unsigned h, uint32_t fanout)
{
	const struct gnn_hop *hop = &sample->hops[h];
	uint32_t rows = sample->shape.node_counts[h];
	uint32_t reached = rows;
	bool right = hop->offsets[0] == 0 && hop->offsets[rows] == sample->shape.edge_counts[h];

	for (uint32_t row = 0; row < rows; row++) {
		uint32_t degree = gnn_edges_degree(&toy.resident, sample->nodes[row]);

		right &= hop->offsets[row + 1] - hop->offsets[row] == GNN_MIN(degree, fanout);
		for (uint64_t edge = hop->offsets[row]; edge < hop->offsets[row + 1]; edge++) {
			right &= hop->sources[edge] <= reached && is_stored(sample, hop, row, edge);
			reached += hop->sources[edge] == reached;
		}
	}
	return right && reached == sample->shape.node_counts[h + 1];
}

static bool sample_is_true(const struct gnn_sample *sample, const struct gnn_schedule *schedule)
{
	struct gnn_sample_shape bound = gnn_schedule_bound(schedule, &toy.resident);
	const struct gnn_fanout *fanout = &schedule->sampling.fanout;
	bool seen[NODES] = { 0 };
	bool right = sample->shape.hop_count == fanout->hop_count &&
		     gnn_shape_bytes(&sample->shape) <= gnn_shape_bytes(&bound);

	for (uint32_t i = 0; i < gnn_shape_nodes(&sample->shape); i++) {
		right &= !seen[sample->nodes[i]];
		seen[sample->nodes[i]] = true;
	}
	for (unsigned h = 0; h < fanout->hop_count; h++)
		right &= hop_is_true(sample, h, fanout->counts[h]);
	return right;
}

static void produce(struct gnn_schedule *schedule, uint64_t first, size_t count,
		    struct gnn_sample *samples)
{
	require(gnn_schedule_produce(schedule, first, count, samples, 0, &err) == 0, &err);
}

static void check_method(const char *name, struct gnn_sampling sampling, struct gnn_pool *pool)
{
	struct gnn_schedule resident = toy_schedule(&toy, &toy.resident, sampling, NULL);
	struct gnn_schedule on_disk = toy_schedule(&toy, &toy.on_disk, sampling, pool);
	struct gnn_sample group[EPOCH] = { 0 };
	struct gnn_sample sample = { 0 };
	bool right = true;
	bool same = true;

	toy.reads = 0;
	produce(&on_disk, 5, EPOCH, group);
	for (unsigned i = EPOCH; i-- > 0;) {
		produce(&resident, 5 + i, 1, &sample);
		right &= sample_is_true(&sample, &resident);
		same &= samples_equal(&sample, &group[i]);
		gnn_sample_clear(&group[i]);
	}
	tap_check(right, "%s: edges, weights and attributes are the graph's, and none repeats",
		  name);
	tap_check(same && toy.reads > 10, "%s: edges on disk give the same samples", name);
	toy.unreadable = true;
	tap_check(gnn_schedule_produce(&on_disk, 0, 1, &sample, 0, &err) < 0 &&
			  says(&err, "unreadable"),
		  "%s: a failed read is reported", name);
	toy.unreadable = false;
	gnn_sample_clear(&sample);
	gnn_hopper_free(resident.hopper);
	gnn_hopper_free(on_disk.hopper);
}

static bool covers_seeds(struct gnn_schedule *schedule, unsigned epoch, uint32_t *order)
{
	struct gnn_sample sample = { 0 };
	bool seen[NODES] = { 0 };
	uint32_t count = 0;

	for (unsigned batch = 0; batch < EPOCH; batch++) {
		produce(schedule, epoch * EPOCH + batch, 1, &sample);
		for (uint32_t i = 0; i < sample.shape.node_counts[0] && !seen[sample.nodes[i]]; i++)
			seen[order[count++] = sample.nodes[i]] = true;
	}
	gnn_sample_clear(&sample);
	return count == NODES;
}

/* With one seed, nothing but the draws can differ. */
static bool draws_differ(struct gnn_schedule schedule, uint64_t number, uint64_t seed)
{
	struct gnn_sample samples[2] = { 0 };
	bool differ;

	schedule.seed_count = 1;
	produce(&schedule, 0, 1, &samples[0]);
	schedule.sampling.seed = seed;
	produce(&schedule, number, 1, &samples[1]);
	differ = !samples_equal(&samples[0], &samples[1]);
	gnn_sample_clear(&samples[0]);
	gnn_sample_clear(&samples[1]);
	return differ;
}

static void check_schedule(void)
{
	struct gnn_sampling sampling = { { 1, { 5 } }, .batch_size = BATCH_SIZE };
	struct gnn_schedule schedule = toy_schedule(&toy, &toy.resident, sampling, NULL);
	uint32_t first[NODES];
	uint32_t second[NODES];

	tap_check(covers_seeds(&schedule, 0, first) && covers_seeds(&schedule, 1, second) &&
			  memcmp(first, second, sizeof(first)) != 0,
		  "every epoch has each seed once, in a new order");
	tap_check(!draws_differ(schedule, 0, 0) && draws_differ(schedule, 1, 0) &&
			  draws_differ(schedule, 0, 1),
		  "draws change with the epoch and the seed, and not otherwise");
	schedule.training = false;
	tap_check(covers_seeds(&schedule, 0, first) && memcmp(first, toy.nodes, sizeof(first)) == 0,
		  "evaluation is in order");
	gnn_hopper_free(schedule.hopper);
}

/* The same hop, in a graph that is said to have this many nodes. Returns whether it hashed. */
static bool renumber(struct gnn_sample *sample, uint32_t graph_nodes, uint64_t state)
{
	struct gnn_renumbering renumbering = { 0 };
	uint32_t edge_count = next_below(&state, 300);
	struct gnn_hop *hop = &sample->hops[0];
	bool hashed;

	require(gnn_sample_start(sample, 10, &err) == 0, &err);
	for (uint32_t i = 0; i < 10; i++)
		sample->nodes[i] = 90 - 10 * i;
	sample->shape.edge_counts[0] = edge_count;
	hop->offsets = zeroed(11, sizeof(*hop->offsets));
	hop->sources = zeroed(edge_count, sizeof(*hop->sources));
	for (uint32_t edge = 0; edge < edge_count; edge++)
		hop->sources[edge] = next_below(&state, NODES);
	require(gnn_renumber_hop(&renumbering, sample, graph_nodes, &err) == 0, &err);
	hashed = renumbering.table;
	gnn_renumbering_clear(&renumbering);
	return hashed;
}

static bool renumberings_agree(void)
{
	bool agree = true;

	for (uint64_t trial = 0; trial < 200; trial++) {
		struct gnn_sample by_array = { 0 };
		struct gnn_sample by_table = { 0 };

		agree &= !renumber(&by_array, NODES, trial << 32);
		agree &= renumber(&by_table, GNN_MAX_NODES, trial << 32);
		agree &= samples_equal(&by_array, &by_table);
		gnn_sample_clear(&by_array);
		gnn_sample_clear(&by_table);
	}
	return agree;
}

int main(void)
{
	struct gnn_sampling sampling = { { 3, { 4, 1, 40 } }, .batch_size = BATCH_SIZE };
	struct gnn_pool *pool = gnn_pool_new(3, &err);

	require(pool, &err);
	toy_open(&toy, NODES, 8);
	check_method("neighbours", sampling, pool);
	sampling.method = GNN_SAMPLE_LABOR;
	check_method("LABOR", sampling, pool);
	sampling.fanout = (struct gnn_fanout){ 2, { GNN_ALL_NEIGHBORS, 0 } };
	sampling.batch_size = 3;
	check_method("all and then none", sampling, NULL);
	check_schedule();
	tap_check(renumberings_agree(), "an array and a hash table renumber alike");
	toy_close(&toy);
	gnn_pool_free(pool);
	return tap_done();
}
