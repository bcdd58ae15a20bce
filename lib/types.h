/* The element types of stored arrays. Everything we write is little-endian. */
#ifndef GNN_LIB_TYPES_H
#define GNN_LIB_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GNN_NO_NODE UINT32_MAX
#define GNN_MAX_NODES (UINT32_MAX - 1)

#define GNN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GNN_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Files hold these numbers, so new types go last. */
enum gnn_type {
	GNN_U8,
	GNN_I8,
	GNN_U16,
	GNN_I16,
	GNN_U32,
	GNN_I32,
	GNN_U64,
	GNN_I64,
	GNN_F16,
	GNN_BF16,
	GNN_F32,
	GNN_F64,
	GNN_TYPE_COUNT,
};

size_t gnn_type_size(enum gnn_type type);
const char *gnn_type_name(enum gnn_type type);

/* Narrowing rounds to nearest, ties to even; what is too large becomes infinite. */
uint16_t gnn_f16_from_float(float value);
float gnn_f16_to_float(uint16_t bits);
uint16_t gnn_bf16_from_float(float value);
float gnn_bf16_to_float(uint16_t bits);

/* Converts `count` values of any type. */
void gnn_to_floats(enum gnn_type type, const void *values, size_t count, float *out);

bool gnn_all_finite(const float *values, size_t count);

/* What is left of `amount`, which may be nothing. */
static inline uint64_t gnn_less(uint64_t amount, uint64_t taken)
{
	return amount > taken ? amount - taken : 0;
}

static inline uint64_t gnn_divide_up(uint64_t count, uint64_t step)
{
	return count / step + (count % step != 0);
}

static inline uint64_t gnn_round_up(uint64_t count, uint64_t step)
{
	return gnn_divide_up(count, step) * step;
}

#endif
