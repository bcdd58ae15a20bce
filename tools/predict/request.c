#include "tools/predict/request.h"

#include <string.h>

#include "formats/export/npy_writer.h"
#include "formats/store/ids.h"
#include "lib/bitset.h"
#include "tools/train/output.h"

struct listed {
	uint64_t *set;
	uint32_t count;
};

unsigned request_role(const struct request *request)
{
	unsigned role = 0;

	while (role < GNN_ROLE_COUNT && strcmp(request->nodes, gnn_role_names[role]) != 0)
		role++;
	return role;
}

const char *request_list(const struct request *request)
{
	if (strcmp(request->nodes, "all") == 0 || request_role(request) != GNN_ROLE_COUNT)
		return NULL;
	return request->nodes;
}

static int add_node(void *context, uint32_t node, struct gnn_error *err)
{
	struct listed *listed = context;

	(void)err;
	listed->count += !gnn_bitset_has(listed->set, node);
	gnn_bitset_add(listed->set, node);
	return 0;
}

uint64_t *request_read_list(const struct request *request, const struct gnn_corpus *corpus,
			    uint32_t *count, struct gnn_error *err)
{
	struct listed listed = { gnn_bitset_new(corpus->summary.node_count, err) };

	if (!listed.set)
		return NULL;
	if (gnn_ids_read_file(corpus->dataset, request->nodes, NULL, add_node, &listed, err) < 0) {
		gnn_free(listed.set);
		return NULL;
	}
	*count = listed.count;
	return listed.set;
}

struct gnn_output *request_create_array(const struct request *request, const struct cli *cli,
					const struct gnn_corpus *corpus, const char *path,
					uint32_t rows, uint32_t width, struct gnn_error *err)
{
	struct inputs inputs = { corpus->dataset,
				 { cli->operands[0], cli->operands[1], request_list(request) } };
	struct gnn_npy_shape shape = { GNN_F32, 2, { rows, width } };

	if (check_output(path, &inputs, err) < 0)
		return NULL;
	return gnn_npy_create(path, &shape, err);
}

void request_note_times(const struct request *request, const struct gnn_env *env, double seconds)
{
	gnn_note(env, "inference took %.6f s, without loading and output", seconds);
	if (request->profile)
		gnn_note(env, "loading and output took %.6f s",
			 gnn_now() - request->started - seconds);
}
