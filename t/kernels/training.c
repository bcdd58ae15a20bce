/* Losses and optimizers. */
#include <math.h>

#include "kernels/cpu/cpu.h"
#include "t/kernels/cases.h"

/* The loss of one row, by its definition. */
static double row_loss(const struct gnn_loss *job, uint32_t row, const double *logits)
{
	const size_t count = job->logits.columns;
	const int32_t *classes = job->targets;
	const float *targets = job->targets;
	double sum = 0;

	if (job->weights[row] == 0)
		return 0;
	for (size_t c = 0; c < count; c++) {
		double x = logits[c];
		double target = job->kind == GNN_SOFTMAX_LOSS ? 0 : targets[row * count + c];

		if (job->kind == GNN_SOFTMAX_LOSS)
			sum += exp(x - logits[classes[row]]);
		else if (job->kind == GNN_SIGMOID_LOSS)
			sum += target * log1p(exp(-x)) + (1 - target) * log1p(exp(x));
		else
			sum += (x - target) * (x - target);
	}
	return job->weights[row] * (job->kind == GNN_SOFTMAX_LOSS ? log(sum) : sum / (double)count);
}

static double central_difference(const struct gnn_loss *job, uint32_t row, double *logits,
				 uint32_t column)
{
	const double step = 1e-4;
	const double logit = logits[column];
	double rise;

	logits[column] = logit + step;
	rise = row_loss(job, row, logits);
	logits[column] = logit - step;
	rise -= row_loss(job, row, logits);
	logits[column] = logit;
	return rise / (2 * step);
}

static struct gnn_loss make_loss(struct rig *rig, enum gnn_loss_kind kind, uint32_t rows,
				 uint32_t width, float scale)
{
	unsigned flags = rig_below(rig, 4);
	struct gnn_loss job = { .kind = kind };
	float *weights = rig_floats(rig, rows);
	int32_t *classes = rig_alloc(rig, rows, sizeof(*classes));
	float *values = rig_alloc(rig, (size_t)rows * width, sizeof(*values));

	job.logits = rig_matrix(rig, rows, width, flags);
	job.gradient = rig_matrix(rig, rows, width, flags);
	job.gradient.index = job.logits.index;
	job.weights = weights;
	job.losses = rig_floats(rig, rows + 1);
	job.targets = kind == GNN_SOFTMAX_LOSS ? (const void *)classes : values;
	for (uint32_t r = 0; r < rows; r++) {
		float *logits = gnn_matrix_row(&job.logits, r);

		classes[r] = (int32_t)rig_below(rig, width);
		for (uint32_t c = 0; c < width; c++) {
			values[(size_t)r * width + c] = (float)rig_below(rig, 2);
			logits[c] *= scale;
		}

		/* A row that does not count needs no valid target. */
		if (r % 5 == 4) {
			weights[r] = 0;
			classes[r] = -1;
			values[(size_t)r * width] = NAN;
		}
	}
	return job;
}

static void run_loss(struct rig *rig, const struct gnn_loss *job)
{
	struct gnn_loss device = { job->kind,
				   rig_device_matrix(rig, job->logits),
				   rig_device(rig, job->targets),
				   rig_device(rig, job->weights),
				   rig_device(rig, job->losses),
				   rig_device_matrix(rig, job->gradient) };

	GNN_RUN(rig->backend, core->loss, &device);
}

static void check_loss(struct rig *rig, const struct gnn_loss *job)
{
	const uint32_t rows = job->logits.rows;
	const uint32_t width = job->logits.columns;
	double *logits = rig_doubles(rig, &job->logits);
	double *losses = rig_alloc(rig, rows, sizeof(*losses));
	double *slopes = rig_alloc(rig, (size_t)rows * width, sizeof(*slopes));

	run_loss(rig, job);
	for (uint32_t r = 0; r < rows; r++, logits += width) {
		losses[r] = row_loss(job, r, logits);
		for (uint32_t c = 0; c < width; c++)
			slopes[(size_t)r * width + c] = central_difference(job, r, logits, c);
	}
	rig_expect_floats(rig, "losses", job->losses, rows, losses, RIG_TOLERANCE);
	rig_expect(rig, "gradient", &job->gradient, slopes, RIG_TOLERANCE);
}

