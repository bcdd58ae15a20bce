/* The figures of --profile. */
#include "tools/train/log.h"

#include <math.h>
#include <stdio.h>

#include "lib/machine.h"

static const char *const stage_names[GNN_STAGE_COUNT] = { "sample", "gather", "transfer",
							  "compute" };

/* Compute, unless it spent much of its time waiting; then the busiest of the others. */
static const char *slowest_stage(const struct gnn_stage_time *stages)
{
	unsigned slowest = 0;

	if (stages[GNN_STAGE_COMPUTE].waiting <= stages[GNN_STAGE_COMPUTE].busy / 10)
		return stage_names[GNN_STAGE_COMPUTE];
	for (unsigned stage = 1; stage < GNN_STAGE_COMPUTE; stage++)
		if (stages[stage].busy > stages[slowest].busy)
			slowest = stage;
	return stage_names[slowest];
}

static void print_figure(const struct log *log, const char *name, double value)
{
	if (log->style == LOG_JSON)
		log_member(name, value);
	else
		printf(log->style == LOG_TSV ? "%s\t%.12g\n" : "%-20s %.12g\n", name, value);
}

static double six_places(double value)
{
	return round(value * 1e6) / 1e6;
}

static void print_time(const struct log *log, const char *stage, const char *what, double seconds)
{
	char name[32];

	snprintf(name, sizeof(name), "%s_%s", stage, what);
	print_figure(log, name, six_places(seconds));
}

void log_profile(const struct log *log, const struct gnn_training_result *result)
{
	const struct gnn_feed_profile *profile = &result->profile;
	const char *slowest = slowest_stage(profile->stages);
	double misses = (double)profile->cache.cold_rows / (double)GNN_MAX(profile->cache.rows, 1);

	if (log->style == LOG_JSON)
		printf("{\"event\":\"profile\",\"slowest\":\"%s\"", slowest);
	else if (log->style == LOG_TSV)
		printf("\nprofile\tvalue\nslowest\t%s\n", slowest);
	else
		printf("\n%-20s %s\n", "slowest", slowest);
	for (unsigned stage = 0; stage < GNN_STAGE_COUNT; stage++) {
		print_time(log, stage_names[stage], "busy", profile->stages[stage].busy);
		print_time(log, stage_names[stage], "waiting", profile->stages[stage].waiting);
	}
	print_time(log, "first", "wait", profile->first_wait);
	print_time(log, "evaluation", "busy", result->evaluation_seconds);
	print_figure(log, "hit_rate", six_places(1 - misses));
	print_figure(log, "bytes_read", (double)gnn_bytes_read());
	print_figure(log, "bytes_decoded", (double)result->decoded_bytes);
	print_figure(log, "bytes_written", (double)gnn_bytes_written());
	print_figure(log, "epochs", (double)log->epoch_count);
	if (log->style == LOG_JSON)
		puts("}");
}
