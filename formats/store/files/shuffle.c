/*
 * Sixteen values fill `size` vectors. Interleaving the first half of those bytes with the second
 * rotates each byte's address left by a bit, so four rounds turn (value, byte) into
 * (byte, value), and log2(size) rounds turn it back.
 */
#include "formats/store/files/shuffle.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

#ifdef __SSE2__
#include <emmintrin.h>

ALWAYS_INLINE void interleave(__m128i *vectors, size_t size)
{
	__m128i mixed[8];

	UNROLLED
	for (size_t i = 0; i < size / 2; i++) {
		mixed[2 * i] = _mm_unpacklo_epi8(vectors[i], vectors[i + size / 2]);
		mixed[2 * i + 1] = _mm_unpackhi_epi8(vectors[i], vectors[i + size / 2]);
	}
	UNROLLED
	for (size_t i = 0; i < size; i++)
		vectors[i] = mixed[i];
}

ALWAYS_INLINE void transpose(const uint8_t *from, size_t from_stride, uint8_t *to, size_t to_stride,
			     size_t size, int rounds)
{
	__m128i vectors[8];

	UNROLLED
	for (size_t i = 0; i < size; i++)
		vectors[i] = _mm_loadu_si128((const __m128i *)(from + i * from_stride));
	UNROLLED
	for (int round = 0; round < rounds; round++)
		interleave(vectors, size);
	UNROLLED
	for (size_t i = 0; i < size; i++)
		_mm_storeu_si128((__m128i *)(to + i * to_stride), vectors[i]);
}
#endif

ALWAYS_INLINE void shuffle(const uint8_t *values, size_t count, size_t size, uint8_t *planes)
{
	size_t i = 0;

#ifdef __SSE2__
	for (; i + 16 <= count; i += 16)
		transpose(values + i * size, 16, planes + i, count, size, 4);
#endif
	for (; i < count; i++)
		for (size_t byte = 0; byte < size; byte++)
			planes[byte * count + i] = values[i * size + byte];
}

ALWAYS_INLINE void unshuffle(const uint8_t *planes, size_t stride, size_t count, size_t size,
			     uint8_t *values)
{
	size_t i = 0;

#ifdef __SSE2__
	for (; i + 16 <= count; i += 16)
		transpose(planes + i, stride, values + i * size, 16, size, __builtin_ctzl(size));
#endif
	for (; i < count; i++)
		for (size_t byte = 0; byte < size; byte++)
			values[i * size + byte] = planes[byte * stride + i];
}

void gnn_shuffle(const uint8_t *values, size_t count, size_t size, uint8_t *planes)
{
	if (size == 8)
		shuffle(values, count, 8, planes);
	else if (size == 4)
		shuffle(values, count, 4, planes);
	else if (size == 2)
		shuffle(values, count, 2, planes);
	else
		memcpy(planes, values, count);
}

void gnn_unshuffle(const uint8_t *planes, size_t stride, size_t count, size_t size, uint8_t *values)
{
	if (size == 8)
		unshuffle(planes, stride, count, 8, values);
	else if (size == 4)
		unshuffle(planes, stride, count, 4, values);
	else if (size == 2)
		unshuffle(planes, stride, count, 2, values);
	else
		memcpy(values, planes, count);
}
