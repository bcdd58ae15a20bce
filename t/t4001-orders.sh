#!/bin/sh
# gat and spline order their work by a block's shape. On the whole graph these narrowing layers
# multiply first, and on the blocks of a few seeds they aggregate first. With every neighbour and
# every training node in the batch, the steps must be the same.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=emulator/lib.sh
. "$test_dir/emulator/lib.sh"

last_loss() {
	gnn-train --json --layers 3 --dropout 0.3 --optimizer sgd --lr 0.5 --epochs 4 --eval-every 0 \
		"$@" graph | json loss
}

# same_steps DEVICE OPTION...
same_steps() {
	device=$1
	shift
	whole=$(last_loss --device cpu --full "$@") &&
		sampled=$(last_loss --device "$device" --fanout -1,-1,-1 "$@") &&
		holds "$whole > 0.01 && ($whole - $sampled) ^ 2 < 1e-9"
}

check 'a graph with few training nodes imports' '
	gnn-gen -o graph.npz --nodes 500 --edges 1500 --features 24 --classes 12 --train-nodes 5 &&
	gnn-import -o graph graph.npz
'

while read -r options; do
	check "$options: both orders take the same steps" "same_steps cpu $options"
	check_cuda "$options: and so does the CUDA back end" "same_steps cuda $options"
done <<-EOF
	--model gat --heads 2 --hidden 12
	--model agnn --hidden 12
	--model spline --hidden 16
	--model spline --hidden 16 --kernel-size 16
EOF

done_testing
