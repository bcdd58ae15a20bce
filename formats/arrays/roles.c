#include "formats/arrays/roles.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_USUAL_KEYS 10

/* The usual keys are in order of preference. */
static const struct role {
	const char *name;
	const char *usual[MAX_USUAL_KEYS];
} roles[GNN_ARRAY_ROLE_COUNT] = {
	[GNN_ARRAY_EDGES] = { "edges", { "edge_index", "edges", "edge_list", "edgelist" } },
	[GNN_ARRAY_SOURCES] = { "sources", { "src_li", "src", "source", "sources", "senders" } },
	[GNN_ARRAY_TARGETS] = { "targets", { "dst_li", "dst", "target", "targets", "receivers" } },
	[GNN_ARRAY_ADJACENCY] = { "adjacency", { "adj", "adj_matrix", "adjacency" } },
	[GNN_ARRAY_WEIGHTS] = { "weights", { "edge_weight", "edge_weights", "weight", "weights" } },
	[GNN_ARRAY_ATTRIBUTES] = { "attributes", { "edge_attr", "edge_feat", "edge_features" } },
	[GNN_ARRAY_EDGE_TIMES] = { "edge-times", { "edge_time", "edge_times", "edge_year" } },
	[GNN_ARRAY_NODE_COUNT] = { "node-count", { "num_nodes", "num_nodes_list" } },
	[GNN_ARRAY_IDS] = { "ids", { "node_ids", "node_names" } },
	[GNN_ARRAY_FEATURES] = { "features",
				 { "x", "node_features", "node_feat", "features", "feature",
				   "feats", "feat", "attr", "attr_matrix", "X" } },
	[GNN_ARRAY_LABELS] = { "labels",
			       { "y", "node_labels", "node_label", "labels", "label", "Y" } },
	[GNN_ARRAY_CLASS_NAMES] = { "class-names", { "class_names" } },
	[GNN_ARRAY_POSITIONS] = { "positions", { "pos", "positions" } },
	[GNN_ARRAY_NODE_TIMES] = { "node-times", { "node_time", "node_times", "node_year" } },
	[GNN_ARRAY_SCHEMA] = { "schema", { "gnnmill_schema" } },
	[GNN_ARRAY_TRAIN] = { "train",
			      { "train_mask", "train_masks", "train_idx", "idx_train",
				"train_index", "train_indices", "train" } },
	[GNN_ARRAY_VALID] = { "valid",
			      { "val_mask", "val_masks", "valid_mask", "valid_masks", "valid_idx",
				"val_idx", "idx_val", "val_index", "val_indices", "valid" } },
	[GNN_ARRAY_TEST] = { "test",
			     { "test_mask", "test_masks", "test_idx", "idx_test", "test_index",
			       "test_indices", "test" } },
	[GNN_ARRAY_PARTS] = { "parts", { NULL } },
	[GNN_ARRAY_OTHER_SPLITS] = { "other-splits", { "other_splits" } },
};

struct phrase {
	char text[800];
};

static GNN_PRINTF(2) void add_to_list(struct phrase *list, const char *format, ...)
{
	size_t length = strlen(list->text);
	va_list args;

	if (length > 0)
		snprintf(list->text + length, sizeof(list->text) - length, ", ");
	length = strlen(list->text);
	va_start(args, format);
	vsnprintf(list->text + length, sizeof(list->text) - length, format, args);
	va_end(args);
}

static bool spells(const char *word, const char *text, size_t bytes)
{
	return word && strlen(word) == bytes && memcmp(word, text, bytes) == 0;
}

/* A role answers to its usual keys too, as in --key x=embeddings. */
static int find_role(const char *word, struct gnn_error *err)
{
	size_t bytes = strcspn(word, "=");
	struct phrase names = { "" };

	for (int role = 0; role < GNN_ARRAY_ROLE_COUNT; role++) {
		bool matches = spells(roles[role].name, word, bytes);

		for (size_t i = 0; i < MAX_USUAL_KEYS; i++)
			matches |= spells(roles[role].usual[i], word, bytes);
		if (matches && word[bytes] == '=')
			return role;
		add_to_list(&names, "%s", roles[role].name);
	}
	return gnn_fail_misuse(err, "--key %s: expected ROLE=MEMBER, where ROLE is one of %s", word,
			       names.text);
}

