/* The arrays that make a batch stream complete, so that the trainer needs no dataset. */
#ifndef GNN_TRAINER_DATA_PAYLOAD_H
#define GNN_TRAINER_DATA_PAYLOAD_H

#include "trainer/data/corpus.h"

/* A bit for each fact that some model could read from this data. */
unsigned gnn_payload_facts(const struct gnn_summary *summary);

/* `schema` is the summary's, encoded. */
void gnn_payload_add_summary(struct gnn_frame_writer *writer, struct gnn_summary *summary,
			     const char *schema);
int gnn_payload_read_summary(const struct gnn_frame_reader *reader,
			     const struct gnn_stream_header *header, struct gnn_summary *summary,
			     struct gnn_error *err);
void gnn_summary_clear(struct gnn_summary *summary);

/* Rows go as they are stored, but widened to floats. */
void gnn_payload_add_batch(struct gnn_frame_writer *writer, const struct gnn_summary *summary,
			   const struct gnn_batch *batch);

/* Takes what the recipe needs, for the sample that the batch has from the same frame. */
int gnn_payload_read_batch(const struct gnn_frame_reader *reader, const struct gnn_summary *summary,
			   const struct gnn_recipe *recipe, struct gnn_batch *batch,
			   struct gnn_error *err);

#endif
