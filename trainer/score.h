/* Metrics, tallied on the host a row of logits at a time. */
#ifndef GNN_TRAINER_SCORE_H
#define GNN_TRAINER_SCORE_H

#include "kernels/matrix.h"
#include "lib/pool.h"
#include "trainer/metric.h"

/* For one class, or one of several labels. */
struct gnn_tally {
	uint64_t hits;
	uint64_t predicted;
	uint64_t actual;
};

struct gnn_ranked {
	float score;
	uint32_t truth; /* twice the label's column, plus one if the node has the label */
};

struct gnn_scorer {
	struct gnn_judging judging;
	enum gnn_label_type label_type;
	uint32_t width;
	uint64_t rows;
	double squares;
	struct gnn_tally *tallies;
	struct gnn_ranked *ranked; /* for auc and ap */
	uint64_t ranked_count;
	uint64_t sorting_bytes; /* charged for the copy that qsort makes */
	uint32_t *predicted;
};

int gnn_scorer_open(struct gnn_scorer *scorer, struct gnn_judging judging,
		    const struct gnn_schema *schema, struct gnn_error *err);

/* Takes now the memory that this many rows will need. */
int gnn_scorer_reserve(struct gnn_scorer *scorer, uint64_t rows, struct gnn_error *err);
void gnn_scorer_close(struct gnn_scorer *scorer);
void gnn_scorer_reset(struct gnn_scorer *scorer);

/* `label` is as a dataset stores it. An unlabelled node is passed over. */
int gnn_scorer_add(struct gnn_scorer *scorer, const float *logits, const void *label,
		   struct gnn_error *err);

/* Likewise for all the rows of a matrix in host memory, whose labels lie end to end. */
int gnn_scorer_add_all(struct gnn_scorer *scorer, const struct gnn_matrix *logits,
		       const char *labels, size_t label_bytes, struct gnn_pool *pool,
		       struct gnn_error *err);

/* Whether each row's best class will do in the place of its logits, and how to add those. */
bool gnn_scorer_takes_classes(const struct gnn_scorer *scorer);
void gnn_scorer_add_classes(struct gnn_scorer *scorer, const uint32_t *predicted,
			    const uint32_t *actual, uint32_t count);

/* NaN where the metric has no value, as without rows. */
double gnn_scorer_result(struct gnn_scorer *scorer);

/* The first of the largest. */
uint32_t gnn_best_class(const float *logits, uint32_t count);

#endif
