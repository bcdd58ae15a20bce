/* The metrics, and which of them a model is judged by. */
#ifndef GNN_TRAINER_METRIC_H
#define GNN_TRAINER_METRIC_H

#include <stdbool.h>

#include "formats/store/schema.h"

#define GNN_NO_CLASS UINT32_MAX

/* Models hold these numbers. */
enum gnn_metric {
	GNN_METRIC_ACCURACY,
	GNN_METRIC_AUC,
	GNN_METRIC_AP,
	GNN_METRIC_F1,
	GNN_METRIC_RMSE,
	GNN_METRIC_HITS,
	GNN_METRIC_NDCG,
	GNN_METRIC_DEFAULT,
};

extern const char *const gnn_metric_names[];

/* An area under a curve, which takes every row's score and not just a tally. */
static inline bool gnn_metric_is_area(enum gnn_metric metric)
{
	return metric == GNN_METRIC_AUC || metric == GNN_METRIC_AP;
}

static inline bool gnn_metric_ranks_items(enum gnn_metric metric)
{
	return metric == GNN_METRIC_HITS || metric == GNN_METRIC_NDCG;
}

/* Those two, which are computed together. */
struct gnn_top_scores {
	double hits;
	double ndcg;
};

static inline double gnn_top_score(struct gnn_top_scores scores, enum gnn_metric metric)
{
	return metric == GNN_METRIC_NDCG ? scores.ndcg : scores.hits;
}

struct gnn_judging {
	enum gnn_metric metric;
	uint32_t positive; /* the class that auc, ap and f1 are about, or GNN_NO_CLASS */
};

/* Fills in the defaults, and refuses a metric that the labels cannot have. */
int gnn_judging_choose(struct gnn_judging *judging, enum gnn_metric metric, const char *positive,
		       const struct gnn_schema *schema, struct gnn_error *err);

/* Likewise, but keeps its positive class unless one is named. */
int gnn_judging_change(struct gnn_judging *judging, enum gnn_metric metric, const char *positive,
		       const struct gnn_schema *schema, struct gnn_error *err);

/* Anything is better than NaN. */
bool gnn_score_beats(enum gnn_metric metric, double score, double other);

#endif
