/*
 * Random splits are selection sampling (Knuth's Algorithm S): a node takes a role with the odds of
 * that role's open places among the nodes still to come. That fills every place exactly, in one
 * pass. A split by time finds its boundaries by radix selection, a digit a pass.
 */
#include "lib/split.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/random.h"
#include "lib/types.h"

#define BLOCK_NODES 65536
#define DIGIT_BITS 16
#define DIGIT_COUNT ((size_t)1 << DIGIT_BITS)

const char *const gnn_role_names[] = { "train", "valid", "test", NULL };

struct urn {
	uint32_t nodes;
	uint32_t places[GNN_ROLE_COUNT];
};

/* A role ends after the nodes whose keys are below `key`, and `ties` of those equal to it. */
struct boundary {
	uint64_t key;
	uint32_t ties;
};

struct splitter {
	const struct gnn_split_nodes *nodes;
	const struct gnn_split_request *request;
	struct urn whole;
	struct urn *by_class;
	struct boundary boundaries[GNN_ROLE_COUNT];
	unsigned shift;       /* of the digit that this pass counts */
	uint32_t *histograms; /* one for each boundary */

	uint32_t first; /* the block in hand */
	uint32_t count;
	int32_t *classes;
	double *times;
	uint8_t *roles;
};

typedef int block_step(struct splitter *splitter, struct gnn_error *err);

static int read_block(struct splitter *splitter, struct gnn_error *err)
{
	const struct gnn_split_nodes *nodes = splitter->nodes;
	uint32_t first = splitter->first;
	uint32_t count = splitter->count;

	if (nodes->read_classes(nodes->context, first, count, splitter->classes, err) < 0)
		return -1;
	if (splitter->request->method != GNN_SPLIT_TIME)
		return 0;
	if (nodes->read_times(nodes->context, first, count, splitter->times, err) < 0)
		return -1;
	for (uint32_t i = 0; i < count; i++)
		if (isnan(splitter->times[i]))
			splitter->classes[i] = -1;
	return 0;
}

static int scan(struct splitter *splitter, block_step *step, struct gnn_error *err)
{
	uint32_t node_count = splitter->nodes->node_count;

	for (splitter->first = 0; splitter->first < node_count;
	     splitter->first += splitter->count) {
		splitter->count = GNN_MIN(node_count - splitter->first, BLOCK_NODES);
		if (read_block(splitter, err) < 0 || step(splitter, err) < 0)
			return -1;
	}
	return 0;
}

static int count_classes(struct splitter *splitter, struct gnn_error *err)
{
	(void)err;
	for (uint32_t i = 0; i < splitter->count; i++) {
		if (splitter->classes[i] >= 0) {
			splitter->by_class[splitter->classes[i]].nodes++;
			splitter->whole.nodes++;
		}
	}
	return 0;
}

/* Rounding the running sum keeps each size within one of its share, and the total exact. */
static void size_by_fractions(struct urn *whole, const double *fractions, enum gnn_role from)
{
	uint32_t placed = 0;
	double sum = 0;

	for (enum gnn_role role = from; role < GNN_ROLE_COUNT; role++) {
		sum += fractions[role];
		whole->places[role] = (uint32_t)floor(fmin(sum, 1) * whole->nodes + 0.5) - placed;
		placed += whole->places[role];
	}
}

static int reserve_per_class(struct splitter *splitter, struct gnn_error *err)
{
	const struct gnn_split_nodes *nodes = splitter->nodes;
	uint32_t wanted = splitter->request->per_class;

	splitter->whole.places[GNN_TRAIN] = 0;
	for (uint32_t c = 0; c < nodes->class_count; c++) {
		struct urn *urn = &splitter->by_class[c];

		if (urn->nodes > 0 && urn->nodes < wanted) {
			if (nodes->class_names)
				gnn_error_set(err, "class '%s'", nodes->class_names[c]);
			else
				gnn_error_set(err, "class %" PRIu32, c);
			return gnn_fail_adding(err,
					       " has only %" PRIu32 " nodes, not %" PRIu32
					       "; give a smaller --per-class",
					       urn->nodes, wanted);
		}
		urn->places[GNN_TRAIN] = urn->nodes > 0 ? wanted : 0;
		splitter->whole.places[GNN_TRAIN] += urn->places[GNN_TRAIN];
	}
	return 0;
}

