#include "lib/env.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

__attribute__((format(printf, 3, 0))) static void
say(const struct gnn_env *env, enum gnn_severity severity, const char *format, va_list args)
{
	char message[1024];

	if (!env->say)
		return;
	vsnprintf(message, sizeof(message), format, args);
	env->say(severity, message);
}

void gnn_note(const struct gnn_env *env, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(env, GNN_NOTE, format, args);
	va_end(args);
}

void gnn_warn(const struct gnn_env *env, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(env, GNN_WARNING, format, args);
	va_end(args);
}

void gnn_show_progress(const struct gnn_env *env, const char *task, const char *unit, uint64_t done,
		       uint64_t total)
{
	struct gnn_progress progress = { task, unit, done, total };

	if (env->show)
		env->show(&progress);
}

int gnn_check_interrupt(const struct gnn_env *env, struct gnn_error *err)
{
	if (!env->interrupted || !env->interrupted())
		return 0;
	gnn_error_set(err, "interrupted");
	err->code = EINTR;
	return -1;
}

double gnn_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
