/* Edges from arrays: pairs, two lists, or an adjacency matrix, where (i, j) is the edge i -> j. */
#include "formats/arrays/roles.h"

#include <string.h>

#define CELL_RUN 1024

static const enum gnn_field ends[] = { GNN_FIELD_SOURCES, GNN_FIELD_TARGETS };

static struct gnn_sink_table *add_edge_table(const struct gnn_reading *reading, const char *name,
					     const struct gnn_npy *ids, struct gnn_error *err)
{
	const struct gnn_table_info info = {
		.kind = GNN_TABLE_EDGES,
		.name = name,
		.indices = !gnn_npy_is_text(ids),
	};

	return gnn_sink_add_table(reading->sink, &info, err);
}

static bool is_pairs(const struct gnn_npy_header *header)
{
	return (header->rank == 1 && header->count == 0) ||
	       (header->rank == 2 && (header->shape[0] == 2 || header->shape[1] == 2));
}

/* `key` settles a 2 by 2 array: edge_index has its sources in row 0, and edges an edge a row. */
static bool has_edge_a_row(const struct gnn_reading *reading, const struct gnn_npy *array,
			   const char *key)
{
	const struct gnn_npy_header *header = gnn_npy_header(array);

	if (header->shape[0] != 2 || header->shape[1] != 2)
		return header->shape[1] == 2;
	if (strstr(key, "edge_index"))
		return false;
	gnn_warn(reading->env,
		 "%s: a 2 by 2 array is read as an edge a row; if row 0 holds the sources, name "
		 "it edge_index",
		 gnn_npy_name(array));
	return true;
}

static int pour_pairs(const struct gnn_reading *reading, struct gnn_sink_table *table,
		      struct gnn_npy *array, const char *key, struct gnn_error *err)
{
	const struct gnn_npy_header *header = gnn_npy_header(array);

	if (!is_pairs(header))
		return gnn_fail(err,
				"%s: has shape %s, but edges are [2, E] or [E, 2], or a square "
				"adjacency matrix",
				gnn_npy_name(array), gnn_npy_shape_text(array).text);
	if (has_edge_a_row(reading, array, key) != header->column_major)
		return gnn_pour_elements(table, ends, 2, array, header->count, err);
	if (gnn_pour_elements(table, &ends[0], 1, array, header->count / 2, err) < 0)
		return -1;
	return gnn_pour_elements(table, &ends[1], 1, array, header->count / 2, err);
}

struct dense_scan {
	struct gnn_column_buffer columns[3]; /* the slower axis, the faster, the weights */
	uint64_t side;
	uint64_t edge_count;
	uint64_t weight_count; /* 0 for as long as every weight is 1 */
};

static int add_cell(struct dense_scan *scan, uint64_t index, double value, struct gnn_error *err)
{
	if (gnn_buffer_add_integer(&scan->columns[0], (int64_t)(index / scan->side), err) < 0 ||
	    gnn_buffer_add_integer(&scan->columns[1], (int64_t)(index % scan->side), err) < 0)
		return -1;
	scan->edge_count++;
	while ((value != 1 || scan->weight_count > 0) && scan->weight_count < scan->edge_count) {
		bool last = ++scan->weight_count == scan->edge_count;

		if (gnn_buffer_add_double(&scan->columns[2], last ? value : 1, err) < 0)
			return -1;
	}
	return 0;
}

static int scan_cells(struct dense_scan *scan, struct gnn_npy *array, struct gnn_error *err)
{
	uint64_t count = gnn_npy_header(array)->count;
	double run[CELL_RUN];

	gnn_npy_use_stored_order(array);
	for (uint64_t i = 0; i < count; i++) {
		if (i % CELL_RUN == 0 &&
		    gnn_npy_read_doubles(array, run, GNN_MIN(CELL_RUN, count - i), err) < 0)
			return -1;
		if (run[i % CELL_RUN] != 0 && add_cell(scan, i, run[i % CELL_RUN], err) < 0)
			return -1;
	}
	return 0;
}

static int pour_dense(const struct gnn_reading *reading, struct gnn_sink_table *table,
		      struct gnn_npy *array, struct gnn_error *err)
{
	const struct gnn_npy_header *header = gnn_npy_header(array);
	struct dense_scan scan = {
		.columns = { { table, ends[header->column_major] },
			     { table, ends[!header->column_major] },
			     { table, GNN_FIELD_WEIGHTS } },
		.side = header->shape[0],
	};

	if (header->rank != 2)
		return gnn_fail(err, "%s: has shape %s, which is no adjacency matrix",
				gnn_npy_name(array), gnn_npy_shape_text(array).text);
	if (gnn_pour_declare_square(reading, gnn_npy_name(array), header->shape, 0, err) < 0)
		return -1;
	gnn_note(reading->env, "%s: a dense adjacency matrix; each value but 0 is an edge",
		 gnn_npy_name(array));
	return gnn_buffers_finish(scan.columns, 3, scan_cells(&scan, array, err), err);
}

