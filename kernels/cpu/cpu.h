/* The CPU back end, and what it lends its kernels: loops over rows, and scratch memory. */
#ifndef GNN_KERNELS_CPU_CPU_H
#define GNN_KERNELS_CPU_CPU_H

#include "kernels/backend.h"

enum gnn_isa {
	GNN_ISA_PORTABLE,
	GNN_ISA_AVX2,
	GNN_ISA_AVX512,
	GNN_ISA_COUNT,
};

const char *gnn_isa_name(enum gnn_isa isa);
bool gnn_isa_supported(enum gnn_isa isa);

/* Takes the best instruction set, or the one that the variable GNN_CPU_ISA names. */
struct gnn_backend *gnn_cpu_open(const struct gnn_backend_options *options,
				 const struct gnn_env *env, struct gnn_error *err);

/* `scratch` is the worker's own, is aligned to 64 bytes, and holds whatever was left in it. */
typedef void gnn_rows_task(const void *context, uint32_t first, uint32_t end, float *scratch);

struct gnn_rows_loop {
	gnn_rows_task *task;
	const void *context;
	uint32_t rows;
	uint32_t step; /* rows a task; 0 leaves it open, when a row's result cannot depend on it */
	uint64_t work; /* roughly, the floats that the loop reads; a small loop wakes no thread */
	size_t scratch_floats;
};

/* If the scratch does not fit the budget, fails the back end and runs nothing. */
void gnn_cpu_run(struct gnn_backend *backend, const struct gnn_rows_loop *loop);

/* For tests: from now on, even the smallest loops go to the pool. */
void gnn_cpu_share_all_loops(struct gnn_backend *backend);

/* Scratch for all workers, valid until the next call. NULL once it has failed the back end. */
float *gnn_cpu_shared_scratch(struct gnn_backend *backend, size_t floats);

/* Whether dense products may round their inputs to bfloat16, and the processor gains by it. */
bool gnn_cpu_uses_bf16(const struct gnn_backend *backend);

extern const struct gnn_memory_ops gnn_cpu_memory_ops;

/* Each fills in the tables of operations. */
void gnn_cpu_install_portable(struct gnn_backend *backend);
void gnn_cpu_install_avx2(struct gnn_backend *backend);
void gnn_cpu_install_avx512(struct gnn_backend *backend);

static inline float *gnn_matrix_row(const struct gnn_matrix *matrix, uint32_t row)
{
	return matrix->data + (matrix->index ? matrix->index[row] : row) * matrix->stride;
}

#endif
