/* Groups trainings that differ only in their seeds, pools their figures, and chooses columns. */
#include "tools/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/memory.h"

static bool is_listed(const char *list, const char *name)
{
	while (list && *list) {
		size_t length = strcspn(list, ",");

		if (strlen(name) == length && strncmp(list, name, length) == 0)
			return true;
		list += length + (list[length] == ',');
	}
	return false;
}

/* Averaging over datasets or splits takes their digests along, and over datasets their splits. */
static bool is_averaged(const char *over, const char *name)
{
	if (is_listed(over, "dataset") && is_listed("dataset_digest,split,split_digest", name))
		return true;
	if (is_listed(over, "split") && strcmp(name, "split_digest") == 0)
		return true;
	return is_listed("seed,sample_seed,repeat", name) || is_listed(over, name);
}

static const char *setting_of(const struct gnn_log *log, const char *name)
{
	const char *value = gnn_log_setting(log, name);

	return value ? value : "";
}

const char *row_setting(const struct row *row, const char *name)
{
	return setting_of(row->logs[0], name);
}

static bool agree_on(const struct gnn_log *a, const struct gnn_log *b, const char *name)
{
	return strcmp(setting_of(a, name), setting_of(b, name)) == 0;
}

static bool has_settings_of(const struct gnn_log *a, const struct gnn_log *b, const char *over)
{
	for (size_t i = 0; i < b->setting_count; i++)
		if (!agree_on(a, b, b->settings[i].name) && !is_averaged(over, b->settings[i].name))
			return false;
	return true;
}

static bool is_copy(const struct gnn_log *a, const struct gnn_log *b)
{
	for (size_t i = 0; i < b->setting_count; i++)
		if (!agree_on(a, b, b->settings[i].name))
			return false;
	return a->setting_count == b->setting_count;
}

static struct row *row_for(struct report *report, const struct gnn_log *log, const char *over,
			   struct gnn_error *err)
{
	for (size_t i = 0; i < report->row_count; i++) {
		const struct gnn_log *first = report->rows[i].logs[0];

		if (has_settings_of(first, log, over) && has_settings_of(log, first, over))
			return &report->rows[i];
	}
	if (GNN_GROW(report->rows, report->row_count + 1, err) < 0)
		return NULL;
	return &report->rows[report->row_count++];
}

/* A training with --repeat takes successive seeds. */
static bool share_a_seed(const struct gnn_log *a, const struct gnn_log *b)
{
	uint64_t of_a = strtoull(setting_of(a, "seed"), NULL, 10);
	uint64_t of_b = strtoull(setting_of(b, "seed"), NULL, 10);

	return has_settings_of(a, b, NULL) && has_settings_of(b, a, NULL) &&
	       agree_on(a, b, "sample_seed") &&
	       (of_b - of_a < a->run_count || of_a - of_b < b->run_count);
}

static void warn_of_overlap(const struct row *row, const struct gnn_log *log,
			    const struct gnn_env *env)
{
	for (size_t i = 0; i < row->log_count; i++) {
		if (share_a_seed(row->logs[i], log)) {
			gnn_warn(env,
				 "%s and %s share runs, which count twice; space their seeds by "
				 "--repeat",
				 row->logs[i]->name, log->name);
			return;
		}
	}
}

/* One seed always gives one result, so counting it twice would only shrink the deviation. */
static int add_log(struct row *row, const struct gnn_log *log, const struct gnn_env *env,
		   struct gnn_error *err)
{
	for (size_t i = 0; i < row->log_count; i++) {
		if (is_copy(row->logs[i], log)) {
			gnn_warn(env, "%s has the options and the seed of %s, and is left out",
				 log->name, row->logs[i]->name);
			return 0;
		}
	}
	warn_of_overlap(row, log, env);
	if (gnn_grow(&row->logs, row->log_count + 1, sizeof(void *), err) < 0)
		return -1;
	row->logs[row->log_count++] = log;
	return 0;
}

/* Adds `added` runs to a mean over `count`, whose `deviation` is for now the sum of squares. */
static void pool(struct gnn_log_score *sum, double count, struct gnn_log_score score, double added)
{
	double shift = score.mean - sum->mean;

	if (added > 1)
		sum->deviation += score.deviation * score.deviation * (added - 1);
	sum->deviation += shift * shift * count * added / (count + added);
	sum->mean += shift * added / (count + added);
}

