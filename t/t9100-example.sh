#!/bin/sh
# examples/Makefile, as a user would run it.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

unset MAKEFLAGS MAKELEVEL MFLAGS
cp "$source_dir/examples/Makefile" .

small_make() {
	make SAMPLE_FLAGS='--fanout 5,5 --epochs 3' TRAIN_FLAGS='--hidden 16 --lr 0.03' "$@"
}

check 'make goes from a generated graph to predictions' '
	small_make && test "$(wc -l <predictions.tsv)" -gt 1900 &&
	test "$(head -n 1 predictions.tsv | xargs)" = "id label probability"
'

check 'a second make has nothing to do' 'small_make --question'

check 'saved manifests give the same model as one pipeline' '
	gnn-import -o piped generated.npz | gnn-split --seed 1 | gnn-sample --fanout 5,5 --epochs 3 |
		gnn-train --hidden 16 --lr 0.03 --json -o piped.model >log &&
	cmp model piped.model && holds "$(json test <log) > 0.6"
'

check 'a new split redoes only what follows it' '
	rm split.manifest && small_make SPLIT_FLAGS="--seed 2" >log &&
	grep -q gnn-predict log && ! grep -q gnn-import log && ! cmp -s model piped.model
'

check 'make clean leaves nothing of its own' '
	rm -r log piped piped.model && make clean && test "$(ls -A)" = Makefile
'

check 'a failed step leaves no manifest' '
	printf "1 2\n3\n" >edges.txt && expect_exit 2 small_make EDGES=edges.txt 2>err &&
	grep -q edges.txt:2 err && test ! -e data.manifest && test ! -e data
'

check_data 'the line in its header trains on Cora' '
	tar -xzf "$data/linqs/cora.tgz" && mv cora/cora.c* . &&
	small_make EDGES=cora.cites NODES=cora.content IMPORT_FLAGS=--undirected &&
	grep -q Neural_Networks predictions.tsv
'

done_testing
