# shellcheck shell=sh
# seed DTYPE FORTRAN SHAPE BYTES
seed() {
	dict="{'descr': $1, 'fortran_order': $2, 'shape': $3, }"
	count=$((${count:-0} + 1))
	printf '\223NUMPY\001\000\120\000%-79s\n%0*d' "$dict" "$4" 0 >"$count-v1.npy"
	printf '\223NUMPY\003\000\120\000\000\000%-79s\n%0*d' "$dict" "$4" 0 >"$count-v3.npy"
}

seed "'<i8'" False '(2, 3)' 48
seed "'>f4'" True '(2L, 3L)' 24
seed "'<f2'" True '(2, 2, 2)' 16
seed "'<f16'" False '(2,)' 32
seed "'|b1'" False '()' 1
seed "'>U3'" True '(2, 2)' 48
seed "'|S5'" False '(3,)' 15
seed "'|O'" False '(1,)' 8
seed "[('a', '<i4')]" False '(1,)' 4
