/* A file may hold several trainings, and a training the output of several resumed commands. */
#include "formats/log/log.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/log/event.h"
#include "formats/text/encoding.h"
#include "lib/memory.h"
#include "lib/types.h"

#define BLOCK_BYTES (64 * GNN_KIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *const gnn_log_stage_names[GNN_LOG_STAGES] = { "sample", "gather", "transfer", "compute",
							  "evaluation" };

struct reader {
	struct gnn_logs *logs;
	const char *name;
	const struct gnn_env *env;
	size_t finished; /* trainings in this source */
	struct gnn_log open;
	struct gnn_log_event header;
	struct gnn_log_event event;
	struct gnn_log_event profile; /* the rows of a TSV log's second table */
	bool in_profile;
	bool unended; /* the line is the last, and has no line break */
};

static void clear_log(struct gnn_log *log)
{
	for (size_t i = 0; i < log->setting_count; i++) {
		gnn_free(log->settings[i].name);
		gnn_free(log->settings[i].value);
	}
	gnn_free(log->settings);
	gnn_free(log->epochs);
	gnn_free(log->name);
}

void gnn_logs_clear(struct gnn_logs *logs)
{
	for (size_t i = 0; i < logs->count; i++)
		clear_log(&logs->all[i]);
	gnn_free(logs->all);
}

const char *gnn_log_setting(const struct gnn_log *log, const char *name)
{
	for (size_t i = 0; i < log->setting_count; i++)
		if (strcmp(log->settings[i].name, name) == 0)
			return log->settings[i].value;
	return NULL;
}

static int add_setting(struct gnn_log *log, const char *name, const char *value,
		       struct gnn_error *err)
{
	struct gnn_log_setting *setting;

	if (!*value || gnn_log_setting(log, name))
		return 0;
	if (GNN_GROW(log->settings, log->setting_count + 1, err) < 0)
		return -1;
	setting = &log->settings[log->setting_count++];
	setting->name = gnn_strdup(name, err);
	setting->value = setting->name ? gnn_strdup(value, err) : NULL;
	return setting->value ? 0 : -1;
}

static int take_settings(struct gnn_log *log, const struct gnn_log_event *event,
			 struct gnn_error *err)
{
	static const char *const names[] = { "dataset",      "dataset_digest", "split",
					     "split_digest", "metric",         "version",
					     "sample_seed" };

	for (size_t i = 0; i < GNN_COUNT(names); i++)
		if (add_setting(log, names[i], gnn_log_event_text(event, names[i]), err) < 0)
			return -1;
	for (size_t i = 0; i < event->count; i++) {
		const struct gnn_log_event_member *member = &event->members[i];

		if (member->is_option && add_setting(log, member->name, member->text, err) < 0)
			return -1;
	}
	return gnn_log_setting(log, "version") ? 0 : add_setting(log, "log", log->name, err);
}

static int take_count(const struct gnn_log_event *event, const char *name, uint32_t *count,
		      struct gnn_error *err)
{
	double number;

	if (gnn_log_event_number(event, name, &number, err) < 0)
		return -1;
	if (!(number >= 0 && number < UINT32_MAX && number == floor(number)))
		return gnn_fail(err, "%s: expected a whole number, found '%.40s'", name,
				gnn_log_event_text(event, name));
	*count = (uint32_t)number;
	return 0;
}

static bool precedes(const struct gnn_log_epoch *a, const struct gnn_log_epoch *b)
{
	return a->run < b->run || (a->run == b->run && a->epoch < b->epoch);
}

static int take_epoch(struct gnn_log *log, const struct gnn_log_event *event, struct gnn_error *err)
{
	struct gnn_log_epoch epoch;

	if (take_count(event, "run", &epoch.run, err) < 0 ||
	    take_count(event, "epoch", &epoch.epoch, err) < 0 ||
	    gnn_log_event_number(event, "loss", &epoch.loss, err) < 0 ||
	    gnn_log_event_number(event, "valid", &epoch.valid, err) < 0 ||
	    GNN_GROW(log->epochs, log->epoch_count + 1, err) < 0)
		return -1;
	while (log->epoch_count && !precedes(&log->epochs[log->epoch_count - 1], &epoch))
		log->epoch_count--;
	log->epochs[log->epoch_count++] = epoch;
	log->run_count = epoch.run + 1;
	return 0;
}

