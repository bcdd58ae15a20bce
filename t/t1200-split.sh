#!/bin/sh
# gnn-split, on a ring of 200 nodes of which 180 have labels.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=store/graphs.sh
. "$test_dir/store/graphs.sh"

make_ring 200
import_ring -o ring >/dev/null

# sizes OPTION...: prints those of the split that the options make.
sizes() {
	gnn-split --name counted "$@" ring | gnn-info --check --json |
		sed 's/.*"counted":{"train":\([0-9]*\),"valid":\([0-9]*\),"test":\([0-9]*\)}.*/\1 \2 \3/'
}

# members PART OPTION...: prints the ids in one part of it.
members() {
	part=$1
	shift
	gnn-split --name listed "$@" ring | gnn-export --nodes - |
		awk -F '\t' -v part="$part" '$NF == part { printf "%s ", $1 }'
}

# npy FILE DTYPE COUNT BYTES
npy() {
	dict="{'descr': '$2', 'fortran_order': False, 'shape': ($3,), }"
	printf '\223NUMPY\001\000\166\000%-117s\n%b' "$dict" "$4" >"$1"
}

check 'without a split, asking for one says what to run' '
	expect_exit 1 gnn-split --split first ring 2>err && grep "run gnn-split first" err
'

check 'parts have the sizes asked for' '
	test "$(sizes)" = "108 36 36" && test "$(sizes --fractions .1,0,.5)" = "18 0 90" &&
	test "$(sizes --method random --sizes 7,8,9)" = "7 8 9" &&
	test "$(sizes --per-class 4)" = "12 84 84" && test "$(sizes --method per-class)" = "60 60 60" &&
	test "$(sizes --per-class 4 --sizes 30,50)" = "12 30 50"
'

check 'classes are stratified by default' '
	gnn-split --fractions 0.1,0.1,0.1 ring | gnn-export --nodes - >out &&
	test "$(grep -c "red.train" out) $(grep -c "green.train" out)" = "9 5"
'

check 'time puts the earliest labelled nodes first' '
	test "$(members train --method time --sizes 3,2,0)" = "n196 n197 n198 " &&
	test "$(members valid --method time --sizes 3,2,0)" = "n194 n195 "
'

check 'a seed fixes the name and the bytes, and another changes them' '
	gnn-split --seed 1 -o a ring && gnn-split --seed 1 --threads 5 --memory 32M -o b ring &&
	diff -r a b && gnn-split --seed 2 -o b ring && test "$(ls b | wc -l)" -eq 2
'

check 'files list nodes by their ids' '
	printf "node\nn7\nn3\n" >train.txt && echo n150 | gzip >test.gz &&
	test "$(members train --train train.txt --test test.gz)" = "n3 n7 " &&
	test "$(sizes --train train.txt --test test.gz)" = "2 0 1"
'

check 'the node table of an export serves as all three files' '
	gnn-split --seed 3 --name a ring | gnn-export --nodes parts.tsv &&
	gnn-split --train parts.tsv --valid parts.tsv --test parts.tsv --name b ring &&
	cmp ring/split-a.h5 ring/split-b.h5
'

check 'an npy file holds ids or a mask' '
	npy ids.npy "|S3" 2 "n12n40" && test "$(members train --train ids.npy)" = "n12 n40 " &&
	npy mask.npy "|b1" 200 "\\0\\0\\01" && head -c 197 /dev/zero >>mask.npy &&
	test "$(members train --train mask.npy)" = "n2 "
'

check 'numeric ids are found by value' '
	printf "7 100000\n" >pair.txt && printf "7 a\n100000 b\n" >labels.txt &&
	printf "007\n1e+05\n" >both.txt && gnn-import -o pair --labels labels.txt pair.txt |
		gnn-split --train both.txt 2>&1 | grep "2 train"
'

check 'an unknown id, or one in two parts, is an error with its line' '
	printf "n1\nn2\nn999\n" >bad.txt && expect_exit 1 gnn-split --train bad.txt ring >out 2>err &&
	grep "bad.txt:3: no node has the id .n999" err && test ! -s out &&
	printf "n1\nn3\n" >again.txt &&
	expect_exit 1 gnn-split --train train.txt --valid again.txt ring 2>err &&
	grep "again.txt:2: this node is in --train too" err
