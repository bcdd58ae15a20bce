#!/bin/sh
# Training PinSAGE: what it learns and reports, its stream, checkpoints, devices and stored files.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
. "$test_dir/emulator/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"
# shellcheck source=pinsage/lib.sh
. "$test_dir/pinsage/lib.sh"

write_shop 150 126 && import_shop shop --items items.csv log.csv && import_shop bare log.csv ||
	exit 1

batches='--batch-size 24 --batches-per-epoch 3 --epochs 3'
shared='--negatives 40 --hard-negatives 0.5'

# judge EVENT: hits and NDCG of the lists on stdin, for each user's event of that number.
judge() {
	awk -F '[,\t]' -v time=$((1000000000 + $1)) '
		FILENAME == "log.csv" { if ($3 == time) { wanted[$1] = $2; users++ }; next }
		wanted[$1] == $3 { hits++; gain += log(2) / log($2 + 1) }
		END { printf "%.9f %.9f\n", hits / users, gain / users }
	' log.csv -
}

# Each user's ten most popular items that they have not trained on.
popular_lists() {
	awk -F , 'NR > 1 && $3 < 1000000006 { count[$2]++ }
		END { for (item in count) print count[item], substr(item, 2) }' log.csv |
		sort -k 1,1nr -k 2,2n >order &&
		awk -F '[ ,]' 'FILENAME == "order" { order[NR] = "i" $2; next }
		FNR > 1 && $3 < 1000000006 { users[$1]; seen[$1, $2] }
		END {
			for (user in users)
				for (i = rank = 0; rank < 10; )
					if (!((user, order[++i]) in seen))
						print user "," ++rank "," order[i]
		}' order log.csv
}

# options_of NAME: the options that its result records, as a command line.
options_of() {
	sed -n 's/.*"options":{\(.*\)}}/\1/p' "$1.log" | sed 's/,"/ "/g; s/"\([^"]*\)":/--\1 /g; s/"//g'
}

check 'it learns the tastes that popularity cannot show' '
	train m --batch-size 256 --negatives 64 --epochs 12 --lr 0.05 shop &&
	test "$(column m batches | sort -u)" = 4 &&
	holds "$(result m test) > 0.25 && $(result m test) > 2 * $(result m popular_test)"
'
check 'its figures are those of the lists of gnn-recommend' '
	recommend m shop >lists && set -- $(judge 7 <lists) $(judge 6 <lists) &&
	near $1 "$(result m test)" && near $1 "$(result m hits)" && near $2 "$(result m ndcg)" &&
	near $3 "$(result m valid)" && near $3 "$(column m hits | sort -g | tail -n 1)" &&
	near $4 "$(column m ndcg | sed -n "$(result m epoch)p")"
'
check 'and the baseline is that of the most popular items, by either metric' '
	popular_lists >lists && set -- $(judge 7 <lists) $(judge 6 <lists) &&
	near $1 "$(result m popular_test)" && near $3 "$(result m popular_valid)" &&
	train a --metric ndcg $batches shop && near $2 "$(result a popular_test)" &&
	near "$(result a test)" "$(result a ndcg)" && test "$(column a valid)" = "$(column a ndcg)"
'
# On MovieLens one hit in 671 depends on a tie, which goes to the earlier item.
check_data 'on the public logs, it is what was computed independently' '
	import_shop tweets "$data/movietweetings/ratings.dat" && train a --epochs 0 tweets &&
	import_shop lens "$data/movielens-small/ratings.csv" && train b --epochs 0 lens &&
	test "$(printf "%.3f " "$(result a popular_test)" "$(result b popular_test)")" = "0.146 0.043 "
'
check 'held-out items that their users have had are counted, with a warning if they are most' '
	repeats=$(awk -F , "\$3 < 1000000006 { seen[\$1, \$2]; next } { n += (\$1, \$2) in seen } END { print n }" log.csv) &&
	grep "^gnn-train: $repeats of 300 held-out" m.err &&
	awk -F , -v OFS=, "NR > 1 { \$2 = \"i\" (NR - 2) % 2 \$1 } 1" log.csv >again.csv && import_shop again again.csv &&
	train a -q --epochs 0 again && grep "warning: 300 of 300" a.err && test "$(result a test)" = 0
'
check 'it says that it has no kernels for tiles' '
	train a -q --epochs 0 --no-test --kernels tiles shop && grep "warning: kernels: csr" a.err &&
	echo u1 | recommend --users - --kernels tiles a shop 2>err && grep "warning: kernels: csr" err
'
check 'the margin loss of DGL learns too, from ids alone' '
	train a $recipe --loss margin --batch-size 256 --epochs 20 --lr 0.05 bare &&
	holds "$(result a test) > 2 * $(result a popular_test)"
'
check 'held-out events have no effect on the model or its embeddings' '
	awk -F , -v OFS=, "NR > 1 && \$3 >= 1000000006 { \$2 = \"i\" NR % 126 } 1" log.csv >other.csv &&
	! cmp -s log.csv other.csv && import_shop other --items items.csv other.csv &&
	for options in "$shared" "$recipe"; do
		train a $batches $options --eval-every 0 shop && embeddings a shop &&
		train b $batches $options --eval-every 0 other && embeddings b other &&
		cmp a b && cmp a.npy b.npy || exit
	done
