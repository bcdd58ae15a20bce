#include "tools/predict/items.h"

#include <string.h>

#include "formats/store/ids.h"
#include "lib/bitset.h"
#include "tools/recommend/items.h"
#include "tools/table.h"
#include "tools/train/shared.h"
#include "trainer/pinsage/layers.h"

#define PIECE_ITEMS 1024

struct writer {
	struct items items;
	uint64_t *wanted; /* NULL for all */
	uint32_t count;
	struct gnn_output *output;
	struct gnn_id_reader *ids; /* NULL unless the table is printed */
	struct table table;
	float *rows;
	float biases[PIECE_ITEMS];
};

static int check_request(const struct request *request, struct gnn_error *err)
{
	const char *refused = CLI_FIRST_GIVEN("score", "probabilities", "logits");

	if (refused)
		return gnn_fail_misuse(err, "pinsage has no labels, so it takes no --%s", refused);
	if (device.precision == GNN_PRECISION_INT8)
		return gnn_fail_misuse(err, "pinsage is not quantised; drop --precision int8");
	if (!request->embeddings)
		return gnn_fail_misuse(err,
				       "pinsage labels nothing; give --embeddings FILE.npy, or "
				       "use gnn-recommend");
	if (request_role(request) != GNN_ROLE_COUNT)
		return gnn_fail_misuse(
			err, "--nodes: the split is of events; give all, or a file of items");
	return 0;
}

static int choose_items(struct writer *writer, const struct gnn_corpus *corpus,
			const struct request *request, struct gnn_error *err)
{
	writer->count = corpus->summary.node_count;
	if (!request_list(request))
		return 0;
	writer->wanted = request_read_list(request, corpus, &writer->count, err);
	return writer->wanted ? 0 : -1;
}

static int open_outputs(struct writer *writer, uint32_t width, struct gnn_corpus *corpus,
			const struct cli *cli, const struct request *request, struct gnn_error *err)
{
	writer->output = request_create_array(request, cli, corpus, request->embeddings,
					      writer->count, width, err);
	if (!writer->output || GNN_GROW(writer->rows, (uint64_t)PIECE_ITEMS * width, err) < 0)
		return -1;
	if (cli_is_standard(request->embeddings))
		return 0;
	writer->ids = gnn_id_reader_open(corpus->dataset, GNN_IDS_ASCENDING, err);
	return writer->ids ? 0 : -1;
}

static int print_item(struct writer *writer, uint32_t item, float bias, struct gnn_error *err)
{
	struct gnn_id_text id;

	if (gnn_id_reader_get(writer->ids, item, &id, err) < 0)
		return -1;
	table_text(&writer->table, id.text, id.bytes);
	table_number(&writer->table, "%.9g", bias);
	table_end_row(&writer->table);
	return 0;
}

static int write_piece(struct writer *writer, uint32_t first, uint32_t count, struct gnn_error *err)
{
	struct gnn_backend *backend = writer->items.backend;
	struct gnn_matrix rows = gnn_matrix_rows(writer->items.embeddings.rows, first, count);
	const float *biases = gnn_item_biases(writer->items.engine.network).data + first;
	size_t row_bytes = rows.columns * sizeof(float);
	size_t kept = 0;

	GNN_RUN(backend, memory->download, writer->rows, rows.data, count * row_bytes);
	GNN_RUN(backend, memory->download, writer->biases, biases, count * sizeof(float));
	if (gnn_backend_status(backend, err) < 0)
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		if (writer->wanted && !gnn_bitset_has(writer->wanted, first + i))
			continue;
		memmove(writer->rows + kept++ * rows.stride, writer->rows + i * rows.stride,
			row_bytes);
		if (writer->ids && print_item(writer, first + i, writer->biases[i], err) < 0)
			return -1;
	}
	return gnn_output_append(writer->output, writer->rows, kept * row_bytes, err);
}

static int write_all(struct writer *writer, struct gnn_error *err)
{
	uint32_t total = writer->items.embeddings.rows.rows;

	cli_clear_progress();
	if (writer->ids) {
		table_string(&writer->table, "id");
		table_string(&writer->table, "bias");
		table_end_row(&writer->table);
	}
	for (uint32_t first = 0; first < total; first += PIECE_ITEMS)
		if (write_piece(writer, first, GNN_MIN(PIECE_ITEMS, total - first), err) < 0)
			return -1;
	return cli_flush(err) < 0 ? -1 : gnn_output_commit(writer->output, err);
}

static int predict(struct writer *writer, struct gnn_model *model, struct gnn_corpus *corpus,
		   const struct cli *cli, const struct request *request, struct gnn_error *err)
{
	double start;
	double seconds;

	if (check_request(request, err) < 0 ||
	    gnn_catalog_load_for(&writer->items.catalog, corpus, split_name, model,
				 cli->operands[0], err) < 0 ||
	    choose_items(writer, corpus, request, err) < 0 ||
	    open_outputs(writer, model->settings.hidden, corpus, cli, request, err) < 0)
		return -1;
	start = gnn_now();
	if (items_embed(&writer->items, model, &cli->env, 1, err) < 0)
		return -1;
	seconds = gnn_now() - start;
	if (write_all(writer, err) < 0)
		return -1;
	request_note_times(request, &cli->env, seconds);
	return 0;
}

int predict_items(struct gnn_model *model, struct gnn_corpus *corpus, const struct cli *cli,
		  const struct request *request, struct gnn_error *err)
{
	struct writer writer = { .table = { stdout, request->csv } };
	int status = predict(&writer, model, corpus, cli, request, err);

	gnn_output_close(writer.output);
	gnn_id_reader_close(writer.ids);
	gnn_free(writer.rows);
	gnn_free(writer.wanted);
	items_close(&writer.items);
	return status;
}
