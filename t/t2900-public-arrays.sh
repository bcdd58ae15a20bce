#!/bin/sh
# The public graphs that come as arrays, matrices or layouts, with their known counts.
# shellcheck disable=SC2016
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/arrays/lib.sh
. "$test_dir/arrays/lib.sh"

# row FILE NODES EDGES UNDIRECTED FEATURES CLASSES [SPLIT SIZES]
row() {
	file=$1 nodes=$2 edges=$3 undirected=$4 features=$5 classes=$6 split=$7 sizes=$8
	check_data "$file" '
		import "$data/$file" &&
		counted nodes $nodes edges $edges features $features classes $classes &&
		{ [ -z "$split" ] || split_sizes $split "$sizes"; } &&
		import --undirected "$data/$file" && counted nodes $nodes edges $undirected
	'
}

row linqs/cora.tgz 2708 5429 10556 1433 7
row linqs/citeseer.tgz 3327 4732 9228 3703 6
row planetoid/cora.npz 2708 10556 10556 1433 7 given '140 500 1000'
row planetoid/citeseer.npz 3327 9104 9104 3703 6 given '120 500 1000'
row gnn-benchmark/cora.npz 2708 5429 10556 1433 7
row ppnp/cora_ml.npz 2995 8416 16316 2879 7
row heterophilous/tolokers.npz 11758 519000 1038000 10 2 given-0 '5879 2939 2940'
row heterophilous/squirrel_filtered.npz 2223 46998 93996 2089 5 given-0 '1053 718 452'
row heterophilous/minesweeper.npz 10000 39402 78804 7 2
row graphsaint-arxiv 169343 1166243 2315598 0 40 given '90941 29799 48603'
row tcgnn/cora.npz 2708 10556 10556 0 0
row tcgnn/citeseer.npz 3327 9228 9228 0 0
row tcgnn/PROTEINS_full.npz 43466 162088 162088 0 0
row matrix-market/bcsstk13.mtx 2003 83883 83883 0 0
row matrix-market/karate.mtx 34 156 156 0 0
row matrix-market/west0067.mtx 67 294 576 0 0
row metis/4elt.graph 15606 91756 91756 0 0

check_data 'musae-facebook, with features in JSON' '
	set -- "$data/musae-facebook/facebook" &&
	set -- --features "$1.json" --labels "$1_target.csv" --label-column page_type "$1_edges.csv" &&
	import "$@" && counted nodes 22470 edges 171002 features 4714 classes 4 &&
	import --undirected "$@" && counted edges 341825
'

# What each of the libraries' test files must give: nodes and edges, or the reason it is refused.
expected() {
	case $1 in
	*complex*) echo complex ;;
	*objarr*) echo pickled ;;
	*matrix_array* | *3by4*) echo 'not square' ;;
	*python?.npy) echo 'shape \[2\]' ;;
	*csc_py?.npz) echo 1 0 ;;
	*nist_ex1*) echo 5 8 ;;
	*kepner*) echo 7 12 ;;
	*skew_symmetric_row* | *pattern_symmetric_row*) echo 3 4 ;;
	*symmetric*) echo 3 5 ;;
	*) echo 3 3 ;;
	esac
}

check_data 'the test files of fast_matrix_market, NumPy and SciPy load or are refused' '
	find "$data/format-tests" -type f ! -name "LICENSE*" >files && test -s files &&
	while read -r file; do
		echo "$file" && want=$(expected "$file") &&
		case $want in
		[0-9]*) import "$file" && counted nodes ${want% *} edges ${want#* } ;;
		*) refused ": .*$want" "$file" ;;
		esac || exit
	done <files
'

done_testing
