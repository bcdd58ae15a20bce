#!/bin/sh
# Importing directories and archives in known layouts.
# shellcheck disable=SC2016
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/arrays/lib.sh
. "$test_dir/arrays/lib.sh"

# Each layout holds this graph: the edges 0 -> 1, 2 -> 1 and 1 -> 3.
is_the_graph() {
	exported edge_index '0 2 1 1 1 3' x '1 2 3 4 5 6 7 8' y '0 1 1 0'
}

has_the_split() {
	exported train_idx '0 3' valid_idx 1 test_idx 2
}

# adjacency NAME
adjacency() {
	npy row '<i4' 3 0 2 1 && npy col '<i4' 3 1 1 3 && npy data '|b1' 3 1 1 1 &&
		npy shape '<i8' 2 4 4 && npy format '|S3' '' coo && npz "$1"
}

ogb_split() {
	mkdir -p set/raw set/split/time && lines set/split/time/train.csv 3 0 &&
		lines set/split/time/valid.csv 1 && lines set/split/time/test.csv 2 &&
		gzip set/split/time/*
}

# bare FILE DTYPE VALUE...
bare() {
	bare_file=$1 bare_type=$2
	shift 2
	arraytool npy "$bare_type" $# "$@" | tail -c +129 >"$bare_file"
}

check 'LINQS, as a directory or a piped archive' '
	fresh && mkdir set && lines set/README hello && lines set/g.cites "7 5" "9 5" "5 2" &&
	lines set/g.content "7 1 2 a" "5 3 4 b" "9 5 6 b" "2 7 8 a" &&
	import set/ && is_the_graph &&
	arraytool pack ustar.xz set/* | import - && is_the_graph &&
	cp set/g.cites set/h.cites && refused "several graphs" set
'

check 'OGB as CSV, in a directory or a zip' '
	fresh && ogb_split && lines set/raw/edge.csv 0,1 2,1 1,3 && lines set/raw/num-node-list.csv 4 &&
	lines set/raw/node-feat.csv 1,2 3,4.0 5,6 7e0,8 && lines set/raw/node-label.csv 0 1 1 0 &&
	lines set/raw/edge-feat.csv 1,2 3,4 5,6 && lines set/raw/node_year.csv 2001 2002 2003 2004 &&
	gzip set/raw/* && arraytool pack zip set/raw/* set/split/*/* >set.zip &&
	for input in set set.zip; do
		import $input && is_the_graph && has_the_split &&
		exported edge_attr "1 2 3 4 5 6" node_time "2001 2002 2003 2004" || exit
	done &&
	lines gaps 0.0 nan 1.0 0.0 && gzip <gaps >set/raw/node-label.csv.gz && import set &&
	exported y "0 -1 1 0" &&
	lines short 1,2 3 && gzip <short >set/raw/node-feat.csv.gz &&
	refused "node-feat.csv.gz:2: expected 2 fields, found 1" set
'

check 'OGB as npz' '
	fresh && ogb_split && npy edge_index "<i8" 2,3 0 2 1 1 1 3 && npy num_nodes_list "<i8" 1 4 &&
	npy node_feat "<f4" 4,2 1 2 3 4 5 6 7 8 && npz set/raw/data &&
	npy node_label "<f4" 4,1 0 1 1 0 && npz set/raw/node-label &&
	import set && is_the_graph && has_the_split
'

check 'OGB sets of many graphs or many types are refused by name' '
	fresh && mkdir -p set/raw && lines set/raw/num-node-list.csv 4 4 && refused "many graphs" set &&
	touch set/raw/num-node-dict.csv.gz && refused "several types" set
'

check 'GraphSAINT, whose other files are optional' '
	fresh && mkdir set && adjacency set/adj_full && import set && counted nodes 4 edges 3 &&
	npy set/feats "<f8" 4,2 1 2 3 4 5 6 7 8 &&
	echo "{\"2\": 1, \"0\": 0, \"1\": 1, \"3\": 0}" >set/class_map.json &&
	echo "{\"tr\": [3, 0], \"va\": [1], \"te\": [2]}" >set/role.json &&
	import set && is_the_graph && has_the_split &&
	npy other "<f4" 4 4 3 2 1 && import --features other.npy set && exported x "4 3 2 1"
'

check 'Reddit as DGL has it' '
	fresh && mkdir set && adjacency set/reddit_graph && npy feature "<f8" 4,2 1 2 3 4 5 6 7 8 &&
	npy label "<i4" 4 0 1 1 0 && npy node_types "<i4" 4 1 2 3 1 && npz set/reddit_data &&
	import set && is_the_graph && has_the_split
'

check 'Ginex, whose rows are destinations' '
	fresh && mkdir set && bare set/indptr.dat "<i8" 0 0 2 2 3 && bare set/indices.dat "<i8" 2 0 1 &&
	bare set/features-2.dat "<f2" 1 2 3 4 5 6 7 8 && bare set/labels.dat "<f4" 0 1 1 0 &&
	echo "{\"num_nodes\": 4, \"indptr_shape\": [5], \"indptr_dtype\": \"int64\",
		\"features_shape\": [4, 2], \"features_dtype\": \"float16\"}" >set/conf-2.json &&
	import set && is_the_graph &&
	bare set/features-2.dat "<f2" 1 2 3 && refused "features-2.dat.*truncated" set &&
	rm set/conf-2.json && refused "conf.*missing" set
'

check 'an archive with one file of data, as SNAP, KONECT and SuiteSparse pack them' '
	fresh && mkdir g && lines g/README.g hello && lines g/out.g "% sym" "1 2" &&
	arraytool pack zip g/* >g.zip && import g.zip && counted edges 2 &&
	lines g/meta.g "name: g" && arraytool pack pax.bzip2 g/* >g.tbz && import g.tbz &&
	counted edges 2 && rm g/* && lines g/g_b.mtx "%%MatrixMarket" &&
	lines g/g.mtx "%%MatrixMarket matrix coordinate pattern general" "3 3 1" "1 2" &&
	arraytool pack ustar.zstd g/* >g.tzst && import g.tzst && counted nodes 3 edges 1
'

check 'a directory of part files' '
	fresh && mkdir set && lines set/part-00000 "1 2" && lines set/part-00001 "2 3" &&
	touch set/_SUCCESS set/.part-00000.crc && import set && counted nodes 3 edges 2
'

check 'other directories are refused, with what they hold' '
	fresh && mkdir set && refused "no files" set && lines set/a.txt "1 2" && lines set/b.txt "1 2" &&
	refused "a.txt, b.txt" set && import set/a.txt && refused "dataset already" graph
'

done_testing
