#!/bin/sh
# Importing Matrix Market, METIS and JSON.
# shellcheck disable=SC2016
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/arrays/lib.sh
. "$test_dir/arrays/lib.sh"

# mtx QUALIFIERS LINE...: writes in.mtx.
mtx() {
	qualifiers=$1
	shift
	lines in.mtx "%%MatrixMarket matrix $qualifiers" "$@"
}

check 'Matrix Market: ids run from 1, a stored zero is an edge, and the size stands' '
	mtx "coordinate real general" "% a note" "" "4 4 2" "1 2 0" " 3  1 2.5e0" &&
	import in.mtx && exported node_ids "1 2 3 4" edge_index "2 0 0 1" edge_weight "2.5 0"
'

check 'a symmetric matrix is expanded, and a skew one negated' '
	mtx "coordinate integer symmetric" "2 2 2" "2 1 3" "2 2 4" && import in.mtx &&
	exported edge_index "1 0 1 0 1 1" edge_weight "3 3 4" &&
	mtx "coordinate integer skew-symmetric" "2 2 1" "2 1 3" && import in.mtx &&
	exported edge_index "1 0 0 1" edge_weight "3 -3"
'

check 'a dense matrix runs down its columns, and its zeros are no edges' '
	mtx "array real general" "2 2" 0 0 5 0 && import in.mtx && exported edge_index "0 1" &&
	mtx "array real skew-symmetric" "3 3" 1 0 2 && import in.mtx &&
	exported edge_index "1 0 2 1 0 1 1 2" edge_weight "1 -1 2 -2"
'

check 'a matrix as features, dense or sparse' '
	npy edges "<i8" 1,2 0 1 &&
	mtx "array real general" "2 3" 1 2 3 4 5 6 && import --features in.mtx edges.npy &&
	exported x "1 3 5 2 4 6" &&
	mtx "coordinate pattern general" "2 3 2" "2 3" "1 1" && import --features in.mtx edges.npy &&
	exported x "1 0 0 0 0 1"
'

check 'a malformed matrix is refused at its line' '
	form="coordinate real general" &&
	mtx "$form" "2 2 2" "1 2 1" && refused "truncated.*declares 2 entries, but there are 1" in.mtx &&
	mtx "$form" "2 2 1" "1 2 1" "2 1 1" && refused "in.mtx: the header declares 1 entries, but there are 2" in.mtx &&
	mtx "$form" "2 2 1" "0 1 1" && refused "in.mtx:3: .*from 1 to 2" in.mtx &&
	mtx "$form" "2 2 1" "1 2" && refused "in.mtx:3: .*a value" in.mtx &&
	mtx "$form" "2 2 1" "1 2 1 1" && refused "in.mtx:3: .*end of the line" in.mtx &&
	mtx "$form" "2 2 1" "1 2 nan" && refused "in.mtx:3: .*finite" in.mtx &&
	mtx "$form" "2 3 0" && refused "not square" in.mtx &&
	mtx "$form" && refused truncated in.mtx &&
	mtx "coordinate complex general" "1 1 0" && refused complex in.mtx
'

check 'a long matrix keeps its weights, its count and its line numbers' '
	mtx "coordinate integer general" "70001 70001 70000" &&
	awk "BEGIN { for (i = 1; i <= 70000; i++) print i, i + 1, i % 7 }" >>in.mtx && import in.mtx &&
	gnn-export --quiet -o out.mtx manifest && grep -v ^% in.mtx >want &&
	grep -v ^% out.mtx | cmp - want &&
	sed 60000d in.mtx | refused "there are 69999" - &&
	sed "60000s/^/x/" in.mtx | refused "stdin:60000: expected a row" -
'

check 'a matrix is never taken for an edge list: in UTF-16, under a comment, or with a bad banner' '
	mtx "coordinate pattern general" "3 3 1" "1 2" &&
	iconv -f utf-8 -t utf-16 <in.mtx | import - && counted nodes 3 edges 1 &&
	printf "\\357\\273\\277" | cat - in.mtx | import - && counted nodes 3 edges 1 &&
	echo "# saved today" | cat - in.mtx | import - && counted nodes 3 edges 1 &&
	sed "1s/ /_/" in.mtx | refused "stdin:1: the banner" -