static int take_run(struct gnn_log *log, const struct gnn_log_event *event, struct gnn_error *err)
{
	if (take_count(event, "run", &log->run_count, err) < 0)
		return -1;
	log->run_count++;
	return 0;
}

/* A log may lack the lines of its runs, as when only its result was kept. */
static uint32_t count_runs(const struct gnn_log *log)
{
	const char *repeat = gnn_log_setting(log, "repeat");
	unsigned long stated = repeat ? strtoul(repeat, NULL, 10) : 0;

	return stated > 0 && stated < UINT32_MAX ? (uint32_t)stated : GNN_MAX(log->run_count, 1);
}

static int take_figures(struct gnn_log *log, const struct gnn_log_event *event,
			struct gnn_error *err)
{
	log->run_count = count_runs(log);
	if (!*gnn_log_event_text(event, "metric"))
		return gnn_fail(err, "the result names no metric");
	if (gnn_log_event_number(event, "valid", &log->valid.mean, err) < 0 ||
	    gnn_log_event_number(event, "valid_std", &log->valid.deviation, err) < 0 ||
	    gnn_log_event_number(event, "test", &log->test.mean, err) < 0 ||
	    gnn_log_event_number(event, "test_std", &log->test.deviation, err) < 0)
		return -1;
	return gnn_log_event_number(event, "seconds", &log->seconds, err);
}

static int take_result(struct reader *reader, struct gnn_error *err)
{
	struct gnn_log *log = &reader->open;
	struct gnn_logs *logs = reader->logs;

	if (reader->finished == 0)
		log->name = gnn_strdup(reader->name, err);
	else
		log->name = gnn_format(err, "%s (%zu)", reader->name, reader->finished + 1);
	if (!log->name || take_settings(log, &reader->event, err) < 0 ||
	    take_figures(log, &reader->event, err) < 0 ||
	    GNN_GROW(logs->all, logs->count + 1, err) < 0)
		return -1;
	logs->all[logs->count++] = *log;
	*log = (struct gnn_log){ 0 };
	reader->finished++;
	return 0;
}

/* A profile covers only the last of a resumed training's commands, so it counts its own epochs. */
static int take_profile(struct reader *reader, const struct gnn_log_event *event,
			struct gnn_error *err)
{
	struct gnn_log *log;
	double epochs;

	if (reader->finished == 0)
		return gnn_fail(err, "expected a result before the profile");
	log = &reader->logs->all[reader->logs->count - 1];
	if (gnn_log_event_number(event, "epochs", &epochs, err) < 0)
		return -1;
	if (isnan(epochs))
		epochs = (double)log->epoch_count;
	log->profiled = epochs >= 1;
	for (unsigned stage = 0; log->profiled && stage < GNN_LOG_STAGES; stage++) {
		char name[32];
		double busy;

		snprintf(name, sizeof(name), "%s_busy", gnn_log_stage_names[stage]);
		if (gnn_log_event_number(event, name, &busy, err) < 0)
			return -1;
		log->stage_seconds[stage] = busy > 0 ? busy / epochs : 0;
	}
	return 0;
}

static int take_profile_row(struct reader *reader, char *line, struct gnn_error *err)
{
	struct gnn_log_event *profile = &reader->profile;
	const char *name = strsep(&line, "\t");

	if (!line || profile->count == GNN_LOG_EVENT_MEMBERS)
		return gnn_fail(err, "expected a name and a value of the profile");
	profile->members[profile->count++] = (struct gnn_log_event_member){ name, line };
	return take_profile(reader, profile, err);
}

/* Events of other kinds are passed over, so that a later gnn-train may add some. */
static int take_event(struct reader *reader, struct gnn_error *err)
{
	const char *kind = gnn_log_event_text(&reader->event, "event");

	if (strcmp(kind, "epoch") == 0)
		return take_epoch(&reader->open, &reader->event, err);
	if (strcmp(kind, "run") == 0)
		return take_run(&reader->open, &reader->event, err);
	if (strcmp(kind, "result") == 0)
		return take_result(reader, err);
	if (strcmp(kind, "profile") == 0)
		return take_profile(reader, &reader->event, err);
	return *kind ? 0 : gnn_fail(err, "the line names no event; is this gnn-train's output?");
}

