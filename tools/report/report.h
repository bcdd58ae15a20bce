/* Trainings grouped into rows by their settings, and the two ways to show them. */
#ifndef GNN_TOOLS_REPORT_REPORT_H
#define GNN_TOOLS_REPORT_REPORT_H

#include "formats/log/log.h"

struct row {
	const struct gnn_log **logs;
	size_t log_count;
	uint64_t run_count;
	struct gnn_log_score valid;
	struct gnn_log_score test;
	double seconds;
};

struct column {
	const char *name;
	bool distinguishes; /* some rows that the columns before it do not */
};

/* It starts zeroed, and points into the logs. */
struct report {
	struct row *rows;
	size_t row_count;
	struct column *columns;
	size_t column_count;
	bool over_datasets;
};

/* `over` lists, with commas, the settings that a row averages over beside the seed; or is NULL. */
int report_build(struct report *report, const struct gnn_logs *logs, const char *over,
		 const struct gnn_env *env, struct gnn_error *err);
void report_clear(struct report *report);

/* Empty if the row has none of that name. */
const char *row_setting(const struct row *row, const char *name);

enum report_format {
	REPORT_ALIGNED,
	REPORT_TSV,
	REPORT_CSV,
	REPORT_MARKDOWN,
};

int report_print(const struct report *report, enum report_format format, struct gnn_error *err);
int report_plot(const struct report *report, const char *path, struct gnn_error *err);

#endif
