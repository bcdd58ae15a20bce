# shellcheck shell=sh
# Importing small graphs, and comparing what comes back.

# lines FILE LINE...
lines() {
	file=$1
	shift
	printf '%s\n' "$@" >"$file"
}

# import OPTION...: makes the dataset g, with its messages in err.
import() {
	rm -rf g && gnn-import -o g "$@" >manifest 2>err
}

# refused PATTERN OPTION...: exit status 1, that message, and nothing left or printed.
refused() {
	pattern=$1
	shift
	expect_exit 1 import "$@"
	refusal=$?
	cat err
	[ "$refusal" = 0 ] && grep -q -- "$pattern" err && [ ! -e g ] && [ ! -s manifest ]
}

rows_are() {
	got=$(sed 1d table.tsv | tr '\t\n' ' ;')
	echo "got: $got"
	[ "$got" = "$1;" ]
}

# edges_are 'a b;b c' and nodes_are 'a 1 x;b 2 y': the exported rows, in order.
edges_are() {
	gnn-info --check g >/dev/null && gnn-export -q -o table.tsv g && rows_are "$1"
}

nodes_are() {
	gnn-info --check g >/dev/null && gnn-export -q --nodes table.tsv g && rows_are "$1"
}

info() {
	gnn-info --json g | json "$1"
}
