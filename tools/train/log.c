#include "tools/train/log.h"

#include <math.h>
#include <string.h>

#include "lib/plural.h"
#include "tools/cli.h"
#include "tools/table.h"
#include "tools/train/options.h"
#include "tools/train/origin.h"

/* All events share the columns of the TSV table, and leave those empty that they do not have. */
enum column {
	RUN,
	EPOCH,
	LOSS,
	TRAIN,
	VALID,
	TEST,
	VALID_STD,
	TEST_STD,
	BATCHES,
	SECONDS,
	HITS, /* from here on, only for a model that ranks items, and after the metric */
	NDCG,
	POPULAR_VALID,
	POPULAR_TEST,
	COLUMNS
};

static const char *const column_names[COLUMNS] = {
	"run",      "epoch",   "loss",    "train", "valid", "test",          "valid_std",
	"test_std", "batches", "seconds", "hits",  "ndcg",  "popular_valid", "popular_test",
};

#define WIDTH_COLUMNS "\tmodel\tact_bits\tweight_bits\tagg_bits\tmean_bits"

struct event {
	const char *name;
	const char *metric; /* may be NULL */
	unsigned columns;   /* a bit for each that it has */
	double values[COLUMNS];
	const struct gnn_settings *quantized; /* may be NULL */
};

static void set(struct event *event, enum column column, double value)
{
	event->columns |= 1U << column;
	event->values[column] = value;
}

void log_member(const char *name, double value)
{
	printf(",\"%s\":", name);
	json_number(stdout, value);
}

static void set_top(struct event *event, struct gnn_top_scores scores)
{
	set(event, HITS, scores.hits);
	set(event, NDCG, scores.ndcg);
}

/* Continues a JSON object, or a row of WIDTH_COLUMNS, which NULL leaves empty. */
static void print_widths(const struct gnn_settings *settings, bool json)
{
	if (!settings) {
		fputs("\t\t\t\t\t", stdout);
		return;
	}

	const struct gnn_quantization *quantization = &settings->quantization;

	printf(json ? ",\"model\":\"%s\",\"act_bits\":%u,\"weight_bits\":%u,\"agg_bits\":%u,"
		      "\"mean_bits\":%.7g"
		    : "\t%s\t%u\t%u\t%u\t%.7g",
	       settings->model, quantization->act_bits, quantization->weight_bits,
	       quantization->agg_bits, gnn_mean_bits(quantization));
}

static void print_json(const struct log *log, const struct event *event)
{
	printf("{\"event\":\"%s\"", event->name);
	if (event->metric)
		printf(",\"metric\":\"%s\"", event->metric);
	for (unsigned column = 0; column < COLUMNS; column++)
		if (event->columns & (1U << column))
			log_member(column_names[column], event->values[column]);
	if (event->quantized)
		print_widths(event->quantized, true);
	if (strcmp(event->name, "result") == 0)
		print_origin(log->corpus);
	puts("}");
}

static void print_names(unsigned first, unsigned end)
{
	for (unsigned column = first; column < end; column++)
		printf("\t%s", column_names[column]);
}

static void print_cells(const struct event *event, unsigned first, unsigned end)
{
	for (unsigned column = first; column < end; column++) {
		putchar('\t');
		if ((event->columns & (1U << column)) && !isnan(event->values[column]))
			printf("%.7g", event->values[column]);
	}
}

static void print_tsv(struct log *log, const struct event *event)
{
	unsigned end = gnn_metric_ranks_items(training.metric) ? COLUMNS : HITS;

	if (!log->has_header) {
		fputs("event", stdout);
		print_names(0, HITS);
		fputs("\tmetric", stdout);
		print_names(HITS, end);
		puts(log->quantized ? WIDTH_COLUMNS : "");
	}
	fputs(event->name, stdout);
	print_cells(event, 0, HITS);
	printf("\t%s", event->metric ? event->metric : "");
	print_cells(event, HITS, end);
	if (log->quantized)
		print_widths(event->quantized, false);
	putchar('\n');
}

/* Returns false if the event is left for the caller to align. */
static bool print_for_machines(struct log *log, const struct event *event)
{
	cli_clear_progress();
	if (log->style == LOG_JSON)
		print_json(log, event);
	if (log->style == LOG_TSV)
		print_tsv(log, event);
	log->has_header |= log->style == LOG_TSV;
	return log->style != LOG_ALIGNED;
}

static void align_cell(double score)
{
	if (isnan(score))
		printf(" %8s", "-");
	else
		printf(" %8.4f", score);
}

