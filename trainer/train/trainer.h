/* The state that the parts of training share. */
#ifndef GNN_TRAINER_TRAIN_TRAINER_H
#define GNN_TRAINER_TRAIN_TRAINER_H

#include "trainer/model.h"
#include "trainer/resident/replayer.h"
#include "trainer/resident/source.h"
#include "trainer/train/kernels.h"

/* With the engine's arrays and those below, this is all that a checkpoint holds. */
struct gnn_position {
	uint32_t run;
	uint32_t epoch;    /* how many are over, validation included */
	uint32_t finished; /* the run has only its test left */
	uint32_t stale;    /* validations since the best */
	uint64_t step;     /* batches trained in this run */
	struct gnn_run_result best;
	double loss; /* over this epoch's seeds */
	double seconds;
	uint64_t timed_count;
};

/* The batches of one part of the split. */
struct gnn_supply {
	struct gnn_trainer *trainer;
	enum gnn_role role;
	uint32_t batch_count; /* an epoch */
	struct gnn_schedule schedule;
	struct gnn_feed_spec spec;
	struct gnn_resident_source on_gpu;
};

/* Where a step of --full leaves rows out, evaluation has a view of its own. */
struct gnn_pruned {
	struct gnn_view all;
	uint32_t *row_of; /* by node; NULL if no rows are left out */
};

struct gnn_trainer {
	struct gnn_training options;
	struct gnn_corpus *corpus;
	const struct gnn_observer *observer;
	struct gnn_training_result *result;

	struct gnn_model model; /* its values are the best run's */
	struct gnn_engine engine;
	struct gnn_kernel_choice kernels;
	struct gnn_recipe recipe;
	float *class_weights;
	float *initial; /* from --init */
	struct gnn_supply supplies[GNN_ROLE_COUNT];
	struct gnn_batch whole; /* for --full */
	struct gnn_pruned pruned;
	struct gnn_resident resident;
	struct gnn_replayer replayer;
	double received_at; /* the replayer's last results */

	struct gnn_position at;
	float *best_values; /* in this run */
	struct gnn_run_result *runs;
	double *epoch_seconds;
	struct gnn_scorer train_scorer;
	struct gnn_scorer scorer;

	struct gnn_pinsage *pinsage; /* NULL for the other models, as is top_tests */
	struct gnn_top_scores top_valid;
	struct gnn_top_scores *top_tests; /* by run */

	char *checkpoint;
	double checkpointed_at;
	bool has_saved;
};

/* Decides the model from the options and the data, and loads what it will read. */
int gnn_trainer_set_up(struct gnn_trainer *trainer, struct gnn_error *err);

/* Reads --init, if it was given, once the model is built. */
int gnn_trainer_read_initial(struct gnn_trainer *trainer, struct gnn_error *err);

/* Places the features and sizes the feeds, or fails and says what memory it would take. */
int gnn_trainer_plan(struct gnn_trainer *trainer, struct gnn_error *err);

/* Moves the sampling of the first `roles` supplies to a GPU that has room beside `reserve`. */
int gnn_trainer_place_sampling(struct gnn_trainer *trainer, unsigned roles, uint64_t reserve,
			       struct gnn_error *err);

/* Opens the replayer, if the steps can use it. */
int gnn_trainer_plan_replay(struct gnn_trainer *trainer, struct gnn_error *err);

static inline bool gnn_trainer_samples_evaluation(const struct gnn_trainer *trainer)
{
	return trainer->options.sampling.eval_fanout.hop_count > 0 || !trainer->corpus->dataset;
}

/* Returns `status`. After a failure it does not wait for a stream's writer, which may have stalled.
 */
static inline int gnn_trainer_close_feed(const struct gnn_trainer *trainer, struct gnn_feed *feed,
					 int status)
{
	if (status < 0)
		gnn_frame_reader_cancel(trainer->corpus->stream);
	gnn_feed_close(feed);
	return status;
}

/* The metric of the engine's weights on the validation or the test nodes. */
int gnn_trainer_evaluate(struct gnn_trainer *trainer, enum gnn_role role, double *score,
			 struct gnn_error *err);

/* Adds a batch's logits, which are in host memory. */
int gnn_score_batch(const struct gnn_trainer *trainer, struct gnn_scorer *scorer,
		    const struct gnn_batch *batch, struct gnn_error *err);

/* Checks that the ranks have set up the same run, and connects their devices. */
int gnn_trainer_join(struct gnn_trainer *trainer, struct gnn_error *err);
int gnn_trainer_compare(struct gnn_trainer *trainer, struct gnn_error *err);

struct gnn_step_plan {
	double share;    /* of the whole batch's loss that is this rank's */
	bool checkpoint; /* follows the step, by rank 0's clock */
};

/* The ranks meet before each step, and then either all take it or none does. */
int gnn_trainer_plan_step(struct gnn_trainer *trainer, struct gnn_batch *batch,
			  struct gnn_step_plan *plan, struct gnn_error *err);

/* Moves the epoch's loss and training metric so far to rank 0. */
int gnn_trainer_gather_tallies(struct gnn_trainer *trainer, struct gnn_error *err);

/* Rank 0 loads the checkpoint, and all go on from it. Returns 1 if there was one. */
int gnn_trainer_resume(struct gnn_trainer *trainer, struct gnn_error *err);

bool gnn_checkpoint_is_due(const struct gnn_trainer *trainer);

/* All ranks call it, and rank 0 writes. */
int gnn_checkpoint_save(struct gnn_trainer *trainer, struct gnn_error *err);

/* Returns 1 if there was one. It refuses one of other data or options. */
int gnn_checkpoint_load(struct gnn_trainer *trainer, struct gnn_error *err);

/* Once the model is written. A failure is only a warning, and a file of another kind stays. */
void gnn_checkpoint_remove(const struct gnn_trainer *trainer);

#endif
