/* What gnn-train prints: aligned on a terminal, TSV otherwise, or JSON. */
#ifndef GNN_TOOLS_TRAIN_LOG_H
#define GNN_TOOLS_TRAIN_LOG_H

#include "trainer/train/train.h"

enum log_style {
	LOG_ALIGNED,
	LOG_TSV,
	LOG_JSON,
};

struct log {
	enum log_style style;
	const struct gnn_corpus *corpus;
	bool has_header;
	uint64_t epoch_count;
	bool quantized; /* the result then has the model and its widths too */
};

/* These two are a gnn_observer's, with the log for their context. */
int log_epoch(void *log, const struct gnn_epoch_report *report, struct gnn_error *err);
int log_run(void *log, uint32_t run, const struct gnn_run_result *result, struct gnn_error *err);

void log_result(struct log *log, const struct gnn_training_result *result);
void log_profile(const struct log *log, const struct gnn_training_result *result);

/* A note on repeated or quantised runs: the model, the widths, and the test figures. */
void log_summary(const struct gnn_env *env, const struct gnn_training_result *result);

/* Continues a JSON object. */
void log_member(const char *name, double value);

#endif
