/* Writes a generated graph's arrays, as an npz file or as a directory of npy files. */
#ifndef GNN_TOOLS_GEN_OUTPUT_H
#define GNN_TOOLS_GEN_OUTPUT_H

#include "lib/env.h"
#include "lib/generate.h"

int gen_write_npz(const char *path, const struct gnn_recipe *recipe, const struct gnn_env *env,
		  struct gnn_error *err);

/* Replaces only a directory that holds nothing but files of the names that it writes. */
int gen_write_directory(const char *path, const struct gnn_recipe *recipe,
			const struct gnn_env *env, struct gnn_error *err);

#endif
