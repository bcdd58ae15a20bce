/* The edges, in stored order: by target, then by source. */
#include "tools/export/text.h"

#include <inttypes.h>

#include "formats/store/arrays.h"
#include "tools/export/cells.h"

enum {
	WEIGHTS,
	TIMES,
	ATTRIBUTES,
	EXTRA_COUNT
};

struct edges {
	struct table *table;
	struct gnn_id_reader *sources;
	struct gnn_id_reader *targets;
	struct gnn_window extras[EXTRA_COUNT];
};

static int put_edge_rows(void *context, const struct gnn_run *run, struct gnn_error *err)
{
	struct edges *edges = context;
	struct gnn_id_text source;
	struct gnn_id_text target;

	if (gnn_id_reader_get(edges->targets, run->node, &target, err) < 0)
		return -1;
	for (uint32_t i = 0; i < run->count; i++) {
		if (gnn_id_reader_get(edges->sources, run->indices[i], &source, err) < 0)
			return -1;
		table_text(edges->table, source.text, source.bytes);
		table_text(edges->table, target.text, target.bytes);
		for (unsigned extra = 0; extra < EXTRA_COUNT; extra++)
			if (put_row(edges->table, &edges->extras[extra], run->first + i, err) < 0)
				return -1;
		table_end_row(edges->table);
	}
	return check_written(edges->table->file, err);
}

int export_edge_table(struct table *table, struct gnn_dataset *dataset, struct gnn_error *err)
{
	struct edges edges = {
		.table = table,
		.extras = { { dataset, GNN_EDGE_WEIGHTS },
			    { dataset, GNN_EDGE_TIMES },
			    { dataset, GNN_EDGE_ATTRIBUTES } },
	};
	const struct gnn_shape *arrays = gnn_dataset_contents(dataset)->arrays;
	int status = -1;

	table_string(table, "source");
	table_string(table, "target");
	put_names(table, "weight", arrays[GNN_EDGE_WEIGHTS].width);
	put_names(table, "time", arrays[GNN_EDGE_TIMES].width);
	put_numbered(table, "edge_attr", arrays[GNN_EDGE_ATTRIBUTES].width);
	table_end_row(table);
	edges.sources = gnn_id_reader_open(dataset, GNN_IDS_ANY_ORDER, err);
	edges.targets = edges.sources ? gnn_id_reader_open(dataset, GNN_IDS_ASCENDING, err) : NULL;
	if (edges.targets)
		status =
			gnn_dataset_scan_csr(dataset, GNN_EDGE_OFFSETS, put_edge_rows, &edges, err);
	for (unsigned extra = 0; extra < EXTRA_COUNT; extra++)
		gnn_window_clear(&edges.extras[extra]);
	gnn_id_reader_close(edges.sources);
	gnn_id_reader_close(edges.targets);
	return status;
}

struct matrix {
	FILE *file;
	bool weighted;
	struct gnn_window weights;
};

static void put_field(FILE *file, struct gnn_id_text field, char after)
{
	fwrite_unlocked(field.text, 1, field.bytes, file);
	putc_unlocked(after, file);
}

static int put_entries(void *context, const struct gnn_run *run, struct gnn_error *err)
{
	struct matrix *matrix = context;
	const float *weights = NULL;
	char text[REAL_TEXT_BYTES];

	if (matrix->weighted) {
		weights = gnn_window_rows(&matrix->weights, run->first, run->count, err);
		if (!weights)
			return -1;
	}
	for (uint32_t i = 0; i < run->count; i++) {
		put_field(matrix->file, gnn_id_of_number(run->indices[i] + 1, text), ' ');
		put_field(matrix->file, gnn_id_of_number(run->node + 1, text),
			  weights ? ' ' : '\n');
		if (weights)
			put_field(matrix->file, spell_real(weights[i], true, text), '\n');
	}
	return check_written(matrix->file, err);
}

/* The format has no place for names but its comments. */
static int put_id_comments(FILE *file, struct gnn_dataset *dataset, struct gnn_error *err)
{
	struct gnn_id_reader *ids = gnn_id_reader_open(dataset, GNN_IDS_ASCENDING, err);
	uint32_t node_count = gnn_dataset_contents(dataset)->node_count;
	struct table table = { file };
	int status = ids ? 0 : -1;

	for (uint32_t node = 0; node < node_count && status == 0; node++) {
		struct gnn_id_text id;

		status = gnn_id_reader_get(ids, node, &id, err);
		if (status < 0)
			break;
		table_number(&table, "%%id %" PRIu32, node + 1);
		table_text(&table, id.text, id.bytes);
		table_end_row(&table);
		status = check_written(file, err);
	}
	gnn_id_reader_close(ids);
	return status;
}

int export_matrix_market(FILE *file, struct gnn_dataset *dataset, struct gnn_error *err)
{
	const struct gnn_contents *contents = gnn_dataset_contents(dataset);
	struct matrix matrix = {
		file,
		gnn_contents_has(contents, GNN_EDGE_WEIGHTS),
		{ dataset, GNN_EDGE_WEIGHTS },
	};
	int status;

	fprintf(file, "%%%%MatrixMarket matrix coordinate %s general\n",
		matrix.weighted ? "real" : "pattern");
	if (!gnn_contents_has(contents, GNN_ID_NUMBERS) &&
	    !gnn_contents_has(contents, GNN_ID_OFFSETS))
		fputs("%ids from 0\n", file);
	else if (put_id_comments(file, dataset, err) < 0)
		return -1;
	if (gnn_contents_has(contents, GNN_EDGE_TIMES) ||
	    gnn_contents_has(contents, GNN_EDGE_ATTRIBUTES))
		gnn_warn(gnn_dataset_env(dataset),
			 "Matrix Market has no place for the edges' times "
			 "or attributes; npz and TSV keep them");
	fprintf(file, "%" PRIu32 " %" PRIu32 " %" PRIu64 "\n", contents->node_count,
		contents->node_count, contents->edge_count);
	status = gnn_dataset_scan_csr(dataset, GNN_EDGE_OFFSETS, put_entries, &matrix, err);
	gnn_window_clear(&matrix.weights);
	return status;
}
