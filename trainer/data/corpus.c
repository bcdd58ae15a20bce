#include "trainer/data/corpus.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/store/events/events.h"
#include "lib/file.h"
#include "lib/memory.h"
#include "trainer/data/payload.h"

#define MANIFEST_PIECE 16384
#define READING_BYTES (4 * GNN_MIB)

static int summarize(struct gnn_corpus *corpus, struct gnn_error *err)
{
	const struct gnn_contents *contents = gnn_dataset_contents(corpus->dataset);
	struct gnn_summary *summary = &corpus->summary;

	corpus->name = gnn_dataset_path(corpus->dataset);
	summary->digests[0] = gnn_dataset_digest(corpus->dataset);
	summary->node_count = contents->node_count;
	summary->position_width = contents->arrays[GNN_POSITIONS].width;
	summary->data_widths[GNN_WEIGHT_DATA] = contents->arrays[GNN_EDGE_WEIGHTS].width;
	summary->data_widths[GNN_ATTRIBUTE_DATA] = contents->arrays[GNN_EDGE_ATTRIBUTES].width;
	return gnn_schema_copy(&summary->schema, &contents->schema, err);
}

static int open_stream(struct gnn_corpus *corpus, struct gnn_error *err)
{
	const struct gnn_summary *summary = &corpus->summary;
	const char *manifest;
	uint64_t bytes;

	corpus->stream = gnn_frame_reader_open(GNN_STREAM_FRAMES, corpus->fd, corpus->name,
					       corpus->env, err);
	if (!corpus->stream || gnn_stream_read_header(corpus->stream, &corpus->header, err) < 0)
		return -1;
	if (corpus->header.complete)
		return gnn_payload_read_summary(corpus->stream, &corpus->header, &corpus->summary,
						err);
	manifest = gnn_frame_find(corpus->stream, "manifest", GNN_U8, &bytes);
	if (!manifest)
		return gnn_frame_refuse(corpus->stream, "manifest", err);
	corpus->dataset =
		gnn_dataset_open_text(manifest, bytes, corpus->name, &corpus->reading, err);
	if (!corpus->dataset && err->code == ENOMEM)
		return -1;
	if (!corpus->dataset)
		return gnn_fail_adding(
			err, " (a stream needs no dataset if gnn-sample is given --features)");
	if (summarize(corpus, err) < 0)
		return -1;
	if (corpus->header.node_count != summary->node_count ||
	    memcmp(corpus->header.data_widths, summary->data_widths,
		   sizeof(summary->data_widths)) != 0)
		return gnn_frame_refuse(corpus->stream, "node_count", err);
	return 0;
}

/* Reads on from the `bytes` in *text, but not far into what is plainly no manifest. */
static int read_manifest(const struct gnn_corpus *corpus, char **text, size_t *bytes,
			 struct gnn_error *err)
{
	int64_t more;

	do {
		if (GNN_GROW(*text, *bytes + MANIFEST_PIECE, err) < 0)
			return -1;
		more = gnn_read(corpus->fd, *text + *bytes, MANIFEST_PIECE, corpus->name, err);
		if (more < 0)
			return -1;
		*bytes += (size_t)more;
	} while (more == MANIFEST_PIECE && !memcmp(*text, GNN_MANIFEST_MAGIC, GNN_MAGIC_BYTES));
	return 0;
}

static int open_manifest(struct gnn_corpus *corpus, const char *start, size_t bytes,
			 struct gnn_error *err)
{
	char *text = gnn_alloc(bytes, 1, err);

	if (!text)
		return -1;
	memcpy(text, start, bytes);
	if (read_manifest(corpus, &text, &bytes, err) == 0)
		corpus->dataset =
			gnn_dataset_open_text(text, bytes, corpus->name, &corpus->reading, err);
	gnn_free(text);
	return corpus->dataset ? summarize(corpus, err) : -1;
}

