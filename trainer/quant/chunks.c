#include "trainer/quant/chunks.h"

#include "formats/store/partition.h"

double gnn_mean_bits(const struct gnn_quantization *quantization)
{
	uint32_t start = 0;
	double sum = 0;

	for (uint32_t chunk = 0; chunk < quantization->chunk_count; chunk++) {
		sum += (double)quantization->act_widths.bits[chunk] *
		       (quantization->ends[chunk] - start);
		start = quantization->ends[chunk];
	}
	return start ? sum / start : GNN_BITS_OFF;
}

static uint32_t mixed_width(const struct gnn_quantization *quantization, uint32_t chunk)
{
	const uint32_t *bits = quantization->mixed_bits;
	double least = INFINITY;
	double most = 0;

	for (uint32_t other = 0; other < quantization->chunk_count; other++) {
		least = fmin(least, quantization->degrees[other]);
		most = fmax(most, quantization->degrees[other]);
	}
	if (most == least)
		return bits[1];
	return (uint32_t)(bits[0] + (quantization->degrees[chunk] - least) / (most - least) *
					    (bits[1] - bits[0]));
}

void gnn_quantization_spread(struct gnn_quantization *quantization)
{
	for (uint32_t chunk = 0; chunk < quantization->chunk_count; chunk++) {
		uint32_t mixed = quantization->mixed_bits[1] ? mixed_width(quantization, chunk) : 0;

		quantization->act_widths.bits[chunk] =
			(uint8_t)(mixed ? mixed : quantization->act_bits);
		quantization->agg_widths.bits[chunk] =
			(uint8_t)(mixed ? mixed : quantization->agg_bits);
	}
}

static int take_chunks(struct gnn_quantization *quantization, const struct gnn_partition *partition,
		       const char *name, struct gnn_error *err)
{
	const struct gnn_division *chunks = &partition->levels[GNN_CHUNKS];

	if (chunks->count == 0)
		return gnn_fail(err,
				"%s has no chunks, which --chunk-quant and --mixed-bits need; run "
				"gnn-partition first",
				name);
	if (chunks->count > GNN_MAX_CHUNKS)
		return gnn_fail(err,
				"%s has %u chunks, and --chunk-quant takes up to %d; partition it "
				"with fewer --groups or --degree-bounds",
				name, chunks->count, GNN_MAX_CHUNKS);
	quantization->chunk_count = chunks->count;
	for (uint32_t chunk = 0; chunk < chunks->count; chunk++) {
		double degree = (double)chunks->edges[chunk] / gnn_range_size(chunks, chunk);

		quantization->ends[chunk] = chunks->ends[chunk];
		quantization->degrees[chunk] = degree;
		for (uint32_t i = 0; i < partition->bound_count; i++)
			if (partition->degree_bounds[i] <= degree)
				quantization->floors[chunk] = partition->degree_bounds[i];
	}
	return 0;
}

static int choose_chunks(struct gnn_quantization *quantization, struct gnn_corpus *corpus,
			 struct gnn_error *err)
{
	struct gnn_partition partition;
	int status;

	if (!corpus->dataset && (quantization->by_chunk || quantization->protect[1] > 0))
		return gnn_fail_misuse(err,
				       "%s needs the dataset, and this stream comes without it; "
				       "drop gnn-sample's --features",
				       quantization->by_chunk ? "quantising by chunk"
							      : "protection");
	quantization->ends[0] = corpus->summary.node_count;
	if (!quantization->by_chunk)
		return 0;
	quantization->dataset_digest = corpus->summary.digests[0];
	status = gnn_partition_load(corpus->dataset, &partition, err);
	if (status == 0)
		status = take_chunks(quantization, &partition, corpus->name, err);
	gnn_partition_clear(&partition);
	return status;
}

static bool has_sparse_features(const struct gnn_corpus *corpus)
{
	if (!corpus->dataset)
		return corpus->summary.mean_entries > 0;
	return gnn_dataset_contents(corpus->dataset)->arrays[GNN_SPARSE_OFFSETS].width > 0;
}

int gnn_quantization_choose(struct gnn_settings *settings, struct gnn_corpus *corpus,
			    bool may_be_sparse, struct gnn_error *err)
{
	struct gnn_quantization *quantization = &settings->quantization;
	bool projects = may_be_sparse && has_sparse_features(corpus) &&
			settings->reduction != GNN_REDUCE_MAX &&
			settings->in_width > settings->hidden;

	if (!gnn_is_quantized(quantization))
		return 0;
	if (choose_chunks(quantization, corpus, err) < 0)
		return -1;
	gnn_quantization_spread(quantization);
	if (quantization->order != GNN_ORDER_AUTO)
		return 0;
	quantization->order = projects ? GNN_ORDER_PROJECT : GNN_ORDER_AGGREGATE;
	if (projects)
		gnn_note(corpus->env,
			 "the features are sparse, so the first layer multiplies before "
			 "it aggregates; see --quant-order");
	return 0;
}
