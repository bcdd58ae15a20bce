/* gnn-train's own options. */
#ifndef GNN_TOOLS_TRAIN_OPTIONS_H
#define GNN_TOOLS_TRAIN_OPTIONS_H

#include "tools/train/shared.h"
#include "trainer/train/train.h"

extern struct gnn_training training;
extern const struct gnn_model_kind *model_kind;
extern bool as_json;
extern bool with_profile;
extern const struct cli_group train_groups[];

/* Refuses what cannot go together, whatever the input. */
int check_options(struct gnn_error *err);

/* Completes `training`. A stream fixes the sampling options and the default seed. */
int settle_options(const struct cli *cli, const struct gnn_corpus *corpus, struct gnn_error *err);

#endif
