# shellcheck shell=sh
printf '# FromNodeId\tToNodeId\r\n1\t2\r\n4294967295\t007\r\n' >snap
printf '%% sym\n1 2 0.5 1365029107\n2 3 1e3 7\n' >konect
printf 'Title\n\n,to,from,date\n0,"a ""b""","c\nd",2024-02-29T01:02:03.5+01:00\n' >quoted
printf "a b {'weight': np.float64(1.5)}\nb c {}\n" >networkx
printf "('a', 'b'),\n('b', 'c')\n" >tuples
printf 'sep=;\r1;\351;0,5\r' >latin1
printf '\377\376a\000:\000:\000=\330\000\336\n\000' >utf16