static int pour_by_shape(const struct gnn_reading *reading, struct gnn_sink_table *table,
			 struct gnn_npy *array, const char *key, struct gnn_error *err)
{
	const struct gnn_npy_header *header = gnn_npy_header(array);

	if (header->rank == 2 && header->shape[0] == header->shape[1] && !is_pairs(header))
		return pour_dense(reading, table, array, err);
	return pour_pairs(reading, table, array, key, err);
}

int gnn_pour_edge_array(const struct gnn_reading *reading, struct gnn_npy *array,
			struct gnn_error *err)
{
	const char *name = gnn_npy_name(array);
	struct gnn_sink_table *table = add_edge_table(reading, name, array, err);

	return table ? pour_by_shape(reading, table, array, name, err) : -1;
}

static struct gnn_sink_table *pour_sparse(struct gnn_cast *cast, struct gnn_error *err)
{
	const char *name = gnn_npz_name(cast->npz);
	struct gnn_sink_table *table;
	struct gnn_sparse matrix;

	if (gnn_sparse_open(&matrix, cast->npz, cast->players[GNN_ARRAY_ADJACENCY].key, err) < 0 ||
	    gnn_pour_declare_square(cast->reading, name, matrix.shape, 0, err) < 0)
		return NULL;
	cast->node_count = matrix.shape[0];
	table = gnn_pour_new_table(cast->reading, GNN_TABLE_EDGES, name, err);
	if (!table || gnn_sparse_pour_places(&matrix, table, ends, err) < 0)
		return NULL;
	if (!cast->players[GNN_ARRAY_WEIGHTS].present && !cast->players[GNN_ARRAY_WEIGHTS].chosen &&
	    gnn_sparse_pour_values(&matrix, table, GNN_FIELD_WEIGHTS, err) < 0)
		return NULL;
	return table;
}

static struct gnn_sink_table *pour_first_array(const struct gnn_cast *cast,
					       enum gnn_array_role role, struct gnn_error *err)
{
	const struct gnn_reading *reading = cast->reading;
	struct gnn_npy *array = gnn_cast_open(cast, role, err);
	struct gnn_sink_table *table =
		array ? add_edge_table(reading, gnn_npz_name(cast->npz), array, err) : NULL;
	int status = -1;

	if (table && role == GNN_ARRAY_SOURCES)
		status = gnn_pour_rows(table, GNN_FIELD_SOURCES, array, err);
	else if (table && role == GNN_ARRAY_ADJACENCY)
		status = pour_dense(reading, table, array, err);
	else if (table)
		status = pour_by_shape(reading, table, array, cast->players[role].key, err);
	gnn_npy_close(array);
	return status == 0 ? table : NULL;
}

static int pour_other_arrays(const struct gnn_cast *cast, struct gnn_sink_table *table,
			     struct gnn_error *err)
{
	static const struct {
		enum gnn_array_role role;
		enum gnn_field field;
	} columns[] = {
		{ GNN_ARRAY_TARGETS, GNN_FIELD_TARGETS },
		{ GNN_ARRAY_WEIGHTS, GNN_FIELD_WEIGHTS },
		{ GNN_ARRAY_ATTRIBUTES, GNN_FIELD_ATTRIBUTES },
		{ GNN_ARRAY_EDGE_TIMES, GNN_FIELD_TIMES },
	};
	int status = 0;

	for (size_t i = 0; i < GNN_COUNT(columns) && status == 0; i++) {
		struct gnn_npy *array;

		if (!cast->players[columns[i].role].present)
			continue;
		array = gnn_cast_open(cast, columns[i].role, err);
		status = array ? gnn_pour_rows(table, columns[i].field, array, err) : -1;
		gnn_npy_close(array);
	}
	return status;
}

int gnn_cast_pour_edges(struct gnn_cast *cast, struct gnn_error *err)
{
	const struct gnn_player *players = cast->players;
	struct gnn_sink_table *table;
	unsigned forms = (unsigned)players[GNN_ARRAY_EDGES].present +
			 players[GNN_ARRAY_SOURCES].present + players[GNN_ARRAY_ADJACENCY].present;

	if (forms == 0)
		return 0;
	if (forms > 1)
		return gnn_fail_misuse(err, "--key: give only one of edges, sources and adjacency");
	if (players[GNN_ARRAY_EDGES].present)
		table = pour_first_array(cast, GNN_ARRAY_EDGES, err);
	else if (players[GNN_ARRAY_SOURCES].present)
		table = pour_first_array(cast, GNN_ARRAY_SOURCES, err);
	else if (players[GNN_ARRAY_ADJACENCY].sparse)
		table = pour_sparse(cast, err);
	else
		table = pour_first_array(cast, GNN_ARRAY_ADJACENCY, err);
	return table ? pour_other_arrays(cast, table, err) : -1;
}
