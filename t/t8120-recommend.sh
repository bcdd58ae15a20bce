#!/bin/sh
# Using a trained PinSAGE: gnn-recommend, and the embeddings of gnn-predict.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
. "$test_dir/emulator/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"
# shellcheck source=pinsage/lib.sh
. "$test_dir/pinsage/lib.sh"

peak=$build_dir/t/import/peak

# The items fill several blocks of scores and two ranges of embeddings, and the users two blocks.
write_shop 600 2400 && import_shop shop --items items.csv log.csv &&
	train m --batch-size 256 --epochs 2 --eval-every 0 --history 3 --history-decay 0.5 shop &&
	embeddings m shop && recommend m shop >all || exit 1

# best QUERY BARRED ITEM:WEIGHT...: the ten best items but the barred, from the embeddings.
best() {
	query=$1 barred=$2
	shift 2
	awk -v query="$query" -v barred=" $barred " -v parts="$*" '
		FILENAME == "m.values" { e[FNR - 1] = $1; next }
		FNR > 1 { id[FNR - 2] = $1; row[$1] = FNR - 2; bias[items++] = $2 }
		END {
			count = split(parts, part, /[ :]/)
			for (j = 0; j < items; j++) {
				score = bias[j]
				for (p = 1; p < count; p += 2) {
					score += part[p + 1] * bias[i = row[part[p]]]
					for (c = 0; c < 8; c++)
						score += part[p + 1] * e[8 * i + c] * e[8 * j + c]
				}
				if (!index(barred, " " id[j] " "))
					printf "%s\t%s\t%.9f\n", query, id[j], score
			}
		}' m.values m.items | sort -k 3,3gr | head -n 10
}

best_for_user() {
	# shellcheck disable=SC2046 # six ids
	set -- "$1" $(grep "^$1," log.csv | head -n 6 | cut -d , -f 2)
	best "$1" "$*" "$7:0.5714286" "$6:0.2857143" "$5:0.1428571"
}

# same_lists A B: the items of two tables of query, item and score, and nearly their scores.
same_lists() {
	cut -f 1,2 "$1" >got && cut -f 1,2 "$2" | diff got - &&
		cut -f 3 "$1" >got && cut -f 3 "$2" >want && agree 1e-5 got want
}

lists() {
	sed 1d | cut -f 1,3,4
}

check 'every user gets ten ranked items, and none that they trained on' '
	test "$(head -n 1 all | xargs)" = "query rank item score" && test "$(wc -l <all)" = 6001 &&
	awk -F "[,\t]" "FILENAME != \"all\" { if (\$3 < 1000000006) seen[\$1, \$2]; next }
		FNR > 1 && ((\$1, \$3) in seen || \$2 != (FNR - 2) % 10 + 1) { exit 1 }" log.csv all
'
check 'they are the best of all, by the embeddings of gnn-predict' '
	echo u599 u0 u77 | recommend --users - m shop >some && lists <some >ours &&
	for user in u599 u0 u77; do best_for_user $user; done >exact && same_lists ours exact &&
	for user in u599 u0 u77; do grep "^$user	" all; done >want && sed 1d some | cmp - want
'
check 'so are similar items, also for one that nobody has touched' '
	echo i2399 i5 >wanted && recommend --items wanted m shop | lists >ours &&
	{ best i2399 i2399 i2399:1 && best i5 i5 i5:1; } >exact && same_lists ours exact
'
check '--top may exceed the items that are left' '
	echo i5 | recommend --items - --top 9999 m shop >rows &&
	test "$(sed 1d rows | cut -f 3 | grep -vx i5 | sort -u | wc -l) $(wc -l <rows)" = "2399 2400"
'
check 'titles go with their items, and are quoted for a spreadsheet' '
	echo u1 | recommend --users - --titles --csv m shop >rows && grep "score.*title" rows &&
	test "$(grep -c "i\([0-9]*\)\"*,.*,\"The thing, number \1\"" rows)" = 10
'
check 'an unknown id is named, and nothing is printed' '
	echo u1 nobody >wanted && fails 1 nobody recommend --users wanted m shop && test ! -s out &&
	echo u1 >wanted && fails 1 u1 recommend --items wanted m shop && test ! -s out
'
check 'a table gives the column of the kind that was asked for, and none is guessed' '
	printf "age,userId,movieId\n3,u1,i5\n4,u2,i6\n" >wanted &&
	echo u1 u2 | recommend --users - m shop >want && recommend --users wanted m shop | cmp - want &&
	printf "user_id\nu1\nu2\n" | recommend --users - m shop | cmp - want &&
	echo i5 i6 | recommend --items - m shop >want && recommend --items wanted m shop | cmp - want &&
	printf "age,who\n3,u1\n4,u2\n" >wanted && fails 1 "name one .id" recommend --users wanted m shop
'
check 'with numbers for ids, ratings are no users and a first word is no header' '
	tr -d ui <log.csv | sed 1d >numbers.csv && import_shop numbers numbers.csv &&
	train b --epochs 0 --no-test numbers && echo 1 3 | recommend --users - b numbers >want &&
	printf "1,5.0\n3,2.0\n" | recommend --users - b numbers | cmp - want &&
	printf "tt011\n1\n" >wanted && fails 1 tt011 recommend --items wanted b numbers
