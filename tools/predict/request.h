/* What gnn-predict was asked for, and what its two kinds of model share in doing it. */
#ifndef GNN_TOOLS_PREDICT_REQUEST_H
#define GNN_TOOLS_PREDICT_REQUEST_H

#include "lib/file.h"
#include "tools/cli.h"
#include "trainer/data/corpus.h"
#include "trainer/model.h"

struct request {
	const char *nodes; /* "all", a part of the split, or a file of ids */
	bool probabilities;
	bool score;
	enum gnn_metric metric;
	const char *positive;
	bool csv;
	const char *logits;
	const char *embeddings;
	bool profile;
	double started;
};

/* The part of the split that --nodes names, or GNN_ROLE_COUNT. */
unsigned request_role(const struct request *request);

/* The file that --nodes names, or NULL. */
const char *request_list(const struct request *request);

/* The set of the nodes in that file, for gnn_free, and their count. */
uint64_t *request_read_list(const struct request *request, const struct gnn_corpus *corpus,
			    uint32_t *count, struct gnn_error *err);

/* Starts an npy file of floats, unless it would replace an input. */
struct gnn_output *request_create_array(const struct request *request, const struct cli *cli,
					const struct gnn_corpus *corpus, const char *path,
					uint32_t rows, uint32_t width, struct gnn_error *err);

/* `seconds` is the time of the inference alone. */
void request_note_times(const struct request *request, const struct gnn_env *env, double seconds);

#endif
