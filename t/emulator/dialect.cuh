/* CUDA C as host C++. Included before each .cu file, it displaces kernels/cuda/dialect.cuh. */
#ifndef GNN_KERNELS_CUDA_DIALECT_CUH
#define GNN_KERNELS_CUDA_DIALECT_CUH

#define __host__
#define __device__
#define __global__
#define __shared__ use_GNN_SHARED

#include <string.h>

#include "t/emulator/kernel.h"

#undef __launch_bounds__
#define __launch_bounds__(...)

#define GNN_SHARED(type, name, extents)                                                            \
	static emulator::shared_array name##_array;                                                \
	auto &name = *static_cast<type(*) extents>(                                                \
		emulator::static_shared(name##_array, sizeof(type extents)))

#define GNN_DYNAMIC_SHARED(type, name) type *name = static_cast<type *>(emulator::dynamic_shared())

#define GNN_UNROLL
#define GNN_NO_UNROLL

static inline uint32_t gnn_round_tf32(float value)
{
	return emulator::round_tf32(value);
}

static inline uint32_t gnn_round_bf16_pair(float low, float high)
{
	return emulator::round_bf16(low) | uint32_t(emulator::round_bf16(high)) << 16;
}

static inline void gnn_mma_tf32(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2],
				int line = __builtin_LINE())
{
	emulator::mma_tf32(c, a, b, line);
}

static inline void gnn_mma_bf16(float (&c)[4], const uint32_t (&a)[2], uint32_t b,
				int line = __builtin_LINE())
{
	emulator::mma_bf16(c, a, b, line);
}

template <unsigned BYTES>
static void gnn_copy_async(void *to, const void *from, bool present)
{
	emulator::copy_async(to, from, BYTES, present);
}

static inline void gnn_commit_copies()
{
	emulator::commit_copies();
}

template <unsigned GROUPS_LEFT>
static void gnn_await_copies()
{
	emulator::await_copies(GROUPS_LEFT);
}

static inline int __popcll(unsigned long long bits)
{
	return __builtin_popcountll(bits);
}

template <typename... Parameters, typename... Arguments>
static cudaError_t gnn_start_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block,
				    size_t shared_bytes, cudaStream_t stream,
				    const Arguments &...arguments)
{
	auto call = [=] { kernel(arguments...); };
	auto run = [](const void *copy) { (*static_cast<const decltype(call) *>(copy))(); };

	emulator::start({ grid, block, shared_bytes, run }, stream, &call, sizeof(call));
	return cudaGetLastError();
}

static inline void __syncthreads(int line = __builtin_LINE())
{
	emulator::meet_block(line);
}

static inline void __syncwarp(unsigned mask = ~0U, int line = __builtin_LINE())
{
	emulator::meet_warp(emulator::collective::barrier, mask, 0, 0, line);
}

static inline unsigned __ballot_sync(unsigned mask, int predicate, int line = __builtin_LINE())
{
	return emulator::meet_warp(emulator::collective::ballot, mask, predicate != 0, 0, line);
}

template <typename T>
static T __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = 32,
		     int line = __builtin_LINE())
{
	uint64_t bits = 0;

	memcpy(&bits, &value, sizeof(value));
	bits = emulator::meet_warp(emulator::collective::shuffle, mask, bits,
				   emulator::lane() / width * width + source % width, line);
	memcpy(&value, &bits, sizeof(value));
	return value;
}

template <typename T>
static T __shfl_xor_sync(unsigned mask, T value, unsigned flip, unsigned width = 32,
			 int line = __builtin_LINE())
{
	unsigned lane = emulator::lane();
	bool in_later_group = (lane ^ flip) / width > lane / width;

	return __shfl_sync(mask, value, in_later_group ? lane : lane ^ flip, 32, line);
}

template <typename T>
static T __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = 32,
			  int line = __builtin_LINE())
{
	unsigned lane = emulator::lane() % width;

	return __shfl_sync(mask, value, lane + delta < width ? lane + delta : lane, width, line);
}

template <typename T>
static T __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = 32,
			int line = __builtin_LINE())
{
	unsigned lane = emulator::lane() % width;

	return __shfl_sync(mask, value, lane >= delta ? lane - delta : lane, width, line);
}

template <typename T>
static void __stwb(T *to, T value)
{
	T &aligned = *to;

	aligned = value;
}

static inline int __popc(unsigned bits)
{
	return __builtin_popcount(bits);
}

static inline int __ffs(int bits)
{
	return __builtin_ffs(bits);
}

static inline unsigned atomicMax(unsigned *word, unsigned value)
{
	return emulator::atomic_max(word, value);
}

/* There is none for floats, whose sums would not repeat. */
static inline unsigned atomicAdd(unsigned *word, unsigned amount)
{
	return emulator::atomic_add(word, amount);
}

#endif
