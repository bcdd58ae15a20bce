/*
 * The CUDA kernels for matrices with plans: work lists, tiles and cuSPARSE.
 *
 *   GNN_TEST_CUDA_MODULE   the module to test (default: the emulator in the build tree)
 *   GNN_TEST_SMALL         if set, leave out the large shapes, as for compute-sanitizer
 *   GNN_TEST_HUGE          if set, the emulator too runs the graph of 2^24 edges, which is slow
 */
#include <stdlib.h>
#include <string.h>

#include "kernels/plan/parts.h"
#include "lib/memory.h"
#include "t/emulator/module.h"
#include "t/kernels/cases.h"
#include "t/tap.h"

struct way {
	const char *name;
	struct gnn_backend_options options;
	enum rig_planning planning;
	double attention_tolerance;
};

static const struct way ways[] = {
	{ "work lists", { .kernels = GNN_KERNELS_CSR }, RIG_LISTS },
	{ "tf32 tiles", { .precision = GNN_PRECISION_TF32 }, RIG_TILES, 3e-3 },
	{ "bf16 tiles", { .precision = GNN_PRECISION_BF16 }, RIG_TILES, 3e-2 },
	{ "cusparse", { .kernels = GNN_KERNELS_CUSPARSE }, RIG_LISTS },
};

static const struct rig_case spmm = { "SpMM", case_spmm };
static const struct rig_case sddmm = { "SDDMM", case_sddmm };
static const struct rig_case infinity = { "an infinite source reaches only its own edges",
					  case_infinite_source };
static const struct rig_case attention = { "cosine attention, forward and backward",
					   case_awkward_attention };
static const struct rig_case huge = { "more than 2^24 edges", case_huge_graph };

static struct rig open_rig(const struct way *way)
{
	static const struct gnn_env env;
	struct rig rig = { .backend = open_cuda_module(way->options, &env),
			   .planning = way->planning,
			   .tile_precision = way->options.precision,
			   .attention_tolerance = way->attention_tolerance };

	rig.small = strstr(rig.backend->name, "emulator") || getenv("GNN_TEST_SMALL");
	return rig;
}

/* The emulator shows a race at once. A card shows it only by giving other bits. */
static void check_case(struct rig *rig, const struct way *way, const struct rig_case *test)
{
	bool passed = rig_run(rig, test);
	uint64_t digest = rig->digest;

	if (passed && !rig->small && way->options.kernels != GNN_KERNELS_CUSPARSE)
		passed = rig_run(rig, test) &&
			 rig_assert(rig, rig->digest == digest, "the bits differ");
	tap_check(passed, "%s: %s", way->name, test->name);
}

static void check_way(const struct way *way)
{
	struct rig rig = open_rig(way);

	check_case(&rig, way, &spmm);
	check_case(&rig, way, &sddmm);
	check_case(&rig, way, &infinity);
	if (way->options.kernels != GNN_KERNELS_CSR)
		check_case(&rig, way, &attention);
	if (!rig.small || getenv("GNN_TEST_HUGE"))
		tap_check(rig_run(&rig, &huge), "%s: %s", way->name, huge.name);
	else
		tap_skip(huge.name, "it is slow here; set GNN_TEST_HUGE");
	gnn_backend_close(rig.backend);
}

static bool is_piece(struct gnn_piece piece, uint64_t first, uint32_t count, uint32_t owner)
{
	return piece.first == first && piece.count == count && piece.owner == owner;
}

static void check_work_list(void)
{
	static const uint64_t offsets[] = { 5, 7, 7, 37, 47, 447 };
	struct gnn_work_list list = { 0 };
	struct gnn_error err;
	bool built =
		gnn_work_list_build(&list, offsets, 5, (struct gnn_grain){ 10, 1000 }, &err) == 0;

	tap_check(built && list.join_count == 2 && is_piece(list.joins[0], 0, 3, 2) &&
			  is_piece(list.pieces[1], 17, 10, 2),
		  "a long row is cut into equal parts, which come first");
	tap_check(built && list.part_count == 23 && is_piece(list.joins[1], 3, 20, 4) &&
			  is_piece(list.pieces[22], 427, 20, 4),
		  "a hub has no more parts than each has entries");
	tap_check(built && list.piece_count == 26 && is_piece(list.pieces[23], 37, 10, 3) &&
			  is_piece(list.pieces[24], 5, 2, 0) && is_piece(list.pieces[25], 7, 0, 1),
		  "short rows follow by length, and the empty ones are kept");
	gnn_work_list_clear(&list);
}

/* Whether the tiles of the graph 0 -> 1, 2 -> 1, 2 -> 2 fit a matrix of three rows. */
static bool fits_tiles(const uint64_t *offsets, const uint32_t *indices)
{
	struct gnn_sparse matrix = { 3, 3, offsets[3], offsets, indices };
	struct gnn_host_tiling tiling = { 0 };
	struct gnn_tiles tiles = { 0 };
	struct gnn_error err;
	bool fits = gnn_tiles_build(&tiles, (uint64_t[]){ 0, 0, 2, 3 }, (uint32_t[]){ 0, 2, 2 }, 3,
				    NULL, &err) == 0 &&
		    gnn_host_tiling_build(&tiling, &matrix, &tiles, &err) == 0;

	gnn_host_tiling_clear(&tiling);
	gnn_tiles_clear(&tiles);
	return fits;
}

static void check_fitting(void)
{
	tap_check(fits_tiles((uint64_t[]){ 0, 0, 2, 3 }, (uint32_t[]){ 0, 2, 2 }) &&
			  fits_tiles((uint64_t[]){ 0, 1, 4, 5 }, (uint32_t[]){ 0, 0, 2, 1, 2 }),
		  "tiles fit their graph, with or without more self loops");
	tap_check(!fits_tiles((uint64_t[]){ 0, 1, 3, 4 }, (uint32_t[]){ 1, 0, 2, 2 }) &&
			  !fits_tiles((uint64_t[]){ 0, 0, 1, 2 }, (uint32_t[]){ 0, 2 }) &&
			  !fits_tiles((uint64_t[]){ 0, 0, 2, 2 }, (uint32_t[]){ 0, 2 }) &&
			  !fits_tiles((uint64_t[]){ 0, 0, 1, 3 }, (uint32_t[]){ 2, 0, 2 }),
		  "but not a graph with an edge more, fewer or moved");
}

int main(void)
{
	check_work_list();
	check_fitting();
	if (choose_cuda_module("the kernels"))
		for (size_t i = 0; i < GNN_COUNT(ways); i++)
			check_way(&ways[i]);
	return tap_done();
}
