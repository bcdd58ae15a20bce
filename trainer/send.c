#include "trainer/send.h"

#include <string.h>

#include "lib/memory.h"
#include "trainer/data/payload.h"

#define WRITING_BYTES GNN_MIB

struct sender {
	struct gnn_corpus *corpus;
	struct gnn_stream_header header;
	struct gnn_frame_writer *writer;
	struct gnn_schedule schedules[GNN_ROLE_COUNT];
	struct gnn_feed_spec specs[GNN_ROLE_COUNT];
	uint64_t sent; /* training batches */
};

static uint32_t batch_count(const struct sender *sender, enum gnn_role role)
{
	return gnn_sampling_batches(&sender->header.sampling, sender->header.counts[role],
				    role == GNN_TRAIN);
}

static unsigned possible_pseudos(const struct gnn_summary *summary)
{
	unsigned pseudos = 1 << GNN_PSEUDO_DEGREE;

	if (summary->position_width)
		pseudos |= 1 << GNN_PSEUDO_CARTESIAN;
	if (summary->position_width == 2)
		pseudos |= 1 << GNN_PSEUDO_POLAR;
	return summary->data_widths[GNN_ATTRIBUTE_DATA] ? pseudos | 1 << GNN_PSEUDO_GIVEN : pseudos;
}

static int load(struct sender *sender, struct gnn_error *err)
{
	struct gnn_corpus *corpus = sender->corpus;
	const struct gnn_summary *summary = &corpus->summary;
	struct gnn_demand demand = { .edges = true,
				     .edge_data = ~0U,
				     .method = sender->header.sampling.method };
	struct gnn_survey survey = { true, true, summary->schema.label_type == GNN_LABELS_CLASS,
				     possible_pseudos(summary) };

	if (!sender->header.complete)
		return gnn_corpus_load(corpus, &demand, err);
	if (summary->schema.label_type == GNN_LABELS_NONE)
		return gnn_fail(err, "%s has no labels to send; see gnn-import --labels",
				corpus->name);
	demand.facts = gnn_payload_facts(summary);
	demand.labels = true;
	demand.features = gnn_corpus_features(corpus);
	if (gnn_corpus_load(corpus, &demand, err) < 0 || gnn_corpus_survey(corpus, survey, err) < 0)
		return -1;
	corpus->table = gnn_features_table(&corpus->features, &(struct gnn_transform){ 0 }, true);
	return 0;
}

static unsigned role_count(const struct sender *sender)
{
	return sender->header.complete ? GNN_ROLE_COUNT : 1;
}

static int schedule(struct sender *sender, struct gnn_error *err)
{
	struct gnn_corpus *corpus = sender->corpus;
	const struct gnn_sampling *sampling = &sender->header.sampling;
	bool complete = sender->header.complete;

	for (unsigned role = 0; role < role_count(sender); role++) {
		struct gnn_feed_spec *spec = &sender->specs[role];

		spec->recipe.hop_count = sampling->fanout.hop_count;
		spec->recipe.facts = complete ? gnn_payload_facts(&corpus->summary) : 0;
		spec->recipe.labels = complete ? &corpus->summary.schema : NULL;
		spec->count = batch_count(sender, role) * (complete ? 1ULL : sampling->epochs);
		if (gnn_corpus_schedule(corpus, sampling, role, &sender->schedules[role], spec,
					err) < 0)
			return -1;
	}
	return 0;
}

static struct gnn_needs needs_of(void *context)
{
	const struct sender *sender = context;
	struct gnn_needs needs = { 0 };

	for (unsigned role = 0; role < role_count(sender); role++)
		gnn_needs_include(&needs, gnn_feed_needs(&sender->specs[role], WRITING_BYTES));
	return needs;
}

static int plan(struct sender *sender, struct gnn_error *err)
{
	struct gnn_corpus *corpus = sender->corpus;
	struct gnn_work work = { NULL, sender, needs_of };

	if (schedule(sender, err) < 0 || gnn_corpus_place(corpus, &work, err) < 0)
		return -1;
	for (unsigned role = 0; role < role_count(sender); role++)
		if (gnn_feed_fit(&sender->specs[role], WRITING_BYTES,
				 gnn_scratch_share(corpus->env), err) < 0)
			return -1;
	gnn_corpus_announce(corpus, &sender->specs[GNN_TRAIN], batch_count(sender, GNN_TRAIN));
	return 0;
}

