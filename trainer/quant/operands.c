#include "trainer/quant/operands.h"

#include "kernels/maximum.h"

/* With more edges a source, storing X̃ is cheaper than rounding it for every edge. */
#define FUSED_EDGES 4

/* The targets are the first sources, so one pass finds the ranges of both. */
static void measure_input(const struct gnn_step *step)
{
	struct gnn_pass *pass = step->pass;
	struct gnn_slotted sources = gnn_step_rows(step, pass->input.dense);
	struct gnn_slotted targets = gnn_step_rows(step, pass->targets.dense);
	struct gnn_slotted rest = sources;
	const uint32_t first = targets.dense.rows;
	struct gnn_range *own = step->ranges[GNN_SITE_SECOND];

	if (gnn_backend_failed(pass->backend))
		return;
	rest.dense = gnn_matrix_rows(sources.dense, first, sources.dense.rows - first);
	rest.slots = step->slots ? step->slots + first : NULL;
	GNN_RUN(pass->backend, quantize->measure, &targets, NULL, own);
	GNN_RUN(pass->backend, quantize->measure, &rest, own, step->ranges[GNN_SITE_SOURCES]);
	gnn_step_refine(step, GNN_SITE_SOURCES, &sources);
	if (gnn_step_has_root(step))
		gnn_step_refine(step, GNN_SITE_SECOND, &targets);
}

void gnn_step_settle_input(const struct gnn_step *step)
{
	gnn_step_settle(step, GNN_SITE_SOURCES);
	if (gnn_step_has_root(step))
		gnn_step_settle(step, GNN_SITE_SECOND);
}

/* X̃ of the targets, which sage rounds again. It goes to `out`, if that is given. */
static struct gnn_matrix round_own(const struct gnn_step *step, float *out)
{
	struct gnn_matrix targets = step->pass->targets.dense;
	struct gnn_round job = { gnn_step_rows(step, targets), step->grids[GNN_SITE_SOURCES],
				 step->grids[GNN_SITE_SECOND], out };

	if (gnn_step_is_gin(step))
		return gnn_step_round(step, GNN_SITE_SOURCES, targets, NULL);
	if (!gnn_step_has_root(step))
		return (struct gnn_matrix){ 0 };
	if (!out && !gnn_step_rounds(step, GNN_SITE_SOURCES))
		return gnn_step_round(step, GNN_SITE_SECOND, targets, NULL);
	if (!out)
		job.out = gnn_temporary(step->pass, targets.rows, targets.columns).data;
	GNN_RUN(step->pass->backend, quantize->round, &job);
	return gnn_matrix_of(job.out, targets.rows, targets.columns);
}

static struct gnn_matrix stored_sources(const struct gnn_step *step)
{
	struct gnn_pass *pass = step->pass;

	if (pass->messages.data)
		return pass->messages;
	return gnn_step_round(step, GNN_SITE_SOURCES, pass->input.dense, NULL);
}

/* These three fill pass->gathered. The way back from a maximum needs it and its input again. */
static void gather_maximum(const struct gnn_step *step, bool kept)
{
	struct gnn_pass *pass = step->pass;
	struct gnn_maximum job = { pass->block.edges, stored_sources(step), pass->gathered };

	if (kept && gnn_step_rounds(step, GNN_SITE_FIRST))
		job.out = gnn_temporary(pass, job.out.rows, job.out.columns);

	struct gnn_slotted rows = gnn_step_rows(step, job.out);

	GNN_RUN(pass->backend, maximum->forward, &job);
	gnn_step_observe(step, GNN_SITE_FIRST, &rows);
	gnn_step_round(step, GNN_SITE_FIRST, job.out, pass->gathered.data);
	pass->saved[GNN_SAVED_ROUNDED] = job.in;
	pass->saved[GNN_SAVED_INNER] = job.out;
}

static void gather_stored(const struct gnn_step *step, struct gnn_matrix own)
{
	struct gnn_pass *pass = step->pass;
	struct gnn_slotted rows = gnn_step_rows(step, pass->gathered);
	struct gnn_aggregate job = gnn_step_aggregation(step, pass->block.edges,
							stored_sources(step), own, pass->gathered);

	GNN_RUN(pass->backend, core->aggregate, &job);
	if (!pass->messages.data && gnn_step_rounds(step, GNN_SITE_SOURCES))
		gnn_release(pass, job.in.data);
	gnn_step_observe(step, GNN_SITE_FIRST, &rows);
	gnn_step_round(step, GNN_SITE_FIRST, pass->gathered, pass->gathered.data);
}

static void gather_fused(const struct gnn_step *step, struct gnn_matrix own)
{
	struct gnn_pass *pass = step->pass;
	struct gnn_slotted rows = gnn_step_rows(step, pass->gathered);
	struct gnn_rounded_aggregate job = {
		gnn_step_aggregation(step, pass->block.edges, pass->input.dense, own,
				     pass->gathered),
		step->slots,
		step->quantization->chunk_count,
		step->grids[GNN_SITE_SOURCES],
		step->ranges[GNN_SITE_FIRST],
	};

	GNN_RUN(pass->backend, quantize->aggregate, &job);
	if (pass->training)
		gnn_step_refine(step, GNN_SITE_FIRST, &rows);
	gnn_step_settle(step, GNN_SITE_FIRST);
	gnn_step_round(step, GNN_SITE_FIRST, pass->gathered, pass->gathered.data);
}

static bool fuses(const struct gnn_step *step)
{
	const struct gnn_sparse *edges = &step->pass->block.edges;

	return !step->pass->messages.data && gnn_step_rounds(step, GNN_SITE_SOURCES) &&
	       edges->rows < edges->columns &&
	       edges->entry_count <= FUSED_EDGES * (uint64_t)edges->columns;
}

void gnn_step_round_operands(const struct gnn_step *step, float *own)
{
	struct gnn_pass *pass = step->pass;

	if (pass->training)
		measure_input(step);
	gnn_step_settle_input(step);
	pass->saved[GNN_SAVED_OWN] = round_own(step, own);
	if (gnn_step_takes_maximum(step))
		gather_maximum(step, pass->training);
	else if (fuses(step))
		gather_fused(step, pass->saved[GNN_SAVED_OWN]);
	else
		gather_stored(step, pass->saved[GNN_SAVED_OWN]);
}
