/* A network, a batch of the toy graph and a loss, on the processor. */
#ifndef GNN_T_UNITS_PROBLEM_H
#define GNN_T_UNITS_PROBLEM_H

#include "t/units/graph.h"
#include "trainer/engine.h"

#define PROBLEM_NODES 24
#define PROBLEM_OUTPUTS 3

enum reach {
	SAMPLED,
	ALL_NEIGHBORS,
	WHOLE_GRAPH,
};

struct variant {
	const char *name;
	unsigned traits; /* that a model must have */
	struct gnn_settings settings;
	struct gnn_fitting fitting;
	enum gnn_label_type labels; /* classes by default */
	bool class_weights;
	bool sparse;
};

struct problem {
	struct toy toy;
	struct gnn_graph graph;
	struct gnn_table table;
	struct gnn_schema schema;
	bool weighs; /* classes */
	struct gnn_network *network;
	struct gnn_engine engine;
	struct gnn_batch batch;
};

void problem_open(struct problem *problem, struct gnn_backend *backend,
		  const struct variant *variant, enum reach reach);
void problem_close(struct problem *problem);

/* Runs a step, which adds to the gradients, and works out the loss from its logits. */
double problem_loss(struct problem *problem);

#endif
