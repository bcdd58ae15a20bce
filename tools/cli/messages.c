/* Messages and the progress line, which share stderr. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/memory.h"
#include "tools/cli/parts.h"

#define FIRST_DRAW_SECONDS 1.0
#define REDRAW_SECONDS 0.2

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *name;
static bool hide_notes;

static struct {
	bool visible;
	double next_draw;
	char task[128];
	double started;
	uint64_t first_done;
	uint64_t last_done;
} line;

static void clear_line(void)
{
	if (line.visible)
		fputs("\r\033[K", stderr);
	line.visible = false;
}

void cli_clear_progress(void)
{
	pthread_mutex_lock(&lock);
	clear_line();
	pthread_mutex_unlock(&lock);
}

/* Messages quote the user's files, whose control characters must not reach the terminal. */
static void make_printable(char *text)
{
	for (; *text; text++)
		if (((unsigned char)*text < ' ' && *text != '\n' && *text != '\t') || *text == 0x7f)
			*text = '?';
}

void cli_print_message(const char *label, const char *message)
{
	char text[1200];

	snprintf(text, sizeof(text), "%s: %s%s\n", name, label, message);
	make_printable(text);
	pthread_mutex_lock(&lock);
	clear_line();
	fputs(text, stderr);
	pthread_mutex_unlock(&lock);
}

static void say(enum gnn_severity severity, const char *message)
{
	if (severity == GNN_WARNING)
		cli_print_message("warning: ", message);
	else if (!hide_notes)
		cli_print_message("", message);
}

static int terminal_width(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void describe_amount(const struct gnn_progress *progress, double rate, char *text,
			    size_t bytes)
{
	if (progress->unit)
		snprintf(text, bytes, "%llu %s, %.*f/s", (unsigned long long)progress->done,
			 progress->unit, rate < 100 ? 1 : 0, rate);
	else
		snprintf(text, bytes, "%s, %s/s", gnn_size_text(progress->done).text,
			 gnn_size_text((uint64_t)rate).text);
}

static void draw(const struct gnn_progress *progress, double now)
{
	double rate = (double)(progress->done - line.first_done) / (now - line.started);
	char amount[64];
	char remainder[64] = "";
	char text[320];

	describe_amount(progress, rate, amount, sizeof(amount));
	if (progress->total >= progress->done) {
		unsigned seconds = (unsigned)((double)(progress->total - progress->done) / rate);

		snprintf(remainder, sizeof(remainder), ", %.0f%%, %u:%02u left",
			 100.0 * (double)progress->done / (double)progress->total, seconds / 60,
			 seconds % 60);
	}
	snprintf(text, sizeof(text), "%s: %s: %s%s", name, line.task, amount, remainder);
	make_printable(text);
	fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, text);
	line.visible = true;
	line.next_draw = now + REDRAW_SECONDS;
}

static void show(const struct gnn_progress *progress)
{
	if (pthread_mutex_trylock(&lock) != 0)
		return;

	double now = gnn_now();
	bool same_task = strncmp(line.task, progress->task, sizeof(line.task) - 1) == 0;

	if (!same_task || progress->done <= line.first_done ||
	    progress->done < line.last_done / 2) {
		snprintf(line.task, sizeof(line.task), "%s", progress->task);
		line.started = now;
		line.first_done = progress->done;
	} else if (now >= line.next_draw && now > line.started) {
		draw(progress, now);
	}
	line.last_done = progress->done;
	pthread_mutex_unlock(&lock);
}

void cli_start_messages(const char *command_name, bool quiet, struct gnn_env *env)
{
	name = command_name;
	hide_notes = quiet;
	line.next_draw = gnn_now() + FIRST_DRAW_SECONDS;
	env->say = say;
	env->show = !quiet && isatty(STDERR_FILENO) ? show : NULL;
}
