#!/bin/sh
# gnn-gen, as a command.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

size='--nodes 30001 --edges 300000 --features 11 --classes 5'

check 'threads and budget leave the bytes alone' '
	gnn-gen -o one.npz $size --threads 1 &&
	gnn-gen -o five.npz $size --threads 5 &&
	gnn-gen -o - $size --threads 2 --memory 32M >tight.npz &&
	cmp one.npz five.npz && cmp one.npz tight.npz
'

check 'another seed gives another graph' '
	gnn-gen -o other.npz $size --seed 1 && ! cmp -s one.npz other.npz
'

check 'the npz imports with exactly the sizes asked for' '
	gnn-import -o from-file one.npz | gnn-info --json >info &&
	test "$(json nodes <info) $(json edges <info) $(json self_loops <info)" = "30001 300000 0" &&
	test "$(json features <info) $(json classes <info)" = "11 5" &&
	test "$(json train <info) $(json valid <info) $(json test <info)" = "18000 6000 6001"
'

check 'a directory imports as the same graph' '
	gnn-gen -o raw $size && gnn-import -o from-directory raw &&
	gnn-export -o a.npz from-file && gnn-export -o b.npz from-directory && cmp a.npz b.npz
'

check 'parts that are not given share the rest' '
	gnn-gen -o small.npz --nodes 1000 --train-nodes 100 &&
	gnn-import -o small small.npz | gnn-info --json >info &&
	test "$(json train <info) $(json valid <info) $(json test <info)" = "100 450 450"
'

check 'a directory is replaced whole' '
	mkdir place && gnn-gen -o place/raw --nodes 50 &&
	gnn-gen -o place/raw/ --nodes 50 --features 0 --classes 0 &&
	test "$(ls -A place/raw)" = edge_index.npy && test "$(ls -A place)" = raw
'

check 'a directory of other things, or a file, is left alone' '
	mkdir mine && echo precious >mine/notes &&
	expect_exit 1 gnn-gen -o mine 2>err && grep -q "holds notes" err &&
	expect_exit 1 gnn-gen -o mine/notes 2>err && grep -q "not a directory" err &&
	test "$(ls -A mine) $(cat mine/notes)" = "notes precious"
'

check 'a failed write leaves the earlier output' '
	cp place/raw/edge_index.npy before && gnn-gen -o place/g.npz --nodes 50 &&
	cp place/g.npz before.npz && trap "" XFSZ && ulimit -f 64 &&
	expect_exit 1 gnn-gen -o place/raw $size && cmp before place/raw/edge_index.npy &&
	expect_exit 1 gnn-gen -o place/g.npz $size && cmp before.npz place/g.npz &&
	test "$(ls -A place | xargs)" = "g.npz raw"
'

check 'impossible sizes are misuse' '
	expect_exit 2 gnn-gen --nodes 10 2>err && grep -q -- -o err &&
	expect_exit 2 gnn-gen -o no.npz --nodes 10 --edges 92 2>err && grep -q "is 90" err &&
	expect_exit 2 gnn-gen -o no.npz --nodes 10 --classes 11 &&
	expect_exit 2 gnn-gen -o no.npz --nodes 10 --train-nodes 6 --test-nodes 5 &&
	test ! -e no.npz
'

done_testing
