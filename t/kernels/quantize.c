/* The quantising kernels, against references that share nothing with kernels/grid.h. */
#include "kernels/quantize.h"

#include <stdlib.h>
#include <string.h>

#include "t/kernels/layers/shapes.h"

#define CHUNKS 3
#define SLOTS (CHUNKS + 1)

static double nearest_even(double place)
{
	double below = floor(place);

	if (place - below == 0.5)
		return fmod(below, 2) == 0 ? below : below + 1;
	return place - below < 0.5 ? below : below + 1;
}

/* Each step is rounded to float32, as numpy's would be. */
static float quantize(float value, float low, float high, unsigned bits)
{
	if (bits == 32)
		return value;

	double top = pow(2, bits) - 1;
	float step = fmaxf((float)((float)((double)high - low) / top), 1e-8F);
	float place = (float)((double)(float)((double)value - low) / step);
	volatile float above = (float)(step * nearest_even(fmin(fmax(place, 0), top)));

	return low + above;
}

/* One site's state, in host memory that the device has a copy of. */
struct site {
	struct gnn_widths widths;
	struct gnn_range *ranges;
	struct gnn_running_range *running;
	struct gnn_grid *grids;
};

static struct site new_site(struct rig *rig, uint8_t first, uint8_t second, uint8_t third)
{
	return (struct site){ { { first, second, third } },
			      rig_alloc(rig, SLOTS, sizeof(struct gnn_range)),
			      rig_alloc(rig, SLOTS, sizeof(struct gnn_running_range)),
			      rig_alloc(rig, SLOTS, sizeof(struct gnn_grid)) };
}

static struct gnn_slotted on_device(struct rig *rig, struct gnn_slotted rows)
{
	rows.dense = rig_device_matrix(rig, rows.dense);
	rows.sparse = rig_device_sparse(rig, rows.sparse);
	rows.slots = rig_device(rig, rows.slots);
	return rows;
}

static void settle(struct rig *rig, const struct site *site, uint32_t chunks, bool training)
{
	struct gnn_settle job = { chunks, site->widths,
				  .ranges = training ? rig_device(rig, site->ranges) : NULL,
				  .running = rig_device(rig, site->running),
				  .grids = rig_device(rig, site->grids) };

	GNN_RUN(rig->backend, quantize->settle, &job);
}

static void observe(struct rig *rig, const struct site *site, struct gnn_slotted rows)
{
	rows = on_device(rig, rows);
	GNN_RUN(rig->backend, quantize->measure, &rows, NULL, rig_device(rig, site->ranges));
	settle(rig, site, rows.chunk_count, true);
}

static void round_into(struct rig *rig, const struct site *site, struct gnn_slotted rows,
		       float *out)
{
	struct gnn_round job = { on_device(rig, rows), rig_device(rig, site->grids), NULL,
				 rig_device(rig, out) };

	GNN_RUN(rig->backend, quantize->round, &job);
}

static struct gnn_slotted one_row(struct rig *rig, const float *values, uint32_t count)
{
	float *copy = rig_alloc(rig, count, sizeof(*copy));

	memcpy(copy, values, count * sizeof(*copy));
	return (struct gnn_slotted){ gnn_matrix_of(copy, 1, count), .chunk_count = 1 };
}

static void expect_rounding(struct rig *rig, const struct site *site, const float *values,
			    const double *want, uint32_t count)
{
	float *out = rig_alloc(rig, count, sizeof(*out));

	round_into(rig, site, one_row(rig, values, count), out);
	rig_expect_floats(rig, "rounded", out, count, want, 0);
}

static void check_known_values(struct rig *rig)
{
	static const float ties[] = { -1, 0, 2, 4, 5, 0.01F, 1.99F, 3.99F, 4.01F };
	static const double even[] = { -1, -1, 3, 3, 5, 1, 1, 3, 5 };
	static const float outside[] = { -7, 9, 2 };
	static const double clamped[] = { -1, 5, 3 };
	static const float flat[] = { 2.5F, 2.5F };

	rig_begin(rig, "2 bits from -1 to 5");

	struct site site = new_site(rig, 2, 0, 0);

	observe(rig, &site, one_row(rig, ties, 9));
	expect_rounding(rig, &site, ties, even, 9);
	settle(rig, &site, 1, false);
	expect_rounding(rig, &site, outside, clamped, 3);
	observe(rig, &site, one_row(rig, flat, 2));
	expect_rounding(rig, &site, flat, (double[]){ 2.5, 2.5 }, 2);
	rig_expect_floats(rig, "running", (float *)site.running, 6,
			  (double[]){ 2.15, 2.75, 1, 2.15, 2.75, 1 }, 1e-6);

	struct gnn_slotted poisoned = one_row(rig, (float[]){ 1, NAN, 4 }, 3);

	observe(rig, &site, poisoned);
	round_into(rig, &site, poisoned, poisoned.dense.data);

	float *got = rig_fetch(rig, poisoned.dense.data, 3 * sizeof(float));

	rig_assert(rig, got[0] == 1 && isnan(got[1]) && got[2] == 4, "NaN does not pass through");
}

