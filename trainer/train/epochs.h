#ifndef GNN_TRAINER_TRAIN_EPOCHS_H
#define GNN_TRAINER_TRAIN_EPOCHS_H

#include "trainer/train/trainer.h"

/* Takes the current run from wherever it stands until only its test is left. */
int gnn_run_epochs(struct gnn_trainer *trainer, struct gnn_error *err);

#endif
