#!/bin/sh
# The pipeline on several threads, with enough data that each loop is shared. It is meant for a
# build with ThreadSanitizer (`.ci/run races`), whose findings change the exit status.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"

export GNN_THREADS=4 TSAN_OPTIONS="halt_on_error=1:exitcode=98:atexit_sleep_ms=0:${TSAN_OPTIONS-}"

fit() {
	gnn-train --device cpu --hidden 16 --epochs 2 --checkpoint-every 0 "$@"
}

# on_disk COMMAND...: within 36M, or else the least budget that it asks for.
on_disk() {
	"$@" --memory 36M 2>err || {
		advice=$(sed -n 's/.*give --memory \([0-9]*M\).*/\1/p' err)
		"$@" --memory "$advice" 2>>err
	}
	status=$?
	cat err && [ "$status" = 0 ] && { [ "$1" != fit ] || grep 'stay on disk' err; }
}

check 'the sanitizer finds a race' '
	expect_exit 98 "$build_dir/t/faults/flawed" race 2>err && grep "data race" err
'

check 'generating, and importing arrays' '
	gnn-gen -o g.npz --nodes 6000 --edges 300000 --features 8 --classes 4 &&
	gnn-import -o g g.npz &&
	gnn-gen -o small.npz --nodes 1500 --edges 12000 --features 16 --classes 4 &&
	gnn-import -o small small.npz &&
	gnn-gen -o words --nodes 1500 --edges 9000 --features 200 --density 0.05 &&
	gnn-import -o sparse words
'

check 'exporting and importing text' '
	gnn-export -o edges.tsv g && gnn-export --nodes nodes.tsv small && gzip -1 edges.tsv &&
	gnn-import -o text --undirected --ids name edges.tsv.gz &&
	gnn-export -o few.tsv small && gnn-import -o table --nodes nodes.tsv few.tsv
'

check 'splitting, tiling, partitioning and checking' '
	gnn-split --name few --sizes 200,40,40 g >split && gnn-blocks split >tiled &&
	gnn-info --check --plot g.svg tiled && gnn-export -o tiled.npz tiled &&
	gnn-partition -o parts --parts 4 small && gnn-partition -o sorted --method degree g
'

for model in $models; do
	check "training $model on samples and in full, and predicting" '
		fit -o m --model $model --fanout 4,4 --batch-size 300 --max-batches 2 small &&
		fit -o m --model $model --full --layers 2 --epochs 1 small &&
		predict --threads 4 --score --logits l.npy m small
	'
done

check 'training on sparse features, with many samplers' '
	fit --threads 8 --fanout 4,4 --batch-size 100 --sampler labor --norm batch sparse &&
	fit --fanout 4,4 --max-batches 1 --norm layer --aggregate max sparse
'

check 'quantised training, inference on bytes, and gnn-bench' '
	fit -o m --fanout 4,4 --max-batches 2 --weight-bits 8 --mixed-bits 3,6 --degree-quant parts &&
	predict --threads 4 --precision int8 --score m parts &&
	gnn-bench --device cpu --check --kernel sddmm --dim 16 small
'

check 'training from streams' '
	for features in "" --features; do
		gnn-sample $features --fanout 4,4 --batch-size 100 --epochs 2 small >stream &&
		fit <stream || exit
	done
'

check 'training and predicting from disk' '
	gnn-gen -o wide.npz --nodes 8000 --edges 40000 --features 384 --classes 4 &&
	gnn-import -o wide wide.npz | gnn-split --sizes 100,20,20 >wide.split &&
	on_disk fit -o m --fanout 3,3 --eval-fanout 3,3 --batch-size 20 --epochs 1 wide.split &&
	on_disk gnn-predict --device cpu --nodes test m wide.split
'

check 'a training that is stopped, and resumed' '
	stop_stalled stopped stream $(($(bytes stream) * 3 / 4)) --threads 4 &&
	train stopped --threads 4 --resume <stream
'

check 'interactions, from a log to recommendations' '
	awk "BEGIN { for (i = 0; i < 6000; i++) print \"u\" i % 401, \"m\" i * i % 397, 1, i }" >log &&
	gnn-import -o movies --bipartite log && gnn-split movies &&
	fit -o m.pinsage --batch-size 100 --batches-per-epoch 3 --negatives 32 movies &&
	gnn-recommend --device cpu m.pinsage movies >top
'

done_testing