/* Every midpoint of a grid whose step is no power of two, and the floats on either side. */
static void check_midpoints(struct rig *rig, unsigned bits)
{
	const uint32_t top = (1U << bits) - 1;
	const uint32_t count = 3 * top + 2;

	rig_begin(rig, "midpoints of %u bits", bits);

	struct site site = new_site(rig, (uint8_t)bits, 0, 0);
	float *values = rig_alloc(rig, count, sizeof(*values));
	double *want = rig_alloc(rig, count, sizeof(*want));

	values[count - 1] = 0.7F;
	for (size_t code = 0; code < top; code++) {
		values[3 * code] = ((float)code + 0.5F) * (0.7F / (float)top);
		values[3 * code + 1] = nextafterf(values[3 * code], 0);
		values[3 * code + 2] = nextafterf(values[3 * code], 1);
	}
	for (uint32_t i = 0; i < count; i++)
		want[i] = quantize(values[i], 0, 0.7F, bits);
	observe(rig, &site, one_row(rig, values, count));
	expect_rounding(rig, &site, values, want, count);
}

void case_quantizer_ties(struct rig *rig)
{
	check_known_values(rig);
	for (unsigned bits = 1; bits <= 8; bits++)
		check_midpoints(rig, bits);
}

/* Chunk 1 stays empty. */
static uint8_t *draw_slots(struct rig *rig, uint32_t rows)
{
	static const uint8_t used[] = { 0, 0, 2, 2, CHUNKS };
	uint8_t *slots = rig_alloc(rig, rows, 1);

	for (uint32_t row = 0; row < rows; row++)
		slots[row] = used[rig_below(rig, sizeof(used))];
	return slots;
}

/* Rounds packed rows of doubles as a site does, by the ranges of their slots. */
static void round_reference(double *values, const struct gnn_slotted *rows,
			    const struct gnn_widths *widths)
{
	const size_t width = rows->dense.columns;

	for (unsigned slot = 0; slot < rows->chunk_count; slot++) {
		double low = INFINITY;
		double high = -INFINITY;

		for (size_t i = 0; i < rows->dense.rows * width; i++) {
			if ((rows->slots ? rows->slots[i / width] : 0) != slot)
				continue;
			low = fmin(low, values[i]);
			high = fmax(high, values[i]);
		}
		for (size_t i = 0; i < rows->dense.rows * width; i++)
			if ((rows->slots ? rows->slots[i / width] : 0) == slot)
				values[i] = quantize((float)values[i], (float)low, (float)high,
						     widths->bits[slot]);
	}
}

static struct gnn_slotted draw_rows(struct rig *rig, const struct shape *shape, unsigned trial)
{
	unsigned flags = shape->layout | (trial % 3 == 1 ? RIG_INDEXED : 0);
	bool chunked = (trial + trial / (SHAPE_TRIALS / 2)) % 2;

	return (struct gnn_slotted){ rig_matrix(rig, shape->sources, shape->width, flags),
				     .slots = chunked ? draw_slots(rig, shape->sources) : NULL,
				     .chunk_count = chunked ? CHUNKS : 1 };
}

static void check_weights(struct rig *rig, uint32_t rows, uint32_t columns, unsigned bits)
{
	struct gnn_matrix weights = rig_matrix(rig, rows, columns, 0);
	struct gnn_matrix device = rig_device_matrix(rig, weights);
	struct gnn_matrix out = rig_matrix(rig, rows, columns, 0);
	double *want = rig_doubles(rig, &weights);
	double *own = rig_alloc(rig, rows, sizeof(*own));
	struct gnn_slotted column = { gnn_matrix_of(NULL, rows, 1), .chunk_count = 1 };

	for (size_t c = 0; c < columns; c++) {
		for (size_t r = 0; r < rows; r++)
			own[r] = want[r * columns + c];
		round_reference(own, &column, &(struct gnn_widths){ { (uint8_t)bits } });
		for (size_t r = 0; r < rows; r++)
			want[r * columns + c] = own[r];
	}
	GNN_RUN(rig->backend, quantize->round_columns, &device, bits, rig_device(rig, out.data));
	rig_expect(rig, "weights", &out, want, 0);
}

