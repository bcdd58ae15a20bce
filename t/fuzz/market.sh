# shellcheck shell=sh
for symmetry in general symmetric skew-symmetric; do
	banner='%%MatrixMarket matrix'
	printf '%s\n' "$banner coordinate real $symmetry" '% note' '3 3 2' '2 1 -1.5e2' '3 3 0' \
		>"real-$symmetry"
	printf '%s\r\n' "$banner coordinate pattern $symmetry" '' '2 2 1' ' 2  1' >"pattern-$symmetry"
	printf '%s\n' "$banner array integer $symmetry" '2 2' 1 0 3 >"array-$symmetry"
done
