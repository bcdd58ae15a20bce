/* A manifest that parses is printed as one that parses and prints the same. */
#include <string.h>

#include "formats/store/files/manifest.h"
#include "t/fuzz/fuzz.h"

static char *reprint(const char *text, size_t bytes, struct gnn_error *err)
{
	struct gnn_manifest manifest = { 0 };
	char *printed = NULL;

	if (gnn_manifest_parse(&manifest, text, bytes, "input", err) == 0)
		printed = gnn_manifest_format(&manifest, err);
	gnn_manifest_clear(&manifest);
	return printed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	struct gnn_error err = { 0 };
	uint64_t available;
	char *first;
	char *second;

	fuzz_env();
	available = gnn_memory_available();
	first = reprint((const char *)data, bytes, &err);
	second = first ? reprint(first, strlen(first), &err) : NULL;
	fuzz_expect(first ? second && strcmp(first, second) == 0 : err.message[0] != '\0');
	gnn_free(first);
	gnn_free(second);
	fuzz_expect(gnn_memory_available() == available);
	return 0;
}