void case_loss(struct rig *rig)
{
	static const struct {
		uint32_t rows;
		uint32_t width;
		float scale;
	} shapes[] = { { 0, 3, 1 },  { 9, 1, 3 },    { 33, 2, 1 },  { 70, 7, 200 },
		       { 5, 16, 5 }, { 11, 40, 10 }, { 2, 172, 4 }, { 900, 3, 2 } };

	for (int kind = GNN_SOFTMAX_LOSS; kind <= GNN_SQUARED_LOSS; kind++) {
		for (size_t i = 0; i < GNN_COUNT(shapes) - rig->small; i++) {
			rig_begin(rig, "kind %d: %u by %u", kind, shapes[i].rows, shapes[i].width);

			struct gnn_loss job =
				make_loss(rig, (enum gnn_loss_kind)kind, shapes[i].rows,
					  shapes[i].width, shapes[i].scale);

			check_loss(rig, &job);
		}
	}
}

/* The values, the gradients and the two moments, one after another. */
static void update_reference(const struct gnn_update *job, double *state)
{
	const size_t count = job->count;

	for (double *value = state; value < state + count; value++) {
		double slope = value[count] + job->weight_decay * *value;

		if (job->optimizer == GNN_ADAM) {
			double *mean = value + 2 * count;
			double *square = value + 3 * count;

			*mean = 0.9 * *mean + 0.1 * slope;
			*square = 0.999 * *square + 0.001 * slope * slope;
			slope = *mean / (1 - pow(0.9, (double)job->step)) /
				(sqrt(*square / (1 - pow(0.999, (double)job->step))) + 1e-8);
		}
		*value -= job->learning_rate * slope;
		value[count] = 0;
	}
}

void case_update(struct rig *rig)
{
	const uint32_t counts[] = { 0, 1, 37, 1027, rig->small ? 300 : 40001 };

	for (unsigned trial = 0; trial < 2 * GNN_COUNT(counts); trial++) {
		const uint32_t count = counts[trial / 2];
		struct gnn_update job = { .optimizer = trial % 2 ? GNN_SGD : GNN_ADAM,
					  .count = count,
					  .learning_rate = 0.1F,
					  .weight_decay = trial % 3 ? 0.05F : 0,
					  .step = trial % 4 ? 1 : 30 };

		rig_begin(rig, "trial %u: %u values", trial, count);

		struct gnn_matrix state = rig_matrix(rig, 4, count, RIG_PADDED);

		for (float *square = gnn_matrix_row(&state, 3), *end = square + count; square < end;
		     square++)
			*square = fabsf(*square) + 0.01F;
		job.values = rig_device(rig, state.data);
		job.gradients = job.values + state.stride;
		job.moments[0] = job.values + 2 * state.stride;
		job.moments[1] = job.values + 3 * state.stride;
		GNN_RUN(rig->backend, core->update, &job);

		double *want = rig_doubles(rig, &state);

		update_reference(&job, want);
		rig_expect(rig, "state", &state, want, RIG_TOLERANCE / 10);
	}
}

/* Training that has diverged must be seen to have. */
void case_not_a_number(struct rig *rig)
{
	for (int kind = GNN_SOFTMAX_LOSS; kind <= GNN_SQUARED_LOSS; kind++) {
		struct gnn_loss job = make_loss(rig, (enum gnn_loss_kind)kind, 1, 19, 1);
		struct gnn_epilogue epilogue = { .activation = kind % 2 ? GNN_ELU : GNN_RELU };
		float *row = gnn_matrix_row(&job.logits, 0);

		row[5] = NAN;

		struct gnn_matrix logits = gnn_matrix_of(rig_device(rig, row), 1, 19);

		GNN_RUN(rig->backend, core->map, &logits, &logits, &epilogue);
		run_loss(rig, &job);
		rig_assert(rig, isnan(*(float *)rig_fetch(rig, job.losses, sizeof(float))),
			   "loss %d is a number", kind);
	}
}
