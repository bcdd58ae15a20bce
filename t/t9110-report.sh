#!/bin/sh
# gnn-report, and what gnn-train records for it.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

gnn-gen -q -o graph.npz --nodes 400 --edges 3000 --features 8 --classes 4
gnn-import -q -o graph graph.npz | gnn-split -q >manifest

train() {
	gnn-train -q --device cpu --hidden 8 --epochs 3 "$@"
}

# cell ROW COLUMN: of the TSV table on stdin, whose first row after the header is 1.
cell() {
	awk -F '\t' -v row="$1" -v name="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		NR == row + 1 { print (name in at) ? $at[name] : "absent" }'
}

# result DATASET SEED TEST: a log of nothing but a result.
result() {
	printf '{"event":"result","metric":"auc","valid":0.5,"test":%s,"version":"0",' "$3"
	printf '"dataset":"%s","options":{"model":"gcn","seed":%s}}\n' "$1" "$2"
}

has_utf8_locale() {
	locale -a | grep -qix 'c\.utf-*8'
}

for seed in 1 2 3; do
	train --json --profile --seed $seed manifest >"slow$seed.log"
	train --json --seed $seed --lr 3e-2 --skip manifest >"fast$seed.log"
done

check 'the result records the version and the digests' '
	grep "\"version\":\"$(gnn-train --version | cut -d " " -f 3)\"" slow1.log &&
	grep "\"dataset_digest\":\"$(sed -n "s/^dataset \([^ ]*\).*/\1/p" manifest)\"" slow1.log
'

check 'its options, and those of a stream, are enough for a rerun' '
	gnn-sample --fanout 3,-1 --batch-size 50 --epochs 2 --sampler labor --seed 7 manifest |
		gnn-train --model gat --heads 2 --hidden 4 --lr 0.0123456789 --standardize --json \
			-o first >log &&
	options=$(sed -n "s/.*\"options\":{\(.*\)}}/,\1/p" log |
		sed "s/,\"\([a-z-]*\)\":/ --\1=/g; s/=true//g; s/\"//g") &&
	gnn-train $options -o second manifest && cmp first second
'

check 'a row has the mean and the sample deviation of its seeds' '
	{ result d 1 0.2 && result d 2 0.4 && result d 3 0.9; } | gnn-report >table &&
	test "$(cell 1 runs <table) $(cell 1 test <table) $(cell 1 test_std <table)" = \
		"3 0.5 0.3605551"
'

check 'the options that differ are columns, and the others are not' '
	gnn-report slow?.log fast?.log >table && test "$(wc -l <table)" = 3 &&
	test "$(cell 1 lr <table) $(cell 2 lr <table) $(cell 2 skip <table)" = "0.003 0.03 yes" &&
	test "$(cell 1 hidden <table) $(cell 1 seed <table)" = "absent absent"
'

check 'repeats count as seeds' '
	train --json --seed 1 --repeat 2 manifest | gnn-report - slow3.log | cut -f 1-8 >pooled &&
	gnn-report slow?.log >apart && test "$(cell 1 runs <pooled)" = 3 &&
	holds "($(cell 1 test_std <pooled) - $(cell 1 test_std <apart)) ^ 2 < 1e-12" &&
	holds "($(cell 1 valid <pooled) - $(cell 1 valid <apart)) ^ 2 < 1e-12"
'

check 'a result alone still stands for all its repeats' '
	train --json --repeat 3 manifest >thrice.log && gnn-report thrice.log >table &&
	test "$(cell 1 runs <table)" = 3 && tail -n 1 thrice.log | gnn-report | cmp - table
'

check 'other splits are other rows, unless they are averaged over' '
	gnn-split --seed 9 graph | train --json --seed 1 >other.log &&
	gnn-report slow1.log other.log >table && cell 2 split <table | grep stratified &&
	test "$(gnn-report --over split slow1.log other.log | cell 1 runs)" = 2 &&
	expect_exit 2 gnn-report --over colour slow1.log
'

check 'one seed is not counted twice' '
	test "$(gnn-report slow1.log slow1.log 2>err | cell 1 runs)" = 1 && grep "left out" err
'

