#include "tools/predict/nodes.h"

#include "kernels/collective.h"
#include "lib/bitset.h"
#include "lib/ranks/premises.h"
#include "tools/cli/ranks.h"
#include "tools/predict/print.h"
#include "tools/train/shared.h"
#include "trainer/infer/predict.h"
#include "trainer/ranks/relay.h"

struct prediction {
	const struct request *request;
	struct gnn_model *model;
	struct gnn_corpus *corpus;
	struct gnn_backend *backend;
	struct gnn_inference inference;
	struct gnn_relay relay;
	uint32_t *listed;

	struct gnn_id_reader *ids; /* NULL unless labels are printed */
	struct printer printer;
	bool has_header;
	struct gnn_scorer scorer;
	struct gnn_output *logits;
	struct gnn_output *embeddings;
	double receiving_seconds;
};

static int read_nodes(struct prediction *self, struct gnn_error *err)
{
	uint32_t bound = self->corpus->summary.node_count;
	uint32_t count = 0;
	uint64_t *set = request_read_list(self->request, self->corpus, &count, err);
	int status = set ? GNN_GROW(self->listed, count, err) : -1;

	for (uint32_t i = 0; status == 0 && i < count; i++)
		self->listed[i] = gnn_bitset_next(set, i ? self->listed[i - 1] + 1 : 0, bound);
	gnn_free(set);
	self->inference.nodes = (struct gnn_row_list){ self->listed, 0, count };
	return status;
}

static int choose_nodes(struct prediction *self, struct gnn_error *err)
{
	struct gnn_corpus *corpus = self->corpus;
	const char *list = request_list(self->request);
	unsigned role = request_role(self->request);

	if (list)
		return cli_share_input(list, err) < 0 ? -1 : read_nodes(self, err);
	self->inference.nodes.count = corpus->summary.node_count;
	if (role == GNN_ROLE_COUNT)
		return 0;
	if (gnn_corpus_use_split(corpus, split_name, err) < 0)
		return -1;
	self->inference.nodes.rows = corpus->split->nodes[role];
	self->inference.nodes.count = corpus->split->counts[role];
	return 0;
}

static int open_scorer(struct prediction *self, struct gnn_error *err)
{
	const struct gnn_schema *schema = &self->model->schema;
	struct gnn_judging judging = self->model->judging;
	enum gnn_metric metric = cli_given("metric") ? self->request->metric : judging.metric;

	if (self->corpus->summary.schema.label_type == GNN_LABELS_NONE ||
	    self->model->random_labels)
		return gnn_fail(err,
				"%s has no labels of the model's to score against; drop --score",
				self->corpus->name);
	if (gnn_judging_change(&judging, metric, self->request->positive, schema, err) < 0)
		return -1;
	if (judging.metric == GNN_METRIC_ACCURACY)
		cli_warn_ignored(self->corpus->env, "positive",
				 "accuracy is about all classes; see --metric");
	if (!cli_given("nodes"))
		gnn_note(self->corpus->env,
			 "scoring all labelled nodes; --nodes test leaves out those trained on");
	if (gnn_scorer_open(&self->scorer, judging, schema, err) < 0)
		return -1;
	return gnn_scorer_reserve(&self->scorer, self->inference.nodes.count, err);
}

static int write_rows(struct gnn_output *output, const float *rows, size_t count,
		      struct gnn_error *err)
{
	if (!gnn_all_finite(rows, count))
		return gnn_fail(err, "the model's output is not finite; the features or weights of "
				     "this graph are far larger than those it was trained on");
	return output ? gnn_output_append(output, rows, count * sizeof(*rows), err) : 0;
}

/* The header waits for the first row, so that most failures print nothing. */
static int start_table(struct prediction *self, struct gnn_error *err)
{
	if (!self->ids || self->has_header)
		return 0;
	self->has_header = true;
	return print_header(&self->printer, err);
}

static int score_rows(struct prediction *self, const uint32_t *nodes, uint32_t count,
		      const float *rows, struct gnn_error *err)
{
	const struct gnn_graph *graph = &self->corpus->graph;
	size_t width = self->model->settings.out_width;

	for (uint32_t i = 0; i < count; i++)
		if (gnn_scorer_add(&self->scorer, rows + i * width,
				   graph->labels + nodes[i] * graph->label_bytes, err) < 0)
			return -1;
	return 0;
}

static int receive_logits(void *context, const uint32_t *nodes, uint32_t count, const float *rows,
			  struct gnn_error *err)
{
	struct prediction *self = context;
	size_t width = self->model->settings.out_width;
	double start = gnn_now();

	if (write_rows(self->logits, rows, count * width, err) < 0)
		return -1;
	cli_clear_progress();
	if (start_table(self, err) < 0)
		return -1;
	if (self->request->score && score_rows(self, nodes, count, rows, err) < 0)
		return -1;
	if (self->ids && print_predictions(&self->printer, self->ids, nodes, count, rows, err) < 0)
		return -1;
	self->receiving_seconds += gnn_now() - start;
	return cli_flush(err);
}

static uint32_t embedding_width(const struct gnn_network *network)
{
	return network->units[network->unit_count - 1].layer.in_width;
}

static int receive_embeddings(void *context, const uint32_t *nodes, uint32_t count,
			      const float *rows, struct gnn_error *err)
{
	struct prediction *self = context;
	double start = gnn_now();
	int status = write_rows(self->embeddings, rows,
				(size_t)count * embedding_width(self->model->network), err);

	(void)nodes;
	self->receiving_seconds += gnn_now() - start;
	return status;
}