'
check 'the bytes are the same piped and on any threads, and differ by seed' '
	for options in "$shared --seed 3" "$recipe --walks 5 --walk-length 3 --stop-probability 0.2"; do
		train a $batches $options --threads 1 shop &&
		train b $batches $options --threads 5 shop && same_run a b &&
		gnn-sample --sampler pinsage $batches $options --threads 1 shop >saved &&
		gnn-sample --sampler pinsage $batches $options --threads 5 shop | cmp - saved &&
		train c <saved && cmp a c && test "$(column a valid)" = "$(column c valid)" &&
		train d $batches $options --seed 9 shop && ! cmp -s a d || exit
	done
'
check 'a result records the options that repeat it, also those of a stream' '
	for options in "$shared --window 2 --popular-negatives 0.2 --history-decay 0.3" "$recipe"; do
		gnn-sample --sampler pinsage $batches $options --seed 4 shop | train a --loss margin &&
		options_of a && train b $(options_of a) shop && cmp a b || exit
	done
'
check 'an interrupted run resumes to the same bytes, and refuses other options' '
	gnn-sample --sampler pinsage $batches $shared shop >saved && train a saved &&
	stop_stalled r saved $(($(bytes saved) * 2 / 3)) &&
	fails 1 loss gnn-train -q --hidden 8 --loss margin --resume -o r saved &&
	fails 1 walks gnn-train -q --hidden 8 $batches $shared --walks 3 --resume -o r shop &&
	train r --resume $batches $shared shop && grep "after [1-8] batches" r.err && cmp a r &&
	test "$(result a ndcg)" = "$(result r ndcg)"
'
check 'repeats are the runs of successive seeds' '
	train a $batches --seed 1 shop && train b $batches --seed 2 shop &&
	train c $batches --seed 1 --repeat 2 shop &&
	near "($(result a ndcg) + $(result b ndcg)) / 2" "$(result c ndcg)" && { cmp a c || cmp b c; }
'
check 'a model is described, and exports the weights that --init reads' '
	gnn-info --json m | grep "\"kind\":\"model\",\"model\":\"pinsage\".*\"items\":126," &&
	gnn-export -q -o m.npz m && grep -q proj.ids.weight.npy m.npz &&
	grep -q convs.0.Q.weight.npy m.npz && grep -q scorer.bias.npy m.npz &&
	train a --init m.npz --epochs 0 shop && cmp a m
'
check 'a stream cut short, and options that do not suit, are refused' '
	gnn-sample --sampler pinsage $batches shop >saved && head -c $(($(bytes saved) - 900)) saved >cut &&
	refused 1 "end record" cut && refused 2 "--walks differs" --walks 3 saved &&
	refused 2 "--neighbors differs" --neighbors 2 saved && refused 2 "no --full" --full shop &&
	refused 2 "hits and ndcg" --metric auc shop && refused 2 "--pairs next" --pairs item --window 2 shop &&
	import_reference graph --label-column class --feature-columns 8-12 &&
	refused 1 "interactions" --model pinsage graph && refused 2 "for --model pinsage" --walks 3 graph &&
	refused 1 "lower --batch-size" --batch-size 2000000 --memory 200M shop &&
	fails 1 "lower --batch-size" gnn-sample --sampler pinsage --batch-size 2000000 --memory 200M shop &&
	refused 2 hits --metric hits graph &&
	fails 2 "drop --features" gnn-sample --sampler pinsage --features shop &&
	fails 1 "interactions" gnn-sample --sampler pinsage graph
'

# Margins' slopes can cancel exactly, and Adam would magnify the rounding that is left.
margins="$recipe --loss margin --dropout 0.5 --optimizer sgd --lr 0.5"

for options in "$shared shop" "$margins bare"; do
	check_cuda "CUDA follows the CPU with $options" '
		set -- $batches --epochs 2 --eval-every 2 --lr 0.01 $options &&
		train cpu "$@" && train gpu "$@" --device cuda &&
		column cpu loss >want && column gpu loss >got && agree 1e-4 got want &&
		holds "($(result cpu test) - $(result gpu test)) ^ 2 < 0.01 ^ 2" &&
		embeddings cpu ${options##* } && embeddings gpu --device cuda ${options##* } &&
		agree 1e-3 gpu.values cpu.values
	'
done

# The stored files are of this dataset. A stream names its dataset's path, which no longer exists.
old=$test_dir/data
old_batches='--sampler pinsage --batch-size 2 --negatives 2 --hard-negatives 0.5 --pairs event
	--history 2 --history-decay 0.5 --popular-negatives 0.5 --walks 4 --walk-length 2
	--stop-probability 0.5 --neighbors 2 --layers 1 --epochs 2'

header_bytes() {
	echo $((48 + $(od -An -tu8 -j24 -N8 "$1")))
}

check 'a stored model recommends as it did' '
	recommend "$old/pinsage-model-v1" "$old/interactions-v1" >rows &&
	cut -f 1-3 "$old/pinsage-model-v1-lists.tsv" >want && cut -f 1-3 rows | cmp - want &&
	sed 1d "$old/pinsage-model-v1-lists.tsv" | cut -f 4 >want && sed 1d rows | cut -f 4 >got &&
	agree 1e-5 got want
'
check 'a stored stream opens, and under a new header its batches train as the dataset does' '
	refused 1 /interactions-v1 "$old/pinsage-stream-v1" &&
	gnn-sample $old_batches "$old/interactions-v1" >fresh &&
	head -c "$(header_bytes fresh)" fresh >spliced &&
	tail -c +$((1 + $(header_bytes "$old/pinsage-stream-v1"))) "$old/pinsage-stream-v1" >>spliced &&
	train a spliced && train b $old_batches "$old/interactions-v1" && cmp a b
'

done_testing
