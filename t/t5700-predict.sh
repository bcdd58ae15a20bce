#!/bin/sh
# gnn-predict: its outputs, and other graphs.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"

fit='--fanout 2,2 --batch-size 60 --epochs 15 --lr 0.03 --hidden 16'

write_tables && import_table kinds --label-column kind --feature-columns a,b,colour \
		--column-type colour=category &&
	import_table tags --label-column tags --label-type multi --feature-columns a,b &&
	import_table amounts --label-column amount --label-type number --feature-columns a,b &&
	import_table rare --label-column rarity --feature-columns a,b || exit 1
for graph in kinds tags amounts rare; do
	# shellcheck disable=SC2086 # the options are split on purpose
	train $graph.model $fit --standardize $graph || exit 1
done

# beside_truth COLUMN: for each prediction on stdin, that column of its node, and its own row.
beside_truth() {
	awk -F '[,\t]' -v column="$1" 'NR == FNR { truth[$1] = $column; next }
		FNR > 1 { print truth[$1] "\t" $0 }' table.csv -
}

check 'each node has a row, in its own id and class name' '
	predict kinds.model kinds >all && test "$(head -n 1 all | xargs)" = "id label probability" &&
	test "$(beside_truth 6 <all | awk "\$1 == \$3" | wc -l)" -gt 250 && test "$(wc -l <all)" = 301
'
check 'the rows are the same, and in order, on any number of threads' '
	for graph in kinds tags amounts; do
		predict --threads 1 --csv $graph.model $graph >one && test "$(wc -l <one)" = 301 &&
		predict --threads 3 --csv $graph.model $graph >three && cmp one three || exit
	done
