#!/bin/sh
# gnnmill.mk: what it runs, and what it leaves alone.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

unset MAKEFLAGS MAKELEVEL MFLAGS
gnn-gen -q -o a.npz --nodes 300 --edges 2000 --features 8 --classes 3
printf '%s\n' 'x y' 'y z' 'z w' 'w v' 'v x' 'v u' >ring.txt
printf '%s\n' id,f,label u,1,p v,2,q w,3,p x,4,q y,5,p z,6,q >table.csv
cat >Makefile <<'END'
DATASETS = a b
MODELS = sage gcn-full
SEEDS = 1 2
b.files = ring.txt
b.import = --nodes table.csv
b.split = --method random --fractions 0.4,0.3,0.3
TRAIN_FLAGS = --hidden 4 --layers 2 --epochs 2 --metric accuracy --device cpu
gcn-full.train = --full
include gnnmill.mk
END

grid() {
	make -I "$source_dir/tools" "$@"
}

# runs IMPORTS SPLITS TRAININGS [ARGUMENT]...
runs() {
	expected="$1 $2 $3"
	shift 3
	grid "$@" >made && cat made &&
		test "$(for tool in import split train; do grep -c "JOBS.* gnn-$tool " made; done | xargs)" \
			= "$expected"
}

check 'make -j trains the grid, and reports a row for each dataset and model' '
	runs 2 2 8 -j 3 && test "$(grep -c "^| [ab] .* 2 |.*±" results/report.md)" = 4 &&
	grep -q "^| b *| gcn " made && test -s results/report.svg
'

check 'each of three jobs is told that it has a third' '
	! grep "gnn-[ist]" made | grep -v GNN_JOBS=3
'

check 'GNN_JOBS divides the default threads and memory, but not those of an option' '
	export GNN_THREADS=6 GNN_MEMORY=300M GNN_JOBS=3 &&
	gnn-train --epochs 0 --device auto results/datasets/a.split.manifest 2>err &&
	{ grep "2 threads" err || grep -i "using cuda" err; } && export GNN_JOBS=300 &&
	expect_exit 1 gnn-info results/datasets/a && gnn-info --memory 100M results/datasets/a
'

check 'its models are those of the plain commands' '
	gnn-import -o plain --nodes table.csv ring.txt |
		gnn-split --method random --fractions 0.4,0.3,0.3 |
		gnn-train --model gcn --full --hidden 4 --layers 2 --epochs 2 --metric accuracy \
			--device cpu --seed 2 -o plain.model &&
	cmp plain.model results/runs/b/gcn-full/2.model
'

check 'a second make does nothing, at any -j or budget' '
	grid --question && runs 0 0 0 -j 2 GNN_MEMORY=1G && ! grep "|" made
'

check 'a deleted dataset is made again' 'rm -r results/datasets/b && runs 1 1 4 && grid --question'

check 'a dry run changes nothing' 'runs 0 0 8 -n EXTRA_FLAGS=--skip && grid --question'

check 'a changed option rebuilds just what depends on it' '
	runs 0 0 2 "a.sage.train=--lr 0.1" && grep -q "| 0.1 " results/report.md && runs 0 0 2 &&
	runs 0 1 4 "a.split=--seed 5" && runs 0 1 4
'

check 'so does a changed input, even one that an option names' '
	touch -d "+1 minute" table.csv && runs 1 1 4 && touch -r ring.txt table.csv &&
	grid --question
'

check 'a lost model is trained again' '
	rm results/runs/a/sage/1.model && runs 0 0 1 && test -s results/runs/a/sage/1.model
'

check 'a smaller grid only redoes the report' '
	runs 0 0 0 MODELS=sage && ! grep gcn results/report.md
'

check 'a bare -j runs as many jobs as there are cores' '
	runs 2 2 8 -j OUT=bare GNN_THREADS=2 && ! grep "gnn-[ist]" made | grep -v "GNN_JOBS=2 flock" &&
	cmp bare/runs/a/sage/2.model results/runs/a/sage/2.model
'

check 'a failed training leaves no log, and make fails' '
	expect_exit 2 grid OUT=failed EXTRA_FLAGS=--heads=2 2>err && grep -e --heads err &&
	test -z "$(find failed -name "*.log" -o -name report.md)"
'

long_run() {
	make -I "$source_dir/tools" DATASETS=a MODELS=sage SEEDS=1 OUT="$1" \
		EXTRA_FLAGS="--epochs 3000 --eval-every 500 $2" &
}

