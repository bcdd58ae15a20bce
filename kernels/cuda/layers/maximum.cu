/* Aggregation by the maximum. The backward pass finds the winners again by comparing values. */
#include "kernels/cuda/layers/teams.cuh"

extern "C" {
#include "kernels/maximum.h"
}

template <unsigned N>
GNN_DEVICE void take_maximum(const gnn_maximum &job, const gnn_share &share, gnn_place place)
{
	gnn_strip tops;

	GNN_EACH_FLOAT(i)
		tops.at[i] = share.first == share.end ? 0 : -INFINITY;
	GNN_EACH_EDGE(edge, share) {
		gnn_strip source =
			gnn_load_strip<N>(gnn_row(job.in, job.edges.indices[edge]), place);

		GNN_EACH_FLOAT(i)
			tops.at[i] = gnn_larger{}(tops.at[i], source.at[i]);
	}
	if (share.hub)
		gnn_merge_teams(tops.at, gnn_larger{});
	if (gnn_leads(share))
		gnn_finish_strip<N>(tops, place, job.out, share.row, 0, {});
}

/* Divides a target's gradient among the sources that tie. */
template <unsigned N>
GNN_DEVICE void divide_gradient(const gnn_maximum_gradient &job, const gnn_share &share,
				gnn_place place)
{
	const gnn_maximum &forward = job.forward;
	gnn_strip tops = gnn_load_strip<N>(gnn_row(forward.out, share.row), place);
	gnn_strip ties = {};

	GNN_EACH_EDGE(edge, share) {
		gnn_strip source =
			gnn_load_strip<N>(gnn_row(forward.in, forward.edges.indices[edge]), place);

		GNN_EACH_FLOAT(i)
			ties.at[i] += source.at[i] == tops.at[i] ? 1.0F : 0.0F;
	}
	if (share.hub)
		gnn_merge_teams(ties.at, gnn_plus{});
	if (!gnn_leads(share))
		return;

	gnn_strip gradient = gnn_load_strip<N>(gnn_row(job.gradient, share.row), place);

	GNN_EACH_FLOAT(i)
		gradient.at[i] /= fmaxf(ties.at[i], 1);
	gnn_finish_strip<N>(gradient, place, job.gradient, share.row, 0, {});
}

template <unsigned N>
GNN_DEVICE void sum_winnings(const gnn_maximum_gradient &job, const gnn_share &share,
			     gnn_place place)
{
	gnn_strip own = gnn_load_strip<N>(gnn_row(job.forward.in, share.row), place);
	gnn_strip sums = {};

	GNN_EACH_EDGE(edge, share) {
		uint32_t target = job.transposed.indices[edge];
		gnn_strip tops = gnn_load_strip<N>(gnn_row(job.forward.out, target), place);
		gnn_strip gradient = gnn_load_strip<N>(gnn_row(job.gradient, target), place);

		GNN_EACH_FLOAT(i)
			sums.at[i] += own.at[i] == tops.at[i] ? gradient.at[i] : 0;
	}
	gnn_finish_share<N>(share, sums, place, job.in_gradient, 0, job.epilogue);
}

template <unsigned N>
GNN_TEAM_KERNEL void maximum_kernel(gnn_maximum job)
{
	GNN_EACH_STRIP(place, job.in.columns)
		gnn_each_share(job.edges,
			       [&](gnn_share share) { take_maximum<N>(job, share, place); });
}

template <unsigned N>
GNN_TEAM_KERNEL void ties_kernel(gnn_maximum_gradient job)
{
	GNN_EACH_STRIP(place, job.gradient.columns)
		gnn_each_share(job.forward.edges,
			       [&](gnn_share share) { divide_gradient<N>(job, share, place); });
}

template <unsigned N>
GNN_TEAM_KERNEL void winnings_kernel(gnn_maximum_gradient job)
{
	GNN_EACH_STRIP(place, job.gradient.columns)
		gnn_each_share(job.transposed,
			       [&](gnn_share share) { sum_winnings<N>(job, share, place); });
}

static void forward(gnn_backend *backend, const gnn_maximum *job)
{
	gnn_launch(gnn_cuda_enter(backend),
		   gnn_all_quads(job->in, job->out) ? maximum_kernel<4> : maximum_kernel<1>,
		   gnn_shape_teams(job->edges.rows, job->in.columns), *job);
}

static void backward(gnn_backend *backend, const gnn_maximum_gradient *job)
{
	gnn_cuda *cuda = gnn_cuda_enter(backend);
	uint32_t width = job->gradient.columns;
	bool quads = gnn_all_quads(job->forward.in, job->forward.out, job->gradient,
				   job->in_gradient, job->epilogue);

	gnn_launch(cuda, quads ? ties_kernel<4> : ties_kernel<1>,
		   gnn_shape_teams(job->forward.edges.rows, width), *job);
	gnn_launch(cuda, quads ? winnings_kernel<4> : winnings_kernel<1>,
		   gnn_shape_teams(job->transposed.rows, width), *job);
}

extern "C" const gnn_maximum_ops gnn_cuda_maximum_ops = { forward, backward };
