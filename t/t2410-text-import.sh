#!/bin/sh
# Text tables through gnn-import: what the readers' own tests cannot see.
# shellcheck disable=SC2016
. "$(dirname "$0")/lib.sh"

printf '%s\n' 'from,to' 'ann,bo' 'bo,cy' 'cy,ann' >edges.csv
printf '%s\n' id,code,age,town,label ann,1,30,Oslo,a bo,2,,Rome,b cy,3,50,Oslo,a >first.csv
printf '%s\n' 'Town;ID;Age;code' 'Rome;ann;;1' 'Bern;bo;2,5;2' 'Rome;cy;7;3' >second.csv

check 'a later table takes the columns, words and means of the first' '
	gnn-import -o first --nodes first.csv --column-type town=category \
		--column-type code=skip --missing mean edges.csv &&
	gnn-import -o second --nodes second.csv --like first edges.csv &&
	gnn-export -o out.tsv --nodes nodes.tsv second &&
	printf "%s\n" "ann 40 0 1" "bo 2.5 0 0" "cy 7 0 1" >wanted &&
	tail -n +2 nodes.tsv | cut -f 1-4 | tr "\t" " " | diff wanted -
'
check 'a table in a pipe is read twice for its words' '
	gzip <first.csv | gnn-import -o piped --nodes - --column-type town=category \
		--column-type code=skip --missing mean edges.csv &&
	cmp first/manifest piped/manifest
'
check 'a wrong column of ids is refused, and the right one named' '
	expect_exit 1 gnn-import -o wrong --nodes first.csv --id-column code --missing zero \
		edges.csv 2>err && grep -e "--id-column.*id" err && test ! -e wrong
'
check 'a table gives the same bytes on any threads and budget' '
	awk "BEGIN { for (i = 0; i < 40000; i++)
		print i, (i % 9 ? i / 7 : \"NA\"), \"w\" i % 11, \"c\" i % 3 }" >big.txt &&
	echo "0 1" >pair.txt &&
	set -- --nodes big.txt --missing mean --column-type 3=category pair.txt &&
	gnn-import -o one --threads 1 --memory 64M "$@" && gnn-import -o five --threads 5 "$@" &&
	cmp one/manifest five/manifest
'

done_testing