static void check_rows(struct rig *rig, unsigned trial)
{
	struct shape shape = shape_begin(rig, trial);
	struct gnn_slotted rows = draw_rows(rig, &shape, trial);
	struct site site = new_site(rig, (uint8_t)(1 + trial % 16), 5, 3);
	struct gnn_matrix out = rig_matrix(rig, shape.sources, shape.width, 0);
	double *want = rig_doubles(rig, &rows.dense);

	round_reference(want, &rows, &site.widths);
	observe(rig, &site, rows);
	round_into(rig, &site, rows, out.data);
	rig_expect(rig, "rows", &out, want, 0);
	check_weights(rig, 1 + trial * 3, shape.width, 1 + trial % 16);
}

/* Slots go by row and then, on the same grids, by column. */
static void check_sparse(struct rig *rig, bool chunked)
{
	rig_begin(rig, "sparse rows, %s chunks", chunked ? "in" : "without");

	struct gnn_slotted rows = { .sparse = rig_sparse(rig, 300, 300, 4, true),
				    .slots = chunked ? draw_slots(rig, 300) : NULL,
				    .chunk_count = chunked ? CHUNKS : 1 };
	const uint64_t *offsets = rows.sparse.offsets;
	struct site site = new_site(rig, 4, 5, 2);

	observe(rig, &site, rows);

	struct gnn_range *ranges = rig_fetch(rig, site.ranges, SLOTS * sizeof(*ranges));

	for (int transposed = 0; transposed < 2; transposed++) {
		float *out = rig_alloc(rig, offsets[300], sizeof(*out));
		double *want = rig_alloc(rig, offsets[300], sizeof(*want));

		for (uint32_t row = 0; row < 300; row++) {
			for (uint64_t e = offsets[row]; e < offsets[row + 1]; e++) {
				unsigned slot =
					chunked ? rows.slots[transposed ? rows.sparse.indices[e]
									: row]
						: 0;
				float value = rows.sparse.values[e];

				rig_assert(rig,
					   transposed || (value >= ranges[slot].low &&
							  value <= ranges[slot].high),
					   "a value lies outside its range");
				want[e] = quantize(value, ranges[slot].low, ranges[slot].high,
						   slot == CHUNKS ? 32 : site.widths.bits[slot]);
			}
		}
		rows.transposed = transposed;
		round_into(rig, &site, rows, out);
		rig_expect_floats(rig, "values", out, offsets[300], want, 0);
	}
}

void case_quantizer(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++)
		check_rows(rig, trial);
	check_sparse(rig, false);
	check_sparse(rig, true);
}

static void expect_ranges(struct rig *rig, const struct gnn_range *ranges,
			  const struct gnn_slotted *rows)
{
	const struct gnn_matrix *out = &rows->dense;
	struct gnn_range *got = rig_fetch(rig, ranges, SLOTS * sizeof(*got));
	float *values = rig_fetch(rig, out->data, sizeof(float) * out->rows * out->columns);

	for (unsigned slot = 0; slot <= rows->chunk_count; slot++) {
		float low = INFINITY;
		float high = -INFINITY;

		for (size_t i = 0; i < (size_t)out->rows * out->columns; i++) {
			if ((rows->slots ? rows->slots[i / out->columns] : 0) != slot)
				continue;
			low = fminf(low, values[i]);
			high = fmaxf(high, values[i]);
		}
		rig_assert(rig, got[slot].low == low && got[slot].high == high,
			   "slot %u spans %g to %g, not %g to %g", slot, got[slot].low,
			   got[slot].high, low, high);
	}
}

static void check_aggregate(struct rig *rig, unsigned trial)
{
	struct shape shape = shape_begin(rig, trial);
	struct gnn_slotted rows = draw_rows(rig, &shape, trial);
	struct site site = new_site(rig, 3, 5, 8);
	struct gnn_range *ranges = rig_alloc(rig, SLOTS, sizeof(*ranges));
	struct gnn_aggregate plain = { shape_edges(rig, &shape, trial % 4 < 2), trial % 4 == 3,
				       rows.dense, rig_matrix(rig, shape.targets, shape.width, 0) };
	double *rounded = rig_doubles(rig, &rows.dense);

	if (trial % 5 == 0) {
		plain.epilogue.addend = rig_matrix(rig, shape.targets, shape.width, 0);
		plain.epilogue.addend_gain = rig_floats(rig, 1);
	}

	struct gnn_rounded_aggregate job = { rig_device_aggregate(rig, plain),
					     rig_device(rig, rows.slots), rows.chunk_count,
					     rig_device(rig, site.grids), rig_device(rig, ranges) };

	round_reference(rounded, &rows, &site.widths);
	observe(rig, &site, rows);
	GNN_RUN(rig->backend, quantize->aggregate, &job);
	rig_expect(rig, "sums", &plain.out, rig_aggregate(rig, &plain, rounded), RIG_TOLERANCE);
	rows.dense = plain.out;
	expect_ranges(rig, ranges, &rows);
}

void case_rounded_aggregate(struct rig *rig)
{
	for (unsigned trial = 0; trial < SHAPE_TRIALS; trial++)
		check_aggregate(rig, trial);
}

