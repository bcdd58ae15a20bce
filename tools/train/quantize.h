/* gnn-train's options for quantisation. */
#ifndef GNN_TOOLS_TRAIN_QUANTIZE_H
#define GNN_TOOLS_TRAIN_QUANTIZE_H

#include "tools/cli.h"
#include "trainer/quant/quantization.h"

extern const struct cli_option quantize_options[];

/* Checks the options against each other, and leaves `quantization` zeroed if none is in effect. */
int settle_quantization(const char *model, struct gnn_quantization *quantization,
			struct gnn_error *err);

#endif