static int check_sizes(const struct urn *whole, struct gnn_error *err)
{
	const uint32_t *places = whole->places;

	if ((uint64_t)places[GNN_TRAIN] + places[GNN_VALID] + places[GNN_TEST] > whole->nodes)
		return gnn_fail(err,
				"cannot take %" PRIu32 " + %" PRIu32 " + %" PRIu32
				" nodes from the %" PRIu32 " that are labelled; ask for fewer",
				places[GNN_TRAIN], places[GNN_VALID], places[GNN_TEST],
				whole->nodes);
	return 0;
}

static int choose_sizes(struct splitter *splitter, struct gnn_error *err)
{
	const struct gnn_split_request *request = splitter->request;
	bool per_class = request->method == GNN_SPLIT_PER_CLASS;
	struct urn *whole = &splitter->whole;

	if (whole->nodes == 0)
		return gnn_fail(err, "no node has a label%s, so there is nothing to split",
				request->method == GNN_SPLIT_TIME ? " and a time" : "");
	if (request->by_size)
		memcpy(whole->places, request->sizes, sizeof(whole->places));
	else
		size_by_fractions(whole, request->fractions, per_class ? GNN_VALID : GNN_TRAIN);
	if (per_class && reserve_per_class(splitter, err) < 0)
		return -1;
	if (per_class && !request->by_size &&
	    request->fractions[GNN_VALID] + request->fractions[GNN_TEST] == 0) {
		uint32_t left = whole->nodes - whole->places[GNN_TRAIN];

		whole->places[GNN_VALID] = left / 2;
		whole->places[GNN_TEST] = left - left / 2;
	}
	return check_sizes(whole, err);
}

static uint32_t unplaced(const struct urn *urn, enum gnn_role before)
{
	uint32_t left = urn->nodes;

	for (enum gnn_role role = 0; role < before; role++)
		left -= urn->places[role];
	return left;
}

/* Shares a role's places among the classes, by the nodes that earlier roles have left them. */
static void stratify(struct splitter *splitter, enum gnn_role role)
{
	uint64_t total = unplaced(&splitter->whole, role);
	uint64_t passed = 0;
	uint32_t placed = 0;

	for (uint32_t c = 0; total > 0 && c < splitter->nodes->class_count; c++) {
		struct urn *urn = &splitter->by_class[c];

		passed += unplaced(urn, role);
		urn->places[role] =
			(uint32_t)((passed * splitter->whole.places[role] + total / 2) / total) -
			placed;
		placed += urn->places[role];
	}
}

static uint8_t draw(struct urn *urn, uint64_t bits)
{
	uint32_t ball = gnn_random_below(bits, urn->nodes--);

	for (unsigned role = 0; role < GNN_ROLE_COUNT; role++) {
		if (ball < urn->places[role]) {
			urn->places[role]--;
			return (uint8_t)role;
		}
		ball -= urn->places[role];
	}
	return GNN_NO_ROLE;
}

