#include "trainer/train/kernels.h"

#include "formats/store/blocks.h"
#include "kernels/plan/plan.h"
#include "lib/memory.h"
#include "trainer/cusparse.h"

/* An estimate, not yet measured: tiles should lose below 16 edges each, and win from here on. */
#define DENSE_TILE 32

/* Why tiles will not be used however dense they are, or NULL. */
static const char *obstacle_to_tiles(const struct gnn_training *options,
				     const struct gnn_engine *engine)
{
	if (engine->network->hop_count == 0)
		return "this model has no kernels for tiles";
	if (engine->backend->host_memory)
		return "tiles need a GPU";
	if (!options->full)
		return "tiles need --full";
	if (!gnn_network_sums_over_edges(engine->network))
		return "this model has no kernels for tiles";
	if (options->backend.kernels == GNN_KERNELS_AUTO &&
	    options->backend.precision == GNN_PRECISION_F32)
		return "tiles need --precision tf32 or bf16";
	return NULL;
}

/* Opens the blocks that were asked for, or else any that are there if they are `wanted`. */
static int open_blocks(struct gnn_kernel_choice *choice, const struct gnn_training *options,
		       struct gnn_dataset *dataset, bool wanted, struct gnn_error *err)
{
	bool asked = options->blocks || gnn_blocks_selected(dataset) ||
		     (options->full && options->backend.kernels == GNN_KERNELS_TILES);

	if (!asked)
		return wanted ? gnn_blocks_open_if_any(dataset, NULL, &choice->blocks, err) : 0;
	choice->blocks = gnn_blocks_open(dataset, options->blocks, err);
	return choice->blocks ? 0 : -1;
}

/* Both passes count, since a directed graph's transpose has tiles of its own. */
static double density_of(const struct gnn_blocks *blocks)
{
	const struct gnn_blocks_summary *summary = gnn_blocks_summary(blocks);
	struct gnn_tile_counts both = summary->counts[GNN_BLOCKS_GRAPH];

	gnn_tile_counts_add(&both, &summary->counts[GNN_BLOCKS_TRANSPOSE]);
	return gnn_edges_per_tile(&both);
}

static bool weigh_tiles(const struct gnn_blocks *blocks, const struct gnn_training *options,
			const struct gnn_corpus *corpus)
{
	uint64_t edges = gnn_dataset_contents(corpus->dataset)->edge_count;
	bool fits = edges + corpus->summary.node_count <= GNN_MAX_TILED_ENTRIES;
	double density = density_of(blocks);

	if (options->backend.kernels == GNN_KERNELS_TILES || (fits && density >= DENSE_TILE)) {
		gnn_note(corpus->env, "kernels: tiles, in %s, with %.1f edges each",
			 options->backend.precision == GNN_PRECISION_BF16 ? "bf16" : "tf32",
			 density);
		return true;
	}
	if (fits)
		gnn_note(corpus->env, "kernels: csr, since a tile holds %.1f edges, fewer than %d",
			 density, DENSE_TILE);
	else
		gnn_note(corpus->env, "kernels: csr, since tiles take fewer than 2^32 edges");
	return false;
}

/* Kernels that were asked for and will not run get a warning, and auto's choice a note. */
static void announce_others(const struct gnn_training *options, const struct gnn_engine *engine,
			    const struct gnn_corpus *corpus, const char *obstacle)
{
	enum gnn_kernels asked = options->backend.kernels;
	bool had_choice =
		engine->network->hop_count > 0 && (!engine->backend->host_memory || options->full);
	const char *reason = obstacle ? obstacle : "there are no blocks; see gnn-blocks";

	if (asked == GNN_KERNELS_CUSPARSE)
		gnn_warn_unless_cusparse(engine, corpus, options->full);
	else if (asked == GNN_KERNELS_TILES)
		gnn_warn(corpus->env, "kernels: csr, since %s", reason);
	else if (asked == GNN_KERNELS_AUTO && had_choice)
		gnn_note(corpus->env, "kernels: csr, since %s", reason);
}

