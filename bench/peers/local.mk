# Comparisons with PyG and DGL. These need Python, and install the peers on first use.
#
#   make bench                                 every workload; redraws docs/speed.svg
#   make bench BENCH_FLAGS='sage --rounds 5'   those again, beside the rest as last measured
#   make bench-scaling [SCALING_FLAGS=...]     ours alone, by threads and by size
#   make check-accuracy [ACCURACY_FLAGS=...]   needs GNN_TEST_DATA
#   make check-peers [PEERS_FLAGS=...]

with_tools = GNN_BUILD_DIR='$(abs_top_builddir)' PATH='$(abs_top_builddir)':"$$PATH"
with_pyg = python=$$($(top_srcdir)/bench/environment pyg) && $(with_tools) "$$python"

bench: $(bin_PROGRAMS) bench/limits
	$(with_tools) $(top_srcdir)/bench/speed.py --results bench/speed.json \
		--chart $(top_srcdir)/docs/speed.svg $(BENCH_FLAGS)

bench-scaling: $(bin_PROGRAMS)
	$(with_tools) $(top_srcdir)/bench/scaling.py $(SCALING_FLAGS)

check-accuracy: $(bin_PROGRAMS)
	$(with_tools) $(top_srcdir)/bench/accuracy.py $(ACCURACY_FLAGS)

check-peers: $(bin_PROGRAMS)
	$(with_pyg) $(top_srcdir)/bench/check_peers.py $(PEERS_FLAGS)
	$(with_pyg) $(top_srcdir)/bench/check_h5py.py

CLEANFILES += bench/speed.json
.PHONY: bench bench-scaling check-accuracy check-peers
EXTRA_DIST += \
	bench/accuracy.py bench/check_peers.py bench/commands.py bench/environment \
	bench/figures.py bench/reference.py bench/report.py bench/results.py bench/scaling.py \
	bench/speed.py bench/workloads.py bench/peers/adapters.py bench/peers/make_graph.py \
	bench/peers/peer_cora.py bench/peers/peer_train.py bench/peers/rounds.py