static enum gnn_array_role main_role(enum gnn_input input)
{
	switch (input) {
	case GNN_INPUT_FEATURES:
		return GNN_ARRAY_FEATURES;
	case GNN_INPUT_LABELS:
		return GNN_ARRAY_LABELS;
	case GNN_INPUT_POSITIONS:
		return GNN_ARRAY_POSITIONS;
	default:
		return GNN_ARRAY_ROLE_COUNT;
	}
}

static bool is_wanted(const struct gnn_cast *cast, enum gnn_array_role role, enum gnn_input input)
{
	const struct gnn_import_options *options = cast->reading->options;

	if (role == GNN_ARRAY_CLASS_NAMES)
		role = GNN_ARRAY_LABELS;
	if (main_role(input) != GNN_ARRAY_ROLE_COUNT)
		return role == main_role(input) || role == GNN_ARRAY_SCHEMA;
	if (role < GNN_ARRAY_NODE_COUNT)
		return input == GNN_INPUT_GRAPH;
	return !(role == GNN_ARRAY_FEATURES && options->features) &&
	       !(role == GNN_ARRAY_LABELS && options->labels) &&
	       !(role == GNN_ARRAY_POSITIONS && options->positions);
}

static bool try_key(struct gnn_cast *cast, enum gnn_array_role role, const char *key)
{
	static const char *const joints[] = { "_", ".", "" };
	struct gnn_player *player = &cast->players[role];
	bool may_be_sparse = role == GNN_ARRAY_ADJACENCY || role == GNN_ARRAY_FEATURES;

	if (strlen(key) + 2 > sizeof(player->key))
		return false;
	snprintf(player->key, sizeof(player->key), "%s", key);
	player->present = gnn_npz_has(cast->npz, key);
	player->sparse = false;
	for (size_t i = 0; may_be_sparse && !player->present && i < GNN_COUNT(joints); i++) {
		snprintf(player->key, sizeof(player->key), "%s%s", key, joints[i]);
		player->present = player->sparse = gnn_sparse_exists(cast->npz, player->key);
	}
	return player->present;
}

static int obey_keys(struct gnn_cast *cast, enum gnn_input input, struct gnn_error *err)
{
	const struct gnn_import_options *options = cast->reading->options;
	bool alone = main_role(input) != GNN_ARRAY_ROLE_COUNT ||
		     (options->inputs.count <= 1 && !options->nodes);

	for (size_t i = 0; i < options->keys.count; i++) {
		const char *word = options->keys.words[i], *key = strchr(word, '=');
		int role = find_role(word, err);

		if (role < 0)
			return -1;
		if (!is_wanted(cast, role, input))
			continue;
		cast->players[role] = (struct gnn_player){ .chosen = true };
		if (try_key(cast, role, key + 1) || strcmp(key + 1, "none") == 0)
			continue;
		gnn_error_set(err, "%s: has no member '%s' for --key; it has %s",
			      gnn_npz_name(cast->npz), key + 1, gnn_npz_listing(cast->npz));
		if (alone)
			return -1;
		gnn_warn(cast->reading->env, "%s", err->message);
	}
	return 0;
}

static bool plays(const struct gnn_player *player, const char *key)
{
	if (!player->present)
		return false;
	return player->sparse ? gnn_sparse_owns(player->key, key) : strcmp(player->key, key) == 0;
}

static bool is_taken(const struct gnn_cast *cast, const char *key)
{
	for (int role = 0; role < GNN_ARRAY_ROLE_COUNT; role++)
		if (plays(&cast->players[role], key))
			return true;
	return false;
}

static bool has_edges(const struct gnn_cast *cast)
{
	return cast->players[GNN_ARRAY_EDGES].present || cast->players[GNN_ARRAY_SOURCES].present ||
	       cast->players[GNN_ARRAY_ADJACENCY].present;
}

/* Edges come in one form, and "target" alone is as likely to mean the labels. */
static bool is_open(const struct gnn_cast *cast, enum gnn_array_role role)
{
	if (cast->players[role].chosen)
		return false;
	if (role == GNN_ARRAY_TARGETS)
		return cast->players[GNN_ARRAY_SOURCES].present;
	return role > GNN_ARRAY_ADJACENCY || !has_edges(cast);
}

