/*
 * Ginex's layout: bare arrays, whose types and shapes are in conf.json as NAME_dtype and
 * NAME_shape. The rows of its compressed matrix are destinations.
 */
#include "formats/layouts/layout.h"

#include "formats/json/json.h"

enum {
	INDPTR,
	INDICES,
	FEATURES,
	LABELS,
	ARRAY_COUNT
};

static const char *const patterns[ARRAY_COUNT] = { "indptr.dat", "indices.dat", "features*.dat",
						   "labels.dat" };

struct ginex {
	const struct gnn_layout *layout;
	struct {
		enum gnn_type type;
		uint64_t shape[2];
		unsigned rank;
	} arrays[ARRAY_COUNT];
	int typed;  /* the array whose dtype is being read, or -1 */
	int shaped; /* likewise */

	struct gnn_source *sources[ARRAY_COUNT];
	struct gnn_npy *opened[ARRAY_COUNT];
};

static int begin_setting(void *context, const struct gnn_cell *key, bool is_list,
			 struct gnn_error *err)
{
	struct ginex *ginex = context;

	(void)is_list;
	if (!key)
		return gnn_fail(err, "expected an object");
	ginex->typed =
		gnn_cell_rank(*key, "indptr_dtype indices_dtype features_dtype labels_dtype");
	ginex->shaped =
		gnn_cell_rank(*key, "indptr_shape indices_shape features_shape labels_shape");
	return 0;
}

static int set_type(enum gnn_type *type, struct gnn_cell name, struct gnn_error *err)
{
	static const char names[] = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 "
				    "float32 float64";
	static const enum gnn_type types[] = { GNN_U8,  GNN_I8,  GNN_U16, GNN_I16, GNN_U32, GNN_I32,
					       GNN_U64, GNN_I64, GNN_F16, GNN_F32, GNN_F64 };
	int rank = gnn_cell_rank(name, names);

	if (rank < 0)
		return gnn_fail(err, "the dtype '%s' is none of: %s", gnn_cell_shown(name).text,
				names);
	*type = types[rank];
	return 0;
}

static int add_setting(void *context, struct gnn_cell value, struct gnn_error *err)
{
	struct ginex *ginex = context;
	int64_t size;

	if (ginex->typed >= 0)
		return set_type(&ginex->arrays[ginex->typed].type, value, err);
	if (ginex->shaped < 0)
		return 0;
	if (!gnn_cell_whole(value, &size) || size < 0 || ginex->arrays[ginex->shaped].rank == 2)
		return gnn_fail(err, "expected a shape of one or two sizes");
	ginex->arrays[ginex->shaped].shape[ginex->arrays[ginex->shaped].rank++] = (uint64_t)size;
	return 0;
}

static int read_settings(struct ginex *ginex, struct gnn_error *err)
{
	static const struct gnn_json_visitor visitor = { begin_setting, add_setting, NULL };
	struct gnn_source *source = gnn_layout_open(ginex->layout, "conf*.json", err);
	int status = source ? gnn_json_read(source, &visitor, ginex, err) : -1;

	gnn_source_close(source);
	return status;
}

/* Without a shape in the settings, the array has one column and fills its file. */
static int open_array(struct ginex *ginex, int which, struct gnn_error *err)
{
	enum gnn_type type = ginex->arrays[which].type;
	const uint64_t *shape = ginex->arrays[which].shape;
	unsigned rank = ginex->arrays[which].rank;
	struct gnn_source *source = gnn_layout_open(ginex->layout, patterns[which], err);

	ginex->sources[which] = source;
	if (!source || (rank == 0 && gnn_source_make_seekable(source, err) < 0))
		return -1;
	ginex->opened[which] = gnn_npy_open_bare(
		source, type, rank ? shape[0] : gnn_source_size(source) / gnn_type_size(type),
		rank == 2 ? shape[1] : 1, err);
	return ginex->opened[which] ? 0 : -1;
}

static int pour_edges(struct ginex *ginex, struct gnn_error *err)
{
	const struct gnn_reading *reading = &ginex->layout->reading;
	struct gnn_npy *offsets, *sources;
	struct gnn_sink_table *table;

	if (open_array(ginex, INDPTR, err) < 0 || open_array(ginex, INDICES, err) < 0)
		return -1;
	offsets = ginex->opened[INDPTR];
	sources = ginex->opened[INDICES];
	if (gnn_npy_header(offsets)->count == 0)
		return gnn_fail(err, "%s: the file is empty", gnn_npy_name(offsets));
	if (gnn_sink_declare_nodes(reading->sink, gnn_npy_name(offsets),
				   gnn_npy_header(offsets)->count - 1, 0, err) < 0)
		return -1;
	table = gnn_pour_new_table(reading, GNN_TABLE_EDGES, gnn_npy_name(sources), err);
	if (!table || gnn_pour_rows(table, GNN_FIELD_SOURCES, sources, err) < 0)
		return -1;
	return gnn_pour_row_numbers(table, GNN_FIELD_TARGETS, offsets,
				    gnn_npy_header(sources)->count, err);
}

static int pour_nodes(struct ginex *ginex, int which, enum gnn_input input, struct gnn_error *err)
{
	const struct gnn_layout *layout = ginex->layout;
	struct gnn_sink_table *table;

	if (!gnn_layout_has(layout, patterns[which]) || gnn_layout_is_replaced(layout, input))
		return 0;
	if (open_array(ginex, which, err) < 0)
		return -1;
	table = gnn_pour_new_table(&layout->reading, GNN_TABLE_NODES,
				   gnn_npy_name(ginex->opened[which]), err);
	if (!table)
		return -1;
	return gnn_pour_rows(table, gnn_field_of_input(input), ginex->opened[which], err);
}

int gnn_ginex_read(struct gnn_layout *layout, struct gnn_error *err)
{
	struct ginex ginex = {
		.layout = layout,
		.arrays = { { GNN_I64 }, { GNN_I64 }, { GNN_F32 }, { GNN_F32 } },
	};
	bool failed = read_settings(&ginex, err) < 0 || pour_edges(&ginex, err) < 0 ||
		      pour_nodes(&ginex, FEATURES, GNN_INPUT_FEATURES, err) < 0 ||
		      pour_nodes(&ginex, LABELS, GNN_INPUT_LABELS, err) < 0;

	for (int i = 0; i < ARRAY_COUNT; i++) {
		gnn_npy_close(ginex.opened[i]);
		gnn_source_close(ginex.sources[i]);
	}
	if (!failed && gnn_layout_has(layout, "split_idx.pth"))
		gnn_note(layout->reading.env,
			 "split_idx.pth is a pickle and is not loaded; for gnn-split --method "
			 "files, "
			 "run: for k, v in torch.load('split_idx.pth').items(): "
			 "numpy.savetxt(k + '.txt', v, '%%d')");
	return failed ? -1 : 0;
}
