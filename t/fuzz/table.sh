# shellcheck shell=sh
# Blank lines at the end give each seed the lengths that choose other readings.
seed() {
	for lines in 1 2 3 4 5 6 7; do
		{ cat "$1" && yes '' | head -n "$lines"; } >"$1-$lines"
	done
}

printf '7 1 0.5 a\n8 2 NA b\n' >bare
printf 'id,v,t,x,y,label\n1,"[1, 2]",A cat|é,1,2,a\n2,,,true,,\n' >named
printf 'node_id;feature_id;value\n1;3;0,5\n1;4;2\n' >triplets
printf '2 2\nann 1,234 2\nbo 3 4\n' >sized
for name in bare named triplets sized; do
	seed "$name"
done
