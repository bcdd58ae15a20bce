#!/bin/sh
# Every model, after two steps from its seeded weights, gives the logits that PyG gave from the same
# weights. If the initial weights change on purpose, `make check-peers` records new logits.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
. "$test_dir/emulator/lib.sh"
. "$test_dir/commands/lib.sh"

reference=$test_dir/reference
# shellcheck source=reference/common.sh
. "$reference/common.sh"

# follows_pyg DEVICE
follows_pyg() {
	# shellcheck disable=SC2086 # the options are split on purpose
	gnn-train --device "$1" $common_options $options --epochs 2 -o model "$dataset.manifest" &&
		gnn-predict --device "$1" --logits logits.npy model "$dataset.manifest" >/dev/null &&
		sed -n "s/^$name //p" "$reference/logits" | tr ' ' '\n' >wanted &&
		floats logits.npy >got && agree 1e-4 got wanted
}

check 'the datasets import' import_datasets

while read -r name dataset options; do
	[ "$name" != '#' ] || continue
	check "$name follows PyG on the CPU" 'follows_pyg cpu'
	check_cuda "$name follows PyG on the CUDA back end" 'follows_pyg cuda'
done <"$reference/cases"

done_testing
