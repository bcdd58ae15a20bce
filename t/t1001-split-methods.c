/* Each method of splitting keeps its promises, on random labels and times. */
#include <math.h>
#include <string.h>

#include "lib/random.h"
#include "lib/split.h"
#include "t/tap.h"

#define MOST_NODES 70000
#define CLASSES 5

static int32_t classes[MOST_NODES];
static double times[MOST_NODES];
static uint8_t roles[MOST_NODES];
static uint32_t node_count;
static uint32_t assigned;
static uint32_t labelled;
static uint32_t class_sizes[CLASSES];
static uint32_t sizes[GNN_ROLE_COUNT];
static uint32_t sizes_by_class[CLASSES][GNN_ROLE_COUNT];
static struct gnn_error failure;

static int read_classes(void *context, uint32_t first, uint32_t count, int32_t *out,
			struct gnn_error *err)
{
	(void)context;
	(void)err;
	memcpy(out, classes + first, count * sizeof(*out));
	return 0;
}

static int read_times(void *context, uint32_t first, uint32_t count, double *out,
		      struct gnn_error *err)
{
	(void)context;
	(void)err;
	memcpy(out, times + first, count * sizeof(*out));
	return 0;
}

static int put_roles(void *context, uint32_t count, const uint8_t *in, struct gnn_error *err)
{
	(void)context;
	(void)err;
	memcpy(roles + assigned, in, count);
	assigned += count;
	return 0;
}

/* Classes are unequal, a sixth of the nodes have none, and times repeat. */
static void make_nodes(uint32_t count)
{
	node_count = count;
	labelled = 0;
	memset(class_sizes, 0, sizeof(class_sizes));
	for (uint32_t node = 0; node < count; node++) {
		double unit = gnn_random_unit(gnn_random(count, node));

		classes[node] = node % 6 == 5 ? -1 : (int32_t)(unit * unit * CLASSES);
		times[node] =
			((double)gnn_random_below(gnn_random(node, 1), count / 3 + 1) - 20) / 7;
		if (classes[node] >= 0) {
			class_sizes[classes[node]]++;
			labelled++;
		}
	}
}

/* False if the split fails, or gives a role to an unlabelled node. */
static bool split(struct gnn_split_request request)
{
	struct gnn_split_nodes nodes = {
		node_count, CLASSES, NULL, NULL, read_classes, read_times, put_roles,
	};

	assigned = 0;
	memset(sizes, 0, sizeof(sizes));
	memset(sizes_by_class, 0, sizeof(sizes_by_class));
	if (gnn_split_assign(&nodes, &request, &failure) < 0 || assigned != node_count)
		return false;
	for (uint32_t node = 0; node < node_count; node++) {
		if (roles[node] == GNN_NO_ROLE)
			continue;
		if (classes[node] < 0)
			return false;
		sizes[roles[node]]++;
		sizes_by_class[classes[node]][roles[node]]++;
	}
	return true;
}

static bool has_shares(const uint32_t *counts, uint32_t total, const double *fractions,
		       double slack)
{
	for (unsigned role = 0; role < GNN_ROLE_COUNT; role++)
		if (!(fabs(counts[role] - fractions[role] * total) <= slack))
			return false;
	return true;
}

static bool is_in_time_order(void)
{
	double earliest[GNN_ROLE_COUNT + 1] = { INFINITY, INFINITY, INFINITY, INFINITY };
	double latest[GNN_ROLE_COUNT + 1] = { -INFINITY, -INFINITY, -INFINITY, -INFINITY };

	for (uint32_t node = 0; node < node_count; node++) {
		unsigned role = roles[node] == GNN_NO_ROLE ? GNN_ROLE_COUNT : roles[node];
		double moment = times[node] + node * 1e-6;

		if (classes[node] >= 0) {
			earliest[role] = fmin(earliest[role], moment);
			latest[role] = fmax(latest[role], moment);
		}
	}
	return latest[0] < earliest[1] && latest[1] < earliest[2] && latest[2] < earliest[3];
}