static void summarize(struct row *row)
{
	double freedom;

	for (size_t i = 0; i < row->log_count; i++) {
		const struct gnn_log *log = row->logs[i];

		pool(&row->valid, (double)row->run_count, log->valid, log->run_count);
		pool(&row->test, (double)row->run_count, log->test, log->run_count);
		row->seconds += log->seconds * log->run_count;
		row->run_count += log->run_count;
	}
	freedom = fmax((double)row->run_count - 1, 1);
	row->valid.deviation = sqrt(row->valid.deviation / freedom);
	row->test.deviation = sqrt(row->test.deviation / freedom);
	row->seconds /= (double)row->run_count;
}

static bool agree_so_far(const struct report *report, const struct row *a, const struct row *b)
{
	for (size_t i = 0; i < report->column_count; i++)
		if (!agree_on(a->logs[0], b->logs[0], report->columns[i].name))
			return false;
	return true;
}

static bool distinguishes(const struct report *report, const char *name)
{
	const struct row *end = report->rows + report->row_count;

	for (const struct row *a = report->rows; a < end; a++)
		for (const struct row *b = a + 1; b < end; b++)
			if (!agree_on(a->logs[0], b->logs[0], name) && agree_so_far(report, a, b))
				return true;
	return false;
}

static bool is_shown(const struct report *report, const char *name)
{
	bool always = is_listed("dataset,model,metric", name);

	if (is_listed("dataset_digest,split,split_digest", name))
		return distinguishes(report, name);
	for (size_t i = 0; i < report->row_count; i++) {
		const struct row *row = &report->rows[i];

		if (always ? *row_setting(row, name) != '\0'
			   : !agree_on(row->logs[0], report->rows[0].logs[0], name))
			return true;
	}
	return false;
}

static int consider(struct report *report, const char *name, const char *over,
		    struct gnn_error *err)
{
	struct column column = { name };

	for (size_t i = 0; i < report->column_count; i++)
		if (strcmp(report->columns[i].name, name) == 0)
			return 0;
	if (is_averaged(over, name) || !is_shown(report, name))
		return 0;
	column.distinguishes = distinguishes(report, name);
	if (GNN_GROW(report->columns, report->column_count + 1, err) < 0)
		return -1;
	report->columns[report->column_count++] = column;
	return 0;
}

static int choose_columns(struct report *report, const char *over, struct gnn_error *err)
{
	static const char *const first[] = { "dataset", "split", "dataset_digest", "split_digest",
					     "model" };

	for (size_t i = 0; i < GNN_COUNT(first); i++)
		if (consider(report, first[i], over, err) < 0)
			return -1;
	for (size_t i = 0; i < report->row_count; i++) {
		const struct gnn_log *log = report->rows[i].logs[0];

		for (size_t j = 0; j < log->setting_count; j++)
			if (strcmp(log->settings[j].name, "metric") != 0 &&
			    consider(report, log->settings[j].name, over, err) < 0)
				return -1;
	}
	return consider(report, "metric", over, err);
}

static bool has_setting(const struct gnn_logs *logs, const char *name, size_t length)
{
	for (const struct gnn_log *log = logs->all; log < logs->all + logs->count; log++)
		for (size_t i = 0; i < log->setting_count; i++)
			if (strlen(log->settings[i].name) == length &&
			    strncmp(log->settings[i].name, name, length) == 0)
				return true;
	return false;
}

static int check_over(const struct gnn_logs *logs, const char *over, struct gnn_error *err)
{
	if (is_listed(over, "metric"))
		return gnn_fail_misuse(err, "--over: different metrics have no mean");
	while (over && *over) {
		size_t length = strcspn(over, ",");

		if (!has_setting(logs, over, length))
			return gnn_fail_misuse(
				err, "--over: no log has '%.*s'; name a column of the table",
				(int)length, over);
		over += length + (over[length] == ',');
	}
	return 0;
}

int report_build(struct report *report, const struct gnn_logs *logs, const char *over,
		 const struct gnn_env *env, struct gnn_error *err)
{
	if (check_over(logs, over, err) < 0)
		return -1;
	report->over_datasets = is_listed(over, "dataset");
	for (size_t i = 0; i < logs->count; i++) {
		struct row *row = row_for(report, &logs->all[i], over, err);

		if (!row || add_log(row, &logs->all[i], env, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < report->row_count; i++)
		summarize(&report->rows[i]);
	return choose_columns(report, over, err);
}

void report_clear(struct report *report)
{
	for (size_t i = 0; i < report->row_count; i++)
		gnn_free(report->rows[i].logs);
	gnn_free(report->rows);
	gnn_free(report->columns);
}
