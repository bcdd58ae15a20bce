#!/bin/sh
# Every model, after two steps from its seeded weights, gives the logits that PyG gave from the same
# weights. If the initial weights change on purpose, `make check-peers` records new logits.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
. "$test_dir/emulator/lib.sh"

reference=$test_dir/reference
# shellcheck source=reference/common.sh
. "$reference/common.sh"

# Prints an npy file's floats, one a line.
values_of() {
	od -An -v -w4 -tf4 -j $((10 + $(od -An -tu2 -j8 -N2 "$1"))) "$1"
}

# Reads pairs, and fails unless their relative L2 distance is under 1e-4.
pairs_agree() {
	awk '
		NF != 2 || /nan|inf/ { bad = 1 }
		{ error += ($1 - $2) ^ 2; size += $2 ^ 2 }
		END {
			print "squared error " error " in " size
			exit bad || !(error < 1e-8 * size)
		}
	'
}

# follows_pyg DEVICE
follows_pyg() {
	# shellcheck disable=SC2086 # the options are split on purpose
	gnn-train --device "$1" $common_options $options --epochs 2 -o model "$dataset.manifest" &&
		gnn-predict --device "$1" --logits logits.npy model "$dataset.manifest" >/dev/null &&
		sed -n "s/^$name //p" "$reference/logits" | tr ' ' '\n' >wanted &&
		values_of logits.npy | paste - wanted | pairs_agree
}

check 'the datasets import' import_datasets

while read -r name dataset options; do
	[ "$name" != '#' ] || continue
	check "$name follows PyG on the CPU" 'follows_pyg cpu'
	check_cuda "$name follows PyG on the CUDA back end" 'follows_pyg cuda'
done <"$reference/cases"

done_testing
