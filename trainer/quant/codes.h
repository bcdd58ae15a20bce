/* A quantised model's weights as integers, for export and for inference on bytes. */
#ifndef GNN_TRAINER_QUANT_CODES_H
#define GNN_TRAINER_QUANT_CODES_H

#include "formats/export/npy_writer.h"
#include "trainer/network/network.h"

/* The grid of one output of a matrix, or of all of a vector. `values` are the parameter's own. */
struct gnn_grid gnn_parameter_grid(const struct gnn_parameter_spec *spec, const float *values,
				   uint32_t output, uint32_t bits);

/* Rounds the values as a step does, and adds each rounded matrix's codes, steps and minima. */
int gnn_quantization_export(struct gnn_npz_writer *npz, const struct gnn_network *network,
			    float *values, struct gnn_error *err);

/* Whether this is the name of an array that only a quantised model exports. */
bool gnn_quantization_exports(const char *key);

#endif
