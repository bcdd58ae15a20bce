/* From the files that people have to a dataset, within the memory budget. */
#ifndef GNN_FORMATS_IMPORT_IMPORT_H
#define GNN_FORMATS_IMPORT_IMPORT_H

#include "formats/import/options.h"
#include "formats/store/writer.h"

/* What the readers' and the importer's buffers come to, on one thread. */
#define GNN_IMPORT_MEMORY ((uint64_t)16 << 20)

/* Returns what gnn_dataset_write does. What was assumed and counted goes to the env as notes. */
char *gnn_import(const struct gnn_import_options *options, const struct gnn_writer_options *target,
		 const struct gnn_env *env, struct gnn_error *err);

#endif
