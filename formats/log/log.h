/* What gnn-train printed, as JSON lines or as TSV, read back. */
#ifndef GNN_FORMATS_LOG_LOG_H
#define GNN_FORMATS_LOG_LOG_H

#include "formats/source/source.h"

#define GNN_LOG_STAGES 5

extern const char *const gnn_log_stage_names[GNN_LOG_STAGES];

struct gnn_log_setting {
	char *name;
	char *value;
};

/* A figure that was not computed is NaN. */
struct gnn_log_epoch {
	uint32_t run;
	uint32_t epoch;
	double loss;
	double valid;
};

struct gnn_log_score {
	double mean;
	double deviation;
};

/* One training. Its settings are its data, metric, options and version, or else its log's name. */
struct gnn_log {
	char *name;
	struct gnn_log_setting *settings;
	size_t setting_count;
	struct gnn_log_epoch *epochs; /* in order, and each once, even after a resumption */
	size_t epoch_count;

	uint32_t run_count;
	struct gnn_log_score valid;
	struct gnn_log_score test;
	double seconds;

	bool profiled;
	double stage_seconds[GNN_LOG_STAGES]; /* busy, an epoch */
};

struct gnn_logs {
	struct gnn_log *all;
	size_t count;
};

/* Appends the source's trainings. One that has no result is left out, with a warning. */
int gnn_logs_read(struct gnn_logs *logs, struct gnn_source *source, struct gnn_error *err);
void gnn_logs_clear(struct gnn_logs *logs);

/* NULL if it has none of that name. */
const char *gnn_log_setting(const struct gnn_log *log, const char *name);

#endif
