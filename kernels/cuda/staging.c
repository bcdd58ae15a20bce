#include "kernels/cuda/staging.h"

static struct gnn_matrix scratch_like(struct gnn_cuda *cuda, enum gnn_scratch_use use,
				      const struct gnn_matrix *shape)
{
	size_t bytes = (size_t)shape->rows * shape->columns * sizeof(float);

	return gnn_matrix_of(gnn_cuda_scratch(cuda, use, bytes), shape->rows, shape->columns);
}

struct gnn_matrix gnn_cuda_gathered(struct gnn_cuda *cuda, enum gnn_scratch_use use,
				    const struct gnn_matrix *matrix)
{
	static const struct gnn_epilogue nothing;
	struct gnn_matrix copy;

	if (!matrix->index)
		return *matrix;
	copy = scratch_like(cuda, use, matrix);
	gnn_cuda_map(&cuda->backend, matrix, &copy, &nothing);
	return copy;
}

static bool adds_itself_once(const struct gnn_matrix *out, const struct gnn_epilogue *epilogue)
{
	const struct gnn_matrix *addend = &epilogue->addend;

	return addend->data == out->data && addend->stride == out->stride &&
	       addend->rows >= out->rows && !addend->index && !epilogue->addend_gain;
}

struct gnn_staged gnn_cuda_stage(struct gnn_cuda *cuda, const struct gnn_matrix *out,
				 const struct gnn_epilogue *epilogue)
{
	struct gnn_staged staged = { *out, false, *out, *epilogue };
	bool keep_out = out->index || epilogue->output.data == out->data;

	if (!keep_out && adds_itself_once(out, epilogue)) {
		staged.started = true;
		staged.epilogue.addend = (struct gnn_matrix){ 0 };
	} else if (keep_out || epilogue->addend.data == out->data) {
		staged.sum = scratch_like(cuda, GNN_SCRATCH_RESULT, out);
	}
	return staged;
}

static bool does_nothing(const struct gnn_epilogue *epilogue)
{
	return !epilogue->addend.data && !epilogue->bias && epilogue->activation == GNN_IDENTITY &&
	       epilogue->dropout.rate == 0;
}

void gnn_cuda_finish_staged(struct gnn_cuda *cuda, const struct gnn_staged *staged)
{
	static const struct gnn_matrix zeros;

	if (!staged->started)
		gnn_cuda_map(&cuda->backend, &zeros, &staged->out, &staged->epilogue);
	else if (staged->sum.data != staged->out.data || !does_nothing(&staged->epilogue))
		gnn_cuda_map(&cuda->backend, &staged->sum, &staged->out, &staged->epilogue);
}
