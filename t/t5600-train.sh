#!/bin/sh
# What gnn-train's options do.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"

write_tables && import_table kinds --label-column kind --feature-columns a,b &&
	import_table unequal --label-column kind --feature-columns a,b,huge &&
	import_table rare --label-column rarity --feature-columns a,b &&
	import_table tags --label-column tags --label-type multi --feature-columns a,b &&
	import_table amounts --label-column amount --label-type number --feature-columns a,b &&
	generate graph --nodes 600 --edges 6000 --features 12 --classes 4 --train-nodes 200 &&
	generate bare --nodes 600 --edges 4000 --features 0 --classes 0 || exit 1

fit='--fanout 2,2 --batch-size 60 --epochs 30 --lr 0.03 --dropout 0 --hidden 16'
brief='--fanout 4,4 --batch-size 64 --epochs 3'

# first_best NAME: the first epoch with the highest validation figure.
first_best() {
	column "$1" valid | awk 'NR == 1 || $1 > most { most = $1; epoch = NR } END { print epoch }'
}

check 'the model kept is that of the best validation epoch' '
	train long $brief --epochs 25 --lr 0.2 graph && best=$(first_best long) &&
	test "$(result long epoch)" = $best && test $best -lt 25 &&
	train short $brief --epochs $best --lr 0.2 --eval-every 0 graph && cmp long short &&
	test "$(result long test)" = "$(result short test)"
'
check '--patience stops that many validations after the best' '
	train m $brief --epochs 200 --lr 0.2 --patience 3 graph &&
	test "$(column m epoch | tail -n 1)" = $(($(first_best m) + 3))
'
check '--patience says when it has no validation nodes to go by' '
	cp -R graph lone && gnn-split -q --fractions 0.5,0,0.5 --name half lone >half &&
	refused 1 "no validation nodes" --patience 2 half
'
check '--eval-every validates at its multiples, and at the end' '
	train m $brief --epochs 5 --eval-every 2 graph &&
	test "$(column m valid | grep -nv null | cut -d : -f 1 | xargs)" = "2 4 5"
'
check '--eval-fanout -1 gives the figures of exact validation' '
	for model in $models; do
		train a --model $model $brief graph && train b --model $model $brief --eval-fanout -1,-1 graph &&
		same_run a b || exit
	done
'
check '--max-batches shortens the epochs' '
	train m $brief graph && test "$(column m batches | xargs)" = "4 4 4" &&
	train m $brief --max-batches 2 graph && test "$(column m batches | xargs)" = "2 2 2"
'
check '--repeat gives the mean and deviation of successive seeds, and the best model' '
	train all $brief --repeat 3 --seed 4 graph &&
	for seed in 4 5 6; do
		train seed$seed $brief --seed $seed graph &&
		echo "$(result seed$seed valid) $(result seed$seed test) seed$seed" || exit
	done >runs && cmp all "$(sort -s -k 1,1gr runs | head -n 1 | cut -d " " -f 3)" &&
	awk "{ sum += \$2; squares += \$2 ^ 2 } END { print sum / 3; print sqrt((squares - sum ^ 2 / 3) / 2) }" \
		runs >want && { result all test && result all test_std; } >got && agree 1e-5 got want
'
check 'several labels a node are learned, and judged by F1' '
	train m $fit tags && grep "\"metric\":\"f1\"" m.log && holds "$(result m test) > 0.9"
'
check 'numbers are learned, and the least RMSE is kept' '
	train m $fit amounts && grep "\"metric\":\"rmse\"" m.log && holds "$(result m test) < 0.2" &&
	test "$(result m valid)" = "$(column m valid | sort -g | head -n 1)"
'
check 'two classes are judged by AUC, and balanced weights find more of the rare one' '
	train plain $fit --eval-every 0 --model mlp rare && grep "\"metric\":\"auc\"" plain.log &&
	train fair $fit --eval-every 0 --model mlp --class-weight balanced rare &&
	before=$(predict --score plain rare | score recall rare) &&
	after=$(predict --score fair rare | score recall rare) && holds "$after > $before + 0.2"
