#include "t/kernels/layers/shapes.h"

#define LARGE_TARGETS 700

struct shape shape_begin(struct rig *rig, unsigned trial)
{
	static const struct shape shapes[SHAPE_TRIALS / 2] = {
		{ 37, 50, 1, 0 },   { 5, 320, 3, 0 },  { 0, 4, 8, 0 },
		{ 140, 150, 4, 0 }, { 33, 33, 16, 0 }, { 1, 1, 17, 0 },
		{ 3, 200, 40, 0 },  { 20, 90, 47, 0 }, { 9, 70, 64, 0 },
		{ 2, 130, 260, 0 }, { 7, 12, 129, 0 }, { LARGE_TARGETS, 900, 24, 0 },
	};
	struct shape shape = shapes[trial % GNN_COUNT(shapes)];

	if (rig->small && shape.targets == LARGE_TARGETS)
		shape = (struct shape){ 9, 11, shape.width, 0 };
	shape.layout = trial / GNN_COUNT(shapes) % 2 ? RIG_PADDED : 0;
	rig_begin(rig, "trial %u: %u targets, %u sources, width %u", trial, shape.targets,
		  shape.sources, shape.width);
	return shape;
}

struct gnn_sparse shape_edges(struct rig *rig, const struct shape *shape, bool weighted)
{
	struct gnn_sparse edges = rig_sparse(rig, shape->targets, shape->sources,
					     shape->targets > 100 ? 8 : 3, weighted);
	uint32_t *indices = (uint32_t *)edges.indices;

	for (uint32_t r = 0; shape->targets > 100 && r < edges.rows; r++) {
		uint64_t edge = edges.offsets[r];

		while (edge + 1 < edges.offsets[r + 1] && indices[edge] != 0)
			edge++;
		if (edge < edges.offsets[r + 1])
			indices[edge] = 0;
	}
	return edges;
}

struct gnn_sparse shape_transpose(struct rig *rig, const struct gnn_sparse *edges)
{
	uint64_t *offsets = rig_alloc(rig, edges->columns + (size_t)2, sizeof(*offsets));
	uint32_t *indices = rig_alloc(rig, edges->entry_count, sizeof(*indices));

	for (uint64_t e = edges->offsets[0]; e < edges->offsets[edges->rows]; e++)
		offsets[edges->indices[e] + 2]++;
	for (uint32_t c = 0; c < edges->columns; c++)
		offsets[c + 2] += offsets[c + 1];
	for (uint32_t r = 0; r < edges->rows; r++)
		for (uint64_t e = edges->offsets[r]; e < edges->offsets[r + 1]; e++)
			indices[offsets[edges->indices[e] + 1]++] = r;
	return (struct gnn_sparse){ edges->columns, edges->rows, edges->entry_count,
				    offsets,        indices,     NULL };
}

struct gnn_epilogue shape_epilogue(struct rig *rig, unsigned trial, const struct gnn_matrix *out)
{
	struct gnn_epilogue epilogue = rig_epilogue(rig, trial, out);

	if (trial < SHAPE_TRIALS / 2) {
		epilogue.bias = epilogue.bias ? rig_floats(rig, out->columns) : NULL;
		epilogue.output = (struct gnn_matrix){ 0 };
		if (epilogue.addend.stride != out->stride)
			epilogue.addend = (struct gnn_matrix){ 0 };
	}
	return epilogue;
}

double *shape_doubles(struct rig *rig, const float *values, uint32_t count)
{
	struct gnn_matrix row = gnn_matrix_of((float *)values, 1, count);

	return rig_doubles(rig, &row);
}