static int open_by_content(struct gnn_corpus *corpus, struct gnn_error *err)
{
	char start[GNN_MAGIC_BYTES] = "";
	int64_t bytes = gnn_read(corpus->fd, start, sizeof(start), corpus->name, err);

	if (bytes < 0)
		return -1;
	if (gnn_frames_have_magic(GNN_STREAM_FRAMES, start, (size_t)bytes))
		return open_stream(corpus, err);
	return open_manifest(corpus, start, (size_t)bytes, err);
}

int gnn_corpus_open(struct gnn_corpus *corpus, const char *operand, bool may_be_stream,
		    const struct gnn_env *env, struct gnn_error *err)
{
	bool standard = !operand || strcmp(operand, "-") == 0;
	struct stat status;

	corpus->env = env;
	corpus->reading = *env;
	corpus->reading.pool = gnn_pool_new(gnn_pool_size(env->pool), err);
	if (!corpus->reading.pool)
		return -1;
	if (!may_be_stream ||
	    (!standard && (stat(operand, &status) < 0 || S_ISDIR(status.st_mode)))) {
		corpus->dataset = gnn_dataset_open(operand, &corpus->reading, err);
		return corpus->dataset ? summarize(corpus, err) : -1;
	}
	corpus->name = standard ? "standard input" : operand;
	corpus->fd = standard ? STDIN_FILENO : open(operand, O_RDONLY | O_CLOEXEC);
	if (corpus->fd < 0)
		return gnn_fail_errno(err, "cannot open %s", operand);
	return open_by_content(corpus, err);
}

void gnn_corpus_close(struct gnn_corpus *corpus)
{
	gnn_hopper_free(corpus->hopper);
	gnn_table_close(&corpus->table);
	gnn_features_close(&corpus->features);
	gnn_graph_close(&corpus->graph);
	gnn_split_free(corpus->split);
	gnn_dataset_close(corpus->dataset);
	gnn_frame_reader_close(corpus->stream);
	if (corpus->fd > STDIN_FILENO)
		close(corpus->fd);
	gnn_summary_clear(&corpus->summary);
	gnn_pool_free(corpus->reading.pool);
}

int gnn_corpus_use_split(struct gnn_corpus *corpus, const char *name, struct gnn_error *err)
{
	struct gnn_summary *summary = &corpus->summary;

	if (!corpus->dataset)
		return 0;
	corpus->split = gnn_split_load(corpus->dataset, name, err);
	if (!corpus->split)
		return -1;
	summary->digests[1] = corpus->split->digest;
	memcpy(summary->counts, corpus->split->counts, sizeof(summary->counts));
	if (corpus->stream &&
	    memcmp(corpus->header.counts, summary->counts, sizeof(summary->counts)) != 0)
		return gnn_frame_refuse(corpus->stream, "split_counts", err);
	return 0;
}

int gnn_corpus_use_all(struct gnn_corpus *corpus, struct gnn_error *err)
{
	uint32_t count = corpus->summary.node_count;

	corpus->split = gnn_alloc(1, sizeof(*corpus->split), err);
	if (!corpus->split || GNN_GROW(corpus->split->nodes[GNN_TRAIN], count, err) < 0)
		return -1;
	for (uint32_t node = 0; node < count; node++)
		corpus->split->nodes[GNN_TRAIN][node] = node;
	corpus->split->counts[GNN_TRAIN] = count;
	corpus->summary.counts[GNN_TRAIN] = count;
	return 0;
}

struct gnn_feature_choice gnn_corpus_features(const struct gnn_corpus *corpus)
{
	uint32_t width = corpus->summary.schema.feature_width;

	if (width)
		return (struct gnn_feature_choice){ GNN_FEATURES_STORED, width };
	return (struct gnn_feature_choice){ GNN_FEATURES_DEGREE, GNN_DEGREE_FEATURES };
}

/* Sampling from disk scans the edges at every hop, so they have the first claim on memory. */
static int place_edges(struct gnn_corpus *corpus, const struct gnn_demand *demand,
		       struct gnn_error *err)
{
	uint64_t bytes = gnn_graph_edge_bytes(&corpus->graph);
	uint64_t available = gnn_memory_available();
	uint64_t features = 0;