'
check '--standardize is suggested for unequal scales, and cures them' '
	train raw $fit --epochs 10 unequal && grep -e --standardize raw.err &&
	train cured $fit --epochs 10 --standardize unequal && ! grep -e --standardize cured.err &&
	holds "$(result raw test) < 0.6 && $(result cured test) > 0.8"
'
check 'labor learns, from smaller batches' '
	train m $brief --epochs 10 --lr 0.03 --sampler labor graph &&
	train n $brief --epochs 10 --lr 0.03 graph && holds "$(result m test) > $(result n test) - 0.05" &&
	gnn-sample $brief --batch-size 20 --features --sampler labor graph >small &&
	gnn-sample $brief --batch-size 20 --features graph >large && test "$(bytes small)" -lt "$(bytes large)"
'
check 'a bare graph needs random features and labels, and then trains' '
	refused 1 --random-labels bare &&
	for way in "$brief" --full; do
		train m $way --epochs 5 --model gcn --random-features 16 --random-labels 5 bare &&
		train n $way --epochs 5 --model gcn --random-features 16 --random-labels 5 --threads 1 bare &&
		same_run m n && holds "($(column m loss | tail -n 1) - log(5)) ^ 2 < 0.05" || exit
	done && test "$(predict m bare | wc -l)" = 601 && fails 1 --score predict --score m bare
'
check 'a graph without features learns from its degrees' '
	awk "BEGIN { for (i = 0; i < 200; i++) for (k = 1; k <= 1 + i % 2 * 4; k++) print (i + 2 * k) % 200, i }" \
		>degrees.txt && awk "BEGIN { for (i = 0; i < 200; i++) print i, i % 2 }" >parity.txt &&
	gnn-import -q -o degrees --labels parity.txt degrees.txt | gnn-split -q |
		train m $fit --metric accuracy && grep "no features" m.err && test "$(result m test)" = 1
'
check 'exported weights give the same model through --init' '
	for model in $models "gat --heads 2 --norm batch --skip"; do
		train m --model $model $brief graph && gnn-export -q -o weights.npz m &&
		train n --model $model $brief --epochs 0 --seed 9 --init weights.npz graph && cmp m n &&
		test "$(result m test)" = "$(result n test)" || exit
	done
'
check '--init names what does not fit' '
	train m $brief graph && gnn-export -q -o weights.npz m &&
	refused 1 weights.npz $brief --hidden 9 --init weights.npz graph &&
	refused 1 weights.npz $brief --model gcn --init weights.npz graph &&
	refused 1 absent.npz $brief --init absent.npz graph
'
check 'gnn-info describes a model' '
	train m $brief --hidden 10 --standardize graph && gnn-info --json m >about &&
	grep "\"model\":\"sage\".*\"scaling\":\"standardize\"" about && test "$(json layers <about)" = 2 &&
	test "$(json parameters <about)" = $((2 * 12 * 10 + 10 + 2 * 10 * 4 + 4)) &&
	gnn-info m | grep "^features  *12$" && damage m 2000 && fails 1 damaged gnn-info m
'
check 'the log is a table unless it is JSON' '
	gnn-train -q --device cpu --hidden 8 $brief graph >table 2>err && test ! -s err &&
	test "$(cut -f 1 table | xargs)" = "event epoch epoch epoch result" &&
	test "$(awk -F "\t" "{ print NF }" table | sort -u)" = 12
'
check '-o replaces a model, but no other file without --force, and never an input' '
	echo precious >notes && set -- gnn-train -q --device cpu --hidden 8 $brief &&
	fails 1 --force "$@" -o notes graph && grep precious notes &&
	"$@" --force -o notes graph && gnn-info notes &&
	fails 1 directory "$@" -o graph graph && fails 1 inputs "$@" --force -o graph/manifest graph &&
	fails 1 absent/m "$@" -o absent/m graph && gnn-info --check graph
'
check 'nor does its checkpoint' '
	gnn-sample $brief graph >fed.ckpt && cp fed.ckpt before &&
	fails 1 inputs gnn-train -q --device cpu --hidden 8 --force -o fed fed.ckpt && cmp before fed.ckpt
