/* For messages that count something: "%u rank%s". */
#ifndef GNN_LIB_PLURAL_H
#define GNN_LIB_PLURAL_H

#include <stdint.h>

static inline const char *gnn_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
