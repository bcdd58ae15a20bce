/* Times one sparse kernel on a dataset, at several widths and in each way that a device has. */
#include <string.h>

#include "formats/store/events/events.h"
#include "lib/memory.h"
#include "tools/bench/graph.h"
#include "tools/table.h"
#include "tools/train/shared.h"

#define MAX_DIMS 32
#define MAX_DIM (1 << 20)
#define COPIED_BYTES (256 * GNN_MIB)
#define CHECKED_BYTES (16 * GNN_KIB)
#define USUAL_TRIAL 2 /* cuSPARSE's CSR_ALG2, which must work; it may refuse the others */

static struct {
	enum bench_kernel kernel;
	uint32_t dims[MAX_DIMS];
	uint32_t dim_count;
	uint32_t repeat;
	const char *blocks;
	bool weighted;
	bool check;
	bool csv;
} options = { .dims = { 16, 64, 256 }, .dim_count = 3, .repeat = 15 };

static int parse_dims(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	if (parse_numbers(text, 1, option->target, MAX_DIMS, &options.dim_count, err) < 0)
		return -1;
	for (uint32_t i = 0; i < options.dim_count; i++)
		if (options.dims[i] > MAX_DIM)
			return gnn_fail(err, "expected widths up to %d, found '%s'", MAX_DIM, text);
	return 0;
}

static const struct cli_option bench_options[] = {
	{ "kernel", "spmm|sddmm|attention", cli_choice, &options.kernel, "what to time (spmm)" },
	{ "dim", "N,...", parse_dims, options.dims, "the widths (16,64,256)" },
	{ "weighted", NULL, cli_flag, &options.weighted, "spmm has a random value on each edge" },
	{ "blocks", "NAME", cli_text, &options.blocks, "the blocks to use, if there are several" },
	{ "repeat", "N", cli_positive, &options.repeat, "timings to take the median of (15)" },
	{ "check", NULL, cli_flag, &options.check, "check the results, and print no times" },
	{ "csv", NULL, cli_flag, &options.csv, "print for a spreadsheet" },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-bench",
	.usage = "[OPTION]... [DATASET]",
	.summary = "Time one sparse kernel on a dataset's graph, and check its results.",
	.example = "gnn-blocks cora | gnn-bench --kernel spmm --dim 16,64,256",
	.groups = (const struct cli_group[]){ { "Kernel", bench_options },
					      { "Device", device_options },
					      { 0 } },
	.shared = CLI_SEED,
	.max_operands = 1,
};

static const char *const kernel_names[] = { "spmm", "sddmm", "attention" };
static const char *const family_names[] = { "auto", "csr", "tiles", "cusparse" };
static const char *const precision_names[] = { "f32", "tf32", "bf16" };
static const char *const algorithm_names[GNN_CUSPARSE_TRIALS + 1] = { "default", "alg1", "alg2",
								      "alg3" };

/* Eight times what rounding an input can change it by. */
static const double tolerances[] = { 2e-5, 0x1p-8, 0x1p-5 };

struct figure {
	const char *variant; /* NULL if it did not run */
	struct bench_outcome outcome;
};

struct bench {
	const struct gnn_env *env;
	struct gnn_dataset *dataset;
	struct gnn_blocks *blocks;
	struct bench_problem problem;
	struct gnn_backend_options device;
	double bandwidth;
	struct figure figures[MAX_DIMS][GNN_COUNT(family_names)];
};

static int open_data(struct bench *bench, const struct cli *cli, struct gnn_error *err)
{
	bench->dataset = gnn_dataset_open(cli->operands[0], &cli->env, err);
	if (!bench->dataset || gnn_dataset_need_graph(bench->dataset, command.name, err) < 0)
		return -1;
	if (device.kernels != GNN_KERNELS_TILES)
		return gnn_blocks_open_if_any(bench->dataset, options.blocks, &bench->blocks, err);
	bench->blocks = gnn_blocks_open(bench->dataset, options.blocks, err);
	return bench->blocks ? 0 : -1;
}

static int measure_bandwidth(struct bench *bench, struct gnn_backend *backend,
			     struct gnn_error *err)
{
	uint64_t room = backend->memory->available(backend) / 4;
	uint64_t bytes = options.check ? CHECKED_BYTES : GNN_MIN(COPIED_BYTES, room);

