/*
 * The widest vector of the instruction set that this file is being compiled for. C's operators
 * work on vectors, also with a scalar on one side; a comparison gives a mask.
 */
#ifndef GNN_KERNELS_CPU_VECTOR_H
#define GNN_KERNELS_CPU_VECTOR_H

#include <stddef.h>
#include <stdint.h>

/* GNN_ISA makes an external name, which each instruction set needs its own copy of. */
#if defined(GNN_AVX512)
#define GNN_LANES 16
#define GNN_ISA(name) name##_avx512
#define GNN_X86(name) _mm512_##name
#elif defined(GNN_AVX2)
#define GNN_LANES 8
#define GNN_ISA(name) name##_avx2
#define GNN_X86(name) _mm256_##name
#else
#define GNN_LANES 4
#define GNN_ISA(name) name##_portable
#endif

#ifdef GNN_X86
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define LINE_FLOATS 16

/* For code that must be specialised to its constant arguments, or stay in registers. */
#define GNN_FORCE_INLINE static inline __attribute__((always_inline))
#ifndef __clang__
#define GNN_UNROLL _Pragma("GCC unroll 32")
#elif __has_feature(address_sanitizer) || __has_feature(undefined_behavior_sanitizer)
#define GNN_UNROLL /* with a check on every access, it would take minutes to compile */
#else
#pragma clang diagnostic ignored "-Wpass-failed" /* at low levels of optimisation */
#define GNN_UNROLL _Pragma("clang loop unroll(full)")
#endif

/* (function, count, most, ...) calls function(count, ...), compiled for each count to `most`. */
#define GNN_CALL_IF(n, function, count, most, ...)                                                 \
	if ((n) <= (most) && (count) == (n))                                                       \
	function(n, __VA_ARGS__)
#define GNN_SPECIALIZE(...)                                                                        \
	do {                                                                                       \
		GNN_CALL_IF(1, __VA_ARGS__);                                                       \
		GNN_CALL_IF(2, __VA_ARGS__);                                                       \
		GNN_CALL_IF(3, __VA_ARGS__);                                                       \
		GNN_CALL_IF(4, __VA_ARGS__);                                                       \
		GNN_CALL_IF(5, __VA_ARGS__);                                                       \
		GNN_CALL_IF(6, __VA_ARGS__);                                                       \
		GNN_CALL_IF(7, __VA_ARGS__);                                                       \
		GNN_CALL_IF(8, __VA_ARGS__);                                                       \
	} while (0)

typedef float vec __attribute__((vector_size(4 * GNN_LANES)));
typedef int32_t vec_mask __attribute__((vector_size(4 * GNN_LANES)));
typedef uint32_t vec_bits __attribute__((vector_size(4 * GNN_LANES)));
typedef float vec_unaligned __attribute__((vector_size(4 * GNN_LANES), aligned(4), may_alias));

/* The floats in the whole vectors that hold `count`. */
static inline size_t vec_round_up(size_t count)
{
	return (count + GNN_LANES - 1) / GNN_LANES * GNN_LANES;
}

GNN_FORCE_INLINE vec vec_of(float value)
{
	return value - (vec){ 0 };
}

/* 0, 1, 2... */
GNN_FORCE_INLINE vec_mask vec_lane_numbers(void)
{
	vec_mask numbers = { 0 };

	GNN_UNROLL
	for (int lane = 0; lane < GNN_LANES; lane++)
		numbers[lane] = lane;
	return numbers;
}

GNN_FORCE_INLINE vec vec_load(const float *from)
{
	return *(const vec_unaligned *)from;
}

GNN_FORCE_INLINE void vec_store(float *to, vec value)
{
	*(vec_unaligned *)to = value;
}

