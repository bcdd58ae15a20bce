/* Prints the best items for users, or the most similar ones for items. */
#include "formats/store/ids.h"
#include "lib/memory.h"
#include "tools/recommend/items.h"
#include "tools/table.h"
#include "tools/train/shared.h"
#include "trainer/pinsage/rank.h"

static struct {
	uint32_t top;
	const char *users;
	const char *items;
	bool titles;
	bool csv;
} options = { .top = 10 };

static const struct cli_option own_options[] = {
	{ "top", "N", cli_positive, &options.top, "items for each query (10)" },
	{ "users", "FILE", cli_text, &options.users, "for these users (all)" },
	{ "items", "FILE", cli_text, &options.items, "instead, the items most like these" },
	{ "titles", NULL, cli_flag, &options.titles, "add each item's title" },
	{ "split", "NAME", cli_text, &split_name, "the split to use, if there are several" },
	{ "csv", NULL, cli_flag, &options.csv, "print for a spreadsheet" },
	{ 0 },
};

static const struct cli_command command = {
	.name = "gnn-recommend",
	.usage = "[OPTION]... MODEL [DATASET]",
	.summary = "Rank all items for users, or for items, with a trained PinSAGE.",
	.example = "gnn-recommend --top 10 --titles movies.model movies",
	.groups = (const struct cli_group[]){ { "Output", own_options },
					      { "Device", device_options },
					      { 0 } },
	.shared = CLI_SCRATCH,
	.min_operands = 1,
	.max_operands = 2,
};

struct recommender {
	struct gnn_model model;
	struct gnn_corpus corpus;
	struct items items;
	struct gnn_ranking ranking;
	uint32_t *listed;

	struct gnn_id_reader *query_ids;
	struct gnn_id_reader *item_ids;
	struct gnn_id_reader *titles; /* may be NULL */
	struct table table;
	bool has_header;
};

static int check_options(const struct cli *cli, struct gnn_error *err)
{
	if (options.users && options.items)
		return gnn_fail_misuse(err, "give --users or --items, not both");
	return check_model_operands(cli, options.users ? options.users : options.items, err);
}

static int open_inputs(struct recommender *self, const struct cli *cli, struct gnn_error *err)
{
	const char *path = cli->operands[0];

	if (gnn_model_load(&self->model, path, &cli->env, err) < 0)
		return -1;
	if (!gnn_is_pinsage(&self->model.settings))
		return gnn_fail(err, "%s is a %s model, which labels nodes; use gnn-predict", path,
				self->model.settings.model);
	if (gnn_corpus_open(&self->corpus, cli->operands[1], false, &cli->env, err) < 0)
		return -1;
	return gnn_catalog_load_for(&self->items.catalog, &self->corpus, split_name, &self->model,
				    path, err);
}

static int add_query(void *context, uint32_t query, struct gnn_error *err)
{
	struct recommender *self = context;

	if (self->ranking.count == UINT32_MAX)
		return gnn_fail(err, "there are too many ids; divide the list");
	if (GNN_GROW(self->listed, self->ranking.count + 1ULL, err) < 0)
		return -1;
	self->listed[self->ranking.count++] = query;
	self->ranking.queries = self->listed;
	return 0;
}

static int choose_queries(struct recommender *self, struct gnn_error *err)
{
	struct gnn_dataset *dataset = self->corpus.dataset;
	enum gnn_names names = options.items ? GNN_NODE_IDS : GNN_USER_IDS;
	const char *list = options.items ? options.items : options.users;

	self->ranking.for_items = options.items;
	if (!list)
		self->ranking.count = self->items.catalog.interactions.user_count;
	else if (gnn_ids_read_file_of(dataset, names, list, NULL, add_query, self, err) < 0)
		return -1;
	return 0;
}

static int open_names(struct recommender *self, struct gnn_error *err)
{
	struct gnn_dataset *dataset = self->corpus.dataset;

	self->query_ids =
		gnn_id_reader_open_of(dataset, options.items ? GNN_NODE_IDS : GNN_USER_IDS,
				      self->listed ? GNN_IDS_ANY_ORDER : GNN_IDS_ASCENDING, err);
	if (self->query_ids)
		self->item_ids = gnn_id_reader_open(dataset, GNN_IDS_ANY_ORDER, err);
	if (!self->item_ids)
		return -1;
	if (!options.titles)
		return 0;
	self->titles = gnn_id_reader_open_of(dataset, GNN_ITEM_TITLES, GNN_IDS_ANY_ORDER, err);
	return self->titles ? 0 : -1;
}

/* The header waits for the first row, so that most failures print nothing. */
static void start_table(struct recommender *self)
{
	static const char *const names[] = { "query", "rank", "item", "score", "title" };

	if (self->has_header)
		return;
	self->has_header = true;
	for (size_t i = 0; i < GNN_COUNT(names) - !options.titles; i++)
		table_string(&self->table, names[i]);
	table_end_row(&self->table);
}

static int print_choice(struct recommender *self, struct gnn_id_text query, uint32_t rank,
			struct gnn_choice choice, struct gnn_error *err)
{
	struct gnn_id_text item;
	struct gnn_id_text title = { 0 };

	if (gnn_id_reader_get(self->item_ids, choice.item, &item, err) < 0 ||
	    (self->titles && gnn_id_reader_get(self->titles, choice.item, &title, err) < 0))
		return -1;
	table_text(&self->table, query.text, query.bytes);
	table_number(&self->table, "%u", rank);
	table_text(&self->table, item.text, item.bytes);
	table_number(&self->table, "%.7g", choice.score);
	if (self->titles)
		table_text(&self->table, title.text, title.bytes);
	table_end_row(&self->table);
	return 0;
}

static int print_list(void *context, uint32_t place, const struct gnn_choice *choices,
		      uint32_t count, struct gnn_error *err)
{
	struct recommender *self = context;
	uint32_t query = self->listed ? self->listed[place] : place;
	struct gnn_id_text id;

	cli_clear_progress();
	start_table(self);
	if (gnn_id_reader_get(self->query_ids, query, &id, err) < 0)
		return -1;
	for (uint32_t i = 0; i < count; i++)
		if (print_choice(self, id, i + 1, choices[i], err) < 0)
			return -1;
	return ferror(stdout) ? cli_flush(err) : 0;
}

static int recommend(struct recommender *self, const struct cli *cli, struct gnn_error *err)
{
	self->table = (struct table){ stdout, options.csv };
	self->ranking =
		(struct gnn_ranking){ .top = options.top, .receive = print_list, .context = self };
	if (check_options(cli, err) < 0 || open_inputs(self, cli, err) < 0 ||
	    choose_queries(self, err) < 0 || open_names(self, err) < 0 ||
	    items_embed(&self->items, &self->model, &cli->env, options.top, err) < 0 ||
	    gnn_rank_items(&self->items.embeddings, &self->ranking, err) < 0)
		return -1;
	start_table(self);
	return cli_flush(err);
}

static int run(struct cli *cli, struct gnn_error *err)
{
	struct recommender self = { 0 };
	int status = recommend(&self, cli, err);

	gnn_id_reader_close(self.query_ids);
	gnn_id_reader_close(self.item_ids);
	gnn_id_reader_close(self.titles);
	gnn_free(self.listed);
	items_close(&self.items);
	gnn_corpus_close(&self.corpus);
	gnn_model_clear(&self.model);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