check 'a seed that a repeat has had too gets a warning, and the next none' '
	train --json --seed 1 --repeat 2 manifest >twice.log &&
	gnn-report twice.log slow2.log 2>err && grep "share runs" err &&
	gnn-report slow2.log twice.log 2>err && grep "share runs" err &&
	gnn-report twice.log slow3.log 2>err && test ! -s err
'

check 'the logs of the first release are read, in JSON and in TSV' '
	gnn-report --plot old.svg "$test_dir"/data/log-v1.* >table && test "$(wc -l <table)" = 3 &&
	test "$(cell 1 runs <table) $(cell 2 runs <table)" = "2 2" &&
	test "$(cell 1 test <table)" = "$(cell 2 test <table)" && ! grep "no times" old.svg
'

check 'an unfinished training is left out with a warning, and alone is an error' '
	head -n 2 fast1.log >cut.log && gnn-report slow1.log cut.log >table 2>err &&
	grep "cut.log ends without a result" err && test "$(wc -l <table)" = 2 &&
	expect_exit 1 gnn-report cut.log
'

check 'so is a last line that is cut short, but not one that only lacks its line break' '
	head -c -9 fast1.log >cut.log && gnn-report slow1.log cut.log >table 2>err &&
	grep "cut.log ends within a line" err && test "$(wc -l <table)" = 2 &&
	test "$(head -c -1 fast1.log | gnn-report | cell 1 runs)" = 1
'

check 'messages, byte order marks, CRLF and blank lines change nothing' '
	gnn-report slow1.log slow2.log >table && for log in slow1.log slow2.log; do
		printf "\357\273\277nohup: ignoring input\n  \n" && sed "s/\$/\r/" $log
	done | gnn-report | cmp - table
'

check 'epochs that a resumed run repeats are drawn once' '
	gnn-report --plot - fast1.log >once.svg && head -n 2 slow1.log | cat - fast1.log |
		gnn-report --plot - | cmp - once.svg
'

check 'a line that cannot be read is named' '
	sed "2s/.....$//" slow1.log >torn.log && expect_exit 1 gnn-report torn.log 2>err &&
	grep torn.log:2: err && expect_exit 1 gnn-report manifest 2>err && grep "no log" err &&
	result d 1 \"high\" >odd.log && expect_exit 1 gnn-report odd.log 2>err && grep high err
'

check 'names stay text in every format' '
	result "=1|<b>*x*&\\t\\u001b" 1 0.5 >name.log &&
	gnn-report --plot name.svg name.log | grep -F "=1|<b>*x*&\\t" &&
	grep -F "=1|&#60;b&#62;*x*&#38;&#xFFFD;&#xFFFD;" name.svg &&
	gnn-report --csv name.log | grep "^\".=1" &&
	gnn-report --format aligned name.log | grep -F "=1|<b>*x*&??" &&
	gnn-report --format markdown name.log | grep -F "| =1\\|\\<b\\>\\*x\\*\\&?? |"
'

check 'a name in Latin-1 is read, and one with a C1 control cannot drive the terminal' '
	result "$(printf "caf\351")\\u009b" 1 0.5 | gnn-report --format aligned >table &&
	grep "^café" table && { ! has_utf8_locale || grep "^café?" table; }
'

if has_utf8_locale; then
	check 'wide characters take two columns' '
		result 日本語 1 0.5 | gnn-report --format aligned | grep "^日本語   gcn"
	'
else
	skip 'wide characters take two columns' 'there is no C.UTF-8 locale'
fi

check 'a mean over datasets is not drawn under the name of one, and a TSV log has its own' '
	{ result one 1 0.5 && result two 1 0.7; } | gnn-report --over dataset --plot - >over.svg &&
	grep ">mean over the datasets<" over.svg && ! grep ">one<" over.svg &&
	gnn-report --plot - "$test_dir/data/log-v1.tsv" | grep "log-v1.tsv<"
'

check 'the picture has two curves for each row, and the stages of those with a profile' '
	gnn-report --plot curves.svg slow?.log fast?.log &&
	test "$(grep -c "<polyline" curves.svg) $(grep -c " m*s</text>" curves.svg)" = "4 5" &&
	grep "lr 0.03" curves.svg && grep "no times" curves.svg && ! grep -w -e nan -e inf curves.svg
'

check 'the picture does not replace a log' '
	expect_exit 2 gnn-report --plot slow?.log && grep -q result slow1.log
'

done_testing
