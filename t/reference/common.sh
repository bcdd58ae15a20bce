# shellcheck shell=sh
# How the reference cases are run, both by `make check` and by `make check-peers`, which compares
# them with PyG and rewrites the file `logits`. The caller sets $reference to this directory.

common_options='--full --layers 2 --hidden 4 --dropout 0 --optimizer sgd --lr 0.3 --eval-every 0'

# Makes each dataset, and NAME.manifest, in the current directory.
import_datasets() {
	grep -v '^#' "${reference:?}/datasets" | while read -r set flags; do
		# shellcheck disable=SC2086 # the options are split on purpose
		gnn-import -q -o "$set" --nodes "$reference/nodes.csv" $flags "$reference/edges.csv" |
			gnn-split -q --method files --train "$reference/train.txt" \
				--valid "$reference/valid.txt" --test "$reference/test.txt" \
				>"$set.manifest" || return
	done
}