static int create_array(struct prediction *self, const struct cli *cli, const char *path,
			uint32_t width, struct gnn_output **output, struct gnn_error *err)
{
	if (!path)
		return 0;
	*output = request_create_array(self->request, cli, self->corpus, path,
				       self->inference.nodes.count, width, err);
	return *output ? 0 : -1;
}

static int open_outputs(struct prediction *self, const struct cli *cli, struct gnn_error *err)
{
	const struct request *request = self->request;
	const struct gnn_model *model = self->model;

	if (request->embeddings && model->network->unit_count == 1)
		return gnn_fail(err, "a model of one layer has no embeddings; take its --logits");
	if (request->probabilities && model->schema.label_type == GNN_LABELS_NUMBER)
		return gnn_fail_misuse(err,
				       "the model predicts numbers, which have no --probabilities");
	if (create_array(self, cli, request->logits, model->settings.out_width, &self->logits,
			 err) < 0 ||
	    create_array(self, cli, request->embeddings, embedding_width(model->network),
			 &self->embeddings, err) < 0)
		return -1;
	self->printer = (struct printer){
		{ stdout, request->csv }, &model->schema, request->probabilities, cli->env.pool
	};
	if (request->score)
		return open_scorer(self, err);
	if (cli_is_standard(request->logits) || cli_is_standard(request->embeddings))
		return 0;
	self->ids = gnn_id_reader_open(self->corpus->dataset, GNN_IDS_ASCENDING, err);
	return self->ids ? 0 : -1;
}

static int compare_ranks(const struct prediction *self, struct gnn_error *err)
{
	const struct gnn_row_list *nodes = &self->inference.nodes;
	const struct gnn_premise chosen = { "nodes", nodes->rows,
					    nodes->rows ? nodes->count * sizeof(*nodes->rows) : 0 };

	return gnn_ranks_compare(&chosen, 1, err);
}

/* Every rank infers its share of the nodes, and rank 0 receives them all. */
static int infer(struct prediction *self, const struct cli *cli, double *seconds,
		 struct gnn_error *err)
{
	struct gnn_model *model = self->model;

	self->inference.context = self;
	self->inference.logits = receive_logits;
	self->inference.embeddings = self->request->embeddings ? receive_embeddings : NULL;
	self->inference.int8 = device.precision == GNN_PRECISION_INT8;
	if (self->inference.int8)
		device.device = GNN_DEVICE_CPU;
	self->backend = gnn_backend_open_in_turn(device, &cli->env, err);
	if (!self->backend)
		return -1;
	warn_of_inference_device(self->backend, &cli->env);
	self->inference.cusparse =
		device.kernels == GNN_KERNELS_CUSPARSE && !self->backend->host_memory;
	if (gnn_relay_open(&self->relay, &self->inference, model->settings.out_width,
			   embedding_width(model->network), &cli->env, err) < 0 ||
	    gnn_predict(model, self->corpus, self->backend, self->request->score && gnn_rank() == 0,
			&self->relay.own, seconds, err) < 0)
		return -1;
	*seconds -= self->receiving_seconds;
	return gnn_relay_finish(&self->relay, err);
}

static int finish_outputs(struct prediction *self, struct gnn_error *err)
{
	if (start_table(self, err) < 0)
		return -1;
	if (self->request->score)
		print_scores(&self->printer, &self->scorer);
	if (cli_flush(err) < 0 ||
	    (self->embeddings && gnn_output_sync(self->embeddings, err) < 0) ||
	    (self->logits && gnn_output_commit(self->logits, err) < 0))
		return -1;
	return self->embeddings ? gnn_output_commit(self->embeddings, err) : 0;
}

static int predict(struct prediction *self, const struct cli *cli, struct gnn_error *err)
{
	const struct gnn_corpus *corpus = self->corpus;
	double seconds;

	if (split_name && request_role(self->request) == GNN_ROLE_COUNT)
		return gnn_fail_misuse(err, "--split is for --nodes train, valid or test");
	if (gnn_model_accepts(self->model, gnn_dataset_contents(corpus->dataset), err) < 0)
		return gnn_fail_at(err, "%s does not fit %s", corpus->name, cli->operands[0]);
	if (choose_nodes(self, err) < 0 || compare_ranks(self, err) < 0 ||
	    (gnn_rank() == 0 && open_outputs(self, cli, err) < 0) ||
	    infer(self, cli, &seconds, err) < 0)
		return -1;
	if (gnn_rank() != 0)
		return 0;
	if (finish_outputs(self, err) < 0)
		return -1;
	request_note_times(self->request, &cli->env, seconds);
	return 0;
}

int predict_nodes(struct gnn_model *model, struct gnn_corpus *corpus, const struct cli *cli,
		  const struct request *request, struct gnn_error *err)
{
	struct prediction self = { request, model, corpus };
	int status = predict(&self, cli, err);

	gnn_output_close(self.logits);
	gnn_output_close(self.embeddings);
	gnn_scorer_close(&self.scorer);
	printer_clear(&self.printer);
	gnn_id_reader_close(self.ids);
	gnn_relay_close(&self.relay);
	gnn_free(self.listed);
	gnn_table_close(&corpus->table); /* it may lie on the device */
	gnn_backend_close(self.backend);
	return status;
}
