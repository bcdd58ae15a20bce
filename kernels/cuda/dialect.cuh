/*
 * Every difference between nvcc and the emulator, which compiles the same kernels as host C++ and
 * includes its own version of this file first.
 *
 * So that both work, kernels are static, and keep to the built-in indices, __syncthreads,
 * __syncwarp, __shfl*_sync, __ballot_sync, __stwb, __popcll, __popc, __ffs, integer atomicAdd and
 * atomicMax, and <math.h>. They use no CUB, Thrust, cooperative groups, __activemask or spin-waits.
 */
#ifndef GNN_KERNELS_CUDA_DIALECT_CUH
#define GNN_KERNELS_CUDA_DIALECT_CUH

#include <stdint.h>

/* GNN_SHARED(float, sums, [8][32]); */
#define GNN_SHARED(type, name, extents) __shared__ type name extents

#define GNN_DYNAMIC_SHARED(type, name)                                                             \
	extern __shared__ float4 gnn_dynamic_shared[];                                             \
	type *name = reinterpret_cast<type *>(gnn_dynamic_shared)

#define GNN_UNROLL _Pragma("unroll")
#define GNN_NO_UNROLL _Pragma("unroll 1")
#define GNN_INSTRUCTION [[maybe_unused]] static __device__ __forceinline__

GNN_INSTRUCTION uint32_t gnn_round_tf32(float value)
{
	uint32_t rounded;

	asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
	return rounded;
}

/* The instruction takes the upper half first. */
GNN_INSTRUCTION uint32_t gnn_round_bf16_pair(float low, float high)
{
	uint32_t pair;

	asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
	return pair;
}

/* c (16 by 8) += a (16 by 8) · b (8 by 8). All the lanes of a warp call these together. */
GNN_INSTRUCTION void gnn_mma_tf32(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2])
{
	asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
		     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
		     : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
		     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

GNN_INSTRUCTION void gnn_mma_bf16(float (&c)[4], const uint32_t (&a)[2], uint32_t b)
{
	asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 "
		     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
		     : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
		     : "r"(a[0]), "r"(a[1]), "r"(b));
}

/*
 * Starts copying 4 or 16 aligned bytes, or zeros unless `present`, from global to shared memory.
 * `from` must be valid either way.
 */
template <unsigned BYTES>
GNN_INSTRUCTION void gnn_copy_async(void *to, const void *from, bool present)
{
	uint32_t shared = (uint32_t)__cvta_generic_to_shared(to);
	size_t global = __cvta_generic_to_global(from);
	uint32_t read = present ? BYTES : 0;

	static_assert(BYTES == 4 || BYTES == 16);
	if constexpr (BYTES == 16)
		asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
			     :
			     : "r"(shared), "l"(global), "r"(read)
			     : "memory");
	else
		asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
			     :
			     : "r"(shared), "l"(global), "r"(read)
			     : "memory");
}

/* Makes a group of the copies that this thread has started since the last, even if none. */
GNN_INSTRUCTION void gnn_commit_copies()
{
	asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all but its latest groups. Other threads see the bytes only after a barrier. */
template <unsigned GROUPS_LEFT>
GNN_INSTRUCTION void gnn_await_copies()
{
	asm volatile("cp.async.wait_group %0;" : : "n"(GROUPS_LEFT) : "memory");
}

template <typename... Parameters, typename... Arguments>
static cudaError_t gnn_start_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block,
				    size_t shared_bytes, cudaStream_t stream,
				    const Arguments &...arguments)
{
	// clang-format off
	kernel<<<grid, block, shared_bytes, stream>>>(arguments...);
	// clang-format on
	return cudaGetLastError();
}

#endif
