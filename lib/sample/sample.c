#include "lib/sample/sample.h"

#include <stdio.h>

#include "lib/memory.h"

void gnn_sample_clear(struct gnn_sample *sample)
{
	gnn_free(sample->nodes);
	for (unsigned h = 0; h < GNN_MAX_HOPS; h++) {
		gnn_free(sample->hops[h].offsets);
		gnn_free(sample->hops[h].sources);
		for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++)
			gnn_free(sample->hops[h].data[kind]);
	}
	*sample = (struct gnn_sample){ 0 };
}

int gnn_sample_start(struct gnn_sample *sample, uint32_t count, struct gnn_error *err)
{
	sample->shape = (struct gnn_sample_shape){ .node_counts = { count } };
	return GNN_GROW(sample->nodes, count, err);
}

static struct gnn_sample_array hop_array(const char *name, unsigned h, enum gnn_type type,
					 uint64_t count, void *data)
{
	struct gnn_sample_array array = { "", type, count, data };

	snprintf(array.name, sizeof(array.name), "%s.%u", name, h);
	return array;
}

unsigned gnn_sample_arrays(struct gnn_sample *sample, struct gnn_sample_array *arrays)
{
	static const char *const data_names[GNN_EDGE_DATA_COUNT] = { "weights", "attributes" };
	const struct gnn_sample_shape *shape = &sample->shape;
	unsigned count = 0;

	arrays[count++] = (struct gnn_sample_array){ "nodes", GNN_U32, gnn_shape_nodes(shape),
						     (void **)&sample->nodes };
	for (unsigned h = 0; h < shape->hop_count; h++) {
		struct gnn_hop *hop = &sample->hops[h];
		uint64_t rows = shape->node_counts[h];
		uint64_t edges = shape->edge_counts[h];

		arrays[count++] = hop_array("offsets", h, GNN_U64, rows + 1, &hop->offsets);
		arrays[count++] = hop_array("sources", h, GNN_U32, edges, &hop->sources);
		for (unsigned kind = 0; kind < GNN_EDGE_DATA_COUNT; kind++)
			if (shape->data_widths[kind])
				arrays[count++] = hop_array(data_names[kind], h, GNN_F32,
							    edges * shape->data_widths[kind],
							    &hop->data[kind]);
	}
	return count;
}

uint64_t gnn_shape_bytes(const struct gnn_sample_shape *shape)
{
	struct gnn_sample sample = { .shape = *shape };
	struct gnn_sample_array arrays[GNN_MAX_SAMPLE_ARRAYS];
	unsigned count = gnn_sample_arrays(&sample, arrays);
	uint64_t bytes = 0;

	for (unsigned i = 0; i < count; i++)
		bytes += arrays[i].count * gnn_type_size(arrays[i].type);
	return bytes;
}
