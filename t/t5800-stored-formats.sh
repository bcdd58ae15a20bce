#!/bin/sh
# Files written by the first release must open whole, forever.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"

old=$test_dir/data

# The model was trained with these options from the stream, and the checkpoint is from the middle
# of its second epoch.
options='--model spline --hidden 3 --norm batch --skip --standardize
	--class-weight balanced --lr 0.02 --eval-every 0'
batches='--split given --fanout 2,2 --batch-size 5 --epochs 2'

# A weight whose input is constant before a batch norm has only rounding for a gradient, which Adam
# magnifies, so this training differs between processors. One batch's loss does not.
last_loss=0.815337711

# predicts_as_stored MODEL
predicts_as_stored() {
	predict --probabilities "$1" "$old/dataset-v1" >rows &&
		cut -f 1,2 "$old/model-v1-predictions.tsv" >want && cut -f 1,2 rows | cmp - want &&
		sed 1d "$old/model-v1-predictions.tsv" | cut -f 3- | tr '\t' '\n' >want &&
		sed 1d rows | cut -f 3- | tr '\t' '\n' >got && agree 1e-4 got want
}

check 'a version 1 model is described, and predicts as it did' '
	gnn-info --json "$old/model-v1" >about &&
	grep "\"model\":\"spline\".*\"norm\":\"batch\",\"skip\":true.*\"scaling\":\"standardize\"" about &&
	predicts_as_stored "$old/model-v1" && gnn-export -q -o weights.npz "$old/model-v1"
'
check 'a version 1 stream holds the batches of its dataset, and trains as that does' '
	train streamed $options "$old/stream-v1" &&
	train direct $options $batches --eval-fanout 2,2 "$old/dataset-v1" && same_run streamed direct
'
check 'a version 1 checkpoint resumes that run' '
	cp "$old/checkpoint-v1" m.ckpt && train m $options --resume "$old/stream-v1" &&
	grep "after 3 batches" m.err && test -s m &&
	column m loss >got && echo $last_loss >want && agree 1e-4 got want
'

done_testing
