# shellcheck shell=sh
# What the tests of datasets share.

# make_ring NODES: writes edges.csv and nodes.csv. Node nI has an edge to the next, the time
# NODES - I and one of three classes; every tenth has no label.
make_ring() {
	awk -v n="$1" 'BEGIN {
		print "source,target" >"edges.csv"
		print "id,size,year,label" >"nodes.csv"
		split("red red green blue", classes)
		for (i = 0; i < n; i++) {
			print "n" i ",n" (i + 1) % n >"edges.csv"
			print "n" i "," i / 4 "," n - i "," (i % 10 == 9 ? "" : classes[i % 4 + 1]) >"nodes.csv"
		}
	}'
}

import_ring() {
	gnn-import -q --nodes nodes.csv --node-time-column year edges.csv "$@"
}

# digest DATASET
digest() {
	gnn-info --json "$@" | sed 's/.*"digest":"\([0-9a-f]*\)".*/\1/' | grep .
}

# limited BLOCKS COMMAND...: runs it as if on a disk that is nearly full, with its messages in err.
limited() {
	blocks=$1
	shift
	{ (ulimit -f "$blocks" && exec "$@") 2>&1 >/dev/null; echo "status $?"; } | cat >err
	grep -q 'File too large' err && grep -qx 'status 1' err
}

nothing_hidden() {
	! find . -name '.gnnmill*' | grep .
}
