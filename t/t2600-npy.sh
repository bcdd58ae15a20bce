#!/bin/sh
# Importing npy files: every dtype, order and version.
# shellcheck disable=SC2016
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/arrays/lib.sh
. "$test_dir/arrays/lib.sh"

# The edges 0 -> 1, 2 -> 1 and 1 -> 3.
npy edges '<i8' 2,3 0 2 1 1 1 3
want='0 2 1 1 1 3'

check 'edges of every dtype and byte order' '
	for type in "|i1" "|u1" "<i2" ">u2" ">i4" "<u4" ">i8" "<u8" "<f2" ">f4" ">f8"; do
		npy typed "$type" 2,3 0 2 1 1 1 3 && import typed.npy &&
		exported edge_index "$want" || exit
	done
'

check '[2, E] and [E, 2], in either order' '
	for layout in "3,2 0 1 2 1 1 3" "F3,2 0 2 1 1 1 3" "F2,3 0 1 2 1 1 3"; do
		npy laid "<i4" $layout && import laid.npy && exported edge_index "$want" || exit
	done
'

check 'header versions 2 and 3, with any spacing, order and quotes' '
	dict="{\"shape\":(2L,3L),\"descr\":\"<i8\" , \"fortran_order\" : False}" &&
	for version in 2 3; do
		printf "\\223NUMPY\\00$version\\000\\100\\000\\000\\000%-63s\\n" "$dict" >new.npy &&
		tail -c 48 edges.npy >>new.npy && import new.npy && exported edge_index "$want" || exit
	done
'

check 'a compressed array on a pipe' '
	gzip <edges.npy | import - && exported edge_index "$want"
'

check 'features of every float width, in either order' '
	for form in "<f2 4,2 1 2 3 4 5 6 7 8.5" ">f4 F4,2 1 3 5 7 2 4 6 8.5" \
		"<f8 F4,2 1 3 5 7 2 4 6 8.5" "<f16 4,2 1 2 3 4 5 6 7 8.5"; do
		npy x $form && import --features x.npy edges.npy &&
		exported x "1 2 3 4 5 6 7 8.5" || exit
	done
'

check 'labels as [N], [N, 1], bools and strings' '
	npy y "<i8" 4 1 0 -1 1 && import --labels y.npy edges.npy && exported y "1 0 -1 1" &&
	npy y "<f4" 4,1 1 0 nan 1 && import --labels y.npy edges.npy && exported y "1 0 -1 1" &&
	npy y "|b1" 4 1 0 0 1 && import --labels y.npy edges.npy && exported y "1 0 0 1" &&
	npy y ">U4" 4 b "$(printf "caf\\351")" b a && import --labels y.npy edges.npy &&
	exported y "1 2 1 0" class_names "a b café" &&
	npy y "|S4" 4 b "$(printf "caf\\351")" b a && import --labels y.npy edges.npy &&
	exported y "1 2 1 0" class_names "a b café"
'

check 'edges that are strings are names' '
	npy named "<U3" 3,2 ann bob cy bob bob di && import named.npy &&
	exported node_ids "ann bob cy di" edge_index "$want"
'

check 'a square array is an adjacency matrix' '
	npy dense "<f4" 3,3 0 1 0 0 0 2.5 0 0 0 && import dense.npy &&
	exported edge_index "0 1 1 2" edge_weight "1 2.5" &&
	npy dense "|b1" F3,3 0 0 0 1 0 0 0 1 0 && import dense.npy && exported edge_index "0 1 1 2"
'

check 'a 2 by 2 array gets a warning' '
	npy two "<i8" 2,2 0 1 2 3 && import two.npy && grep "edge a row" said &&
	exported edge_index "0 2 1 3"
'

check 'an index that is negative or not whole is refused' '
	npy bad "<i8" 3,2 0 1 -3 1 1 2 && refused "bad.npy.*-3" bad.npy &&
	npy bad "<f8" 3,2 0 1 1.5 1 1 2 && refused "bad.npy.*1\\.5" bad.npy
'

check 'shapes and dtypes that hold no edges are refused with the reason' '
	npy bad "<i8" 4,3 0 1 2 0 1 2 0 1 2 0 1 2 && refused "shape \\[4, 3\\]" bad.npy &&
	npy bad "<c8" 1,2 0 1 && refused complex bad.npy &&
	npy bad "<M8[s]" 1,2 0 1 && refused "as seconds" bad.npy &&
	npy bad "|O" 1,2 && refused "pickled.*tolist" bad.npy
'

check 'an array that is cut, doubled or absurd is refused, from a file or a pipe' '
	head -c 170 edges.npy >cut.npy && refused truncated cut.npy &&
	head -c 40 edges.npy | refused truncated - &&
	cat edges.npy edges.npy | refused "more follows" - &&
	npy huge "<i8" 2,100000000000 $(seq 9000) && refused truncated huge.npy &&
	gzip <huge.npy | refused truncated - &&
	npy huge "<i8" 4294967296,4294967296 && refused "impossibly large" huge.npy
'

check 'features with too few rows leave ids dangling' '
	npy x "<f4" 3,1 1 2 3 && import --features x.npy edges.npy && grep "warning.*dangling" said &&
	refused "x.npy" --dangling fail --features x.npy edges.npy
'

check 'pickles and PyTorch files are named, with the Python that saves them' '
	printf "\\200\\004\\225" >graph.pkl && refused "pickle.*numpy.savez" graph.pkl &&
	mkdir archive && touch archive/data.pkl archive/version &&
	arraytool pack zip archive/* >graph.pt && refused "PyTorch.*numpy.savez" graph.pt
'

done_testing
