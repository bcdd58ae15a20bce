#!/bin/sh
# The public graphs in text, against counts that numpy and scipy gave.
# shellcheck disable=SC2016,SC2317
. "$(dirname "$0")/lib.sh"

# counts 'NODES EDGES FEATURES CLASSES' ARGUMENT...
counts() {
	wanted=$1
	shift
	gnn-import -o graph "$@" >manifest && gnn-info --json graph >facts || return
	found="$(json nodes <facts) $(json edges <facts) $(json features <facts) $(json classes <facts)"
	echo "found $found"
	[ "$found" = "$wanted" ]
}

# both NODES EDGES UNDIRECTED 'FEATURES CLASSES' ARGUMENT...
both() {
	plain="$1 $2 $4"
	undirected="$1 $3 $4"
	shift 4
	counts "$plain" "$@" && counts "$undirected" --undirected "$@"
}

check_data 'Cora: sparse ids and text labels' '
	tar xzf "$data/linqs/cora.tgz" &&
	both 2708 5429 10556 "1433 7" --nodes cora/cora.content cora/cora.cites
'
check_data 'CiteSeer: names among numbers, and ids without a row' '
	tar xzf "$data/linqs/citeseer.tgz" && cd citeseer &&
	both 3327 4732 9228 "3703 6" --nodes citeseer.content citeseer.cites &&
	both 3312 4715 9196 "3703 6" --dangling drop --nodes citeseer.content citeseer.cites
'
check_data 'Slashdot: gzip, comments, CRLF and loops' '
	both 82168 948464 1086763 "0 0" "$data/snap/soc-Slashdot0902.txt.gz" &&
	test "$(json self_loops <facts)" = 78303
'
check_data 'autonomous systems: gaps make no nodes' '
	both 6474 26467 26467 "0 0" "$data/snap/as20graph.txt"
'
check_data 'Facebook circles' '
	both 4039 88234 176468 "0 0" "$data/snap/facebook_combined.txt.gz"
'
check_data 'KONECT: sym and asym' '
	both 77 508 508 "0 0" "$data/konect/out.moreno_lesmis" &&
	both 1574 28236 34430 "0 0" "$data/konect/out.opsahl-usairport"
'
check_data 'airports: labels with a header' '
	both 1190 13599 27198 "0 4" --labels "$data/airports/labels-usa-airports.txt" \
		"$data/airports/usa-airports.edgelist"
'
check_data 'air routes: the first column is the id of the edge' '
	both 3742 57645 64992 "0 0" "$data/air-routes/air-routes-latest-edges.csv"
'
check_data 'air routes: gaps in the table need --missing' '
	set -- --nodes "$data/air-routes/air-routes-latest-nodes.csv" \
		"$data/air-routes/air-routes-latest-edges.csv" &&
	expect_exit 1 gnn-import -o gaps "$@" 2>err &&
	grep "nodes.csv:2: .runways:int. has .*--missing" err && test ! -e gaps &&
	both 3749 57645 64992 "3 4" --missing mean --position-columns lat,lon "$@"
'
check_data 'Facebook pages: quoted commas in a table of nodes' '
	pages=$data/musae-facebook &&
	counts "22470 341825 0 4" --undirected --nodes "$pages/facebook_target.csv" \
		--label-column page_type --feature-columns none "$pages/facebook_edges.csv"
'

done_testing
