/* Hits and NDCG at 10, over held-out events. One whose item its user has trained on is a miss. */
#ifndef GNN_TRAINER_PINSAGE_JUDGE_H
#define GNN_TRAINER_PINSAGE_JUDGE_H

#include "trainer/pinsage/embed.h"

#define GNN_JUDGED_TOP 10

/* Each rank of a job ranks its share of the events. */
int gnn_judge_model(const struct gnn_embeddings *embeddings, const struct gnn_held_out *held,
		    struct gnn_top_scores *scores, struct gnn_error *err);

/* Of recommending to everybody the items that have most training events. */
int gnn_judge_popular(const struct gnn_interactions *interactions, const struct gnn_held_out *held,
		      struct gnn_top_scores *scores, struct gnn_error *err);

/* The events that must be misses, since their user has trained on their item. */
uint32_t gnn_count_repeats(const struct gnn_interactions *interactions,
			   const struct gnn_held_out *held);

#endif
