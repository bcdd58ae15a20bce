#!/bin/sh
# A task that takes geometry. Points come in clumps, and a point's class is the quadrant in which
# the rest of its clump lies, on average. All features and all degrees are equal, so only the
# directions of the edges can tell.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=emulator/lib.sh
. "$test_dir/emulator/lib.sh"

# Each awk has its own rand, so this uses Park and Miller's.
awk -v clumps=150 -v size=4 '
function draw() {
	state = state * 16807 % 2147483647
	return state / 2147483647
}
BEGIN {
	state = 20180618
	print "id,one,x,y,z,quadrant" >"points.csv"
	for (clump = 0; clump < clumps; clump++) {
		first = clump * size
		east = 50 * draw(); north = 50 * draw(); sum_x = sum_y = 0
		for (i = 0; i < size; i++) {
			sum_x += x[i] = east + draw()
			sum_y += y[i] = north + draw()
		}
		for (i = 0; i < size; i++) {
			quadrant = (sum_y / size > y[i] ? "N" : "S") (sum_x / size > x[i] ? "E" : "W")
			printf "%d,1,%.5f,%.5f,%.5f,%s\n", first + i, x[i], y[i], draw(), quadrant >"points.csv"
			for (j = 0; j < i; j++)
				print first + i, first + j >"edges.txt"
		}
	}
}'

# prepare DATASET POSITION-COLUMNS
prepare() {
	gnn-import -o "$1" --undirected --nodes points.csv --id-column id --feature-columns one \
		--position-columns "$2" --label-column quadrant edges.txt | gnn-split --seed 1
}

train() {
	gnn-train --device cpu --json --layers 2 --hidden 8 --dropout 0 --lr 0.05 "$@"
}

# reaches ACCURACY OPTION...
reaches() {
	least=$1
	shift
	train --model spline "$@" >log && holds "$(json test <log) > $least"
}

check 'the points import, in the plane and in space' 'prepare plane x,y && prepare space x,y,z'

check 'gcn does no better than chance' '
	train --model gcn --full --epochs 100 plane >log && holds "$(json test <log) < 0.4"
'

check 'nor does spline on degrees' '
	train --model spline --pseudo degree --full --epochs 100 plane >log &&
	holds "$(json test <log) < 0.4"
'

check 'spline learns the quadrants from Cartesian coordinates, which are the default' '
	reaches 0.9 --full --epochs 100 plane
'

check 'it learns them from polar coordinates, with a closed angle' '
	reaches 0.85 --pseudo polar --kernel-size 3,8 --closed 2 --degree 2 --full --epochs 100 plane
'

check 'it learns them in three dimensions, with a cubic kernel' '
	reaches 0.85 --kernel-size 4 --degree 3 --full --epochs 100 space
'

check 'it learns them from sampled batches, with a large kernel' '
	reaches 0.9 --kernel-size 6 --fanout 3,2 --batch-size 60 --epochs 20 plane
'

check 'a large kernel gives the same model on any number of threads' '
	for threads in 1 3; do
		train --model spline --kernel-size 5 --full --epochs 5 --threads $threads \
			-o $threads.model space || exit
	done &&
	cmp 1.model 3.model
'

check 'an open dimension with too few points for its degree is misuse' '
	expect_exit 2 train --model spline --kernel-size 2 --degree 2 --full plane 2>err &&
	grep -- --kernel-size err
'

check_cuda 'CUDA, which multiplies by every point of a large kernel, agrees with the CPU' '
	set -- --model spline --kernel-size 6 --full --epochs 3 --eval-every 0 plane &&
	cpu=$(train "$@" | json loss) && cuda=$(train "$@" --device cuda | json loss) &&
	holds "($cpu - $cuda) ^ 2 < 1e-8"
'

done_testing
