/* Seeded operands, and their device forms. */
#include "kernels/cpu/cpu.h"
#include "lib/random.h"
#include "lib/types.h"
#include "t/kernels/rig.h"

#define HUB_DEGREE 300
#define FIRST_OFFSET 3

uint32_t rig_below(struct rig *rig, uint32_t bound)
{
	return gnn_random_below(gnn_random(1, rig->draws++), bound);
}

float *rig_floats(struct rig *rig, size_t count)
{
	float *values = rig_alloc(rig, count, sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = (float)rig_below(rig, 1U << 24) * 0x1p-23F - 1;
	return values;
}

static uint32_t *count_up(struct rig *rig, uint32_t count)
{
	uint32_t *numbers = rig_alloc(rig, count, sizeof(*numbers));

	for (uint32_t i = 0; i < count; i++)
		numbers[i] = i;
	return numbers;
}

static void shuffle_front(struct rig *rig, uint32_t *numbers, uint32_t count, uint32_t bound)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t other = i + rig_below(rig, bound - i);
		uint32_t number = numbers[other];

		numbers[other] = numbers[i];
		numbers[i] = number;
	}
}

uint32_t *rig_distinct(struct rig *rig, uint32_t count, uint32_t bound)
{
	uint32_t *numbers = count_up(rig, bound);

	shuffle_front(rig, numbers, count, bound);
	return numbers;
}

struct gnn_matrix rig_matrix(struct rig *rig, uint32_t rows, uint32_t columns, unsigned flags)
{
	uint32_t stored_rows = flags & RIG_INDEXED ? rows + rows / 2 + 1 : rows;
	size_t lead = flags & RIG_PADDED ? 1 : 0;
	struct gnn_matrix matrix = { NULL, rows, columns, columns + 3 * lead, NULL };
	size_t count = lead + stored_rows * matrix.stride;
	float *values = rig_floats(rig, count);

	for (size_t i = 0; i < count && (flags & RIG_SPARSE); i++)
		if (rig_below(rig, 4) > 0)
			values[i] = 0;
	matrix.data = values + lead;
	if (flags & RIG_INDEXED)
		matrix.index = rig_distinct(rig, rows, stored_rows);
	return matrix;
}

struct gnn_sparse rig_sparse(struct rig *rig, uint32_t rows, uint32_t columns, uint32_t degree,
			     bool weighted)
{
	uint64_t *offsets = rig_alloc(rig, rows + (size_t)1, sizeof(*offsets));
	uint32_t *deck = count_up(rig, columns);

	offsets[0] = FIRST_OFFSET;
	for (uint32_t r = 0; r < rows; r++) {
		uint32_t count = r == rows / 2 ? HUB_DEGREE : rig_below(rig, 2 * degree + 1);

		offsets[r + 1] = offsets[r] + (degree > 0 ? GNN_MIN(count, columns) : 0);
	}

	uint32_t *indices = rig_alloc(rig, offsets[rows], sizeof(*indices));

	for (uint32_t r = 0; r < rows; r++) {
		uint32_t count = (uint32_t)(offsets[r + 1] - offsets[r]);

		shuffle_front(rig, deck, count, columns);
		for (uint32_t i = 0; i < count; i++)
			indices[offsets[r] + i] = deck[i];
	}
	return (struct gnn_sparse){ .rows = rows,
				    .columns = columns,
				    .entry_count = offsets[rows] - FIRST_OFFSET,
				    .offsets = offsets,
				    .indices = indices,
				    .values = weighted ? rig_floats(rig, offsets[rows]) : NULL };
}

/* Makes `output` what the epilogue's activation and dropout could have produced. */
static void finish_output(struct rig *rig, const struct gnn_epilogue *epilogue)
{
	struct gnn_epilogue forward = { .activation = epilogue->activation,
					.dropout = epilogue->dropout };
	const struct gnn_matrix *output = &epilogue->output;
	double *values = rig_doubles(rig, output);

	rig_apply_epilogue(&forward, values, output->rows, output->columns);
	for (uint32_t r = 0; r < output->rows; r++)
		for (uint32_t c = 0; c < output->columns; c++)
			gnn_matrix_row(output, r)[c] = (float)*values++;
}