static int send_header(struct sender *sender, struct gnn_error *err)
{
	struct gnn_summary *summary = &sender->corpus->summary;
	char *manifest = gnn_dataset_manifest(sender->corpus->dataset, err);
	char *schema = manifest ? gnn_schema_encode(&summary->schema, err) : NULL;
	int status = -1;

	for (unsigned role = 0; role < GNN_ROLE_COUNT; role++)
		summary->typical[role] = sender->specs[role].typical;
	summary->mean_entries = sender->corpus->table.mean_entries;
	if (schema) {
		gnn_stream_add_header(sender->writer, &sender->header, manifest);
		if (sender->header.complete)
			gnn_payload_add_summary(sender->writer, summary, schema);
		status = gnn_frame_write(sender->writer, err);
	}
	gnn_free(schema);
	gnn_free(manifest);
	return status;
}

static int send_batch(struct sender *sender, struct gnn_batch_id id, struct gnn_batch *batch,
		      struct gnn_error *err)
{
	uint64_t total = (uint64_t)batch_count(sender, GNN_TRAIN) * sender->header.sampling.epochs;

	gnn_stream_add_sample(sender->writer, &id, &batch->sample);
	if (sender->header.complete)
		gnn_payload_add_batch(sender->writer, &sender->corpus->summary, batch);
	sender->sent += id.role == GNN_TRAIN;
	gnn_show_progress(sender->corpus->env, "sampling", "batches", sender->sent, total);
	return gnn_frame_write(sender->writer, err);
}

/* Every epoch's validation batches are the same ones, under new numbers. */
static int send_role(struct sender *sender, enum gnn_role role, uint32_t epoch,
		     struct gnn_error *err)
{
	struct gnn_feed_spec *spec = &sender->specs[role];
	uint64_t first = epoch * spec->count;
	struct gnn_feed *feed;
	int status = 0;

	spec->first = role == GNN_TRAIN ? first : 0;
	feed = gnn_feed_open(spec, err);
	if (!feed)
		return -1;
	for (uint64_t i = 0; status == 0 && i < spec->count; i++) {
		struct gnn_batch *batch = gnn_feed_next(feed, err);

		status = batch ? send_batch(sender, (struct gnn_batch_id){ role, first + i }, batch,
					    err)
			       : -1;
	}
	gnn_feed_close(feed);
	return status;
}

static int send_all(struct sender *sender, struct gnn_error *err)
{
	if (!sender->header.complete)
		return send_role(sender, GNN_TRAIN, 0, err);
	for (uint32_t epoch = 0; epoch < sender->header.sampling.epochs; epoch++)
		if (send_role(sender, GNN_TRAIN, epoch, err) < 0 ||
		    send_role(sender, GNN_VALID, epoch, err) < 0)
			return -1;
	return send_role(sender, GNN_TEST, 0, err);
}

int gnn_send_batches(struct gnn_corpus *corpus, const struct gnn_sampling *sampling, bool complete,
		     int fd, const char *name, struct gnn_error *err)
{
	const struct gnn_summary *summary = &corpus->summary;
	struct sender sender = { corpus, { *sampling, summary->node_count, .complete = complete } };
	int status = -1;

	memcpy(sender.header.counts, summary->counts, sizeof(summary->counts));
	memcpy(sender.header.data_widths, summary->data_widths, sizeof(summary->data_widths));
	if (summary->counts[GNN_TRAIN] == 0)
		return gnn_fail(err, "the split of %s has no training nodes; run gnn-split again",
				corpus->name);
	if (load(&sender, err) < 0 || plan(&sender, err) < 0)
		return -1;
	sender.writer = gnn_frame_writer_open(GNN_STREAM_FRAMES, fd, name, err);
	if (sender.writer && send_header(&sender, err) == 0 && send_all(&sender, err) == 0)
		status = gnn_frame_write(sender.writer, err);
	gnn_frame_writer_close(sender.writer);
	return status;
}