static void align_epoch(struct log *log, const struct gnn_epoch_report *report)
{
	bool items = gnn_metric_ranks_items(report->metric);

	if (!log->has_header)
		printf("%3s %6s %9s %8s %8s %8s %9s\n", "run", "epoch", "loss",
		       items ? "hits@10" : "train", items ? "ndcg@10" : "valid", "batches",
		       "seconds");
	log->has_header = true;
	printf("%3u %6u %9.4f", report->run, report->epoch, report->loss);
	align_cell(items ? report->top.hits : report->train);
	align_cell(items ? report->top.ndcg : report->valid);
	printf(" %8u %9.4f\n", report->batches, report->seconds);
}

int log_epoch(void *log, const struct gnn_epoch_report *report, struct gnn_error *err)
{
	struct event event = { "epoch" };

	((struct log *)log)->epoch_count++;
	set(&event, RUN, report->run);
	set(&event, EPOCH, report->epoch);
	set(&event, LOSS, report->loss);
	set(&event, TRAIN, report->train);
	set(&event, VALID, report->valid);
	set(&event, BATCHES, report->batches);
	set(&event, SECONDS, report->seconds);
	if (gnn_metric_ranks_items(report->metric))
		set_top(&event, report->top);
	if (!print_for_machines(log, &event))
		align_epoch(log, report);
	return cli_flush(err);
}

static void align_score(const char *name, double score, double deviation)
{
	if (isnan(score))
		return;
	printf("%s %.4f", name, score);
	if (!isnan(deviation))
		printf(" +/- %.4f", deviation);
	fputs(", ", stdout);
}

int log_run(void *log, uint32_t run, const struct gnn_run_result *result, struct gnn_error *err)
{
	struct event event = { "run" };

	set(&event, RUN, run);
	set(&event, EPOCH, (double)result->epoch);
	set(&event, VALID, result->valid);
	set(&event, TEST, result->test);
	if (!print_for_machines(log, &event)) {
		printf("run %u: ", run);
		align_score("valid", result->valid, NAN);
		align_score("test", result->test, NAN);
		printf("from epoch %llu\n", (unsigned long long)result->epoch);
	}
	return cli_flush(err);
}

static void align_baseline(const char *metric, const struct gnn_run_result *baseline)
{
	printf("%s: ", metric);
	align_score("valid", baseline->valid, NAN);
	align_score("test", baseline->test, NAN);
	puts("by recommending the most popular items");
}

void log_result(struct log *log, const struct gnn_training_result *result)
{
	struct event event = { "result", gnn_metric_names[result->metric] };
	bool several = result->runs > 1;

	set(&event, EPOCH, (double)result->mean.epoch);
	set(&event, VALID, result->mean.valid);
	set(&event, TEST, result->mean.test);
	set(&event, VALID_STD, result->valid_deviation);
	set(&event, TEST_STD, result->test_deviation);
	set(&event, SECONDS, result->seconds);
	if (gnn_metric_ranks_items(result->metric)) {
		set_top(&event, result->top);
		set(&event, POPULAR_VALID, result->baseline.valid);
		set(&event, POPULAR_TEST, result->baseline.test);
	}
	event.quantized = log->quantized ? &result->settings : NULL;
	if (print_for_machines(log, &event))
		return;
	printf("%s: ", event.metric);
	align_score("valid", result->mean.valid, several ? result->valid_deviation : NAN);
	align_score("test", result->mean.test, several ? result->test_deviation : NAN);
	if (several)
		printf("over %u runs", result->runs);
	else
		printf("from epoch %llu", (unsigned long long)result->mean.epoch);
	if (!isnan(result->seconds))
		printf("; %.4g s an epoch", result->seconds);
	putchar('\n');
	if (gnn_metric_ranks_items(result->metric))
		align_baseline(event.metric, &result->baseline);
}

void log_summary(const struct gnn_env *env, const struct gnn_training_result *result)
{
	const struct gnn_quantization *quantization = &result->settings.quantization;
	const uint32_t *mixed = quantization->mixed_bits;
	char widths[96] = "32 bits";
	char test[96] = "";

	if (result->runs < 2 && !gnn_is_quantized(quantization))
		return;
	if (mixed[1])
		snprintf(widths, sizeof(widths), "act and agg %u to %u bits, weights %u", mixed[0],
			 mixed[1], quantization->weight_bits);
	else if (gnn_is_quantized(quantization))
		snprintf(widths, sizeof(widths), "act %u bits, agg %u, weights %u",
			 quantization->act_bits, quantization->agg_bits, quantization->weight_bits);
	if (!isnan(result->mean.test))
		snprintf(test, sizeof(test), ": test %s %.4f +/- %.4f",
			 gnn_metric_names[result->metric], result->mean.test,
			 result->test_deviation);
	gnn_note(env, "%s, %s, mean width %.2f%s over %u run%s", result->settings.model, widths,
		 gnn_mean_bits(quantization), test, result->runs, gnn_plural(result->runs));
}