struct gnn_epilogue rig_epilogue(struct rig *rig, unsigned variant, const struct gnn_matrix *out)
{
	enum {
		BIAS = 1,
		ADDEND = 2,
		GAIN = 4,
		SELF = 8,
		NODES = 16,
		BACKWARD = 32,
		OVER = 64
	};
	static const struct {
		unsigned parts;
		enum gnn_activation activation;
		float rate;
	} variants[RIG_EPILOGUES] = {
		{ 0, GNN_IDENTITY, 0 },
		{ BIAS | NODES, GNN_RELU, 0.5F },
		{ BIAS | ADDEND | GAIN, GNN_ELU, 0.2F },
		{ SELF | BACKWARD | NODES, GNN_RELU, 0.5F },
		{ ADDEND | BACKWARD, GNN_ELU, 0.6F },
		{ SELF | BIAS, GNN_RELU, 0 },
		{ BACKWARD | NODES, GNN_IDENTITY, 0.3F },
		{ ADDEND | GAIN | BACKWARD, GNN_ELU, 0 },
		{ ADDEND | BACKWARD | OVER, GNN_RELU, 0.5F },
	};
	unsigned parts = variants[variant % RIG_EPILOGUES].parts;
	struct gnn_epilogue epilogue = { .activation = variants[variant % RIG_EPILOGUES].activation,
					 .dropout = { variants[variant % RIG_EPILOGUES].rate,
						      gnn_mix64(variant), NULL } };

	if (parts & BIAS)
		epilogue.bias = rig_floats(rig, out->columns + 1) + 1;
	if (parts & ADDEND)
		epilogue.addend = rig_matrix(rig, out->rows - out->rows / 3, out->columns,
					     parts & GAIN ? RIG_INDEXED : RIG_PADDED);
	if (parts & SELF)
		epilogue.addend = *out;
	if (parts & GAIN)
		epilogue.addend_gain = rig_floats(rig, 1);
	if (parts & NODES)
		epilogue.dropout.nodes = rig_distinct(rig, out->rows, 2 * out->rows);
	if (parts & BACKWARD) {
		epilogue.output =
			parts & OVER ? *out : rig_matrix(rig, out->rows, out->columns, RIG_PADDED);
		finish_output(rig, &epilogue);
	}
	return epilogue;
}

struct gnn_matrix rig_device_matrix(struct rig *rig, struct gnn_matrix matrix)
{
	matrix.data = rig_device(rig, matrix.data);
	matrix.index = rig_device(rig, matrix.index);
	return matrix;
}

struct gnn_sparse rig_device_sparse(struct rig *rig, struct gnn_sparse sparse)
{
	const struct gnn_sparse host = sparse;

	sparse.offsets = rig_device(rig, sparse.offsets);
	sparse.indices = rig_device(rig, sparse.indices);
	sparse.values = rig_device(rig, sparse.values);
	if (rig->planning != RIG_NO_PLANS)
		sparse.plan = rig_plan(rig, &host, &sparse);
	return sparse;
}

struct gnn_dropout rig_device_dropout(struct rig *rig, struct gnn_dropout dropout)
{
	dropout.nodes = rig_device(rig, dropout.nodes);
	return dropout;
}

struct gnn_epilogue rig_device_epilogue(struct rig *rig, struct gnn_epilogue epilogue)
{
	epilogue.addend = rig_device_matrix(rig, epilogue.addend);
	epilogue.addend_gain = rig_device(rig, epilogue.addend_gain);
	epilogue.bias = rig_device(rig, epilogue.bias);
	epilogue.dropout = rig_device_dropout(rig, epilogue.dropout);
	epilogue.output = rig_device_matrix(rig, epilogue.output);
	return epilogue;
}

struct gnn_aggregate rig_device_aggregate(struct rig *rig, struct gnn_aggregate job)
{
	job.sparse = rig_device_sparse(rig, job.sparse);
	job.in = rig_device_matrix(rig, job.in);
	job.out = rig_device_matrix(rig, job.out);
	job.epilogue = rig_device_epilogue(rig, job.epilogue);
	return job;
}
