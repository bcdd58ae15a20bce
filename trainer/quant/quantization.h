/* How a model is quantised: a part of its settings. gnnmill-quantisation(7) has the formulas. */
#ifndef GNN_TRAINER_QUANT_QUANTIZATION_H
#define GNN_TRAINER_QUANT_QUANTIZATION_H

#include "kernels/quantize.h"

/* Whether the first layer multiplies or aggregates first. The others always aggregate first. */
enum gnn_quant_order {
	GNN_ORDER_AGGREGATE,
	GNN_ORDER_PROJECT,
	GNN_ORDER_AUTO, /* only until the features are known */
};

/* Zeroed, it is off. Without --chunk-quant, all nodes are one chunk. */
struct gnn_quantization {
	uint32_t chunk_count;
	uint32_t act_bits; /* GNN_BITS_OFF for float32 */
	uint32_t weight_bits;
	uint32_t agg_bits;
	uint32_t mixed_bits[2]; /* zeros unless widths go by degree */
	uint32_t by_chunk;
	enum gnn_quant_order order;
	float clip[2];    /* as struct gnn_clip's shares */
	float protect[2]; /* as struct gnn_classify's least and most */

	/* The chunks, in the graph that it was trained on. */
	uint64_t dataset_digest;
	uint32_t ends[GNN_MAX_CHUNKS];
	uint32_t floors[GNN_MAX_CHUNKS]; /* the in-degree at which its class starts */
	double degrees[GNN_MAX_CHUNKS];  /* the mean in-degree */
	struct gnn_widths act_widths;
	struct gnn_widths agg_widths;
};

/* A layer keeps running ranges for each of these tensors. */
enum gnn_quant_site {
	GNN_SITE_SOURCES, /* what is aggregated */
	GNN_SITE_FIRST,   /* the input of the product with lin_l, lin or nn.0 */
	GNN_SITE_SECOND,  /* the input of the product with lin_r or nn.2; gcn has none */
	GNN_SITE_COUNT,
};

static inline bool gnn_is_quantized(const struct gnn_quantization *quantization)
{
	return quantization->chunk_count > 0;
}

/* Whether a row's treatment depends on which node it is. */
static inline bool gnn_quantization_reads_nodes(const struct gnn_quantization *quantization)
{
	return quantization->chunk_count > 1 || quantization->protect[1] > 0;
}

static inline const struct gnn_widths *gnn_site_widths(const struct gnn_quantization *quantization,
						       enum gnn_quant_site site)
{
	return site == GNN_SITE_SOURCES ? &quantization->agg_widths : &quantization->act_widths;
}

/* The activations' width, averaged over the nodes. */
double gnn_mean_bits(const struct gnn_quantization *quantization);

#endif
