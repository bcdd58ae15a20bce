/* A quantised model in its file. */
#ifndef GNN_TRAINER_QUANT_STORED_H
#define GNN_TRAINER_QUANT_STORED_H

#include "formats/frames/frames.h"
#include "trainer/settings.h"

/* Starts its stored name, so that a release that would ignore the ranges knows no such model. */
#define GNN_QUANTIZED_PREFIX "quantised-"

/* Lists its variables, which are none unless it is on, and an empty one; returns how many. */
#define GNN_QUANTIZATION_FIELDS 14
size_t gnn_quantization_fields(struct gnn_quantization *quantization, struct gnn_field *fields);

/* Gives settings the name that they are stored under. */
void gnn_quantization_rename(struct gnn_settings *settings);

/* For settings that were just read: if the name says so, restores it and reads the quantisation. */
int gnn_quantization_read(struct gnn_settings *settings, const struct gnn_frame_reader *reader,
			  struct gnn_error *err);

#endif
