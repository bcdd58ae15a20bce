#include "t/units/problem.h"

#include <math.h>

#include "t/units/check.h"
#include "trainer/network/weights.h"

static const uint32_t seeds[] = { 0, 1, 4, 5, 9, 14, 17, 22 };
static const float class_weights[PROBLEM_OUTPUTS] = { 0.4F, 1, 2.5F };

static void make_facts(struct gnn_graph *graph, uint64_t *state)
{
	const struct gnn_edges *edges = &graph->edges;
	float **facts = graph->facts;

	graph->position_width = 2;
	for (unsigned fact = GNN_FACT_DEGREE + 1; fact < GNN_FACT_COUNT; fact++)
		facts[fact] = zeroed(PROBLEM_NODES * gnn_fact_width(fact, 2), sizeof(float));
	for (uint32_t i = 0; i < 2 * PROBLEM_NODES; i++)
		facts[GNN_FACT_POSITION][i] = next_between(state, 0, 1);
	for (uint32_t row = 0; row < PROBLEM_NODES; row++) {
		facts[GNN_FACT_LOOPED_DEGREE][row] = facts[GNN_FACT_LOOP_WEIGHT][row] = 1;
		for (uint64_t edge = edges->offsets[row]; edge < edges->offsets[row + 1]; edge++) {
			float weight = edges->resident.data[GNN_WEIGHT_DATA][edge];

			if (edges->resident.sources[edge] == row) {
				facts[GNN_FACT_LOOP_WEIGHT][row] = weight;
			} else {
				facts[GNN_FACT_LOOPED_DEGREE][row]++;
				facts[GNN_FACT_LOOPED_WEIGHT][row] += weight;
			}
		}
		facts[GNN_FACT_LOOPED_WEIGHT][row] += facts[GNN_FACT_LOOP_WEIGHT][row];
	}
}

static void make_labels(struct gnn_graph *graph, const struct gnn_schema *schema, uint64_t *state)
{
	void *labels = zeroed(PROBLEM_NODES * PROBLEM_OUTPUTS, sizeof(float));

	for (uint32_t i = 0; i < PROBLEM_NODES * PROBLEM_OUTPUTS; i++) {
		if (schema->label_type == GNN_LABELS_CLASS)
			((uint32_t *)labels)[i] = next_below(state, PROBLEM_OUTPUTS);
		else if (schema->label_type == GNN_LABELS_MULTI)
			((int8_t *)labels)[i] = (int8_t)next_below(state, 2);
		else
			((float *)labels)[i] = next_between(state, -1, 1);
	}
	graph->labels = labels;
	graph->label_bytes = gnn_label_bytes(schema);
}

static void make_features(struct gnn_table *table, uint64_t *state)
{
	uint32_t cells = PROBLEM_NODES * table->width;
	struct gnn_csr *csr = &table->csr;
	struct gnn_error err;
	uint64_t count = 0;

	if (!table->sparse) {
		table->dense = zeroed(cells, sizeof(float));
		for (uint32_t i = 0; i < cells; i++)
			table->dense[i] = next_between(state, -1, 1);
		return;
	}
	require(gnn_csr_reserve(csr, PROBLEM_NODES, cells, 1, &err) == 0, &err);
	for (uint32_t i = 0; i < cells; i++) {
		csr->indices[count] = i % table->width;
		csr->values[count] = next_between(state, -1, 1);
		count += next_below(state, 2);
		csr->offsets[i / table->width + 1] = count;
	}
}

static void make_sampled_batch(struct problem *problem, const struct gnn_recipe *recipe,
			       enum reach reach)
{
	struct gnn_sampling sampling = { { recipe->hop_count, { 3, 2, 2 } }, .batch_size = 8 };
	struct gnn_schedule schedule =
		toy_schedule(&problem->toy, &problem->toy.resident, sampling, NULL);
	struct gnn_batch *batch = &problem->batch;
	struct gnn_sample *sample = &batch->sample;
	struct gnn_error err;

	schedule.seeds = seeds;
	schedule.seed_count = GNN_COUNT(seeds);
	for (unsigned h = 0; reach == ALL_NEIGHBORS && h < recipe->hop_count; h++)
		schedule.sampling.fanout.counts[h] = GNN_ALL_NEIGHBORS;
	require(gnn_schedule_produce(&schedule, 0, 1, sample, 0, &err) == 0 &&
			gnn_batch_gather(batch, recipe, &problem->graph, &err) == 0 &&
			gnn_rows_take(&batch->rows, &problem->table, sample->nodes,
				      gnn_shape_nodes(&sample->shape), &err) == 0 &&
			gnn_batch_prepare(batch, recipe, &err) == 0,
		&err);
	gnn_hopper_free(schedule.hopper);
}

