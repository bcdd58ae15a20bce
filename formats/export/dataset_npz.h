/* A dataset as an npz file, with the names that PyG's users know. */
#ifndef GNN_FORMATS_EXPORT_DATASET_NPZ_H
#define GNN_FORMATS_EXPORT_DATASET_NPZ_H

#include "formats/store/split.h"

/* `split` may be NULL. With `sparse`, features that are stored sparse stay so. */
int gnn_dataset_export_npz(struct gnn_dataset *dataset, struct gnn_split_reader *split, bool sparse,
			   const char *path, struct gnn_error *err);

#endif