/* Loads no more than `left` floats, and zeroes the other lanes. */
GNN_FORCE_INLINE vec vec_load_part(const float *from, size_t left)
{
	if (__builtin_expect(left >= GNN_LANES, 1))
		return vec_load(from);
#if defined(GNN_AVX512)
	return _mm512_maskz_loadu_ps((__mmask16)((1U << left) - 1), from);
#elif defined(GNN_AVX2)
	return _mm256_maskload_ps(from, (__m256i)(vec_lane_numbers() < (int32_t)left));
#else
	return (vec){ left > 0 ? from[0] : 0, left > 1 ? from[1] : 0, left > 2 ? from[2] : 0, 0 };
#endif
}

GNN_FORCE_INLINE vec_bits vec_load_bits(const uint32_t *from, size_t left)
{
	vec_bits bits = { 0 };

	if (__builtin_expect(left >= GNN_LANES, 1))
		return (vec_bits) * (const vec_unaligned *)from;
	for (size_t lane = 0; lane < left; lane++)
		bits[lane] = from[lane];
	return bits;
}

GNN_FORCE_INLINE vec vec_gather(const float *table, vec_bits indices)
{
	vec values = { 0 };

	GNN_UNROLL
	for (int lane = 0; lane < GNN_LANES; lane++)
		values[lane] = table[indices[lane]];
	return values;
}

/* Stores no more than `left` floats. */
GNN_FORCE_INLINE void vec_store_part(float *to, vec value, size_t left)
{
	if (__builtin_expect(left >= GNN_LANES, 1)) {
		vec_store(to, value);
		return;
	}
#if defined(GNN_AVX512)
	_mm512_mask_storeu_ps(to, (__mmask16)((1U << left) - 1), value);
#elif defined(GNN_AVX2)
	/* A masked store takes some twenty cycles on AMD's processors. */
	__m128 rest = _mm256_castps256_ps128(value);

	if (left & 4) {
		_mm_storeu_ps(to, rest);
		rest = _mm256_extractf128_ps(value, 1);
	}
	if (left & 2) {
		_mm_storeu_si64(to + (left & 4), (__m128i)rest);
		rest = _mm_movehl_ps(rest, rest);
	}
	if (left & 1)
		to[left - 1] = rest[0];
#else
	for (size_t lane = 0; lane < left; lane++)
		to[lane] = value[lane];
#endif
}

/* a * b + c. The compiler fuses nothing by itself, so that equal source gives equal bits. */
GNN_FORCE_INLINE vec vec_fma(vec a, vec b, vec c)
{
#ifdef GNN_X86
	return GNN_X86(fmadd_ps)(a, b, c);
#elif defined(__aarch64__)
	return vfmaq_f32(c, a, b);
#else
	return a * b + c;
#endif
}

/* `value` where the mask is set, and 0 elsewhere. */
GNN_FORCE_INLINE vec vec_keep(vec_mask mask, vec value)
{
	return (vec)(mask & (vec_mask)value);
}

GNN_FORCE_INLINE vec vec_select(vec_mask mask, vec yes, vec no)
{
	return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
}

/* As vec_load_part, but the other lanes are minus infinity, which a softmax ignores. */
GNN_FORCE_INLINE vec vec_load_scores(const float *from, size_t left)
{
	vec values = vec_load_part(from, left);

	if (left >= GNN_LANES)
		return values;
	return vec_select(vec_lane_numbers() < (int32_t)left, values, vec_of(-__builtin_inff()));
}

