# shellcheck shell=sh disable=SC2154
# Small arrays to import, and ways to look at the dataset, which is always called `graph`.

arraytool() {
	"$build_dir/t/arrays/arraytool" "$@"
}

# fresh: moves a check to an empty directory of its own.
fresh() {
	mkdir "case-$test_count" && cd "case-$test_count" || return
}

# npy NAME DTYPE SHAPE VALUE...: writes NAME.npy.
npy() {
	npy_name=$1
	shift
	arraytool npy "$@" >"$npy_name.npy"
}

# npz NAME: moves the npy files here into NAME.npz.
npz() {
	arraytool pack npz ./*.npy >"$1.npz" && rm ./*.npy
}

# lines FILE LINE...
lines() {
	lines_file=$1
	shift
	printf '%s\n' "$@" >"$lines_file"
}

# import ARGUMENT...: leaves the manifest in `manifest` and the messages in `said`.
import() {
	gnn-import --threads 2 -o graph "$@" >manifest 2>said || ! cat said
}

# refused PATTERN ARGUMENT...
refused() {
	refused_pattern=$1
	shift
	expect_exit 1 gnn-import --threads 2 -o refused "$@" 2>said && cat said &&
		grep -q -e "$refused_pattern" said && test ! -e refused
}

same() {
	[ "$1" = "$2" ] || ! echo "found '$1', not '$2'"
}

# exported KEY VALUES...: the members of the dataset's npz. Edges go by target, then source.
exported() {
	gnn-export --quiet -o exported.npz "${dataset:-manifest}" || return
	while [ $# -gt 0 ]; do
		same "$(arraytool show exported.npz "$1")" "$2" || return
		shift 2
	done
}

# counted KEY COUNT...: as gnn-info --json has them.
counted() {
	gnn-info --json manifest >info || return
	while [ $# -gt 0 ]; do
		same "$1 $(json "$1" <info)" "$1 $2" || return
		shift 2
	done
}

# split_sizes NAME SIZES
split_sizes() {
	same "$(gnn-info --json manifest | tr -d ' \n' | sed "s/.*\"$1\":{//; s/}.*//" |
		grep -oE '"(train|valid|test)":[0-9]+' | cut -d: -f2 | xargs)" "$2"
}
