#!/bin/sh
# The pipeline learns, and gives the same model however it is put together.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"

generate dense --nodes 600 --edges 4000 --features 12 --classes 4 --train-nodes 200 &&
	generate sparse --nodes 600 --edges 4000 --features 200 --density 0.03 --classes 4 \
		--train-nodes 200 || exit 1

batches='--fanout 4,3 --batch-size 64 --epochs 3 --seed 5'

for model in $models; do
	check "$model has the same bytes piped, saved or direct, on 1, 2 and 5 threads" '
		for graph in dense sparse; do
			train direct --model $model $batches --threads 1 $graph &&
			gnn-sample --threads 5 $batches $graph | tee saved | train piped --model $model &&
			train replayed --model $model --threads 5 saved &&
			train wide --model $model $batches --threads 5 $graph &&
			same_run direct piped && same_run direct replayed && same_run direct wide || exit
		done
	'
done

check 'the stream is the same on any number of threads' '
	gnn-sample --threads 1 $batches dense >one && gnn-sample --threads 5 $batches dense | cmp - one
'
check 'and so is the model when several threads sample' '
	train a $batches --threads 1 sparse && train b $batches --threads 12 sparse && same_run a b
'
check 'another seed gives another model' '
	train a $batches dense && train b $batches --seed 6 dense && ! cmp -s a b
'
check '--full has the same bytes on 1 and 5 threads' '
	for model in $models "sage --norm batch"; do
		train a --model $model --full --epochs 3 --threads 1 dense &&
		train b --model $model --full --epochs 3 --threads 5 dense &&
		same_run a b || exit
	done
'

step='--layers 2 --epochs 1 --dropout 0 --optimizer sgd --lr 0.05'

for model in $models 'sage --aggregate max' 'gcn --norm layer --skip'; do
	check "$model: one batch of all at fan-out -1 is a --full step" '
		for graph in dense sparse; do
			train full --model $model $step --full $graph && logits full $graph &&
			train batch --model $model $step --fanout -1,-1 $graph && logits batch $graph &&
			train still --model $model $step --full --lr 0 $graph && logits still $graph &&
			agree 1e-5 batch.logits full.logits && ! agree 1e-4 still.logits full.logits &&
			column batch loss >got && column full loss >want && agree 1e-5 got want || exit
		done
	'
done

check 'gnn-predict --score gives the figures that training did' '
	for model in $models "sage --norm batch"; do
		for way in "--fanout 3,3" "--full --layers 2"; do
			train m --model $model $way --epochs 4 --lr 0.03 dense || exit
			for role in valid test; do
				score=$(predict --score --nodes $role m dense | score accuracy) &&
				holds "($score - $(result m $role)) ^ 2 < 1e-12" || exit
			done
		done
	done
'
check 'a stream carries the choice of split' '
	cp -R dense two && gnn-split -q --name other --seed 3 two >/dev/null &&
	refused 1 other $batches two &&
	train a $batches --split other two && gnn-sample $batches --split other two | train b &&
	same_run a b && train c $batches --split given two && ! cmp -s a c
'
check 'a saved stream is refused once its split has changed' '
	gnn-sample $batches --split other two >saved &&
	gnn-split -q --name other --seed 4 --force two >/dev/null && refused 1 split saved
'
check_data 'the pipeline learns Cora' '
	tar xzf "$data/linqs/cora.tgz" && mv cora raw &&
	gnn-import -q -o cora --undirected --nodes raw/cora.content raw/cora.cites |
		gnn-split -q --seed 1 | gnn-sample --fanout 10,10 |
		train cora.model --model sage --hidden 256 &&
	holds "$(result cora.model test) > 0.84" &&
	predict cora.model cora >labels && test "$(wc -l <labels)" = 2709 &&
	awk "NR == FNR { class[\$1] = \$NF; next } { right += class[\$1] == \$2 } END { exit right < 2400 }" \
		raw/cora.content labels
'

done_testing