/* A bit for each lane that is not zero. */
GNN_FORCE_INLINE uint32_t vec_nonzero_bits(vec value)
{
#if defined(GNN_AVX512)
	return _mm512_cmp_ps_mask(value, vec_of(0), _CMP_NEQ_UQ);
#elif defined(GNN_AVX2)
	return (uint32_t)_mm256_movemask_ps((vec)(value != 0));
#else
	vec_mask bits = (value != 0) & (vec_mask){ 1, 2, 4, 8 };

	return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

/* Both give `b` if either is NaN. */
GNN_FORCE_INLINE vec vec_max(vec a, vec b)
{
#ifdef GNN_X86
	return GNN_X86(max_ps)(a, b);
#else
	return vec_select(a > b, a, b);
#endif
}

GNN_FORCE_INLINE vec vec_min(vec a, vec b)
{
#ifdef GNN_X86
	return GNN_X86(min_ps)(a, b);
#else
	return vec_select(a < b, a, b);
#endif
}

GNN_FORCE_INLINE vec vec_sqrt(vec value)
{
#ifdef GNN_X86
	return GNN_X86(sqrt_ps)(value);
#else
	for (int lane = 0; lane < GNN_LANES; lane++)
		value[lane] = __builtin_sqrtf(value[lane]);
	return value;
#endif
}

/* Exchanges the lanes whose numbers differ by `distance`, a power of two. */
GNN_FORCE_INLINE vec vec_swap(vec value, int distance)
{
	vec swapped = value;

#if defined(GNN_AVX512)
	swapped = _mm512_permutexvar_ps((__m512i)(vec_lane_numbers() ^ distance), value);
#elif defined(GNN_AVX2)
	if (distance == 4)
		swapped = _mm256_permute2f128_ps(value, value, 1);
	else
		swapped = distance == 2 ? _mm256_permute_ps(value, 0x4e)
					: _mm256_permute_ps(value, 0xb1);
#else
	GNN_UNROLL
	for (int lane = 0; lane < GNN_LANES; lane++)
		swapped[lane] = value[lane ^ distance];
#endif
	return swapped;
}

GNN_FORCE_INLINE float vec_sum(vec value)
{
	GNN_UNROLL
	for (int distance = GNN_LANES / 2; distance > 0; distance /= 2)
		value += vec_swap(value, distance);
	return value[0];
}

GNN_FORCE_INLINE float vec_largest(vec value)
{
	GNN_UNROLL
	for (int distance = GNN_LANES / 2; distance > 0; distance /= 2)
		value = vec_max(value, vec_swap(value, distance));
	return value[0];
}

/*
 * e^x to 2 units in the last place, as 2^n e^r with |r| <= ln 2 / 2 and a Taylor series.
 * It is 0 below -87 and stops growing at 88. NaN stays NaN.
 */
GNN_FORCE_INLINE vec vec_exp(vec x)
{
	static const float series[] = { 1 / 720.0F, 1 / 120.0F, 1 / 24.0F, 1 / 6.0F, 0.5F, 1, 1 };
	const float rounder = 0x1.8p23F;
	vec clamped = vec_min(vec_of(88), vec_max(vec_of(-87), x));
	vec shifted = vec_fma(clamped, vec_of(1.44269504F), vec_of(rounder));
	vec n = shifted - rounder;
	vec r = vec_fma(n, vec_of(2.12194440e-4F), vec_fma(n, vec_of(-0.693359375F), clamped));
	vec sum = vec_of(1 / 5040.0F);

	GNN_UNROLL
	for (int term = 0; term < 7; term++)
		sum = vec_fma(sum, r, vec_of(series[term]));
	return vec_keep(~(x < -87), sum * (vec)(((vec_bits)shifted + 127) << 23));
}

static inline float gnn_row_dot(const float *a, const float *b, size_t count)
{
	vec sum = { 0 };

	for (size_t i = 0; i < count; i += GNN_LANES)
		sum = vec_fma(vec_load_part(a + i, count - i), vec_load_part(b + i, count - i),
			      sum);
	return vec_sum(sum);
}

/* sums += factor * row */
static inline void gnn_row_add(float *sums, float factor, const float *row, size_t count)
{
	for (size_t i = 0; i < count; i += GNN_LANES) {
		vec sum = vec_fma(vec_of(factor), vec_load_part(row + i, count - i),
				  vec_load_part(sums + i, count - i));

		vec_store_part(sums + i, sum, count - i);
	}
}

GNN_FORCE_INLINE void gnn_row_prefetch(const float *row, size_t count)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i += LINE_FLOATS)
		__builtin_prefetch(row + i);
}

#endif
