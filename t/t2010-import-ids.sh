#!/bin/sh
# gnn-import's rules for ids, nodes and edges.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/import/lib.sh
. "$test_dir/import/lib.sh"

lines table.csv id,f,label b,1,x a,2,y c,3,x
lines rows.txt '0.5 1.5' '2.5 3.5' '4.5 5.5'

check 'gaps make no nodes, and numbers sort by value' '
	lines e "100 9" "-5 100" "9 9000000000000000001" && import e &&
	nodes_are "-5;9;100;9000000000000000001"
'
check 'one name makes all ids compare as text' '
	lines e "100 9" "9 100000000000000000001" && import e &&
	nodes_are "100;100000000000000000001;9"
'
check 'spellings of one number join, with a warning' '
	lines e "7 100000" "007 1" "7.0 1e+05" && import e &&
	edges_are "7 1;7 100000" && grep -q "e:1 and e:2 spell the id 7" err
'
check '--ids name keeps spellings apart' '
	lines e "7 007" "7.0 7" && import --ids name e && nodes_are "007;7;7.0" &&
	gnn-export -q -o e.npz g && import e.npz && nodes_are "007;7;7.0"
'
check 'leading zeros stay when an id always has them' '
	lines e "02139 10001" "00501 02139" && import e &&
	nodes_are "00501;02139;10001" && ! grep -q spell err
'
check 'nodes come in table order, then ascending' '
	lines e "a b" "z c" "c d" && import --nodes table.csv e &&
	nodes_are "b 1 x;a 2 y;c 3 x;d 0 ;z 0 " && grep -q "warning: kept 2 dangling" err
'
check '--dangling drops, or fails at the line' '
	lines e "# a comment" "a b" "" "z c" "c a" && import --dangling drop --nodes table.csv e &&
	edges_are "a b;c a" && grep -q "3 read, 1 dangling dropped, 2 stored" err &&
	refused "e:4: id .z. has no row" --dangling fail --nodes table.csv e
'
check 'when most ids dangle, the column that matches is named' '
	lines n.csv id,name,f 1,a,0.5 2,b,0.5 3,c,0.5 && lines e "a b" "b c" &&
	refused "try --id-column.*name" --nodes n.csv e && refused --id-column --dangling drop --nodes n.csv e &&
	import --dangling keep --nodes n.csv e && test "$(info nodes)" = 6
'
check 'two rows for an id are refused, in any table' '
	lines e "a b" && lines twice.csv id,label a,x b,y a,x &&
	refused "twice.csv:4: id .a. already has a row, at twice.csv:2" --nodes twice.csv e &&
	refused "twice.csv:4: id .a." --nodes table.csv --labels twice.csv e
'
check 'tables in other orders join, and --labels wins' '
	lines e "a b" && lines l.csv id,label c,p b,q && lines p.csv id,x,y a,1,2 c,5,6 b,3,4 &&
	import --nodes table.csv --labels l.csv --positions p.csv e &&
	nodes_are "b 1 3 4 q;a 2 1 2 ;c 3 5 6 p"
'
check 'beside rows without ids, ids are indices, and a last node may be isolated' '
	lines e "1 0" && import --features rows.txt e &&
	nodes_are "0 0.5 1.5;1 2.5 3.5;2 4.5 5.5"
'
check 'ids from 1 to the row count are read so' '
	lines e "1 3" && import --features rows.txt e && grep -q 1-based err &&
	nodes_are "1 0.5 1.5;2 2.5 3.5;3 4.5 5.5" && edges_are "1 3"
'
check 'what is no index is refused at its line' '
	lines e "0 1" "1 1.5" && refused "e:2: .1.5." --features rows.txt e &&
	lines e "0 1" "-3 1" && refused "e:2: .-3." --ids index e
'
check '--ids index keeps the gaps' '
	lines e "5 2" && import --ids index e && test "$(info nodes)" = 6
'
check 'one stray index does not fill the disk' '
	lines e "0 4000000000" && refused "4000000001 nodes" --memory 1G --ids index e
'
check 'no edges is valid, but nothing at all is not' '
	: >e && import --nodes table.csv e && test "$(info nodes) $(info edges)" = "3 0" &&
	refused "no edges" e
'
check 'duplicates add their weights and keep the earliest time' '
	lines e.csv source,target,weight,time a,b,1,30 b,a,8,5 a,b,2,10 a,b,4,20 && import e.csv &&
	edges_are "b a 8 5;a b 7 10" && grep -q "4 read, 2 duplicates merged, 2 stored" err
'
check '--undirected is idempotent, and keeps a loop once' '
	lines e "a b 3" "b a 3" "b c 2" "c c 5" && import --undirected e &&
	edges_are "b a 3;a b 3;c b 2;b c 2;c c 5" && grep -q "4 read, 1 mirrors added, 5 stored" err &&
	cp manifest once && cp table.tsv again.tsv && import --undirected again.tsv && cmp manifest once
'
check 'directions that disagree get the larger weight, with a warning' '
	lines e "a b 3" "b a 5" && import --undirected e && edges_are "b a 5;a b 5" &&
	grep -q "warning.*larger" err
'
check '--reverse, --self-loops and --min-weight are accounted for' '
	lines e "a b 3" "b b 3" "b c 1" && import --reverse --self-loops drop --min-weight 2 e &&
	edges_are "b a 3" && grep -q "1 loops dropped, 1 dropped by --min-weight, 1 stored" err
'
check 'parts are concatenated, and must have the same columns' '
	lines e1 "a b" && lines e2 "b c" "a b" && import e1 e2 && edges_are "a b;b c" &&
	lines e2 "b c 2" && refused "differ in their weights" e1 e2
'
check 'nodes that see nobody bring a warning' '
	lines e "a c" "b c" && import e && grep -q "2 of 3 nodes.*--undirected" err &&
	lines e "a b" "b a" && import e && ! grep -q warning err
'
check 'a failure leaves the earlier dataset' '
	lines e "a b" && import e && lines e "a b" "c" &&
	expect_exit 1 gnn-import -o g e && edges_are "a b"
'
check 'mistakes in the command line exit 2' '
	lines e "a b" && expect_exit 2 gnn-import e && expect_exit 2 import --key x e &&
	expect_exit 2 import --nodes - - && expect_exit 2 import --format nope e && grep -q npz err
'

check 'a missing value among numeric ids gets a warning, and another word a note' '
	printf "1.0,2\n2.0,3\nNA,3\n" | gnn-import -o stray - 2>err &&
	grep "warning: .*:3: took .NA. for a node" err &&
	printf "1,2\n2,x\n" | gnn-import -o stray - 2>err && grep ":2: .x. is the first id" err
'

check 'ids that look like fractions need only --ids name, and are no indices' '
	printf "0704.0010 0704.001\n" >papers.txt && expect_exit 1 gnn-import -o papers papers.txt &&
	gnn-import -o papers --ids name papers.txt | gnn-export -o - | grep -x "0704.0010.0704.001" &&
	expect_exit 1 gnn-import -o papers --ids index papers.txt 2>err &&
	grep "papers.txt:1: .0704.0010. .* not an index" err
'

done_testing
