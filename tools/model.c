#include "tools/model.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "tools/cli.h"
#include "tools/table.h"
#include "trainer/model.h"
#include "trainer/network/weights.h"

struct listing {
	bool json;
	bool started;
};

int model_is_file(const char *operand, struct gnn_error *err)
{
	return gnn_frames_detect(GNN_MODEL_FRAMES, operand, err);
}

/* Reads the first byte of a file or a pipe, and leaves it there. Others give none. */
static ssize_t peek(int fd, unsigned char *byte)
{
	off_t place = lseek(fd, 0, SEEK_CUR);
	ssize_t count = 0;
	int copy[2];

	if (place >= 0)
		return pread(fd, byte, 1, place);
	if (pipe(copy) < 0)
		return -1;
	if (tee(fd, copy[1], 1, 0) == 1)
		count = read(copy[0], byte, 1);
	close(copy[0]);
	close(copy[1]);
	return count;
}

/* Frames start with a byte that no text does, and their reader checks the rest. */
int model_is_file_or_stdin(const char *operand, struct gnn_error *err)
{
	unsigned char byte = 0;

	if (operand && !cli_is_standard(operand))
		return model_is_file(operand, err);
	if (peek(STDIN_FILENO, &byte) < 0)
		return gnn_fail_errno(err, "cannot read standard input");
	return byte == 0x89;
}

static void start_item(struct listing *listing, const char *name)
{
	if (listing->json)
		printf("%s\"%s\":", listing->started ? "," : "{", name);
	else
		printf("%s%-12s ", listing->started ? "\n" : "", name);
	listing->started = true;
}

static void list_word(struct listing *listing, const char *name, const char *word)
{
	start_item(listing, name);
	printf(listing->json ? "\"%s\"" : "%s", word);
}

static void list_number(struct listing *listing, const char *name, uint64_t number)
{
	start_item(listing, name);
	printf("%llu", (unsigned long long)number);
}

static void list_flag(struct listing *listing, const char *name, bool flag)
{
	start_item(listing, name);
	fputs(flag ? "true" : "false", stdout);
}

static void list_numbers(struct listing *listing, const char *name, const uint32_t *numbers,
			 uint32_t count)
{
	start_item(listing, name);
	json_counts(stdout, numbers, count);
}

static void list_splines(struct listing *listing, const struct gnn_settings *settings)
{
	static const char *const pseudos[] = { "degree", "cartesian", "polar", "given" };
	uint32_t closed[GNN_MAX_DIMENSIONS];
	uint32_t closed_count = 0;

	for (uint32_t d = 0; d < settings->dimensions; d++)
		if (settings->closed[d])
			closed[closed_count++] = d + 1;
	list_word(listing, "pseudo", pseudos[settings->pseudo]);
	list_number(listing, "degree", settings->spline_degree);
	list_numbers(listing, "kernel_size", settings->kernel_size, settings->dimensions);
	list_numbers(listing, "closed", closed, closed_count);
}

static void list_quantization(struct listing *listing, const struct gnn_quantization *quantization)
{
	uint32_t bits[GNN_MAX_CHUNKS];

	list_number(listing, "act_bits", quantization->act_bits);
	list_number(listing, "weight_bits", quantization->weight_bits);
	list_number(listing, "agg_bits", quantization->agg_bits);
	start_item(listing, "mean_bits");
	printf("%.7g", gnn_mean_bits(quantization));
	list_word(listing, "quant_order",
		  quantization->order == GNN_ORDER_PROJECT ? "project" : "aggregate");
	if (!quantization->by_chunk)
		return;
	for (uint32_t chunk = 0; chunk < quantization->chunk_count; chunk++)
		bits[chunk] = quantization->act_widths.bits[chunk];
	list_numbers(listing, "chunk_ends", quantization->ends, quantization->chunk_count);
	list_numbers(listing, "chunk_bits", bits, quantization->chunk_count);
}

static uint64_t count_parameters(const struct gnn_network *network)
{
	uint64_t count = 0;

	for (unsigned i = 0; i < network->weight_count; i++)
		count += network->weights[i].spec->buffer ? 0
							  : gnn_weight_size(&network->weights[i]);
	return count;
}

