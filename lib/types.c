#include "lib/types.h"

#include <string.h>

static const struct {
	const char *name;
	size_t size;
} types[GNN_TYPE_COUNT] = {
	[GNN_U8] = { "u8", 1 },     [GNN_I8] = { "int8", 1 }, [GNN_U16] = { "u16", 2 },
	[GNN_I16] = { "i16", 2 },   [GNN_U32] = { "u32", 4 }, [GNN_I32] = { "i32", 4 },
	[GNN_U64] = { "u64", 8 },   [GNN_I64] = { "i64", 8 }, [GNN_F16] = { "f16", 2 },
	[GNN_BF16] = { "bf16", 2 }, [GNN_F32] = { "f32", 4 }, [GNN_F64] = { "f64", 8 },
};

size_t gnn_type_size(enum gnn_type type)
{
	return types[type].size;
}

const char *gnn_type_name(enum gnn_type type)
{
	return types[type].name;
}

static uint32_t bits_of(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static float float_of(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static uint32_t shift_to_nearest_even(uint32_t bits, unsigned shift)
{
	return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}

uint16_t gnn_f16_from_float(float value)
{
	uint32_t sign = (bits_of(value) >> 16) & 0x8000;
	uint32_t magnitude = bits_of(value) & 0x7fffffff;

	if (magnitude > 0x7f800000)
		return (uint16_t)(sign | 0x7e00);
	if (magnitude >= bits_of(65536.0F))
		return (uint16_t)(sign | 0x7c00);
	/* Adding a half puts the last bit of a subnormal at the end of the mantissa. */
	if (magnitude < bits_of(0x1p-14F))
		return (uint16_t)(sign | (bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F)));
	return (uint16_t)(sign | shift_to_nearest_even(magnitude - ((127 - 15) << 23), 13));
}

float gnn_f16_to_float(uint16_t bits)
{
	uint32_t sign = (uint32_t)(bits & 0x8000) << 16;
	uint32_t magnitude = bits & 0x7fffU;
	uint32_t normal = (magnitude << 13) + ((127 - 15) << 23);
	uint32_t subnormal = bits_of((float)(int32_t)magnitude * 0x1p-24F);
	uint32_t finite = magnitude < 0x400 ? subnormal : normal;

	return float_of(sign | finite | (magnitude >= 0x7c00 ? 0x7f800000U : 0));
}

uint16_t gnn_bf16_from_float(float value)
{
	uint32_t bits = bits_of(value);

	if ((bits & 0x7fffffff) > 0x7f800000)
		return (uint16_t)((bits >> 16) | 0x40);
	return (uint16_t)shift_to_nearest_even(bits, 16);
}

float gnn_bf16_to_float(uint16_t bits)
{
	return float_of((uint32_t)bits << 16);
}

/* The values need not be aligned. */
#define DEFINE_WIDEN(name, type, convert)                                                          \
	static void name(const char *values, size_t count, float *out)                             \
	{                                                                                          \
		for (size_t i = 0; i < count; i++) {                                               \
			type value;                                                                \
                                                                                                   \
			memcpy(&value, values + i * sizeof(value), sizeof(value));                 \
			out[i] = convert(value);                                                   \
		}                                                                                  \
	}

DEFINE_WIDEN(widen_u8, uint8_t, (float))
DEFINE_WIDEN(widen_i8, int8_t, (float))
DEFINE_WIDEN(widen_u16, uint16_t, (float))
DEFINE_WIDEN(widen_i16, int16_t, (float))
DEFINE_WIDEN(widen_u32, uint32_t, (float))
DEFINE_WIDEN(widen_i32, int32_t, (float))
DEFINE_WIDEN(widen_u64, uint64_t, (float))
DEFINE_WIDEN(widen_i64, int64_t, (float))
DEFINE_WIDEN(widen_f16, uint16_t, gnn_f16_to_float)
DEFINE_WIDEN(widen_bf16, uint16_t, gnn_bf16_to_float)
DEFINE_WIDEN(widen_f32, float, (float))
DEFINE_WIDEN(widen_f64, double, (float))

void gnn_to_floats(enum gnn_type type, const void *values, size_t count, float *out)
{
	static void (*const widen[GNN_TYPE_COUNT])(const char *, size_t, float *) = {
		[GNN_U8] = widen_u8,     [GNN_I8] = widen_i8,   [GNN_U16] = widen_u16,
		[GNN_I16] = widen_i16,   [GNN_U32] = widen_u32, [GNN_I32] = widen_i32,
		[GNN_U64] = widen_u64,   [GNN_I64] = widen_i64, [GNN_F16] = widen_f16,
		[GNN_BF16] = widen_bf16, [GNN_F32] = widen_f32, [GNN_F64] = widen_f64,
	};

	widen[type](values, count, out);
}

bool gnn_all_finite(const float *values, size_t count)
{
	bool finite = true;

	for (size_t i = 0; i < count; i++)
		finite &= (bits_of(values[i]) & 0x7f800000) != 0x7f800000;
	return finite;
}
