/* Which of a node's in-edges a hop keeps. A draw depends on the hop's key and the node alone. */
#ifndef GNN_LIB_SAMPLE_DRAW_H
#define GNN_LIB_SAMPLE_DRAW_H

#include <stdint.h>

/* Both write `count` distinct places below `degree`, where 0 < count < degree. */
void gnn_draw_uniform(uint64_t key, uint32_t node, uint32_t degree, uint32_t count,
		      uint32_t *places);

/* LABOR-0: the sources whose variates, shared by all destinations, are least. */
void gnn_draw_labor(uint64_t key, const uint32_t *sources, uint32_t degree, uint32_t count,
		    uint32_t *places);

/* The number at `place` in a random order of those below `count`. */
uint32_t gnn_draw_shuffled(uint64_t key, uint32_t place, uint32_t count);

#endif
