/* Small files, each with the transcript that it should give or the way it should be refused. */
#ifndef GNN_T_TEXT_EXAMPLES_H
#define GNN_T_TEXT_EXAMPLES_H

#include <string.h>

#include "t/tap.h"
#include "t/text/recorder.h"

struct example {
	const char *name;
	const char *text;
	const char *transcript; /* NULL if the file is to be refused */
	const char *said;       /* part of the notes or of the error, or NULL */
	struct gnn_import_options options;
};

static inline void check_example(const struct example *example, enum gnn_input input)
{
	struct recording got;
	bool right;

	record(&got, example->text, strlen(example->text), input, &example->options, NULL);
	right = example->transcript
			? got.transcript && strcmp(got.transcript, example->transcript) == 0
			: !got.transcript;
	if (!tap_check(right && (!example->said || strstr(got.said, example->said)), "%s",
		       example->name))
		fprintf(stderr, "# got %s\n# said %s\n",
			got.transcript ? got.transcript : "an error", got.said);
	recording_free(&got);
}

#define CHECK_EXAMPLES(examples, input)                                                            \
	for (size_t i = 0; i < GNN_COUNT(examples); i++)                                           \
	check_example(&(examples)[i], input)

#endif
