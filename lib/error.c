#include "lib/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void set(struct gnn_error *err, const char *format,
						      va_list args)
{
	char message[sizeof(err->message)];

	/* An argument may be the old message. */
	vsnprintf(message, sizeof(message), format, args);
	memcpy(err->message, message, strlen(message) + 1);
	err->code = 0;
	err->misuse = false;
}

void gnn_error_append(struct gnn_error *err, const char *format, ...)
{
	size_t used = strlen(err->message);
	va_list args;

	va_start(args, format);
	vsnprintf(err->message + used, sizeof(err->message) - used, format, args);
	va_end(args);
}

void gnn_error_set(struct gnn_error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set(err, format, args);
	va_end(args);
}

void gnn_error_set_misuse(struct gnn_error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set(err, format, args);
	va_end(args);
	err->misuse = true;
}

void gnn_error_set_errno(struct gnn_error *err, const char *format, ...)
{
	int code = errno;
	char buffer[128];
	va_list args;

	va_start(args, format);
	set(err, format, args);
	va_end(args);
	gnn_error_append(err, ": %s", strerror_r(code, buffer, sizeof(buffer)));
	err->code = code;
}

void gnn_error_prefix(struct gnn_error *err, const char *format, ...)
{
	struct gnn_error inner = *err;
	va_list args;

	va_start(args, format);
	set(err, format, args);
	va_end(args);
	gnn_error_append(err, ": %s", inner.message);
	err->code = inner.code;
	err->misuse = inner.misuse;
}