'
check 'other mistakes say what to do' '
	fails 2 "not both" recommend --users wanted --items wanted m shop &&
	fails 1 "use gnn-predict" recommend "$test_dir/data/model-v1" shop &&
	fails 1 interactions recommend m "$test_dir/data/dataset-v1" &&
	fails 2 "use gnn-recommend" predict m shop &&
	fails 2 "not quantised" predict --precision int8 --embeddings none.npy m shop &&
	import_shop bare log.csv && fails 1 "does not fit" recommend m bare &&
	train b --epochs 0 --no-test bare && fails 1 titles recommend --titles b bare &&
	sed "s/,i\([0-9]\)/,j\1/" log.csv >other.csv && import_shop other other.csv &&
	fails 1 "does not fit b: .*none of its items" recommend b other
'
check 'gnn-predict writes the rows of chosen items, in the order of the dataset' '
	echo i2300 i1 | predict --nodes - --embeddings few.npy m shop >rows &&
	sed -n "1p; 3p; 2302p" m.items | cmp - rows &&
	floats few.npy >got && sed -n "9,16p; 18401,18408p" m.values | cmp - got
'

# In this log a walk stays at its item, so an embedding does not depend on the random draws.
check 'with --like, items are matched by id, and a new one is embedded from its features' '
	printf "%s\n" user,item,time a,i3,1 a,i3,2 b,i8,3 >few.csv &&
	import_shop before --like m --items items.csv few.csv && embeddings m before &&
	mv m.items before.items && paste - - - - - - - - <m.values >before.rows &&
	{ head -n 1 items.csv && echo "new,Unheard of,k1|odd,5" && echo "twin,Unheard of,k1,5" &&
		echo "far,Unheard of,k2,5" && sed 1,2d items.csv | tac; } >later.csv &&
	import_shop later --like m --items later.csv few.csv &&
	gnn-predict --device cpu --embeddings m.npy m later >later.items 2>err &&
	grep "3 of 2402 items are new" err && floats m.npy | paste - - - - - - - - >later.rows &&
	sed 1,4d later.items | tac >got && sed 1,2d before.items | cmp - got &&
	sed 1,3d later.rows | tac | xargs -n 8000 | tr " " "\n" >got &&
	sed 1d before.rows | xargs -n 8000 | tr " " "\n" >want && agree 1e-6 got want &&
	test "$(sed -n 1p later.rows)" = "$(sed -n 2p later.rows)" &&
	test "$(sed -n 1p later.rows)" != "$(sed -n 3p later.rows)" &&
	near "$(sed -n 2p later.items | cut -f 2)" "$(awk "{ s += \$2 } END { printf \"%.9f\", s / 2400 }" before.items)"
'
check 'a user without training events gets the items of the largest biases' '
	printf "%s\n" user,item,time a,i3,1 a,i4,2 b,i8,3 >few.csv &&
	gnn-import -q -o cold --bipartite --like m --items items.csv few.csv |
	gnn-split -q --method time --fractions 0.67,0,0.33 | recommend m | grep ^b | cut -f 3 >got &&
	sed 1d before.items | sort -s -k 2,2gr | head -n 10 | cut -f 1 | cmp - got
'
check 'without a split, all events are history and are left out' '
	gnn-import -q -o whole --bipartite --like m --items items.csv log.csv | recommend m >got &&
	gnn-split -q --method random --fractions 1,0,0 whole | recommend m | cmp - got && ! cmp got all &&
	rm whole/split-* && refused 1 gnn-split whole
'
check_cuda 'CUDA gives the lists of the CPU' '
	echo u599 u0 u77 >wanted && recommend --users wanted m shop | lists >exact &&
	recommend --users wanted --device cuda m shop | lists >ours && same_lists ours exact
'

# least COMMAND...: runs it within the budget that its refusals come to name.
least() {
	budget=16
	while ! "$@" --memory "${budget}M" >out 2>err; do
		more=$(sed -n 's/.*give --memory \([0-9]*\).*/\1/p' err)
		[ "${more:-0}" -ge "$budget" ] && budget=$((more + 1)) || return
	done
	echo "$budget MiB"
	[ "$budget" -gt 16 ] && { ! "$peak" || "$peak" "$budget" "$@" --memory "${budget}M" >out; }
}

# All the scores would take 114 MiB.
check 'training and ranking keep to the budget that they ask for, with the same results' '
	write_shop 1000 30000 && import_shop large log.csv --items items.csv &&
	set -- gnn-train -q --device cpu --threads 4 --hidden 16 --batch-size 256 --epochs 1 \
		--batches-per-epoch 3 --no-test large &&
	"$@" -o a && least "$@" -o b && cmp a b &&
	recommend --titles a large >want && least gnn-recommend -q --device cpu --threads 4 --titles a large &&
	cmp out want && holds "$budget < 57"
'

done_testing
