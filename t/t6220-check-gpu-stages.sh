#!/bin/sh
# The stages of check-gpu that need a card, with stand-ins for all that would run on it.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

mkdir -p node/t

# stand_in NAME: the script on stdin. Its calls are listed in `calls`.
stand_in() {
	{ printf '#!/bin/sh\necho "%s $*" >>"%s"\n' "$1" "$PWD/calls" && cat; } >"node/$1"
	chmod +x "node/$1"
}

for name in gnn-gen gnn-import gnn-blocks t/t3100-cuda t/t6100-sparse t/t6200-gpu-samples \
	t/t6201-recordings; do
	stand_in $name </dev/null
done
stand_in gnn-train <<'END'
echo 'gnn-train: using cuda:0 (a card, sm_90)' >&2
case "$*" in
*--no-replay*) seconds=0.003 batches=1 ;;
*--full*) seconds=0.002 batches=1 ;;
*) seconds=0.1 batches=200 ;;
esac
echo '{"event":"epoch","batches":'$batches',"seconds":9}'
echo '{"event":"result","seconds":'$seconds'}'
END
stand_in gnn-bench <<'END'
case "$*" in
*thin) csr=2 tiles='' ;;
*thick) csr=1 tiles='' && test -z "${WRONG-}" || exit 1 ;;
*) csr=9 tiles=${EDGES_PER_TILE:-64} ;;
esac
printf 'kernel\tkernels\tvariant\tdim\tseconds\tedges_per_tile\terror\n'
printf "spmm\t%s\tx\t%s\t%s\t$tiles\t0\n" csr 16 $csr cusparse 16 2 csr 256 $csr cusparse 256 4
test -z "$tiles" || printf "spmm\ttiles\tx\t%s\t%s\t$tiles\t0\n" 16 1 256 8
END
stand_in python3 <<'END'
case "$*" in
-c*) test -z "${NO_PYG-}" ;;
*fastest_pyg*gat*) echo '{"step_seconds": 0.008, "best_step_seconds": 0.008}' && exit 137 ;;
*fastest_pyg*) printf '{"step_seconds": %s, "best_step_seconds": 0.01}\n' 0.01 0.5 ;;
esac
END
stand_in compute-sanitizer <<'END'
case "$*" in
*${FINDING:-nothing}*samples) exit 1 ;;
esac
test "$GNN_TEST_SMALL" = 1
END
stand_in nvcc <<'END'
test "$1" != -E || test -z "${NO_NCCL-}"
END
stand_in mpicc </dev/null

check_gpu() {
	rm -f calls
	PATH=$PWD/node:$PATH GNN_BUILD_DIR=$PWD/node GNN_CUDA_MODULE=none GNN_CHECK_SHRINK=8000 \
		PYTHON=python3 "${bundle:-$source_dir/bench/gpu}/check-gpu" "$@" >table
	set -- $?
	cat table
	return "$1"
}

# The ratios are 1, 2, 2 and 4 for CSR, and 2 and 1/2 for tiles.
check 'kernels get the geometric mean, beside their targets' '
	check_gpu speed && grep "^SpMM over cuSPARSE  *2.00x  *1.4x  met" table &&
	grep "^tiles .* 1.00x  *2.0x  missed" table && grep "^gnn-bench .*--dim 16,32,64,128,256" calls
'
check "epochs are held against PyG's best variant" '
	grep "^gcn 256 full  *2.00  *3.00  *10.00" table &&
	grep "^gcn 256 full epoch over PyG  *5.00x  *4.0x  met" table &&
	grep "^sage sampled epoch over PyG  *20.00x  *10.0x  met" table
'
check 'a PyG that is cut short counts as far as it got, and says so' '
	grep "^gat 4x16 full epoch over PyG  *4.00x  *5.0x  missed" table &&
	grep "^gat 4x16 full pyg  *not all variants" table
'
check 'there is no ratio without PyG, or for thin tiles' '
	export NO_PYG=1 EDGES_PER_TILE=31 && check_gpu speed && ! grep fastest_pyg calls &&
	grep "^sage sampled epoch over PyG  *-  *10.0x  not measured: python3 has no PyG" table &&
	grep "^tiles .* -  *2.0x  not measured" table
'
check 'a wrong result on one graph fails, and leaves no mean' '
	export WRONG=1 && expect_exit 1 check_gpu speed && grep "^spmm thick  *FAILED" table &&
	grep "^SpMM over cuSPARSE  *-  *1.4x  not measured" table
'
check 'each sanitizer runs each test' '
	check_gpu kernels sanitizer && test "$(grep -c "^kernels .* ok" table)" = 4 &&
	test "$(grep -c "check .* ok" table)" = 12 &&
	grep "^compute-sanitizer --tool synccheck .*--error-exitcode 1 .*/t6201-recordings" calls
'
check 'and one finding fails the run' '
	export FINDING=racecheck && expect_exit 1 check_gpu --jobs 1 sanitizer &&
	grep "^racecheck gpu-samples  *FAILED" table && test "$(grep -c FAILED table)" = 1
'
check 'a rebuilt module has NCCL if the node has its header, and otherwise says so' '
	bundle=$PWD/bundle && mkdir -p bundle/src && touch bundle/src/peers.c &&
	cp -R "$source_dir/bench/gpu/check-gpu" "$source_dir/bench/gpu/stages" bundle &&
	chmod -R u+w bundle &&
	check_gpu --rebuild kernels && grep "^nvcc .*-DGNN_HAVE_NCCL .*/peers.c" calls &&
	export NO_NCCL=1 && check_gpu --rebuild kernels && grep "^nvcc .*/peers.c" calls &&
	! grep GNN_HAVE_NCCL calls && grep "^rebuild nccl  *skipped: .*nccl.h" table
'

done_testing
