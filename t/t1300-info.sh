#!/bin/sh
# gnn-info, on graphs small enough to count by eye.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=store/graphs.sh
. "$test_dir/store/graphs.sh"

printf 'a b\nc b\nd b\ne b\nb c\nf f\n' >edges.txt
cat >nodes.csv <<'END'
id,x,y,label
a,1,2,"say ""hi"""
b,3,4,cat
c,5,6,cat
d,7,8,
e,9,1,cat
f,2,3,cat
g,4,5,cat
END

has() {
	for pair; do
		grep -qF "$pair" out || { echo "no $pair in $(cat out)" && return 1; }
	done
}

check 'the JSON has the counts' '
	gnn-import -o small --nodes nodes.csv edges.txt | gnn-split --sizes 3,2,1 --name s |
		gnn-info --json >out &&
	has \"nodes\":7, \"edges\":6, \"self_loops\":1, \"isolated\":1, \"features\":2, \
		\"classes\":2, \"labelled\":6, \"shards\":2, \"max_degree\":4, \
		"\"splits\":{\"s\":{\"train\":3,\"valid\":2,\"test\":1}}"
'

check 'and the degrees, and the classes by their escaped names' '
	has "\"degree_histogram\":[4,2,0,1]" "\"class_sizes\":[5,1]" "\"cat\",\"say \\\"hi\\\"\"]"
'

check 'bytes is the size of the shards' '
	test "$(json bytes <out)" -eq "$(cat small/graph-* small/nodes-* | wc -c)"
'

check 'the report for people has the same' '
	gnn-info small >out && has "7 (1 isolated, 4 with no incoming edge)" "3 train, 2 valid, 1 test" &&
	grep "^  *1  14.3% ######## *4-7$" out && grep "^  *5  83.3% #* cat$" out
'

check 'a bare graph has no features, classes or splits' '
	gnn-import -o bare edges.txt | gnn-info --json >out &&
	has \"features\":0, \"classes\":0, \"labelled\":0, \"splits\":{}
'

check '--check finds damage that reading does not reach, and prints no report' '
	shard=$(echo small/nodes-*) && printf X | dd of="$shard" bs=1 seek=100 conv=notrunc &&
	gnn-info small && expect_exit 1 gnn-info --check small >out 2>err &&
	grep "$shard is damaged" err && test ! -s out
'

check 'the smallest budget gives the same report' '
	gnn-gen -o big.npz --nodes 40000 --edges 300000 --features 8 --classes 4 &&
	gnn-import -o big big.npz | gnn-split >split && gnn-info --check split >roomy &&
	gnn-info --check --threads 2 --memory 28M split | cmp - roomy
'

done_testing
