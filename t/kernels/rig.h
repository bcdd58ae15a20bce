/*
 * Runs the same cases on any back end. A case builds its operands in host memory, from the rig,
 * and translates them to the device's copies for the kernel. The host's stay as they were, so
 * a reference can be computed from them before or after. All is freed when the case returns.
 */
#ifndef GNN_T_KERNELS_RIG_H
#define GNN_T_KERNELS_RIG_H

#include "kernels/backend.h"

#define RIG_TOLERANCE 2e-5

/* What rig_device_sparse gives a matrix. */
enum rig_planning {
	RIG_NO_PLANS,
	RIG_LISTS,
	RIG_TILES, /* its rows must ascend */
};

struct rig {
	struct gnn_backend *backend;
	bool small;               /* the back end is slow: leave out the large shapes */
	double product_tolerance; /* for dense products; 0 is RIG_TOLERANCE */
	uint64_t digest;          /* of every result that the last case checked */
	unsigned checked;         /* how many those were */

	enum rig_planning planning;
	enum gnn_precision tile_precision;
	double attention_tolerance; /* 0 is that of float32 */
	const struct gnn_sparse_plan *plans[4];
	unsigned plan_count;

	bool failed;
	char shape[256];
	uint64_t draws;
	struct rig_block *blocks;
};

struct rig_case {
	const char *name;
	void (*run)(struct rig *rig);
};

/* Every case, and then one with no name. */
extern const struct rig_case rig_cases[];

/* Whether it passed. It prints the first mismatch, and any failure of the back end, as comments. */
bool rig_run(struct rig *rig, const struct rig_case *test);

/* Frees the operands so far, and describes the next ones for messages. */
void rig_begin(struct rig *rig, const char *format, ...) GNN_PRINTF(2);

/* Operands, on the host. Values are seeded, and uniform in [-1, 1). */
void *rig_alloc(struct rig *rig, size_t count, size_t size); /* zeroed */
uint32_t rig_below(struct rig *rig, uint32_t bound);
float *rig_floats(struct rig *rig, size_t count);
uint32_t *rig_distinct(struct rig *rig, uint32_t count, uint32_t bound);

enum {
	RIG_PADDED = 1,  /* unaligned, with gaps between rows */
	RIG_INDEXED = 2, /* distinct rows of a larger table */
	RIG_SPARSE = 4,  /* three quarters zero */
};
struct gnn_matrix rig_matrix(struct rig *rig, uint32_t rows, uint32_t columns, unsigned flags);

/* Rows have 0 to 2 * degree entries, and the middle one up to 300. offsets[0] is not 0. */
struct gnn_sparse rig_sparse(struct rig *rig, uint32_t rows, uint32_t columns, uint32_t degree,
			     bool weighted);

/* Variant 0 does nothing, and the others cover every field. Some read `out` itself. */
#define RIG_EPILOGUES 9
struct gnn_epilogue rig_epilogue(struct rig *rig, unsigned variant, const struct gnn_matrix *out);

/* The device's copy of any pointer into an operand, uploaded when first asked for. */
void *rig_device(struct rig *rig, const void *host);
struct gnn_matrix rig_device_matrix(struct rig *rig, struct gnn_matrix matrix);
struct gnn_sparse rig_device_sparse(struct rig *rig, struct gnn_sparse sparse);
struct gnn_dropout rig_device_dropout(struct rig *rig, struct gnn_dropout dropout);
struct gnn_epilogue rig_device_epilogue(struct rig *rig, struct gnn_epilogue epilogue);
struct gnn_aggregate rig_device_aggregate(struct rig *rig, struct gnn_aggregate job);
const struct gnn_sparse_plan *rig_plan(struct rig *rig, const struct gnn_sparse *host,
				       const struct gnn_sparse *device);
void rig_free_plans(struct rig *rig);

/* For references, whose results are packed rows of doubles. */
double rig_at(const struct gnn_matrix *matrix, uint32_t row, uint32_t column);
double *rig_doubles(struct rig *rig, const struct gnn_matrix *matrix);
double rig_dropout_factor(const struct gnn_dropout *dropout, uint32_t row, uint32_t column);
void rig_apply_epilogue(const struct gnn_epilogue *epilogue, double *values, uint32_t rows,
			uint32_t columns);

/* An aggregation's result, with `in` standing for job->in. */
double *rig_aggregate(struct rig *rig, const struct gnn_aggregate *job, const double *in);

/*
 * The device's copy of `host` must be within tolerance * (|want| + the largest |want|), and the
 * rest of that operand must be unchanged.
 */
void rig_expect(struct rig *rig, const char *what, const struct gnn_matrix *host,
		const double *want, double tolerance);
void rig_expect_floats(struct rig *rig, const char *what, const float *host, size_t count,
		       const double *want, double tolerance);

/* For other checks: a host copy of what the device now holds, and an assertion. */
void *rig_fetch(struct rig *rig, const void *host, size_t bytes);
bool rig_assert(struct rig *rig, bool ok, const char *format, ...) GNN_PRINTF(3);

#endif
