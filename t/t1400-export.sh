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
gnn-import -q -o small --nodes nodes.csv edges.csv >/dev/null 2>&1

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
	gnn-export -o out.tsv small 2>err && grep "warning.*needs --escaped" err &&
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

cat >odd.csv <<'END'
source,target
"#tag","two
lines"
"%41",C:\new\\table\
"""quoted""",[a
source,target2
'tis,b]
END

check 'with --escaped, any id comes back from TSV' '
	gnn-import -o odd odd.csv && gnn-export -o e.tsv --nodes n.tsv odd 2>err &&
	grep -e --escaped err && gnn-import -o trip --escaped --nodes n.tsv e.tsv &&
	test "$(digest trip)" = "$(digest odd)" && gnn-export -o e.tsv --nodes n.tsv small &&
	gnn-import -o trip --escaped --nodes n.tsv e.tsv && test "$(digest trip)" = "$(digest small)"
'

check '--escaped keeps blanks, and a record that looks like the header' '
	printf "source\ttarget\nsource\ttarget\n 7\t7 x \n" >want &&
	gnn-import -o trip --escaped want | gnn-export -o - | sort >out && sort want | cmp - out &&
	expect_exit 2 gnn-import -o trip --escaped --delimiter , want
'

check 'positions, times, attributes, several labels and the split come back from tables' '
	tr , "\t" >e.tsv <<-END && tr , "\t" >n.tsv <<-END &&
	source,target,edge_attr0,edge_attr1
	3,1,0.5,2
	1,2,1,-4
	END
	id,x,node_pos0,node_pos1,node_time,label0,label1,split
	1,0.5,1,2,2001,0.5,3,train
	2,1.5,,,,1.5,4,
	3,2.5,5,6,2003,2.5,5,test
	END
	gnn-import -o trip --nodes n.tsv e.tsv | gnn-export -o e2.tsv --nodes n2.tsv &&
	cmp e.tsv e2.tsv && cmp n.tsv n2.tsv && gnn-export -o out.mtx trip 2>err &&
	grep "warning.*no place" err
'

check 'lists of classes come back without an option' '
	gnn-export -o e.tsv --nodes n.tsv sets && gnn-import -o trip --nodes n.tsv e.tsv &&
	test "$(digest trip)" = "$(digest sets)"
'

check 'a class that a list cannot hold gets a warning' '
	printf "id,a|b,c\n1,1,0\n2,1,1\n3,0,0\n" >flags.csv &&
	gnn-import -o flags --label-type multi --labels flags.csv path.txt |
		gnn-export --nodes n.tsv 2>err && grep "warning.*a|b.*as several" err
'

check 'nameless columns of classes come back from npz as they were' '
	printf "1 0\n1 1\n0 0\n" >flags.txt && gnn-import -o flags --labels flags.txt path.txt &&
	survives_npz flags
'

check 'ids come back from Matrix Market' '
	printf "0 1\n1 2\n" >zero.txt && printf "007 7\n7 1\n" >spelled.txt &&
	gnn-import -o zero zero.txt && gnn-import -o spelled --ids name spelled.txt &&
	printf "50 -3\n" | gnn-import -o gaps - &&
	for dataset in zero spelled gaps odd; do
		gnn-export -o out.mtx $dataset && gnn-import -o trip out.mtx &&
		test "$(digest trip)" = "$(digest $dataset)" || exit 1
	done &&
	grep -v "^%id 3	" out.mtx >cut.mtx && expect_exit 1 gnn-import -o trip cut.mtx 2>err &&
	grep "name 2 of the 11 nodes" err
'

check 'and join it to the table of nodes' '
	for dataset in sets plain; do
		gnn-export -o out.mtx --nodes n.tsv $dataset &&
		gnn-import -o trip --nodes n.tsv out.mtx | gnn-export --nodes - | cmp - n.tsv || exit 1
	done
'

check 'an npz holds every split with --all-splits, and then by itself' '
	gnn-gen -o few.npz --nodes 60 --edges 200 --features 2 --classes 2 &&
	gnn-import -o few few.npz && gnn-split --seed 1 --name b few &&
	gnn-split --seed 2 --name a few | gnn-export -o one.npz 2>err && grep "left out 2" err &&
	gnn-import -o trip one.npz | grep " given " && gnn-export --all-splits -o all.npz few &&
	gnn-import -o trip all.npz | gnn-export -o again.npz && cmp all.npz again.npz &&
	for pair in a:0 b:1 given:2; do
		gnn-export --split ${pair%:*} --nodes want few &&
		gnn-export --split given-${pair#*:} --nodes - trip | cmp - want || exit 1
	done
'

check 'the split of a table comes before that of the graph, and a stray part is an error' '
	gnn-export --split a --nodes want few && gnn-import -o trip --nodes want few.npz |
		gnn-export --nodes - | cmp - want && gnn-info trip | grep given-1 &&
	{ echo id,split && seq 1 1500 | sed s/\$/,train/ && echo 1501,later; } >parts.csv &&
	expect_exit 1 gnn-import -o trip --nodes parts.csv path.txt 2>err &&
	grep "parts.csv:1502: .later. is no part" err &&
	gnn-import -o trip --column-type split=skip --nodes parts.csv path.txt
'

check 'an empty column of parts is no split' '
	printf "id,label,split\n1,a,\n2,b,\n3,a,\n" >parts.csv &&
	gnn-import -o trip --nodes parts.csv path.txt | gnn-info --json | grep "\"splits\":{}"
'

check 'a split that comes without labels is kept, and is no damage' '
	printf "id,split\n1,train\n2,test\n3,\n" >parts.csv &&
	gnn-import -o blind --nodes parts.csv path.txt | gnn-info --check | grep "1 train, 0 valid" &&
	survives_npz blind && gnn-info --check trip | grep "1 train, 0 valid"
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

check 'nor is a shard that lies behind a symbolic link' '
	cp -R small annex && mkdir linked && ln -s "$PWD"/annex/* linked &&
	for shard in linked/graph-*.h5 annex/graph-*.h5; do
		expect_exit 1 gnn-export --nodes "$shard" linked || exit
	done && gnn-info --check linked
'

check 'no output, or one of no known format, is misuse' '
	expect_exit 2 gnn-export small && expect_exit 2 gnn-export -o out.xls small 2>err &&
	grep "npz, .tsv" err && expect_exit 2 gnn-export -o x.tsv --nodes x.tsv small
'

done_testing
