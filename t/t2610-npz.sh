#!/bin/sh
# Importing npz files, in each convention.
# shellcheck disable=SC2016
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/arrays/lib.sh
. "$test_dir/arrays/lib.sh"

# The edges 0 -> 1, 2 -> 1 and 1 -> 3, and labels for the four nodes.
want='0 2 1 1 1 3'
graph() {
	npy edge_index '<i8' 2,3 0 2 1 1 1 3 && npy y '<i8' 4 0 1 0 1
}

# csr PREFIX: the same edges, with weights 5, 6 and 7.
csr() {
	npy "$1indptr" '<i4' 5 0 1 2 3 3 && npy "$1indices" '<i4' 3 1 3 1 &&
		npy "$1data" '<f4' 3 5 7 6 && npy "$1shape" '<i8' 2 4 4
}

check 'the members of PyG, stored, deflated, piped or as a directory' '
	fresh && graph && npy x "<f4" 4,1 1 2 3 4 && npy pos "<f8" 4,2 0 1 2 3 4 5 6 7 &&
	npy edge_weight "<f4" 3 5 6 7 && npy edge_attr "<f4" 3,2 1 2 3 4 5 6 && npy junk "|O" 1 &&
	arraytool pack zip *.npy >deflated.npz && mkdir dir && cp *.npy dir && npz stored &&
	for input in stored.npz deflated.npz dir -; do
		cat stored.npz | import $input && grep "not used.*junk" said &&
		exported edge_index "$want" x "1 2 3 4" y "0 1 0 1" pos "0 1 2 3 4 5 6 7" \
			edge_weight "5 6 7" edge_attr "1 2 3 4 5 6" || exit
	done
'

check 'a 2 by 2 edge_index has its sources in row 0' '
	fresh && npy edge_index "<i8" 2,2 0 1 2 3 && npz in && import in.npz &&
	exported edge_index "0 1 2 3"
'

check 'two lists, and a node count that outranks them' '
	fresh && npy src_li "<i8" 3 0 2 1 && npy dst_li "<i8" 3 1 1 3 && npy num_nodes "<i8" "" 6 &&
	npz in && import in.npz && exported edge_index "$want" && counted nodes 6
'

check 'no edges is valid' '
	fresh && npy edge_index "<i8" 2,0 && npy y "<i8" 3 0 1 0 && npz in && import in.npz &&
	counted nodes 3 edges 0
'

check 'SciPy: an entry (i, j) is the edge i -> j in csr, csc and coo' '
	fresh && csr "" && npy format "|S3" "" csr && npz csr &&
	npy indptr "<i8" 5 0 0 2 2 3 && npy indices "<i8" 3 2 0 1 && npy data "<i8" 3 6 5 7 &&
	npy shape "<i8" 2 4 4 && npy format "<U3" "" csc && npz csc &&
	npy row "<i4" 3 1 0 2 && npy col "<i4" 3 3 1 1 && npy data "<f8" 3 7 5 6 &&
	npy shape "<i8" 2 4 4 && npy format "|S3" "" coo && npz coo &&
	for form in csr csc coo; do
		import $form.npz && exported edge_index "$want" edge_weight "5 6 7" || exit
	done
'

check 'a matrix of ones has no weights' '
	fresh && csr "" && npy data "<f4" 3 1 1 1 && npz in && import in.npz &&
	exported edge_index "$want" && expect_exit 1 arraytool show exported.npz edge_weight
'

check 'a sparse matrix as --features' '
	fresh && csr "" && npy shape "<i8" 2 4 5 && npz x && graph && npz in &&
	import --features x.npz in.npz && exported x "0 5 0 0 0 0 0 0 7 0 0 6 0 0 0 0 0 0 0 0" &&
	refused "not square.*--features" x.npz
'

check 'gnn-benchmark, with either style of key, keeps its names' '
	fresh && for keys in "adj_ attr_" "adj_matrix. attr_matrix."; do
		csr "${keys% *}" && csr "${keys#* }" && npy labels "|i1" 4 1 0 0 1 &&
		npy node_names "<U1" 4 d c b a && npy class_names "<U3" 2 yes no && npz in &&
		import in.npz && exported edge_index "$want" x "0 5 0 0 0 0 0 7 0 6 0 0 0 0 0 0" \
			y "1 0 0 1" node_ids "d c b a" class_names "yes no" || exit
	done
'

