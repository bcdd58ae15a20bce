/* What gnn-train and gnn-predict check of an output before they do the work. */
#ifndef GNN_TOOLS_TRAIN_OUTPUT_H
#define GNN_TOOLS_TRAIN_OUTPUT_H

#include "formats/store/dataset.h"

/* Any of them may be NULL. */
struct inputs {
	const struct gnn_dataset *dataset;
	const char *paths[3];
};

int check_not_input(const char *path, const struct inputs *inputs, struct gnn_error *err);

/* Also fails unless `path` is a file that may be written. */
int check_output(const char *path, const struct inputs *inputs, struct gnn_error *err);

/* Returns 1 if two files, which need not exist, would be written to one place; else 0, or -1. */
int is_same_output(const char *path, const char *other, struct gnn_error *err);

#endif