int gnn_kernels_choose(struct gnn_kernel_choice *choice, const struct gnn_training *options,
		       const struct gnn_engine *engine, const struct gnn_corpus *corpus,
		       struct gnn_error *err)
{
	enum gnn_kernels asked = options->backend.kernels;
	const char *obstacle = obstacle_to_tiles(options, engine);
	bool wanted = !obstacle && (asked == GNN_KERNELS_AUTO || asked == GNN_KERNELS_TILES);

	if (engine->network->hop_count > 0 && corpus->dataset &&
	    open_blocks(choice, options, corpus->dataset, wanted, err) < 0)
		return -1;
	if (!wanted || !choice->blocks)
		announce_others(options, engine, corpus, obstacle);
	else if (weigh_tiles(choice->blocks, options, corpus))
		return 0;
	gnn_kernel_choice_clear(choice, engine->backend);
	return 0;
}

static int plan_matrix(struct gnn_kernel_choice *choice, struct gnn_backend *gpu,
		       const struct gnn_sparse *host, struct gnn_sparse *device,
		       const struct gnn_tiles *tiles, struct gnn_error *err)
{
	if (!host->offsets)
		return 0;
	device->plan = gnn_plan_new(gpu, host, device, tiles, err);
	choice->plans[choice->plan_count++] = device->plan;
	return device->plan ? 0 : -1;
}

/* The stored tiles, their copy with the loops, and an entry and a value for each edge. */
static int require_memory(const struct gnn_blocks *blocks, const struct gnn_sparse *edges,
			  struct gnn_error *err)
{
	uint64_t stored = GNN_MAX(gnn_blocks_load_bytes(blocks, GNN_BLOCKS_GRAPH),
				  gnn_blocks_load_bytes(blocks, GNN_BLOCKS_TRANSPOSE));
	uint64_t bytes = 2 * stored + stored / 8 + 8 * edges->entry_count + 16ULL * edges->rows;

	if (gnn_memory_require(bytes, "planning the tiles", err) < 0)
		return gnn_fail_adding(err, ", or give --kernels csr");
	return 0;
}

static int plan_edges(struct gnn_kernel_choice *choice, struct gnn_backend *gpu,
		      const struct gnn_block *host, struct gnn_block *block,
		      struct gnn_tiles *tiles, struct gnn_error *err)
{
	struct gnn_blocks *blocks = choice->blocks;

	if (blocks && (require_memory(blocks, &host->edges, err) < 0 ||
		       gnn_blocks_load(blocks, GNN_BLOCKS_GRAPH, tiles, err) < 0))
		return -1;
	if (plan_matrix(choice, gpu, &host->edges, &block->edges, tiles, err) < 0)
		return -1;
	if (blocks && host->transposed.offsets && !gnn_blocks_summary(blocks)->symmetric) {
		gnn_tiles_clear(tiles);
		if (gnn_blocks_load(blocks, GNN_BLOCKS_TRANSPOSE, tiles, err) < 0)
			return -1;
	}
	return plan_matrix(choice, gpu, &host->transposed, &block->transposed, tiles, err);
}

int gnn_kernels_plan(struct gnn_kernel_choice *choice, struct gnn_backend *gpu,
		     const struct gnn_view *host, struct gnn_view *view, struct gnn_error *err)
{
	struct gnn_tiles tiles = { 0 };
	int status = plan_edges(choice, gpu, host->blocks, view->blocks,
				choice->blocks ? &tiles : NULL, err);

	gnn_tiles_clear(&tiles);
	if (status < 0 ||
	    plan_matrix(choice, gpu, &host->input.sparse, &view->input.sparse, NULL, err) < 0)
		return -1;
	return plan_matrix(choice, gpu, &host->input.transposed, &view->input.transposed, NULL,
			   err);
}

void gnn_kernel_choice_clear(struct gnn_kernel_choice *choice, struct gnn_backend *backend)
{
	for (unsigned i = 0; i < choice->plan_count; i++)
		gnn_plan_free(backend, choice->plans[i]);
	gnn_blocks_close(choice->blocks);
	*choice = (struct gnn_kernel_choice){ 0 };
}
