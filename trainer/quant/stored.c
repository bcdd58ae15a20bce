#include "trainer/quant/stored.h"

#include <string.h>

#include "trainer/quant/chunks.h"

#define PREFIX_LENGTH (sizeof(GNN_QUANTIZED_PREFIX) - 1)

size_t gnn_quantization_fields(struct gnn_quantization *quantization, struct gnn_field *fields)
{
	const uint32_t chunks = quantization->chunk_count;
	const struct gnn_field all[GNN_QUANTIZATION_FIELDS] = {
		{ "act-bits", GNN_U32, 1, &quantization->act_bits },
		{ "weight-bits", GNN_U32, 1, &quantization->weight_bits },
		{ "agg-bits", GNN_U32, 1, &quantization->agg_bits },
		{ "mixed-bits", GNN_U32, 2, quantization->mixed_bits },
		{ "chunk-quant", GNN_U32, 1, &quantization->by_chunk },
		{ "quant-order", GNN_U32, 1, &quantization->order },
		{ "clip", GNN_F32, 2, quantization->clip },
		{ "protect", GNN_F32, 2, quantization->protect },
		{ "chunks", GNN_U32, 1, &quantization->chunk_count },
		{ "chunk-dataset", GNN_U64, 1, &quantization->dataset_digest },
		{ "chunk-ends", GNN_U32, chunks, quantization->ends },
		{ "chunk-floors", GNN_U32, chunks, quantization->floors },
		{ "chunk-degrees", GNN_F64, chunks, quantization->degrees },
	};
	size_t count = chunks ? GNN_QUANTIZATION_FIELDS - 1 : 0;

	memcpy(fields, all, count * sizeof(*fields));
	fields[count] = (struct gnn_field){ 0 };
	return count;
}

void gnn_quantization_rename(struct gnn_settings *settings)
{
	char *name = settings->model;

	if (!gnn_is_quantized(&settings->quantization))
		return;
	memmove(name + PREFIX_LENGTH, name, sizeof(settings->model) - PREFIX_LENGTH);
	memcpy(name, GNN_QUANTIZED_PREFIX, PREFIX_LENGTH);
}

static bool is_width(uint32_t bits)
{
	return (bits >= 1 && bits <= GNN_MAX_BITS) || bits == GNN_BITS_OFF;
}

static bool has_possible_widths(const struct gnn_quantization *quantization)
{
	const uint32_t *mixed = quantization->mixed_bits;

	if (!is_width(quantization->act_bits) || !is_width(quantization->weight_bits) ||
	    !is_width(quantization->agg_bits))
		return false;
	return mixed[1] == 0 ||
	       (mixed[0] >= 1 && mixed[0] <= mixed[1] && mixed[1] <= GNN_MAX_BITS &&
		quantization->act_bits == mixed[1] && quantization->agg_bits == mixed[1]);
}

static bool is_possible(const struct gnn_quantization *quantization)
{
	for (uint32_t chunk = 0; chunk < quantization->chunk_count; chunk++)
		if (quantization->ends[chunk] <= (chunk ? quantization->ends[chunk - 1] : 0) ||
		    !(quantization->degrees[chunk] >= 0 &&
		      quantization->degrees[chunk] <= GNN_MAX_NODES))
			return false;
	return has_possible_widths(quantization) && (unsigned)quantization->order < GNN_ORDER_AUTO;
}

int gnn_quantization_read(struct gnn_settings *settings, const struct gnn_frame_reader *reader,
			  struct gnn_error *err)
{
	struct gnn_quantization *quantization = &settings->quantization;
	struct gnn_field fields[GNN_QUANTIZATION_FIELDS];
	const size_t rest = sizeof(settings->model) - PREFIX_LENGTH;
	uint64_t count = 0;

	if (strncmp(settings->model, GNN_QUANTIZED_PREFIX, PREFIX_LENGTH) != 0)
		return 0;
	memmove(settings->model, settings->model + PREFIX_LENGTH, rest);
	memset(settings->model + rest, 0, PREFIX_LENGTH);
	if (!gnn_frame_find(reader, "chunk-ends", GNN_U32, &count) || count == 0 ||
	    count > GNN_MAX_CHUNKS)
		return gnn_frame_refuse(reader, "chunk-ends", err);
	quantization->chunk_count = (uint32_t)count;
	gnn_quantization_fields(quantization, fields);
	if (gnn_frame_copy_fields(reader, fields, err) < 0)
		return -1;
	if (quantization->chunk_count != count || !is_possible(quantization))
		return gnn_frame_refuse(reader, "chunks", err);
	gnn_quantization_spread(quantization);
	return 0;
}
