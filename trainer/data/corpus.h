/* What a command works on: a dataset, a batch stream over a dataset, or a stream that has it all.
 */
#ifndef GNN_TRAINER_DATA_CORPUS_H
#define GNN_TRAINER_DATA_CORPUS_H

#include "formats/frames/stream.h"
#include "formats/store/split.h"
#include "trainer/data/features.h"
#include "trainer/data/feed.h"

/* What is known of the data as a whole. The statistics are there once they have been surveyed. */
struct gnn_summary {
	uint64_t digests[2]; /* of the dataset and the split */
	uint32_t node_count;
	uint32_t counts[GNN_ROLE_COUNT];
	struct gnn_schema schema;
	uint32_t position_width;
	uint32_t data_widths[GNN_EDGE_DATA_COUNT];

	struct gnn_transform statistics;
	float reaches[GNN_PSEUDO_GIVEN + 1];
	uint32_t *class_counts; /* among the training nodes */

	/* What a complete stream says to plan for; zero if it does not. */
	struct gnn_sample_shape typical[GNN_ROLE_COUNT];
	uint32_t mean_entries; /* of sparse features */
};

/* It starts zeroed, and may be closed after any failure. */
struct gnn_corpus {
	const struct gnn_env *env;
	struct gnn_env reading; /* with a pool of its own, so that scans do not take the kernels' */
	const char *name;
	struct gnn_summary summary;

	int fd;
	struct gnn_frame_reader *stream;
	struct gnn_stream_header header;

	struct gnn_dataset *dataset; /* NULL for a complete stream, as is all that follows */
	struct gnn_split *split;
	struct gnn_graph graph;
	struct gnn_features features;
	struct gnn_table table;
	struct gnn_hopper *hopper;
};

/* NULL and "-" are stdin. */
int gnn_corpus_open(struct gnn_corpus *corpus, const char *operand, bool may_be_stream,
		    const struct gnn_env *env, struct gnn_error *err);
void gnn_corpus_close(struct gnn_corpus *corpus);

/* Loads the split in use; or makes one that trains on every node. */
int gnn_corpus_use_split(struct gnn_corpus *corpus, const char *name, struct gnn_error *err);
int gnn_corpus_use_all(struct gnn_corpus *corpus, struct gnn_error *err);

/* Stored features if there are any, else those that stand in for them. */
struct gnn_feature_choice gnn_corpus_features(const struct gnn_corpus *corpus);

struct gnn_demand {
	bool edges;
	unsigned edge_data;
	unsigned facts;
	bool labels;
	struct gnn_feature_choice features; /* of width 0 for none */
	enum gnn_sampler_method method;
};

/* Opens the graph and the features, and loads the edges if they leave enough room. */
int gnn_corpus_load(struct gnn_corpus *corpus, const struct gnn_demand *demand,
		    struct gnn_error *err);

struct gnn_survey {
	bool minimum;
	bool moments;
	bool classes;
	unsigned pseudos; /* a bit for each */
};

int gnn_corpus_survey(struct gnn_corpus *corpus, struct gnn_survey survey, struct gnn_error *err);

/* What some work needs beside the corpus, as that now lies. */
struct gnn_needs {
	uint64_t memory;       /* to run well */
	uint64_t least_memory; /* to run at all */
	uint64_t device;
	const char *purpose; /* of least_memory */
};

struct gnn_needs gnn_feed_needs(const struct gnn_feed_spec *spec, uint64_t reserve);

/* For parts of the work that take turns. */
void gnn_needs_include(struct gnn_needs *needs, struct gnn_needs part);

struct gnn_work {
	struct gnn_backend *backend; /* may be NULL */
	void *context;
	struct gnn_needs (*needs)(void *context);
};

/* Puts the edges and corpus->table where the work has room beside them, or names a budget. */
int gnn_corpus_place(struct gnn_corpus *corpus, const struct gnn_work *work, struct gnn_error *err);

/* Loads all of corpus->table: on a GPU if there is one and the rows are dense, else in memory. */
int gnn_corpus_load_table(struct gnn_corpus *corpus, struct gnn_backend *backend,
			  struct gnn_error *err);

/*
 * Starts a spec for batches of one part of the split, through `schedule`, which the caller keeps.
 * The shapes come from sampling the first few.
 */
int gnn_corpus_schedule(struct gnn_corpus *corpus, const struct gnn_sampling *sampling,
			enum gnn_role role, struct gnn_schedule *schedule,
			struct gnn_feed_spec *spec, struct gnn_error *err);

/* Says what is resident, and what a run of `batches` will read and write. */
void gnn_corpus_announce(const struct gnn_corpus *corpus, const struct gnn_feed_spec *spec,
			 uint32_t batches);

/* The scratch space that a feed may plan for. */
uint64_t gnn_scratch_share(const struct gnn_env *env);

#endif
