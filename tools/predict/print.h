/* gnn-predict's tables. */
#ifndef GNN_TOOLS_PREDICT_PRINT_H
#define GNN_TOOLS_PREDICT_PRINT_H

#include "formats/store/ids.h"
#include "tools/table.h"
#include "trainer/score.h"

/* It starts zeroed but for the first three. */
struct printer {
	struct table table;
	const struct gnn_schema *schema;
	bool probabilities; /* a column per class */
	double *chances;
	char *names;
};

int print_header(struct printer *printer, struct gnn_error *err);
void print_prediction(struct printer *printer, struct gnn_id_text id, const float *logits);
void print_scores(struct printer *printer, struct gnn_scorer *scorer);
void printer_clear(struct printer *printer);

#endif