check 'a malformed sparse matrix is refused' '
	fresh && for offsets in "0 2 1 3 3" "1 1 2 3 3" "0 1 2 2 2" "0 1 2 3 4"; do
		csr "" && npy indptr "<i4" 5 $offsets && npz in && refused "offsets must" in.npz || exit
	done &&
	csr "" && npy indptr "<i4" 4 0 1 2 3 && npz in && refused "has 4 rows" in.npz &&
	csr "" && npy indices "<i4" 3 1 4 1 && npz in && refused "in.npz.*4" in.npz &&
	csr "" && npy data "<f4" 2 5 7 && npz in && refused "in.npz" in.npz &&
	csr "" && npy format "|S3" "" bsr && npz in && refused "tocsr" in.npz
'

check 'a split as masks, or as indices' '
	fresh && graph && npy train_mask "|b1" 4 1 0 0 1 && npy val_mask "|u1" 4 0 1 0 0 &&
	npy test_mask "<f4" 4 0 0 1 0 && npz masks &&
	graph && npy idx_train "<i8" 2 3 0 && npy idx_val "<i4" 1 1 && npy idx_test "<i8" 1,1 2 &&
	npz lists && for form in masks lists; do
		import $form.npz && exported train_idx "0 3" valid_idx 1 test_idx 2 &&
		split_sizes given "2 1 1" || exit
	done
'

check 'several splits, whichever way they are stacked, may share a test mask' '
	fresh && for stack in "2,4 1 0 0 0 0 1 1 0" "F4,2 1 0 0 0 0 1 1 0" "4,2 1 0 0 1 0 1 0 0" \
		"F2,4 1 0 0 1 0 1 0 0"; do
		graph && npy train_masks "|b1" $stack && npy test_mask "|b1" 4 0 0 0 1 && npz in &&
		import in.npz && exported train_idx 0 test_idx 3 && split_sizes given-1 "2 0 1" || exit
	done
'

check 'a mask of the wrong length, or with other values, is refused' '
	fresh && graph && npy train_mask "|b1" 3 1 0 0 && npz in && refused "4 nodes" in.npz &&
	graph && npy train_mask "<i8" 4 0 1 2 3 && npz in && refused "element 2 is 2" in.npz
'

check '--key names members, or none, and errors list them' '
	fresh && npy conn "<i8" 3,2 0 1 2 1 1 3 && npy emb "<f4" 4 1 2 3 4 && npy y "|O" 4 &&
	npy kind "<i8" 4 0 1 1 0 && npy tr "<i8" 4 1 1 0 0 && npz in &&
	refused "conn, emb, kind, tr, y.*--key edges=" in.npz &&
	refused "no member .con.*conn, emb" --key edges=con in.npz &&
	refused "y.npy.*pickled" --key edges=conn in.npz &&
	expect_exit 2 gnn-import -o refused --key edge=conn in.npz &&
	import --key edges=conn --key labels=none in.npz && counted labelled 0 &&
	import --key edges=conn --key x=emb --key labels=kind --key train=tr in.npz &&
	exported edge_index "$want" x "1 2 3 4" y "0 1 1 0" train_idx "0 1"
'

check 'a damaged or cut npz is refused' '
	fresh && graph && npz in && head -c 400 in.npz >cut.npz && refused truncated cut.npz &&
	sed "s/(4,), } /(4, ), }/" in.npz >bad.npz && refused CRC bad.npz
'

# round_trip ARGUMENT...: the export of an import imports as the same dataset.
round_trip() {
	import "$@" && mv graph first && gnn-export --sparse -o out.npz first && import out.npz &&
		diff -r first graph && rm -r first
}

check 'an exported npz imports as the same dataset' '
	fresh && lines edges "source,target,weight,time" "b,a,2,10" "c,b,0.5,30" "a,d,1,20" &&
	lines nodes id,size,hue,kind,age,lat,lon d,1,red,x,7,0,1 a,2,blue,,9,2,3 b,3,red,y,7,4,5 \
		c,4,red,x,8,6,7 &&
	round_trip --nodes nodes --label-column kind --column-type hue=category \
		--position-columns lat,lon --node-time-column age edges &&
	round_trip --nodes nodes --label-column age --label-type number edges &&
	round_trip --nodes nodes --label-column hue --label-type multi edges &&
	lines sparse "10 500" "7 10" && round_trip sparse &&
	graph && npy train_idx "<i8" 2 0 1 && npy valid_idx "<i8" 1 2 && npy test_idx "<i8" 1 3 &&
	csr x_ && npz in && round_trip in.npz
'

check 'what gnn-gen writes imports, as a file or a directory' '
	fresh && size="--nodes 3000 --edges 200000 --features 100 --classes 3" &&
	gnn-gen -o gen.npz $size && gnn-gen -o gen $size && import gen.npz && mv graph first &&
	import --memory 64M gen && diff -r first graph && counted nodes 3000 features 100 classes 3
'

done_testing
