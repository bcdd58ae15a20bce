/* One pass over each row, compiled for each activation and direction, with and without dropout. */
#include "kernels/cpu/epilogue.h"

/* Constant in each compiled copy. */
struct variant {
	enum gnn_activation activation;
	bool backward;
	bool dropout;
};

struct row {
	const float *sums;
	const float *addend;
	const float *bias;
	const float *output;
	float *out;
	float addend_gain;
	float kept_share;
	float kept_gain;
	uint32_t threshold;
	uint32_t key;
};

struct rows {
	const struct gnn_epilogue *epilogue;
	const struct gnn_matrix *sums;
	const struct gnn_matrix *out;
	uint32_t first;
};

/* Near 0, where e^x - 1 cancels, ELU takes the series instead. */
GNN_FORCE_INLINE vec elu(vec x)
{
	vec series = vec_fma(
		x * x, vec_fma(x, vec_fma(x, vec_of(1 / 24.0F), vec_of(1 / 6.0F)), vec_of(0.5F)),
		x);

	return vec_select(x > 0, x, vec_select(x > -0.0625F, series, vec_exp(x) - 1));
}

GNN_FORCE_INLINE vec activate(enum gnn_activation activation, vec value)
{
	if (activation == GNN_RELU)
		return vec_max(vec_of(0), value);
	return activation == GNN_ELU ? elu(value) : value;
}

GNN_FORCE_INLINE vec pass_back(enum gnn_activation activation, vec gradient, vec output,
			       float kept_share)
{
	if (activation == GNN_RELU)
		return vec_keep(output > 0, gradient);
	return vec_select(output > 0, gradient, gradient * (output * kept_share + 1));
}

GNN_FORCE_INLINE void finish_vector(struct variant variant, const struct row *row, size_t at,
				    size_t left)
{
	vec value = vec_load_part(row->sums + at, left);

	if (row->addend)
		value = vec_fma(vec_of(row->addend_gain), vec_load_part(row->addend + at, left),
				value);
	if (row->bias)
		value += vec_load_part(row->bias + at, left);
	if (variant.backward)
		value = pass_back(variant.activation, value, vec_load_part(row->output + at, left),
				  row->kept_share);
	else
		value = activate(variant.activation, value);
	if (variant.dropout)
		value *= row->kept_gain;

	/* ReLU's output is already zero wherever it was dropped. */
	if (variant.dropout && !(variant.backward && variant.activation == GNN_RELU)) {
		vec_bits keys = (vec_bits){ 0 } + (row->key + (uint32_t)at * GNN_DROPOUT_STRIDE);

		value = vec_keep(
			vec_dropout_keeps(keys, (vec_bits)vec_lane_numbers(), row->threshold),
			value);
	}
	vec_store_part(row->out + at, value, left);
}

GNN_FORCE_INLINE void finish(struct variant variant, const struct rows *rows)
{
	const struct gnn_epilogue epilogue = *rows->epilogue;
	const struct gnn_matrix sums = *rows->sums;
	const struct gnn_matrix out = *rows->out;
	const uint32_t addend_rows = epilogue.addend.data ? epilogue.addend.rows : 0;
	struct row row = { .bias = epilogue.bias,
			   .addend_gain = epilogue.addend_gain ? 1 + *epilogue.addend_gain : 1,
			   .kept_share = 1 - epilogue.dropout.rate,
			   .kept_gain = 1 / (1 - epilogue.dropout.rate),
			   .threshold = gnn_dropout_threshold(epilogue.dropout.rate) };

	for (uint32_t i = 0, r = rows->first; i < sums.rows; i++, r++) {
		size_t at = 0;

		row.sums = gnn_matrix_row(&sums, i);
		row.out = gnn_matrix_row(&out, r);
		row.addend = r < addend_rows ? gnn_matrix_row(&epilogue.addend, r) : NULL;
		if (variant.backward)
			row.output = gnn_matrix_row(&epilogue.output, r);
		if (variant.dropout)
			row.key = gnn_dropout_key_of(&epilogue.dropout, r);
		for (; at + GNN_LANES <= out.columns; at += GNN_LANES)
			finish_vector(variant, &row, at, GNN_LANES);
		if (at < out.columns)
			finish_vector(variant, &row, at, out.columns % GNN_LANES);
	}
}

GNN_FORCE_INLINE void finish_as(enum gnn_activation activation, bool backward,
				const struct rows *rows)
{
	if (rows->epilogue->dropout.rate > 0)
		finish((struct variant){ activation, backward, true }, rows);
	else
		finish((struct variant){ activation, backward, false }, rows);
}

void gnn_finish_rows(const struct gnn_epilogue *epilogue, const struct gnn_matrix *sums,
		     const struct gnn_matrix *out, uint32_t first)
{
	const struct rows rows = { epilogue, sums, out, first };
	bool backward = epilogue->output.data != NULL;

	if (epilogue->activation == GNN_RELU && backward)
		finish_as(GNN_RELU, true, &rows);
	else if (epilogue->activation == GNN_RELU)
		finish_as(GNN_RELU, false, &rows);
	else if (epilogue->activation == GNN_ELU && backward)
		finish_as(GNN_ELU, true, &rows);
	else if (epilogue->activation == GNN_ELU)
		finish_as(GNN_ELU, false, &rows);
	else
		finish_as(GNN_IDENTITY, false, &rows);
}