	if (demand->features.width) {
		gnn_features_table(&corpus->features, &(struct gnn_transform){ 0 }, true);
		features = gnn_features_bytes(&corpus->features);
	}
	if (bytes <= available / 4 || bytes + features <= available / 3 * 2)
		return gnn_graph_load_edges(&corpus->graph, err);
	return 0;
}

/* What is held for every node, and the buffers that read it. */
static int require_node_memory(const struct gnn_corpus *corpus, const struct gnn_demand *demand,
			       struct gnn_error *err)
{
	const struct gnn_summary *summary = &corpus->summary;
	const struct gnn_contents *contents = gnn_dataset_contents(corpus->dataset);
	uint64_t each = sizeof(uint64_t);

	if (demand->features.width && contents->arrays[GNN_SPARSE_OFFSETS].width)
		each += sizeof(uint64_t);
	if (demand->labels)
		each += gnn_label_bytes(&summary->schema);
	for (unsigned fact = GNN_FACT_LOOPED_DEGREE; fact < GNN_FACT_COUNT; fact++)
		if (demand->facts & (1U << fact))
			each += gnn_fact_width(fact, summary->position_width) * sizeof(float);
	return gnn_memory_require(each * summary->node_count + READING_BYTES, "opening the graph",
				  err);
}

int gnn_corpus_load(struct gnn_corpus *corpus, const struct gnn_demand *demand,
		    struct gnn_error *err)
{
	struct gnn_graph *graph = &corpus->graph;

	if (!corpus->dataset)
		return 0;
	if (gnn_dataset_need_graph(corpus->dataset, "a model of nodes", err) < 0 ||
	    require_node_memory(corpus, demand, err) < 0 ||
	    gnn_graph_open(graph, corpus->dataset, demand->edge_data, err) < 0 ||
	    (demand->labels && gnn_graph_load_labels(graph, err) < 0) ||
	    (demand->features.width &&
	     gnn_features_open(&corpus->features, graph, demand->features, err) < 0) ||
	    (demand->edges && place_edges(corpus, demand, err) < 0) ||
	    gnn_graph_load_facts(graph, demand->facts, err) < 0)
		return -1;
	corpus->hopper = gnn_hopper_new(&graph->edges, demand->method, corpus->reading.pool, err);
	return corpus->hopper ? 0 : -1;
}

static int count_classes(struct gnn_corpus *corpus, struct gnn_error *err)
{
	struct gnn_summary *summary = &corpus->summary;
	const uint32_t *classes = (const void *)corpus->graph.labels;
	const uint32_t *nodes = corpus->split->nodes[GNN_TRAIN];

	if (GNN_GROW(summary->class_counts, summary->schema.label_width, err) < 0)
		return -1;
	for (uint32_t i = 0; i < summary->counts[GNN_TRAIN]; i++)
		if (classes[nodes[i]] < summary->schema.label_width)
			summary->class_counts[classes[nodes[i]]]++;
	return 0;
}

int gnn_corpus_survey(struct gnn_corpus *corpus, struct gnn_survey survey, struct gnn_error *err)
{
	struct gnn_summary *summary = &corpus->summary;
	struct gnn_features *features = &corpus->features;

	if (!corpus->dataset)
		return 0;
	for (unsigned pseudo = 0; pseudo < GNN_COUNT(summary->reaches); pseudo++)
		if ((survey.pseudos & (1U << pseudo)) &&
		    gnn_graph_reach(&corpus->graph, pseudo, &summary->reaches[pseudo], err) < 0)
			return -1;
	if (survey.minimum && gnn_features_minimum(features, &summary->statistics.minimum, err) < 0)
		return -1;
	if (survey.moments &&
	    gnn_features_moments(features, corpus->split->nodes[GNN_TRAIN],
				 summary->counts[GNN_TRAIN], &summary->statistics, err))
		return -1;
	return survey.classes ? count_classes(corpus, err) : 0;
}
