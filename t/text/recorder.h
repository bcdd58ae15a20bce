/*
 * A sink that writes down what the text reader gives it, in place of the real one. A transcript
 * lists each field that has values, as in "sources=a,b targets=b,c weights=1,2.5".
 */
#ifndef GNN_T_TEXT_RECORDER_H
#define GNN_T_TEXT_RECORDER_H

#include "formats/import/reader.h"

struct recording {
	char *transcript; /* NULL on failure */
	char *lines;      /* of the records: "2,3,5" */
	char said[4096];  /* the notes and warnings, or the error */
	struct gnn_schema schema;
	bool symmetric;
};

/* The file is called "in". */
void record(struct recording *out, const void *text, size_t bytes, enum gnn_input input,
	    const struct gnn_import_options *options, struct gnn_pool *pool);
void recording_free(struct recording *recording);

#endif
