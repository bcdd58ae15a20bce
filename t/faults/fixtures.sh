# shellcheck shell=sh
# The files that scenarios start from, made in the current directory. Source this after lib.sh.

arraytool() {
	"${build_dir:?}/t/arrays/arraytool" "$@"
}

raw_files() {
	cp "${test_dir:?}"/reference/*.csv "$test_dir"/reference/*.txt . &&
		gnn-gen -q -o small.npz --nodes 40 --edges 160 --features 4 --classes 3 &&
		gnn-gen -q -o arrays --nodes 40 --edges 160 --features 40 --density 0.1 --classes 3 &&
		for filter in gzip bzip2 xz zstd; do
			arraytool pack "raw.$filter" edges.csv >"edges.$filter" || return
		done &&
		printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '4 4 3' '2 1 0.5' \
			'3 2 1' '4 4 2' >small.mtx &&
		printf '%s\n' '3 2' 2 '1 3' 2 >small.graph &&
		printf '%s\n' id,size,colour,kind ann,1,red,x bo,,blue,y cy,3,red,x >people.csv &&
		printf '%s\n' 'ann bo' 'bo cy' 'cy dee' >people.txt
}

layouts() {
	mkdir -p ogb/raw ogb/split/time saint &&
		printf '%s\n' 0,1 2,1 1,3 >ogb/raw/edge.csv && echo 4 >ogb/raw/num-node-list.csv &&
		printf '%s\n' 1,2 3,4 5,6 7,8 >ogb/raw/node-feat.csv &&
		printf '%s\n' 0 1 1 0 >ogb/raw/node-label.csv && echo 0 >ogb/split/time/train.csv &&
		echo 1 >ogb/split/time/valid.csv && echo 2 >ogb/split/time/test.csv &&
		gzip ogb/raw/* ogb/split/time/* &&
		arraytool pack ustar.gzip ogb/raw/* ogb/split/time/* >ogb.tgz &&
		arraytool npy '<i4' 3 0 2 1 >row.npy && arraytool npy '<i4' 3 1 1 3 >col.npy &&
		arraytool npy '|b1' 3 1 1 1 >data.npy && arraytool npy '<i8' 2 4 4 >shape.npy &&
		arraytool npy '|S3' '' coo >format.npy &&
		arraytool pack npz ./*.npy >saint/adj_full.npz &&
		echo '{"2": 1, "0": 0, "1": 1, "3": 0}' >saint/class_map.json &&
		echo '{"tr": [3, 0], "va": [1], "te": [2]}' >saint/role.json
}

interactions() {
	awk 'BEGIN {
		print "user,item,rating,time" >"ratings.csv"
		for (i = 0; i < 48; i++)
			printf "u%d,m%d,4,%d\n", i % 8, (i % 8 + int(i / 8) * 5) % 12, i >"ratings.csv"
		print "id,title,genres,year" >"movies.csv"
		for (i = 0; i < 12; i++)
			printf "m%d,The film %d,%s,%d\n", i, i, i % 2 ? "a|b" : "c", 1990 + i >"movies.csv"
	}' &&
		gnn-import -q -o log --bipartite --items movies.csv ratings.csv >/dev/null &&
		cp -R log movies && gnn-split -q movies >/dev/null
}

datasets() {
	gnn-import -q -o small small.npz >small.manifest &&
		gnn-import -q -o sparse arrays >/dev/null &&
		gnn-import -q -o table --nodes nodes.csv --label-column class --feature-columns x1,x2 \
			--position-columns px,py edges.csv >/dev/null &&
		cp -R table split && gnn-split -q --name old split >/dev/null &&
		cp -R split tiled && gnn-blocks -q tiled >/dev/null &&
		gnn-partition -q -o parts --method degree --degree-bounds 4 --parts 2 small >/dev/null
}

fit() {
	gnn-train -q --device cpu --threads 1 --hidden 4 --epochs 2 --json "$@"
}

models() {
	fit -o small.model --fanout 2,2 small >first.log &&
		fit --seed 1 --profile --fanout 2,2 small >second.log &&
		fit -o movies.model --negatives 4 movies >/dev/null &&
		fit -o bytes.model --fanout 2,2 --act-bits 8 --weight-bits 8 --agg-bits 8 small >/dev/null &&
		gnn-export -q -o weights.npz small.model &&
		gnn-sample -q --fanout 2 --epochs 1 small >plain.stream &&
		gnn-sample -q --fanout 2 --epochs 1 --features small >complete.stream &&
		gnn-sample -q --sampler pinsage --negatives 2 --epochs 1 --batch-size 2 \
			--batches-per-epoch 1 movies >triples.stream
}

small_fixtures() {
	echo old >old && mkdir empty && raw_files && layouts && interactions && datasets && models
}

# These exceed the budgets that their scenarios give. They are not copied, but named by manifests.
large_fixtures() {
	gnn-gen -q -o large.npz --nodes 10000 --edges 1500000 --features 256 --classes 4 &&
		gnn-import -q -o large large.npz |
		gnn-split -q --name few --sizes 40,10,10 >large.manifest &&
		fit -o large.model --fanout 2,2 --eval-every 0 --no-test large.manifest >/dev/null &&
		gnn-gen -q -o thin.npz --nodes 24000 --edges 48000 --features 8 --classes 4 &&
		gnn-import -q -o thin thin.npz >thin.manifest &&
		fit -o thin.model --hidden 128 --fanout 2,2,2 --epochs 0 thin.manifest >/dev/null &&
		awk 'BEGIN { for (i = 0; i < 30000; i++) print "n" i % 20001, "n" i * i % 19997 }' \
			>names.txt
}