	if (!options.check && strstr(backend->name, "emulator"))
		return gnn_fail(err,
				"%s runs on the CPU, so its times would mean nothing; give --check "
				"to test the results alone",
				backend->name);
	if (bench_bandwidth(backend, bytes, bench->problem.samples, &bench->bandwidth, err) < 0)
		return -1;
	if (!options.check)
		gnn_note(bench->env, "%s moves %.1f GB/s in a copy of %s", backend->name,
			 bench->bandwidth / 1e9, gnn_size_text(bytes).text);
	return 0;
}

/* Settles which device it is, so that later back ends open quietly on the same one. */
static int survey_device(struct bench *bench, struct gnn_error *err)
{
	struct gnn_backend *backend = gnn_backend_open(&device, bench->env, err);
	int status;

	if (!backend)
		return -1;
	bench->device = device;
	bench->device.device = backend->host_memory ? GNN_DEVICE_CPU : GNN_DEVICE_CUDA;
	status = measure_bandwidth(bench, backend, err);
	gnn_backend_close(backend);
	return status;
}

static const char *variant_of(const struct gnn_backend_options *way)
{
	if (way->kernels != GNN_KERNELS_CUSPARSE)
		return precision_names[way->precision];
	return algorithm_names[options.kernel == BENCH_SDDMM ? 0 : way->cusparse_trial];
}

static int run_widths(struct bench *bench, struct bench_trial *trial,
		      const struct gnn_backend_options *way, struct gnn_error *err)
{
	for (uint32_t i = 0; i < options.dim_count; i++) {
		struct figure *best = &bench->figures[i][way->kernels];
		struct figure figure = { variant_of(way) };

		if (bench_trial_run(trial, options.dims[i], &figure.outcome, err) < 0)
			return -1;
		if (!(figure.outcome.error <= tolerances[way->precision]))
			return gnn_fail(err,
					"%s by %s (%s) is wrong at width %u: its error is %.2g",
					kernel_names[options.kernel], family_names[way->kernels],
					figure.variant, options.dims[i], figure.outcome.error);
		if (!best->variant || figure.outcome.seconds < best->outcome.seconds)
			*best = figure;
		gnn_show_progress(bench->env, family_names[way->kernels], "widths", i + 1,
				  options.dim_count);
	}
	return 0;
}

/* Each way has a back end of its own, since one that has failed stays so. */
static int run_way(struct bench *bench, enum gnn_kernels kernels, unsigned algorithm,
		   const struct gnn_tiles *tiles, struct gnn_error *err)
{
	struct gnn_backend_options way = bench->device;
	struct bench_trial trial = { 0 };
	struct gnn_backend *backend;
	int status = -1;

	way.kernels = kernels;
	way.cusparse_trial = algorithm;
	way.precision = tiles ? GNN_MAX(way.precision, GNN_PRECISION_TF32) : GNN_PRECISION_F32;
	backend = gnn_backend_open(&way, bench->env, err);
	if (backend && bench_trial_open(&trial, &bench->problem, backend, tiles, err) == 0)
		status = run_widths(bench, &trial, &way, err);
	if (status < 0 && backend && gnn_backend_failed(backend) && algorithm &&
	    algorithm != USUAL_TRIAL) {
		gnn_warn(bench->env, "leaving out cuSPARSE's %s: %s", variant_of(&way),
			 err->message);
		status = 0;
	}
	bench_trial_close(&trial);
	gnn_backend_close(backend);
	return status;
}

static int run_tiles(struct bench *bench, struct gnn_error *err)
{
	struct gnn_tiles tiles = { 0 };
	int status;

	if (!bench->blocks) {
		gnn_note(bench->env,
			 "leaving out tiles, since there are no blocks; see gnn-blocks");
		return 0;
	}
	status = gnn_blocks_load(bench->blocks, GNN_BLOCKS_GRAPH, &tiles, err);
	if (status == 0)
		status = run_way(bench, GNN_KERNELS_TILES, 0, &tiles, err);
	gnn_tiles_clear(&tiles);
	return status;
}

/* SDDMM has just one algorithm. */
static int run_cusparse(struct bench *bench, struct gnn_error *err)
{
	for (unsigned algorithm = 1; algorithm <= GNN_CUSPARSE_TRIALS; algorithm++)
		if ((options.kernel != BENCH_SDDMM || algorithm == USUAL_TRIAL) &&
		    run_way(bench, GNN_KERNELS_CUSPARSE, algorithm, NULL, err) < 0)
			return -1;
	return 0;
}

