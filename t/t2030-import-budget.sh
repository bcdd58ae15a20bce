#!/bin/sh
# gnn-import keeps to its budget, and gives the same bytes whatever that and the threads are.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/import/lib.sh
. "$test_dir/import/lib.sh"

peak=$build_dir/t/import/peak

# Names, with repeated edges and dangling ids; and tables in two other orders.
awk 'BEGIN {
	srand(1)
	for (i = 0; i < 300000; i++)
		printf "n%d\tn%d\t%.3f\n", rand() ^ 3 * 41000, rand() ^ 3 * 41000, rand() >"named.tsv"
	print "id\tlabel" >"labels.tsv"
	print "id\tf\tg\th" >"nodes.tsv"
	for (i = 0; i < 40000; i++) {
		printf "n%d\t%d\t%d\t%d\n", i * 7 % 40000, i, i + 1, -i >"nodes.tsv"
		printf "n%d\tc%d\n", i * 11 % 40000, i * 11 % 40000 % 5 >"labels.tsv"
	}
}'
gnn-gen -q -o arrays --nodes 100000 --edges 1000000 --features 128 || exit 1
sed "1s/'fortran_order': False/'fortran_order': True /" arrays/x.npy >fortran.npy

named='--undirected --nodes nodes.tsv --labels labels.tsv named.tsv'
indexed='--feature-type int8 --features fortran.npy --labels arrays/y.npy arrays/edge_index.npy'

# always_same OPTION...: leaves the dataset in g.
always_same() {
	import --memory 1G --threads 2 "$@" || return
	for limits in '--memory 44M --threads 1' '--memory 100M --threads 5'; do
		# shellcheck disable=SC2086
		rm -rf other && gnn-import -q -o other $limits "$@" >/dev/null && diff -r g other || return
	done
}

check 'names and joins give the same bytes at every budget' '
	always_same $named && gnn-export -q -o edges.tsv --nodes table.tsv g
'
check 'and they are the right edges and rows' '
	awk "{ print \$1, \$2; print \$2, \$1 }" named.tsv | sort -u >want &&
	awk "NR > 1 { print \$1, \$2 }" edges.tsv | sort | cmp - want &&
	awk "NR > 1 && NR <= 40001 { n = substr(\$1, 2); right += n == \$2 * 7 % 40000 && \$5 == \"c\" n % 5 }
		END { exit right != 40000 }" table.tsv
'
check 'so does a Fortran-order array' 'always_same $indexed'

if "$peak"; then
	check 'the peak stays under a budget that is smaller than the input' '
		"$peak" 44 gnn-import -o g --memory 44M --threads 4 $indexed &&
		"$peak" 44 gnn-import -o g --memory 44M --threads 4 $named &&
		! "$peak" 44 gnn-import -o g --memory 1G $indexed
	'
else
	skip 'the peak stays under the budget' 'a sanitizer has memory of its own'
fi

check 'a budget that is too small says what would do' '
	refused "give --memory" --memory 8M $named &&
	import --memory "$(sed -n "s/.*give --memory \([0-9.]*[KMG]\).*/\1/p" err)" $named
'
check 'a scratch limit is kept, and leaves nothing' '
	ls -A >before && refused "--scratch-limit" --memory 44M --scratch-limit 1M $named &&
	ls -A | grep -v "^g$" | grep -vxFf before; test $? = 1
'

# Once the whole file is in the pipe, the importer has spilled most of it and awaits the rest.
check 'kill -9 leaves no scratch file' '
	mkdir scratch out && mkfifo pipe || exit
	gnn-import -o out/g --memory 44M --scratch scratch pipe &
	exec 3>pipe && cat named.tsv named.tsv >&3 &&
	ls -l /proc/$!/fd | grep "/scratch/.*deleted"
	spilled=$?
	kill -9 $! && wait
	test "$spilled" = 0 && test -z "$(find scratch out -mindepth 1)"
'

done_testing