static void list_real(struct listing *listing, const char *name, double number)
{
	start_item(listing, name);
	printf("%.15g", number);
}

static void list_pinsage(struct listing *listing, const struct gnn_model *model)
{
	static const char *const losses[] = { "margin", "softmax" };
	const struct gnn_settings *settings = &model->settings;
	const struct gnn_item_settings *items = &settings->items;

	list_word(listing, "kind", "model");
	list_word(listing, "model", settings->model);
	list_number(listing, "layers", settings->layers);
	list_number(listing, "hidden", settings->hidden);
	list_number(listing, "items", items->count);
	list_number(listing, "features", settings->in_width);
	list_numbers(listing, "neighbors", items->neighbors, settings->layers);
	list_number(listing, "walks", items->walking.walks);
	list_number(listing, "walk_length", items->walking.length);
	list_real(listing, "stop_probability", items->walking.stop);
	list_number(listing, "history", items->history.length);
	list_real(listing, "history_decay", items->history.decay);
	list_word(listing, "loss", losses[items->loss]);
	list_word(listing, "metric", gnn_metric_names[model->judging.metric]);
	list_number(listing, "parameters", count_parameters(model->network));
	puts(listing->json ? "}" : "");
}

static void list_model(struct listing *listing, const struct gnn_model *model)
{
	static const char *const reductions[] = { "", "mean", "sum", "max" };
	static const char *const norms[] = { "none", "layer", "batch" };
	static const char *const origins[] = { "stored", "degree", "random" };
	static const char *const scalings[] = { "none", "normalize", "standardize" };
	const struct gnn_settings *settings = &model->settings;

	list_word(listing, "kind", "model");
	list_word(listing, "model", settings->model);
	list_number(listing, "layers", settings->layers);
	list_number(listing, "hidden", settings->hidden);
	list_number(listing, "heads", settings->heads);
	if (settings->reduction)
		list_word(listing, "aggregate", reductions[settings->reduction]);
	list_word(listing, "norm", norms[settings->norm]);
	list_flag(listing, "skip", settings->skip);
	list_flag(listing, "weighted", settings->weighted);
	if (model->network->needs.coordinates)
		list_splines(listing, settings);
	if (gnn_is_quantized(&settings->quantization))
		list_quantization(listing, &settings->quantization);
	list_number(listing, "features", settings->in_width);
	list_word(listing, "input", origins[model->features.origin]);
	list_word(listing, "scaling", scalings[model->transform.scaling]);
	list_number(listing, "classes", settings->out_width);
	list_word(listing, "label_type", gnn_label_type_name(model->schema.label_type));
	list_word(listing, "metric", gnn_metric_names[model->judging.metric]);
	list_number(listing, "parameters", count_parameters(model->network));
	puts(listing->json ? "}" : "");
}

int model_info(const char *path, bool json, const struct gnn_env *env, struct gnn_error *err)
{
	struct gnn_model model = { 0 };
	int status = gnn_model_load(&model, path, env, err);

	if (status == 0 && gnn_is_pinsage(&model.settings))
		list_pinsage(&(struct listing){ json }, &model);
	else if (status == 0)
		list_model(&(struct listing){ json }, &model);
	gnn_model_clear(&model);
	return status;
}

int model_export(const char *path, const char *output, const struct gnn_env *env,
		 struct gnn_error *err)
{
	struct gnn_model model = { 0 };
	int status;

	if (gnn_path_same(path, output))
		return gnn_fail(err, "%s is the input; name another output", output);
	status = gnn_model_load(&model, path, env, err);
	if (status == 0)
		status = gnn_weights_export(model.network, model.values, output, err);
	if (status == 0 && model.transform.scaling != GNN_SCALING_NONE)
		gnn_note(env,
			 "the weights expect features scaled as in training; see gnnmill-model(5)");
	gnn_model_clear(&model);
	return status;
}

int model_schema(const char *path, struct gnn_schema *schema, const struct gnn_env *env,
		 struct gnn_error *err)
{
	struct gnn_model model = { 0 };
	int status = gnn_model_load(&model, path, env, err);

	if (status == 0)
		status = gnn_schema_copy(schema, &model.schema, err);
	gnn_model_clear(&model);
	return status;
}
