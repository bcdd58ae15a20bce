#include "t/kernels/cases.h"

const struct rig_case rig_cases[] = {
	{ "copies, fences and zeroing", case_memory },
	{ "aggregate", case_aggregate },
	{ "map", case_map },
	{ "dot", case_dot },
	{ "dropout of sparse values", case_sparse_dropout },
	{ "product", case_product },
	{ "a product cut at spans has the same bits", case_product_spans },
	{ "product gradient", case_product_gradient },
	{ "losses", case_loss },
	{ "optimizers", case_update },
	{ "NaN passes through activations and losses", case_not_a_number },
	{ NULL, NULL },
};
