/*
 * The baseline for training from disk, as Ginex and GraphBolt do it: each row that the cache
 * lacks is read directly from an uncompressed file. It has every advantage: Belady's rule over
 * the whole stream, no rows pinned but the batch's own, rows aligned to sectors and read in file
 * order through a deep queue, and no charge for sampling, copying or computing.
 */
#include <stdio.h>

#include "bench/disk/direct.h"
#include "lib/ahead/belady.h"
#include "lib/memory.h"
#include "tools/cli.h"
#include "trainer/data/corpus.h"

#define DEPTH 512
#define SECTOR_BYTES 512

static uint32_t cache_rows;
static uint32_t timed_count = 10;

static const struct cli_option options[] = {
	{ "cache-rows", "N", cli_positive, &cache_rows, "the size of the cache" },
	{ "batches", "N", cli_positive, &timed_count, "how many to time, from the middle on (10)" },
	{ 0 },
};

static const struct cli_command command = {
	.name = "on_demand",
	.usage = "--cache-rows N FEATURE-FILE",
	.summary = "Time the reads of a batch stream's missing rows, one by one.",
	.example = "gnn-sample --epochs 1 graph | on_demand --cache-rows 2000000 raw/x.npy",
	.groups = (const struct cli_group[]){ { "Work", options }, { 0 } },
	.min_operands = 1,
	.max_operands = 1,
};

struct batch {
	uint32_t *nodes;
	uint32_t count;
	uint16_t *next_uses;
};

static struct batch batches[GNN_MAX_WINDOW];
static uint32_t batch_count;

static int read_batches(struct gnn_corpus *corpus, struct gnn_error *err)
{
	const struct gnn_stream_header *header = &corpus->header;
	uint32_t total = gnn_sampling_batches(&header->sampling, header->counts[GNN_TRAIN], true);
	struct gnn_sample sample = { 0 };
	int status = 0;

	while (status == 0 && batch_count < GNN_MIN(total, GNN_MAX_WINDOW)) {
		struct gnn_batch_id id = { GNN_TRAIN, batch_count };
		struct batch *batch = &batches[batch_count++];

		status = gnn_stream_read_sample(corpus->stream, header, id, &sample, err);
		*batch = (struct batch){ sample.nodes, gnn_shape_nodes(&sample.shape) };
		sample.nodes = NULL;
		if (status == 0)
			status = GNN_GROW(batch->next_uses, batch->count, err);
	}
	gnn_sample_clear(&sample);
	return status;
}

static int time_batches(struct gnn_belady *belady, struct transfers transfers,
			struct gnn_error *err)
{
	uint32_t first = batch_count / 2;
	uint32_t end = GNN_MIN(first + timed_count, batch_count);
	struct gnn_cache_plan plan = { 0 };
	double total = 0;
	double rows = 0;
	int status = 0;

	gnn_belady_start_window(belady);
	for (uint32_t i = batch_count; i-- > 0;)
		gnn_belady_foresee(belady, i, batches[i].nodes, batches[i].count,
				   batches[i].next_uses);
	for (uint32_t i = 0; status == 0 && i < end; i++) {
		const struct batch *batch = &batches[i];
		double seconds = 0;

		status = gnn_belady_plan(belady, i, batch->nodes, batch->count, batch->next_uses,
					 &plan, err);
		transfers.blocks = plan.cold_rows;
		transfers.count = i < first ? 0 : plan.cold_count;
		if (status == 0 && transfers.count)
			status = time_transfers(&transfers, &seconds, err);
		total += seconds;
		rows += (double)transfers.count;
	}
	gnn_cache_plan_clear(&plan);
	if (status == 0)
		printf("{\"batch_seconds\":%g,\"batch_rows\":%.0f}\n", total / (end - first),
		       rows / (end - first));
	return status;
}

static int measure(struct gnn_corpus *corpus, const char *path, struct gnn_error *err)
{
	uint64_t row_bytes = corpus->summary.schema.feature_width * sizeof(float);
	struct transfers transfers = { path, false, row_bytes, .depth = DEPTH };
	struct gnn_belady *belady;
	int status;

	if (!corpus->stream || !cache_rows || !row_bytes || row_bytes % SECTOR_BYTES)
		return gnn_fail_misuse(
			err, "give --cache-rows, and a stream with rows of whole sectors");
	if (read_batches(corpus, err) < 0)
		return -1;
	belady = gnn_belady_new(corpus->summary.node_count, cache_rows, 1, err);
	status = belady ? time_batches(belady, transfers, err) : -1;
	gnn_belady_free(belady);
	return status;
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct gnn_corpus corpus = { 0 };
	int status = gnn_corpus_open(&corpus, NULL, true, &cli->env, err);

	if (status == 0)
		status = measure(&corpus, cli->operands[0], err);
	for (uint32_t i = 0; i < batch_count; i++) {
		gnn_free(batches[i].nodes);
		gnn_free(batches[i].next_uses);
	}
	gnn_corpus_close(&corpus);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
