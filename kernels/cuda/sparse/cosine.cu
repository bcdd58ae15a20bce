/*
 * Cosine attention as TC-GNN does it: SDDMM for the scores, a pass over each row's edges, and a
 * weighted SpMM. That runs on tiles or cuSPARSE, which the fused kernel cannot. The values of edges
 * last for one operation, in scratch memory, and the backward passes compute them again.
 */
#include <float.h>

#include "kernels/cuda/layers/lengths.cuh"
#include "kernels/cuda/layers/teams.cuh"
#include "kernels/cuda/sparse/sparse.h"

struct chain {
	float *inverses; /* of the rows' lengths */
	float *products; /* by entry: of its ends' values; and then its weight */
	float *pulls;    /* by entry: of gradient and value; and then its factor on the far value */
};

/* The lanes of a share deal its edges among themselves. */
#define EACH_OWN_EDGE(edge, share)                                                                 \
	for (uint64_t edge =                                                                       \
		     (share).first + threadIdx.x + ((share).hub ? threadIdx.y * blockDim.x : 0);   \
	     edge < (share).end; edge += (share).hub ? GNN_TEAM_BLOCK : blockDim.x)

GNN_DEVICE float row_sum(const gnn_share &share, float value)
{
	return gnn_merged(share, gnn_lanes_sum(value));
}

GNN_KERNEL void invert_lengths(gnn_matrix values, float *inverses)
{
	uint64_t row = gnn_thread_row();
	float squares = 0;

	if (row >= values.rows)
		return;
	const float *own = gnn_row(values, row);

	GNN_EACH_OWN_COLUMN(column, values.columns)
		squares += own[column] * own[column];
	squares = gnn_lanes_sum(squares);
	if (threadIdx.x == 0)
		inverses[row] = gnn_inverse_length(squares);
}

GNN_DEVICE void weigh_row(const gnn_attention &job, const chain &links, const gnn_share &share)
{
	float inverse = links.inverses[share.row];
	float top = -FLT_MAX;
	float total = 0;

	EACH_OWN_EDGE(edge, share) {
		float scale = inverse * links.inverses[job.edges.indices[edge]];

		links.products[edge] = links.products[edge] * scale * *job.sharpness;
		top = fmaxf(top, links.products[edge]);
	}
	top = gnn_merged(share, gnn_lanes_max(top), gnn_larger{});
	EACH_OWN_EDGE(edge, share)
		total += expf(links.products[edge] - top);
	total = row_sum(share, total);
	EACH_OWN_EDGE(edge, share)
		links.products[edge] = expf(links.products[edge] - top) * (job.gain / total);
	if (job.softmax && gnn_leads(share) && threadIdx.x == 0)
		job.softmax[share.row] = { inverse, total == 0 ? 0 : top + logf(total), 0, 0 };
}

GNN_TEAM_KERNEL void weigh_edges(gnn_attention job, chain links)
{
	gnn_each_share(job.edges, [&](gnn_share share) { weigh_row(job, links, share); });
}

struct edge_terms {
	float scale; /* of its product, for the cosine */
	float cosine;
	float weight;
	float pull;
};

GNN_DEVICE edge_terms terms_of(const gnn_attention &job, const chain &links, uint64_t edge,
			       uint32_t target, uint32_t source)
{
	float scale = links.inverses[target] * links.inverses[source];
	float cosine = links.products[edge] * scale;

	return { scale, cosine, expf(cosine * *job.sharpness - job.softmax[target].log_sum),
		 job.gain * links.pulls[edge] };
}

/* Leaves the edge's two factors, and returns its score's gradient times its cosine. */
GNN_DEVICE float settle_edge(const gnn_attention &job, const chain &links, uint64_t edge,
			     const edge_terms &terms, float mean_pull)
{
	float debt = terms.weight * (terms.pull - mean_pull);

	links.products[edge] = terms.weight * job.gain;
	links.pulls[edge] = debt * *job.sharpness * terms.scale;
	return debt * terms.cosine;
}

/* A row's gradient through its own length. */
GNN_DEVICE void pass_through_length(const gnn_attention_gradient &job, const gnn_share &share,
				    float inverse, float debt, bool add)
{
	const gnn_attention &forward = job.forward;
	float factor = gnn_length_factor(forward, debt, inverse);

	if (!job.values_gradient.data || !gnn_leads(share))
		return;
	const float *own = gnn_row(forward.values, share.row);
	float *sums = gnn_row(job.values_gradient, share.row);

	GNN_EACH_OWN_COLUMN(column, forward.width)
		sums[column] = (add ? sums[column] : 0) + factor * own[column];
}

GNN_DEVICE void settle_target(const gnn_attention_gradient &job, const chain &links,
			      const gnn_share &share)
{
	const gnn_attention &forward = job.forward;
	const uint32_t *sources = forward.edges.indices;
	float mean_pull = 0;
	float debt = 0;

	EACH_OWN_EDGE(edge, share) {
		edge_terms terms = terms_of(forward, links, edge, share.row, sources[edge]);

		mean_pull += terms.weight * terms.pull;
	}
	mean_pull = row_sum(share, mean_pull);
	EACH_OWN_EDGE(edge, share)
		debt += settle_edge(forward, links, edge,
				    terms_of(forward, links, edge, share.row, sources[edge]),
				    mean_pull);
	debt = row_sum(share, debt);
	if (gnn_leads(share) && threadIdx.x == 0) {
		forward.softmax[share.row].mean_pull = mean_pull;
		forward.softmax[share.row].target_pull = debt;
	}
	pass_through_length(job, share, links.inverses[share.row], debt, false);
}

