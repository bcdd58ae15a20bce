#!/bin/sh
# gnn-export: what it writes, and that importing it loses nothing.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=store/graphs.sh
. "$test_dir/store/graphs.sh"

cat >edges.csv <<'END'
source,target,weight,time
né,"a	b",0.1,1700000000.25
=sum,né,-3,5
né,né,1e-20,6
END
cat >nodes.csv <<'END'
id,x0,x1,label
né,0.333333343,0,猫
"a	b",0,16777216,dog
=sum,0,0,
alone,1,0,dog
END
gnn-import -q -o small --nodes nodes.csv edges.csv >/dev/null

# survives_npz DATASET [IMPORT-OPTION]...
survives_npz() {
	dataset=$1
	shift
	gnn-export -o trip.npz "$dataset" && gnn-import -o trip "$@" trip.npz &&
		test "$(digest trip)" = "$(digest "$dataset")"
}

check 'the edge table has original ids, escaped, and short exact numbers' '
	gnn-export -o - small | tr "\t" , >out && cat >want <<-"END" && cmp out want
	source,target,weight,time
	né,né,1e-20,6
	=sum,né,-3,5
	né,a\tb,0.1,1700000000.25
	END
'

check 'the node table has every node' '
	gnn-export --nodes - small | tr "\t" , >out && cat >want <<-"END" && cmp out want
	id,x0,x1,label
	né,0.33333334,0,猫
	a\tb,0,16777216,dog
	=sum,0,0,
	alone,1,0,dog
	END
'

check 'names that TSV would change get a warning' '
	gnn-export -o out.tsv small 2>err && grep "may not read back from TSV" err &&
	gnn-export -o out.csv small 2>err && ! grep warning err
'

check 'CSV quotes text, and disarms formulas but not numbers' '
	gnn-export -o out.csv small && grep -x "\".=sum\",\"né\",-3,5" out.csv
'

check 'Matrix Market counts from 1, and has the ids in comments' '
	gnn-export -o out.mtx small && head -n 1 out.mtx | grep "coordinate real general" &&
	grep -x "%id 4	alone" out.mtx &&
	test "$(grep -v ^% out.mtx | tr "\n" ,)" = "4 4 3,1 1 1e-20,3 1 -3,1 2 0.1,"
'

check 'npz loses nothing' '
	survives_npz small
'

check 'nor of features stored smaller' '
	for type in f16 bf16 int8; do
		sed s/16777216/300/ nodes.csv >lower.csv &&
		gnn-import -o $type --feature-type $type --nodes lower.csv edges.csv &&
		survives_npz $type --feature-type $type || exit 1
	done
'

check 'nor of numeric labels, or of several classes a node' '
	printf "1 2\n2 3\n" >path.txt && printf "id,label\n1,4\n2,\n3,2.5\n" >numbers.csv &&
	printf "id,label\n1,a|b\n2,\n3,b\n" >sets.csv &&
	gnn-import -o numbers --label-type number --labels numbers.csv path.txt && survives_npz numbers &&
	gnn-import -o sets --label-type multi --labels sets.csv path.txt && survives_npz sets
'

check 'sparse features come back from either form' '
	printf "id,bag\n1,3 70\n2,99\n3,0 5\n" >bags.csv &&
	gnn-import -o bags --column-type bag=indices --nodes bags.csv path.txt |
		gnn-info | grep sparse && survives_npz bags &&
	gnn-export --sparse -o sparse.npz bags && grep -q x_indptr sparse.npz &&
	gnn-import -o trip sparse.npz && test "$(digest trip)" = "$(digest bags)"
'

check 'tables lose nothing' '
	tr "\t" " " <edges.csv >plain-edges.csv && tr "\t" " " <nodes.csv >plain-nodes.csv &&
	gnn-import -o plain --nodes plain-nodes.csv plain-edges.csv &&
	for dataset in plain sets numbers; do
		type=$(gnn-info --json $dataset | sed "s/.*label_type...\([a-z]*\).*/\1/") &&
		gnn-export -o e.tsv --nodes n.tsv $dataset &&
		gnn-import -o trip --label-type $type --nodes n.tsv e.tsv &&
		test "$(digest trip)" = "$(digest $dataset)" || exit 1
	done
'

check 'Matrix Market keeps the edges and their weights' '
	gnn-import -o trip out.mtx | gnn-export -o - --format mtx | grep -v ^% >again &&
	grep -v ^% out.mtx | cmp - again
'

check 'a large export is the same at the smallest budget, and through a pipe' '
	gnn-gen -o big.npz --nodes 40000 --edges 300000 --features 8 --classes 4 &&
	gnn-import -o big --shard-size 1500K big.npz | gnn-export -o roomy.npz &&
	gnn-export --threads 2 --memory 28M --format npz -o - big | cmp - roomy.npz &&
	gnn-import -o trip roomy.npz && test "$(digest trip)" = "$(digest big)"
'

check 'a full disk leaves no output' '
	for name in full.npz full.tsv full.mtx; do
		limited 20 gnn-export -o $name big && grep "cannot write $name" err &&
		test ! -e $name && nothing_hidden || exit 1
	done
'

check 'a damaged shard leaves neither output' '
	printf XXXX | dd of="$(echo big/graph-00000-*)" bs=1 seek=200000 conv=notrunc &&
	expect_exit 1 gnn-export -o cut.tsv --nodes cut-nodes.tsv big 2>err &&
	grep "graph-00000.*checksum" err && test ! -e cut.tsv && test ! -e cut-nodes.tsv
'

check 'an input is never replaced' '
	gnn-split small >saved.tsv && expect_exit 1 gnn-export -o saved.tsv saved.tsv &&
	expect_exit 1 gnn-export --nodes small/manifest small && gnn-info --check saved.tsv
'

check 'no output, or one of no known format, is misuse' '
	expect_exit 2 gnn-export small && expect_exit 2 gnn-export -o out.xls small 2>err &&
	grep "npz, .tsv" err && expect_exit 2 gnn-export -o x.tsv --nodes x.tsv small
'

done_testing