/* Each chunk has the values 1 to 1000 above its base, and as many zeros if that is 0. */
static void check_clipping(struct rig *rig)
{
	static const double want[] = { 0, 990, 5002, 5999, 5001, 6000 };

	rig_begin(rig, "clipping");

	struct gnn_matrix values = rig_matrix(rig, 400, 10, 0);
	uint8_t *slots = rig_alloc(rig, 400, 1);
	struct site site = new_site(rig, 4, 8, 32);

	for (size_t i = 0; i < 4000; i++) {
		slots[i / 10] = (uint8_t)(i / 1000 % CHUNKS);
		values.data[i] = i >= 3000 ? 0 : (float)(i % 1000 + 1 + (i < 1000 ? 0 : 5000));
	}

	struct gnn_slotted rows = { values, .slots = slots, .chunk_count = CHUNKS };
	struct gnn_clip job = { on_device(rig, rows),
				site.widths,
				{ 0.0011F, 0.0101F },
				rig_device(rig, site.ranges) };

	observe(rig, &site, rows);
	GNN_RUN(rig->backend, quantize->clip, &job);
	GNN_RUN(rig->backend, quantize->negate_lows, job.ranges, CHUNKS);

	struct gnn_range *got = rig_fetch(rig, site.ranges, SLOTS * sizeof(*got));

	/* A bin is 0.98 wide, and the range keeps the whole of the last. */
	for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
		double below = want[2 * chunk] + got[chunk].low;
		double above = got[chunk].high - want[2 * chunk + 1];

		rig_assert(rig, below >= 0 && below < 0.98 && above >= 0 && above < 0.98,
			   "chunk %zu is clipped to %g and %g", chunk, -got[chunk].low,
			   got[chunk].high);
	}
}

/* Nodes have three ranks in turn, whose chances are 0.1, 0.3 and 0.5. */
static void check_protection(struct rig *rig)
{
	const uint32_t count = 3000;

	rig_begin(rig, "protection");

	struct gnn_chunk_mark *marks = rig_alloc(rig, count, sizeof(*marks));
	uint32_t *nodes = rig_distinct(rig, count, count);
	uint8_t *slots = rig_alloc(rig, count, 1);
	unsigned spared[3] = { 0 };

	for (uint32_t node = 0; node < count; node++)
		marks[node] = (struct gnn_chunk_mark){ node % 2, (uint8_t)(node % 3 * 255 / 2) };

	struct gnn_classify job = {
		count, CHUNKS, rig_device(rig, marks), { 0, 5, rig_device(rig, nodes) },
		0.1F,  0.5F,   rig_device(rig, slots)
	};

	GNN_RUN(rig->backend, quantize->classify, &job);
	slots = rig_fetch(rig, slots, count);
	for (uint32_t row = 0; row < count; row++) {
		spared[nodes[row] % 3] += slots[row] == CHUNKS;
		rig_assert(rig, slots[row] == CHUNKS || slots[row] == nodes[row] % 2,
			   "row %u has another chunk", row);
	}
	for (int rank = 0; rank < 3; rank++)
		rig_assert(rig, abs((int)spared[rank] - (100 + 200 * rank)) < 60,
			   "%u of 1000 nodes of rank %d are protected", spared[rank], rank);
}

/* A chunk that training never saw takes the range over all, and 0 can be kept exactly. */
static void check_fallbacks(struct rig *rig)
{
	static const float values[] = { -1, 0.5F, 0, 5 };

	rig_begin(rig, "an unseen chunk");

	struct site site = new_site(rig, 2, 2, 2);
	struct gnn_slotted rows = one_row(rig, values, 4);
	uint8_t *slots = rig_alloc(rig, 2, 1);
	struct gnn_settle job = { CHUNKS, site.widths, true,
				  .running = rig_device(rig, site.running),
				  .grids = rig_device(rig, site.grids) };

	slots[1] = 2;
	rows = (struct gnn_slotted){ gnn_matrix_of(rows.dense.data, 2, 2), .slots = slots,
				     .chunk_count = CHUNKS };
	observe(rig, &site, rows);
	settle(rig, &site, CHUNKS, false);
	rig_expect_floats(rig, "grids", (float *)site.grids, 12,
			  (double[]){ -1, 0.5, 3, -1, 2, 3, 0, 5.0 / 3, 3, 0, 1, 0 }, 1e-7);
	GNN_RUN(rig->backend, quantize->settle, &job);
	rig_expect_floats(rig, "grids through 0", (float *)site.grids, 12,
			  (double[]){ -1, 0.5, 3, 0, 2, 3, 0, 5.0 / 3, 3, 0, 1, 0 }, 1e-7);
}

void case_quantizer_ranges(struct rig *rig)
{
	check_clipping(rig);
	check_protection(rig);
	check_fallbacks(rig);
}
