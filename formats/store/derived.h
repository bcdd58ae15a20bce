/*
 * Parts that are computed from a dataset, of any kind: "split", "blocks". One is the file
 * KIND-NAME.h5, which records the dataset's digest; or it came with the input, and the stored
 * manifest names it.
 */
#ifndef GNN_FORMATS_STORE_DERIVED_H
#define GNN_FORMATS_STORE_DERIVED_H

#include "formats/store/files/chunks.h"
#include "formats/store/files/manifest.h"

/* Lists the parts of a kind by name, passing over stale ones. Free `list->all` with gnn_free. */
int gnn_derived_list(const struct gnn_dataset *dataset, const char *kind,
		     struct gnn_manifest_parts *list, struct gnn_error *err);

/* Refuses a stale part. */
struct gnn_part *gnn_derived_open(const struct gnn_dataset *dataset, const char *kind,
				  const char *name, struct gnn_error *err);

bool gnn_derived_is_imported(const struct gnn_dataset *dataset, const char *kind, const char *name);

/* The name of the part that the manifest selects, or NULL. */
const char *gnn_derived_selected(const struct gnn_dataset *dataset, const char *kind);

/*
 * Selects the part in use: `name`, else the manifest's, else the only one. Otherwise the error
 * lists them, or says to run gnn-KIND.
 */
int gnn_derived_select(struct gnn_dataset *dataset, const char *kind, const char *name,
		       struct gnn_error *err);

/* Selects the part of this digest; `path` is NULL unless it lies outside the dataset. */
int gnn_derived_record(struct gnn_dataset *dataset, const char *kind, const char *name,
		       uint64_t digest, const char *path, struct gnn_error *err);

/* Fills the zeroed `array`, or fails unless the part has one of this name and type. */
int gnn_derived_array(const struct gnn_part *part, const char *name, enum gnn_type type,
		      struct gnn_chunked *array, struct gnn_error *err);
int gnn_derived_read(struct gnn_dataset *dataset, struct gnn_chunked *array, uint64_t first,
		     uint64_t count, void *out, struct gnn_error *err);

#endif