'
check '--score agrees with a count of those rows' '
	predict --score kinds.model kinds >scores && test "$(score nodes <scores)" = 300 &&
	beside_truth 6 <all | awk "
		{ right += \$1 == \$3; low += \$1 == \"low\"; said += \$3 == \"low\"; hits += \$1 \$3 == \"lowlow\" }
		END { print right / NR; print hits / said; print hits / low }" >want &&
	{ score accuracy <scores && score precision low <scores && score recall low <scores; } >got &&
	agree 1e-5 got want
'
check 'so does the AUC, pair by pair' '
	predict --probabilities rare.model rare >rows && test "$(head -n 1 rows | cut -f 4)" = rare &&
	beside_truth 7 <rows | awk "
		\$1 == \"rare\" { yes[NR] = \$5 } \$1 != \"rare\" { no[NR] = \$5 }
		END { for (i in yes) for (k in no) { pairs++; wins += yes[i] > no[k] }; print wins / pairs }" >want &&
	predict --score --metric auc --positive rare rare.model rare | score auc >got && agree 1e-4 got want
'
check 'the probabilities are the softmax of the logits' '
	predict --probabilities --logits logits.npy kinds.model kinds >rows &&
	test "$(head -n 1 rows | cut -f 4- | xargs)" = "high low middle" &&
	sed 1d rows | cut -f 4- | tr "\t" "\n" >got && floats logits.npy | paste - - - |
		awk "{ for (i = 1; i <= 3; i++) print exp(\$i) / (exp(\$1) + exp(\$2) + exp(\$3)) }" >want &&
	agree 1e-5 got want && cut -f 1-3 rows | cmp - all
'
check 'the embeddings have a row a node, and either array may go to standard output' '
	predict --embeddings rows.npy kinds.model kinds | cmp - all && head -n 1 rows.npy | grep -a "(300, 16)" &&
	predict --embeddings - kinds.model kinds | cmp - rows.npy &&
	predict --logits - kinds.model kinds | cmp - logits.npy
'
check 'a part of the split, or a list, gets the rows that it has among all' '
	for role in train valid test; do
		predict --nodes $role kinds.model kinds | sed 1d || exit
	done | sort >parts && sed 1d all | sort | cmp - parts &&
	printf "n7\nn250\n" | predict --nodes - kinds.model kinds | sed 1d | sort >got &&
	grep -E "^n(7|250)[[:blank:]]" all | sort | cmp - got
'
check 'the model or the manifest may come on standard input' '
	predict - kinds <kinds.model | cmp - all && gnn-split -q --name more --seed 2 tags >manifest &&
	predict tags.model tags >want && predict tags.model <manifest | cmp - want
'
check '--csv has the same cells' '
	predict --csv kinds.model kinds | tr -d "\"\r" | tr , "\t" | cmp - all
'
check 'sets of labels and numbers are printed as they were given' '
	predict tags.model tags | beside_truth 8 | tr "|" " " | awk -F "\t" "
		{ n = split(\$1, given, \" \"); found = 0; for (i in given) found += index(\" \" \$3 \" \", \" \" given[i] \" \") > 0 }
		{ right += found == n && split(\$3, said, \" \") == n } END { exit right < 250 }" &&
	predict amounts.model amounts | beside_truth 9 |
		awk "{ sum += (\$1 - \$3) ^ 2 } END { print sqrt(sum / NR) }" >want &&
	predict --score amounts.model amounts | score rmse >got && agree 1e-4 got want
'
check 'a later graph imported --like the model gets the same labels, with or without its own' '
	{ head -n 1 table.csv && sed 1d table.csv | sort -r; } >later.csv && cut -d , -f 1-5 later.csv >blind.csv &&
	sort all | cut -f 1,2 >want &&
	gnn-import -q -o later --like kinds.model --nodes later.csv --label-column kind ring.csv >/dev/null &&
	predict kinds.model later | sort | cut -f 1,2 | cmp - want &&
	gnn-import -q -o blind --like kinds.model --nodes blind.csv ring.csv >/dev/null &&
	predict kinds.model blind | sort | cut -f 1,2 | cmp - want &&
	fails 1 "no labels" predict --score kinds.model blind
'
check 'another schema is refused, even at equal width' '
	import_table swapped --label-column amount --label-type number --feature-columns b,huge &&
	fails 1 "does not fit.*huge\|does not fit.*.b." predict amounts.model swapped && test ! -s out &&
	fails 1 "does not fit" predict kinds.model rare && fails 1 "does not fit" predict rare.model tags
'
check 'so is a graph without the weights or positions that the model reads' '
	import_reference plane --label-column class --feature-columns 8-12 --position-columns 5-6 &&
	import_reference flat --label-column class --feature-columns 8-12 --weight-column none &&
	train m --model spline --epochs 1 plane && fails 1 positions predict m flat &&
	train m --model gcn --weighted --epochs 1 plane && fails 1 weights predict m flat
'
check 'a model that is cut, damaged or no model is refused' '
	head -c 3000 kinds.model >cut && fails 1 truncated predict cut kinds &&
	cp kinds.model hurt && damage hurt 3000 && fails 1 damaged predict hurt kinds &&
	fails 1 "not a model" predict table.csv kinds && fails 2 second predict kinds kinds.model
'
check 'a failure prints no table and leaves no array' '
	echo stranger >list && fails 1 stranger predict --nodes list --logits new.npy kinds.model kinds &&
	fails 1 "give --memory" predict --memory 31M --logits new.npy kinds.model kinds && test ! -s out &&
	(ulimit -f 8 && fails 1 new.npy predict --score --embeddings new.npy kinds.model kinds) &&
	test ! -e new.npy
'
check 'an array replaces neither an input nor the other array' '
	cp kinds.model before && fails 1 inputs predict --logits kinds.model kinds.model kinds &&
	cmp before kinds.model &&
	fails 2 both predict --logits new.npy --embeddings ./new.npy kinds.model kinds
'
check 'nor a shard through a link, nor a split that lies elsewhere' '
	ln -s kinds/graph-00000-*.h5 link.npy && fails 1 inputs predict --logits link.npy kinds.model kinds &&
	mkdir splits && gnn-split -q -o splits --name far kinds >manifest &&
	fails 1 inputs predict --logits splits/split-far.h5 kinds.model manifest && gnn-info --check manifest
'
check 'but it may have the name of the nodes chosen, and be written again' '
	: >test && predict --nodes test --logits test kinds.model kinds && grep -aq NUMPY test
'
check 'options without effect get a warning' '
	predict --logits - --probabilities --csv --kernels cusparse kinds.model kinds 2>err | cmp - logits.npy &&
	grep "warning: --probabilities" err && grep "warning: --csv" err && grep "warning: .*cuSPARSE" err &&
	predict --score --positive low kinds.model kinds 2>err | cmp - scores && grep "warning: --positive" err
'
check 'an empty list gives the header alone' '
	gnn-split -q --fractions 1,0,0 --name whole rare >manifest &&
	test "$(predict --nodes test rare.model manifest | xargs)" = "id label probability"
'
check 'options that conflict are misuse' '
	fails 2 --probabilities predict --score --probabilities kinds.model kinds &&
	fails 2 --probabilities predict --probabilities amounts.model amounts &&
	fails 2 --score predict --metric f1 kinds.model kinds &&
	fails 2 --nodes predict --score --split given kinds.model kinds &&
	fails 2 "standard output" predict --score --logits - kinds.model kinds &&
	fails 2 "standard input" predict - && fails 2 operand predict
'

done_testing
