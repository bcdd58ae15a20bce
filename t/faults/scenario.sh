#!/bin/sh
# scenario.sh NAME FAULTS FILES COMMAND...: sweeps one line of `scenarios`, in a new directory NAME
# beside `fixtures`. It leaves NAME.counts, NAME.log and, if all went well, NAME.passed.
#
#   GNN_FAULT_RIG      the directory of `sweep` and its library
#   GNN_FAULT_TRIALS   the most trials of each fault (default: one at every place)
#   GNN_FAULT_SEED     chooses the places, when there are more than that
set -eu

name=$1 faults=$2 files=$3
shift 3
trials=${GNN_FAULT_TRIALS-}

words() {
	echo "$1" | tr , ' '
}

expand() {
	case $1 in
	calls) echo allocate allocate+ thread read read+ write write+ fsync rename ;;
	kills) echo kill kill-timed ;;
	damage:*) for file in ${1#*:}; do echo "truncate:$file" "flip:$file"; done ;;
	*) echo "$1" ;;
	esac
}

mkdir "$name" && cd "$name"
exec >"../$name.counts" 2>"../$name.log"
for file in $(words "$files"); do
	[ "$file" = - ] || cp -R "../fixtures/${file#*=}" "${file%=*}"
done
faults=$(for fault in $(words "$faults"); do expand "$fault"; done | xargs | tr ' ' ,)
if "$GNN_FAULT_RIG/sweep" ${trials:+-n "$trials"} -s "${GNN_FAULT_SEED:-0}" -m '"seconds":[^,}]*' \
	"$GNN_FAULT_RIG/inject.so" "$faults" "$@"; then
	touch "../$name.passed"
fi