static bool starts_with(const char *line, const char *start)
{
	return strncmp(line, start, strlen(start)) == 0;
}

/* A kept stderr has ours, and those of nohup, srun and the like: "name: text". */
static bool is_message(const char *line)
{
	size_t name_bytes = strspn(line, "abcdefghijklmnopqrstuvwxyz-");

	return starts_with(line, "gnn-") || (name_bytes && starts_with(line + name_bytes, ": "));
}

/* A log that is still growing, or was copied so, may end within a line. */
static int pass_over_if_cut(const struct reader *reader)
{
	if (!reader->unended)
		return -1;
	gnn_warn(reader->env, "%s ends within a line, which is left out", reader->name);
	return 0;
}

static int take_line(struct reader *reader, char *line, struct gnn_error *err)
{
	int status;

	if (starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	if (!line[strspn(line, " ")] || is_message(line))
		return 0;
	if (starts_with(line, "event\t")) {
		reader->in_profile = false;
		return gnn_log_event_header(&reader->header, line, err);
	}
	if (strcmp(line, "profile\tvalue") == 0) {
		reader->in_profile = true;
		reader->profile.count = 0;
		return 0;
	}
	if (*line == '{')
		status = gnn_log_event_from_json(&reader->event, line, err);
	else if (reader->in_profile)
		return take_profile_row(reader, line, err);
	else if (reader->header.count)
		status = gnn_log_event_from_tsv(&reader->event, &reader->header, line, err);
	else
		return gnn_fail(err, "this is no log; save the output of gnn-train --json");
	return status < 0 ? pass_over_if_cut(reader) : take_event(reader, err);
}

static int take_lines(struct reader *reader, char *text, struct gnn_error *err)
{
	for (size_t number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		size_t length = strlen(line);

		if (length && line[length - 1] == '\r')
			line[length - 1] = '\0';
		reader->unended = !text;
		if (take_line(reader, line, err) < 0)
			return gnn_fail_at(err, "%s:%zu", reader->name, number);
	}
	return 0;
}

/* Older logs, and messages, have names as the file system has them, which may not be UTF-8. */
static int end_as_utf8(char **text, uint64_t bytes, struct gnn_error *err)
{
	size_t growth = gnn_latin1_growth(*text, bytes);

	if (GNN_GROW(*text, bytes + growth + 1, err) < 0)
		return -1;
	memmove(*text + growth, *text, bytes);
	gnn_latin1_mend(*text + growth, bytes, *text);
	(*text)[bytes + growth] = '\0';
	return 0;
}

/* Leaves a NUL after the text. */
static int read_text(struct gnn_source *source, char **text, struct gnn_error *err)
{
	const char *name = gnn_source_name(source);
	uint64_t bytes = 0;
	int64_t got;

	if (gnn_source_is_container(source))
		return gnn_fail(err, "%s is a directory or an archive; name the logs in it", name);
	do {
		if (GNN_GROW(*text, bytes + BLOCK_BYTES + 1, err) < 0)
			return -1;
		got = gnn_source_read(source, *text + bytes, BLOCK_BYTES, err);
		if (got < 0)
			return -1;
		if (memchr(*text + bytes, '\0', (size_t)got))
			return gnn_fail(err, "%s is no log; save the output of gnn-train --json",
					name);
		bytes += (uint64_t)got;
	} while (got == BLOCK_BYTES);
	return end_as_utf8(text, bytes, err);
}

int gnn_logs_read(struct gnn_logs *logs, struct gnn_source *source, struct gnn_error *err)
{
	struct reader reader = { logs, gnn_source_name(source), gnn_source_env(source) };
	char *text = NULL;
	int status = read_text(source, &text, err);

	if (status == 0)
		status = take_lines(&reader, text, err);
	if (status == 0 && (reader.finished == 0 || reader.open.run_count > 0))
		gnn_warn(reader.env,
			 "%s ends without a result; its unfinished training is left out",
			 reader.name);
	gnn_log_event_clear(&reader.event);
	clear_log(&reader.open);
	gnn_free(text);
	return status;
}
