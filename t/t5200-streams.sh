#!/bin/sh
# Streams that need no dataset, and streams that go wrong.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"

generate dense --nodes 600 --edges 4000 --features 12 --classes 4 --train-nodes 200 &&
	generate sparse --nodes 600 --edges 4000 --features 200 --density 0.03 --classes 4 \
		--train-nodes 200 &&
	generate bare --nodes 600 --edges 4000 --features 0 --classes 4 --train-nodes 200 &&
	import_reference plane --label-column class --feature-columns 8-12 --position-columns 5-6 &&
	import_reference tags --label-column tags --label-type multi --feature-columns 8-12 &&
	import_reference amounts --label-column amount --label-type number --feature-columns 8-12 ||
	exit 1

batches='--fanout 4,3 --batch-size 64 --epochs 3 --seed 5'

# needs_no_dataset GRAPH OPTION...
needs_no_dataset() {
	graph=$1
	shift
	# shellcheck disable=SC2086 # the options are split on purpose
	train direct $batches --eval-fanout 5,2 "$@" "$graph" && cp -R "$graph" doomed &&
		gnn-sample --features $batches --eval-fanout 5,2 doomed | tee saved | train live "$@" &&
		rm -r doomed && train replayed "$@" saved && same_run direct live && same_run direct replayed
}

for model in $models; do
	check "$model trains from --features as from the dataset" '
		needs_no_dataset dense --model $model && needs_no_dataset sparse --model $model
	'
done
while read -r graph options; do
	check "and so does $graph with $options" 'needs_no_dataset $graph $options'
done <<END
dense --standardize --class-weight balanced
dense --normalize-features --eval-every 2
dense --eval-every 0
dense --no-test
dense --patience 1 --lr 0
dense --model mlp --layers 3
sparse --standardize
sparse --normalize-features --input-dropout 0.3
bare --model gcn
plane --model gcn --weighted
plane --model spline --pseudo polar
plane --model spline --kernel-size 3
tags --model gat
amounts --model gin
END

check 'a split with no validation or test nodes is sent too' '
	cp -R dense lone && gnn-split -q --fractions 0.5,0,0 --name half lone >half &&
	train a $batches half && gnn-sample --features $batches half | train b && same_run a b
'
check 'a plain stream without its dataset points to --features' '
	cp -R dense doomed && gnn-sample $batches doomed >saved && rm -r doomed &&
	refused 1 --features saved
'

for kind in '' --features; do
	check "a ${kind:-plain} stream that is cut anywhere leaves no model" '
		gnn-sample $kind $batches dense >whole && size=$(bytes whole) &&
		for length in 12 300 $((size / 2)) $((size - 40)) $((size - 1)); do
			head -c $length whole | refused 1 "without its end record" || exit
		done
	'
	check 'nor does one that is damaged, or doubled' '
		size=$(bytes whole) &&
		for offset in 20 300 $((size / 2)) $((size - 100)) $((size - 7)); do
			cp whole hurt && damage hurt $offset && refused 1 damaged hurt || exit
		done &&
		cat whole whole | refused 1 "after its end record"
	'
done

check 'a producer that is killed leaves no model' '
	mkfifo pipe || exit
	gnn-sample --fanout 4,3 --epochs 1000000 dense >pipe &
	{ head -c 200000 && kill -KILL $! && cat; } <pipe | refused 1 "without its end record"
'
check 'nor does one that never starts' 'refused 1 "standard input" </dev/null'
check 'gnn-sample exits 0, silently, when its reader leaves' '
	for kind in "" --features; do
		{ gnn-sample $kind --epochs 1000000 dense 2>err; echo $? >status; } | head -c 1000 >/dev/null &&
		test "$(cat status)" = 0 && test ! -s err || exit
	done
'
check 'as when patience ends the training' '
	{ gnn-sample --epochs 1000000 dense; echo $? >status; } | train m --patience 2 --lr 0 &&
	test "$(cat status)" = 0 && test "$(column m epoch | tail -n 1)" = 3
'
check 'a missing split is named' '
	gnn-import -q -o unsplit --nodes "$test_dir/reference/nodes.csv" \
		--label-column class --feature-columns 8-12 "$test_dir/reference/edges.csv" >/dev/null &&
	refused 1 gnn-split unsplit && fails 1 gnn-split gnn-sample unsplit && test ! -s out &&
	refused 1 given --split absent dense
'
check 'a loss that is not finite leaves no model' '
	refused 1 "not finite" --optimizer sgd --lr 1e30 dense &&
	refused 1 "not finite" --optimizer sgd --lr 1e30 --full dense
'
check 'nor do weights that the last step blew up' '
	refused 1 "not finite" --optimizer sgd --lr 1e30 --full --epochs 1 dense
'
check 'a full disk leaves no model, and spares the old one' '
	train old $batches dense && cp old before && (
		ulimit -f 8 && refused 1 nothing/model --hidden 128 --epochs 1 dense &&
		fails 1 old gnn-train -q --device cpu --hidden 128 --epochs 1 -o old dense
	) && cmp old before && test ! -e old.ckpt
'
check 'a stream or a log that cannot be written is an error' '
	expect_exit 1 gnn-sample dense >/dev/full 2>err && grep "standard output" err &&
	expect_exit 1 gnn-train --device cpu -o unlogged dense >/dev/full 2>err &&
	grep "standard output" err && test ! -e unlogged
'

check 'options that repeat what a stream says are accepted' '
	gnn-sample $batches dense >plain && gnn-sample --features $batches dense >complete &&
	train a plain && train b $batches --layers 2 plain && same_run a b
'
while read -r stream options; do
	check "$options conflicts with a $stream stream" 'refused 2 "${options%% *}" $options $stream'
done <<END
plain --fanout 4,4
plain --fanout 4,3,2
plain --batch-size 65
plain --epochs 4
plain --max-batches 1
plain --sampler labor
plain --layers 3
plain --full
plain --repeat 2
plain --split given
plain --random-labels 3
complete --eval-fanout 2,2
complete --random-features 4
END
check 'gnn-sample refuses options that make no sense' '
	fails 2 --features gnn-sample --eval-fanout 3,3,3 dense &&
	fails 2 --eval-fanout gnn-sample --features --eval-fanout 3 dense &&
	fails 2 --epochs gnn-sample --epochs 0 dense && fails 2 --fanout gnn-sample --fanout 3,,3 dense
'

check 'an error does not wait for a writer that has stalled' '
	gnn-sample --fanout 2,2 --batch-size 8 --epochs 9 dense >long && mkfifo held || exit
	gnn-train -q --device cpu --optimizer sgd --lr 1e30 --eval-every 0 <held 2>held.err &
	exec 3>held && { head -c $(($(bytes long) / 2)) long >&3 || :; } &&
	await "not finite" held.err && expect_exit 1 wait $!
'

done_testing