# The trainer is held up by a full pipe in place of its log, so that it cannot finish too soon.
interrupt() {
	run=$1/runs/a/sage/1
	grid DATASETS=a OUT="$1" datasets && mkdir shim && mkfifo shim/pipe &&
		printf '#!/bin/sh\nexec %s "$@" >shim/pipe\n' "$build_dir/gnn-train" >shim/gnn-train &&
		chmod +x shim/gnn-train || return
	PATH=$PWD/shim:$PATH long_run "$1"
	{ read -r line && kill $! && echo "$line" && cat; } <shim/pipe >>shim/log
	wait $!
	cat shim/log >>"$run.part" && rm -r shim && test -s "$run.model.ckpt" && test ! -e "$run.log"
}

check 'an interrupted run resumes, to the same model and with all the whole lines of its log' '
	long_run whole && wait $! && interrupt cut && printf "{\"ev" >>cut/runs/a/sage/1.part &&
	{ long_run cut 2>err; } && wait $! &&
	grep resuming err && cmp cut/runs/a/sage/1.model whole/runs/a/sage/1.model &&
	test "$(grep -c "\"event\":\"epoch\"" cut/runs/a/sage/1.log)" = 3000
'

check 'but starts afresh if its options have changed' '
	interrupt changed && { long_run changed "--epochs 3" 2>err; } && wait $! &&
	! grep resuming err && test "$(grep -c "\"event\":\"epoch\"" changed/runs/a/sage/1.log)" = 3
'

fetch() {
	grid DATASETS=c c.files=raw/c.npz OUT=fetched datasets "raw/c.npz.url=file://$PWD/a.npz" "$@"
}
sum=$(sha256sum a.npz | cut -d ' ' -f 1)

check 'a file with the wrong checksum is not used' '
	mkdir local && cp ring.txt local/c.npz &&
	expect_exit 2 fetch "raw/c.npz.sha256=$sum" DATA=local 2>err && grep checksum err &&
	test ! -e raw/c.npz && expect_exit 2 fetch DATA=local 2>err && grep "no raw/c.npz.sha256" err
'

if command -v curl >/dev/null; then
	check 'a missing file is downloaded' 'fetch "raw/c.npz.sha256=$sum" && cmp raw/c.npz a.npz'
else
	skip 'a missing file is downloaded' 'curl is not installed'
fi

check 'a dataset without files is named' '
	expect_exit 2 grid DATASETS=nothing 2>err && grep "set nothing.files" err
'

# one [ARGUMENT]...: a grid of one run, which must then be up to date.
one() {
	set -- DATASETS=a MODELS=sage SEEDS=1 "$@"
	grid "$@" >made && grid --question "$@"
}

check 'OUT may begin with ./ or ~/' '
	one OUT=./dot && grep sage dot/report.md && HOME=$PWD one "OUT=~/home" && grep sage home/report.md
'

check 'names that make or the shell would misread are refused, even by clean' '
	for setting in OUT= OUT=. "OUT=a b" MODELS=sage-50% MODELS=sage-lr=1 "DATASETS=a&b"; do
		expect_exit 2 grid -n clean "$setting" 2>err && grep -e "OUT is" -e "the name" err || exit
	done
'

check 'inputs with awkward names are watched, in a directory or in an option' '
	gnn-gen -o arrays --nodes 50 --edges 200 --features 2 --classes 2 && mkdir day=1:0 &&
	touch "arrays/read me:#1;\$.md" && cp table.csv day=1:0 &&
	set -- OUT=odd "DATASETS=arrays b" b.import=--nodes=day=1:0/table.csv && one "$@" &&
	touch arrays/read* day=1:0/* && one "$@" && test "$(grep -c gnn-import made)" = 2
'

check 'a file that an option names may be made by a rule' '
	printf "include Makefile\nnew.csv: ; cp table.csv \$@\n" >rule.mk &&
	one -f rule.mk OUT=ruled DATASETS=b "b.import=--nodes new.csv"
'

check 'moved results are kept, and can be added to' '
	mkdir here && cp Makefile a.npz here && one -C here a.blocks=yes && mv here there &&
	one -C there a.blocks=yes "SEEDS=1 2" && test "$(grep -c gnn-train made)" = 1
'

check 'a budget in the Makefile reaches the commands' '
	printf "GNN_MEMORY = 1M\ninclude Makefile\n" >budget.mk &&
	expect_exit 2 grid -f budget.mk OUT=budget 2>err && grep -e --memory err
'

check 'a variable that is set too late gets a warning' '
	printf "include Makefile\nsage.train = --skip\n" >late.mk &&
	grid -n -f late.mk 2>err && grep "after including" err && grid -n 2>err && test ! -s err
'

check 'make clean removes the results' 'grid clean && test -z "$(find results -type f)"'

done_testing
