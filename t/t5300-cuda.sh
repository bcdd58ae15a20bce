#!/bin/sh
# Training and prediction on the CUDA back end.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
. "$test_dir/emulator/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"

generate dense --nodes 120 --edges 500 --features 6 --classes 3 --train-nodes 40 &&
	generate sparse --nodes 120 --edges 500 --features 80 --density 0.04 --classes 3 \
		--train-nodes 40 &&
	generate wide --nodes 3000 --edges 6000 --features 256 --classes 3 --train-nodes 24 &&
	gnn-split -q --fractions 0.008,0.003,0.003 --name small wide >few &&
	import_reference plane --label-column class --feature-columns 8-12 --position-columns 5-6 &&
	import_reference tags --label-column tags --label-type multi --feature-columns 8-12 &&
	import_reference amounts --label-column amount --label-type number --feature-columns 8-12 ||
	exit 1

batches='--fanout 3,2 --batch-size 12 --epochs 3'
whole='--full --layers 2 --epochs 3'

# follows_cpu GRAPH OPTION...: in each epoch's loss, and in the logits of the model.
follows_cpu() {
	graph=$1
	shift
	train cpu --lr 0.01 "$@" "$graph" && train gpu --lr 0.01 "$@" --device cuda "$graph" &&
		column cpu loss >want && column gpu loss >got && agree 1e-4 got want &&
		column cpu valid >want && column gpu valid >got && agree 1e-4 got want &&
		logits cpu "$graph" && logits gpu --device cuda "$graph" && agree 1e-3 gpu.logits cpu.logits
}

for model in $models; do
	for graph in dense sparse; do
		check_cuda "$model on $graph features follows the CPU, sampled and whole" '
			follows_cpu $graph --model $model $batches && follows_cpu $graph --model $model $whole
		'
	done
	check_cuda "gnn-predict gives $model the logits of the CPU" '
		logits cpu --device cuda sparse && mv cpu.logits got && logits cpu sparse &&
		agree 1e-5 got cpu.logits
	'
done
while read -r graph options; do
	check_cuda "so does $graph with $options" 'follows_cpu $graph $batches $options'
done <<END
dense --aggregate max --norm layer --skip --input-dropout 0.2
dense --eval-fanout 2,2 --class-weight balanced --standardize
sparse --input-dropout 0.2 --normalize-features --sampler labor
dense --kernels cusparse
sparse --kernels cusparse --model gcn
plane --model spline --kernel-size 3
plane --model gcn --weighted
tags --model gat
amounts --model gin
END

check_cuda 'a model that cannot use cuSPARSE says so' '
	set -- --device cuda --kernels cusparse --epochs 0 --no-test --eval-every 0 dense &&
	train a --model gat "$@" && grep "warning: .*no kernels in cuSPARSE" a.err &&
	train b --model agnn "$@" && grep "warning: .*only in training with --full" b.err &&
	train c --model agnn --full "$@" && ! grep warning c.err &&
	train c --model gcn "$@" && ! grep warning c.err
'
check_cuda 'and so does gnn-predict, unless cuSPARSE multiplies sparse features' '
	set -- gnn-predict -q --device cuda --kernels cusparse --nodes train &&
	"$@" a dense 2>&1 >out | grep "warning: .*no kernels in cuSPARSE" &&
	"$@" b dense 2>&1 >out | grep "warning: .*only in training with --full" &&
	"$@" c dense >out 2>err && test ! -s err &&
	train d --model gat --epochs 0 --layers 1 sparse && "$@" d sparse >out 2>err && test ! -s err
'
check_cuda 'the bytes are the same piped, with --features, and on 5 threads' '
	for graph in dense sparse; do
		train a --device cuda $batches --eval-fanout 3,2 --threads 1 $graph &&
		gnn-sample $batches $graph | train b --device cuda --eval-fanout 3,2 --threads 5 &&
		gnn-sample $batches --features $graph | train c --device cuda &&
		same_run a b && same_run a c || exit
	done
'
check_cuda 'and after an interruption' '
	gnn-sample $batches dense >saved && train a --device cuda saved &&
	stop_stalled r saved $(($(bytes saved) * 2 / 3)) --device cuda &&
	train r --device cuda --resume saved && cmp a r &&
	test "$(column a loss | tail -n 1)" = "$(column r loss | tail -n 1)"
'

check_cuda 'a device that holds only the hottest rows gives the same bytes' '
	for model in $models; do
		set -- --device cuda --model $model --fanout 2,2 --batch-size 12 --epochs 2 --hidden 4 &&
		train a "$@" --eval-fanout 2,2 few && ! grep "most used" a.err &&
		train b "$@" --eval-fanout 2,2 --device-memory $(device_memory 2404 few) few && grep "most used" b.err &&
		same_run a b || exit
	done
'

# with_hot_rows COMMAND...: under the first device budget that leaves room for some features.
with_hot_rows() {
	for mib in 2 4 6 8 10 12 14 16; do
		"$@" --device-memory "$(device_memory $((1024 * mib)) few)" >got 2>err &&
			grep 'most used' err && return
	done
	return 1
}

check_cuda 'in exact validation and inference too' '
	set -- --device cuda --fanout 2,2 --epochs 1 --hidden 4 few && train a "$@" &&
	with_hot_rows gnn-train --json -o b "$@" && mv got b.log && same_run a b &&
	set -- gnn-predict --device cuda --nodes test --probabilities a few && "$@" >want &&
	with_hot_rows "$@" && cmp got want
'
check_cuda 'a device too small for a batch is refused, and told how much more will do' '
	set -- --device cuda --hidden 8 --fanout 2,2 --epochs 1 few &&
	refused 1 --device-memory "$@" --device-memory $(device_memory 104 few) &&
	expect_exit 1 gnn-train "$@" --device-memory $(device_memory 104 few) 2>err &&
	more=$(sed -n "s/.*up to \([0-9.]*\)M more.*/\1/p" err) &&
	gnn-train "$@" --device-memory $(device_memory $(awk "BEGIN { print int(105 + $more * 1024) }") few)
'
check '--device cuda without a GPU is an error, not a fallback' '
	export GNN_CUDA_MODULE="$PWD/absent.so" && refused 1 absent.so --device cuda dense &&
	train a --device auto --epochs 1 dense && grep -i cpu a.err
'

done_testing
