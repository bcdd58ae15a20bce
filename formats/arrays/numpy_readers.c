/* An npy file is whatever it was given as; an npz has its members cast in roles. */
#include "formats/arrays/readers.h"

#include <fnmatch.h>

#include "formats/arrays/roles.h"
#include "formats/source/names.h"

static int bid_npy(const struct gnn_head *head)
{
	return gnn_npy_detect(head->source) ? GNN_BID_CERTAIN : GNN_BID_NONE;
}

static int pour_npy(const struct gnn_reading *reading, struct gnn_npy *array, enum gnn_input input,
		    struct gnn_error *err)
{
	struct gnn_sink_table *table;

	gnn_note(reading->env, "%s: an array of shape %s", gnn_npy_name(array),
		 gnn_npy_shape_text(array).text);
	if (input == GNN_INPUT_GRAPH)
		return gnn_pour_edge_array(reading, array, err);
	table = gnn_pour_new_table(reading, GNN_TABLE_NODES, gnn_npy_name(array), err);
	return table ? gnn_pour_rows(table, gnn_field_of_input(input), array, err) : -1;
}

static int read_npy(const struct gnn_reading *reading, struct gnn_source *source,
		    enum gnn_input input, struct gnn_error *err)
{
	struct gnn_npy *array = gnn_npy_open(source, err);
	int status = array ? pour_npy(reading, array, input, err) : -1;

	gnn_npy_close(array);
	return status;
}

/* A layout that has arrays among its files bids higher. */
static int bid_npz(const struct gnn_head *head)
{
	return gnn_npz_detect(head->source) ? GNN_BID_LIKELY + 1 : GNN_BID_NONE;
}

static void note_other_files(const struct gnn_reading *reading, const struct gnn_source *source)
{
	const char *first = NULL;
	size_t count = 0;

	for (size_t i = gnn_source_member_count(source); i-- > 0;) {
		const char *path = gnn_source_member_path(source, i);

		if (fnmatch("*.npy", path, 0) != 0 && !gnn_member_is_aside(path)) {
			first = path;
			count++;
		}
	}
	if (first)
		gnn_note(reading->env, "%s: only its npy files are read, not %s%s",
			 gnn_source_name(source), first, count > 1 ? " and others" : "");
}

static int read_npz(const struct gnn_reading *reading, struct gnn_source *source,
		    enum gnn_input input, struct gnn_error *err)
{
	struct gnn_npz *npz = gnn_npz_open(source, err);
	struct gnn_cast cast = { .reading = reading, .npz = npz };
	bool failed;

	if (!npz)
		return -1;
	note_other_files(reading, source);
	failed = gnn_cast_assign(&cast, input, err) < 0 || gnn_cast_pour_edges(&cast, err) < 0 ||
		 gnn_cast_pour_nodes(&cast, err) < 0 || gnn_cast_pour_splits(&cast, err) < 0;
	gnn_npz_close(npz);
	return failed ? -1 : 0;
}

const struct gnn_reader gnn_npy_reader = { "npy", bid_npy, read_npy };
const struct gnn_reader gnn_npz_reader = { "npz", bid_npz, read_npz };