static bool is_wanted(enum gnn_kernels kernels)
{
	return device.kernels == GNN_KERNELS_AUTO || device.kernels == kernels;
}

static void warn_of_ignored(const struct bench *bench)
{
	bool runs_tiles = bench->device.device != GNN_DEVICE_CPU && bench->blocks &&
			  is_wanted(GNN_KERNELS_TILES);

	warn_of_device_memory(bench->env);
	if (options.check)
		cli_warn_ignored(bench->env, "repeat", "--check takes no times");
	if (device.precision != GNN_PRECISION_F32 && !runs_tiles)
		cli_warn_ignored(bench->env, "precision", "only tiles round their inputs");
}

static int run_ways(struct bench *bench, struct gnn_error *err)
{
	bool on_cpu = bench->device.device == GNN_DEVICE_CPU;

	warn_of_ignored(bench);
	if (on_cpu && !is_wanted(GNN_KERNELS_CSR))
		gnn_warn(bench->env, "kernels: csr, since --kernels %s needs a GPU",
			 family_names[device.kernels]);
	if ((on_cpu || is_wanted(GNN_KERNELS_CSR)) &&
	    run_way(bench, GNN_KERNELS_CSR, 0, NULL, err) < 0)
		return -1;
	if (!on_cpu && is_wanted(GNN_KERNELS_TILES) && run_tiles(bench, err) < 0)
		return -1;
	return !on_cpu && is_wanted(GNN_KERNELS_CUSPARSE) ? run_cusparse(bench, err) : 0;
}

static void print_cell(struct table *table, bool known, double value)
{
	if (known)
		table_number(table, "%.4g", value);
	else
		table_string(table, "");
}

static void print_row(struct table *table, const struct bench *bench, uint32_t dim,
		      const char *family, const struct figure *figure)
{
	double seconds = figure->outcome.seconds;
	bool timed = !options.check && seconds > 0;
	double rate = timed ? bench_bytes(&bench->problem, dim, false) / seconds : 0;
	double gathered = timed ? bench_bytes(&bench->problem, dim, true) / seconds : 0;

	table_string(table, kernel_names[options.kernel]);
	table_string(table, family);
	table_string(table, figure->variant);
	table_number(table, "%u", dim);
	print_cell(table, timed, seconds);
	print_cell(table, timed, rate / 1e9);
	print_cell(table, timed, timed ? rate / bench->bandwidth : 0);
	print_cell(table, timed, gathered / 1e9);
	print_cell(table, bench->blocks,
		   bench->blocks ? gnn_edges_per_tile(gnn_blocks_summary(bench->blocks)->counts)
				 : 0);
	table_number(table, "%.2g", figure->outcome.error);
	table_end_row(table);
}

static void print_table(const struct bench *bench)
{
	static const char *const columns[] = {
		"kernel",         "kernels",  "variant",         "dim",
		"seconds",        "gb_per_s", "bandwidth_share", "gathered_gb_per_s",
		"edges_per_tile", "error",
	};
	struct table table = { stdout, options.csv };

	cli_clear_progress();
	for (size_t i = 0; i < GNN_COUNT(columns); i++)
		table_string(&table, columns[i]);
	table_end_row(&table);
	for (uint32_t i = 0; i < options.dim_count; i++)
		for (size_t family = 0; family < GNN_COUNT(family_names); family++)
			if (bench->figures[i][family].variant)
				print_row(&table, bench, options.dims[i], family_names[family],
					  &bench->figures[i][family]);
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct bench bench = { &cli->env };
	int status = -1;

	if (options.weighted && options.kernel != BENCH_SPMM)
		return gnn_fail_misuse(err, "--weighted is for --kernel spmm");
	if (cli_check_stdin(cli->operands[0], err) < 0)
		return -1;
	bench.problem = (struct bench_problem){ .kernel = options.kernel,
						.samples = options.check ? 0 : options.repeat,
						.pool = cli->env.pool };
	for (uint32_t i = 0; i < options.dim_count; i++)
		bench.problem.widest = GNN_MAX(bench.problem.widest, options.dims[i]);
	if (open_data(&bench, cli, err) == 0 && survey_device(&bench, err) == 0 &&
	    bench_problem_load(&bench.problem, bench.dataset, options.weighted, cli->seed, err) ==
		    0)
		status = run_ways(&bench, err);
	if (status == 0)
		print_table(&bench);
	bench_problem_clear(&bench.problem);
	gnn_blocks_close(bench.blocks);
	gnn_dataset_close(bench.dataset);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