'
check 'an output that cannot be written is refused before the training' '
	set -- gnn-train -q --device cpu --hidden 8 $brief && echo precious >other.ckpt &&
	fails 1 other.ckpt "$@" -o other graph && test ! -s out && grep precious other.ckpt &&
	fails 1 directory "$@" -o new/ graph && test ! -s out
'
check 'the model may go to a pipe, which gets no checkpoint' '
	train m $brief graph && mkfifo pipe || exit
	cat pipe >copy &
	train pipe $brief graph && wait $! && cmp m copy
'
while read -r pattern options; do
	check "$options is misuse" 'refused 2 "$pattern" $options kinds'
done <<END
--fanout --full --fanout 3
--layers --layers 3 --fanout 3,3
--eval-fanout --fanout 3,3 --eval-fanout 3
--heads --heads 2
--degree --degree 2
--standardize --standardize --normalize-features
--patience --patience 2 --eval-every 0
gcn --model gnc
--dropout --dropout 1
--metric --metric rmse
--positive --metric auc
middle --metric auc --positive absent
--batch-size --batch-size 0
--aggregate --model gat --aggregate max
--closed --model spline --closed 2
END

while read -r name options; do
	check "$name is ignored with $options, and a warning says so" '
		gnn-train -q --device cpu --epochs 1 $options kinds >out 2>err && cat err &&
		grep -q -e "warning: $name" err && test "$(wc -l <err)" = 1
	'
done <<END
--sample-on --model mlp --sample-on gpu
--sampler --model mlp --sampler labor
--fanout --model mlp --layers 2 --fanout 3,3
kernels:.csr --model mlp --kernels tiles
kernels:.csr --layers 2 --kernels cusparse
--dropout --layers 1 --dropout 0.3
--norm --layers 1 --norm layer
--hidden --layers 1 --hidden 4
--clip --layers 2 --act-bits 32 --weight-bits 8 --clip 0.1
--protect --layers 2 --act-bits 32 --protect 0,0.1
--eval-fanout --fanout 2 --eval-fanout 2 --eval-every 0 --no-test
--eval-every --fanout 2 --random-labels 2 --eval-every 2
--no-replay --layers 2 --no-replay
--device-memory --layers 2 --device-memory 1G
--checkpoint-every --layers 2 --checkpoint-every 5
END
check 'JSON is UTF-8, even where the name of a directory is not' '
	name=$(printf "\303\251\351\200\342\202") && cp -R graph "$name" &&
	want="$(printf "\303\251")\\u00e9\\u20ac\\u00e2\\u201a\"" &&
	gnn-train -q --device cpu --hidden 8 $brief --json "$name" | grep -F "\"dataset\":\"$want" &&
	gnn-info --json "$name" | grep -F "/$want"
'
check 'options that count get no warning' '
	for options in "--model mlp --fanout 3,3" "--model gin --layers 1 --hidden 4 --dropout 0" \
		"--model agnn --layers 1 --hidden 4 --dropout 0.3 --sample-on cpu --kernels csr"; do
		gnn-train -q --device cpu --epochs 1 $options kinds >out 2>err && test ! -s err || exit
	done
'

# Node i has 1, 2 or 4 edges in, and each carries that degree over the largest, times the scale.
import_attributes() {
	awk -v scale="$2" 'BEGIN {
		print "source,target,edge_attr0"
		for (i = 0; i < 60; i++)
			for (j = 1; j <= 2 ^ (i % 3); j++)
				print (i + 7 * j) % 60 "," i "," scale * 2 ^ (i % 3) / 4
	}' | gnn-import -q -o "$1" - >/dev/null
}

check 'given coordinates that spell the degrees act as --pseudo degree, and must lie in [0, 1]' '
	set -- --model spline --kernel-size 3 --fanout 2,2 --epochs 3 --random-features 4 --random-labels 3 &&
	import_attributes located 1 && import_attributes halved 0.5 && import_attributes doubled 2 &&
	train by_degree "$@" --pseudo degree located && train as_given "$@" --pseudo given located &&
	train as_half "$@" --pseudo given halved && column by_degree loss >losses && test -s losses &&
	column as_given loss | cmp - losses && ! column as_half loss | cmp - losses &&
	refused 1 "within" "$@" --pseudo given doubled
'

done_testing
