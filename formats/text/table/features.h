/*
 * Turns columns of a table into features. It knows nothing of ids or labels, so it serves any
 * table. The steps are: add the columns, settle them, then encode rows on any thread.
 */
#ifndef GNN_FORMATS_TEXT_TABLE_FEATURES_H
#define GNN_FORMATS_TEXT_TABLE_FEATURES_H

#include "formats/text/columns.h"
#include "formats/text/parsed.h"
#include "formats/text/table/vocabulary.h"

#define GNN_MOST_CATEGORIES 65536
#define GNN_MOST_TEXT_WORDS 10000
#define GNN_MOST_INDICES ((uint32_t)1 << 28)

struct gnn_feature {
	uint32_t column; /* of the file */
	enum gnn_column_kind kind;
	uint32_t width;
	uint32_t first; /* its place among all the features */
	bool settled;   /* width and vocabulary are known without reading the file */
	bool tentative; /* empty so far: it is left out unless numbers turn up */
	struct gnn_vocabulary vocabulary;
	float *fills;
};

struct gnn_features {
	struct gnn_text_file *file;
	enum gnn_missing_rule missing;
	struct gnn_feature *list;
	uint32_t count;
	uint32_t width;
	bool sparse;
	_Atomic uint64_t unknown_words;
	_Atomic uint64_t filled;
};

static inline bool gnn_feature_is_numeric(const struct gnn_feature *feature)
{
	return feature->kind == GNN_COLUMN_NUMBER || feature->kind == GNN_COLUMN_VECTOR;
}

void gnn_features_free(struct gnn_features *features);

/* What the sample suggests that a column holds; false for text, whose use only the user knows. */
bool gnn_features_guess_kind(const struct gnn_text_file *file, uint32_t column,
			     enum gnn_column_kind *kind);

/* Returns the new feature, or NULL. */
struct gnn_feature *gnn_features_add(struct gnn_features *features, uint32_t column,
				     enum gnn_column_kind kind, struct gnn_error *err);

/* Adds a column with the width, words and fills that it has in another schema. */
int gnn_features_add_like(struct gnn_features *features, uint32_t column,
			  const struct gnn_column *like, struct gnn_error *err);

/* Finds widths, vocabularies and means, reading the file through if it must and rewinding it. */
int gnn_features_settle(struct gnn_features *features, struct gnn_error *err);

/* Fills the feature columns of an empty schema. */
int gnn_features_describe(const struct gnn_features *features, struct gnn_schema *schema,
			  struct gnn_error *err);

/* Adds a row's features to the batch: dense, or as entries when `sparse`. */
int gnn_features_encode(struct gnn_features *features, const struct gnn_cell *cells,
			struct gnn_parsed *batch, struct gnn_error *err);

/* A word of prose in lower case, cut to fit. */
struct gnn_token {
	char text[64];
};

/* Takes a column's next word from `rest`, which starts as gnn_feature_words gives it. */
struct gnn_cell gnn_feature_words(const struct gnn_feature *feature, struct gnn_cell cell);
bool gnn_feature_next_word(const struct gnn_feature *feature, struct gnn_cell *rest,
			   struct gnn_token *token, struct gnn_cell *word);

/* Reads `width` numbers from a number or vector cell; those that are missing are not finite. */
int gnn_feature_numbers(const struct gnn_text_file *file, const struct gnn_feature *feature,
			struct gnn_cell cell, float *values, struct gnn_error *err);
int gnn_feature_index(const struct gnn_text_file *file, uint32_t column, struct gnn_cell cell,
		      uint32_t *index, struct gnn_error *err);

/* The items of a list of numbers. */
uint32_t gnn_feature_list_length(struct gnn_cell cell);

#endif
