/*
 * Nodes have ranks, heaviest first, which a permutation turns into numbers without locality. A
 * rank's class is its remainder by the class count. Each rank owns some pairs, whose other ends are
 * distinct earlier ranks, so no edge is made twice and no ranks need to compare notes. Drawing rank
 * r with weight r^(-2/3) gives the degrees a power law of exponent 2.5.
 */
#include "lib/generate.h"

#include <math.h>
#include <string.h>

#include "lib/memory.h"
#include "lib/random.h"
#include "lib/types.h"

#define RANK_OFFSET 10.0 /* tames the very heaviest ranks */
#define FEISTEL_ROUNDS 4

enum stream {
	NUMBERING,
	SPLITTING,
	PARTNERS,
	CENTRES,
	NOISE
};

/* A Feistel network over the next power of two, applied again until it falls below `count`. */
struct permutation {
	uint32_t count;
	unsigned low_bits;
	uint32_t masks[2];
	uint32_t keys[FEISTEL_ROUNDS];
};

struct gnn_generator {
	struct gnn_recipe recipe; /* with at least one class */
	uint64_t key;
	struct permutation numbering;
	struct permutation splitting;
	float *centres; /* by class: the features' means, or their chances of being 1 */
};

static struct permutation make_permutation(uint32_t count, uint64_t key)
{
	struct permutation permutation = { .count = count };
	unsigned bits = 2;

	while ((uint64_t)1 << bits < count)
		bits++;
	permutation.low_bits = bits / 2;
	permutation.masks[0] = (1U << bits / 2) - 1;
	permutation.masks[1] = (1U << (bits - bits / 2)) - 1;
	for (unsigned round = 0; round < FEISTEL_ROUNDS; round++)
		permutation.keys[round] = (uint32_t)gnn_random(key, round);
	return permutation;
}

static inline uint32_t permute(const struct permutation *permutation, uint32_t value, bool inverse)
{
	do {
		uint32_t half[2] = { value & permutation->masks[0],
				     value >> permutation->low_bits };

#pragma GCC unroll 4
		for (unsigned step = 0; step < FEISTEL_ROUNDS; step++) {
			unsigned round = inverse ? FEISTEL_ROUNDS - 1 - step : step;
			unsigned side = round % 2;

			half[side] ^= gnn_mix32(half[!side] + permutation->keys[round]) &
				      permutation->masks[side];
		}
		value = half[1] << permutation->low_bits | half[0];
	} while (value >= permutation->count);
	return value;
}

static uint32_t class_of_node(const struct gnn_generator *generator, uint32_t node)
{
	return permute(&generator->numbering, node, true) % generator->recipe.class_count;
}

/* The pairs owned by the ranks before `rank`. No rank gets more than it has earlier ranks. */
static uint64_t pairs_before(const struct gnn_recipe *recipe, uint32_t rank)
{
	uint64_t all = recipe->edge_count / 2;
	uint64_t possible = (uint64_t)rank * (rank - 1) / 2;
	double root = cbrt((double)rank / recipe->node_count);
	uint64_t wanted = (uint64_t)((double)all * root * root);

	return rank == recipe->node_count ? all : GNN_MIN(wanted, possible);
}

