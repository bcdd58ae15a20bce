/* The median, for timings. */
#ifndef GNN_LIB_MEDIAN_H
#define GNN_LIB_MEDIAN_H

#include <stddef.h>

/* Sorts the values. NaN if there are none. */
double gnn_median(double *values, size_t count);

#endif
