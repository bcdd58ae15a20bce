#include "trainer/pinsage/judge.h"

#include <math.h>
#include <stdlib.h>

#include "lib/memory.h"
#include "lib/ranks/ranks.h"
#include "trainer/pinsage/rank.h"

struct tally {
	const uint32_t *wanted;
	uint64_t hits[GNN_JUDGED_TOP]; /* by their place in the list */
};

static struct gnn_top_scores scores_of(const struct tally *tally, uint32_t count)
{
	struct gnn_top_scores sums = { 0 };

	for (unsigned place = 0; place < GNN_JUDGED_TOP; place++) {
		sums.hits += (double)tally->hits[place];
		sums.ndcg += (double)tally->hits[place] / log2(place + 2);
	}
	if (count == 0)
		return (struct gnn_top_scores){ NAN, NAN };
	return (struct gnn_top_scores){ sums.hits / count, sums.ndcg / count };
}

static int add_list(void *context, uint32_t event, const struct gnn_choice *choices, uint32_t count,
		    struct gnn_error *err)
{
	struct tally *tally = context;

	(void)err;
	for (uint32_t place = 0; place < count; place++)
		tally->hits[place] += choices[place].item == tally->wanted[event];
	return 0;
}

int gnn_judge_model(const struct gnn_embeddings *embeddings, const struct gnn_held_out *held,
		    struct gnn_top_scores *scores, struct gnn_error *err)
{
	struct gnn_share share = gnn_own_share(held->count);
	struct tally tally = { held->items + share.first };
	struct gnn_ranking ranking = { .queries = held->users + share.first,
				       .count = (uint32_t)share.count,
				       .top = GNN_JUDGED_TOP,
				       .receive = add_list,
				       .context = &tally };

	if (gnn_rank_items(embeddings, &ranking, err) < 0 ||
	    gnn_ranks_reduce(tally.hits, GNN_JUDGED_TOP, GNN_U64, GNN_COMBINE_SUM, err) < 0)
		return -1;
	*scores = scores_of(&tally, held->count);
	return 0;
}

static int most_popular_first(const void *a, const void *b, void *by_item)
{
	uint32_t first = *(const uint32_t *)a;
	uint32_t second = *(const uint32_t *)b;

	if (gnn_row_length(by_item, first) != gnn_row_length(by_item, second))
		return gnn_row_length(by_item, first) > gnn_row_length(by_item, second) ? -1 : 1;
	return (first > second) - (first < second);
}

/* `seen` has, for each item, the last event plus one whose user has trained on it. */
static void add_popular(struct tally *tally, const struct gnn_interactions *interactions,
			const uint32_t *order, const uint32_t *seen, uint32_t event)
{
	uint32_t place = 0;

	for (uint32_t i = 0; i < interactions->item_count && place < GNN_JUDGED_TOP; i++)
		if (seen[order[i]] != event + 1)
			tally->hits[place++] += order[i] == tally->wanted[event];
}

int gnn_judge_popular(const struct gnn_interactions *interactions, const struct gnn_held_out *held,
		      struct gnn_top_scores *scores, struct gnn_error *err)
{
	const struct gnn_csr *by_user = &interactions->by_user;
	uint32_t *order = gnn_alloc(2 * (uint64_t)interactions->item_count, sizeof(*order), err);
	struct tally tally = { held->items };

	if (!order)
		return -1;

	uint32_t *seen = order + interactions->item_count;

	for (uint32_t item = 0; item < interactions->item_count; item++)
		order[item] = item;
	qsort_r(order, interactions->item_count, sizeof(*order), most_popular_first,
		(void *)&interactions->by_item);
	for (uint32_t event = 0; event < held->count; event++) {
		uint32_t user = held->users[event];

		for (uint64_t e = by_user->offsets[user]; e < by_user->offsets[user + 1]; e++)
			seen[by_user->indices[e]] = event + 1;
		add_popular(&tally, interactions, order, seen, event);
	}
	gnn_free(order);
	*scores = scores_of(&tally, held->count);
	return 0;
}

uint32_t gnn_count_repeats(const struct gnn_interactions *interactions,
			   const struct gnn_held_out *held)
{
	const struct gnn_csr *by_user = &interactions->by_user;
	uint32_t count = 0;

	for (uint32_t event = 0; event < held->count; event++) {
		const uint64_t *span = by_user->offsets + held->users[event];
		uint64_t at = span[0];

		while (at < span[1] && by_user->indices[at] != held->items[event])
			at++;
		count += at < span[1];
	}
	return count;
}