GNN_TEAM_KERNEL void settle_targets(gnn_attention_gradient job, chain links)
{
	gnn_each_share(job.forward.edges,
		       [&](gnn_share share) { settle_target(job, links, share); });
}

GNN_DEVICE void settle_source(const gnn_attention_gradient &job, const chain &links,
			      const gnn_share &share)
{
	const gnn_attention &forward = job.forward;
	float debt = 0;

	EACH_OWN_EDGE(edge, share) {
		uint32_t target = job.transposed.indices[edge];

		debt += settle_edge(forward, links, edge,
				    terms_of(forward, links, edge, target, share.row),
				    forward.softmax[target].mean_pull);
	}
	pass_through_length(job, share, links.inverses[share.row], row_sum(share, debt),
			    share.row < forward.edges.rows);
}

GNN_TEAM_KERNEL void settle_sources(gnn_attention_gradient job, chain links)
{
	gnn_each_share(job.transposed, [&](gnn_share share) { settle_source(job, links, share); });
}

bool gnn_cuda_chains(const gnn_cuda *cuda, const gnn_attention *job, const gnn_sparse *edges)
{
	return job->score == GNN_COSINE_SCORE && job->width > 0 && edges->entry_count > 0 &&
	       (cuda->cusparse ? gnn_plan_of(edges) != NULL : gnn_is_tiled(edges));
}

/* A lane has about four of a typical row's edges. */
static gnn_shape shape_for(const gnn_sparse &edges)
{
	uint64_t degree = edges.entry_count / edges.rows;

	return gnn_shape_teams(edges.rows,
			       (degree < GNN_HUB_EDGES ? degree : GNN_HUB_EDGES) * GNN_STRIP / 4);
}

/* Measures the rows, and multiplies the edges' ends. Without memory it fails the back end. */
static chain start_chain(gnn_cuda *cuda, const gnn_attention &job, const gnn_sparse &edges,
			 bool backward)
{
	size_t entries = gnn_divide_up(edges.plan->first_entry + edges.entry_count, 64) * 64;
	size_t edge_floats = (backward ? 2 : 1) * entries;
	auto *floats = static_cast<float *>(gnn_cuda_scratch(
		cuda, GNN_SCRATCH_CALLER, (edge_floats + job.values.rows) * sizeof(float)));

	if (!floats)
		return {};
	chain links = { floats + edge_floats, floats, backward ? floats + entries : nullptr };
	gnn_sddmm products = { edges, job.values, job.values, links.products };

	/* A trial of cuSPARSE does not clear its results, and scratch memory may hold a NaN. */
	if (cuda->options.cusparse_trial)
		GNN_RUN(&cuda->backend, memory->zero, floats, edge_floats * sizeof(float));
	gnn_launch(cuda, invert_lengths,
		   gnn_shape_rows(job.values.rows, gnn_lanes_for(gnn_divide_up(job.width, 2))),
		   job.values, links.inverses);
	GNN_RUN(&cuda->backend, sparse->sddmm, &products);
	return links;
}

static void add_weighted(gnn_cuda *cuda, gnn_sparse edges, const float *weights,
			 const gnn_matrix &in, const gnn_matrix &out, gnn_epilogue epilogue)
{
	gnn_aggregate job = { edges, false, in, gnn_matrix_rows(out, 0, edges.rows), epilogue };

	job.sparse.values = weights;
	GNN_RUN(&cuda->backend, core->aggregate, &job);
}

void gnn_cuda_cosine_forward(gnn_cuda *cuda, const gnn_attention *job)
{
	chain links = start_chain(cuda, *job, job->edges, false);

	gnn_launch(cuda, weigh_edges, shape_for(job->edges), *job, links);
	add_weighted(cuda, job->edges, links.products, job->values, job->out, job->epilogue);
}

void gnn_cuda_cosine_targets(gnn_cuda *cuda, const gnn_attention_gradient *job)
{
	const gnn_attention &forward = job->forward;
	chain links = start_chain(cuda, forward, forward.edges, true);
	gnn_sddmm pulls = { forward.edges, job->gradient, forward.values, links.pulls };
	gnn_matrix debts = { &forward.softmax->target_pull, forward.edges.rows, 1,
			     GNN_SOFTMAX_FLOATS };

	GNN_RUN(&cuda->backend, sparse->sddmm, &pulls);
	gnn_launch(cuda, settle_targets, shape_for(forward.edges), *job, links);
	gnn_cuda_add_column_sums(cuda, &debts, nullptr, job->sharpness_gradient);
	if (job->values_gradient.data)
		add_weighted(cuda, forward.edges, links.pulls, forward.values, job->values_gradient,
			     { job->values_gradient });
}

void gnn_cuda_cosine_sources(gnn_cuda *cuda, const gnn_attention_gradient *job)
{
	const gnn_matrix &values = job->forward.values;
	const gnn_matrix &sums = job->values_gradient;
	chain links = start_chain(cuda, job->forward, job->transposed, true);
	gnn_sddmm pulls = { job->transposed, values, job->gradient, links.pulls };
	gnn_epilogue last = job->epilogue;

	last.addend = sums;
	GNN_RUN(&cuda->backend, sparse->sddmm, &pulls);
	gnn_launch(cuda, settle_sources, shape_for(job->transposed), *job, links);
	add_weighted(cuda, job->transposed, links.products, job->gradient, sums, { sums });
	add_weighted(cuda, job->transposed, links.pulls, values, sums, last);
}
