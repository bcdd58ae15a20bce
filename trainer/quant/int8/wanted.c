#include "trainer/quant/int8/wanted.h"

#include <string.h>

#include "lib/bitset.h"
#include "trainer/infer/order.h"

static uint64_t size_of(const uint64_t *set, size_t words)
{
	uint64_t size = 0;

	for (size_t i = 0; i < words; i++)
		size += (unsigned)__builtin_popcountll(set[i]);
	return size;
}

int gnn_wanted_find(struct gnn_wanted *wanted, const struct gnn_edges *edges,
		    struct gnn_row_list asked, unsigned hop_count, struct gnn_error *err)
{
	wanted->words = gnn_bitset_bytes(edges->node_count) / sizeof(*wanted->sets);
	if (GNN_GROW(wanted->sets, (hop_count + 1) * wanted->words, err) < 0)
		return -1;
	for (uint32_t i = 0; i < asked.count; i++)
		gnn_bitset_add(wanted->sets, asked.rows ? asked.rows[i] : i);
	for (unsigned hops = 0; hops < hop_count; hops++) {
		const uint64_t *from = gnn_wanted_within(wanted, hops);
		uint64_t *to = gnn_wanted_within(wanted, hops + 1);

		memcpy(to, from, wanted->words * sizeof(*to));
		if (size_of(from, wanted->words) < edges->node_count &&
		    gnn_reach_sources(edges, from, to, err) < 0)
			return -1;
	}
	return 0;
}

void gnn_wanted_clear(struct gnn_wanted *wanted)
{
	gnn_free(wanted->sets);
}
