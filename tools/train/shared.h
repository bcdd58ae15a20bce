/* The options and operands that the commands which sample, train or apply a model share. */
#ifndef GNN_TOOLS_TRAIN_SHARED_H
#define GNN_TOOLS_TRAIN_SHARED_H

#include "kernels/backend.h"
#include "lib/sample/schedule.h"
#include "tools/cli.h"
#include "trainer/data/corpus.h"

extern struct gnn_sampling sampling;
extern const char *split_name;
extern const struct cli_option sampling_options[];

extern struct gnn_backend_options device;
extern const struct cli_option device_options[];

/* Before parsing: adds int8 to the choices of --precision. */
void offer_int8(void);

/* Parses up to `most` whole numbers from `least`; -1 is UINT32_MAX if `least` is -1. */
int parse_numbers(const char *text, long least, uint32_t *numbers, uint32_t most, uint32_t *count,
		  struct gnn_error *err);

/* Ten neighbours a hop. */
struct gnn_fanout default_fanout(uint32_t hop_count);

/* Warns of --device-memory where the CPU was asked for. */
void warn_of_device_memory(const struct gnn_env *env);

/* Warns of that, and of --kernels that inference on this back end will not run. */
void warn_of_inference_device(const struct gnn_backend *backend, const struct gnn_env *env);

/* For the operands MODEL [DATASET], and a file of ids, which may be NULL. */
int check_model_operands(const struct cli *cli, const char *list, struct gnn_error *err);

/* As gnn_corpus_open, on every rank; it fails unless they all see the same dataset. */
int open_shared_corpus(struct gnn_corpus *corpus, const char *operand, bool may_be_stream,
		       const struct gnn_env *env, struct gnn_error *err);

#endif