'

check 'repeated and unlabelled nodes get a warning' '
	printf "n1\nn9\nn1\n" >odd.txt && test "$(sizes --train odd.txt 2>err)" = "1 0 0" &&
	grep "count once: 1" err && grep "left out: 1" err
'

check 'of several splits one must be chosen, and the error lists them' '
	expect_exit 1 gnn-export -o out.npz ring 2>err && grep "choose with --split: a, b, counted" err &&
	gnn-split --split b ring | grep "^use split b "
'

check 'a manifest is refused once its split has been replaced' '
	gnn-split --name a ring >before && gnn-split --name a --seed 9 ring &&
	expect_exit 1 gnn-export -o out.npz before 2>err && grep "has changed" err
'

check 'a given split is selected by its name, and never replaced' '
	gnn-export --split b -o b.npz ring && gnn-import -o given b.npz &&
	gnn-split --name given given | grep "^use split given " &&
	expect_exit 1 gnn-split --name given --seed 1 given 2>err && grep "came with the input" err
'

check '-o keeps the split outside the dataset, and the manifest finds it' '
	ls given >before && gnn-split -o outside --name mine given >mine && ls given | cmp - before &&
	test -f outside/split-mine.h5 && gnn-info --check mine | grep "mine: .*(selected)"
'

check 'a new directory appears only with its split' '
	ls -A >before && (ulimit -f 1 && expect_exit 1 gnn-split -o new ring) && ls -A | cmp - before &&
	gnn-split -o new/ ring | gnn-info --check && test "$(ls -A new | wc -l)" = 1
'

check '-o - is a directory, new or not, and a warning says so' '
	gnn-split -o - ring 2>err | gnn-info --check && grep "warning: -o - names a directory" err &&
	gnn-blocks -o - ring 2>err | gnn-info --check && grep "warning: -o - names a directory" err &&
	test "$(ls ./- | wc -l)" = 2
'

if [ "$(id -u)" = 0 ]; then
	skip 'a read-only dataset suggests -o' 'root may write anywhere'
else
	check 'a read-only dataset suggests -o' '
		chmod a-w given && expect_exit 1 gnn-split given 2>err && grep "give -o DIR" err
	'
fi

check 'a damaged split is replaced only with --force' '
	echo junk >ring/split-a.h5 && expect_exit 1 gnn-split --name a ring 2>err && grep force err &&
	gnn-split --name a --force ring && gnn-info --check ring
'

check 'a full disk leaves no split' '
	limited 1 gnn-split --name full ring && test ! -e ring/split-full.h5 && nothing_hidden
'

check 'what cannot be done is a failure that says why' '
	expect_exit 1 gnn-split --per-class 50 ring 2>err && grep "class .blue. has only 40" err &&
	expect_exit 1 gnn-split --sizes 100,80,1 ring 2>err && grep "the 180 that are labelled" err &&
	expect_exit 1 gnn-split --fractions 0,.5,.5 ring 2>err && grep "no training node" err &&
	expect_exit 1 gnn-split --method time pair 2>err && grep node-time-column err &&
	gnn-import -o bare pair.txt | expect_exit 1 gnn-split 2>err && grep "no labels" err
'

check 'options that make no sense are misuse' '
	for options in "--fractions .6,.3,.2" "--fractions .8,.2" "--fractions nan,0,0" \
		"--sizes 1.5,1,1" "--method files" "--method random --train train.txt" \
		"--name ../up" "--split b --seed 1" "--sizes 1,1,1 --fractions 1,0,0"; do
		expect_exit 2 gnn-split $options ring || exit 1
	done
'

check 'what might be a mask without a header gets a warning that names the header' '
	printf "1 2\n3 4\n" | gnn-import -o pairs --labels /dev/fd/3 - 3<<-END &&
	1 a
	2 b
	3 a
	4 b
	END
	printf "1,1\n2,0\n3,1\n4,0\n" >doubt.csv && gnn-split --train doubt.csv pairs 2>err &&
	grep "warning.*id,mask" err && { echo id,mask && cat doubt.csv; } >sure.csv &&
	gnn-split --train sure.csv pairs 2>err && grep " 2 train" err
'

done_testing
