/*
 * A dataset's edges, labels and facts about nodes, as batches need them. What costs a few bytes
 * a node is always in memory; the edges are if they fit.
 */
#ifndef GNN_TRAINER_DATA_GRAPH_H
#define GNN_TRAINER_DATA_GRAPH_H

#include "formats/store/dataset.h"
#include "lib/sample/edges.h"
#include "trainer/data/block.h"

struct gnn_graph {
	struct gnn_dataset *dataset;
	struct gnn_edges edges;
	float *facts[GNN_FACT_COUNT]; /* but for the degree, which the offsets give */
	uint32_t position_width;
	char *labels;
	size_t label_bytes; /* a node */
	_Atomic uint64_t decoded_bytes;
};

/* `edge_data` has a bit for each kind to read with the edges. The edges stay on disk. */
int gnn_graph_open(struct gnn_graph *graph, struct gnn_dataset *dataset, unsigned edge_data,
		   struct gnn_error *err);
void gnn_graph_close(struct gnn_graph *graph);

/* gnn_dataset_read, counted. */
int gnn_graph_read(struct gnn_graph *graph, enum gnn_array array, uint64_t first, uint64_t count,
		   void *out, struct gnn_error *err);

uint64_t gnn_graph_edge_bytes(const struct gnn_graph *graph);
int gnn_graph_load_edges(struct gnn_graph *graph, struct gnn_error *err);

/* `facts` has a bit for each. */
int gnn_graph_load_facts(struct gnn_graph *graph, unsigned facts, struct gnn_error *err);
int gnn_graph_load_labels(struct gnn_graph *graph, struct gnn_error *err);
int gnn_graph_invent_labels(struct gnn_graph *graph, uint32_t class_count, uint64_t seed,
			    struct gnn_error *err);

static inline size_t gnn_fact_width(enum gnn_fact fact, uint32_t position_width)
{
	return fact == GNN_FACT_POSITION ? position_width : 1;
}

/* What these coordinates divide by; for given ones, 1 if all lie in [0, 1] and else -1. */
int gnn_graph_reach(const struct gnn_graph *graph, enum gnn_pseudo pseudo, float *reach,
		    struct gnn_error *err);

/* How many edges leave each node, up to UINT16_MAX; the caller frees it. */
uint16_t *gnn_graph_out_degrees(const struct gnn_graph *graph, struct gnn_error *err);

#endif
