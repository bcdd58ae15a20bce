#include "lib/csr.h"

#include <string.h>

#include "lib/memory.h"

void gnn_csr_clear(struct gnn_csr *csr)
{
	gnn_free(csr->offsets);
	gnn_free(csr->indices);
	gnn_free(csr->values);
	*csr = (struct gnn_csr){ 0 };
}

int gnn_csr_reserve(struct gnn_csr *csr, uint32_t rows, uint64_t entry_count, uint32_t value_width,
		    struct gnn_error *err)
{
	if (GNN_GROW(csr->offsets, (uint64_t)rows + 2, err) < 0 ||
	    GNN_GROW(csr->indices, entry_count, err) < 0)
		return -1;
	return GNN_GROW(csr->values, entry_count * value_width, err);
}

int gnn_csr_transpose(struct gnn_csr *to, const struct gnn_csr *from, uint32_t rows,
		      uint32_t columns, uint32_t value_width, struct gnn_error *err)
{
	uint64_t entry_count = from->offsets[rows];

	if (gnn_csr_reserve(to, columns, entry_count, value_width, err) < 0)
		return -1;

	/* Each column's cursor starts at its first entry, and ends as the next column's offset. */
	uint64_t *cursors = to->offsets + 1;

	memset(to->offsets, 0, ((size_t)columns + 2) * sizeof(*to->offsets));
	for (uint64_t entry = 0; entry < entry_count; entry++)
		cursors[(size_t)from->indices[entry] + 1]++;
	for (uint32_t column = 1; column < columns; column++)
		cursors[column] += cursors[column - 1];
	for (uint32_t row = 0; row < rows; row++) {
		for (uint64_t entry = from->offsets[row]; entry < from->offsets[row + 1]; entry++) {
			uint64_t place = cursors[from->indices[entry]]++;

			to->indices[place] = row;
			for (uint32_t k = 0; k < value_width; k++)
				to->values[place * value_width + k] =
					from->values[entry * value_width + k];
		}
	}
	return 0;
}