static void make_batch(struct problem *problem, const struct variant *variant, enum reach reach)
{
	const struct gnn_network *network = problem->network;
	struct gnn_recipe recipe = {
		network, network->hop_count, gnn_block_facts(network),
		true,    &problem->schema,   variant->class_weights ? class_weights : NULL
	};
	struct gnn_row_list list = { seeds, 0, GNN_COUNT(seeds) };
	struct gnn_error err;

	if (reach == WHOLE_GRAPH)
		require(gnn_batch_of_graph(&problem->batch, &recipe, &problem->graph,
					   &problem->table, list, &err) == 0,
			&err);
	else
		make_sampled_batch(problem, &recipe, reach);
}

/* Constant starts would hide a forgotten factor of 1, and put rectifiers at their corners. */
static void make_values(struct problem *problem, uint64_t *state)
{
	const struct gnn_network *network = problem->network;
	float *values = problem->engine.arrays[GNN_VALUES];

	gnn_weights_start(network, 1, values);
	for (size_t i = 0; i < network->learned_count; i++)
		values[i] += next_between(state, -0.2, 0.3);
}

void problem_open(struct problem *problem, struct gnn_backend *backend,
		  const struct variant *variant, enum reach reach)
{
	enum gnn_label_type labels = variant->labels ? variant->labels : GNN_LABELS_CLASS;
	struct gnn_error err;
	uint64_t state = 0;

	*problem = (struct problem){
		.schema = { .label_type = labels, .label_width = PROBLEM_OUTPUTS },
		.weighs = variant->class_weights,
		.table = { variant->settings.in_width, variant->sparse },
		.network = gnn_network_new(&variant->settings, &err),
	};
	require(problem->network, &err);
	toy_open(&problem->toy, PROBLEM_NODES, 5);
	problem->graph.edges = problem->toy.resident;
	make_facts(&problem->graph, &state);
	make_labels(&problem->graph, &problem->schema, &state);
	make_features(&problem->table, &state);
	make_batch(problem, variant, reach);
	require(gnn_engine_open(&problem->engine, backend, problem->network, &variant->fitting,
				labels, &err) == 0,
		&err);
	make_values(problem, &state);
}

void problem_close(struct problem *problem)
{
	gnn_batch_clear(&problem->batch, NULL);
	gnn_engine_close(&problem->engine);
	gnn_network_free(problem->network);
	gnn_free(problem->table.dense);
	gnn_csr_clear(&problem->table.csr);
	for (unsigned fact = 0; fact < GNN_FACT_COUNT; fact++)
		gnn_free(problem->graph.facts[fact]);
	gnn_free(problem->graph.labels);
	toy_close(&problem->toy);
}

static double row_loss(enum gnn_label_type type, const float *logits, const void *label)
{
	double sum = 0;

	for (unsigned k = 0; k < PROBLEM_OUTPUTS; k++) {
		double logit = logits[k];

		if (type == GNN_LABELS_CLASS)
			sum += exp(logit - logits[*(const int32_t *)label]);
		else if (type == GNN_LABELS_MULTI)
			sum += log1p(exp(logit)) - ((const int8_t *)label)[k] * logit;
		else
			sum += pow(logit - ((const float *)label)[k], 2);
	}
	return type == GNN_LABELS_CLASS ? log(sum) : sum / PROBLEM_OUTPUTS;
}

double problem_loss(struct problem *problem)
{
	struct gnn_batch *batch = &problem->batch;
	const struct gnn_matrix *logits = &batch->logits;
	struct gnn_error err;
	double total = 0;
	double sum = 0;

	gnn_engine_differentiate(&problem->engine, batch, 7);
	require(gnn_backend_status(problem->engine.backend, &err) == 0, &err);
	for (uint32_t i = 0; i < logits->rows; i++) {
		size_t row = logits->index ? logits->index[i] : i;
		const void *label = batch->labels + i * problem->graph.label_bytes;
		double weight = problem->weighs ? class_weights[*(const int32_t *)label] : 1;

		sum += weight * row_loss(problem->schema.label_type,
					 logits->data + row * logits->stride, label);
		total += weight;
	}
	return sum / total;
}