static bool keeps_promises(enum gnn_split_method method, double train, double valid, double test)
{
	struct gnn_split_request request = { method, node_count,
					     .fractions = { train, valid, test } };
	bool ok = split(request) && has_shares(sizes, labelled, request.fractions, 1) &&
		  sizes[0] + sizes[1] + sizes[2] == floor((train + valid + test) * labelled + 0.5);

	for (unsigned c = 0; method == GNN_SPLIT_STRATIFIED && c < CLASSES; c++)
		ok &= has_shares(sizes_by_class[c], class_sizes[c], request.fractions, 2);
	return ok && (method != GNN_SPLIT_TIME || is_in_time_order());
}

static void test_method(enum gnn_split_method method, const char *name)
{
	bool ok = true;

	for (uint32_t count = 1; count <= MOST_NODES; count += 1 + count / 2) {
		make_nodes(count);
		ok &= keeps_promises(method, 0.6, 0.2, 0.2) && keeps_promises(method, 0.1, 0, 0.33);
	}
	make_nodes(MOST_NODES);
	tap_check(ok && keeps_promises(method, 0.9, 0.07, 0.02), "%s has the shares asked for",
		  name);
}

static void test_per_class(void)
{
	struct gnn_split_request request = { GNN_SPLIT_PER_CLASS, .per_class = 20 };
	bool ok;

	make_nodes(1200);
	ok = split(request) && sizes[GNN_VALID] == 450 && sizes[GNN_TEST] == 450;
	for (unsigned c = 0; c < CLASSES; c++)
		ok &= sizes_by_class[c][GNN_TRAIN] == 20;
	tap_check(ok, "per-class trains on 20 of each class, and halves the rest");
	request.by_size = true;
	request.sizes[GNN_VALID] = 300;
	request.sizes[GNN_TEST] = 600;
	tap_check(split(request) && sizes[GNN_TRAIN] == 100 && sizes[GNN_VALID] == 300 &&
			  sizes[GNN_TEST] == 600,
		  "or takes the sizes given");
	request.sizes[GNN_TEST]++;
	tap_check(!split(request) && strstr(failure.message, "100 + 300 + 601"),
		  "but not one too many");
	request.per_class = class_sizes[CLASSES - 1] + 1;
	tap_check(!split(request) && strstr(failure.message, "has only"),
		  "nor more than a class has");
}

static bool is_fair(enum gnn_split_method method)
{
	struct gnn_split_request request = { method, .fractions = { 0.5, 0.3, 0.2 } };
	uint32_t trained[60] = { 0 };
	bool ok = true;

	make_nodes(60);
	for (; request.seed < 2000; request.seed++) {
		ok &= split(request);
		for (uint32_t node = 0; node < node_count; node++)
			trained[node] += roles[node] == GNN_TRAIN;
	}
	for (uint32_t node = 0; node < node_count; node++) {
		int32_t c = classes[node];
		double share = 0.5;

		if (c >= 0 && method == GNN_SPLIT_STRATIFIED)
			share = (double)sizes_by_class[c][GNN_TRAIN] / class_sizes[c];
		ok &= c < 0 || fabs(trained[node] - 2000 * share) < 100;
	}
	return ok;
}

int main(void)
{
	test_method(GNN_SPLIT_RANDOM, "random");
	test_method(GNN_SPLIT_STRATIFIED, "stratified, in each class too,");
	test_method(GNN_SPLIT_TIME, "time, in order of time and then of node,");
	test_per_class();
	tap_check(is_fair(GNN_SPLIT_RANDOM) && is_fair(GNN_SPLIT_STRATIFIED),
		  "over seeds, every node is as likely to train");
	make_nodes(12);
	times[0] = NAN;
	tap_check(split((struct gnn_split_request){ GNN_SPLIT_TIME, .fractions = { 1 } }) &&
			  roles[0] == GNN_NO_ROLE && sizes[GNN_TRAIN] == labelled - 1,
		  "a node of unknown time is left out");
	return tap_done();
}