static void try_usual_keys(struct gnn_cast *cast, enum gnn_array_role role)
{
	struct gnn_player *player = &cast->players[role];
	bool dispensable = role == GNN_ARRAY_IDS || role == GNN_ARRAY_CLASS_NAMES;

	for (size_t i = 0; i < MAX_USUAL_KEYS && roles[role].usual[i] && !player->present; i++)
		if (!is_taken(cast, roles[role].usual[i]))
			try_key(cast, role, roles[role].usual[i]);
	if (!player->present && (role == GNN_ARRAY_ADJACENCY || role == GNN_ARRAY_FEATURES) &&
	    !is_taken(cast, "shape"))
		try_key(cast, role, "");

	/* Elsewhere than in DGL's Reddit, node_types has nothing to do with a split. */
	if (role == GNN_ARRAY_PARTS && gnn_npz_has(cast->npz, "feature") &&
	    gnn_npz_has(cast->npz, "label"))
		try_key(cast, role, "node_types");
	if (player->present && dispensable && gnn_npz_is_pickled(cast->npz, player->key))
		player->present = false;
}

static int fail_unfilled(const struct gnn_cast *cast, enum gnn_array_role role,
			 struct gnn_error *err)
{
	return gnn_fail(err,
			"%s: found no %s among its members (%s); say which with --key %s=MEMBER",
			gnn_npz_name(cast->npz), roles[role].name, gnn_npz_listing(cast->npz),
			roles[role].name);
}

static int require_main_role(struct gnn_cast *cast, enum gnn_input input, struct gnn_error *err)
{
	const struct gnn_player *players = cast->players;
	enum gnn_array_role role = main_role(input);
	bool has_nodes = players[GNN_ARRAY_FEATURES].present || players[GNN_ARRAY_LABELS].present ||
			 players[GNN_ARRAY_POSITIONS].present || players[GNN_ARRAY_TRAIN].present;

	if (players[GNN_ARRAY_SOURCES].present != players[GNN_ARRAY_TARGETS].present)
		return fail_unfilled(cast, GNN_ARRAY_SOURCES + players[GNN_ARRAY_SOURCES].present,
				     err);
	if (input == GNN_INPUT_GRAPH) {
		if (has_edges(cast) || players[GNN_ARRAY_EDGES].chosen ||
		    (has_nodes && cast->reading->options->inputs.count > 1))
			return 0;
		role = GNN_ARRAY_EDGES;
	} else if (input == GNN_INPUT_NODES) {
		if (has_nodes || players[GNN_ARRAY_IDS].present || players[GNN_ARRAY_PARTS].present)
			return 0;
		role = GNN_ARRAY_FEATURES;
	}
	if (!players[role].present && gnn_npz_count(cast->npz) == 1 &&
	    (!is_taken(cast, gnn_npz_key(cast->npz, 0)) ||
	     gnn_npz_is_pickled(cast->npz, gnn_npz_key(cast->npz, 0))))
		try_key(cast, role, gnn_npz_key(cast->npz, 0));
	return players[role].present ? 0 : fail_unfilled(cast, role, err);
}

static void report(const struct gnn_cast *cast)
{
	struct phrase used = { "" }, unused = { "" };

	for (int role = 0; role < GNN_ARRAY_ROLE_COUNT; role++)
		if (cast->players[role].present)
			add_to_list(&used, "%s=%s%s", roles[role].name, cast->players[role].key,
				    cast->players[role].sparse ? "* (sparse)" : "");
	for (size_t i = 0; i < gnn_npz_count(cast->npz); i++)
		if (!is_taken(cast, gnn_npz_key(cast->npz, i)))
			add_to_list(&unused, "%s", gnn_npz_key(cast->npz, i));
	gnn_note(cast->reading->env, "%s: arrays: %s", gnn_npz_name(cast->npz), used.text);
	if (unused.text[0])
		gnn_note(cast->reading->env, "%s: not used (see --key): %s",
			 gnn_npz_name(cast->npz), unused.text);
}

int gnn_cast_assign(struct gnn_cast *cast, enum gnn_input input, struct gnn_error *err)
{
	if (obey_keys(cast, input, err) < 0)
		return -1;
	for (int role = 0; role < GNN_ARRAY_ROLE_COUNT; role++)
		if (is_wanted(cast, role, input) && is_open(cast, role))
			try_usual_keys(cast, role);
	if (require_main_role(cast, input, err) < 0)
		return -1;
	report(cast);
	return 0;
}

struct gnn_npy *gnn_cast_open(const struct gnn_cast *cast, enum gnn_array_role role,
			      struct gnn_error *err)
{
	return gnn_npz_open_array(cast->npz, cast->players[role].key, err);
}