static uint32_t owner_of_pair(const struct gnn_recipe *recipe, uint64_t pair)
{
	uint32_t low = 0, high = recipe->node_count;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (pairs_before(recipe, middle) <= pair)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* Draws one rank's partners, without replacement. */
struct draw {
	uint32_t rank;
	uint64_t key;
	uint64_t counter;
	double lowest_root;
	double root_span;
	uint32_t *taken; /* a hash set of ranks, each plus one */
	uint64_t taken_mask;
};

static int start_draw(const struct gnn_generator *generator, struct draw *draw, uint64_t count,
		      struct gnn_error *err)
{
	uint64_t slots = 16;

	while (slots < 4 * count)
		slots *= 2;
	if (GNN_GROW(draw->taken, slots, err) < 0)
		return -1;
	memset(draw->taken, 0, slots * sizeof(*draw->taken));
	draw->taken_mask = slots - 1;
	draw->key = gnn_random(gnn_random(generator->key, PARTNERS), draw->rank);
	draw->counter = 0;
	draw->root_span = cbrt(draw->rank + RANK_OFFSET) - draw->lowest_root;
	return 0;
}

static bool take(struct draw *draw, uint32_t partner)
{
	uint64_t slot = gnn_mix32(partner) & draw->taken_mask;

	for (; draw->taken[slot]; slot = (slot + 1) & draw->taken_mask)
		if (draw->taken[slot] == partner + 1)
			return false;
	draw->taken[slot] = partner + 1;
	return true;
}

static uint32_t draw_partner(const struct gnn_recipe *recipe, struct draw *draw)
{
	uint32_t classes = recipe->class_count;

	for (;;) {
		double place = gnn_random_unit(gnn_random(draw->key, draw->counter++));
		double choice = gnn_random_unit(gnn_random(draw->key, draw->counter++));
		double root = draw->lowest_root + place * draw->root_span;
		uint32_t drawn = (uint32_t)(root * root * root - RANK_OFFSET);
		uint64_t classmate = (uint64_t)(drawn - drawn % classes) + draw->rank % classes;
		uint64_t partner = choice < recipe->homophily ? classmate : drawn;

		if (partner < draw->rank && take(draw, (uint32_t)partner))
			return (uint32_t)partner;
	}
}

/* Pair p is the edges 2p, from its owner, and 2p + 1, back. `side` is 0 for sources, 1 for targets.
 */
static int make_edge_ends(const struct gnn_generator *generator, unsigned side, uint64_t first,
			  uint64_t end, uint32_t *nodes, struct gnn_error *err)
{
	const struct gnn_recipe *recipe = &generator->recipe;
	struct draw draw = { owner_of_pair(recipe, first / 2), .lowest_root = cbrt(RANK_OFFSET) };
	uint64_t pair = pairs_before(recipe, draw.rank);
	int status = 0;

	for (; status == 0 && 2 * pair < end; draw.rank++) {
		uint64_t next = pairs_before(recipe, draw.rank + 1);
		uint32_t owner = permute(&generator->numbering, draw.rank, false);

		status = start_draw(generator, &draw, next - pair, err);
		for (; status == 0 && pair < next; pair++) {
			uint32_t partner = draw_partner(recipe, &draw);
			uint64_t owner_at = 2 * pair + side, partner_at = 2 * pair + !side;

			if (owner_at >= first && owner_at < end)
				nodes[owner_at - first] = owner;
			if (partner_at >= first && partner_at < end)
				nodes[partner_at - first] =
					permute(&generator->numbering, partner, false);
		}
	}
	gnn_free(draw.taken);
	return status;
}

static int make_edges(const struct gnn_generator *generator, uint64_t first, uint64_t end,
		      uint32_t *nodes, struct gnn_error *err)
{
	uint64_t edges = generator->recipe.edge_count;
	uint64_t middle = GNN_MIN(GNN_MAX(first, edges), end);

	if (first < middle && make_edge_ends(generator, 0, first, middle, nodes, err) < 0)
		return -1;
	if (middle == end)
		return 0;
	return make_edge_ends(generator, 1, middle - edges, end - edges, nodes + (middle - first),
			      err);
}

/* The sum of four uniform variates: close to a unit normal, and much cheaper. */
static float bell(uint64_t bits)
{
	uint64_t two = (bits & 0x0000ffff0000ffffU) + (bits >> 16 & 0x0000ffff0000ffffU);
	int32_t sum = (int32_t)((uint32_t)two + (uint32_t)(two >> 32));

	return (float)(sum - 2 * 0xffff) * (1.7320508f / 65536);
}

static void make_features(const struct gnn_generator *generator, uint64_t first, uint64_t end,
			  float *values)
{
	uint64_t key = gnn_random(generator->key, NOISE);
	uint64_t width = generator->recipe.feature_count;
	bool binary = generator->recipe.density > 0;

	for (uint64_t at = first; at < end;) {
		uint32_t node = (uint32_t)(at / width);
		uint64_t row_end = GNN_MIN(end, (node + 1) * width);
		const float *centre =
			generator->centres + class_of_node(generator, node) * width + at % width;

		for (; at < row_end; at++, centre++) {
			uint64_t bits = gnn_random(key, at);

			*values++ = binary ? (float)(gnn_random_unit(bits) < *centre)
					   : *centre + bell(bits);
		}
	}
}

static void make_labels(const struct gnn_generator *generator, uint64_t first, uint64_t end,
			uint32_t *labels)
{
	for (uint64_t node = first; node < end; node++)
		*labels++ = class_of_node(generator, (uint32_t)node);
}

static void make_part(const struct gnn_generator *generator, unsigned part, uint64_t first,
		      uint64_t end, uint32_t *nodes)
{
	uint64_t offset = 0;

	for (unsigned earlier = 0; earlier < part; earlier++)
		offset += generator->recipe.part_sizes[earlier];
	for (uint64_t at = first; at < end; at++)
		*nodes++ = permute(&generator->splitting, (uint32_t)(offset + at), false);
}

int gnn_generate(const struct gnn_generator *generator, enum gnn_generated array, uint64_t first,
		 uint64_t end, void *values, struct gnn_error *err)
{
	if (array == GNN_GENERATED_EDGES)
		return make_edges(generator, first, end, values, err);
	if (array == GNN_GENERATED_FEATURES)
		make_features(generator, first, end, values);
	else if (array == GNN_GENERATED_LABELS)
		make_labels(generator, first, end, values);
	else
		make_part(generator, array - GNN_GENERATED_TRAIN, first, end, values);
	return 0;
}

/* A random direction, scaled to the signal; for binary features, its squares scaled to the density.
 */
static void make_centre(const struct gnn_recipe *recipe, uint64_t key, float *centre)
{
	uint32_t width = recipe->feature_count;
	double squares = 1e-30;

	for (uint32_t column = 0; column < width; column++) {
		centre[column] = bell(gnn_random(key, column));
		squares += (double)centre[column] * centre[column];
	}
	for (uint32_t column = 0; column < width; column++) {
		double unit = centre[column] / sqrt(squares);

		centre[column] = (float)(recipe->density > 0 ? unit * unit * width * recipe->density
							     : unit * recipe->signal);
	}
}

struct gnn_generator *gnn_generator_new(const struct gnn_recipe *recipe, struct gnn_error *err)
{
	struct gnn_generator *generator = gnn_alloc(1, sizeof(*generator), err);
	uint64_t key = gnn_random_key(recipe->seed, GNN_RANDOM_GENERATE);
	uint32_t classes = GNN_MAX(recipe->class_count, 1);
	uint64_t width = recipe->feature_count;

	if (!generator)
		return NULL;
	generator->recipe = *recipe;
	generator->recipe.class_count = classes;
	generator->key = key;
	generator->numbering = make_permutation(recipe->node_count, gnn_random(key, NUMBERING));
	generator->splitting = make_permutation(recipe->node_count, gnn_random(key, SPLITTING));
	generator->centres = gnn_alloc(classes * width, sizeof(float), err);
	if (!generator->centres) {
		gnn_generator_free(generator);
		return NULL;
	}
	for (uint32_t label = 0; label < classes; label++)
		make_centre(recipe, gnn_random(gnn_random(key, CENTRES), label),
			    generator->centres + label * width);
	return generator;
}

void gnn_generator_free(struct gnn_generator *generator)
{
	if (!generator)
		return;
	gnn_free(generator->centres);
	gnn_free(generator);
}