'

check 'METIS is recognised by content, and a blank line is an isolated vertex' '
	lines in "% a note" "5 2" 3 "" "1 4" 3 "" && tr "\\n" "\\r" <in | import - &&
	exported node_ids "1 2 3 4 5" edge_index "2 0 3 2 0 2 2 3"
'

check 'METIS with weights on edges and vertices' '
	lines in "3 2 111 2" "1 1 1 2 5" "1 2 2 1 5 3 7" "1 3 3 2 7" && import in &&
	exported edge_index "1 0 2 1 0 1 1 2" edge_weight "5 5 7 7" && grep "not used" said
'

check 'a long METIS file is recognised, though its lines are all of one length' '
	awk "BEGIN { n = 9000; print n, n
		for (i = 1; i <= n; i++) print (i + n - 2) % n + 1, i % n + 1 }" >ring &&
	import ring && counted nodes 9000 edges 18000
'

check 'an edge list is not taken for METIS, whatever its name' '
	lines list.graph "3 2" "1 2" "2 3" && import list.graph && counted edges 3 &&
	awk "BEGIN { print 50000, 9000; for (i = 1; i < 9000; i++) print i + 20000, i + 30000 }" \
		>list.graph && import list.graph && counted edges 9000
'

check 'a malformed METIS file is refused' '
	lines in.graph "4 3" 2 "1 3" && refused "truncated.*3 edges" in.graph &&
	lines in.graph "3 2" 2 "1 4" 2 && refused "in.graph:3: .*from 1 to 3" in.graph &&
	lines in.graph "3 2" 2 "1 3" 1 && refused "only one end" in.graph &&
	lines in "2 1" 2 1 1 && refused "in:4: more than" --format metis in
'

lines pair 'a b' 'b c'

check 'JSON features are indices, each counted once' '
	echo "{\"b\": [2, 0, 2], \"a\": [], \"c\": [1]}" >x.json && import --features x.json pair &&
	exported node_ids "b a c" x "1 0 1 0 0 0 0 1 0"
'

check 'lists of one length with fractions or repeats are values, as the option can say' '
	echo "{\"a\": [0.5, 1], \"b\": [2, 3], \"c\": [4, 5]}" >x.json &&
	import --features x.json pair && exported x "0.5 1 2 3 4 5" &&
	echo "[[0.5, 1], [2, null], [4, 5]]" >x.json && npy edges "<i8" 1,2 0 1 &&
	import --features x.json --missing mean edges.npy && exported x "0.5 1 2 3 4 5" &&
	echo "{\"a\": [0, 1], \"b\": [1, 2], \"c\": [2, 0]}" >x.json &&
	import --features x.json pair && exported x "1 1 0 0 1 1 1 0 1" &&
	import --features x.json --column-type features=vector pair && exported x "0 1 1 2 2 0"
'

check 'JSON labels: names, null, and several a node' '
	echo "{\"a\": \"no\", \"b\": null, \"c\": \"yes\"}" >y.json && import --labels y.json pair &&
	exported y "0 -1 1" class_names "no yes" &&
	echo "{\"a\": [0, 1], \"b\": [1, 1], \"c\": [0, 0]}" >y.json && import --labels y.json pair &&
	exported y "0 1 1 1 0 0"
'

check 'JSON that is cut, nested or of the wrong kind is refused at its place' '
	printf "{\"a\": [1],\\n \"b\": [2" >x.json && refused "x.json:2:.*truncated" --features x.json pair &&
	echo "{\"a\": [[1]]}" >x.json && refused "x.json:1:8: .*flat lists" --features x.json pair &&
	echo "{\"a\": [1], \"b\": [2, -1]}" >x.json && refused "-1 is not the index" --features x.json pair &&
	refused "not edges" x.json
'

done_testing
