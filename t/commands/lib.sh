# shellcheck shell=sh
# For the tests of gnn-sample, gnn-train and gnn-predict. Source this after lib.sh.

# shellcheck disable=SC2034 # for the scripts
models='sage gcn gat gin agnn spline mlp'

# generate NAME GNN-GEN-OPTION...: a dataset with a split, and its raw arrays in NAME.npz.
generate() {
	generated=$1
	shift
	gnn-gen -q -o "$generated.npz" "$@" && gnn-import -q -o "$generated" "$generated.npz" >/dev/null
}

# import_reference NAME GNN-IMPORT-OPTION...: the reference graph of 24 nodes, with its split.
import_reference() {
	imported=$1
	from=${test_dir:?}/reference
	shift
	gnn-import -q -o "$imported" --nodes "$from/nodes.csv" "$@" "$from/edges.csv" |
		gnn-split -q --method files --train "$from/train.txt" --valid "$from/valid.txt" \
			--test "$from/test.txt" >/dev/null
}

# train NAME OPTION...: leaves the model NAME, NAME.log and the notes in NAME.err.
train() {
	trained=$1
	shift
	gnn-train --device cpu --threads 2 --hidden 8 --json -o "$trained" "$@" \
		>"$trained.log" 2>"$trained.err" && return
	cat "$trained.err"
	return 1
}

predict() {
	gnn-predict -q --device cpu --threads 2 "$@"
}

# same_run A B: the same model, and the same figures but for the times.
same_run() {
	cmp "$1" "$2" && figures "$1" >figures && figures "$2" | diff figures -
}

figures() {
	sed '/"profile"/d; s/,"seconds":[^,}]*//' "$1.log"
}

# column NAME KEY: that figure of each epoch.
column() {
	sed -n "/\"event\":\"epoch\"/s/.*\"$2\":\([^,}]*\).*/\1/p" "$1.log"
}

# result NAME KEY
result() {
	grep '"event":"result"' "$1.log" | json "$2"
}

# fails STATUS PATTERN COMMAND...: with just one message beside any notes of the plan.
fails() {
	status=$1
	pattern=$2
	shift 2
	expect_exit "$status" "$@" >out 2>err
	exited=$?
	cat err
	[ "$exited" = 0 ] && grep -q -e "$pattern" err && [ "$(grep -c '^gnn-' err)" = 1 ]
}

# refused STATUS PATTERN OPTION...: gnn-train fails, and leaves nothing.
refused() {
	status=$1
	pattern=$2
	shift 2
	rm -rf nothing && mkdir nothing &&
		fails "$status" "$pattern" gnn-train -q --device cpu --threads 2 --hidden 8 \
			-o nothing/model "$@" && rmdir nothing
}

# agree TOLERANCE A B: two files of numbers, by their relative L2 distance.
agree() {
	paste "$2" "$3" | awk -v tolerance="$1" '
		NF != 2 || /nan|inf|null/ { bad = 1 }
		{ error += ($1 - $2) ^ 2; size += $2 ^ 2 }
		END {
			print "squared error " error " in " size
			exit bad || !(error < tolerance ^ 2 * size)
		}
	'
}

# floats FILE.npy: one a line.
floats() {
	od -An -v -w4 -tf4 -j $((10 + $(od -An -tu2 -j8 -N2 "$1"))) "$1"
}

# logits NAME OPTION...: those of the model NAME, in NAME.logits.
logits() {
	predicted=$1
	predict --logits "$predicted.npy" "$@" >/dev/null && floats "$predicted.npy" >"$predicted.logits"
}

# damage FILE OFFSET
damage() {
	printf 'damaged' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

bytes() {
	wc -c <"$1"
}

# await PATTERN FILE: for up to two minutes.
await() {
	tries=6000
	until grep -qs -e "$1" "$2"; do
		[ $((tries -= 1)) -gt 0 ] && sleep 0.02 || return
	done
}

# stall NAME STREAM BYTES OPTION...: starts a trainer, $trainer, that has only the stream's first
# BYTES, and waits until it ends an epoch. The rest may be written to descriptor 3.
stall() {
	stalled=$1
	stream=$2
	part=$3
	shift 3
	rm -f pipe "$stalled.log" && mkfifo pipe || return
	gnn-train --device cpu --threads 2 --hidden 8 --json -o "$stalled" "$@" \
		<pipe >"$stalled.log" 2>"$stalled.err" &
	trainer=$!
	exec 3>pipe && head -c "$part" "$stream" >&3 && await epoch "$stalled.log"
}

# stop_stalled NAME STREAM BYTES OPTION...: leaves a checkpoint, and no model.
stop_stalled() {
	stall "$@" && kill -TERM "$trainer" && expect_exit 143 wait "$trainer" && exec 3>&- &&
		test -s "$1.ckpt" && test ! -e "$1"
}