/* Orders as the times do. Adding zero makes -0 equal to 0. */
static uint64_t time_key(double time)
{
	uint64_t bits;

	time += 0.0;
	memcpy(&bits, &time, sizeof(bits));
	return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static int count_digits(struct splitter *splitter, struct gnn_error *err)
{
	unsigned shift = splitter->shift;

	(void)err;
	for (uint32_t i = 0; i < splitter->count; i++) {
		uint64_t key = time_key(splitter->times[i]) >> shift;

		for (unsigned role = 0; splitter->classes[i] >= 0 && role < GNN_ROLE_COUNT; role++)
			if (key >> DIGIT_BITS ==
			    splitter->boundaries[role].key >> shift >> DIGIT_BITS)
				splitter->histograms[role * DIGIT_COUNT + key % DIGIT_COUNT]++;
	}
	return 0;
}

static void fix_digit(struct boundary *boundary, uint32_t *histogram, unsigned shift)
{
	uint64_t digit = 0;

	while (boundary->ties > histogram[digit])
		boundary->ties -= histogram[digit++];
	boundary->key |= digit << shift;
	memset(histogram, 0, DIGIT_COUNT * sizeof(*histogram));
}

static int find_boundaries(struct splitter *splitter, struct gnn_error *err)
{
	if (GNN_GROW(splitter->histograms, GNN_ROLE_COUNT * DIGIT_COUNT, err) < 0)
		return -1;
	for (unsigned role = 0; role < GNN_ROLE_COUNT; role++)
		splitter->boundaries[role].ties =
			splitter->whole.nodes - unplaced(&splitter->whole, role + 1);
	for (splitter->shift = 64; splitter->shift > 0;) {
		splitter->shift -= DIGIT_BITS;
		if (scan(splitter, count_digits, err) < 0)
			return -1;
		for (unsigned role = 0; role < GNN_ROLE_COUNT; role++)
			fix_digit(&splitter->boundaries[role],
				  splitter->histograms + role * DIGIT_COUNT, splitter->shift);
	}
	return 0;
}

static uint8_t role_at(struct boundary *boundaries, uint64_t key)
{
	uint8_t found = GNN_NO_ROLE;

	for (uint8_t role = GNN_ROLE_COUNT; role-- > 0;) {
		bool tied = key == boundaries[role].key && boundaries[role].ties > 0;

		boundaries[role].ties -= tied;
		if (tied || key < boundaries[role].key)
			found = role;
	}
	return found;
}

static uint8_t choose_role(struct splitter *splitter, uint32_t i, uint64_t bits)
{
	struct urn *own = &splitter->by_class[splitter->classes[i]];

	switch (splitter->request->method) {
	case GNN_SPLIT_STRATIFIED:
		return draw(own, bits);
	case GNN_SPLIT_PER_CLASS:
		if (draw(own, bits) == GNN_TRAIN)
			return GNN_TRAIN;
		return draw(&splitter->whole, gnn_random(bits, 0));
	case GNN_SPLIT_TIME:
		return role_at(splitter->boundaries, time_key(splitter->times[i]));
	default:
		return draw(&splitter->whole, bits);
	}
}

static int put_roles(struct splitter *splitter, struct gnn_error *err)
{
	uint64_t key = gnn_random_key(splitter->request->seed, GNN_RANDOM_SPLIT);
	const struct gnn_split_nodes *nodes = splitter->nodes;

	memset(splitter->roles, GNN_NO_ROLE, splitter->count);
	for (uint32_t i = 0; i < splitter->count; i++)
		if (splitter->classes[i] >= 0)
			splitter->roles[i] =
				choose_role(splitter, i, gnn_random(key, splitter->first + i));
	return nodes->put_roles(nodes->context, splitter->count, splitter->roles, err);
}

static int assign(struct splitter *splitter, struct gnn_error *err)
{
	enum gnn_split_method method = splitter->request->method;
	struct urn *whole = &splitter->whole;

	if (scan(splitter, count_classes, err) < 0 || choose_sizes(splitter, err) < 0)
		return -1;
	if (method == GNN_SPLIT_TIME && find_boundaries(splitter, err) < 0)
		return -1;
	for (enum gnn_role role = 0; method == GNN_SPLIT_STRATIFIED && role < GNN_ROLE_COUNT;
	     role++)
		stratify(splitter, role);
	if (method == GNN_SPLIT_PER_CLASS) {
		whole->nodes -= whole->places[GNN_TRAIN];
		whole->places[GNN_TRAIN] = 0;
	}
	return scan(splitter, put_roles, err);
}

int gnn_split_assign(const struct gnn_split_nodes *nodes, const struct gnn_split_request *request,
		     struct gnn_error *err)
{
	struct splitter splitter = { .nodes = nodes, .request = request };
	uint32_t block = GNN_MIN(nodes->node_count, BLOCK_NODES);
	int status = -1;

	if (GNN_GROW(splitter.by_class, nodes->class_count, err) == 0 &&
	    GNN_GROW(splitter.classes, block, err) == 0 &&
	    GNN_GROW(splitter.roles, block, err) == 0 &&
	    GNN_GROW(splitter.times, request->method == GNN_SPLIT_TIME ? block : 0, err) == 0)
		status = assign(&splitter, err);
	gnn_free(splitter.by_class);
	gnn_free(splitter.histograms);
	gnn_free(splitter.classes);
	gnn_free(splitter.times);
	gnn_free(splitter.roles);
	return status;
}
