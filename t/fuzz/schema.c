/* The schema's stored form. What is accepted can be copied, and matches its copy. */
#include "formats/store/schema.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	struct gnn_schema schema, copy;
	struct gnn_error err;

	fuzz_env();
	if (gnn_schema_decode(&schema, (const char *)data, bytes, &err) < 0)
		return 0;
	fuzz_expect(gnn_schema_copy(&copy, &schema, &err) == 0);
	fuzz_expect(gnn_schema_match(&schema, &copy, &err) == 0);
	gnn_schema_clear(&schema);
	gnn_schema_clear(&copy);
	return 0;
}
