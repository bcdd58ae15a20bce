/* Failure is a return of -1 (or NULL) with one message, for a person, in the caller's error. */
#ifndef GNN_LIB_ERROR_H
#define GNN_LIB_ERROR_H

#include <stdbool.h>

#define GNN_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define GNN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct gnn_error {
	char message[1024]; /* the place, the value and the remedy; no final newline */
	int code;           /* errno where the system refused, ENOMEM for the budget, else 0 */
	bool misuse;        /* the command line is at fault, so the exit status is 2 */
};

void gnn_error_set(struct gnn_error *err, const char *format, ...) GNN_PRINTF(2);
void gnn_error_set_misuse(struct gnn_error *err, const char *format, ...) GNN_PRINTF(2);

/* Appends ": " and errno's description. */
void gnn_error_set_errno(struct gnn_error *err, const char *format, ...) GNN_PRINTF(2);

/* Puts a place, and ": ", before the message. */
void gnn_error_prefix(struct gnn_error *err, const char *format, ...) GNN_PRINTF(2);

/* Goes on with the message, as with another remedy, and keeps its cause. */
void gnn_error_append(struct gnn_error *err, const char *format, ...) GNN_PRINTF(2);

/* For `return gnn_fail(err, ...)`. Macros, so that the compiler sees the -1. */
#define gnn_fail(...) (gnn_error_set(__VA_ARGS__), -1)
#define gnn_fail_misuse(...) (gnn_error_set_misuse(__VA_ARGS__), -1)
#define gnn_fail_errno(...) (gnn_error_set_errno(__VA_ARGS__), -1)
#define gnn_fail_at(...) (gnn_error_prefix(__VA_ARGS__), -1)
#define gnn_fail_adding(...) (gnn_error_append(__VA_ARGS__), -1)

#endif
